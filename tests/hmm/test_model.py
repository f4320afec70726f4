import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tests.hmm.models import (
    EISNER,
    EMISSIONS,
    FAMILIES,
    FEVER,
    START,
    STICKY,
    SYMPTOMS,
    TRANSITIONS,
    M,
    model_of,
    random_chain,
)
from yinma import HMM, Categorical, Gaussian, Independent, Poisson, YinmaError

NAMES = ["healthy", "fever"]


def assert_is_fever(hmm):
    states, symbols = [hmm.states.index(s) for s in NAMES], [hmm.symbols.index(s) for s in SYMPTOMS]
    assert hmm.start[states].tolist() == START
    assert hmm.transitions[np.ix_(states, states)].tolist() == TRANSITIONS
    assert hmm.emissions[np.ix_(states, symbols)].tolist() == EMISSIONS


def test_mappings_and_frames_are_aligned_by_label():
    start = pd.Series(START, NAMES)[::-1]
    transitions = pd.DataFrame(TRANSITIONS, NAMES, NAMES).iloc[:, ::-1]
    emissions = pd.DataFrame(EMISSIONS, NAMES, SYMPTOMS).iloc[::-1, [2, 0, 1]]
    assert_is_fever(HMM(start, transitions, emissions))
    assert_is_fever(HMM(start, transitions, Categorical(emissions), states=NAMES, symbols=SYMPTOMS))
    assert_is_fever(HMM(start.to_dict(), transitions.to_dict("index"), emissions.to_dict("index")))
    unlabelled = map(pd.DataFrame, (TRANSITIONS, EMISSIONS))
    assert_is_fever(HMM(pd.Series(START), *unlabelled, states=NAMES, symbols=SYMPTOMS))


def test_a_missing_entry_is_0():
    hmm = HMM({"b": 1}, {"a": {"a": 1}, "b": {"a": 1}}, {"a": {"x": 1}, "b": {"y": 1}})
    assert hmm.decode("yxx").states == ["b", "a", "a"]
    assert hmm.score("x") == -np.inf
    assert HMM({1: 1}, TRANSITIONS, EMISSIONS).start.tolist() == [0, 1]


def test_numbers_are_names_and_not_positions():
    hmm = HMM(START, TRANSITIONS, EMISSIONS, states=[1, 0], symbols=[2, 1, 0])
    for obs in ([2, 1, 0], np.array([2, 1, 0]), np.array([2.0, 1, 0])):
        assert hmm.decode(obs).states == [1, 1, 0]
    assert hmm.decode([2, 1, 0], known=[None, 0, None]).states == [1, 0, 0]


def test_labelled_parameters_of_a_family_are_aligned():
    means = pd.DataFrame({"x": [5, 0], "y": [50, 0]}, ["high", "low"])
    variances = pd.DataFrame({"y": [1, 4], "x": [2, 3]}, ["low", "high"])
    hmm = HMM(START, STICKY, Gaussian(means, variances), states=["low", "high"])
    assert hmm.emissions.means.tolist() == [[0, 0], [5, 50]]
    assert hmm.emissions.variances.tolist() == [[2, 1], [3, 4]]
    for frame in (pd.DataFrame, pl.DataFrame, pa.table):
        obs = frame({"note": ["a", "b"], "y": [50.0, None], "x": [5, 0]})
        assert hmm.score(obs) == hmm.score_many([obs])[0] == hmm.score([[5, 50], [0, None]])
    with pytest.raises(YinmaError, match="without the model's 'x'"):
        hmm.score(pd.DataFrame({"y": [1], "z": [2]}))
    assert HMM(START, STICKY, Independent([Gaussian(means, 1)])).columns == ("x", "y")
    parts = Independent({"y": Gaussian({"b": 9, "a": 0}, 1), "n": Poisson({"a": 1, "b": 8})})
    hmm = HMM(START, STICKY, parts, states="ab")
    assert hmm.decode(pd.DataFrame({"n": [1, 8], "y": [None, 9]})).states == ["a", "b"]


@pytest.mark.parametrize("hmm", [FEVER, EISNER, *map(model_of, FAMILIES)])
def test_the_constructor_and_pickle_take_the_parameters_back(hmm):
    obs, _ = hmm.sample(20, seed=0)
    names = {"end": hmm.end, "states": hmm.states, "symbols": hmm.symbols}
    rebuilt = HMM(hmm.start, hmm.transitions, hmm.emissions, **names)
    for twin in (rebuilt, pickle.loads(pickle.dumps(hmm, 2))):
        assert twin.decode(obs) == hmm.decode(obs)
        assert not twin.start.flags.writeable


