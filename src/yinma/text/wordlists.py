"""Word lists in jieba's format: one `word [count] [tag]` to a line, where a word may hold spaces.

A tab ends the word. Without one the line is read from its end, and what is left is the word:

- A whole number is the count, as in jieba: `iPhone 15` is the word `iPhone`.
- After a count or a Chinese word, letters that are all of one case are the tag.
- After any other word only a familiar tag is one, so `machine learning` is a single word.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yinma.errors import YinmaError
from yinma.io.text import Source, line_error, name_of, read_lines
from yinma.text.layouts import is_header
from yinma.text.tagsets import UNIVERSAL_OF_JIEBA, UNIVERSAL_TAGS

# Capitals that often end a name are left out: Model X, Vitamin C, Windows NT.
_CAPITAL_TAGS = "NN NNS NNP NNPS NR NS NZ JJ VB VN PER LOC ORG Ag Bg Dg Mg Ng Rg Tg Vg Yg"
_FAMILIAR_TAGS = {*UNIVERSAL_OF_JIEBA, *_CAPITAL_TAGS.split(), *UNIVERSAL_TAGS} - {"X"}
_ANY_TAG = re.compile(r"[a-z][a-z0-9_-]*|[A-Z][A-Z0-9_$-]*")
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?")
_COMMA_SEPARATED = re.compile(
    r"[^,;]*(?:[^0-9,;][,;][0-9]*[,;][A-Za-z]*|[\u4e00-\u9fff][,;](?:[0-9]+|[a-z]{1,4}))"
)
_FIRST_CHINESE = "\u2e80"
_COUNT_DIGITS = 18


class Entry(NamedTuple):
    """One line of a word list."""

    word: str
    count: int | None = None  # type: ignore[assignment]  # hides tuple.count
    tag: str | None = None


def read_words(path: Source, *, encoding: str = "utf-8") -> Iterator[Entry]:
    """The entries of a word list in the file's order, duplicates included."""
    for number, line in enumerate(read_lines(path, encoding=encoding), 1):
        if number == 1 and "\t" in line and is_header(line.split("\t")):
            continue
        try:
            entry = parse_entry(line.removeprefix("\ufeff"))
        except YinmaError as error:
            raise line_error(name_of(path), number, str(error)) from None
        if entry.word:
            yield entry


def parse_entry(line: str) -> Entry:
    """Read one line. A blank one has an empty word."""
    fields = line.split()
    if len(fields) == 3 and fields[2] in _FAMILIAR_TAGS and "\t" not in line:
        if _is_count(fields[1]):  # the usual line of a large list
            return Entry(fields[0], int(fields[1]), fields[2])
    elif len(fields) < 2:
        if ("," in line or ";" in line) and _COMMA_SEPARATED.fullmatch(line.strip()):
            raise YinmaError(f"{line[:60]!r} looks like CSV. Put tabs between word, count and tag.")
        return Entry(line.strip())
    if "\t" in line.lstrip():
        word, _, rest = line.lstrip().partition("\t")
        return _entry(word.strip(), rest.split())
    n_extras = _count_extras(fields)
    return _entry(line.rsplit(None, n_extras)[0].strip(), fields[len(fields) - n_extras :])


def _count_extras(fields: list[str]) -> int:
    """How many of the last fields are not part of the word."""
    before, last = fields[-2:]
    if len(fields) > 2:
        if _NUMBER.fullmatch(before) and (last in _FAMILIAR_TAGS or _ANY_TAG.fullmatch(last)):
            return 2
        if _is_count(last) and before in _FAMILIAR_TAGS and max(fields[-3]) >= _FIRST_CHINESE:
            return 2  # the tag comes first, as in HanLP's lists
    after_chinese = max(before) >= _FIRST_CHINESE and _ANY_TAG.fullmatch(last)
    return 1 if _is_count(last) or last in _FAMILIAR_TAGS or after_chinese else 0


def _entry(word: str, extras: list[str]) -> Entry:
    numbers = [each for each in extras if _NUMBER.fullmatch(each) or each.isdecimal()]
    tags = [each for each in extras if each not in numbers[:2]]
    counts = [each.removesuffix(".0") for each in numbers]  # as pandas writes a column with gaps
    if len(counts) > 1 or len(tags) > 1 or not all(map(_is_count, counts)):
        raise YinmaError(
            f"{' '.join(extras)[:60]!r} after {word[:60]!r} is not a whole count and one tag. "
            "Write `word [count] [tag]`, with a tab after a word that has spaces in it."
        )
    return Entry(word, int(counts[0]) if counts else None, tags[0] if tags else None)


def _is_count(field: str) -> bool:
    return field.isdecimal() and len(field) <= _COUNT_DIGITS
