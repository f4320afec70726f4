import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax

from yinma.hmm.transitions.softmax import log_matrices, move_sums


@pytest.mark.parametrize("n_steps", [0, 1, 128, 301])
@pytest.mark.parametrize(("n_states", "n_covariates"), [(2, 1), (3, 2), (5, 4)])
def test_the_kernels_match_numpy(n_steps, n_states, n_covariates):
    random = np.random.default_rng(0)
    weights = random.normal(0, 3, (n_states, n_states, 1 + n_covariates))
    weights[0, 1, 0], weights[1, 0, 0] = -np.inf, 900
    inputs = random.normal(size=(n_steps, n_covariates))
    moves, terms = random.random((n_steps, n_states, n_states)), np.c_[np.ones(n_steps), inputs]
    logs = log_softmax(weights[..., 0] + np.einsum("ijn,tn->tij", weights[..., 1:], inputs), axis=2)
    assert_allclose(log_matrices(weights, inputs), logs, atol=1e-12)

    shares, leaving = np.exp(logs), moves.sum(axis=2)
    covariances = shares[..., None] * (np.eye(n_states) - shares[:, :, None])
    expected = (
        moves.sum(axis=0),
        np.einsum("tij,ta->ija", moves - leaving[..., None] * shares, terms),
        np.einsum("ti,tijk,ta,tb->ijakb", leaving, covariances, terms, terms),
        np.einsum("ti,ta,tb->iab", leaving, terms, terms),
    )
    for found, wanted in zip(move_sums(weights, inputs, moves), expected, strict=True):
        assert_allclose(found, wanted, atol=1e-10)
