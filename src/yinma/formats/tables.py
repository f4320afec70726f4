"""Observations as a table: a CSV or TSV file is one sequence, with a step on each row."""

import csv
from collections.abc import Iterator, Sequence
from typing import Any

from yinma.errors import YinmaError
from yinma.formats.observations import Notation
from yinma.io.text import Source, line_error, name_of, read_lines


def has_headings(fields: Sequence[str]) -> bool:
    """Whether the columns are chosen by their headings, and not by their numbers."""
    return not all(map(str.isdecimal, fields))


def read_table(path: Source, notation: Notation, fields: Sequence[str], encoding: str) -> list[Any]:
    """The observations in some columns of a table. An empty cell is a missing one."""
    name = name_of(path)
    if len(fields) > 1 and not notation.numeric:
        raise YinmaError(f"a step of symbols has one column, not {len(fields)}. Give one --field.")
    places: list[int] = []
    steps: list[Any] = []
    width = 0
    for number, cells in _rows(list(read_lines(path, encoding=encoding)), name, fields):
        try:
            if cells and not width:
                width, places = len(cells), [_place(field, cells, fields) for field in fields]
                if has_headings(fields):
                    continue
            if not cells and width != 1:  # in a single column, a blank line is an empty cell
                continue
            cells = cells or [""]
            if len(cells) != width:
                raise YinmaError(
                    f"this row has {len(cells)} cells, and the first has {width}. Give every row "
                    "the same columns, with nothing above the headings."
                )
            step = [notation.cell(cells[place]) for place in places]
        except YinmaError as error:
            raise line_error(name, number, str(error)) from None
        steps.append(step if len(step) > 1 else step[0])
    if not steps:
        raise line_error(name, 1, "the table is empty. Write one step on each row.")
    return steps


def _rows(lines: list[str], name: str, fields: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. The first row shows what separates them."""
    first = next(filter(str.strip, lines), "")
    unquoted = "".join(first.split('"')[::2])
    otherwise = "," if has_headings(fields) else " "
    separator = next((each for each in "\t;," if each in unquoted), otherwise)
    trimmed = (line.strip() if separator == " " else line.strip(" ") for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise line_error(name, reader.line_num, f"{error}. Check the quotation marks.") from None


def _place(field: str, first_row: list[str], fields: Sequence[str]) -> int:
    if not has_headings(fields):
        if len(field) > 9 or not 1 <= int(field) <= len(first_row):
            raise YinmaError(f"there is no column {field:.60}. Give 1 to {len(first_row)}.")
        return int(field) - 1
    if (times := first_row.count(field)) != 1:
        raise YinmaError(
            f"{times or 'no'} columns have the heading {field!r:.60} in {first_row!r:.200}. Give "
            "--field a heading that stands there once, or in a table without headings a number."
        )
    return first_row.index(field)
