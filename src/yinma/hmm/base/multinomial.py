"""From expected counts to probabilities: the M-step of every distribution over a finite set."""

from numbers import Real

import numpy as np

from yinma.arrays import Floats
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import NEGLIGIBLE


def reestimated(old: Floats, counts: Floats, smoothing: float) -> Floats:
    """Relative frequencies along the last axis. Zeros stay, and so do rows without evidence."""
    counts = np.where(old > 0, counts + smoothing, 0.0)
    return ratio(counts, counts.sum(axis=-1, keepdims=True), old)


def ratio(sums: Floats, weights: Floats, old: Floats) -> Floats:
    """`sums / weights`, or `old` where the weight is negligible."""
    return np.where(weights > NEGLIGIBLE, sums / np.maximum(weights, NEGLIGIBLE), old)


def log_prior(probabilities: Floats, smoothing: float) -> float:
    """The log of the Dirichlet prior that `smoothing` stands for, up to a constant."""
    return smoothing * float(np.log(probabilities[probabilities > 0]).sum()) if smoothing else 0.0


def n_free(probabilities: Floats) -> int:
    """The free numbers in distributions along the last axis, whose zeros are fixed."""
    return int(np.count_nonzero(probabilities) - probabilities.size // probabilities.shape[-1])


def read_smoothing(smoothing: object) -> float:
    """A trainer's pseudo-count, checked."""
    if not isinstance(smoothing, Real) or not 0 <= float(smoothing) <= 1e100:
        raise YinmaError(f"smoothing is {short_repr(smoothing)}. Give a number, 0 or more.")
    return float(smoothing)
