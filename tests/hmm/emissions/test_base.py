"""What a new family gets from its base class."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import yinma
from tests.hmm.models import START, STICKY
from yinma import HMM, Emissions, Independent, Poisson, YinmaError, fit_supervised, fit_unsupervised
from yinma.cli.hmm_options import _FamilyChoice
from yinma.hmm import FAMILIES, Positive


class Rayleigh(Emissions):
    def __init__(self, scales):
        self.scales, self.n_states = np.array(scales, float), len(scales)

    def log_densities(self, data):
        return np.log(data / self.scales**2) - data**2 / (2 * self.scales**2)

    def declared_parameters(self):
        return {"scales": Positive(self.scales)}

    @classmethod
    def guess(cls, data, weights, rng):
        return cls(np.nan_to_num(data[:, 0]) @ weights / weights.sum(axis=0))


@pytest.fixture
def named():
    class Named(Rayleigh, name="test-rayleigh"):
        pass

    yield Named
    del FAMILIES["test-rayleigh"]


def test_a_named_family_is_fitted_saved_shown_and_offered(named, tmp_path):
    states = np.repeat([1, 0] * 4, 50)
    speeds = np.random.default_rng(0).rayleigh(1 + 5 * states)
    fit = fit_unsupervised([speeds], 2, family=named, restarts=1)
    assert_allclose(fit.model.emissions.scales, [1, 6], rtol=0.15)
    assert fit.n_parameters == 5
    for name in ("model.yinma", "model.json"):
        fit.model.save(tmp_path / name)
        assert yinma.load(tmp_path / name) == fit.model
    assert "scales" in fit.model.describe() and "scales" in fit.model.diagram().svg()
    assert "test-rayleigh" in _FamilyChoice().choices


def test_a_name_is_not_taken_twice():
    with pytest.raises(YinmaError, match="that of Poisson"):
        type("Other", (Rayleigh,), {}, name="poisson")


def test_the_numerical_update_finds_the_closed_form():
    speeds = np.random.default_rng(0).rayleigh(3, 200)
    hmm = fit_supervised([[*speeds, None]], [[0] * 201], family=Rayleigh)
    assert_allclose(hmm.emissions.scales, np.sqrt(np.mean(speeds**2) / 2), rtol=1e-6)


class Plain(Emissions):
    def __init__(self):
        self.n_states, self.n_parameters, self.parameter_names = 2, 7, ("width",)

    def log_densities(self, data):
        return np.zeros((len(data), 2))


def test_a_family_may_set_its_counts_as_attributes():
    hmm = pickle.loads(pickle.dumps(HMM(START, STICKY, Plain())))
    assert hmm.n_parameters == 3 + 7
    assert HMM(START, STICKY, Independent([Plain(), Poisson([1, 2])])).n_parameters == 3 + 9


class Follower(Emissions):
    """In state 0 a value follows the one before it, and in state 1 the covariate."""

    n_states, n_lags, covariate_names = 2, 1, ("target",)

    def log_densities(self, data, inputs):
        return -((data - inputs[:, ::-1]) ** 2)


FOLLOWER = HMM(START, STICKY, Follower(), columns=["x"])
TRACK = pd.DataFrame({"target": [0, 9, 7, 7, 2, 0], "x": [1, 1, 7, None, 5, 5]})


def test_lags_stop_at_gaps_and_at_the_bounds_of_sequences():
    table = np.array([[0, 0], [0, -64], [-36, 0], [0, 0], [0, 0], [0, -25]])
    alphas = START * np.exp(table[0])
    for row in table[1:]:
        alphas = alphas @ STICKY * np.exp(row)
    scores = FOLLOWER.score_many([TRACK, TRACK])
    assert_allclose(scores, FOLLOWER.score(TRACK))
    assert_allclose(scores, np.log(alphas.sum()))
    both = HMM(START, STICKY, Independent({"n": Poisson([1, 1]), "x": Follower()}))
    assert both.score(TRACK.assign(n=0)) == pytest.approx(scores[0] - len(TRACK))


def test_lags_cross_blocks_and_pushes():
    long = pd.DataFrame({"x": np.arange(70_000.0), "target": -50.0})
    expected = np.log(0.6 * 0.9 + 0.4 * 0.2) + (np.log(0.9) - 1) * 69_998 - 1
    assert FOLLOWER.score(long) == pytest.approx(expected, abs=1e-4)
    stream = FOLLOWER.stream()
    states = [state for at in range(6) for state in stream.push(TRACK[at : at + 1])]
    assert states + stream.finish() == FOLLOWER.decode(TRACK).states


def test_a_missing_covariate_is_named():
    with pytest.raises(YinmaError, match="column 'target' at step 1"):
        FOLLOWER.score(TRACK.assign(target=[0, None, 1, 1, 1, 1]))
