"""Whole fits from scratch with default settings, beside hmmlearn's from as many starts."""

import logging
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM, PoissonHMM

import yinma
from benchmarks.measure import figure, race, table

logging.getLogger("hmmlearn").setLevel(logging.CRITICAL)


class Series(NamedTuple):
    """A series drawn from a seeded model whose states last 5 to 30 steps and overlap."""

    family: str
    n_states: int
    n_steps: int
    seed: int = 0

    def draw(self) -> np.ndarray:
        k, random = self.n_states, np.random.default_rng([self.n_states, self.n_steps, self.seed])
        leave = 1 / random.uniform(5, 30, (k, 1))
        others = random.dirichlet(np.ones(k), k) * (1 - np.eye(k))
        transitions = np.eye(k) * (1 - leave) + leave * others / others.sum(axis=1, keepdims=True)
        levels = random.uniform(1.5, 3.5, k).cumsum()
        emissions = {
            "Gaussian": yinma.Gaussian(levels, random.uniform(0.5, 1.5, k)),
            "3-column Gaussian": yinma.Gaussian(random.normal(0, 1.5, (k, 3)), 1),
            "Poisson": yinma.Poisson(levels**2 / 4),
            "Symbols": random.dirichlet(np.full(8, 0.5), k),
        }[self.family]
        hmm = yinma.HMM(np.full(k, 1 / k), transitions, emissions)
        drawn = np.asarray(hmm.sample(self.n_steps, seed=random)[0])
        return np.unique(drawn, return_inverse=True)[1] if self.family == "Symbols" else drawn

    def by_yinma(self, data: np.ndarray) -> float:
        family = {"Symbols": yinma.Categorical, "Poisson": yinma.Poisson}.get(self.family)
        fit = yinma.fit_unsupervised([data], self.n_states, family=family or yinma.Gaussian)
        return fit.log_likelihood

    def by_hmmlearn(self, data: np.ndarray, n_starts: int) -> float:
        kind = {"Symbols": CategoricalHMM, "Poisson": PoissonHMM}.get(self.family, GaussianHMM)
        data, best = data.reshape(len(data), -1), -np.inf
        for seed in range(n_starts):
            model = kind(self.n_states, n_iter=500, implementation="scaling", random_state=seed)
            try:
                best = max(best, model.fit(data).monitor_.history[-1])
            except ValueError:  # its scaled pass underflowed
                continue
        return best


SHORT = [
    Series(family, n_states, n_steps)
    for family in ("Gaussian", "3-column Gaussian", "Poisson", "Symbols")
    for n_states, n_steps in ((2, 300), (2, 3000), (3, 1000), (5, 2000))
]
LONG = [
    Series(family, n_states, 200_000)
    for family, n_states in (("Gaussian", 2), ("Gaussian", 4), ("Poisson", 3), ("Symbols", 3))
]


def _compare(cases: list[Series], n_starts: int) -> str:
    rows = []
    warnings.simplefilter("ignore")
    for case in cases:
        data = case.draw()
        calls = {
            "yinma": lambda case=case, data=data: case.by_yinma(data),
            "hmmlearn": lambda case=case, data=data: case.by_hmmlearn(data, n_starts),
        }
        lead = calls["yinma"]() - calls["hmmlearn"]()
        ours, theirs = race(calls).values()
        label = f"{case.family}, {case.n_states} states, {case.n_steps:,} steps"
        times = [f"{figure(seconds * 1e3)} ms" for seconds in (ours, theirs)]
        rows.append([label, *times, f"{theirs / ours:.1f}x", f"{round(lead, 2) + 0:+,.2f}"])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["", "yinma", "hmmlearn", "Ratio", "Lead in log-likelihood"]
    return table(header, rows)


def short_fits(_: Path) -> str:
    return _compare(SHORT, 12)


def long_fits(_: Path) -> str:
    return _compare(LONG, 1)
