"""Observations as people give them, brought to one flat form without judging the values."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints, offsets_of, offsets_of_items
from yinma.checks import is_missing, is_ordered, short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.inputs.values import (
    Values,
    as_array,
    as_rows,
    column_labels,
    join,
    read_numbers,
    refuse_steps,
    take,
    with_missing,
)
from yinma.hmm.inputs.vocabulary import Vocabulary

_READY = {list, tuple, str}


class Batch(NamedTuple):
    """Sequences end to end: sequence i is `values[offsets[i]:offsets[i + 1]]`.

    `offsets` is None where the user gave one sequence. `argument` names them in messages, and
    `column` says which of the user's columns `values` begins with, if it holds only some. Where
    `by` cut up a table, `keys` holds each sequence's value of it, and `rows` each step's row.
    """

    values: Values
    offsets: Ints | None = None
    columns: Vocabulary | None = None
    argument: str = "obs"
    covariates: Mapping[object, Floats] = {}
    column: object = None
    keys: Sequence[object] = ()
    rows: Ints | None = None

    @property
    def bounds(self) -> Ints:
        """`offsets`, for one sequence too."""
        return offsets_of([len(self.values)]) if self.offsets is None else self.offsets

    def position(self, step: int) -> tuple[int, int]:
        """A step's sequence, and its number there."""
        sequence = int(np.searchsorted(self.bounds, step, side="right")) - 1
        return sequence, int(step - self.bounds[sequence])

    def place(self, step: int) -> str:
        """Where a step stands, for a message."""
        sequence, step = self.position(step)
        column = "" if self.column is None else f"column {short_repr(self.column)} at "
        name = short_repr(self.keys[sequence]) if self.keys else sequence
        within = "" if self.offsets is None else f"sequence {name} in "
        return f"{column}step {step} of {within}{self.argument}"

    def inputs(self, labels: Sequence[object]) -> Floats:
        """(T, n): these covariates."""
        columns = [self.covariates[label] for label in labels]
        return np.hstack([np.empty((len(self.values), 0)), *columns])

    def with_covariates(self, n_columns: int, labels: Sequence[object]) -> "Batch":
        """The batch whose rows are `n_columns` observations followed by these covariates."""
        if not labels or self.covariates:
            return self
        rows = as_rows(self.values, n_columns + len(labels), self.place)
        covariates = {}
        for label, column in zip(labels, rows.T[n_columns:], strict=True):
            place = self._replace(column=label).place
            numbers = covariates[label] = read_numbers(column, 1, place)
            refuse_steps(numbers, np.isnan(numbers), place, "Give a covariate at every step.")
        columns = self.columns and Vocabulary(self.columns.names[:n_columns], "column")
        return self._replace(values=rows[:, :n_columns], columns=columns, covariates=covariates)

    def hiding(self, steps: Sequence[int]) -> "Batch":
        """The batch in which these steps are missing."""
        if not steps:
            return self
        values = self.values
        if not isinstance(values, np.ndarray):
            values = np.fromiter(values, object, len(values))
        return self._replace(values=with_missing(values, np.array(steps)))


def read_sequence(obs: Any, argument: str = "obs", columns: Vocabulary | None = None) -> Values:
    """One sequence. A DataFrame's columns are taken by their labels, if `columns` has any."""
    kind = type(obs)
    if kind in _READY or (kind is np.ndarray and obs.ndim):
        return obs  # type: ignore[no-any-return]
    if not (is_ordered(obs) or column_labels(obs) is not None):
        raise YinmaError(
            f"{argument} is {short_repr(obs)}. Give a sequence of steps, such as a list."
        )
    obs = _select(obs, columns, argument)
    return as_array(obs) if hasattr(obs, "__array__") else list(obs)


def _select(frame: Any, columns: Vocabulary | None, argument: str) -> Any:
    given = column_labels(frame)
    if columns is None or given is None:
        return frame
    if given == list(range(len(given))) and 0 not in columns.index:
        return frame
    require_columns(argument, given, columns.names)
    return frame if given == list(columns) else _columns_in(frame, list(columns))


def _columns_in(frame: Any, labels: list[Any]) -> Any:
    return frame[labels] if hasattr(frame, "iloc") else frame.select(labels)


def require_columns(argument: str, given: Sequence[object], wanted: Sequence[object]) -> None:
    for name in wanted:
        if name not in given:
            raise YinmaError(
                f"{argument} has the columns {short_repr(given)}, without the model's "
                f"{short_repr(name)}",
                "Add or rename that column.",
            )
        if given.count(name) > 1:
            raise YinmaError(f"{argument} has two columns named {short_repr(name)}", "Rename one.")


def first_labels(seqs: Any) -> list[Any] | None:
    """The labels of one long table, or of the first of a list of tables."""
    table = seqs[0] if isinstance(seqs, list | tuple) and seqs else seqs
    columns = _columns_of(table)
    return None if columns is None else list(columns)


