"""The observations over their decoded states, with the states' probabilities below."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.display.axes import Scale, frame, legend, round_values
from yinma.display.canvas import INK, Command, Picture, Shape, Text
from yinma.display.format import label
from yinma.display.shapes import (
    COLOURS,
    FAINT,
    MARGIN,
    MUTED,
    RULE,
    captions,
    outline,
    rectangle,
    text_width,
    tint,
)

_WIDTH, _PANEL, _GAP = 860, 130, 26
_SIZE = complex(_WIDTH, _PANEL)
_MOST_SYMBOLS = 10
MOST_PANELS = 6


class Series(NamedTuple):
    """A panel's title, and its (T,) values, NaN where missing. `symbols` names whole values."""

    title: str
    values: Floats
    symbols: list[str] | None = None

    @classmethod
    def of_symbols(cls, title: str, ids: Ints, symbols: Sequence[object]) -> "Series":
        """A row for each of the commonest symbols, and one for all others.

        An id below 0 is a missing step, and one past the end of `symbols` counts as another.
        """
        counts = np.bincount(ids[(ids >= 0) & (ids < len(symbols))], minlength=len(symbols))
        common = np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]
        common = np.sort(common[counts[common] > 0])
        rows = np.full(len(symbols) + 2, float(len(common)))
        rows[common], rows[-1] = np.arange(len(common)), np.nan
        values = rows[ids.clip(-1, len(symbols))]
        others = ["(others)"] if (values == len(common)).any() else []
        return cls(title, values, [label(symbols[each]) for each in common] + others)


def draw_timeline(
    series: Sequence[Series],
    states: Sequence[object],
    path: Ints,
    posterior: Floats,
    *,
    index: Sequence[object] | None = None,
    n_columns: int = 0,
) -> Picture:
    """A panel for each of the first `MOST_PANELS` series, and one for the (T, K) `posterior`.

    `index` labels the steps. `n_columns` is how many series there are, if not all are given.
    With more steps than pixels, each pixel sums up its steps, extremes included.
    """
    n_states, n_columns = len(states), max(n_columns, len(series))
    series = series[:MOST_PANELS]
    scales = [_scale(numbers, symbols) for _, numbers, symbols in series]
    left = (
        MARGIN + 8 + text_width([text for *_, ticks in scales for _, text in ticks] + ["0.5"], 11)
    )
    bins = _Bins(len(path), left)

    # The most used states get colours, and the others share grey.
    use = np.bincount(path, minlength=n_states) + posterior.mean(axis=0)
    coloured = np.sort(np.argsort(-use, kind="stable")[: len(COLOURS)])
    groups = np.full(n_states, len(coloured))
    groups[coloured] = np.arange(len(coloured))
    colours = [*COLOURS[: len(coloured)], RULE]
    names = [label(states[state]) for state in coloured]
    if len(coloured) < n_states:
        names.append(f"{n_states - len(coloured):,} others")

    marks, top = legend(list(zip(names, colours, strict=False)), left, _WIDTH)
    decoded = bins.means(groups[path][:, None] == np.arange(len(colours))).argmax(axis=1)
    for (title, numbers, symbols), scale in zip(series, scales, strict=True):
        marks += bins.bands(decoded, [tint(colour, 0.28) for colour in colours], top)
        heights = top + _PANEL * (1 - scale.shares(numbers))
        marks.append(bins.trace(heights) if symbols is None else bins.dashes(heights))
        marks += frame(complex(left, top), _SIZE, f"{label(title)}, on the decoded state", scale)
        top += _PANEL + _GAP
    marks += bins.stack(bins.means(posterior[:, coloured]), colours, top)
    marks += frame(complex(left, top), _SIZE, "state probabilities", Scale.between(0, 1, 2))
    marks += bins.axis(index, top + _PANEL)

    notes = []
    if len(path) > _WIDTH:
        notes.append(f"A pixel shows the commonest state of {len(path) / _WIDTH:,.0f} steps or so.")
    if n_columns > len(series):
        notes.append(f"Showing the first {len(series)} of {n_columns:,} columns.")
    texts, size = captions(notes, top + _PANEL + _GAP, left + _WIDTH + 2 * MARGIN)
    return Picture("Decoded states over the data", size, [*marks, *texts])


