"""Covariates: their labels, and their values where they come without observations."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from yinma.checks import is_ordered, short_repr
from yinma.errors import YinmaError
from yinma.hmm.inputs.observations import Batch, read_sequence, require_columns, require_length
from yinma.hmm.inputs.vocabulary import Vocabulary


def read_labels(argument: str, labels: Any, *, may_be_empty: bool) -> tuple[Hashable, ...]:
    """Labels of columns. A string is one label."""
    listed = [labels] if isinstance(labels, str) else labels
    names = Vocabulary(listed, "covariate").as_tuple if is_ordered(listed) else None
    if names is None or not (names or may_be_empty):
        raise YinmaError(f"{argument} is {short_repr(labels)}", "Give a list of columns' labels.")
    return names


def with_covariates(columns: Vocabulary | None, labels: Sequence[Hashable]) -> Vocabulary | None:
    """The labels by which a table is read: the observed `columns`, then the covariates."""
    if not labels:
        return columns
    if not columns:
        raise YinmaError(
            f"the model has the covariates {short_repr(list(labels))}, but its observed columns "
            "have no labels",
            "Name them: in a fit as family={label: family}, and in a model as columns=[...].",
        )
    if both := [label for label in labels if label in columns.index]:
        raise YinmaError(
            f"the column {short_repr(both[0])} is both observed and a covariate",
            "For its earlier values, add a shifted copy under another label.",
        )
    return Vocabulary([*columns, *labels], "column")


def read_covariates(given: Any, labels: Sequence[Hashable], n_steps: int | None = None) -> Batch:
    """The `covariates` argument, as a batch without observations."""
    if not labels:
        if given is not None:
            raise YinmaError("covariates is given, but the model has none", "Leave it out.")
        return Batch(np.empty((n_steps or 0, 0)))
    if given is None:
        raise YinmaError(
            f"the model depends on the covariates {short_repr(list(labels))}",
            "Give their values at each step, as covariates=.",
        )
    if isinstance(given, Mapping):
        require_columns("covariates", list(given), labels)
        columns = [read_sequence(given[label], f"covariates[{label!r}]") for label in labels]
        for label, column in zip(labels, columns, strict=True):
            require_length(f"covariates[{label!r}]", len(column), len(columns[0]))
        given = list(zip(*columns, strict=True))
    rows = read_sequence(given, "covariates", Vocabulary(labels, "column"))
    if n_steps is not None:
        require_length("covariates", len(rows), n_steps)
    return Batch(rows, argument="covariates").with_covariates(0, labels)
