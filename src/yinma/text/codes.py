"""Texts as arrays of code points, and words as places in them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yinma.errors import YinmaError

N_CODE_POINTS = 0x110000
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


def decode(codes: NDArray[np.uint32]) -> str:
    """The text with these code points."""
    return str(np.ascontiguousarray(codes, np.uint32).data, "utf-32-le", "surrogatepass")
