import numpy as np

from yinma.keyphrases.textrank import DAMPING, textrank


def test_ranks_solve_the_equations_of_pagerank():
    chance = np.random.default_rng(0)
    places, keys = np.cumsum(chance.integers(1, 6, 80)), chance.integers(0, 12, 80)
    places[-1], keys[-1] = 10_000, 12  # a word with no links
    links = np.zeros((13, 13))
    for place, key in zip(places, keys, strict=True):
        for other_place, other in zip(places, keys, strict=True):
            links[key, other] += abs(place - other_place) < 5 and key != other
    moves = links / np.maximum(links.sum(axis=0), 1)
    expected = np.linalg.solve(np.eye(13) - DAMPING * moves, np.full(13, 1 - DAMPING))
    np.testing.assert_allclose(np.bincount(keys, textrank(places, keys, 5)), expected, rtol=1e-4)
