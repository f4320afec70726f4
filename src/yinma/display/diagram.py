"""The states and the moves between them: a graph, or a shaded matrix where that would tangle."""

import cmath
import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from textwrap import wrap

import numpy as np

from yinma.arrays import Floats
from yinma.display.canvas import INK, Picture, Point, Shape, Text
from yinma.display.format import label, printable, share
from yinma.display.shapes import (
    BLUE,
    COLOURS,
    MARGIN,
    MUTED,
    RULE,
    WHITE,
    arrow,
    box,
    captions,
    rectangle,
    text_width,
    tint,
)

MOST_IN_A_GRAPH = 8
MOST_IN_A_MATRIX = 50
_MOST_ARROWS = 20
_MOST_LINES, _LONGEST_LINE = 16, 30
_LINE, _LOOP, _SQUARE = 17, 62, 24

Curve = tuple[Point, Point, Point, Point]
#: What a state emits, as (name, value) pairs of text.
Description = Sequence[tuple[str, str]]


def draw_graph(
    states: Sequence[object],
    matrix: Floats,
    ends: Mapping[str, Floats],
    descriptions: Sequence[Description],
    notes: Sequence[str] = (),
) -> Picture:
    """A card for each of up to `MOST_IN_A_GRAPH` states, on a circle, and an arrow for each move.

    `matrix` is (K, K), and `ends` holds the (K,) probabilities of "start", and perhaps of "end".
    Give each state's whole description: a caption tells what its card has no room for.
    """
    n_states = len(matrix)
    names = [label(name) for name in states]
    borders = ["  ".join(f"{key} {share(ends[key][k])}" for key in ends) for k in range(n_states)]
    outputs, omissions = _card_lines(descriptions)
    lines = [*borders, *("   ".join(pair) for pairs in outputs for pair in pairs)]
    width = max(text_width(names, 16), text_width(lines, 12), 70) + 24
    card = complex(width, 56 + _LINE * max(map(len, outputs)))

    radius = (abs(card) + 100) / (2 * math.sin(math.pi / n_states)) if n_states > 1 else 0
    outwards = [-cmath.exp(2j * math.pi * state / n_states) for state in range(n_states)]
    xs, ys = (radius * np.array(part(outwards)) for part in (np.real, np.imag))
    border = card / 2 + complex(_LOOP + 30, _LOOP + 10 if n_states > 2 else 0) + MARGIN * (1 + 1j)
    centres = [complex(x - xs.min(), y - ys.min()) + border for x, y in zip(xs, ys, strict=True)]

    moves, weak_moves = _strongest(matrix)
    marks: list[Shape | Text] = []
    curves = [
        _loop(centres[i], outwards[i], card) if i == j else _between(centres[i], centres[j], card)
        for i, j in moves
    ]
    for move, curve in zip(moves, curves, strict=True):
        marks += arrow(curve, COLOURS[move[0]], 1 + 2.5 * matrix[move])
    taken: list[Point] = []
    for move, curve in zip(moves, curves, strict=True):
        taken.append(_clear_spot(curve, taken))
        words = share(matrix[move])
        marks.append(
            box(taken[-1], text_width([words], 12) + 8 + 18j, WHITE, COLOURS[move[0]], 0.6)
        )
        marks.append(Text(taken[-1], words, 12))
    for state, centre in enumerate(centres):
        marks += _card(centre, card, COLOURS[state], names[state], borders[state], outputs[state])
    extent = complex(np.ptp(xs), np.ptp(ys)) + 2 * border
    texts, size = captions([*weak_moves, *notes, *omissions], extent.imag - MARGIN / 2, extent.real)
    return Picture("States and transitions", size, [*marks, *texts])


def _card_lines(descriptions: Sequence[Description]) -> tuple[list[Description], list[str]]:
    """The lines of each card, with long texts wrapped, and a note of those that do not fit."""
    cards: list[Description] = []
    omitted: dict[str, None] = {}
    for description in descriptions:
        lines = [
            (label(name, _LONGEST_LINE), line)
            for name, value in description
            for line in zip_longest(_wrapped(name), _wrapped(value), fillvalue="")
        ]
        cards.append([line for _, line in lines[:_MOST_LINES]])
        shown = {name for name, _ in lines[:_MOST_LINES]}
        for name, _ in lines[_MOST_LINES:]:
            omitted[f"the rest of {name}" if name in shown else name] = None
    names = list(omitted)
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return cards, [f"Not shown: {', '.join(names[:3])}{more}."] if names else []


def _wrapped(text: str) -> list[str]:
    return wrap(printable(text), _LONGEST_LINE) or [""]


