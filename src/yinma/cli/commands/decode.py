"""`yinma decode`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.io import Run, check_tables, open_output, write_pieces
from yinma.cli.models import load_hmm
from yinma.cli.process import note
from yinma.errors import YinmaError
from yinma.formats.output import to_utf8
from yinma.io.text import TextBlock, name_of

if TYPE_CHECKING:
    from yinma.jobs.decode import Decoding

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
@click.option("--plot", metavar="FILE", help="Draw the first sequence as .svg, .png or .pdf.")
@options.fields
@options.characters
@options.missing
@options.model_encoding
@options.output_format("text", "json")
@options.line_output
def decode(
    model: str,
    nbest: int | None,
    explain: bool,
    plot: str | None,
    fields: Sequence[str],
    characters: bool,
    missing: str | None,
    model_encoding: str | None,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Find an HMM's most likely states behind each line of symbols.

    White space separates the steps. For a model of numbers, commas separate a step's columns.
    With --field, each file is a table that holds one sequence.
    """
    options.check_explain(explain, format)
    run = Run(**shared)
    run.check(model, plot=plot)
    check_tables(run.files, fields, characters, run.scheduler)
    if plot and run.scheduler:
        raise click.UsageError("--plot draws one sequence on this machine. Leave out --scheduler.")

    from yinma.formats.observations import notation_for
    from yinma.jobs.decode import Decoding

    # With -t, the model is the only file that --encoding could mean.
    hmm = load_hmm(model, model_encoding or (run.encoding if run.text else None))
    notation = notation_for(hmm.symbols, characters=characters, missing=missing)
    job = Decoding(hmm, notation, format or "text", delimiter, nbest, explain)
    if fields:
        _decode_tables(run, job, fields, plot)
    else:
        _decode_lines(run, job, plot)


def _decode_lines(run: Run, job: Decoding, plot: str | None) -> None:
    from yinma.formats.observations import TABLE_HINT

    first_lines: list[str] = []

    def keep_first_lines(block: TextBlock) -> None:
        if wanted := _COLUMN_LINES - len(first_lines):
            first_lines.extend(islice(filter(str.strip, block.lines()), wanted))

    def finish() -> None:
        if len(first_lines) == _COLUMN_LINES and all(len(job.read(x)) == 1 for x in first_lines):
            note(f"Warning: each line was decoded alone, as a sequence of one step. {TABLE_HINT}")
        if plot:
            _draw(job, list(map(job.read, first_lines[:2])), plot)

    run.perform(job, keep_first_lines, finish)


def _decode_tables(run: Run, job: Decoding, fields: Sequence[str], plot: str | None) -> None:
    from yinma.formats.tables import has_headings, read_table

    heading = ""
    if job.format == "text" and job.delimiter == " " and job.nbest is None and not job.explain:
        # A column that can be pasted beside the table.
        job, heading = replace(job, delimiter="\n"), "state\n" if has_headings(fields) else ""
    first_tables: list[list[Any]] = []
    with open_output(run.output) as file:
        for source, encoding in run.sources():
            steps = read_table(source, job.notation, fields, encoding)
            first_tables = [*first_tables, steps][:2]
            try:
                answer = job.answer(steps)
            except YinmaError as error:
                raise YinmaError(f"{name_of(source)}: {error}") from None
            write_pieces([to_utf8(heading + answer)], file)
        if plot:
            _draw(job, first_tables, plot)


def _draw(job: Decoding, sequences: list[list[Any]], plot: str) -> None:
    if not sequences:
        raise YinmaError("--plot has nothing to draw. Give a line of observations.")
    hmm, steps = job.hmm, sequences[0]
    as_trellis = job.explain or (hmm.symbols is not None and len(steps) <= _TRELLIS_STEPS)
    (hmm.explain(steps) if as_trellis else hmm.plot(steps)).save(plot)
    if len(sequences) > 1:
        note(f"{plot} shows the first sequence only.")
