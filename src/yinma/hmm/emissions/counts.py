"""What the Poisson and the multinomial distribution share."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from yinma.arrays import Array, Floats, as_kernel_array, scratch_array
from yinma.hmm.base.multinomial import NEGLIGIBLE
from yinma.hmm.base.options import FitOptions
from yinma.hmm.emissions.base import (
    Emissions,
)
from yinma.hmm.emissions.lanes import LANES, by_lanes
from yinma.hmm.emissions.moments import weighted_sums
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.parameters import (
    logarithm,
)
from yinma.hmm.inputs.values import (
    LARGEST_EXACT,
    refuse_steps,
)
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, splat, store_first

COUNTS = "Give counts: whole numbers from 0 to 2**53."
#: From here on, the usual formula's terms cancel away digits that matter.
_HUGE_COUNT = 2**24
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(256)])


class CountFamily(Emissions):
    """Rows of counts, with a (K, D) table of rates: those of a step, or of one trial."""

    handles_missing = True
    is_countable = True
    #: Whether each step's total is given, as in the multinomial distribution.
    _is_multinomial: ClassVar[bool]

    @property
    @abstractmethod
    def _rates(self) -> Floats: ...

    @cached_property
    def _by_lanes(self) -> tuple[Floats, Floats]:
        rates = by_lanes(self._rates)
        return logarithm(rates), np.zeros(rates.shape) if self._is_multinomial else rates

    def encode(self, batch: Batch) -> Data:
        data = super().encode(batch)
        refuse_steps(data.values, not_counts(data.values), batch.place, COUNTS)
        return data

    def log_densities(self, data: Array) -> Floats:
        table, data = scratch_array((len(data), self.n_states)), as_kernel_array(data, np.float64)
        if _densities(data, *self._by_lanes, self._is_multinomial, table) >= _HUGE_COUNT:
            steps = np.flatnonzero((data >= _HUGE_COUNT).any(axis=1))
            for state, rates in enumerate(self._rates):
                table[steps, state] = self._huge_log_densities(data[steps], rates)
        return table

    def _huge_log_densities(self, counts: Floats, rates: Floats) -> Floats:
        if not self._is_multinomial:
            return _log_poisson(counts, rates)
        # Multinomial counts are Poisson counts, given their total.
        totals = counts.sum(axis=1, keepdims=True)
        return _log_poisson(counts, totals * rates) - _log_poisson(totals, totals)

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Floats:
        return weighted_sums(data, weights)


def _log_poisson(counts: Floats, rates: Floats) -> Floats:
    """(T,) log densities of rows, as each count's at its own rate, less what the true one loses."""
    at_own_rate = np.zeros(counts.shape)
    small = (counts > 0) & (counts < 1000)
    at_own_rate[small] = [n * math.log(n) - n - math.lgamma(n + 1) for n in counts[small]]
    with np.errstate(all="ignore"):
        stirling = -0.5 * np.log(2 * np.pi * counts) - 1 / (12 * counts) + 1 / (360 * counts**3)
        excess = rates - counts
        is_near = np.abs(excess) < counts / 2
        log_ratio = np.where(is_near, np.log1p(excess / counts), np.log(rates) - np.log(counts))
        loss = excess - np.where(counts > 0, counts * log_ratio, 0.0)
    return np.nansum(np.where(counts >= 1000, stirling, at_own_rate) - loss, axis=1)  # type: ignore[no-any-return]


def not_counts(values: Floats) -> Array:
    """Which values are neither counts nor missing."""
    return np.asarray((values < 0) | (values > np.floor(values)) | (values > LARGEST_EXACT))


def estimated_rates(totals: Floats, sums: Floats, old: Floats, rules: FitOptions) -> Floats:
    """The (K, D) mean counts, from (D, K) `weighted_sums`."""
    rates = old.copy()
    _estimate_rates(totals, sums, rules.smoothing, rules.least_estimate, rates)
    return rates


@kernel
def _estimate_rates(
    totals: Floats, sums: Floats, smoothing: float, least: float, rates: Floats
) -> None:
    for column in range(len(totals)):
        n_steps = 0.0
        for state in range(len(rates)):
            n_steps += totals[column, state]
        # A rate near 0 would all but rule out other counts. One that began under this floor is not
        # raised, so that no update lowers the likelihood.
        floor = max(least, smoothing / max(n_steps, 1.0))
        for state in range(len(rates)):
            if totals[column, state] > NEGLIGIBLE:
                mean = sums[column, state] / totals[column, state]
                rates[state, column] = max(mean, min(floor, rates[state, column]))


def rough_rates(data: Array, weights: Floats) -> Floats:
    """(K, D) mean counts, above 0 so that no count is impossible."""
    totals, sums = weighted_sums(np.abs(data), weights)
    return np.asarray(((sums + 0.1) / (totals + 0.1)).T)


@inline
def _log_factorial(count: float) -> float:
    if count < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS[int(count)]  # type: ignore[no-any-return]
    return math.lgamma(count + 1)


@kernel
def _densities(
    data: Floats, log_rates: Floats, rates: Floats, is_multinomial: bool, table: Floats
) -> float:
    """Poisson log densities. For multinomial ones, `log_rates` is of shares and `rates` is 0.

    Gives the largest count.
    """
    largest = 0.0
    n_steps, n_states = table.shape
    n_columns, stride = rates.shape
    for step in range(n_steps):
        n_trials, shared = 0.0, 0.0
        for column in range(n_columns):
            if data[step, column] > 0:
                n_trials, largest = n_trials + data[step, column], max(largest, data[step, column])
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
    return largest
