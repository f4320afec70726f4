"""The perceptron's feature templates. Training and tagging both extract features here.

A feature is a 64-bit hash of a template's number and its value for one word, or for two
neighbours. It has a row of weights for each nearby word whose tag it helps to choose. A model has
no row for a template that is newer than it, so templates can be added but never changed.
"""

from functools import cache

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import inline, kernel
from yinma.text.characters import CAPITALS, FOLDING, KINDS, VARIANTS, Kind
from yinma.text.codepoints import encode
from yinma.text.lookup.hash_table import EMPTY_KEY, Key, combine, extend, look_up, prefetch_slot

#: Version 1 read every digit as 0, and had the templates before `DIGITLESS_WORD`.
FEATURES_VERSION = 2
#: A word scores the tags of this many words on each side.
CONTEXT_SIZE = 2
WINDOW = 2 * CONTEXT_SIZE + 1

_N_PREFIXES, _N_SUFFIXES = 5, 6
_LONGEST_SHAPE, _LONGEST_LENGTH = 5, 12
_SHORTEST_STEM, _LONGEST_STEM = 2, 24
_LONGEST_MINOR_WORD = 4  # titles leave such words in small letters
_ZERO = ord("0")
_WORDS_AHEAD = 4

# The templates of one word. An ambiguity class is the set of tags that something had in training.
WORD = 0  # in lower case
FORM = 1  # the word and its shape
WORD_AMBIGUITY = 2
FORM_AMBIGUITY = 3
LEXICON_TAGS = 4
SHAPE = 5  # "McCoy-7" is XxXx-0
LENGTH = 6
STEM_AMBIGUITY = 7  # of the longest known word that this one starts with
STEM_ENDING = 8  # what follows that stem
SHAPED_AMBIGUITY = 9  # the word's ambiguity class and its shape
CASED_SUFFIX = 10
PREFIX = 11
SUFFIX = PREFIX + _N_PREFIXES
DIGITLESS_WORD = SUFFIX + _N_SUFFIXES
WORD_CLASS = DIGITLESS_WORD + 1  # its usual tag and its tags in the lexicon, or else its ending
N_TEMPLATES = WORD_CLASS + 1
#: One more column is no feature, but the word's part in its clause: a sum of these bits.
ROLE = N_TEMPLATES
_VERB, _CAPITALISED, _SMALL, _ENDS_CLAUSE = 1, 2, 4, 8
_VERB_AFTER = 8
_CLAUSE_ENDS = tuple(map(ord, ".!?;:,。"))

#: The templates that score the tag of the word so many places after their own.
TEMPLATES_BY_OFFSET = {
    -2: [WORD, WORD_AMBIGUITY],
    -1: [WORD, WORD_AMBIGUITY, LEXICON_TAGS, SHAPE, SUFFIX, SUFFIX + 2],
    0: list(range(N_TEMPLATES)),
    1: [WORD, WORD_AMBIGUITY, LEXICON_TAGS, SHAPE, SUFFIX, SUFFIX + 2],
    2: [WORD, WORD_AMBIGUITY],
}
#: The columns that are paired with the next word's. The last becomes that word's clause context.
PAIRED = np.array([WORD, SHAPED_AMBIGUITY, WORD_CLASS, ROLE])
#: The templates of two words, as places in `PAIRED`.
PAIRS = np.array([(0, 0), (0, 1), (1, 0), (2, 2), (3, 2)])
#: For each of `PAIRS`, the tags that it scores, counted from its left word.
PAIR_OFFSETS = [(0, 1), (-1, 0, 1, 2), (-1, 0, 1, 2), (-1, 0, 1, 2), (1,)]
_N_PAIRED = len(PAIRED)

#: The low bits of an ambiguity class give its usual tag, and the lowest whether that is a verb's.
USUAL_TAG_BITS = 12

