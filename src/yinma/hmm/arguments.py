"""The arguments of `HMM`, lined up by the names of the states."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from yinma import limits
from yinma.checks import choice, short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import same
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.emissions.independent import as_emissions, in_order_of
from yinma.hmm.inputs.parameters import (
    Table,
    distributions,
    is_labelled,
    own_labels,
    read_labelled_row,
    read_table,
    require_dense,
)
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.parts import Parts
from yinma.hmm.serialization import (
    read_edges_document,
    read_family_document,
    read_logistic_document,
)
from yinma.hmm.transitions.base import SparseTransitions, Transitions
from yinma.hmm.transitions.durations import (
    FAMILIES_OF_STAYS,
    DurationFamily,
    Durations,
    DurationTable,
)
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions
from yinma.hmm.transitions.logistic import LogisticOn
from yinma.hmm.transitions.start import Start, StationaryStart

#: A mapping with more rows than this is kept as a list of edges.
_MOST_ROWS_FOR_A_MATRIX = 1000


def read_parts(
    start: Any,
    transitions: Any,
    emissions: Any,
    end: Any,
    durations: Any,
    states: Any,
    symbols: Any,
    columns: Any,
) -> Parts:
    """The checked parts, each in the order of the states."""
    family = as_emissions(read_family_document(emissions), symbols)
    transitions = read_logistic_document(read_edges_document(transitions))
    if isinstance(transitions, LogisticOn):
        raise YinmaError(
            f"transitions is {transitions}, which has no parameters yet",
            "Give it to a trainer, or give Logistic(intercepts, coefficients, covariates=[...]).",
        )
    if isinstance(start, str):
        choice("start", start, ["stationary"])
    first = None if isinstance(start, str) else read_table("start", start)
    last = None if end is None else read_table("end", end)
    is_ready = isinstance(transitions, Transitions)
    table = None if is_ready or _is_sparse(transitions) else _read_matrix(transitions)
    if states is None:
        is_mapping = isinstance(transitions, Mapping) and not hasattr(transitions, "tocoo")
        rows = table.rows if table else list(transitions) if is_mapping else None
        emitting = family.state_names and family.state_names.names
        states = _infer_states(family.n_states, first and first.rows, rows, emitting or None)
    names = Vocabulary.of(states, "state")
    if not 0 < len(names) <= limits.MAX_SPARSE_STATES:
        raise YinmaError(
            f"the model has {len(names):,} states. Give from 1 to {limits.MAX_SPARSE_STATES:,}."
        )
    if not is_ready:
        moves = table.shaped(names, names) if table else _read_edges(transitions, names)
        transitions = HomogeneousTransitions(moves, last.shaped(names) if last else None, names)
    elif last and transitions.covariate_names:
        raise YinmaError("end is given, but logistic transitions have none", "Leave it out.")
    elif transitions.n_states != len(names) or (last and not same(last.values, transitions.end)):
        raise YinmaError(
            f"transitions is {short_repr(transitions)}, with {transitions.n_states} states",
            f"Give it {len(names)}, and leave `end` to it.",
        )
    return Parts(
        names,
        Start(first.shaped(names), names) if first else StationaryStart(transitions),
        transitions,
        in_order_of(names, family),
        _checked_columns(columns, family.column_names, family.n_columns),
        None if durations is None else _read_durations(durations, transitions, names),
    )


def _read_durations(given: Any, transitions: Transitions, states: Vocabulary) -> Durations:
    if transitions.end is not None:
        raise YinmaError(
            "durations and end are both given, but the last stay may go on past the end",
            "Leave out one of them.",
        )
    if transitions.covariate_names:
        stays = transitions.corner(len(states)).diagonal()
    else:
        sources, targets, probabilities = transitions.edges
        stays = np.zeros(len(states))
        stays[sources[sources == targets]] = probabilities[sources == targets]
    if stays.any():
        raise YinmaError(
            f"transitions lets {short_repr(states.names[int(stays.argmax())])} follow itself, but "
            "durations says how long a state lasts",
            "Give the moves from a state to itself a probability of 0.",
        )
    family = read_family_document(given)
    if not isinstance(family, Emissions | type):
        table = read_table("durations", given)
        if table.columns is not None and list(table.columns) != list(range(len(table.columns))):
            raise YinmaError(
                f"durations has the labels {short_repr(table.columns)}",
                "Give each state a list of the probabilities of staying 1, 2, 3... steps.",
            )
        values = table.aligned(states)
        if values.ndim != 2 or len(values) != len(states):
            raise YinmaError(f"durations has shape {values.shape}", f"Give ({len(states)}, L).")
        return DurationTable(distributions("durations", values, states, None))
    if (
        isinstance(family, type)
        or family.family_name not in FAMILIES_OF_STAYS
        or family.n_columns > 1
    ):
        raise YinmaError(
            f"durations is {short_repr(given)}",
            "Give a (K, L) table, or a Poisson or NegativeBinomial with parameters for each state.",
        )
    return DurationFamily(in_order_of(states, family))


def _checked_columns(given: Any, own: Vocabulary | None, n_columns: int) -> Vocabulary | None:
    columns = own if given is None else Vocabulary.of(given, "column")
    if columns is not None and (len(columns) != n_columns or (own and own.names != columns.names)):
        wanted = short_repr(own.names) if own else f"{n_columns} names"
        raise YinmaError(
            f"columns is {short_repr(columns.names)}. Give {wanted}, as in the emissions."
        )
    return columns


def _is_sparse(transitions: Any) -> bool:
    if isinstance(transitions, SparseTransitions) or hasattr(transitions, "tocoo"):
        return True
    is_large = isinstance(transitions, Mapping) and len(transitions) > _MOST_ROWS_FOR_A_MATRIX
    return is_large and all(map(is_labelled, transitions.values()))


def _read_matrix(transitions: Any) -> Table:
    if isinstance(transitions, list | np.ndarray) and np.iterable(transitions):
        require_dense(len(transitions))
    return read_table("transitions", transitions)


def _infer_states(n_states: int, *labellings: Sequence[Any] | None) -> Sequence[Any]:
    """The labels of `start`, `transitions` or `emissions`, whichever first names every state."""
    start, *rows = labellings
    named = [labels for labels in rows if own_labels(labels)]
    if not named and start and (len(start) == n_states or set(map(type, start)) != {int}):
        named = [start] if own_labels(start) else []
    if not named:
        return range(n_states)
    complete = max(filter(None, named), key=len)
    alike = [each for each in labellings if each and set(each) == set(complete)]
    if not all(labellings) and any(list(each) != list(alike[0]) for each in alike):
        raise YinmaError(
            f"the states come in different orders, {' and '.join(map(short_repr, alike))}, so "
            "rows without labels could mean either. Give their order as states=[...]."
        )
    return alike[0]


def _read_edges(transitions: Any, states: Vocabulary) -> SparseTransitions:
    if isinstance(transitions, SparseTransitions):
        return transitions
    if not hasattr(transitions, "tocoo"):
        places = [f"transitions[{short_repr(name)}]" for name in transitions]
        rows = list(map(read_labelled_row, places, transitions.values()))
        sources = states.ids_of(list(transitions), "a label in transitions")
        targets = [
            states.ids_of(keys, f"a label in {place}")
            for place, (keys, _) in zip(places, rows, strict=True)
        ]
        probabilities = np.concatenate([numbers for _, numbers in rows])
        return SparseTransitions(
            sources.repeat(list(map(len, targets))), np.concatenate(targets), probabilities
        )
    if transitions.shape != (len(states),) * 2:
        raise YinmaError(
            f"transitions has shape {transitions.shape}. Give shape {(len(states),) * 2}, with a "
            "row and a column for each state."
        )
    listed = transitions.tocoo(copy=True)
    listed.sum_duplicates()
    listed.eliminate_zeros()
    probabilities = read_table("transitions", listed.data).values
    return SparseTransitions(
        listed.row.astype(np.int64), listed.col.astype(np.int64), probabilities
    )
