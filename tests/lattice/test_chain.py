"""Varying and sparse chains, through every recurrence."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests import naive
from tests.lattice.problems import chain_of, problem, ragged
from yinma import lattice
from yinma.lattice import Chain, Computed, passes


@pytest.fixture(params=["scaled", "logarithmic"])
def each_pass(request, monkeypatch, no_shortcut):
    """Forces one method, so that the other cannot stand in for it."""
    if request.param == "scaled":
        monkeypatch.delattr(passes, "LogarithmicPass")
    else:
        monkeypatch.setattr(passes.ScaledPass, "forward", lambda self, filtering: False)


def with_hubs(n_states):
    """A mask of moves: two out of each state, and all into one state and out of another."""
    states, mask = np.arange(n_states), np.eye(n_states, dtype=bool)
    mask[states, (2 * states + 1) % n_states] = mask[1] = mask[:, 0] = True
    return mask


@pytest.mark.parametrize("n_states", [3, 7, 45])
@pytest.mark.parametrize("form", ["varying", "varying-sparse"])
def test_varying_moves_count_from_the_start_of_the_batch(form, n_states, each_pass, any_blocks):
    table, moves, *ends = problem(0, 64, n_states, form, spread=2)
    mask = with_hubs(n_states) | (form == "varying")
    moves[:, ~mask] = -np.inf
    offsets, expected = ragged(3, 64), np.zeros((64, n_states, n_states))
    spans = [(begin, end) for begin, end in pairwise(offsets) if begin < end]
    each = [(table[begin:end], moves[begin : end - 1].copy(), *ends) for begin, end in spans]
    totals, _, smoothed, pairs = zip(*(naive.forward_backward(*one) for one in each), strict=True)
    for (begin, end), own in zip(spans, pairs, strict=True):
        expected[begin + 1 : end] = own
        if begin:
            moves[begin - 1, mask] = np.nan  # ignored, as it would cross into this sequence
    chain, scores = chain_of(form, moves, *ends), Computed.of(table)

    paths = [(p.states, p.log_prob) for p in lattice.decode(chain, scores, offsets) if len(p)]
    assert paths == [naive.viterbi(*one) for one in each]
    assert_allclose(lattice.posteriors(chain, scores, offsets), np.vstack(smoothed), rtol=1e-9)
    counts = lattice.expectations(
        chain,
        scores,
        offsets,
        lambda *_: None,
        lambda begin, end, block: list(zip(range(begin, end), block.copy(), strict=True)),
    )
    assert counts.log_likelihood == pytest.approx(sum(totals), rel=1e-12)
    assert sorted(step for step, _ in counts.transitions) == list(range(64))
    found = np.array([dict(counts.transitions)[step] for step in range(64)])
    assert_allclose(found, expected if form == "varying" else expected[:, mask], rtol=1e-9)
    assert lattice.expectations(chain, scores, offsets, lambda *_: None).transitions is None


@pytest.mark.parametrize("n_states", [3, 70])
def test_sparse_moves_keep_the_order_they_came_in(n_states, each_pass, any_blocks):
    table, moves, start, end = problem(0, 64, n_states)
    moves[~with_hubs(n_states)] = -np.inf
    edges = tuple(np.random.default_rng(0).permutation(np.argwhere(moves > -np.inf)).T)
    chain = pickle.loads(pickle.dumps(Chain.sparse(start, *edges, moves[edges], end)))
    assert (chain.probabilities.matrix is None) == (n_states == 70)
    offsets = ragged(3, 64)
    spans = [(first, stop) for first, stop in pairwise(offsets) if first < stop]
    totals, _, smoothed, pairs = zip(
        *(naive.forward_backward(table[a:b], moves, start, end) for a, b in spans), strict=True
    )
    counts = lattice.expectations(chain, Computed.of(table), offsets, lambda *_: None)
    assert counts.log_likelihood == pytest.approx(sum(totals), rel=1e-12)
    assert_allclose(counts.transitions, np.concatenate(pairs).sum(axis=0)[edges], rtol=1e-9)
    assert_allclose(lattice.posteriors(chain, Computed.of(table), offsets), np.vstack(smoothed))


@pytest.mark.parametrize("form", ["dense", "sparse", "varying-sparse"])
def test_states_left_behind_may_underflow(form, any_blocks, monkeypatch):
    monkeypatch.delattr(passes, "LogarithmicPass")
    moves = np.where(np.eye(45) + np.eye(45, k=1), np.log(0.5), -np.inf)
    start, end = np.where(np.arange(45) == 0, 0, -np.inf), np.zeros(45)
    table = -3.0 * np.abs(np.arange(45) - np.arange(45).repeat(6)[:, None])
    total, _, smoothed, _ = naive.forward_backward(table, moves, start, end)
    by_step = np.tile(moves, (len(table) - 1, 1, 1)) if "varying" in form else moves
    chain, scores = chain_of(form, by_step, start, end), Computed.of(table)
    assert lattice.log_likelihoods(chain, scores)[0] == pytest.approx(total, rel=1e-12)
    assert_allclose(lattice.posteriors(chain, scores), smoothed, rtol=1e-9, atol=1e-30)


def test_pair_posteriors_come_in_bounded_blocks():
    chain = Chain.varying(np.zeros(45), lambda begin, end: np.zeros((end - begin, 45, 45)))
    scores = Computed.of(np.zeros((1000, 45)))
    counts = lattice.expectations(chain, scores, None, lambda *_: None, lambda a, b, _: [b - a])
    assert sum(counts.transitions) == 1000 and max(counts.transitions) < 200


def test_a_block_of_the_wrong_shape_never_reaches_a_kernel():
    chain = Chain.varying(np.zeros(2), lambda begin, end: np.zeros((end - begin - 1, 2, 2)))
    for call in (lattice.decode, lattice.posteriors):
        with pytest.raises(ValueError, match=r"shape \(2, 2, 2\)"):
            call(chain, Computed.of(np.zeros((3, 2))))
