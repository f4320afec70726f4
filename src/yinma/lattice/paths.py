"""What decoding returns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias, overload

import numpy as np

from yinma.arrays import Floats, Ints

#: The states' names in order, or None where they go by their numbers.
Names: TypeAlias = Sequence[Any] | None

_SHOWN = 12


class Path:
    """One state for each step.

    `states` lists them by name and `ids` holds their numbers. `log_prob` is the logarithm of the
    joint probability of the path and the observations.
    """

    def __init__(self, ids: Ints, log_prob: float, names: Names = None) -> None:
        self.ids = ids
        self.log_prob = log_prob
        self._names = names

    @cached_property
    def states(self) -> list[Any]:
        return self._named(self.ids)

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


class Paths(Sequence[Path]):
    """A `Path` for each sequence of a batch.

    `ids` holds them all end to end: sequence n has `ids[offsets[n]:offsets[n + 1]]`, and its
    score is `log_probs[n]`.
    """

    def __init__(self, ids: Ints, offsets: Ints, log_probs: Floats, names: Names = None) -> None:
        self.ids = ids
        self.offsets = offsets
        self.log_probs = log_probs
        self._names = names

    def __len__(self) -> int:
        return len(self.log_probs)

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> list[Path]: ...
    def __getitem__(self, index: int | slice) -> Path | list[Path]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        number = range(len(self))[index]
        ids = self.ids[self.offsets[number] : self.offsets[number + 1]]
        return Path(ids, float(self.log_probs[number]), self._names)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Paths | list) else NotImplemented

    def __repr__(self) -> str:
        return f"Paths({len(self):,} sequences, {np.size(self.ids):,} steps)"
