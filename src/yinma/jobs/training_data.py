"""Sequences to train an HMM on, each with the place in a file that it came from."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.formats.fasta import Alphabet, read_records
from yinma.formats.observations import Notation, Steps, read_sequences
from yinma.formats.tables import Table
from yinma.hmm.training.specification import Specification
from yinma.io.text import Source, line_error, name_of, read_blocks
from yinma.jobs.decode_tables import first_refused

#: Each input, with its encoding.
Sources: TypeAlias = Sequence[tuple[Source, str]]


class Located(NamedTuple):
    """One sequence, with the line of all its steps or of each, and any states that are given."""

    steps: Steps
    file: str
    lines: int | list[int]
    states: list[Any] | None = None

    def place(self, step: int) -> str:
        """Where a step stands, for a message."""
        line = (
            self.lines[step] if isinstance(self.lines, list) else f"{self.lines}, step {step + 1}"
        )
        return f"{self.file}, line {line}"


def read_lines(source: Source, notation: Notation, encoding: str) -> list[Located]:
    """A sequence for each line."""
    by_line = read_sequences(source, notation, encoding)
    return [Located(steps, name_of(source), line) for line, steps in by_line.items()]


def read_fasta(sources: Sources, notation: Notation) -> list[Located]:
    """A sequence for each record, in the notation's symbols or else in those of the files."""
    records = [
        list(record.stretches)
        for source, encoding in sources
        for record in read_records(
            name_of(source), read_blocks(source, encoding=encoding, whole_lines=False)
        )
    ]
    if notation.numeric or notation.symbols:
        alphabet = Alphabet(None if notation.numeric else notation.symbols, notation.missing)
    else:
        alphabet = Alphabet.of((each for record in records for each in record), notation.missing)
    return [Located(alphabet.observations(own), own[0].file, own[0].line) for own in records]


def read_tables(
    sources: Sources,
    notation: Notation,
    fields: Sequence[str],
    symbolic: Mapping[int, Notation],
    by: str | None,
    labels: str | None,
    known_states: tuple[Hashable, ...] | None,
) -> tuple[list[Located], list[str] | None]:
    """The sequences of tables, and the fields' headings.

    `labels` is the column of states. `known_states` are those of an initial model, if there is
    one; None says that every row must have its state.
    """
    n_fields, sequences, headings = len(fields), [], None
    if not notation.numeric:
        symbolic = symbolic or {0: notation}
    if labels is not None:
        states = Notation(missing=(*notation.missing, "NA"), symbols=known_states or ())
        fields, symbolic = [*fields, labels], {**symbolic, n_fields: states}
    if len(fields) > 1:
        notation = replace(notation, numeric=True, symbols=())
    for source, encoding in sources:
        table = Table(source, notation, fields, encoding, by=by, symbolic=symbolic)
        headings = headings or table.labels
        for _, steps, lines in table.sequences:
            known = None
            if labels is not None:
                known = [step[-1] for step in steps]
                steps = [step[:-1] if n_fields > 1 else step[0] for step in steps]
                if known_states is None and None in known:
                    raise line_error(
                        table.name,
                        lines[known.index(None)],
                        f"this row has no {labels!r:.60}",
                        "Fill it in, or give --states N to infer the states that are not known.",
                    )
            sequences.append(Located(steps, table.name, lines, known))
    return sequences, headings and headings[:n_fields]


@contextmanager
def naming_the_line(sequences: list[Located], settings: Mapping[str, Any]) -> Iterator[None]:
    """Give a trainer's error the place of the step that caused it, if a single step did."""
    try:
        yield
    except ImpossibleSequenceError as error:
        own = sequences[error.sequence or 0]
        raise error.at(own.place(error.step - error.at_end)) from None
    except YinmaError as error:
        for own in sequences if error.file is None else ():
            if (step := first_refused(own.steps, partial(_read, settings), error)) is not None:
                raise error.at(own.place(step)) from None
        raise


def _read(settings: Mapping[str, Any], steps: Steps) -> None:
    if settings.get("initial") is not None:
        settings["initial"].score(steps)
        return
    kind = Specification.of(settings.get("family"), settings.get("transitions"))
    any_symbols = [Counter("?")] * len(kind.family.by_column())
    kind.family.with_names(any_symbols, unseen=True).encode(kind.read([steps], None, None))
