"""What kind of character each code point is, and which characters count as the same."""

import json
from enum import IntEnum
from pathlib import Path

import numpy as np

from yinma.arrays import Array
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


def _read_tables() -> tuple[Array, Array, Array]:
    """The tables come ready-made from `recipes/characters.py`, the same on every Python."""
    tables = json.loads((Path(__file__).parents[1] / "models" / "characters.json").read_bytes())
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


def fold_codes(codes: Array) -> Array:
    """Code points in lower case, ordinary width and simplified script, one for one."""
    folded: Array = codes ^ FOLDING[codes]
    return folded


def fold(text: str) -> str:
    """`fold_codes` for a string.

    >>> fold("ＷｉＦｉ與颱風")
    'wifi与台风'
    """
    return decode(fold_codes(encode([text])[0]))
