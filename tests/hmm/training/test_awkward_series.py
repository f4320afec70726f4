"""Series as instruments and people really record them, which the defaults must fit rightly."""

import warnings

import numpy as np
import pytest

from yinma import Gaussian, GaussianMixture, Poisson, fit_unsupervised

N = 1500
FULL = Gaussian.family(structure="full")


def sticky_path(rng, n_states, n_steps=N, stay=0.97):
    """Each stay is followed by another state, so that every state is well visited."""
    moves = rng.integers(1, n_states, n_steps) * (rng.random(n_steps) > stay)
    return moves.cumsum() % n_states


def put(values, steps, value):
    values = np.array(values, float)
    values[steps] = value
    return values


def beside(*columns):
    return np.column_stack(columns)


SPELL, SCATTERED = np.arange(700, 712), np.arange(30, N, 100)

# Each gives the observations from a path z, standard normal noise e and a generator r.
# name: (states, family, series)
SOUND = {
    "ceiling": (3, Gaussian, lambda z, e, r: np.minimum(100, 20 + 45 * z + 3 * e)),
    "rounded ceiling": (3, Gaussian, lambda z, e, r: np.minimum(100, 20 + 45 * z + 3 * e).round()),
    "off is 0": (3, Gaussian, lambda z, e, r: (z > 0) * (30 * z + 3 * e)),
    "off in two columns": (3, FULL, lambda z, e, r: (z > 0)[:, None] * r.normal(9 * beside(z, z))),
    "both rails": (3, Gaussian, lambda z, e, r: np.clip(-2 + 7 * z + 0.3 * e, 0, 10)),
    "exact levels": (3, Gaussian, lambda z, e, r: 2.5 * z),
    "1, 2 and 1e7": (3, Gaussian, lambda z, e, r: np.array([1, 2, 1e7])[z] + 0.1 * e),
    "relative noise": (3, Gaussian, lambda z, e, r: np.array([1, 2, 1e7])[z] * (1 + 0.05 * e)),
    "scales, full": (3, FULL, lambda z, e, r: beside(np.array([1, 2, 1e7])[z] + 0.1 * e, e[::-1])),
    "a rare 1": (2, Gaussian, lambda z, e, r: beside(3 * z + e, r.random(N) < 0.01)),
    "a rare 250": (2, Gaussian, lambda z, e, r: beside(3 * z + e, 250 * (r.random(N) < 0.05))),
    "a single 1": (2, FULL, lambda z, e, r: beside(3 * z + e, np.arange(N) == 9)),
    "a rare 1 apart": (2, [Gaussian] * 2, lambda z, e, r: beside(3 * z + e, r.random(N) < 0.02)),
    "a constant column": (2, Gaussian, lambda z, e, r: beside(3 * z + e, np.full(N, 0.3))),
    "a repeated column": (2, FULL, lambda z, e, r: beside(3 * z + e, 3 * z + e)),
    "coarse rounding": (2, Gaussian, lambda z, e, r: (2 * z + 0.5 * e).round()),
    "tenths as sums": (
        2,
        Gaussian,
        lambda z, e, r: np.diff((0.3 * z + 0.07 * e).round(1).cumsum(), prepend=0),
    ),
    "float32": (2, Gaussian, lambda z, e, r: (1e6 + 4 * z + e).astype(np.float32)),
    "tiny": (2, Gaussian, lambda z, e, r: 1e-12 * (4 * z + e)),
    "far from 0": (2, Gaussian, lambda z, e, r: 1.7e12 + 4 * z + e),
    "holidays at 0": (2, Gaussian, lambda z, e, r: (1 + 5 * z) * e * (r.random(N) > 0.03)),
    "narrow beside broad": (2, Gaussian, lambda z, e, r: np.where(z, 4 + 1.5 * e, 0.001 * e)),
    "half missing": (2, Gaussian, lambda z, e, r: put(5 * z + e, r.random(N) < 0.5, np.nan)),
    "sparse counts": (2, Poisson, lambda z, e, r: r.poisson(0.02 + 3 * z)),
    "huge counts": (2, Poisson, lambda z, e, r: r.poisson(1e9 + 2e5 * z)),
    "Student tails": (2, Gaussian, lambda z, e, r: 12 * z + r.standard_t(3, N)),
    "skew": (2, Gaussian, lambda z, e, r: np.exp(3 * z + 0.5 * e)),
}
# name: (states, family, sound series, wild steps, their values)
LEVELS, COUNTS = (lambda z, e, r: 10 + 5 * z + e), (lambda z, e, r: r.poisson(2 + 10 * z))
WILD = {
    "65535": (2, Poisson, COUNTS, [700], 65535),
    "255": (2, Poisson, COUNTS, [3], 255),
    "1e6": (2, Gaussian, LEVELS, [700], 1e6),
    "1e20": (2, Gaussian, LEVELS, [0], 1e20),
    "-9999": (2, Gaussian, LEVELS, [N - 1], -9999),
    "999": (2, Gaussian, LEVELS, [40], 999),
    "two in a row": (2, Gaussian, LEVELS, [50, 51], 9.97e36),
    "several sizes": (2, Gaussian, LEVELS, [5, 300, 900, 1200], [1e6, -9999, 1e20, 3e4]),
    "a scattered fill value": (2, Gaussian, LEVELS, SCATTERED, -9999),
    "scattered glitches": (2, Gaussian, LEVELS, SCATTERED, np.linspace(1e4, 5e4, 15)),
    "a short outage": (2, Gaussian, LEVELS, np.arange(200, 205), -9999),
    "above a ceiling": (*SOUND["ceiling"], [700], 65535),
    "below 0": (*SOUND["off is 0"], [700], -9999),
    "among scales": (*SOUND["1, 2 and 1e7"], [700], -9999),
    "among heavy tails": (*SOUND["Student tails"], [700], 1e6),
    "in a row": (2, FULL, lambda z, e, r: r.normal(4 * beside(z, z)), [700], [0, 1e9]),
    "in one part": (
        2,
        [Gaussian, Poisson],
        lambda *a: beside(LEVELS(*a), COUNTS(*a)),
        [9],
        [9, 1e6],
    ),
    "in a mixture": (2, GaussianMixture, lambda z, e, r: 20 * z + 3 * np.sign(e) + e, [9], 1e6),
}
# name: (the regime's steps, its values from noise)
RARE = {
    "a spell": (SPELL, lambda e: 1000 + e),
    "four steps": (SPELL[:4], lambda e: 1e6 + e),
    "spikes": (SCATTERED, lambda e: 500 + 5 * e),
    "a storm": (SPELL, lambda e: 1e4 * e),
    "stuck": (SPELL, lambda e: 999),
}


