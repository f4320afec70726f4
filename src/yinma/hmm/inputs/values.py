"""The one place where users' values become arrays.

`np.asarray` alone would lose things: it drops masks, reads an Arrow dictionary's nulls as its first
entry, and rounds large integers that stand beside a null or a float. Here a missing value always
becomes NaN or None, and every other value stays what it was.
"""

import struct
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import is_missing, short_repr
from yinma.errors import YinmaError

#: One entry a step.
Values: TypeAlias = Sequence[Any] | Array
#: Says where a step stands in the caller's argument, for a message.
Place: TypeAlias = Callable[[int], str]

#: Larger magnitudes overflow when they are squared and summed.
LARGEST = 1e140
#: Above this, float64 cannot hold every whole number.
LARGEST_EXACT = 2**53

_SCALARS = {float, int, str, bool, type(None), np.float64, np.int64}


def column_labels(frame: Any) -> list[Any] | None:
    """The column names of a pandas or Polars DataFrame or an Arrow table; else None."""
    if not hasattr(frame, "shape"):
        return None
    labels = getattr(frame, "column_names", getattr(frame, "columns", None))
    return list(labels) if labels is not None and len(frame.shape) == 2 else None


def as_array(given: Any) -> Array:
    """A masked array, or a column or table of pandas, Polars or Arrow, as a plain array."""
    if isinstance(given, np.ma.MaskedArray) and given.dtype.names is None:
        return with_missing(np.asarray(given.data), np.ma.getmaskarray(given))
    labels = column_labels(given)
    if not labels:
        return _column(given)
    if not hasattr(given, "iloc"):
        columns = given.columns if hasattr(given, "column_names") else given.get_columns()
    elif len(kinds := set(given.dtypes)) == 1 and all(map(_is_numpy_number, kinds)):
        return np.asarray(given)
    else:
        columns = [column for _, column in given.items()]
    return np.stack(_alike(list(map(_column, columns))), axis=1)


def _is_numpy_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _column(column: Any) -> Array:
    """Nulls are set aside first, so that the library converts only real values."""
    if _is_numpy_number(getattr(column, "dtype", None)):
        return np.asarray(column)
    if hasattr(column, "isna"):
        missing, drop = column.isna(), column.dropna
    elif hasattr(column, "drop_nulls"):
        missing, drop = column.is_null(), column.drop_nulls
    elif hasattr(column, "drop_null"):
        if hasattr(column.type, "index_type"):  # the dictionary itself may hold a null
            column = column.cast(column.type.value_type)
        missing, drop = column.is_null(), column.drop_null
    else:
        return np.asarray(column)
    missing = np.asarray(missing, bool)
    if missing.ndim != 1 or not missing.any():
        return np.asarray(column)
    present = np.asarray(drop())
    filled = np.zeros((len(missing), *present.shape[1:]), present.dtype)
    filled[~missing] = present
    return with_missing(filled, missing)


def _fits_float(array: Array) -> bool:
    if array.dtype.kind in "iu":
        return bool(-LARGEST_EXACT <= array.min(initial=0) <= array.max(initial=0) <= LARGEST_EXACT)
    return array.dtype.kind == "f"


def _alike(arrays: Sequence[Array]) -> Sequence[Array]:
    """The arrays in types that NumPy can join without changing a value."""
    types = {array.dtype for array in arrays}
    kinds = {dtype.kind for dtype in types}
    if len(types) == 1 or (len(kinds) == 1 and kinds <= set("iufU")):
        return arrays
    return arrays if all(map(_fits_float, arrays)) else [each.astype(object) for each in arrays]


def with_missing(array: Array, missing: Array) -> Array:
    """A copy in which the entries or rows that `missing` picks are NaN, or else None."""
    result = array.astype(np.float64 if _fits_float(array) else object)
    result[missing] = None
    return result


def join(sequences: Any, kinds: set[type]) -> Values:
    """Sequences of these types, end to end."""
    if kinds == {str}:
        return "".join(sequences)
    if kinds == {np.ndarray}:
        try:
            try:
                return np.concatenate(sequences, casting="no")
            except TypeError:
                return np.concatenate(_alike(sequences))
        except (ValueError, TypeError):
            pass  # The shapes differ. The family will name the step.
    return list(chain.from_iterable(sequences))


def unwrapped(values: Any) -> Any:
    """`values`, with any masked rows, masked entries and Arrow scalars in it made plain."""
    is_objects = isinstance(values, np.ndarray) and values.dtype == object
    if not (is_objects or isinstance(values, list | tuple)):
        return values
    entries = values.ravel() if is_objects else values
    kinds = set(map(type, entries)) - _SCALARS
    if kinds and kinds <= {list, tuple}:
        rows = (entry for entry in entries if type(entry) in kinds)
        kinds = set(map(type, chain.from_iterable(rows))) - _SCALARS
    if not kinds - {np.ndarray}:
        return values
    if is_objects:
        return np.fromiter(map(_plain, entries), object, len(entries)).reshape(values.shape)
    return list(map(_plain, entries))


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        plain = unwrapped(value)
        return tuple(plain) if isinstance(value, tuple) else plain
    if value is np.ma.masked or is_missing(value) or type(value).__name__ == "NaTType":
        return None
    if hasattr(value, "as_py"):
        return value.as_py()
    is_row = hasattr(value, "__array__") and np.iterable(value) and not np.isscalar(value)
    return as_array(value) if is_row else value


