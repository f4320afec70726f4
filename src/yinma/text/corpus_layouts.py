"""Settling the layout of a corpus."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from yinma.errors import FormatError
from yinma.io.layout import (
    SAMPLE_LINES,
    TITLE_LINES,
    content_lines,
    is_quoted,
    most,
    sample_of,
    unquoted,
)
from yinma.io.text import Source, name_of
from yinma.text.conllu import is_conllu
from yinma.text.headings import column_roles
from yinma.text.tagsets import UNIVERSAL_OF_JIEBA, UNIVERSAL_TAGS


class Columns(NamedTuple):
    """A word on each line, with its tag in another column."""

    tabs: bool
    width: int = 2
    word: int = 0
    tag: int = 1

    def read(self, line: str) -> tuple[str, str] | None:
        """The word and the tag of a line, if it has these columns."""
        cells = _cells(line, self.tabs)
        if len(cells) != self.width:
            return None
        word, tag = cells[self.word], cells[self.tag]
        if not word or len(tag.split()) != 1:
            return None
        if tag.isalnum() and word[0] != '"':
            return word, tag
        if any(mark in word[1:-1] and mark in tag[1:-1] for mark in ("/" if self.tabs else "/_")):
            return None  # two tokens, such as the/D dog/N
        if is_quoted(word) and (is_quoted(tag) or '""' in word[1:-1]):
            return unquoted(word), unquoted(tag)
        return word, tag


#: "/" and "_" are word/TAG and word_TAG; "chunks" is word/TAG with the Penn Treebank's brackets.
Layout: TypeAlias = Columns | Literal["conllu", "trees", "chunks", "/", "_", "words"]

#: The place of a character in its word, alone or joined to the word's tag: B, b, M2, B-NN, NN_B.
POSITION_TAG = re.compile(r"([BMIES])[1-3]?(?:[-_](.+))?|(.+)[-_]([BMIES])", re.IGNORECASE)

_LOOKS_TAGGED = re.compile(r".+[/_](?:[A-Za-z$]{1,6}|[.,:])")
_TAG = re.compile(r"[A-Za-z][A-Za-z$-]{0,7}")
_CHUNK_TAG = re.compile(r"O|[BIES]-\S+")
_JOINT_TAG = re.compile(r"./(?:[BMIES]_\w+|\w+_[BMIES])", re.IGNORECASE)
_GLUED_POSITIONS = re.compile(r"(?:[^\x00-\x7f][BMIES]\s*){2,}")
_COMMA_SEPARATED = re.compile(r'[^\s,;]+(?:[,;]"?[A-Za-z$-]{1,8}"?)+[,;]?')
_TREE_LINE = re.compile(r"\s*(?:\(\s*)*\([A-Z.,:`'$#-][^\s()]*(?:\s*\(|\s*$|\s+[^\s()]+\))")
_CHUNK = re.compile(r"(?<!\S)\[[A-Z]*\s+\S+/")
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+))*"""
_ELEMENT = re.compile(rf"<(/?)([A-Za-z][\w:.-]*)({_ATTRIBUTES})\s*(/?)>(?:(.*)</\2>)?|<[?!].*>")
_TEXT_ELEMENTS = ("s", "seg", "sent", "sentence", "p", "title", "headline", "text")


def open_corpus(path: Source, encoding: str, expect_tags: bool) -> tuple[Layout, list[str]]:
    """A corpus's layout and its lines. Markup and headings are left as blank lines."""
    lines = content_lines(path, encoding)
    _remove_markup(lines)
    sample = sample_of(lines)
    if is_conllu(name_of(path), sample):
        return "conllu", lines
    if most(map(_TREE_LINE.match, sample)):
        return "trees", lines
    if headed := _headed_columns(lines, sample):
        return headed, lines
    try:
        return _columns(sample, expect_tags) or _inline(sample), lines
    except FormatError as error:
        raise error.at(name_of(path), 1) from None


