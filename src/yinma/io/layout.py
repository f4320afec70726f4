"""What the readers of tables, word lists and corpora share.

One line alone is often ambiguous. So each reader settles a single layout for the whole file, the
one that most of a sample of its lines have, and then holds every line to it.
"""

import re
from collections.abc import Iterable, Sequence

from yinma.io.text import Source, read_blocks

SAMPLE_LINES = 500
#: How far down the headings of a word list or a corpus may stand.
TITLE_LINES = 20
#: How spreadsheets, R, pandas, databases and statistical offices write a missing number.
MISSING_NUMBERS = frozenset(
    ["", ".", "..", "?", "na", "<na>", "n/a", "#n/a", "nan", "none", "null", "\\n"]
)

_CODE_FENCE = re.compile(r"```[\w-]*\s*")


def content_lines(source: Source, encoding: str) -> list[str]:
    """All the lines of a file, less the marks that joining or pasting files leaves in them."""
    lines: list[str] = []
    for block in read_blocks(source, encoding=encoding):
        more = block.lines()
        lines += [line.removeprefix("\ufeff") for line in more] if "\ufeff" in block.text else more
    if lines and _CODE_FENCE.fullmatch(lines[0]):
        return ["" if _CODE_FENCE.fullmatch(line) else line for line in lines]
    return lines


def sample_of(lines: Sequence[str]) -> list[str]:
    """Lines that are not blank, from the first on. They span the file, which may be sorted."""
    filled = list(filter(str.strip, lines))
    return filled[:: len(filled) // SAMPLE_LINES + 1]


def most(votes: Iterable[object]) -> bool:
    """Whether more than half of the votes are true. With no votes, it is not so."""
    return sum(1 if vote else -1 for vote in votes) > 0


def unquoted(cell: str) -> str:
    """A cell without the quotation marks that a spreadsheet puts around it."""
    return cell[1:-1].replace('""', '"') if is_quoted(cell) else cell


def is_quoted(cell: str) -> bool:
    """Whether a cell is some text between quotation marks."""
    return len(cell) > 2 and cell[0] == cell[-1] == '"' and not cell[1:-1].isspace()
