"""Word lists, as jieba, HanLP, LAC, input methods, keyword tools and spreadsheets write them."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple
from unicodedata import normalize

from yinma.errors import FormatError, YinmaError
from yinma.io.layout import MISSING_NUMBERS, content_lines, most, sample_of, unquoted
from yinma.io.text import Source, name_of
from yinma.text import wordlist_layouts as layouts
from yinma.text.wordlist_layouts import FAMILIAR_TAGS, NUMBER, Columns

# #话题# is a word, and so is the # of `# 3 x`.
_COMMENT = re.compile(r"#+ +[^\d\s]|##+$")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,.])\d{3})(?:\1\d{3})*")
_ROW_OF_CSV = re.compile(
    r"[^,;]*(?:[^0-9,;][,;][0-9]*[,;][A-Za-z]*|[\u4e00-\u9fff][,;](?:[0-9]+|[a-z]{1,4}))"
)
_TOTAL = re.compile(r"\W*(?:total|sum|合计|总计)\W+(\d{1,18})\W*", re.IGNORECASE)
_MARKS = re.compile('[/,;"]')
_ENGLISH_PHRASE = re.compile("[A-Za-z ]+")
_QUOTES = ('""', "''", "“”")
_COUNT_DIGITS = 18
_FIRST_CHINESE = "\u2e80"


class Entry(NamedTuple):
    """One word of a list.

    Attributes
    ----------
    word : str
    count : int or None
        How often it occurs, if the list says so. A decimal weight is not a count.
    tag : str or None
        Its part of speech; of several, the commonest.

    Examples
    --------
    >>> Entry("云计算", tag="n")
    Entry(word='云计算', count=None, tag='n')
    """

    word: str
    count: int | None = None  # type: ignore[assignment]  # hides tuple.count
    tag: str | None = None


# Quicker than calling the class, which matters for a list of a million words.
_entry = partial(tuple.__new__, Entry)


def read_words(path: Source, *, encoding: str = "utf-8") -> Iterator[Entry]:
    """Read a word list.

    The usual line is jieba's `word [count] [tag]`, where a word may hold spaces and a tab always
    ends it. Also read are `word tag count`, `word/TAG`, a word with its pinyin or a decimal weight,
    Rime's `.dict.yaml`, and CSV. The layout is settled once, for the whole file.

    Parameters
    ----------
    path : str, path or binary file
        A name that ends in `.gz` is unpacked.
    encoding : str
        The file's encoding.

    Returns
    -------
    iterator of Entry
        `(word, count, tag)` in the file's order, duplicates included.

    Raises
    ------
    FormatError
        If the layout cannot be told, or a line does not have it.
    EncodingError
        If the file is in another encoding.

    Examples
    --------
    >>> import io
    >>> list(read_words(io.BytesIO("云计算 5 n\\nWeb 2.0 nz\\n".encode())))
    [Entry(word='云计算', count=5, tag='n'), Entry(word='Web 2.0', count=None, tag='nz')]
    >>> list(read_words(io.BytesIO("云岭茶业/ORG\\n".encode())))
    [Entry(word='云岭茶业', count=None, tag='ORG')]
    """
    lines = content_lines(path, encoding)
    begin, columns = layouts.words_begin(lines)
    lines = ["" if line[:1] == "#" and _is_comment(line, begin) else line for line in lines[begin:]]
    _remove_total(lines)
    number = begin + 1
    try:
        reader = _Reader(sample_of(lines), columns)
        for number, line in enumerate(lines, begin + 1):  # noqa: B007
            if entry := reader.usual_entry(line):
                yield entry
            elif line.strip():
                yield from reader.entries(line)
    except YinmaError as error:
        raise error.at(name_of(path), number) from None


class _Reader:
    """Reads lines in the layout of a sample of them."""

    def __init__(self, sample: list[str], columns: Columns | None) -> None:
        layouts.refuse_program_data(sample)
        self._columns = columns or layouts.columns_of(sample)
        spaced = [line for line in sample if not self._is_row(line)]
        self._spaced = (
            layouts.spacing_of(spaced) if 2 * len(spaced) > len(sample) else layouts.Spaced()
        )
        parts = list(map(self._split, sample))
        words = [word for word, _ in parts]
        numbers = [each for _, extras in parts for each in extras if NUMBER.fullmatch(each)]
        pointed = [each for each in numbers if "." in each]
        # 3.000 among plain counts is three thousand, and 3.0 among weights is a weight.
        self._points_group = len(pointed) < len(numbers) and all(map(_GROUPED.fullmatch, pointed))
        self._has_weights = not self._points_group and not all(map(_is_whole, pointed))
        self._quotes = next(
            (pair for pair in _QUOTES if most(len(w) > 2 and w[0] + w[-1] == pair for w in words)),
            "",
        )
        self._slash_tags = layouts.slash_tags_of(words)
        self._is_usual = not (
            self._quotes
            or self._spaced.bullets
            or self._spaced.readings
            or self._columns != Columns("\t")
        )

    def usual_entry(self, line: str) -> Entry | None:
        """The quick way for the lines of most large lists, or None if a line needs `entries`."""
        fields = line.split()
        if not (self._is_usual and fields):
            return None
        word = fields[0]
        if len(fields) == 1:
            return _entry((word, None, None)) if word.isalnum() or not _MARKS.search(word) else None
        if (
            len(fields) <= 3
            and (word.isalnum() or not _MARKS.search(word))
            and not ("\t" in line and " " in line)
        ):
            count, tag = fields[1], fields[2] if len(fields) == 3 else None
            if count in FAMILIAR_TAGS and word >= _FIRST_CHINESE:  # the tag comes first
                if tag is None:
                    return _entry((word, None, count))
                count, tag = tag, count
            is_tag = tag is None or tag in FAMILIAR_TAGS or _is_plain_tag(tag)
            if is_tag and count.isdecimal() and len(count) <= _COUNT_DIGITS:
                return _entry((word, int(count), tag))
        if fields[-1] not in FAMILIAR_TAGS and _ENGLISH_PHRASE.fullmatch(line):
            return _entry((line.strip(), None, None))
        return None

    def entries(self, line: str) -> list[Entry]:
        """The entries of a line that is not blank: one, but for LAC's phrases of tagged words."""
        word, extras = self._split(line)
        if self._quotes and word[:1] + word[-1:] == self._quotes:
            word = unquoted(word).strip() if word[0] == '"' else word[1:-1].strip()
        if not word:
            return []
        if not extras and not self._is_row(line) and _ROW_OF_CSV.fullmatch(word):
            raise FormatError(
                f"{line[:60]!r} looks like CSV, and the rest of the file does not",
                "Put tabs between word, count and tag.",
            )
        count, tag = self._count_and_tag(word, extras)
        if tag or "/" not in word:
            return [Entry(word, count, tag)]
        pieces = [layouts.split_slash(piece, self._slash_tags) for piece in word.split()]
        if not any(tag for _, tag in pieces[:-1]):
            pieces = [layouts.split_slash(word, self._slash_tags)]
        return [Entry(word, count, tag) for word, tag in pieces]

    def _is_row(self, line: str) -> bool:
        return self._columns.separator in (line if self._columns.word else line.lstrip())

    def _split(self, line: str) -> tuple[str, list[str]]:
        return (self._columns if self._is_row(line) else self._spaced).split(line)

    def _count_and_tag(self, word: str, extras: list[str]) -> tuple[int | None, str | None]:
        counts, tags = [], []
        for each in extras:
            if each.isdecimal() and len(each) <= _COUNT_DIGITS:
                counts.append(int(each))
            elif NUMBER.fullmatch(each):
                counts += self._counts(word, each)
            elif each.lower() not in MISSING_NUMBERS or (each.isupper() and each != "N/A"):
                tags.append(each if each in FAMILIAR_TAGS else _tidy_tag(each))
        if len(counts) == len(tags) > 1:
            return sum(counts), tags[counts.index(max(counts))]
        if len(counts) > 1 or len(tags) > 1:
            raise _not_count_and_tag(word, " ".join(extras))
        return counts[0] if counts else None, tags[0] if tags else None

    def _counts(self, word: str, number: str) -> list[int]:
        """The count that a number such as 1,000 or 5.0 stands for, or none for a weight."""
        grouped = _GROUPED.fullmatch(number)
        if grouped and (grouped[1] == "," or self._points_group):
            return [int(number.replace(grouped[1], ""))]
        if _is_whole(number):
            return [] if self._has_weights else [int(float(number))]
        if re.search("[.,eE%]", number):
            return []
        raise _not_count_and_tag(word, number)


