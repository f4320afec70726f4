"""Measurements with heavy tails, such as financial returns."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.hmm.base.kmeans import standardised
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive, Real
from yinma.hmm.emissions.columnwise import Floored, averages, with_some_of_all
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.special import digamma_gap, gamma_shape, stirling_error
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.values import LARGEST

#: A fit's degrees of freedom stay between these. The larger is as good as normal.
_FEWEST, _MOST = 0.25, 1000.0
#: A Newton step is trusted this far: in scales and log scales, and as a factor of the degrees.
_REACH, _FACTOR = 0.15, 1.5
_NAMES = ("locations", "scales", "degrees_of_freedom")


class StudentT(Floored, name="student-t"):
    """Numbers with heavy tails: one a step, or D that are independent given the state.

    Parameters
    ----------
    locations : (K,) or (K, D) array, mapping, Series or DataFrame
        The medians, and the means where those exist. Labels are aligned with the model's states.
    scales : array like `locations`, (K,) array or float
    degrees_of_freedom : array like `locations`, (K,) array or float
        The fewer, the heavier the tails. A fit chooses them from 0.25 to 1,000.

    Raises
    ------
    YinmaError
        If a scale or the degrees of freedom are not above 0, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> levels = yinma.StudentT({"low": 0, "high": 5}, scales=1, degrees_of_freedom=2)
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], levels).decode([0, 60, 0.4, 5, 6]).states
    ['low', 'low', 'low', 'high', 'high']
    """

    _spread_name = "scales"
    locations: Floats
    scales: Floats
    degrees_of_freedom: Floats

    def __init__(self, locations: Numbers, scales: Numbers, degrees_of_freedom: Numbers) -> None:
        self._read(locations=locations, scales=scales, degrees_of_freedom=degrees_of_freedom)
        self._require("locations", np.abs(self.locations) <= LARGEST, "Rescale the data.")
        self._require_positive("scales", "degrees_of_freedom")
        self._seal()

    @property
    def _parameters(self) -> list[Floats]:
        return self._by_column(self.locations, self.scales, self.degrees_of_freedom)

    def _column_densities(self, column: int, values: Floats) -> Floats:
        locations, scales, degrees = (each[column, :, None] for each in self._parameters)
        half = degrees / 2
        peaks = stirling_error(half + 0.5) - stirling_error(half) + half * np.log1p(1 / degrees)
        peaks -= 0.5 + np.log(math.sqrt(2 * math.pi) * scales)
        squares = _standard(values, locations, scales) ** 2
        return np.asarray(peaks - (half + 0.5) * np.log1p(squares / degrees))

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Floats:
        """(7, D, K) sums at the present parameters, from which both kinds of update follow.

        With z a standardised value and q = 1 / (degrees + z²), they are those of 1,
        log(1 + z² / degrees), q, zq, z²q, z³q² and z⁴q².
        """
        sums, by_state = np.empty((7, self.n_columns, self.n_states)), weights.T.copy()
        for column, values in enumerate(np.ascontiguousarray(data.T)):
            locations, scales, degrees = (each[column, :, None] for each in self._parameters)
            seen = ~np.isnan(values)
            own, values = (by_state, values) if seen.all() else (by_state[:, seen], values[seen])
            z = _standard(values, locations, scales)
            q = 1 / (degrees + z * z)
            zq = z * q
            zzq = z * zq
            terms = np.log1p(z * z / degrees), q, zq, zzq, zq * zzq, zzq * zzq
            sums[:, column] = [own.sum(axis=1), *(np.einsum("kt,kt->k", own, t) for t in terms)]
        return sums

    def _totals(self, statistics: Floats) -> Floats:
        return np.asarray(statistics[0])

    def _spread(self) -> Floats:
        return self._parameters[1]

    def _least_spread(self) -> Floats:
        return np.maximum(self._floor, 1e-14 * np.abs(self._parameters[0]) + 1 / LARGEST)

    def updated(self, statistics: Floats, rules: FitOptions) -> Self:
        """Newton's step where it is short. Elsewhere that of EM, which is sure but slow."""
        locations, scales, degrees = self._parameters
        means = averages(statistics[1:], statistics[0])
        least = np.log(np.minimum(self._least_spread() / scales, 1))
        is_free = np.array([np.full(scales.shape, name not in rules.frozen) for name in _NAMES])
        is_free[1] &= (least < -1e-9) | (_first_derivatives(means, degrees)[1] > 0)
        bounds = np.minimum(degrees, _FEWEST), np.maximum(degrees, _MOST)
        with np.errstate(all="ignore"):  # states without weight give NaN, and are left as they are
            newton, is_sound = _newton_step(means, degrees, bounds, is_free)
            is_sound &= (np.abs(newton[:2]) <= _REACH).all(axis=0) & (newton[1] >= least)
            if not is_sound.all():
                newton = np.where(is_sound, newton, _em_step(means, degrees, bounds, is_free))
        shift, log_factor, new_degrees = newton
        new = locations + shift * scales, scales * np.exp(np.fmax(log_factor, least)), new_degrees
        return self._with(rules, statistics[0], **dict(zip(_NAMES, new, strict=True)))

    def _slopes(self, statistics: Floats) -> dict[str, Floats]:
        _, scales, degrees = self._parameters
        slopes = _first_derivatives(averages(statistics[1:], statistics[0]), degrees)
        units = 1 / scales, 1, degrees
        return {n: statistics[0] * s * u for n, s, u in zip(_NAMES, slopes, units, strict=True)}

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {
            "locations": Real(self.locations),
            "scales": Positive(self.scales),
            "degrees_of_freedom": Positive(self.degrees_of_freedom),
        }

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        """By medians, which far values do not move."""
        locations, scales = np.zeros((2, data.shape[1], weights.shape[1]))
        for column, values in enumerate(data.T):
            seen = ~np.isnan(values)
            for state, own in enumerate(with_some_of_all(weights[seen]).T if seen.any() else ()):
                centre = locations[column, state] = _weighted_median(values[seen], own)
                distances = np.abs(values[seen] - centre)
                scales[column, state] = 1.4 * _weighted_median(distances, own) or distances.mean()
        return cls._of_columns(
            locations=locations,
            scales=np.where(scales > 0, np.clip(scales, 1 / LARGEST, LARGEST), 1),
            degrees_of_freedom=np.full(scales.shape, 6.0),
        )

    @staticmethod
    def cluster_points(values: Floats) -> Floats:
        """Clipped, so that no cluster forms around a few far values."""
        ordered, n_seen = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
        ranks = np.array([n_seen // 50, n_seen - 1 - n_seen // 50])
        return standardised(np.clip(values, *np.take_along_axis(ordered, ranks, axis=0)))

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        noise = rng.standard_t(self.degrees_of_freedom[states])
        return self.locations[states] + self.scales[states] * noise

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        from scipy.stats import t

        return [
            Marginal(t(df, loc, scale)) for loc, scale, df in zip(*self._parameters, strict=True)
        ]


def _standard(values: Floats, locations: Floats, scales: Floats) -> Floats:
    """Standardised values, whose squares do not overflow."""
    return np.clip((values - locations) / scales, -1e150, 1e150)


def _weighted_median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _em_step(
    means: Floats, degrees: Floats, bounds: tuple[Floats, Floats], is_free: Array
) -> Floats:
    """(3, D, K): the location's shift in scales, the scale's log factor, and the new degrees.

    A t variable is a normal one whose precision is drawn from a gamma distribution.
    """
    log_term, q, zq, zzq, _, _ = means
    shift = zq / q * is_free[0]
    variance = (degrees + 1) * (zzq - shift * zq)
    log_precision = np.log1p(1 / degrees) - log_term - digamma_gap((degrees + 1) / 2)
    new_degrees = 2 * gamma_shape((degrees + 1) * q - log_precision - 1)
    return np.array([shift, 0.5 * np.log(variance), np.clip(new_degrees, *bounds)])


def _first_derivatives(means: Floats, degrees: Floats) -> tuple[Floats, Floats, Floats]:
    """Of the mean log density: in the location, counted in scales; the log scale; the degrees."""
    log_term, _, zq, zzq, _, _ = means
    by_log_scale = (degrees + 1) * zzq - 1
    of_peak = digamma_gap(degrees / 2) - digamma_gap((degrees + 1) / 2) + np.log1p(1 / degrees)
    return (degrees + 1) * zq, by_log_scale, (of_peak - log_term + by_log_scale / degrees) / 2


def _newton_step(
    means: Floats, degrees: Floats, bounds: tuple[Floats, Floats], is_free: Array
) -> tuple[Floats, Array]:
    """Like `_em_step`, and where the objective is concave.

    It works on 1 / degrees, in which the objective is nearly quadratic however normal the data are.
    """
    from scipy.special import zeta

    _, q, zq, zzq, z3qq, z4qq = means
    n, more = degrees, degrees + 1
    zqq, zzqq = (zq - z3qq) / n, (zzq - z4qq) / n
    # Derivatives by the location (m), the log scale (s) and the degrees (n), and then 1 / n (e).
    by_m, by_s, by_n = _first_derivatives(means, degrees)
    by_nn = (zeta(2, more / 2) - zeta(2, n / 2)) / 4 + (1 - zzq) / (2 * n * n)
    by_nn += (zzq - more * zzqq) / (2 * n)
    by_e, by_ee = -(n**2) * by_n, n**4 * by_nn + 2 * n**3 * by_n
    by_me, by_se = -(n**2) * (zq - more * zqq), -(n**2) * (zzq - more * zzqq)
    by_mm, by_ss = -more * (q - 2 * zzqq), np.where(is_free[1], -2 * more * n * zzqq, -1)
    by_ms = -2 * more * n * zqq * (is_free[0] & is_free[1])
    determinant = by_mm * by_ss - by_ms**2

    def solve(first: Floats, second: Floats) -> Floats:
        first, second = first * is_free[0], second * is_free[1]
        solved = [by_ms * second - by_ss * first, by_ms * first - by_mm * second]
        return np.asarray(np.array(solved) / determinant)

    # The location and the scale follow the degrees, whose step is bounded on its own.
    alone, following = solve(by_m, by_s), solve(by_me, by_se)
    slope = by_e + by_me * alone[0] + by_se * alone[1]
    curvature = by_ee + by_me * following[0] + by_se * following[1]
    wanted = 1 / n + np.where(curvature < 0, -slope / curvature, np.sign(slope) / n) * is_free[2]
    new_degrees = np.clip(1 / np.clip(wanted, 1 / (n * _FACTOR), _FACTOR / n), *bounds)
    step = alone + following * (1 / new_degrees - 1 / n)
    return np.array([*step, new_degrees]), (by_mm < 0) & (determinant > 0)
