"""Trained weights made small: pruned, and rounded to small integers."""

from typing import Any

import numpy as np

from yinma.arrays import Array, Ints


def strongest(rows: Array, keep: int) -> Ints:
    """The indices, in order, of the at most `keep` rows that can sway a decision most.

    `rows` is (R, K), or (R, n, K) where one feature scores n positions. A row that gives every
    state the same score is never kept.
    """
    spread = np.ptp(rows, axis=-1).sum(axis=tuple(range(1, rows.ndim - 1)))
    useful = np.flatnonzero(spread)
    return np.sort(useful[np.argsort(-spread[useful], kind="stable")[:keep]])


def scale_for(*tables: Array, dtype: type[np.signedinteger[Any]] = np.int8) -> float:
    """The factor that stretches the largest weight in `tables` to the limit of `dtype`."""
    largest = max((float(np.abs(table).max(initial=0)) for table in tables), default=0.0)
    return np.iinfo(dtype).max / largest if largest else 1.0


def quantize(rows: Array, scale: float, dtype: type[np.signedinteger[Any]] = np.int8) -> Array:
    """`rows * scale` as the nearest integers that `dtype` can hold."""
    limit = np.iinfo(dtype).max
    rounded: Array = np.clip(np.rint(rows * scale), -limit, limit).astype(dtype)
    return rounded
