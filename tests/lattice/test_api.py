from itertools import pairwise, product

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
        (([[0, 0], [0]], np.zeros((2, 2))), r"have \[2, 1\] states.*a list of 1 matrices"),
        (([[0, 0], [0]], [[[0, 0]]]), r"log_transitions\[0\] has shape \(1, 2\).*\(2, 1\)"),
        (([[0], [0, np.nan]], [[[0, 0]]]), r"log_emissions\[1, 1\] is nan"),
        (([[0], [0, 0]], [[[0, np.nan]]]), r"log_transitions\[0\]\[0, 1\] is nan"),
        (([[0], [], [0]], [[[]], []]), "no path reaches step 1"),
        ((np.zeros((3, 4, 2)), np.zeros((2, 2))), "use viterbi_many"),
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


def test_states_that_differ_by_step_agree_with_enumeration():
    random, widths = np.random.default_rng(0), [2, 4, 1, 3, 3, 2]
    vectors = [random.normal(size=width) for width in widths]
    matrices = [random.normal(size=shape) for shape in pairwise(widths)]
    start, end = random.normal(size=(2, 2))
    paths = np.array(list(product(*map(range, widths))))
    totals = start[paths[:, 0]] + end[paths[:, -1]]
    totals += sum(vector[paths[:, t]] for t, vector in enumerate(vectors))
    totals += sum(matrix[paths[:, t], paths[:, t + 1]] for t, matrix in enumerate(matrices))
    best = yinma.viterbi(vectors, matrices, start, end)
    assert best.states == paths[totals.argmax()].tolist()
    assert best.log_prob == pytest.approx(totals.max())
    found = yinma.forward_backward(vectors, matrices, start, end)
    assert found.log_likelihood == pytest.approx(np.logaddexp.reduce(totals))
    shares = np.exp(totals - found.log_likelihood)
    for t, posterior in enumerate(found.posterior):
        assert_allclose(posterior, np.bincount(paths[:, t], shares))
    for t, moves in enumerate(found.transitions):
        pairs = paths[:, t] * widths[t + 1] + paths[:, t + 1]
        assert_allclose(moves, np.bincount(pairs, shares).reshape(matrices[t].shape))


def test_one_step_needs_no_matrices():
    assert yinma.viterbi([[0, 1]], []).states == [1]


@pytest.mark.parametrize("form", ["dense", "sparse", "varying"])
@pytest.mark.parametrize("is_padded", [False, True])
def test_a_batch_gives_each_sequence_its_own_result(form, is_padded):
    random, lengths = np.random.default_rng(0), [5, 0, 1, 6, 2]
    table, by_step = random.normal(size=(5, 7, 3)), random.normal(size=(5, 6, 3, 3))
    for n, length in enumerate(lengths):
        table[n, length:] = by_step[n, max(length - 1, 0) :] = np.nan
    fixed, ends = random.normal(size=(3, 3)), random.normal(size=(2, 3))
    fixed = sparse.csr_array(np.triu(fixed)) if form == "sparse" else fixed
    tables = [table[n, :length] for n, length in enumerate(lengths)]
    stacks = [by_step[n, : max(length - 1, 0)] for n, length in enumerate(lengths)]
    moves = fixed if form != "varying" else by_step if is_padded else stacks
    arguments = table if is_padded else tables, moves, *ends
    options = {"lengths": lengths} if is_padded else {}
    paths = yinma.viterbi_many(*arguments, **options)
    batch = yinma.forward_backward_many(*arguments, **options)
    assert batch.posteriors.shape == (5, 7 if is_padded else 6, 3)

    def dense(moves):
        return moves.toarray() if form == "sparse" else moves

    for n, length in enumerate(lengths):
        alone = tables[n], stacks[n] if form == "varying" else fixed, *ends
        expected = yinma.forward_backward(*alone)
        assert paths[n] == yinma.viterbi(*alone)
        assert batch[n].log_likelihood == pytest.approx(expected.log_likelihood)
        assert_allclose(batch[n].posterior, expected.posterior)
        assert_allclose(dense(batch[n].transitions), dense(expected.transitions))
        assert_allclose(batch.posteriors[n, :length], expected.posterior)
        assert not batch.posteriors[n, length:].any()
        if form == "varying":
            assert_allclose(batch.transitions[n, : len(stacks[n])], expected.transitions)
    if form != "varying":
        assert_allclose(dense(batch.transitions), sum(dense(each.transitions) for each in batch))


