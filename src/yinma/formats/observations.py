"""Observations as text: one sequence to a line, with white space between its steps."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from yinma.errors import YinmaError
from yinma.io.text import Source, line_error, name_of, read_lines
from yinma.text.corpora import read_tagged

_MISSING_NUMBERS = ("?", "na", "nan", "none", "null", "n/a", "#n/a")
# Nobody writes the second of two numbers with a leading zero.
_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+]?[0-9]+,0[0-9]+(?!\S)")
TABLE_HINT = "For a table with a step on each row, give --field with a column's heading or number."
_NUMBER_REMEDY = (
    "Write steps such as 1.5 or 1.5,-2 with spaces between them, and NA for a missing value. "
    + TABLE_HINT
)


@dataclass(frozen=True)
class Notation:
    """How a line spells its steps.

    A step is a symbol, or with `numeric` a number, or several numbers joined by commas. With
    `characters`, each character is a step. `missing` spells a missing one, and `symbols` maps
    spellings to symbols that are not strings.
    """

    numeric: bool = False
    characters: bool = False
    missing: str | None = None
    symbols: Mapping[str, Any] = field(default_factory=dict)

    def sequence(self, line: str) -> list[Any]:
        """The observations on one line."""
        if self.numeric:
            _refuse_spreadsheet_row(line)
        return self.steps(list(line) if self.characters else line.split())

    def cell(self, text: str) -> Any:
        """The number or symbol in one cell of a table."""
        if self.numeric:
            remedy = "Write numbers as in 1234.5, and choose a column by its heading if it has one."
            return self._number(text or "NA", remedy)
        return self.steps([text])[0] if text else None

    def steps(self, tokens: list[str]) -> list[Any]:
        """The observations that `tokens` spell."""
        if self.numeric:
            return self._numbers(tokens)
        if not self.symbols and self.missing is None:
            return tokens
        return [None if each == self.missing else self.symbols.get(each, each) for each in tokens]

    def _numbers(self, tokens: list[str]) -> list[Any]:
        rows = [[self._number(each) for each in token.split(",")] for token in tokens]
        width = max(map(len, rows), default=1)
        for token, row in zip(tokens, rows, strict=True):
            if len(row) == 1 and math.isnan(row[0]):
                row *= width
            if len(row) != width:
                raise YinmaError(
                    f"the step {token[:60]!r} has {len(row)} of {width} columns. Put commas "
                    "between the columns of a step, and spaces between steps."
                )
        return rows if width > 1 else [row[0] for row in rows]

    def _number(self, token: str, remedy: str = _NUMBER_REMEDY) -> float:
        if token == self.missing or token.lower() in _MISSING_NUMBERS:
            return math.nan
        try:
            number = float(token)
        except ValueError:
            number = math.inf
        if math.isinf(number):
            raise YinmaError(f"{token[:60]!r} is not a finite number. {remedy}")
        return number


def _refuse_spreadsheet_row(line: str) -> None:
    """Refuse numbers that splitting would lose or misread."""
    if "\t\t" in f"\t{line.rstrip()}":
        raise YinmaError(f"a cell between tabs is empty. Write NA in it. {TABLE_HINT}")
    if "," in line and (found := _DECIMAL_COMMA.search(line)):
        raise YinmaError(
            f"{found[0][:60]!r} looks like one number, but a comma separates the columns of a "
            "step. Write numbers as in 1234.5."
        )


def notation_for(
    symbols: tuple[Any, ...] | None, *, characters: bool = False, missing: str | None = None
) -> Notation:
    """The notation for a model with these symbols, or with None for a model of numbers."""
    spellings = {str(each): each for each in symbols or () if not isinstance(each, str)}
    return Notation(symbols is None, characters, missing, spellings)


def read_sequences(path: Source, notation: Notation, encoding: str) -> list[list[Any]]:
    """The sequences on a file's lines, of which there must be at least one."""
    sequences = []
    for number, line in enumerate(read_lines(path, encoding=encoding), 1):
        try:
            steps = notation.sequence(line.removeprefix("\ufeff")) if line.strip() else []
        except YinmaError as error:
            raise line_error(name_of(path), number, str(error)) from None
        if steps:
            sequences.append(steps)
    if not sequences:
        raise line_error(name_of(path), 1, "the file is empty. Write one sequence on each line.")
    if (len(sequences) > 2 or notation.numeric) and max(map(len, sequences)) == 1:
        characters = "" if notation.numeric else ", or give --characters"
        raise line_error(
            name_of(path),
            1,
            "every line has a single step, which shows no transition. Write each sequence on one "
            f"line with spaces between its steps{characters}. {TABLE_HINT}",
        )
    return sequences


def read_labelled(path: Source, notation: Notation, **options: Any) -> list[list[tuple[Any, str]]]:
    """A tagged corpus as sequences of `(observation, state)`. The options are `read_tagged`'s."""
    labelled = []
    for number, sentence in enumerate(read_tagged(path, **options), 1):
        try:
            steps = notation.steps([word for word, _ in sentence])
        except YinmaError as error:
            raise YinmaError(f"{name_of(path)}, sequence {number}: {error}") from None
        labelled.append([(step, tag) for step, (_, tag) in zip(steps, sentence, strict=True)])
    return labelled


def unzip(labelled: list[list[tuple[Any, Any]]]) -> tuple[list[list[Any]], list[list[Any]]]:
    """The observations and the states of labelled sequences."""
    return (
        [[step for step, _ in sequence] for sequence in labelled],
        [[state for _, state in sequence] for sequence in labelled],
    )
