"""What decoding returns."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar, overload

import numpy as np

from yinma.arrays import Floats, Ints

#: The states' names in order, or None where they go by their numbers.
Names: TypeAlias = Sequence[object] | None

_SHOWN = 12

Item = TypeVar("Item")


class Segment(NamedTuple):
    """A run of one state, which covers the steps `start:end`."""

    state: Any
    start: int
    end: int


def run_starts(ids: Ints, before: int = -1) -> Ints:
    """The steps whose state differs from the one before. `before` precedes the first."""
    return np.flatnonzero(np.diff(ids, prepend=before))


class Path:
    """One state for each step, as a decoder found them.

    Parameters
    ----------
    ids : (T,) array of int
        The states' numbers.
    log_prob : float
        The logarithm of the joint probability of the path and the observations; or for raw
        scores, their sum along the path.
    names : sequence of K names, optional

    Attributes
    ----------
    ids, log_prob
        As given.
    states : list
        The states by name, or by number if they have no names.

    Examples
    --------
    >>> path = Path(np.array([0, 0, 1]), -4.2, names=["healthy", "fever"])
    >>> path.states, len(path)
    (['healthy', 'healthy', 'fever'], 3)
    """

    def __init__(self, ids: Ints, log_prob: float, names: Names = None) -> None:
        self.ids = ids
        self.log_prob = log_prob
        self._names = names

    @cached_property
    def states(self) -> list[Any]:
        return self._named(self.ids)

    def segments(self) -> list[Segment]:
        """The runs of one state, in order.

        Returns
        -------
        list of (state, start, end)
            Steps count from 0, and `end` is the step after the run, as in a slice or a BED file.

        Examples
        --------
        >>> Path(np.array([0, 0, 1]), -4.2, names="ab").segments()
        [Segment(state='a', start=0, end=2), Segment(state='b', start=2, end=3)]
        """
        starts = run_starts(self.ids)
        bounds = [*starts.tolist(), len(self)]
        return list(map(Segment, self._named(self.ids[starts]), bounds, bounds[1:]))

    def _named(self, ids: Ints) -> list[Any]:
        names, numbers = self._names, ids.tolist()
        return list(numbers) if names is None else [names[number] for number in numbers]

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Path):
            return NotImplemented
        return self.log_prob == other.log_prob and self.states == other.states

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self._named(self.ids[:_SHOWN])))
        more = f", ... {len(self) - _SHOWN:,} more" if len(self) > _SHOWN else ""
        return f"Path(states=[{shown}{more}], log_prob={self.log_prob:.6g})"


class Ragged(Sequence[Item]):
    """A result for each sequence of a batch, held end to end, which indexes like a list.

    A subclass sets the (N + 1,) `offsets`, and gives `_item`.
    """

    offsets: Ints

    @abstractmethod
    def _item(self, number: int, steps: slice) -> Item:
        """The result of the sequence that has this number and these of the batch's steps."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        chosen = range(len(self.offsets) - 1)[index]
        if isinstance(chosen, range):
            return [self[number] for number in chosen]
        return self._item(chosen, slice(self.offsets.item(chosen), self.offsets.item(chosen + 1)))


class Paths(Ragged[Path]):
    """A `Path` for each sequence of a batch. It indexes, slices and iterates like a list.

    Parameters
    ----------
    ids : (T,) array of int
        The states' numbers, for all sequences end to end.
    offsets : (N + 1,) array of int
        Sequence n has `ids[offsets[n]:offsets[n + 1]]`.
    log_probs : (N,) array
        Each path's score.
    names : sequence of K names, optional

    Attributes
    ----------
    ids, offsets, log_probs
        As given. For a large batch, reading these is quicker than making each `Path`.

    Examples
    --------
    >>> paths = Paths(np.array([0, 1, 1]), np.array([0, 2, 3]), np.array([-1.0, -2.0]), "ab")
    >>> paths[0]
    Path(states=['a', 'b'], log_prob=-1)
    """

    def __init__(self, ids: Ints, offsets: Ints, log_probs: Floats, names: Names = None) -> None:
        self.ids = ids
        self.offsets = offsets
        self.log_probs = log_probs
        self._names = names

    def _item(self, number: int, steps: slice) -> Path:
        return Path(self.ids[steps], self.log_probs.item(number), self._names)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Paths | list) else NotImplemented

    def __repr__(self) -> str:
        return f"Paths({len(self):,} sequences, {np.size(self.ids):,} steps)"
