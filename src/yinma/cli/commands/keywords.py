"""`yinma keywords`."""

from typing import TYPE_CHECKING, Any

import click

from yinma.cli import options
from yinma.cli.inputs import Inputs
from yinma.cli.models import load_segmenter

if TYPE_CHECKING:
    from yinma.keyphrases.extractor import Method


@click.command()
@options.line_input
@click.option(
    "-n",
    "--top",
    "n",
    type=click.IntRange(1),
    default=20,
    metavar="N",
    help="The most keywords for a text.  [default: 20]",
)
@click.option("--whole", is_flag=True, help="Take each file as one text, and not each line.")
@click.option(
    "--method",
    type=click.Choice(["tfidf", "textrank"]),
    default="tfidf",
    help="How to rank.  [default: tfidf]",
)
@click.option(
    "--phrases/--no-phrases",
    default=True,
    help="Let adjacent words be one keyword.  [default: yes]",
)
@click.option(
    "--tags", metavar="TAG,...", help="The parts of speech to keep, such as NOUN,VERB or nr,ns."
)
@click.option(
    "--stop-words",
    "stop_lists",
    multiple=True,
    metavar="FILE",
    help="More words to leave out, one to a line. May be repeated.",
)
@click.option("--no-bundled-stop-words", is_flag=True, help="Leave out only those of --stop-words.")
@click.option("--idf", metavar="FILE", help="A table with a word and its IDF on each line.")
@options.user_words
@click.option("--segmenter", "segmenter_name", metavar="MODEL", help="Cut with this segmenter.")
@options.output_format("text", "json")
@click.option(
    "-d",
    "--delimiter",
    default="\t",
    metavar="TEXT",
    callback=options.utf8_argument,
    help="What plain output puts between keywords.  [default: a tab]",
)
@options.combined(options.output, options.encoding, options.threads, options.scheduler)
def keywords(
    n: int,
    whole: bool,
    method: "Method",
    phrases: bool,
    tags: str | None,
    stop_lists: tuple[str, ...],
    no_bundled_stop_words: bool,
    idf: str | None,
    segmenter_name: str | None,
    format: str | None,
    delimiter: str,
    **shared: Any,
) -> None:
    """Find the keywords of Chinese or English text, best first.

    Writes one line for each line, or with --whole for each file. JSON has the weights too.
    """
    inputs = Inputs(**shared)
    if whole and inputs.scheduler:
        raise click.UsageError("--whole reads each file on this machine. Leave out --scheduler.")
    inputs.check(segmenter_name, idf, *stop_lists)

    from yinma.errors import EncodingError
    from yinma.io.text import encoding_remedy
    from yinma.jobs.keywords import KeywordsJob
    from yinma.keyphrases import IDF, KeywordExtractor
    from yinma.keyphrases.stop_words import read_stop_words

    encoding = inputs.words_encoding or inputs.encoding
    try:
        stop_words = [word for name in stop_lists for word in read_stop_words(name, encoding)]
        table = None if idf is None else IDF.load(idf, encoding=encoding)
    except EncodingError as error:
        error.remedy = encoding_remedy("--words-encoding")
        raise
    extractor = KeywordExtractor(
        method=method,
        phrases=phrases,
        tags=None if tags is None else tags.replace(",", " ").split(),
        stop_words=stop_words,
        bundled_stop_words=not no_bundled_stop_words,
        idf=table,
        segmenter=load_segmenter(segmenter_name, inputs),
    )
    inputs.run(KeywordsJob(extractor, n, format == "json", delimiter, whole))
