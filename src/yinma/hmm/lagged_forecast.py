"""Forecasts of autoregressions, whose lags are themselves unknown after the first step.

Along one path of the states, the values are jointly normal. So a forecast is a mixture with a
component for each path. When the paths grow too many, those that are in one state and predict alike
are merged by their moments, as in a Gaussian sum filter. The future is linear in those moments, so
every mean and variance stays exact.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from yinma import lattice, limits
from yinma.arrays import Floats, Ints, offsets_of
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.inputs.parameters import logarithm
from yinma.hmm.parts import Parts

_MOST_COMPONENTS = 2048


class PathMixture(NamedTuple):
    """(T, C) each: the components' log weights and contexts, and each autoregression's normals."""

    log_weights: Floats
    contexts: Ints
    normals: Mapping[int, Any]


class _Lags(NamedTuple):
    """For each component, the (C, p) means and (C, p, p) covariances of the latest values."""

    means: Floats
    covariances: Floats

    def advanced(self, parents: Ints, constants: Floats, slopes: Floats, noise: Floats) -> "_Lags":
        """With one more value in front: constant + slopes @ lags + noise, of that variance."""
        means, covariances = self.means[parents], self.covariances[parents]
        cross = np.einsum("cij,cj->ci", covariances, slopes)
        shifted = np.roll(covariances, (1, 1), axis=(1, 2))
        shifted[:, 0, 1:] = shifted[:, 1:, 0] = cross[:, :-1]
        shifted[:, 0, 0] = (cross * slopes).sum(axis=1) + noise
        newest = constants + (slopes * means).sum(axis=1)
        return _Lags(np.column_stack([newest, means[:, :-1]]), shifted)

    def merged(self, groups: Ints, shares: Floats) -> "_Lags":
        """The moments of each group, given each component's share of its own."""
        means = _sums(groups, shares[:, None] * self.means)
        gaps = self.means - means[groups]
        scatter = self.covariances + gaps[:, :, None] * gaps[:, None]
        return _Lags(means, _sums(groups, shares[:, None, None] * scatter))


