"""Amounts with a skew, such as step lengths, rainfall and waiting times."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.hmm.base.numerical import maximized
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.special import digamma_gap, gamma_shape, stirling_error
from yinma.hmm.emissions.zero_mass import PositiveMoments, ZeroMassFamily
from yinma.hmm.inputs.aliases import Numbers

#: Under this ratio of deviation to mean, rounding would spoil the estimate of the shape.
_LEAST_VARIATION = 1e-4


class Gamma(ZeroMassFamily, name="gamma"):
    """Amounts above 0, and perhaps exact zeros: one a step, or D that are independent.

    Parameters
    ----------
    means : (K,) or (K, D) array, mapping, Series or DataFrame
        Of the amounts above 0. Labels are aligned with the model's states.
    deviations : array like `means`, (K,) array or float
        Their standard deviations. `shapes` and `scales` give the other usual form.
    zero_masses : array like `means`, (K,) array or float, optional
        The probability of exactly 0. Without it a zero is an error. A fit from scratch has it
        where the data have zeros, or as `Gamma.family(zero_mass=True)` or `False` says.

    Raises
    ------
    YinmaError
        If a mean or a deviation is not above 0, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> steps = yinma.Gamma({"rest": 0.4, "travel": 3}, [0.4, 2], zero_masses=[0.1, 0])
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], steps).decode([0, 0.2, 4, 6]).states
    ['rest', 'rest', 'travel', 'travel']
    """

    has_light_tails = True
    _spread_name = "deviations"
    means: Floats
    deviations: Floats

    def __init__(
        self, means: Numbers, deviations: Numbers, zero_masses: Numbers | None = None
    ) -> None:
        self._read_with_zeros(zero_masses, means=means, deviations=deviations)
        self._require_positive("means", "deviations")
        is_sound = np.abs(np.log10(self.deviations / self.means)) <= 50
        self._require("deviations", is_sound, "Give one within a factor of 1e50 of the mean.")
        self._seal()

    @property
    def shapes(self) -> Floats:
        """(mean / deviation)², in the shape of `means`."""
        return (self.means / self.deviations) ** 2

    @property
    def scales(self) -> Floats:
        """The inverse of the rates: mean / shape."""
        return self.means / self.shapes

    @cached_property
    def _terms(self) -> list[Floats]:
        """(D, K) each: the means, the shapes, and the log density of a logarithm at log(mean)."""
        means, shapes = self._by_column(self.means, self.shapes)
        return [means, shapes, 0.5 * np.log(shapes / (2 * math.pi)) - stirling_error(shapes)]

    def _positive_densities(self, column: int, values: Floats, logs: Floats) -> Floats:
        means, shapes, peaks = (term[column, :, None] for term in self._terms)
        return np.asarray(shapes * (logs - np.log(means) + (1 - values / means)) + peaks - logs)

    def _spread(self) -> Floats:
        return self._by_column(self.deviations / self.means)[0]

    def _least_spread(self) -> Floats:
        return self._least_at(*self._by_column(self.means))

    def _least_at(self, means: Floats) -> Floats:
        return np.maximum(self._floor / means, _LEAST_VARIATION)

    def _typical(self) -> Floats:
        return self.means

    def _density_slopes(self, moments: PositiveMoments) -> dict[str, Floats]:
        centres, shapes, _ = self._terms
        by_shape = moments.totals * shapes * (digamma_gap(shapes) - _gaps(moments, centres))
        by_mean = moments.totals * shapes * (moments.means / centres - 1)
        return {"means": by_mean + 2 * by_shape, "deviations": -2 * by_shape}

    def _updated_density(self, moments: PositiveMoments, rules: FitOptions) -> Self:
        totals, means = moments.totals, moments.means

        def objective(trial: Self) -> float:
            centres, shapes, peaks = trial._terms
            return float(
                np.vdot(totals, peaks - shapes * _gaps(moments, centres)) / max(totals.sum(), 1)
            )

        if "deviations" in rules.frozen:  # the shape then moves with the mean
            return maximized(self, objective, rules.frozen | {"zero_masses"})
        (old,) = self._by_column(self.means)
        centres = old if "means" in rules.frozen else np.where(means > 0, means, old)
        shapes = gamma_shape(np.maximum(_gaps(moments, centres), _LEAST_VARIATION**2 / 4))
        least = np.minimum(self._least_at(centres), self._spread())
        deviations = centres * np.maximum(shapes**-0.5, least)
        return self._with(rules, totals, means=centres, deviations=deviations)

    def declared_parameters(self) -> Mapping[str, Parameter]:
        own = {"means": Positive(self.means), "deviations": Positive(self.deviations)}
        return {**own, **super().declared_parameters()}

    @classmethod
    def _broad(cls, medians: Floats) -> dict[str, Floats]:
        return {"means": medians, "deviations": medians}

    def _draw_positive(self, states: Ints, rng: np.random.Generator) -> Floats:
        return rng.gamma(self.shapes[states], self.scales[states])

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        from scipy.stats import gamma

        pairs = zip(*self._by_column(self.shapes, self.scales), strict=True)
        return self._with_zeros([gamma(shapes, scale=scales) for shapes, scales in pairs])


def _gaps(moments: PositiveMoments, centres: Floats) -> Floats:
    """The mean of r - 1 - log r, for r = value / centre: a log density's loss, over the shape."""
    return np.asarray(np.log(centres) - moments.log_means + (moments.means / centres - 1))
