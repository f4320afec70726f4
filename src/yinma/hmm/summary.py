"""A model and its results as text, and as the plain arrays and names that `display` draws."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.display.canvas import Picture
from yinma.display.diagram import MOST_IN_A_GRAPH, MOST_IN_A_MATRIX, draw_graph, draw_matrix
from yinma.display.format import aligned, label, share, width_of
from yinma.display.timeline import MOST_PANELS, Series, draw_timeline
from yinma.errors import YinmaError
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.values import column_labels
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.parts import Parts

_WIDTH = 100
_MOST_STATES = 12
_MOST_LINES = 20
_COLUMNS_IN_A_LIST = 5
_SYMBOLS_IN_TEXT, _SYMBOLS_ON_A_CARD = 6, 4


def describe(parts: Parts) -> str:
    """Tables of the start, transitions, end and emissions."""
    matrix, ends = parts.transitions.corner(_MOST_STATES), _ends(parts)
    names = [label(name) for name in parts.states.names[: len(matrix)]]
    moves = [["from \\ to", *names, *(f"({name})" for name in ends)]]
    for state, name in enumerate(names):
        moves.append([name, *map(share, [*matrix[state], *(end[state] for end in ends.values())])])
    emitted = _by_column(parts, names)
    notes = _notes(parts, _SYMBOLS_IN_TEXT, with_columns=not emitted)
    emitted = emitted or _by_state(parts, names)
    if len(names) < len(parts.states):
        notes.append(f"Showing the first {len(names)} of {len(parts.states):,} states.")
    tables = moves, parts.transitions.table(names), _stays(parts, names), emitted
    return "\n\n".join([*(aligned(table, _WIDTH) for table in tables if table), *notes])


def _by_state(parts: Parts, names: list[str]) -> list[list[str]]:
    """The emissions, with a few lines for each state."""
    rows = [[type(parts.emissions).__name__, ""]]
    room = _WIDTH - 2 - max(map(width_of, [*names, rows[0][0]]))
    for state, name in enumerate(names):
        lines = _wrapped(_description(parts, state, _SYMBOLS_IN_TEXT), room)
        rows += [[name if number == 0 else "", line] for number, line in enumerate(lines)]
    return rows


def _by_column(parts: Parts, names: list[str]) -> list[list[str]]:
    """The emissions with a row for each column, if they have too many for lists; else no rows."""
    family, n_columns = parts.emissions, parts.emissions.n_columns
    arrays = {key: own for key, own in family.arguments().items() if isinstance(own, np.ndarray)}
    if n_columns <= _COLUMNS_IN_A_LIST or {own.shape[1:] for own in arrays.values()} != {
        (n_columns,)
    }:
        return []
    titles, rows = column_titles(parts, None)[:_MOST_LINES], []
    for key, values in arrays.items():
        rows.append([f"{type(family).__name__} {key}", *names])
        pairs = zip(titles, values[: len(names)].T, strict=False)
        rows += [[title, *map(label, own)] for title, own in pairs]
        if len(titles) < n_columns:
            rows.append([f"({n_columns - len(titles):,} more columns)", *[""] * len(names)])
    return rows


def _stays(parts: Parts, names: list[str]) -> list[list[str]]:
    if parts.durations is None:
        return []
    rows = zip(names, *parts.durations.moments(), strict=False)
    return [["Steps in a stay", "mean", "deviation"], *(list(map(label, row)) for row in rows)]


def _wrapped(pairs: Sequence[tuple[str, str]], room: int) -> list[str]:
    """The pairs on a few lines, with a note of any that are left out."""
    lines = [""]
    for number, (name, value) in enumerate(pairs):
        text = f"{name} {value}"
        if width_of(text) > room and (n_values := value.count(", ") + 1) > 1:
            text = f"{label(text, room - 20)} ({n_values:,} values)"
        if lines[-1] and width_of(f"{lines[-1]}; {text}") > room:
            if len(lines) == _MOST_LINES:
                return [*lines, f"({len(pairs) - number:,} more parameters are not shown)"]
            lines.append("")
        lines[-1] += f"; {text}" if lines[-1] else text
    return lines


def diagram(parts: Parts) -> Picture:
    """A graph of a few states, or a shaded matrix of many."""
    names, matrix = parts.states.names, parts.transitions.corner(MOST_IN_A_MATRIX)
    if len(names) > MOST_IN_A_GRAPH:
        return draw_matrix(names, matrix, _ends(parts))
    descriptions = [_description(parts, state, _SYMBOLS_ON_A_CARD) for state in range(len(names))]
    return draw_graph(names, matrix, _ends(parts), descriptions, _notes(parts, _SYMBOLS_ON_A_CARD))


def _ends(parts: Parts) -> dict[str, Floats]:
    end = parts.transitions.end
    return {"start": parts.start.probabilities} | ({} if end is None else {"end": end})


def _description(parts: Parts, state: int, most_symbols: int) -> list[tuple[str, str]]:
    columns = parts.columns.names if parts.columns else None
    return parts.emissions.describe_state(state, columns, most_symbols)


def _notes(parts: Parts, most_symbols: int, with_columns: bool = True) -> list[str]:
    families = parts.emissions.by_column()
    notes = [
        f"Each state shows its likeliest of {len(family.symbol_names):,} symbols."
        for family in families
        if family.symbol_names and len(family.symbol_names) > most_symbols
    ]
    if with_columns and len(families) == 1 and parts.columns and len(parts.columns) > 1:
        notes.append(label(f"The columns are {', '.join(map(label, parts.columns))}.", _WIDTH))
    if labels := parts.transitions.covariate_names:
        notes.append(f"The probabilities of moves are those with {label(labels, 48)} at 0.")
    if parts.durations:
        notes.append("The moves are those at the end of a stay.")
    if parts.start.is_stationary:
        notes.append("The start is the stationary distribution.")
    return list(dict.fromkeys(notes))


def timeline(parts: Parts, obs: object, data: Data, path: Ints, posterior: Floats) -> Picture:
    """`data`, which were read from `obs`, over their decoded states."""
    if not len(path):
        raise YinmaError("obs is empty", "Give at least one step to plot.")
    n_columns = parts.emissions.n_columns
    series = list(islice(_series(parts, iter(column_titles(parts, obs)), data), MOST_PANELS))
    index = getattr(obs, "index", None) if hasattr(obs, "iloc") else None
    states = parts.states.names
    return draw_timeline(series, states, path, posterior, index=index, n_columns=n_columns)


def column_titles(parts: Parts, obs: object, labels: Vocabulary | None = None) -> list[str]:
    """The model's labels of its columns; else the `labels` that `obs` was read with, or its own."""
    n_columns, titles = parts.emissions.n_columns, parts.columns or labels or column_labels(obs)
    if not titles:
        name = getattr(obs, "name", None) or "observations"
        titles = [name] if n_columns == 1 else [f"column {i}" for i in range(n_columns)]
    return list(map(label, titles))


def _series(parts: Parts, titles: Iterator[str], data: Data) -> Iterator[Series]:
    for family, own in zip(parts.emissions.by_column(), parts.emissions.split(data), strict=True):
        if symbols := family.symbol_names:
            ids = np.where(own.values == len(symbols), -1, own.values)  # missing
            yield Series.of_symbols(next(titles), ids, symbols.names)
        else:
            yield from (Series(next(titles), column) for column in own.values.T)
