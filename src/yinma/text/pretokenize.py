"""Where a text must be cut, and where it must not, whatever a model thinks.

The result is one byte for the gap before each character. Every scan either consumes what it reads
or is bounded, so time is linear in the text.
"""

from yinma.arrays import Array
from yinma.native.jit import inline
from yinma.text.characters import Kind

FREE = 0  # the model decides
CUT = 1
JOIN = 2
SOLID = 4 | JOIN  # inside a number, a grapheme or the like, which even a user's word respects

# Plain integers compile faster than an enum's members.
PUNCTUATION, SPACE, DIGIT, LETTER, MARK, EMOJI, FLAG_HALF, PREFIX = map(
    int, list(Kind)[Kind.PUNCTUATION :]
)
_ZERO_WIDTH_JOINER = 0x200D
_EMOJI_STYLE = 0xFE0F
_KEYCAP = 0x20E3
_FIRST_WIDE, _LAST_WIDE, _WIDENING = 0xFF01, 0xFF5E, 0xFEE0
_LONGEST_MAILBOX = 64  # RFC 5321
_LONGEST_LOAN = 3  # letters that may be part of a Chinese word: T恤, 卡拉OK, 维生素B12
_LOOKAHEAD = 256  # for the end of a domain, or for a closing bracket in a URL


def _set_of(characters: str) -> tuple[int, ...]:
    """ASCII characters as four 32-bit masks, for `_among`."""
    mask = sum(1 << ord(each) for each in set(characters))
    return tuple(mask >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96))


_DOT, _COMMA, _COLON, _SLASH, _PLUS, _MINUS, _AT, _HASH, _PERCENT, _E, _W = map(ord, ".,:/+-@#%ew")
_APOSTROPHE = ord("'")
_LOWER_CASE = 0x20
_JOINS_ANY = _set_of(".-")
_JOINS_LETTERS = _set_of("'&")
_JOINS_DIGITS = _set_of(":/")
_SIGNS = _set_of("+-")
_IN_MAILBOX = _set_of(".+-%='")
_IN_URL = _set_of("-.~:/?#[]@!$&'()*+,;=%|")
_ENDS_SENTENCE = _set_of(".,:;!?'([*|")
_OPENING, _CLOSING = _set_of("(["), _set_of(")]")


@inline
def _among(code: int, masks: tuple[int, ...]) -> bool:
    return (code < 128) & (masks[code >> 5 & 3] >> (code & 31) & 1 == 1)


@inline
def _peek(codes: Array, at: int, end: int) -> int:
    """The character at `at`, as its ASCII twin if it has one; a space beyond the end."""
    code = codes[at] + 0 if at < end else 32
    if code < 0xAD:
        return code
    if _FIRST_WIDE <= code <= _LAST_WIDE:
        return code - _WIDENING
    if (code == 0xAD) | (code == 0x2010) | (code == 0x2011) | (code == 0x2212):
        return _MINUS  # the soft, plain and non-breaking hyphens, and the minus sign
    if (code == 0x66B) | (code == 0x66C):
        return _DOT  # Arabic decimal and thousands separators
    if (code == 0x2030) | (code == 0x2031):
        return _PERCENT  # per mille, per ten thousand
    if (code == 0xB7) | (code == 0x2236):
        return _COLON  # they too link digits alone: 3·15, 2∶1
    return _APOSTROPHE if code == 0x2019 else code


@inline
def _kind(kinds: Array, codes: Array, at: int, end: int) -> int:
    return kinds[codes[at]] + 0 if at < end else SPACE


@inline
def _is_wordy(kind: int) -> bool:
    return (kind >= DIGIT) & (kind <= MARK)