def series(name, n_states, make, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    path = sticky_path(rng, n_states)
    return make(path, rng.standard_normal(N), rng), path


def accuracy(model, obs, path):
    """The share of steps whose state is right, under the best naming of the states."""
    from scipy.optimize import linear_sum_assignment

    confusions = np.zeros((model.n_states,) * 2)
    np.add.at(confusions, (model.decode(obs).ids, path), 1)
    return confusions[linear_sum_assignment(confusions, maximize=True)].sum() / len(path)


@pytest.fixture
def seed():
    return 0


@pytest.mark.parametrize("name", SOUND)
def test_sound_data_are_fitted_whole(name, seed):
    n_states, family, make = SOUND[name]
    obs, path = series(name, n_states, make, seed)
    fit = fit_unsupervised([obs], n_states, family=family)
    assert (fit.outliers, fit.warnings) == ((), ())
    assert accuracy(fit.model, obs, path) > 0.95


@pytest.mark.parametrize("name", WILD)
def test_wild_steps_count_as_missing(name, seed):
    n_states, family, make, steps, values = WILD[name]
    obs, path = series(name, n_states, make, seed)
    with pytest.warns(RuntimeWarning, match="Wild values"):
        fit = fit_unsupervised([put(obs, steps, values)], n_states, family=family)
    assert fit.outliers == tuple((0, step) for step in steps)
    assert accuracy(fit.model, obs, path) > 0.95
    assert fit.log_likelihood == pytest.approx(fit.model.score(put(obs, steps, np.nan)))


@pytest.mark.parametrize("name", RARE)
def test_a_rare_regime_gets_its_state(name, seed):
    steps, make = RARE[name]
    obs, path = series(name, 2, LEVELS, seed)
    obs = put(obs, steps, make(np.random.default_rng(seed).standard_normal(len(steps))))
    path[steps] = 2
    fit = fit_unsupervised([obs], 3, family=Gaussian)
    assert fit.outliers == ()
    assert accuracy(fit.model, obs, path) > 0.98
    found = fit.model.decode(obs).ids
    assert np.flatnonzero(found == found[steps[1]]).tolist() == steps.tolist()


@pytest.mark.parametrize("n_steps", [60, N, 20_000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda r, n: r.standard_cauchy(n),
        lambda r, n: r.standard_t(2, n),
        lambda r, n: r.lognormal(0, 2, n),
        lambda r, n: r.pareto(1.2, n),
        lambda r, n: r.zipf(2, n),
        lambda r, n: r.negative_binomial(0.2, 0.02, n),
        lambda r, n: r.normal(0, np.where(r.random(n) < 0.1, 5, 1)),
    ],
)
def test_heavy_tails_lose_no_step(draw, n_steps, seed):
    rng = np.random.default_rng([seed, n_steps])
    with warnings.catch_warnings(action="error"):
        for _ in range(5):
            assert not fit_unsupervised(
                [draw(rng, n_steps)], 1, family=Gaussian, restarts=1
            ).outliers
