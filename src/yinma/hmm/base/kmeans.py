"""Rough groupings of steps, for training to start from."""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.native.jit import inline, kernel
from yinma.native.simd import (
    WIDEST,
    Vector,
    load,
    local,
    minimum,
    multiply_add,
    select,
    splat,
    store,
    sum_lanes,
)

_MOST_ROUNDS, _CANDIDATES = 20, 3


def standardised(data: Floats) -> Floats:
    """(T, D) with each column at mean 0 and deviation 1, and 0 for what is missing."""
    seen = ~np.isnan(data)
    counts = np.maximum(seen.sum(axis=0), 1)
    offsets = np.where(seen, data - np.nansum(data, axis=0) / counts, 0.0)
    deviations = np.sqrt((offsets**2).sum(axis=0) / counts)
    return np.asarray(offsets / np.where(deviations > 0, deviations, 1.0))


def k_means(points: Floats, n_groups: int, rng: np.random.Generator) -> Ints:
    """Each point's group, by Lloyd's algorithm from centres that are spread out."""
    n_points, n_columns = points.shape
    # A vector holds one column of neighbouring points.
    columns = np.zeros((n_columns, n_points + -n_points % WIDEST))
    columns[:, :n_points] = points.T
    centres, groups = np.empty((n_groups, n_columns)), np.full(n_points, -1)
    first, draws = int(rng.integers(n_points)), rng.random((n_groups - 1, _CANDIDATES))
    _spread_centres(columns, n_points, first, draws, np.empty((2, columns.shape[1])), centres)
    sums = np.zeros((n_groups, n_columns + 1))
    for _ in range(_MOST_ROUNDS):
        if not _regroup(columns, centres, groups, sums):
            break
    return groups


@inline
def _distances(columns: Floats, first: int, centre: Floats) -> Vector:
    """The squared distances of the points from `first` on."""
    total = splat(0.0, WIDEST)
    for column in range(len(columns)):
        offsets = load(columns[column], first, WIDEST) - centre[column]
        total = multiply_add(offsets, offsets, total)
    return total


@kernel
def _spread_centres(
    columns: Floats, n_points: int, chosen: int, draws: Floats, room: Floats, centres: Floats
) -> None:
    """k-means++: each centre is the best of a few points drawn far from the earlier ones."""
    distances, running = room[0], room[1]
    for point in range(len(distances)):
        distances[point] = np.inf if point < n_points else 0.0
    for group in range(len(centres)):
        for column in range(len(columns)):
            centres[group, column] = columns[column, chosen]
        if group == len(draws):
            return
        for first in range(0, len(distances), WIDEST):
            own = _distances(columns, first, centres[group])
            store(distances, first, minimum(own, load(distances, first, WIDEST)))
        total, least = 0.0, np.inf
        for point in range(n_points):
            running[point] = total = total + distances[point]
        for draw in draws[group]:
            candidate = 0
            while candidate < n_points - 1 and running[candidate] <= draw * total:
                candidate += 1
            left = splat(0.0, WIDEST)
            for first in range(0, len(distances), WIDEST):
                own = _distances(columns, first, columns[:, candidate])
                left += minimum(own, load(distances, first, WIDEST))
            if sum_lanes(left) < least:
                chosen, least = candidate, sum_lanes(left)


@kernel
def _regroup(columns: Floats, centres: Floats, groups: Ints, sums: Floats) -> int:
    """Put each point with its nearest centre, and move the centres. Gives how many changed."""
    n_changed, nearest = 0, local(1, WIDEST)[0]
    for first in range(0, len(groups), WIDEST):
        least, numbers = splat(np.inf, WIDEST), splat(0.0, WIDEST)
        for group in range(len(centres)):
            distances = _distances(columns, first, centres[group])
            numbers = select(least > distances, float(group), numbers)
            least = minimum(least, distances)
        store(nearest, 0, numbers)
        for point in range(first, min(first + WIDEST, len(groups))):
            new, old = int(nearest[point - first]), groups[point]
            if new != old:
                n_changed, groups[point] = n_changed + 1, new
                _add_point(columns, point, new, 1.0, sums)
                if old >= 0:
                    _add_point(columns, point, old, -1.0, sums)
    for group in range(len(centres)):
        for column in range(len(columns) if sums[group, -1] > 0 else 0):
            centres[group, column] = sums[group, column] / sums[group, -1]
    return n_changed


@inline
def _add_point(columns: Floats, point: int, group: int, sign: float, sums: Floats) -> None:
    """A group's row of `sums` ends with its size."""
    for column in range(len(columns)):
        sums[group, column] += sign * columns[column, point]
    sums[group, -1] += sign


def one_hot(groups: Ints, n_groups: int) -> Floats:
    """(T, n_groups) weights of 1 for each step's group, and 0 for the others."""
    weights = np.zeros((len(groups), n_groups))
    weights.ravel()[np.arange(0, weights.size, n_groups) + groups] = 1
    return weights


def moving_average(points: Floats, reach: int) -> Floats:
    """The mean of each step and up to `reach` on either side."""
    means = np.empty(points.shape)
    _average(points.cumsum(axis=0, out=np.empty(points.shape)), reach, means)
    return means


@kernel
def _average(running: Floats, reach: int, means: Floats) -> None:
    """From the running sums."""
    for step in range(len(means)):
        before, last = max(step - reach - 1, -1), min(step + reach, len(means) - 1)
        for column in range(means.shape[1]):
            earlier = running[before, column] if before >= 0 else 0.0
            means[step, column] = (running[last, column] - earlier) / (last - before)
