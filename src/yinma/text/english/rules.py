"""Where a token ends, by the conventions of the English Web Treebank.

No rule reads more than a fixed distance past the token that it returns, so time is linear.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array
from yinma.native.jit import inline
from yinma.text.english.exceptions import (
    ABBREVIATION,
    BEFORE_NUMBER,
    CLITIC,
    ELIDED,
    PREFIX,
    SPLIT_AFTER,
    UNIT,
)
from yinma.text.lookup.hash_table import look_up
from yinma.text.shapes import (
    DIGIT,
    HAN,
    LOWER,
    MARK,
    NUMERAL,
    SPACE,
    UPPER,
    fold,
    folded_key,
    kind_of,
)

_LONGEST_SPECIAL = 8
_LONGEST_MAILBOX = 64
_JOINER, _FIRST_FLAG_LETTER, _LAST_FLAG_LETTER, _FIRST_CJK = 0x200D, 0x1F1E6, 0x1F1FF, 0x2E80
_DOT, _COMMA, _COLON, _SLASH, _HYPHEN, _APOSTROPHE, _AMPERSAND, _AT, _HASH = b".,:/-'&@#"
_OPEN, _CLOSE, _N, _T, _W, _I = b"()ntwi"

# Sets of ASCII characters, a bit each.
_STOP, _RULE, _REPEATS, _EYES, _MOUTH, _MAILBOX, _HOST, _OUTSIDE_LINK, _AFTER_LINK, _VOWEL = (
    1 << bit for bit in range(10)
)
_SETS = {
    _STOP: ".!?",
    _RULE: "-=*+~<>",
    _REPEATS: "$#,'`/\\|^",
    _EYES: ":;=",
    _MOUTH: "()dp/",
    _MAILBOX: "._%+-",
    _HOST: ".-",
    _OUTSIDE_LINK: '<>"',
    _AFTER_LINK: ".,;:!?'])*",
    _VOWEL: "aeiouyh\x7f",  # the last stands for all beyond ASCII
}
_SETS_OF = np.array([sum(bit for bit in _SETS if chr(code) in _SETS[bit]) for code in range(128)])


class Text(NamedTuple):
    """A text's code points, and the tables that the rules read."""

    codes: Array
    characters: Array
    special: Array


@inline
def kind_at(text: Text, place: int) -> int:
    """The kind of a character. White space lies beyond both ends of the text."""
    return kind_of(text.characters, text.codes[place]) if 0 <= place < len(text.codes) else SPACE


@inline
def _at(text: Text, place: int) -> int:
    return fold(text.characters, text.codes[place]) if 0 <= place < len(text.codes) else 0


@inline
def _sets(text: Text, place: int) -> int:
    return _SETS_OF[min(_at(text, place), 127)]  # type: ignore[no-any-return]


@inline
def _in_word(text: Text, place: int) -> bool:
    return LOWER <= kind_at(text, place) <= DIGIT


@inline
def _is_flag_letter(code: int) -> bool:
    return _FIRST_FLAG_LETTER <= code <= _LAST_FLAG_LETTER


@inline
def _run_end(text: Text, place: int) -> int:
    while _in_word(text, place):
        place += 1
    return place


@inline
def _digits_end(text: Text, place: int) -> int:
    while kind_at(text, place) == DIGIT:
        place += 1
    return place


@inline
def _flags(text: Text, start: int, end: int) -> int:
    if end - start > _LONGEST_SPECIAL:
        return 0
    return look_up(text.special, folded_key(text.characters, text.codes, start, end))


@inline
def _is_host(text: Text, start: int, end: int) -> bool:
    """Whether a word ends like example.com or t.co, and not like 3.50."""
    if _at(text, end - 3) == _DOT:
        return end - start > 3 and kind_at(text, end - 2) == kind_at(text, end - 1) == LOWER
    return end - start > 5 and _at(text, end - 4) == _DOT


@inline
def _link_end(text: Text, start: int, end: int) -> int:
    """The end of a URL whose first letters stop at `end`, or 0."""
    has_scheme = _at(text, end) == _COLON and _at(text, end + 1) == _at(text, end + 2) == _SLASH
    is_www = end - start == 3 and _at(text, start) == _at(text, end - 2) == _at(text, end - 1) == _W
    has_path = _at(text, end) == _SLASH and _is_host(text, start, end)
    if not (has_scheme or (_in_word(text, end + 1) and (has_path or is_www))):
        return 0
    if is_www and _at(text, end) != _DOT:
        return 0
    place, depth = end, 0
    while kind_at(text, place) != SPACE and text.codes[place] < _FIRST_CJK:
        code = _at(text, place)
        depth += (code == _OPEN) - (code == _CLOSE)
        if depth < 0 or _sets(text, place) & _OUTSIDE_LINK:
            break
        place += 1
        if code == _CLOSE or not _sets(text, place - 1) & _AFTER_LINK:
            end = place
    return end


@inline
def _address_end(text: Text, start: int) -> int:
    """The end of an e-mail address, or 0."""
    place = start
    while place - start < _LONGEST_MAILBOX and (
        _in_word(text, place) or _sets(text, place) & _MAILBOX
    ):
        place += 1
    if _at(text, place) != _AT or not _in_word(text, place + 1):
        return 0
    place = _run_end(text, place + 1)
    while _sets(text, place) & _HOST and _in_word(text, place + 1):
        place = _run_end(text, place + 1)
    return place


