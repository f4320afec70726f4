"""Where a text must be cut, and where it must not, whatever a model thinks.

The result is one byte for the boundary before each character.
"""

from yinma.arrays import Array
from yinma.native.jit import inline
from yinma.text.characters import (
    DIGIT,
    LETTER,
    MARK,
    NUMERAL,
    PREFIX,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    TIME_UNIT,
)
from yinma.text.scanners import (
    DOT,
    EMOJI_STYLE,
    KEYCAP,
    MINUS,
    PLUS,
    SLASH,
    ascii_at,
    email_end,
    emoji_end,
    identifier_end,
    is_wordy,
    kind_at,
    opens_url,
    url_end,
)

UNKNOWN = 0  # the model decides
BREAK = 1
NO_BREAK = 2
ATOMIC = 4 | NO_BREAK  # inside a number, a grapheme or the like, which even a user's word respects

_LONGEST_LOAN = 3  # letters that may be part of a Chinese word: T恤, 卡拉OK, 维生素B12
_LONGEST_FRACTION = 3  # digits; more after a point are a year that opens a sentence
_HAN_DIGITS = tuple(map(ord, "零〇○一二三四五六七八九"))
_ONE, _POINT, _TRADITIONAL_POINT = map(ord, "一点點")
_AFTER_MINUTES = tuple(map(ord, "十分刻"))  # in 三点二十, 三点零五分 and 三点一刻, 点 is the hour


@inline
def _item_number_end(kinds: Array, codes: Array, begin: int, word_end: int, end: int) -> int:
    """The end of a list's number that runs into a scheme, as in `12.https://`, or 0."""
    at = begin
    while at < word_end and kinds[codes[at]] == DIGIT:
        at += 1
    is_number = at > begin and ascii_at(codes, at, end) == DOT
    before_scheme = kind_at(kinds, codes, at + 1, end) == LETTER
    return at if is_number & before_scheme & (ascii_at(codes, word_end + 1, end) == SLASH) else 0


@inline
def _is_signed(kinds: Array, codes: Array, begin: int, digit: int) -> bool:
    """Whether a sign stands before a number, and is not the dash of a range such as 3月-5月."""
    if digit == begin or ascii_at(codes, digit - 1, digit) not in (PLUS, MINUS):
        return False
    for at in range(max(begin, digit - 4), digit - 1):
        kind = kinds[codes[at]]
        if kind == DIGIT or (at == digit - 2 and codes[at] == codes[at + 1]):
            before: int = kinds[codes[digit - 2]]
            return (before == PUNCTUATION) | (before == SPACE)
    return digit - 2 < begin or not is_wordy(kinds[codes[digit - 2]])


@inline
def _is_fraction(kinds: Array, codes: Array, begin: int, digit: int, stop: int, end: int) -> bool:
    """Whether a point opens the number `codes[digit:stop]`, as in 约.5倍, and ends no sentence."""
    if digit == begin or codes[digit - 1] != DOT:
        return False
    if digit - 1 == begin or kinds[codes[digit - 2]] == SPACE:
        return True
    is_short = stop - digit <= _LONGEST_FRACTION
    is_date = kind_at(kinds, codes, stop, end) == TIME_UNIT
    return is_short and not is_date and kinds[codes[digit - 2]] < SYMBOL


@inline
def _is_point(code: int) -> bool:
    return (code == _POINT) | (code == _TRADITIONAL_POINT)


@inline
def _is_zero(code: int) -> bool:
    return (code == _HAN_DIGITS[0]) | (code == _HAN_DIGITS[1]) | (code == _HAN_DIGITS[2])


@inline
def _han_digits_end(codes: Array, at: int, end: int) -> int:
    while at < end and codes[at] in _HAN_DIGITS:
        at += 1
    return at


