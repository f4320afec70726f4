"""What tokenizing and tagging need to know of a character, in one table read."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import inline, kernel
from yinma.text.characters import FOLDING, KINDS, Kind
from yinma.text.codepoints import encode
from yinma.text.lookup.hash_table import EMPTY_KEY, Key, combine, extend

# The kinds from LOWER to DIGIT make up the words of spaced scripts. LOWER has the uncased too.
HAN, NUMERAL, LOWER, UPPER, MARK, DIGIT, PUNCTUATION, OPENING, CLOSING, EMOJI, SPACE = range(11)

_FROM_KIND = {
    **dict.fromkeys([Kind.HAN, Kind.TIME_UNIT], HAN),
    **dict.fromkeys([Kind.SYMBOL, Kind.PUNCTUATION], PUNCTUATION),
    **dict.fromkeys([Kind.LETTER, Kind.PREFIX], LOWER),
    **dict.fromkeys([Kind.EMOJI, Kind.FLAG_HALF], EMOJI),
    Kind.NUMERAL: NUMERAL,
    Kind.SPACE: SPACE,
    Kind.DIGIT: DIGIT,
    Kind.MARK: MARK,
}
_QUOTES = {"‘": ("'", OPENING), "“": ('"', OPENING), "’": ("'", CLOSING), "”": ('"', CLOSING)}
_LAST_FOLDED = 0x2FFFF


@cache
def character_table() -> Array:
    """An int32 for each code point, for `kind_of` and `fold`."""
    table: Array = np.array([_FROM_KIND[kind] for kind in Kind], np.int32)[KINDS]
    changed = np.flatnonzero(FOLDING[:_LAST_FOLDED]).astype(np.uint32)
    table[changed[np.strings.isupper(changed.view("U1"))]] = UPPER
    table[ord("İ")] = UPPER | (ord("İ") ^ ord("i")) << 8
    table[changed] |= (FOLDING[changed] << 8).astype(np.int32)
    for curly, (straight, kind) in _QUOTES.items():
        table[ord(curly)] = kind | (ord(curly) ^ ord(straight)) << 8
    return table


@inline
def kind_of(characters: Array, code: int) -> int:
    """`LOWER`, `DIGIT`, `SPACE` and so on."""
    return characters[code] & 0xFF  # type: ignore[no-any-return]


@inline
def fold(characters: Array, code: int) -> int:
    """The character in lower case, ordinary width and simplified script, with quotes straight."""
    return np.int64(code) ^ (characters[code] >> 8)  # type: ignore[no-any-return]


@inline
def folded_key(characters: Array, codes: Array, start: int, end: int) -> Key:
    """The key of `codes[start:end]`, folded."""
    key = EMPTY_KEY
    for place in range(start, end):
        key = extend(key, fold(characters, codes[place]))
    return combine(key, end - start)


@kernel
def _folded_keys(characters: Array, codes: Array, offsets: Ints, keys: Array) -> None:
    for index in range(len(keys)):
        keys[index] = folded_key(characters, codes, offsets[index], offsets[index + 1])


def folded_keys(words: Iterable[str]) -> Array:
    """The `folded_key` of each word."""
    codes, offsets = encode(words)
    keys = np.empty(len(offsets) - 1, np.uint64)
    if len(keys):
        _folded_keys(character_table(), codes, offsets, keys)
    return keys
