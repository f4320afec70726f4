"""Telling the layouts of corpora apart. A file has the one that most of its first lines have."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Literal, TypeAlias

from yinma.io.text import Source, line_error, name_of, read_lines
from yinma.text.conllu import SAMPLE_LINES, is_conllu
from yinma.text.tagsets import UNIVERSAL_TAGS

# CoNLL-U, two columns with tabs or spaces between them, word/TAG, word_TAG, or words alone.
Layout: TypeAlias = Literal["conllu", "tabs", "spaces", "/", "_", "words"]

_LOOKS_TAGGED = re.compile(r".+[/_](?:[A-Za-z$]{1,6}|[.,:])")
_TAG = re.compile(r"[A-Za-z][A-Za-z$-]{0,7}")
_COMMA_SEPARATED = re.compile(r"[^\s,;]+[,;][A-Za-z$-]{1,8}")
_WORD_HEADINGS = ("word", "token", "form", "词", "词语")
_OTHER_HEADINGS = (
    "tag",
    "pos",
    "upos",
    "xpos",
    "label",
    "count",
    "freq",
    "frequency",
    "词性",
    "词频",
)


def open_corpus(
    path: Source, encoding: str, expect_tags: bool
) -> tuple[str, Layout, Iterator[str]]:
    """A corpus's name, its layout and all its lines."""
    # Files that were joined end to end keep their byte order marks.
    lines = (line.removeprefix("\ufeff") for line in read_lines(path, encoding=encoding))
    head: list[str] = []
    sample: list[str] = []
    while len(sample) < SAMPLE_LINES and (more := list(islice(lines, SAMPLE_LINES))):
        head += more
        sample += filter(str.strip, more)
    name = name_of(path)
    layout = "conllu" if is_conllu(name, sample) else _columns(name, sample, expect_tags)
    if layout is None:
        _refuse_other_layouts(name, sample)
    return name, layout or _inline(sample), chain(head, lines)


def two_columns(line: str, tabs: bool) -> tuple[str, str] | None:
    """The word and the tag of a line that has just those."""
    cells = list(filter(None, map(str.strip, line.split("\t" if tabs else None, 8))))
    if len(cells) != 2 or len(cells[1].split()) > 1:
        return None
    word, tag = cells
    if any(mark in word[1:-1] and mark in tag[1:-1] for mark in ("/" if tabs else "/_")):
        return None  # two tokens, such as the/D dog/N
    if _is_quoted(word) and (_is_quoted(tag) or '""' in word[1:-1]):  # a spreadsheet's quotes
        return word[1:-1].replace('""', '"'), tag[1:-1] if _is_quoted(tag) else tag
    return word, tag


def is_header(cells: Sequence[str]) -> bool:
    """Whether these are the headings of a table's columns."""
    first, *others = map(str.lower, cells)
    return first in _WORD_HEADINGS and bool(others) and set(others) <= set(_OTHER_HEADINGS)


def is_tagged_line(words: list[str]) -> bool:
    """Whether a line among plain words has tags. A short one such as `TCP/IP km/h` has not."""
    return (
        len(words) > 1
        and all(map(_LOOKS_TAGGED.fullmatch, words))
        and (len(words) > 2 or not "".join(words).isascii())
    )


def _columns(name: str, sample: list[str], expect_tags: bool) -> Layout | None:
    tabs = _most(sum("\t" in line.strip() for line in sample), len(sample))
    rows = [row for line in sample if (row := two_columns(line, tabs))]
    if not _most(len(rows), len(sample)):
        return None
    words, tags = zip(*rows, strict=True)
    if is_header(rows[0][::-1]):
        raise line_error(name, 1, f"the column {words[0]!r} comes first. Swap the columns.")
    tags_are_ascii = _most(sum(tag.isascii() and not tag.isdigit() for tag in tags), len(tags))
    words_are_tags = all(word.isascii() and word.isalpha() for word in words)
    if (
        tabs and words_are_tags and not any(map(str.isascii, tags)) and len({*words}) < len({*tags})
    ) or (UNIVERSAL_TAGS.issuperset(words) and len({*words}) > 2 and not _are_capitals(tags)):
        raise line_error(name, 1, f"the tags, such as {words[0]!r}, come first. Swap the columns.")
    # A segmented corpus can have two words on each line too.
    tags_are_few = len(rows) == len(sample) > max(100, 10 * len(set(tags)))
    if tags_are_ascii or tags_are_few or (expect_tags and tabs):
        return "tabs" if tabs else "spaces"
    return None


def _refuse_other_layouts(name: str, sample: list[str]) -> None:
    """Refuse common layouts whose tags or marks would pass for parts of the text."""
    lines = [*dict.fromkeys(map(str.strip, sample))]
    if _are_many_columns([line.split(None, SAMPLE_LINES) for line in lines]):
        problem = "this table has more than two columns. Keep only the words and their tags."
    elif _most(sum(bool(_COMMA_SEPARATED.fullmatch(line)) for line in lines), len(lines)):
        problem = "this looks like CSV. Put a tab between each word and its tag."
    elif _most(sum(map(_has_marks_between_words, lines)), len(lines)):
        problem = "/ or | stands between the words. Put only spaces there."
    elif _most(
        sum(line.startswith(('{"', '["')) and line[-1] in "]}" for line in lines), len(lines)
    ):
        problem = "this looks like JSON. Write each sentence on a line, with spaces between words."
    else:
        return
    raise line_error(name, 1, problem)


def _are_many_columns(rows: list[list[str]]) -> bool:
    """Whether all rows are equally long, and a column holds tags. Lines of verse have none."""
    if len(rows) < 3 or len(rows[0]) < 3 or len(set(map(len, rows))) > 1:
        return False
    columns = list(zip(*rows, strict=True))
    is_latin = not any(
        _most(sum(not cell.isascii() for cell in each), len(rows)) for each in columns
    )
    return any(
        _most(sum(bool(_TAG.fullmatch(cell)) for cell in column), len(rows))
        and (not is_latin or _are_capitals(column))
        for column in columns[1:]
    )


def _are_capitals(cells: Sequence[str]) -> bool:
    return _most(sum(map(str.isupper, cells)), len(cells))


def _has_marks_between_words(line: str) -> bool:
    """As in `我们/在/公园`, `我们/ 在/ 公园` or `我们 | 在 | 公园`."""
    pieces = re.split("[/|]", line, maxsplit=SAMPLE_LINES)[:SAMPLE_LINES]
    n_words = sum(not piece.isascii() and len(piece.split()) == 1 for piece in pieces)
    return n_words > 2 and _most(n_words, len(pieces))


def _inline(sample: list[str]) -> Layout:
    tokens = [token for line in sample for token in line.split(None, SAMPLE_LINES)[:SAMPLE_LINES]]

    def evidence(separator: str) -> tuple[int, int]:
        places = [token.rfind(separator) for token in tokens if separator in token[1:-1]]
        return len(places), sum(places)

    separator: Layout = "/" if evidence("/") >= evidence("_") else "_"
    return separator if _most(evidence(separator)[0], len(tokens)) else "words"


def _is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"' and not cell[1:-1].isspace()


def _most(part: int, whole: int) -> bool:
    return 2 * part > whole
