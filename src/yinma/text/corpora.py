"""Segmented and tagged corpora."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain, pairwise
from typing import TypeAlias

from yinma.errors import FormatError, MissingTagsError, YinmaError
from yinma.io.layout import most
from yinma.io.text import Source, line_error, name_of
from yinma.text import conllu, treebank
from yinma.text.corpus_layouts import (
    POSITION_TAG,
    Columns,
    Layout,
    is_comment,
    is_tagged_line,
    open_corpus,
)
from yinma.text.tagsets import check_tag_set

Tagged: TypeAlias = list[tuple[str, str]]
NumberedLines: TypeAlias = Iterable[tuple[int, str]]

_LONGEST_MEAN_WORD = 12
# No language has this many words in a row that are all single characters.
_MOST_SINGLE_CHARACTERS = 200
_DAILY_ID = re.compile(r"\s*[0-9]{8}-[0-9]{2}-[0-9]{3}-[0-9]{3}(?:/m)?(?!\S)")
_GROUP_END = re.compile(r"([^\]]+/[A-Za-z0-9]+)((?:\]/?[A-Za-z]*)+)")
_TAGGED_LAYOUTS = "word/TAG, word_TAG, columns, trees or CoNLL-U"


def read_segmented(path: Source, *, encoding: str = "utf-8") -> list[list[str]]:
    """Read a corpus as sentences of words.

    Parameters
    ----------
    path : str, path or binary file
        A sentence on each line with spaces between its words, characters tagged B, M, E and S, or
        any corpus that `read_tagged` takes. A name that ends in `.gz` is unpacked.
    encoding : str
        The file's encoding.

    Returns
    -------
    list of list of str
        The words of each sentence, without any tags.

    Raises
    ------
    FormatError
        If the corpus is empty or not segmented, or a line has another layout than the rest.
    EncodingError
        If the file is in another encoding.

    Examples
    --------
    >>> import io
    >>> read_segmented(io.BytesIO("我们 喝 绿茶\\n".encode()))
    [['我们', '喝', '绿茶']]
    >>> read_segmented(io.BytesIO("我/B 们/E 喝/S 绿/B 茶/E\\n".encode()))
    [['我们', '喝', '绿茶']]
    """
    name = name_of(path)
    layout, lines = open_corpus(path, encoding, expect_tags=False)
    if layout == "words":
        sentences = _plain_sentences(enumerate(lines, 1), name)
    elif layout == "conllu":
        sentences = [each.words for each in conllu.read_sentences(lines, name) if each.rows]
    else:
        tagged = [sentence for _, sentence in _tagged_sentences(lines, name, layout, "upos")]
        if positions := _positions(tagged):
            tagged = [_join_characters(sentence, positions) for sentence in tagged]
        else:
            _refuse_characters(tagged, name)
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
    join_characters: bool = True,
) -> list[Tagged]:
    """Read a corpus as sentences of tagged words.

    Parameters
    ----------
    path : str, path or binary file
        `word/TAG`, `word_TAG`, a word on each line with its tag in another column, the Penn
        Treebank's trees or chunks, or CoNLL-U. A name that ends in `.gz` is unpacked.
    column : {"upos", "xpos"}
        The column of CoNLL-U that holds the tags.
    encoding : str
        The file's encoding.
    model_tags : collection of str, optional
        A model's tag set. A corpus in another one is refused.
    join_characters : bool
        Whether characters with tags such as `B-NN` and `E-NN` become a word with the tag `NN`.

    Returns
    -------
    list of list of (str, str)
        Each sentence's `(word, tag)` pairs.

    Raises
    ------
    FormatError
        If the corpus is empty, a word has no tag, or a line has another layout than the rest.
    EncodingError
        If the file is in another encoding.
    YinmaError
        If the tags are not `model_tags`.

    Examples
    --------
    >>> import io
    >>> read_tagged(io.BytesIO(b"Birds/NNS sing/VBP\\n"))
    [[('Birds', 'NNS'), ('sing', 'VBP')]]
    >>> read_tagged(io.BytesIO(b"(S (NP (NNS Birds)) (VP (VBP sing)))\\n"))
    [[('Birds', 'NNS'), ('sing', 'VBP')]]
    """
    conllu.column_index(column)
    name = name_of(path)
    layout, lines = open_corpus(path, encoding, expect_tags=True)
    numbered = list(_tagged_sentences(lines, name, layout, column))
    if not numbered:
        raise _empty(name)
    sentences = [sentence for _, sentence in numbered]
    positions = _positions(sentences) if join_characters else None
    # With B, M, E and S alone, the positions are the tags. So they are for a model that has them.
    if (
        positions
        and all(tag for _, tag in positions.values())
        and positions.keys().isdisjoint(model_tags or ())
    ):
        sentences = [_join_characters(sentence, positions) for sentence in sentences]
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
        raise line_error(name, 1, "this text is not segmented", "Put spaces between its words.")
    return sentences


def _tagged_sentences(
    lines: list[str], name: str, layout: Layout, column: str
) -> Iterator[tuple[int, Tagged]]:
    """Each sentence, after the number of its first line."""
    if layout == "conllu":
        return _conllu_sentences(lines, name, column)
    if isinstance(layout, Columns):
        return _column_sentences(enumerate(lines, 1), name, layout)
    if layout == "trees":
        return treebank.read_trees(lines, name)
    if layout == "chunks":
        return treebank.read_chunks(lines, name)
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
                    f"{word[:60]!r} has no {column.upper()} tag",
                    "Fill it in, or choose the other column with --column (in Python, column=).",
                )
            tagged.append((word, tag))
        if tagged:
            yield min(sentence.rows), tagged


def _column_sentences(
    lines: NumberedLines, name: str, layout: Columns
) -> Iterator[tuple[int, Tagged]]:
    expected = f"{layout.width} columns with {'tabs' if layout.tabs else 'spaces'} between them"
    read = cache(layout.read)  # a corpus repeats its lines
    sentence: Tagged = []
    number = 0
    for number, line in lines:
        if not line.strip() or (line[0] == "#" and is_comment(line)):
            if sentence:
                yield number - len(sentence), sentence
            sentence = []
        elif (row := read(line)) is None:
            raise _stray_line(name, number, line, expected)
        else:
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


def _positions(sentences: list[Tagged]) -> dict[str, tuple[str, str]] | None:
    """If these are characters tagged by their place in a word, each tag's place and word tag."""
    positions: dict[str, tuple[str, str]] = {}
    for _, tag in chain.from_iterable(sentences):
        if tag not in positions:
            if not (found := POSITION_TAG.fullmatch(tag)):
                return None
            positions[tag] = (found[1] or found[4]).upper(), found[2] or found[3] or ""
    places = [positions[tag][0] for sentence in sentences for _, tag in sentence]
    # b, m, e and s are parts of speech too, but those do not follow each other in this order.
    is_ordered = most(
        before in "BMI" for before, place in pairwise(["E", *places]) if place in "MIE"
    )
    # Some corpora keep a run of digits or Latin letters as one token.
    are_characters = most(len(word) == 1 for sentence in sentences for word, _ in sentence)
    return positions if is_ordered and are_characters else None


