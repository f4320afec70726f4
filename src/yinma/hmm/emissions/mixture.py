"""Mixtures of normal distributions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import whole_number
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.kmeans import k_means, standardised
from yinma.hmm.base.multinomial import log_prior, n_free, reestimated
from yinma.hmm.emissions import kernels
from yinma.hmm.emissions.base import BuiltIn, FitOptions
from yinma.hmm.emissions.gaussian import Gaussian, spread_argument
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.parameters import distributions, logarithm, read_per_state
from yinma.hmm.transitions.sampling import draw


@dataclass(frozen=True)
class ComponentStatistics:
    """The (K, M) expected counts of the components, and their moments."""

    counts: Floats
    moments: Moments

    def __add__(self, other: "ComponentStatistics") -> "ComponentStatistics":
        return ComponentStatistics(self.counts + other.counts, self.moments + other.moments)


class GaussianMixture(BuiltIn):
    """In each state, a mixture of M normal components.

    `weights` is (K, M), and `means` is (K, M) or (K, M, D). `variances` has the shape of `means`
    or of `weights`, or is one number; `covariances`, in its place, is (K, M, D, D). `structure` is
    as for `Gaussian`, and "tied" shares one matrix among all components of all states.
    """

    kind = "gaussian-mixture"
    parameter_names = ("weights", *Gaussian.parameter_names)

    def __init__(
        self,
        weights: Any,
        means: Any,
        variances: Any = None,
        *,
        covariances: Any = None,
        structure: str | None = None,
    ) -> None:
        name, given = spread_argument(variances, covariances)
        arrays, self.state_names, _ = read_per_state(weights=weights, means=means, **{name: given})
        shares, centres, spread = arrays
        self.weights = read_only(distributions("weights", shares, self.state_names, None))
        self.n_states, self.n_components = shares.shape
        if not spread.ndim:
            spread = np.full(shares.shape, spread)
        for argument, array in (("means", centres), (name, spread)):
            if array.shape[:2] != shares.shape:
                raise YinmaError(
                    f"{argument} has shape {array.shape}. Make it begin with {shares.shape}, the "
                    "states and components of weights."
                )
        try:
            self._components = Gaussian(
                _flat(centres), structure=structure, **{name: _flat(spread)}
            )
        except YinmaError as error:
            raise YinmaError(f"with all states' components in one list, {error}") from None
        self.n_columns, self.structure = self._components.n_columns, self._components.structure
        nested = _nested(self._components, shares.shape)
        self.means, self.covariances = nested["means"], nested.get("covariances")
        self.variances = self._components.variances.reshape(self.means.shape)
        self._log_weights = logarithm(self.weights)
        self._seal()

    def arguments(self) -> dict[str, Any]:
        return {"weights": self.weights} | _nested(self._components, self.weights.shape)

    def _mix(self, data: Array) -> tuple[Floats, Floats]:
        """The (T, K) log densities, and each component's (T, K, M) share of them."""
        shares = self._components.log_densities(data).reshape(len(data), *self.weights.shape)
        table = np.empty((len(data), self.n_states))
        kernels.mix(shares, self._log_weights, table)
        return table, shares

    def log_densities(self, data: Array) -> Floats:
        return self._mix(data)[0]

    def statistics(self, data: Array, weights: Floats) -> ComponentStatistics:
        shares = self._mix(data)[1] * weights[:, :, None]
        shares[np.isnan(data).all(axis=1)] = 0
        moments = self._components.statistics(data, shares.reshape(len(data), self.weights.size))
        return ComponentStatistics(shares.sum(axis=0), moments)

    def updated(self, statistics: ComponentStatistics, rules: FitOptions) -> Self:
        weights = self.weights
        if "weights" not in rules.frozen:
            weights = reestimated(weights, statistics.counts, rules.smoothing)
        components = self._components.updated(statistics.moments, rules)
        return type(self)(weights, **_nested(components, weights.shape))

    def collapsed(self, statistics: ComponentStatistics, rules: FitOptions) -> Array:
        floored = self._components.collapsed(statistics.moments, rules)
        return np.asarray(floored.reshape(self.weights.shape).any(axis=1))

    @classmethod
    def guess(
        cls,
        data: Array,
        weights: Floats,
        rng: np.random.Generator,
        *,
        n_components: int = 2,
        structure: str = "diagonal",
    ) -> Self:
        shape = weights.shape[1], whole_number("n_components", n_components, least=1, most=1000)
        points, owners = standardised(data), weights.argmax(axis=1)
        # Every component gets a little of all its state's steps, so that none starts on one point.
        shares = np.full((len(data), *shape), 1 / max(len(data), 1))
        for state in np.unique(owners):
            steps = np.flatnonzero(owners == state)
            shares[steps, state, k_means(points[steps], n_components, rng)] = 1
        shares *= weights[:, :, None]
        flat = shares.reshape(len(data), -1)
        components = Gaussian.guess(data, flat, rng, structure=structure)
        totals = shares.sum(axis=0) + 1
        return cls(totals / totals.sum(axis=1, keepdims=True), **_nested(components, shape))

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        chosen = states * self.n_components + draw(self.weights, states, rng)
        return self._components.sample(chosen, rng)

    def centres(self) -> Floats:
        means = self.means.reshape(*self.weights.shape, -1)
        return np.asarray((means * self.weights[:, :, None]).sum(axis=1))

    def parameter_counts(self) -> dict[str, int]:
        return {"weights": n_free(self.weights)} | self._components.parameter_counts()

    def log_prior(self, rules: FitOptions) -> float:
        return 0.0 if "weights" in rules.frozen else log_prior(self.weights, rules.smoothing)


def _flat(array: Floats) -> Floats:
    return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])


def _nested(components: Gaussian, shape: tuple[int, ...]) -> dict[str, Any]:
    """The arguments of K * M components, with arrays that begin with (K, M)."""
    return {
        key: value.reshape(*shape, *value.shape[1:]) if isinstance(value, np.ndarray) else value
        for key, value in components.arguments().items()
    }
