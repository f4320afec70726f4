"""Published fits, from scratch. The figures are Stata's, EViews' and Zucchini and MacDonald's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from yinma import Logistic, Poisson, Regression, fit_unsupervised

HAMILTON = Regression.family(lags=4, demeaned=True, shared=["lag_coefficients", "variances"])
pytestmark = pytest.mark.parametrize("seed", range(3))


def read(name):
    return pd.read_csv(Path(__file__).parents[2] / "series" / f"{name}.csv")


def fitted(table, family, seed, n_states=2, **options):
    return fit_unsupervised(
        [table], n_states, family=family, start="stationary", seed=seed, **options
    )


def check(fit, name, values, errors, pick=np.ravel):
    assert_allclose(pick(fit.estimates()[name]), values, atol=3e-4)
    assert_allclose(pick(fit.standard_errors()[name]), errors, rtol=0.005)


def test_a_mean_for_each_state(seed):
    rates, stata = read("fedfunds"), read("fedfunds_stata_predictions")
    fit = fitted(rates, {"fedfunds": Regression.family(shared=["variances"])}, seed)
    assert fit.log_likelihood == pytest.approx(-508.63592, abs=1e-4)
    check(fit, "transitions", [0.98209, 0.94964], [0.01040, 0.02684], np.diag)
    check(fit, "intercepts", [3.70877, 9.55679], [0.17671, 0.29999])
    assert_allclose(fit.model.filter(rates)[:, 0], stata.const_f1, atol=2e-4)
    assert_allclose(fit.model.posterior(rates)[:, 0], stata.const_sm1, atol=2e-4)


def test_a_lag_for_each_state(seed):
    family = {"fedfunds": Regression.family(lags=1, shared=["variances"])}
    fit = fitted(read("fedfunds"), family, seed)
    assert fit.log_likelihood == pytest.approx(-264.71069, abs=1e-4)
    check(fit, "intercepts", [-0.09888, 0.72446], [0.11838, 0.28867])
    check(fit, "lag_coefficients", [1.06117, 0.76314], [0.01850, 0.03372])


def test_hamilton(seed):
    fit = fitted(read("hamilton_gnp"), {"rgnp": HAMILTON}, seed)
    assert fit.log_likelihood == pytest.approx(-181.26339, abs=1e-4)
    assert fit.converged and fit.n_parameters == 9
    check(fit, "transitions", [0.75467, 0.90409], [0.09652, 0.03774], np.diag)
    check(fit, "intercepts", [-0.35881, 1.16352], [0.26454, 0.07452])
    lags = [0.01349, -0.05752, -0.24698, -0.21292], [0.11999, 0.13766, 0.10691, 0.11053]
    check(fit, "lag_coefficients", *lags, lambda rows: rows[1])


def test_filardo(seed):
    table = read("filardo")
    table = table.assign(leading=table.dmdlleading.shift())[1:]
    fit = fitted(table, {"dlip": HAMILTON}, seed, transitions=Logistic.on(["leading"]))
    assert fit.log_likelihood == pytest.approx(-586.5718, abs=1e-3)
    check(fit, "intercepts", [-0.86589, 0.51730], [0.15303, 0.07714])
    moves = fit.model.transitions
    assert_allclose(moves.intercepts, [[0, -1.64939], [-4.35942, 0]], atol=2e-3)
    assert_allclose(moves.coefficients[..., 0], [[0, 0.99457], [-1.77021, 0]], atol=2e-3)


def test_earthquakes(seed):
    two, three = (fitted(read("earthquakes"), {"count": Poisson}, seed, n) for n in (2, 3))
    assert_allclose([two.log_likelihood, three.log_likelihood], [-342.3183, -329.4603], atol=1e-3)
    assert_allclose(three.model.emissions.rates, [13.146, 19.721, 29.714], atol=2e-3)
    assert np.isnan(three.standard_errors()["transitions"]).sum() == 1
