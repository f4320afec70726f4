"""Each family against SciPy's densities and plain NumPy sums."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.hmm.models import START, STICKY
from yinma import (
    HMM,
    Categorical,
    Emissions,
    Gaussian,
    GaussianMixture,
    Independent,
    Multinomial,
    Poisson,
    YinmaError,
    fit_supervised,
    fit_unsupervised,
)
from yinma.hmm.emissions.base import log_density_table
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.observations import Batch

SIZES = pytest.mark.parametrize("n_states", [1, 2, 8, 11])


def table_of(family, values):
    return log_density_table(family, family.encode(Batch(values)))


def with_gaps(rng, data):
    return np.where(rng.random(data.shape) < 0.3, np.nan, data)


def random_covariances(rng, *shape):
    factors = rng.normal(size=(*shape, 3, 5))
    return factors @ factors.mT


@SIZES
def test_gaussian_densities_with_gaps(n_states):
    rng = np.random.default_rng(n_states)
    means, covariances = rng.normal(size=(n_states, 3)), random_covariances(rng, n_states)
    data = with_gaps(rng, rng.normal(size=(30, 3)))
    variances = covariances.diagonal(axis1=1, axis2=2)
    by_column = stats.norm.logpdf(data[:, None], means, np.sqrt(variances))
    assert_allclose(table_of(Gaussian(means, variances), data), np.nansum(by_column, axis=2))
    marginals = [
        [
            stats.multivariate_normal.logpdf(row[seen], mean[seen], each[seen][:, seen])
            if seen.any()
            else 0
            for mean, each in zip(means, covariances, strict=True)
        ]
        for row, seen in zip(data, ~np.isnan(data), strict=True)
    ]
    assert_allclose(table_of(Gaussian(means, covariances=covariances), data), marginals)


@SIZES
def test_mixture_densities(n_states):
    rng = np.random.default_rng(n_states)
    weights, means = rng.dirichlet(np.ones(3), n_states), rng.normal(size=(n_states, 3))
    weights[0] = [0, 0.5, 0.5]
    data = np.r_[rng.normal(size=20), 1e3]
    components = stats.norm.logpdf(data[:, None, None], means)
    expected = special.logsumexp(components, axis=2, b=weights)
    assert_allclose(table_of(GaussianMixture(weights, means, 1), data), expected)


@SIZES
def test_count_densities(n_states):
    rng = np.random.default_rng(n_states)
    rates = rng.uniform(0, 9, (n_states, 3))
    rates[0, 0] = 0
    counts = np.vstack([rng.poisson(1, (20, 3)), [0, 255, 256], [0, 0, 5000]])
    gappy = with_gaps(rng, counts)
    expected = np.nansum(stats.poisson.logpmf(gappy[:, None], rates), axis=2)
    assert_allclose(table_of(Poisson(rates), gappy), expected)
    shares = rates / rates.sum(axis=1, keepdims=True)
    expected = special.gammaln(counts.sum(axis=1) + 1) - special.gammaln(counts + 1).sum(axis=1)
    expected = expected[:, None] + special.xlogy(counts[:, None], shares).sum(axis=2)
    assert_allclose(
        table_of(Multinomial(shares), [*counts, None]), [*expected, [0] * n_states], atol=1e-9
    )


def test_independent_columns_add_up():
    parts = [
        Gaussian([[0, 1], [2, 3]], 1),
        Categorical([[0.9], [0.5]], symbols="a", unseen=[0.1, 0.5]),
    ]
    rows = [(0.5, None, "a"), None, (1, 2, "new"), (1, 2, None)]
    expected = table_of(parts[0], [(0.5, None), None, (1, 2), (1, 2)])
    expected += np.log([[0.9, 0.5], [1, 1], [0.1, 0.5], [1, 1]])
    assert_allclose(table_of(Independent(parts), rows), expected)


@SIZES
@pytest.mark.parametrize("is_full", [False, True])
def test_moments_add_without_losing_digits(n_states, is_full):
    rng = np.random.default_rng(n_states)
    data, weights = rng.integers(-99, 99, (50, 3)) / 8, rng.random((50, n_states))
    weights[:20, 0] = 0
    first, second, third = (
        Moments.of(data[part] + 1e8, weights[part], is_full) for part in np.s_[:20, 20:20, 20:]
    )
    total = first + second + third
    for state, own in enumerate(weights.T):
        scatter = np.cov(data.T, aweights=own, bias=True) * own.sum()
        assert_allclose(total.means[:, state] - 1e8, np.average(data, 0, own), atol=1e-7)
        assert_allclose(
            total.scatter[..., state], scatter if is_full else np.diag(scatter)[:, None], atol=1e-5
        )


@SIZES
@pytest.mark.parametrize("n_symbols", [3, 45])
def test_tallies_add_across_blocks(n_states, n_symbols):
    rng = np.random.default_rng(n_states)
    family = Categorical(np.full((n_states, n_symbols), 1 / n_symbols))
    rows, weights = rng.integers(n_symbols + 1, size=110), rng.random((110, n_states))
    first, *rest = (
        family.statistics(rows[at : at + 10], weights[at : at + 10]) for at in range(0, 110, 10)
    )
    assert_allclose(sum(rest, first).total(), np.eye(n_symbols + 1)[rows].T @ weights)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gaussian([0, 1]), "either variances or covariances"),
        (lambda: Gaussian([0, 1], [1, 0]), r"variances\[1\] is 0"),
        (lambda: Gaussian([0, np.nan], 1), r"means\[1\] is nan"),
        (lambda: Gaussian([0, 1], [1, 1, 1]), r"variances has shape \(3,\)"),
        (lambda: Gaussian({"a": 0, "b": 1}, {"a": 1}), r"variances\['b'\]"),
        (lambda: Gaussian([[0, 0]], covariances=[[[1, 2], [2, 1]]]), "not positive definite"),
        (lambda: Gaussian([[0, 0]], covariances=[[[1, 0.5], [0, 1]]]), "symmetric"),
        (lambda: Gaussian([[0, 0]], [[1, 2]], structure="spherical"), "values equal"),
        (lambda: Gaussian([0], 1, structure="diag"), "mean 'diagonal'"),
        (lambda: Gaussian.family(structur="full"), "mean 'structure'"),
        (lambda: GaussianMixture([[0.5, 0.4]], [[0, 1]], 1), "row 0 of weights"),
        (lambda: GaussianMixture([[1]], [0], 1), "means has shape"),
        (lambda: Poisson([1, -1]), r"rates\[1\] is -1"),
        (lambda: Multinomial([0.5, 0.5]), "one row for each state"),
        (lambda: Categorical([[0.5, 0.5]], unseen=0.2), "with unseen"),
        (lambda: Independent([Poisson([1]), Poisson([1, 2])]), r"\[1, 2\] states"),
        (lambda: Independent([]), "parts is"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(YinmaError, match=message):
        make()


class Exponential(Emissions):
    def __init__(self, means):
        self.means, self.n_states = np.asarray(means, float), len(means)

    def log_densities(self, data):
        return -data / self.means - np.log(self.means)

    def statistics(self, data, weights):
        return np.array([weights.sum(axis=0), data[:, 0] @ weights])

    def updated(self, statistics, rules):
        return type(self)(statistics[1] / statistics[0])

    @classmethod
    def guess(cls, data, weights, rng):
        return cls(np.nan_to_num(data[:, 0]) @ weights / weights.sum(axis=0))


def test_a_family_of_ones_own(tmp_path):
    rng = np.random.default_rng(0)
    states = np.repeat([0, 1] * 10, 50)
    waits = rng.exponential(np.where(states, 20, 1))
    waits[::10] = np.nan
    counted = fit_supervised([waits], [states], family=Exponential)
    fit = fit_unsupervised([waits], 2, family=Exponential, restarts=2)
    for means in (counted.emissions.means, np.sort(fit.model.emissions.means)):
        assert_allclose(means, [1, 20], rtol=0.15)
    assert counted.score([None, None]) == pytest.approx(0)
    with pytest.raises(YinmaError, match="Define its `n_parameters`"):
        _ = fit.bic
    with pytest.raises(YinmaError, match="Pickle it"):
        counted.save(tmp_path / "model.yinma")


@pytest.mark.parametrize("table", [np.zeros((2, 1)), np.full((2, 2), np.nan), None])
def test_a_faulty_family_never_reaches_a_kernel(table):
    class Faulty(Exponential):
        def log_densities(self, data):
            return table

    with pytest.raises(YinmaError, match=r"Faulty.log_densities"):
        HMM(START, STICKY, Faulty([1, 2])).decode([1, 2])


def test_a_faulty_update_is_not_called_convergence():
    class Wayward(Exponential):
        def updated(self, statistics, rules):
            return Wayward(self.means * 100)

    initial = HMM(START, STICKY, Wayward([1, 2]))
    with pytest.warns(RuntimeWarning, match="lowered the objective"):
        fit = fit_unsupervised([[1, 2, 1]], initial=initial)
    assert not fit.converged
    assert fit.history == (fit.model.score([1, 2, 1]),)


@pytest.mark.parametrize("rate", [1e13, 1e15])
def test_huge_counts_keep_their_digits(rate):
    # At this size both distributions are normal to within a part in a million.
    deviation = round(rate**0.5)
    expected = stats.norm.logpdf(deviation, scale=rate**0.5) + stats.poisson.logpmf(3, 2)
    poisson = HMM([1], [[1]], Poisson([[rate, 2, 0, 5]]))
    assert poisson.score([[rate + deviation, 3, 0, None]]) == pytest.approx(expected, abs=1e-5)
    assert poisson.score([[rate, 3, 1, 0]]) == -np.inf
    multinomial = HMM([1], [[1]], Multinomial([[0.5, 0.5, 0]]))
    expected = stats.norm.logpdf(deviation, scale=(rate / 2) ** 0.5)
    found = multinomial.score([[rate + deviation, rate - deviation, 0]])
    assert found == pytest.approx(expected, abs=1e-5)
