"""A fit as a table of text."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from yinma.display.format import label, width_of
from yinma.hmm.parts import Parts
from yinma.hmm.training.uncertainty import Estimate

_MOST_ROWS_EACH = 60


def title(parts: Parts) -> str:
    """What kind of model it is."""
    families = dict.fromkeys(type(family).__name__ for family in parts.emissions.by_column())
    traits = [f"{len(parts.states)} states", f"{', '.join(families)} emissions"]
    if parts.emissions.n_earlier_states:
        traits[-1] += " in Hamilton's form"
    if parts.transitions.covariate_names:
        traits.append("logistic transitions")
    if parts.start.is_stationary:
        traits.append("stationary start")
    return f"Hidden {'semi-' * bool(parts.durations)}Markov model: {'; '.join(traits)}"


def table(estimates: Mapping[str, Estimate], level: float) -> list[str]:
    """A row for each fitted number, and notes on how to read them."""
    tail = 50 * (1 - level)
    rows = [["parameter", "state", "estimate", "std. error", f"{tail:.4g}%", f"{100 - tail:.4g}%"]]
    notes = []
    for name, estimate in estimates.items():
        places, (lower, upper) = np.argwhere(estimate.is_fitted), estimate.interval(level)
        for number, place in enumerate(map(tuple, places[:_MOST_ROWS_EACH])):
            labels = [label(axis[at], 40) for axis, at in zip(estimate.axes, place, strict=True)]
            if name.split(".")[0] == "transitions" and len(labels) > 1:
                labels[:2] = [" -> ".join(labels[:2])]
            numbers = _numbers([each[place] for each in (*estimate[:2], lower, upper)])
            rows.append([label(name, 48) if number == 0 else "", ", ".join(labels), *numbers])
        if len(places) > _MOST_ROWS_EACH:
            notes.append(f"Only {_MOST_ROWS_EACH} of the {len(places):,} {name} are shown.")
    if any(row[3] == "-" for row in rows):
        notes.append("-: on a boundary, or not determined by the data.")
    if "transitions.intercepts" in estimates:
        notes.append("Transitions are log-odds against the move that each state has no row for.")
    if any(name.startswith("durations.") for name in estimates):
        notes.append("Durations count the steps of a stay after its first.")
    lines = _aligned(rows)
    rule = "-" * max(map(width_of, lines))
    return [lines[0], rule, *lines[1:], rule, *notes]


def _numbers(values: Sequence[float]) -> list[str]:
    """An estimate, its error and its limits, to the third digit of the error or to four places."""
    estimate, error = values[:2]
    if math.isnan(error):
        return [f"{estimate:.4f}" if abs(estimate) < 1e6 else f"{estimate:.4g}", "-", "-", "-"]
    digits = 2 - math.floor(math.log10(error))
    if not -6 < digits < 9:
        n_more = max(0, math.floor(math.log10(abs(estimate) / error + 1)))
        return [f"{value:.{2 if at == 1 else 2 + n_more}e}" for at, value in enumerate(values)]
    return [f"{value:.{max(digits, 4 if digits > 0 else 0)}f}" for value in values]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Two columns of names to the left, and the numbers to the right."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]

    def padded(at: int, text: str) -> str:
        room = " " * (widths[at] - width_of(text))
        return text + room if at < 2 else room + text

    return ["  ".join(padded(*cell) for cell in enumerate(row)) for row in rows]
