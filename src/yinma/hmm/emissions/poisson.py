"""Counts of events."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive
from yinma.hmm.emissions.counts import CountFamily, estimated_rates, rough_rates
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.parameters import read_per_state, require
from yinma.hmm.inputs.values import LARGEST_EXACT


class Poisson(CountFamily, name="poisson"):
    """Counts of events: one a step, or D that are independent given the state.

    Parameters
    ----------
    rates : (K,) or (K, D) array, mapping, Series or DataFrame
        The mean counts. Labels are aligned with the model's states.

    Raises
    ------
    YinmaError
        If a rate is negative, missing or over 2**53.

    Examples
    --------
    >>> import yinma
    >>> calls = yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], yinma.Poisson([1, 12]))
    >>> calls.decode([0, 2, 14, 9]).states
    [0, 0, 1, 1]
    """

    has_light_tails = True
    _is_multinomial = False

    def __init__(self, rates: Numbers) -> None:
        (values,), self.state_names, self.column_names = read_per_state(rates=rates)
        if values.ndim not in (1, 2) or not values.size:
            raise YinmaError(f"rates has shape {values.shape}", "Give shape (K,) or (K, D).")
        good = (values >= 0) & (values <= LARGEST_EXACT)
        require("rates", values, good, "Give a rate from 0 to 2**53.", self.state_names)
        self.rates = read_only(values)
        self.n_states, self.n_columns = self._rates.shape
        self._seal()

    @property
    def _rates(self) -> Floats:
        return self.rates.reshape(len(self.rates), -1)

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"rates": Positive(self.rates)}

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        if "rates" in rules.frozen:
            return self
        totals, sums = statistics
        rates = estimated_rates(totals, sums, self._rates, rules)
        return self.with_parameters({"rates": rates.reshape(self.rates.shape)})

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        rates = np.minimum(rough_rates(data, weights), LARGEST_EXACT)
        return cls(rates if data.shape[1] > 1 else rates[:, 0])

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        return rng.poisson(self.rates[states])

    def marginals(self, *inputs: Floats) -> list[Any]:
        from scipy.stats import poisson

        return [poisson(rates) for rates in self._rates.T]
