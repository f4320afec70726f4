"""`yinma decode`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.inputs import Inputs, is_table
from yinma.cli.models import load_hmm
from yinma.cli.outputs import open_output, write_pieces
from yinma.cli.process import note
from yinma.errors import YinmaError
from yinma.io.text import TextBlock

if TYPE_CHECKING:
    from yinma.formats.observations import Steps
    from yinma.jobs.decode import DecodeJob

# Past this many steps a picture of the trellis would leave most of them out.
_TRELLIS_STEPS = 40
# This many lines of one step each are more likely a column than a batch.
_COLUMN_LINES = 10


@click.command()
@click.argument("model")
@options.line_input
@click.option(
    "--nbest",
    type=click.IntRange(1, limits.MAX_NBEST),
    metavar="N",
    help="Give each line's N best paths, with their log-probabilities.",
)
@options.explain
@click.option(
    "--confidence",
    "--probability",
    "confidence",
    is_flag=True,
    help="Give each state's probability too, in CSV or JSON.",
)
@click.option("--plot", metavar="FILE", help="Draw the first sequence as .svg, .png or .pdf.")
@options.fields
@options.characters
@options.notation
@options.model_encoding
@options.output_format("text", "json", "csv")
@options.line_output
def decode(
    model: str,
    nbest: int | None,
    explain: bool,
    confidence: bool,
    plot: str | None,
    fields: Sequence[str],
    characters: bool,
    missing: Sequence[str],
    decimal: str | None,
    model_encoding: str | None,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Find an HMM's most likely states behind each line of symbols.

    White space separates the steps. For a model of numbers, commas separate a step's columns.
    With --field, each file is a table that holds one sequence, and --format csv writes its rows
    with a column of states.
    """
    format = options.settle_format(format, explain, confidence)
    if format == "csv" and not fields:
        raise click.UsageError("--format csv writes the rows of a table. Give --field NAME.")
    if nbest and (confidence or format == "csv"):
        other = "--confidence" if confidence else "--format csv"
        raise click.UsageError(f"{other} is for the best path alone. Leave out --nbest.")
    inputs = Inputs(**shared)
    inputs.check(model, plot=plot)
    inputs.check_tables(fields, characters)
    if plot and inputs.scheduler:
        raise click.UsageError("--plot draws one sequence on this machine. Leave out --scheduler.")

    from yinma.formats.observations import notation_for
    from yinma.jobs.decode import DecodeJob

    # With -t, the model is the only file that --encoding could mean.
    hmm = load_hmm(model, model_encoding or (inputs.encoding if inputs.text else None))
    notation = notation_for(hmm.symbols, characters=characters, missing=missing, decimal=decimal)
    job = DecodeJob(hmm, notation, format or "text", delimiter, nbest, explain, confidence)
    if fields:
        _decode_tables(inputs, job, fields, plot)
    else:
        _decode_lines(inputs, job, plot)


def _decode_lines(inputs: Inputs, job: DecodeJob, plot: str | None) -> None:
    from yinma.formats.observations import TABLE_HINT

    first_lines: list[str] = []

    def is_a_column() -> bool:
        try:
            return all(len(job.notation.sequence(line)) == 1 for line in first_lines)
        except YinmaError:
            return False  # the job reports it, with its line

    def keep_first_lines(block: TextBlock) -> None:
        if wanted := _COLUMN_LINES - len(first_lines):
            first_lines.extend(islice(filter(str.strip, block.lines()), wanted))
            if is_table(block.name) and len(first_lines) > 1 and is_a_column():
                problem = "each row is a single step, and would be decoded without the others"
                raise YinmaError(problem, TABLE_HINT).at(block.name)

    def finish() -> None:
        if len(first_lines) == _COLUMN_LINES and is_a_column():
            note(f"Warning: each line was decoded alone, as a sequence of one step. {TABLE_HINT}")
        if plot:
            _draw(job, list(map(job.notation.sequence, first_lines[:2])), plot)

    inputs.run(job, keep_first_lines, finish)


def _decode_tables(inputs: Inputs, job: DecodeJob, fields: Sequence[str], plot: str | None) -> None:
    from yinma.formats.tables import Table

    first_tables: list[Table] = []
    with open_output(inputs.output) as file:
        for source, encoding in inputs.sources():
            table = Table(source, job.notation, fields, encoding)
            if job.format == "csv" and first_tables and not table.is_like(first_tables[0]):
                raise YinmaError(
                    f"{table.name} has other columns or separators than {first_tables[0].name}",
                    "Decode each into a file of its own.",
                )
            write_pieces([job.convert_table(table, headings=not first_tables)], file)
            first_tables = [*first_tables, table][:2]
        if plot:
            _draw(job, [table.steps for table in first_tables], plot)


def _draw(job: DecodeJob, sequences: list[Steps], plot: str) -> None:
    if not sequences:
        raise YinmaError("--plot has nothing to draw", "Give a line of observations.")
    hmm, steps = job.hmm, sequences[0]
    as_trellis = job.explain or (hmm.symbols is not None and len(steps) <= _TRELLIS_STEPS)
    (hmm.explain(steps) if as_trellis else hmm.plot(steps)).save(plot)
    if len(sequences) > 1:
        note(f"{plot} shows the first sequence only.")
