"""CoNLL-U, the format of Universal Dependencies: https://universaldependencies.org/format.html."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TypeAlias

from yinma.errors import YinmaError
from yinma.io.layout import most
from yinma.io.text import line_error

# A word's start and end in its text, and its tag.
Word: TypeAlias = tuple[int, int, str | None]

COLUMNS = {"upos": 3, "xpos": 4}
N_COLUMNS = 10
_FORM = 1
_UNNUMBERED = "# sent_id = \n"
_RANGE_OR_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_STANDARD_COMMENT = re.compile(r"# ?(?:newdoc|newpar|[a-z_. ]+=)")
_NUMBERED = re.compile(r"[0-9]+(?:[-.][0-9]+)?\s")


@dataclass
class Sentence:
    """A sentence's lines as they were read, with the columns of its syntactic words.

    `rows` maps the number of each word's line to its columns. Comments, ranges such as 1-2 and
    empty nodes such as 8.1 are in `lines` only.
    """

    first_line: int
    lines: list[str] = field(default_factory=list)
    rows: dict[int, list[str]] = field(default_factory=dict)

    @property
    def words(self) -> list[str]:
        return [row[_FORM] for row in self.rows.values()]

    def with_tags(self, tags: Sequence[str], column: str) -> str:
        """The sentence's text with one column replaced and everything else untouched."""
        lines, index = self.lines.copy(), column_index(column)
        for (number, row), tag in zip(self.rows.items(), tags, strict=True):
            columns = [*row[:index], on_one_line(tag), *row[index + 1 :]]
            lines[number - self.first_line] = "\t".join(columns)
        return "\n".join(lines) + "\n"


def column_index(column: str) -> int:
    """Where a column of tags stands in a line."""
    if not isinstance(column, str) or column.lower() not in COLUMNS:
        raise YinmaError(f"column is {column!r}", "Give 'upos' or 'xpos'.")
    return COLUMNS[column.lower()]


def is_word_line(line: str) -> bool:
    """Whether a line is meant as a CoNLL-U word, even with wrong or missing columns."""
    return bool(_NUMBERED.match(line)) and (
        line.count("\t") == N_COLUMNS - 1 or line.split().count("_") > 1
    )


def is_standard_comment(line: str) -> bool:
    """Whether a line is a comment such as `# sent_id = 1`, and not text that begins with `#`."""
    return bool(_STANDARD_COMMENT.match(line))


def is_conllu(name: str, first_lines: Sequence[str]) -> bool:
    """Whether a file is CoNLL-U: by its name, or by most of its first lines."""
    if name.lower().endswith((".conllu", ".conllu.gz")):
        return True
    content = [line for line in first_lines if line.strip() and not line.startswith("#")]
    return most(map(is_word_line, content))


def read_sentences(lines: Iterable[str], name: str, first_line: int = 1) -> Iterator[Sentence]:
    """Group lines into sentences. Each line is in exactly one, which may have no words."""
    sentence = Sentence(first_line)
    for number, line in enumerate(lines, first_line):
        is_blank = not line.strip()
        columns = None if is_blank or line[0] == "#" else _word_columns(line, name, number)
        if columns and columns[0] == "1" and sentence.rows:  # the blank line was left out
            yield sentence
            sentence = Sentence(number)
        sentence.lines.append(line)
        if columns:
            sentence.rows[number] = columns
        if is_blank:
            yield sentence
            sentence = Sentence(number + 1)
    if sentence.lines:
        yield sentence


def new_sentence(text: str, words: Iterable[Word], column: str) -> Iterator[str]:
    """The lines of a sentence with these words, less any white space. No words give no lines.

    Its `sent_id` is left for `number_sentences`, since sentences are written on many threads.
    """
    index, number = column_index(column), 0
    for start, end, tag in words:
        if text[start:end].isspace():
            continue
        number += 1
        if number == 1:
            yield f"{_UNNUMBERED}# text = {on_one_line(text).strip()}\n"
        row = [str(number), on_one_line(text[start:end]), *"_" * (N_COLUMNS - 2)]
        row[index] = on_one_line(tag or "_")
        if text[end : end + 1].strip():
            row[-1] = "SpaceAfter=No"
        yield "\t".join(row) + "\n"
    if number:
        yield "\n"


def number_sentences(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Give the new sentences in these pieces of output their `sent_id`, counting from 1."""
    numbers = count(1)
    for piece in pieces:
        before, *sentences = piece.split(_UNNUMBERED.encode())
        yield before + b"".join(b"# sent_id = %d\n%b" % (next(numbers), each) for each in sentences)


def _word_columns(line: str, name: str, number: int) -> list[str] | None:
    columns = line.split("\t")
    if len(columns) < N_COLUMNS or "".join(columns[N_COLUMNS:]).strip():
        problem = f"has {len(columns)} tab-separated columns, and CoNLL-U has {N_COLUMNS}"
    elif _RANGE_OR_NODE.fullmatch(columns[0]):
        return None
    elif not columns[0].isdecimal():
        problem = "does not begin with a CoNLL-U word number such as 1, 1-2 or 8.1"
    elif not columns[_FORM].strip():
        problem = "has no word in its second column"
    else:
        return columns
    raise line_error(name, number, f"{line[:60]!r} {problem}", "Correct or remove the line.")


def on_one_line(text: str) -> str:
    """The text with a space for whatever could start a new column or line: there are no escapes."""
    return text if text.isprintable() else re.sub(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]", " ", text)
