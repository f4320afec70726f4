"""Feature extraction for a window of text, and from the features to the table of scores.

A character's features are the characters, pairs and classes around it, and the longest lexicon
word that begins at it, passes through it and ends at it.
"""

import numpy as np

from yinma.arrays import Array
from yinma.native.jit import inline
from yinma.native.simd import convert, load, prefetch, shift_lanes, splat, store
from yinma.segmenter.alphabet import BLANK, CLASS_BITS, ID_BITS, MAX_SYMBOLS
from yinma.segmenter.user_dictionary import NOTHING, SOFT, UserDictionary, fold_into
from yinma.segmenter.weights import (
    LONGEST_DISTINCT,
    N_STATES,
    N_WORD_CLASSES,
    N_WORD_FEATURES,
    PAIR_STEP,
    ROW,
    SegmenterTables,
)
from yinma.segmenter.workspace import PADDING, Workspace
from yinma.text.lookup.trie import LABEL_SHIFT, LABELS, descend, value_of

_THREE_CLASSES = 2 ** (3 * CLASS_BITS) - 1
_PASSING, _ENDING = N_WORD_FEATURES, 2 * N_WORD_FEATURES


@inline
def _word_feature(length: int, word_class: int) -> int:
    """Longer words have higher numbers, and 0 is no word."""
    word_class &= N_WORD_CLASSES - 1
    return (min(length, LONGEST_DISTINCT) * N_WORD_CLASSES + word_class) * (word_class > 0)


@inline
def _note_pairs(tables: SegmenterTables, work: Workspace, n_places: int) -> None:
    """Note each place's pair, and start its word features at the two-character word there."""
    for place in range(n_places):
        entry = work.walk.entries[place]
        work.pairs[place] = pair = entry >> LABEL_SHIFT & LABELS
        prefetch(tables.pair_rows, pair * ROW)
        work.beginning[place] = work.ending[place + 1] = _word_feature(2, value_of(entry))
        work.passing[place] = 0


@inline
def _note_words(work: Workspace, length: int, n_open: int, soft_class: int) -> None:
    """Keep the longest word at each place. `soft_class` is -1 for the model's own lexicon."""
    for match in range(n_open):
        start, value = work.walk.starts[match], value_of(work.walk.entries[match])
        feature = _word_feature(length, value if soft_class < 0 else soft_class * (value == SOFT))
        last = start + length - 1
        work.beginning[start] = max(work.beginning[start], feature)
        work.ending[last] = max(work.ending[last], feature)
        # Marking a short word with 0 costs less than guessing wrong whether it is a word.
        if length > 2:
            work.passing[start + 1] = max(work.passing[start + 1], feature)
            work.passing[last - 1] = max(work.passing[last - 1], feature)
        if length > 4 and feature:
            for inner in range(start + 2, last - 1):
                work.passing[inner] = max(work.passing[inner], feature)


@inline
def extract_features(
    tables: SegmenterTables,
    user: UserDictionary,
    work: Workspace,
    codes: Array,
    begin: int,
    end: int,
    first: int,
    stop: int,
) -> int:
    """Find the features of steps `first` to `stop` of the text `codes[begin:end]`.

    Returns the index of step `first` in the workspace's arrays.
    """
    reach = max(tables.lexicon.n_levels, user.lexicon.n_levels * user.has_soft) + PADDING
    low, high = max(begin, first - reach), min(end, stop + reach)
    n_places = high - low + 2 * PADDING

    # A step's shape is the classes of three characters, and which of them repeat.
    blank = tables.characters[BLANK]
    classes, before, current = np.int64(blank >> ID_BITS), blank, blank
    work.ids[0] = blank & MAX_SYMBOLS
    for place in range(n_places):
        at = low - PADDING + place + 1
        after = tables.characters[codes[at]] if low <= at < high else blank
        classes = classes << CLASS_BITS & _THREE_CLASSES | np.int64(after >> ID_BITS)
        work.shapes[place] = classes << 2 | (before == after) << 1 | (current == after)
        work.ids[place + 1] = after & MAX_SYMBOLS
        before, current = current, after

    walk = work.walk
    for is_users in range(1 + user.has_soft):
        lexicon, symbols = tables.lexicon, work.ids
        if is_users:
            lexicon, symbols = user.lexicon, work.folded
            for place in range(PADDING):
                symbols[place] = NOTHING
            fold_into(user, work, PADDING, codes, low, high)
        level = 0
        n_open = n_places - PADDING * is_users
        while n_open:
            n_open = descend(lexicon, level, symbols, walk, n_open)
            if level + is_users == 0:
                _note_pairs(tables, work, n_open)
            else:
                _note_words(work, level + 2, n_open, tables.soft_class if is_users else -1)
            level += 1
    return first - low + PADDING


@inline
def add_rows(
    tables: SegmenterTables,
    work: Workspace,
    origin: int,
    boundaries: Array,
    first: int,
    n_steps: int,
) -> None:
    """Fill `work.scores[:n_steps]` from the features at `origin` and the boundaries at `first`.

    The sums for four places wait in one vector. Each step adds its rows, and shifts out the place
    before it, which no later step can change.
    """
    pending = splat(np.int16(0), ROW)
    for done in range(-PADDING, n_steps):
        place = origin + done
        pending += (
            load(tables.character_rows, work.ids[place + 1] * ROW, ROW)
            + convert(load(tables.pair_rows, work.pairs[place + 1] * ROW, ROW), np.int16)
            * PAIR_STEP
            + load(tables.shape_rows, work.shapes[place + 1] * ROW, ROW)
        )
        if done >= 0:
            scores = (
                shift_lanes(pending, 0, N_STATES)
                + load(tables.word_rows, work.beginning[place] * N_STATES, N_STATES)
                + load(tables.word_rows, (_PASSING + work.passing[place]) * N_STATES, N_STATES)
                + load(tables.word_rows, (_ENDING + work.ending[place]) * N_STATES, N_STATES)
            )
            penalties = load(tables.penalties, (boundaries[first + done] & 3) * N_STATES, N_STATES)
            store(work.scores, done * N_STATES, convert(scores, np.float64) + penalties)
        pending = shift_lanes(pending, N_STATES, ROW)
