"""The arguments of `HMM`, lined up by the names of the states."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from yinma import limits
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.documents import read_edges_document, read_family_document
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.emissions.independent import as_emissions, in_order_of
from yinma.hmm.inputs.parameters import (
    Table,
    is_labelled,
    own_labels,
    read_labelled_row,
    read_table,
)
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions, SparseTransitions

#: A mapping with more rows than this is kept as a list of edges.
_MOST_ROWS_FOR_A_MATRIX = 1000


def read_parameters(
    start: Any, transitions: Any, emissions: Any, end: Any, states: Any, symbols: Any
) -> tuple[HomogeneousTransitions, Emissions, Vocabulary | None]:
    """The checked chain, the emissions in the order of its states, and their columns' labels."""
    family = as_emissions(read_family_document(emissions), symbols)
    transitions = read_edges_document(transitions)
    first = read_table("start", start)
    last = None if end is None else read_table("end", end)
    is_sparse = _is_sparse(transitions)
    table = None if is_sparse else _read_matrix(transitions)
    if states is None:
        is_mapping = isinstance(transitions, Mapping) and not hasattr(transitions, "tocoo")
        rows = table.rows if table else list(transitions) if is_mapping else None
        emitting = family.state_names and family.state_names.names
        states = _infer_states(family.n_states, first.rows, rows, emitting or None)
    names = Vocabulary.of(states, "state")
    if not 0 < len(names) <= limits.MAX_SPARSE_STATES:
        raise YinmaError(
            f"the model has {len(names):,} states. Give from 1 to {limits.MAX_SPARSE_STATES:,}."
        )
    moves = table.shaped(names, names) if table else _read_edges(transitions, names)
    markov = HomogeneousTransitions(
        names, first.shaped(names), moves, last.shaped(names) if last else None
    )
    return markov, in_order_of(names, family), family.column_names


def _is_sparse(transitions: Any) -> bool:
    if isinstance(transitions, SparseTransitions) or hasattr(transitions, "tocoo"):
        return True
    is_large = isinstance(transitions, Mapping) and len(transitions) > _MOST_ROWS_FOR_A_MATRIX
    return is_large and all(map(is_labelled, transitions.values()))


def _read_matrix(transitions: Any) -> Table:
    if isinstance(transitions, list | np.ndarray) and np.iterable(transitions):
        require_dense(len(transitions))
    return read_table("transitions", transitions)


def require_dense(n_states: int) -> None:
    """Refuse more states than a whole matrix of transitions may have."""
    if n_states > limits.MAX_DENSE_STATES:
        raise YinmaError(
            f"there are {n_states:,} states, over the limit of {limits.MAX_DENSE_STATES:,} for a "
            "matrix of transitions. Use fewer, or give the model a SciPy sparse matrix."
        )


def _infer_states(n_states: int, *labellings: Sequence[Any] | None) -> Sequence[Any]:
    """The labels of `start`, `transitions` or `emissions`, whichever first names every state."""
    start, *rows = labellings
    named = [labels for labels in rows if own_labels(labels)]
    if not named and start and (len(start) == n_states or set(map(type, start)) != {int}):
        named = [start] if own_labels(start) else []
    if not named:
        return range(n_states)
    complete = max(filter(None, named), key=len)
    same = [each for each in labellings if each and set(each) == set(complete)]
    if not all(labellings) and any(list(each) != list(same[0]) for each in same):
        raise YinmaError(
            f"the states come in different orders, {' and '.join(map(short_repr, same))}, so rows "
            "without labels could mean either. Give their order as states=[...]."
        )
    return same[0]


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
