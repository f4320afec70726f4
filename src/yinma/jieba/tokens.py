"""A segmenter's tokens, in the shapes that jieba's modes give."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import TypeAlias

from yinma.text.language import is_han

#: A word, its start and its end.
Token: TypeAlias = tuple[str, int, int]

TWO_SPACES = re.compile(r"\s\s")
_ONE_SPACE = re.compile("\r\n|.", re.DOTALL)


def parts_of(word: str, splits: Mapping[str, list[str]]) -> list[str]:
    """What comes out for a word: white space singly, and a deleted word in parts."""
    if word in splits:
        return [piece for part in splits[word] for piece in parts_of(part, splits)]
    return _ONE_SPACE.findall(word) if word.isspace() else [word]


def located(words: list[str], start: int = 0) -> list[Token]:
    """Words that follow one another from `start`, as tokens."""
    bounds = list(accumulate(map(len, words), initial=start))
    return list(zip(words, bounds, bounds[1:], strict=False))


def full_mode(tokens: list[Token], known: list[Token], length: int) -> list[str]:
    """The `known` words, and those of the text's own `tokens` that they do not cover."""
    covered = bytearray(length)
    for _, start, end in known:
        covered[start:end] = b"\1" * (end - start)
    found = known + [token for token in tokens if covered.find(0, token[1], token[2]) >= 0]
    return [word for word, _, _ in sorted(found, key=lambda token: token[1:])]


def without_new_words(words: list[str], known: list[Token]) -> Iterator[str]:
    """`words`, with each Chinese one that is not `known` in known parts or single characters."""
    ends_from: dict[int, list[int]] = {}
    for _, start, end in known:
        ends_from.setdefault(start, []).append(end)
    for word, start, end in located(words):
        at = start
        while at < end:
            fitting = (each for each in ends_from.get(at, ()) if each <= end)
            stop = max(fitting, default=at + 1) if is_han(word) else end
            yield word[at - start : stop - start]
            at = stop
