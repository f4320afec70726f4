"""`yinma cut`."""

from typing import Any

import click

from yinma.cli import options
from yinma.cli.inputs import Inputs
from yinma.cli.models import load_segmenter


@click.command()
@options.line_input
@click.option("-m", "--model", metavar="MODEL", help="A segmenter's file.  [default: zh]")
@options.user_words
@click.option("--soft", is_flag=True, help="Let the context overrule the words of -u.")
@click.option("--search", is_flag=True, help="Give the terms of a search index, which overlap.")
@options.explain
@options.confidence
@options.output_format("text", "json", "conllu")
@options.line_output
def cut(
    model: str | None,
    soft: bool,
    search: bool,
    explain: bool,
    confidence: bool,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Cut Chinese text into words.

    Reads files, standard input or -t TEXT, and writes one line for each line. Plain output leaves
    white space out; JSON keeps it, and gives each word's offsets.
    """
    format = options.settle_format(format, explain, confidence)
    if search and (format == "conllu" or confidence):
        other = "--confidence" if confidence else "CoNLL-U"
        raise click.UsageError(f"{other} cannot go with the overlapping words of --search.")
    inputs = Inputs(**shared)
    inputs.check(model)

    from yinma.formats.words import WordFormat
    from yinma.jobs.cut import CutJob

    segmenter = load_segmenter(model, inputs, force=not soft)
    output = WordFormat(format or "text", delimiter)
    inputs.run(CutJob(segmenter, output, search, explain, confidence))
