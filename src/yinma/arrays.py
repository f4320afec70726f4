"""Array types, the one form of array that kernels are compiled for, and ragged batches."""

import ctypes
import itertools
import math
import weakref
from collections import deque
from collections.abc import Collection, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

CACHE_LINE = 64
_PAGE = 4096

# The allocator hands large blocks back to the system, and paging a table in afresh takes longer
# than filling it. So buffers of these sizes, which are powers of two, are kept for the next table:
# up to 32 of a size, and 32 MiB.
_SMALLEST_KEPT, _LARGEST_KEPT = 2**16, 2**25
_idle: dict[int, deque[memoryview]] = {
    2**power: deque(maxlen=min(32, _LARGEST_KEPT >> power)) for power in range(16, 26)
}
_lent: dict[int, tuple[object, memoryview]] = {}
# Tables that begin at the same place in a page would compete for the same lines of the cache.
_places_in_page = itertools.cycle([line * 11 % 64 * CACHE_LINE for line in range(64)])


def as_kernel_array(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A C-ordered, writable array, copied only if need be. Any other form would compile anew."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.behaved else array.copy()


def aligned_array(shape: tuple[int, ...], dtype: DTypeLike, fill: float | None = 0) -> Array:
    """An array that starts on a cache line, so that no vector load straddles two.

    With `fill=None` it holds whatever was there. That is the way to get a table for each block.
    """
    n_bytes = (8 if dtype is float else np.dtype(dtype).itemsize) * math.prod(shape)
    if fill is None and _SMALLEST_KEPT <= n_bytes <= _LARGEST_KEPT:
        return np.ndarray(shape, dtype, _borrow(1 << (n_bytes - 1).bit_length()))
    raw = (np.zeros if fill == 0 else np.empty)(n_bytes + CACHE_LINE, np.uint8)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % CACHE_LINE
    array: Array = np.ndarray(shape, dtype, raw, skip)
    if fill:
        array.fill(fill)
    return array


def scratch_array(shape: tuple[int, ...]) -> Floats:
    """Unfilled floats, by the quickest means. A few may begin anywhere in a cache line."""
    is_few = 8 * math.prod(shape) < _SMALLEST_KEPT
    return np.empty(shape) if is_few else aligned_array(shape, float, None)


def _borrow(size: int) -> Array:
    """`size` aligned bytes, which become idle again when the last view of them goes."""
    try:
        buffer = _idle[size].pop()
    except IndexError:
        raw = np.empty(size + _PAGE, np.uint8)
        buffer = raw[(next(_places_in_page) - raw.ctypes.data) % _PAGE :][:size].data
    # Over a memoryview, so that views keep the loan alive, and not only the memory behind it.
    loan = np.frombuffer(buffer, np.uint8)
    watcher = weakref.ref(loan, _give_back)
    _lent[id(watcher)] = watcher, buffer
    return loan


def _give_back(watcher: object) -> None:
    _, buffer = _lent.pop(id(watcher))
    _idle[len(buffer)].append(buffer)


def offsets_of(lengths: ArrayLike) -> Ints:
    """The (N + 1,) bounds of N runs of these lengths, laid end to end."""
    lengths = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def offsets_of_items(items: Collection[Sized]) -> Ints:
    """`offsets_of` the items' own lengths."""
    return offsets_of(np.fromiter(map(len, items), np.int64, len(items)))
