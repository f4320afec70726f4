"""The layouts that spare work where moves are few, or states share their scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests import naive
from tests.lattice.problems import chain_of, problem
from yinma import lattice
from yinma.lattice import Computed, Lookup, passes
from yinma.lattice.vectorized.shared_columns import SharedColumns


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("n_states", [61, 96])
@pytest.mark.parametrize("shape", ["band", "ring", "ring with a hub"])
def test_diagonals_match_the_naive_recursion(form, n_states, shape, monkeypatch):
    monkeypatch.delattr(passes, "LogarithmicPass")
    table, transitions, start, end = problem(0, 20, n_states)
    offsets = np.subtract.outer(*[np.arange(n_states)] * 2)
    allowed = np.isin(offsets, [0, -1]) if shape == "band" else np.isin(offsets % n_states, [1, 30])
    allowed[:, 9] |= shape == "ring with a hub"
    transitions[~allowed] = -np.inf
    chain, scores = chain_of(form, transitions, start, end), Computed.of(table)
    assert chain.probabilities.matrix is None
    total, _, smoothed, moves = naive.forward_backward(table, transitions, start, end)
    counts = lattice.expectations(chain, scores, None, lambda *_: None)
    assert counts.log_likelihood == pytest.approx(total, rel=1e-12)
    expected = moves.sum(axis=0)
    assert_allclose(counts.transitions, expected[allowed] if form == "sparse" else expected, 1e-9)
    assert_allclose(lattice.posteriors(chain, scores), smoothed, rtol=1e-9)


@pytest.mark.parametrize("columns", [[0, 1, 1], [0] * 20 + [1, 2, 1, 2] + [3] * 9])
def test_shared_columns_equal_the_whole_table(columns, any_blocks):
    by, rng = SharedColumns(np.array(columns)), np.random.default_rng(0)
    _, *model = problem(0, 1, len(columns))
    chain, groups = chain_of("dense", *model), np.eye(by.n_columns)[columns]
    for n_rows in (4, 100):
        table, rows = rng.normal(size=(n_rows, by.n_columns)), rng.integers(n_rows, size=30)
        expected = naive.forward_backward(table[rows][:, columns], *model)[2] @ groups
        for scores in (Lookup(table, rows), Computed.of(table[rows])):
            assert_allclose(lattice.posteriors(chain, scores.shared(by), summed_by=by), expected)


@pytest.mark.parametrize("n_states", [73, 128, 150])
@pytest.mark.parametrize("kind", ["random", "sticky", "ties", "zeros", "wide"])
def test_pruning_changes_no_path_and_no_score(n_states, kind):
    table, transitions, start, end = problem(
        0, 600, n_states, zeros=0.3 * (kind == "zeros"), spread=300 if kind == "wide" else 1
    )
    if kind == "sticky":
        transitions += 9 * np.eye(n_states)
    if kind == "ties":
        table, transitions, start, end = (each.round() for each in (table, transitions, start, end))
    chain, scores = chain_of("dense", transitions, start, end), Computed.of(table)
    (found,) = lattice.decode(chain, scores)
    (expected,) = lattice.decode(chain_of("sparse", transitions, start, end), scores)
    assert found.log_prob == expected.log_prob
    assert_array_equal(found.ids, expected.ids)
