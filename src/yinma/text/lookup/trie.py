"""A lexicon that finds all its words in a text, one length at a time.

Level `n` of the trie is a perfect hash table of the words' first `n + 2` symbols. Walking every
position one level before the next takes no branch that depends on the text, and lets the
processor wait for many table reads at once.

An entry is an int64. From the top: whether a longer word goes on (the sign), the value of the word
that ends here (7 bits, 0 for none), and the key, which is the parent and one symbol. The parent is
a slot of the level above, or on level 0 the first symbol.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Ints
from yinma.errors import YinmaError
from yinma.native.jit import inline
from yinma.native.simd import branchless_select, prefetch
from yinma.native.structs import Struct, field
from yinma.text.lookup.perfect_hash import place, scaled, scrambled, steered

SYMBOL_BITS = 21
VALUE_SHIFT = 56
VALUES = 0x7F
#: Where symbols have 16 bits, a pair's entry has room for a number of the caller's above its key.
LABEL_SHIFT = 16 + SYMBOL_BITS
LABELS = 2 ** (VALUE_SHIFT - LABEL_SHIFT) - 1
MAX_SLOTS = 2**31

_KEYS = 2**VALUE_SHIFT - 1
_GOES_ON = -(2**63)
_LEVEL_FIELDS = 5


class Trie(Struct):
    """`sizes` is (n_levels, 2): how many pilots and entries each level has."""

    n_levels: int = field(int)
    levels: Array = field(np.int64)
    pilots: Array = field(np.uint16)
    entries: Array = field(np.int64)

    def __init__(self, sizes: Ints, pilots: Array, entries: Ints, *, labelled: bool) -> None:
        in_range = sizes.shape[1] == 2 and len(sizes) and ((sizes > 0) & (sizes < MAX_SLOTS)).all()
        if not in_range or sizes.sum(axis=0).tolist() != [len(pilots), len(entries)]:
            raise YinmaError("the lexicon's levels do not add up")
        self.sizes = sizes
        key_masks = np.full(len(sizes), _KEYS)
        key_masks[0] = 2**LABEL_SHIFT - 1 if labelled else _KEYS
        levels = np.column_stack([sizes.cumsum(axis=0) - sizes, sizes, key_masks]).ravel()
        super().__init__(n_levels=len(sizes), levels=levels, pilots=pilots, entries=entries)

    def assign(self, slots: Ints, values: Array) -> None:
        """While building: give words their values, from 0 to `VALUES`. The last for a slot wins."""
        cleared = self.entries[slots] & ~(VALUES << VALUE_SHIFT)
        self.entries[slots] = cleared | values.astype(np.int64) << VALUE_SHIFT

    def words(self) -> tuple[Array, Ints, Ints]:
        """All the words again: their symbols end to end, their lengths and their values."""
        symbols, lengths, values = [], [], []
        spellings, parents_first_slot = np.zeros((0, 0), np.int64), 0
        for _, first_slot, _, n_slots, key_mask in self.levels.reshape(-1, _LEVEL_FIELDS):
            entries = self.entries[first_slot : first_slot + n_slots]
            parents, lasts = np.divmod(entries & key_mask, 2**SYMBOL_BITS)
            if first_slot:  # an empty slot has no parent, and no value either
                parents = spellings.take(parents - parents_first_slot, axis=0, mode="clip")
            spellings, parents_first_slot = np.column_stack([parents, lasts]), first_slot
            level_values = entries >> VALUE_SHIFT & VALUES
            symbols.append(spellings[level_values > 0].ravel())
            values.append(level_values[level_values > 0])
            lengths.append(np.full(len(values[-1]), spellings.shape[1]))
        return np.concatenate(symbols), np.concatenate(lengths), np.concatenate(values)

    def labelled_pairs(self) -> Ints:
        """The keys that `build` was given as `pairs`, in their order."""
        entries = self.entries[: self.sizes[0, 1]]
        labels = entries >> LABEL_SHIFT & LABELS
        keys = np.zeros(labels.max() + 1, np.int64)
        keys[labels] = entries & 2**LABEL_SHIFT - 1
        return keys[1:]


class Built(NamedTuple):
    trie: Trie
    slots: Ints  # (N,) where each word ends, for `assign`


def build(symbols: Array, starts: Ints, lengths: Ints, pairs: Ints | None = None) -> Built:
    """The trie of the N words `symbols[start:start + length]`, each of two symbols or more.

    `pairs` are keys, from `pair_keys`, that level 0 will hold too, labelled 1, 2, 3...
    """
    slots = symbols[starts].astype(np.int64)
    words = np.arange(len(starts))
    sizes: list[tuple[int, int]] = []
    pilots, entries = [], []
    first_slot = 0
    while len(words) or not sizes:
        length = len(sizes) + 2
        extra = pairs if pairs is not None and not sizes else np.zeros(0, np.int64)
        keys = pair_keys(slots[words], symbols[starts[words] + length - 1])
        distinct, which = np.unique(np.concatenate([keys, extra]), return_inverse=True)
        level_pilots, places, n_slots = place(distinct)
        level = np.zeros(n_slots, np.int64)
        level[places] = distinct
        word_places, extra_places = np.split(places[which], [len(keys)])
        level[extra_places] |= np.arange(1, len(extra) + 1) << LABEL_SHIFT
        goes_on = lengths[words] > length
        level[word_places[goes_on]] |= _GOES_ON
        slots[words] = first_slot + word_places
        words = words[goes_on]
        first_slot += n_slots
        sizes.append((len(level_pilots), n_slots))
        pilots.append(level_pilots)
        entries.append(level)
    tables = np.array(sizes, np.int64), np.concatenate(pilots), np.concatenate(entries)
    return Built(Trie(*tables, labelled=pairs is not None), slots)


def pair_keys(firsts: Array, seconds: Array) -> Ints:
    """The keys of (N,) parents, each followed by a symbol."""
    keys: Ints = firsts.astype(np.int64) << SYMBOL_BITS | seconds
    return keys


@inline
def _level(trie: Trie, level: int) -> tuple[int, int, int, int, int]:
    """Where a level's pilots and entries begin, how many each are, and the bits of its keys."""
    fields, at = trie.levels, level * _LEVEL_FIELDS
    return fields[at], fields[at + 1], fields[at + 2], fields[at + 3], fields[at + 4]


