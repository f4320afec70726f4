"""The split-and-merge move of Ueda and others (2000), a way out of the commonest local optimum.

There, two states model one regime between them, while a third covers two regimes.
"""

import numpy as np

from yinma import lattice
from yinma.arrays import Floats
from yinma.hmm.base.kmeans import k_means, moving_average

_REACH = 3
# Added to each transition, since the sample joins stretches that were never neighbours.
_FAINT = 1e-9
_LOWEST = -1e6


def split_merge(
    log_densities: Floats, transitions: Floats, points: Floats, rng: np.random.Generator
) -> Floats:
    """(T, K) weights of a fit's states, with two similar states merged and a mixed one split."""
    weights, losses = merging_losses(log_densities, transitions)
    kept, freed = pair_to_merge(losses * rng.lognormal(0, 0.7, losses.shape))
    weights = merged(weights, kept, freed)
    split = _state_to_split(weights, points, kept, rng)
    steps = np.flatnonzero(weights[:, split] >= 0.5 * weights[:, split].max())
    if rng.random() < 0.5:
        own = weights[:, [split]]
        points = moving_average(points * own, _REACH) / (moving_average(own, _REACH) + _FAINT)
    moved = steps[k_means(points[steps], 2, rng) == 1]
    weights[moved, freed], weights[moved, split] = weights[moved, split], 0
    return weights


def rough_inputs(
    log_densities: Floats, transitions: Floats
) -> tuple[lattice.Chain, lattice.Scores]:
    """The engine's inputs for a sample, in which anything may happen."""
    chain = lattice.Chain.dense(np.zeros(len(transitions)), np.log(transitions + _FAINT))
    return chain, lattice.Computed.of(np.maximum(log_densities, _LOWEST))


def merging_losses(log_densities: Floats, transitions: Floats) -> tuple[Floats, Floats]:
    """The (T, K) posteriors, and (K, K): what the steps of one state would lose in another."""
    weights = lattice.posteriors(*rough_inputs(log_densities, transitions), threads=1)
    totals = weights.T @ np.maximum(log_densities, _LOWEST)
    losses = np.abs(totals.diagonal()[:, None] - totals) + 1
    np.fill_diagonal(losses, np.inf)
    return weights, losses


def pair_to_merge(losses: Floats) -> tuple[int, int]:
    """A state, and another whose steps it could take over at the least loss."""
    freed, kept = divmod(int(losses.argmin()), len(losses))
    return kept, freed


def merged(weights: Floats, kept: int, freed: int) -> Floats:
    weights = weights.copy()
    weights[:, kept] += weights[:, freed]
    weights[:, freed] = 0
    return weights


def _state_to_split(weights: Floats, points: Floats, merged: int, rng: np.random.Generator) -> int:
    """The state whose residuals are most autocorrelated. Within one regime they would not be."""
    sizes = weights.sum(axis=0)
    evidence = np.full(len(sizes), -np.inf)
    for state in np.flatnonzero(sizes > 2):
        own = weights[:, [state]]
        deviations = own * (points - (own * points).sum(axis=0) / sizes[state])
        products = (deviations[1:] * deviations[:-1]).sum(axis=1)
        evidence[state] = abs(products.sum()) / np.sqrt((products**2).sum() + _FAINT)
    evidence[merged] -= 100
    return int(np.argmax(evidence + rng.gumbel(size=len(sizes))))