@inline
def _han_number_end(kinds: Array, codes: Array, begin: int, end: int) -> tuple[int, bool]:
    """The end of some Chinese numerals, and whether they are surely one number.

    Only a decimal (四十二点一九五) or digits with a zero (一九九○) are. Other runs may be idioms.
    """
    stop, has_zero = begin, False
    while kind_at(kinds, codes, stop, end) == NUMERAL:
        has_zero |= _is_zero(codes[stop])
        stop += 1
    if stop < end and _is_point(codes[stop]):
        last = _han_digits_end(codes, stop + 1, end)
        is_time = last < end and codes[last] in _AFTER_MINUTES
        # A lone 一 after 点 more often begins a word: 一点一滴, 三点一起走.
        n_digits = last - stop - 1
        if not is_time and (n_digits > 1 or (n_digits == 1 and codes[stop + 1] != _ONE)):
            return last, True
    has_others = codes[begin] != codes[begin + 1] if stop - begin > 2 else False  # not 零零八
    return stop, has_zero and has_others and _han_digits_end(codes, begin, end) == stop


@inline
def _mark_han_numbers(kinds: Array, codes: Array, begin: int, end: int, boundaries: Array) -> None:
    # Most texts have no point and no zero, which a loop without branches finds out quickly.
    n_signs = 0
    for at in range(begin, end):
        n_signs += _is_point(codes[at]) | _is_zero(codes[at])
    at = begin if n_signs else end
    while at < end:
        stop = at + 1
        if kinds[codes[at]] == NUMERAL:
            stop, is_number = _han_number_end(kinds, codes, at, end)
            for inner in range(at + 1, stop if is_number else at):
                boundaries[inner] = ATOMIC
        at = stop


@inline
def mark_boundaries(kinds: Array, codes: Array, begin: int, end: int, boundaries: Array) -> None:
    """Fill `boundaries[begin:end]` for the text `codes[begin:end]`. `kinds` is `KINDS`."""
    at = begin
    demanded = BREAK  # of the next boundary, by what came before it
    while at < end:
        kind = kinds[codes[at]]
        if kind < SPACE:
            edge = BREAK if kind == PUNCTUATION else UNKNOWN
            boundaries[at] = max(demanded, edge)
            demanded = edge
            at += 1
            continue
        stop = at + 1
        edge = BREAK
        if kind == SPACE:
            demanded = BREAK
            while stop < end and kinds[codes[stop]] == SPACE:
                stop += 1
        elif kind <= LETTER:
            stop = identifier_end(kinds, codes, at, end)
            address_end = email_end(kinds, codes, stop, end, True)
            if address_end:
                stop = address_end
            elif opens_url(kinds, codes, at, stop, end):
                stop = _item_number_end(kinds, codes, at, stop, end) or url_end(
                    kinds, codes, stop, end
                )
            elif kind == DIGIT or stop - at <= _LONGEST_LOAN:
                edge = UNKNOWN
                if kind == DIGIT and _is_signed(kinds, codes, begin, at):
                    demanded = ATOMIC
                elif kind == DIGIT and _is_fraction(kinds, codes, begin, at, stop, end):
                    boundaries[at - 1], demanded = BREAK, ATOMIC
        elif kind == MARK:
            edge = demanded
            if at > begin and kinds[codes[at - 1]] != SPACE:
                demanded = ATOMIC
                if codes[at] == KEYCAP:
                    key = at - 2 if at - 2 >= begin and codes[at - 1] == EMOJI_STYLE else at - 1
                    boundaries[key] = max(boundaries[key], BREAK)
                    edge = BREAK
        elif kind == PREFIX:
            edge = UNKNOWN
        else:
            stop = emoji_end(kinds, codes, at, end)
        boundaries[at] = max(demanded, edge)
        demanded = ATOMIC if kind == PREFIX else edge
        while at + 1 < stop:
            at += 1
            boundaries[at] = ATOMIC
        at = stop
    _mark_han_numbers(kinds, codes, begin, end, boundaries)
