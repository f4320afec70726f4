"""Published fits, each from scratch with default settings, beside its reference figures."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import yinma
from benchmarks.measure import table

NOT_GIVEN = np.nan


class Case(NamedTuple):
    """A fit, and the reference's figures by yinma's names and in its order of the states."""

    source: str
    fit: Callable[[], yinma.Fit]
    log_likelihood: float
    estimates: Mapping[str, object] = {}
    errors: Mapping[str, object] = {}


def _stays(first: float, second: float) -> list[list[float]]:
    return [[first, NOT_GIVEN], [NOT_GIVEN, second]]


def _leaves(first: float, second: float) -> list[list[float]]:
    return [[NOT_GIVEN, first], [second, NOT_GIVEN]]


def series(data: Path) -> dict[str, pd.DataFrame]:
    """The tables, with each covariate on the row of the step that it leads to."""
    names = ["fedfunds", "hamilton_gnp", "filardo", "elk", "speed", "earthquakes"]
    tables = {name: pd.read_csv(data / "series" / f"{name}.csv") for name in names}
    filardo, speed = tables["filardo"], tables["speed"]
    tables["filardo"] = filardo.assign(leading=filardo.dmdlleading.shift())[1:]
    payoff = (speed.Pacc - speed.Pacc.mean()) / speed.Pacc.std()
    speed["payoff"] = payoff.groupby(speed.series).shift(fill_value=0)
    return tables


def chromatin_marks(data: Path) -> list[np.ndarray]:
    files = [data / "series" / f"{cell}_chr11_binary.txt.gz" for cell in ("GM12878", "K562")]
    return [pd.read_csv(file, sep="\t", skiprows=1).to_numpy() for file in files]


def regime_cases(data: Path) -> dict[str, Case]:
    tables = series(data)

    def fit(name: str, column: str, transitions: object = None, **options: object) -> Callable:
        family = {column: yinma.Regression.family(**options)}
        chain = {"start": "stationary", "transitions": transitions}
        return partial(yinma.fit_unsupervised, [tables[name]], 2, family=family, **chain)

    hamilton = {"lags": 4, "demeaned": True, "shared": ["lag_coefficients", "variances"]}
    return {
        "Federal funds, a mean for each state": Case(
            "Stata",
            fit("fedfunds", "fedfunds", shared=["variances"]),
            -508.63592,
            {"transitions": _stays(0.98209, 0.94964), "intercepts": [3.70877, 9.55679]},
            {"transitions": _stays(0.01040, 0.02684), "intercepts": [0.17671, 0.29999]},
        ),
        "Federal funds, with a lag": Case(
            "Stata",
            fit("fedfunds", "fedfunds", lags=1, shared=["variances"]),
            -264.71069,
            {"intercepts": [-0.09888, 0.72446], "lag_coefficients": [1.06117, 0.76314]},
            {"intercepts": [0.11838, 0.28867], "lag_coefficients": [0.01850, 0.03372]},
        ),
        "Hamilton (1989)": Case(
            "EViews",
            fit("hamilton_gnp", "rgnp", **hamilton),
            -181.26339,
            {
                "transitions": _stays(0.75467, 0.90409),
                "intercepts": [-0.35881, 1.16352],
                "lag_coefficients": [[0.01349, -0.05752, -0.24698, -0.21292]] * 2,
            },
            {
                "transitions": _stays(0.09652, 0.03774),
                "intercepts": [0.26454, 0.07452],
                "lag_coefficients": [[0.11999, 0.13766, 0.10691, 0.11053]] * 2,
            },
        ),
        "Filardo (1994)": Case(
            "EViews",
            fit("filardo", "dlip", yinma.Logistic.on(["leading"]), **hamilton),
            -586.5718,
            {
                "intercepts": [-0.86589, 0.51730],
                "transitions.intercepts": _leaves(-1.64939, -4.35942),
                "transitions.coefficients": _leaves(0.99457, -1.77021),
            },
            {"intercepts": [0.15303, 0.07714]},
        ),
    }


def elk_cases(data: Path) -> dict[str, Case]:
    family = {"step": yinma.Gamma, "angle": yinma.VonMises}
    fit = partial(yinma.fit_unsupervised, series(data)["elk"], 2, by="ID", family=family)
    return {
        "Elk": Case(
            "moveHMM",
            fit,
            -1892.97445,
            {
                "step.means": [0.3738, 3.2474],
                "step.deviations": [0.3990, 4.3937],
                "angle.means": [-3.0079, 0.0377],
                "angle.concentrations": [0.5924, 0.2080],
            },
        ),
        "Elk, with the distance to water": Case(
            "moveHMM",
            partial(fit, transitions=yinma.Logistic.on(["dist_water_std"])),
            -1884.74664,
            {
                "transitions.intercepts": _leaves(-2.0369, -0.7010),
                "transitions.coefficients": _leaves(-0.3664, 1.0587),
            },
        ),
    }


def response_cases(data: Path) -> dict[str, Case]:
    family = {"rt": yinma.Gaussian}
    fit = partial(yinma.fit_unsupervised, series(data)["speed"], 2, by="series", family=family)
    return {
        "Response times": Case(
            "depmixS4",
            fit,
            -84.341715,
            {"transitions": _stays(0.89466, 0.91625), "means": [5.51115, 6.38549]},
            {"transitions": _stays(0.02446, 0.01780), "means": [0.01631, 0.01633]},
        ),
        "Response times and accuracy": Case(
            "depmixS4", partial(fit, family=family | {"corr": yinma.Categorical}), -296.10778
        ),
        "Response times, with the payoff": Case(
            "depmixS4", partial(fit, transitions=yinma.Logistic.on(["payoff"])), -38.121898
        ),
    }


def _count_cases(data: Path) -> dict[str, Case]:
    counts, book = [series(data)["earthquakes"]["count"]], "Zucchini and MacDonald"
    fit = partial(yinma.fit_unsupervised, counts, family=yinma.Poisson, start="stationary")
    return {
        "Earthquakes, 2 states": Case(book, partial(fit, 2), -342.3183),
        "Earthquakes, 3 states": Case(
            book, partial(fit, 3), -329.4603, {"rates": [13.146, 19.721, 29.714]}
        ),
    }


def _pairs(ours: Mapping[str, np.ndarray], theirs: Mapping[str, object]) -> np.ndarray:
    """(2, n): our figure and the reference's, wherever the reference gives one."""
    pairs = np.hstack([[np.ravel(ours[name]), np.ravel(theirs[name])] for name in theirs])
    return pairs[:, ~np.isnan(pairs[1])]


def published(data: Path) -> str:
    rows = []
    cases = regime_cases(data) | elk_cases(data) | response_cases(data) | _count_cases(data)
    for name, case in cases.items():
        fit, gaps = case.fit(), ["", ""]
        if case.estimates:
            gaps[0] = f"{np.abs(np.subtract(*_pairs(fit.estimates(), case.estimates))).max():.4f}"
        if case.errors:
            ratios = np.divide(*_pairs(fit.standard_errors(), case.errors))
            gaps[1] = f"{np.abs(ratios - 1).max():.2%}"
        likelihoods = f"{case.log_likelihood:.4f}", f"{fit.log_likelihood:.4f}"
        rows.append([name, case.source, *likelihoods, *gaps])
    header = ["", "Reference", "Its log-likelihood", "yinma's", "Estimates within", "Errors within"]
    return table(header, rows)


def published_marks(data: Path) -> str:
    fit = yinma.fit_unsupervised(chromatin_marks(data), 10, family=yinma.Bernoulli)
    return (
        "On its sample, with ten states, ChromHMM reaches a log-likelihood of -742,608.5 in 200 "
        f"updates, and yinma {fit.log_likelihood:,.1f}."
    )
