import numpy as np
import pytest
from numpy.testing import assert_allclose

from yinma.lattice.likelihoods import exponentiate


@pytest.mark.parametrize("n_states", [2, 3, 17])
def test_the_vector_exp_is_as_exact_as_numpys(n_states):
    table = np.random.default_rng(0).uniform(-700, 0, size=(5001, n_states))
    table[::3] /= 1000
    table[:, 0] = 0
    found = exponentiate(table)
    assert_allclose(found.table[:, :n_states], np.exp(table), rtol=1e-15)
    assert not found.table[:, n_states:].any()
    assert found.has_faint


def test_impossible_is_zero_and_not_faint():
    found = exponentiate(np.array([[-np.inf, 5.0], [-np.inf, -np.inf]]))
    assert (found.table.tolist(), found.log_scales[0]) == ([[0, 1], [0, 0]], 5)
    assert not found.has_faint
    assert exponentiate(np.array([[-1e300, 5.0]])).has_faint
