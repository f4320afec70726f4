"""Where an identifier, an e-mail address, a URL or an emoji ends, in any language's text.

Each scanner reads `codes[:end]`, with `kinds` being `characters.KINDS`. A scan either consumes what
it reads or is bounded, so time is linear in the text.
"""

from yinma.arrays import Array
from yinma.native.jit import inline
from yinma.text.characters import DIGIT, EMOJI, FLAG_HALF, LETTER, MARK, SPACE

EMOJI_STYLE, KEYCAP = 0xFE0F, 0x20E3  # they follow the 1 of 1️⃣
_ZERO_WIDTH_JOINER = 0x200D
_FIRST_WIDE, _LAST_WIDE, _WIDENING = 0xFF01, 0xFF5E, 0xFEE0
_LOWER_CASE = 0x20  # the bit that makes an ASCII letter small
_LONGEST_MAILBOX = 64  # RFC 5321
#: How far to look for the end of a domain, or for a closing bracket in a URL.
LOOKAHEAD = 256

DOT, COMMA, COLON, SLASH, PLUS, MINUS, AT, HASH, PERCENT, APOSTROPHE = b".,:/+-@#%'"
_E, _W = b"ew"


def ascii_set(characters: str) -> tuple[int, ...]:
    """ASCII characters as four 32-bit masks, for `is_among`."""
    mask = sum(1 << ord(each) for each in set(characters))
    return tuple(mask >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96))


_JOINS_ANY = ascii_set(".-")
_JOINS_LETTERS = ascii_set("'&")
_JOINS_DIGITS = ascii_set(":/")
_IN_MAILBOX = ascii_set(".+-%='")
_IN_URL = ascii_set("-.~:/?#[]@!$&'()*+,;=%|")
_ENDS_SENTENCE = ascii_set(".,:;!?'([*|")
_OPENING, _CLOSING = ascii_set("(["), ascii_set(")]")


@inline
def is_among(code: int, masks: tuple[int, ...]) -> bool:
    return (code < 128) & (masks[code >> 5 & 3] >> (code & 31) & 1 == 1)


@inline
def ascii_at(codes: Array, at: int, end: int) -> int:
    """The character at `at`, as its ASCII twin if it has one; a space beyond the end."""
    code = codes[at] + 0 if at < end else 32
    if code < 0xAD:
        return code
    if _FIRST_WIDE <= code <= _LAST_WIDE:
        return code - _WIDENING
    if (code == 0xAD) | (code == 0x2010) | (code == 0x2011) | (code == 0x2212):
        return MINUS  # the soft, plain and non-breaking hyphens, and the minus sign
    if (code == 0x66B) | (code == 0x66C):
        return DOT  # Arabic decimal and thousands separators
    if (code == 0x2030) | (code == 0x2031):
        return PERCENT  # per mille, per ten thousand
    if (code == 0xB7) | (code == 0x2236):
        return COLON  # they too link digits alone: 3·15, 2∶1
    return APOSTROPHE if code == 0x2019 else code


@inline
def kind_at(kinds: Array, codes: Array, at: int, end: int) -> int:
    """The `Kind` of the character at `at`; white space beyond the end."""
    return kinds[codes[at]] + 0 if at < end else SPACE


@inline
def is_wordy(kind: int) -> bool:
    """Whether this is a digit, a letter of an alphabet, or a mark on one."""
    return (kind >= DIGIT) & (kind <= MARK)


@inline
def identifier_end(kinds: Array, codes: Array, begin: int, end: int) -> int:
    """The end of a number, date, time, version, identifier or word of another alphabet."""
    at = group = begin  # `group` is where the letters and digits since the last link begin
    n_links = 0
    while True:
        while is_wordy(kind_at(kinds, codes, at, end)):
            if codes[at] == KEYCAP and at - 2 >= begin:
                key = at - 2 if codes[at - 1] == EMOJI_STYLE else at - 1
                if kinds[codes[key]] == DIGIT:
                    return max(key, begin + 1)
            if codes[at] == KEYCAP and at == begin + 1:
                return at
            at += 1
        link, following = ascii_at(codes, at, end), kind_at(kinds, codes, at + 1, end)
        after_digit = kinds[codes[at - 1]] == DIGIT
        if following == LETTER:
            links = is_among(link, _JOINS_ANY) | (not after_digit) & is_among(link, _JOINS_LETTERS)
        elif following != DIGIT:
            links = False
        elif link == COMMA:
            # A Chinese comma between two ASCII numbers separates them.
            links = after_digit & (at - group <= 3 or kinds[codes[at - 4]] != DIGIT)
            links &= (codes[at] < 128) | (codes[at + 1] >= 128)
            for ahead in range(2, 5):
                links &= (kind_at(kinds, codes, at + ahead, end) == DIGIT) == (ahead < 4)
        elif link == PLUS:  # 1e+9, 09:30:00+08:00, 1.0.0+7
            links = after_digit & (n_links > 1)
            if at - 2 >= begin and codes[at - 1] | _LOWER_CASE == _E:
                links = kinds[codes[at - 2]] == DIGIT
        else:
            links = is_among(link, _JOINS_ANY) | after_digit & is_among(link, _JOINS_DIGITS)
        if not links:
            break
        at = group = at + 1
        n_links += 1
    if after_digit:
        return at + (link == PERCENT)
    if link == PLUS and ascii_at(codes, at + 1, end) == PLUS:
        return at + 2  # C++
    return at + ((link == HASH) & (at == begin + 1) & (not is_wordy(following)))  # C#