def _join_characters(sentence: Tagged, positions: dict[str, tuple[str, str]]) -> Tagged:
    words: Tagged = []
    before = "E"
    for character, tag in sentence:
        place, word_tag = positions[tag]
        # B2 is the second character of a word.
        if before in "ES" or (place in "BS" and not tag[1:2].isdigit()):
            words.append((character, word_tag))
        else:
            words[-1] = words[-1][0] + character, words[-1][1]
        before = place
    return words


def _refuse_characters(sentences: list[Tagged], name: str) -> None:
    """Refuse tagged characters whose tags do not show the words, as in a corpus of names."""
    if not all(len(word) == 1 for sentence in sentences for word, _ in sentence):
        return
    tags = [tag for sentence in sentences for _, tag in sentence]
    if len(tags) > _MOST_SINGLE_CHARACTERS or any(
        tag[:2] in ("B-", "B_") or tag.isdigit() for tag in tags
    ):
        raise line_error(
            name,
            1,
            "every token is one character, and the tags do not show where all the words begin",
            "Tag the characters B, M, E and S, or put spaces between the words.",
        )


def _without_id(line: str) -> str:
    leading_id = _DAILY_ID.match(line)
    return line[leading_id.end() :] if leading_id else line


def _stray_line(name: str, number: int, line: str, expected: str) -> FormatError:
    return line_error(
        name,
        number,
        f"{line[:60]!r} is in another format than the rest of the file, which has {expected}",
        "Correct or remove the line.",
    )


def _empty(name: str) -> FormatError:
    return line_error(name, 1, "the corpus is empty", "Give a file with at least one sentence.")
