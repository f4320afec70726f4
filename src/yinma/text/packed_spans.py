"""The places of one text's words as `bytes`, for one kernel to hand to the next.

That costs one object, where a list has one for each word. The contents are integers of a pointer's
size: each word's start, then its end.
"""

from typing import Any

from yinma.arrays import Ints
from yinma.native import cpython
from yinma.native.jit import inline

_BYTES_A_WORD = 16


@inline
def pack(starts: Ints, ends: Ints, n_words: int) -> int:
    """A new `bytes`, or 0 if memory ran out."""
    packed = cpython.new_bytes(0, _BYTES_A_WORD * n_words)
    for word in range(n_words if packed else 0):
        places = cpython.bytes_as_words(packed)
        places[2 * word], places[2 * word + 1] = starts[word], ends[word]
    return packed


@inline
def unpack(packed: int) -> tuple[Any, int]:
    """The integers, and the number of words."""
    return cpython.bytes_as_words(packed), cpython.length(packed) // _BYTES_A_WORD
