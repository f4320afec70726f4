"""`yinma train hmm`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.inputs import Inputs
from yinma.cli.models import check_training, load_hmm, save_model
from yinma.errors import MissingTagsError, YinmaError
from yinma.io.text import Source, name_of

if TYPE_CHECKING:
    from yinma.formats.observations import Notation, Steps

_COUNTING_OPTIONS = ("smoothing", "end", "outliers", "min_variance")
_BAUM_WELCH_OPTIONS = ("restarts", "max_iter", "tol")


class _Sequence(NamedTuple):
    """Observations, with the line of them all or of each one."""

    steps: Steps
    file: str
    lines: int | list[int]


class _FamilyChoice(click.Choice[str]):
    """The registered families. They are looked up late, so that other commands start quickly."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        from yinma.hmm import FAMILIES

        return sorted(name for name, kind in FAMILIES.items() if kind.can_guess())


@click.command()
@options.corpora
@click.option(
    "--states",
    type=click.IntRange(1, limits.MAX_DENSE_STATES),
    metavar="N",
    help="Learn N states from unlabelled lines, by Baum-Welch.",
)
@click.option("--initial", metavar="MODEL", help="Run Baum-Welch from this model.")
@click.option(
    "--family",
    type=_FamilyChoice(),
    help="What the states emit.  [default: categorical]",
)
@click.option("--smoothing", type=click.FloatRange(0), help="What is added to each count.")
@click.option("--end", is_flag=True, help="Learn where sequences end too.")
@click.option(
    "--outliers",
    type=click.Choice(["missing", "keep"]),
    help="What becomes of lone wild values.  [default: missing]",
)
@click.option(
    "--min-variance",
    type=click.FloatRange(0, min_open=True),
    help="The least variance of a state.  [default: by the data's resolution]",
)
@click.option("--restarts", type=click.IntRange(1), help="Baum-Welch keeps the best of this many.")
@click.option("--max-iter", type=click.IntRange(1), help="The most steps of Baum-Welch.")
@click.option("--tol", type=float, help="Baum-Welch stops at this gain per observation.")
@click.option("--method", type=click.Choice(["counts", "baum-welch"]), hidden=True)
@options.fields
@options.characters
@options.notation
@options.model_encoding
@options.column
@options.training
def hmm(
    states: int | None,
    initial: str | None,
    family: str | None,
    method: str | None,
    fields: Sequence[str],
    characters: bool,
    missing: Sequence[str],
    decimal: str | None,
    model_encoding: str | None,
    column: str | None,
    seed: int,
    **shared: Any,
) -> None:
    """Train an HMM by counting symbol/STATE, or with --states from lines of observations."""
    names = (*_COUNTING_OPTIONS, *_BAUM_WELCH_OPTIONS)
    settings = options.given(**{name: shared.pop(name) for name in names})
    is_labelled = states is None and initial is None
    if is_labelled and (
        fields or characters or method == "baum-welch" or settings.keys() & _BAUM_WELCH_OPTIONS
    ):
        raise click.UsageError("These options are for Baum-Welch. Give --states N or --initial.")
    if method == "counts" and not is_labelled:
        raise click.UsageError("Counting takes its states from the corpus. Leave out --method.")
    inputs = Inputs(**shared)
    check_training(inputs, initial)
    if not is_labelled:
        inputs.check_tables(fields, characters)

    from yinma.formats.observations import Notation
    from yinma.hmm import FAMILIES

    start = None if initial is None else load_hmm(initial, model_encoding)
    if family:
        settings["family"] = FAMILIES[family].family()
    is_numeric = bool(family and not settings["family"].is_discrete)
    is_numeric = start.symbols is None if start else is_numeric
    symbols = (start and start.symbols) or ()
    notation = Notation(is_numeric, characters, tuple(missing), symbols, decimal)
    if is_labelled:
        _count(inputs, notation, column or "upos", settings)
    else:
        settings |= {"n_states": states, "initial": start, "seed": seed}
        _baum_welch(inputs, notation, fields, settings)


def _count(inputs: Inputs, notation: Notation, column: str, settings: dict[str, Any]) -> None:
    from yinma.formats.observations import read_labelled, unzip
    from yinma.hmm import fit_supervised

    reading: dict[str, Any] = {"notation": notation, "column": column}
    try:
        if inputs.scheduler:
            from yinma import cluster

            with inputs.cluster() as client:
                model = cluster.fit_supervised(
                    client, inputs.files, encoding=inputs.encoding, **reading, **settings
                )
        else:
            sequences, states = unzip(inputs.read(partial(read_labelled, **reading)))
            model = fit_supervised(sequences, states, **settings)
    except MissingTagsError as error:
        error.remedy += " For lines without states, give --states N."
        raise
    save_model(model, inputs)


def _baum_welch(
    inputs: Inputs, notation: Notation, fields: Sequence[str], settings: dict[str, Any]
) -> None:
    from yinma.formats.observations import read_sequences
    from yinma.formats.tables import Table
    from yinma.hmm import fit_unsupervised

    def read(path: Source, encoding: str) -> list[_Sequence]:
        if fields:
            table = Table(path, notation, fields, encoding)
            return [_Sequence(table.steps, table.name, table.lines)]
        by_line = read_sequences(path, notation, encoding)
        return [_Sequence(steps, name_of(path), line) for line, steps in by_line.items()]

    if inputs.scheduler:
        from yinma import cluster

        with inputs.cluster() as client:
            fit = cluster.fit_unsupervised(
                client, inputs.files, notation=notation, encoding=inputs.encoding, **settings
            )
    else:
        sequences = inputs.read(read)
        if "family" not in settings and settings["initial"] is None:
            _refuse_measurements(sequences[0].steps, sequences[0].file)
        fit = fit_unsupervised(
            [each.steps for each in sequences], threads=inputs.threads, **settings
        )
    save_model(fit.model, inputs, log_likelihood=fit.log_likelihood, converged=fit.converged)


def _refuse_measurements(symbols: Steps, name: str) -> None:
    from yinma.hmm.inputs.vocabulary import look_measured

    numbers = [each for each in symbols if re.match(r"[-+]?[0-9]*\.[0-9]", each or "")]
    whole = [each for each in symbols if re.fullmatch(r"[-+]?[0-9]{1,18}", each or "")]
    if look_measured(Counter(map(int, whole))):
        numbers += whole
    if 2 * len(numbers) > len(symbols) - symbols.count(None):
        raise YinmaError(
            f"{name} holds numbers such as {numbers[0]}. Give --family gaussian, "
            "or --family categorical if they are the names of symbols."
        )
