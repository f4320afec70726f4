"""The pictures by which a fit is judged: what they are drawn from, and that they always draw."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import yinma
from tests.hmm.models import FAMILIES, FEVER, START, STICKY, SYMPTOMS, model_of
from tests.hmm.test_predictive import COMBINATIONS, MOVES, TABLE, model
from yinma import HMM, Gaussian, YinmaError


def text_of(picture):
    svg = picture.svg()
    assert "nan" not in svg and "inf" not in svg
    return "\n".join(each.text for each in ElementTree.fromstring(svg) if each.tag.endswith("text"))


@pytest.fixture
def drawn_from(monkeypatch):
    """Makes a picture's method give the arguments of its drawing."""
    for name in ("draw_densities", "draw_transition_curves", "heat.draw_heat_map"):
        monkeypatch.setattr(f"yinma.hmm.pictures.{name}", lambda *arguments: arguments)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_is_drawn_from_any_number_of_steps(name):
    hmm = model_of(name)
    obs = [None, *hmm.sample(60, seed=0)[0]]
    for steps in (obs, obs[:2], obs[1:2] * 9):
        assert "weighted by its share" in text_of(hmm.plot_densities(steps))
        assert "autocorrelation" in text_of(hmm.plot_residuals(steps))
    for draw in (hmm.plot_densities, hmm.plot_residuals):
        for steps in ([], [None]):
            with pytest.raises(YinmaError, match="no observed value"):
                draw(steps)
    assert "shaded" in text_of(hmm.heat_map())


@COMBINATIONS
def test_lags_covariates_and_durations_are_drawn(chain, emitter):
    hmm, table = model(chain, emitter), TABLE.assign(name=list("aaaabbb"))
    assert "y" in text_of(hmm.plot_densities(table, by="name")).splitlines()
    assert "y: residuals" in text_of(hmm.plot_residuals(table, by="name"))


@pytest.mark.parametrize(
    "emissions",
    [
        *(family for family, _ in FAMILIES.values()),
        yinma.Gamma([0.1, 9], [0.15, 12]),
        yinma.Regression([0, 3], 1, lag_coefficients=[0.5], demeaned=True),
    ],
)
def test_the_curves_follow_the_bars_of_the_models_own_sample(emissions, drawn_from):
    hmm = HMM(START, STICKY, emissions)
    for each in hmm.plot_densities(hmm.sample(20_000, seed=0)[0])[0]:
        bars = np.cumsum(each.heights * np.diff(each.bounds))
        width = np.ptp(each.bounds) / len(each.places)
        curve = np.cumsum(each.densities.sum(axis=1)) * width
        assert_allclose(np.interp(each.bounds[1:], each.places + width / 2, curve), bars, atol=0.02)
        assert bars[-1] > 0.9


def test_a_states_curve_is_its_density_times_its_share(drawn_from):
    hmm = model_of("scalar")
    obs = hmm.sample(500, seed=0)[0]
    (each,) = hmm.plot_densities(obs)[0]
    expected = stats.norm.pdf(each.places[:, None], [0, 4], np.sqrt([1, 2]))
    assert_allclose(each.densities, expected * hmm.posterior(obs).mean(axis=0), atol=1e-4)


def test_what_is_left_out_is_said():
    hmm = HMM(START, STICKY, Gaussian(np.arange(200).reshape(2, 100), 1))
    obs = hmm.sample(300, seed=0)[0]
    obs[7, 0] = 1e9
    assert "first 6 of 100 columns" in (densities := text_of(hmm.plot_densities(obs)))
    assert "leaves out the 1 furthest" in densities
    assert "there are 1," in text_of(hmm.plot_residuals(obs))
    assert "first 80 rows" in text_of(hmm.heat_map())
    assert "(80 more columns)" in hmm.describe()


def test_symbols_have_bars_and_a_heat_map_but_no_residuals():
    for picture in (FEVER.plot_densities(SYMPTOMS), FEVER.heat_map()):
        assert {*SYMPTOMS, "fever"} <= set(text_of(picture).splitlines())
    with pytest.raises(YinmaError, match="named symbols"):
        FEVER.plot_residuals(SYMPTOMS)


def test_the_heat_map_holds_means_and_probabilities(drawn_from):
    titles, _, values, are_shares, _ = model_of("independent").heat_map()
    assert titles[-1] == "column 2: red" and are_shares == (False, False, True, True)
    assert_allclose(values, [[0, 4], [1, 5], [0.8, 0.3], [0.2, 0.7]])


def test_a_band_at_zero_is_the_interval_of_the_intercept(drawn_from):
    truth, z = HMM(START, MOVES, Gaussian([0, 4], 1), columns=["y"]), np.sin(np.arange(500.0))
    table = pd.DataFrame({"y": truth.sample(500, covariates=z, seed=0)[0], "z": z})
    fit = yinma.fit_unsupervised([table], initial=truth)
    _, places, curves, band, _, _ = fit.plot_transitions({"z": [0, 2]}, level=0.8)
    assert_allclose(curves, fit.model.transitions.matrices(places))
    for found, logits in zip(band, fit.intervals(0.8)["transitions.intercepts"], strict=True):
        assert_allclose(found[0, [0, 1], [1, 0]], expit(logits[[0, 1], [1, 0]]))
    # Elsewhere, it is that of the same model with the covariate measured from there.
    shifted = yinma.fit_unsupervised([table.assign(z=z - 2)], initial=truth)
    logits = np.array(shifted.intervals(0.8)["transitions.intercepts"])[:, 0, 1]
    assert_allclose(np.array(band)[:, -1, 0, 1], expit(logits), atol=1e-3)


def test_transitions_need_one_covariate_that_varies():
    moves = yinma.Logistic(np.eye(3), np.arange(18).reshape(3, 3, 2) / 9, covariates=["x", "z"])
    hmm = HMM([1, 0, 0], moves, Gaussian([0, 1, 2], 1), columns=["y"], states="abc")
    assert {"c → a", "The other covariates are at their means."} <= set(
        text_of(hmm.plot_transitions(TABLE, "z")).splitlines()
    )
    for call, message in (
        (lambda: hmm.plot_transitions(TABLE), "one of"),
        (lambda: hmm.plot_transitions(TABLE.assign(z=1), "z"), "does not vary"),
        (lambda: FEVER.plot_transitions(TABLE), "no covariate"),
    ):
        with pytest.raises(YinmaError, match=message):
            call()
