import operator
import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tests.hmm.models import (
    EISNER,
    EMISSIONS,
    FAMILIES,
    ICE_CREAMS,
    START,
    STICKY,
    M,
    model_of,
    numbers_in,
)
from yinma import (
    HMM,
    Categorical,
    Gaussian,
    GaussianMixture,
    Independent,
    Poisson,
    YinmaError,
    fit_supervised,
    fit_unsupervised,
)
from yinma.hmm.training.baum_welch import baum_welch
from yinma.hmm.training.dataset import Dataset, LocalShards, Shard
from yinma.hmm.training.specification import Specification
from yinma.hmm.training.supervised import count_labelled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
EVERY_FAMILY = pytest.mark.parametrize("name", FAMILIES)


def is_near(hmm, truth):
    return np.allclose(hmm.transitions, truth.transitions, atol=0.05) and np.allclose(
        numbers_in(hmm.emissions), numbers_in(truth.emissions), rtol=0.12, atol=0.1
    )


def assert_same(hmm, other, rtol=1e-9):
    assert (hmm.states, hmm.symbols) == (other.states, other.symbols)
    assert_allclose(hmm.start, other.start, rtol)
    assert_allclose(hmm.transitions, other.transitions, rtol)
    assert_allclose(numbers_in(hmm.emissions), numbers_in(other.emissions), rtol)


@EVERY_FAMILY
def test_both_trainers_recover_each_family(name):
    truth, family = model_of(name), FAMILIES[name][1]
    obs, states = truth.sample(5000, seed=0)
    assert is_near(fit_supervised([obs], [states], family=family), truth)
    fit = fit_unsupervised([obs], 2, family=family, restarts=3)
    assert is_near(fit.model, truth)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(fit.model.score(obs), rel=1e-12)


@EVERY_FAMILY
def test_recovery_from_a_wrong_start_with_gaps(name):
    truth, family = model_of(name), FAMILIES[name][1]
    obs, states = truth.sample(8000, seed=1)
    rng = np.random.default_rng(0)
    wrong = fit_supervised([obs], [states ^ (rng.random(8000) < 0.35)], family=family)
    if name == "mixture":  # whose components would trade states, into a local optimum
        wrong = HMM(START, M.transitions, GaussianMixture([[0.5] * 2] * 2, [[-4, -1], [1, 5]], 4))
    assert not is_near(wrong, truth)
    gaps = rng.random(obs.shape if name != "multinomial" else (8000, 1)) < 0.15
    obs = np.where(gaps, np.nan, obs)
    fit = fit_unsupervised([obs], initial=wrong)
    assert fit.log_likelihood > truth.score(obs) > wrong.score(obs)
    assert is_near(fit.model, truth)
    assert (np.diff(fit.history) >= 0).all()
    assert len(fit.history) == fit.n_iter + 1


def test_a_step_from_far_away_is_exact():
    data = np.random.default_rng(0).normal(1e8, 1, 100)
    fitted = fit_unsupervised([data], initial=HMM([1], [[1]], Gaussian([0], 1e16)), max_iter=1)
    assert_allclose(fitted.model.emissions.variances, data.var(), rtol=1e-9)


def test_states_that_differ_only_in_spread():
    truth = HMM(START, [[0.98, 0.02], [0.02, 0.98]], Gaussian([0, 0], [1, 9]))
    fit = fit_unsupervised([truth.sample(3000, seed=0)[0]], 2, family=Gaussian)
    assert_allclose(np.sort(fit.model.emissions.variances), [1, 9], rtol=0.15)


def test_later_restarts_split_a_state_that_does_two_jobs():
    rng = np.random.default_rng(11)
    emissions = Gaussian(rng.uniform(1, 4, 8).cumsum(), rng.uniform(0.3, 2, 8))
    moves = 0.05 * rng.dirichlet(np.full(8, 0.7), 8) + 0.95 * np.eye(8)
    truth = HMM([1 / 8] * 8, moves, emissions)
    obs = truth.sample(2000, seed=11)[0]
    best = fit_unsupervised([obs], initial=truth).log_likelihood
    afresh, later = (fit_unsupervised([obs], 8, family=Gaussian, restarts=n) for n in (5, 10))
    assert afresh.log_likelihood + 10 < later.log_likelihood == pytest.approx(best, abs=0.1)


