"""Distributions over a finite set: their M-step, their prior, and draws from them."""

import numpy as np

from yinma.arrays import Floats, Ints, as_kernel_array
from yinma.errors import YinmaError
from yinma.hmm.base.options import FitOptions
from yinma.native.jit import kernel

#: With less weight than this, in steps, the data say nothing about a state and it stays as it was.
NEGLIGIBLE = 1e-8


def reestimated(old: Floats, counts: Floats, options: FitOptions) -> Floats:
    """Relative frequencies along the last axis. Zeros stay, and so do rows without evidence."""
    new, counts = np.array(old, np.float64, order="C"), as_kernel_array(counts, np.float64)
    _reestimate(
        new.ravel(), counts.ravel(), new.shape[-1], float(options.smoothing), options.least_estimate
    )
    return new


@kernel
def _reestimate(
    shares: Floats, counts: Floats, length: int, smoothing: float, least: float
) -> None:
    """In place, for rows of this `length` that lie end to end."""
    for first in range(0, len(shares), length):
        total = 0.0
        for at in range(first, first + length):
            total += counts[at] + smoothing if shares[at] > 0 else 0.0
        for at in range(first, first + length if total > NEGLIGIBLE else 0):
            if shares[at] > 0:
                shares[at] = max((counts[at] + smoothing) / total, min(shares[at], least))


def ratio(sums: Floats, weights: Floats, old: Floats) -> Floats:
    """`sums / weights`, or `old` where the weight is negligible."""
    return np.where(weights > NEGLIGIBLE, sums / np.maximum(weights, NEGLIGIBLE), old)


def positive_ratio(sums: Floats, weights: Floats, old: Floats, options: FitOptions) -> Floats:
    """`ratio`, kept above 0 wherever `old` is."""
    return np.maximum(ratio(sums, weights, old), np.minimum(old, options.least_estimate))


def normalize_rows(counts: Floats) -> Floats:
    """Rows that sum to 1. One without any count, of which nothing is known, is uniform."""
    counts = np.where(counts.any(axis=-1, keepdims=True), counts, 1.0)
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def smoothing_prior(name: str, probabilities: Floats, options: FitOptions) -> float:
    """The log of the Dirichlet prior that smoothing stands for, up to a constant."""
    if name in options.frozen or not options.smoothing:
        return 0.0
    return options.smoothing * _sum_of_logs(probabilities.flatten())


@kernel
def _sum_of_logs(values: Floats) -> float:
    """Of those above 0. Multiplying them first spares most of the logarithms."""
    total, product = 0.0, 1.0
    for value in values:
        if value > 1e-100 and product > 1e-100:
            product *= value
        elif value > 0:
            total, product = total + np.log(product), value
    return total + np.log(product)  # type: ignore[no-any-return]


def draw(probabilities: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of `rows`, a column drawn in proportion to that row of `probabilities`."""
    drawn = np.empty(len(rows), np.int64)
    for row, steps in steps_by_state(rows):
        total = probabilities[row].sum()
        if not total:
            raise YinmaError(f"state {row} emits only unseen symbols. Give it a listed one.")
        drawn[steps] = rng.choice(probabilities.shape[1], len(steps), p=probabilities[row] / total)
    return drawn


def steps_by_state(states: Ints) -> list[tuple[int, Ints]]:
    """Each state that occurs, with its steps."""
    order = np.argsort(states, kind="stable")
    present, firsts = np.unique(states[order], return_index=True)
    return list(zip(present.tolist(), np.split(order, firsts)[1:], strict=True))
