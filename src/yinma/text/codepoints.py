"""Texts as arrays of code points, and words as places in them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yinma.arrays import as_kernel_array
from yinma.errors import YinmaError

N_CODE_POINTS = 0x110000
#: The characters that a thread takes at a time.
BATCH_CHARACTERS = 2**17
_LAST_SPACE = 0x3000

IS_SPACE = np.zeros(N_CODE_POINTS, np.bool_)
"""`IS_SPACE[code]` is `chr(code).isspace()`."""
IS_SPACE[: _LAST_SPACE + 1] = np.strings.isspace(
    np.arange(_LAST_SPACE + 1, dtype=np.uint32).view("U1")
)
IS_SPACE.flags.writeable = False


class Spans(NamedTuple):
    """The words of N texts: word `i` is `codes[starts[i]:ends[i]]`.

    Text `n` has the words `offsets[n]` to `offsets[n + 1]`. All three arrays are int64.
    """

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    offsets: NDArray[np.int64]


def encode(texts: Iterable[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The code points of N texts, end to end, and the (N + 1,) bounds of each text in them."""
    texts = texts if isinstance(texts, list) else list(texts)
    try:
        joined = "".join(texts)
    except TypeError:
        place, text = next(each for each in enumerate(texts) if not isinstance(each[1], str))
        raise YinmaError(f"text {place} is {text!r:.60}, not a str. Give a str.") from None
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=offsets[1:])
    return np.frombuffer(bytearray(joined, "utf-32-le", "surrogatepass"), np.uint32), offsets


def checked(codes: object, offsets: object) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """A caller's arrays, as the kernels may trust them."""
    for name, array in ("codes", codes), ("offsets", offsets):
        if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype.kind in "iu"):
            raise YinmaError(f"{name} is {array!r:.60}. Give a flat NumPy array of integers.")
    given, bounds = np.asarray(codes), as_kernel_array(np.asarray(offsets), np.int64)
    if len(given) and (
        given.max() >= N_CODE_POINTS or (given.dtype.kind == "i" and given.min() < 0)
    ):
        raise YinmaError("codes holds a number that is no code point. Give 0 to 0x10FFFF.")
    if (
        not len(bounds)
        or bounds[0] < 0
        or bounds[-1] > len(given)
        or (bounds[1:] < bounds[:-1]).any()
    ):
        raise YinmaError(f"offsets is {bounds!r:.60}. Give rising bounds from 0 to {len(given)}.")
    return as_kernel_array(given, np.uint32), bounds


def decode(codes: NDArray[np.uint32]) -> str:
    """The text with these code points."""
    return str(np.ascontiguousarray(codes, np.uint32).data, "utf-32-le", "surrogatepass")


def batches(offsets: NDArray[np.int64], size: int | None = None) -> list[slice]:
    """Runs of the N items with these (N + 1,) bounds, each ending with the one that fills it.

    An item counts as its length and one more, so that empty ones fill a batch too.
    """
    starts = offsets[:-1] - offsets[0] + np.arange(len(offsets) - 1)
    firsts = np.flatnonzero(np.diff(starts // (size or BATCH_CHARACTERS), prepend=-1)).tolist()
    return [slice(*ends) for ends in pairwise([*firsts, len(starts)])]
