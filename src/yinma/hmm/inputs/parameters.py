"""Parameters as people give them (arrays, mappings, Series, DataFrames), read and checked."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, ValuesView
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats
from yinma.checks import short_repr, whole_number
from yinma.errors import YinmaError
from yinma.hmm.inputs.values import LARGEST, as_floats
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.limits import check_table

_ROUNDING_PER_ENTRY = 0.005
_MOST_ROUNDING = 0.025
# A sum this near 1 is left alone, so that a model's own parameters come back bit for bit.
_EXACT_ENOUGH = 1e-12


class Table(NamedTuple):
    """One argument's numbers, and the labels that came with its first two axes."""

    argument: str
    values: Floats
    rows: Sequence[Any] | None = None
    columns: Sequence[Any] | None = None

    def aligned(self, *axes: Vocabulary | None, fill: float = 0.0) -> Floats:
        """The values with each labelled axis in the order of its names."""
        values = self.values
        for axis, (labels, names) in enumerate(zip(self[2:], axes, strict=False)):
            if labels is None or names is None:
                continue
            if isinstance(labels, range) and not all(label in names.index for label in labels):
                continue  # pandas numbers an axis that was given no labels
            ids = names.ids_of(labels, f"a label in {self.argument}")
            if len(set(labels)) < len(labels):
                raise YinmaError(
                    f"{self.argument} repeats a label: {short_repr(labels)}. Merge them."
                )
            placed = np.full((*values.shape[:axis], len(names), *values.shape[axis + 1 :]), fill)
            np.moveaxis(placed, axis, 0)[ids] = np.moveaxis(values, axis, 0)
            values = placed
        return values

    def shaped(self, *axes: Vocabulary) -> Floats:
        """The aligned values, which must have exactly these axes."""
        values = self.aligned(*axes)
        wanted = tuple(map(len, axes))
        if values.shape != wanted:
            meaning = " by ".join(f"{len(names)} {names.kind}s" for names in axes)
            raise YinmaError(
                f"{self.argument} has shape {values.shape}. Give shape {wanted}: {meaning}."
            )
        return values


def read_table(argument: str, value: Any, fill: float = 0.0) -> Table:
    """Any form of parameter. `fill` stands for the entries that a mapping leaves out."""
    if isinstance(value, Table):
        return value
    if hasattr(value, "toarray"):
        check_table(argument, 8 * math.prod(value.shape), "Use fewer states or symbols.")
        value = value.toarray()
    if isinstance(value, Mapping):
        return _read_rows(argument, list(value.values()), list(value), fill)
    if isinstance(value, list | tuple | Iterator | ValuesView):
        return _read_rows(argument, list(value), None, fill)
    if hasattr(value, "to_numpy"):
        rows, columns = (_labels(getattr(value, axis, None)) for axis in ("index", "columns"))
        return Table(argument, _numbers(argument, value), rows, columns)
    return Table(argument, _numbers(argument, value))


def is_labelled(value: object) -> bool:
    """Whether a row's entries have labels, as in a mapping or a Series."""
    return hasattr(value, "keys") and hasattr(value, "items")


def own_labels(labels: Sequence[Any] | None) -> Sequence[Any] | None:
    """Labels that name something, unlike the numbers 0, 1, 2... in any order."""
    return None if labels is None or set(labels) == set(range(len(labels))) else labels


def _labels(axis: Any) -> Sequence[Any] | None:
    if axis is None:
        return None
    labels = list(axis)
    return range(len(labels)) if labels == list(range(len(labels))) else labels


def _numbers(argument: str, value: Any) -> Floats:
    array = None if value is None else as_floats(value)
    if array is None:
        raise YinmaError(
            f"{argument} is {short_repr(value)}. Give numbers, as an array or a mapping."
        )
    return array


def _read_rows(argument: str, rows: Sequence[Any], labels: list[Any] | None, fill: float) -> Table:
    places = [f"{argument}[{short_repr(label)}]" for label in labels or range(len(rows))]
    if not any(map(is_labelled, rows)):
        arrays = list(map(_numbers, places, rows))
        for place, array in zip(places, arrays, strict=True):
            if array.shape != arrays[0].shape:
                raise YinmaError(
                    f"{place} has shape {array.shape}, but {places[0]} has {arrays[0].shape}. "
                    "Give every row the same shape."
                )
        return Table(argument, np.array(arrays), labels)
    entries = list(map(read_labelled_row, places, rows))
    keys = dict.fromkeys(key for row_keys, _ in entries for key in row_keys)
    index = {key: column for column, key in enumerate(keys)}
    check_table(argument, 8 * len(rows) * len(index), "Use fewer states or symbols.")
    values = np.full((len(rows), len(index)), fill)
    for target, (row_keys, numbers) in zip(values, entries, strict=True):
        target[[index[key] for key in row_keys]] = numbers
    return Table(argument, values, labels, list(index))


