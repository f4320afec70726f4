"""How long each state lasts, in a semi-Markov model.

The engine sees a stay through its hazards: the probability that a stay which has reached its
n-th step ends with it. Each state has hazards up to some length, and its last holds from then on.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from yinma.arrays import Floats, Ints, offsets_of
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import reestimated, smoothing_prior
from yinma.hmm.base.numerical import numerical_gradient
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN, Part
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.inputs.parameters import logarithm

FAMILIES_OF_STAYS = ("poisson", "negative-binomial")
#: A family's stays are followed step by step until only this share lasts longer, or this far.
_LOG_TAIL, LONGEST_STAY = np.log(1e-12), 10_000
#: A search needs far fewer of them, and so takes a fraction of the time.
_ROUGH_LOG_TAIL = np.log(1e-3)


class Hazards(NamedTuple):
    """`lengths` is (K,). The others hold that many logarithms for each state, end to end."""

    lengths: Ints
    log_ending: Floats
    log_lasting: Floats


@dataclass(frozen=True)
class StayCounts:
    """How many stays are expected to end, and to last, at each entry of `Hazards`."""

    ended: Floats
    lasted: Floats

    def __add__(self, other: "StayCounts") -> "StayCounts":
        return StayCounts(self.ended + other.ended, self.lasted + other.lasted)


class Durations(Part, ABC):
    """The distribution of the length of a stay, for each state."""

    @property
    @abstractmethod
    def table(self) -> Floats:
        """(K, L) probabilities of staying 1 to L steps."""

    @property
    @abstractmethod
    def hazards(self) -> Hazards: ...

    @abstractmethod
    def argument(self) -> Any:
        """What `HMM` takes back as `durations`."""

    @abstractmethod
    def updated(self, counts: StayCounts, options: FitOptions) -> Self:
        """The M-step."""

    @abstractmethod
    def gradient(self, counts: StayCounts, options: FitOptions) -> Floats:
        """The objective's, along `to_unconstrained`."""

    @abstractmethod
    def reordered(self, order: Ints) -> Self: ...

    def moments(self) -> tuple[Floats, Floats]:
        """(K,) each: the mean and the standard deviation of a stay."""
        lengths = np.arange(1, self.table.shape[1] + 1)
        means = self.table @ lengths
        return means, np.sqrt((self.table * (lengths - means[:, None]) ** 2).sum(axis=1))

    def steps(self, counts: StayCounts) -> Floats:
        """(K,): the expected number of steps in each state."""
        return np.add.reduceat(counts.ended + counts.lasted, offsets_of(self.hazards.lengths)[:-1])

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        return {} if "durations" in frozen else self.declared_parameters()


def _log_survivals(log_table: Floats) -> Floats:
    """The log probability of lasting at least each length, summed from the far end."""
    return np.logaddexp.accumulate(log_table[:, ::-1], axis=1)[:, ::-1]


def _hazards(log_table: Floats, lengths: Ints) -> Hazards:
    """From log probabilities of the lengths, whose last column is that of all longer stays."""
    survivals = _log_survivals(log_table)
    kept = np.arange(log_table.shape[1] - 1) < lengths[:, None]
    reached = survivals[:, :-1][kept]
    return Hazards(lengths, log_table[:, :-1][kept] - reached, survivals[:, 1:][kept] - reached)


def _completed_stays(log_table: Floats, lengths: Ints, counts: StayCounts) -> Floats:
    """The expected stays by length, with those that the data cut off shared among longer ones."""
    kept = np.arange(log_table.shape[1]) < lengths[:, None]
    ended, lasted, cut_off = np.zeros((3, *kept.shape))
    ended[kept], lasted[kept] = counts.ended, counts.lasted
    cut_off[:, 1:] = np.maximum(lasted[:, :-1] - (ended + lasted)[:, 1:], 0)
    log_shares = logarithm(cut_off * kept) - np.where(kept, _log_survivals(log_table), 0)
    return np.asarray(ended + np.exp(log_table + np.logaddexp.accumulate(log_shares, axis=1)))


