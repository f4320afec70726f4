"""The families whose columns are independent, against SciPy's densities and optimiser."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from tests.hmm.models import START, STICKY
from yinma import (
    HMM,
    Bernoulli,
    Categorical,
    Gamma,
    Independent,
    LogNormal,
    NegativeBinomial,
    Poisson,
    StudentT,
    VonMises,
    YinmaError,
    fit_supervised,
    fit_unsupervised,
)
from yinma.hmm import FitOptions
from yinma.hmm.emissions.repeats import RepeatedData, with_repeats
from yinma.hmm.inputs.data import Data


def with_zeros(values, log_densities, masses):
    with np.errstate(divide="ignore"):
        return np.where(values == 0, np.log(masses), np.log1p(-masses) + log_densities)


#: Two states and two columns, with the (T, K, D) log densities of (T, 1, D) values.
CASES = {
    "bernoulli": (
        Bernoulli([[0.1, 0.6], [0.8, 0.3]]),
        lambda f, x: stats.bernoulli.logpmf(x, f.probabilities),
    ),
    "gamma": (
        Gamma([[0.4, 30], [3, 900]], [[0.9, 2], [1, 700]], [[0.2, 0], [0.1, 0.3]]),
        lambda f, x: with_zeros(x, stats.gamma.logpdf(x, f.shapes, scale=f.scales), f.zero_masses),
    ),
    "log-normal": (
        LogNormal([[-1, 3], [2, 9]], [0.3, 2], 0.1),
        lambda f, x: with_zeros(
            x, stats.lognorm.logpdf(x, f.log_deviations, scale=np.exp(f.log_means)), f.zero_masses
        ),
    ),
    "von-mises": (
        VonMises([[3, 0], [-1, 1]], [[0.5, 40], [3, 900]]),
        lambda f, x: stats.vonmises.logpdf(x, f.concentrations, f.means),
    ),
    "student-t": (
        StudentT([[0, 1e3], [2, 990]], [[1, 5], [3, 0.2]], [[1, 4], [2.5, 9]]),
        lambda f, x: stats.t.logpdf(x, f.degrees_of_freedom, f.locations, f.scales),
    ),
    "negative-binomial": (
        NegativeBinomial([[0.5, 2000], [9, 300]], [[0.3, 150], [5, 2]]),
        lambda f, x: stats.nbinom.logpmf(x, f.sizes, f.sizes / (f.sizes + f.means)),
    ),
}
EVERY_CASE = pytest.mark.parametrize("name", CASES)


def drawn(family, n_steps=400):
    rng = np.random.default_rng(0)
    states = rng.integers(2, size=n_steps)
    data = family.sample(states, rng).astype(float)
    data[rng.random(data.shape) < 0.1] = np.nan
    return data, np.eye(2)[states] * rng.uniform(0.5, 1, (n_steps, 1))


def objective(family, data, weights):
    return np.vdot(np.maximum(family.log_densities(data), -1e6), weights)


@EVERY_CASE
def test_densities_are_scipys(name):
    family, reference = CASES[name]
    data, _ = drawn(family)
    expected = np.where(np.isnan(data)[:, None], 0, reference(family, data[:, None])).sum(axis=2)
    assert_allclose(family.log_densities(data), expected, rtol=1e-9, atol=1e-10)


@EVERY_CASE
def test_updates_rise_to_the_maximum_whatever_is_frozen(name):
    start = CASES[name][0]
    data, weights = drawn(start)
    for frozen in map(frozenset, [(), *([each] for each in start.parameter_names)]):
        family = start
        for _ in range(25 if name == "student-t" else 1):
            blocks = (family.statistics(data[at], weights[at]) for at in np.s_[:150, 150:])
            before, family = family, family.updated(next(blocks) + next(blocks), FitOptions(frozen))
            assert objective(family, data, weights) > objective(before, data, weights) - 1e-9
        for each in frozen:
            assert (getattr(family, each) == getattr(start, each)).all()
        if len(vector := family.to_unconstrained(frozen)):

            def loss(vector, family=family, frozen=frozen):
                return -objective(family.from_unconstrained(vector, frozen), data, weights)

            best = optimize.minimize(loss, vector, method="L-BFGS-B", options={"maxiter": 5})
            assert best.fun > loss(vector) - 1e-5, frozen


@EVERY_CASE
def test_gradients_agree_with_finite_differences(name):
    family = CASES[name][0]
    data, weights = drawn(family)
    vector, options = family.to_unconstrained(), FitOptions(smoothing=2.0)

    def at(shift):
        trial = family.from_unconstrained(vector + shift)
        return objective(trial, data, weights) + trial.log_prior(options)

    expected = [(at(step) - at(-step)) / 2e-5 for step in 1e-5 * np.eye(len(vector))]
    for each in (family, Independent([family])):
        found = each.gradient(Data(data), weights, frozenset()) + each.prior_gradient(options)
        assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_no_update_of_the_t_distribution_falls(seed):
    rng = np.random.default_rng(seed)
    data = rng.standard_t(rng.choice([0.5, 2, 10, 1e6]), (rng.choice([4, 15, 300]), 1)).round(2)
    weights = rng.random((len(data), 30)) ** rng.uniform(0, 6, 30)
    family = StudentT(rng.normal(0, 1, 30), rng.lognormal(0, 1, 30), rng.lognormal(2, 2, 30))
    family = family.prepared(np.array([0.01]), FitOptions())
    for _ in range(60):
        before, family = family, family.updated(family.statistics(data, weights), FitOptions())
        gains = ((family.log_densities(data) - before.log_densities(data)) * weights).sum(axis=0)
        assert gains.min() > -1e-9


def test_limits_keep_their_digits():
    counts = np.array([[0.0], [3], [1e15]])
    near = NegativeBinomial([2, 1e15], 1e60).log_densities(counts)
    assert_allclose(near, Poisson([2, 1e15]).log_densities(counts), rtol=1e-10)
    assert_allclose(StudentT([0], 1, 1e30).log_densities(counts[:2]), stats.norm.logpdf(counts[:2]))
    assert NegativeBinomial([0], 1).log_densities(counts[:2]).tolist() == [[0], [-np.inf]]
    assert Bernoulli([0, 1]).log_densities(np.ones((1, 1))).tolist() == [[-np.inf, 0]]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("bernoulli", 2),
        ("gamma", -1),
        ("log-normal", -1),
        ("von-mises", 90),
        ("student-t", np.inf),
        ("negative-binomial", 0.5),
    ],
)
def test_a_value_outside_the_support_is_named(name, value):
    family, rows = CASES[name][0], np.ones((3000, 2))
    rows[2500, 1] = value
    for call in (
        lambda: HMM(START, STICKY, family).score(rows),
        lambda: fit_unsupervised([rows], 2, family=type(family)),
        lambda: fit_unsupervised([rows], 2, family=[Poisson, type(family)]),
        lambda: fit_supervised([rows], [[0, 1] * 1500], family=type(family)),
    ):
        with pytest.raises(YinmaError, match="step 2500"):
            call()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gamma({"a": 1, "b": 0}, 1), r"means\['b'\] is 0"),
        (lambda: Gamma([1, 2], [1, 2, 3]), "deviations has shape"),
        (lambda: LogNormal([1, 2], 1, 1.5), "zero_masses"),
        (lambda: VonMises([90, 0], 1), "radians"),
        (lambda: StudentT([0, 1], 1, 0), "degrees_of_freedom"),
        (lambda: NegativeBinomial(3, 1), "means has shape"),
        (lambda: Bernoulli([0.5, 2]), "probabilities"),
        (lambda: Gamma.family(zero_mass="yes"), "zero_mass"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(YinmaError, match=message):
        make()


@pytest.mark.parametrize("kind", [Gamma, LogNormal])
def test_a_mass_at_zero_is_fitted_only_where_there_are_zeros(kind):
    amounts = np.random.default_rng(0).gamma(2, np.repeat([1, 9] * 150, 100))
    options = {"restarts": 1, "max_iter": 3}
    plain = fit_unsupervised([amounts], 2, family=kind, **options)
    assert plain.model.emissions.zero_masses is None and plain.n_parameters == 7
    amounts[600] = 0  # among the steps that no guess sees
    assert fit_unsupervised([amounts], 2, family=kind, **options).n_parameters == 9
    with pytest.raises(YinmaError, match=r"step 600.*zero_masses"):
        plain.model.score(amounts)
    asked = fit_unsupervised([amounts[:400]], 2, family=kind.family(zero_mass=True), **options)
    assert np.isfinite(asked.model.score(amounts))


@pytest.mark.filterwarnings("ignore:States whose variance")
@pytest.mark.parametrize("kind", [Gamma, LogNormal, StudentT, VonMises])
def test_a_state_on_one_value_stops_at_the_floor(kind):
    values = np.random.default_rng(0).uniform(0.5, 3, 200).round(2)
    values[50:100] = 1.5
    fit = fit_unsupervised([values], 2, family=kind, restarts=3)
    assert fit.converged and len(fit.collapsed) == 1 and not fit.warnings
    # No recorded value is more than certain.
    assert fit.model.emissions.log_densities(np.array([[1.5]])).max() < np.log(100) + 0.01


def test_rows_are_numbered_like_numpys():
    values = np.random.default_rng(0).choice([0, 1, 2, np.nan], (5000, 4))
    for layout in (values, np.asfortranarray(values)):
        data = with_repeats(Data(layout))
        assert len(data.distinct) == len(np.unique(np.nan_to_num(values, nan=9), axis=0))
        assert_allclose(data.distinct.values[data.rows], values)
    assert not isinstance(with_repeats(Data(np.arange(5000.0)[:, None])), RepeatedData)


def test_repeated_rows_change_no_result(monkeypatch):
    marks = CASES["bernoulli"][0]
    rows = drawn(marks, 5000)[0]
    tables = [Categorical(np.column_stack([1 - p, p])) for p in marks.probabilities.T]

    def fits():
        models = [HMM(START, STICKY, each) for each in (marks, Independent(tables))]
        return [fit_unsupervised([rows], initial=hmm, max_iter=3).history for hmm in models]

    quick = fits()
    monkeypatch.setattr("yinma.hmm.emissions.repeats._FEWEST_STEPS", 10**9)
    assert_allclose(quick, fits(), rtol=1e-12)
    assert_allclose(*quick, rtol=1e-12)


@pytest.mark.parametrize("kind", [Gamma, LogNormal])
def test_a_state_of_zeros_comes_first(kind):
    rain = np.random.default_rng(0).gamma(2, np.repeat([0, 1] * 5, 30))
    assert fit_unsupervised([rain], 2, family=kind).model.emissions.zero_masses[0] > 0.99
