"""Standard errors and intervals, from the observed information by the delta method."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array, Floats
from yinma.hmm.base.transforms import Parameter
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.parts import Parts
from yinma.hmm.training.quasi_newton import Surface

#: With less curvature, a logarithm or a log-odds has a standard error of over 10. It is then on
#: its way to a boundary, where the likelihood has no parabola to measure.
_FLAT = 0.01
#: The same for numbers with units, along axes on which the curvature should be 1.
_UNIDENTIFIED = 1e-3
#: Correlations that leave less than this would magnify the error of the differences.
_COLLINEAR = 1e-3
_AT_LIMIT = 1e-9


class Interval(NamedTuple):
    """The limits of a confidence interval, each in the shape of its parameter.

    Attributes
    ----------
    lower, upper : array

    Examples
    --------
    >>> lower, upper = Interval(np.array([0.1]), np.array([0.3]))
    >>> upper - lower
    array([0.2])
    """

    lower: Floats
    upper: Floats


class Estimate(NamedTuple):
    """One parameter of a fit."""

    value: Floats
    error: Floats
    bounds: tuple[float, float]
    #: Which entries the fit chose. Of a shared one, only the first counts.
    is_fitted: Array
    #: The labels along each axis, or for sparse transitions of each edge.
    axes: list[Sequence[Any]]
    #: For the transitions, (entries, R) rows whose products with each other are the covariances.
    root: Floats | None = None

    def interval(self, level: float) -> Interval:
        """Wald's, on the scale of logarithms or log-odds if there are bounds to keep within."""
        value, (least, most) = self.value, self.bounds
        with np.errstate(all="ignore"):
            reach = (
                NormalDist().inv_cdf((1 + level) / 2) * self.error / _stretch(value, self.bounds)
            )
            if least == -np.inf:
                return Interval(value - reach, value + reach)
            if most == np.inf:
                return Interval(value * np.exp(-reach), value * np.exp(reach))
            lower, upper = (value / (value + (1 - value) * np.exp(r)) for r in (reach, -reach))
        return Interval(lower, upper)


def _stretch(value: Floats, bounds: tuple[float, float]) -> Floats:
    """How much a value changes with its logarithm or its log-odds."""
    if bounds[0] == -np.inf:
        return np.ones(value.shape)
    return value if bounds[1] == np.inf else value * (1 - value)


def estimates(surface: Surface, parts: Parts) -> dict[str, Estimate]:
    """Each free parameter, under the name that users know."""
    coordinates = surface.coordinates
    spread, flat, unidentified = _directions(surface)
    found: dict[str, Estimate] = {}
    for key, parameter in coordinates.parameters.items():
        own, value = coordinates.places[key], parameter.value
        slopes = _jacobian(parameter, coordinates.origin[own])
        stretch = _stretch(value, parameter.bounds).ravel()
        error = np.hypot.reduce(np.abs(slopes @ spread[own]), axis=1, initial=0)
        is_lost = (error == 0) | (np.abs(slopes) @ unidentified[own] > 0)
        if parameter.bounds[0] > -np.inf:
            is_lost |= np.abs(slopes @ flat[own]).sum(axis=1) > 0.1 * stretch
            is_lost |= (stretch < _AT_LIMIT) & (parameter.bounds[1] == 1)
        is_fitted = (slopes.any(axis=1) | ((value.ravel() == 1) & bool(parameter.size))).reshape(
            value.shape
        )
        error = np.where(is_lost, np.nan, error).reshape(value.shape)
        estimate = Estimate(value, error, parameter.bounds, is_fitted, [])
        for name, each in _named(parts, key, estimate):
            for axis in parameter.shared:
                each.is_fitted.swapaxes(0, axis)[1:] = False
                each.axes[axis] = ["all"] * value.shape[axis]
            is_move = key.startswith("transitions.")
            found[name] = each._replace(root=slopes @ spread[own]) if is_move else each
    return found


def transition_band(
    found: Mapping[str, Estimate], level: float, inputs: Floats, matrices: Floats
) -> Interval:
    """Intervals of logistic transitions' (G, K, K) `matrices` at (G, n) covariates."""
    own = found["transitions.intercepts"], found["transitions.coefficients"]
    roots = []
    for estimate in own:
        assert estimate.root is not None
        is_lost = (estimate.is_fitted & np.isnan(estimate.error)).reshape(-1, 1)
        root = np.where(is_lost, np.nan, estimate.root)
        roots.append(root.reshape(*matrices.shape[1:], -1, root.shape[1]))
    logits = roots[0][:, :, 0] + np.einsum("gn,ijnr->gijr", inputs, roots[1])
    slopes = matrices[..., None] * (logits - (matrices[..., None] * logits).sum(2, keepdims=True))
    errors = np.linalg.norm(slopes, axis=3)
    return Estimate(matrices, errors, (0.0, 1.0), errors > 0, []).interval(level)


