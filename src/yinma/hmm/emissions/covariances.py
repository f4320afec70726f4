"""The spread of normal distributions: full matrices, missing columns, estimates and their floor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.multinomial import ratio, steps_by_state
from yinma.hmm.emissions.lanes import LANES, by_lanes
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.parameters import (
    require,
)
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.native.jit import kernel
from yinma.native.simd import load, multiply_add, splat, store_first

#: The least eigenvalue of a matrix of correlations. Under it, rounding would spoil the factors.
_LEAST_EIGENVALUE = 1e-9
#: A floor this far under the data's variance gives a state that reaches it an unearned likelihood.
_FAR_UNDER = 0.01
_ROUNDING = 4 * float(np.finfo(np.float64).eps)


def check_room(n_matrices: int, n_columns: int) -> None:
    """Refuse covariance matrices that would not fit, with their factors and working copies."""
    limits.check_table(
        f"Fitting or factoring {n_matrices:,} covariance matrices of {n_columns:,} columns",
        8 * (8 * n_matrices + LANES) * n_columns**2,
        'Use fewer columns, or variances with structure="diagonal".',
    )


class FullCovariances:
    """(K, D) means with (K, D, D) covariances, factored for the kernel."""

    def __init__(
        self, means: Floats, covariances: Floats, states: Vocabulary | None = None
    ) -> None:
        deviations = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
        slack = 1e-8 * deviations[:, :, None] * deviations[:, None, :]
        symmetric = np.abs(covariances - covariances.mT) <= slack
        require("covariances", covariances, symmetric, "Make each matrix symmetric.", states)
        factors = np.array([_factor(each, k, states) for k, each in enumerate(covariances)])
        log_determinants = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        log_peaks = -0.5 * means.shape[1] * np.log(2 * np.pi) - log_determinants
        # Inverting the factors of the correlations keeps columns of very different scales exact.
        whitening = np.linalg.inv(factors / deviations[:, :, None]) / deviations[:, None, :]
        self._means, self._covariances = means, covariances.copy()
        self._by_lanes = tuple(map(by_lanes, (means, np.sqrt(0.5) * whitening, log_peaks)))

    def log_densities(self, data: Floats) -> Floats:
        """(T, K). A step with missing columns gets the marginal density of the others."""
        table = np.zeros((len(data), len(self._means)))
        missing = np.isnan(data)
        if not missing.any():
            means, whitening, log_peaks = self._by_lanes
            _densities(as_kernel_array(data, np.float64), means, whitening, log_peaks, table)
            return np.fmax(table, -np.inf, out=table)  # inf - inf, from an overflow, is impossible
        for steps, seen in _patterns(missing):
            marginal = FullCovariances(self._means[:, seen], self._covariances[:, seen][:, :, seen])
            table[steps] = marginal.log_densities(data[steps][:, seen])
        return table

    def moments(self, data: Floats, weights: Floats) -> Moments:
        """The expected moments, with missing columns at their distribution given the others."""
        missing = np.isnan(data)
        if not missing.any():
            return Moments.of(data, weights, is_full=True)
        total = Moments.of(data[:0], weights[:0], is_full=True)
        for steps, seen in _patterns(missing):
            part = Moments.of(data[steps][:, seen], weights[steps], is_full=True)
            total += part if seen.all() else self._completed(part, seen)
        return total

    def _completed(self, part: Moments, seen: Array) -> Moments:
        """All columns' moments from the seen ones', by each state's regression on those."""
        across = self._covariances[:, seen]
        slopes = np.linalg.solve(across[:, :, seen], across).mT
        offsets = part.means.T - self._means[:, seen]
        means = self._means + (slopes @ offsets[:, :, None])[:, :, 0]
        explained = slopes @ part.scatter.T @ slopes.mT
        unexplained = (self._covariances - slopes @ across) * np.outer(~seen, ~seen)
        scatter = explained + part.weights[0, :, None, None] * unexplained
        weights = np.tile(part.weights[0], (len(seen), 1))
        return replace(part, weights=weights, means=means.T, scatter=scatter.T)


def _factor(covariance: Floats, state: int, states: Vocabulary | None) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(covariance))
    except np.linalg.LinAlgError:
        name = short_repr(states.names[state] if states else state)
        raise YinmaError(
            f"covariances[{name}] is {short_repr(covariance.tolist())}, which is not positive "
            "definite",
            "Weaken its correlations, or add to its diagonal.",
        ) from None