def read_labelled_row(place: str, row: Any) -> tuple[list[Any], Floats]:
    """The keys and the numbers of a mapping or a Series."""
    keys = list(row.keys()) if is_labelled(row) else []
    numbers = as_floats([value for _, value in row.items()]) if is_labelled(row) else None
    if numbers is None or numbers.shape != (len(set(keys)),):
        raise YinmaError(f"{place} is {short_repr(row)}. Give a mapping from names to numbers.")
    return keys, numbers


def read_per_state(
    fill: float = np.nan, /, **arguments: Any
) -> tuple[list[Floats], Vocabulary | None, Vocabulary | None]:
    """A family's parameters, aligned with each other, and any labels of states and columns."""
    tables = [read_table(name, value, fill) for name, value in arguments.items()]
    states = _first_names((table.rows for table in tables), "state")
    columns = _first_names((table.columns for table in tables), "column")
    arrays = [table.aligned(states, columns, fill=fill) for table in tables]
    for name, array in zip(arguments, arrays, strict=True):
        remedy = f"Give a finite number, within ±{LARGEST**2:g}."
        require(name, array, np.abs(array) <= LARGEST**2, remedy, states)
    return arrays, states, columns


def _first_names(candidates: Iterable[Sequence[Any] | None], kind: str) -> Vocabulary | None:
    labels = next((each for each in candidates if isinstance(each, list)), None)
    return None if labels is None else Vocabulary(labels, kind)


def require(
    argument: str, values: Floats, good: Array, remedy: str, *axes: Vocabulary | None
) -> None:
    """Refuse the first entry of `values` that is not `good`, by the names of its place."""
    if good.all():
        return
    where = tuple(map(int, np.unravel_index(np.argmin(good), good.shape)))
    named = (*axes, *[None] * len(where))
    place = "".join(
        f"[{short_repr(names.names[at] if names else at)}]"
        for at, names in zip(where, named, strict=False)
    )
    raise YinmaError(f"{argument}{place} is {values[where]}. {remedy}")


def require_probabilities(argument: str, values: Floats, *axes: Vocabulary | None) -> None:
    """Refuse NaN, infinite and negative entries. Sums are for `divisors` to judge."""
    good = (values >= 0) & (values <= LARGEST)
    require(argument, values, good, "Give a probability, from 0 to 1.", *axes)


def divisors(sums: Floats, n_entries: Array | int, describe: Callable[[int], str]) -> Floats:
    """What to divide rows by. Only a row that rounding to two decimals explains may miss 1."""
    error = np.abs(sums - 1)
    good = error <= np.minimum(_ROUNDING_PER_ENTRY * n_entries, _MOST_ROUNDING) + _EXACT_ENOUGH
    if not good.all():
        row = int(np.argmin(good))
        raise YinmaError(f"{describe(row)} sums to {sums[row]:.6g}. Make it sum to 1.")
    return np.where(error > _EXACT_ENOUGH, sums, 1.0)


def distributions(
    argument: str, values: Floats, rows: Vocabulary | None, columns: Vocabulary | None
) -> Floats:
    """A (rows, columns) table, checked, in which every row sums to 1."""
    if values.ndim != 2 or not values.size:
        raise YinmaError(f"{argument} has shape {values.shape}. Give one row for each state.")
    require_probabilities(argument, values, rows, columns)
    totals = divisors(
        values.sum(axis=1),
        np.count_nonzero(values, axis=1),
        lambda row: f"row {short_repr(rows.names[row] if rows else row)} of {argument}",
    )
    return values / totals[:, None]


@np.errstate(divide="ignore")
def logarithm(probabilities: Floats) -> Floats:
    """Logarithms, with -inf for 0."""
    return np.log(probabilities)


def read_amount(name: str, value: object, *, may_be_zero: bool) -> float:
    """An option that is a finite number and not negative."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    number = as_floats(value) if is_number else None
    if number is None or not 0 <= number <= LARGEST or not (number or may_be_zero):
        wanted = "a number, 0 or more" if may_be_zero else "a number above 0"
        raise YinmaError(f"{name} is {short_repr(value)}", f"Give {wanted}.")
    return float(number)


def generator(seed: object) -> np.random.Generator:
    """Random numbers from a whole number, a generator, or None for fresh ones."""
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole_number("seed", seed, least=0))


def require_dense(n_states: int) -> None:
    """Refuse more states than a whole matrix of transitions may have."""
    if n_states > limits.MAX_DENSE_STATES:
        raise YinmaError(
            f"there are {n_states:,} states, over the limit of {limits.MAX_DENSE_STATES:,} for a "
            "matrix of transitions. Use fewer, or give the model a SciPy sparse matrix."
        )