def test_a_batch_gives_the_gradients_of_its_total():
    random = np.random.default_rng(1)
    arrays = [random.normal(size=(3, 4, 2)), random.normal(size=(2, 2))]
    batch = yinma.forward_backward_many(*arrays, lengths=[4, 2, 3])
    for array, gradient in zip(arrays, [batch.posteriors, batch.transitions], strict=True):
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            moved = yinma.forward_backward_many(*arrays, lengths=[4, 2, 3]).log_likelihoods
            array[place] -= 1e-6
            slope = (moved - batch.log_likelihoods).sum() / 1e-6
            assert slope == pytest.approx(gradient[place], abs=1e-5)


def test_a_batch_may_be_end_to_end_or_another_librarys_tensor():
    class Tensor:
        dtype, shape, ndim = object(), (2, 3, 2), 3

        def __array__(self, dtype=None, copy=None):
            return table.astype("f4")

        def __iter__(self):
            return iter(table)

    table, moves = np.random.default_rng(0).integers(9, size=(2, 3, 2)), np.eye(2)
    expected = yinma.viterbi_many(list(table), moves)
    assert yinma.viterbi_many(Tensor(), moves, lengths=np.array([3, 3])) == expected
    assert yinma.viterbi_many(table.reshape(6, 2), moves, lengths=[3, 3]) == expected
    with pytest.raises(yinma.YinmaError, match="lengths sums to 5"):
        yinma.viterbi_many(table.reshape(6, 2), moves, lengths=[3, 2])


def test_an_empty_batch():
    assert yinma.viterbi_many([], np.zeros((2, 2))) == []
    assert yinma.forward_backward_many([[]], np.zeros((2, 2))).log_likelihoods.tolist() == [0]


@pytest.mark.parametrize(
    ("table", "moves", "lengths", "message"),
    [
        (np.zeros((3, 2)), np.zeros((2, 2)), None, "Give a list of"),
        (np.zeros((2, 3, 2)), np.zeros((2, 2)), [3], "lengths has 1 entries"),
        (np.zeros((2, 3, 2)), np.zeros((2, 2)), [3, 4], r"4 steps of log_emissions\[1\]"),
        (np.zeros((2, 3, 2)), np.zeros((2, 2)), [3, -1], "whole numbers"),
        (np.zeros((2, 3, 2)), np.zeros((2, 2)), np.ones((2, 3), bool), "whole numbers"),
        (np.zeros((2, 3, 2)), np.zeros((2, 2, 2)), None, r"has shape \(2, 2, 2\)"),
        (np.zeros((2, 3, 2)), np.zeros((2, 3, 2, 2)), None, "one matrix fewer"),
        (np.zeros((2, 3, 2)), np.zeros((2, 3, 2, 2)), [3, 2], "one matrix fewer"),
        ([[[0, 0]], [[0, 0, 0]]], np.zeros((2, 2)), None, "the same states"),
        ([[[0, 0]], [[0, 0], [0, np.nan]]], np.zeros((2, 2)), None, r"\[1, 1, 1\] is nan"),
        ([[[0]], [[0], [-np.inf]]], [[0]], None, "sequence 1 is impossible"),
    ],
)
def test_a_bad_batch_is_named(table, moves, lengths, message):
    for call in (yinma.viterbi_many, yinma.forward_backward_many):
        with pytest.raises(yinma.YinmaError, match=message):
            call(table, moves, lengths=lengths)


def test_segments_are_the_runs_of_a_path():
    path = yinma.Path(np.array([1, 1, 0, 1, 1, 1]), 0.0, ["low", "high"])
    assert path.segments() == [("high", 0, 2), ("low", 2, 3), ("high", 3, 6)]
    assert yinma.viterbi([], np.zeros((2, 2))).segments() == []
