"""Each family works with each kind of chain, through every part of the library."""

import pickle
from functools import cache
from pathlib import Path
from typing import NamedTuple

import dask.bag
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import yinma
from tests.command import invoke, run
from yinma import cluster
from yinma.hmm import FAMILIES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
STATES = np.array(["a", "b", "c"])
LENGTH = 120


class Case(NamedTuple):
    """A family, its options on the command line, and a way to draw its columns along a path."""

    family: object
    options: str
    draw: object


def plain(name, draw):
    return Case(FAMILIES[name], f"--family {name}", draw)


def level(rng, s, x):
    return rng.normal(4.0 * s)


def autoregressive(rng, s, x):
    noise = rng.normal(size=len(s))
    return 5.0 * s + noise + 0.5 * np.roll(noise, 1)


CASES = {
    "categorical": plain(
        "categorical", lambda r, s, x: STATES[(s + (r.random(s.shape) < 0.1)) % 3]
    ),
    "gaussian": plain("gaussian", level),
    "gaussian-mixture": plain(
        "gaussian-mixture", lambda r, s, x: r.normal(8 * s + r.choice([0, 3], len(s)), 0.5)
    ),
    "poisson": plain("poisson", lambda r, s, x: r.poisson(1 + 10 * s**2)),
    "multinomial": plain("multinomial", lambda r, s, x: r.multinomial(6, 0.1 + 0.7 * np.eye(3)[s])),
    "bernoulli": plain("bernoulli", lambda r, s, x: r.binomial(1, 0.05 + 0.9 * np.eye(3)[s])),
    "gamma": plain("gamma", lambda r, s, x: r.gamma(8, 4.0**s) * (r.random(len(s)) > 0.05)),
    "log-normal": plain("log-normal", lambda r, s, x: r.lognormal(2 * s, 0.5)),
    "von-mises": plain("von-mises", lambda r, s, x: r.vonmises(2.1 * s, 5)),
    "student-t": plain("student-t", lambda r, s, x: 6 * s + r.standard_t(3, len(s))),
    "negative-binomial": plain(
        "negative-binomial", lambda r, s, x: r.negative_binomial(8, 1 / (1.2 + 2 * s**3))
    ),
    "regression": Case(
        yinma.Regression.family(on=["x"]),
        "--regressor x",
        lambda r, s, x: r.normal(5 * s + (s - 1) * x),
    ),
    "autoregression": Case(yinma.Regression.family(lags=1), "--lags 1", autoregressive),
    "hamilton": Case(
        yinma.Regression.family(lags=1, demeaned=True, shared=["variances"]),
        "--lags 1 --demeaned --shared variances",
        autoregressive,
    ),
    "full": Case(
        yinma.Gaussian.family(structure="full"),
        "--family gaussian --structure full",
        lambda r, s, x: r.normal(size=(len(s), 2)) @ [[1, 0.5], [0, 1]] + 4 * s[:, None],
    ),
    "independent": Case(
        [yinma.Regression.family(on=["x"], lags=1), yinma.Categorical, yinma.Poisson],
        "--family regression --family categorical --family poisson --regressor x --lags 1",
        lambda r, s, x: list(
            zip(level(r, s, x) + x, r.choice(["u", "v"], len(s)), r.poisson(1 + s), strict=True)
        ),
    ),
}
CHAINS = {
    "plain": ({}, ""),
    "stationary": ({"start": "stationary"}, "--start stationary"),
    "logistic": ({"transitions": yinma.Logistic.on(["z"])}, "--covariate z"),
    "durations": ({"durations": yinma.Poisson}, "--durations poisson"),
    "all": (
        {
            "start": "stationary",
            "transitions": yinma.Logistic.on(["z"]),
            "durations": yinma.NegativeBinomial,
        },
        "--start stationary --covariate z --durations negative-binomial",
    ),
}
every_pair = pytest.mark.parametrize(("name", "chain"), [(f, c) for f in CASES for c in CHAINS])


@cache
def table_of(name):
    """Two sequences in one long table, with gaps. `known` has every fourth row's state."""
    rng, n_rows = np.random.default_rng(0), 2 * LENGTH
    path = (rng.integers(1, 3, n_rows).cumsum() % 3).repeat(1 + rng.poisson(5, n_rows))[:n_rows]
    x, z = rng.normal(size=(2, n_rows))
    observed = pd.DataFrame(CASES[name].draw(rng, path, x)).add_prefix("y")
    observed = observed.mask(np.broadcast_to(rng.random((n_rows, 1)) < 0.04, observed.shape))
    known = np.where(np.arange(n_rows) % 4, None, STATES[path])
    ids = np.repeat(["first", "second"], LENGTH)
    return observed.assign(id=ids, x=x, z=z, truth=STATES[path], known=known)


