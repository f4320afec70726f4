"""Observations that are counts."""

import math
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import whole_number
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import log_prior, n_free, ratio, reestimated
from yinma.hmm.emissions import kernels
from yinma.hmm.emissions.base import BuiltIn, FitOptions, refuse_steps
from yinma.hmm.emissions.moments import weighted_sums
from yinma.hmm.inputs.observations import Place, Values
from yinma.hmm.inputs.parameters import distributions, logarithm, read_per_state, require

#: Above this, float64 cannot tell whole numbers from others.
_LARGEST_COUNT = 2**53
#: From here on, the usual formula's terms cancel away digits that matter.
_HUGE_COUNT = 2**24


class _CountFamily(BuiltIn):
    """What the Poisson and the multinomial distribution share."""

    def _prepare(self, rates: Floats, is_multinomial: bool) -> None:
        self.n_states, self.n_columns = rates.shape
        self._rates = rates
        self._is_multinomial = is_multinomial
        self._log_rates_by_lanes = kernels.by_lanes(logarithm(rates))
        self._rates_by_lanes = kernels.by_lanes(np.zeros_like(rates) if is_multinomial else rates)
        self._seal()

    def encode(self, values: Values, place: Place) -> Array:
        data = super().encode(values, place)
        bad = (data < 0) | (data > np.floor(data)) | (data > _LARGEST_COUNT)
        refuse_steps(data, bad, place, "Give counts: whole numbers from 0 to 2**53.")
        if self._is_multinomial and (missing := np.isnan(data)).any():
            partly = missing & ~missing.all(axis=1, keepdims=True)
            refuse_steps(data, partly, place, "Give all of a step's counts, or none of them.")
        return data

    def log_densities(self, data: Array) -> Floats:
        table = np.empty((len(data), self.n_states))
        parameters = self._log_rates_by_lanes, self._rates_by_lanes, self._is_multinomial
        kernels.count_densities(as_kernel_array(data, np.float64), *parameters, table)
        if (data >= _HUGE_COUNT).any():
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

    def statistics(self, data: Array, weights: Floats) -> Floats:
        return weighted_sums(data, weights)

    def centres(self) -> Floats:
        return self._rates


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


def _rough_rates(data: Array, weights: Floats) -> Floats:
    """(K, D) mean counts, above 0 so that no count is impossible."""
    totals, sums = weighted_sums(np.abs(data), weights)
    return np.asarray(((sums + 0.1) / (totals + 0.1)).T)


class Poisson(_CountFamily):
    """Counts of events. `rates` is (K,), or (K, D) for independent columns."""

    kind = "poisson"
    parameter_names = ("rates",)

    def __init__(self, rates: Any) -> None:
        (values,), self.state_names, self.column_names = read_per_state(rates=rates)
        if values.ndim not in (1, 2) or not values.size:
            raise YinmaError(f"rates has shape {values.shape}. Give shape (K,) or (K, D).")
        good = (values >= 0) & (values <= _LARGEST_COUNT)
        require("rates", values, good, "Give a rate from 0 to 2**53.", self.state_names)
        self.rates = read_only(values)
        self._prepare(self.rates.reshape(len(values), -1), is_multinomial=False)

    def arguments(self) -> dict[str, Any]:
        return {"rates": self.rates}

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        if "rates" in rules.frozen:
            return self
        totals, sums = statistics
        # A rate of 0 would rule out every other count. A rate below the floor is not raised, so
        # zeros stay and no update lowers the likelihood.
        floor = np.minimum(rules.smoothing / np.maximum(totals.sum(axis=1), 1), self._rates)
        rates = np.maximum(ratio(sums.T, totals.T, self._rates), floor)
        return type(self)(rates.reshape(self.rates.shape))

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        rates = np.minimum(_rough_rates(data, weights), _LARGEST_COUNT)
        return cls(rates if data.shape[1] > 1 else rates[:, 0])

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        return rng.poisson(self.rates[states])

    def parameter_counts(self) -> dict[str, int]:
        return {"rates": self.rates.size}


class Multinomial(_CountFamily):
    """A row of counts a step: how often each of V outcomes came up. `probabilities` is (K, V).

    Each step's number of trials is the sum of its row. `n_trials` is only for `sample`.
    """

    kind = "multinomial"
    parameter_names = ("probabilities",)

    def __init__(self, probabilities: Any, *, n_trials: int = 1) -> None:
        (values,), states, columns = read_per_state(0.0, probabilities=probabilities)
        self.state_names, self.column_names = states, columns
        self.probabilities = read_only(distributions("probabilities", values, states, columns))
        self.n_trials = whole_number("n_trials", n_trials, least=1, most=_LARGEST_COUNT)
        self._prepare(self.probabilities, is_multinomial=True)

    def arguments(self) -> dict[str, Any]:
        return {"probabilities": self.probabilities, "n_trials": self.n_trials}

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        if "probabilities" in rules.frozen:
            return self
        probabilities = reestimated(self.probabilities, statistics[1].T, rules.smoothing)
        return type(self)(probabilities, n_trials=self.n_trials)

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        if data.shape[1] == 1:
            raise YinmaError(
                "Multinomial got one number a step. Give a row of counts, one for each outcome, "
                "or use family=Categorical for symbols."
            )
        rates = _rough_rates(data, weights)
        n_trials = np.clip(_rough_rates(data, np.ones((len(data), 1))).sum(), 1, _LARGEST_COUNT)
        return cls(rates / rates.sum(axis=1, keepdims=True), n_trials=round(n_trials))

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        return rng.multinomial(self.n_trials, self.probabilities[states])

    def parameter_counts(self) -> dict[str, int]:
        return {"probabilities": n_free(self.probabilities)}

    def log_prior(self, rules: FitOptions) -> float:
        frozen = "probabilities" in rules.frozen
        return 0.0 if frozen else log_prior(self.probabilities, rules.smoothing)
