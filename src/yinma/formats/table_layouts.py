"""Settling the layout of a table: what separates its cells, and where its headings and rows are."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

from yinma import limits
from yinma.errors import FormatError, did_you_mean
from yinma.formats.numbers import marks_that_fit
from yinma.formats.observations import Notation
from yinma.io.layout import SAMPLE_LINES, most

#: The number of a row's first line, and its cells.
Row: TypeAlias = tuple[int, list[str]]

_SEPARATORS = "\t;,| "
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


class TableLayout(NamedTuple):
    """How a table is written."""

    separator: str
    headings: list[str] | None
    lines_above: int  # of titles, comments and headings
    width: int
    sample: list[list[str]]  # the first rows of data


def has_headings(fields: Sequence[str]) -> bool:
    """Whether the columns are chosen by their headings, and not by their numbers."""
    return not all(map(str.isdecimal, fields))


def rows_of(
    lines: Sequence[str], separator: str, begin: int = 0, strict: bool = True
) -> Iterator[Row]:
    """The rows from `lines[begin]` on, by RFC 4180. A cell may span lines."""
    csv.field_size_limit(limits.MAX_LINE_CHARACTERS)
    trim = str.strip if separator == " " else str.rstrip
    texts = (trim(line, " ") + "\n" for line in lines[begin:])
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=strict)
    number = begin + 1
    try:
        for cells in reader:
            yield number, cells
            number = begin + 1 + reader.line_num
    except csv.Error as csv_error:
        error = FormatError(f"this row cannot be read ({csv_error})", "Check its quotation marks.")
        error.line = number
        raise error from None


def is_comment(cells: list[str], width: int) -> bool:
    """Whether a row is a comment, and not data that begins with #1 or #N/A."""
    return cells[0].startswith("# " if len(cells) == width else ("#", "%", "//"))


def table_layout(lines: list[str], fields: Sequence[str], notation: Notation) -> TableLayout:
    """The layout under which the first lines are most like a table with these fields."""
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    begin, head = int(bool(hint)), lines[:SAMPLE_LINES]
    text = "".join(head)
    # The tab is also tried where there is none, for a table of one column.
    separators = dict.fromkeys([*filter(text.__contains__, _SEPARATORS), "\t"])
    candidates = []
    for separator in hint[1] if hint and hint[1] != '"' else separators:
        rows = [
            (number, list(map(str.strip, cells)))
            for number, cells in rows_of(head, separator, begin, strict=False)
            if any(map(str.strip, cells))
        ]
        layout = (
            _headed(rows, separator, fields[0], notation.numeric) if has_headings(fields) else None
        )
        if layout and layout.width > 1 and _fits(layout):
            return layout
        layout = layout or _bare(rows, separator, begin, head)
        candidates.append((_merit(layout, notation.decimal), layout))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def place_of(field: str, layout: TableLayout, by_heading: bool) -> int:
    """The index of the column with this heading or number."""
    if not by_heading:
        if len(field) > 9 or not 1 <= int(field) <= layout.width:
            raise FormatError(f"there is no column {field:.60}", f"Give 1 to {layout.width}.")
        return int(field) - 1
    headings = layout.headings or layout.sample[0]
    places = _places(field, headings)
    if len(places) != 1:
        raise FormatError(
            f"{len(places) or 'no'} columns have the heading {field!r:.60} in {headings!r:.200}",
            f"{'' if places else did_you_mean(field, headings)} Give --field a heading that stands "
            "there once, or in a table without headings a number.".lstrip(),
        )
    return places[0]


def _places(field: str, headings: list[str]) -> list[int]:
    """Where a heading stands: as it was given or, failing that, in another case or spacing."""

    def folded(text: str) -> str:
        return " ".join(normalize("NFKC", text).casefold().split())

    exact = [place for place, heading in enumerate(headings) if heading == field]
    wanted = folded(field)
    # NumPy writes a # before the headings.
    return exact or [
        place
        for place, heading in enumerate(headings)
        if wanted in (folded(heading), folded(heading.lstrip("#")))
    ]


def _headed(rows: list[Row], separator: str, field: str, numeric: bool) -> TableLayout | None:
    """The layout with the row that names a field. A title or a note may name it too."""
    found, is_settled = None, False
    for index, (number, cells) in enumerate(rows):
        # Once the data begin, a cell that reads like the heading is data too.
        if is_settled and (not numeric or any(map(marks_that_fit, cells))):
            break
        if _places(field, cells):
            if separator == " " and cells[0] == "#":
                cells = cells[1:]
            sample = [row for _, row in rows[index + 1 :] if not is_comment(row, len(cells))]
            last_line = number + "".join(cells).count("\n")
            layout = TableLayout(separator, cells, last_line, len(cells), sample)
            width = _usual_width(sample) or len(cells)
            # A separator may end the headings and not the rows, or the other way round.
            if not any(cells[width:]) and not any(any(row[len(cells) :]) for row in sample):
                layout = layout._replace(headings=(cells + [""] * width)[:width], width=width)
            if not found or _fits(layout):
                found = layout
                is_settled = _fits(layout) and (numeric or not is_comment(cells, width))
    return found


def _bare(rows: list[Row], separator: str, begin: int, lines: list[str]) -> TableLayout:
    """The layout without headings: the rows begin after any comments and titles."""
    width = _usual_width([cells for _, cells in rows if not is_comment(cells, len(cells))]) or 1
    has_numbers = any(map(marks_that_fit, rows[-1][1])) if rows else False
    skipped = 0
    for number, cells in rows:
        is_title = has_numbers and len(cells) != width and not marks_that_fit(cells[0])
        if not (is_comment(cells, width) or is_title):
            break
        skipped, begin = skipped + 1, number
    while skipped and begin < len(lines) and not lines[begin].strip():
        begin += 1
    sample = [cells for _, cells in rows[skipped:] if not is_comment(cells, width)]
    return TableLayout(separator, None, begin, width, sample)


def _merit(layout: TableLayout, decimal: str | None) -> tuple[float, ...]:
    fits = _fits(layout)
    is_split = layout.width > 1 and fits
    cells = [cell for row in layout.sample[:20] for cell in row if is_split]
    share_of_numbers = sum(bool(marks_that_fit(cell)) for cell in cells) / max(len(cells), 1)
    if layout.headings:
        return True, layout.width > 1, fits, 0, layout.separator == "\t"
    is_split = is_split and layout.separator != decimal
    return False, is_split, fits, share_of_numbers, layout.separator == "\t"


def _fits(layout: TableLayout) -> bool:
    return not layout.sample or most(len(row) == layout.width for row in layout.sample)


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest width in the later rows, since titles and notes come first."""
    widths = Counter(map(len, reversed(rows[len(rows) // 2 :])))
    return max(widths, key=lambda width: (widths[width], width), default=0)
