"""Checks of users' arguments. Each gives the value back, or raises an error that names it."""

import os
import reprlib
from collections.abc import Collection, Iterable, KeysView, Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np

from yinma.errors import YinmaError, did_you_mean


def short_repr(value: object) -> str:
    """A value for a message: short, and without NumPy's wrapping."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def whole_number(name: str, value: object, *, least: int, most: int | None = None) -> int:
    """`value` as an int."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise YinmaError(f"{name} is {short_repr(value)}. Give a whole number of at least {least}.")
    if most is not None and int(value) > most:
        raise YinmaError(f"{name} is {int(value):,}, over the limit. Give at most {most:,}.")
    return int(value)


def flag(name: str, value: object) -> bool:
    """`value` as a bool. A number or a string is not taken for one."""
    if not isinstance(value, bool | np.bool_):
        raise YinmaError(f"{name} is {short_repr(value)}. Give True or False.")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    """`value`, if it is one of `options`."""
    if not isinstance(value, str) or value not in options:
        raise YinmaError(
            f"{name} is {short_repr(value)}.{did_you_mean(value, options)} "
            f"Give one of {', '.join(map(repr, options))}."
        )
    return value


def is_ordered(value: object) -> bool:
    """Whether a value holds entries in an order, as a set, a mapping or a sparse matrix do not."""
    if isinstance(value, KeysView):
        return True
    return np.iterable(value) and not (isinstance(value, Set | Mapping) or hasattr(value, "tocoo"))


def as_list(name: str, items: object, wanted: str) -> list[Any]:
    """Any iterable but a string, as a list. `wanted` says what to give in its place."""
    if isinstance(items, str | bytes | os.PathLike) or not isinstance(items, Iterable):
        raise YinmaError(f"{name} is {short_repr(items)}. Give {wanted}.")
    return items if isinstance(items, list) else list(items)


def as_ordered_list(name: str, items: object, wanted: str) -> list[Any]:
    """`as_list`, for items whose order matters."""
    if not is_ordered(items):
        raise YinmaError(f"{name} is {short_repr(items)}, which has no order. Give {wanted}.")
    return as_list(name, items, wanted)


def is_missing(value: object) -> bool:
    """Whether a value stands for no value: None, NaN or the NA of pandas."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ == "NAType"
