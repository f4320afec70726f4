"""Fits with covariates, durations and a stationary start, and their standard errors."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from tests.hmm.composed import KINDS, composed, table_of
from yinma import (
    HMM,
    Bernoulli,
    Categorical,
    Gaussian,
    Logistic,
    NegativeBinomial,
    Poisson,
    Regression,
    YinmaError,
    fit_supervised,
    fit_unsupervised,
)

MOVES = Logistic([[0, -2], [-1.5, 0]], [[0, 1], [-1, 0]], covariates=["z"])
LINES = Regression(
    [0, 3], [1, 0.5], coefficients=[[1], [-1]], lag_coefficients=[0.3], covariates=["x"]
)
TRUTH = HMM("stationary", MOVES, LINES, columns=["y"])
KIND = {
    "family": {"y": Regression.family(["x"], 1)},
    "transitions": Logistic.on(["z"]),
    "start": "stationary",
}


def simulated(hmm, n_steps, seed=0):
    table = table_of(n_steps, seed)
    drawn, states = hmm.sample(
        n_steps, covariates=table if hmm.covariates else None, seed=seed + 99
    )
    table[list(hmm.columns)] = np.reshape(drawn, (n_steps, -1))
    return table.assign(state=states, id=f"s{seed}")


@pytest.fixture(scope="module")
def long():
    return pd.concat([simulated(TRUTH, 100, seed) for seed in range(5)], ignore_index=True)


@pytest.fixture(scope="module")
def fit(long):
    return fit_unsupervised(long, 2, by="id", **KIND)


def test_a_fit_finds_the_truth_within_its_errors(fit, long):
    truth = {
        "transitions.intercepts": MOVES.intercepts,
        "transitions.coefficients": MOVES.coefficients,
    }
    truth |= {name: getattr(LINES, name) for name in LINES.parameter_names}
    assert list(fit.standard_errors()) == list(truth)
    for name, (lower, upper) in fit.intervals(0.999).items():
        assert lower.shape == truth[name].shape
        assert not ((truth[name] < lower) | (truth[name] > upper)).any()
        assert np.isfinite(lower).sum() == 2
    assert fit.log_likelihood == pytest.approx(fit.model.score_many(long, by="id").sum())
    assert fit.converged and (np.diff(fit.history) > -1e-9).all()
    assert "0 -> 1, z" in fit.summary() and "1, lag 1" in fit.summary()


@pytest.mark.parametrize(
    "form",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda t: t.sort_values("id", key=lambda ids: ids.index % 100, kind="stable"),
    ],
)
def test_any_long_table_gives_the_same_fit(form, fit, long):
    assert fit_unsupervised(form(long), 2, by="id", **KIND).model == fit.model


def test_units_and_origins_change_nothing(fit, long):
    moved = long.assign(x=long.x * 1e-6, z=long.z * 1e3 + 2e6, y=long.y * 1e4 + 1e7)
    other = fit_unsupervised(moved, 2, by="id", **KIND)
    assert other.log_likelihood + 495 * np.log(1e4) == pytest.approx(fit.log_likelihood, abs=1e-3)
    factors = {"coefficients": 1e10, "transitions.coefficients": 1e-3, "lag_coefficients": 1}
    for name, factor in factors.items():
        errors = [np.sort(each.standard_errors()[name], axis=None) for each in (other, fit)]
        assert_allclose(errors[0], errors[1] * factor, rtol=0.01)


def test_labels_give_least_squares_and_the_fit_with_known_states(long):
    hmm = fit_supervised(long, "state", by="id", smoothing=0, **KIND)
    rows = long.assign(lag=long.groupby("id").y.shift(), one=1).dropna().query("state == 1")
    wanted = np.linalg.lstsq(rows[["one", "x", "lag"]], rows.y)[0]
    found = hmm.emissions
    assert_allclose(
        [found.intercepts[1], *found.coefficients[1], *found.lag_coefficients[1]], wanted
    )
    known = fit_unsupervised(long, 2, by="id", known=long.state, **KIND).model
    assert_allclose(hmm.transitions.coefficients, known.transitions.coefficients, atol=1e-3)


@pytest.mark.parametrize("kind", KINDS[1::3], ids=" ".join)
def test_any_model_goes_on_to_a_maximum(kind):
    hmm = composed(*kind)
    table = simulated(hmm, 300)
    table.loc[[7, 100], "y"] = np.nan
    known = [[state if step % 3 else None for step, state in enumerate(table.state)]]
    fit = fit_unsupervised([table], initial=hmm, known=known)
    again = fit_unsupervised([table], initial=fit.model, known=known)
    assert fit.converged and fit.log_likelihood > hmm.score(table, known=known[0])
    assert again.log_likelihood == pytest.approx(fit.log_likelihood, abs=0.01)
    assert "variances" in fit.summary()


def test_hamiltons_form_with_labels():
    truth = composed("matrix", "hamilton", "free")
    family = {"y": Regression.family(["x"], 2, demeaned=True)}
    found = fit_supervised([simulated(truth, 6000)], "state", family=family).emissions
    for name in found.parameter_names:
        assert_allclose(getattr(found, name), getattr(truth.emissions, name), atol=0.15)


@pytest.mark.parametrize("stays", [Poisson([4, 9]), NegativeBinomial([4, 9], [3, 6])])
def test_durations_are_found_with_and_without_labels(stays):
    truth = HMM([1, 0], [[0, 1], [1, 0]], Gaussian([0, 2], 1), durations=stays, columns=["y"])
    table, kind = simulated(truth, 1500), {"family": {"y": Gaussian}, "durations": type(stays)}
    fit = fit_unsupervised([table], 2, **kind)
    assert fit.log_likelihood > truth.score(table)
    assert fit.aic < fit_unsupervised([table], 2, family=kind["family"]).aic
    assert np.isfinite(fit.standard_errors()[f"durations.{stays.parameter_names[0]}"]).all()
    for hmm in (fit.model, fit_supervised([table], "state", **kind)):
        assert_allclose(hmm.durations @ np.arange(hmm.durations.shape[1]), [4, 9], rtol=0.2)


def test_symbols_take_the_chains_options_too(long):
    table = long.assign(c=np.where(long.y > 2, "high", "low"))[["id", "c", "z", "state"]]
    kind = {"by": "id", "transitions": Logistic.on("z"), "start": "stationary"}
    for hmm in (
        fit_supervised(table, "state", **kind),
        fit_unsupervised(table.drop(columns="state"), 2, **kind).model,
    ):
        assert (hmm.columns, hmm.covariates, hmm.symbols) == (("c",), ("z",), ("high", "low"))
        assert np.abs(hmm.transitions.coefficients).sum() > 1


def test_columns_are_named_in_the_errors(long):
    table = long.assign(a=long.x > 0, b=long.y > 2)
    fit = fit_unsupervised(
        table,
        2,
        by="id",
        family={"y": Gaussian, ("a", "b"): Bernoulli, "c": Categorical},
        restarts=1,
    )
    shapes = {name: errors.shape for name, errors in fit.standard_errors().items()}
    assert shapes == {
        "start": (2,),
        "transitions": (2, 2),
        "y.means": (2,),
        "y.variances": (2,),
        "a,b.probabilities": (2, 2),
        "c.probabilities": (2, 2),
    }


def test_with_clear_states_the_errors_are_the_textbooks():
    rng = np.random.default_rng(0)
    states = np.repeat([0, 1] * 10, [30, 10] * 10)
    fit = fit_unsupervised([rng.normal(100 * states)], 2, family=Gaussian)
    errors, variances = fit.standard_errors(), fit.model.emissions.variances
    assert_allclose(errors["means"], np.sqrt(variances / [300, 100]), rtol=1e-3)
    assert_allclose(errors["variances"], variances * np.sqrt([2 / 300, 2 / 100]), rtol=1e-3)
    assert_allclose(errors["transitions"][0], np.sqrt(1 / 30 * 29 / 30 / 300), rtol=1e-3)
    assert np.isnan(errors["start"]).all()


def test_a_variance_stays_above_its_floor_and_has_no_error_there(long):
    fit = fit_unsupervised(long, 2, by="id", min_variance=0.8, **KIND)
    assert fit.model.emissions.variances[1] == pytest.approx(0.8) and fit.converged
    assert np.isnan(fit.standard_errors()["variances"]).tolist() == [False, True]


def test_frozen_parameters_stay_and_have_no_errors(long):
    fit = fit_unsupervised(long, initial=TRUTH, by="id", frozen=["transitions", "coefficients"])
    assert fit.model.transitions == MOVES
    assert_allclose(fit.model.emissions.coefficients, LINES.coefficients)
    assert list(fit.standard_errors()) == ["intercepts", "lag_coefficients", "variances"]


def test_errors_survive_a_pickle_but_not_changed_data():
    series = np.random.default_rng(0).normal(np.repeat([0, 4] * 5, 20))
    first, second = (fit_unsupervised(series, 2, family=Gaussian, lengths=[200]) for _ in "12")
    assert pickle.loads(pickle.dumps(first)).summary() == first.summary()
    series += 1
    with pytest.raises(YinmaError, match="data have changed"):
        second.standard_errors()


def test_symbols_that_were_overwritten_never_reach_a_kernel():
    symbols = np.repeat([0, 1] * 5, 20)
    fit = fit_unsupervised(symbols, 2, lengths=[200], restarts=1)
    symbols[:] = 10**9
    with pytest.raises(YinmaError, match="data have changed"):
        fit.standard_errors()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"z": 3.7}, {}, "'z' of the transitions is constant"),
        ({"x": 0}, {}, "'x' of the emissions is constant"),
        (
            {"w": lambda t: 2 * t.z + 1},
            {"transitions": Logistic.on(["x", "z", "w"])},
            "'w' of the transitions is collinear with 'z'\\.",
        ),
        (
            {"x": lambda t: t.y.shift().fillna(0)},
            {},
            "lag 1 of the emissions is collinear with 'x'",
        ),
        ({"z": lambda t: t.z.where(t.index != 103)}, {}, "column 'z' at step 3 of sequence 's1'"),
        ({"id": lambda t: t.id.where(t.index != 7)}, {}, "'id' is missing in row 7"),
        ({}, {"transitions": Logistic.on("heat")}, "without the model's 'heat'"),
        ({}, {"by": "ID"}, "by is 'ID'"),
        ({}, {"lengths": [500]}, "by and lengths"),
        ({}, {"end": True}, "no end probabilities"),
        ({}, {"durations": Poisson}, "no choice of the next"),
        ({}, {"durations": Gaussian}, "NegativeBinomial or"),
        ({}, {"transitions": MOVES}, "Logistic.on"),
    ],
)
def test_both_trainers_name_what_is_wrong(columns, options, message, long):
    table, options = long.assign(**columns), KIND | {"by": "id"} | options
    with pytest.raises(YinmaError, match=message):
        fit_unsupervised(table, 2, **options)
    with pytest.raises(YinmaError, match=message):
        fit_supervised(table, "state", **options)


def test_a_cluster_gives_the_same_fit_and_errors(fit, long):
    import dask.bag
    from dask.distributed import Client

    from yinma import cluster

    tables = [table for _, table in long.groupby("id")]
    pairs = [
        list(zip(t[["y", "x", "z"]].to_numpy().tolist(), t.state, strict=True)) for t in tables
    ]
    local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with Client(processes=False, **local) as client:
        bag = dask.bag.from_sequence(tables, npartitions=2)
        remote = cluster.fit_unsupervised(client, bag, 2, restarts=1, **KIND)
        errors = remote.standard_errors()
        counted = cluster.fit_supervised(
            client, dask.bag.from_sequence(pairs, npartitions=2), **KIND
        )
    assert remote.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-4)
    assert_allclose(errors["coefficients"], fit.standard_errors()["coefficients"], rtol=1e-3)
    here = fit_supervised(long, "state", by="id", **KIND)
    assert counted.score(tables[0]) == pytest.approx(here.score(tables[0]), abs=1e-3)
