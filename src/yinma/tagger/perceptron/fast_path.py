"""From a text or lists of `str` to lists of (word, tag), with no Python code between."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from yinma.labeling.interning import Interned, new_sentences
from yinma.native import cpython
from yinma.native.jit import expect_short_loops, inline, object_kernel
from yinma.native.structs import Struct, field, struct_from_address
from yinma.tagger.backend import BATCH_WORDS
from yinma.tagger.long_lines import MAX_WORDS
from yinma.tagger.perceptron.features import SPACE, shape_of
from yinma.tagger.perceptron.predict import Scratch, TaggerTables, new_scratch, tag_sentences
from yinma.text.packed_spans import unpack

_ROOM = 2 * BATCH_WORDS
_STR, _LIST, _TUPLE, _NONE = range(4)


class FastPathBuffers(Struct):
    """The words of one call, copied out of their objects. One thread uses it at a time."""

    tables = field(TaggerTables)
    scratch = field(Scratch)
    interned = field(Interned)
    known = field(np.int64)  # the addresses of three types and None
    codes = field(np.uint32)
    starts = field(np.int64)
    ends = field(np.int64)
    offsets = field(np.int64)
    tags = field(np.int64)


_open_buffers = struct_from_address(FastPathBuffers)


def new_buffers(tables: TaggerTables, n_tags: int, interned: Interned) -> FastPathBuffers:
    """Room for one call."""
    per_word = ["starts", "ends", "offsets", "tags"]
    return FastPathBuffers(
        tables=tables,
        scratch=new_scratch(tables, n_tags),
        interned=interned,
        known=np.array(list(map(id, (str, list, tuple, None))), np.int64),
        codes=np.empty(16 * _ROOM, np.uint32),
        **{name: np.zeros(_ROOM + 1, np.int64) for name in per_word},
    )


@inline
def _add_word(buffers: FastPathBuffers, count: int, start: int, end: int) -> int:
    """Note word number `count`, unless it is white space. Returns the next word's number."""
    buffers.starts[count], buffers.ends[count] = start, end
    while start < end and shape_of(buffers.tables.characters, buffers.codes[start]) == SPACE:
        start += 1
    return count + (start < end)


@inline
def _read_text(buffers: FastPathBuffers, text: int, packed_spans: int) -> bool:
    places, n_words = unpack(packed_spans)
    if n_words > MAX_WORDS or cpython.length(text) > len(buffers.codes):
        return False
    cpython.copy_code_points(text, buffers.codes.ctypes.data, len(buffers.codes), 0)
    count = 0
    for word in range(n_words):
        count = _add_word(buffers, count, places[2 * word], places[2 * word + 1])
    buffers.offsets[1] = count
    return True


@inline
def _read_words(buffers: FastPathBuffers, words: Any, n_words: int, first: int) -> int:
    """Copy the words in from number `first` on.

    Returns the next word's number, or -1 for what needs checking in Python.
    """
    count = first
    start = buffers.ends[first - 1] if first else 0
    for index in range(n_words):
        cpython.prefetch_object(words[index])
    for index in range(n_words):
        word = words[index]
        if cpython.type_of(word) != buffers.known[_STR]:
            return -1
        end = start + cpython.length(word)
        if not start < end <= len(buffers.codes):
            return -1
        cpython.copy_code_points(word, buffers.codes.ctypes.data + 4 * start, end - start, 0)
        start, count = end, _add_word(buffers, count, start, end)
    return count


@inline
def _read_sentences(buffers: FastPathBuffers, sentences: int) -> bool:
    for number in range(cpython.length(sentences)):
        sentence, first = cpython.list_items(sentences)[number], buffers.offsets[number]
        is_list = cpython.type_of(sentence) == buffers.known[_LIST]
        if not is_list and cpython.type_of(sentence) != buffers.known[_TUPLE]:
            return False
        n_words = cpython.length(sentence)
        if n_words > min(MAX_WORDS, _ROOM - first) or number == _ROOM:
            return False
        words = cpython.list_items(sentence) if is_list else cpython.tuple_items(sentence)
        buffers.offsets[number + 1] = _read_words(buffers, words, n_words, first)
        if buffers.offsets[number + 1] < 0:
            return False
    return True


@cache
def lists_kernel(width: int) -> Callable[..., Any]:
    """`(given, packed spans, buffers.address, release_gil)` gives tagged sentences, or None.

    With spans, `given` is their text. With None, it is a list of sentences.
    """

    @object_kernel
    def tag_lists(given: Any, spans: Any, address: int, release_gil: int) -> Any:
        expect_short_loops()
        buffers, sentences = _open_buffers(address), cpython.address_of(given)
        if cpython.address_of(spans) == buffers.known[_NONE]:
            is_read, n_sentences = _read_sentences(buffers, sentences), cpython.length(sentences)
        else:
            is_read, n_sentences = _read_text(buffers, sentences, cpython.address_of(spans)), 1
        if not is_read:
            cpython.add_reference(buffers.known[_NONE])
            return cpython.as_object(buffers.known[_NONE])
        thread = cpython.release_gil() if release_gil else 0
        tag_sentences(
            width,
            buffers.tables,
            buffers.codes,
            buffers.starts,
            buffers.ends,
            buffers.offsets,
            n_sentences,
            buffers.scratch,
            buffers.tags,
        )
        if release_gil:
            cpython.take_gil(thread)
        starts, ends, offsets = buffers.starts, buffers.ends, buffers.offsets[: n_sentences + 1]
        result = new_sentences(buffers.interned, buffers.codes, starts, ends, offsets, buffers.tags)
        return cpython.as_object(result)

    return cpython.compile_entry_point(tag_lists, *[cpython.OBJECT] * 2, *[cpython.INTEGER] * 2)
