"""`yinma train hmm`."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields as fields_of
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.hmm_options import ModelKind, model_kind
from yinma.cli.inputs import Inputs
from yinma.cli.models import check_training, load_hmm, save_model
from yinma.cli.outputs import write_report
from yinma.cli.process import note
from yinma.errors import MissingTagsError, YinmaError

if TYPE_CHECKING:
    from yinma.formats.observations import Notation
    from yinma.hmm import Fit
    from yinma.hmm.emissions.base import Family
    from yinma.jobs.training_data import Located

_COUNTING_OPTIONS = ("smoothing", "end", "outliers", "min_variance")
_OUTLIERS_SHOWN = 10
_FRACTION = re.compile(r"[-+]?(?:[0-9]*[.,][0-9]|[0-9]+[eE]-[0-9])")
_BAUM_WELCH_OPTIONS = ("restarts", "max_iter", "tol")


@click.command()
@options.corpora
@click.option(
    "--states",
    type=click.IntRange(1, limits.MAX_DENSE_STATES),
    metavar="N",
    help="Learn N states from unlabelled lines, by Baum-Welch.",
)
@click.option("--initial", metavar="MODEL", help="Run Baum-Welch from this model.")
@model_kind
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
@click.option("--summary", is_flag=True, help="Print Baum-Welch's estimates, with their errors.")
@options.fields
@options.by
@click.option(
    "--labels",
    metavar="NAME",
    callback=options.utf8_argument,
    help="The table's column of states. With --states or --initial, its cells may be empty.",
)
@options.sequence_input
@options.characters
@options.notation
@options.model_encoding
@options.column
@options.training
def hmm(
    states: int | None,
    initial: str | None,
    method: str | None,
    summary: bool,
    fields: Sequence[str],
    by: str | None,
    labels: str | None,
    input: str | None,
    characters: bool,
    missing: Sequence[str],
    decimal: str | None,
    model_encoding: str | None,
    column: str | None,
    seed: int,
    **others: Any,
) -> None:
    """Train an HMM by counting symbol/STATE, or with --states from unlabelled observations.

    Those are lines, FASTA, or with --field a table.
    """
    kind = ModelKind(**{each.name: others.pop(each.name) for each in fields_of(ModelKind)})
    names = (*_COUNTING_OPTIONS, *_BAUM_WELCH_OPTIONS)
    settings = options.given(**{name: others.pop(name) for name in names})
    is_labelled = states is None and initial is None
    if is_labelled and (
        (fields and not labels)
        or any((characters, input, summary, method == "baum-welch"))
        or settings.keys() & _BAUM_WELCH_OPTIONS
    ):
        raise click.UsageError("These options are for Baum-Welch. Give --states N or --initial.")
    if method == "counts" and not is_labelled:
        raise click.UsageError("Counting takes its states from the corpus. Leave out --method.")
    inputs = Inputs(**others)
    check_training(inputs, initial)

    from yinma.formats.observations import Notation
    from yinma.jobs import training_data
    from yinma.jobs.decode_tables import symbolic_columns, table_fields

    start = None if initial is None else load_hmm(initial, model_encoding)
    families = kind.column_families(len(fields))
    settings |= kind.settings(len(fields))
    is_numeric = start.symbols is None if start else not all(f.is_discrete for f in families)
    symbols = (start and start.symbols) or ()
    notation = Notation(is_numeric, characters, tuple(missing), symbols, decimal)
    wants_table = bool(by or labels or kind.covariate_fields)
    fields = table_fields(start, fields, wants_table) if start else fields
    if wants_table and not fields:
        raise click.UsageError("These options name the columns of a table. Give --field NAME too.")
    if fields or not is_labelled:
        inputs.check_tables(fields, characters)
    if not is_labelled:
        settings |= {"n_states": states, "initial": start, "seed": seed}

    sequences = None
    read_tables = partial(training_data.read_tables, inputs.sources(), by=by, labels=labels)
    if not is_labelled and inputs.are_fasta(input, fields, by, symbols):
        sequences = training_data.read_fasta(inputs.sources(), notation)
    elif fields and start:
        notation, symbolic = symbolic_columns(start, notation)
        sequences, _ = read_tables(notation, fields, symbolic, known_states=start.states)
    elif fields:
        columns = [*fields, *kind.covariate_fields]
        symbolic = _symbolic(notation, families, len(fields))
        known = None if is_labelled else ()
        sequences, headings = read_tables(notation, columns, symbolic, known_states=known)
        if headings or kind.covariate_fields:
            # The model keeps the headings, so that `decode` finds its columns by itself.
            spelt = dict(zip(columns, headings or columns, strict=True))
            settings |= kind.spelt(spelt).settings(len(fields), [spelt[each] for each in fields])
    elif not (is_labelled or inputs.scheduler):
        sequences = inputs.read(partial(training_data.read_lines, notation=notation))

    if sequences is not None:
        if not (families or start):
            _refuse_measurements(sequences)
        _train_here(inputs, sequences, settings, summary)
    elif is_labelled:
        _count(inputs, notation, column or "upos", settings)
    else:
        from yinma import cluster

        with inputs.cluster() as client:
            fit = cluster.fit_unsupervised(
                client, inputs.files, notation=notation, encoding=inputs.encoding, **settings
            )
            _save_fit(fit, inputs, summary)


def _symbolic(notation: Notation, families: list[Family], n_fields: int) -> dict[int, Notation]:
    """The notation of each field that holds symbols."""
    if not families and n_fields > 1:
        raise YinmaError(
            f"a step of symbols has one column, not {n_fields}",
            "Give one --field, or to train on numbers a --family such as gaussian.",
        )
    places = [place for place, each in enumerate(families) if each.is_discrete] if families else [0]
    return dict.fromkeys(places, replace(notation, numeric=False))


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


def _train_here(
    inputs: Inputs, sequences: list[Located], settings: dict[str, Any], summary: bool
) -> None:
    from yinma.hmm import fit_supervised, fit_unsupervised
    from yinma.jobs.training_data import naming_the_line

    steps = [each.steps for each in sequences]
    known = [each.states for each in sequences] if sequences[0].states else None
    with naming_the_line(sequences, settings):
        if "n_states" not in settings and known:
            return save_model(fit_supervised(steps, known, **settings), inputs)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # `fit.warnings` has them
            fit = fit_unsupervised(steps, known=known, threads=inputs.threads, **settings)
    _report_warnings(fit, sequences)
    return _save_fit(fit, inputs, summary)


def _save_fit(fit: Fit, inputs: Inputs, summary: bool) -> None:
    save_model(fit.model, inputs, log_likelihood=fit.log_likelihood, converged=fit.converged)
    if summary:
        write_report(f"{fit.summary()}\n", None)


def _report_warnings(fit: Fit, sequences: list[Located]) -> None:
    """Pass on a fit's warnings, with its outliers named by their lines and not by their indices."""
    from yinma.hmm.training.screening import outlier_warning

    for sequence, step in fit.outliers[:_OUTLIERS_SHOWN]:
        own = sequences[sequence]
        note(f"Warning: {own.place(step)}: {own.steps[step]} lies far beyond all other values.")
    if fit.outliers:
        note(
            f"Warning: wild values count as missing at {len(fit.outliers):,} of the steps. "
            "To fit them too, give --outliers keep."
        )
    for warning in fit.warnings:
        if warning != outlier_warning(fit.outliers):
            note(f"Warning: {warning}")


def _refuse_measurements(sequences: list[Located]) -> None:
    """Refuse to take measurements for symbols, when no family was named."""
    from yinma.formats.numbers import any_number
    from yinma.hmm.inputs.vocabulary import look_measured

    steps = chain.from_iterable(each.steps for each in sequences)
    counts = Counter(step[0] if isinstance(step, tuple) else step for step in steps)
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