def forecast_paths(
    parts: Parts, chain: lattice.Chain, now: Floats, inputs: Mapping[int, Floats]
) -> PathMixture:
    """The mixture at each further step.

    `now` is the probabilities of the engine's states at the last step seen, and `chain` counts its
    steps from the next. `inputs` has those of each family with lags, by its place in `by_column`.
    """
    from scipy.stats import norm

    families, n_steps = parts.emissions.by_column(), len(next(iter(inputs.values())))
    width = max(_MOST_COMPONENTS, chain.n_states)
    n_bytes = 8 * n_steps * width * (8 + 2 * len(inputs))
    limits.check_table(f"A forecast of {n_steps:,} steps with lags", n_bytes, "Ask for fewer.")
    all_contexts = (
        np.arange(chain.n_states) if parts.expansion is None else parts.expansion.contexts
    )
    log_weights, contexts = np.full((n_steps, width), -np.inf), np.zeros((n_steps, width), np.int64)
    moments = {number: np.ones((2, n_steps, width)) for number in inputs}

    states = np.flatnonzero(now)
    weights, lags, terms, widest = now[states], {}, {}, 1
    for number, own in inputs.items():
        n_lags = families[number].n_lags
        latest = np.tile(own[:1, _lag_columns(families[number])], (len(states), 1))
        lags[number] = _Lags(latest, np.zeros((len(states), n_lags, n_lags)))
        terms[number] = _linear_terms(families[number], own)
    for step in range(n_steps):
        parents, states, weights = _moved(chain, step, states, weights)
        for number in inputs:
            n_alike = parts.emissions.n_contexts // families[number].n_contexts
            own_terms = (term[step, all_contexts[states] // n_alike] for term in terms[number])
            lags[number] = lags[number].advanced(parents, *own_terms)
        if len(states) > width:
            firsts, groups = _groups(states, weights, list(lags.values()), width)
            totals = _sums(groups, weights)
            lags = {key: own.merged(groups, weights / totals[groups]) for key, own in lags.items()}
            states, weights = states[firsts], totals
        used, widest = slice(len(states)), max(widest, len(states))
        log_weights[step, used], contexts[step, used] = logarithm(weights), all_contexts[states]
        for number, (means, covariances) in lags.items():
            moments[number][:, step, used] = means[:, 0], np.sqrt(covariances[:, 0, 0])
    normals = {number: norm(*own[:, :, :widest]) for number, own in moments.items()}
    return PathMixture(log_weights[:, :widest], contexts[:, :widest], normals)


def _moved(
    chain: lattice.Chain, step: int, states: Ints, weights: Floats
) -> tuple[Ints, Ints, Floats]:
    """For each component and each move out of its state: the component, the target, the weight."""
    edges = chain.edges(step, step + 1)
    targets = np.arange(chain.n_states).repeat(np.diff(edges.bounds))
    order, degrees = np.argsort(edges.sources), np.bincount(edges.sources, None, chain.n_states)
    parents = np.arange(len(states)).repeat(degrees[states])
    skips = offsets_of(degrees)[states] - offsets_of(degrees[states])[:-1]
    taken = order[np.arange(len(parents)) + skips[parents]]
    weights = weights[parents] * np.exp(edges.log_weights[0, taken])
    live = weights > 1e-300
    return parents[live], targets[taken][live], weights[live] / weights.sum()


def _groups(states: Ints, weights: Floats, lags: list[_Lags], most: int) -> tuple[Ints, Ints]:
    """Up to `most` groups, by state and newest moments: each one's first, and each member's."""
    keys = np.unique(states, return_inverse=True)[1]
    room = (most / (keys.max() + 1)) ** (1 / len(lags))
    n_spreads = math.floor(room ** (1 / 3))
    for means, covariances in lags:
        spreads = np.log(covariances[:, 0, 0])
        for values, n_bins in (spreads, n_spreads), (means[:, 0], int(room / n_spreads)):
            # Bins widen away from the bulk, which a few explosive paths would otherwise squeeze.
            offsets = values - weights @ values
            places = np.arcsinh(offsets / (2 * weights @ np.abs(offsets) or 1))
            shares = (places - places.min()) / (np.ptp(places) or 1)
            keys = keys * n_bins + np.minimum(shares * n_bins, n_bins - 1).astype(np.int64)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, groups


def _sums(groups: Ints, values: Floats) -> Floats:
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


def _lag_columns(family: Emissions) -> slice:
    """Where its lags stand among a family's inputs."""
    return slice(len(family.covariate_names), len(family.covariate_names) + family.n_lags)


def _linear_terms(family: Emissions, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The (T, contexts) constants, (T, contexts, p) slopes and (T, contexts) noise variances.

    They are read off the family's own distributions, at chosen values of the lags.
    """
    n_lags, shape = family.n_lags, (len(inputs), family.n_contexts)

    def moments(lags: Floats) -> tuple[Floats, Floats]:
        trial = inputs.copy()
        trial[:, _lag_columns(family)] = lags
        marginal = family.marginals(trial)[0]
        if family.n_columns > 1 or getattr(getattr(marginal, "dist", None), "name", "") != "norm":
            raise _not_linear(family)
        return np.broadcast_to(marginal.mean(), shape), np.broadcast_to(marginal.var(), shape)

    constants, noise = moments(np.zeros(n_lags))
    size = np.abs(constants).max() + math.sqrt(noise.max())
    slopes = np.dstack([moments(unit)[0] - constants for unit in size * np.eye(n_lags)]) / size
    elsewhere = -size * np.arange(2.0, n_lags + 2)
    means, variances = moments(elsewhere)
    is_linear = np.allclose(means, constants + slopes @ elsewhere, atol=1e-9 * size)
    if not (is_linear and np.allclose(variances, noise, atol=0)):
        raise _not_linear(family)
    return constants, slopes, noise


def _not_linear(family: Emissions) -> YinmaError:
    return YinmaError(
        f"{type(family).__name__} has lags, and is not one normal column that is linear in them",
        "Forecast one step at a time.",
    )