def as_floats(value: Any) -> Floats | None:
    """An array of real numbers with NaN for what is missing, or None if it is anything else."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    try:
        if _is_plain_numbers(value):
            return np.frombuffer(bytearray(struct.pack(f"{len(value)}d", *value)))
        is_foreign = type(value) is not np.ndarray and hasattr(value, "__array__")
        array = np.asarray(unwrapped(as_array(value) if is_foreign else value))
        if array.dtype == object:
            kinds = set(map(type, array.flat)) - {type(None)}
            if not all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
                return None
        elif array.dtype.kind not in "biuf":
            return None
        return array.astype(np.float64, copy=False)
    except (ValueError, TypeError, OverflowError):
        return None


@np.errstate(all="ignore")
def _is_plain_numbers(value: object) -> bool:
    """Whether it is a list of Python's own numbers. Summing them is quicker than asking each."""
    if type(value) is not list or not value or type(value[0]) not in (float, int):
        return False
    try:
        return type(sum(value, 0.0)) is float
    except (TypeError, ValueError):
        return False


def as_rows(values: Values, n_columns: int, place: Place) -> Array:
    """(T, D), with each value left as it is."""
    if isinstance(values, np.ndarray) and values.shape[1:] == (n_columns,):
        return values
    rows = np.full((len(values), n_columns), None)
    for step, row in enumerate(unwrapped(values)):
        is_row = isinstance(row, list | tuple | np.ndarray) and np.iterable(row)
        if is_row and len(row) == n_columns:
            rows[step] = np.fromiter(row, object, n_columns)
        elif n_columns == 1 or is_missing(row):
            rows[step, 0] = row
        else:
            raise YinmaError(
                f"{place(step)} is {short_repr(row)}",
                f"Give a row of {n_columns} values a step, or None.",
            )
    return rows


def one_column(values: Values, place: Place) -> Values:
    """Values that are one name each: an array of shape (T, 1) counts too."""
    if not isinstance(values, np.ndarray) or values.ndim == 1:
        return values
    if len(values) and values.shape[1:] != (1,):
        raise YinmaError(
            f"{place(0)} has shape {values.shape[1:]}",
            "Give one name a step. For several sequences, use decode_many and its like; for rows "
            "of numbers, a Gaussian model.",
        )
    return values.reshape(-1)


def take(values: Values, steps: Ints) -> Values:
    """The values at some steps."""
    return values[steps] if isinstance(values, np.ndarray) else [values[i] for i in steps.tolist()]


def read_numbers(values: Values, n_columns: int | None, place: Place) -> Floats:
    """(T, D) float64 with NaN for what is missing. With no `n_columns`, any D will do."""
    if not len(values):
        return np.empty((0, n_columns or 1))
    data = as_floats(values)
    if data is None:
        data = _read_uneven(values, n_columns, place)
    if data.ndim == 1:
        data = data[:, None]
        if n_columns and np.isnan(data[0, 0]) and np.isnan(data).all():
            data = data.repeat(n_columns, axis=1)
    if data.ndim != 2 or not data.size or data.shape[1] != (n_columns or data.shape[1]):
        raise _bad_step(values, 0, n_columns, place)
    data = as_kernel_array(data, np.float64)
    # NaN fails the quick test too, and passes the second. `min` would be slower to start.
    if not (data.item(data.argmin()) >= -LARGEST and data.item(data.argmax()) <= LARGEST):
        remedy = f"Give finite numbers within ±{LARGEST:g}, or NaN for missing ones."
        refuse_steps(data, np.abs(data) > LARGEST, place, remedy)
    return data


def _read_uneven(values: Values, n_columns: int | None, place: Place) -> Floats:
    """Rows with None among them, or else the error for the first bad one."""
    rows = []
    for step, value in enumerate(unwrapped(values)):
        row = None if is_missing(value) else as_floats(value)
        if row is not None:
            n_columns = n_columns or row.size
        if not is_missing(value) and (row is None or row.ndim > 1 or row.size != n_columns):
            raise _bad_step(values, step, n_columns, place)
        rows.append(row)
    blank = np.full(n_columns or 1, np.nan)
    return np.array([blank if row is None else row.reshape(-1) for row in rows])


def _bad_step(values: Values, step: int, n_columns: int | None, place: Place) -> YinmaError:
    value = values[step]
    value = value.tolist() if isinstance(value, np.ndarray) else value
    wanted = f"a row of {n_columns} numbers" if n_columns and n_columns > 1 else "one number"
    return YinmaError(
        f"{place(step)} is {short_repr(value)}", f"Give {wanted} a step, or None for a missing one."
    )


def refuse_steps(data: Floats, bad: Array, place: Place, remedy: str) -> None:
    """Raise for the first of the (T, D) values that is `bad`, if any is."""
    if bad.any():
        step, column = np.unravel_index(np.argmax(bad), bad.shape)
        raise YinmaError(f"{place(int(step))} holds {data[step, column]}", remedy)
