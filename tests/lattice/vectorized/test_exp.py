import numpy as np
import pytest

from yinma.lattice.vectorized.exp import exponentiate


@pytest.mark.parametrize("n_states", [2, 3, 17])
def test_the_vector_exp_matches_numpys(n_states):
    table = np.random.default_rng(0).uniform(-700, 0, size=(5001, n_states))
    table[::3] /= 1000
    table[:, 0] = 0
    found = exponentiate(table)
    # Rounding a score moves its exp by a part in 1e16 for each unit of the score's size.
    errors = np.abs(found.table[:, :n_states] / np.exp(table) - 1)
    assert (errors < 2e-15 + 1e-16 * -table).all()
    assert not found.table[:, n_states:].any()
    assert found.may_underflow


def test_impossible_is_zero_and_no_underflow():
    found = exponentiate(np.array([[-np.inf, 5.0], [-np.inf, -np.inf]]))
    assert (found.table.tolist(), found.log_scales[0]) == ([[0, 1], [0, 0]], 5)
    assert not found.may_underflow
    assert exponentiate(np.array([[-1e300, 5.0]])).may_underflow
