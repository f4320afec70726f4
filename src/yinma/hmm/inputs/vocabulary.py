"""The names of states, symbols and columns, and the numbers that stand for them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints
from yinma.checks import is_missing, is_ordered, short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.inputs.values import Place, Values, one_column, unwrapped

UNKNOWN = -1
_LONGEST_DIRECT_TABLE = 2**21
_MEASUREMENT_REMEDY = "For measurements give family=yinma.Gaussian"


def in_stable_order(names: Iterable[Any]) -> list[Any]:
    """Distinct names, in an order that does not depend on the order that they came in."""
    distinct = set(names)
    try:
        return sorted(distinct)
    except TypeError:
        return sorted(distinct, key=repr)


class Vocabulary:
    """Distinct names in a fixed order. `kind` is what they name, such as "state"."""

    def __init__(self, names: Any, kind: str) -> None:
        self.kind = kind
        self.names: Sequence[Any] = names if isinstance(names, range) else self._checked(names)
        self.are_numbered = self.names == range(len(self)) or (
            self.names == tuple(range(len(self))) and set(map(type, self.names)) <= {int}
        )

    @classmethod
    def of(cls, names: Any, kind: str) -> "Vocabulary":
        """`names` itself if it is a `Vocabulary` already."""
        return names if isinstance(names, Vocabulary) else cls(names, kind)

    def _checked(self, given: Any) -> tuple[Any, ...]:
        argument = f"{self.kind}s"
        if not is_ordered(given):
            raise YinmaError(f"{argument} is {short_repr(given)}. Give a list of names, in order.")
        names = tuple(name.item() if isinstance(name, np.generic) else name for name in given)
        try:
            counts = Counter(names)
        except TypeError:
            raise YinmaError(
                f"{argument} is {short_repr(given)}. Give names such as strings or whole numbers."
            ) from None
        for name, count in counts.items():
            if is_missing(name):
                raise YinmaError(f"{argument} holds {name}, which means missing. Rename it.")
            if count > 1:
                raise YinmaError(f"{argument} holds {short_repr(name)} twice. Give each name once.")
        return names

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.names, self.kind)

    @cached_property
    def as_tuple(self) -> tuple[Any, ...]:
        return tuple(self.names)

    @cached_property
    def index(self) -> dict[Any, int]:
        return dict(zip(self.names, range(len(self)), strict=True))

    @cached_property
    def has_characters(self) -> bool:
        return any(isinstance(name, str) and len(name) == 1 for name in self.names)

    def id_of(self, name: Any, place: str) -> int:
        """The number of one name, or an error that says where it stood."""
        try:
            return self.index[name]
        except (KeyError, TypeError):
            raise self.unknown(name, place) from None

    def ids_of(self, names: Sequence[Any], place: str) -> Ints:
        """The numbers of names that must all be known."""
        return np.array([self.id_of(name, place) for name in names], np.int64)

    def unknown(self, name: object, place: str, remedy: str = "") -> YinmaError:
        """The error for a name that is not among these."""
        listed = ", ".join(map(short_repr, self.names[:8])) + (", ..." if len(self) > 8 else "")
        return YinmaError(
            f"{place} is {short_repr(name)}, which is not a {self.kind} of this model."
            f"{did_you_mean(name, self.names)} The {self.kind}s are {listed}.{remedy}"
        )

    def look_up(self, values: Values) -> Ints:
        """The numbers of many values at once, with `UNKNOWN` where one is not a name."""
        if isinstance(values, np.ndarray):
            table = self._by_whole_number
            is_whole = values.dtype.kind == "i" and len(values)
            if table is not None and is_whole and values.min() >= 0 and values.max() < len(table):
                return table.take(values)
            if table is not None and values.dtype.kind in "iuf":
                with np.errstate(invalid="ignore"):
                    whole = values.astype(np.int64)
                inside = (whole == values) & (whole >= 0) & (whole < len(table))
                return np.where(inside, table.take(whole, mode="clip"), UNKNOWN)
            values = values.tolist()
        return np.fromiter(map(self.index.get, values, repeat(UNKNOWN)), np.int64, len(values))

    def pick(self, ids: Ints) -> list[Any]:
        """The names of many numbers."""
        numbers: list[int] = ids.tolist()
        return numbers if self.are_numbered else list(map(self.names.__getitem__, numbers))

    @cached_property
    def _by_whole_number(self) -> Ints | None:
        """A table from name to number, if the names are all small whole numbers."""
        if set(map(type, self.names)) != {int} or min(self.names) < 0:
            return None
        if max(self.names) >= _LONGEST_DIRECT_TABLE:
            return None
        table = np.full(max(self.names) + 1, UNKNOWN, np.int64)
        table[np.array(self.names)] = np.arange(len(self))
        return table


def numbered(values: Values, place: Place, kind: str) -> tuple[Vocabulary, Ints]:
    """The distinct names among `values`, sorted, and each value's number or `UNKNOWN`."""
    values = unwrapped(one_column(values, place))
    distinct = values
    if isinstance(values, np.ndarray):
        distinct = (values if values.dtype == object else count_distinct(values)[0]).tolist()
    try:
        names = [name for name in set(distinct) if not is_missing(name)]
    except TypeError:
        raise not_a_name(values, place) from None
    for name in names:
        if kind == "symbol" and is_fraction(name):
            raise YinmaError(
                f"the data hold {name}, which does not look like a symbol",
                f"{_MEASUREMENT_REMEDY}; for names, use strings or whole numbers.",
            )
    whole = (int(name) if isinstance(name, float) and name.is_integer() else name for name in names)
    vocabulary = Vocabulary(in_stable_order(whole), kind)
    return vocabulary, vocabulary.look_up(values)


