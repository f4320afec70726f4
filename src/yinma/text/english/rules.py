"""Where a token ends, by the conventions of the English Web Treebank.

No rule reads more than a fixed distance past the token that it returns, so time is linear.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array
from yinma.native.jit import inline
from yinma.text import scanners
from yinma.text.characters import DIGIT, LETTER, MARK, PREFIX, SPACE, SYMBOL
from yinma.text.english.exceptions import (
    ABBREVIATION,
    BEFORE_NUMBER,
    CLITIC,
    DOTTED,
    ELIDED,
    HYPHENATED,
    SPLIT_AFTER,
    UNIT,
)
from yinma.text.lookup.hash_table import look_up, string_key
from yinma.text.scanners import (
    APOSTROPHE,
    AT,
    COLON,
    COMMA,
    DOT,
    HASH,
    MINUS,
    PERCENT,
    PLUS,
    SLASH,
    ascii_set,
    is_among,
)

_LONGEST_SPECIAL = 8
_AMPERSAND, _BACKTICK, _LESS_THAN, _THREE, _N, _T, _I = b"&`<3nti"
_STOPS, _RULES, _REPEATS = ascii_set(".!?"), ascii_set("-=*+~<>"), ascii_set("$#,'`/\\|^")
_EYES, _MOUTHS, _VOWELS = ascii_set(":;="), ascii_set("()dp/"), ascii_set("aeiouyh")


class Input(NamedTuple):
    """A text's code points, and the tables that the rules read."""

    codes: Array
    kinds: Array
    folding: Array
    is_capital: Array
    special: Array  # a hash table of the flags of `exceptions.special_words`


@inline
def kind_at(text: Input, place: int) -> int:
    """The kind of a character. White space lies beyond both ends of the text."""
    return text.kinds[text.codes[place]] + 0 if 0 <= place < len(text.codes) else SPACE


@inline
def _at(text: Input, place: int) -> int:
    """The character, folded; 0 beyond both ends of the text."""
    if not 0 <= place < len(text.codes):
        return 0
    code = text.codes[place]
    return np.int64(code ^ text.folding[code])  # type: ignore[return-value]


@inline
def _is_capital(text: Input, place: int) -> bool:
    return place < len(text.codes) and text.is_capital[text.codes[place]] > 0


@inline
def _in_word(text: Input, place: int) -> bool:
    kind = kind_at(text, place)
    return scanners.is_wordy(kind) | (kind == PREFIX)


@inline
def _is_apostrophe(text: Input, place: int) -> bool:
    """Some keyboards put a backtick in its place, which otherwise opens code or a quotation."""
    mark = _at(text, place)
    return mark == APOSTROPHE or (mark == _BACKTICK and kind_at(text, place - 1) == LETTER)


@inline
def _run_end(text: Input, place: int) -> int:
    while _in_word(text, place):
        place += 1
    return place


@inline
def _digits_end(text: Input, place: int) -> int:
    while kind_at(text, place) == DIGIT:
        place += 1
    return place


@inline
def _flags(text: Input, start: int, end: int) -> int:
    if end - start > _LONGEST_SPECIAL:
        return 0
    return look_up(text.special, string_key(text.codes, start, end, text.folding))


@inline
def _address_end(text: Input, start: int) -> int:
    """The end of a URL or an e-mail address, or 0."""
    kinds, codes, n_codes = text.kinds, text.codes, len(text.codes)
    end = scanners.identifier_end(kinds, codes, start, min(n_codes, start + scanners.LOOKAHEAD))
    if end > start and scanners.opens_url(kinds, codes, start, end, n_codes):
        return scanners.url_end(kinds, codes, end, n_codes)
    return scanners.email_end(kinds, codes, end, n_codes, False)


@inline
def _joins(text: Input, start: int, piece: int, end: int) -> bool:
    """Whether the mark at `end` ties the word so far, last part `piece` on, to what follows."""
    mark, after = _at(text, end), _run_end(text, end + 1)
    left, right = end - piece, after - end - 1
    in_number = kind_at(text, end - 1) == kind_at(text, end + 1) == DIGIT
    if _is_apostrophe(text, end):
        return not _flags(text, end + 1, after) & CLITIC and (mark == APOSTROPHE or right == 1)
    if mark == DOT:
        is_small = kind_at(text, end + 2) == LETTER and not _is_capital(text, end + 2)
        return not (_is_capital(text, end + 1) and is_small)  # else a sentence begins
    if mark == MINUS and in_number:
        # Telephone numbers, postal codes and dates are whole; ranges are not.
        goes_on = _at(text, after) == MINUS and kind_at(text, after + 1) == DIGIT
        return goes_on or _at(text, piece - 1) == MINUS or (right == 4 and left in (3, 5))
    if mark == MINUS:
        return _flags(text, start, end) & HYPHENATED != 0
    if mark == COMMA:
        return in_number and _digits_end(text, end + 1) == end + 4
    if mark == SLASH:
        return in_number or left == right == 1
    if mark == _AMPERSAND:
        return left <= 2 and right <= 2
    return mark == COLON and in_number


