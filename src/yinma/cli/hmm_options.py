"""The options of `train hmm` that say what kind of model to fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from yinma.cli import options

if TYPE_CHECKING:
    from yinma.hmm.emissions.base import Family

#: For each option, the keyword of `.family` that it sets, and the families that take it.
_FAMILY_OPTIONS = {
    "regressors": ("on", ["regression"]),
    "lags": ("lags", ["regression"]),
    "shared": ("shared", ["regression"]),
    "demeaned": ("demeaned", ["regression"]),
    "structure": ("structure", ["gaussian", "gaussian-mixture"]),
    "components": ("n_components", ["gaussian-mixture"]),
}
#: These describe one column, so each field gets its own.
_OF_ONE_COLUMN = ("categorical", "regression")


class _FamilyChoice(click.Choice[str]):
    """The registered families. They are looked up late, so that `--help` needs no Numba."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        from yinma.hmm import FAMILIES

        return sorted(name for name, kind in FAMILIES.items() if kind.can_guess())


def _columns(flag: str, name: str, help: str) -> Any:
    return click.option(
        flag, name, multiple=True, metavar="NAME", callback=options.utf8_arguments, help=help
    )


model_kind = options.combined(
    click.option(
        "--family",
        "families",
        type=_FamilyChoice(),
        multiple=True,
        metavar="NAME",
        help="What the states emit, such as gaussian or gamma: once, or once for each column. "
        "A name that is none of the families lists them all.  [default: categorical]",
    ),
    _columns("--covariate", "covariates", "A column in which the transitions are logistic."),
    _columns("--regressor", "regressors", "A column on which the observations are regressed."),
    click.option(
        "--lags", type=click.IntRange(1), metavar="N", help="Regress on the N steps before."
    ),
    click.option(
        "--shared",
        multiple=True,
        metavar="NAME",
        help="What a regression's states have in common: intercepts, coefficients, "
        "lag_coefficients or variances. May be repeated.",
    ),
    click.option("--demeaned", is_flag=True, help="Lag the deviations from the states' means."),
    click.option("--structure", metavar="NAME", help="A Gaussian's covariances, such as full."),
    click.option(
        "--components", type=click.IntRange(1), metavar="N", help="A Gaussian mixture's size."
    ),
    click.option(
        "--start",
        type=click.Choice(["free", "stationary"]),
        help="The distribution of the first state.  [default: free]",
    ),
    click.option(
        "--durations",
        type=click.Choice(["negative-binomial", "poisson"]),
        help="Give each state's stays this distribution.",
    ),
)


@dataclass(frozen=True)
class ModelKind:
    """The values of those options."""

    families: Sequence[str]
    covariates: Sequence[str]
    regressors: Sequence[str]
    lags: int | None
    shared: Sequence[str]
    demeaned: bool
    structure: str | None
    components: int | None
    start: str | None
    durations: str | None

    @property
    def covariate_fields(self) -> list[str]:
        """The columns that follow the observed ones, in the order in which a model takes them."""
        return list(dict.fromkeys([*self.regressors, *self.covariates]))

    def column_families(self, n_fields: int) -> list[Family]:
        """One family for all the columns, or one for each; or none, if no option names one."""
        from yinma.hmm import FAMILIES

        is_regression = self.regressors or self.lags or self.shared or self.demeaned
        names = list(self.families or ["regression"] * bool(is_regression))
        if len(names) == 1 and names[0] in _OF_ONE_COLUMN:
            names *= max(n_fields, 1)
        if n_fields and len(names) not in (0, 1, n_fields):
            raise click.UsageError("Give one --family, or one for each --field.")
        if not n_fields and len(names) > 1 and "categorical" in names:
            raise click.UsageError("Symbols beside other columns need a table. Give --field.")
        keywords: dict[str, dict[str, object]] = {name: {} for name in names}
        for option, (keyword, takers) in _FAMILY_OPTIONS.items():
            if value := getattr(self, option):
                if keywords.keys().isdisjoint(takers):
                    flag = option.replace("regressors", "regressor")
                    raise click.UsageError(f"--{flag} is for --family {' or '.join(takers)}.")
                for name in keywords.keys() & takers:
                    keywords[name][keyword] = value
        return [FAMILIES[name].family(**keywords[name]) for name in names]

    def spelt(self, headings: Mapping[str, str]) -> ModelKind:
        """The same, with its columns as the table spells their headings."""
        return replace(
            self,
            covariates=[headings[each] for each in self.covariates],
            regressors=[headings[each] for each in self.regressors],
        )

    def settings(self, n_fields: int, labels: Sequence[str] = ()) -> dict[str, Any]:
        """The trainers' arguments that are given. `labels` are for the observed columns."""
        from yinma.hmm import FAMILIES, Logistic

        families: Sequence[Family | None] = self.column_families(n_fields) or [None]
        family: object = families if len(families) > 1 else families[0]
        if len(set(labels)) < len(labels):
            raise click.UsageError("--field names one column twice. Give each once.")
        if labels:
            keys = labels if len(labels) == len(families) else [tuple(labels)]
            family = dict(zip(keys, families, strict=True))
        return options.given(
            family=family,
            transitions=Logistic.on(self.covariates) if self.covariates else None,
            start=self.start,
            durations=self.durations and FAMILIES[self.durations],
        )
