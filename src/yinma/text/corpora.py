"""Segmented and tagged corpora."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TypeAlias

from yinma.errors import MissingTagsError, YinmaError
from yinma.io.text import Source, line_error
from yinma.text import conllu
from yinma.text.layouts import Layout, is_header, is_tagged_line, open_corpus, two_columns
from yinma.text.tagsets import check_tag_set

Tagged: TypeAlias = list[tuple[str, str]]
NumberedLines: TypeAlias = Iterable[tuple[int, str]]

_LONGEST_MEAN_WORD = 12
_DAILY_ID = re.compile(r"\s*[0-9]{8}-[0-9]{2}-[0-9]{3}-[0-9]{3}(?:/m)?(?!\S)")
_GROUP_END = re.compile(r"([^\]]+/[A-Za-z0-9]+)((?:\]/?[A-Za-z]*)+)")
_TAGGED_LAYOUTS = "word/TAG, word_TAG, two columns or CoNLL-U"


def read_segmented(path: Source, *, encoding: str = "utf-8") -> list[list[str]]:
    """The sentences of a corpus as lists of words. A tagged corpus loses its tags."""
    name, layout, lines = open_corpus(path, encoding, expect_tags=False)
    if layout == "words":
        sentences = _plain_sentences(enumerate(lines, 1), name)
    elif layout == "conllu":
        sentences = [each.words for each in conllu.read_sentences(lines, name) if each.rows]
    else:
        tagged = [sentence for _, sentence in _tagged_sentences(lines, name, layout, "upos")]
        if layout in ("tabs", "spaces") and _marks_positions(tagged):
            sentences = list(map(_join_characters, tagged))
        else:
            sentences = [[word for word, _ in sentence] for sentence in tagged]
    if not sentences:
        raise _empty(name)
    return sentences


def read_tagged(
    path: Source,
    *,
    column: str = "upos",
    encoding: str = "utf-8",
    model_tags: Collection[str] | None = None,
) -> list[Tagged]:
    """The sentences of a corpus as lists of `(word, tag)`.

    `column` chooses between CoNLL-U's "upos" and "xpos". With `model_tags`, a corpus in another
    tag set is refused.
    """
    conllu.column_index(column)
    name, layout, lines = open_corpus(path, encoding, expect_tags=True)
    numbered = list(_tagged_sentences(lines, name, layout, column))
    if not numbered:
        raise _empty(name)
    sentences = [sentence for _, sentence in numbered]
    if model_tags is not None:
        try:
            check_tag_set((tag for sentence in sentences for _, tag in sentence), model_tags)
        except YinmaError as error:
            raise error.at(name, numbered[0][0]) from None
    return sentences


def _plain_sentences(lines: NumberedLines, name: str) -> list[list[str]]:
    sentences = []
    for number, line in lines:
        words = _without_id(line).split()
        if is_tagged_line(words) or ("_" in words and conllu.is_word_line(line)):
            raise _stray_line(name, number, line, "words without tags")
        if words:
            sentences.append(words)
    n_characters = sum(len(words[0]) for words in sentences)
    if n_characters > _LONGEST_MEAN_WORD * len(sentences) and max(map(len, sentences)) == 1:
        raise line_error(name, 1, "this text is not segmented. Put spaces between its words.")
    return sentences


def _tagged_sentences(
    lines: Iterable[str], name: str, layout: Layout, column: str
) -> Iterator[tuple[int, Tagged]]:
    """Each sentence, after the number of its first line."""
    if layout == "conllu":
        return _conllu_sentences(lines, name, column)
    if layout in ("tabs", "spaces"):
        return _column_sentences(enumerate(lines, 1), name, layout == "tabs")
    return _inline_sentences(enumerate(lines, 1), name, "/" if layout == "words" else layout)


def _conllu_sentences(lines: Iterable[str], name: str, column: str) -> Iterator[tuple[int, Tagged]]:
    index = conllu.column_index(column)
    for sentence in conllu.read_sentences(lines, name):
        tagged = []
        for word, (number, row) in zip(sentence.words, sentence.rows.items(), strict=True):
            if (tag := row[index].strip()) in ("_", ""):
                raise line_error(
                    name,
                    number,
                    f"{word[:60]!r} has no {column.upper()} tag. "
                    "Fill it in, or choose the other column with --column (in Python, column=).",
                )
            tagged.append((word, tag))
        if tagged:
            yield min(sentence.rows), tagged


def _column_sentences(lines: NumberedLines, name: str, tabs: bool) -> Iterator[tuple[int, Tagged]]:
    expected = f"a word, a {'tab' if tabs else 'space'} and a tag on each line"
    sentence: Tagged = []
    number = 0
    for number, line in lines:
        if not line.strip():
            if sentence:
                yield number - len(sentence), sentence
            sentence = []
        elif (row := two_columns(line, tabs)) is None:
            raise _stray_line(name, number, line, expected)
        elif number > 1 or not is_header(row):
            sentence.append(row)
    if sentence:
        yield number + 1 - len(sentence), sentence


def _inline_sentences(
    lines: NumberedLines, name: str, separator: str
) -> Iterator[tuple[int, Tagged]]:
    @cache  # a corpus repeats its tokens, so this saves both time and memory
    def split(token: str) -> tuple[str, str]:
        word, _, tag = token.rpartition(separator)
        if not word or not tag:
            raise MissingTagsError(
                f"{token[:60]!r} is not word{separator}TAG",
                f"Give every word a tag, in one layout throughout the file: {_TAGGED_LAYOUTS}.",
            )
        return word, tag

    for number, line in lines:
        tokens = _without_id(line).split()
        if separator == "/" and "]" in line:
            _remove_group_marks(tokens)
        try:
            sentence = list(map(split, tokens))
        except YinmaError as error:
            raise error.at(name, number) from None
        if sentence:
            yield number, sentence


def _remove_group_marks(tokens: list[str]) -> None:
    """Make `[中央/n 电视台/n]nt` plain, and leave brackets that are words or parts of words."""
    openings: list[int] = []
    for place, token in enumerate(tokens):
        end = _GROUP_END.fullmatch(token)
        word = (end[1] if end else token).rpartition("/")[0]
        if "]" not in word:
            openings += [place] * min(len(word) - len(word.lstrip("[")), len(word) - 1)
        if end and (openings or "]/" not in token):
            tokens[place] = end[1]
            for _ in range(min(end[2].count("]"), len(openings))):
                opening = openings.pop()
                tokens[opening] = tokens[opening][1:]


def _marks_positions(sentences: list[Tagged]) -> bool:
    """Whether these are single characters, tagged as the begin, middle or end of a word."""
    pairs = set(chain.from_iterable(sentences))
    tags = {tag for _, tag in pairs}
    return "B" in tags and tags <= set("BMIES") and all(len(word) == 1 for word, _ in pairs)


def _join_characters(sentence: Tagged) -> list[str]:
    return "".join(f" {each}" if tag in "BS" else each for each, tag in sentence).split()


def _without_id(line: str) -> str:
    leading_id = _DAILY_ID.match(line)
    return line[leading_id.end() :] if leading_id else line


def _stray_line(name: str, number: int, line: str, expected: str) -> YinmaError:
    return line_error(
        name,
        number,
        f"{line[:60]!r} is in another format than the rest of the file, which has {expected}. "
        "Correct or remove the line.",
    )


def _empty(name: str) -> YinmaError:
    return line_error(name, 1, "the corpus is empty. Give a file with at least one sentence.")
