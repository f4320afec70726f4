"""One run of Baum-Welch: E-steps and M-steps from one starting model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from yinma.arrays import Array
from yinma.checks import short_repr
from yinma.hmm.emissions.base import NEGLIGIBLE, Emissions, FitOptions
from yinma.hmm.model import HMM
from yinma.hmm.training.dataset import Shard, TrainingData
from yinma.hmm.training.result import Fit, log_prior
from yinma.lattice import Expectations

#: A restart gets this many iterations before it may be given up.
_FAIR_CHANCE = 25
_ROUNDING = 1e-7


@dataclass
class EMRun:
    """One climb. `earlier` holds the objective of each model before `model`."""

    data: TrainingData
    initial: HMM
    rules: FitOptions
    earlier: list[float] = field(default_factory=list)
    log_likelihood: float | None = None
    converged: bool = False
    decreased: bool = False

    def run(
        self, max_iter: int, tol: float, best_run: "EMRun | None", advance: Callable[[float], None]
    ) -> None:
        self.model = previous = self.initial
        for n_left in range(max_iter, 0, -1):
            counts = self.data.expectations(self.model)
            objective = counts.log_likelihood + log_prior(self.model, self.rules)
            gain = objective - self.earlier[-1] if self.earlier else math.inf
            self.decreased = gain < -_ROUNDING * (abs(objective) + self.data.n_steps)
            self.converged = (
                bool(self.earlier) and gain <= tol * self.data.n_steps and not self.decreased
            )
            if self.decreased or (self.converged and gain < 0):
                self.model = previous
                self.earlier.pop()
            else:
                self.counts = counts
            if (
                self.decreased
                or self.converged
                or self._should_prune(best_run, objective + gain * n_left)
            ):
                self.log_likelihood = self.counts.log_likelihood
                advance(n_left)
                return
            self.earlier.append(objective)
            previous, self.model = self.model, _maximised(self.model, counts, self.rules)
            advance(1)

    def _should_prune(self, best_run: "EMRun | None", at_this_pace: float) -> bool:
        return len(self.earlier) >= _FAIR_CHANCE and bool(
            best_run and (True, at_this_pace) < best_run.rank
        )

    @cached_property
    def collapsed(self) -> Array:
        if "emissions" in self.rules.frozen:
            return np.zeros(self.model.n_states, bool)
        emissions: Emissions = self.model.emissions
        return emissions.collapsed(self.counts.emissions, self.rules)

    @cached_property
    def rank(self) -> tuple[bool, float]:
        """A state that shrinks onto one value gains likelihood at will, so its run ranks last."""
        if self.log_likelihood is None:
            self.log_likelihood = self.data.log_likelihood(self.model)
        return not self.collapsed.any(), self.log_likelihood + log_prior(self.model, self.rules)

    def as_fit(self, may_sort: bool) -> Fit:
        model, order = self.model, np.arange(self.model.n_states)
        visits = model.markov.visits(self.counts)
        if may_sort and (centres := model.emissions.centres()) is not None:
            order = np.lexsort(centres.T[::-1])
            model = _reordered(model, order)
        model = model.with_metadata(method="baum-welch", steps=self.data.n_steps)
        unvisited, collapsed = (
            tuple(model.markov.states.pick(np.flatnonzero(mask[order])))
            for mask in (visits <= NEGLIGIBLE, self.collapsed)
        )
        outcome: float | Callable[[], float] | None = self.log_likelihood
        if outcome is None and isinstance(self.data, Shard):
            outcome = self.data.deferred_log_likelihood(model)
        elif outcome is None:
            outcome = self.data.log_likelihood(model)
        return Fit(
            *(model, self.initial, self.rules, self.data.n_steps, self.earlier, outcome),
            *(
                self.converged,
                unvisited,
                collapsed,
                _warnings(unvisited, collapsed, self.decreased),
            ),
        )


def _maximised(model: HMM, counts: Expectations, rules: FitOptions) -> HMM:
    """The M-step."""
    emissions = model.emissions
    if "emissions" not in rules.frozen:
        emissions = emissions.updated(counts.emissions, rules)
    markov = model.markov.updated(counts, rules.frozen, rules.smoothing)
    return HMM(
        markov.start,
        markov.transitions,
        emissions,
        end=markov.end,
        states=markov.states,
        columns=model.column_names,
    )


def _reordered(model: HMM, order: Array) -> HMM:
    changed = {
        "start": model.start[order],
        "transitions": model.transitions[np.ix_(order, order)],
        "emissions": model.emissions.reordered(order),
        "end": None if model.end is None else model.end[order],
    }
    return HMM(**model.arguments() | changed)


def _warnings(
    unvisited: tuple[Any, ...], collapsed: tuple[Any, ...], fell: bool
) -> tuple[str, ...]:
    findings = {
        f"Unvisited states, which explain none of the data: {short_repr(list(unvisited))}. Their "
        "parameters were not fitted. Use fewer states, or start them nearer the data.": unvisited,
        f"States whose variance fell to the floor: {short_repr(list(collapsed))}. They sit on repeated "
        "or collinear values, and inflate the likelihood. Unless such states are real, use fewer "
        "states or freeze the variances.": collapsed,
        "An update lowered the objective, so the fit stopped before it. Check the family's "
        "`updated`, or look for columns that repeat each other.": fell,
    }
    return tuple(text for text, found in findings.items() if found)
