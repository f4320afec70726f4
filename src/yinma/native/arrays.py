"""Array types, and the one form of array that kernels are compiled for."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

CACHE_LINE = 64


def plain(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A C-ordered, writable array, copied only if need be. Any other form would compile anew."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.behaved else array.copy()


def aligned(shape: tuple[int, ...], dtype: DTypeLike, fill: float | None = 0) -> Array:
    """An array that starts on a cache line, so that no vector load straddles two."""
    n_bytes = np.dtype(dtype).itemsize * math.prod(shape)
    raw = (np.zeros if fill == 0 else np.empty)(n_bytes + CACHE_LINE, np.uint8)
    array: Array = np.ndarray(shape, dtype, raw, -raw.ctypes.data % CACHE_LINE)
    if fill:
        array.fill(fill)
    return array
