"""Each family and each kind of transitions: fitted, and then sampled."""

import warnings
from typing import Any

import numpy as np

import yinma
from yinma.hmm.emissions.base import FAMILIES

_N_STEPS = 2100  # enough for repeated rows to be sought


def run() -> None:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    counts = rng.permuted(np.tile([0.0, 1.0], (_N_STEPS, 1)), axis=1)
    measures = rng.uniform(1, 2, (_N_STEPS, 2))
    for kind in FAMILIES.values():
        if kind.can_guess():
            data = counts if kind.is_countable else measures
            is_symbol = kind is yinma.Categorical
            _fit(data[:, 0] if is_symbol or kind is yinma.Regression else data, 2, family=kind)
    _fit(counts, 2, family=[yinma.Bernoulli, yinma.Poisson])
    for n_states in (2, 3, 5):
        for data in (measures, measures[:, 0]):
            _fit(data, n_states, family=yinma.Gaussian)
    _fit(measures, 2, family=yinma.Gaussian.family(structure="full"))
    _fit(measures[:, 0], 2, family=yinma.Regression.family(lags=1, demeaned=True))
    _fit(measures[:, 0], 2, family=yinma.Gaussian, durations=yinma.Poisson)
    _fit(measures, 2, family={"y": yinma.Gaussian}, transitions=yinma.Logistic.on(["x"]))


def _fit(data: Any, n_states: int, **options: Any) -> None:
    fit = yinma.fit_unsupervised([data], n_states, restarts=2, max_iter=2, **options)
    model = fit.model
    if not isinstance(model.emissions, yinma.Multinomial):
        covariates = np.ones((3, 1)) if model.covariates else None
        model.sample(3, covariates=covariates)
    model.posterior(data)
