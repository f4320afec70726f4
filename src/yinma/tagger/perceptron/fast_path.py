"""From lists of `str` to lists of (word, tag), with no Python code between."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from yinma.native import cpython
from yinma.native.jit import expect_short_loops, inline, object_kernel
from yinma.native.structs import Struct, field, struct_from_address
from yinma.tagger.backend import BATCH_WORDS
from yinma.tagger.long_lines import MAX_WORDS
from yinma.tagger.perceptron.features import SPACE, shape_of
from yinma.tagger.perceptron.predict import Scratch, TaggerTables, new_scratch, tag_sentences

_ROOM = 2 * BATCH_WORDS
_STR, _LIST, _TUPLE, _NONE, _FIRST_LABEL = range(5)


class FastPathBuffers(Struct):
    """The words of one call, copied out of their objects. One thread uses it at a time."""

    tables = field(TaggerTables)
    scratch = field(Scratch)
    known = field(np.int64)  # the addresses of three types, None and the labels
    codes = field(np.uint32)
    starts = field(np.int64)
    ends = field(np.int64)
    offsets = field(np.int64)
    pairs = field(np.int64)  # the address of each word's tuple
    tags = field(np.int64)


_open_buffers = struct_from_address(FastPathBuffers)


def new_buffers(tables: TaggerTables, n_tags: int) -> FastPathBuffers:
    """Room for one call. `tables` keeps alive the labels whose addresses it holds."""
    per_word = ["starts", "ends", "offsets", "pairs", "tags"]
    return FastPathBuffers(
        tables=tables,
        scratch=new_scratch(tables, n_tags),
        known=np.array(list(map(id, (str, list, tuple, None, *tables.forced.labels))), np.int64),
        codes=np.empty(16 * _ROOM, np.uint32),
        **{name: np.zeros(_ROOM + 1, np.int64) for name in per_word},
    )


@inline
def _read_words(buffers: FastPathBuffers, words: Any, n_words: int, first: int, tagged: int) -> int:
    """Copy the words in from number `first` on, and fill `tagged` with tuples that lack tags.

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
        solid = start
        while solid < end and shape_of(buffers.tables.characters, buffers.codes[solid]) == SPACE:
            solid += 1
        if solid == end:
            continue
        pair = cpython.new_tuple(2)
        if not pair:
            return -1
        cpython.untrack(pair)
        cpython.add_reference(word)
        cpython.tuple_items(pair)[0] = word
        cpython.list_items(tagged)[count - first] = buffers.pairs[count] = pair
        buffers.starts[count], buffers.ends[count] = start, end
        start, count = end, count + 1
    cpython.shorten_list(tagged, count - first)
    return count


@inline
def _read_sentences(buffers: FastPathBuffers, sentences: int, result: int) -> bool:
    for number in range(cpython.length(sentences)):
        sentence, first = cpython.list_items(sentences)[number], buffers.offsets[number]
        is_list = cpython.type_of(sentence) == buffers.known[_LIST]
        if not is_list and cpython.type_of(sentence) != buffers.known[_TUPLE]:
            return False
        n_words = cpython.length(sentence)
        if n_words > min(MAX_WORDS, _ROOM - first) or number == _ROOM:
            return False
        tagged = cpython.list_items(result)[number] = cpython.new_list(n_words)
        if not tagged:
            return False
        words = cpython.list_items(sentence) if is_list else cpython.tuple_items(sentence)
        buffers.offsets[number + 1] = _read_words(buffers, words, n_words, first, tagged)
        if buffers.offsets[number + 1] < 0:
            return False
    return True


@cache
def lists_kernel(width: int) -> Callable[..., Any]:
    """`(sentences, buffers.address, release_gil)` gives the tagged sentences, or None."""

    @object_kernel
    def tag_lists(given: Any, address: int, release_gil: int) -> Any:
        expect_short_loops()
        buffers, sentences = _open_buffers(address), cpython.address_of(given)
        n_sentences = cpython.length(sentences)
        # A collection could run code that changes the lists while we read them.
        was_collecting = cpython.pause_gc()
        result = cpython.new_list(n_sentences)
        is_read = result != 0 and _read_sentences(buffers, sentences, result)
        cpython.resume_gc(was_collecting)
        if not is_read:
            cpython.decref(result)
            if cpython.error_occurred():
                return cpython.as_object(0)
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
        for word in range(buffers.offsets[n_sentences]):
            label = buffers.known[_FIRST_LABEL + buffers.tags[word]]
            cpython.add_reference(label)
            cpython.tuple_items(buffers.pairs[word])[1] = label
        return cpython.as_object(result)

    return cpython.compile_entry_point(tag_lists, cpython.OBJECT, cpython.INTEGER, cpython.INTEGER)