@inline
def _slot(trie: Trie, fields: tuple[int, int, int, int, int], key: int) -> int:
    """Where a key would be, which is fetched meanwhile."""
    first_pilot, first_slot, n_pilots, n_slots, _ = fields
    hashed = scrambled(key)
    pilot = trie.pilots[first_pilot + scaled(hashed, n_pilots)]
    slot = first_slot + steered(hashed, pilot, n_slots)
    prefetch(trie.entries, slot)
    return slot


@inline
def _entry(trie: Trie, fields: tuple[int, int, int, int, int], key: int, slot: int) -> int:
    entry = trie.entries[slot]
    return branchless_select(entry & fields[4] == key, entry, 0)  # type: ignore[no-any-return]


@inline
def child(trie: Trie, level: int, parent: int, symbol: int) -> tuple[int, int]:
    """The slot and entry one symbol further on. The entry is 0 if there is none."""
    fields, key = _level(trie, level), parent << SYMBOL_BITS | symbol
    slot = _slot(trie, fields, key)
    return slot, _entry(trie, fields, key, slot)


@inline
def value_of(entry: int) -> int:
    return entry >> VALUE_SHIFT & VALUES


class Walk(Struct):
    """The matches that are still open: where each began, and its slot and entry so far."""

    starts: Array = field(np.int32)
    slots: Array = field(np.int32)
    entries: Array = field(np.int64)

    def __init__(self, capacity: int) -> None:
        starts, slots = np.zeros((2, capacity), np.int32)
        super().__init__(starts=starts, slots=slots, entries=np.zeros(capacity, np.int64))


@inline
def descend(trie: Trie, level: int, symbols: Array, walk: Walk, n_open: int) -> int:
    """Take the `n_open` matches down to `level`, and return how many got there.

    Level 0 opens a match at each of the first `n_open` symbols. Match `i` then covers `level + 2`
    symbols from `walk.starts[i]`, and is a word if `walk.entries[i]` has a value.
    """
    if level >= trie.n_levels:
        return 0
    fields = _level(trie, level)
    starts, slots, entries = walk.starts, walk.slots, walk.entries
    # `entries` holds the keys at first, so that all slots are asked for before any is read.
    if level == 0:
        n_kept = n_open
        for start in range(n_open):
            starts[start] = start
            entries[start] = key = symbols[start] << SYMBOL_BITS | symbols[start + 1]
            slots[start] = _slot(trie, fields, key)
    else:
        n_kept = 0
        for match in range(n_open):
            starts[n_kept], slots[n_kept] = starts[match], slots[match]
            n_kept += entries[match] < 0
        for match in range(n_kept):
            entries[match] = key = slots[match] << SYMBOL_BITS | symbols[starts[match] + level + 1]
            slots[match] = _slot(trie, fields, key)
    for match in range(n_kept):
        entries[match] = _entry(trie, fields, entries[match], slots[match])
    return n_kept