@inline
def _word_end(kinds: Array, codes: Array, begin: int, end: int) -> int:
    """The end of a number, date, time, version, identifier or word of another alphabet."""
    at = group = begin  # `group` is where the letters and digits since the last link begin
    n_links = 0
    while True:
        while _is_wordy(_kind(kinds, codes, at, end)):
            if codes[at] == _KEYCAP and at - 2 >= begin:
                key = at - 2 if codes[at - 1] == _EMOJI_STYLE else at - 1
                if kinds[codes[key]] == DIGIT:
                    return max(key, begin + 1)
            if codes[at] == _KEYCAP and at == begin + 1:
                return at
            at += 1
        link, following = _peek(codes, at, end), _kind(kinds, codes, at + 1, end)
        after_digit = kinds[codes[at - 1]] == DIGIT
        if following == LETTER:
            links = _among(link, _JOINS_ANY) | (not after_digit) & _among(link, _JOINS_LETTERS)
        elif following != DIGIT:
            links = False
        elif link == _COMMA:
            # A Chinese comma between two ASCII numbers separates them.
            links = after_digit & (at - group <= 3 or kinds[codes[at - 4]] != DIGIT)
            links &= (codes[at] < 128) | (codes[at + 1] >= 128)
            for ahead in range(2, 5):
                links &= (_kind(kinds, codes, at + ahead, end) == DIGIT) == (ahead < 4)
        elif link == _PLUS:  # 1e+9, 09:30:00+08:00, 1.0.0+7
            links = after_digit & (n_links > 1)
            if at - 2 >= begin and codes[at - 1] | _LOWER_CASE == _E:
                links = kinds[codes[at - 2]] == DIGIT
        else:
            links = _among(link, _JOINS_ANY) | after_digit & _among(link, _JOINS_DIGITS)
        if not links:
            break
        at = group = at + 1
        n_links += 1
    if after_digit:
        return at + (link == _PERCENT)
    if link == _PLUS and _peek(codes, at + 1, end) == _PLUS:
        return at + 2  # C++
    return at + ((link == _HASH) & (at == begin + 1) & (not _is_wordy(following)))  # C#


@inline
def _email_end(kinds: Array, codes: Array, word_end: int, end: int) -> int:
    """The end of the address whose mailbox begins with the word before `word_end`, or 0."""
    at = word_end
    while _peek(codes, at, end) != _AT:
        in_mailbox = _among(_peek(codes, at, end), _IN_MAILBOX)
        if at - word_end > _LONGEST_MAILBOX or not (
            in_mailbox | _is_wordy(_kind(kinds, codes, at, end))
        ):
            return 0
        at += 1
    found = 0
    dotted = False
    for place in range(at + 1, min(end, at + _LOOKAHEAD)):
        if _is_wordy(kinds[codes[place]]):
            found = place + 1 if dotted else 0
        elif _among(_peek(codes, place, end), _JOINS_ANY) and _is_wordy(kinds[codes[place - 1]]):
            dotted |= _peek(codes, place, end) == _DOT
        else:
            return found
    return found if at + _LOOKAHEAD >= end else 0


@inline
def _opens_url(kinds: Array, codes: Array, begin: int, word_end: int, end: int) -> bool:
    """Whether a word is a scheme before `://`, a host before a path, or begins with `www.`."""
    link = _peek(codes, word_end, end)
    if link == _COLON and _peek(codes, word_end + 1, end) == _SLASH:
        return _peek(codes, word_end + 2, end) == _SLASH
    if link == _SLASH and kinds[codes[word_end - 1]] == DIGIT:
        n_dots = 0
        for at in range(begin, word_end):
            n_dots += codes[at] == _DOT
        return n_dots == 3 and kinds[codes[begin]] == DIGIT  # an IPv4 host
    suffix = word_end
    while suffix > begin and kinds[codes[suffix - 1]] == LETTER:
        suffix -= 1
    if suffix == begin or word_end - suffix < 2 or _peek(codes, suffix - 1, end) != _DOT:
        return False
    is_www = _peek(codes, begin + 3, end) == _DOT
    for at in range(begin, begin + 3):
        is_www &= _peek(codes, at, end) | _LOWER_CASE == _W
    has_port = (link == _COLON) & (_kind(kinds, codes, word_end + 1, end) == DIGIT)
    return is_www | has_port | (link == _SLASH)


@inline
def _url_end(kinds: Array, codes: Array, word_end: int, end: int) -> int:
    """A URL stops at Chinese text, and leaves the sentence its own brackets and stops."""
    is_wide = codes[word_end - 1] >= _FIRST_WIDE
    found = word_end
    depth = 0
    for at in range(word_end, end):
        code = _peek(codes, at, end) if is_wide else codes[at] + 0
        depth += _among(code, _OPENING) - _among(code, _CLOSING)
        if depth < 0 or not (_among(code, _IN_URL) | _is_wordy(kinds[codes[at]])):
            break
        if depth == 0 and not _among(code, _ENDS_SENTENCE):
            found = at + 1
        elif at - found > _LOOKAHEAD:
            break
    return found


