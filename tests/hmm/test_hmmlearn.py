"""Agreement with an independent library, on random well-behaved models."""

from functools import partial

import numpy as np
import pytest
from hmmlearn import hmm as peer

from tests.hmm.models import random_chain
from yinma import HMM, Gaussian, GaussianMixture, Multinomial, Poisson, fit_unsupervised

assert_agrees = partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-10)
K, D = 4, 3
LENGTHS = [150, 1, 249]


def pair(kind, rng):
    """Our family; and hmmlearn's model, without priors, and its name for each parameter."""
    means, variances = rng.normal(0, 2, (K, D)), rng.uniform(0.5, 2, (K, D))
    factors, shares = rng.normal(size=(K, D, 8)), rng.dirichlet(np.full(5, 3), K)
    matrices = factors @ factors.mT / 8
    if kind == "categorical":
        return shares, peer.CategoricalHMM(K), {"emissionprob_": "probabilities"}
    if kind == "multinomial":
        theirs = peer.MultinomialHMM(K, n_trials=9)
        return Multinomial(shares, n_trials=9), theirs, {"emissionprob_": "probabilities"}
    if kind == "poisson":
        return Poisson(variances * 4), peer.PoissonHMM(K), {"lambdas_": "rates"}
    ours, covars = {
        "diag": (Gaussian(means, variances), variances),
        "spherical": (Gaussian(means, variances[:, 0], structure="spherical"), variances[:, 0]),
        "full": (Gaussian(means, covariances=matrices), matrices),
        "tied": (Gaussian(means, covariances=matrices[0], structure="tied"), matrices[0]),
    }[kind]
    theirs = peer.GaussianHMM(K, kind, covars_prior=0, covars_weight=0)
    theirs.n_features, theirs.covars_ = D, covars
    return ours, theirs, {"means_": "means"}


def assert_same_inference(ours, theirs, data):
    assert_agrees(ours.score_many(data, lengths=LENGTHS).sum(), theirs.score(data, LENGTHS))
    paths, (log_prob, ids) = ours.decode_many(data, lengths=LENGTHS), theirs.decode(data, LENGTHS)
    assert_agrees(paths.log_probs.sum(), log_prob)
    # Symbols repeat, so paths can tie, and hmmlearn breaks ties another way.
    pieces = zip(*(np.split(each, paths.offsets[1:-1]) for each in (data, ids)), strict=True)
    assert_agrees(paths.log_probs, [ours.score(obs, known=path) for obs, path in pieces])
    assert ours.symbols or np.array_equal(paths.ids, ids)
    posteriors = ours.posterior_many(data, lengths=LENGTHS)
    assert_agrees(posteriors.probabilities, theirs.predict_proba(data, LENGTHS))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "kind", ["categorical", "multinomial", "poisson", "diag", "spherical", "full", "tied"]
)
def test_inference_and_three_updates(kind, seed):
    rng = np.random.default_rng(seed)
    family, theirs, names = pair(kind, rng)
    ours = HMM(*random_chain(rng, K), family)
    theirs.startprob_, theirs.transmat_ = ours.start.copy(), ours.transitions.copy()
    for their_name, name in names.items():
        setattr(theirs, their_name, getattr(ours.emissions, name).copy())
    data = ours.sample(sum(LENGTHS), seed=rng)[0].reshape(sum(LENGTHS), -1)
    assert_same_inference(ours, theirs, data)

    theirs.set_params(init_params="", n_iter=3, tol=0).fit(data, LENGTHS)
    fit = fit_unsupervised(data, lengths=LENGTHS, initial=ours, max_iter=3, tol=0)
    assert_agrees(fit.history, [*theirs.monitor_.history, theirs.score(data, LENGTHS)])
    assert_agrees(fit.model.start, theirs.startprob_)
    assert_agrees(fit.model.transitions, theirs.transmat_)
    for their_name, name in names.items():
        assert_agrees(getattr(fit.model.emissions, name), getattr(theirs, their_name))
    assert_agrees([fit.aic, fit.bic], [theirs.aic(data, LENGTHS), theirs.bic(data, LENGTHS)])


def test_mixtures():
    rng = np.random.default_rng(0)
    theirs = peer.GMMHMM(K, n_mix=2)
    theirs.startprob_, theirs.transmat_ = chain = random_chain(rng, K)
    theirs.weights_, theirs.means_ = rng.dirichlet([3, 3], K), rng.normal(0, 2, (K, 2, D))
    theirs.covars_ = rng.uniform(0.5, 2, (K, 2, D))
    ours = HMM(*chain, GaussianMixture(theirs.weights_, theirs.means_, theirs.covars_))
    data = ours.sample(sum(LENGTHS), seed=0)[0]
    assert_same_inference(ours, theirs, data)
    theirs.set_params(init_params="", n_iter=1).fit(data, LENGTHS)
    fitted = fit_unsupervised(data, lengths=LENGTHS, initial=ours, max_iter=1).model.emissions
    assert_agrees(fitted.weights, theirs.weights_)
    assert_agrees(fitted.means, theirs.means_)
