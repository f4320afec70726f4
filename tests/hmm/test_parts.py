"""A model as a vector of free numbers, and with transitions of another kind."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tests.hmm.models import EISNER, FAMILIES, START, STICKY, model_of
from yinma import HMM, Categorical
from yinma.hmm import model
from yinma.hmm.transitions.base import Transitions

THIN = sparse.csr_array([[0.5, 0.3], [0, 0.6]])
MODELS = {name: model_of(name) for name in FAMILIES} | {
    "end": EISNER,
    "sparse with end": HMM([1, 0], THIN, [[0.5, 0.5, 0], [0.1, 0.3, 0.6]], end=[0.2, 0.4]),
    "unseen": HMM(START, STICKY, Categorical([[0.5, 0.4], [0.2, 0.5]], unseen=[0.1, 0.3])),
}


@pytest.mark.parametrize("frozen", [(), ("end", "means"), ("emissions",), ("start", "variances")])
@pytest.mark.parametrize("name", MODELS)
def test_any_vector_is_a_valid_model_and_comes_back(name, frozen):
    hmm, frozen = MODELS[name], frozenset(frozen)
    parts, obs = model.parts_of(hmm), hmm.sample(20, seed=0)[0]
    vector = parts.to_unconstrained(frozen)
    assert len(vector) == parts.count_free(frozen) <= hmm.n_parameters
    again = model.model_of(parts.from_unconstrained(vector, frozen))
    assert again.score(obs) == pytest.approx(hmm.score(obs), rel=1e-12)

    vector += np.random.default_rng(0).normal(size=len(vector))
    moved = parts.from_unconstrained(vector, frozen)
    assert_allclose(moved.to_unconstrained(frozen), vector)
    other = model.model_of(moved)
    checked = HMM(**other.arguments() | {"emissions": other.emissions.reordered(np.arange(2))})
    assert checked.score(obs) == pytest.approx(other.score(obs), rel=1e-12)
    assert other.score(obs) != hmm.score(obs)
    assert other.n_parameters == hmm.n_parameters


def test_a_model_takes_a_transitions_part():
    part = model.parts_of(EISNER).transitions
    assert isinstance(part, Transitions)
    assert HMM(**EISNER.arguments() | {"transitions": part}) == EISNER
    thin = model.parts_of(MODELS["sparse with end"]).transitions.reordered(np.array([1, 0]))
    assert_allclose(thin.corner(2), THIN.toarray()[::-1, ::-1])
