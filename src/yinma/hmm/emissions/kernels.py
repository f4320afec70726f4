"""The families' inner loops.

Each takes `LANES` states at a time as one vector, so parameters come with the states on their last
axis, padded by `by_lanes`. `data` is (T, D), with NaN for what is missing; `weights` is (T, K).
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, load_first, multiply_add, splat, store, store_first

LANES = 8
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(256)])


def by_lanes(per_state: Floats) -> Floats:
    """A (K, ...) parameter as (..., K), with K padded to whole vectors."""
    n_states = len(per_state)
    padded = aligned_array((*per_state.shape[1:], n_states + -n_states % LANES), np.float64)
    padded[..., :n_states] = np.moveaxis(per_state, 0, -1)
    return padded


@cache
def diagonal_gaussian(n_lanes: int, has_one_column: bool) -> Callable[..., None]:
    """The kernel for this many states at a time. With few of them, loops would be its main cost."""

    @kernel
    def densities(
        data: Floats, means: Floats, scales: Floats, log_peaks: Floats, table: Floats
    ) -> None:
        """table[t, k] = Σ over d of log_peaks[d, k] - ((data[t, d] - means[d, k]) scales[d, k])²"""
        n_steps, n_states = table.shape
        n_columns, stride = 1 if has_one_column else len(means), means.shape[1]
        for step in range(n_steps):
            for first in range(0, n_lanes if n_lanes < LANES else n_states, n_lanes):
                total = splat(-0.0, n_lanes)
                for column in range(n_columns):
                    value, at = data[step, column], column * stride + first
                    if value == value:
                        distance = (value - load(means, at, n_lanes)) * load(scales, at, n_lanes)
                        total += load(log_peaks, at, n_lanes) - distance * distance
                # Lanes past the last state spill into the next step, which overwrites them.
                cell = step * n_states + first
                if cell + n_lanes <= table.size:
                    store(table, cell, total)
                else:
                    store_first(table, cell, table.size - cell, total)

    return densities


@kernel
def full_gaussian(
    data: Floats, means: Floats, whitening: Floats, log_peaks: Floats, table: Floats
) -> None:
    """The same with a lower-triangular (D, D, K) `whitening` for `scales`, and nothing missing."""
    n_steps, n_states = table.shape
    n_columns, stride = means.shape
    for first in range(0, n_states, LANES):
        for step in range(n_steps):
            total = load(log_peaks, first, LANES)
            for row in range(n_columns):
                distance = splat(0.0, LANES)
                for column in range(row + 1):
                    offset = data[step, column] - load(means, column * stride + first, LANES)
                    factor = load(whitening, (row * n_columns + column) * stride + first, LANES)
                    distance = multiply_add(factor, offset, distance)
                total -= distance * distance
            store_first(table, step * n_states + first, n_states - first, total)


@inline
def _log_factorial(count: float) -> float:
    if count < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS[int(count)]  # type: ignore[no-any-return]
    return math.lgamma(count + 1)


@kernel
def count_densities(
    data: Floats, log_rates: Floats, rates: Floats, is_multinomial: bool, table: Floats
) -> None:
    """Poisson log densities. For multinomial ones, `log_rates` is of shares and `rates` is 0."""
    n_steps, n_states = table.shape
    n_columns, stride = rates.shape
    for step in range(n_steps):
        n_trials, shared = 0.0, 0.0
        for column in range(n_columns):
            if data[step, column] > 0:
                n_trials += data[step, column]
                shared -= _log_factorial(data[step, column])
        if is_multinomial:
            shared += _log_factorial(n_trials)
        for first in range(0, n_states, LANES):
            total = splat(shared, LANES)
            for column in range(n_columns):
                count = data[step, column]
                if count >= 0:
                    total -= load(rates, column * stride + first, LANES)
                if count > 0:  # 0 * log 0 is 0 here, not NaN
                    total += count * load(log_rates, column * stride + first, LANES)
            store_first(table, step * n_states + first, n_states - first, total)


@kernel
def mix(components: Floats, log_weights: Floats, table: Floats) -> None:
    """Sum (T, K, M) log densities into `table`, and leave each component's share in their place."""
    n_steps, n_states, n_components = components.shape
    for step in range(n_steps):
        for state in range(n_states):
            largest = -np.inf
            for each in range(n_components):
                components[step, state, each] += log_weights[state, each]
                largest = max(largest, components[step, state, each])
            shift = largest if largest > -np.inf else 0.0
            total = 0.0
            for each in range(n_components):
                components[step, state, each] = math.exp(components[step, state, each] - shift)
                total += components[step, state, each]
            for each in range(n_components):
                components[step, state, each] /= max(total, 1.0)
            table[step, state] = shift + np.log(total)


@kernel
def weighted_sums(data: Floats, weights: Floats, totals: Floats, sums: Floats) -> None:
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


@kernel
def centred_sums(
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


@kernel
def add_rows(rows: Ints, weights: Floats, counts: Floats) -> None:
    """counts[rows[t]] += weights[t]"""
    n_steps, n_states = weights.shape
    # Unsigned indices spare a test for negative ones, and short loops go outside.
    if n_states < LANES:
        for state in range(n_states):
            for step in range(n_steps):
                counts[np.uint64(rows[step]), state] += weights[step, state]
    else:
        for step in range(n_steps):
            row = np.uint64(rows[step])
            for state in range(n_states):
                counts[row, state] += weights[step, state]
