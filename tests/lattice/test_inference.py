from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests import naive
from tests.lattice.problems import FORMS, SIZES, chain_of, problem, ragged
from yinma import lattice, limits
from yinma.lattice import Computed, Lookup, batching, passes


def occupancy(begin, end, posteriors):
    return np.arange(begin, end) @ posteriors


def method(chain, table):
    (chunk,) = batching.chunks(chain, np.array([0, len(table)]))
    return type(passes.forward(chain, Computed.of(table), chunk, keep=False))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("spread", [1, 100, 1000])
def test_sums_match_enumeration(form, spread, any_blocks):
    for seed in range(60):
        n_states = 1 + seed % 4
        n_steps = 1 + seed % (9 - n_states)
        table, *model = problem(seed, n_steps, n_states, form, zeros=0.15, spread=spread)
        chain, scores = chain_of(form, *model), Computed.of(table)
        paths = naive.all_paths(table, *model)
        total = np.logaddexp.reduce([score for _, score in paths])
        assert lattice.log_likelihoods(chain, scores)[0] == pytest.approx(total, rel=1e-12)
        if paths:
            expected = np.zeros(table.shape)
            for path, score in paths:
                expected[np.arange(n_steps), path] += np.exp(score - total)
            assert_allclose(lattice.posteriors(chain, scores), expected, atol=1e-11)


@pytest.mark.parametrize("n_states", SIZES)
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_batches_match_the_naive_recursion(n_states, form, any_blocks):
    table, *model = problem(1, 9, n_states, zeros=0.2 if n_states > 4 else 0)
    n_steps = 160 if n_states < 100 else 32
    rows, offsets = np.random.default_rng(2).integers(9, size=n_steps), ragged(3, n_steps)
    filled = np.diff(offsets) > 0
    totals, _, smoothed, moves = zip(
        *(naive.forward_backward(table[rows[a:b]], *model) for a, b in pairwise(offsets) if a < b),
        strict=True,
    )
    moves = np.concatenate(moves).sum(axis=0)
    chain = chain_of(form, *model)
    for scores in (Lookup(table, rows), Computed.of(table[rows])):
        found = lattice.log_likelihoods(chain, scores, offsets)
        assert_allclose(found[filled], totals, rtol=1e-11)
        assert not found[~filled].any()
        assert_allclose(lattice.posteriors(chain, scores, offsets), np.vstack(smoothed), rtol=1e-9)
        counts = lattice.expectations(chain, scores, offsets, occupancy)
        assert counts.log_likelihood == pytest.approx(sum(totals))
        assert_allclose(counts.start, sum(each[0] for each in smoothed), rtol=1e-9)
        assert_allclose(counts.end, sum(each[-1] for each in smoothed), rtol=1e-9)
        assert_allclose(counts.emissions, occupancy(0, n_steps, np.vstack(smoothed)), rtol=1e-9)
        expected = moves[model[0] > -np.inf] if form == "sparse" else moves
        assert_allclose(counts.transitions, expected, rtol=1e-9)


@pytest.mark.parametrize("spread", [1, 100])
def test_alphas_found_again_give_the_same_sums(spread, any_blocks, monkeypatch):
    random, sources = np.random.default_rng(0), np.arange(200).repeat(2)
    targets = (sources + np.tile([0, 1], 200)) % 200
    chain = lattice.Chain.sparse(np.zeros(200), sources, targets, random.normal(size=400))
    scores, offsets = Computed.of(random.normal(0, spread, (3000, 200))), np.array([0, 5, 9, 3000])
    stored = lattice.expectations(chain, scores, offsets, occupancy)
    monkeypatch.setattr(passes, "_MOST_CELLS_STORED", 0)
    if spread == 1:  # no room for all the alphas
        monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 8 * 3000 * 200)
    again = lattice.expectations(chain, scores, offsets, occupancy)
    for name, expected in vars(stored).items():
        assert_array_equal(getattr(again, name), expected)