def test_models_are_immutable():
    start, means = np.array(START), np.array([0.0, 4.0])
    hmm = HMM(start, STICKY, Gaussian(means, 1), metadata={"notes": []})
    before = hmm.score([1, 2])
    start[:], means[:] = [1, 0], 9
    hmm.metadata["notes"].append(1)
    assert (hmm.score([1, 2]), hmm.metadata["notes"]) == (before, [])
    for target, name in ((hmm, "start"), (hmm, "startprob_"), (hmm.emissions, "means")):
        with pytest.raises(AttributeError, match="immutable"):
            setattr(target, name, start)
    for array in (hmm.transitions, hmm.emissions.variances, M.emissions.probabilities):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    "obs",
    [
        pd.Series(["normal", None, "dizzy"], index=[7, 3, 5]),
        pd.Series(["normal", None, "dizzy"], dtype="category"),
        pd.Series(["normal", None, "dizzy"], dtype="string"),
        pd.DataFrame({"day": ["normal", None, "dizzy"]}),
        pl.Series(["normal", None, "dizzy"]),
        np.ma.masked_array(SYMPTOMS, [0, 1, 0]),
        ("normal", np.nan, "dizzy"),
        ["normal", pd.NA, "dizzy"],
    ],
)
def test_every_form_of_sequence(obs):
    assert math.exp(FEVER.score(obs)) == pytest.approx(0.1021)
    assert_allclose(np.exp(FEVER.score_many([obs, obs])), 0.1021)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_form_of_batch(name):
    hmm = model_of(name)
    flat = hmm.sample(20, seed=0)[0]
    cube = flat.reshape(4, 5, *flat.shape[1:])
    forms = [cube, list(cube), cube.tolist(), np.asfortranarray(cube)]
    for given in [*({"seqs": form} for form in forms), {"seqs": flat, "lengths": [5] * 4}]:
        assert list(hmm.decode_many(**given)) == list(map(hmm.decode, cube))
        assert_allclose(hmm.score_many(**given), list(map(hmm.score, cube)))
        assert_allclose(list(hmm.posterior_many(**given)), list(map(hmm.posterior, cube)))
    assert len(hmm.decode_many(iter([flat, [], flat[:1], [None]])).ids) == 22


