"""Opening the models that options name, and saving those that commands train."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from yinma.cli.inputs import Inputs
from yinma.errors import EncodingError
from yinma.io.text import encoding_remedy

if TYPE_CHECKING:
    from yinma.hmm import HMM
    from yinma.segmenter import Segmenter
    from yinma.tagger import Tagger


def load_segmenter(name: str | None, inputs: Inputs, force: bool = True) -> Segmenter:
    """The named segmenter, or the bundled one, with the user's words."""
    from yinma.segmenter import Segmenter

    segmenter = Segmenter.load("zh" if name is None else name)
    entries = inputs.words()
    return segmenter.with_words(entries, force=force) if entries else segmenter


def load_hmm(name: str, encoding: str | None) -> HMM:
    """An HMM's file. Saved JSON is UTF-8 whatever the data is, so it has an option of its own."""
    from yinma.hmm import HMM

    try:
        return HMM.load(name, encoding=encoding or "utf-8")
    except EncodingError as error:
        error.remedy = encoding_remedy("--model-encoding")
        raise


def check_training(inputs: Inputs, initial: str | None) -> None:
    """Refuse what cannot work now, and not when the training is over."""
    if inputs.output == "-":
        raise click.UsageError("-o needs a file's name. For a pipe, give /dev/stdout.")
    inputs.check(initial)


def save_model(model: HMM | Segmenter | Tagger, inputs: Inputs, **metadata: object) -> None:
    """Write a model, with a note of what it was trained on."""
    sources = [Path(name).name for name in inputs.files]
    model.with_metadata(sources=sources, **metadata).save(str(inputs.output))
