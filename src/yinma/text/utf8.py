"""Between UTF-8 and arrays of code points, without the GIL and without an object for each word."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints, as_kernel_array, offsets_of_items
from yinma.native.jit import inline, kernel
from yinma.text.characters import IS_SPACE
from yinma.text.codepoints import Spans, encode

_LINE_FEED = 10
_MOST_BYTES = 4
# Numba tests every signed index for being negative, so the hot loops count without a sign.
_unsigned = np.uint64


def encode_lines(text: str) -> tuple[Array, Ints]:
    """What `encode` gives for the lines of `text`, each of which ends in a line feed."""
    codes, _ = encode([text])
    offsets = np.empty(len(codes) + 1, np.int64)
    n_lines = _remove_line_feeds(codes, offsets)
    return codes[: offsets[n_lines]], offsets[: n_lines + 1]


def decode_rows(buffer: bytes | memoryview, bounds: Ints) -> tuple[Array, Ints, Ints]:
    """Decode the N rows of valid UTF-8 that lie between the (N + 1,) `bounds` of a buffer.

    Gives the T code points, the rows' (N + 1,) bounds in them, and the (T + 1,) places of the
    code points in the buffer.
    """
    data = np.frombuffer(memoryview(buffer).toreadonly(), np.uint8)
    n_bytes = bounds[-1] - bounds[0]
    codes, places = np.empty(n_bytes, np.uint32), np.empty(n_bytes + 1, np.int64)
    offsets = np.zeros(len(bounds), np.int64)
    _decode(data, as_kernel_array(bounds, np.int64), codes, offsets, places)
    places[offsets[-1]] = bounds[-1]
    return codes[: offsets[-1]], offsets, places[: offsets[-1] + 1]


class Joiner:
    """Writes each text as a line of UTF-8: its words but white space, with `delimiter` between.

    Each word is followed by one of the `suffixes`, such as a slash and a tag.
    """

    def __init__(self, delimiter: str, suffixes: Sequence[str] = ("",)) -> None:
        endings = [(suffix + delimiter).encode("utf-8", "surrogatepass") for suffix in suffixes]
        self._endings = np.frombuffer(b"".join(endings), np.uint8).copy()
        self._bounds = offsets_of_items(endings)
        self._longest = max(map(len, endings))
        self._delimiter_bytes = len(delimiter.encode("utf-8", "surrogatepass"))

    def __call__(self, codes: Array, spans: Spans, suffix_ids: Array | None = None) -> bytes:
        starts, ends, offsets = (as_kernel_array(each, np.int64) for each in spans)
        n_characters = int(ends.sum() - starts.sum())
        room = _MOST_BYTES * n_characters + self._longest * len(starts) + len(offsets)
        out = np.empty(room, np.uint8)
        ids = as_kernel_array([] if suffix_ids is None else suffix_ids, np.int32)
        endings = (self._endings, self._bounds, self._delimiter_bytes)
        return out[: _join(codes, starts, ends, offsets, ids, *endings, IS_SPACE, out)].tobytes()


@kernel
def _remove_line_feeds(codes: Array, offsets: Ints) -> int:
    n_lines = offsets[0] = 0
    for place in range(len(codes)):
        kept = _unsigned(place - n_lines)
        codes[kept] = codes[place]
        if codes[kept] == _LINE_FEED:
            n_lines += 1
            offsets[n_lines] = kept
    return n_lines


@kernel
def _decode(data: Array, bounds: Ints, codes: Array, offsets: Ints, places: Ints) -> None:
    n_codes = 0
    for row in range(1, len(bounds)):
        place = bounds[row - 1]
        while place < bounds[row]:
            places[_unsigned(n_codes)] = place
            code = np.int64(data[_unsigned(place)])
            if code < 0x80:
                place += 1
            elif code < 0xE0:
                code = (code & 0x1F) << 6 | _six_bits(data, place + 1)
                place += 2
            elif code < 0xF0:
                code = (code & 0x0F) << 6 | _six_bits(data, place + 1)
                code = code << 6 | _six_bits(data, place + 2)
                place += 3
            else:
                code = (code & 0x07) << 6 | _six_bits(data, place + 1)
                code = code << 12 | _six_bits(data, place + 2) << 6 | _six_bits(data, place + 3)
                place += 4
            codes[_unsigned(n_codes)] = code
            n_codes += 1
        offsets[row] = n_codes


@inline
def _six_bits(data: Array, place: int) -> Any:
    return data[_unsigned(place)] & 0x3F


@kernel
def _join(
    codes: Array,
    starts: Ints,
    ends: Ints,
    offsets: Ints,
    ids: Array,
    endings: Array,
    ending_bounds: Ints,
    delimiter_bytes: int,
    is_space: Array,
    out: Array,
) -> int:
    size = 0
    for line in range(len(offsets) - 1):
        line_start = size
        for word in range(_unsigned(offsets[line]), _unsigned(offsets[line + 1])):
            word_start, is_blank = size, True
            for place in range(_unsigned(starts[word]), _unsigned(ends[word])):
                is_blank &= is_space[codes[place]]
                size = _put(out, size, np.int64(codes[place]))
            if is_blank:
                size = word_start
                continue
            ending = ids[word] if len(ids) else 0
            for place in range(ending_bounds[ending], ending_bounds[ending + 1]):
                out[_unsigned(size)] = endings[_unsigned(place)]
                size += 1
        if size > line_start:
            size -= delimiter_bytes
        out[size] = _LINE_FEED
        size += 1
    return size


@inline
def _put(out: Array, size: int, code: Any) -> int:
    if code < 0x80:
        out[_unsigned(size)] = code
        return size + 1
    if code < 0x800:
        out[_unsigned(size)] = 0xC0 | code >> 6
    elif code < 0x10000:
        out[_unsigned(size)] = 0xE0 | code >> 12
        out[_unsigned(size + 1)] = 0x80 | code >> 6 & 0x3F
        size += 1
    else:
        out[_unsigned(size)] = 0xF0 | code >> 18
        out[_unsigned(size + 1)] = 0x80 | code >> 12 & 0x3F
        out[_unsigned(size + 2)] = 0x80 | code >> 6 & 0x3F
        size += 2
    out[_unsigned(size + 1)] = 0x80 | code & 0x3F
    return size + 2