def columns_of(name):
    return [label for label in table_of(name) if label.startswith("y")]


def settings_of(name, chain):
    family, labels = CASES[name].family, columns_of(name)
    if isinstance(family, list):
        return {"family": dict(zip(labels, family, strict=True)), **CHAINS[chain][0]}
    return {"family": {tuple(labels) if labels[1:] else "y0": family}, **CHAINS[chain][0]}


@cache
def counted(name, chain):
    return yinma.fit_supervised(table_of(name), "truth", by="id", **settings_of(name, chain))


def test_no_family_is_left_out():
    own = {name for name, kind in FAMILIES.items() if kind.__module__.startswith("yinma.")}
    assert own <= set(CASES)


@every_pair
def test_inference_agrees_with_itself(name, chain):
    hmm, table = counted(name, chain), table_of(name)
    first = table[:LENGTH]
    path, posterior = hmm.decode(first), hmm.posterior(first)
    assert np.mean(path.states == first.truth) > 0.85
    assert path.log_prob <= hmm.score(first) < np.inf
    assert path.log_prob == pytest.approx(hmm.score(first, known=path.states))
    assert hmm.nbest(first, 2)[0].states == path.states != hmm.nbest(first, 2)[1].states
    assert hmm.decode_many(table, by="id")[0].states == path.states
    each = [hmm.score(first), hmm.score(table[LENGTH:])]
    assert_allclose(hmm.score_many(table, by="id"), each)
    assert_allclose(posterior[-1], hmm.filter(first)[-1], atol=1e-9)
    pinned = [None] * 50 + ["b"] + [None] * (LENGTH - 51)
    assert_allclose(np.exp(hmm.score(first, known=pinned) - each[0]), posterior[50, 1], atol=1e-9)

    stream = hmm.stream()
    streamed = stream.push(first[:1]) + stream.push(first[1:47]) + stream.push(first[47:])
    assert stream.log_likelihood == pytest.approx(each[0])
    assert_allclose(stream.probabilities, posterior[-1], atol=1e-9)
    assert streamed + stream.finish() == path.states
    drawn = hmm.sample_paths(first, 400, seed=0)
    assert_allclose(np.eye(3)[drawn].mean(axis=0), posterior, atol=0.12)


@every_pair
def test_samples_and_predictions_follow_the_model(name, chain):
    hmm, first = counted(name, chain), table_of(name)[:LENGTH]
    future = {"covariates": first} if hmm.covariates else {}
    observations, states = hmm.sample(LENGTH, seed=0, **future)
    sampled = first.copy()
    sampled[columns_of(name)] = pd.DataFrame(observations).infer_objects()
    assert np.mean(np.array(hmm.decode(sampled).states) == states) > 0.8
    assert_allclose(hmm.forecast(first, LENGTH, **future).sum(axis=1), 1)
    hmm.forecast_observations(first, LENGTH, **future)
    densities = hmm.one_step_ahead(first).log_density(first[columns_of(name)])
    assert np.nansum(densities) == pytest.approx(hmm.score(first))
    if name not in ("categorical", "multinomial", "bernoulli", "independent"):
        assert 0.7 < np.nanstd(hmm.residuals(first)) < 1.3


@every_pair
def test_baum_welch_with_known_states(name, chain):
    table = table_of(name)
    fit = yinma.fit_unsupervised(
        table, 3, by="id", known="known", restarts=1, max_iter=30, **settings_of(name, chain)
    )
    assert (np.diff(fit.history) > -1e-6).all()
    halves = table[:LENGTH], table[LENGTH:]
    total = sum(fit.model.score(half, known=half.known) for half in halves)
    assert not fit.outliers and fit.log_likelihood == pytest.approx(total)
    assert np.mean(fit.model.decode(halves[0]).states == halves[0].truth) > 0.85
    errors = np.concatenate([each.ravel() for each in fit.standard_errors().values()])
    assert np.nanmin(errors) >= 0 and "AIC" in str(fit.summary())


