"""Normal distributions."""

import math
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array, scratch_array
from yinma.checks import choice
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import (
    NEGLIGIBLE,
    steps_by_state,
)
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN
from yinma.hmm.base.transforms import Parameter, Positive, PositiveDefinite, Real
from yinma.hmm.emissions.base import (
    Emissions,
)
from yinma.hmm.emissions.covariances import (
    FullCovariances,
    check_room,
    floored,
    has_collapsed,
    least_variances,
    likeliest_spread,
    overall_spread,
)
from yinma.hmm.emissions.lanes import LANES
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.parameters import (
    read_amount,
    read_per_state,
    require,
)
from yinma.hmm.inputs.values import (
    LARGEST,
)
from yinma.native.jit import kernel
from yinma.native.simd import load, splat, store, store_first

STRUCTURES = ("diagonal", "spherical", "full", "tied")
#: Freezing either name freezes the spread, in whichever form it is.
SPREAD_NAMES = frozenset({"variances", "covariances"})


class Gaussian(Emissions, name="gaussian"):
    """Normal observations: a number a step, or a row of D.

    Parameters
    ----------
    means : (K,) or (K, D) array, mapping, Series or DataFrame
        Labels are aligned with the model's states.
    variances : array like `means`, (K,) array or float, optional
    covariances : (K, D, D) array, or (D, D) for all states, optional
        In place of `variances`.
    structure : str, optional
        What a fit may choose. With `variances`: "diagonal", or "spherical" for one variance a
        state. With `covariances`: "full", or "tied" for one matrix for all states.
    min_variance : float, optional
        The least variance that a fit may choose. By default it follows the data's resolution.

    Raises
    ------
    YinmaError
        If a variance is not above 0, a matrix is not positive definite, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> levels = yinma.Gaussian(means={"low": 0, "high": 5}, variances=1)
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], levels).decode([0.3, None, 4.1, 6]).states
    ['low', 'low', 'high', 'high']
    """

    handles_missing = True
    has_light_tails = True
    parameter_names = ("means", "variances", "covariances")
    #: The (D,) least variances of the fit in progress.
    _floor: Floats | float = 0.0

    def __init__(
        self,
        means: Numbers,
        variances: Numbers | None = None,
        *,
        covariances: Numbers | None = None,
        structure: str | None = None,
        min_variance: float | None = None,
    ) -> None:
        name, given = spread_argument(variances, covariances)
        is_full = covariances is not None
        allowed = STRUCTURES[2:] if is_full else STRUCTURES[:2]
        self.structure = choice(
            "structure", allowed[0] if structure is None else structure, allowed
        )
        self.min_variance = read_min_variance(min_variance)
        if is_full and hasattr(given, "columns"):
            raise YinmaError("covariances is a DataFrame. Give an array, in the order of means.")
        (centres, spread), states, self.column_names = read_per_state(means=means, **{name: given})
        if centres.ndim not in (1, 2) or not centres.size:
            raise YinmaError(f"means has shape {centres.shape}. Give shape (K,) or (K, D).")
        require("means", centres, np.abs(centres) <= LARGEST, "Rescale the data.", states)
        self.state_names = states
        self.means = read_only(centres)
        self.n_states, self.n_columns = self._means.shape
        if is_full:
            check_room(self.n_states, self.n_columns)
        #: (K, D) variances, or (K, D, D) covariances.
        self._spread = read_only(self._broadcast(name, spread))
        require(name, self.variances, self.variances > 0, "Give a variance above 0.", states)
        if is_full:
            _ = self._full  # which checks the matrices
        self._require_structure(name, self._spread)
        self._seal()

    @property
    def variances(self) -> Floats:
        """The variance of each column, in the shape of `means`."""
        spread = self._spread
        diagonal = spread.diagonal(axis1=1, axis2=2) if spread.ndim == 3 else spread
        return diagonal.reshape(self.means.shape)

    @property
    def covariances(self) -> Floats | None:
        """(K, D, D), or None where the columns are independent."""
        return self._spread if self._spread.ndim == 3 else None

    @property
    def _means(self) -> Floats:
        return self.means.reshape(len(self.means), -1)

    @property
    def _spread_name(self) -> str:
        return "covariances" if self._spread.ndim == 3 else "variances"

    @cached_property
    def _full(self) -> FullCovariances:
        return FullCovariances(self._means, self._spread, self.state_names)

    @cached_property
    def _by_lanes(self) -> Floats:
        """(3, D, padded K): the means, scales and log peaks of the diagonal kernel."""
        lanes = np.zeros((3, self.n_columns, self.n_states + -self.n_states % LANES))
        _lay_out(self._means, self._spread, lanes)
        return lanes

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
        name = self._spread_name
        structure = None if self.structure in ("diagonal", "full") else self.structure
        options = {"structure": structure, "min_variance": self.min_variance}
        given = {key: value for key, value in options.items() if value is not None}
        return {"means": self.means, name: getattr(self, name)} | given

    def log_densities(self, data: Array) -> Floats:
        if self._spread.ndim == 3:
            return self._full.log_densities(data)
        table = scratch_array((len(data), self.n_states))
        n_lanes = 2 if self.n_states <= 2 else 4 if self.n_states <= 4 else LANES
        densities = _diagonal_kernel(n_lanes, self.n_columns == 1)
        densities(as_kernel_array(data, np.float64), self._by_lanes, table)
        return table

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Moments:
        if self._spread.ndim == 3:
            return self._full.moments(data, weights)
        return Moments.of(data, weights, is_full=False)

    def updated(self, statistics: Moments, rules: FitOptions) -> Self:
        means, spread, weights = self._means, self._spread, statistics.weights.T
        if self.structure == "diagonal" and not rules.frozen and weights.min() > NEGLIGIBLE:
            means = statistics.means.T  # the usual case, in which nothing old is kept
            likeliest = statistics.scatter[:, 0].T / weights
            return self._with(means, np.maximum(likeliest, least_variances(means, self._floor)))
        if "means" not in rules.frozen:
            means = np.where(weights > NEGLIGIBLE, statistics.means.T, means)
        if SPREAD_NAMES.isdisjoint(rules.frozen):
            likeliest = likeliest_spread(statistics, means, spread, self.structure)
            spread = floored(likeliest, self._least(means), spread)
        return self._with(means, spread)

    def _with(self, means: Floats, spread: Floats) -> Self:
        means, spread = means.reshape(self.means.shape), spread.reshape(self._spread.shape)
        return self._replace(means=read_only(means), _spread=read_only(spread))

    def _least(self, means: Floats) -> Floats:
        """(K, D) least variances, equal wherever the structure makes variances equal."""
        least = least_variances(means, self._floor)
        if self.structure == "spherical":
            least[:] = least.mean(axis=1, keepdims=True)
        elif self.structure == "tied":
            least[:] = least.max(axis=0)
        return least

    def prepared(self, resolution: Floats, options: FitOptions) -> Self:
        if not SPREAD_NAMES.isdisjoint(options.frozen):
            return self
        # A narrower density would give one recorded value a probability above 1.
        floor = self.min_variance or options.min_variance or resolution**2 / (2 * math.pi)
        ready = self._replace(_floor=floor)
        return ready._with(self.means, floored(self._spread, ready._least(self._means)))

    def steps_at_floor(self, statistics: Moments, options: FitOptions) -> Floats:
        weights, means = statistics.weights.T, self._means
        if not SPREAD_NAMES.isdisjoint(options.frozen):
            return super().steps_at_floor(statistics, options)
        spread = likeliest_spread(statistics, means, self._spread, self.structure)
        collapsed = has_collapsed(spread, self._least(means), statistics.overall()[1])
        return np.asarray(np.where(collapsed & (weights > NEGLIGIBLE), weights, np.inf).min(axis=1))

    def gradient(self, data: Data, weights: Floats, frozen: frozenset[str]) -> Floats:
        if self.covariances is not None:
            return super().gradient(data, weights, frozen)
        moments, centres, variances = (
            self.statistics(data.values, weights),
            self._means.T,
            self._spread.T,
        )
        slopes = {
            "means": moments.weights * (moments.means - centres) / variances,
            "variances": (moments.scatter_about(centres)[:, 0] / variances - moments.weights) / 2,
        }
        shaped = {name: each.T.reshape(self.means.shape) for name, each in slopes.items()}
        return self.pulled_back(shaped, frozen)

    def declared_parameters(self) -> Mapping[str, Parameter]:
        if self.covariances is not None:
            shared = (0,) if self.structure == "tied" else ()
            spread: Parameter = PositiveDefinite(self.covariances, shared)
        else:
            spread = Positive(
                self.variances,
                (1,) if self.structure == "spherical" and self.means.ndim > 1 else (),
            )
        return {"means": Real(self.means), self._spread_name: spread}

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        return super().free_parameters(frozen | SPREAD_NAMES if frozen & SPREAD_NAMES else frozen)

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        spread = values.get(self._spread_name, self._spread)
        return self._with(values.get("means", self.means), spread)

    @classmethod
    def guess(
        cls,
        data: Array,
        weights: Floats,
        rng: np.random.Generator,
        *,
        structure: str = "diagonal",
        min_variance: float | None = None,
    ) -> Self:
        mean, variance = overall_spread(Moments.of(data, np.ones((len(data), 1)), is_full=False))
        means = np.tile(mean, (weights.shape[1], 1))
        spread: dict[str, Any] = {"variances": np.broadcast_to(variance, means.shape)}
        if choice("structure", structure, STRUCTURES) in ("full", "tied"):
            check_room(*means.shape)
            spread = {"covariances": np.diag(variance)}
        elif structure == "spherical":
            spread = {"variances": variance.mean()}
        means = means if len(mean) > 1 else means[:, 0]
        broad = cls(means, structure=structure, min_variance=min_variance, **spread)
        return broad.updated(broad.statistics(data, weights), FitOptions())

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(states), self.n_columns))
        if self.covariances is None:
            noise *= np.sqrt(self._spread)[states]
        else:
            for state, steps in steps_by_state(states):
                noise[steps] = noise[steps] @ np.linalg.cholesky(self.covariances[state]).T
        return (self._means[states] + noise).reshape(len(states), *self.means.shape[1:])

    def marginals(self, *inputs: Floats) -> list[Any]:
        from scipy.stats import norm

        deviations = np.sqrt(self.variances).reshape(self._means.shape)
        return [norm(*pair) for pair in zip(self._means.T, deviations.T, strict=True)]


