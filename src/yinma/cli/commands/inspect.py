"""`yinma inspect`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from yinma.bundled import BUNDLED, bundled_path
from yinma.cli import options
from yinma.cli.outputs import check_outputs, write_report
from yinma.display.format import printable
from yinma.formats.output import json_line

_SHORT_ITEM = 16
_MOST_NAMES = 100


@click.command()
@click.argument("model", required=False)
@click.option("--plot", metavar="FILE", help="Draw an HMM's states as .svg, .png or .pdf.")
@options.output_format("text", "json")
@options.output
@options.encoding
def inspect(
    model: str | None, plot: str | None, format: str | None, output: str | None, encoding: str
) -> None:
    """Show what a model is, what it was trained on, and its licence.

    MODEL is a file, or a bundled name such as zh. Without it, show every bundled model.
    """
    check_outputs([output, *filter(None, [plot])], [model])
    bundled = _bundled(model)
    if model is None or bundled:
        _refuse_plot(plot)
        records, parameters = bundled, ""
    else:
        record, parameters = _from_file(model, plot, encoding)
        records = [record]
    if format == "json":
        write_report("".join(map(json_line, records)), output)
    else:
        tables = ["\n".join(_lines(record)) + "\n" for record in records]
        write_report("\n".join([*tables, *filter(None, [parameters])]), output)


def _bundled(wanted: str | None) -> list[dict[str, Any]]:
    """The facts about each bundled model of that name: `zh` is a segmenter and a tagger."""
    from yinma.io import model_file

    return [
        _record(name, kind, path := bundled_path(kind, name), model_file.load(path).metadata)
        for kind, names in BUNDLED.items()
        for name in names
        if wanted in (None, name)
    ]


def _from_file(name: str, plot: str | None, encoding: str) -> tuple[dict[str, Any], str]:
    """The facts about a model, and its parameters as text if it has any to show."""
    from yinma.hmm import HMM
    from yinma.loading import load

    model = load(name, encoding=encoding)
    record = _record(name, type(model).__name__.lower(), Path(name), model.metadata)
    if not isinstance(model, HMM):
        _refuse_plot(plot)
        return record, ""
    if plot:
        model.diagram().save(plot)
    record |= {"emissions": type(model.emissions).__name__, "parameters": model.n_parameters}
    for label, names in (("states", model.states), ("symbols", model.symbols)):
        if names is not None:
            record[label] = list(map(str, names)) if len(names) <= _MOST_NAMES else len(names)
    return record, model.describe() + "\n"


def _record(name: str, kind: str, path: Path, metadata: Mapping[str, Any]) -> dict[str, Any]:
    facts = {"model": name, "kind": kind, "bytes": path.stat().st_size}
    return facts | {key: value for key, value in metadata.items() if key not in facts}


def _refuse_plot(plot: str | None) -> None:
    if plot:
        raise click.UsageError("--plot draws the states of an HMM. Give an HMM's file.")


def _lines(record: Mapping[str, Any]) -> Iterator[str]:
    """Keys in one column, and their values, nested as need be, in the next."""
    width = max((len(printable(key)) for key in record), default=0) + 2
    for key, value in record.items():
        for place, line in enumerate(_value_lines(value)):
            yield f"{'' if place else printable(key):<{width}}{line}"


def _value_lines(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return list(_lines(value))
    if isinstance(value, list | tuple):
        lines = [line for item in value for line in _value_lines(item)]
        return [", ".join(lines)] if all(len(line) <= _SHORT_ITEM for line in lines) else lines
    if isinstance(value, float):
        return [f"{value:.6g}"]
    return [f"{value:,}" if type(value) is int else printable(value)]
