"""Predictions, residuals, posterior paths and the online filter, by enumeration and sampling."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import yinma
from tests.hmm.models import EISNER, FAMILIES, FEVER, START, STICKY, SYMPTOMS, model_of
from yinma import HMM, Gaussian, Independent, Logistic, Poisson, Regression, YinmaError

MOVES = Logistic([[0, -1], [-0.5, 0]], [[0, 1], [-2, 0]], covariates=["z"])
STAYS = np.array([[0.2, 0.5, 0.3], [0.6, 0.3, 0.1]])
CHAINS = {
    "fixed": {"start": START, "transitions": STICKY},
    "logistic": {"start": "stationary", "transitions": MOVES},
    "durations": {"start": START, "transitions": [[0, 1], [1, 0]], "durations": STAYS},
}
_TERMS = {
    "coefficients": [[1], [-0.5]],
    "lag_coefficients": [[0.5, -0.3], [0.9, 0.2]],
    "covariates": ["x"],
}
EMITTERS = {
    "gaussian": Gaussian([0, 2], [1, 0.5]),
    "regression": Regression([0, 2], [1, 0.5], **_TERMS),
    "hamilton": Regression([0, 2], [1, 0.5], **_TERMS, demeaned=True),
}
TABLE = pd.DataFrame(np.random.default_rng(0).normal(0.5, 1, (7, 3)), columns=["y", "x", "z"])
COMBINATIONS = pytest.mark.parametrize(("chain", "emitter"), list(product(CHAINS, EMITTERS)))


def model(chain, emitter):
    return HMM(**CHAINS[chain], emissions=EMITTERS[emitter], columns=["y"])


def prior_of(chain, path):
    if chain == "durations":
        runs = np.diff(np.flatnonzero(np.diff(path, prepend=-1, append=-1)))
        if runs.max() > 3:
            return 0
        states = (path[0] + np.arange(len(runs))) % 2
        last = STAYS[states[-1], runs[-1] - 1 :].sum()
        return START[path[0]] * STAYS[states[:-1], runs[:-1] - 1].prod() * last
    matrices = MOVES.matrices(TABLE) if chain == "logistic" else np.array([STICKY] * len(path))
    start = START if chain == "fixed" else np.linalg.matrix_power(matrices[0], 200)[0]
    return start[path[0]] * matrices[np.arange(1, len(path)), path[:-1], path[1:]].prod()


def enumerated(chain, emitter, n_seen, n_steps):
    """Each path's probability jointly with the steps seen, and its last step's distribution."""
    family, rows = EMITTERS[emitter], []
    for path in map(np.array, product(range(2), repeat=n_steps)):
        weight, deviations = prior_of(chain, path), np.sqrt(family.variances[path])
        if emitter == "gaussian":
            levels, slopes, first = family.means[path], np.zeros((n_steps, 2)), 0
        else:
            levels = (
                family.intercepts[path] + family.coefficients[path, 0] * TABLE.x.values[:n_steps]
            )
            slopes, first = family.lag_coefficients[path], 2
        # Each value as a constant, and its loadings on the shocks that are not seen.
        values, loadings = TABLE.y.to_numpy().copy(), np.zeros((len(TABLE), n_steps))
        for t in range(first, n_steps):
            lags = [t - 1, t - 2] if first else [0, 0]
            mean = levels[t] + slopes[t] @ (values[lags] - levels[lags] * (emitter == "hamilton"))
            if t < n_seen:
                weight *= np.exp(-(((values[t] - mean) / deviations[t]) ** 2) / 2)
                weight /= deviations[t] * np.sqrt(2 * np.pi)
            else:
                values[t], loadings[t] = mean, slopes[t] @ loadings[lags]
                loadings[t, t] = deviations[t]
        rows.append([weight, values[n_steps - 1], np.linalg.norm(loadings[n_steps - 1])])
    return np.array(rows).T


def assert_is_mixture(prediction, step, weights, means, deviations):
    weights, normal = weights / weights.sum(), stats.norm(means, deviations)
    mean = weights @ means
    assert_allclose(prediction.mean[step], mean)
    assert_allclose(prediction.variance[step], weights @ (deviations**2 + (means - mean) ** 2))
    assert_allclose(prediction.log_density(0.7)[step], np.log(weights @ normal.pdf(0.7)))
    assert_allclose(prediction.cdf(0.7)[step], weights @ normal.cdf(0.7))
    for level, values in zip([0.1, 0.999], prediction.quantile([0.1, 0.999]), strict=True):
        assert_allclose(weights @ normal.cdf(values[step]), level)
    assert_allclose(prediction.state_probabilities[step], weights.reshape(-1, 2).sum(axis=0))


@COMBINATIONS
def test_predictions_agree_with_enumeration(chain, emitter):
    hmm = model(chain, emitter)
    prediction, residuals = hmm.one_step_ahead(TABLE), hmm.residuals(TABLE)
    for step in (0 if emitter == "gaussian" else 2, 5):
        weights, means, deviations = enumerated(chain, emitter, step, step + 1)
        assert_is_mixture(prediction, step, weights, means, deviations)
        below = weights @ stats.norm.cdf(TABLE.y[step], means, deviations) / weights.sum()
        assert_allclose(residuals[step], stats.norm.ppf(below))
    lacks_lags = np.arange(7) < hmm.emissions.n_lags
    for values in (prediction.mean, prediction.quantile(0.5), residuals):
        assert_array_equal(np.isnan(values), lacks_lags)
    assert_allclose(prediction.log_density(TABLE).sum(), hmm.score(TABLE))

    for n_steps in (1, 4):
        future = TABLE[3 : 3 + n_steps] if hmm.covariates else None
        ahead = hmm.forecast_observations(TABLE[:3], n_steps, covariates=future)
        assert_is_mixture(ahead, -1, *enumerated(chain, emitter, 3, 3 + n_steps))


@COMBINATIONS
def test_paths_and_the_online_filter_agree_with_enumeration(chain, emitter):
    hmm, weights = model(chain, emitter), enumerated(chain, emitter, 5, 5)[0]
    paths = hmm.sample_paths(TABLE[:5], 40_000, seed=0)
    shares = np.bincount(paths @ 2 ** np.arange(5)[::-1], minlength=32) / len(paths)
    assert_allclose(shares, weights / weights.sum(), atol=0.01)
    assert not shares[weights == 0].any()
    stream = hmm.stream()
    assert stream.probabilities is None and stream.log_likelihood == 0
    for begin, end in ((0, 1), (1, 1), (1, 3), (3, 4), (4, 5)):
        stream.push(TABLE[begin:end])
        if end != 4:
            assert_allclose(stream.probabilities, hmm.filter(TABLE)[end - 1])
    assert_allclose(stream.log_likelihood, np.log(weights.sum()))


@COMBINATIONS
def test_a_long_table_keeps_the_order_of_its_rows(chain, emitter):
    hmm, names = model(chain, emitter), np.array(list("abaabba"))
    residuals = hmm.residuals(TABLE.assign(name=names), by="name")
    for name in "ab":
        assert_allclose(residuals[names == name], hmm.residuals(TABLE[names == name]))


def test_merged_components_keep_the_moments_and_nearly_the_quantiles(monkeypatch):
    hmm = HMM(
        START, STICKY, Regression([0, 2], [1, 0.2], lag_coefficients=_TERMS["lag_coefficients"])
    )
    merged = hmm.forecast_observations([1, 2], 15)
    monkeypatch.setattr("yinma.hmm.lagged_forecast._MOST_COMPONENTS", 2**16)
    exact = hmm.forecast_observations([1, 2], 15)
    assert_allclose([merged.mean, merged.variance], [exact.mean, exact.variance])
    for level in (0.01, 0.5, 0.99):
        assert_allclose(exact.cdf(merged.quantile(level)), level, atol=1e-3)


def test_lags_and_other_columns_are_forecast_jointly():
    lagged = Regression([0, 2], 1, lag_coefficients=[0.5], demeaned=True)
    hmm = HMM(START, STICKY, Independent([lagged, Poisson([1, 6]), lagged]))
    rows, last = [[1, 2, 0], [0.5, 4, 2]], [1.5, 3, 1]
    assert_allclose(
        hmm.forecast_observations(rows, 2).log_density([last, None]),
        [hmm.score([*rows, last]) - hmm.score(rows), 0],
        atol=1e-12,
    )
    with pytest.raises(YinmaError, match="lacks one of its last 1 steps"):
        hmm.forecast_observations([*rows, None], 2)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_predicts_its_own_samples(name):
    hmm = model_of(name)
    obs = hmm.sample(2500, seed=0)[0]
    prediction = hmm.one_step_ahead(obs)
    assert_allclose(prediction.log_density(obs).sum(), hmm.score(obs))
    residuals = hmm.residuals(obs, seed=1).reshape(len(obs), -1)
    for column in residuals.T[: 2 if name == "independent" else None]:
        assert stats.kstest(column, "norm").pvalue > 1e-3

    ahead, rng = hmm.forecast_observations(obs[:9], 1), np.random.default_rng(0)
    states = rng.choice(2, 40_000, p=hmm.forecast(obs[:9], 1)[0])
    drawn = np.reshape(hmm.emissions.sample(states, rng), (len(states), -1))[:, 0].astype(float)
    mean, variance, low, high = (
        np.ravel(each)[0] for each in (ahead.mean, ahead.variance, *ahead.quantile([0.03, 0.8]))
    )
    for level, value in ((0.03, low), (0.8, high)):
        assert np.mean(drawn < value) - 0.01 < level < np.mean(drawn <= value) + 0.01
    if name == "von-mises":
        assert abs((1 - variance) * np.exp(1j * mean) - np.exp(1j * drawn).mean()) < 0.01
    elif name == "student-t":
        assert variance == np.inf and abs(mean - drawn.mean()) < 0.1
    else:
        assert abs(mean - drawn.mean()) < 0.02 * drawn.std()
        assert_allclose(variance, drawn.var(), rtol=0.1)


@pytest.mark.parametrize("name", FAMILIES)
def test_missing_steps_and_empty_sequences(name):
    hmm = model_of(name)
    obs = [*hmm.sample(2, seed=0)[0], None]
    assert np.isnan(hmm.residuals(obs)[-1]).all()
    assert hmm.one_step_ahead(obs).log_density(obs)[-1] == pytest.approx(0)
    assert_allclose(hmm.one_step_ahead(obs).mean[:1], hmm.forecast_observations([], 1).mean)
    for empty in (hmm.one_step_ahead([]), hmm.forecast_observations(obs, 0)):
        assert not any(map(len, [empty.mean, empty.quantile(0.5), empty.log_density([])]))
    assert not len(hmm.residuals([])) and hmm.sample_paths([], 3).shape == (3, 0)


def test_symbols():
    prediction = FEVER.one_step_ahead(SYMPTOMS)
    assert_allclose(np.log(prediction.probabilities.diagonal()).sum(), FEVER.score(SYMPTOMS))
    ahead = FEVER.forecast_observations(SYMPTOMS, 1)
    assert_allclose(np.exp(ahead.log_density(SYMPTOMS)), ahead.probabilities[0])
    with pytest.raises(YinmaError, match="named symbols"):
        FEVER.residuals(SYMPTOMS)
    cones = EISNER.one_step_ahead([3, 1])
    assert_allclose(cones.mean, cones.probabilities @ [1, 2, 3])
    mixed = model_of("independent").forecast_observations([], 1)
    assert_allclose(mixed.probabilities, [[0.6, 0.4]])
    assert np.isnan(mixed.mean).tolist() == [[False, False, True]]


def test_residuals_of_counts_zeros_angles_and_far_values():
    def residuals(family, values):
        return HMM([1], [[1]], family).residuals(values)

    middle = stats.poisson.cdf([-1, 0], 2).mean(), stats.poisson.cdf([4, 5], 2).mean()
    assert_allclose(residuals(Poisson([2]), [0, 5]), stats.norm.ppf(middle))
    wet = yinma.Gamma([1], 1, 0.2)
    assert_allclose(residuals(wet, [0, 1]), stats.norm.ppf([0.1, 1 - 0.8 / np.e]))
    assert HMM([1], [[1]], wet).forecast_observations([], 1).quantile(0.15) == 0
    even = residuals(yinma.VonMises([1], 0), [np.pi / 2, 3 * np.pi / 2, np.pi])
    assert_allclose(even, stats.norm.ppf([0.75, 0.25, np.nan]))
    assert_allclose(residuals(Gaussian([0], 1), [-300, 20, 300]), [-300, 20, 300])


def test_a_stream_ends_on_the_score_and_keeps_its_own_copy():
    stream, obs = EISNER.stream(), EISNER.sample(5000, seed=0)[0]
    for begin in range(0, 5000, 700):
        stream.push(obs[begin : begin + 700])
    assert_allclose(stream.probabilities, EISNER.filter(obs)[-1])
    assert_allclose(stream.log_likelihood + np.log(0.1), EISNER.score(obs))
    stream.finish()
    assert_allclose(stream.log_likelihood, EISNER.score(obs))

    hmm, buffer = model_of("gamma"), np.array([1.0, 5])
    stream = hmm.stream()
    stream.push(buffer)
    buffer[:] = -1
    with pytest.raises(YinmaError):
        stream.push(buffer)
    assert_allclose(stream.log_likelihood, hmm.score([1, 5]))


def test_known_states_bind_the_paths():
    paths = FEVER.sample_paths(SYMPTOMS, 200, seed=0, known=[None, "fever", None])
    assert (paths[:, 1] == 1).all() and 0 < paths[:, 0].mean() < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda hmm: hmm.one_step_ahead([1]).quantile(1), "q is 1"),
        (lambda hmm: hmm.one_step_ahead([1]).probabilities, "emits numbers"),
        (lambda hmm: hmm.one_step_ahead([1, 2]).log_density([1, 2, 3]), "3 entries for 2 steps"),
        (lambda hmm: hmm.one_step_ahead([1, 2]).log_density([1, 0.5]), "step 1 of values"),
        (lambda hmm: hmm.forecast_observations([1], 2, covariates=[1, 2]), "has none"),
        (lambda hmm: hmm.forecast_observations([1], 10**12), "Ask for fewer"),
        (lambda hmm: hmm.sample_paths([1], -1), "n is -1"),
        (lambda hmm: hmm.stream(filtering=False).probabilities, "only decodes"),
        (lambda _: model("logistic", "gaussian").forecast_observations(TABLE, 1), "covariates="),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(YinmaError, match=message):
        call(model_of("poisson"))


def test_a_forecast_stops_where_the_sequence_must_end():
    hmm = HMM([1, 0], [[0, 1], [0, 0]], Poisson([1, 2]), end=[0, 1])
    assert hmm.forecast_observations([1], 1).mean == 2
    for obs, n_left in (([1], 1), ([1, 1], 0)):
        with pytest.raises(YinmaError, match=f"must end after {n_left} more"):
            hmm.forecast_observations(obs, 2)