def _read_long_table(table: Any, by: Hashable, columns: Vocabulary | None, argument: str) -> Batch:
    """A sequence for each value in the column `by`, in order of first appearance."""
    labels = column_labels(table)
    if labels is None:
        raise YinmaError(
            f"by is {short_repr(by)}, but {argument} is a {type(table).__name__}",
            "Give one table, such as a DataFrame, that holds all the sequences.",
        )
    if labels.count(by) != 1:
        raise YinmaError(
            f"by is {short_repr(by)}, but {argument} has the columns {short_repr(labels)}."
            f"{did_you_mean(by, labels)} Give the label of one column."
        )
    entries = as_array(table[by])
    # Rows mostly come grouped, so only the first of each run is looked up.
    firsts = np.flatnonzero(np.append(len(entries) > 0, entries[1:] != entries[:-1]))
    numbers: dict[object, int] = {}
    runs = [numbers.setdefault(key, len(numbers)) for key in entries[firsts].tolist()]
    for key, number in numbers.items():
        if is_missing(key):
            raise YinmaError(
                f"column {short_repr(by)} is missing in row {firsts[runs.index(number)]} of "
                f"{argument}",
                "Give every row its sequence.",
            )
    sequences = np.array(runs, np.int64).repeat(np.diff(firsts, append=len(entries)))
    rows = np.argsort(sequences, kind="stable")
    columns = columns or Vocabulary([label for label in labels if label != by], "column")
    require_columns(argument, labels, columns.names)
    values = take(as_array(_columns_in(table, list(columns))), rows)
    offsets = offsets_of(np.bincount(sequences))
    return Batch(values, offsets, columns, argument, keys=list(numbers), rows=rows)


def _columns_of(frame: Any) -> Vocabulary | None:
    labels = column_labels(frame) or []
    return None if labels == list(range(len(labels))) else Vocabulary(labels, "column")


def read_batch(
    seqs: Any,
    lengths: Any,
    n_columns: int | None,
    columns: Vocabulary | None = None,
    argument: str = "seqs",
    by: Hashable = None,
) -> Batch:
    """Many sequences. `n_columns` is the width of one observation, or None if any would do."""
    if by is not None:
        if lengths is not None:
            raise YinmaError("by and lengths are both given", "Use one of them.")
        return _read_long_table(seqs, by, columns, argument)
    if lengths is not None:
        columns = columns or _columns_of(seqs)
        values = read_sequence(seqs, argument, columns)
        return Batch(values, _offsets(lengths, len(values), argument), columns, argument)
    if isinstance(seqs, str) or column_labels(seqs) is not None:
        more = "" if isinstance(seqs, str) else " If a column names them, give its label as by=."
        raise _one_sequence(argument, f"is one {type(seqs).__name__}", more)
    items = read_sequence(seqs, argument)
    if isinstance(items, np.ndarray) and items.ndim > 1:
        return _read_rectangle(items, n_columns, columns, argument)
    kinds = set(map(type, items))
    if not (kinds <= _READY or kinds == {np.ndarray}):
        singles = [item for item in items if not (np.iterable(item) or column_labels(item))]
        if singles:
            raise _one_sequence(argument, f"holds the single value {short_repr(singles[0])}")
        columns = columns or _columns_of(items[0])
        items = [read_sequence(item, f"{argument}[{i}]", columns) for i, item in enumerate(items)]
        kinds = set(map(type, items))
    try:
        offsets = offsets_of_items(items)
    except TypeError:
        raise _one_sequence(argument, "holds single values") from None
    return Batch(join(items, kinds), offsets, columns, argument)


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
    offsets = offsets_of(counts)
    if offsets[-1] != n_steps or counts.max(initial=0) > n_steps:
        raise YinmaError(
            f"lengths sums to {sum(counts.tolist())}, but {argument} has {n_steps} steps. "
            "Give the length of each sequence in it."
        )
    return offsets


def read_alongside(labels: Any, batch: Batch, is_flat: bool, argument: str) -> Batch:
    """An argument with one entry for each step of `batch`, laid out as its sequences were."""
    if is_flat or batch.rows is not None:
        flat = read_sequence(labels, argument)
        require_length(argument, len(flat), len(batch.values))
        flat = flat if batch.rows is None else take(flat, batch.rows)
        return Batch(flat, batch.offsets, None, argument, keys=batch.keys)
    lengths = np.diff(batch.bounds)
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
    given = np.diff(result.bounds)
    if (given != lengths).any():
        sequence = np.argmax(given != lengths)
        require_length(f"{argument}[{sequence}]", given[sequence], lengths[sequence])
    return result


def require_length(argument: str, given: int, n_steps: int) -> None:
    if given != n_steps:
        raise YinmaError(f"{argument} has {given} entries for {n_steps} steps. Give one a step.")
