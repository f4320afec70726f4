"""`yinma decode`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.inputs import Inputs, is_table
from yinma.cli.models import load_hmm
from yinma.cli.outputs import open_output, write_pieces
from yinma.cli.process import note
from yinma.errors import YinmaError
from yinma.formats.output import to_utf8
from yinma.io.text import TextBlock, name_of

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
@options.by
@click.option(
    "--bin-size",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="For BED from a table, the positions that each row covers.  [default: 1]",
)
@options.sequence_input
@options.characters
@options.notation
@options.model_encoding
@options.output_format("text", "json", "csv", "bed")
@options.line_output
def decode(
    model: str,
    nbest: int | None,
    explain: bool,
    confidence: bool,
    plot: str | None,
    fields: Sequence[str],
    by: str | None,
    bin_size: int | None,
    input: str | None,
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
    With --field, each file is a table that holds one sequence, or with --by several, and
    --format csv writes its rows with a column of states. FASTA gives BED: a line for each run of
    one state.
    """
    format = options.settle_format(format, explain, confidence)
    if nbest and (confidence or format in ("csv", "bed")):
        other = "--confidence" if confidence else f"--format {format}"
        raise click.UsageError(f"{other} is for the best path alone. Leave out --nbest.")
    inputs = Inputs(**shared)
    inputs.check(model, plot=plot)
    if plot and inputs.scheduler:
        raise click.UsageError("--plot draws one sequence on this machine. Leave out --scheduler.")

    from yinma.formats.observations import notation_for
    from yinma.jobs.decode import DecodeJob
    from yinma.jobs.decode_tables import table_fields

    # With -t, the model is the only file that --encoding could mean.
    hmm = load_hmm(model, model_encoding or (inputs.encoding if inputs.text else None))
    may_be_piped = format == "bed" and not bin_size
    is_fasta = inputs.are_fasta(input, fields, by, hmm.symbols or (), if_unknown=may_be_piped)
    if is_fasta and not (format or nbest or explain) and delimiter == " ":
        format = "bed"
    wants_table = bool(by or format in ("csv", "bed")) and not is_fasta
    is_known_table = not (input or characters) and inputs.have_headings(hmm.columns or ())
    fields = [] if is_fasta else table_fields(hmm, fields, wants_table or is_known_table)
    if wants_table and not fields:
        what = "--by" if by else f"--format {format}"
        more = " For FASTA, give --input fasta." if format == "bed" else ""
        raise click.UsageError(f"{what} needs the rows of a table. Give --field NAME.{more}")
    if is_fasta and format == "csv":
        raise click.UsageError("--format csv writes the rows of a table. For FASTA, choose bed.")
    if bin_size and (is_fasta or format != "bed"):
        raise click.UsageError("--bin-size is for a table with --format bed. Leave it out.")
    inputs.check_tables(fields, characters)
    notation = notation_for(hmm.symbols, characters=characters, missing=missing, decimal=decimal)
    job = DecodeJob(hmm, notation, format or "text", delimiter, nbest, explain, confidence)
    if is_fasta:
        _decode_fasta(inputs, job, plot)
    elif fields:
        _decode_tables(inputs, job, fields, by, bin_size or 1, plot)
    else:
        _decode_lines(inputs, job, plot)


def _decode_fasta(inputs: Inputs, job: DecodeJob, plot: str | None) -> None:
    from yinma.formats.fasta import read_records
    from yinma.jobs.decode_fasta import FastaDecoder

    decoder = FastaDecoder(job)
    to_draw: list[Steps] = []
    with open_output(inputs.output) as file, inputs.blocks(file, whole_lines=False) as files:
        names = [name_of(source) for source, _ in inputs.sources()]
        for record in chain.from_iterable(map(read_records, names, files)):
            if plot and len(to_draw) < 2:
                stretches = list(record.stretches) if not to_draw else []
                to_draw.append(decoder.alphabet.observations(stretches))
                record = record._replace(stretches=chain(stretches, record.stretches))
            write_pieces(map(to_utf8, decoder.convert(record)), file)
        if plot:
            _draw(job, to_draw, plot)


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


def _decode_tables(
    inputs: Inputs,
    job: DecodeJob,
    fields: Sequence[str],
    by: str | None,
    bin_size: int,
    plot: str | None,
) -> None:
    from yinma.formats.tables import Table
    from yinma.jobs.decode_tables import convert_table, symbolic_columns

    first_tables: list[Table] = []
    notation, symbolic = symbolic_columns(job.hmm, job.notation)
    with open_output(inputs.output) as file:
        for source, encoding in inputs.sources():
            table = Table(source, notation, fields, encoding, by=by, symbolic=symbolic)
            if job.format == "csv" and first_tables and not table.is_like(first_tables[0]):
                raise YinmaError(
                    f"{table.name} has other columns or separators than {first_tables[0].name}",
                    "Decode each into a file of its own.",
                )
            write_pieces([to_utf8(convert_table(job, table, not first_tables, bin_size))], file)
            first_tables = [*first_tables, table][:2]
        if plot:
            _draw(job, [rows.steps for each in first_tables for rows in each.sequences], plot)


def _draw(job: DecodeJob, sequences: list[Steps], plot: str) -> None:
    if not sequences:
        raise YinmaError("--plot has nothing to draw", "Give a line of observations.")
    hmm, steps = job.hmm, sequences[0]
    has_trellis = hmm.symbols is not None and hmm.durations is None
    as_trellis = job.explain or (has_trellis and len(steps) <= _TRELLIS_STEPS)
    (hmm.explain(steps) if as_trellis else hmm.plot(steps)).save(plot)
    if len(sequences) > 1:
        note(f"{plot} shows the first sequence only.")
