"""What the perceptron knows of a single word. Training and tagging both describe words here.

A trait is a 64-bit key, and has a row of weights for each nearby position that it speaks for.
"""

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import inline, kernel
from yinma.text.lookup.hash_table import EMPTY_KEY, Key, combine, extend, look_up, prefetch_slot
from yinma.text.shapes import DIGIT, PUNCTUATION, character_table, fold, kind_of

#: A word scores the tags of this many words on each side.
REACH = 2
WINDOW = 2 * REACH + 1

_N_PREFIXES, _N_SUFFIXES = 5, 6
_LONGEST_SHAPE = 5
_ZERO = ord("0")
_SHORTEST_STEM, _LONGEST_STEM = 2, 24

# The columns of a description. A usage is the set of tags that something had in training.
WORD = 0  # in lower case
FORM = 1  # the word and its shape
WORD_USAGE = 2
FORM_USAGE = 3
LISTED = 4  # the tags in the lexicon
SHAPE = 5  # "McCoy-7" is XxXx-0
LENGTH = 6
STEM_USAGE = 7  # of the longest known word that this one starts with
STEM_ENDING = 8  # what follows that stem
CASED_USAGE = 9  # the word's usage and the first character's kind
CASED_SUFFIX = 10
PREFIX = 11
SUFFIX = PREFIX + _N_PREFIXES
N_TRAITS = SUFFIX + _N_SUFFIXES

#: The traits that speak for the tag of the word so many places after their own.
SPEAKERS = {
    -2: [WORD, WORD_USAGE],
    -1: [WORD, WORD_USAGE, LISTED, SHAPE, SUFFIX, SUFFIX + 2],
    0: list(range(N_TRAITS)),
    1: [WORD, WORD_USAGE, LISTED, SHAPE, SUFFIX, SUFFIX + 2],
    2: [WORD, WORD_USAGE],
}
#: The traits that are paired with a neighbour's, and the pairs, as places in that list.
PAIRED = np.array([WORD, CASED_USAGE])
PAIRS = np.array([(0, 0), (0, 1), (1, 0)])
#: For each pair, the tags that it speaks for, counted from its left word.
PAIR_REACH = [(0, 1), (-1, 0, 1, 2), (-1, 0, 1, 2)]


@inline
def _plain(characters: Array, code: int) -> int:
    return _ZERO if kind_of(characters, code) == DIGIT else fold(characters, code)


@inline
def describe(
    characters: Array, notes: Array, codes: Array, start: int, end: int, traits: Array
) -> None:
    """Fill `traits` for the word `codes[start:end]`. The empty word stands for a sentence's edge.

    `notes` maps a word's or form's key to its usage, and a `listing_key` to the lexicon's tags.
    """
    word = EMPTY_KEY
    for place in range(start, min(end, start + _LONGEST_STEM)):
        word = extend(word, _plain(characters, codes[place]))
        prefetch_slot(notes, combine(word, WORD))
    prefetch_slot(notes, listing_key(combine(word, WORD)))

    word = shape = EMPTY_KEY
    stem_usage, stem_end, n_runs, previous = 0, start, 0, -1
    for place in range(start, end):
        if _SHORTEST_STEM <= place - start <= _LONGEST_STEM:
            usage = look_up(notes, combine(word, WORD))
            stem_end = place if usage else stem_end
            stem_usage = usage if usage else stem_usage
        kind = kind_of(characters, codes[place])
        word = extend(word, _plain(characters, codes[place]))
        if place - start < _N_PREFIXES:
            traits[PREFIX + place - start] = word
        look = fold(characters, codes[place]) << 4 if kind == PUNCTUATION else kind
        if look != previous and n_runs < _LONGEST_SHAPE:
            shape, n_runs, previous = extend(shape, look), n_runs + 1, look
    for length in range(end - start, _N_PREFIXES):
        traits[PREFIX + length] = 0

    suffix = ending = EMPTY_KEY
    for length in range(_N_SUFFIXES):
        if length < end - start:
            suffix = extend(suffix, _plain(characters, codes[end - 1 - length]))
            ending = suffix if end - 1 - length >= stem_end > start else ending
        traits[SUFFIX + length] = suffix if length < end - start else np.uint64(0)

    initial = kind_of(characters, codes[start]) if start < end else -1
    form = combine(word, shape)
    word_key, form_key = combine(word, WORD), combine(form, FORM)
    prefetch_slot(notes, form_key)
    listed = look_up(notes, listing_key(form_key))
    traits[WORD] = word
    traits[FORM] = form
    traits[WORD_USAGE] = look_up(notes, word_key)
    traits[FORM_USAGE] = look_up(notes, form_key)
    traits[LISTED] = listed if listed else look_up(notes, listing_key(word_key))
    traits[SHAPE] = shape
    traits[LENGTH] = min(end - start, 12)
    traits[STEM_USAGE] = stem_usage
    traits[STEM_ENDING] = combine(ending, stem_usage)
    traits[CASED_USAGE] = combine(traits[WORD_USAGE], shape)
    traits[CASED_SUFFIX] = combine(traits[SUFFIX + 1], initial)
    for column in range(N_TRAITS):
        traits[column] = combine(traits[column], column)


@inline
def listing_key(key: Key) -> Key:
    """The key under which the lexicon's tags for a word or form are noted."""
    return key ^ EMPTY_KEY


@kernel
def _describe_each(
    characters: Array, notes: Array, codes: Array, offsets: Ints, traits: Array
) -> None:
    for index in range(len(traits)):
        describe(characters, notes, codes, offsets[index], offsets[index + 1], traits[index])


def describe_all(notes: Array, codes: Array, offsets: Ints) -> Array:
    """The (N, N_TRAITS) traits of the words `codes[offsets[n]:offsets[n + 1]]`."""
    traits = np.empty((len(offsets) - 1, N_TRAITS), np.uint64)
    _describe_each(character_table(), notes, codes, offsets, traits)
    return traits