class DurationTable(Durations):
    """Any distributions over 1 to L steps."""

    def __init__(self, probabilities: Floats) -> None:
        self.durations = read_only(probabilities)
        self._seal()

    @property
    def table(self) -> Floats:
        return self.durations

    @cached_property
    def hazards(self) -> Hazards:
        lengths = self.table.shape[1] - (self.table[:, ::-1] > 0).argmax(axis=1)
        return _hazards(logarithm(np.pad(self.table, ((0, 0), (0, 1)))), lengths)

    def argument(self) -> Floats:
        return self.table

    def _completed(self, counts: StayCounts, options: FitOptions) -> Floats:
        stays = _completed_stays(logarithm(self.table), self.hazards.lengths, counts)
        return np.asarray((stays + options.smoothing) * (self.table > 0))

    def updated(self, counts: StayCounts, options: FitOptions) -> Self:
        if "durations" in options.frozen:
            return self
        stays = self._completed(counts, options._replace(smoothing=0.0))
        return self.with_parameters({"durations": reestimated(self.table, stays, options)})

    def gradient(self, counts: StayCounts, options: FitOptions) -> Floats:
        return self.pulled_back({"durations": self._completed(counts, options)}, options.frozen)

    def reordered(self, order: Ints) -> Self:
        return self.with_parameters({"durations": self.table[order]})

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"durations": Simplex(self.table)}

    def log_prior(self, options: FitOptions) -> float:
        return smoothing_prior("durations", self.table, options)


class DurationFamily(Durations):
    """A family of counts, such as `Poisson`, for the steps of a stay after its first."""

    def __init__(self, family: Any, *, is_rough: bool = False) -> None:
        self.family, self._log_tail = family, _ROUGH_LOG_TAIL if is_rough else _LOG_TAIL
        self._seal()

    def _log_table(self, n_lengths: int) -> Floats:
        """(K, n_lengths + 1): of 1 to `n_lengths` steps, and of any more."""
        logs = self.family.log_densities(np.arange(n_lengths, dtype=np.float64)[:, None]).T
        with np.errstate(divide="ignore", invalid="ignore"):
            # What is left of 1 is mostly rounding once it is small. The tail is then geometric.
            left = np.log(np.maximum(1 - np.exp(logs).sum(axis=1), 0))
            decay = logs[:, -1] - logs[:, -2]
            geometric = np.nan_to_num(
                logs[:, -1] - np.log(np.expm1(-decay)), nan=-np.inf, neginf=-np.inf
            )
        return np.column_stack([logs, np.where(left > -15, left, geometric)])

    @cached_property
    def _reach(self) -> tuple[Floats, Ints]:
        """A `_log_table` that goes well past the tails, and how many hazards each state needs."""
        n_lengths = 64
        while True:
            log_table = self._log_table(n_lengths)
            survivals = _log_survivals(log_table)
            if survivals[:, -1].max() < 2 * self._log_tail or n_lengths > LONGEST_STAY:
                break
            n_lengths *= 2
        # Where the tail falls steeply, as Poisson's does, it costs little to follow it further.
        needed = (survivals[:, :-1] > self._log_tail).sum(axis=1)
        cheap = np.minimum((survivals[:, :-1] > -700).sum(axis=1), 64)
        return log_table, np.maximum(needed, cheap).clip(1, LONGEST_STAY)

    @cached_property
    def table(self) -> Floats:
        log_table, _ = self._reach
        longest = (_log_survivals(log_table)[:, :-1] > _LOG_TAIL).sum(axis=1).max()
        return read_only(np.exp(log_table[:, :longest]))

    @cached_property
    def hazards(self) -> Hazards:
        return _hazards(*self._reach)

    def argument(self) -> Any:
        return self.family

    def _log_likelihood(self, counts: StayCounts, trial: Self) -> float:
        """Of the expected stays under other parameters, with this part's lengths."""
        log_table, lengths = self._reach
        _, ending, lasting = _hazards(trial._log_table(log_table.shape[1] - 1), lengths)
        return float(
            counts.ended @ np.fmax(ending, -1e10) + counts.lasted @ np.fmax(lasting, -1e10)
        )

    def updated(self, counts: StayCounts, options: FitOptions) -> Self:
        """The family's own M-step. It is not exact for stays beyond the hazards, but BFGS is."""
        if "durations" in options.frozen:
            return self
        log_table, lengths = self._reach
        stays = _completed_stays(log_table[:, :-1], lengths, counts)
        values = np.arange(stays.shape[1], dtype=np.float64)[:, None]
        statistics = self.family.statistics(values, stays.T)
        return self._replace(family=self.family.updated(statistics, FitOptions()))

    def gradient(self, counts: StayCounts, options: FitOptions) -> Floats:
        return numerical_gradient(
            self, lambda trial: self._log_likelihood(counts, trial), options.frozen
        )

    def reordered(self, order: Ints) -> Self:
        return self._replace(family=self.family.reordered(order))

    def declared_parameters(self) -> Mapping[str, Parameter]:
        parameters: Mapping[str, Parameter] = self.family.declared_parameters()
        return parameters

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._replace(family=self.family.with_parameters(values)) if values else self
