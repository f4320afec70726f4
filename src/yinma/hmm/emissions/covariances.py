"""The spread of normal distributions: full matrices, missing columns, estimates and their floor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.multinomial import ratio
from yinma.hmm.emissions import kernels
from yinma.hmm.emissions.base import NEGLIGIBLE
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.parameters import require
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.sampling import steps_by_state

#: The least variance of a state, as a share of the variance of all the data. A matrix needs a
#: higher floor, or rounding would spoil its factors.
VARIANCE_FLOOR = 1e-12
COVARIANCE_FLOOR = 1e-9
_RESOLUTION = 4 * float(np.finfo(np.float64).eps)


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
        self._by_lanes = tuple(map(kernels.by_lanes, (means, np.sqrt(0.5) * whitening, log_peaks)))

    def log_densities(self, data: Floats) -> Floats:
        """(T, K). A step with missing columns gets the marginal density of the others."""
        table = np.zeros((len(data), len(self._means)))
        missing = np.isnan(data)
        if not missing.any():
            means, whitening, log_peaks = self._by_lanes
            kernels.full_gaussian(
                as_kernel_array(data, np.float64), means, whitening, log_peaks, table
            )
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
        raise YinmaError(
            f"covariances[{short_repr(states.names[state] if states else state)}] is "
            f"{short_repr(covariance.tolist())}, which is not positive definite. Weaken its "
            "correlations, or add to its diagonal."
        ) from None


def _patterns(missing: Array) -> Iterator[tuple[Ints, Array]]:
    """Steps that have the same columns, with a mask of those. Steps with none are left out."""
    packed = np.ascontiguousarray(np.packbits(missing, axis=1))
    _, groups = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)
    for _, steps in steps_by_state(groups):
        if not missing[steps[0]].all():
            yield steps, ~missing[steps[0]]


def variance_scale(moments: Moments) -> tuple[Floats, Floats]:
    """(D,) each: the data's mean, and their variance. A constant column counts as variance 1."""
    mean, variance = moments.overall()
    varies = variance > np.maximum((_RESOLUTION * mean) ** 2, 1e-290)
    return mean, np.where(varies, variance, 1.0)


def estimate_spread(
    moments: Moments, means: Floats, old: Floats, structure: str
) -> tuple[Floats, Array]:
    """The likeliest spread about `means` that is not under the floor, and which states met it.

    The floor gives way to an `old` spread that is lower, or the likelihood could fall.
    """
    scatter, weights = moments.scatter_about(means.T).T, moments.weights.T
    _, scale = variance_scale(moments)
    if old.ndim == 3:
        weights = weights[:, :1, None]
        if structure == "tied":
            scatter, weights = scatter.sum(axis=0), weights.sum(axis=0)
        spread, floored = _floor_matrices(ratio(scatter, weights, old), old, scale)
        return spread, floored & (moments.weights[0] > NEGLIGIBLE)
    scatter, floor = scatter[:, 0], VARIANCE_FLOOR * scale
    if structure == "spherical":
        scatter, weights = scatter.sum(axis=1)[:, None], weights.sum(axis=1)[:, None]
        floor = floor.mean(keepdims=True)
    spread = ratio(scatter, weights, old)
    floored = np.asarray(((spread < floor) & (weights > NEGLIGIBLE)).any(axis=1))
    return np.maximum(spread, np.minimum(floor, old)), floored


def _floor_matrices(spread: Floats, old: Floats, scale: Floats) -> tuple[Floats, Array]:
    """Raise the eigenvalues, in units of the data's deviations, to the floor."""
    units = np.outer(np.sqrt(scale), np.sqrt(scale))
    values, vectors = np.linalg.eigh(spread / units)
    floored = values[:, 0] < COVARIANCE_FLOOR
    if floored.any():
        floor = np.clip(np.linalg.eigvalsh(old / units)[:, :1], 1e-14, COVARIANCE_FLOOR)
        raised = (vectors * np.maximum(values, floor)[:, None]) @ vectors.mT * units
        spread = np.where((values[:, :1] < floor)[:, None], raised, spread)
    return (spread + spread.mT) / 2, floored
