"""Mixtures of normal distributions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import whole_number
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.kmeans import k_means, standardised
from yinma.hmm.base.multinomial import (
    draw,
    normalize_rows,
    reestimated,
    smoothing_prior,
)
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.emissions.base import (
    Emissions,
)
from yinma.hmm.emissions.gaussian import Gaussian, spread_argument
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.parameters import (
    distributions,
    logarithm,
    read_per_state,
)
from yinma.native.jit import kernel


@dataclass(frozen=True)
class ComponentStatistics:
    """The (K, M) expected counts of the components, and their moments."""

    counts: Floats
    moments: Moments

    def __add__(self, other: "ComponentStatistics") -> "ComponentStatistics":
        return ComponentStatistics(self.counts + other.counts, self.moments + other.moments)


class GaussianMixture(Emissions, name="gaussian-mixture"):
    """In each state, a mixture of M normal components.

    Parameters
    ----------
    weights : (K, M) array, mapping or DataFrame
        Each row sums to 1.
    means : (K, M) or (K, M, D) array
    variances : array like `means` or `weights`, or float, optional
    covariances : (K, M, D, D) array, optional
        In place of `variances`.
    structure, min_variance : optional
        As for `Gaussian`. "tied" shares one matrix among all components of all states.

    Raises
    ------
    YinmaError
        If a row of weights is not a distribution, or the components are no valid `Gaussian`.

    Examples
    --------
    >>> import yinma
    >>> swings = yinma.GaussianMixture([[0.5, 0.5], [0.5, 0.5]], [[-1, 1], [-9, 9]], 1)
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], swings).decode([1, -8, 10]).states
    [0, 1, 1]
    """

    handles_missing = True
    has_light_tails = True
    parameter_names = ("weights", *Gaussian.parameter_names)

    def __init__(
        self,
        weights: Numbers,
        means: Numbers,
        variances: Numbers | None = None,
        *,
        covariances: Numbers | None = None,
        structure: str | None = None,
        min_variance: float | None = None,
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
        flat: dict[str, Any] = {"means": _flat(centres), name: _flat(spread)}
        try:
            self._components = Gaussian(structure=structure, min_variance=min_variance, **flat)
        except YinmaError as error:
            problem = f"with all states' components in one list, {error.problem}"
            raise YinmaError(problem, error.remedy) from None
        self.n_columns, self.structure = self._components.n_columns, self._components.structure
        self.min_variance = self._components.min_variance
        self._seal()

    @property
    def means(self) -> Floats:
        """(K, M) or (K, M, D)."""
        return self._components.means.reshape(self.weights.shape + self._components.means.shape[1:])

    @property
    def variances(self) -> Floats:
        """The variance of each column, in the shape of `means`."""
        return self._components.variances.reshape(self.means.shape)

    @property
    def covariances(self) -> Floats | None:
        """(K, M, D, D), or None where the columns are independent."""
        return self.arguments().get("covariances")

    def arguments(self) -> dict[str, Any]:
        return {"weights": self.weights} | _nested(self._components, self.weights.shape)

    def _mix(self, data: Array) -> tuple[Floats, Floats]:
        """The (T, K) log densities, and each component's (T, K, M) share of them."""
        shares = self._components.log_densities(data).reshape(len(data), *self.weights.shape)
        table = np.empty((len(data), self.n_states))
        _sum_components(shares, logarithm(self.weights), table)
        return table, shares

    def log_densities(self, data: Array) -> Floats:
        return self._mix(data)[0]

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> ComponentStatistics:
        shares = self._mix(data)[1] * weights[:, :, None]
        shares[np.isnan(data).all(axis=1)] = 0
        moments = self._components.statistics(data, shares.reshape(len(data), self.weights.size))
        return ComponentStatistics(shares.sum(axis=0), moments)

    def updated(self, statistics: ComponentStatistics, rules: FitOptions) -> Self:
        weights = self.weights
        if "weights" not in rules.frozen:
            weights = reestimated(weights, statistics.counts, rules)
        components = self._components.updated(statistics.moments, rules)
        return self._replace(weights=read_only(weights), _components=components)

    def prepared(self, resolution: Floats, options: FitOptions) -> Self:
        return self._replace(_components=self._components.prepared(resolution, options))

    def steps_at_floor(self, statistics: ComponentStatistics, options: FitOptions) -> Floats:
        steps = self._components.steps_at_floor(statistics.moments, options)
        steps, means = (
            steps.reshape(self.weights.shape),
            self.means.reshape(*self.weights.shape, -1),
        )
        # Components that sit on the same value share its steps, and may do so very unevenly.
        are_twins = np.isclose(means[:, :, None], means[:, None], rtol=1e-12, atol=0).all(axis=3)
        together = (are_twins * np.where(steps < np.inf, steps, 0)[:, None]).sum(axis=2)
        return np.asarray(np.where(steps < np.inf, together, np.inf).min(axis=1))

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return self.free_parameters()

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        """The components' parameters have all K * M of them on the first axis."""
        weights = {} if "weights" in frozen else {"weights": Simplex(self.weights)}
        return {**weights, **self._components.free_parameters(frozen)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        weights = read_only(values.get("weights", self.weights))
        return self._replace(weights=weights, _components=self._components.with_parameters(values))

    @classmethod
    def guess(
        cls,
        data: Array,
        weights: Floats,
        rng: np.random.Generator,
        *,
        n_components: int = 2,
        structure: str = "diagonal",
        min_variance: float | None = None,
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
        components = Gaussian.guess(data, flat, rng, structure=structure, min_variance=min_variance)
        return cls(normalize_rows(shares.sum(axis=0) + 1), **_nested(components, shape))

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        chosen = states * self.n_components + draw(self.weights, states, rng)
        return self._components.sample(chosen, rng)

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        shares = (np.eye(self.n_states)[:, :, None] * self.weights).reshape(self.n_states, -1)
        return [Marginal(each, shares) for each in self._components.marginals()]

    def centres(self) -> Floats:
        means = self.means.reshape(*self.weights.shape, -1)
        return np.asarray((means * self.weights[:, :, None]).sum(axis=1))

    def log_prior(self, options: FitOptions) -> float:
        return smoothing_prior("weights", self.weights, options)


def _flat(array: Floats) -> Floats:
    return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])


def _nested(components: Gaussian, shape: tuple[int, ...]) -> dict[str, Any]:
    """The arguments of K * M components, with arrays that begin with (K, M)."""
    return {
        key: value.reshape(*shape, *value.shape[1:]) if isinstance(value, np.ndarray) else value
        for key, value in components.arguments().items()
    }


@kernel
def _sum_components(components: Floats, log_weights: Floats, table: Floats) -> None:
    """Sum (T, K, M) log densities into `table`, and leave each component's share in their place."""
    n_steps, n_states, n_components = components.shape
    for step in range(n_steps):
        for state in range(n_states):
            largest = -np.inf
            for each in range(n_components):
                components[step, state, each] += log_weights[state, each]
                largest = max(largest, components[step, state, each])
            shift = largest if largest > -np.inf else 0.0
            total = 0.0
            for each in range(n_components):
                components[step, state, each] = math.exp(components[step, state, each] - shift)
                total += components[step, state, each]
            for each in range(n_components):
                components[step, state, each] /= max(total, 1.0)
            table[step, state] = shift + np.log(total)
