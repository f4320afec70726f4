"""One column's distribution in each state, and its mixture over states that are uncertain."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints

#: An angle this near to ±π is as much the least as the greatest.
_ON_THE_CUT = 1e-9
_LEAST_INT = np.iinfo(np.int64).min


class Marginal(NamedTuple):
    """A column's distribution in each state, where a plain one of SciPy's does not say it all.

    Attributes
    ----------
    components : frozen scipy.stats distribution
        With parameters of shape (C,), or (T, C) if they depend on a step's covariates or lags.
    shares : (K, C) array, optional
        The share of each component in each state. By default each state is one component.
    zero_masses : (K,) array, optional
        The probability of exactly 0. The components, which lie above 0, share the rest.
    resultants : (C,) array of complex, optional
        For angles, each component's mean of exp(i * angle).

    Examples
    --------
    >>> import yinma
    >>> yinma.Gamma([1, 5], 1, zero_masses=[0.2, 0]).marginals()[0].zero_masses
    array([0.2, 0. ])
    """

    components: Any
    shares: Floats | None = None
    zero_masses: Floats | None = None
    resultants: Array | None = None


class Mixture:
    """One column's distribution at each of T steps, from (T, K) `weights` of the states.

    Angles are ordered from -π to π. Where a state's parameters are NaN, so is every result.
    """

    def __init__(self, weights: Floats, marginal: Any) -> None:
        given = marginal if isinstance(marginal, Marginal) else Marginal(marginal)
        self._components, self._resultants = given.components, given.resultants
        self.is_discrete = hasattr(self._components, "pmf")
        self.is_circular = given.resultants is not None
        #: (T,) probabilities of exactly 0, apart from the components; or None.
        self.zero_mass = None if given.zero_masses is None else weights @ given.zero_masses
        weights = weights if given.zero_masses is None else weights * (1 - given.zero_masses)
        self._weights = weights if given.shares is None else weights @ given.shares

    def _average(self, values: Floats) -> Floats:
        """An infinite moment of a component without weight does not count."""
        return np.einsum("tc,tc->t", self._weights, np.where(self._weights > 0, values, 0))  # type: ignore[no-any-return]

    def mean(self) -> Floats:
        """(T,): NaN where there is none, and for angles the mean direction."""
        if self._resultants is not None:
            return np.angle(self._weights @ self._resultants)
        return self._average(self._moments[0])

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):  # SciPy divides by 0 on its way to a variance of 0
            means, variances = self._components.stats("mv")
        return np.where(np.isinf(means), np.nan, means), variances

    def variance(self) -> Floats:
        """(T,): for angles the circular one, which is 1 less the length of the mean resultant."""
        if self._resultants is not None:
            return np.asarray(1 - np.abs(self._weights @ self._resultants))
        mean, (means, variances) = self.mean(), self._moments
        spreads = variances + (means - mean[:, None]) ** 2
        return self._average(spreads) + (0 if self.zero_mass is None else self.zero_mass * mean**2)

    def cdf(self, values: Floats) -> Floats:
        """(T,) probabilities of at most these (T,) values."""
        if self.is_circular:
            return self._average(self._cdfs(_wrapped(values)) - self._cdfs(np.array([-np.pi])))
        atom = 0 if self.zero_mass is None else self.zero_mass * (values >= 0)
        return self._average(self._cdfs(values)) + atom

    def _cdfs(self, values: Floats) -> Floats:
        return np.asarray(self._components.cdf(values[:, None]))

    def total_below(self, cuts: Floats) -> Floats:
        """(G,): the weight of all steps' components that lies under each cut."""
        return np.asarray((self._components.cdf(cuts[:, None, None]) * self._weights).sum((1, 2)))

    def sf(self, values: Floats) -> Floats:
        """`1 - cdf`, without the rounding."""
        if self.is_circular:
            return self._average(self._cdfs(np.array([np.pi])) - self._cdfs(_wrapped(values)))
        atom = 0 if self.zero_mass is None else self.zero_mass * (values < 0)
        return self._average(self._components.sf(values[:, None])) + atom

    def quantile(self, level: float) -> Floats:
        """(T,): the least values whose `cdf` reaches `level`, by bisection."""
        if self.is_circular:
            lows, highs = np.full((2, len(self._weights)), [[-np.pi], [np.pi]])
        else:  # a mixture's quantile lies between those of its components
            own = np.where(self._weights > 0, self._components.ppf(level), np.nan)
            lows, highs = np.fmin.reduce(own, axis=1), np.fmax.reduce(own, axis=1)
        if self.zero_mass is not None:
            lows, highs = np.zeros(len(lows)), np.where(self.zero_mass >= level, 0, highs)
        is_known = ~np.isnan(highs)
        # Halving the number of floats between the bounds ends as soon on any scale.
        to_ranks, to_values = (_whole, _as_floats) if self.is_discrete else (_ranks, _of_ranks)
        below, above = (to_ranks(np.nan_to_num(each)) for each in (lows, highs))
        below -= 1
        while (above > below + (1 if self.is_discrete else 256)).any():
            middle = (below >> 1) + (above >> 1) + ((below | above) & 1)
            trial = to_values(middle)
            reaches = self.cdf(trial) >= level if level <= 0.5 else self.sf(trial) <= 1 - level
            below, above = np.where(reaches, below, middle), np.where(reaches, middle, above)
        return np.where(is_known, to_values(above), np.nan)

    def normal_scores(self, values: Floats, shares: Floats) -> Floats:
        """The normal quantile of each value's `cdf`, counting only `shares` of its own mass."""
        from scipy.special import logsumexp, ndtri, ndtri_exp

        below, above = self.cdf(values), self.sf(values)
        if self.is_discrete or self.zero_mass is not None:
            before = values - 1 if self.is_discrete else np.where(values == 0, -1, values)
            below = shares * below + (1 - shares) * self.cdf(before)
            above = shares * above + (1 - shares) * self.sf(before)
        is_low, tails = below < above, np.minimum(below, above)
        scores = ndtri(np.maximum(tails, 0))
        if self.is_circular:
            scores[np.pi - np.abs(_wrapped(values)) < _ON_THE_CUT] = np.nan
        elif (tails == 0).any() and not self.is_discrete:  # logarithms reach further
            with np.errstate(divide="ignore"):
                sides = self._components.logcdf, self._components.logsf
                logs = np.where(is_low[:, None], *(side(values[:, None]) for side in sides))
                far = ndtri_exp(logsumexp(logs + np.log(self._weights), axis=1))
            scores = np.where(tails == 0, far, scores)
        return np.asarray(np.where(is_low, scores, -scores))


def _wrapped(angles: Floats) -> Floats:
    return np.where(np.abs(angles) <= np.pi, angles, (angles + np.pi) % (2 * np.pi) - np.pi)


def _ranks(values: Floats) -> Ints:
    """Each float's place among all floats, with 0 at 0."""
    bits = values.view(np.int64)
    return np.where(bits < 0, _LEAST_INT - bits, bits)


def _of_ranks(ranks: Ints) -> Floats:
    return np.asarray(np.where(ranks < 0, _LEAST_INT - ranks, ranks).view(np.float64))


def _whole(values: Floats) -> Ints:
    return values.astype(np.int64)


def _as_floats(numbers: Ints) -> Floats:
    return numbers.astype(np.float64)