def test_collinear_and_constant_columns():
    values = model_of("scalar").sample(300, seed=0)[0]
    data = np.column_stack([values, 2 * values, np.full(300, 1e8 + 0.1)])
    for structure in ("full", "diagonal"):
        fit = fit_unsupervised([data], 2, family=Gaussian.family(structure=structure))
        assert_allclose(fit.model.emissions.means[:, 0], [0, 4], atol=0.4)
        assert fit.collapsed == ((0, 1) if structure == "full" else ())


@pytest.mark.parametrize("name", ["categorical", "full"])
def test_the_thread_count_changes_nothing(name):
    hmm = model_of(name)
    data = {"seqs": hmm.sample(300_000, seed=0)[0], "lengths": [100_000] + [50] * 4000}
    one, three = (fit_unsupervised(**data, initial=hmm, max_iter=1, threads=n) for n in (1, 3))
    assert one.history == three.history
    assert_same(one.model, three.model, rtol=0)


def test_the_likelihood_is_of_the_data_as_they_were():
    for hmm in (M, model_of("scalar")):
        obs = hmm.sample(50, seed=0)[0]
        fit = fit_unsupervised(obs, lengths=[50], initial=hmm, max_iter=1)
        expected = fit.model.score(obs)
        obs[:] = 99
        assert pickle.loads(pickle.dumps(fit)).log_likelihood == fit.log_likelihood == expected


@pytest.mark.parametrize(
    "frozen", ["start", "transitions", "end", "emissions", "means", "variances"]
)
def test_frozen_parameters_stay_and_the_others_move(frozen):
    initial = HMM(START, EISNER.transitions, Gaussian([1, 2], 1), end=EISNER.end)
    fit = fit_unsupervised(
        list(model_of("scalar").sample(200, seed=0)[0].reshape(10, 20)),
        initial=initial,
        frozen=[frozen],
    )
    unchanged = {
        name
        for name in ("start", "transitions", "end", "emissions.means", "emissions.variances")
        if np.array_equal(*map(operator.attrgetter(name), (fit.model, initial)))
    }
    expected, n_parameters = {
        "transitions": ({"transitions", "end"}, 5),
        "emissions": ({"emissions.means", "emissions.variances"}, 5),
        "start": ({"start"}, 8),
        "end": ({"end"}, 7),
    }.get(frozen, ({f"emissions.{frozen}"}, 7))
    assert (unchanged, fit.n_parameters) == (expected, n_parameters)
    assert fit.converged


@pytest.mark.parametrize("smoothing", [0, 2])
def test_zeros_stay_and_sparse_equals_dense(smoothing):
    moves, table = np.array([[0.9, 0.1], [0, 1]]), [[0.5, 0.5, 0], [0.1, 0.3, 0.6]]
    seqs = [HMM([1, 0], moves, table).sample(20, seed=seed)[0] for seed in range(20)]
    dense, thin = (
        fit_unsupervised(seqs, initial=HMM([1, 0], form(moves), table), smoothing=smoothing)
        for form in (np.array, sparse.csr_array)
    )
    assert dense.model.start[1] == dense.model.transitions[1, 0] == dense.model.emissions[0, 2] == 0
    assert_allclose(thin.model.transitions.toarray(), dense.model.transitions)
    assert dense.converged
    assert (dense.history[-1] < dense.log_likelihood) == bool(smoothing)
    assert dense.n_parameters == thin.n_parameters == 4


