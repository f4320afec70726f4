"""Array types, the one form of array that kernels are compiled for, and ragged batches."""

import ctypes
import math
from collections.abc import Collection, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

CACHE_LINE = 64

# glibc hands freed memory back to the system until it has seen one block this large go. Each of our
# per-block tables would be paged in afresh, which takes longer than filling it.
np.empty(30 * 2**20, np.uint8)


def as_kernel_array(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A C-ordered, writable array, copied only if need be. Any other form would compile anew."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.behaved else array.copy()


def aligned_array(shape: tuple[int, ...], dtype: DTypeLike, fill: float | None = 0) -> Array:
    """An array that starts on a cache line, so that no vector load straddles two."""
    n_bytes = np.dtype(dtype).itemsize * math.prod(shape)
    raw = (np.zeros if fill == 0 else np.empty)(n_bytes + CACHE_LINE, np.uint8)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % CACHE_LINE
    array: Array = np.ndarray(shape, dtype, raw, skip)
    if fill:
        array.fill(fill)
    return array


def offsets_of(lengths: ArrayLike) -> Ints:
    """The (N + 1,) bounds of N runs of these lengths, laid end to end."""
    lengths = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def offsets_of_items(items: Collection[Sized]) -> Ints:
    """`offsets_of` the items' own lengths."""
    return offsets_of(np.fromiter(map(len, items), np.int64, len(items)))
