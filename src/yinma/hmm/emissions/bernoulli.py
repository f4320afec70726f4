"""Marks that are present or absent."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Probability
from yinma.hmm.emissions.columnwise import Columnwise, reestimated_chances
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.moments import weighted_sums
from yinma.hmm.inputs.aliases import Numbers


class Bernoulli(Columnwise, name="bernoulli"):
    """0 or 1, False or True: one a step, or D that are independent given the state.

    Parameters
    ----------
    probabilities : (K,) or (K, D) array, mapping, Series or DataFrame
        Of a 1. Labels are aligned with the model's states, and name its columns.

    Raises
    ------
    YinmaError
        If a probability is not from 0 to 1.

    Examples
    --------
    >>> import yinma
    >>> marks = yinma.Bernoulli({"quiet": [0.01, 0.02], "active": [0.9, 0.7]})
    >>> hmm = yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], marks)
    >>> hmm.decode([[0, 0], [0, 0], [1, None], [1, 1]]).states
    ['quiet', 'quiet', 'active', 'active']
    """

    is_countable = True
    support = "Give 0 or 1, False or True."
    probabilities: Floats

    def __init__(self, probabilities: Numbers) -> None:
        self._read(probabilities=probabilities)
        good = (self.probabilities >= 0) & (self.probabilities <= 1)
        self._require("probabilities", good, "Give a probability, from 0 to 1.")
        self._seal()

    @staticmethod
    def outside_support(values: Floats) -> Array:
        return np.asarray((values != 0) & (values != 1) & ~np.isnan(values))

    def _column_densities(self, column: int, values: Floats) -> Floats:
        chances = self._by_column(self.probabilities)[0][column, :, None]
        return np.where(values == 1, np.log(chances), np.log1p(-chances))

    def log_densities(self, data: Array) -> Floats:
        (chances,) = self._by_column(self.probabilities)
        if not ((chances > 0) & (chances < 1)).all():  # in a product, 0 * -inf would be NaN
            return super().log_densities(data)
        return np.asarray((data == 1) @ np.log(chances) + (data == 0) @ np.log1p(-chances))

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Floats:
        return weighted_sums(data, weights)

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        (totals, ones), (old,) = statistics, self._by_column(self.probabilities)
        new = reestimated_chances(old, ones, totals, rules)
        return self._with(rules, totals + rules.smoothing, probabilities=new)

    def _slopes(self, statistics: Floats) -> dict[str, Floats]:
        totals, ones = statistics
        return {"probabilities": ones - totals * self._by_column(self.probabilities)[0]}

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"probabilities": Probability(self.probabilities)}

    @property
    def _chances(self) -> dict[str, Floats]:
        return {"probabilities": self.probabilities}

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        totals, ones = weighted_sums(data, weights)
        overall = (ones.sum(axis=1, keepdims=True) + 0.5) / (totals.sum(axis=1, keepdims=True) + 1)
        # The other states' steps leave room to move, and noise parts states that look alike.
        share = rng.uniform(0.1, 0.3, ones.shape)
        own = (ones + overall) / (totals + 1)
        return cls._of_columns(probabilities=(1 - share) * own + share * overall)

    @staticmethod
    def cluster_points(values: Floats) -> Floats:
        """Not standardised, which would set rare marks far apart."""
        seen = ~np.isnan(values)
        return np.where(seen, values, np.nansum(values, axis=0) / np.maximum(seen.sum(axis=0), 1))

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        return rng.binomial(1, self.probabilities[states])

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        from scipy.stats import bernoulli

        return [Marginal(bernoulli(each)) for each in self._by_column(self.probabilities)[0]]