def test_known_states_give_the_names_and_the_order():
    obs, states = model_of("scalar").sample(600, seed=0)
    known = [
        ("low", "high")[state] if step % 40 == 0 else None for step, state in enumerate(states)
    ]
    fit = fit_unsupervised([obs, obs[:9]], family=Gaussian, known=[known, None])
    assert fit.model.states == ("high", "low")
    assert_allclose(fit.model.emissions.means, [4, 0], atol=0.3)
    joint = fit.model.score(obs, known=known) + fit.model.score(obs[:9])
    assert fit.log_likelihood == pytest.approx(joint)


def test_knowing_every_state_is_counting():
    obs, states = M.sample(300, seed=0)
    fit = fit_unsupervised(obs, lengths=[100] * 3, initial=M, known=states, max_iter=1)
    assert_same(fit.model, fit_supervised(obs, states, lengths=[100] * 3, smoothing=0))


def test_labels_settle_the_shape_of_a_rectangle():
    obs, states = (each.reshape(50, 4) for each in model_of("scalar").sample(200, seed=0))
    listed = fit_supervised(list(obs), list(states), family=Gaussian)
    assert_same(fit_supervised(obs, states, family=Gaussian), listed)


def test_end_probabilities():
    counted = fit_supervised(["ab", "abb"], ["XY", "XYY"], smoothing=0, end=True)
    assert_allclose(counted.end, [0, 2 / 3])
    fit = fit_unsupervised([ICE_CREAMS] * 2, 1, end=True)
    assert_allclose(fit.model.end, 1 / 33, rtol=1e-5)


def test_bic_finds_the_number_of_states():
    obs = model_of("poisson").sample(1000, seed=0)[0]
    fits = [fit_unsupervised([obs], n, family=Poisson, restarts=2, max_iter=50) for n in (1, 2, 3)]
    assert np.argmin([fit.bic for fit in fits]) == 1


def test_a_fit_from_scratch_rules_out_no_start():
    fit = fit_unsupervised([[0, 0.1, -0.1, 5, 5.1, 4.9] * 5], 2, family=Gaussian)
    assert fit.model.decode([5, 5]).states == [1, 1]


def test_a_symbol_outside_the_sample_is_still_learnt():
    obs = ["a", "b"] * 20_000
    obs[700] = "rare"
    assert fit_unsupervised([obs], 2, restarts=1, max_iter=2).model.symbols == ("a", "b", "rare")


def test_frames_keep_their_columns():
    rows, states = model_of("independent").sample(300, seed=0)
    frame, family = pd.DataFrame(rows, columns=["x", "n", "colour"]), FAMILIES["independent"][1]
    counted = fit_supervised([frame], [pd.Series(states)], family=family)
    fit = fit_unsupervised([frame, frame.iloc[:, ::-1]], 2, family=family, restarts=1)
    for hmm in (counted, fit.model):
        assert hmm.score(frame.iloc[:, ::-1]) == hmm.score(rows)
    assert np.isfinite(counted.score([[0, 1, "green"]]))


class PickledShards(LocalShards):
    """Shards whose questions and answers travel as they do on a cluster."""

    def ask(self, *question):
        return pickle.loads(pickle.dumps(super().ask(*pickle.loads(pickle.dumps(question)))))


@pytest.mark.parametrize("name", ["categorical", "full", "independent"])
def test_shards_add_up_to_the_whole(name):
    family = FAMILIES[name][1]
    seqs, labels = zip(*(model_of(name).sample(n, seed=n) for n in (1, 150, 200)), strict=True)
    parts = np.s_[:1, 1:1, 1:]
    counts = reduce(
        operator.add, (count_labelled(seqs[p], labels[p], Specification.of(family)) for p in parts)
    )
    assert_same(counts.model(), fit_supervised(seqs, labels, family=family))
    options = {"family": family, "restarts": 1, "max_iter": 5}
    spread = baum_welch(
        Dataset(PickledShards(Shard.read(seqs[p], family=family) for p in parts)), 2, **options
    )
    whole = fit_unsupervised(seqs, 2, **options)
    assert_same(spread.model, whole.model)
    assert_allclose(spread.history, whole.history)


