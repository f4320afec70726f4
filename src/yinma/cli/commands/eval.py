"""`yinma eval`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from yinma.cli import options
from yinma.cli.inputs import Inputs
from yinma.cli.models import load_hmm, load_segmenter
from yinma.cli.outputs import write_report
from yinma.display.format import printable
from yinma.errors import YinmaError
from yinma.formats.output import json_line
from yinma.io.text import Source, name_of

_CONFUSIONS_SHOWN = 10
_LABELS = {
    "f1": "F1",
    "unseen_recall": "recall of unseen words",
    "unseen_accuracy": "accuracy on unseen words",
    "n_words": "words",
    "n_unseen": "unseen words",
}
_shared = options.combined(
    click.argument("model"),
    options.files(required=True, metavar="GOLD..."),
    options.output_format("text", "json"),
    options.output,
    options.encoding,
    options.threads,
)


@click.group("eval")
def evaluate() -> None:
    """Score a model against gold data."""


@evaluate.command()
@_shared
@options.user_words
def segmenter(model: str, format: str | None, **shared: Any) -> None:
    """Precision, recall and F1 of words, and the recall of words that it was not trained on."""
    inputs = Inputs(**shared)
    inputs.check(model)

    from yinma.text.corpora import read_segmented

    loaded = load_segmenter(model, inputs)
    scores = loaded.evaluate(inputs.read(read_segmented), threads=inputs.threads)
    _report(scores._asdict(), format, inputs.output)


@evaluate.command()
@_shared
@options.column
def tagger(model: str, format: str | None, column: str | None, **shared: Any) -> None:
    """Accuracy on the gold words, on unseen ones too, and the commonest confusions."""
    inputs = Inputs(**shared)
    inputs.check(model)

    from yinma.tagger import Tagger
    from yinma.text.corpora import read_tagged

    loaded = Tagger.load(model)
    column = column or loaded.metadata.get("column", "upos")
    gold = inputs.read(partial(read_tagged, column=column, model_tags=loaded.tags))
    _report(loaded.evaluate(gold, threads=inputs.threads)._asdict(), format, inputs.output)


@evaluate.command()
@_shared
@options.column
@options.notation
@options.model_encoding
def hmm(
    model: str,
    format: str | None,
    column: str | None,
    missing: Sequence[str],
    decimal: str | None,
    model_encoding: str | None,
    **shared: Any,
) -> None:
    """Accuracy of the decoded states on symbol/STATE, and the commonest confusions."""
    inputs = Inputs(**shared)
    inputs.check(model)

    from yinma.formats.observations import Labelled, notation_for, read_labelled, unzip
    from yinma.text.metrics import score_tags

    loaded = load_hmm(model, model_encoding)
    states = list(map(str, loaded.states))
    notation = notation_for(loaded.symbols, missing=missing, decimal=decimal)
    known = None if loaded.symbols is None else {*map(str, loaded.symbols), str(None)}

    def gold_and_decoded(path: Source, encoding: str) -> list[tuple[Labelled, list[str]]]:
        gold = read_labelled(path, notation, encoding, column or "upos", states)
        try:
            paths = loaded.decode_many(unzip(gold)[0], threads=inputs.threads)
        except YinmaError as error:
            raise error.at(name_of(path)) from None
        return [
            ([(str(step), state) for step, state in labelled], list(map(str, best.states)))
            for labelled, best in zip(gold, paths, strict=True)
        ]

    gold, decoded = zip(*inputs.read(gold_and_decoded), strict=True)
    scores = score_tags(gold, decoded, lambda symbol: known is None or symbol in known)
    _report(scores._asdict(), format, inputs.output)


def _report(scores: dict[str, Any], format: str | None, output: str | None) -> None:
    """Write percentages for people, or fractions as JSON."""
    confusions = scores.pop("confusions", None)
    if format == "json":
        if confusions is not None:
            scores["confusions"] = [each._asdict() for each in confusions]
        write_report(json_line(scores), output)
        return
    lines = [f"{_LABELS.get(name, name):<26}{_figure(scores[name]):>9}" for name in scores]
    if confusions:
        lines += ["", "commonest confusions (gold → predicted)"]
        lines += [
            f"{times:>7,}  {printable(gold)} → {printable(predicted)}"
            for gold, predicted, times in confusions[:_CONFUSIONS_SHOWN]
        ]
    write_report("\n".join(lines) + "\n", output)


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.2%}"
