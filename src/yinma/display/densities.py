"""Each state's density over the histogram of the data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yinma.arrays import Floats
from yinma.display.axes import Panel, Scale, grid
from yinma.display.canvas import INK, Picture
from yinma.display.format import label
from yinma.display.shapes import COLOURS, RULE, WHITE, tint

_SIZE = 400 + 230j


class Histogram(NamedTuple):
    """One column. All heights are shares of its values, for each unit of the axis."""

    title: str
    axis: Scale
    #: The (B + 1,) bounds of the bars, and their (B,) heights.
    bounds: Floats
    heights: Floats
    #: (G,) places, and each state's (G, K) part of the model's density there.
    places: Floats
    densities: Floats
    #: Whether the places are the bars' middles, with nothing between them.
    is_discrete: bool


def draw_densities(
    histograms: Sequence[Histogram], states: Sequence[object], notes: list[str]
) -> Picture:
    """A panel for each column, two in a row."""
    weights = sum(each.densities.mean(axis=0) * np.ptp(each.bounds) for each in histograms)
    coloured = np.sort(np.argsort(-np.asarray(weights), kind="stable")[: len(COLOURS)])
    key = [(label(states[state]), colour) for state, colour in zip(coloured, COLOURS, strict=False)]
    panels = []
    for title, axis, bounds, heights, places, densities, is_discrete in histograms:
        total, tallest = densities.sum(axis=1), heights.max() or 1.0
        # A density may have no upper bound, and must not flatten the bars.
        top = 1.06 * np.clip(total.max(), tallest, 1.6 * tallest)
        panel = Panel(title, _SIZE, axis, Scale.between(0, top))
        panel.bars(bounds[:-1], bounds[1:], heights, tint(RULE, 0.8), WHITE)
        if is_discrete:
            half, stacked = np.diff(bounds) / 5, densities[:, coloured].cumsum(axis=1)
            panel.bars(places - half, places + half, total, INK, "none")
            for (_, colour), own in reversed(list(zip(key, stacked.T, strict=True))):
                panel.bars(places - half, places + half, own, colour, "none")
        else:
            panel.line(places, total, INK, 1.2)
            for (_, colour), state in zip(key, coloured, strict=True):
                panel.line(places, densities[:, state], colour)
        panels.append(panel)
    if len(coloured) < len(states):
        notes = [*notes, f"The {len(coloured)} largest of {len(states):,} states have colours."]
    if len(coloured) < len(states) or not all(each.is_discrete for each in histograms):
        key.append(("all states", INK))
    notes = ["Each state is weighted by its share of the steps.", *notes]
    rows = [panels[first : first + 2] for first in range(0, len(panels), 2)]
    return grid("The states' densities over the data", rows, [("data", RULE), *key], notes)
