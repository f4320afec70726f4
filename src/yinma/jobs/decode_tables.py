"""Tables of observations in; their rows with states, or the runs of states, out."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TypeVar

from yinma.checks import short_repr
from yinma.display.format import printable
from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.formats.bed import bed_lines
from yinma.formats.observations import Notation, Steps
from yinma.formats.tables import Rows, Table
from yinma.hmm import HMM
from yinma.jobs.decode import DecodeJob

Result = TypeVar("Result")


def table_fields(hmm: HMM, fields: Sequence[str], wants_table: bool) -> list[str]:
    """The columns to read for a model: its observations, and then its covariates.

    Those that the user does not name go by the model's own labels.
    """
    covariates = list(map(str, hmm.covariates))
    labels = [*map(str, hmm.columns or ()), *covariates]
    if not fields:
        return labels if wants_table or covariates else []
    given = [*fields, *covariates] if len(fields) == hmm.emissions.n_columns else list(fields)
    if sorted(map(str.casefold, given)) == sorted(map(str.casefold, labels)):
        return labels  # in the model's order
    if len(given) != hmm.emissions.n_columns + len(covariates) and hmm.symbols is None:
        raise YinmaError(
            f"--field names {short_repr(list(fields))}, but a step of this model has "
            + (f"the columns {short_repr(labels)}" if labels else f"{hmm.emissions.n_columns}"),
            "Give one --field for each.",
        )
    return given


def symbolic_columns(hmm: HMM, notation: Notation) -> tuple[Notation, dict[int, Notation]]:
    """A table's notation for this model, and that of any columns of symbols among numbers."""
    if hmm.symbols is not None and not hmm.covariates:
        return notation, {}
    symbolic, place = {}, 0
    for part in hmm.emissions.by_column():
        if part.symbol_names:
            symbolic[place] = replace(notation, numeric=False, symbols=part.symbol_names.as_tuple)
        place += part.n_columns
    return replace(notation, numeric=True, symbols=()), symbolic


def convert_table(job: DecodeJob, table: Table, headings: bool, bin_size: int) -> str:
    """The output for a table. With `headings`, it is the first."""

    def each(work: Callable[[Rows], Result]) -> list[Result]:
        return [_naming_the_line(job.hmm, table, rows, work) for rows in table.sequences]

    is_column = job.format == "text" and job.delimiter == " " and not (job.nbest or job.explain)
    if job.format in ("text", "json") and not is_column:
        return "".join(each(lambda rows: job.answer(rows.steps, rows.name)))
    decoded = list(zip(table.sequences, each(lambda rows: job.hmm.decode(rows.steps)), strict=True))
    if job.format == "bed":
        stem = PurePath(table.name.removesuffix(".gz")).stem
        return "".join(
            lines
            for rows, path in decoded
            for lines in bed_lines(printable(rows.name or stem), [path.ids], job.names, bin_size)
        )
    columns = {"state": [state for _, path in decoded for state in job.states(path)]}
    if is_column:
        lines = (line for rows in table.sequences for line in rows.lines)
        states = [state for _, state in sorted(zip(lines, columns["state"], strict=True))]
        return "\n".join(["state"] * bool(table.layout.headings) + states) + "\n"
    if job.confidence:
        shares = (p for rows, path in decoded for p in job.probabilities(rows.steps, path))
        columns["probability"] = [f"{p:.6g}".replace(".", table.decimal) for p in shares]
    return table.with_columns(columns, headings)


def _naming_the_line(hmm: HMM, table: Table, rows: Rows, work: Callable[[Rows], Result]) -> Result:
    try:
        return work(rows)
    except ImpossibleSequenceError as error:
        raise error.at(table.name, rows.lines[error.step - error.at_end]) from None
    except YinmaError as error:
        first = first_refused(rows.steps, hmm.decode, error)
        raise error.at(table.name, None if first is None else rows.lines[first]) from None


def first_refused(steps: Steps, read: Callable[[Steps], object], like: YinmaError) -> int | None:
    """The first step that makes `read` raise an error `like` that one, if any does."""

    def refuses(last: int) -> bool:
        try:
            read(steps[: last + 1])
        except YinmaError as error:
            return error.remedy == like.remedy
        return False

    last = len(steps) - 1
    return bisect_left(range(last), True, key=refuses) if steps and refuses(last) else None
