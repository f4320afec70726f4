"""A model's parameters in a few words."""

import numpy as np

from yinma.arrays import Floats
from yinma.display.format import aligned, label, share
from yinma.hmm.emissions.base import BuiltIn, Emissions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions

_MOST_STATES = 12


def corner(markov: HomogeneousTransitions, n_states: int) -> Floats:
    """The transitions among the first states, as a matrix."""
    n_states = min(n_states, markov.n_states)
    if not markov.is_sparse:
        return markov.moves[:n_states, :n_states]
    sources, targets, probabilities = markov.edges
    inside = (sources < n_states) & (targets < n_states)
    matrix = np.zeros((n_states, n_states))
    matrix[sources[inside], targets[inside]] = probabilities[inside]
    return matrix


def emitted(emissions: Emissions, state: int, most: int) -> list[tuple[str, str]]:
    """Up to `most` (name, value) pairs that tell what a state emits."""
    if isinstance(emissions, Categorical):
        row = emissions.probabilities[state]
        chosen = np.arange(len(row)) if len(row) <= most else np.argsort(-row, kind="stable")[:most]
        return [(label(emissions.symbols[at], 16), share(row[at])) for at in chosen if row[at]]
    if isinstance(emissions, Independent):
        parts = (emitted(part, state, 1) for part in emissions.parts[:most])
        return [(f"{i}: {name}", value) for i, pairs in enumerate(parts) for name, value in pairs]
    if not isinstance(emissions, BuiltIn):
        return [(label(type(emissions).__name__), "")]
    return [
        (name, label(values[state].ravel(), 30))
        for name, values in emissions.arguments().items()
        if isinstance(values, np.ndarray)
    ][:most]


def describe(markov: HomogeneousTransitions, emissions: Emissions) -> str:
    """Tables of the start, transitions, end and emissions."""
    matrix = corner(markov, _MOST_STATES)
    names = [label(name) for name in markov.states.names[: len(matrix)]]
    columns = {"start": markov.start} | ({} if markov.end is None else {"end": markov.end})
    rows = [["from \\ to", *names, *(f"({name})" for name in columns)]]
    lines = [[type(emissions).__name__, ""]]
    for state, name in enumerate(names):
        numbers = [*matrix[state], *(values[state] for values in columns.values())]
        rows.append([name, *map(share, numbers)])
        lines.append([name, "; ".join(map(" ".join, emitted(emissions, state, 6)))])
    parts = [aligned(rows, 100), aligned(lines, 100)]
    if len(names) < markov.n_states:
        parts.append(f"Showing the first {len(names)} of {markov.n_states:,} states.")
    return "\n\n".join(parts)
