"""What the states emit in many columns, as a shaded table."""

from collections.abc import Sequence

import numpy as np

from yinma.arrays import Floats
from yinma.display.canvas import INK, Picture, Shape, Text
from yinma.display.format import label
from yinma.display.shapes import (
    BLUE,
    MARGIN,
    PAPER,
    WHITE,
    captions,
    rectangle,
    text_width,
    tint,
)

MOST_ROWS, MOST_STATES = 80, 40
_ROW = 22


def draw_heat_map(
    titles: Sequence[str],
    states: Sequence[object],
    values: Floats,
    are_shares: Sequence[bool],
    notes: list[str],
) -> Picture:
    """A row of (D, K) `values` for each title. Shares are shaded from 0 to 1, others by range."""
    names = [label(state, 12) for state in states[:MOST_STATES]]
    texts = [
        [f"{value:.2f}" if is_share else f"{value:.3g}".replace("nan", "-") for value in row]
        for row, is_share in zip(values[:MOST_ROWS, :MOST_STATES], are_shares, strict=False)
    ]
    width = 12 + max(text_width(names, 12), *(text_width(row, 11) for row in texts))
    cell, origin = complex(width, _ROW), complex(MARGIN + text_width(titles, 12) + 8, MARGIN + 18)
    marks: list[Shape | Text] = [
        Text(origin + width * (column + 0.5) - 11j, name, 12) for column, name in enumerate(names)
    ]
    for row, own in enumerate(texts):
        left = origin + _ROW * row * 1j
        marks.append(Text(left - 8 + _ROW / 2 * 1j, titles[row], 12, anchor="end"))
        strengths = values[row] if are_shares[row] else _within_range(values[row])
        for column, (text, strength) in enumerate(zip(own, strengths, strict=False)):
            at = left + width * column
            shade = tint(BLUE, 0.03 + 0.97 * min(strength, 1)) if strength >= 0 else PAPER
            marks.append(Shape(rectangle(at, cell), shade, WHITE, 1))
            marks.append(Text(at + cell / 2, text, 11, WHITE if strength > 0.65 else INK))
    if len(names) < len(states):
        notes = [*notes, f"Showing the first {len(names)} of {len(states):,} states."]
    bottom, right = origin.imag + _ROW * len(texts) + 10, origin.real + width * len(names)
    small_print, size = captions(notes, bottom, right + MARGIN)
    return Picture("What each state emits", size, [*marks, *small_print])


def _within_range(row: Floats) -> Floats:
    finite = np.where(np.isfinite(row), row, np.nan)
    low, high = np.fmin.reduce(finite), np.fmax.reduce(finite)
    return np.asarray((finite - low) / (high - low or 1))