def is_comment(line: str) -> bool:
    """Whether a line among columns is one such as `# id = 7`, and not the word # with its tag."""
    return line.startswith("# ") and "\t" not in line and bool(re.search("[:=]|[a-z]{3}", line))


def is_tagged_line(words: list[str]) -> bool:
    """Whether a line among plain words has tags. A short one such as `TCP/IP km/h` has not."""
    return (
        len(words) > 1
        and all(map(_LOOKS_TAGGED.fullmatch, words))
        and (len(words) > 2 or not "".join(words).isascii())
    )


def _remove_markup(lines: list[str]) -> None:
    """Remove SGML such as `<S ID=1>`, and the `-DOCSTART-` of CoNLL-2003. `<unk>` is a word."""
    marked = [at for at, line in enumerate(lines) if line[:1] in "<- \t" and line.strip()]
    elements = {at: found for at in marked if (found := _ELEMENT.fullmatch(lines[at].strip()))}
    closed = {found[2] for found in elements.values() if found[1]}
    for at, found in elements.items():
        _, name, attributes, is_empty, content = found.groups()
        if content is not None and "</" not in content:
            lines[at] = content if name.lower() in _TEXT_ELEMENTS else ""
        elif content is None and (name is None or name in closed or attributes or is_empty):
            lines[at] = ""
    for at in marked:
        if lines[at].startswith("-DOCSTART-"):
            lines[at] = ""


def _cells(line: str, tabs: bool) -> list[str]:
    return list(filter(None, map(str.strip, line.split("\t" if tabs else None, SAMPLE_LINES))))


def _headed_columns(lines: list[str], sample: list[str]) -> Columns | None:
    """The columns that a heading names. It is blanked, with any title above it."""
    for index, line in enumerate(lines[:TITLE_LINES]):
        roles = column_roles(_cells(line, "\t" in line))
        if roles and "tag" in roles:
            layout = Columns("\t" in line, len(roles), roles.index("word"), roles.index("tag"))
            if most(map(layout.read, sample)):
                lines[: index + 1] = [""] * (index + 1)
                return layout
    return None


def _columns(sample: list[str], expect_tags: bool) -> Columns | None:
    tabs = most("\t" in line.strip() for line in sample)
    sample = [line for line in sample if not is_comment(line)]
    pairs = list(map(Columns(tabs).read, sample))
    if not most(pairs):
        return _many_columns([_cells(line, tabs) for line in sample], tabs)
    words, tags = zip(*filter(None, pairs), strict=True)
    if len({*words}) > 2 and _are_known_tags_first(words, tags):
        return Columns(tabs, word=1, tag=0)
    are_latin = all(word.isascii() and word.isalpha() for word in words)
    if tabs and are_latin and not any(map(str.isascii, tags)) and len({*words}) < len({*tags}):
        raise FormatError(f"the tags, such as {words[0]!r}, come first", "Swap the columns.")
    tags_are_ascii = most(tag.isascii() and not tag.isdigit() for tag in tags) or all(
        len(word) == 1 and tag.isdigit() for word, tag in zip(words, tags, strict=True)
    )
    # A segmented corpus can have two words on each line too.
    tags_are_few = len(tags) == len(sample) > max(100, 10 * len(set(tags)))
    return Columns(tabs) if tags_are_ascii or tags_are_few or (expect_tags and tabs) else None


def _are_known_tags_first(first: Sequence[str], second: Sequence[str]) -> bool:
    if UNIVERSAL_TAGS.issuperset(first):
        return not most(map(str.isupper, second))
    # Single letters may be an HMM's symbols beside its states, unless the rest are many more.
    are_varied = most(len(cell) > 1 for cell in first) or len({*first}) < len({*second})
    return (
        are_varied
        and not most(map(str.isascii, second))
        and all(cell in UNIVERSAL_OF_JIEBA or POSITION_TAG.fullmatch(cell) for cell in first)
    )


