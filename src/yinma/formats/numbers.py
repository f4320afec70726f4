"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from yinma.errors import FormatError
from yinma.io.layout import MISSING_NUMBERS, SAMPLE_LINES, sample_of

_USUAL_GAPS = frozenset(["", ".", "?", "NA", "#N/A"])
_TYPOGRAPHIC = str.maketrans("−–－＋．，", "---+.,")


def _grouped(decimal: str, other: str) -> re.Pattern[str]:
    """Numbers with this decimal mark, and perhaps thousands (or Indian lakhs) set apart."""
    gap = f"[{other} '’\xa0\u2009\u202f]"
    whole = rf"[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)|\d*"
    return re.compile(rf"[-+]?(?=.?\d)(?:{whole})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?")


_NUMBERS = {".": _grouped(".", ","), ",": _grouped(",", ".")}
_NOT_OF_THE_VALUE = {mark: re.compile(rf"[^-+\deE{mark}]") for mark in _NUMBERS}


def marks_that_fit(text: str) -> list[str]:
    """The decimal marks under which `text` is a number: none, one, or for 7 and 1,100 both."""
    text = text.translate(_TYPOGRAPHIC)
    return [mark for mark, number in _NUMBERS.items() if number.fullmatch(text)]


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The finite number that `text` spells, NaN for a missing one, or None if it is neither."""
    if text.lower() in MISSING_NUMBERS:
        return math.nan
    text = text.translate(_TYPOGRAPHIC)
    if _NUMBERS[decimal].fullmatch(text):
        with suppress(ValueError):
            number = float(_NOT_OF_THE_VALUE[decimal].sub("", text).replace(",", "."))
            return number if math.isfinite(number) else None
    return None


def any_number(text: str) -> float | None:
    """The number that a symbol or a fill value spells with either decimal mark, if any."""
    marks = marks_that_fit(text)
    return parse_number(text, marks[0]) if marks else None


def plain_numbers(
    texts: Sequence[str], decimal: str, missing: Collection[str]
) -> list[float] | None:
    """The quick way: all the numbers, if `float` can read each one that is not missing."""
    joined = "".join(texts)
    if "_" in joined or (decimal == "," and "." in joined):  # `float` would misread these
        return None
    gaps = _USUAL_GAPS.union(missing) if missing else _USUAL_GAPS
    if not gaps.isdisjoint(texts):
        texts = ["nan" if text in gaps else text for text in texts]
    try:
        numbers = list(
            map(float, [x.replace(",", ".") for x in texts] if decimal == "," else texts)
        )
    except ValueError:
        return None
    return None if math.inf in numbers or -math.inf in numbers else numbers


def decimal_mark(cells: Sequence[str], other_cells: Sequence[str], separator: str) -> str:
    """The decimal mark of a table, from its chosen cells or, failing them, from the others."""
    if mark := next(filter(None, map(_only_mark, cells[:SAMPLE_LINES])), None):
        return mark
    marked = [cell for cell in cells if "," in cell]  # one comma can change every number
    marked += sample_of([cell for cell in cells if "." in cell])
    if mark := next(filter(None, map(_only_mark, marked)), None):
        return mark
    # What is left are numbers such as 1,100 and 1.100.
    if not (doubtful := list(filter(marks_that_fit, marked))):
        return "."
    elsewhere = set(filter(None, map(_only_mark, other_cells)))
    has_commas = any("," in cell for cell in doubtful)
    if elsewhere == {","} and (has_commas or separator == ";"):
        return ","
    if elsewhere == {"."} and not (has_commas and separator == ";"):
        return "."
    # Three decimals throughout are usual. Beside whole numbers, 1.100 may be a thousand and more.
    is_mixed = any(map(str.isdecimal, cells)) and (
        separator == ";" or any(cell.endswith("0") for cell in doubtful)
    )
    if has_commas or is_mixed or (elsewhere == {","} and separator != ","):
        example = doubtful[0]
        raise FormatError(
            f"{example[:60]!r} may be {parse_number(example, '.'):g} or "
            f"{parse_number(example, ','):g}",
            "Give `--decimal .` for the first or `--decimal ,` for the second.",
        )
    return "."


def _only_mark(text: str) -> str | None:
    marks = marks_that_fit(text) if "," in text or "." in text else []
    return marks[0] if len(marks) == 1 else None
