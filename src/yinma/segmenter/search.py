"""The shorter known words inside each word, for a search index."""

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import inline, kernel
from yinma.native.structs import no_wraparound
from yinma.segmenter.alphabet import MAX_SYMBOLS
from yinma.segmenter.predict import CompiledSegmenter, open_model
from yinma.segmenter.user_dictionary import ATOMIC_BIT, FORCED, SOFT, SPLIT
from yinma.text.codepoints import Spans
from yinma.text.lookup.trie import child, value_of


@inline
def add_inner_words(
    model: CompiledSegmenter,
    codes: Array,
    boundaries: Array,
    bounds: Ints,
    first_word: int,
    stop_word: int,
    starts: Ints,
    ends: Ints,
    n_found: int,
) -> int:
    """Write each word after its inner words, from `n_found` on, and return the new count.

    Counting goes on when `starts` is full, and its last place takes what does not fit.
    """
    known, users = model.tables.lexicon, model.user.lexicon
    characters, folding = model.tables.characters, model.user.folding
    has_users = model.user.has_soft | model.user.has_hard
    spare = len(starts) - 1
    for word in range(first_word, stop_word):
        begin, end = bounds[word], bounds[word + 1]
        for start in range(begin, end - 1 if end - begin > 2 else begin):
            if start > begin and boundaries[start] >= ATOMIC_BIT:
                continue
            slot, entry = characters[codes[start]] & MAX_SYMBOLS, -1
            user_slot, user_entry = np.int64(codes[start] ^ folding[codes[start]]), -has_users
            for last in range(start + 1, end - (start == begin)):
                level, code = last - start - 1, codes[last]
                is_known = False
                if entry < 0 and level < known.n_levels:
                    slot, entry = child(known, level, slot, characters[code] & MAX_SYMBOLS)
                    is_known = value_of(entry) > 0
                elif user_entry >= 0:
                    break
                if user_entry < 0:
                    user_slot, user_entry = child(users, level, user_slot, code ^ folding[code])  # type: ignore[assignment, arg-type]
                    role = value_of(user_entry)
                    is_known = is_known & (role != SPLIT) | (role == SOFT) | (role == FORCED)
                starts[min(n_found, spare)], ends[min(n_found, spare)] = start, last + 1
                n_found += is_known & ((boundaries[last + 1] < ATOMIC_BIT) | (last + 1 == end))
        starts[min(n_found, spare)], ends[min(n_found, spare)] = begin, end
        n_found += 1
    return n_found


@kernel
def _expand(
    model: int,
    codes: Array,
    boundaries: Array,
    bounds: Ints,
    word_offsets: Ints,
    starts: Ints,
    ends: Ints,
    offsets: Ints,
) -> None:
    for text in range(len(offsets) - 1):
        offsets[text + 1] = add_inner_words(
            open_model(model),
            no_wraparound(codes),
            no_wraparound(boundaries),
            no_wraparound(bounds),
            word_offsets[text],
            word_offsets[text + 1],
            no_wraparound(starts),
            no_wraparound(ends),
            offsets[text],
        )


def with_inner_words(
    model: CompiledSegmenter, codes: Array, bounds: Ints, word_offsets: Ints, boundaries: Array
) -> Spans:
    """The spans for search, from what `find_words` gave."""
    offsets = np.zeros_like(word_offsets)
    capacity = 2 * len(bounds)
    while True:
        starts, ends = np.empty((2, capacity + 1), np.int64)
        _expand(model.address, codes, boundaries, bounds, word_offsets, starts, ends, offsets)
        if offsets[-1] <= capacity:
            return Spans(starts[: offsets[-1]], ends[: offsets[-1]], offsets)
        capacity = int(offsets[-1])
