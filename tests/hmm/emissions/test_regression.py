"""Switching regressions: their sums, their arguments and their awkward data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from yinma import HMM, Regression, YinmaError, fit_unsupervised
from yinma.hmm.emissions.regression_terms import CrossProducts

STATES = np.repeat([0, 1] * 5, 30)
NOISE, X = np.random.default_rng(0).normal(size=(2, len(STATES)))


def test_the_sums_of_blocks_give_the_weighted_squares():
    rng = np.random.default_rng(0)
    terms, weights, forms = rng.normal(5, 1, (40, 4)), rng.random((40, 3)), rng.normal(size=(3, 4))
    terms[:, -1], terms[7, 0] = 1, np.nan
    blocks = [
        CrossProducts.of(terms[own, :1], terms[own, 1:-1], weights[own])
        for own in (slice(0), slice(25), slice(25, None))
    ]
    wanted = np.nansum(weights * (terms @ forms.T) ** 2, axis=0)
    assert_allclose((blocks[0] + blocks[1] + blocks[2]).squares(forms), wanted)


def test_states_far_apart_keep_their_variances():
    fit = fit_unsupervised([NOISE + 1e9 * STATES], 2, family=Regression)
    wanted = [NOISE[state == STATES].var() for state in (0, 1)]
    assert_allclose(fit.model.emissions.variances, wanted, rtol=1e-5)


def test_a_far_value_that_a_covariate_explains_is_kept():
    event = np.arange(len(STATES)) == 77
    table = pd.DataFrame({"y": NOISE + 4 * STATES + 1e4 * event, "event": event})
    fit = fit_unsupervised([table], 2, family=Regression.family("event", shared="coefficients"))
    assert not fit.outliers
    assert_allclose(fit.model.emissions.coefficients, 1e4, atol=4)


def test_a_far_value_that_nothing_explains_counts_as_missing():
    table = pd.DataFrame({"y": NOISE + 4 * STATES + 1e6 * (np.arange(len(X)) == 77), "x": X})
    with pytest.warns(RuntimeWarning, match="Wild values"):
        fit = fit_unsupervised([table], 2, family=Regression.family("x"))
    assert fit.outliers == ((0, 77),)
    assert_allclose(fit.model.emissions.intercepts, [0, 4], atol=0.3)


@pytest.mark.parametrize("level", [1e3, 1e5])
def test_the_errors_of_lags_do_not_depend_on_the_level(level):
    series, family = NOISE + 4 * STATES, Regression.family(lags=1)
    near, far = (fit_unsupervised([series + each], 2, family=family) for each in (0, level))
    errors = (np.sort(fit.standard_errors()["lag_coefficients"], axis=None) for fit in (near, far))
    assert_allclose(*errors, rtol=2e-3)


def test_labels_align_the_coefficients():
    slopes = {"b": {"v": 4, "u": 3}, "a": {"u": 1, "v": 2}}
    family = Regression({"a": 0, "b": 1}, 1, coefficients=slopes, covariates=["u", "v"])
    hmm = HMM([1, 0], np.eye(2), family, states=["b", "a"], columns=["y"])
    assert hmm.emissions.coefficients.tolist() == [[3, 4], [1, 2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coefficients": [[1], [2]]}, "label in covariates"),
        ({"covariates": ["x"]}, "coefficients has shape"),
        ({"lag_coefficients": [[1], [2], [3]]}, "lag_coefficients has shape"),
        ({"lag_coefficients": [np.nan]}, "finite"),
        ({"shared": ["intercepts"]}, "equal in all states"),
        ({"shared": ["variance"]}, "variances"),
        ({"lag_coefficients": np.zeros(40), "demeaned": True}, "over the limit"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(YinmaError, match=message):
        Regression([0, 1], 1, **options)
