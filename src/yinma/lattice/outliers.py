"""Keeping one wild score from spoiling the rest of a path.

An outlier such as 1e20 scores so low that later scores vanish when added to it, and all paths then
seem to tie. Taking one amount from all of a step's scores changes no path's rank, so such a
sequence is decoded again with those steps levelled.
"""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.batching import blocks
from yinma.lattice.chain import Chain
from yinma.lattice.scores import Computed, Scores

#: Beside a score of this size, float64 keeps about six decimals of the others.
_WILD = 2.0**33


def along_path(chain: Chain, scores: Scores, ids: Ints, log_probs: Floats) -> Scores | None:
    """Scores that are 0 wherever these paths met a wild one; or None if they met none."""
    sizes = np.abs(log_probs)
    if len(sizes) == 0 or sizes[sizes.argmax()] < _WILD / 2:
        return None
    shifts = np.empty(scores.n_steps)
    for begin, end in blocks(chain, 0, scores.n_steps):
        table, rows = scores.block(begin, end)
        shifts[begin:end] = _only_wild(table[rows, ids[begin:end]])

    def block(begin: int, end: int) -> Floats:
        table, rows = scores.block(begin, end)
        return table[rows] - shifts[begin:end, None]

    return Computed(block, scores.n_steps) if shifts.any() else None


def by_best_state(table: Floats) -> Floats:
    """For a stream, which has no path yet: each wild row measured from its best score."""
    if table.min(initial=0) > -_WILD:
        return table
    return table - _only_wild(table.max(axis=1, keepdims=True))


def _only_wild(values: Floats) -> Floats:
    return np.where((np.abs(values) > _WILD) & (values > -np.inf), values, 0.0)
