import numpy as np
import pytest

import yinma
from yinma.hmm.training.subsample import subsample_steps

N_STEPS = 120_300


def regimes(n_steps):
    random = np.random.default_rng(0)
    return np.cumsum(random.random(n_steps) < 0.05) % 2, random


def has_its_own_state(fit, series, steps):
    ids = np.where(np.isnan(series), -1, fit.model.decode(series).ids)
    return len(np.setxor1d(np.flatnonzero(ids == np.median(ids[steps])), steps)) < 15


@pytest.mark.parametrize(("mean", "deviation"), [(9, 1), (-5, 1), (1.5, 8), (0.7, 0), (1.5, 0.1)])
@pytest.mark.parametrize("first", [61_100, N_STEPS - 150])
def test_a_regime_outside_the_sample_is_found(mean, deviation, first):
    (states, random), rare = regimes(N_STEPS), np.arange(first, first + 150)
    assert not np.isin(rare, subsample_steps(N_STEPS)).any()
    series = random.normal(3 * states)
    series[rare] = random.normal(mean, deviation, len(rare))
    fit = yinma.fit_unsupervised([series], 3, family=yinma.Gaussian)
    assert has_its_own_state(fit, series, rare)


def test_one_stuck_stretch_hides_no_other_and_nor_do_gaps():
    states, random = regimes(N_STEPS)
    series, stuck = random.normal(3 * states), (np.arange(1000, 1060), np.arange(61_100, 61_140))
    series[stuck[0]], series[stuck[1]], series[7000:9000] = 0.7, 2.2, np.nan
    fit = yinma.fit_unsupervised([series], 4, family=yinma.Gaussian)
    assert all(has_its_own_state(fit, series, steps) for steps in stuck)


@pytest.mark.parametrize(
    ("family", "draw", "value", "options"),
    [
        (yinma.Poisson, lambda z, r: r.poisson(5 + 7 * z), 0, {}),
        (yinma.Gamma, lambda z, r: r.gamma(4, 1 + 4 * z), 7, {}),
        (yinma.GaussianMixture, lambda z, r: r.normal(3 * z), 0.7, {}),
        (yinma.StudentT, lambda z, r: 4 * z + r.standard_t(4, len(z)), 0.7, {}),
        (yinma.Gaussian, lambda z, r: r.normal(3 * z), 0.7, {"start": "stationary"}),
    ],
)
def test_in_other_kinds_of_model(family, draw, value, options):
    series, rare = draw(*regimes(N_STEPS)), np.arange(61_100, 61_140)
    series[rare] = value
    fit = yinma.fit_unsupervised([series], 3, family=family, **options)
    assert has_its_own_state(fit, series, rare)


def test_it_takes_no_state_from_a_common_regime():
    states, random = regimes(20_000)
    series = random.normal(3 * states)
    series[5000:5060] = 0.7
    fit = yinma.fit_unsupervised([series], 2, family=yinma.Gaussian)
    assert fit.model.emissions.means == pytest.approx([0, 3], abs=0.05)