@pytest.mark.parametrize("spread", [3, 30, 100, 300, 1000])
@pytest.mark.parametrize("shape", ["full", "left-to-right", "faint"])
def test_extreme_scores_never_underflow(shape, spread, any_blocks):
    for seed in range(25):
        _, transitions, start, end = problem(seed, 1, 4, spread=100 if shape == "faint" else 1)
        if shape == "left-to-right":
            transitions[np.tril_indices(4, -1)] = start[1:] = -np.inf
        table = problem(seed + 99, 30, 4, spread=spread)[0]
        total, filtered, smoothed, moves = naive.forward_backward(table, transitions, start, end)
        chain, scores = chain_of("dense", transitions, start, end), Computed.of(table)
        counts = lattice.expectations(chain, scores, None, occupancy)
        assert counts.log_likelihood == pytest.approx(total, rel=1e-12)
        assert_allclose(counts.transitions, moves.sum(axis=0), atol=1e-9)
        assert_allclose(lattice.posteriors(chain, scores), smoothed, atol=1e-9)
        assert_allclose(lattice.filtered(chain, scores), filtered, atol=1e-9)


def test_logarithms_are_used_only_where_scaling_is_in_doubt():
    table, transitions, start, end = problem(0, 50, 3)
    start[1:] = -np.inf
    assert method(chain_of("dense", transitions, start, end), table * 20) is passes.ScaledPass
    transitions[np.tril_indices(3, -1)] = -np.inf
    one_way = chain_of("dense", transitions, start, end)
    assert method(one_way, table) is passes.ScaledPass
    table[3, 0] = -2000  # the first state underflows, and never matters again
    assert method(one_way, table) is passes.ScaledPass
    table[4:, 1:] -= 50  # now it does
    assert method(one_way, table) is passes.LogarithmicPass


def test_results_do_not_depend_on_the_threads():
    table, *model = problem(0, 20, 16)
    scores = Lookup(table, np.random.default_rng(0).integers(20, size=60_000))
    chain, offsets = chain_of("dense", *model), ragged(0, 60_000)
    one, many = (lattice.expectations(chain, scores, offsets, occupancy, threads=n) for n in (1, 4))
    for name, value in vars(one).items():
        assert_array_equal(value, getattr(many, name))


def test_a_batch_without_steps():
    chain, scores = chain_of("dense", *problem(0, 1, 2)[1:]), Computed.of(np.empty((0, 2)))
    for offsets in (np.array([0]), np.array([0, 0, 0])):
        assert lattice.log_likelihoods(chain, scores, offsets).tolist() == [0] * (len(offsets) - 1)
        assert lattice.posteriors(chain, scores, offsets).shape == (0, 2)
        assert lattice.expectations(chain, scores, offsets, occupancy).emissions is None
    assert lattice.filtered(chain, scores).shape == (0, 2)


@pytest.mark.parametrize("form", FORMS)
def test_underflow_is_never_wrongly_excused(form, any_blocks):
    """States fall behind by hundreds of nats, and some come back."""
    methods = set()
    for seed in range(40):
        table, moves, start, end = problem(seed, 60, 4, form, spread=1 + 60 * (seed % 3 == 0))
        moves[..., *np.tril_indices(4, -1)] = -np.inf
        slopes = np.random.default_rng(seed).normal(size=(4, 4)) * (4 + seed)
        table = table / np.abs(table).max() + slopes.repeat(15, axis=0)
        total, _, smoothed, _ = naive.forward_backward(table, moves, start, end)
        chain, scores = chain_of(form, moves, start, end), Computed.of(table)
        assert lattice.log_likelihoods(chain, scores)[0] == pytest.approx(total, rel=1e-12)
        assert_allclose(lattice.posteriors(chain, scores), smoothed, rtol=1e-8, atol=1e-20)
        methods.add(method(chain, table))
    assert methods == {passes.ScaledPass, passes.LogarithmicPass}
