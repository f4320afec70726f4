"""`yinma train hmm`."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from yinma import limits
from yinma.cli import options
from yinma.cli.corpora import Training, common, corpora
from yinma.cli.io import check_tables
from yinma.cli.models import load_hmm
from yinma.errors import MissingTagsError, YinmaError

_FAMILIES = {
    "categorical": "Categorical",
    "gaussian": "Gaussian",
    "poisson": "Poisson",
    "multinomial": "Multinomial",
}


@click.command()
@corpora
@click.option(
    "--states",
    type=click.IntRange(1, limits.MAX_DENSE_STATES),
    metavar="N",
    help="Learn N states from unlabelled lines, by Baum-Welch.",
)
@click.option("--initial", metavar="MODEL", help="Run Baum-Welch from this model.")
@click.option(
    "--family",
    type=click.Choice(list(_FAMILIES), case_sensitive=False),
    help="What the states emit.  [default: categorical]",
)
@click.option("--smoothing", type=click.FloatRange(0), help="What is added to each count.")
@click.option("--end", is_flag=True, help="Learn where sequences end too.")
@click.option("--restarts", type=click.IntRange(1), help="Baum-Welch keeps the best of this many.")
@click.option("--max-iter", type=click.IntRange(1), help="The most steps of Baum-Welch.")
@click.option("--tol", type=float, help="Baum-Welch stops at this gain per observation.")
@click.option("--method", type=click.Choice(["counts", "baum-welch"]), hidden=True)
@click.option("--context", type=click.IntRange(1, 1), hidden=True, expose_value=False)
@options.fields
@options.characters
@options.missing
@options.model_encoding
@options.column
@common
def hmm(
    states: int | None,
    initial: str | None,
    family: str | None,
    method: str | None,
    fields: Sequence[str],
    characters: bool,
    missing: str | None,
    model_encoding: str | None,
    column: str | None,
    **shared: Any,
) -> None:
    """Train an HMM by counting symbol/STATE, or with --states from lines of observations."""
    given = {name: shared.pop(name) for name in ("smoothing", "end", "restarts", "max_iter", "tol")}
    settings = {name: value for name, value in given.items() if value is not None}
    is_labelled = states is None and initial is None
    if is_labelled and (
        fields or characters or method == "baum-welch" or settings.keys() - {"smoothing", "end"}
    ):
        raise click.UsageError("These options are for Baum-Welch. Give --states N or --initial.")
    if method == "counts" and not is_labelled:
        raise click.UsageError("Counting takes its states from the corpus. Leave out --method.")
    training = Training(**shared)
    training.check(initial)
    if not is_labelled:
        check_tables(training.corpora, fields, characters, training.scheduler)

    import yinma.hmm
    from yinma.formats.observations import notation_for

    start = None if initial is None else load_hmm(initial, model_encoding)
    symbols = start.symbols if start else () if family in (None, "categorical") else None
    notation = notation_for(symbols, characters=characters, missing=missing)
    if family:
        settings["family"] = getattr(yinma.hmm, _FAMILIES[family])
    if is_labelled:
        _count(training, notation, column or "upos", settings)
    else:
        _climb(training, notation, fields, settings | {"n_states": states, "initial": start})


def _count(training: Training, notation: Any, column: str, settings: dict[str, Any]) -> None:
    from yinma.formats.observations import read_labelled, unzip
    from yinma.hmm import fit_supervised

    try:
        if training.scheduler:
            model = training.on_cluster(
                "fit_supervised", notation=notation, column=column, **settings
            )
        else:
            labelled = training.read(partial(read_labelled, notation=notation, column=column))
            model = fit_supervised(*unzip(labelled), **settings)
    except MissingTagsError as error:
        error.remedy += " For lines without states, give --states N."
        raise
    training.save(model)


def _climb(
    training: Training, notation: Any, fields: Sequence[str], settings: dict[str, Any]
) -> None:
    from yinma.formats.observations import read_sequences
    from yinma.formats.tables import read_table
    from yinma.hmm import fit_unsupervised

    def read(path: Any, encoding: str) -> list[list[Any]]:
        if fields:
            return [read_table(path, notation, fields, encoding)]
        return read_sequences(path, notation, encoding)

    settings |= {"seed": training.seed}
    if training.scheduler:
        fit = training.on_cluster("fit_unsupervised", notation=notation, **settings)
    else:
        sequences = training.read(read)
        if "family" not in settings and settings["initial"] is None:
            _refuse_measurements(sequences[0], training.corpora[0])
        fit = fit_unsupervised(sequences, threads=training.threads, **settings)
    training.save(fit.model, log_likelihood=fit.log_likelihood, converged=fit.converged)


def _refuse_measurements(symbols: list[Any], name: str) -> None:
    fractions = [each for each in symbols if re.match(r"[-+]?[0-9]*\.[0-9]", each or "")]
    if 2 * len(fractions) > len(symbols) - symbols.count(None):
        raise YinmaError(
            f"{name} holds numbers such as {fractions[0]}. Give --family gaussian, "
            "or --family categorical if they are the names of symbols."
        )