@inline
def _item_number_end(kinds: Array, codes: Array, begin: int, word_end: int, end: int) -> int:
    """The end of a list's number that runs into a scheme, as in `12.https://`, or 0."""
    at = begin
    while at < word_end and kinds[codes[at]] == DIGIT:
        at += 1
    is_number = at > begin and _peek(codes, at, end) == _DOT
    before_scheme = _kind(kinds, codes, at + 1, end) == LETTER
    return at if is_number & before_scheme & (_peek(codes, word_end + 1, end) == _SLASH) else 0


@inline
def _is_signed(kinds: Array, codes: Array, begin: int, digit: int) -> bool:
    """Whether a sign stands before a number, and is not the dash of a range such as 3月-5月."""
    if digit == begin or not _among(_peek(codes, digit - 1, digit), _SIGNS):
        return False
    for at in range(max(begin, digit - 4), digit - 1):
        kind = kinds[codes[at]]
        if kind == DIGIT or (at == digit - 2 and codes[at] == codes[at + 1]):
            before: int = kinds[codes[digit - 2]]
            return (before == PUNCTUATION) | (before == SPACE)
    return digit - 2 < begin or not _is_wordy(kinds[codes[digit - 2]])


@inline
def _is_fraction(kinds: Array, codes: Array, begin: int, digit: int) -> bool:
    """Whether a point opens a number, as in .5, where it cannot be the end of a sentence."""
    if digit == begin or codes[digit - 1] != _DOT:
        return False
    return digit - 1 == begin or kinds[codes[digit - 2]] == SPACE


@inline
def mark_gaps(kinds: Array, codes: Array, begin: int, end: int, gaps: Array) -> None:
    """Fill `gaps[begin:end]` for the text `codes[begin:end]`. `kinds` is `characters.KINDS`."""
    at = begin
    demanded = CUT  # of the next gap, by what came before it
    while at < end:
        kind = kinds[codes[at]]
        if kind < SPACE:
            edge = CUT if kind == PUNCTUATION else FREE
            gaps[at] = max(demanded, edge)
            demanded = edge
            at += 1
            continue
        stop = at + 1
        edge = CUT
        if kind == SPACE:
            demanded = CUT
            while stop < end and kinds[codes[stop]] == SPACE:
                stop += 1
        elif kind <= LETTER:
            stop = _word_end(kinds, codes, at, end)
            address_end = _email_end(kinds, codes, stop, end)
            if address_end:
                stop = address_end
            elif _opens_url(kinds, codes, at, stop, end):
                stop = _item_number_end(kinds, codes, at, stop, end) or _url_end(
                    kinds, codes, stop, end
                )
            elif kind == DIGIT or stop - at <= _LONGEST_LOAN:
                edge = FREE
                if kind == DIGIT and (
                    _is_signed(kinds, codes, begin, at) or _is_fraction(kinds, codes, begin, at)
                ):
                    demanded = SOLID
        elif kind == MARK:
            edge = demanded
            if at > begin and kinds[codes[at - 1]] != SPACE:
                demanded = SOLID
                if codes[at] == _KEYCAP:
                    key = at - 2 if at - 2 >= begin and codes[at - 1] == _EMOJI_STYLE else at - 1
                    gaps[key] = max(gaps[key], CUT)
                    edge = CUT
        elif kind == PREFIX:
            edge = FREE
        else:
            stop += kind == FLAG_HALF and _kind(kinds, codes, stop, end) == FLAG_HALF
            while stop < end and (
                kinds[codes[stop]] == MARK
                or (kinds[codes[stop]] == EMOJI and codes[stop - 1] == _ZERO_WIDTH_JOINER)
            ):
                stop += 1
        gaps[at] = max(demanded, edge)
        demanded = SOLID if kind == PREFIX else edge
        while at + 1 < stop:
            at += 1
            gaps[at] = SOLID
        at = stop
