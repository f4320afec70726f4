"""Observations as people give them, brought to one flat form without judging the values."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from yinma.arrays import Array, Ints
from yinma.checks import is_missing, is_ordered, short_repr
from yinma.errors import YinmaError
from yinma.hmm.inputs.vocabulary import Vocabulary, in_stable_order

#: One entry a step.
Values: TypeAlias = Sequence[Any] | Array
#: Says where a step stands in the caller's argument, for a message.
Place: TypeAlias = Callable[[int], str]

_READY = {list, tuple, str}


class Batch(NamedTuple):
    """Sequences end to end: sequence i is `values[offsets[i]:offsets[i + 1]]`."""

    values: Values
    offsets: Ints
    columns: Vocabulary | None = None
    argument: str = "seqs"

    def place(self, step: int) -> str:
        sequence = int(np.searchsorted(self.offsets, step, side="right")) - 1
        return f"step {step - self.offsets[sequence]} of sequence {sequence} in {self.argument}"


def place_in_obs(step: int) -> str:
    return f"step {step} of obs"


def read_sequence(obs: Any, argument: str = "obs", columns: Vocabulary | None = None) -> Values:
    """One sequence. A DataFrame's columns are taken by their labels, if `columns` has any."""
    kind = type(obs)
    if kind in _READY or (kind is np.ndarray and obs.ndim):
        return obs  # type: ignore[no-any-return]
    if not (is_ordered(obs) or column_labels(obs) is not None):
        raise YinmaError(
            f"{argument} is {short_repr(obs)}. Give a sequence with one entry a step, such as a list."
        )
    if isinstance(obs, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(obs), np.array(None), obs.data)
    obs = _select(obs, columns, argument)
    if not hasattr(obs, "__array__"):
        return list(obs)
    array = np.asarray(obs)
    if array.dtype == object and hasattr(obs, "isna"):
        return np.where(np.asarray(obs.isna()), np.array(None), array)
    return array


def column_labels(frame: Any) -> list[Any] | None:
    """The column names of a pandas or Polars DataFrame or an Arrow table; else None."""
    if not hasattr(frame, "shape"):
        return None
    labels = getattr(frame, "column_names", getattr(frame, "columns", None))
    return list(labels) if labels is not None and len(frame.shape) == 2 else None


def _select(frame: Any, columns: Vocabulary | None, argument: str) -> Any:
    given = column_labels(frame)
    if columns is None or given is None:
        return frame
    if given == list(range(len(given))) and 0 not in columns.index:
        return frame
    absent = [name for name in columns.names if name not in given]
    if absent:
        raise YinmaError(
            f"{argument} has the columns {short_repr(given)}, without the model's {short_repr(absent[0])}. "
            "Add or rename that column."
        )
    return frame[list(columns.names)] if hasattr(frame, "iloc") else frame.select(columns.names)


def _columns_of(frame: Any) -> Vocabulary | None:
    labels = column_labels(frame) or []
    return None if labels == list(range(len(labels))) else Vocabulary(labels, "column")


def read_batch(
    seqs: Any,
    lengths: Any,
    n_columns: int | None,
    columns: Vocabulary | None = None,
    argument: str = "seqs",
) -> Batch:
    """Many sequences. `n_columns` is the width of one observation, or None if any would do."""
    if lengths is not None:
        columns = columns or _columns_of(seqs)
        values = read_sequence(seqs, argument, columns)
        return Batch(values, _offsets(lengths, len(values), argument), columns, argument)
    if isinstance(seqs, str) or column_labels(seqs) is not None:
        raise _one_sequence(argument, f"is one {type(seqs).__name__}")
    items = read_sequence(seqs, argument)
    if isinstance(items, np.ndarray) and items.ndim > 1:
        return _read_rectangle(items, n_columns, columns, argument)
    kinds = set(map(type, items))
    if not (kinds <= _READY or kinds == {np.ndarray}):
        for single in (item for item in items if not np.iterable(item)):
            raise _one_sequence(argument, f"holds the single value {short_repr(single)}")
        columns = columns or _columns_of(items[0])
        items = [read_sequence(item, f"{argument}[{i}]", columns) for i, item in enumerate(items)]
        kinds = set(map(type, items))
    offsets = np.zeros(len(items) + 1, np.int64)
    try:
        np.cumsum(np.fromiter(map(len, items), np.int64, len(items)), out=offsets[1:])
    except TypeError:
        raise _one_sequence(argument, "holds single values") from None
    return Batch(join(items, kinds), offsets, columns, argument)


def join(sequences: Any, kinds: set[type]) -> Values:
    """Sequences of these types, end to end."""
    if kinds == {str}:
        return "".join(sequences)
    if kinds == {np.ndarray}:
        try:
            joined: Array = np.concatenate(sequences)
        except (ValueError, TypeError):
            pass  # The shapes differ. The family will name the step.
        else:
            if joined.dtype.kind not in "US":  # which would turn any numbers among them to text
                return joined
    return list(chain.from_iterable(sequences))