# What a shape tells apart. Saved models hold hashes of these numbers.
_HAN, _NUMERAL, _LOWER, _UPPER, _MARK, _DIGIT, _SYMBOL, _OPENING, _CLOSING, _EMOJI, SPACE = range(
    11
)
_SHAPE_OF_KIND = {
    **dict.fromkeys([Kind.HAN, Kind.TIME_UNIT], _HAN),
    **dict.fromkeys([Kind.SYMBOL, Kind.PUNCTUATION], _SYMBOL),
    **dict.fromkeys([Kind.LETTER, Kind.PREFIX], _LOWER),
    **dict.fromkeys([Kind.EMOJI, Kind.FLAG_HALF], _EMOJI),
    Kind.NUMERAL: _NUMERAL,
    Kind.SPACE: SPACE,
    Kind.DIGIT: _DIGIT,
    Kind.MARK: _MARK,
}
_READ_AS = {"İ": ("i", _UPPER), "‘": ("'", _OPENING), "’": ("'", _CLOSING)}
_READ_AS |= {"“": ('"', _OPENING), "”": ('"', _CLOSING)}


@cache
def character_table(version: int) -> Array:
    """For each code point, its shape in the low byte, and above that what folds it by XOR."""
    table: Array = np.array([_SHAPE_OF_KIND[kind] for kind in Kind], np.int32)[KINDS]
    table[CAPITALS] = _UPPER
    table[VARIANTS] |= (FOLDING[VARIANTS] << 8).astype(np.int32)
    later = {"´": ("'", _CLOSING), "`": ("'", _OPENING)} if version > 1 else {}
    for character, (standard, shape) in (_READ_AS | later).items():
        table[ord(character)] = shape | (ord(character) ^ ord(standard)) << 8
    if version == 1:
        digits = np.flatnonzero(KINDS == Kind.DIGIT)
        table[digits] = _DIGIT | (digits ^ _ZERO) << 8
    return table


@inline
def shape_of(characters: Array, code: int) -> int:
    return characters[code] & 0xFF  # type: ignore[no-any-return]


@inline
def _folded(characters: Array, code: int) -> int:
    return np.int64(code) ^ (characters[code] >> 8)  # type: ignore[no-any-return]


@inline
def _shape_key(characters: Array, codes: Array, start: int, end: int) -> Key:
    shape, n_runs, previous = EMPTY_KEY, 0, -1
    for place in range(start, end):
        kind = shape_of(characters, codes[place])
        look = _folded(characters, codes[place]) << 4 if kind == _SYMBOL else kind
        if look != previous and n_runs < _LONGEST_SHAPE:
            shape, n_runs, previous = extend(shape, look), n_runs + 1, look
    return shape


@inline
def prefetch_entries(
    characters: Array, dictionary: Array, codes: Array, start: int, end: int
) -> None:
    """Start fetching what `extract_features` will look up, if the word is not very long."""
    word, end = EMPTY_KEY, min(end, start + _LONGEST_STEM)
    for place in range(start, end):
        word = extend(word, _folded(characters, codes[place]))
        prefetch_slot(dictionary, combine(word, WORD))
    form_key = combine(combine(word, _shape_key(characters, codes, start, end)), FORM)
    prefetch_slot(dictionary, form_key)
    prefetch_slot(dictionary, lexicon_key(form_key))
    prefetch_slot(dictionary, lexicon_key(combine(word, WORD)))


