"""Counts of the outcomes of a number of trials."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import whole_number
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import normalize_rows, reestimated, smoothing_prior
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.emissions.counts import CountFamily, rough_rates
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.parameters import distributions, read_per_state
from yinma.hmm.inputs.values import LARGEST_EXACT, refuse_steps


class Multinomial(CountFamily, name="multinomial"):
    """A row of counts a step: how often each of V outcomes came up.

    Parameters
    ----------
    probabilities : (K, V) array, mapping of mappings or DataFrame
        Each row sums to 1. Labels are aligned with the model's states.
    n_trials : int
        Only for `sample`. In data, each step's number of trials is the sum of its row.

    Raises
    ------
    YinmaError
        If a row is not a distribution.

    Examples
    --------
    >>> import yinma
    >>> coins = yinma.Multinomial([[0.5, 0.5], [0.9, 0.1]])
    >>> yinma.HMM([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], coins).decode([[4, 6], [19, 1]]).states
    [0, 1]
    """

    _is_multinomial = True

    def __init__(self, probabilities: Numbers, *, n_trials: int = 1) -> None:
        (values,), states, columns = read_per_state(0.0, probabilities=probabilities)
        self.state_names, self.column_names = states, columns
        self.probabilities = read_only(distributions("probabilities", values, states, columns))
        self.n_trials = whole_number("n_trials", n_trials, least=1, most=LARGEST_EXACT)
        self.n_states, self.n_columns = values.shape
        self._seal()

    @property
    def _rates(self) -> Floats:
        return self.probabilities

    def encode(self, batch: Batch) -> Data:
        data = super().encode(batch)
        if (missing := np.isnan(data.values)).any():
            partly = missing & ~missing.all(axis=1, keepdims=True)
            remedy = "Give all of a step's counts, or none of them."
            refuse_steps(data.values, partly, batch.place, remedy)
        return data

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"probabilities": Simplex(self.probabilities)}

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        if "probabilities" in rules.frozen:
            return self
        probabilities = reestimated(self.probabilities, statistics[1].T, rules)
        return self.with_parameters({"probabilities": probabilities})

    def log_prior(self, options: FitOptions) -> float:
        return smoothing_prior("probabilities", self.probabilities, options)

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        if data.shape[1] == 1:
            raise YinmaError(
                "Multinomial got one number a step",
                "Give a row of counts, one for each outcome, or family=Categorical for symbols.",
            )
        n_trials = np.clip(rough_rates(data, np.ones((len(data), 1))).sum(), 1, LARGEST_EXACT)
        return cls(normalize_rows(rough_rates(data, weights)), n_trials=round(n_trials))

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        return rng.multinomial(self.n_trials, self.probabilities[states])

    def marginals(self, *inputs: Floats) -> list[Any]:
        return self._binomials(self.n_trials)

    def marginals_at(self, data: Data) -> list[Any]:
        """A step's total is given, as it is in its density. A missing step has `n_trials`."""
        totals = data.values.sum(axis=1, keepdims=True)
        return self._binomials(np.nan_to_num(totals, nan=self.n_trials))

    def _binomials(self, n_trials: Floats | int) -> list[Any]:
        from scipy.stats import binom

        return [binom(n_trials, each) for each in self.probabilities.T]
