"""Observations as text: one sequence to a line, with white space between its steps."""

import math
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias
from unicodedata import is_normalized, normalize

from yinma.errors import FormatError, YinmaError
from yinma.formats.numbers import any_number, parse_number, plain_numbers
from yinma.io.layout import content_lines
from yinma.io.text import Source, line_error, name_of
from yinma.text.corpora import read_tagged

#: One sequence: symbols, numbers or rows of numbers.
Steps: TypeAlias = list[Any]
Labelled: TypeAlias = list[tuple[Any, str]]

TABLE_HINT = "For a table with a step on each row, give --field with a column's heading or number."
# Nobody writes the second of two numbers with a leading zero.
_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+]?[0-9]+,0[0-9]+(?!\S)")
_NUMBER_REMEDY = (
    "Write steps such as 1.5 or 1.5,-2 with spaces between them, and NA for a missing value. "
    + TABLE_HINT
)


@dataclass(frozen=True)
class Notation:
    """How text spells steps.

    A step is a symbol, or with `numeric` a number, or several numbers joined by commas. With
    `characters`, each character is a step. `missing` are the spellings of a missing one, `symbols`
    are those of a model that exists already, and `decimal` is the decimal mark, if it is known.
    """

    numeric: bool = False
    characters: bool = False
    missing: tuple[str, ...] = ()
    symbols: tuple[Hashable, ...] = ()
    decimal: str | None = None

    def sequence(self, line: str) -> Steps:
        """The observations on one line. Single letters need no spaces, and phrases need tabs."""
        if self._is_plain and is_normalized("NFC", line):
            return line.split()
        if self.characters or (self._letters and self._letters.issuperset(line)):
            return self.steps(list(line))
        if self._phrases and ("\t" in line or line.strip() in self._phrases):
            return self.steps(list(filter(None, map(str.strip, line.split("\t")))))
        if self.numeric:
            self._refuse_spreadsheet_row(line)
        tokens = line.split()
        if len(tokens) == 1 and self._letters.issuperset(tokens[0]):
            tokens = list(tokens[0])
        return self.steps(tokens)

    def steps(self, tokens: list[str]) -> Steps:
        """The observations that `tokens` spell."""
        if self.numeric:
            return self._rows(tokens)
        if self._is_verbatim and is_normalized("NFC", "".join(tokens)):
            return tokens
        known = self._spellings
        return [known[each] if each in known else self._symbol(each) for each in tokens]

    def numbers(self, texts: Sequence[str], decimal: str) -> list[float | None]:
        """The number that each text spells: NaN for a missing one, and None for anything else."""
        numbers: list[Any] | None = plain_numbers(texts, decimal, self.missing)
        if numbers is None:
            numbers = [math.nan if x in self.missing else parse_number(x, decimal) for x in texts]
        if fill_values := self._fill_values:
            return [math.nan if number in fill_values else number for number in numbers]
        return numbers

    def _rows(self, tokens: list[str]) -> Steps:
        if self.decimal == "," or "," not in "".join(tokens):
            return self._checked_numbers(tokens)
        rows = [token.split(",") for token in tokens]
        width = max(map(len, rows))
        for token, row in zip(tokens, rows, strict=True):
            if len(row) == width and all(row):
                continue
            if len(row) == 1 and math.isnan(self._checked_numbers(row)[0]):
                row *= width
            if len(row) != width or not all(row):
                raise FormatError(
                    f"the step {token[:60]!r} has {sum(map(bool, row))} of {width} columns",
                    "Put commas between the columns of a step, and spaces between steps. "
                    "For decimal commas, give `--decimal ,`.",
                )
        numbers = self._checked_numbers(list(chain.from_iterable(rows)))
        return [numbers[begin : begin + width] for begin in range(0, len(numbers), width)]

    def _checked_numbers(self, texts: list[str]) -> Steps:
        numbers = self.numbers(texts, self.decimal or ".")
        if None in numbers:
            text = texts[numbers.index(None)]
            raise FormatError(f"{text[:60]!r} is not a finite number", _NUMBER_REMEDY)
        return numbers

    def _symbol(self, token: str) -> Hashable:
        """The symbol for a token that is not spelt as the model spells it, such as 2.0 for 2."""
        if self._numbered and (number := any_number(token)) in self._numbered:
            return self._numbered[number]
        token = normalize("NFC", token)
        return self._spellings.get(token, token)

    def _refuse_spreadsheet_row(self, line: str) -> None:
        """Refuse numbers that splitting would lose or misread."""
        if "\t\t" in f"\t{line.rstrip()}":
            raise FormatError("a cell between tabs is empty", f"Write NA in it. {TABLE_HINT}")
        if "," in line and not self.decimal and (found := _DECIMAL_COMMA.search(line)):
            raise FormatError(
                f"{found[0][:60]!r} looks like one number, but a comma separates a step's columns",
                "For decimal commas, give `--decimal ,`.",
            )

    @cached_property
    def _spellings(self) -> dict[str, Hashable]:
        composed = {normalize("NFC", str(each)): each for each in self.symbols}
        return composed | {str(each): each for each in self.symbols} | dict.fromkeys(self.missing)

    @cached_property
    def _fill_values(self) -> frozenset[float]:
        """The numbers that stand for a missing value, so that -999 also matches -999.0."""
        return frozenset(each for each in map(any_number, self.missing) if each is not None)

    @cached_property
    def _numbered(self) -> dict[float | None, Hashable]:
        """The symbols by their value, if they are all numbers, and None for each fill value."""
        are_numbers = all(any_number(str(each)) is not None for each in self.symbols)
        numbered = {any_number(str(each)): each for each in self.symbols} if are_numbers else {}
        return numbered | dict.fromkeys(self._fill_values)

    @cached_property
    def _is_verbatim(self) -> bool:
        return not self._numbered and all(key == each for key, each in self._spellings.items())

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the steps of a line are just its words."""
        return self._is_verbatim and not (
            self.numeric or self.characters or self._letters or self._phrases
        )

    @cached_property
    def _phrases(self) -> frozenset[str]:
        return frozenset(each for each in map(str, self.symbols) if len(each.split()) > 1)

    @cached_property
    def _letters(self) -> frozenset[str]:
        # "12" is more likely a wrong symbol than two right ones.
        if self.symbols and all(
            isinstance(each, str) and len(each) == 1 and not each.isdigit() for each in self.symbols
        ):
            return frozenset(each for each in self._spellings if len(each) == 1)
        return frozenset()


def notation_for(
    symbols: Iterable[Hashable] | None,
    *,
    characters: bool = False,
    missing: Iterable[str] = (),
    decimal: str | None = None,
) -> Notation:
    """The notation for a model with these symbols, or with None for a model of numbers."""
    return Notation(symbols is None, characters, tuple(missing), tuple(symbols or ()), decimal)


def read_sequences(path: Source, notation: Notation, encoding: str) -> dict[int, Steps]:
    """The sequences of a file, by their line's number. There must be at least one."""
    name, sequences = name_of(path), {}
    for number, line in enumerate(content_lines(path, encoding), 1):
        try:
            if line and not line.isspace():
                sequences[number] = notation.sequence(line)
        except YinmaError as error:
            raise error.at(name, number) from None
    if not sequences:
        raise line_error(name, 1, "the file is empty", "Write one sequence on each line.")
    if (len(sequences) > 2 or notation.numeric) and max(map(len, sequences.values())) == 1:
        characters = "" if notation.numeric else ", or give --characters"
        raise line_error(
            name,
            1,
            "every line has a single step, which shows no transition",
            f"Write each sequence on one line with spaces between its steps{characters}. "
            + TABLE_HINT,
        )
    return sequences


def read_labelled(
    path: Source,
    notation: Notation,
    encoding: str,
    column: str = "upos",
    states: Collection[str] | None = None,
) -> list[Labelled]:
    """A tagged corpus as sequences of `(observation, state)`, in a model's `states` if given."""
    sentences = read_tagged(
        path, column=column, encoding=encoding, model_tags=states, join_characters=False
    )
    labelled = []
    for number, sentence in enumerate(sentences, 1):
        try:
            steps = notation.steps([word for word, _ in sentence])
        except YinmaError as error:
            raise error.at(f"{name_of(path)}, sequence {number}") from None
        labelled.append([(step, tag) for step, (_, tag) in zip(steps, sentence, strict=True)])
    return labelled


def unzip(labelled: list[Labelled]) -> tuple[list[Steps], list[list[str]]]:
    """The observations and the states of labelled sequences."""
    return (
        [[step for step, _ in sequence] for sequence in labelled],
        [[state for _, state in sequence] for sequence in labelled],
    )
