"""Every kind of chain with every kind of memory, against enumeration and finite differences."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import yinma
from tests.hmm.composed import (
    FAMILIES,
    JUMPS,
    KINDS,
    LOGISTIC,
    MOVES,
    STAYS,
    composed,
    enumerated,
    table_of,
)
from yinma import HMM, Gamma, Gaussian, NegativeBinomial, Poisson, YinmaError
from yinma.hmm import FitOptions
from yinma.hmm.model import parts_of
from yinma.hmm.training.dataset import Dataset, LocalShards, Shard
from yinma.hmm.training.quasi_newton import Surface

each_kind = pytest.mark.parametrize("kind", KINDS, ids=" ".join)


def shares(paths, scores):
    weights = np.exp(scores - np.logaddexp.reduce(scores))
    return np.einsum("p,ptk->tk", weights, np.eye(3)[paths])


@each_kind
def test_inference_agrees_with_enumeration(kind):
    hmm, table = composed(*kind), table_of(5)
    table.loc[4, "y"] = np.nan
    paths, scores = enumerated(hmm, table)
    assert hmm.score(table) == pytest.approx(np.logaddexp.reduce(scores))
    assert_allclose(hmm.posterior(table), shares(paths, scores), atol=1e-12)
    assert_allclose(hmm.filter(table)[3], shares(*enumerated(hmm, table[:4]))[3], atol=1e-12)
    order = np.argsort(-scores)[:5]
    best = hmm.nbest(table, 5)
    assert_allclose([path.log_prob for path in best], scores[order])
    assert hmm.decode(table).states == best[0].states == paths[order[0]].tolist()

    allowed = (paths[:, 1] == 2) & (paths[:, 3] != 0)
    known = [None, 2, None, {1, 2}, None]
    assert hmm.score(table, known=known) == pytest.approx(np.logaddexp.reduce(scores[allowed]))
    if kind[1] != "columns":
        future = table[4:] if hmm.covariates else None
        assert_allclose(hmm.forecast(table[:4], 1, covariates=future), hmm.posterior(table)[4:])


@each_kind
def test_batches_and_streams_agree_with_single_calls(kind):
    hmm, tables = composed(*kind), [table_of(n, seed=n) for n in (30, 1, 0, 7)]
    assert_allclose(hmm.score_many(tables), [hmm.score(each) for each in tables], atol=1e-12)
    assert_allclose(hmm.posterior_many(tables)[3], hmm.posterior(tables[3]), atol=1e-12)
    long = pd.concat([each.assign(id=-n) for n, each in enumerate(tables)]).sort_index(
        kind="stable"
    )
    wanted = [hmm.decode(each).states for each in tables if len(each)]
    assert [path.states for path in hmm.decode_many(long, by="id")] == wanted
    stream = hmm.stream()
    states = [state for at in range(0, 30, 3) for state in stream.push(tables[0][at : at + 3])]
    assert states + stream.finish() == wanted[0]


def check_gradient(hmm, seqs, frozen=()):
    shards = [Shard.read(own, initial=hmm) for own in (seqs[:1], seqs[1:], [])]
    surface = Surface(
        Dataset(LocalShards(shards)), parts_of(hmm), FitOptions(frozenset(frozen), 0.3)
    )
    origin = surface.coordinates.origin
    steps = 1e-5 * np.eye(len(origin))
    wanted = [(surface.at(origin + h)[0] - surface.at(origin - h)[0]) / 2e-5 for h in steps]
    assert len(origin) == parts_of(hmm).count_free(frozenset(frozen))
    assert_allclose(surface.here[1], wanted, rtol=1e-5, atol=1e-6)


@each_kind
def test_gradients_agree_with_finite_differences(kind):
    tables = [table_of(n, seed=n) for n in (25, 1, 9)]
    tables[0].loc[10, "y"] = np.nan
    check_gradient(composed(*kind), tables)


@pytest.mark.parametrize("frozen", [(), ("end", "means"), ("emissions",), ("transitions",)])
@pytest.mark.parametrize(
    "hmm",
    [
        HMM("stationary", sparse.csr_array(JUMPS), Gamma([1, 2, 4], [1, 1, 3])),
        HMM(
            [1, 0, 0],
            sparse.csr_array(JUMPS),
            Poisson([1, 2, 4]),
            durations=NegativeBinomial([1, 2, 3], 2),
        ),
        HMM(
            [0.5, 0.5, 0],
            0.8 * MOVES,
            Gaussian([1, 2, 4], covariances=[[2]], structure="tied"),
            end=[0.2] * 3,
        ),
        HMM(
            [0.5, 0.5, 0],
            sparse.csr_array(0.8 * JUMPS),
            Gaussian([1, 2, 4], 2, structure="spherical"),
            end=[0.2] * 3,
        ),
    ],
)
def test_gradients_of_sparse_ending_and_frozen_parts(hmm, frozen):
    check_gradient(hmm, [[1, 3, None, 2, 6, 5, 1], [2, 2, 4]], frozen)


@pytest.mark.parametrize("kind", KINDS[2::3], ids=" ".join)
def test_models_come_back_from_files_and_pickles(kind, tmp_path):
    hmm = composed(*kind)
    for name in ("model.yinma", "model.json"):
        hmm.save(tmp_path / name)
        assert yinma.load(tmp_path / name) == hmm
    assert pickle.loads(pickle.dumps(hmm)) == HMM(**hmm.arguments()) == hmm
    assert ("Steps in a stay" in hmm.describe()) == ("stays" in kind[0])
    assert ("Log-odds" in hmm.describe()) == ("logistic" in kind[0])
    assert hmm.diagram().svg() and hmm.plot(table_of(9)).svg()


SAVED = {
    "hmm-logistic-hamilton-2": ("logistic", "hamilton", "stationary"),
    "hmm-duration-table-2": ("table of stays", "regression", "free"),
    "hmm-duration-family-2": ("poisson stays", "gaussian", "free"),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_models_still_open(name):
    saved, table = yinma.load(Path(__file__).parents[2] / "saved" / f"{name}.yinma"), table_of(5)
    wanted = np.logaddexp.reduce(enumerated(composed(*SAVED[name]), table)[1])
    assert saved.score(table) == pytest.approx(wanted)


@pytest.mark.parametrize("chain", ["logistic", "table of stays", "logistic and stays"])
def test_sampled_paths_come_as_often_as_they_should(chain):
    hmm, table, rng = (
        composed(chain, "gaussian", "stationary"),
        table_of(3),
        np.random.default_rng(0),
    )
    covariates = table[["z"]].to_numpy() if hmm.covariates else None
    drawn = [hmm.sample(3, covariates=covariates, seed=rng)[1] @ [9, 3, 1] for _ in range(2000)]
    wanted = np.exp(enumerated(hmm, table.assign(y=np.nan))[1])
    assert_allclose(np.bincount(drawn, minlength=27) / 2000, wanted, atol=0.025)


def test_a_stay_far_out_in_the_tail_is_exact():
    hmm = HMM([1, 0], [[0, 1], [1, 0]], np.eye(2), durations=Poisson([3, 1]))
    assert hmm.score([0] * 50 + [1]) == pytest.approx(stats.poisson.logpmf(49, 3))
    assert hmm.score([0] * 3000) > -np.inf
    assert_allclose(hmm.durations.sum(axis=1), 1)
    assert_allclose(hmm.stationary(), [4 / 6, 2 / 6])


def test_the_moves_grow_with_the_square_plus_the_longest_stay():
    n_states, longest = 10, 50
    jumps, stays = (1 - np.eye(n_states)) / 9, np.full((n_states, longest), 1 / longest)
    hmm = HMM(jumps[0], jumps, Poisson(np.ones(n_states)), durations=stays)
    assert parts_of(hmm).chain(None).n_moves <= 2 * (n_states**2 + n_states * longest)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"durations": STAYS}, "follow itself"),
        ({"transitions": JUMPS, "durations": STAYS[:2]}, "durations has shape"),
        ({"transitions": JUMPS, "durations": STAYS / 2}, "sums to 0.5"),
        ({"transitions": JUMPS, "durations": Poisson}, "parameters for each state"),
        ({"transitions": JUMPS / 2, "durations": STAYS, "end": [0.5] * 3}, "durations and end"),
        ({"start": "stationary", "transitions": np.eye(3)}, "many stationary"),
        ({"start": "stationary", "transitions": MOVES / 2, "end": [0.5] * 3}, "that ends"),
        ({"start": "steady"}, "'stationary'"),
        ({"transitions": LOGISTIC}, "have no labels"),
        ({"transitions": LOGISTIC, "columns": ["z"]}, "both observed and a covariate"),
        ({"transitions": LOGISTIC, "end": [0.5] * 3}, "have none"),
        ({"transitions": yinma.Logistic.on("z")}, "no parameters yet"),
    ],
)
def test_senseless_models_are_refused(changes, message):
    with pytest.raises(YinmaError, match=message):
        HMM(
            **{"start": [1, 0, 0], "transitions": MOVES, "emissions": FAMILIES["gaussian"]}
            | changes
        )


def test_calls_that_lack_something_say_what():
    hmm, table = composed("logistic", "hamilton", "stationary"), table_of(4)
    for call, message in [
        (lambda: hmm.sample(4), "covariates="),
        (lambda: hmm.sample(5, covariates=table), "4 entries for 5"),
        (lambda: hmm.forecast(table, 1, covariates={"x": [1]}), "'z'"),
        (lambda: hmm.score(table.assign(z=[1, 2, None, 3])), "column 'z' at step 2"),
        (lambda: hmm.explain(table), "no trellis"),
        (lambda: hmm.start, "no one start"),
        (hmm.stationary, "depend on covariates"),
    ]:
        with pytest.raises(YinmaError, match=message):
            call()
