import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import yinma
from tests import naive
from tests.lattice.problems import problem


@pytest.mark.parametrize("form", ["dense", "varying"])
@pytest.mark.parametrize("n_steps", [1, 2, 9])
def test_raw_scores_need_no_normalising(form, n_steps):
    arrays = problem(0, n_steps, 3, form, spread=5)
    path = yinma.viterbi(*arrays)
    assert (path.states, path.log_prob) == naive.viterbi(*arrays)
    total, _, smoothed, moves = naive.forward_backward(*arrays)
    found = yinma.forward_backward(*arrays)
    assert found.log_likelihood == pytest.approx(total)
    assert_allclose(found.posterior, smoothed)
    assert_allclose(found.transitions, moves if form == "varying" else moves.sum(axis=0))


def test_a_sparse_matrix_stores_the_possible_moves():
    table, transitions, *_ = problem(3, 9, 4, zeros=0.2)
    possible = np.nonzero(transitions > -np.inf)
    stored = sparse.csr_array((transitions[possible], possible), shape=(4, 4))
    assert yinma.viterbi(table, stored) == yinma.viterbi(table, transitions)
    assert_allclose(
        yinma.forward_backward(table, stored).transitions.toarray(),
        yinma.forward_backward(table, transitions).transitions,
    )


def test_any_array_layout_gives_the_same_path():
    table, transitions, *_ = problem(0, 9, 3, ties=True)
    frozen = table.copy()
    frozen.flags.writeable = False
    strided = np.repeat(table, 2, axis=1)[:, ::2]
    for form in (frozen, strided, np.asfortranarray(table), table.astype("f4"), table.tolist()):
        assert yinma.viterbi(form, transitions.T.copy().T) == yinma.viterbi(table, transitions)


def test_no_steps_give_an_empty_path():
    assert yinma.viterbi([], np.zeros((2, 2))).states == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, np.nan]], np.zeros((2, 2))), r"log_emissions\[0, 1\] is nan"),
        (([[0, 0]], [[0, 0], [np.inf, 0]]), r"log_transitions\[1, 0\] is inf"),
        (([0, 0], np.zeros((2, 2))), r"log_emissions has shape \(2,\)"),
        ((np.zeros((4, 2)), np.zeros((4, 2, 2))), r"\(2, 2\) or \(3, 2, 2\)"),
        (([[0, 0]], np.zeros((2, 2)), [0, 0, 0]), r"log_start has shape \(3,\)"),
        (([[0, "a"]], np.zeros((2, 2))), "log_emissions is not an array of real numbers"),
        (([[0, 0], [0]], np.zeros((2, 2))), "log_emissions is not an array of real numbers"),
    ],
)
def test_bad_scores_are_named(arguments, message):
    with pytest.raises(yinma.YinmaError, match=message):
        yinma.viterbi(*arguments)


@pytest.mark.parametrize("wild", [-1e24, 1e24, -1e150])
def test_a_wild_step_leaves_the_rest_of_the_path_alone(wild):
    table, *model = problem(0, 30, 3)
    table[10] = 0
    expected = naive.viterbi(table, *model)[0]
    table[10] = wild
    path = yinma.viterbi(table, *model)
    assert (path.states, path.log_prob) == (expected, wild)


@pytest.mark.parametrize("form", ["dia", "csr", "csc", "coo"])
def test_stored_zeros_are_possible_moves(form):
    table = problem(1, 12, 4)[0]
    dense = np.where(np.eye(4), 0, np.where(np.eye(4, k=1), -1, -np.inf))
    possible = np.nonzero(dense > -np.inf)
    stored = sparse.coo_array((dense[possible], possible), shape=(4, 4)).asformat(form)
    if form == "dia":
        stored = sparse.diags_array([np.zeros(4), -np.ones(3)], offsets=[0, 1])
    assert yinma.viterbi(table, stored) == yinma.viterbi(table, dense)
    assert_allclose(
        yinma.forward_backward(table, stored).transitions.toarray(),
        yinma.forward_backward(table, dense).transitions,
    )


def test_a_masked_score_is_not_read():
    table = np.ma.array(np.zeros((2, 2)), mask=[[0, 1], [0, 0]])
    for given in (table, list(table)):
        with pytest.raises(yinma.YinmaError, match="log_emissions has masked entries"):
            yinma.viterbi(given, np.zeros((2, 2)))
    assert yinma.viterbi(table[1:], np.zeros((2, 2))).states == [0]
