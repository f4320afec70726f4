"""Texts as arrays of code points, and words as places in them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yinma.arrays import as_kernel_array, offsets_of, offsets_of_items
from yinma.checks import short_repr
from yinma.errors import YinmaError

N_CODE_POINTS = 0x110000
#: The characters that a thread takes at a time.
BATCH_CHARACTERS = 2**17


class Spans(NamedTuple):
    """The words of N texts: word `i` is `codes[starts[i]:ends[i]]`.

    Text `n` has the words `offsets[n]` to `offsets[n + 1]`. All three arrays are int64.
    """

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    offsets: NDArray[np.int64]

    def only(self, kept: NDArray[np.bool_]) -> "Spans":
        """The words for which `kept` is true."""
        return Spans(self.starts[kept], self.ends[kept], offsets_of(kept)[self.offsets])


def encode(texts: Iterable[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The code points of N texts, end to end, and the (N + 1,) bounds of each text in them."""
    texts = texts if isinstance(texts, list) else list(texts)
    try:
        joined = "".join(texts)
    except TypeError:
        place, text = next(each for each in enumerate(texts) if not isinstance(each[1], str))
        raise YinmaError(f"text {place} is {short_repr(text)}, not a str. Give a str.") from None
    codes = np.frombuffer(bytearray(joined, "utf-32-le", "surrogatepass"), np.uint32)
    return codes, offsets_of_items(texts)


def checked(codes: object, offsets: object) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """A caller's arrays, as the kernels may trust them."""
    for name, array in ("codes", codes), ("offsets", offsets):
        if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype.kind in "iu"):
            raise YinmaError(f"{name} is {short_repr(array)}. Give a flat NumPy array of integers.")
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
        raise YinmaError(
            f"offsets is {short_repr(bounds)}. Give rising bounds from 0 to {len(given)}."
        )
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
