"""The search for the best maximum: runs from several starts, of which the best is kept."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from yinma.arrays import Ints
from yinma.errors import ImpossibleSequenceError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Real
from yinma.hmm.inputs.aliases import Seed
from yinma.hmm.inputs.parameters import generator
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.em import SAME_MAXIMUM, EMRun, needs_finish
from yinma.hmm.training.escapes import escapes, with_another_start, with_even_start
from yinma.hmm.training.excerpt import excerpt_steps
from yinma.hmm.training.initialization import Initializer
from yinma.hmm.training.quasi_newton import with_floors
from yinma.hmm.training.rare_regimes import FEWEST_STEPS, starts_with_rare_regime
from yinma.hmm.training.screening import Screening
from yinma.hmm.training.specification import Specification
from yinma.hmm.transitions.durations import DurationFamily

RESTARTS = 12
#: A short series with few steps for each transition has many local optima, and is cheap to fit.
#: If the usual restarts disagree on it, it gets this many more.
_RANDOM_RESTARTS = 48
_SHORT_SERIES, _FEW_STEPS_A_MOVE = 500, 10
#: Up to this length, a series with several maxima is worth those further starts too.
_QUICK_SERIES = 5000
_STARTS_A_MAXIMUM = 3
#: Two states that differ only in their means, and gain this much log-likelihood over one state,
#: seldom leave room for another maximum.
_CLEAR, _FEWEST_IF_CLEAR, _FEWEST = 25.0, 3, 7
#: For each step, about the most that durations or covariates could favour one plain fit.
_ADDITIONS_GAIN = 0.02
#: A new run is compared with this many of the best so far.
_RUNS_KEPT = 5
_MOST_CONTENDERS = 3
#: After this many updates, a start with a rare regime has shown what merging two states costs.
_TRIAL_UPDATES = 4


@dataclass(frozen=True)
class Search:
    """The settings of one fit's runs."""

    options: FitOptions
    screening: Screening | None
    max_iter: int
    tol: float
    advance: Callable[[float], None]
    #: From a user's own model, each update is the textbook's.
    may_leap: bool
    #: An excerpt might miss the few known states, which say which state is which.
    may_skim: bool

    def from_scratch(
        self, data: Dataset, initializer: Initializer, kind: Specification, restarts: int | None
    ) -> EMRun:
        first = initializer.guess(0, None)
        start = kind.applied(first)
        data.check_covariates(start, self.options.frozen)
        # Durations make each step dearer by far, and seldom change which steps belong together.
        # Nor, in long data, does any other addition to a plain chain.
        is_long = data.n_steps > _QUICK_SERIES
        is_added_later = kind.durations is not None or (is_long and not kind.has_plain_chain)
        markov, start = (Specification(kind.family), first) if is_added_later else (kind, start)
        if needs_finish(start):
            runs = self._until_maxima_recur(data, initializer, start, markov, restarts)
        elif (
            restarts != 1
            and self.may_skim
            and (steps := excerpt_steps(data.n_steps, first)) is not None
        ):
            runs = self._by_way_of_excerpt(data, steps, initializer, first, restarts)
        else:
            runs = self._plain_restarts(data, initializer, first, restarts)
        if len(runs) > 1:  # a lone run's rank may take a pass
            runs.sort(key=_rank, reverse=True)
        if restarts != 1 and self.may_skim and data.n_steps >= FEWEST_STEPS:
            runs[:0] = self._with_rare_regimes(runs[0], initializer, markov)
        if not is_added_later:
            return runs[0]
        plain = _contenders(runs, _ADDITIONS_GAIN * data.n_steps)
        if kind.transitions is not None and restarts != 1:
            plain.append(first)  # covariates may show states that a plain chain cannot find
        if kind.durations is None or data.n_steps < FEWEST_STEPS:
            return self._best_from(data, map(kind.applied, plain))
        rough = self._best_from(data, (_with_tails(kind.applied(each), True) for each in plain))
        return self._run(data, _with_tails(rough.parts, False), ())

    def _best_from(self, data: Dataset, starts: Iterable[Parts]) -> EMRun:
        maxima: list[EMRun] = []
        for parts in starts:
            maxima.append(self._begin(data, parts).converge(self.max_iter, self.tol, maxima))
        return max(maxima, key=_rank)

    def _plain_restarts(
        self, data: Dataset, initializer: Initializer, first: Parts, restarts: int | None
    ) -> list[EMRun]:
        """The best few runs by EM alone. Those that cannot catch up are cut short."""
        if restarts == 1:
            return [self._run(data, first, ())]
        second = initializer.guess(1, None)
        if first.emissions.symbol_names:
            # Groups of bare symbols often crawl, and a run with no rival is never cut short.
            first, second = second, first
        runs, objectives = [self._run(data, first, ())], []
        # Strategies often give the same start, with the states in another order. So each start is
        # known by its first objective, which is kept with the one that it led to.
        tried = [(runs[0].first_objective(), runs[0].rank[1])]

        def try_from(guess: Parts) -> None:
            run = self._begin(data, guess)
            at_first = run.first_objective()
            repeated = [last for own, last in tried if math.isclose(own, at_first, rel_tol=1e-13)]
            if repeated:
                objectives.append(repeated[0])
                self.advance(self.max_iter)
                return
            reached = self._by_em(run, runs).repeated or run
            objectives.append(min(reached, runs[0], key=_rank).rank[1])
            tried.append((at_first, reached.rank[1]))
            if reached is run:
                runs[:] = sorted([*runs, run], key=_rank, reverse=True)[:_RUNS_KEPT]

        try_from(second)
        for attempt in range(2, restarts or RESTARTS):
            try_from(initializer.guess(attempt, runs[0].parts))
        is_short = data.n_steps < min(_SHORT_SERIES, _FEW_STEPS_A_MOVE * len(first.states) ** 2)
        if restarts is None and is_short and np.median(objectives) < runs[0].rank[1] - SAME_MAXIMUM:
            for attempt in range(_RANDOM_RESTARTS):
                try_from(initializer.random_guess(attempt))
        if (reopened := with_another_start(runs[0])) is not None:
            runs.append(self._by_em(self._begin(data, reopened), ()))
        return runs

    def _by_way_of_excerpt(
        self,
        data: Dataset,
        steps: Ints,
        initializer: Initializer,
        first: Parts,
        restarts: int | None,
    ) -> list[EMRun]:
        """Runs on all the data, from the maxima that lead on these `steps`, or nearly do."""
        starts = _contenders(
            self._plain_restarts(data.excerpt(first, steps), initializer, first, restarts)
        )
        runs: list[EMRun] = []
        for parts in starts:
            run = self._by_em(self._begin(data, with_even_start(parts)), runs)
            runs += [] if run.repeated else [run]
        return runs

    def _with_rare_regimes(
        self, best: EMRun, initializer: Initializer, kind: Specification
    ) -> list[EMRun]:
        """Runs that beat `best` by giving states to odd stretches of the data, the best first."""
        better: list[EMRun] = []
        for _ in range(len(best.parts.states) - 1):
            found = starts_with_rare_regime(best, initializer)
            runs = (self._if_better(kind.applied(start), gain, best) for start, gain in found)
            if (run := next(filter(None, runs), None)) is None:
                break
            better.insert(0, best := run)
        return better

    def _if_better(self, start: Parts, gain: float, best: EMRun) -> EMRun | None:
        """The run from `start`, unless it ends below `best`, or trails early by over `gain`."""
        trial = self._begin(best.data, start)
        try:
            trial.run(min(_TRIAL_UPDATES, self.max_iter), self.tol)
        except ImpossibleSequenceError:  # without smoothing, at a value that the sample lacks
            return None
        if trial.rank[1] + gain < best.rank[1]:
            return None
        run = self._run(best.data, trial.parts, [best])
        return run if run.rank > (best.rank[0], best.rank[1] + SAME_MAXIMUM) else None

    def _until_maxima_recur(
        self,
        data: Dataset,
        initializer: Initializer,
        first: Parts,
        kind: Specification,
        restarts: int | None,
    ) -> list[EMRun]:
        """A run for each maximum that was found.

        The more maxima turn up, the likelier it is that there are others, and the more starts are
        tried: in proportion to the square of their number (Boender and Rinnooy Kan 1987). With two
        states it also suffices that half of the starts reach the best.
        """
        maxima, n_hits = [self._run(data, first, ())], [1]
        is_small = len(first.states) <= 2
        least = _FEWEST if is_small else RESTARTS
        if restarts is None and is_small and _shares_its_spread(first):
            evidence = maxima[0].rank[1] - data.n_steps * initializer.one_state_log_density()
            least = _FEWEST_IF_CLEAR if evidence > _CLEAR else least
        most = RESTARTS + _RANDOM_RESTARTS * (data.n_steps <= _QUICK_SERIES)
        for attempt in range(1, restarts or most):
            best = max(maxima, key=_rank)
            is_usual = is_small and 2 * n_hits[maxima.index(best)] >= max(attempt, _FEWEST)
            is_enough = is_usual or attempt >= _STARTS_A_MAXIMUM * len(maxima) ** 2
            if restarts is None and attempt >= least and is_enough:
                break
            guess = kind.applied(initializer.varied_guess(attempt, best.parts))
            run = self._begin(data, guess).converge(self.max_iter, self.tol, maxima)
            self.advance(self.max_iter * (attempt < (restarts or RESTARTS)))
            gaps = [abs(each.rank[1] - run.rank[1]) for each in maxima]
            if min(gaps) <= SAME_MAXIMUM:
                n_hits[gaps.index(min(gaps))] += 1
            else:
                maxima.append(run)
                n_hits.append(1)
        return maxima

    def from_initial(self, data: Dataset, initial: Parts, seed: Seed) -> EMRun:
        best = self._run(data, initial, ())
        for parts in escapes(initial, best, generator(seed)):
            run = self._run(data, parts, [best])
            # The run from the user's own model stands, unless another is clearly better.
            is_real, objective = run.rank
            if (is_real, objective - 100 * self.tol * data.n_steps) > best.rank:
                best = run
        return best

    def _begin(self, data: Dataset, parts: Parts) -> EMRun:
        resolution = None if self.screening is None else self.screening.resolution
        return EMRun(data, with_floors(parts, resolution, self.options), self.options, resolution)

    def _run(self, data: Dataset, parts: Parts, rivals: Sequence[EMRun]) -> EMRun:
        run = self._begin(data, parts)
        if not needs_finish(parts):
            return self._by_em(run, rivals)
        run.converge(self.max_iter, self.tol)
        self.advance(self.max_iter)
        return run

    def _by_em(self, run: EMRun, rivals: Sequence[EMRun]) -> EMRun:
        should_stop = partial(run.cannot_beat, rivals, self.max_iter)
        run.run(self.max_iter, self.tol, should_stop, self.advance, may_leap=self.may_leap)
        return run


def _rank(run: EMRun) -> tuple[bool, float]:
    return run.rank


def _with_tails(parts: Parts, is_rough: bool) -> Parts:
    assert isinstance(parts.durations, DurationFamily)
    durations = DurationFamily(parts.durations.family, is_rough=is_rough)
    return parts.with_emissions(parts.emissions, durations=durations)


def _shares_its_spread(parts: Parts) -> bool:
    """Whether the states differ only in their means, and so in fewer ways."""
    own = parts.emissions.declared_parameters().values()
    return bool(own) and all(isinstance(each, Real) or 0 in each.shared for each in own)


def _contenders(runs: list[EMRun], margin: float = 0.0) -> list[Parts]:
    """The best few models within `margin`, and within what chance could gain them."""
    best, *others = _distinct(sorted(runs, key=_rank, reverse=True))
    least = best.rank[1] - 2 * best.parts.count_free() - margin
    return [run.parts for run in (best, *others) if run.rank[1] > least][:_MOST_CONTENDERS]


def _distinct(runs: list[EMRun]) -> list[EMRun]:
    """One run for each maximum, of runs that are sorted."""
    pairs = pairwise(runs)
    return [runs[0], *(run for better, run in pairs if abs(better.rank[1] - run.rank[1]) > 1)]
