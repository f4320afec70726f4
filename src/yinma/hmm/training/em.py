"""One run of expectation-maximisation: E-steps and M-steps from one starting model."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from yinma.arrays import Array, Floats
from yinma.hmm.base.multinomial import NEGLIGIBLE
from yinma.hmm.base.options import FitOptions
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.support import is_real_state

#: A restart gets this many iterations before it may be given up.
_FAIR_CHANCE = 25
_ROUNDING = 1e-7


class EMRun:
    """`parts` is the model so far, and `earlier` the objective of each model before it.

    `counts` are the expectations under `parts`, or if the iterations ran out under the one before.
    """

    def __init__(self, data: Dataset, parts: Parts, options: FitOptions) -> None:
        self.data, self.parts, self.options = data, parts, options
        self.earlier: list[float] = []
        self.log_likelihood: float | None = None
        self.converged = self.decreased = False

    def run(
        self,
        max_iter: int,
        tol: float,
        best_run: "EMRun | None" = None,
        advance: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Update until an update gains no more than `tol` a step, or `best_run` is out of reach."""
        previous, n_steps = self.parts, self.data.n_steps
        for n_left in range(max_iter, 0, -1):
            counts = self.data.expectations(self.parts)
            objective = counts.log_likelihood + self.parts.log_prior(self.options)
            gain = objective - self.earlier[-1] if self.earlier else math.inf
            self.decreased = gain < -_ROUNDING * (abs(objective) + n_steps)
            self.converged = bool(self.earlier) and gain <= tol * n_steps and not self.decreased
            if self.decreased or (self.converged and gain < 0):
                self.parts = previous
                self.earlier.pop()
            else:
                self.counts = counts
            at_this_pace = objective + gain * n_left
            if self.decreased or self.converged or self._should_prune(best_run, at_this_pace):
                self.log_likelihood = self.counts.log_likelihood
                advance(n_left)
                return
            self.earlier.append(objective)
            previous, self.parts = self.parts, self.parts.updated(counts, self.options)
            advance(1)

    def _should_prune(self, best_run: "EMRun | None", at_this_pace: float) -> bool:
        if best_run is None or len(self.earlier) < _FAIR_CHANCE:
            return False
        return (True, at_this_pace) < best_run.rank

    @cached_property
    def steps_at_floor(self) -> Floats:
        """(K,): how many steps lie where a state has shrunk onto one value; else inf."""
        if "emissions" in self.options.frozen:
            return np.full(len(self.parts.states), np.inf)
        return self.parts.emissions.steps_at_floor(self.counts.emissions, self.options)

    @cached_property
    def spurious(self) -> Array:
        """(K,): the states that have shrunk onto a value, and are too slight to be real."""
        spurious = self.steps_at_floor < np.inf
        if spurious.any():
            steps, stays = self.parts.transitions.visits(self.counts)
            for state in np.flatnonzero(spurious):
                n_steps, stay = (
                    self.steps_at_floor[state],
                    steps[state] / max(stays[state], NEGLIGIBLE),
                )
                spurious[state] = not is_real_state(
                    n_steps, stay, self.data.n_steps, on_one_value=True
                )
        return spurious

    @cached_property
    def rank(self) -> tuple[bool, float]:
        """A spurious state gains likelihood that it has not earned, so its run ranks last."""
        if self.log_likelihood is None:
            self.log_likelihood = self.data.log_likelihood(self.parts)
        return not self.spurious.any(), self.log_likelihood + self.parts.log_prior(self.options)
