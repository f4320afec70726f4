"""Worked examples, and faults that users have reported against other libraries."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tests.hmm.models import EISNER, EMISSIONS, FEVER, ICE_CREAMS, START, SYMPTOMS, TRANSITIONS, M
from yinma import (
    HMM,
    Gaussian,
    ImpossibleSequenceError,
    YinmaError,
    fit_supervised,
    fit_unsupervised,
)


def textbook_viterbi(hmm, obs):
    log_start, log_moves, table = map(
        np.log, (hmm.start, hmm.transitions, np.asarray(hmm.emissions))
    )
    cells, came_from = log_start + table[:, obs[0]], []
    for symbol in obs[1:]:
        routes = cells[:, None] + log_moves
        came_from.append(routes.argmax(axis=0))
        cells = routes.max(axis=0) + table[:, symbol]
    path = [cells.argmax()]
    for row in reversed(came_from):
        path.append(row[path[-1]])
    return path[::-1]


def test_fever():
    trellis = FEVER.explain(SYMPTOMS)
    assert_allclose(np.exp(trellis.log_scores), [[0.3, 0.04], [0.084, 0.027], [0.00588, 0.01512]])
    assert trellis.predecessors.tolist() == [[-1, -1], [0, 0], [0, 0]]
    assert trellis.path == FEVER.decode(SYMPTOMS)
    assert trellis.path.states == ["healthy", "healthy", "fever"]
    assert math.exp(FEVER.score(SYMPTOMS)) == pytest.approx(0.03628)


def test_three_boxes():
    boxes = HMM(
        [0.2, 0.4, 0.4],
        [[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]],
        [[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]],
        symbols="红白",
    )
    trellis = boxes.explain("红白红")
    cells = [[0.1, 0.16, 0.28], [0.028, 0.0504, 0.042], [0.00756, 0.01008, 0.0147]]
    assert_allclose(np.exp(trellis.log_scores), cells)
    assert trellis.path.states == [2, 2, 2]
    assert math.exp(boxes.score("红白红")) == pytest.approx(0.130218)


def test_ice_creams():
    assert EISNER.score(ICE_CREAMS) == pytest.approx(-41.537818, abs=1e-6)
    assert EISNER.score(np.array(ICE_CREAMS)) == EISNER.score(ICE_CREAMS)
    once = fit_unsupervised([ICE_CREAMS], initial=EISNER, max_iter=1).model
    assert_allclose(once.emissions, [[0.6765, 0.2188, 0.1047], [0.0584, 0.4251, 0.5165]], atol=5e-5)
    ten = fit_unsupervised([ICE_CREAMS], initial=EISNER, max_iter=10)
    assert ten.log_likelihood == pytest.approx(-35.334272, abs=1e-6)


def test_an_impossible_sequence_names_its_step():
    hmm = HMM([1, 0], np.eye(2), np.eye(2))
    for call in (hmm.decode, hmm.posterior, hmm.filter, hmm.explain):
        with pytest.raises(ImpossibleSequenceError, match="step 1"):
            call([0, 1, 0])
    assert hmm.score([0, 1, 0]) == -np.inf
    with pytest.raises(ImpossibleSequenceError, match=r"sequence 1 .* step 2"):
        hmm.decode_many([[0], [0, 0, 1]])


@pytest.mark.parametrize("form", [list, tuple, np.array, np.float64, np.int8])
def test_an_unknown_symbol_is_named_with_its_place(form):
    with pytest.raises(YinmaError, match="step 1 of obs is 3"):
        M.decode(form([2, 3, 2]))
    with pytest.raises(YinmaError, match="step 1 of obs is -1"):
        M.decode(form([0, -1, 0]))


def test_a_misspelt_symbol_gets_the_nearest():
    with pytest.raises(YinmaError, match=r"step 1 of sequence 2 .* 'dizy'.* mean 'dizzy'"):
        FEVER.decode_many([["cold"], [], ["cold", "dizy"]])


def test_empty_sequences():
    assert M.decode([]).states == []
    assert M.score([]) == 0
    assert M.posterior([]).shape == M.filter([]).shape == (0, 2)
    assert [path.states for path in M.decode_many([[2], [], [0]])] == [[1], [], [0]]
    assert len(M.decode_many([])) == len(M.score_many([])) == len(M.posterior_many([])) == 0


@pytest.mark.parametrize("row", [[np.nan, 1], [-0.1, 1.1], [1], [0.5, 0.4], [np.inf, 0], ["a", 1]])
def test_a_bad_row_is_named(row):
    with pytest.raises(YinmaError, match=r"row 1 of transitions|transitions\[1\]"):
        HMM(START, [[0.5, 0.5], row], EMISSIONS)
    with pytest.raises(YinmaError, match=r"row 'b' of emissions|emissions\['b'\]"):
        HMM(START, TRANSITIONS, {"a": [0.5, 0.5], "b": row})


def test_a_row_rounded_by_hand_is_renormalised():
    assert_allclose(HMM(START, TRANSITIONS, [[0.33] * 3] * 2).emissions, 1 / 3)


@pytest.mark.parametrize("threads", [1, 3])
def test_ties_go_to_state_0(threads):
    even = np.full((3, 3), 1 / 3)
    for transitions in (even, sparse.csr_array(even)):
        hmm = HMM(even[0], transitions, even)
        assert not hmm.decode_many(np.ones((3000, 50), int), threads=threads).ids.any()
        assert hmm.nbest([0, 1, 2], 2)[0].states == hmm.explain([0, 1, 2]).path.states == [0, 0, 0]


@pytest.mark.parametrize(("n_states", "n_steps"), [(300, 200), (2, 1_000_000)])
def test_large_inputs_match_the_textbook_recursion(n_states, n_steps):
    rng = np.random.default_rng(0)
    hmm = HMM(
        *(
            rng.dirichlet(np.ones(n), k)
            for n, k in [(n_states, None), (n_states,) * 2, (50, n_states)]
        )
    )
    obs = rng.integers(50, size=n_steps)
    assert np.array_equal(hmm.decode(obs).ids, textbook_viterbi(hmm, obs.tolist()))


def test_state_numbers_do_not_wrap():
    n = 70_000
    ring = sparse.csr_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
    hmm = HMM(np.arange(n) == 65_534, ring, np.ones((n, 1)))
    assert hmm.decode([0] * 4).states == [65_534, 65_535, 65_536, 65_537]


@pytest.mark.parametrize("obs", [[0, None, 2], [0, np.nan, 2], np.array([0, np.nan, 2])])
def test_a_missing_observation(obs):
    assert math.exp(M.score(obs)) == pytest.approx(0.1021)
    assert M.decode(obs).states == [0, 0, 1]
    assert_allclose(M.posterior(obs)[:, 0], [0.866797, 0.553379, 0.199608], atol=1e-6)


def test_a_known_state():
    assert M.decode([0, 1, 2], known=[None, 1, None]).states == [0, 1, 1]


def test_three_best():
    paths = M.nbest([0, 1, 2], 3)
    assert [path.states for path in paths] == [[0, 0, 1], [0, 1, 1], [0, 0, 0]]
    assert_allclose(np.exp([path.log_prob for path in paths]), [0.01512, 0.00972, 0.00588])


def test_filtered_and_smoothed():
    assert_allclose(M.filter([0, 1, 2])[:, 0], [0.882353, 0.725522, 0.212128], atol=1e-6)
    assert_allclose(M.posterior([0, 1, 2])[:, 0], [0.876516, 0.622933, 0.212128], atol=1e-6)


def test_no_transition_crosses_a_boundary():
    assert_allclose(M.score_many([[0, 1, 2], [2]]), [-3.316489, -1.203973], atol=1e-6)


@pytest.mark.parametrize(
    ("outlier", "score", "path"), [(10, -56.040434, [0] * 6), (50, -1007.816216, [0] + [1] * 5)]
)
def test_an_outlier_in_a_left_to_right_model(outlier, score, path):
    hmm = HMM([1, 0], [[0.9, 0.1], [0, 1]], Gaussian([0, 10], [1, 1]))
    obs = [0, outlier, 0, 0, 0, 0]
    assert hmm.score(obs) == pytest.approx(score, abs=1e-6)
    assert hmm.decode(obs).states == hmm.posterior(obs).argmax(axis=1).tolist() == path


def test_plain_counting():
    hmm = fit_supervised(["abba"], ["XYYX"], smoothing=0)
    assert (hmm.states, hmm.symbols) == (("X", "Y"), ("a", "b"))
    assert hmm.start.tolist() == [1, 0]
    assert hmm.transitions.tolist() == [[0, 1], [0.5, 0.5]]
    assert hmm.emissions.probabilities.tolist() == [[1, 0], [0, 1]]


def test_one_unseen_symbol_does_not_ruin_the_rest():
    hmm = fit_supervised([["the", "dog", "runs"], ["the", "cat", "sleeps"]], ["DNV", "DNV"])
    assert hmm.decode(["the", "fox", "runs"]).states == ["D", "N", "V"]


def test_an_unvisited_state_keeps_valid_parameters():
    data = np.random.default_rng(0).normal(np.repeat([0, 5], 50))
    initial = HMM([1 / 3] * 3, np.full((3, 3), 1 / 3), Gaussian([0, 5, 1000], 1))
    with pytest.warns(RuntimeWarning, match=r"Unvisited.*\[2\]"):
        fit = fit_unsupervised([data], initial=initial)
    assert fit.unvisited == (2,)
    assert (fit.model.emissions.means[2], fit.model.emissions.variances[2]) == (1000, 1)
    assert_allclose(fit.model.transitions[2], 1 / 3)


def test_single_steps_leave_the_transitions():
    fit = fit_unsupervised([[0], [1], [2]], initial=M, max_iter=1)
    assert fit.model.transitions.tolist() == TRANSITIONS


def test_the_variance_floor_follows_the_scale():
    data = np.r_[np.random.default_rng(0).normal(size=30), [5.0] * 30]
    variances = []
    for scale in (1, 1e-6, 1e6):
        fit = fit_unsupervised([data * scale], 2, family=Gaussian)
        assert (fit.collapsed, fit.warnings) == ((1,), ())
        assert math.isfinite(fit.model.score(data * scale))
        variances.append(fit.model.emissions.variances / scale**2)
    assert_allclose(variances[1:], [variances[0]] * 2, rtol=1e-6)


def test_tiny_and_shifted_data():
    data = np.random.default_rng(0).normal(np.repeat([0, 5, 0, 5], 100))
    unit, tiny, shifted = (
        fit_unsupervised([each], 2, family=Gaussian).model.emissions
        for each in (data, data * 1e-4, data + 1e8)
    )
    assert_allclose(tiny.variances, 1e-8, rtol=0.2)
    assert_allclose(shifted.means - 1e8, unit.means, atol=1e-6)
    assert_allclose(shifted.variances, unit.variances, rtol=1e-6)


def test_running_out_of_iterations_is_not_convergence():
    assert not fit_unsupervised([ICE_CREAMS], initial=EISNER, max_iter=1).converged
    fit = fit_unsupervised([ICE_CREAMS], initial=EISNER)
    assert fit.converged
    assert (np.diff(fit.history) >= 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_any_seed_finds_the_means_in_order(seed):
    fit = fit_unsupervised([[0, 0.1, -0.1, 0, 5, 5.1, 4.9, 5] * 5], 2, family=Gaussian, seed=seed)
    assert_allclose(fit.model.emissions.means, [0, 5], atol=1e-9)
