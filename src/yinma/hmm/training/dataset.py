"""Training data: shards of sequences, in this process or on a cluster, that answer as one.

Steps are numbered through all shards, and every answer follows from those numbers. So no result
depends on how the sequences were shared out.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from yinma.arrays import Array, Floats, Ints, offsets_of
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import Family, state_log_densities
from yinma.hmm.emissions.repeats import with_repeats
from yinma.hmm.inputs.constraints import choices
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch, read_alongside
from yinma.hmm.inputs.values import take, unwrapped
from yinma.hmm.inputs.vocabulary import not_a_name
from yinma.hmm.model import HMM, parts_of
from yinma.hmm.parts import Counts, Encoded, Parts
from yinma.hmm.training.collinearity import covariate_factors, covariate_groups, require_independent
from yinma.hmm.training.specification import Specification, labelled_column
from yinma.threads import thread_count

#: What reads the observations: a model, or before there is one the family to fit.
Encoder: TypeAlias = Parts | Family
Steps: TypeAlias = tuple[int, ...]
#: From a (T, K) table of log densities, some (T,) numbers.
Measures: TypeAlias = Callable[[Floats], Sequence[Floats]]
_BLOCK_STEPS = 2**14


class Sample(NamedTuple):
    """Some steps: their data, and their entries of `known`."""

    data: Data
    known: list[Any]


class Shard:
    """Sequences for one fit. Its methods get the steps that count as missing, `hidden`, first."""

    def __init__(
        self,
        batch: Batch,
        known: Batch | None = None,
        threads: int | None = None,
        is_borrowed: bool = False,
    ) -> None:
        self._batch, self._known, self._is_borrowed = batch, known, is_borrowed
        self._threads = None if threads is None else thread_count(threads)
        self._cache: tuple[tuple[object, Steps], Encoded] | None = None

    @classmethod
    def read(
        cls,
        seqs: object,
        *,
        family: object = None,
        transitions: object = None,
        initial: HMM | None = None,
        lengths: object = None,
        by: Hashable = None,
        known: object = None,
        threads: int | None = None,
    ) -> Self:
        """The arguments are those of `fit_unsupervised`."""
        label, known = labelled_column(seqs, known)
        if initial is None:
            batch = Specification.of(family, transitions).read(seqs, lengths, by, ignored=label)
        else:
            batch = read_initial(initial).read_many(seqs, lengths, by)
        is_flat = lengths is not None
        entries = None if known is None else read_alongside(known, batch, is_flat, "known")
        return cls(batch, entries, threads, is_flat or not isinstance(seqs, list | tuple))

    def encoded(self, hidden: Steps, encoder: Encoder) -> Encoded:
        """The models of one fit encode alike, so this is done once for them."""
        kind = None if isinstance(encoder, Family) else encoder.transitions.covariate_names
        key, cache = (kind, hidden), self._cache
        if cache is None or cache[0] != key:
            if isinstance(encoder, Family):
                encoded = Encoded(encoder.encode(self._batch.hiding(hidden)), None, None, None)
            else:
                encoded = encoder.encode(self._batch, self._known, hidden)
            cache = self._cache = key, encoded
        return cache[1]

    def forget(self, _: object) -> None:
        self._cache = None

    def outline(self, _: object) -> tuple[int, int, Any]:
        """The numbers of steps and of sequences, and the labels of the columns."""
        return len(self._batch.values), len(self._batch.bounds) - 1, self._batch.columns

    def names(self, _: object, family: Family) -> tuple[tuple[Counter[Any], ...], set[Any], int]:
        """Each column's symbols, the states in `known`, and how many sequences have steps."""
        states: set[Any] = set()
        if (known := self._known) is not None:
            try:
                states = {name for each in unwrapped(known.values) for name in choices(each) or ()}
            except TypeError:
                raise not_a_name(known.values, known.place) from None
        n_filled = int(np.count_nonzero(np.diff(self._batch.bounds)))
        return family.names_in(self._batch), states, n_filled

    def sample(self, own: tuple[Steps, Ints], encoder: Encoder) -> Sample:
        hidden, steps = own
        known = [None] * len(steps) if self._known is None else take(self._known.values, steps)
        return Sample(self.encoded(hidden, encoder).data[steps], list(known))

    def begins_sequence(self, steps: Ints) -> Array:
        bounds = self._batch.bounds
        return np.asarray(bounds[bounds.searchsorted(steps)] == steps)

    def sums_by_stretch(
        self, own: tuple[Steps, int], parts: Parts, length: int, measures: Measures
    ) -> list[Floats]:
        """`Dataset.sums_by_stretch` by block, from the stretch in which this shard begins."""
        hidden, first = own
        data, size, sums = self.encoded(hidden, parts).data, _BLOCK_STEPS // length * length, []
        for begin in range(-(first % length), len(data), size) if len(data) else ():
            table = state_log_densities(parts.emissions, data[max(begin, 0) : begin + size])
            cuts = np.arange(min(begin, 0), len(table), length).clip(0)
            sums.append(np.column_stack([np.add.reduceat(each, cuts) for each in measures(table)]))
        return sums

    def apply(self, hidden: Steps, encoder: Encoder, function: Callable[[Array], Any]) -> Any:
        return function(self.encoded(hidden, encoder).data.values)

    def positions(self, hidden: Steps) -> list[tuple[int, int]]:
        return list(map(self._batch.position, hidden))

    def expectations(
        self, hidden: Steps, parts: Parts, slopes: frozenset[str] | None = None
    ) -> Counts:
        return parts.expectations(self.encoded(hidden, parts), self._threads, slopes)

    def covariate_factors(self, hidden: Steps, parts: Parts) -> list[Floats]:
        return covariate_factors(parts, self.encoded(hidden, parts))

    def log_likelihood(self, hidden: Steps, parts: Parts) -> float:
        return _log_likelihood(parts, self.encoded(hidden, parts), self._threads)

    def deferred_log_likelihood(self, hidden: Steps, parts: Parts) -> Callable[[], float]:
        """`log_likelihood` for later, when the caller may have changed their array."""
        encoded = self.encoded(hidden, parts)
        if self._is_borrowed:
            values, symbols = encoded.data.values, parts.emissions.symbol_names
            values = values.astype(np.min_scalar_type(len(symbols) + 1) if symbols else np.float64)
            encoded = encoded._replace(data=Data(values, encoded.data.inputs))
        return partial(_log_likelihood, parts, encoded, self._threads)


