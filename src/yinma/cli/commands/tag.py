"""`yinma tag`."""

from typing import Any

import click

from yinma.bundled import BUNDLED
from yinma.cli import options
from yinma.cli.inputs import Inputs


@click.command()
@options.line_input
@click.option(
    "-m",
    "--model",
    metavar="MODEL",
    help=f"{', '.join(BUNDLED['tagger'])} or a tagger's file.  "
    "[default: zh or en, by each line's language]",
)
@options.user_words
@click.option("--segmenter", "segmenter_name", metavar="MODEL", help="Cut with this segmenter.")
@click.option(
    "--input",
    "source",
    type=click.Choice(["text", "words", "conllu"]),
    help="Raw text, words between spaces, or CoNLL-U.  [default: text or CoNLL-U, as it looks]",
)
@click.option(
    "--sentences/--no-sentences",
    default=None,
    help="Split each line of raw text into sentences.  [default: only for --format conllu]",
)
@options.column
@options.explain
@options.confidence
@options.output_format("text", "json", "conllu")
@options.line_output
def tag(
    model: str | None,
    segmenter_name: str | None,
    source: str | None,
    sentences: bool | None,
    column: str | None,
    explain: bool,
    confidence: bool,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Tag words with their parts of speech, as word/TAG.

    CoNLL-U comes out as CoNLL-U, with only the column of tags changed: UPOS for a model with
    Universal tags, and XPOS for any other.
    """
    format = options.settle_format(format, explain, confidence)
    if sentences and source in ("words", "conllu"):
        raise click.UsageError(f"--sentences splits raw text. Leave out --input {source}.")
    inputs = Inputs(**shared)
    inputs.check(model, segmenter_name)

    from yinma.formats.words import WordFormat
    from yinma.jobs.tag import TagJob, tag_column_for
    from yinma.segmenter import Segmenter
    from yinma.tagger import Tagger

    tagger = None if model is None else Tagger.load(model)
    job = TagJob(
        tagger,
        WordFormat(format or "text", delimiter, column or tag_column_for(tagger)),
        segmenter=None if segmenter_name is None else Segmenter.load(segmenter_name),
        words=inputs.words(),
        source=source,
        keep_conllu=format is None,
        explain=explain,
        confidence=confidence,
        split_sentences=sentences,
    )
    inputs.run(job)
