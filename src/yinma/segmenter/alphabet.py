"""The characters as a model sees them: folded, numbered and sorted into classes."""

import numpy as np

from yinma.arrays import Array
from yinma.text.characters import KINDS, VARIANTS, Kind, fold_codes
from yinma.text.codepoints import N_CODE_POINTS

#: Stands for all white space, and for what lies beyond either end of a text.
BLANK = ord(" ")
ID_BITS = 16
#: Id 0 is any character outside the alphabet.
MAX_SYMBOLS = 2**ID_BITS - 1
CLASS_BITS = 3

_STAND_INS = np.zeros(len(Kind), np.uint32)
_STAND_INS[[Kind.SPACE, Kind.DIGIT, Kind.LETTER, Kind.EMOJI, Kind.FLAG_HALF]] = list(
    map(ord, " 0a☺☺")
)
_CLASSES = np.array([kind if kind <= Kind.LETTER else Kind.SYMBOL for kind in Kind], np.uint32)


def symbols_of(codes: Array) -> Array:
    """Folded code points, with one stand-in for all digits, one for all letters, and so on."""
    stand_ins = _STAND_INS[KINDS[codes]]
    return np.where(stand_ins, stand_ins, fold_codes(codes))


def choose_alphabet(symbols: Array, weights: Array, known: Array) -> Array:
    """`known`, then `BLANK` and the other symbols, commonest first, to share cache lines."""
    counts = np.bincount(symbols, weights, minlength=BLANK + 1)
    counts[BLANK] = counts.max() + 1
    new = np.setdiff1d(np.flatnonzero(counts), known)
    alphabet = np.append(known, new[np.argsort(-counts[new], kind="stable")])
    return alphabet[:MAX_SYMBOLS].astype(np.uint32)


def character_table(alphabet: Array) -> Array:
    """For every code point, `class << ID_BITS | id`, where `alphabet[i]` has the id `i + 1`."""
    ids = np.zeros(N_CODE_POINTS, np.uint16)
    ids[alphabet] = np.arange(1, len(alphabet) + 1)
    by_kind = _CLASSES << ID_BITS | np.where(_STAND_INS, ids[_STAND_INS], 0)
    table: Array = by_kind[KINDS]
    special = np.concatenate([alphabet, VARIANTS])
    table[special] = _CLASSES[KINDS[special]] << ID_BITS | ids[symbols_of(special)]
    return table
