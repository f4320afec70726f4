"""Weighted means and scatter that add across blocks of data without losing digits."""

from dataclasses import dataclass

import numpy as np

from yinma.arrays import Floats, as_kernel_array
from yinma.hmm.emissions.lanes import LANES
from yinma.native.jit import inline, kernel
from yinma.native.simd import load_first, splat, store_first

_TINY = float(np.finfo(np.float64).smallest_subnormal)


def weighted_sums(data: Floats, weights: Floats) -> Floats:
    """(2, D, K): the weight of each column's observed values, and their weighted sum."""
    result = np.empty((2, data.shape[1], weights.shape[1]))
    _sums(as_kernel_array(data, np.float64), as_kernel_array(weights, np.float64), result)
    return result


@dataclass(slots=True)
class Moments:
    """For each state: `weights` and `means`, (D, K), and the `scatter` about those means.

    `scatter` is (D, D, K), or (D, 1, K) for its diagonal alone. Sums of raw squares would be
    simpler, but lose the variance of data that lie far from 0.
    """

    weights: Floats
    means: Floats
    scatter: Floats

    @classmethod
    def of(cls, data: Floats, weights: Floats, is_full: bool) -> "Moments":
        """With `is_full`, no value may be missing."""
        data, weights = as_kernel_array(data, np.float64), as_kernel_array(weights, np.float64)
        n_columns, n_states = data.shape[1], weights.shape[1]
        sums = np.empty((3, n_columns, n_states))
        scatter = np.empty((n_columns, n_columns if is_full else 1, n_states))
        _moments(data, weights, is_full, sums, scatter)
        return cls(sums[0], sums[1], scatter)

    def __add__(self, other: "Moments") -> "Moments":
        """The pairwise update of Chan, Golub and LeVeque."""
        weights = self.weights + other.weights
        divisors = np.maximum(weights, _TINY)
        gap = other.means - self.means
        towards_other, towards_self = (
            gap * (other.weights / divisors),
            gap * (self.weights / divisors),
        )
        # Step from the heavier side, whose mean is the better known.
        means = np.where(
            self.weights > other.weights, self.means + towards_other, other.means - towards_self
        )
        between = _products(gap * self.weights, towards_other, self.scatter)
        return Moments(weights, means, self.scatter + other.scatter + between)

    def scatter_about(self, centres: Floats) -> Floats:
        """The scatter about other (D, K) means."""
        gap = self.means - centres
        return self.scatter + _products(gap * self.weights, gap, self.scatter)

    def overall(self) -> tuple[Floats, Floats]:
        """(D,) each: the mean and the variance of the data, whatever their states."""
        total = np.maximum(self.weights.sum(axis=1), _TINY)
        mean = (self.means * self.weights).sum(axis=1) / total
        scatter = self.scatter_about(mean[:, None]).sum(axis=2)
        return mean, (scatter[:, 0] if scatter.shape[1] == 1 else scatter.diagonal()) / total


def _products(left: Floats, right: Floats, like: Floats) -> Floats:
    """For each state, the outer product of (D, K) columns, or its diagonal if `like` is one."""
    return (left * right)[:, None] if like.shape[1] == 1 else left[:, None] * right[None]


@kernel
def _sums(data: Floats, weights: Floats, result: Floats) -> None:
    _weighted_sums(data, weights, result[0], result[1])


@kernel
def _moments(data: Floats, weights: Floats, is_full: bool, sums: Floats, scatter: Floats) -> None:
    """Fill `scatter`, and the first two of three (D, K) `sums` with the weights and the means."""
    totals, means, drift = sums[0], sums[1], sums[2]
    _weighted_sums(data, weights, totals, means)
    for column in range(len(means)):
        for state in range(means.shape[1]):
            means[column, state] /= max(totals[column, state], _TINY)
    _centred_sums(data, weights, means, is_full, drift, scatter)
    # The offsets would sum to 0 but for the first pass's rounding, which this takes out.
    for column in range(len(means)):
        for state in range(means.shape[1]):
            error = drift[column, state] / max(totals[column, state], _TINY)
            means[column, state] += error
            for other in range(scatter.shape[1]):
                scatter[column, other, state] -= error * drift[other if is_full else column, state]


@inline
def _weighted_sums(data: Floats, weights: Floats, totals: Floats, sums: Floats) -> None:
    """Fill (D, K) `totals` with the weight of the observed values, and `sums` with their sum."""
    n_steps, n_states = weights.shape
    for first in range(0, n_states, LANES):
        n_lanes = n_states - first
        for column in range(data.shape[1]):
            total, summed = splat(0.0, LANES), splat(0.0, LANES)
            for step in range(n_steps):
                value = data[step, column]
                if value == value:
                    weight = load_first(weights, step * n_states + first, n_lanes, LANES)
                    total += weight
                    summed += weight * value
            store_first(totals, column * n_states + first, n_lanes, total)
            store_first(sums, column * n_states + first, n_lanes, summed)


@inline
def _centred_sums(
    data: Floats, weights: Floats, means: Floats, is_full: bool, drift: Floats, scatter: Floats
) -> None:
    """Weighted sums of the offsets from (D, K) `means`, and of their products.

    `scatter` is (D, D, K) if `is_full`, else just the diagonal, (D, 1, K).
    """
    n_steps, n_states = weights.shape
    n_columns = data.shape[1]
    for first in range(0, n_states, LANES):
        n_lanes = n_states - first
        for row in range(n_columns):
            row_mean = load_first(means, row * n_states + first, n_lanes, LANES)
            for column in range(0 if is_full else row, row + 1):
                mean = load_first(means, column * n_states + first, n_lanes, LANES)
                offsets, products = splat(0.0, LANES), splat(0.0, LANES)
                for step in range(n_steps):
                    value = data[step, row]
                    if value == value:
                        weight = load_first(weights, step * n_states + first, n_lanes, LANES)
                        offset = weight * (value - row_mean)
                        offsets += offset
                        products += offset * (data[step, column] - mean)
                store_first(drift, row * n_states + first, n_lanes, offsets)
                below = row * n_columns + column if is_full else row
                above = column * n_columns + row if is_full else row
                store_first(scatter, below * n_states + first, n_lanes, products)
                store_first(scatter, above * n_states + first, n_lanes, products)
