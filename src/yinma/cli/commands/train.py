"""`yinma train`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from yinma.cli import options
from yinma.cli.commands.train_hmm import hmm
from yinma.cli.corpora import Training, common, corpora
from yinma.cli.models import word_lists

_text_options = options.combined(
    click.option(
        "--method",
        type=click.Choice(["perceptron", "counts"]),
        default="perceptron",
        show_default=True,
        help="The perceptron is more accurate. Counts give an HMM, and can use a cluster.",
    ),
    click.option(
        "--context",
        type=click.IntRange(1, 2),
        default=2,
        show_default=True,
        help="How far the model looks. With counts, 1 is the textbook HMM.",
    ),
    click.option(
        "--lexicon",
        multiple=True,
        metavar="WORDS",
        help="A file of known words, one `word [count] [tag]` to a line. May be repeated.",
    ),
)


@click.group(commands=[hmm])
def train() -> None:
    """Train a segmenter, a tagger or an HMM."""


@train.command()
@corpora
@_text_options
@common
def segmenter(method: str, context: int, lexicon: Sequence[str], **shared: Any) -> None:
    """Train a segmenter on words between spaces, or on any tagged corpus."""
    training = Training(**shared)
    training.check(*lexicon, method=method)

    from yinma.segmenter import Segmenter
    from yinma.text.corpora import read_segmented

    settings: dict[str, Any] = {
        "context": context,
        "lexicon": word_lists(lexicon, training.encoding),
    }
    if training.scheduler:
        model = training.on_cluster("train_segmenter", **settings)
    else:
        sentences = training.read(read_segmented)
        model = Segmenter.train(sentences, method=method, seed=training.seed, **settings)
    training.save(model)


@train.command()
@corpora
@_text_options
@options.column
@common
def tagger(
    method: str, context: int, lexicon: Sequence[str], column: str | None, **shared: Any
) -> None:
    """Train a tagger on word/TAG, word_TAG, two columns or CoNLL-U (its UPOS by default)."""
    training = Training(**shared)
    training.check(*lexicon, method=method)
    if lexicon and method == "counts":
        raise click.UsageError("Only the perceptron uses --lexicon. Leave out --method counts.")

    from yinma.tagger import Tagger
    from yinma.text.corpora import read_tagged

    words = word_lists(lexicon, training.encoding)
    if training.scheduler:
        model = training.on_cluster("train_tagger", context=context, column=column or "upos")
    else:
        sentences = training.read(partial(read_tagged, column=column or "upos"))
        model = Tagger.train(
            sentences, method=method, context=context, lexicon=words, seed=training.seed
        )
    if column is None and any(".conllu" in Path(name).suffixes for name in training.corpora):
        column = "upos"
    training.save(model, **({"column": column} if column else {}))