def count_distinct(values: Array) -> tuple[Array, Ints]:
    """The distinct values in order, and how often each occurs."""
    is_whole = values.dtype.kind == "i" and len(values)
    if is_whole and values.min() >= 0 and values.max() < len(values):
        counts = np.bincount(values)  # quicker than sorting
        return np.flatnonzero(counts), counts[counts > 0]
    return np.unique(values, return_counts=True)


def is_fraction(value: object) -> bool:
    """Whether a value is a float that is neither whole nor missing."""
    return isinstance(value, float | np.floating) and value == value and not value.is_integer()


def look_measured(counts: Mapping[Any, int]) -> bool:
    """Whether whole numbers, seen this often each, are measurements rather than names.

    Names recur, or are numbered without gaps from about 0. Measurements spread thinly.
    """
    if len(counts) < 30 or not all(isinstance(name, int) for name in counts):
        return False
    if min(counts) >= 0 and max(counts) < 2 * len(counts):
        return False
    n_steps, n_single = sum(counts.values()), sum(n == 1 for n in counts.values())
    # Words are thinly spread too, but the commonest of them are far commoner than the rest.
    runner_up = sorted(counts.values())[-3]
    is_flat = runner_up <= max(2, 5 * n_steps / len(counts))
    return (is_flat and 20 * len(counts) > n_steps) or n_single > 0.8 * n_steps


def refuse_measurements(counts: Mapping[Any, int]) -> None:
    """Raise if symbols that the user did not call symbols `look_measured`."""
    if look_measured(counts):
        raise YinmaError(
            f"the data hold {len(counts):,} different numbers, from {min(counts)} to "
            f"{max(counts)}, which do not look like symbols",
            f"{_MEASUREMENT_REMEDY}, or Poisson for counts; for names, family=yinma.Categorical.",
        )


def not_a_name(values: Values, place: Place) -> YinmaError:
    """The error for the first value that cannot be looked up, such as a list."""
    for step, value in enumerate(values):
        try:
            hash(value)
        except TypeError:
            return YinmaError(
                f"{place(step)} is {short_repr(value)}. Give one name a step, such as a string or "
                "a whole number. For several sequences, use decode_many and its like."
            )
    return YinmaError(
        f"{short_repr(values)} cannot be read as names. Give strings or whole numbers."
    )
