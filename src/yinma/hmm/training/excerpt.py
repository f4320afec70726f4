"""Restarts on an excerpt of long data, which ranks them as the whole would at a part of the cost.

A rare regime may lie wholly outside the excerpt. So every stretch of the data is then compared with
those that the excerpt holds.
"""

import numpy as np

from yinma.arrays import Ints
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.subsample import STRETCH, subsample_steps

#: Larger models have many maxima, with rare states, and an excerpt often leads to a lower one.
_MOST_STATES, _MOST_PARAMETERS = 6, 100
#: With fewer steps than this, little would be saved.
_FEWEST_STEPS = 50_000
_MOST_STRANGE = 8


def excerpt_steps(n_steps: int, parts: Parts) -> Ints | None:
    """Stretches that suffice to fit such a model roughly, or None if it needs all the data."""
    if n_steps < _FEWEST_STEPS or parts.transitions.end is not None:
        return None
    is_declared = all(each.declared_parameters() for each in parts.emissions.by_column())
    if not is_declared or len(parts.states) > _MOST_STATES or parts.count_free() > _MOST_PARAMETERS:
        return None
    return subsample_steps(n_steps)


def strange_steps(data: Dataset, parts: Parts, seen: Ints) -> Ints:
    """The stretches that `parts` explains far worse, or far better, than any of those `seen`."""
    totals = data.fit_by_stretch(parts, STRETCH)
    n_left = data.n_steps % STRETCH
    if n_left:  # the last one is made up to length with usual steps
        totals[-1] += np.median(totals[:-1]) * (1 - n_left / STRETCH)
    usual = totals[np.bincount(seen // STRETCH, minlength=len(totals)) == STRETCH]
    low, high = usual.min(), usual.max()
    excess = np.maximum(low - totals, totals - high) - (high - low) / 2 - 1
    worst = np.argsort(-excess, kind="stable")[:_MOST_STRANGE]
    steps = (worst[excess[worst] > 0, None] * STRETCH + np.arange(STRETCH)).ravel()
    return steps[steps < data.n_steps]
