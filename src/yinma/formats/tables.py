"""Observations as a table: a CSV or TSV file with a step on each row."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from yinma.errors import FormatError, YinmaError
from yinma.formats.numbers import decimal_mark, marks_that_fit, parse_number
from yinma.formats.observations import Notation, Steps
from yinma.formats.table_layouts import (
    Row,
    has_headings,
    is_comment,
    place_of,
    rows_of,
    table_layout,
)
from yinma.io.layout import MISSING_NUMBERS, content_lines
from yinma.io.text import Source, line_error, name_of

# "Total" marks a summary anywhere in a label. "Mean" or "All" does so only as the whole label.
_SUMMARY = re.compile(
    r".*?(?:\b(?:sub)?(?:totals?|totale|totaal|summe|insgesamt|gesamt\w*|итого|всего)\b"
    r"|[合总總小共累]\s*[计計]|总和|总数|平均|均值|汇总|합계)"
    r"|\W*(?:sum|somme|all|overall|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count|std)\W*$",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
# A spreadsheet runs such a cell. A sign alone, or before a plain number, is harmless.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*\Z))")


class Rows(NamedTuple):
    """One sequence of a table: its cell in the `by` column, its steps, and the line of each."""

    name: str | None
    steps: Steps
    lines: list[int]


class Table:
    """The chosen columns of a table.

    `steps` are the observations, and `lines` the number of the line on which each one's row begins.
    Rows of units and totals are not steps, and a warning names each. `sequences` shares the steps
    out by their cells in the column `by`, in order of first appearance. Among columns of numbers,
    `symbolic` gives the notation of those that hold symbols, by their place in `fields`.
    """

    def __init__(
        self,
        path: Source,
        notation: Notation,
        fields: Sequence[str],
        encoding: str,
        *,
        by: str | None = None,
        symbolic: Mapping[int, Notation] | None = None,
    ) -> None:
        if len(fields) > 1 and not notation.numeric:
            raise YinmaError(
                f"a step of symbols has one column, not {len(fields)}",
                "Give one --field, or to train on numbers a --family such as gaussian.",
            )
        self._symbolic = (symbolic or {}) if notation.numeric else {0: notation}
        named = [*fields, *([] if by is None else [by])]
        self.name = name_of(path)
        self._text = content_lines(path, encoding)
        while self._text and not self._text[-1].strip():
            self._text.pop()
        self._notation = notation
        self.layout = layout = table_layout(self._text, named, notation)
        if not layout.sample and not layout.headings:
            raise self._empty()
        with self._at(max(layout.lines_above + (not layout.headings), 1)):
            self._picked = [place_of(field, layout, has_headings(named)) for field in named]
        self._places, self._by = self._picked[: len(fields)], self._picked[len(fields) :]
        #: The fields' headings as the table spells them, or None.
        self.labels = layout.headings and [layout.headings[place] for place in self._places]
        self._others = [place for place in range(layout.width) if place not in self._places]
        self._left_out: set[int] = set()
        self.lines, columns = self._chosen_columns()
        if not self.lines:
            raise self._empty()
        self.decimal = notation.decimal or "."
        numeric = {at: columns[at] for at in range(len(fields)) if at not in self._symbolic}
        read = dict(zip(numeric, self._numbers(list(numeric.values())), strict=True))
        read |= {at: _symbols(own, columns[at]) for at, own in self._symbolic.items()}
        ordered = [read[at] for at in range(len(fields))]
        self.steps = ordered[0] if len(ordered) == 1 else list(zip(*ordered, strict=True))
        self.sequences = [Rows(None, self.steps, self.lines)]
        if by is not None:
            self.sequences = self._grouped(by, columns[-1])

    def _grouped(self, by: str, cells: list[str]) -> list[Rows]:
        groups = {name: Rows(name, [], []) for name in dict.fromkeys(cells)}
        for name, step, line in zip(cells, self.steps, self.lines, strict=True):
            if not name:
                raise line_error(
                    self.name, line, f"this row has no {by!r:.60}", "Name its sequence there."
                )
            groups[name].steps.append(step)
            groups[name].lines.append(line)
        return list(groups.values())

    def is_like(self, other: "Table") -> bool:
        """Whether the rows of both could stand under the same headings."""
        ours, theirs = (table.layout._replace(lines_above=0, sample=[]) for table in (self, other))
        return ours == theirs

    def with_columns(self, added: Mapping[str, Sequence[str]], headings: bool = True) -> str:
        """The table's rows, each followed by its step's cell of the `added` columns.

        Those run through the `sequences`, end to end.
        """
        layout, output = self.layout, io.StringIO()
        is_own = layout.separator != " " and layout.width > 1
        writer = csv.writer(
            output, delimiter=layout.separator if is_own else ",", lineterminator="\n"
        )
        if layout.headings and headings:
            names = [_unused(name, layout.headings) for name in added]
            writer.writerow([*layout.headings, *names])
        lines = (line for rows in self.sequences for line in rows.lines)
        cells_of = dict(zip(lines, zip(*map(_as_text, added.values()), strict=True), strict=True))
        writer.writerows(
            [*cells, *cells_of.get(number, [""] * len(added))]
            for number, cells in self._rows()
            if number in cells_of or number in self._left_out
        )
        return output.getvalue()

    def _rows(self) -> Iterator[Row]:
        """The rows under the headings, without comments or headings that are repeated."""
        separator, headings, begin, width, _ = self.layout
        with self._at(None):
            for number, cells in rows_of(self._text, separator, begin):
                if (
                    len(cells) == width and cells[0][:1].isalnum() and cells != headings
                ):  # most rows
                    yield number, cells
                elif len(cells) != width and not any(map(str.strip, cells)):
                    if width == 1:  # in a single column, a blank line is an empty cell
                        yield number, [""]
                elif (width > 1 and cells == headings) or (
                    is_comment(cells, width) and (self._notation.numeric or len(cells) != width)
                ):
                    continue
                elif len(cells) == width:
                    yield number, cells
                else:
                    raise line_error(
                        self.name,
                        number,
                        f"this row has {len(cells)} cells, and the table has {width} columns",
                        f"Correct or remove it. A cell with {separator!r} in it needs quotation "
                        "marks around it.",
                    )

    def _chosen_columns(self) -> tuple[list[int], list[list[str]]]:
        """The line of each step, and the cells of each chosen column."""
        pick = itemgetter(*self._picked)
        keys, is_dated = self._key_columns()
        # A sequence may be called Max, though the others' names have digits.
        numbering = [place for place in keys if place not in self._by]
        lines: list[int] = []
        picked, empty, last = [], set(), [""]
        names: set[str] = set()  # first cells that are known to begin an ordinary row
        like_totals: dict[int, str] = {}
        for number, cells in self._rows():
            if not (cells[0][:1].isdigit() or cells[0] in names) and self.layout.width > 1:
                place = next((at for at, cell in enumerate(cells) if cell.strip()), None)
                if place is None:
                    if is_dated:  # a row that lacks even its date is no step
                        continue
                    empty.add(number)
                elif _SUMMARY.match(cells[place]) and place in self._others:
                    if place in numbering:
                        self._leave_out(number, f"the row {cells[place]!r:.60} sums up others")
                        continue
                    like_totals[number] = cells[place]
                elif lines and place == 0:
                    names.add(cells[0])
                if not lines and place is not None and self._is_units(cells, keys):
                    self._leave_out(number, "the row under the headings holds no numbers")
                    continue
            lines.append(number)
            picked.append(pick(cells))
            if number not in empty:
                last = cells
        while lines and lines[-1] in empty:  # a spreadsheet's unused rows
            del lines[-1], picked[-1]
        if label := next(
            (last[at] for at in numbering if lines and _SUMMARY.match(last[at])), None
        ):
            like_totals = {lines[-1]: label}
        # A column of names may well hold "Total" or "Max", but not in its last rows only.
        n_totals = len(set(like_totals.values()))
        if 0 < n_totals < len(lines) and lines[-n_totals:] == list(like_totals):
            for number, label in like_totals.items():
                self._leave_out(number, f"the row {label!r:.60} sums up others")
            del lines[-n_totals:], picked[-n_totals:]
        n_columns = len(self._picked)
        columns = (
            [map(itemgetter(at), picked) for at in range(n_columns)]
            if n_columns > 1
            else [iter(picked)]
        )
        return lines, [list(map(str.strip, column)) for column in columns]

    def _key_columns(self) -> tuple[list[int], bool]:
        """The other columns that hold numbers or dates, and whether any column tells the time."""
        rows = [row for row in self.layout.sample if len(row) == self.layout.width]
        keys, is_dated = [], False
        for place in self._others:
            cells = [row[place] for row in rows if row[place]]
            digits = [cell for cell in cells if _DIGIT.search(cell)]
            if 2 * len(digits) >= len(cells) > 0:
                keys.append(place)
                numbers = [parse_number(cell) for cell in digits]
                is_dated |= all(a is None or b is None or a < b for a, b in pairwise(numbers))
        return keys, is_dated

    def _is_units(self, cells: list[str], keys: list[int]) -> bool:
        """Whether the first row has text, and no number, where the others have numbers."""
        numeric = keys + [at for n, at in enumerate(self._places) if n not in self._symbolic]
        texts = {cells[place].strip() for place in numeric} - {*self._notation.missing}
        return (
            bool(self.layout.headings and keys)
            and any(text.lower() not in MISSING_NUMBERS for text in texts)
            and not any(marks_that_fit(text) or text[:1].isdigit() for text in texts)
            and not any(_DIGIT.search(cells[place]) for place in keys[:1])
        )

    def _leave_out(self, line: int, reason: str) -> None:
        self._left_out.add(line)
        warnings.warn(f"{self.name}, line {line}: {reason}, so it is not a step.", stacklevel=1)

    def _numbers(self, columns: list[list[str]]) -> list[Steps]:
        if columns and not self._notation.decimal:
            missing = self._notation.missing
            chosen = [cell for column in columns for cell in column if cell not in missing]
            rows = [row for row in self.layout.sample if len(row) == self.layout.width]
            others = [row[place] for row in rows for place in self._others]
            with self._at(None):
                self.decimal = decimal_mark(chosen, others, self.layout.separator)
        numbers = [self._notation.numbers(cells, self.decimal) for cells in columns]
        for cells, column in zip(columns, numbers, strict=True):
            if None in column:
                step = column.index(None)
                raise self._not_a_number(cells[step]).at(self.name, self.lines[step])
        return numbers

    def _not_a_number(self, cell: str) -> FormatError:
        if marks_that_fit(cell):
            return FormatError(
                f"{cell[:60]!r} is not a number with the decimal mark {self.decimal!r}",
                "Write all the numbers in one way, and name their mark with --decimal.",
            )
        remedy = "Write numbers as in 1234.5, or name a missing value with --missing."
        if not self.layout.headings:
            remedy += " Choose a column by its heading if it has one."
        return FormatError(f"{cell[:60]!r} is not a finite number", remedy)

    @contextmanager
    def _at(self, line: int | None) -> Iterator[None]:
        try:
            yield
        except YinmaError as error:
            raise error.at(self.name, error.line or line) from None

    def _empty(self) -> FormatError:
        return line_error(self.name, 1, "the table is empty", "Write one step on each row.")


def _symbols(notation: Notation, cells: list[str]) -> Steps:
    symbols = notation.steps(cells)
    return [symbol if cell else None for cell, symbol in zip(cells, symbols, strict=True)]


def _as_text(cells: Sequence[str]) -> list[str]:
    """With an apostrophe before each cell that would pass for a formula."""
    marked = {cell: "'" + cell for cell in set(cells) if _FORMULA.match(cell)}
    return list(map(marked.get, cells, cells))


def _unused(name: str, headings: list[str]) -> str:
    taken = set(map(str.lower, headings))
    while name in taken:
        name = f"decoded_{name}"
    return name
