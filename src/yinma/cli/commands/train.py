"""`yinma train`."""

from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

import click

from yinma.bundled import BUNDLED
from yinma.cli import options
from yinma.cli.commands.train_hmm import hmm
from yinma.cli.inputs import Inputs
from yinma.cli.models import check_training, save_model

_Method: TypeAlias = Literal["perceptron", "counts"]


def _text_options(kind: str) -> options.Decorator:
    return options.combined(
        options.corpora,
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
            help="How far the model looks. With counts, 1 is the textbook HMM.  [default: 2]",
        ),
        click.option(
            "--initial",
            metavar="MODEL",
            help=f"Go on from this model: {', '.join(BUNDLED[kind])} or a {kind}'s file.",
        ),
        click.option(
            "--lexicon",
            "word_lists",
            multiple=True,
            metavar="WORDS",
            help="A file of known words, one `word [count] [tag]` to a line. May be repeated.",
        ),
        options.words_encoding,
    )


@click.group(commands=[hmm])
def train() -> None:
    """Train a segmenter, a tagger or an HMM."""


@train.command()
@_text_options("segmenter")
@options.training
def segmenter(
    method: _Method, context: int | None, initial: str | None, seed: int, **shared: Any
) -> None:
    """Train a segmenter on words between spaces, or on any tagged corpus."""
    inputs = _checked(Inputs(**shared), method, initial)

    from yinma.segmenter import Segmenter
    from yinma.text.corpora import read_segmented

    settings = options.given(
        context=context, lexicon=inputs.words(), initial=initial and Segmenter.load(initial)
    )
    if inputs.scheduler:
        from yinma.cluster import train_segmenter

        with inputs.cluster() as client:
            model = train_segmenter(client, inputs.files, encoding=inputs.encoding, **settings)
    else:
        model = Segmenter.train(inputs.read(read_segmented), method=method, seed=seed, **settings)
    save_model(model, inputs)


@train.command()
@_text_options("tagger")
@options.column
@options.training
def tagger(
    method: _Method,
    context: int | None,
    initial: str | None,
    column: str | None,
    seed: int,
    **shared: Any,
) -> None:
    """Train a tagger on word/TAG, word_TAG, columns, trees or CoNLL-U (its UPOS by default)."""
    inputs = _checked(Inputs(**shared), method, initial)
    if inputs.word_lists and method == "counts":
        raise click.UsageError("Only the perceptron uses --lexicon. Leave out --method counts.")

    from yinma.jobs.tag import tag_column_for
    from yinma.tagger import Tagger
    from yinma.text.corpora import read_tagged

    start = None if initial is None else Tagger.load(initial)
    is_noted = column or any(".conllu" in Path(name).suffixes for name in inputs.files)
    column = column or tag_column_for(start)
    settings = options.given(context=context, lexicon=inputs.words(), initial=start)
    if inputs.scheduler:
        from yinma.cluster import train_tagger

        with inputs.cluster() as client:
            model = train_tagger(
                client, inputs.files, column=column, encoding=inputs.encoding, **settings
            )
    else:
        sentences = inputs.read(partial(read_tagged, column=column))
        model = Tagger.train(sentences, method=method, seed=seed, **settings)
    save_model(model, inputs, **({"column": column} if is_noted else {}))


def _checked(inputs: Inputs, method: _Method, initial: str | None) -> Inputs:
    if inputs.scheduler and method != "counts":
        raise click.UsageError("A cluster trains by counting only. Give --method counts.")
    if initial is not None and method == "counts":
        raise click.UsageError("Only the perceptron goes on from --initial. Leave out --method.")
    check_training(inputs, initial)
    return inputs