@inline
def email_end(kinds: Array, codes: Array, word_end: int, end: int, needs_dot: bool) -> int:
    """The end of the address whose mailbox begins with the word before `word_end`, or 0.

    In Chinese a domain needs a dot, since a name after @ is more often a mention.
    """
    at = word_end
    while ascii_at(codes, at, end) != AT:
        in_mailbox = is_among(ascii_at(codes, at, end), _IN_MAILBOX)
        if at - word_end > _LONGEST_MAILBOX or not (
            in_mailbox | is_wordy(kind_at(kinds, codes, at, end))
        ):
            return 0
        at += 1
    found = 0
    dotted = not needs_dot
    for place in range(at + 1, min(end, at + LOOKAHEAD)):
        if is_wordy(kinds[codes[place]]):
            found = place + 1 if dotted else 0
        elif is_among(ascii_at(codes, place, end), _JOINS_ANY) and is_wordy(
            kinds[codes[place - 1]]
        ):
            dotted |= ascii_at(codes, place, end) == DOT
        else:
            return found
    return found if at + LOOKAHEAD >= end else 0


@inline
def opens_url(kinds: Array, codes: Array, begin: int, word_end: int, end: int) -> bool:
    """Whether a word is a scheme before `://`, a host before a path, or begins with `www.`."""
    link = ascii_at(codes, word_end, end)
    if link == COLON and ascii_at(codes, word_end + 1, end) == SLASH:
        return ascii_at(codes, word_end + 2, end) == SLASH
    if link == SLASH and kinds[codes[word_end - 1]] == DIGIT:
        n_dots = 0
        for at in range(begin, word_end):
            n_dots += codes[at] == DOT
        return n_dots == 3 and kinds[codes[begin]] == DIGIT  # an IPv4 host
    suffix = word_end
    while suffix > begin and kinds[codes[suffix - 1]] == LETTER:
        suffix -= 1
    if suffix == begin or word_end - suffix < 2 or ascii_at(codes, suffix - 1, end) != DOT:
        return False
    is_www = ascii_at(codes, begin + 3, end) == DOT
    for at in range(begin, begin + 3):
        is_www &= ascii_at(codes, at, end) | _LOWER_CASE == _W
    has_port = (link == COLON) & (kind_at(kinds, codes, word_end + 1, end) == DIGIT)
    return is_www | has_port | (link == SLASH)


@inline
def url_end(kinds: Array, codes: Array, word_end: int, end: int) -> int:
    """A URL stops at Chinese text, and leaves the sentence its own brackets and stops."""
    is_wide = codes[word_end - 1] >= _FIRST_WIDE
    found = word_end
    depth = 0
    for at in range(word_end, end):
        code = ascii_at(codes, at, end) if is_wide else codes[at] + 0
        depth += is_among(code, _OPENING) - is_among(code, _CLOSING)
        if depth < 0 or not (is_among(code, _IN_URL) | is_wordy(kinds[codes[at]])):
            break
        if depth == 0 and not is_among(code, _ENDS_SENTENCE):
            found = at + 1
        elif at - found > LOOKAHEAD:
            break
    return found


@inline
def emoji_end(kinds: Array, codes: Array, begin: int, end: int) -> int:
    """The end of a flag, or of a symbol with its modifiers and any emoji that are joined to it."""
    stop = begin + 1
    stop += kinds[codes[begin]] == FLAG_HALF and kind_at(kinds, codes, stop, end) == FLAG_HALF
    while stop < end and (
        kinds[codes[stop]] == MARK
        or (kinds[codes[stop]] == EMOJI and codes[stop - 1] == _ZERO_WIDTH_JOINER)
    ):
        stop += 1
    return stop
