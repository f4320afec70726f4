"""The commands that answer each line of their input: cut and tag."""

from collections.abc import Sequence
from typing import Any

import click

from yinma.cli import options
from yinma.cli.io import Run
from yinma.cli.models import load_segmenter, word_lists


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
    options.check_explain(explain, format)
    if search and format == "conllu":
        raise click.UsageError("CoNLL-U cannot hold the overlapping words of --search.")
    run = Run(**shared)
    run.check(model, *user_words)

    from yinma.formats.output import Layout
    from yinma.jobs.cut import Cutting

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
    options.check_explain(explain, format)
    run = Run(**shared)
    run.check(model, segmenter_name, *user_words)

    from yinma.formats.output import Layout
    from yinma.jobs.tag import Tagging, tag_column_for
    from yinma.tagger import Tagger

    segmenter = None if segmenter_name is None else load_segmenter(segmenter_name, (), run.encoding)
    tagger = None if model is None else Tagger.load(model)
    words = word_lists(user_words, run.encoding)
    layout = Layout(format or "text", delimiter, column or tag_column_for(tagger))
    run.perform(Tagging(tagger, layout, segmenter, words, source, format is None, explain))