def _patterns(missing: Array) -> Iterator[tuple[Ints, Array]]:
    """Steps that have the same columns, with a mask of those. Steps with none are left out."""
    packed = np.ascontiguousarray(np.packbits(missing, axis=1))
    _, groups = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)
    for _, steps in steps_by_state(groups):
        if not missing[steps[0]].all():
            yield steps, ~missing[steps[0]]


def overall_spread(moments: Moments) -> tuple[Floats, Floats]:
    """(D,) each: the data's mean, and their variance. A constant column counts as variance 1."""
    mean, variance = moments.overall()
    return mean, np.where(variance > least_variances(mean, 0.0), variance, 1.0)


def least_variances(means: Floats, floor: Floats | float) -> Floats:
    """`floor`, or more where float64 cannot tell so little around these means."""
    return np.asarray(np.maximum((_ROUNDING * means) ** 2 + 1e-280, floor))


def likeliest_spread(moments: Moments, means: Floats, old: Floats, structure: str) -> Floats:
    """The (K, D), (K, 1) or (K, D, D) spread about `means`; `old` where there is no evidence."""
    scatter, weights = moments.scatter_about(means.T).T, moments.weights.T
    if old.ndim == 3:
        weights = weights[:, :1, None]
        if structure == "tied":
            scatter, weights = scatter.sum(axis=0), weights.sum(axis=0)
    elif structure == "spherical":
        scatter, weights = scatter.sum(axis=2), weights.sum(axis=1, keepdims=True)
    else:
        scatter = scatter[:, 0]
    return ratio(scatter, weights, old)


def floored(spread: Floats, floor: Floats, old: Floats | None = None) -> Floats:
    """The nearest spread that is nowhere under the (K, D) `floor`.

    The floor of a matrix moves with its diagonal. It gives way to an `old` matrix that is under it,
    or the likelihood could fall.
    """
    if spread.ndim < 3:
        return np.asarray(np.maximum(spread, floor))
    units = _floor_units(spread, floor)
    values, vectors = np.linalg.eigh(spread / units)
    if (values[:, 0] < 1).any():
        least = 1.0 if old is None else np.clip(np.linalg.eigvalsh(old / units)[:, :1], 1e-4, 1)
        raised = (vectors * np.maximum(values, least)[:, None]) @ vectors.mT * units
        spread = np.where((values[:, :1] < least)[:, None], raised, spread)
    return (spread + spread.mT) / 2


def _floor_units(matrices: Floats, floor: Floats) -> Floats:
    """(K, D, D) divisors, after which the floor is the identity matrix."""
    least = np.sqrt(np.maximum(floor, _LEAST_EIGENVALUE * matrices.diagonal(axis1=1, axis2=2)))
    return np.asarray(least[:, :, None] * least[:, None, :])


def has_collapsed(spread: Floats, floor: Floats, overall: Floats) -> Array:
    """(K, D): the directions in which a spread is under a floor that is far under the data's."""
    if spread.ndim < 3:
        return np.asarray((spread < floor) & (floor < _FAR_UNDER * overall))
    units = _floor_units(spread, floor)
    values, vectors = np.linalg.eigh(spread / units)
    along = np.einsum("kd,kdv->kv", overall / units.diagonal(axis1=1, axis2=2), vectors**2)
    return np.asarray((values < 1) & (_FAR_UNDER * along > 1))


@kernel
def _densities(
    data: Floats, means: Floats, whitening: Floats, log_peaks: Floats, table: Floats
) -> None:
    """table[t, k] = log_peaks[k] - |whitening[:, :, k] @ (data[t] - means[:, k])|²"""
    n_steps, n_states = table.shape
    n_columns, stride = means.shape
    for first in range(0, n_states, LANES):
        for step in range(n_steps):
            total = load(log_peaks, first, LANES)
            for row in range(n_columns):
                distance = splat(0.0, LANES)
                for column in range(row + 1):
                    offset = data[step, column] - load(means, column * stride + first, LANES)
                    factor = load(whitening, (row * n_columns + column) * stride + first, LANES)
                    distance = multiply_add(factor, offset, distance)
                total -= distance * distance
            store_first(table, step * n_states + first, n_states - first, total)
