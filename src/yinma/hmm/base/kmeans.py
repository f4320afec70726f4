"""Rough groupings of steps, for training to start from."""

import numpy as np

from yinma.arrays import Floats, Ints

_MOST_ROUNDS = 20


def standardised(data: Floats) -> Floats:
    """(T, D) with each column at mean 0 and deviation 1, and 0 for what is missing."""
    seen = ~np.isnan(data)
    counts = np.maximum(seen.sum(axis=0), 1)
    offsets = np.where(seen, data - np.nansum(data, axis=0) / counts, 0.0)
    deviations = np.sqrt((offsets**2).sum(axis=0) / counts)
    return np.asarray(offsets / np.where(deviations > 0, deviations, 1.0))


def k_means(points: Floats, n_groups: int, rng: np.random.Generator) -> Ints:
    """Each point's group, by Lloyd's algorithm from centres that are spread out."""
    centres = _spread_centres(points, n_groups, rng)
    groups = np.full(len(points), -1)
    for _ in range(_MOST_ROUNDS):
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        if np.array_equal(nearest, groups):
            break
        groups, sizes = nearest, np.bincount(nearest, minlength=n_groups)[:, None]
        sums = np.column_stack([np.bincount(groups, column, n_groups) for column in points.T])
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
    return groups


def _spread_centres(points: Floats, n_groups: int, rng: np.random.Generator) -> Floats:
    """k-means++: each centre is the best of a few points drawn far from the earlier ones."""
    centres = [points[rng.integers(len(points))]]
    distances = ((points - centres[0]) ** 2).sum(axis=1)
    while len(centres) < n_groups:
        chances = distances / distances.sum() if distances.any() else None
        candidates = points[rng.choice(len(points), 3, p=chances)]
        after = [np.minimum(distances, ((points - each) ** 2).sum(axis=1)) for each in candidates]
        best = int(np.argmin(np.sum(after, axis=1)))
        centres.append(candidates[best])
        distances = after[best]
    return np.array(centres)


def one_hot(groups: Ints, n_groups: int) -> Floats:
    """(T, n_groups) weights of 1 for each step's group, and 0 for the others."""
    weights = np.zeros((len(groups), n_groups))
    weights.ravel()[np.arange(0, weights.size, n_groups) + groups] = 1
    return weights


def moving_average(points: Floats, reach: int) -> Floats:
    """The mean of each step and up to `reach` on either side."""
    sums = np.vstack([np.zeros(points.shape[1]), points.cumsum(axis=0)])
    steps = np.arange(len(points))
    first, stop = np.maximum(steps - reach, 0), np.minimum(steps + reach + 1, len(points))
    return np.asarray((sums[stop] - sums[first]) / (stop - first)[:, None])
