"""Lists of words, or of (word, tag), made inside kernels that hold the GIL.

Making and freeing the objects costs as much as finding them. Neither kind can change, and most of
a text is a few thousand words, so short ones are kept and handed out again.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native import cpython
from yinma.native.jit import inline, object_kernel
from yinma.native.simd import prefetch
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.text.codepoints import Spans
from yinma.text.lookup.perfect_hash import scaled, scrambled
from yinma.text.lookup.trie import SYMBOL_BITS

_N_SLOTS = 2**15
# As many as fit in a key, which spells its word exactly.
_LONGEST, _LONGEST_ASCII, _ASCII_BITS = 3, 9, 7
_UNKEPT = -1
_WORDS_AT_ONCE = 1024


class Interned(Struct):
    """The objects last made. Use it only with the GIL held."""

    slots: Ints = field(np.int64)  # (2 * _N_SLOTS,) a word's key, then its object's address
    keys: Ints = field(np.int64)  # of the words at hand
    places: Ints = field(np.int64)  # their slots
    missed: Array = field(np.int32)
    labels: Ints = field(np.int64)  # the addresses of the tags

    def __init__(self, labels: Sequence[str] = ()) -> None:
        # As an array of objects, so that NumPy releases them with it.
        self._slots = np.zeros(_N_SLOTS, [("key", np.int64), ("object", object)])
        self._labels = tuple(labels)
        words = (ctypes.c_int64 * (2 * _N_SLOTS)).from_address(self._slots.ctypes.data)
        super().__init__(
            slots=np.ctypeslib.as_array(words),
            keys=np.zeros(_WORDS_AT_ONCE, np.int64),
            places=np.zeros(_WORDS_AT_ONCE, np.int64),
            missed=np.zeros(_WORDS_AT_ONCE, np.int32),
            labels=np.array(list(map(id, self._labels)), np.int64),
        )

    def sentences(self, codes: Array, spans: Spans, tags: Ints) -> list[list[tuple[str, str]]]:
        """Each text's (word, tag), for `tags` that are places among the labels."""
        return _sentences(self.address, codes, *spans, tags)  # type: ignore[no-any-return]


_open = struct_from_address(Interned)


@inline
def _key(codes: Array, start: int, end: int) -> int:
    """A number that is different for each short word and never 0, or else `_UNKEPT`."""
    length = end - start
    key: int = codes[start] + 1
    key |= (codes[start + (length > 1)] + 1) * (length > 1) << SYMBOL_BITS
    key |= (codes[end - 1] + 1) * (length > 2) << 2 * SYMBOL_BITS
    return key | -(length > _LONGEST)  # type: ignore[no-any-return]


@inline
def _key_with_ascii(codes: Array, start: int, end: int) -> int:
    """`_key`, or a negative one for a longer word in ASCII."""
    if not _LONGEST < end - start <= _LONGEST_ASCII:
        return _key(codes, start, end)
    packed: int = 0
    seen = 0
    for place in range(start, end):
        packed = packed << _ASCII_BITS | codes[place]
        seen |= codes[place] | codes[place] - 1  # a leading NUL would vanish
    return _UNKEPT if seen >> _ASCII_BITS else ~packed


@inline
def _slot(key: int, tag: int) -> int:
    """Each tag of a word has another slot, so a key and its slot tell the tag."""
    return 2 * (scaled(scrambled(key), _N_SLOTS) + tag & _N_SLOTS - 1)


@inline
def _locate(
    codes: Array, starts: Ints, ends: Ints, tags: Ints | None, word: int
) -> tuple[int, int]:
    if tags is None:
        key = _key(codes, starts[word], ends[word])
        return key, _slot(key, 0)
    key = _key_with_ascii(codes, starts[word], ends[word]) | -(tags[word] >= _N_SLOTS)
    return key, _slot(key, tags[word])


@inline
def prefetch_word(interned: Interned, codes: Array, start: int, end: int) -> None:
    prefetch(interned.slots, _slot(_key(codes, start, end), 0))


@inline
def _new_pair(word: int, label: int) -> int:
    """Takes over the reference to `word`. Gives 0 if that is 0, or if memory ran out."""
    pair = cpython.new_tuple(2) if word else 0
    if not pair:
        cpython.decref(word)
        return 0
    cpython.untrack(pair)
    cpython.add_reference(label)
    cpython.tuple_items(pair)[0], cpython.tuple_items(pair)[1] = word, label
    return pair


@inline
def _fill(
    interned: Interned,
    codes: Array,
    starts: Ints,
    ends: Ints,
    tags: Ints | None,
    first: int,
    stop: int,
    items: Any,
) -> bool:
    """Put word `first` at `items[first]`, and so on. False if memory ran out."""
    slots, keys, places = interned.slots, interned.keys, interned.places
    for word in range(first, stop):
        keys[word - first], places[word - first] = _locate(codes, starts, ends, tags, word)
        prefetch(slots, places[word - first])
    # Every word first takes whatever is in its slot. With no branch to wait on, the processor
    # overlaps the cache misses.
    n_missed = 0
    for word in range(first, stop):
        items[word] = slots[places[word - first] + 1]
        interned.missed[n_missed] = word - first
        n_missed += slots[places[word - first]] != keys[word - first]
    for word in range(first, stop):
        cpython.add_reference(items[word])
    for miss in interned.missed[:n_missed]:
        word, key, slot = first + miss, keys[miss], places[miss]
        start, end = starts[word], ends[word]
        cpython.decref(items[word])
        items[word] = cpython.new_str(4, np.int64(codes.ctypes.data) + 4 * start, end - start)
        if tags is not None:
            items[word] = _new_pair(items[word], interned.labels[tags[word]])
        if not items[word]:
            return False
        if key != _UNKEPT:
            cpython.decref(slots[slot + 1])
            cpython.add_reference(items[word])
            slots[slot], slots[slot + 1] = key, items[word]
    return True


@inline
def new_words(
    interned: Interned, codes: Array, starts: Ints, ends: Ints, tags: Ints | None, n_words: int
) -> int:
    """A new list of the words, paired with their labels if there are `tags`.

    Gives 0 if memory ran out. Pause the collector first, since it could run other code.
    """
    words = cpython.new_list(n_words)
    for first in range(0, n_words if words else 0, _WORDS_AT_ONCE):
        stop = min(first + _WORDS_AT_ONCE, n_words)
        if not _fill(interned, codes, starts, ends, tags, first, stop, cpython.list_items(words)):
            cpython.decref(words)
            return 0
    return words


@inline
def new_sentences(
    interned: Interned, codes: Array, starts: Ints, ends: Ints, offsets: Ints, tags: Ints
) -> int:
    """A new list of lists of (word, tag), or 0 if memory ran out."""
    was_collecting = cpython.pause_gc()
    sentences = cpython.new_list(len(offsets) - 1)
    for number in range(len(offsets) - 1 if sentences else 0):
        first, n_words = offsets[number], offsets[number + 1] - offsets[number]
        own = no_wraparound(starts[first:]), no_wraparound(ends[first:])
        tagged = new_words(interned, codes, own[0], own[1], no_wraparound(tags[first:]), n_words)
        cpython.list_items(sentences)[number] = tagged
        if not tagged:
            cpython.decref(sentences)
            sentences = 0
            break
    cpython.resume_gc(was_collecting)
    return sentences


@object_kernel
def _sentences(
    interned: int, codes: Array, starts: Ints, ends: Ints, offsets: Ints, tags: Ints
) -> Any:
    made = new_sentences(_open(interned), no_wraparound(codes), starts, ends, offsets, tags)
    return cpython.as_object(made)