SCALAR, VECTOR = model_of("scalar"), model_of("diagonal")
UNSEEN = HMM([1], [[1]], Categorical({0: {"word": 0.9}}, unseen=0.1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: M.decode(3), "obs is 3"),
        (lambda: M.decode({0, 1}), "Give a sequence"),
        (lambda: M.decode([0, 1.5]), "step 1 of obs is 1.5"),
        (lambda: M.decode(np.array([0, 1.5])), "step 1 of obs is 1.5"),
        (lambda: M.decode(np.array([2**63], np.uint64)), "9223372036854775808"),
        (lambda: M.decode([[0, 1], [2]]), "decode_many"),
        (lambda: M.decode(np.zeros((3, 2), int)), "decode_many"),
        (lambda: M.decode([0, 1], known=[0]), "known has 1 entries for 2 steps"),
        (lambda: FEVER.decode(SYMPTOMS, known=[None, 1, None]), r"known\[1\] is 1"),
        (lambda: FEVER.decode(["cold"], known=[{"fevr"}]), "mean 'fever'"),
        (lambda: UNSEEN.decode("word"), "read as characters"),
        (lambda: UNSEEN.decode_many(["word", "word"]), "read as characters"),
        (lambda: M.decode_many([0, 1, 2]), r"Give \[seqs\]"),
        (lambda: M.decode_many(np.zeros((5, 1), int)), "could be one sequence"),
        (lambda: VECTOR.decode_many(np.zeros((5, 2))), "could be one sequence"),
        (lambda: VECTOR.decode_many(pd.DataFrame(np.zeros((5, 2)))), "one DataFrame"),
        (lambda: M.decode_many([0, 1], lengths=[1, 2]), "sums to 3"),
        (lambda: M.decode_many([0, 1], lengths=[3, -1]), "lengths is"),
        (lambda: M.decode_many([0, 1], lengths=[2**63 - 1, 2**63 - 1, 4]), "lengths sums"),
        (lambda: M.decode_many([[0]], threads=0), "threads is 0"),
        (lambda: SCALAR.decode([1, np.inf]), "step 1 of obs holds inf"),
        (lambda: SCALAR.decode([1, "2"]), "step 1 of obs is '2'"),
        (lambda: SCALAR.decode(np.array([1j])), "step 0 of obs"),
        (lambda: VECTOR.decode([1, 2]), "a row of 2 numbers"),
        (lambda: VECTOR.decode([[1, 2], [3]]), "step 1 of obs"),
        (lambda: model_of("poisson").decode([1, 2.5]), "holds 2.5"),
        (lambda: model_of("multinomial").decode([[1, None, 2]]), "or none of them"),
        (lambda: model_of("independent").decode([[0, 1, "rde"]]), "column 2 at step 0"),
        (lambda: M.sample(-1), "length is -1"),
        (lambda: M.sample(10**12), "over the limit"),
        (lambda: M.forecast([0], 1.5), "steps is 1.5"),
        (lambda: HMM(None, TRANSITIONS, EMISSIONS), "start is None"),
        (lambda: HMM([1, 0, 0], TRANSITIONS, EMISSIONS), r"start has shape \(3,\)"),
        (lambda: HMM(START, TRANSITIONS, Gaussian), "instance"),
        (lambda: HMM(START, TRANSITIONS, EMISSIONS, states="aa"), "'a' twice"),
        (lambda: HMM(START, TRANSITIONS, EMISSIONS, symbols="ab"), "2 symbols"),
        (lambda: HMM(START, TRANSITIONS, EMISSIONS, end=[0.1, 0.1]), "with its end"),
        (lambda: HMM({"fevr": 1}, TRANSITIONS, EMISSIONS, states=NAMES), "mean 'fever'"),
        (lambda: HMM({"b": 1, "a": 0}, STICKY, {"a": [1], "b": [1]}), "different orders"),
        (lambda: HMM(START, sparse.csr_array([[1, 0], [-1, 2]]), EMISSIONS), r"\[1\]\[0\] is -1"),
        (lambda: HMM(START, sparse.csr_array([[1, 0], [0, 0]]), EMISSIONS), "row 1 of"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(YinmaError, match=message):
        call()


def enumerate_paths(hmm, obs, known):
    """The probability of every path that `known` allows."""
    moves = sparse.csr_array(hmm.transitions).toarray()
    allowed = [range(hmm.n_states) if each is None else each for each in known]
    return {
        path: hmm.start[path[0]]
        * math.prod(moves[pair] for pair in itertools.pairwise(path))
        * math.prod(hmm.emissions[k, o] for k, o in zip(path, obs, strict=True) if o is not None)
        * (1 if hmm.end is None else hmm.end[path[-1]])
        for path in itertools.product(*allowed)
    }


@pytest.mark.parametrize("seed", range(12))
def test_inference_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    start, moves = random_chain(rng, 3)
    end = rng.uniform(0.1, 0.5, 3) if seed % 2 else None
    moves = moves if end is None else moves * (1 - end[:, None])
    form = sparse.coo_array if seed % 3 == 0 else np.array
    hmm = HMM(start, form(moves), rng.dirichlet(np.ones(4), 3), end=end)
    obs = [(0, 1, 2, 3, None)[i] for i in rng.integers(5, size=5)]
    known = [(None, None, {1}, {0, 2})[i] for i in rng.integers(4, size=5)]
    paths = enumerate_paths(hmm, obs, known)
    total, ranked = sum(paths.values()), sorted(paths.values(), reverse=True)
    assert math.exp(hmm.score(obs, known=known)) == pytest.approx(total)
    assert paths[tuple(hmm.decode(obs, known=known).states)] == pytest.approx(ranked[0])
    assert_allclose([paths[tuple(p.states)] for p in hmm.nbest(obs, 4, known=known)], ranked[:4])
    marginals = sum(np.eye(3)[list(path)] * weight for path, weight in paths.items()) / total
    assert_allclose(hmm.posterior(obs, known=known), marginals, atol=1e-12)
    ahead = [hmm.filter([*obs, *[None] * n])[-1] for n in (1, 2, 3)]
    assert_allclose(hmm.forecast(obs, 3), ahead)
    assert_allclose(hmm.forecast([], 1), [start])


def test_a_large_mapping_stays_sparse():
    n = 20_000
    ring = {f"s{i}": {f"s{(i + 1) % n}": 1} for i in range(n)}
    hmm = HMM({"s19999": 1}, ring, np.ones((n, 1)))
    assert hmm.transitions.nnz == n
    assert hmm.decode([0, 0]).states == ["s19999", "s0"]


def test_a_stream_equals_decode():
    obs, _ = FEVER.sample(200, seed=0)
    stream = FEVER.stream()
    states = [state for at in range(0, 200, 7) for state in stream.push(obs[at : at + 7])]
    assert len(states) > 190
    assert states + stream.finish() == FEVER.decode(obs).states


def test_samples_follow_the_model():
    hmm = HMM([1, 0], [[0.6, 0.2], [0, 0.5]], EMISSIONS, end=[0.2, 0.5])
    paths = enumerate_paths(hmm, [None] * 3, [None] * 3)
    rng = np.random.default_rng(0)
    drawn = [tuple(hmm.sample(3, seed=rng)[1]) for _ in range(1000)]
    for path, weight in paths.items():
        assert drawn.count(path) / 1000 == pytest.approx(
            weight / sum(paths.values()), abs=0.05 * bool(weight)
        )
    assert FEVER.sample(9, seed=1) == FEVER.sample(9, seed=1) != FEVER.sample(9, seed=2)
    assert FEVER.sample(0) == ([], [])


def test_a_sequence_that_must_end():
    hmm = HMM([1, 0], [[0, 1], [0, 0]], EMISSIONS, end=[0, 1])
    with pytest.raises(YinmaError, match="must end after 1"):
        hmm.forecast([0], 2)
    with pytest.raises(YinmaError, match="length is 3"):
        hmm.sample(3)


def test_many_threads_share_a_model():
    seqs = [VECTOR.sample(3000, seed=seed)[0] for seed in range(8)]
    fresh = model_of("diagonal")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fresh.score, seqs)) == list(map(VECTOR.score, seqs))
