"""The commands that answer each line of their input: cut, tag and decode."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.models import load_hmm, load_segmenter, word_lists
from yinma.cli.process import note
from yinma.cli.streams import Run
from yinma.errors import YinmaError
from yinma.files import Block

# Past this many steps a picture of the trellis would leave most of them out.
_TRELLIS_STEPS = 40


@click.command()
@options.line_input
@click.option("-m", "--model", metavar="MODEL", help="A segmenter's file.  [default: zh]")
@options.user_words
@click.option("--soft", is_flag=True, help="Let the context overrule the words of -u.")
@click.option("--search", is_flag=True, help="Put the shorter words inside each word before it.")
@options.explain
@options.output_format("text", "json", "conllu")
@options.line_output
def cut(
    model: str | None,
    user_words: Sequence[str],
    soft: bool,
    search: bool,
    explain: bool,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Cut Chinese text into words.

    Reads files, standard input or -t TEXT, and writes one line for each line. Plain output leaves
    white space out; JSON keeps it, and gives each word's offsets.
    """
    _check_explain(explain, format)
    if search and format == "conllu":
        raise click.UsageError("CoNLL-U cannot hold the overlapping words of --search.")
    run = Run(**shared)
    run.check(model, *user_words)

    from yinma.jobs.cutting import Cutting
    from yinma.jobs.layout import Layout

    segmenter = load_segmenter(model, user_words, run.encoding, force=not soft)
    run.perform(Cutting(segmenter, Layout(format or "text", delimiter), search, explain))


@click.command()
@options.line_input
@click.option(
    "-m",
    "--model",
    metavar="MODEL",
    help="zh, en, en-penn or a tagger's file.  [default: zh for lines with Chinese, else en]",
)
@options.user_words
@click.option("--segmenter", "segmenter_name", metavar="MODEL", help="Cut with this segmenter.")
@click.option(
    "--input",
    "source",
    type=click.Choice(["text", "words", "conllu"]),
    help="Raw text, words between spaces, or CoNLL-U.  [default: text or CoNLL-U, as it looks]",
)
@options.column
@options.explain
@options.output_format("text", "json", "conllu")
@options.line_output
def tag(
    model: str | None,
    user_words: Sequence[str],
    segmenter_name: str | None,
    source: str | None,
    column: str | None,
    explain: bool,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Tag words with their parts of speech, as word/TAG.

    CoNLL-U comes out as CoNLL-U, with only the column of tags changed: UPOS for a model with
    Universal tags, and XPOS for any other.
    """
    _check_explain(explain, format)
    run = Run(**shared)
    run.check(model, segmenter_name, *user_words)

    from yinma.jobs.layout import Layout
    from yinma.jobs.tagging import Tagging, tag_column_for
    from yinma.tagger import Tagger

    segmenter = None if segmenter_name is None else load_segmenter(segmenter_name, (), run.encoding)
    tagger = None if model is None else Tagger.load(model)
    words = word_lists(user_words, run.encoding)
    layout = Layout(format or "text", delimiter, column or tag_column_for(tagger))
    run.perform(Tagging(tagger, layout, segmenter, words, source, format is None, explain))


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
    characters: bool,
    missing: str | None,
    model_encoding: str | None,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Find an HMM's most likely states behind each line of symbols.

    White space separates the steps. For a model of numbers, commas separate a step's columns.
    """
    _check_explain(explain, format)
    run = Run(**shared)
    run.check(model, plot=plot)
    if plot and run.scheduler:
        raise click.UsageError("--plot draws one sequence on this machine. Leave out --scheduler.")

    from yinma.jobs.decoding import Decoding
    from yinma.jobs.sequences import notation_for

    # With -t, the model is the only file that --encoding could mean.
    hmm = load_hmm(model, model_encoding or (run.encoding if run.text else None))
    notation = notation_for(hmm.symbols, characters=characters, missing=missing)
    job = Decoding(hmm, notation, format or "text", delimiter, nbest, explain)
    first_lines: list[str] = []

    def keep_first_lines(block: Block) -> None:
        if plot and len(first_lines) < 2:
            first_lines.extend(islice(filter(str.strip, block.lines()), 2))

    def draw() -> None:
        if not plot:
            return
        if not first_lines:
            raise YinmaError("--plot has nothing to draw. Give a line of observations.")
        steps = job.read(first_lines[0])
        as_trellis = explain or (hmm.symbols is not None and len(steps) <= _TRELLIS_STEPS)
        (hmm.explain(steps) if as_trellis else hmm.plot(steps)).save(plot)
        if len(first_lines) > 1:
            note(f"{plot} shows the first sequence only.")

    run.perform(job, keep_first_lines, draw)


def _check_explain(explain: bool, format: str | None) -> None:
    if explain and format not in (None, "text"):
        raise click.UsageError(f"--explain prints tables. Leave out --format {format}.")