def _directions(surface: Surface) -> tuple[Floats, Floats, Array]:
    """A square root of the covariance; the flat directions; the numbers that nothing determines.

    The numbers with units are profiled out first, so that what counts as flat needs no scale.
    """
    information, is_bounded = surface.information(), surface.coordinates.is_bounded
    plain, block = np.flatnonzero(~is_bounded), np.ix_(~is_bounded, ~is_bounded)
    curvatures = information.diagonal()[plain]
    scales = (curvatures > 0) / np.sqrt(np.where(curvatures > 0, curvatures, 1))
    values, vectors = np.linalg.eigh(information[block] * scales * scales[:, None])
    axes, turn = np.eye(len(information)), vectors / np.sqrt(np.maximum(np.abs(values), 1e-10))
    axes[block] = scales[:, None] * turn
    if (np.abs(values) < _COLLINEAR).any():  # as with a covariate that lies far from 0
        information = surface.information_along(axes)
    else:
        information = axes.T @ information @ axes

    values, vectors = np.linalg.eigh(information[block])
    is_curved = values > _UNIDENTIFIED
    lost, unidentified = np.abs(turn @ vectors[:, ~is_curved]), np.zeros(len(axes), bool)
    unidentified[plain] = (lost > 1e-3 * lost.max(axis=0, initial=0)).any(axis=1)
    root = np.zeros((len(axes), is_curved.sum()))
    root[plain] = vectors[:, is_curved] / np.sqrt(values[is_curved])

    # Each bounded number, with the way that the others follow it to stay at their best.
    profiles = np.eye(len(axes))[:, is_bounded] - root @ (root.T @ information[:, is_bounded])
    values, vectors = np.linalg.eigh(profiles.T @ information @ profiles)
    directions, is_curved = profiles @ vectors, values > _FLAT
    spread = np.hstack([root, directions[:, is_curved] / np.sqrt(values[is_curved])])
    return axes @ spread, axes @ directions[:, ~is_curved], unidentified


def _jacobian(parameter: Parameter, origin: Floats) -> Floats:
    """(entries, free numbers), by central differences."""
    slopes = np.zeros((parameter.value.size, len(origin)))
    for at, direction in enumerate(np.eye(len(origin))):
        step = 1e-5 * (1.0 if parameter.bounds[0] > -np.inf else abs(origin[at]) or 1.0)
        above, below = (parameter.from_unconstrained(origin + h * direction) for h in (step, -step))
        moved = above != below  # an impossible move's -inf stays where it is
        slopes[moved.ravel(), at] = (above[moved] - below[moved]) / (2 * step)
    return slopes


def _named(parts: Parts, key: str, estimate: Estimate) -> Iterator[tuple[str, Estimate]]:
    """The parameter that `Parts` calls `key`, with labels, as the attributes that hold it."""
    (part, *path, name), states, shape = key.split("."), parts.states.names, estimate.value.shape
    # Any entries past the labels of the last axis belong to another attribute.
    axes: list[Sequence[Any]] = [states, states, parts.transitions.covariate_names]
    prefix, rest = "" if name == part else f"{part}.", "end"
    if part == "durations":
        axes = [states, range(1, shape[-1] + 1)]
    elif part == "emissions":
        family, columns = _family_at(parts, path)
        prefix = (
            ""
            if family.n_columns == parts.emissions.n_columns
            else ",".join(map(str, columns)) + "."
        )
        axes, rest = [states, *family.parameter_labels(name, shape[1:], columns)], "unseen"
    elif name == "transitions" and len(shape) == 1:
        edges = map(parts.states.pick, parts.transitions.edges[:2])
        axes = [[f"{source} -> {target}" for source, target in zip(*edges, strict=True)]]
    axes = axes[: len(shape)]
    if part == "emissions" and shape[:1] != (len(states),):  # a family of the user's own
        axes = [range(n) for n in shape]

    def cut(index: slice, labels: list[Sequence[Any]]) -> Estimate:
        value, error, is_fitted = (
            each[..., index].reshape([len(own) for own in labels]) if shape else each
            for each in (estimate.value, estimate.error, estimate.is_fitted)
        )
        return Estimate(value, error, estimate.bounds, is_fitted, labels)

    n_own = len(axes[-1]) if shape else 0
    yield prefix + name, cut(slice(n_own), axes)
    if shape and n_own < shape[-1]:
        yield prefix + rest, cut(slice(n_own, None), [states])


def _family_at(parts: Parts, path: list[str]) -> tuple[Emissions, Sequence[Any]]:
    """The family that these numbers of parts lead to, and the labels of its columns."""
    family: Any = parts.emissions
    columns = parts.columns.names if parts.columns else range(family.n_columns)
    for number in map(int, path):
        first = sum(each.n_columns for each in family.parts[:number])
        family = family.parts[number]
        columns = columns[first : first + family.n_columns]
    return family, columns
