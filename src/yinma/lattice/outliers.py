"""Keeping one huge score from spoiling the rest of a path.

An outlier such as 1e20 scores so low that later scores vanish when added to it, and all paths then
seem to tie. Taking one amount from all of a step's scores changes no path's rank. So such a
sequence is decoded again, with those steps recentred on the state that the best path took.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.batching import blocks
from yinma.lattice.chain import Chain
from yinma.lattice.scores import Computed, Scores

#: Beside a total of this size, float64 keeps about six decimals of the other scores.
HUGE = 2.0**32

Result = TypeVar("Result")


def with_recentering(
    decode: Callable[[Scores], tuple[Ints, Floats, Result]], chain: Chain, scores: Scores
) -> tuple[Result, Result]:
    """Decode, and again for as long as the best paths meet a huge score.

    `decode` gives the paths' states end to end, their scores, and a result. Returns the first
    result, whose scores are the true ones, and the last, whose paths are.
    """
    ids, log_probs, first = decode(scores)
    last = first
    while (recentered := _recentered_scores(chain, scores, ids, log_probs)) is not None:
        scores = recentered
        ids, log_probs, last = decode(scores)
    return first, last


def _recentered_scores(chain: Chain, scores: Scores, ids: Ints, log_probs: Floats) -> Scores | None:
    """Scores that are 0 wherever these paths met a huge one; or None if they met none."""
    sizes = np.abs(log_probs)
    if len(sizes) == 0 or sizes[sizes.argmax()] < HUGE:
        return None
    shifts = np.empty(scores.n_steps)
    for begin, end in blocks(chain, 0, scores.n_steps):
        table, rows = scores.block(begin, end)
        shifts[begin:end] = table[rows, ids[begin:end]]
    shifts[np.abs(shifts) <= 2 * HUGE] = 0

    def block(begin: int, end: int) -> Floats:
        table, rows = scores.block(begin, end)
        return table[rows] - shifts[begin:end, None]

    return Computed(block, scores.n_steps) if shifts.any() else None