class _Excerpt(Shard):
    """Steps that are encoded already."""

    def __init__(self, data: Data, offsets: Ints, columns: Any) -> None:
        super().__init__(Batch(data.values, offsets, columns))
        self._encoded = Encoded(data, None, offsets, None)

    def encoded(self, hidden: Steps, encoder: Encoder) -> Encoded:
        return self._encoded


def _log_likelihood(parts: Parts, encoded: Encoded, threads: int | None) -> float:
    return float(parts.log_likelihoods(encoded, threads).sum())


def read_initial(initial: object) -> Parts:
    if not isinstance(initial, HMM):
        raise YinmaError(f"initial is {short_repr(initial)}", "Give an HMM.")
    return parts_of(initial)


class Shards(Protocol):
    """Shards, wherever they are held."""

    def __len__(self) -> int: ...

    def ask(self, method: str, own: Sequence[object], *shared: object) -> list[Any]:
        """Each shard's answer to `method(own[i], *shared)`, in order."""


class LocalShards(list[Shard]):
    """Shards in this process."""

    def ask(self, method: str, own: Sequence[object], *shared: object) -> list[Any]:
        if len(self) == 1:
            return [getattr(self[0], method)(own[0], *shared)]
        pairs = zip(self, own, strict=True)
        return [getattr(shard, method)(each, *shared) for shard, each in pairs]


