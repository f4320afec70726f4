"""How often 95% intervals cover the truth, over seeded samples from known models."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import yinma
from benchmarks.measure import table

N_SAMPLES, N_STEPS = 300, 1000
STICKY = [[0.9, 0.1], [0.15, 0.85]]
LEVELS = yinma.Gaussian([0, 3], [1, 1.5])


def _truth(model: yinma.HMM) -> Iterator[tuple[str, np.ndarray, object]]:
    """Each parameter's name in a fit, its values, and which of them are free and distinct."""
    arguments, leaving = model.arguments(), ~np.eye(model.n_states, dtype=bool)
    if isinstance(moves := arguments["transitions"], yinma.Logistic):
        yield "transitions.intercepts", moves.intercepts, leaving
        yield "transitions.coefficients", moves.coefficients, leaving
    elif arguments["durations"] is not None:
        for name in arguments["durations"].parameter_names:
            yield f"durations.{name}", getattr(arguments["durations"], name), ...
    else:
        yield "transitions", moves, leaving
    for name in model.emissions.parameter_names:
        values, is_shared = (
            getattr(model.emissions, name),
            name in getattr(model.emissions, "shared", ()),
        )
        if values is not None and values.size:
            yield name, values, 0 if is_shared else ...


def _covered(model: yinma.HMM, seed: int, options: dict[str, object]) -> np.ndarray:
    """For each parameter, whether one sample's interval holds it. A missing interval does not."""
    random = np.random.default_rng(seed)
    covariates = random.normal(size=(N_STEPS, len(model.covariates)))
    observed, _ = model.sample(
        N_STEPS, covariates=covariates if model.covariates else None, seed=random
    )
    rows = np.column_stack([observed, covariates])
    intervals = yinma.fit_unsupervised([rows], 2, restarts=2, **options).intervals()
    return np.hstack(
        [
            ((intervals[name][0] <= values) & (values <= intervals[name][1]))[free].ravel()
            for name, values, free in _truth(model)
        ]
    )


def _row(
    name: str,
    emissions: yinma.Emissions,
    moves: object = STICKY,
    stays: object = None,
    **options: object,
) -> list[str]:
    model = yinma.HMM([0.5, 0.5], moves, emissions, durations=stays, columns=["y"])
    options["family"] = {"y": options.get("family", type(emissions))}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        shares = np.mean([_covered(model, seed, options) for seed in range(N_SAMPLES)], axis=0)
    return [
        name,
        str(len(shares)),
        f"{shares.mean():.1%}",
        f"{shares.min():.1%} to {shares.max():.1%}",
    ]


_HEADER = ["", "Parameters", "Covered", "By parameter"]


def coverage(_: Path) -> str:
    families = {
        "Gaussian": LEVELS,
        "Poisson": yinma.Poisson([2, 7]),
        "Gamma, with a mass at 0": yinma.Gamma([1, 6], [0.7, 3], [0.1, 0.05]),
        "von Mises": yinma.VonMises([-1, 1.5], [2, 4]),
        "Negative binomial": yinma.NegativeBinomial([3, 20], [3, 6]),
    }
    return table(_HEADER, [_row(*each) for each in families.items()])


def coverage_of_regimes(_: Path) -> str:
    regression = yinma.Regression([0, 3], [1, 1.5], coefficients=[[1], [-0.5]], covariates=["x"])
    form = {"demeaned": True, "shared": ["lag_coefficients", "variances"]}
    hamilton = yinma.Regression([0, 3], 1, lag_coefficients=[0.4], **form)
    logistic = yinma.Logistic([[0, -2], [-1.5, 0]], [[0, 1], [-0.5, 0]], covariates=["z"])
    rows = [
        _row("Regression", regression, family=yinma.Regression.family(on=["x"])),
        _row("Hamilton's form", hamilton, family=yinma.Regression.family(lags=1, **form)),
        _row("Logistic transitions", LEVELS, logistic, transitions=yinma.Logistic.on(["z"])),
        _row(
            "Poisson durations",
            LEVELS,
            1 - np.eye(2),
            yinma.Poisson([6, 3]),
            durations=yinma.Poisson,
        ),
    ]
    return table(_HEADER, rows)
