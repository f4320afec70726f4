import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from yinma.hmm.base.kmeans import k_means, moving_average


def naive_k_means(points, n_groups, rng):
    def distances(centres):
        return ((points[:, None] - np.array(centres)) ** 2).sum(axis=2)

    centres = [points[rng.integers(len(points))]]
    while len(centres) < n_groups:
        nearest = distances(centres).min(axis=1)
        candidates = points[rng.choice(len(points), 3, p=nearest / nearest.sum())]
        centres.append(min(candidates, key=lambda c: distances([*centres, c]).min(axis=1).sum()))
    for _ in range(20):
        groups = distances(centres).argmin(axis=1)
        centres = [points[groups == group].mean(axis=0) for group in range(n_groups)]
    return groups


@pytest.mark.parametrize(("shape", "n_groups"), [((31, 1), 2), ((200, 3), 5), ((65, 40), 1)])
def test_k_means_matches_the_naive_one(shape, n_groups):
    points = np.random.default_rng(0).normal(size=shape)
    found = k_means(points, n_groups, np.random.default_rng(1))
    assert_array_equal(found, naive_k_means(points, n_groups, np.random.default_rng(1)))


def test_equal_points_share_a_group():
    assert_array_equal(k_means(np.ones((3, 2)), 5, np.random.default_rng(0)), [0, 0, 0])


@pytest.mark.parametrize("reach", [0, 2, 30])
def test_moving_average(reach):
    points = np.random.default_rng(0).normal(size=(3, 20)).T
    expected = [points[max(at - reach, 0) : at + reach + 1].mean(axis=0) for at in range(20)]
    assert_allclose(moving_average(points, reach), expected)
