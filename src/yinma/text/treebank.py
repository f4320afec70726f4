"""The Penn Treebank's two formats: bracketed trees, and tagged words in bracketed chunks."""

import re
from collections.abc import Iterable, Iterator

from yinma.errors import FormatError, MissingTagsError

_TREE_TOKEN = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|(\()[^\s()]*|(\))|([^\s()]+)")
_CHUNK_MARK = re.compile(r"\[[A-Z]*|\]")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_AFTER_FULL_STOP = ("''", ")", "-RRB-")


def read_trees(lines: Iterable[str], name: str) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """The leaves of each tree with their tags, after the number of its first line."""
    sentence: list[tuple[str, str]] = []
    depth = first_line = 0
    for number, line in enumerate(lines, 1):
        if not depth and line.startswith(("*x*", "#")):  # a notice or a comment
            continue
        for tag, word, opening, closing, stray in _TREE_TOKEN.findall(line):
            if stray or (closing and not depth):
                raise FormatError(
                    f"{(stray or closing)[:60]!r} is no part of a tree",
                    "Write each word as (TAG word), inside balanced brackets.",
                ).at(name, number)
            first_line = first_line if depth else number
            depth += len(opening) - len(closing)
            if word and tag != "-NONE-":  # a trace is not a word
                sentence.append((_unescaped(word), tag))
            if not depth and sentence:
                yield first_line, sentence
                sentence = []
    if depth:
        raise FormatError("this tree is never closed", "Balance its brackets.").at(name, first_line)


def read_chunks(lines: list[str], name: str) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """The same for `.pos` files, where each chunk has a line and a sentence runs over several."""
    is_wrapped = all(
        line.split()[-1] == "]" and line.split().count("]") == 1 and line.lstrip()[0] == "["
        for line in lines
        if "]" in line.split()
    )
    # Where rules of = part the paragraphs, blank lines also stand inside sentences.
    has_rules = any(line.startswith("====") for line in lines)
    sentence: list[tuple[str, str]] = []
    first_line, has_ended = 1, False
    for number, line in enumerate(lines, 1):
        if line.startswith(("====", "*x*")) or not (line.strip() or has_rules):
            has_ended = True
            continue
        for token in line.split():
            if _CHUNK_MARK.fullmatch(token):
                continue
            word, _, tag = token.rpartition("/")
            if not word or not tag:
                problem = f"{token[:60]!r} is not word/TAG"
                raise MissingTagsError(problem, "Give every word a tag.").at(name, number)
            if has_ended and tag not in _AFTER_FULL_STOP:
                if sentence:
                    yield first_line, sentence
                sentence, first_line, has_ended = [], number, False
            sentence.append((_unescaped(word), tag))
            has_ended |= is_wrapped and tag == "."
        has_ended |= not is_wrapped
    if sentence:
        yield first_line, sentence


def _unescaped(word: str) -> str:
    return _ESCAPES.get(word) or word.replace("\\/", "/").replace("\\*", "*")
