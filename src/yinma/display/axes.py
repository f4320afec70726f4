"""Framed panels with two axes, and what else the charts share."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from yinma.arrays import Array, Floats
from yinma.display.canvas import Picture, Point, Shape, Text
from yinma.display.shapes import (
    FAINT,
    MARGIN,
    MUTED,
    box,
    captions,
    outline,
    rectangle,
    text_width,
)

Marks: TypeAlias = list[Shape | Text]
#: The room around a panel, for its title and its ticks.
_ABOVE, _BELOW, _BETWEEN = 26, 30, 18


class Scale(NamedTuple):
    """The values at an axis's two ends, and its ticks with their texts."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def between(cls, low: float, high: float, about: int = 4, *, whole: bool = False) -> "Scale":
        """With `about` so many round ticks, which may have to be `whole` numbers."""
        ticks = [tick for tick in round_values(low, high, about) if not whole or tick % 1 == 0]
        return cls(low, high, [(tick, f"{tick + 0:.13g}") for tick in ticks])

    @classmethod
    def around(cls, numbers: Floats, about: int = 4) -> "Scale":
        """A little wider than the numbers, of which some may be NaN."""
        seen = numbers[~np.isnan(numbers)]
        low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        slack = max(0.06 * (high - low), 1e-12 * abs(high), 1e-300)
        slack = slack if high > low else abs(high) or 1.0
        return cls.between(low - slack, high + slack, about)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along the axis values lie, from 0 to 1. Those beyond it lie on its ends."""
        along = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray(np.clip(along, 0, 1))


class Panel:
    """A chart to draw on. Its marks are placed by `grid`, and until then count from its corner."""

    def __init__(self, title: str, size: Point, x: Scale, y: Scale) -> None:
        self.title, self.size, self.x, self.y = title, size, x, y
        self.shapes: list[Shape] = []

    def pixels(self, xs: ArrayLike, ys: ArrayLike) -> Array:
        return self.size.real * self.x.shares(xs) + 1j * self.size.imag * (1 - self.y.shares(ys))

    def line(self, xs: ArrayLike, ys: ArrayLike, colour: str, width: float = 1.8) -> None:
        self.shapes.append(Shape(outline(self.pixels(xs, ys)), stroke=colour, width=width))

    def band(self, xs: ArrayLike, lows: ArrayLike, highs: ArrayLike, colour: str) -> None:
        rim = [*self.pixels(xs, lows), *self.pixels(xs, highs)[::-1]]
        self.shapes.append(Shape(outline(rim, True), colour))

    def bars(self, lefts: Array, rights: Array, heights: Floats, colour: str, rim: str) -> None:
        feet, tops = self.pixels(lefts, 0), self.pixels(rights, heights)
        pairs = zip(feet[heights != 0], (tops - feet)[heights != 0], strict=True)
        self.shapes.append(Shape([s for pair in pairs for s in rectangle(*pair)], colour, rim, 0.6))

    def dots(self, xs: ArrayLike, ys: ArrayLike, colour: str, radius: float = 1.8) -> None:
        """Dots that would cover each other are drawn once, so a long series stays a small file."""
        spots = self.pixels(xs, ys)
        spots = spots[np.unique(np.round(spots / radius), return_index=True)[1]]
        corners = radius * np.exp(2j * np.pi * np.arange(6) / 6)
        rims = (outline(spot + corners, True) for spot in spots)
        self.shapes.append(Shape([step for rim in rims for step in rim], colour))

    def marks(self, corner: Point) -> Marks:
        moved: Marks = [
            shape._replace(
                commands=[(key, tuple(at + corner for at in ats)) for key, ats in shape.commands]
            )
            for shape in self.shapes
        ]
        moved += frame(corner, self.size, self.title, self.y)
        for value, text in self.x.ticks:
            at = corner + complex(self.pixels(value, self.y.low))
            moved += [Shape(outline([at, at + 4j]), stroke=FAINT), Text(at + 13j, text, 11, MUTED)]
        return moved


def frame(corner: Point, size: Point, title: str, y: Scale) -> Marks:
    """A rectangle, with a title above it and ticks on its left."""
    marks: Marks = [
        Shape(rectangle(corner, size), stroke=FAINT),
        Text(corner - 10j, title, 12, MUTED, "start"),
    ]
    for value, text in y.ticks:
        at = corner + size.imag * (1 - float(y.shares(value))) * 1j
        marks += [Shape(outline([at - 3, at]), stroke=FAINT), Text(at - 6, text, 11, MUTED, "end")]
    return marks


def grid(
    title: str, rows: Sequence[Sequence[Panel]], key: Sequence[tuple[str, str]], notes: list[str]
) -> Picture:
    """Rows of panels, under a `key` of names and colours and over lines of small print."""
    indent = 8 + text_width([text for row in rows for each in row for _, text in each.y.ticks], 11)
    rooms = [
        [indent + max(each.size.real, text_width([each.title], 12)) + _BETWEEN for each in row]
        for row in rows
    ]
    width = max(map(sum, rooms))
    marks, top = legend(key, MARGIN + indent, width - indent) if key else ([], MARGIN + 10.0)
    for row, own in zip(rows, rooms, strict=True):
        for number, panel in enumerate(row):
            marks += panel.marks(complex(MARGIN + indent + sum(own[:number]), top))
        top += row[0].size.imag + _BELOW + _ABOVE
    texts, size = captions(notes, top - _ABOVE, width + 2 * MARGIN)
    return Picture(title, size, [*marks, *texts])


def legend(key: Sequence[tuple[str, str]], left: float, room: float) -> tuple[Marks, float]:
    """Names with their colours, and the top of a panel under them."""
    marks: Marks = []
    at = complex(left, MARGIN)
    for name, colour in key:
        width = 36 + text_width([name], 12)
        if at.real + width > left + room and marks:
            at = complex(left, at.imag + 20)
        marks += [box(at + 7, 14 + 14j, colour), Text(at + 19, name, 12, anchor="start")]
        at += width
    return marks, at.imag + _ABOVE + 10


def round_values(low: float, high: float, about: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10((high - low) / about))
    size = next(n * power for n in (1, 2, 5, 10) if (high - low) / (n * power) <= 1.5 * about)
    return [n * size for n in range(math.ceil(low / size), math.floor(high / size) + 1)]