@inline
def _joins(text: Text, start: int, piece: int, end: int) -> bool:
    """Whether the mark at `end` ties the word so far, last part `piece` on, to what follows."""
    mark, after = _at(text, end), _run_end(text, end + 1)
    left, right = end - piece, after - end - 1
    in_number = kind_at(text, end - 1) == kind_at(text, end + 1) == DIGIT
    if mark == _APOSTROPHE:
        return not _flags(text, end + 1, after) & CLITIC
    if mark == _DOT:
        starts_sentence = kind_at(text, end + 1) == UPPER and kind_at(text, end + 2) == LOWER
        return not starts_sentence
    if mark == _HYPHEN and in_number:
        # Telephone numbers, postal codes and dates are whole; ranges are not.
        goes_on = _at(text, after) == _HYPHEN and kind_at(text, after + 1) == DIGIT
        return goes_on or _at(text, piece - 1) == _HYPHEN or (right == 4 and left in (3, 5))
    if mark == _HYPHEN:
        return _flags(text, start, end) & PREFIX != 0
    if mark == _COMMA:
        return in_number and _digits_end(text, end + 1) == end + 4
    if mark == _SLASH:
        return in_number or left == right == 1
    if mark == _AMPERSAND:
        return left <= 2 and right <= 2
    return mark == _COLON and in_number


@inline
def _keeps_stop(text: Text, start: int, piece: int, end: int) -> bool:
    """Whether the full stop at `end` marks an abbreviation."""
    if _at(text, end + 1) == _DOT:
        return False
    if end - piece == 1 and piece > start and kind_at(text, piece) != DIGIT:
        return _at(text, piece - 1) == _DOT  # U.S.
    if end + 1 == len(text.codes):
        return False
    flags = _flags(text, start, end)
    is_initial = end - start == 1 and kind_at(text, start) == UPPER and _at(text, start) != _I
    number_follows = DIGIT in (kind_at(text, end + 1), kind_at(text, end + 2))
    return (
        is_initial or flags & ABBREVIATION != 0 or (flags & BEFORE_NUMBER != 0 and number_follows)
    )


@inline
def _word_end(text: Text, start: int) -> int:
    piece, end = start, _run_end(text, start)
    if kind_at(text, end) != SPACE:
        whole = max(_link_end(text, start, end), _address_end(text, start))
        if whole:
            return whole
        elides = _at(text, end) == _APOSTROPHE and _sets(text, end + 1) & _VOWEL
        if elides and _in_word(text, end + 1) and _flags(text, start, end) & ELIDED:
            return end + 1
        while _in_word(text, end + 1) and _joins(text, start, piece, end):
            piece, end = end + 1, _run_end(text, end + 1)
            negation = _at(text, end - 3) == _N and _at(text, end - 2) == _APOSTROPHE
            if negation and _at(text, end - 1) == _T:
                return end - 3 if end - 3 > start else end
        whole = _link_end(text, start, end)
        if whole:
            return whole
        if _at(text, end) == _DOT and _keeps_stop(text, start, piece, end):
            return end + 1
    if kind_at(text, start) == DIGIT:
        number_end = _digits_end(text, piece)
        return number_end if number_end > piece and _flags(text, number_end, end) & UNIT else end
    split = _flags(text, start, end) & SPLIT_AFTER
    return start + split if split else end


@inline
def _symbol_end(text: Text, start: int) -> int:
    mark, end = _at(text, start), start + 1
    after_word = _in_word(text, start - 1)
    if _in_word(text, end) and kind_at(text, end) != MARK:
        if mark == _APOSTROPHE:
            run = _run_end(text, end)
            is_year = not after_word and _digits_end(text, end) == end + 2
            is_clitic = _flags(text, end, run) & CLITIC and _at(text, run) != _APOSTROPHE
            return run if is_year or is_clitic or (after_word and run == end + 1) else end
        if not after_word and mark == (_DOT if kind_at(text, end) == DIGIT else _HASH):
            return _run_end(text, end)
        if not after_word and mark == _AT and kind_at(text, end) != DIGIT:
            return _word_end(text, end)
    if _sets(text, start) & _EYES:
        mouth = end + (_at(text, end) == _HYPHEN)
        if _sets(text, mouth) & _MOUTH and kind_at(text, mouth + 1) == SPACE:
            return mouth + 1
    family = _sets(text, start) & (_STOP | _RULE)
    while _sets(text, end) & family or (_at(text, end) == mark and _sets(text, end) & _REPEATS):
        end += 1
    if _is_flag_letter(mark) and _is_flag_letter(_at(text, end)):
        end += 1
    while kind_at(text, end) == MARK:
        end += 2 if _at(text, end) == _JOINER and kind_at(text, end + 1) != SPACE else 1
    return end


@inline
def token_end(text: Text, start: int) -> int:
    """The end of the token that starts at `start`, which is not white space."""
    if _in_word(text, start):
        return _word_end(text, start)
    end = start
    while kind_at(text, end) in (HAN, NUMERAL) or (end > start and kind_at(text, end) == MARK):
        end += 1
    return end if end > start else _symbol_end(text, start)
