"""Words as 64-bit hashes, and a table from those to numbers that kernels can read.

A slot holds the top 40 bits of a key above a 24-bit value, so a look-up reads one cache line.
The chance that it takes another key for its own is about one in a trillion.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from yinma.arrays import Array, aligned_array, as_kernel_array
from yinma.errors import YinmaError
from yinma.native.jit import inline, kernel
from yinma.native.simd import branchless_select, prefetch
from yinma.text.codepoints import encode

Key: TypeAlias = Any  # a uint64

MAX_VALUE = 2**24 - 1
EMPTY_KEY = np.uint64(0x243F6A8885A308D3)
_BUCKET_SLOTS = 4
_VALUE_BITS = np.uint64(MAX_VALUE)
#: Odd multipliers that mix bits well, and the shift that brings the best mixed ones down.
GOLDEN, MIXER, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93), np.uint64(32)


@inline
def extend(key: Key, code: int) -> Key:
    """The hash of a string with one more character. `combine` it before a table sees it."""
    return (key ^ np.uint64(code)) * GOLDEN


@inline
def combine(first: Key, second: Key) -> Key:
    """One well-mixed key from two keys or numbers, in that order."""
    mixed = np.uint64(first) * GOLDEN + np.uint64(second)
    mixed = (mixed ^ (mixed >> HALF)) * MIXER
    return mixed ^ (mixed >> HALF)


@inline
def string_key(codes: Array, start: int, end: int, folding: Array | None) -> Key:
    """The key of `codes[start:end]`: as written, or folded by a table such as `FOLDING`."""
    key = EMPTY_KEY
    for place in range(np.uint64(start), np.uint64(end)):
        code = codes[place]
        key = extend(key, code if folding is None else code ^ folding[code])
    return combine(key, end - start)


@kernel
def _fill_keys(codes: Array, offsets: Array, keys: Array) -> None:
    for index in range(len(keys)):
        keys[index] = string_key(codes, offsets[index], offsets[index + 1], None)


def string_keys(words: Iterable[str], folding: Array | None = None) -> Array:
    """The `string_key` of each word."""
    codes, offsets = encode(words)
    keys = np.empty(len(offsets) - 1, np.uint64)
    _fill_keys(codes if folding is None else codes ^ folding[codes], offsets, keys)
    return keys


def combine_all(first: ArrayLike, second: ArrayLike) -> Array:
    """`combine`, on arrays."""
    with np.errstate(over="ignore"):
        return np.asarray(combine.py_func(first, second))  # type: ignore[attr-defined]


@inline
def _bucket(table: Array, key: Key) -> Key:
    """The first slot in which a key may be."""
    return key & np.uint64(len(table) - _BUCKET_SLOTS)


@inline
def look_up(table: Array, key: Key) -> int:
    """The value of `key`, or 0.

    It reads a whole bucket, since a branch at each slot would often be mispredicted.
    """
    bucket = _bucket(table, key)
    while True:
        found, slot = 0, np.uint64(0)
        for place in range(_BUCKET_SLOTS):
            slot = table[bucket + np.uint64(place)]
            found |= branchless_select(slot ^ key <= _VALUE_BITS, np.int64(slot), 0)
        if (found != 0) | (slot == 0):
            return found & MAX_VALUE
        bucket = _bucket(table, bucket + np.uint64(_BUCKET_SLOTS))


@inline
def prefetch_slot(table: Array, key: Key) -> None:
    """Start fetching a key's bucket, so that several look-ups wait for memory together."""
    prefetch(table, np.int64(_bucket(table, key)))


@kernel
def _fill(table: Array, keys: Array, values: Array) -> None:
    for index in range(len(keys)):
        key, place = keys[index], _bucket(table, keys[index])
        while table[place] and table[place] ^ key > _VALUE_BITS:
            place = (place + np.uint64(1)) & np.uint64(len(table) - 1)
        table[place] = key & ~_VALUE_BITS | values[index]


@kernel
def _look_up_each(table: Array, keys: Array, values: Array) -> None:
    for index in range(len(keys)):
        values[index] = look_up(table, keys[index])


def look_up_all(table: Array, keys: Array) -> Array:
    """`look_up`, on an array."""
    values = np.empty(len(keys), np.int64)
    _look_up_each(table, as_kernel_array(keys, np.uint64), values)
    return values


def hash_table(keys: Array, values: ArrayLike | None = None) -> Array:
    """A table for `look_up`. The values are 1, 2, 3... unless given; a later key wins."""
    if len(keys) > MAX_VALUE:
        raise YinmaError(f"{len(keys):,} entries are over the limit. Give at most {MAX_VALUE:,}.")
    values = np.arange(1, len(keys) + 1) if values is None else values
    table = aligned_array((max(1 << (3 * len(keys)).bit_length(), _BUCKET_SLOTS),), np.uint64)
    put(table, keys, values)
    return table


def put(table: Array, keys: Array, values: ArrayLike) -> None:
    """Change the values of keys that `table` was made for."""
    _fill(table, as_kernel_array(keys, np.uint64), as_kernel_array(values, np.uint64) & _VALUE_BITS)
