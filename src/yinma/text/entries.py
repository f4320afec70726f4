"""Word lists as callers give them: a file, a list or a mapping."""

import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import NamedTuple, TypeAlias

from yinma.checks import as_list, short_repr
from yinma.errors import EncodingError, YinmaError
from yinma.io.text import PathLike

LONGEST_WORD = 255

#: A word list's file; words; `(word, count, tag)` in which either may be left out; or a
#: mapping from words to counts or tags.
Words: TypeAlias = (
    PathLike | Iterable[str | tuple[str | int | None, ...]] | Mapping[str, int | str | None]
)


class WordList(NamedTuple):
    """Words with their counts, and the tags of those that have one."""

    words: list[str]
    counts: list[int | None]
    tags: dict[str, str]


def entries_of(name: str, given: Words) -> Iterator[tuple[str, int | None, str | None]]:
    """Each word without the white space around it, with its count and tag if it has them."""
    entries: Iterable[object]
    if isinstance(given, str | os.PathLike):
        name, entries = os.fspath(given), _read(given)
    elif isinstance(given, Mapping):
        entries = given.items()
    else:
        entries = as_list(name, given, "a list of words, or the path of one")
    for place, entry in enumerate(entries):
        word, count, tag = (entry, None, None) if isinstance(entry, str) else _fields(name, entry)
        word = word.strip()
        if not 0 < len(word) <= LONGEST_WORD:
            raise YinmaError(
                f"entry {place} of {name} (counting from 0) is {short_repr(entry)}",
                f"Give words of 1 to {LONGEST_WORD} characters, not counting space around them.",
            )
        yield word, count, tag


def word_list(name: str, given: Words) -> WordList:
    """The same in columns. A word's last tag counts."""
    words, counts, tags = found = WordList([], [], {})
    for word, count, tag in entries_of(name, given):
        words.append(word)
        counts.append(count)
        if tag:
            tags[word] = tag
    return found


def _read(path: PathLike) -> Iterator[object]:
    from yinma.text.wordlists import read_words  # its patterns take a while to compile

    try:
        yield from read_words(path)
    except EncodingError as error:
        error.remedy = 'Give its entries, as yinma.text.wordlists.read_words(path, encoding="gbk").'
        raise


def _fields(name: str, entry: object) -> tuple[str, int | None, str | None]:
    match entry:
        case (str(word), None | int() | Integral() as count, None | str() as tag):
            return word, None if count is None else int(count), tag
        case (str(word), int() | Integral() as count):
            return word, int(count), None
        case (str(word), None | str() as tag):
            return word, None, tag
    raise YinmaError(
        f"{name} holds {short_repr(entry)}",
        "Give a word, or a tuple of a word with its count, its tag or both.",
    )
