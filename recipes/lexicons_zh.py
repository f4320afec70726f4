"""The open Chinese word lists. This imports nothing of yinma's, so characters.py can use it."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CEDICT_ENTRY = re.compile(r"(\S+) (\S+) \[(.*?)\] (/.*/)")


class CedictEntry(NamedTuple):
    traditional: str
    simplified: str
    pinyin: str  # with a capital for a name
    glosses: str  # between slashes


def rows(data: Path, name: str) -> Iterator[str]:
    with gzip.open(data / f"open/lexicons/{name}.txt.gz", "rt", encoding="utf-8") as lines:
        yield from map(str.strip, lines)


def cedict_entries(data: Path) -> Iterator[CedictEntry]:
    entries = (CEDICT_ENTRY.match(row) for row in rows(data, "cc-cedict") if row[:1] != "#")
    return (CedictEntry(*entry.groups()) for entry in entries if entry)


def jieba_entries(data: Path) -> Iterator[tuple[str, int, str]]:
    """Each word with its count and its tag."""
    return ((word, int(count), tag) for word, count, tag in map(str.split, rows(data, "jieba")))


def headwords(data: Path, name: str) -> list[str]:
    """The words of a list whose first column has them."""
    return [row.split("\t")[0] for row in rows(data, name) if row]