@inline
def extract_features(
    characters: Array, dictionary: Array, codes: Array, start: int, end: int, features: Array
) -> None:
    """Fill `features` for the word `codes[start:end]`. The empty word stands for a sentence's edge.

    `dictionary` maps a word's or a form's feature to its ambiguity class, and its `lexicon_key`
    to its tags in the lexicon.
    """
    word = digitless = EMPTY_KEY
    stem_ambiguity, stem_end = 0, start
    for place in range(start, end):
        if _SHORTEST_STEM <= place - start <= _LONGEST_STEM:
            ambiguity = look_up(dictionary, combine(word, WORD))
            stem_end = place if ambiguity else stem_end
            stem_ambiguity = ambiguity if ambiguity else stem_ambiguity
        kind, folded = shape_of(characters, codes[place]), _folded(characters, codes[place])
        word = extend(word, folded)
        digitless = extend(digitless, _ZERO if kind == _DIGIT else folded)
        if place - start < _N_PREFIXES:
            features[PREFIX + place - start] = word
    for length in range(end - start, _N_PREFIXES):
        features[PREFIX + length] = 0

    suffix = ending = EMPTY_KEY
    for length in range(_N_SUFFIXES):
        if length < end - start:
            suffix = extend(suffix, _folded(characters, codes[end - 1 - length]))
            ending = suffix if end - 1 - length >= stem_end > start else ending
        features[SUFFIX + length] = suffix if length < end - start else np.uint64(0)

    initial = shape_of(characters, codes[start]) if start < end else -1
    shape = _shape_key(characters, codes, start, end)
    form = combine(word, shape)
    word_key, form_key = combine(word, WORD), combine(form, FORM)
    listed = look_up(dictionary, lexicon_key(form_key))
    listed = listed or look_up(dictionary, lexicon_key(word_key))
    ambiguity, form_ambiguity = look_up(dictionary, word_key), look_up(dictionary, form_key)
    usual_tag = (form_ambiguity or ambiguity) & 2**USUAL_TAG_BITS - 1
    features[WORD] = word
    features[FORM] = form
    features[WORD_AMBIGUITY] = ambiguity
    features[FORM_AMBIGUITY] = form_ambiguity
    features[LEXICON_TAGS] = listed
    features[SHAPE] = shape
    features[LENGTH] = min(end - start, _LONGEST_LENGTH)
    features[STEM_AMBIGUITY] = stem_ambiguity
    features[STEM_ENDING] = combine(ending, stem_ambiguity)
    features[SHAPED_AMBIGUITY] = combine(ambiguity, shape)
    features[CASED_SUFFIX] = combine(features[SUFFIX + 1], initial)
    features[DIGITLESS_WORD] = digitless if digitless != word else np.uint64(0)
    features[WORD_CLASS] = combine(
        combine(usual_tag, listed) if usual_tag or listed else features[SUFFIX], initial
    )
    for column in range(N_TEMPLATES):
        features[column] = combine(features[column], column)

    role = usual_tag & _VERB | _CAPITALISED * (initial == _UPPER)
    role |= _SMALL * (initial == _LOWER and end - start > _LONGEST_MINOR_WORD)
    ends_clause = initial == _SYMBOL and _folded(characters, codes[start]) in _CLAUSE_ENDS
    features[ROLE] = _ENDS_CLAUSE if ends_clause or start == end else role


@inline
def lexicon_key(key: Key) -> Key:
    """The key under which the dictionary has the lexicon's tags for a word or a form."""
    return key ^ EMPTY_KEY


@inline
def add_clause_contexts(paired: Array, first: int, stop: int) -> None:
    """For the words at places `first` to `stop`, turn the role before each into its context.

    `paired` has each place's `PAIRED` columns. The context says whether the clause has a verb
    before the word and after it, and how the line uses capitals. A window of five words cannot
    see that "The old dog barks" has no other verb, or that a line is a title.
    """
    role_at = _N_PAIRED - 1
    case, verb_after = 0, 0
    for place in range(stop - 1, first - 1, -1):
        role = int(np.int64(paired[place * _N_PAIRED + role_at]))
        paired[place * _N_PAIRED + role_at] = role | verb_after << 1
        case |= role & (_CAPITALISED | _SMALL)
        verb_after = 0 if role & _ENDS_CLAUSE else verb_after | (role & _VERB) * _VERB_AFTER
    verb_before = 0
    for place in range(first, stop):
        role = int(np.int64(paired[place * _N_PAIRED + role_at]))
        paired[(place - 1) * _N_PAIRED + role_at] = verb_before | case | role >> 1 & _VERB_AFTER
        verb_before = 0 if role & _ENDS_CLAUSE else verb_before | role & _VERB
    paired[(stop - 1) * _N_PAIRED + role_at] = 0


@kernel
def _extract_each(
    characters: Array, dictionary: Array, codes: Array, offsets: Ints, features: Array
) -> None:
    for word in range(len(features)):
        ahead = min(word + _WORDS_AHEAD, len(features) - 1)
        prefetch_entries(characters, dictionary, codes, offsets[ahead], offsets[ahead + 1])
        start, end = offsets[word], offsets[word + 1]
        extract_features(characters, dictionary, codes, start, end, features[word])


def features_of(words: list[str], dictionary: Array, version: int = FEATURES_VERSION) -> Array:
    """(N, N_TEMPLATES + 1): each word's features, and its role."""
    features = np.empty((len(words), N_TEMPLATES + 1), np.uint64)
    _extract_each(character_table(version), dictionary, *encode(words), features)
    return features
