"""The probabilities of the moves against a covariate."""

from collections.abc import Sequence

import numpy as np

from yinma.arrays import Floats
from yinma.display.axes import Panel, Scale, grid
from yinma.display.canvas import Picture
from yinma.display.format import label
from yinma.display.shapes import COLOURS, MUTED, tint

MOST_STATES = 6


def draw_transition_curves(
    states: Sequence[object],
    places: Floats,
    curves: Floats,
    band: tuple[Floats, Floats] | None,
    observed: Floats,
    notes: list[str],
) -> Picture:
    """A panel for each move: its (G, K, K) `curves` and `band` at G places, over a rug."""
    names = [label(state, 14) for state in states[:MOST_STATES]]
    width = min(330, 820 / len(names))
    axis = Scale.between(places[0], places[-1], 4 if len(names) < 4 else 2)
    rug = observed[np.unique(np.round(width * axis.shares(observed)), return_index=True)[1]]
    rows: list[list[Panel]] = [[] for _ in names]
    for source, target in np.ndindex(len(names), len(names)):
        title, colour = f"{names[source]} → {names[target]}", COLOURS[source]
        panel = Panel(title, complex(width, max(0.5 * width, 100)), axis, Scale.between(0, 1, 2))
        if band is not None:
            lows, highs = (each[:, source, target] for each in band)
            if (known := ~np.isnan(lows + highs)).any():
                panel.band(places[known], lows[known], highs[known], tint(colour, 0.25))
        if source == len(names) - 1:
            for value in rug:
                panel.line([value, value], [0, 0.035], MUTED, 0.6)
        panel.line(places, curves[:, source, target], colour)
        rows[source].append(panel)
    if len(names) < len(states):
        notes = [*notes, f"Showing the first {len(names)} of {len(states):,} states."]
    return grid("Transition probabilities against a covariate", rows, [], notes)