@every_pair
def test_files_and_commands_give_the_same_model(name, chain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hmm, table = counted(name, chain), table_of(name)
    for file in ("model.yinma", "model.json"):
        hmm.save(file)
        assert_allclose(yinma.load(file).score_many(table, by="id"), hmm.score_many(table, by="id"))
    assert pickle.loads(pickle.dumps(hmm)) == yinma.HMM(**hmm.arguments()) == hmm
    assert hmm.describe().strip() in run("inspect", "model.json")
    assert "<svg" in hmm.diagram().svg() and "<svg" in hmm.plot(table[:LENGTH]).svg()

    table.to_csv("table.csv", index=False)
    fields = [word for label in columns_of(name) for word in ("--field", label)]
    options = [*fields, *CASES[name].options.split(), *CHAINS[chain][1].split()]
    training = ["train", "hmm", "table.csv", "--by", "id", "--labels", "truth", *options]
    assert (result := invoke([*training, "-o", "again.json"], None)).exit_code == 0, result.stderr
    assert_allclose(
        yinma.load("again.json").score_many(table, by="id"), hmm.score_many(table, by="id"), 1e-6
    )
    expected = [state for path in hmm.decode_many(table, by="id") for state in path.states]
    assert run("decode", "model.json", "table.csv", "--by", "id").split() == ["state", *expected]


RING = np.array([[0.8, 0.2, 0], [0, 0.8, 0.2], [0.2, 0, 0.8]])
BY_HAND = {
    "sparse": {"transitions": csr_array(RING)},
    "end": {"transitions": 0.99 * RING, "end": [0.01] * 3},
    "table of stays": {"transitions": (1 - np.eye(3)) / 2, "durations": np.full((3, 15), 1 / 15)},
    "sparse stays": {
        "start": "stationary",
        "transitions": csr_array(np.roll(np.eye(3), 1, axis=1)),
        "durations": yinma.Poisson([4, 4, 4]),
    },
}


@pytest.mark.parametrize("chain", BY_HAND)
@pytest.mark.parametrize("name", CASES)
def test_a_chain_built_by_hand_trains_and_saves(name, chain, tmp_path):
    table = table_of(name)
    initial = yinma.HMM(**counted(name, "plain").arguments() | BY_HAND[chain])
    fit = yinma.fit_unsupervised(table, by="id", initial=initial, max_iter=3, outliers="keep")
    assert fit.log_likelihood > initial.score_many(table, by="id").sum()
    fit.model.save(tmp_path / "model.json")
    hmm, first = yinma.load(tmp_path / "model.json"), table[:LENGTH]
    assert hmm.score_many(table, by="id").sum() == pytest.approx(fit.log_likelihood)
    stream = hmm.stream()
    assert stream.push(first) + stream.finish() == hmm.decode(first).states
    future = {"covariates": first} if hmm.covariates else {}
    assert len(hmm.sample(LENGTH, seed=0, **future)[0]) == LENGTH
    assert hmm.sample_paths(first, 2, seed=0).shape == (2, LENGTH)
    assert all(state in hmm.describe() for state in STATES)


@pytest.mark.parametrize("chain", ["plain", "all"])
@pytest.mark.parametrize("name", [name for name in CASES if name != "multinomial"])
def test_single_cells_and_whole_sequences_may_be_missing(name, chain):
    hmm, table = counted(name, chain), table_of(name).copy()
    table["y0"] = table.y0.mask(np.arange(len(table)) % 9 == 0)
    table.loc[LENGTH:, columns_of(name)] = None
    assert hmm.score_many(table, by="id")[1] == pytest.approx(0, abs=1e-9)
    fit = yinma.fit_unsupervised(table, by="id", initial=hmm, max_iter=3, outliers="keep")
    assert fit.log_likelihood == pytest.approx(fit.model.score(table[:LENGTH]))
    assert fit.log_likelihood > hmm.score(table[:LENGTH])


@pytest.fixture(scope="module")
def client():
    local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with Client(processes=False, n_workers=2, threads_per_worker=1, **local) as client:
        yield client


@pytest.mark.parametrize(
    ("name", "chain"),
    [
        ("gamma", "logistic"),
        ("hamilton", "stationary"),
        ("bernoulli", "durations"),
        ("independent", "all"),
    ],
)
def test_a_cluster_gives_the_fit_of_one_machine(name, chain, client):
    halves = [table_of(name)[:LENGTH], table_of(name)[LENGTH:]]
    settings = settings_of(name, chain) | {"restarts": 1, "max_iter": 8}
    here = yinma.fit_unsupervised(halves, 3, **settings)
    there = cluster.fit_unsupervised(client, dask.bag.from_sequence(halves, 1), 3, **settings)
    assert there.log_likelihood == pytest.approx(here.log_likelihood)
    assert_allclose(there.model.score_many(halves), here.model.score_many(halves), 1e-6)


def test_the_commands_options_reach_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = table_of("autoregression")
    Path("plain").write_text(" ".join(map(str, table.y0)))
    Path("labelled").write_text(" ".join(map("{}/{}".format, table.y0, table.truth)))
    kind = ["--lags", 1, "--start", "stationary", "--durations", "poisson"]
    for corpus in (["labelled"], ["plain", "--states", 3, "--restarts", 1, "--summary"]):
        command = ["train", "hmm", *corpus, *kind]
        here = run(*command, "-o", "here.json")
        there = run(*command, "-o", "there.json", "--scheduler", client.scheduler.address)
        assert here == there
        assert run("inspect", "here.json").replace("here", "there") == run("inspect", "there.json")
