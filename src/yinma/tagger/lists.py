"""From lists of `str` to lists of (word, tag), with no Python code between."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from yinma.native import objects
from yinma.native.blocks import Block, member, opener
from yinma.native.jit import expect_short_loops, inline, object_kernel
from yinma.tagger.scoring import Scratch, Tables, tag_sentences
from yinma.tagger.sentences import MAX_WORDS
from yinma.text.shapes import SPACE, kind_of

BATCH_WORDS = 8_192
_ROOM = 2 * BATCH_WORDS
_STR, _LIST, _TUPLE, _NONE, _FIRST_LABEL = range(5)


class Batch(Block):
    """The words of one call, copied out of their objects. One thread uses it at a time."""

    tables = member(Tables)
    scratch = member(Scratch)
    known = member(np.int64)  # the addresses of three types, None and the labels
    codes = member(np.uint32)
    starts = member(np.int64)
    ends = member(np.int64)
    offsets = member(np.int64)
    pairs = member(np.int64)  # the address of each word's tuple
    tags = member(np.int64)


_open_batch = opener(Batch)


def new_batch(tables: Tables, scratch: Scratch, labels: tuple[str, ...]) -> Batch:
    """The caller keeps `labels` alive."""
    per_word = ["starts", "ends", "offsets", "pairs", "tags"]
    return Batch(
        tables=tables,
        scratch=scratch,
        known=np.array(list(map(id, (str, list, tuple, None, *labels))), np.int64),
        codes=np.empty(16 * _ROOM, np.uint32),
        **{name: np.zeros(_ROOM + 1, np.int64) for name in per_word},
    )


@inline
def _read_words(batch: Batch, words: Any, n_words: int, first: int, tagged: int) -> int:
    """Copy the words in from number `first` on, and fill `tagged` with tuples that lack tags.

    Returns the next word's number, or -1 for what only the long way can handle.
    """
    count = first
    start = batch.ends[first - 1] if first else 0
    for index in range(n_words):
        objects.expect(words[index])
    for index in range(n_words):
        word = words[index]
        if objects.type_of(word) != batch.known[_STR]:
            return -1
        end = start + objects.length(word)
        if not start < end <= len(batch.codes):
            return -1
        objects.copy_code_points(word, batch.codes.ctypes.data + 4 * start, end - start, 0)
        solid = start
        while solid < end and kind_of(batch.tables.characters, batch.codes[solid]) == SPACE:
            solid += 1
        if solid == end:
            continue
        pair = objects.new_tuple(2)
        if not pair:
            return -1
        objects.untrack(pair)
        objects.add_reference(word)
        objects.tuple_items(pair)[0] = word
        objects.list_items(tagged)[count - first] = batch.pairs[count] = pair
        batch.starts[count], batch.ends[count] = start, end
        start, count = end, count + 1
    objects.shorten_list(tagged, count - first)
    return count


@inline
def _read_sentences(batch: Batch, sentences: int, result: int) -> bool:
    for number in range(objects.length(sentences)):
        sentence, first = objects.list_items(sentences)[number], batch.offsets[number]
        is_list = objects.type_of(sentence) == batch.known[_LIST]
        if not is_list and objects.type_of(sentence) != batch.known[_TUPLE]:
            return False
        n_words = objects.length(sentence)
        if n_words > min(MAX_WORDS, _ROOM - first) or number == _ROOM:
            return False
        tagged = objects.list_items(result)[number] = objects.new_list(n_words)
        if not tagged:
            return False
        words = objects.list_items(sentence) if is_list else objects.tuple_items(sentence)
        batch.offsets[number + 1] = _read_words(batch, words, n_words, first, tagged)
        if batch.offsets[number + 1] < 0:
            return False
    return True


@cache
def lists_kernel(width: int) -> Callable[..., Any]:
    """`(sentences, batch.address, release_gil)` gives the tagged sentences, or None."""

    @object_kernel
    def tag_lists(given: Any, address: int, release_gil: int) -> Any:
        expect_short_loops()
        batch, sentences = _open_batch(address), objects.address_of(given)
        n_sentences = objects.length(sentences)
        # A collection could run code that changes the lists while we read them.
        was_collecting = objects.pause_gc()
        result = objects.new_list(n_sentences)
        is_read = result != 0 and _read_sentences(batch, sentences, result)
        objects.resume_gc(was_collecting)
        if not is_read:
            objects.decref(result)
            if objects.error_occurred():
                return objects.as_object(0)
            objects.add_reference(batch.known[_NONE])
            return objects.as_object(batch.known[_NONE])
        thread = objects.release_gil() if release_gil else 0
        tag_sentences(
            width,
            batch.tables,
            batch.codes,
            batch.starts,
            batch.ends,
            batch.offsets,
            n_sentences,
            batch.scratch,
            batch.tags,
        )
        if release_gil:
            objects.take_gil(thread)
        for word in range(batch.offsets[n_sentences]):
            label = batch.known[_FIRST_LABEL + batch.tags[word]]
            objects.add_reference(label)
            objects.tuple_items(batch.pairs[word])[1] = label
        return objects.as_object(result)

    return objects.direct(tag_lists, objects.OBJECT, objects.INTEGER, objects.INTEGER)
