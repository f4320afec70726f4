"""A tokenizer that follows the English Web Treebank, and suits other spaced languages too."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native import cpython
from yinma.native.jit import inline, kernel, object_kernel
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.text.characters import CAPITALS, KINDS, SPACE, matching_table
from yinma.text.codepoints import Spans, encode
from yinma.text.english.exceptions import special_words
from yinma.text.english.rules import Input, kind_at, token_end
from yinma.text.lookup.hash_table import hash_table, string_keys
from yinma.text.packed_spans import pack

_CHUNK = 2**20  # characters between two chances for Ctrl-C
_SHORT = 2**16


class _Tables(Struct):
    """The tables of a `rules.Input`, and room for a short text while the GIL is held."""

    kinds = field(np.uint8)
    folding = field(np.uint32)
    is_capital = field(np.uint8)
    special = field(np.uint64)
    codes = field(np.uint32)
    starts = field(np.int64)
    ends = field(np.int64)


_open_tables = struct_from_address(_Tables)


def split(text: str) -> list[str]:
    """The tokens of `text`, without its white space.

    >>> split("Dr. Lee doesn't e-mail well-known U.S. banks.")
    ['Dr.', 'Lee', 'does', "n't", 'e-mail', 'well', '-', 'known', 'U.S.', 'banks', '.']
    """
    if len(text) > _SHORT:
        starts, ends, _ = spans(*encode([text]))
        return [text[start:end] for start, end in zip(starts, ends, strict=True)]
    tables = _tables()
    return _splitter()(text, tables.address, False)  # type: ignore[no-any-return]


def packed_spans(text: str) -> bytes | None:
    """Where the tokens are, or None if the text is long."""
    tables = _tables()
    return _splitter()(text, tables.address, True) if len(text) <= _SHORT else None


def spans(codes: Array, offsets: Ints) -> Spans:
    """The tokens of the texts `codes[offsets[n]:offsets[n + 1]]`, whose bounds must be valid."""
    starts, ends = np.empty((2, len(codes)), np.int64)
    firsts = np.zeros(len(offsets), np.int64)
    number, place, count, tables = 0, offsets[0], 0, _tables()
    while number < len(offsets) - 1:
        number, place, count = _find(
            codes, offsets, tables.address, Spans(starts, ends, firsts), number, place, count
        )
    return Spans(starts[:count].copy(), ends[:count].copy(), firsts)


@cache
def _tables() -> _Tables:
    """Hold the result while a kernel runs: threads that come at once each build their own."""
    words, is_capital = special_words(), np.zeros(len(KINDS), np.uint8)
    is_capital[CAPITALS] = True
    special = hash_table(string_keys(words), list(words.values()))
    return _Tables(
        kinds=KINDS,
        folding=matching_table(),
        is_capital=is_capital,
        special=special,
        codes=np.empty(_SHORT, np.uint32),
        starts=np.empty(_SHORT, np.int64),
        ends=np.empty(_SHORT, np.int64),
    )


@inline
def _input(codes: Array, address: int) -> Input:
    tables = _open_tables(address)
    return Input(
        no_wraparound(codes), tables.kinds, tables.folding, tables.is_capital, tables.special
    )


@inline
def _next_token(text: Input, place: int) -> tuple[int, int]:
    """The first token from `place` on, which is empty if there is none."""
    while place < len(text.codes):
        if kind_at(text, place) != SPACE:
            return place, token_end(text, place)
        place += 1
    return place, place


@kernel
def _find(
    codes: Array,
    offsets: Ints,
    tables: int,
    found: Spans,
    number: int,
    place: int,
    count: int,
) -> tuple[int, int, int]:
    """Go on for a chunk from text `number`, code point `place` and token `count`."""
    stop = place + _CHUNK
    while number < len(offsets) - 1 and place < stop:
        begin = offsets[number]
        text = _input(codes[begin : offsets[number + 1]], tables)
        start, end = _next_token(text, place - begin)
        place = begin + end
        if start < end:
            found.starts[count], found.ends[count] = begin + start, place
            count += 1
        else:
            number += 1
            found.offsets[number] = count
    return number, place, count


@inline
def _substrings(string: int, starts: Ints, ends: Ints, count: int) -> int:
    """A new list, or 0 if memory ran out."""
    was_collecting = cpython.pause_gc()  # it could let another thread use the same room
    tokens = cpython.new_list(count)
    cpython.resume_gc(was_collecting)
    for number in range(count if tokens else 0):
        token = cpython.substring(string, starts[number], ends[number])
        if not token:
            cpython.decref(tokens)
            return 0
        cpython.list_items(tokens)[number] = token
    return tokens


@object_kernel
def _split(string: Any, tables: int, is_packed: int) -> Any:
    address, room = cpython.address_of(string), _open_tables(tables)
    cpython.copy_code_points(address, room.codes.ctypes.data, _SHORT, 0)
    text = _input(room.codes[: cpython.length(address)], tables)
    count = end = int(np.int64(0))  # not a constant, to compile once
    while True:
        start, end = _next_token(text, end)
        if start == end:
            break
        room.starts[count], room.ends[count] = start, end
        count += 1
    if is_packed:
        return cpython.as_object(pack(room.starts, room.ends, count))
    return cpython.as_object(_substrings(address, room.starts, room.ends, count))


@cache
def _splitter() -> Callable[[str, int, int], Any]:
    return cpython.compile_entry_point(_split, cpython.OBJECT, cpython.INTEGER, cpython.INTEGER)
