"""Amounts whose logarithms are normal, such as response times and incomes."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive, Real
from yinma.hmm.emissions.columnwise import averages
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.zero_mass import PositiveMoments, ZeroMassFamily
from yinma.hmm.inputs.aliases import Numbers

#: Logarithms are no more exact than this.
_LEAST_DEVIATION = 1e-12


class LogNormal(ZeroMassFamily, name="log-normal"):
    """Amounts with normal logarithms, and perhaps exact zeros: one a step, or D independent ones.

    Parameters
    ----------
    log_means : (K,) or (K, D) array, mapping, Series or DataFrame
        The means of the logarithms. Labels are aligned with the model's states.
    log_deviations : array like `log_means`, (K,) array or float
        The standard deviations of the logarithms.
    zero_masses : array like `log_means`, (K,) array or float, optional
        As for `Gamma`.

    Raises
    ------
    YinmaError
        If a deviation is not above 0, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> times = yinma.LogNormal({"guess": 5.5, "think": 6.4}, 0.2)
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], times).decode([240, 270, 610]).states
    ['guess', 'guess', 'think']
    """

    _spread_name = "log_deviations"
    log_means: Floats
    log_deviations: Floats

    def __init__(
        self, log_means: Numbers, log_deviations: Numbers, zero_masses: Numbers | None = None
    ) -> None:
        self._read_with_zeros(zero_masses, log_means=log_means, log_deviations=log_deviations)
        remedy = "Give the mean of the logarithms, within ±700."
        self._require("log_means", np.abs(self.log_means) <= 700, remedy)
        self._require_positive("log_deviations")
        self._seal()

    def _positive_densities(self, column: int, values: Floats, logs: Floats) -> Floats:
        parameters = self._by_column(self.log_means, self.log_deviations)
        centres, deviations = (each[column, :, None] for each in parameters)
        peaks = -np.log(math.sqrt(2 * math.pi) * deviations)
        return np.asarray(peaks - 0.5 * ((logs - centres) / deviations) ** 2 - logs)

    def _spread(self) -> Floats:
        return self._by_column(self.log_deviations)[0]

    def _least_spread(self) -> Floats:
        return self._least_at(*self._by_column(self.log_means))

    def _least_at(self, log_means: Floats) -> Floats:
        return np.maximum(np.log1p(self._floor * np.exp(-log_means)), _LEAST_DEVIATION)

    def _typical(self) -> Floats:
        return np.exp(self.log_means)

    def _density_slopes(self, moments: PositiveMoments) -> dict[str, Floats]:
        centres, deviations = self._by_column(self.log_means, self.log_deviations)
        totals, offsets = moments.totals, moments.log_means - centres
        return {
            "log_means": totals * offsets / deviations**2,
            "log_deviations": (moments.log_scatter + totals * offsets**2) / deviations**2 - totals,
        }

    def _updated_density(self, moments: PositiveMoments, rules: FitOptions) -> Self:
        totals, _, log_means, log_scatter = moments
        centres = self._by_column(self.log_means)[0] if "log_means" in rules.frozen else log_means
        variances = np.maximum(averages(log_scatter, totals), 0) + (log_means - centres) ** 2
        least = np.minimum(self._least_at(centres), self._spread())
        deviations = np.maximum(np.sqrt(variances), least)
        return self._with(rules, totals, log_means=centres, log_deviations=deviations)

    def declared_parameters(self) -> Mapping[str, Parameter]:
        own = {"log_means": Real(self.log_means), "log_deviations": Positive(self.log_deviations)}
        return {**own, **super().declared_parameters()}

    @classmethod
    def _broad(cls, medians: Floats) -> dict[str, Floats]:
        return {"log_means": np.log(medians), "log_deviations": np.ones(medians.shape)}

    def _draw_positive(self, states: Ints, rng: np.random.Generator) -> Floats:
        return rng.lognormal(self.log_means[states], self.log_deviations[states])

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        from scipy.stats import lognorm

        pairs = zip(*self._by_column(self.log_deviations, np.exp(self.log_means)), strict=True)
        return self._with_zeros([lognorm(spread, scale=medians) for spread, medians in pairs])
