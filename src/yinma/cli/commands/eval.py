"""`yinma eval`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import click

from yinma.cli import options
from yinma.cli.io import check_inputs, check_outputs, read_all, write_report
from yinma.cli.models import load_hmm, load_segmenter
from yinma.display.format import printable
from yinma.errors import YinmaError
from yinma.formats.output import json_line
from yinma.io.text import name_of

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
    click.argument("gold", nargs=-1, required=True, metavar="GOLD..."),
    options.output_format("text", "json"),
    options.output,
    options.encoding,
    options.threads,
)


@dataclass(frozen=True)
class Evaluation:
    """The options that every kind of evaluation has."""

    model: str
    gold: Sequence[str]
    format: str | None
    output: str | None
    encoding: str
    threads: int | None

    def check(self, *other_inputs: str) -> None:
        check_inputs(self.gold)
        check_outputs([self.output], [self.model, *self.gold, *other_inputs])

    def read(self, reader: Callable[..., list[Any]]) -> list[Any]:
        return read_all(self.gold, reader, self.encoding)

    def report(self, scores: dict[str, Any]) -> None:
        """Write percentages for people, or fractions as JSON."""
        confusions = scores.pop("confusions", None)
        if self.format == "json":
            if confusions is not None:
                scores["confusions"] = [each._asdict() for each in confusions]
            write_report(json_line(scores), self.output)
            return
        lines = [f"{_LABELS.get(name, name):<26}{_figure(scores[name]):>9}" for name in scores]
        if confusions:
            lines += ["", "commonest confusions (gold → predicted)"]
            lines += [
                f"{times:>7,}  {printable(gold)} → {printable(predicted)}"
                for gold, predicted, times in confusions[:_CONFUSIONS_SHOWN]
            ]
        write_report("\n".join(lines) + "\n", self.output)


@click.group("eval")
def evaluate() -> None:
    """Score a model against gold data."""


@evaluate.command()
@_shared
@options.user_words
def segmenter(user_words: Sequence[str], **shared: Any) -> None:
    """Precision, recall and F1 of words, and the recall of words that it was not trained on."""
    evaluation = Evaluation(**shared)
    evaluation.check(*user_words)

    from yinma.text.corpora import read_segmented

    model = load_segmenter(evaluation.model, user_words, evaluation.encoding)
    gold = evaluation.read(read_segmented)
    evaluation.report(model.evaluate(gold, threads=evaluation.threads)._asdict())


@evaluate.command()
@_shared
@options.column
def tagger(column: str | None, **shared: Any) -> None:
    """Accuracy on the gold words, on unseen ones too, and the commonest confusions."""
    evaluation = Evaluation(**shared)
    evaluation.check()

    from yinma.tagger import Tagger
    from yinma.text.corpora import read_tagged

    model = Tagger.load(evaluation.model)
    column = column or model.metadata.get("column", "upos")
    gold = evaluation.read(partial(read_tagged, column=column, model_tags=model.tags))
    evaluation.report(model.evaluate(gold, threads=evaluation.threads)._asdict())


@evaluate.command()
@_shared
@options.column
@options.missing
@options.model_encoding
def hmm(column: str | None, missing: str | None, model_encoding: str | None, **shared: Any) -> None:
    """Accuracy of the decoded states on symbol/STATE, and the commonest confusions."""
    evaluation = Evaluation(**shared)
    evaluation.check()

    from yinma.formats.observations import notation_for, read_labelled, unzip
    from yinma.text.metrics import score_tags

    model = load_hmm(evaluation.model, model_encoding)
    states = list(map(str, model.states))
    notation = notation_for(model.symbols, missing=missing)
    known = None if model.symbols is None else {*map(str, model.symbols), str(None)}

    def gold_and_decoded(path: Any, encoding: str) -> list[Any]:
        gold = read_labelled(
            path, notation, encoding=encoding, column=column or "upos", model_tags=states
        )
        try:
            paths = model.decode_many(unzip(gold)[0], threads=evaluation.threads)
        except YinmaError as error:
            raise YinmaError(f"{name_of(path)}: {error}") from None
        return [
            ([(str(step), state) for step, state in labelled], list(map(str, best.states)))
            for labelled, best in zip(gold, paths, strict=True)
        ]

    gold, decoded = zip(*evaluation.read(gold_and_decoded), strict=True)
    scores = score_tags(gold, decoded, lambda symbol: known is None or symbol in known)
    evaluation.report(scores._asdict())


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.2%}"
