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

_CHUNK = 2**20  # characters between two chances for Ctrl-C


class _Tables(Struct):
    """The tables of a `rules.Input`."""

    kinds = field(np.uint8)
    folding = field(np.uint32)
    is_capital = field(np.uint8)
    special = field(np.uint64)


_open_tables = struct_from_address(_Tables)


def split(text: str) -> list[str]:
    """The tokens of `text`, without its white space.

    >>> split("Dr. Lee doesn't e-mail well-known U.S. banks.")
    ['Dr.', 'Lee', 'does', "n't", 'e-mail', 'well', '-', 'known', 'U.S.', 'banks', '.']
    """
    if len(text) > _CHUNK:
        starts, ends, _ = spans(*encode([text]))
        return [text[start:end] for start, end in zip(starts, ends, strict=True)]
    tables = _tables()
    return _splitter()(text, np.empty(len(text), np.uint32), tables.address)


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
    return _Tables(kinds=KINDS, folding=matching_table(), is_capital=is_capital, special=special)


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


@object_kernel
def _split(string: Any, codes: Array, tables: int) -> Any:
    address = cpython.address_of(string)
    cpython.copy_code_points(address, codes.ctypes.data, len(codes), 0)
    text = _input(codes, tables)
    tokens, end = cpython.new_list(0), int(np.int64(0))  # not a constant, to compile once
    while tokens:
        start, end = _next_token(text, end)
        if start == end:
            break
        token = cpython.substring(address, start, end)
        if not token or cpython.append(tokens, token):
            cpython.decref(tokens)
            tokens = 0
        cpython.decref(token)
    return cpython.as_object(tokens)


@cache
def _splitter() -> Callable[..., list[str]]:
    return cpython.compile_entry_point(
        _split, cpython.OBJECT, np.empty(0, np.uint32), cpython.INTEGER
    )
