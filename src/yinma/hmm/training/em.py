"""One run of expectation-maximisation: E-steps and M-steps from one starting model."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from yinma.arrays import Array, Floats
from yinma.hmm.base.multinomial import NEGLIGIBLE
from yinma.hmm.base.options import FitOptions
from yinma.hmm.emissions.base import is_declared
from yinma.hmm.parts import Counts, Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.quasi_newton import Surface, with_floors
from yinma.hmm.training.squarem import Squarem
from yinma.hmm.training.support import is_real_state

#: A restart gets about this many passes before it may be given up.
_FAIR_CHANCE = 14
_ROUNDING = 1e-7
#: With more parameters than this, measuring the curvature costs more than it saves.
_MOST_TO_FINISH = 150
_MOST_CLIMBS = 3
#: Runs whose objectives are this close have found the same maximum.
SAME_MAXIMUM = 0.01
_ROUGH_GAIN = 3e-4
#: EM may hand over to BFGS after this many updates, or once one gains less than this.
_WARM_UP, _SLOW_GAIN = 25, 0.05
#: A run has joined a known maximum if it is this close below it, with states that are as common
#: and last as long, to within this share.
_NEAR_BELOW, _ALIKE = 1.0, 0.08
#: A run whose gains shrink more slowly than this may be crossing a plateau.
_BRISK_RATE = 0.8
#: Once each gain is this share of the last, leaps repay their cost.
_SLOW_RATE = 0.5


def needs_finish(parts: Parts) -> bool:
    """Whether EM alone would be inexact or slow, so that BFGS should stand by to end each run."""
    is_plain = not (parts.covariate_names or parts.durations or parts.start.is_stationary)
    return parts.emissions.needs_finish or not is_plain


class EMRun:
    """`parts` is the model so far, and `earlier` the objective of each model before it.

    `counts` are the expectations under `parts`, or if the iterations ran out under the one before.
    """

    def __init__(
        self, data: Dataset, parts: Parts, options: FitOptions, resolution: Floats | None = None
    ) -> None:
        self.data, self.parts, self.options, self.resolution = data, parts, options, resolution
        self.earlier: list[float] = []
        self.log_likelihood: float | None = None
        self.converged = self.decreased = self._has_leapt = False
        #: The earlier run whose maximum this one was seen to be heading for.
        self.repeated: EMRun | None = None
        self._last_gain = math.inf
        self._first: tuple[Counts, float] | None = None

    def run(
        self,
        max_iter: int,
        tol: float,
        should_stop: Callable[[float, float], bool] = lambda objective, gain: False,
        advance: Callable[[float], None] = lambda _: None,
        *,
        may_leap: bool = False,
    ) -> None:
        """Update until an update gains no more than `tol` a step, or the run `should_stop`.

        With `may_leap`, every other update is a longer one, once the gains are slow to shrink.
        """
        previous, n_steps = self.parts, self.data.n_steps
        squarem = Squarem(self.data, self.options, self.resolution)
        landing, self._first = self._first, None
        for n_left in range(max_iter, 0, -1):
            counts, objective = landing or self._evaluated(self.parts)
            gain = objective - self.earlier[-1] if self.earlier else math.inf
            self.decreased = gain < -_ROUNDING * (abs(objective) + n_steps)
            self.converged = bool(self.earlier) and gain <= tol * n_steps and not self.decreased
            if self.decreased or (self.converged and gain < 0):
                self.parts = previous
                self.earlier.pop()
            else:
                self.counts = counts
            # What a leap gains says nothing of how much is left.
            if self.decreased or self.converged or (not landing and should_stop(objective, gain)):
                self.log_likelihood = self.counts.log_likelihood
                advance(n_left)
                return
            is_due = may_leap and not landing and self._is_slow(gain)
            self.earlier.append(objective)
            first, previous = previous, self.parts
            self.parts, landing = previous.updated(counts, self.options), None
            if is_due and (far := squarem.leap(first, previous, self.parts)):
                self._has_leapt, found = True, self._evaluated(far)
                if found[1] > objective + max(gain / 2, tol * n_steps):
                    self.parts, landing = far, found
                else:
                    squarem.shorten()
            advance(1)

    def first_objective(self) -> float:
        """That of the starting model. Before a run, its E-step is kept for the first update."""
        if self.earlier:
            return self.earlier[0]
        self._first = self._evaluated(self.parts)
        return self._first[1]

    def _evaluated(self, parts: Parts) -> tuple[Counts, float]:
        """The E-step, and the objective."""
        counts = self.data.expectations(parts)
        return counts, counts.log_likelihood + parts.log_prior(self.options)

    def _is_slow(self, gain: float) -> bool:
        if self._has_leapt or len(self.earlier) < 3:
            return self._has_leapt
        return gain > _SLOW_RATE * (self.earlier[-1] - self.earlier[-2])

    def converge(self, max_iter: int, tol: float, maxima: Sequence["EMRun"] = ()) -> "EMRun":
        """Run by EM for as long as that is quick, and then by BFGS.

        Gives this run, or the one of the known `maxima` that it was seen to be heading for.
        """
        joined: list[EMRun] = []
        n_free, least_gain = self.parts.count_free(self.options.frozen), self._least_gain(tol)
        slow_gain = max(_SLOW_GAIN, 1e-4 * self.data.n_steps)

        def should_stop(objective: float, gain: float) -> bool:
            if len(self.earlier) < 2:
                return False
            rate = gain / max(self.earlier[-1] - self.earlier[-2], least_gain)
            if rate < 1:  # a run that gathers pace may only be passing by
                joined.extend(each for each in maxima if self._has_joined(each, objective))
            if joined or len(self.earlier) < 4 or n_free > _MOST_TO_FINISH:
                return bool(joined)
            # BFGS costs about a pass for each parameter, and a few more.
            is_slow = gain * min(abs(rate), 1) ** (n_free + 6) > least_gain
            return (
                is_slow and (gain < slow_gain or len(self.earlier) >= _WARM_UP) and self._can_finish
            )

        self.run(max_iter, min(tol, least_gain / self.data.n_steps), should_stop)
        if not (joined or self.converged) and self._can_finish:
            # Only a run that leads is worth the last digits.
            if maxima:
                self._finish(max_iter, tol, max(least_gain, _ROUGH_GAIN))
            if all(self.rank > (each.rank[0], each.rank[1] + SAME_MAXIMUM) for each in maxima):
                self._finish(max_iter, tol, least_gain)
        return joined[0] if joined else self

    def _least_gain(self, tol: float) -> float:
        """Far under `tol`, so that the estimates are good to a small part of their errors."""
        return max(tol * self.data.n_steps / 50, 1e-12)

    def _has_joined(self, other: "EMRun", objective: float) -> bool:
        if not 0 <= other.rank[1] - objective < _NEAR_BELOW:
            return False
        pairs = zip(self._outline(), other._outline(), strict=True)
        return all(abs(own - theirs) < _ALIKE * theirs + 0.5 for own, theirs in pairs)

    def _outline(self) -> list[float]:
        """The states' steps and stays, in an order that does not depend on their numbers."""
        steps, stays = self.parts.visits(self.counts)
        return sorted(steps.tolist()) + sorted(stays.tolist())

    @cached_property
    def _can_finish(self) -> bool:
        frozen = self.options.frozen
        if "emissions" not in frozen and not is_declared(self.parts.emissions):
            return False
        return self.parts.count_free(frozen) > 0

    def _finish(self, max_iter: int, tol: float, least_gain: float) -> None:
        """Climb to the maximum by BFGS, within `max_iter` updates in all."""
        options = self.options
        is_at_floor = bool((self.steps_at_floor < np.inf).any())
        for _ in range(_MOST_CLIMBS):
            self.converged = self.decreased = False
            if len(self.earlier) >= max_iter:
                return
            surface = Surface(self.data, self.parts, options)
            if is_at_floor:
                surface.hold_floors(self.resolution)
            found, values, converged = surface.climb(max_iter - len(self.earlier), least_gain)
            # BFGS knows nothing of floors. If it ran past one, EM finds the way to it.
            floored = with_floors(found, self.resolution, options)
            vectors = (each.emissions.to_unconstrained(options.frozen) for each in (found, floored))
            is_at_floor = np.abs(np.subtract(*vectors)).max(initial=0) > 1e-9
            if not is_at_floor:
                self.parts, self.counts = floored, self.data.expectations(floored)
                self.log_likelihood, self.converged = self.counts.log_likelihood, converged
                self.earlier += values
                self._forget()
                return
            if self.data.log_likelihood(floored) + floored.log_prior(options) > surface.here[0]:
                self.parts = floored
                self.earlier.append(surface.here[0])
            self._go_on(max_iter, tol)
        self.converged, self.decreased = self.converged or self.decreased, False

    def _go_on(self, max_iter: int, tol: float) -> None:
        """More updates by EM."""
        earlier, self.earlier = self.earlier, []
        self.log_likelihood = None
        self.run(max(max_iter - len(earlier), 1), tol)
        self.earlier = earlier + self.earlier
        self._forget()

    def _forget(self) -> None:
        for name in ("steps_at_floor", "spurious", "rank"):
            vars(self).pop(name, None)

    def cannot_beat(
        self, rivals: Sequence["EMRun"], max_iter: int, objective: float, gain: float
    ) -> bool:
        """Whether this run is closing in on one of its `rivals`, or lags too far behind the best.

        It lags if it would fall short even were every update to gain as much as the last.
        """
        rate, self._last_gain = gain / self._last_gain, max(gain, 1e-300)
        if len(self.earlier) < 2 or not rivals:
            return False
        if 0 < rate < _BRISK_RATE:
            real = (run for run in rivals if run.rank[0])
            self.repeated = next((run for run in real if self._has_joined(run, objective)), None)
        n_passes = len(self.earlier) * (1 + self._has_leapt)
        reach = objective + gain * (max_iter - len(self.earlier))
        lags = n_passes >= _FAIR_CHANCE and (True, reach) < max(run.rank for run in rivals)
        return lags or self.repeated is not None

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
            steps, stays = self.parts.visits(self.counts)
            for state in np.flatnonzero(spurious):
                n_steps, stay = (
                    self.steps_at_floor[state],
                    steps[state] / max(stays[state], NEGLIGIBLE),
                )
                spurious[state] = not is_real_state(
                    n_steps, stay, self.data.n_steps, on_one_value=True, share=self.data.share
                )
        return spurious

    @cached_property
    def rank(self) -> tuple[bool, float]:
        """A spurious state gains likelihood that it has not earned, so its run ranks last."""
        if self.log_likelihood is None:
            self.log_likelihood = self.data.log_likelihood(self.parts)
        return not self.spurious.any(), self.log_likelihood + self.parts.log_prior(self.options)
