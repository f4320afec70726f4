"""A model and its results as the plain arrays and names that `display` draws."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.display.canvas import Picture
from yinma.display.diagram import MOST_IN_A_GRAPH, MOST_IN_A_MATRIX, draw_graph, draw_matrix
from yinma.display.format import label
from yinma.display.timeline import MOST_PANELS, Series, draw_timeline
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import BuiltIn, Emissions, read_numbers
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.independent import Independent, as_rows
from yinma.hmm.inputs.observations import Values, column_labels, place_in_obs
from yinma.hmm.summary import corner, emitted
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions

_MOST_SYMBOLS = 4


def diagram(markov: HomogeneousTransitions, emissions: Emissions) -> Picture:
    """A graph of a few states, or a shaded matrix of many."""
    names, matrix = markov.states.names, corner(markov, MOST_IN_A_MATRIX)
    ends = {"start": markov.start} | ({} if markov.end is None else {"end": markov.end})
    if markov.n_states > MOST_IN_A_GRAPH:
        return draw_matrix(names, matrix, ends)
    descriptions = [_description(emissions, state) for state in range(markov.n_states)]
    parts = emissions.parts if isinstance(emissions, Independent) else [emissions]
    notes = [
        f"Each state shows its likeliest of {len(part.symbol_names):,} symbols."
        for part in parts
        if part.symbol_names and len(part.symbol_names) > _MOST_SYMBOLS
    ]
    return draw_graph(names, matrix, ends, descriptions, notes)


def _description(emissions: Emissions, state: int) -> list[tuple[str, str]]:
    if isinstance(emissions, Independent):
        parts = (_description(part, state) for part in emissions.parts)
        return [(f"{i}: {name}", value) for i, pairs in enumerate(parts) for name, value in pairs]
    if isinstance(emissions, Categorical) or not isinstance(emissions, BuiltIn):
        return emitted(emissions, state, _MOST_SYMBOLS)
    return [
        (name, ", ".join(map(label, values[state].ravel())))
        for name, values in emissions.arguments().items()
        if isinstance(values, np.ndarray)
    ]


def timeline(
    markov: HomogeneousTransitions,
    emissions: Emissions,
    columns: Sequence[object] | None,
    obs: object,
    values: Values,
    path: Ints,
    posterior: Floats,
) -> Picture:
    """`values`, which were read from `obs`, over their decoded states."""
    if not len(path):
        raise YinmaError("obs is empty. Give at least one step to plot.")
    n_columns = emissions.n_columns
    titles = columns or column_labels(obs)
    if not titles:
        name = getattr(obs, "name", None) or "observations"
        titles = [name] if n_columns == 1 else [f"column {i}" for i in range(n_columns)]
    series = list(islice(_series(emissions, titles, values), MOST_PANELS))
    index = getattr(obs, "index", None) if hasattr(obs, "iloc") else None
    states = markov.states.names
    return draw_timeline(series, states, path, posterior, index=index, n_columns=n_columns)


def _series(emissions: Emissions, titles: Sequence[object], values: Values) -> Iterator[Series]:
    parts = emissions.parts if isinstance(emissions, Independent) else [emissions]
    owners = [part for part in parts for _ in range(part.n_columns)]
    columns: list[Values] = [values]
    if isinstance(emissions, Independent):
        columns = list(as_rows(values, len(owners), place_in_obs).T)
    elif not isinstance(emissions, Categorical):
        columns = list(read_numbers(values, len(owners), place_in_obs).T)
    for title, owner, column in zip(map(label, titles), owners, columns, strict=True):
        if isinstance(owner, Categorical):
            ids = owner.encode(column, place_in_obs).astype(np.int64)
            ids[ids == len(owner.symbols) + (owner.unseen is not None)] = -1  # missing
            yield Series.of_symbols(title, ids, owner.symbols)
        else:
            yield Series(title, read_numbers(column, 1, place_in_obs)[:, 0])
