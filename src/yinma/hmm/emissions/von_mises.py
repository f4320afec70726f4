"""Angles, such as an animal's turns or the wind's direction."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive, Real
from yinma.hmm.emissions.columnwise import Floored, averages, with_some_of_all
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.moments import weighted_sums
from yinma.hmm.inputs.aliases import Numbers

#: A whole turn, rounded up. Larger values are most likely degrees.
_WIDEST = 6.3
_LEAST_CONCENTRATION, _MOST_CONCENTRATION = 1e-8, 1e8


class VonMises(Floored, name="von-mises"):
    """Angles in radians: one a step, or D that are independent given the state.

    Parameters
    ----------
    means : (K,) or (K, D) array, mapping, Series or DataFrame
        The mean directions. A fit gives them from -π to π. Labels are aligned with the model's
        states.
    concentrations : array like `means`, (K,) array or float
        0 for every direction alike. A large one is about 1 / variance.

    Raises
    ------
    YinmaError
        If a mean is beyond ±2π, a concentration is negative, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> turns = yinma.VonMises({"search": 3.14, "travel": 0}, [1, 4])
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], turns).decode([-3, 2.9, 0.1, 0]).states
    ['search', 'search', 'travel', 'travel']
    """

    support = "Give angles in radians, from -2π to 2π. numpy.radians converts degrees."
    _spread_name = "concentrations"
    means: Floats
    concentrations: Floats

    def __init__(self, means: Numbers, concentrations: Numbers) -> None:
        self._read(means=means, concentrations=concentrations)
        self._require("means", ~self.outside_support(self.means), self.support)
        self._require("concentrations", self.concentrations >= 0, "Give a number, 0 or more.")
        self._seal()

    @staticmethod
    def outside_support(values: Floats) -> Array:
        return np.abs(values) > _WIDEST

    def _column_densities(self, column: int, values: Floats) -> Floats:
        from scipy.special import i0e

        parameters = self._by_column(self.means, self.concentrations)
        means, concentrations = (each[column, :, None] for each in parameters)
        # sin((value - mean) / 2), with a sine and a cosine for each step and not for each state.
        sines = np.sin(values / 2) * np.cos(means / 2) - np.cos(values / 2) * np.sin(means / 2)
        peaks = -np.log(2 * math.pi * i0e(concentrations))
        return np.asarray(peaks - 2 * concentrations * sines**2)

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Floats:
        return weighted_sums(np.hstack([np.cos(data), np.sin(data)]), weights)

    def _totals(self, statistics: Floats) -> Floats:
        return np.asarray(statistics[0, : self.n_columns])

    def _spread(self) -> Floats:
        return np.maximum(self._by_column(self.concentrations)[0], _LEAST_CONCENTRATION) ** -0.5

    def _least_spread(self) -> Floats:
        return np.asarray(np.maximum(self._floor, _MOST_CONCENTRATION**-0.5))

    def _widened(self, factors: Floats) -> Self:
        return super()._widened(factors**-2)

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        totals = self._totals(statistics)
        cosines, sines = averages(statistics[1].reshape(2, *totals.shape), totals)
        means, old = self._by_column(self.means, self.concentrations)
        if "means" not in rules.frozen:
            means = np.arctan2(sines, cosines)
        likeliest = _concentrations(cosines * np.cos(means) + sines * np.sin(means))
        new = np.minimum(likeliest, np.maximum(self._least_spread() ** -2, old))
        return self._with(rules, totals, means=means, concentrations=np.where(old > 0, new, 0))

    def _slopes(self, statistics: Floats) -> dict[str, Floats]:
        from scipy.special import i0e, i1e

        totals, (means, kappa) = (
            self._totals(statistics),
            self._by_column(self.means, self.concentrations),
        )
        cosines, sines = statistics[1].reshape(2, *totals.shape)
        turned = (cosines + 1j * sines) * np.exp(-1j * means)
        along = turned.real - totals * i1e(kappa) / i0e(kappa)
        return {"means": kappa * turned.imag, "concentrations": kappa * along}

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"means": Real(self.means), "concentrations": Positive(self.concentrations)}

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        ones = np.ones((data.shape[1], weights.shape[1]))
        broad = cls._of_columns(means=0 * ones, concentrations=ones)
        return broad.updated(broad.statistics(data, with_some_of_all(weights)), FitOptions())

    @staticmethod
    def cluster_points(values: Floats) -> Floats:
        return np.asarray(np.nan_to_num(np.hstack([np.cos(values), np.sin(values)])))

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        return rng.vonmises(self.means[states], self.concentrations[states])

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        from scipy.special import i0e, i1e
        from scipy.stats import vonmises

        pairs = self._by_column(np.maximum(self.concentrations, 1e-300), self.means)
        return [
            Marginal(
                vonmises(kappa, means), resultants=i1e(kappa) / i0e(kappa) * np.exp(1j * means)
            )
            for kappa, means in zip(*pairs, strict=True)
        ]


def _concentrations(lengths: Floats) -> Floats:
    """The solution of I1(κ) / I0(κ) = length, by Newton's method from Banerjee's (2005) guess."""
    from scipy.special import i0e, i1e

    lengths = np.clip(lengths, _LEAST_CONCENTRATION / 2, 1 - 0.25 / _MOST_CONCENTRATION)
    moderate = np.minimum(lengths, 1 - 1e-5)
    kappa = moderate * (2 - moderate**2) / (1 - moderate**2)
    for _ in range(3):
        ratio = i1e(kappa) / i0e(kappa)
        kappa -= (ratio - moderate) / (1 - ratio / kappa - ratio**2)
    # Near 1 the slope is lost to rounding, and the asymptote is exact enough.
    return np.where(lengths > moderate, 0.5 / (1 - lengths) + 0.25, kappa)
