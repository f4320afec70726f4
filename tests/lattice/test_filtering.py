"""Predicted probabilities, the online filter and posterior draws, against plain recurrences."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import chisquare

from yinma import ImpossibleSequenceError
from yinma.lattice import Chain, Computed, OnlineFilter, predicted, sample_paths

KINDS = pytest.mark.parametrize("kind", ["dense", "sparse", "varying", "forward only"])


def problem(kind, n_steps, scale=1):
    """The start, the (T, 3, 3) moves, the end, the scores, and the chain from any step on."""
    rng = np.random.default_rng(0)
    start, end = rng.normal(size=(2, 3))
    moves = rng.normal(size=(n_steps if kind == "varying" else 1, 3, 3)) + np.zeros((n_steps, 1, 1))
    if kind != "dense":
        moves[:, [1, 2, 2], [0, 0, 1 if kind == "forward only" else 0]] = -np.inf
    edges = np.nonzero(moves[0] > -np.inf)

    def chain(origin=0):
        if kind == "varying":
            return Chain.varying(start, lambda i, j: moves[origin + i : origin + j], end)
        if kind == "sparse":
            return Chain.sparse(start, *edges, moves[0][edges], end)
        return Chain.dense(start, moves[0], end)

    return start, moves, end, scale * rng.normal(size=(n_steps, 3)), chain


def naive_arrivals(start, moves, table):
    arrivals = [start]
    for scores, matrix in zip(table, moves[1:], strict=False):
        arrivals.append(np.logaddexp.reduce((arrivals[-1] + scores)[:, None] + matrix))
    return np.array(arrivals)


def normalised(logs):
    return logs - logsumexp(logs, axis=-1, keepdims=True)


@KINDS
@pytest.mark.parametrize("scale", [1, 600])
def test_predictions_and_the_online_filter_keep_even_what_would_underflow(kind, scale):
    start, moves, _, table, chain = problem(kind, 1000, scale)
    parts = [naive_arrivals(start, moves[at], table[at]) for at in np.s_[:1, 1:400, 400:]]
    found = predicted(chain(), Computed.of(table), np.array([0, 1, 1, 400, 1000]))
    assert_allclose(found, normalised(np.vstack(parts)), atol=1e-8)

    alphas, online = naive_arrivals(start, moves, table) + table, OnlineFilter()
    for begin, end in pairwise([0, 300, 301, 304, 304, 990, 1000]):
        online.push(chain(begin), Computed.of(table[begin:end]))
        assert_allclose(online.log_probabilities, normalised(alphas[end - 1]), atol=1e-8)
        assert_allclose(online.log_likelihood, logsumexp(alphas[end - 1]))


@KINDS
def test_blocks_change_nothing(kind, monkeypatch):
    start, moves, _, table, chain = problem(kind, 700)
    monkeypatch.setattr("yinma.lattice.batching.MAX_BLOCK_STEPS", 300)
    arrivals, online = naive_arrivals(start, moves, table), OnlineFilter()
    assert_allclose(predicted(chain(), Computed.of(table)), normalised(arrivals), atol=1e-9)
    online.push(chain(), Computed.of(table))
    assert_allclose(online.log_likelihood, logsumexp(arrivals[-1] + table[-1]))


@KINDS
@pytest.mark.parametrize("n_paths", [30_000, 200_000])  # in one block, and in several
def test_paths_come_as_often_as_their_scores_say(kind, n_paths):
    start, moves, end, table, chain = problem(kind, 4, 0.3)
    paths, steps = np.array(list(product(range(3), repeat=4))), np.arange(4)
    scores = start[paths[:, 0]] + end[paths[:, -1]] + table[steps, paths].sum(axis=1)
    scores += moves[steps[1:], paths[:, :-1], paths[:, 1:]].sum(axis=1)
    drawn = sample_paths(chain(), Computed.of(table), n_paths, np.random.default_rng(0))
    counts, possible = np.bincount(drawn @ 3 ** steps[::-1], minlength=81), scores > -np.inf
    assert not counts[~possible].any()
    assert chisquare(counts[possible], n_paths * np.exp(normalised(scores[possible]))).pvalue > 1e-3


def test_a_path_may_need_a_state_that_had_underflowed():
    chain = Chain.dense(np.zeros(2), np.array([[0, 0], [-np.inf, 0]]))
    table, rng = np.array([[-2000, 0], [-2000, 0], [0, -np.inf]]), np.random.default_rng(0)
    assert not sample_paths(chain, Computed.of(table), 5, rng).any()
    table[0, 0] = -np.inf
    with pytest.raises(ImpossibleSequenceError):
        sample_paths(chain, Computed.of(table), 5, rng)
