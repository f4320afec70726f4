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


def split_merge(
    log_densities: Floats, transitions: Floats, points: Floats, rng: np.random.Generator
) -> Floats:
    """(T, K) weights of a fit's states, with two similar states merged and a mixed one split."""
    chain = lattice.Chain.dense(np.zeros(len(transitions)), np.log(transitions + _FAINT))
    table = np.maximum(log_densities, -1e6)
    weights = lattice.posteriors(chain, lattice.Computed.of(table), threads=1)

    kept, freed = _pair_to_merge(table, weights, rng)
    weights[:, kept] += weights[:, freed]
    weights[:, freed] = 0
    split = _state_to_split(weights, points, kept, rng)
    steps = np.flatnonzero(weights[:, split] >= 0.5 * weights[:, split].max())
    if rng.random() < 0.5:
        own = weights[:, [split]]
        points = moving_average(points * own, _REACH) / (moving_average(own, _REACH) + _FAINT)
    moved = steps[k_means(points[steps], 2, rng) == 1]
    weights[moved, freed], weights[moved, split] = weights[moved, split], 0
    return weights


def _pair_to_merge(table: Floats, weights: Floats, rng: np.random.Generator) -> tuple[int, int]:
    """A state, and another whose steps it could take over at little loss."""
    totals = weights.T @ table
    losses = np.abs(totals.diagonal()[:, None] - totals) + 1
    np.fill_diagonal(losses, np.inf)
    freed, kept = divmod(int(np.argmin(losses * rng.lognormal(0, 0.7, losses.shape))), len(losses))
    return kept, freed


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
