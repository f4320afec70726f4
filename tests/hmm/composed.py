"""Small models of every kind of part, and the probability of a path by their definitions."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

from yinma import HMM, Categorical, Gaussian, Independent, Logistic, Poisson, Regression

MOVES = np.array([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.25, 0.15, 0.6]])
JUMPS = np.array([[0, 0.7, 0.3], [0.4, 0, 0.6], [0.9, 0.1, 0]])
SLOPES = np.array([[0, 1, -0.5], [0.7, 0, 0.2], [-1, 0.4, 0]])
STAYS = np.array([[0.2, 0.5, 0.3, 0], [0.6, 0, 0.1, 0.3], [1, 0, 0, 0]])
with np.errstate(divide="ignore"):
    LOGISTIC = Logistic(np.log(MOVES), SLOPES, covariates=["z"])
    LOGISTIC_JUMPS = Logistic(np.log(JUMPS), SLOPES, covariates=["z"])

CHAINS = {
    "matrix": {"transitions": MOVES},
    "logistic": {"transitions": LOGISTIC},
    "table of stays": {"transitions": JUMPS, "durations": STAYS},
    "poisson stays": {"transitions": JUMPS, "durations": Poisson([0.5, 2, 4])},
    "logistic and stays": {"transitions": LOGISTIC_JUMPS, "durations": STAYS},
}
_TERMS = {"coefficients": [[1], [-0.5], [0.2]], "covariates": ["x"]}
_LAGS = [[0.5, -0.2], [0.1, 0.3], [-0.4, 0.2]]
_HAMILTON = Regression([-1, 0, 2], [1, 0.5, 2], lag_coefficients=_LAGS, demeaned=True, **_TERMS)
FAMILIES = {
    "gaussian": Gaussian([-1, 0, 2], [1, 0.5, 2]),
    "regression": Regression([-1, 0, 2], 1, lag_coefficients=_LAGS, shared=["variances"], **_TERMS),
    "hamilton": _HAMILTON,
    "columns": Independent([_HAMILTON, Categorical([[0.2, 0.8], [0.5, 0.5], [0.9, 0.1]])]),
}
STARTS = {"free": [0.5, 0.2, 0.3], "stationary": "stationary"}
KINDS = list(itertools.product(CHAINS, FAMILIES, STARTS))


def composed(chain, family, start):
    emissions = FAMILIES[family]
    columns = ["y", "c"][: emissions.n_columns]
    return HMM(STARTS[start], emissions=emissions, columns=columns, **CHAINS[chain])


def table_of(n_steps, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_steps, 3)), columns=["x", "y", "z"])
    return table.assign(c=rng.integers(2, size=n_steps))


def _log_chain(hmm, table):
    """The log probability of a path, as a function."""
    moves, durations = hmm.transitions, hmm.arguments()["durations"]
    matrices = [moves] * len(table)
    if isinstance(moves, Logistic):
        odds = np.exp(
            moves.intercepts + moves.coefficients[..., 0] * table.z.to_numpy()[:, None, None]
        )
        matrices = odds / odds.sum(axis=2, keepdims=True)
    start = hmm.arguments()["start"]
    start = np.linalg.matrix_power(matrices[0], 500)[0] if isinstance(start, str) else start
    if isinstance(durations, Poisson):
        durations = stats.poisson.pmf(np.arange(60), durations.rates[:, None])

    def log_probability(path):
        total, step = start[path[0]], 0
        if durations is None:
            return np.log(
                total * np.prod([matrices[t][path[t - 1], path[t]] for t in range(1, len(path))])
            )
        for state, run in itertools.groupby(path):
            step += (length := len(list(run)))
            if step == len(path):
                total *= durations[state, length - 1 :].sum()
            else:
                total *= (
                    durations[state, length - 1 : length].sum() * matrices[step][state, path[step]]
                )
        return np.log(total) if total else -np.inf

    return log_probability


def _log_density(family, columns, path):
    x, y, path = columns["x"], columns["y"], np.array(path)
    if isinstance(family, Independent):
        return sum(_log_density(part, columns, path) for part in family.parts)
    if isinstance(family, Categorical):
        return np.log(family.probabilities[path, columns["c"]]).sum()
    if isinstance(family, Gaussian):
        residuals = y - family.means[path]
    else:
        residuals = y - family.intercepts[path] - family.coefficients[path, 0] * x
        past = np.append([np.nan] * 2, residuals if family.demeaned else y)
        first, second = family.lag_coefficients[path].T
        residuals = residuals - first * past[1:-1] - second * past[:-2]
    variances = family.variances[path]
    return -np.nansum(residuals**2 / variances + np.log(2 * np.pi * variances)) / 2


def enumerated(hmm, table):
    """Every path, and its log probability jointly with the observations."""
    paths = list(itertools.product(range(hmm.n_states), repeat=len(table)))
    log_chain, columns = _log_chain(hmm, table), {name: table[name].to_numpy() for name in table}
    scores = [log_chain(path) + _log_density(hmm.emissions, columns, path) for path in paths]
    return np.array(paths), np.array(scores)