def spread_argument(variances: Any, covariances: Any) -> tuple[str, Any]:
    """The name and the value of the one that was given."""
    if (variances is None) == (covariances is None):
        raise YinmaError("Give either variances or covariances, and not both.")
    return ("variances", variances) if covariances is None else ("covariances", covariances)


def read_min_variance(value: object) -> float | None:
    return None if value is None else read_amount("min_variance", value, may_be_zero=False)


@kernel
def _lay_out(means: Floats, variances: Floats, lanes: Floats) -> None:
    for state in range(len(means)):
        for column in range(means.shape[1]):
            variance = variances[state, column]
            lanes[0, column, state] = means[state, column]
            lanes[1, column, state] = math.sqrt(0.5) / math.sqrt(variance)
            lanes[2, column, state] = -0.5 * (math.log(2 * math.pi) + math.log(variance))


@cache
def _diagonal_kernel(n_lanes: int, has_one_column: bool) -> Callable[..., None]:
    """The kernel for this many states at a time. With few of them, loops would be its main cost."""

    @kernel
    def densities(data: Floats, lanes: Floats, table: Floats) -> None:
        """table[t, k] = Σ_d log_peaks[d, k] - ((data[t, d] - means[d, k]) scales[d, k])²"""
        (n_steps, n_states), means, scales, log_peaks = table.shape, lanes[0], lanes[1], lanes[2]
        n_columns, stride = 1 if has_one_column else len(means), means.shape[1]
        for step in range(n_steps):
            for first in range(0, n_lanes if n_lanes < LANES else n_states, n_lanes):
                total = splat(-0.0, n_lanes)
                for column in range(n_columns):
                    value, at = data[step, column], column * stride + first
                    if value == value:
                        distance = (value - load(means, at, n_lanes)) * load(scales, at, n_lanes)
                        total += load(log_peaks, at, n_lanes) - distance * distance
                # Lanes past the last state spill into the next step, which overwrites them.
                cell = step * n_states + first
                if cell + n_lanes <= table.size:
                    store(table, cell, total)
                else:
                    store_first(table, cell, table.size - cell, total)

    return densities
