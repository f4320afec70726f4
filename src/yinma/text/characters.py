"""What kind of character each code point is, and which characters count as the same."""

import json
import unicodedata
from enum import IntEnum
from functools import cache

import numpy as np

from yinma.arrays import Array
from yinma.bundled import MODELS
from yinma.text.codepoints import N_CODE_POINTS, decode, encode


class Kind(IntEnum):
    """The kinds from `SPACE` on can begin an unbreakable span."""

    HAN = 0
    NUMERAL = 1  # 三, 百
    TIME_UNIT = 2  # 年, 秒
    SYMBOL = 3  # may be part of a word: ·, %, —
    PUNCTUATION = 4  # always a token of its own: brackets, quotes, stops
    SPACE = 5
    DIGIT = 6
    LETTER = 7  # of any script but Han, and the underscore
    MARK = 8  # continues a grapheme
    EMOJI = 9
    FLAG_HALF = 10
    PREFIX = 11  # begins the next character's grapheme


# Kernels compile faster on plain integers than on an enum's members.
HAN, NUMERAL, TIME_UNIT, SYMBOL, PUNCTUATION, SPACE = map(int, list(Kind)[: Kind.DIGIT])
DIGIT, LETTER, MARK, EMOJI, FLAG_HALF, PREFIX = map(int, list(Kind)[Kind.DIGIT :])

# Characters that are typed for one another, each after the one that stands for them all.
_LOOKALIKES = (" \xa0\u2002\u2003\u2007\u2009\u202f\u3000", "·•‧∙・･", "-‐‑", "'’´")


def _read_tables() -> tuple[Array, Array, Array]:
    """The tables come ready-made from `recipes/characters.py`, the same on every Python."""
    tables = json.loads((MODELS / "characters.json").read_bytes())
    lengths = np.diff(tables["run_starts"], append=N_CODE_POINTS)
    kinds = np.repeat(np.array(tables["run_kinds"], np.uint8), lengths)
    variants, standards = encode([tables["variants"], tables["standards"]])[0].reshape(2, -1)
    # Mostly zeros, so the system never has to give it much memory.
    folding = np.zeros(N_CODE_POINTS, np.uint32)
    folding[variants] = variants ^ standards
    return kinds, folding, variants


#: `KINDS[code]` is a `Kind`; `code ^ FOLDING[code]` is the folded character, and differs
#: from `code` for the `VARIANTS` alone.
KINDS, FOLDING, VARIANTS = _read_tables()
#: `IS_SPACE[code]` is `chr(code).isspace()`.
IS_SPACE = KINDS == SPACE
#: The variants that are capital letters.
CAPITALS = VARIANTS[np.strings.isupper(VARIANTS.view("U1"))]


@cache
def matching_table(*, keep_case: bool = False) -> Array:
    """Like `FOLDING`, for finding a user's words: it also folds spaces, dots and hyphens."""
    table = np.zeros(N_CODE_POINTS, np.uint32)
    table[VARIANTS] = FOLDING[VARIANTS]
    for group in _LOOKALIKES:
        codes = encode([group])[0]
        table[codes] = codes ^ codes[0]
    if keep_case:
        # With a bit above all code points, a capital differs from its small letter in any width.
        table[CAPITALS] |= 1 << 21
    return table


def accent_variants(words: list[str]) -> dict[str, int]:
    """The words that have another spelling in Unicode, composed or not, each with its place."""
    joined = "".join(words)
    return {
        variant: place
        for form in ("NFC", "NFD")
        if not unicodedata.is_normalized(form, joined)
        for place, word in enumerate(words)
        if (variant := unicodedata.normalize(form, word)) != word
    }


def fold_codes(codes: Array, folding: Array = FOLDING) -> Array:
    """Code points in lower case, ordinary width and simplified script, one for one."""
    folded: Array = codes ^ folding[codes]
    return folded


def fold(text: str, folding: Array = FOLDING) -> str:
    """`fold_codes` for a string.

    >>> fold("ＷｉＦｉ與颱風")
    'wifi与台风'
    """
    return decode(fold_codes(encode([text])[0], folding))