def test_listed_symbols():
    family = Categorical.family(symbols="cba", unseen=False)
    hmm = fit_supervised(["ab"], ["XY"], family=family)
    assert (
        hmm.symbols == fit_unsupervised(["ab"], 1, family=family).model.symbols == ("c", "b", "a")
    )
    assert hmm.emissions.unseen is None
    assert np.isfinite(hmm.score("c"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_unsupervised([[0, 1]]), "n_states is None"),
        (lambda: fit_unsupervised([[0, 1]], 0), "n_states is 0"),
        (lambda: fit_unsupervised([[0, 1]], 10**6), "over the limit"),
        (lambda: fit_unsupervised([[], []], 2), "no observations"),
        (lambda: fit_unsupervised([[None]], 2), "only missing"),
        (lambda: fit_unsupervised([[None]], 2, family=Gaussian), "only missing"),
        (lambda: fit_unsupervised([[0.5, 1]], 2), "family=yinma.Gaussian"),
        (lambda: fit_unsupervised([0, 1], 2), r"Give \[seqs\]"),
        (lambda: fit_unsupervised(np.zeros((99, 2)), 2, family=Gaussian), "could be one sequence"),
        (lambda: fit_unsupervised([[0, 1]], 2, family="gaussian"), "family is 'gaussian'"),
        (lambda: fit_unsupervised([[0, 1]], 2, family=Independent), "a family for each column"),
        (lambda: fit_unsupervised([[3], [0, -1]], 2, family=Poisson), "step 1 of sequence 1"),
        (lambda: fit_unsupervised([[0, 1]], 2, frozen=["start"]), "Give initial"),
        (lambda: fit_unsupervised([[0, 1]], 1, known=["ab"]), "known names 2 states"),
        (lambda: fit_unsupervised([[0, 1]], initial=EMISSIONS), "Give an HMM"),
        (lambda: fit_unsupervised([[0, 1]], 3, initial=M), "n_states asks"),
        (lambda: fit_unsupervised([[0, 1]], initial=M, family=Gaussian), "family asks"),
        (lambda: fit_unsupervised([[0, 1]], initial=M, restarts=3), "restarts asks"),
        (lambda: fit_unsupervised([[0, 1]], initial=M, frozen=["strat"]), "mean 'start'"),
        (lambda: fit_unsupervised([[0, 1]], initial=M, tol=np.nan), "tol is nan"),
        (lambda: fit_unsupervised([[0, 1]], initial=M, known=[[0]]), r"known\[0\] has 1 entries"),
        (
            lambda: fit_unsupervised([[0], [1]], initial=HMM([1, 0], STICKY, np.eye(2))),
            "sequence 1",
        ),
        (lambda: fit_supervised(["ab"], ["X"]), r"labels\[0\] has 1 entries for 2"),
        (lambda: fit_supervised(["ab"], ["X", "Y"]), "labels has 2 entries"),
        (lambda: fit_supervised(["ab"], [["X", None]]), "step 1 of sequence 0 in labels"),
        (lambda: fit_supervised([], []), "no observations"),
        (lambda: fit_supervised(["a"], ["X"], smoothing=-1), "smoothing is -1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(YinmaError, match=message):
        call()


def test_smoothing_leaves_room_for_counts_that_a_state_never_had():
    data = [[0, 0, 3, 5]], ["aabb"]
    assert fit_supervised(*data, family=Poisson).emissions.rates.tolist() == [0.1 / 4, 4]
    assert fit_supervised(*data, family=Poisson, smoothing=0).emissions.rates.tolist() == [0, 4]


def test_counting_says_when_a_variance_is_only_the_floor():
    with pytest.warns(RuntimeWarning, match=r"floor.*\['a'\]"):
        fit_supervised([[0, 0, 100, 101, 109]], ["aabbb"], family=Gaussian)