@inline
def _keeps_stop(text: Input, start: int, piece: int, end: int) -> bool:
    """Whether the full stop at `end` marks an abbreviation."""
    if _at(text, end + 1) == DOT:
        return False
    if end - piece == 1 and piece > start and kind_at(text, piece) != DIGIT:
        return _at(text, piece - 1) == DOT  # U.S.
    if end + 1 == len(text.codes):
        return False
    flags = _flags(text, start, end)
    is_initial = end - start == 1 and _is_capital(text, start) and _at(text, start) != _I
    number_follows = DIGIT in (kind_at(text, end + 1), kind_at(text, end + 2))
    return (
        is_initial or flags & ABBREVIATION != 0 or (flags & BEFORE_NUMBER != 0 and number_follows)
    )


@inline
def _word_end(text: Input, start: int) -> int:
    piece, end = start, _run_end(text, start)
    if kind_at(text, end) != SPACE:
        address_end = _address_end(text, start) if kind_at(text, end + 1) != SPACE else 0
        if address_end:
            return address_end
        after = _at(text, end + 1)
        elides = _at(text, end) == APOSTROPHE and (is_among(after, _VOWELS) or after >= 128)
        if elides and _in_word(text, end + 1) and _flags(text, start, end) & ELIDED:
            return end + 1
        while _in_word(text, end + 1) and _joins(text, start, piece, end):
            piece, end = end + 1, _run_end(text, end + 1)
            negation = _at(text, end - 3) == _N and _is_apostrophe(text, end - 2)
            if negation and _at(text, end - 1) == _T:
                return end - 3 if end - 3 > start else end
        mark = _at(text, end)
        if mark == DOT and _keeps_stop(text, start, piece, end):
            return end + 1
        has_two_pluses = mark == PLUS == _at(text, end + 1) != _at(text, end + 2)
        if has_two_pluses and kind_at(text, start) == LETTER:  # C++, C++17
            return _digits_end(text, end + 2)
        is_letter = end == start + 1 and kind_at(text, start) == LETTER
        if mark == HASH and is_letter and not _in_word(text, end + 1):  # C#
            return end + 1
    if kind_at(text, start) == DIGIT:
        number_end = _digits_end(text, piece)
        return number_end if number_end > piece and _flags(text, number_end, end) & UNIT else end
    split = _flags(text, start, end) & SPLIT_AFTER
    return start + split if split else end


@inline
def _symbol_end(text: Input, start: int) -> int:
    mark, end = _at(text, start), start + 1
    after_word = _in_word(text, start - 1)
    if _in_word(text, end) and kind_at(text, end) != MARK:
        run, is_number = _run_end(text, end), kind_at(text, end) == DIGIT
        if _is_apostrophe(text, start):
            is_year = not after_word and _digits_end(text, end) == end + 2
            is_clitic = _flags(text, end, run) & CLITIC and _at(text, run) != APOSTROPHE
            return run if is_year or is_clitic or (after_word and run == end + 1) else end
        if not after_word and mark == (DOT if is_number else HASH):
            return run
        if mark == DOT and kind_at(text, start - 1) == SPACE and _flags(text, end, run) & DOTTED:
            return run
        if not after_word and mark == AT and not is_number:
            return _word_end(text, end)
        if mark == _LESS_THAN and _is_heart(text, start, run):
            return run
    if is_among(mark, _EYES):
        mouth = end + (_at(text, end) == MINUS)
        if is_among(_at(text, mouth), _MOUTHS) and kind_at(text, mouth + 1) == SPACE:
            return mouth + 1
    while _continues(mark, _at(text, end)):
        end += 1
    return scanners.emoji_end(text.kinds, text.codes, end - 1, len(text.codes))


@inline
def _is_heart(text: Input, start: int, end: int) -> bool:
    """Whether this is <3 or <333, and no comparison such as x<3 or <3.5."""
    for place in range(start + 1, end):
        if _at(text, place) != _THREE:
            return False
    is_variable = _in_word(text, start - 1) and not _in_word(text, start - 2)
    return not is_variable and kind_at(text, end + 1) != DIGIT and _at(text, end) != PERCENT


@inline
def _continues(first: int, mark: int) -> bool:
    """Whether a mark belongs to a run, such as ?! or -->, that began with `first`."""
    if is_among(first, _STOPS):
        return is_among(mark, _STOPS)
    if is_among(first, _RULES):
        return is_among(mark, _RULES)
    return mark == first and is_among(mark, _REPEATS)


@inline
def token_end(text: Input, start: int) -> int:
    """The end of the token that starts at `start`, which is not white space."""
    if _in_word(text, start):
        return _word_end(text, start)
    end = start
    while kind_at(text, end) < SYMBOL or (end > start and kind_at(text, end) == MARK):  # Chinese
        end += 1
    return end if end > start else _symbol_end(text, start)