def _strongest(matrix: Floats) -> tuple[list[tuple[int, int]], list[str]]:
    """Every loop, and the likeliest other moves."""
    moves = sorted(
        ((i, j) for i, j in np.argwhere(matrix).tolist()), key=lambda move: -matrix[move]
    )
    omitted = [(i, j) for i, j in moves if i != j][_MOST_ARROWS:]
    if not omitted:
        return moves, []
    note = f"Not shown: {len(omitted)} moves of probability {matrix[omitted[0]]:.3g} or less."
    return [move for move in moves if move not in omitted], [note]


def _rim(centre: Point, heading: Point, card: Point) -> Point:
    """Where a ray from the middle of a card leaves it."""
    reach = max(abs(heading.real) / (card.real / 2 + 2), abs(heading.imag) / (card.imag / 2 + 2))
    return centre + heading / reach


def _between(source: Point, target: Point, card: Point) -> Curve:
    """Bent to its left, so that it parts from the move back."""
    bend = cmath.exp(-0.16j)
    tail = _rim(source, (target - source) * bend, card)
    tip = _rim(target, (source - target) / bend, card)
    return tail, tail + (tip - tail) * bend**2 / 3, tip - (tip - tail) / bend**2 / 3, tip


def _loop(centre: Point, outwards: Point, card: Point) -> Curve:
    spread = cmath.exp(0.26j)
    tail, tip = _rim(centre, outwards / spread, card), _rim(centre, outwards * spread, card)
    return tail, tail + _LOOP * 1.2 * outwards / spread, tip + _LOOP * 1.2 * outwards * spread, tip


def _clear_spot(curve: Curve, taken: list[Point]) -> Point:
    """A place on the curve for its label: the middle, unless another label is there."""
    spots = [
        sum(math.comb(3, i) * t**i * (1 - t) ** (3 - i) * point for i, point in enumerate(curve))
        for t in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)
    ]

    def room(spot: Point) -> float:
        gaps = (spot - other for other in taken)
        return min([1.0, *(max(abs(gap.real) / 60, abs(gap.imag) / 22) for gap in gaps)])

    return complex(max(spots, key=room))


def _card(
    centre: Point, size: Point, colour: str, name: str, border: str, outputs: Description
) -> list[Shape | Text]:
    top, reach = centre - size.imag / 2 * 1j, size.real / 2 - 12
    marks: list[Shape | Text] = [
        box(centre, size, tint(colour, 0.08), colour, 1.8),
        Text(top + 16j, name, 14, bold=True),
        Text(top + 34j, border, 11, MUTED),
        Shape(rectangle(top + 45j - reach, 2 * reach + 1j), tint(colour, 0.35)),
    ]
    for row, (key, value) in enumerate(outputs):
        at = top + (58 + _LINE * row) * 1j
        marks += [
            Text(at - reach, key, 12, anchor="start"),
            Text(at + reach, value, 12, anchor="end"),
        ]
    return marks


def draw_matrix(states: Sequence[object], matrix: Floats, ends: Mapping[str, Floats]) -> Picture:
    """A shaded square for each move. `matrix` may hold only the first of `states`."""
    n_shown = len(matrix)
    names = [
        str(i) if label(name) == str(i) else f"{label(name)} ({i})"
        for i, name in enumerate(states[:n_shown])
    ]
    columns = [(float(i), str(i), matrix[:, i]) for i in range(n_shown)]
    columns += [(n_shown + 0.6 + 1.4 * i, key, ends[key]) for i, key in enumerate(ends)]
    origin = complex(MARGIN + text_width(names, 12) + 8, MARGIN + 18)
    marks: list[Shape | Text] = [
        Text(origin - 8 + _SQUARE * (row + 0.5) * 1j, name, 12, anchor="end")
        for row, name in enumerate(names)
    ]
    for place, heading, values in columns:
        top = origin + _SQUARE * place
        marks.append(Text(top + _SQUARE / 2 - 10j, heading, 11, MUTED))
        marks.append(Shape(rectangle(top, _SQUARE * complex(1, n_shown)), stroke=RULE, width=0.5))
        for row in np.flatnonzero(values[:n_shown]).tolist():
            at, value = top + _SQUARE * row * 1j, float(values[row])
            shade = tint(BLUE, 0.06 + 0.94 * math.sqrt(value))
            marks.append(Shape(rectangle(at, _SQUARE * (1 + 1j)), shade, WHITE, 0.5))
            if value >= 0.005:
                colour = WHITE if value > 0.4 else INK
                marks.append(Text(at + _SQUARE * (0.5 + 0.5j), f"{100 * value:.0f}", 10, colour))
    notes = ["Per cent, from the row's state to the column's. White is impossible."]
    notes.append("What the states emit is not shown: see describe().")
    if n_shown < len(states):
        notes.append(f"Showing the first {n_shown} of {len(states):,} states.")
    width = origin.real + _SQUARE * (columns[-1][0] + 1) + MARGIN
    texts, size = captions(notes, origin.imag + _SQUARE * n_shown + 10, width)
    return Picture("Transition probabilities", size, [*marks, *texts])
