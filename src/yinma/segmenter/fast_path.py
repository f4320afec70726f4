"""Words as Python objects, made inside kernels that hold the GIL.

Making a `str` costs more than deciding where it ends, so short words are interned. A short
text goes from `str` to `list` in one call, on memory that the whole process shares. That is safe
because the call never lets go of the GIL: the collector, which could run other code, is paused.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native import cpython
from yinma.native.cpython import OBJECT, address_of, as_object, compile_entry_point
from yinma.native.jit import expect_short_loops, inline, object_kernel
from yinma.native.simd import prefetch
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.segmenter.predict import CompiledSegmenter, cut_texts, open_model
from yinma.segmenter.search import LONGEST_TERM, list_terms
from yinma.segmenter.workspace import N_WORDS, POSITION, TEXT, Workspace
from yinma.text.codepoints import Spans
from yinma.text.lookup.perfect_hash import scaled, scrambled
from yinma.text.lookup.trie import SYMBOL_BITS

#: The longest text that is cut in one call.
SHORT = 4096
#: Flags that say what a call should give.
SEARCH, TOKENS = 1, 2

_N_INTERNED = 2**15
_LONGEST_INTERNED = 3  # so that a word's code points make one int64
_WORDS_A_CALL = 2**14
_QUERY = 16
_NO_WORD = object()  # what the places of the cache hold until they have a key


class FastPathBuffers(Struct):
    """The interned words, and room to cut one short text."""

    intern_cache: Ints = field(np.int64)  # (2 * _N_INTERNED,) a word's key, then its address
    missed: Array = field(np.int32)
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
    intern_cache=np.tile(np.array([0, id(_NO_WORD)], np.int64), _N_INTERNED),
    missed=np.zeros(_most_words, np.int32),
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
def _key(codes: Array, start: int, end: int) -> tuple[int, int]:
    """A number that is different for each short word and never 0, and its place in the cache."""
    length = end - start
    key = codes[start] + 1 | (codes[start + (length > 1)] + 1) * (length > 1) << SYMBOL_BITS
    key |= (codes[end - 1] + 1) * (length > 2) << 2 * SYMBOL_BITS
    key |= -(length > _LONGEST_INTERNED)  # which is never stored
    return key, 2 * scaled(scrambled(key), _N_INTERNED)


@inline
def _new_words(
    buffers: FastPathBuffers, codes: Array, starts: Ints, ends: Ints, n_words: int
) -> int:
    """A new list of the words, or 0 if memory ran out."""
    words = cpython.new_list(n_words)
    if not words:
        return 0
    items, interned = cpython.list_items(words), buffers.intern_cache
    # Every word first takes whatever is in its place. With no branch to wait on, the processor
    # overlaps the cache misses.
    n_missed = 0
    for word in range(n_words):
        key, place = _key(codes, starts[word], ends[word])
        items[word] = interned[place + 1]
        buffers.missed[n_missed] = word
        n_missed += interned[place] != key
    for word in range(n_words):
        cpython.add_reference(items[word])
    for miss in range(n_missed):
        word = buffers.missed[miss]
        start, end = starts[word], ends[word]
        cpython.decref(items[word])
        items[word] = cpython.new_str(4, np.int64(codes.ctypes.data) + 4 * start, end - start)
        if not items[word]:
            cpython.decref(words)
            return 0
        key, place = _key(codes, start, end)
        if key > 0:
            if interned[place]:
                cpython.decref(interned[place + 1])
            cpython.add_reference(items[word])
            interned[place], interned[place + 1] = key, items[word]
    return words


@inline
def _to_tokens(words: int, starts: Ints, ends: Ints) -> int:
    """Make each word of a new list `(word, start, end)`. Gives the list, or 0 as above."""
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
def short_cutter(flags: int) -> Callable[[str, bytes], list[Any] | None]:
    """The compiled `(text, packed arguments)`, which gives None for anything but a short `str`.

    Each is compiled for its own `flags`, so that it has no code that it does not run.
    """
    is_search, has_places = bool(flags & SEARCH), bool(flags & TOKENS)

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
        for start in range(min(buffers.offsets[1] - 1, _QUERY)):
            prefetch(buffers.intern_cache, _key(codes, start, start + 2)[1])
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
        was_collecting = cpython.pause_gc()
        words = _new_words(buffers, codes, starts, ends, n_words)
        if has_places and words:
            words = _to_tokens(words, starts, ends)
        cpython.resume_gc(was_collecting)
        return as_object(words)

    return compile_entry_point(object_kernel(cut_short), OBJECT, OBJECT)


@object_kernel
def _some_words(buffers: int, codes: Array, starts: Ints, ends: Ints, flags: int) -> Any:
    starts, ends = no_wraparound(starts), no_wraparound(ends)
    was_collecting = cpython.pause_gc()
    words = _new_words(_open_buffers(buffers), no_wraparound(codes), starts, ends, len(starts))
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
