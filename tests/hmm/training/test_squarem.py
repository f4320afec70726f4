import numpy as np
import pytest
from numpy.testing import assert_allclose

import yinma
from yinma.hmm import Positive, PositiveDefinite, Probability, Simplex
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.squarem import Squarem

STICKY = [[0.9, 0.1], [0.15, 0.85]]
OVERLAPPING = {
    yinma.Gaussian: yinma.Gaussian([0, 0.9], 1),
    yinma.Poisson: yinma.Poisson([3, 4.5]),
    yinma.Categorical: [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]],
}


@pytest.mark.parametrize("family", OVERLAPPING)
def test_leaps_reach_the_same_maximum_in_fewer_passes(family, monkeypatch):
    series = yinma.HMM([0.5, 0.5], STICKY, OVERLAPPING[family]).sample(2000, seed=1)[0]
    passes, e_step = [], Dataset.expectations
    monkeypatch.setattr(Dataset, "expectations", lambda *given: passes.append(1) or e_step(*given))
    options = {"family": family, "restarts": 1, "tol": 1e-10, "max_iter": 20_000}
    quick, n_quick = yinma.fit_unsupervised([series], 2, **options), len(passes)
    monkeypatch.setattr(Squarem, "leap", lambda *_: None)
    plain = yinma.fit_unsupervised([series], 2, **options)
    assert quick.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-3)
    assert quick.log_likelihood == pytest.approx(quick.model.score(series), abs=1e-8)
    assert n_quick < 0.6 * (len(passes) - n_quick)
    assert (np.diff(quick.history) > 0).all()


def test_a_fit_from_a_model_takes_plain_updates(monkeypatch):
    truth = yinma.HMM([0.5, 0.5], STICKY, OVERLAPPING[yinma.Gaussian])
    monkeypatch.delattr(Squarem, "leap")
    assert yinma.fit_unsupervised([truth.sample(2000, seed=1)[0]], initial=truth).n_iter > 10


def test_a_leap_past_a_bound_stops_short_of_it():
    assert_allclose(Positive(np.array([8.0, 0, 1])).towards(np.array([-1.0, 0, 3])), [1, 0, 3])
    chances = Probability(np.array([0.8, 0.2, 1, 0])).towards(np.array([-1.0, 2, 1, 0]))
    assert_allclose(chances, [0.1, 0.9, 1, 0])
    shares = Simplex(np.array([[0.4, 0, 0.4]])).towards(np.array([[-0.15, 0, 0.95]]))
    assert_allclose(shares, [[0.04, 0, 0.76]])
    edges = Simplex(np.array([0.8, 1, 0.2]), np.array([0, 1, 0])).towards(np.array([-0.9, 1, 1.9]))
    assert_allclose(edges, [0.05, 1, 0.95])
    matrices = np.array([np.eye(2), np.eye(2)])
    targets = np.array([[[1, 2], [2, 1]], [[1, 0.5], [0.5, 1]]])
    assert_allclose(PositiveDefinite(matrices).towards(targets), [np.eye(2), targets[1]])
