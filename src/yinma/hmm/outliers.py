"""Keeping one wild observation from spoiling the rest of a path.

A value such as 1e20 scores so low in every state that later scores vanish when added to it, and
all paths then seem to tie. Raising a step's scores by one amount changes no path's rank, so a
sequence with such a total is decoded again with those steps raised.
"""

import numpy as np

from yinma.lattice import Computed, Lookup, Scores
from yinma.native.arrays import Floats

#: Beside a score this low, float64 keeps about six decimals of the others.
_WILD = -(2.0**33)
#: A path that scores above this has no wild step.
SUSPECT = _WILD / 2


def levelled(scores: Scores) -> Scores:
    """`scores` with each wild step raised, so that its best state scores 0."""
    if isinstance(scores, Lookup):
        return scores  # the logarithm of a probability is never that low

    def block(begin: int, end: int) -> Floats:
        table, _ = scores.block(begin, end)
        if table.min(initial=0) >= _WILD:
            return table
        best = table.max(axis=1, keepdims=True)
        return table - np.where((best < _WILD) & (best > -np.inf), best, 0)

    return Computed(block, scores.n_steps)
