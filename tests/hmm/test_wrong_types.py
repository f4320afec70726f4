"""Whatever is put in any argument, the call works or raises a `YinmaError`."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.hmm.models import EMISSIONS, FEVER, START, STICKY, M, model_of
from yinma import (
    HMM,
    Categorical,
    Gaussian,
    GaussianMixture,
    Independent,
    Multinomial,
    Poisson,
    YinmaError,
    fit_supervised,
    fit_unsupervised,
)

JUNK = [
    *(None, True, -1, 0, 2, 10**30, 1.5, np.nan, np.inf, 1j, "", "ab", b"ab", object(), len, int),
    *([], [[]], [None], [[None]], [0, 1], [[0, 1], [1]], [[[0]]], [[0], 1], ["a", 1], [{}], [{0}]),
    *([10**400], [1e200, -1e200], [np.array(0)], [np.zeros(2), np.zeros((2, 2))], [[0, [1]]]),
    *({}, {0}, {"a": 1}, {"a": {"b": None}}, {None: 1}, {0: [1], 1: {0: 1}}, range(2), range(0)),
    *(np.array(1), np.zeros(0), np.zeros((0, 2)), np.zeros((2, 0)), np.ones((2, 2)), np.eye(2)[0]),
    *(np.ones((2, 2, 2)), np.array(["a", "b"]), np.array([True, False]), np.zeros(2, "M8[D]")),
    *(np.zeros(2, "i4,f4"), np.ma.masked_array([[1, 2]], [[0, 1]]), np.eye(2).view(np.matrix)),
    *(pd.Series([0, 1]), pd.Series([], dtype=float), pd.DataFrame(), pd.DataFrame({"a": [1, 0]})),
    *(pd.NA, sparse.eye_array(2), Gaussian, Poisson([1, 2]), M),
]
SCALAR, MIXED = model_of("scalar"), model_of("independent")
QUICK = {"restarts": 1, "max_iter": 2}
FAMILY = [Gaussian, Categorical]

CALLS = [
    (
        HMM,
        {"start": START, "transitions": STICKY, "emissions": EMISSIONS},
        "end states symbols columns metadata",
    ),
    (Categorical, {"probabilities": EMISSIONS}, "symbols unseen"),
    (Gaussian, {"means": [0, 1], "variances": 1}, "structure min_variance"),
    (Gaussian, {"means": np.eye(2), "covariances": np.eye(2)}, ""),
    (GaussianMixture, {"weights": np.eye(2), "means": np.eye(2), "variances": 1}, ""),
    (Poisson, {"rates": [1]}, ""),
    (Multinomial, {"probabilities": EMISSIONS}, "n_trials"),
    (Independent, {"parts": [Poisson([1])]}, ""),
    *((hmm.plot, {"obs": [None] * 2}, "known") for hmm in (M, FEVER, SCALAR, MIXED)),
    *((hmm.score_many, {"seqs": [[None]]}, "threads") for hmm in (M, FEVER, SCALAR, MIXED)),
    *((hmm.decode_many, {"seqs": [None] * 2, "lengths": [2]}, "") for hmm in (M, SCALAR, MIXED)),
    *((lambda obs, hmm=hmm: str(hmm.explain(obs)), {"obs": []}, "") for hmm in (M, SCALAR, MIXED)),
    (M.nbest, {"obs": [0], "n": 1}, ""),
    (M.forecast, {"obs": [0], "steps": 1}, ""),
    (M.sample, {"length": 1}, "seed"),
    (M.explain([0, 1]).table, {}, "width steps max_states"),
    (fit_supervised, {"seqs": [[0, 1]], "labels": [[0, 1]]}, "family lengths smoothing end"),
    (fit_supervised, {"seqs": [0, 1], "labels": [0, 1], "lengths": [2], "family": Gaussian}, ""),
    (
        fit_unsupervised,
        {"seqs": [[0, 1]], "n_states": 2, **QUICK},
        "family known states end seed outliers min_variance",
    ),
    (
        fit_unsupervised,
        {"seqs": [[0, 1]], "initial": M},
        "n_states family known frozen tol end smoothing",
    ),
    *(
        (
            partial(fit_unsupervised, n_states=3, family=family, restarts=6, max_iter=2),
            {"seqs": [[[0, 1], [2, 0], [1, 1], [5, 0]]]},
            "",
        )
        for family in (
            Gaussian,
            Gaussian.family(structure="full"),
            GaussianMixture,
            Poisson,
            FAMILY,
        )
    ),
    (
        lambda **options: fit_unsupervised(
            [[0, 1]], 1, family=Categorical.family(**options), **QUICK
        ),
        {},
        "symbols unseen",
    ),
    (
        lambda **options: fit_supervised(
            [[0, 1]], ["ab"], family=GaussianMixture.family(**options)
        ),
        {},
        "n_components structure",
    ),
]


@pytest.mark.parametrize(("call", "valid", "optional"), CALLS)
def test_junk_gives_a_yinma_error_or_works(call, valid, optional):
    with warnings.catch_warnings(action="ignore"):
        call(**valid)
    escaped = []
    for name in [*valid, *optional.split()]:
        for junk in JUNK:
            try:
                with warnings.catch_warnings(action="error"):
                    warnings.filterwarnings("ignore", "Unvisited|States whose|Wild")
                    call(**valid | {name: junk})
            except YinmaError:
                pass
            except Exception as error:
                escaped.append(f"{name}={junk!r:.40}: {error!r:.90}")
    assert not escaped, "\n".join(escaped)