def _read_rectangle(
    array: Array, n_columns: int | None, columns: Vocabulary | None, argument: str
) -> Batch:
    n_sequences, n_steps = array.shape[:2]
    if array.ndim == 2 and n_sequences > 1:
        could_be_one = n_steps < n_sequences if n_columns is None else n_steps == n_columns
        if could_be_one:
            raise _one_sequence(
                argument,
                f"has shape {array.shape}, which could be one sequence of shape (steps, columns)",
                f" For {n_sequences} sequences of {n_steps} values each, give list({argument}).",
            )
    values = array.reshape(n_sequences * n_steps, *array.shape[2:])
    return Batch(values, np.arange(n_sequences + 1, dtype=np.int64) * n_steps, columns, argument)


def _one_sequence(argument: str, finding: str, more: str = "") -> YinmaError:
    return YinmaError(
        f"{argument} {finding}, but its first axis must count sequences. Give [{argument}] for one "
        f"sequence, or lengths=[...] for several that stand end to end.{more}"
    )


def _offsets(lengths: Any, n_steps: int, argument: str) -> Ints:
    try:
        counts = np.asarray(read_sequence(lengths, "lengths"))
    except ValueError:
        counts = np.array(None)
    if counts.ndim != 1 or (counts.size and (counts.dtype.kind not in "iu" or counts.min() < 0)):
        raise YinmaError(
            f"lengths is {short_repr(lengths)}. Give a list of whole numbers, 0 or more."
        )
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts.astype(np.int64, copy=False), out=offsets[1:])
    if offsets[-1] != n_steps or counts.max(initial=0) > n_steps:
        raise YinmaError(
            f"lengths sums to {sum(counts.tolist())}, but {argument} has {n_steps} steps. "
            "Give the length of each sequence in it."
        )
    return offsets


def read_alongside(labels: Any, batch: Batch, is_flat: bool, argument: str) -> Batch:
    """An argument with one entry for each step of `batch`, laid out as its sequences were."""
    if is_flat:
        flat = read_sequence(labels, argument)
        require_length(argument, len(flat), len(batch.values))
        return Batch(flat, batch.offsets, None, argument)
    lengths = np.diff(batch.offsets)
    items = read_sequence(labels, argument)
    if len(items) != len(lengths):
        raise YinmaError(
            f"{argument} has {len(items)} entries, but there are {len(lengths)} sequences. "
            "Give one list for each sequence."
        )
    if not isinstance(items, np.ndarray) or items.dtype == object:
        items = [
            [None] * n if item is None else item for item, n in zip(items, lengths, strict=True)
        ]
    result = read_batch(items, None, 0, None, argument)
    given = np.diff(result.offsets)
    for sequence in np.flatnonzero(given != lengths)[:1]:
        require_length(f"{argument}[{sequence}]", given[sequence], lengths[sequence])
    return result


def require_length(argument: str, given: int, n_steps: int) -> None:
    if given != n_steps:
        raise YinmaError(f"{argument} has {given} entries for {n_steps} steps. Give one a step.")


def one_column(values: Values, place: Place) -> Values:
    """Values that are one name each: an array of shape (T, 1) counts too."""
    if not isinstance(values, np.ndarray) or values.ndim == 1:
        return values
    if len(values) and values.shape[1:] != (1,):
        raise YinmaError(
            f"{place(0)} has shape {values.shape[1:]}. Give one name a step. For several "
            "sequences, use decode_many and its like; for rows of numbers, a Gaussian model."
        )
    return values.reshape(-1)


def take(values: Values, steps: Ints) -> Values:
    """The values at some steps."""
    return values[steps] if isinstance(values, np.ndarray) else [values[i] for i in steps.tolist()]


def names_in(values: Values, place: Place, kind: str = "symbol") -> Vocabulary:
    """The distinct names among `values`, sorted."""
    values = one_column(values, place)
    if isinstance(values, np.ndarray):
        values = (values if values.dtype == object else np.unique(values)).tolist()
    try:
        names = [name for name in set(values) if not is_missing(name)]
    except TypeError:
        raise not_a_name(values, place) from None
    for name in names:
        if kind == "symbol" and isinstance(name, float | np.floating) and not name.is_integer():
            raise YinmaError(
                f"the data hold {name}, which does not look like a symbol. For measurements give "
                "family=yinma.Gaussian; for names, use strings or whole numbers."
            )
    whole = (int(name) if isinstance(name, float) and name.is_integer() else name for name in names)
    return Vocabulary(in_stable_order(whole), kind)


def not_a_name(values: Values, place: Place) -> YinmaError:
    """The error for the first value that cannot be looked up, such as a list."""
    for step, value in enumerate(values):
        try:
            hash(value)
        except TypeError:
            return YinmaError(
                f"{place(step)} is {short_repr(value)}. Give one name a step, such as a string or a "
                "whole number. For several sequences, use decode_many and its like."
            )
    return YinmaError(
        f"{short_repr(values)} cannot be read as names. Give strings or whole numbers."
    )
