"""Array types, and the one form of array that kernels are compiled for."""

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


def aligned(shape: tuple[int, ...], dtype: DTypeLike, fill: float = 0) -> Array:
    """A filled array that starts on a cache line, so that no vector load straddles two."""
    n_bytes = np.dtype(dtype).itemsize
    for length in shape:
        n_bytes *= length
    raw = np.zeros(n_bytes + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    array = raw[skip : skip + n_bytes].view(dtype).reshape(shape)
    if fill:
        array.fill(fill)
    return array