def _many_columns(every_row: list[list[str]], tabs: bool) -> Columns | None:
    """The layout of rows that are equally long, with a column of tags. Lines of verse have none."""
    lengths = sorted(map(len, every_row))
    width = lengths[len(lengths) // 2] if lengths else 0
    rows = [row for row in every_row if len(row) == width]
    if width < 3 or 10 * len(rows) < 9 * len(every_row):
        return None
    columns = list(zip(*rows, strict=True))
    word = int(all(map(str.isdecimal, columns[0])))  # the words are numbered
    later = range(word + 1, width)
    chunks = [at for at in later if all(map(_CHUNK_TAG.fullmatch, columns[at]))]
    if len({*map(tuple, rows)}) < 3 and not chunks:
        return None
    is_latin = all(most(map(str.isascii, column)) for column in columns)
    tags = [at for at in later if at not in chunks and _holds_tags(columns[at], is_latin)]
    if most(len(cell) == 1 for cell in columns[word]):  # characters, then features, then the tag
        tags = [at for at in later if all(map(POSITION_TAG.fullmatch, columns[at]))] or tags
    if found := tags or chunks:
        return Columns(tabs, width, word, found[0])
    if tabs and len(rows) > 2 and _holds_tags(columns[word], is_latin):
        raise FormatError(
            f"the tags, such as {columns[word][0]!r}, come first", "Swap the columns."
        )
    return None


def _holds_tags(column: Sequence[str], is_latin: bool) -> bool:
    worded = [cell for cell in column if any(map(str.isalnum, cell))]  # not the tags , and .
    return (
        2 * len(worded) >= len(column)
        and most(map(_TAG.fullmatch, worded))
        and (not is_latin or most(map(str.isupper, worded)))
    )


def _inline(sample: list[str]) -> Layout:
    _refuse_other_layouts([*dict.fromkeys(map(str.strip, sample))])
    tokens = [token for line in sample for token in line.split(None, SAMPLE_LINES)[:SAMPLE_LINES]]
    if any(map(_CHUNK.search, sample)):
        inside = [token for token in tokens if not re.fullmatch(r"\[[A-Z]*|\]|=+", token)]
        if most("/" in token[1:-1] for token in inside):
            return "chunks"

    def evidence(separator: str) -> tuple[int, int]:
        places = [token.rfind(separator) for token in tokens if separator in token[1:-1]]
        return len(places), sum(places)

    is_slash = evidence("/") >= evidence("_") or most(map(_JOINT_TAG.fullmatch, tokens))
    separator: Literal["/", "_"] = "/" if is_slash else "_"
    return separator if most(separator in token[1:-1] for token in tokens) else "words"


def _refuse_other_layouts(lines: list[str]) -> None:
    """Refuse common layouts whose tags or marks would pass for parts of the text."""
    one_to_a_line = "Write each sentence on a line, with spaces between words."
    if most(map(_COMMA_SEPARATED.fullmatch, lines)):
        raise FormatError("this looks like CSV", "Put a tab between each word and its tag.")
    if most(map(_has_marks_between_words, lines)):
        raise FormatError("/ or | stands between the words", "Put only spaces there.")
    if most(line.startswith(('{"', '["', "['", "[(")) and line[-1] in "]}," for line in lines):
        raise FormatError("this looks like JSON or Python", one_to_a_line)
    if most(map(_GLUED_POSITIONS.fullmatch, lines)):
        raise FormatError(
            "each character runs into its tag", "Put a slash between them, as in 我/B."
        )
    if most(line[0] == "<" and "</" in line for line in lines):
        raise FormatError("this looks like XML", one_to_a_line)


def _has_marks_between_words(line: str) -> bool:
    """As in `我们/在/公园`, `我们/ 在/ 公园` or `我们 | 在 | 公园`."""
    pieces = re.split("[/|]", line, maxsplit=SAMPLE_LINES)[:SAMPLE_LINES]
    are_words = [not piece.isascii() and len(piece.split()) == 1 for piece in pieces]
    return sum(are_words) > 2 and most(are_words)
