"""The search for the best maximum: runs from several starts, of which the best is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from yinma.hmm.base.options import FitOptions
from yinma.hmm.inputs.aliases import Seed
from yinma.hmm.inputs.parameters import generator
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.em import EMRun, needs_finish
from yinma.hmm.training.escapes import escapes
from yinma.hmm.training.initialization import Initializer
from yinma.hmm.training.quasi_newton import with_floors
from yinma.hmm.training.screening import Screening
from yinma.hmm.training.specification import Specification

RESTARTS = 12
#: A short series with few steps for each transition has many local optima, and is cheap to fit.
#: If the usual restarts disagree on it, it gets this many more.
_RANDOM_RESTARTS = 48
_SHORT_SERIES, _FEW_STEPS_A_MOVE = 500, 10
#: Runs whose objectives are this close have found the same maximum.
_SAME = 0.01
#: How many of the best Markov fits are tried with durations.
_SEMI_MARKOV_RUNS = 3


@dataclass(frozen=True)
class Search:
    """The settings of one fit's runs."""

    options: FitOptions
    screening: Screening | None
    max_iter: int
    tol: float
    advance: Callable[[float], None]

    def from_scratch(
        self, data: Dataset, initializer: Initializer, kind: Specification, restarts: int | None
    ) -> EMRun:
        first = initializer.guess(0, None)
        data.check_covariates(kind.applied(first), self.options.frozen)
        if kind.durations is None:
            return self._restarts(data, initializer, first, kind, restarts)[0]
        # Durations make each step dearer by far, and seldom change which steps belong together.
        runs = self._restarts(data, initializer, first, Specification(kind.family), restarts)
        starts = [kind.applied(run.parts) for run in _distinct(runs)[:_SEMI_MARKOV_RUNS]]
        return max((self._run(data, parts, None) for parts in starts), key=_rank)

    def _restarts(
        self,
        data: Dataset,
        initializer: Initializer,
        first: Parts,
        kind: Specification,
        restarts: int | None,
    ) -> list[EMRun]:
        """The runs, best first."""
        runs = [best := self._run(data, kind.applied(first), None)]

        def try_from(guess: Parts) -> EMRun:
            runs.append(self._run(data, kind.applied(guess), best))
            return max(best, runs[-1], key=_rank)

        for attempt in range(1, restarts or RESTARTS):
            best = try_from(initializer.guess(attempt, best.parts))
        n_moves = len(best.parts.states) ** 2
        if restarts is None and data.n_steps < min(_SHORT_SERIES, _FEW_STEPS_A_MOVE * n_moves):
            others = [run.rank[1] for run in runs if run is not best]
            for attempt in range(_RANDOM_RESTARTS * (np.median(others) < best.rank[1] - _SAME)):
                best = try_from(initializer.random_guess(attempt))
        return sorted(runs, key=_rank, reverse=True) if len(runs) > 1 else runs

    def from_initial(self, data: Dataset, initial: Parts, seed: Seed) -> EMRun:
        best = self._run(data, initial, None)
        for parts in escapes(initial, best, generator(seed)):
            run = self._run(data, parts, best)
            # The run from the user's own model stands, unless another is clearly better.
            is_real, objective = run.rank
            if (is_real, objective - 100 * self.tol * data.n_steps) > best.rank:
                best = run
        return best

    def _begin(self, data: Dataset, parts: Parts) -> EMRun:
        resolution = None if self.screening is None else self.screening.resolution
        return EMRun(data, with_floors(parts, resolution, self.options), self.options, resolution)

    def _run(self, data: Dataset, parts: Parts, best: EMRun | None) -> EMRun:
        run = self._begin(data, parts)
        if needs_finish(parts):
            run.warm_up(self.max_iter, self.tol)
            run.finish(self.max_iter, self.tol)
            self.advance(self.max_iter)
        else:
            run.run(self.max_iter, self.tol, best, self.advance)
        return run


def _rank(run: EMRun) -> tuple[bool, float]:
    return run.rank


def _distinct(runs: list[EMRun]) -> list[EMRun]:
    """One run for each maximum, of runs that are sorted."""
    pairs = pairwise(runs)
    return [runs[0], *(run for better, run in pairs if abs(better.rank[1] - run.rank[1]) > 1)]