def _scale(numbers: Floats, symbols: list[str] | None) -> Scale:
    if symbols is None:
        return Scale.around(numbers)
    return Scale(-0.6, len(symbols) - 0.4, list(enumerate(symbols)))


class _Bins:
    """The horizontal axis: a bin for each step, or for each pixel if the steps are more."""

    def __init__(self, n_steps: int, left: float) -> None:
        n_bins = min(n_steps, _WIDTH)
        self.n_steps, self.left = n_steps, left
        self.bounds = np.arange(n_bins + 1) * n_steps // n_bins
        self.edges = left + self.bounds * (_WIDTH / n_steps)
        self.middles = (self.edges[1:] + self.edges[:-1]) / 2

    def means(self, table: Array) -> Floats:
        sums = np.add.reduceat(table, self.bounds[:-1], dtype=np.float64)
        return np.asarray(sums / np.diff(self.bounds)[:, None])

    def bands(self, groups: Ints, colours: list[str], top: float) -> list[Shape]:
        changes = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
        runs: list[list[Command]] = [[] for _ in colours]
        for first, width in zip(changes, np.diff(self.edges[changes]), strict=False):
            runs[groups[first]] += rectangle(
                complex(self.edges[first], top), complex(width, _PANEL)
            )
        return [Shape(run, colour) for run, colour in zip(runs, colours, strict=True) if run]

    def trace(self, heights: Floats) -> Shape:
        """A line through each bin's extremes, broken where a bin has no value."""
        lows, highs = (each.reduceat(heights, self.bounds[:-1]) for each in (np.fmin, np.fmax))
        commands: list[Command] = []
        present = np.flatnonzero(~np.isnan(lows))
        for run in (
            np.split(present, np.flatnonzero(np.diff(present) > 1) + 1) if len(present) else []
        ):
            points = [complex(self.middles[i], y) for i in run for y in sorted({lows[i], highs[i]})]
            commands += outline(points if len(points) > 1 else [points[0] - 1.5, points[0] + 1.5])
        return Shape(commands, stroke=INK, width=1.2 if self.n_steps < _WIDTH / 2 else 0.7)

    def dashes(self, heights: Floats) -> Shape:
        """A dash wherever a symbol occurs in a bin."""
        owners = np.repeat(self.middles, np.diff(self.bounds))
        spots = np.unique((owners + 1j * heights)[~np.isnan(heights)]).tolist()
        size = complex(min(10, max(1, 0.7 * _WIDTH / len(self.middles))), 8)
        return Shape([step for spot in spots for step in rectangle(spot - size / 2, size)], INK)

    def stack(self, shares: Floats, colours: list[str], top: float) -> list[Shape]:
        """Each layer is filled to the floor, highest first, so that no seam shows between two."""
        totals = np.column_stack([shares.cumsum(axis=1), np.ones(len(shares))])
        xs, floor = self.edges.repeat(2)[1:-1], self.edges[[-1, 0]] + (top + _PANEL) * 1j
        layers = [xs + 1j * (top + _PANEL * (1 - total.repeat(2))) for total in totals.T]
        pairs = zip(layers, colours, strict=True)
        return [Shape(outline([*layer, *floor], True), colour) for layer, colour in pairs][::-1]

    def axis(self, index: Sequence[object] | None, top: float) -> list[Shape | Text]:
        """Step numbers, or the labels in `index`."""
        marks: list[Shape | Text] = []
        for step in map(int, round_values(0, max(self.n_steps - 1, 6), 5)):
            if step < self.n_steps:
                at = complex(self.left + (step + 0.5) * _WIDTH / self.n_steps, top)
                text = f"{step:,}" if index is None else str(index[step]).removesuffix(" 00:00:00")
                marks.append(Shape(outline([at, at + 4j]), stroke=FAINT))
                marks.append(Text(at + 13j, label(text, 19), 11, MUTED))
        return marks
