"""Words as Python objects, made inside kernels that hold the GIL.

A short text goes from `str` to `list` in one call, on memory that the whole process shares. That
is safe because the call keeps the GIL, and pauses the collector, which could run other code.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints
from yinma.labeling.interning import Interned, new_words, prefetch_word
from yinma.native import cpython
from yinma.native.cpython import OBJECT, address_of, as_object, compile_entry_point
from yinma.native.jit import expect_short_loops, inline, object_kernel
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.segmenter.predict import CompiledSegmenter, cut_texts, open_model
from yinma.segmenter.search import LONGEST_TERM, list_terms
from yinma.segmenter.workspace import N_WORDS, POSITION, TEXT, Workspace
from yinma.text.codepoints import Spans
from yinma.text.packed_spans import pack

#: The longest text that is cut in one call.
SHORT = 4096
#: Flags that say what a call should give.
SEARCH, TOKENS, PACKED = 1, 2, 4

_WORDS_A_CALL = 2**14
_QUERY = 16


class FastPathBuffers(Struct):
    """The interned words, and room to cut one short text."""

    interned: Interned = field(Interned)
    work: Workspace = field(Workspace)
    codes: Array = field(np.uint32)
    boundaries: Array = field(np.uint8)
    offsets: Ints = field(np.int64)
    word_offsets: Ints = field(np.int64)
    bounds: Ints = field(np.int64)
    starts: Ints = field(np.int64)
    ends: Ints = field(np.int64)
    terms: Ints = field(np.int64)
    no_scores: Array = field(np.float64)


_open_buffers = struct_from_address(FastPathBuffers)
_most_words = SHORT * (LONGEST_TERM + 1) + 1  # only the pages that a text reaches take memory
_buffers = FastPathBuffers(
    interned=Interned(),
    work=Workspace(),
    codes=np.zeros(SHORT, np.uint32),
    boundaries=np.zeros(SHORT + 1, np.uint8),
    offsets=np.zeros(2, np.int64),
    word_offsets=np.zeros(2, np.int64),
    bounds=np.zeros(SHORT + 1, np.int64),
    starts=np.zeros(_most_words, np.int64),
    ends=np.zeros(_most_words, np.int64),
    terms=np.zeros(SHORT + 1, np.int64),
    no_scores=np.zeros(0),
)
_BUFFERS = _buffers.address


@inline
def _to_tokens(words: int, starts: Ints, ends: Ints) -> int:
    """Make each word of a new list `(word, start, end)`. Gives it, or 0 if memory ran out."""
    items = cpython.list_items(words)
    end = 0
    for word in range(cpython.length(words)):
        token = cpython.new_tuple(3)
        if token:
            fields = cpython.tuple_items(token)
            fields[0], items[word] = items[word], token
            if word and starts[word] == ends[word - 1]:
                cpython.add_reference(end)
                fields[1] = end
            else:
                fields[1] = cpython.new_int(starts[word])
            fields[2] = end = cpython.new_int(ends[word])
            cpython.untrack(token)
            if fields[1] and end:
                continue
        cpython.decref(words)
        return 0
    return words


def pack_arguments(model: CompiledSegmenter) -> bytes:
    """What `short_cutter` needs beside the text. Unpacking integers would take it far longer."""
    return np.array([model.address, _BUFFERS, id(str), id(None)], np.intp).tobytes()


@cache
def short_cutter(flags: int) -> Callable[[str, bytes], Any]:
    """The compiled `(text, packed arguments)`, which gives None for anything but a short `str`.

    Each is compiled for its own `flags`, so that it has no code that it does not run.
    """
    is_search, has_places, is_packed = (bool(flags & each) for each in (SEARCH, TOKENS, PACKED))

    def cut_short(text: str, packed: bytes) -> Any:
        expect_short_loops()
        fields = cpython.bytes_as_words(address_of(packed))
        model, buffers = open_model(fields[0]), _open_buffers(fields[1])
        if (
            cpython.type_of(address_of(text)) != fields[2]
            or cpython.length(address_of(text)) > SHORT
        ):
            cpython.add_reference(fields[3])
            return as_object(fields[3])
        codes, cursor = buffers.codes, buffers.work.cursor
        if not cpython.copy_code_points(address_of(text), codes.ctypes.data, SHORT, 0):
            return as_object(0)
        buffers.offsets[1] = cpython.length(address_of(text))
        cursor[TEXT] = cursor[POSITION] = cursor[N_WORDS] = 0
        # A query is too short to hide the wait for memory, so ask for its likely words now.
        for start in range(0 if is_packed else min(buffers.offsets[1] - 1, _QUERY)):
            prefetch_word(buffers.interned, codes, start, start + 2)
        boundaries, bounds = buffers.boundaries, buffers.bounds
        work, offsets, firsts, no_scores = (
            buffers.work,
            buffers.offsets,
            buffers.word_offsets,
            buffers.no_scores,
        )
        if is_search:
            terms, starts, ends = buffers.terms, buffers.starts, buffers.ends
            cut_texts(model, work, codes, offsets, boundaries, bounds, firsts, no_scores, terms)
            n_words = list_terms(terms, bounds, 0, cursor[N_WORDS], starts, ends, 0)
        else:
            cut_texts(model, work, codes, offsets, boundaries, bounds, firsts, no_scores, None)
            starts, ends, n_words = bounds, no_wraparound(bounds[1:]), cursor[N_WORDS]
        if is_packed:
            return as_object(pack(starts, ends, n_words))
        was_collecting = cpython.pause_gc()
        words = new_words(buffers.interned, codes, starts, ends, None, n_words)
        if has_places and words:
            words = _to_tokens(words, starts, ends)
        cpython.resume_gc(was_collecting)
        return as_object(words)

    return compile_entry_point(object_kernel(cut_short), OBJECT, OBJECT)


@object_kernel
def _some_words(buffers: int, codes: Array, starts: Ints, ends: Ints, flags: int) -> Any:
    starts, ends = no_wraparound(starts), no_wraparound(ends)
    was_collecting = cpython.pause_gc()
    interned = _open_buffers(buffers).interned
    words = new_words(interned, no_wraparound(codes), starts, ends, None, len(starts))
    if words and flags & TOKENS:
        words = _to_tokens(words, starts, ends)
    cpython.resume_gc(was_collecting)
    return as_object(words)


def words_of(codes: Array, spans: Spans, flags: int = 0) -> list[Any]:
    """The words of all the spans in one list; with `TOKENS`, as `(word, start, end)`."""
    words: list[Any] = []
    for first in range(0, len(spans.starts), _WORDS_A_CALL):
        some = slice(first, first + _WORDS_A_CALL)
        words += _some_words(_BUFFERS, codes, spans.starts[some], spans.ends[some], flags)
    return words