class Dataset:
    """What a trainer asks of its data."""

    def __init__(self, shards: Shards, share: float = 1.0) -> None:
        self._shards = shards
        #: For an excerpt, its share of the steps that it stands for.
        self.share = share
        self._hidden: list[Steps] = [()] * len(shards)
        outlines = self._ask("outline")
        self._firsts = offsets_of([n_steps for n_steps, _, _ in outlines])
        self._first_sequences = offsets_of([n_sequences for _, n_sequences, _ in outlines])
        self.n_steps, self.n_sequences = int(self._firsts[-1]), int(self._first_sequences[-1])
        self.columns = next((columns for n_steps, _, columns in outlines if n_steps), None)

    def _ask(self, method: str, *shared: object) -> list[Any]:
        return self._shards.ask(method, self._hidden, *shared)

    def _by_shard(self, steps: Ints) -> list[Ints]:
        """Rising steps, as each shard numbers its own."""
        cuts = np.searchsorted(steps, self._firsts)
        return [steps[cuts[i] : cuts[i + 1]] - self._firsts[i] for i in range(len(self._shards))]

    def hiding(self, steps: Ints) -> Self:
        """The data in which these steps, and no others, count as missing."""
        twin = copy(self)
        twin._hidden = [tuple(own.tolist()) for own in self._by_shard(np.sort(steps))]
        return twin

    def hidden_positions(self) -> tuple[tuple[int, int], ...]:
        """The (sequence, step) of each step that counts as missing."""
        if not any(self._hidden):
            return ()
        pairs = zip(self._first_sequences.tolist(), self._ask("positions"), strict=False)
        return tuple((first + sequence, step) for first, own in pairs for sequence, step in own)

    def names(self, family: Family) -> tuple[list[Counter[Any]], frozenset[Any], int]:
        """Each column's symbols, the states in `known`, and how many sequences have steps."""
        symbols, states, n_filled = zip(*self._ask("names", family), strict=True)
        by_column = [_total(column) for column in zip(*symbols, strict=True)]
        return by_column, frozenset().union(*states), sum(n_filled)

    def sample(self, encoder: Encoder, steps: Ints) -> Sample:
        """These steps, which must rise."""
        own = list(zip(self._hidden, self._by_shard(steps), strict=True))
        pieces = self._shards.ask("sample", own, encoder)
        data = Data.joined([piece.data for piece in pieces])
        return Sample(data, [entry for piece in pieces for entry in piece.known])

    def excerpt(self, parts: Parts, steps: Ints) -> "Dataset":
        """These rising steps, in this process. A sequence is cut wherever it skips any."""
        begins = np.concatenate(self._shards.ask("begins_sequence", self._by_shard(steps)))
        offsets = np.append(np.flatnonzero(begins | (np.diff(steps, prepend=-2) > 1)), len(steps))
        data = self.sample(parts, steps).data
        is_countable = parts.emissions.is_countable and data.values.ndim == 2
        shard = _Excerpt(with_repeats(data) if is_countable else data, offsets, self.columns)
        return Dataset(LocalShards([shard]), len(steps) / self.n_steps)

    def sums_by_stretch(self, parts: Parts, length: int, measures: Measures) -> Floats:
        """A row for each `length` steps, and a column for each measure of their log densities."""
        firsts = self._firsts[:-1].tolist()
        own = list(zip(self._hidden, firsts, strict=True))
        answers = self._shards.ask("sums_by_stretch", own, parts, length, measures)
        pieces = [(at, np.vstack(sums)) for at, sums in zip(firsts, answers, strict=True) if sums]
        totals = np.zeros((-(-self.n_steps // length), pieces[0][1].shape[1]))
        for first, sums in pieces:
            totals[first // length :][: len(sums)] += sums
        return totals

    def apply(self, encoder: Encoder, function: Callable[[Floats], Any]) -> list[tuple[int, Any]]:
        """For each shard that has steps: its first step's number, and `function(values)`."""
        answers = self._ask("apply", encoder, partial(_unless_empty, function))
        pairs = zip(self._firsts.tolist(), answers, strict=False)
        return [(first, answer) for first, answer in pairs if answer is not None]

    def expectations(self, parts: Parts, *slopes: frozenset[str]) -> Counts:
        """The E-step, as in `Parts.expectations`."""
        counts: Counts = _total(self._ask("expectations", parts, *slopes))
        return counts

    def check_covariates(self, parts: Parts, frozen: frozenset[str]) -> None:
        """Refuse a covariate that is constant or collinear, unless its part is frozen."""
        if parts.covariate_names:
            by_group = zip(*self._ask("covariate_factors", parts), strict=True)
            for (part, names), factors in zip(covariate_groups(parts), by_group, strict=True):
                if frozen.isdisjoint([part, "coefficients"] if part == "emissions" else [part]):
                    require_independent(part, names, np.vstack(factors))

    def log_likelihood(self, parts: Parts) -> float:
        """Of all sequences, jointly with the known states."""
        return float(sum(self._ask("log_likelihood", parts)))

    def recheck(self) -> None:
        """Check the values afresh at their next use.

        What was encoded may be a view of the caller's array, and kernels trust it.
        """
        self._ask("forget")

    @property
    def is_local(self) -> bool:
        return isinstance(self._shards, LocalShards)

    def later_log_likelihood(self, parts: Parts) -> float | Callable[[], float]:
        """A function that gives `log_likelihood` if the data are at hand; else the value now."""
        if isinstance(self._shards, LocalShards) and len(self._shards) == 1:
            return self._shards[0].deferred_log_likelihood(self._hidden[0], parts)
        return self.log_likelihood(parts)


def _unless_empty(function: Callable[[Floats], Any], values: Floats) -> Any:
    return function(values) if len(values) else None


def _total(answers: Iterable[Any]) -> Any:
    return reduce(add, answers)
