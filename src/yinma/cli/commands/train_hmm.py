"""`yinma train hmm`."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.inputs import Inputs
from yinma.cli.models import check_training, load_hmm, save_model
from yinma.cli.process import note
from yinma.errors import MissingTagsError, YinmaError
from yinma.io.text import Source, name_of

if TYPE_CHECKING:
    from yinma.formats.observations import Notation, Steps
    from yinma.hmm import Fit

_COUNTING_OPTIONS = ("smoothing", "end", "outliers", "min_variance")
_OUTLIERS_SHOWN = 10
_FRACTION = re.compile(r"[-+]?(?:[0-9]*[.,][0-9]|[0-9]+[eE]-[0-9])")
_BAUM_WELCH_OPTIONS = ("restarts", "max_iter", "tol")


class _Sequence(NamedTuple):
    """Observations, with the line of them all or of each one."""

    steps: Steps
    file: str
    lines: int | list[int]


class _FamilyChoice(click.Choice[str]):
    """The registered families. They are looked up late, so that `--help` needs no Numba."""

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
    metavar="NAME",
    help="What the states emit, such as gaussian or poisson. A name that is none of the families "
    "lists them all.  [default: categorical]",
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
            _refuse_measurements(sequences)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # `fit.warnings` has them
            steps = [each.steps for each in sequences]
            fit = fit_unsupervised(steps, threads=inputs.threads, **settings)
        _report_warnings(fit, sequences)
    save_model(fit.model, inputs, log_likelihood=fit.log_likelihood, converged=fit.converged)


def _report_warnings(fit: Fit, sequences: list[_Sequence]) -> None:
    """Pass on a fit's warnings, with its outliers named by their lines and not by their indices."""
    from yinma.hmm.training.screening import outlier_warning

    for sequence, step in fit.outliers[:_OUTLIERS_SHOWN]:
        steps, file, lines = sequences[sequence]
        line = lines[step] if isinstance(lines, list) else f"{lines}, step {step + 1}"
        note(f"Warning: {file}, line {line}: {steps[step]} lies far beyond all other values.")
    if fit.outliers:
        note(
            f"Warning: wild values count as missing at {len(fit.outliers):,} of the steps. "
            "To fit them too, give --outliers keep."
        )
    for warning in fit.warnings:
        if warning != outlier_warning(fit.outliers):
            note(f"Warning: {warning}")


def _refuse_measurements(sequences: list[_Sequence]) -> None:
    """Refuse to take measurements for symbols, when no family was named."""
    from yinma.formats.numbers import any_number
    from yinma.hmm.inputs.vocabulary import look_measured

    counts = Counter(chain.from_iterable(each.steps for each in sequences))
    del counts[None]
    values = {text: any_number(text) for text in counts}
    numbers = {text: value for text, value in values.items() if value is not None}
    measured = [text for text in counts if _FRACTION.match(text)]
    if look_measured({int(value): counts[text] for text, value in numbers.items()}):
        measured = list(numbers)
    if 2 * sum(map(counts.__getitem__, measured)) > counts.total():
        raise YinmaError(
            f"the steps are numbers such as {measured[0]:.60}",
            "Give --family gaussian, or --family categorical if they are the names of symbols.",
        ).at(sequences[0].file)
