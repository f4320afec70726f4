"""Normal distributions."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, aligned_array, as_kernel_array
from yinma.checks import short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.base.immutable import read_only
from yinma.hmm.emissions import kernels
from yinma.hmm.emissions.base import NEGLIGIBLE, BuiltIn, FitOptions
from yinma.hmm.emissions.covariances import FullCovariances, estimate_spread, variance_scale
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.parameters import LARGEST, read_per_state, require
from yinma.hmm.transitions.sampling import steps_by_state

STRUCTURES = ("diagonal", "spherical", "full", "tied")
SPREAD_NAMES = frozenset({"variances", "covariances"})


class Gaussian(BuiltIn):
    """Normal observations.

    `means` is (K,) or (K, D). `variances` has the same shape, or one value for each state, or is
    one number. `covariances`, in its place, is (K, D, D), or (D, D) for all states. Mappings,
    Series and DataFrames are aligned by their labels.

    `structure` is what a fit may choose: "diagonal" or "spherical" (one variance a state) with
    `variances`; "full" or "tied" (one matrix for all states) with `covariances`.
    """

    kind = "gaussian"
    parameter_names = ("means", "variances", "covariances")

    def __init__(
        self,
        means: Any,
        variances: Any = None,
        *,
        covariances: Any = None,
        structure: str | None = None,
    ) -> None:
        name, given = spread_argument(variances, covariances)
        is_full = covariances is not None
        self.structure = _checked_structure(
            structure, STRUCTURES[2:] if is_full else STRUCTURES[:2]
        )
        if is_full and hasattr(given, "columns"):
            raise YinmaError("covariances is a DataFrame. Give an array, in the order of means.")
        (centres, spread), states, self.column_names = read_per_state(means=means, **{name: given})
        if centres.ndim not in (1, 2) or not centres.size:
            raise YinmaError(f"means has shape {centres.shape}. Give shape (K,) or (K, D).")
        require("means", centres, np.abs(centres) <= LARGEST, "Rescale the data.", states)
        self.state_names = states
        self.means = read_only(centres)
        self._means = self.means.reshape(len(centres), -1)
        self.n_states, self.n_columns = self._means.shape
        spread = self._broadcast(name, spread)
        diagonal = spread.diagonal(axis1=1, axis2=2) if is_full else spread
        #: The variance of each column, in the shape of `means`.
        self.variances = read_only(diagonal.reshape(centres.shape))
        require(name, self.variances, self.variances > 0, "Give a variance above 0.", states)
        #: (K, D, D), or None where the columns are independent.
        self.covariances = read_only(spread) if is_full else None
        self._full = FullCovariances(self._means, spread, states) if is_full else None
        self._require_structure(name, spread)
        log_peaks = -0.5 * (np.log(2 * np.pi) + np.log(diagonal))
        scales = np.sqrt(0.5) / np.sqrt(diagonal)
        self._by_lanes = tuple(map(kernels.by_lanes, (self._means, scales, log_peaks)))
        self._seal()

    def _broadcast(self, name: str, spread: Floats) -> Floats:
        wanted: tuple[int, ...] = self._means.shape
        if name == "covariances":
            wanted = (*wanted, self.n_columns)
            if spread.shape in (wanted, wanted[1:]):
                return np.broadcast_to(spread, wanted)
        elif spread.shape in (wanted, wanted[:1], ()):
            return np.broadcast_to(spread.reshape(len(spread) if spread.ndim else 1, -1), wanted)
        raise YinmaError(
            f"{name} has shape {spread.shape}, but means has {self.means.shape}. "
            f"Give shape {wanted if name == 'covariances' else self.means.shape}."
        )

    def _require_structure(self, name: str, spread: Floats) -> None:
        shared = {"spherical": spread[:, :1], "tied": spread[:1]}.get(self.structure, spread)
        remedy = f"Make the values equal, as structure={self.structure!r} says they are."
        require(name, spread, spread == shared, remedy, self.state_names)

    def arguments(self) -> dict[str, Any]:
        name = "variances" if self.covariances is None else "covariances"
        arguments = {"means": self.means, name: getattr(self, name)}
        is_default = self.structure in ("diagonal", "full")
        return arguments if is_default else arguments | {"structure": self.structure}

    def log_densities(self, data: Array) -> Floats:
        if self._full is not None:
            return self._full.log_densities(data)
        table = aligned_array((len(data), self.n_states), float, None)
        n_lanes = 2 if self.n_states <= 2 else 4 if self.n_states <= 4 else kernels.LANES
        densities = kernels.diagonal_gaussian(n_lanes, self.n_columns == 1)
        densities(as_kernel_array(data, np.float64), *self._by_lanes, table)
        return table

    def statistics(self, data: Array, weights: Floats) -> Moments:
        if self._full is not None:
            return self._full.moments(data, weights)
        return Moments.of(data, weights, is_full=False)

    def updated(self, statistics: Moments, rules: FitOptions) -> Self:
        means, spread, _ = self._estimate(statistics, rules)
        return self._with(means, spread, self.structure)

    def collapsed(self, statistics: Moments, rules: FitOptions) -> Array:
        return self._estimate(statistics, rules)[2]

    def _estimate(self, moments: Moments, rules: FitOptions) -> tuple[Floats, Floats, Array]:
        """The best means and spread, and which states needed the floor."""
        moves = (moments.weights.T > NEGLIGIBLE) & ("means" not in rules.frozen)
        means = np.where(moves, moments.means.T, self._means)
        old = self.variances.reshape(means.shape) if self.covariances is None else self.covariances
        if rules.frozen & SPREAD_NAMES:
            return means, old, np.zeros(self.n_states, bool)
        return means, *estimate_spread(moments, means, old, self.structure)

    def _with(self, means: Floats, spread: Floats, structure: str) -> Self:
        means = means.reshape(self.means.shape)
        if spread.ndim == 3:
            return type(self)(means, covariances=spread, structure=structure)
        return type(self)(means, spread, structure=structure)

    @classmethod
    def guess(
        cls, data: Array, weights: Floats, rng: np.random.Generator, *, structure: str = "diagonal"
    ) -> Self:
        mean, variance = variance_scale(Moments.of(data, np.ones((len(data), 1)), is_full=False))
        means = np.tile(mean if len(mean) > 1 else mean[0], (weights.shape[1], 1))
        means = means if len(mean) > 1 else means[:, 0]
        if _checked_structure(structure, STRUCTURES) in ("full", "tied"):
            broad = cls(means, covariances=np.diag(variance), structure=structure)
        else:
            variance = (
                np.full_like(variance, variance.mean()) if structure == "spherical" else variance
            )
            broad = cls(means, np.tile(variance, (len(means), 1)), structure=structure)
        return broad.updated(broad.statistics(data, weights), FitOptions())

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(states), self.n_columns))
        for steps, factor in self._factors(states):
            noise[steps] = noise[steps] @ factor.T
        return (self._means[states] + noise).reshape(len(states), *self.means.shape[1:])

    def _factors(self, states: Ints) -> Iterator[tuple[Ints, Floats]]:
        for state, steps in steps_by_state(states):
            if self.covariances is None:
                yield steps, np.diag(np.sqrt(self.variances[state]).reshape(-1))
            else:
                yield steps, np.linalg.cholesky(self.covariances[state])

    def centres(self) -> Floats:
        return np.hstack([self._means, self.variances.reshape(self._means.shape)])

    def parameter_counts(self) -> dict[str, int]:
        triangle = self.n_columns * (self.n_columns + 1) // 2
        counts = (self.means.size, self.n_states, self.n_states * triangle, triangle)
        spread = counts[STRUCTURES.index(self.structure)]
        return {"means": self.means.size, "variances covariances": spread}


def spread_argument(variances: Any, covariances: Any) -> tuple[str, Any]:
    """The name and the value of the one that was given."""
    if (variances is None) == (covariances is None):
        raise YinmaError("Give either variances or covariances, and not both.")
    return ("variances", variances) if covariances is None else ("covariances", covariances)


def _checked_structure(structure: object, allowed: tuple[str, ...]) -> str:
    if structure is None:
        return allowed[0]
    if not isinstance(structure, str) or structure not in allowed:
        raise YinmaError(
            f"structure is {short_repr(structure)}.{did_you_mean(structure, allowed)} "
            f"With these parameters, choose from {', '.join(map(repr, allowed))}."
        )
    return structure
