"""FASTA: named sequences of bases or amino acids, read a piece at a time."""

import re
import warnings
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.io.text import TextBlock, line_error

_BASES = "ACGTU"
#: The IUPAC codes for a base or an amino acid that is not known exactly, and the marks of gaps.
_UNSURE_BASES = "NRYSWKMBDHVX-."
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_UNSURE_AMINO_ACIDS = "XBZJUO*-."
_BLANKS = b" \t\n\v\f"
_NOT_A_STEP = 255
_HOW_RECORDS_BEGIN = "Begin each record of FASTA with a line such as >chr1."
# A heading need not begin a line: joining files that lack a last line feed puts it at the end.
_HEADING_OR_COMMENT = re.compile(r"([>;#].*\n)")


class Letters(NamedTuple):
    """A stretch of one record as it was written, with the place where it begins."""

    #: The record's number in its file, and its name.
    record: int
    name: str
    text: str
    file: str
    line: int


class Record(NamedTuple):
    """One sequence. Its `stretches` can be read once, before the next record is."""

    name: str
    file: str
    stretches: Iterator[Letters]


def read_records(file: str, blocks: Iterable[TextBlock]) -> Iterator[Record]:
    """The records of one file, from blocks that need not end with a line."""
    for (_, name), own in groupby(_stretches(file, blocks), attrgetter("record", "name")):
        yield Record(name, file, own)


def _stretches(file: str, blocks: Iterable[TextBlock]) -> Iterator[Letters]:
    names: set[str] = set()
    record, name = 0, ""
    for text, line in _with_whole_headings(blocks):
        has_marks = any(mark in text for mark in ">;#")  # far quicker than the pattern
        for piece in _HEADING_OR_COMMENT.split(text) if has_marks else [text]:
            if piece.startswith(">"):
                record, name = record + 1, next(iter(piece[1:].split(maxsplit=1)), "")
                if not name:
                    raise line_error(file, line, "this record has no name", "Write one after >.")
                if name in names:
                    warnings.warn(
                        f"{file}, line {line}: an earlier record is also named {name!r:.60}. "
                        "A name ends at its first space.",
                        stacklevel=1,
                    )
                names.add(name)
                yield Letters(record, name, "", file, line)
            elif piece.strip() and not piece.startswith((";", "#")):
                if not record:
                    raise line_error(
                        file,
                        line + piece[: -len(piece.lstrip())].count("\n"),
                        f"{piece.split()[0]!r:.60} stands before the first record",
                        _HOW_RECORDS_BEGIN,
                    )
                yield Letters(record, name, piece, file, line)
            line += piece.count("\n")
    if not record:
        raise line_error(file, 1, "the file holds no record", _HOW_RECORDS_BEGIN)


def _with_whole_headings(blocks: Iterable[TextBlock]) -> Iterator[tuple[str, int]]:
    """Each block's text and first line. A heading that is cut waits for its end."""
    unfinished, line = "", 1
    for block in blocks:
        text = unfinished + block.text.replace("\ufeff", "")
        last_line = text.rfind("\n") + 1
        whole = last_line if any(mark in text[last_line:] for mark in ">;#") else len(text)
        yield text[:whole], block.first_line
        unfinished, line = text[whole:], block.first_line + text.count("\n")
    yield unfinished + "\n", line


class Alphabet:
    """Which of a model's symbols each letter stands for.

    A letter that is no symbol stands for the one in the other case, and U and T for each other.
    Codes for an unsure letter, such as N, are missing steps, as are the letters in `missing`.
    """

    def __init__(self, symbols: Sequence[Hashable] | None, missing: Collection[str] = ()) -> None:
        if not symbols or not all(_is_letter(each) for each in symbols):
            emitted = "numbers" if symbols is None else short_repr(symbols)
            raise YinmaError(
                f"FASTA holds letters, but the model emits {emitted}",
                'Give a model whose symbols are single letters, as with symbols="ACGT".',
            )
        #: What each code stands for: the symbols, and then a missing step.
        self.steps = [*symbols, None]
        own = {str(symbol): code for code, symbol in enumerate(symbols)}
        is_nucleic = set("".join(own).upper()) <= set(_BASES + _UNSURE_BASES)
        codes = dict.fromkeys(_UNSURE_BASES if is_nucleic else _UNSURE_AMINO_ACIDS, len(symbols))
        codes |= {letter.lower(): code for letter, code in codes.items()}
        for same in (str.maketrans("TUtu", "UTut") if is_nucleic else {}, {}):
            for case in (str.swapcase, str):
                codes |= {case(letter.translate(same)): code for letter, code in own.items()}
        codes |= {case(each): len(symbols) for each in missing for case in (str.upper, str.lower)}
        codes |= {each: code for each, code in own.items() if each not in missing}
        self._table = bytes(codes.get(chr(byte), _NOT_A_STEP) for byte in range(256))

    @classmethod
    def of(cls, stretches: Iterable[Letters], missing: Collection[str] = ()) -> "Alphabet":
        """The alphabet to train on these: that of DNA, of RNA or of proteins."""
        seen = {letter.upper() for each in stretches for letter in set(each.text)}
        if seen & set(ascii_uppercase) <= set(_BASES + _UNSURE_BASES):
            letters = "ACGU" if "U" in seen and "T" not in seen else "ACGT"
        else:
            letters = _AMINO_ACIDS
        return cls([each for each in letters if each not in missing], missing)

    def codes(self, letters: Letters) -> Array:
        """The place in `steps` of each letter."""
        text = letters.text if letters.text.isascii() else "".join(letters.text.split())
        codes = text.encode("utf-8", "replace").translate(self._table, _BLANKS)
        if _NOT_A_STEP in codes:
            raise self._stranger(letters)
        return np.frombuffer(codes, np.uint8)

    def observations(self, stretches: Iterable[Letters]) -> list[Hashable]:
        """A whole record, as a model takes it."""
        steps = np.array(self.steps, object)
        return [step for each in stretches for step in steps[self.codes(each)].tolist()]

    def _stranger(self, letters: Letters) -> YinmaError:
        place, letter = next(
            (place, letter)
            for place, letter in enumerate(letters.text)
            if not letter.isspace() and self._table[min(ord(letter), 255)] == _NOT_A_STEP
        )
        return line_error(
            letters.file,
            letters.line + letters.text.count("\n", 0, place),
            f"{letter!r} in the record {letters.name!r:.60} is none of the symbols "
            f"{''.join(map(str, self.steps[:-1]))}",
            "Correct it, or name it with --missing.",
        )


def _is_letter(symbol: object) -> bool:
    return isinstance(symbol, str) and len(symbol) == 1 and "!" <= symbol <= "~"