@lru_cache(maxsize=256)
def _is_plain_tag(tag: str) -> bool:
    return bool(re.fullmatch("[a-z]+|[A-Z]+", tag)) and tag.lower() not in MISSING_NUMBERS


def _tidy_tag(tag: str) -> str:
    """The first of Sogou Labs' `N,V,`, or a familiar tag that was typed as `ｎｚ` or `nz.`."""
    tag = tag.split(",")[0] or tag
    tidied = normalize("NFKC", tag).rstrip(".")
    return tidied if tidied in FAMILIAR_TAGS else tag


def _is_comment(line: str, after_heading: int) -> bool:
    return bool(_COMMENT.match(line)) and ("\t" not in line or bool(after_heading))


def _remove_total(lines: list[str]) -> None:
    """Blank a spreadsheet's last row, if its number is the sum of those above it."""
    last = next((at for at in reversed(range(len(lines))) if lines[at].strip()), None)
    if last and (total := _TOTAL.fullmatch(lines[last])):
        above = re.findall(r"[\t,;](\d{1,18})\b", "\n".join(lines[:last]).replace('"', ""))
        if sum(map(int, above)) == int(total[1]):
            lines[last] = ""


def _is_whole(number: str) -> bool:
    try:
        return float(number).is_integer() and 0 <= float(number) < 10**_COUNT_DIGITS
    except ValueError:
        return False


def _not_count_and_tag(word: str, extras: str) -> FormatError:
    return FormatError(
        f"{extras[:60]!r} after {word[:60]!r} is not a count and a tag",
        "Write `word [count] [tag]`, with a tab after a word that has spaces in it.",
    )
