"""The trellis: a row for each state, a column for each step, and an arrow into each cell."""

from textwrap import wrap

from yinma.display.canvas import INK, Picture, Point, Shape, Text
from yinma.display.format import label
from yinma.display.shapes import (
    ACCENT,
    FAINT,
    MARGIN,
    MUTED,
    PAPER,
    RULE,
    WHITE,
    arrow,
    box,
    captions,
    text_width,
    tint,
)
from yinma.display.trellis import Trellis, View

_WIDEST = 1200
_CELL_HEIGHT, _ROW, _HEADER = 30, 48, 50


def draw_trellis(trellis: Trellis, view: View) -> Picture:
    """Steps that pass the page's width continue in a band below."""
    steps = [step for step in view.steps if step is not None]
    names = [label(trellis.states[state]) for state in view.states]
    words = [trellis.cell(step, state).text for step in steps for state in view.states]
    heads = [label(trellis.observations[step]) for step in steps]
    cell = complex(max(44, text_width(words, 13) + 16), _CELL_HEIGHT)
    pitch = max(cell.real + 36 + 3 * min(len(names), 12), text_width(heads, 15) + 12)
    left = MARGIN + text_width(names, 15) + 16
    per_band = max(2, int((_WIDEST - left) // pitch))

    marks: list[Shape | Text] = []
    top = MARGIN / 2
    for first in range(0, len(view.steps), per_band):
        rows = {state: top + _HEADER + _ROW * (i + 0.4) for i, state in enumerate(view.states)}
        marks += [
            Text(complex(left - 12, y), name, 14, anchor="end", bold=True)
            for name, y in zip(names, rows.values(), strict=True)
        ]
        band = view.steps[first : first + per_band]
        for column, step in enumerate(band):
            x = left + pitch * (column + 0.5) - (pitch - cell.real) / 4
            if step is None:
                marks += [Text(complex(x, y), "· · ·", 14, FAINT) for y in rows.values()]
                continue
            marks.append(Text(complex(x, top + 10), f"step {step}", 11, FAINT))
            marks.append(
                Text(complex(x, top + 30), label(trellis.observations[step]), 14, bold=True)
            )
            follows = column > 0 and band[column - 1] is not None
            marks += _column(trellis, step, x, rows, cell, pitch if follows else 0)
        top += _HEADER + _ROW * len(rows) + 12
    width = left + pitch * min(per_band, len(view.steps)) + MARGIN / 4
    notes = [line for note in view.notes for line in wrap(note, max(72, int(width / 9)))]
    texts, size = captions(notes, top, width)
    return Picture("Viterbi trellis", size, [*marks, *texts])


def _column(
    trellis: Trellis, step: int, x: float, rows: dict[int, float], size: Point, pitch: float
) -> list[Shape | Text]:
    """One step's cells. A predecessor that is not in sight, as with no `pitch`, is named."""
    marks: list[Shape | Text] = []
    cells = [(trellis.cell(step, state), complex(x, y)) for state, y in rows.items()]
    for cell, centre in sorted(cells, key=lambda each: each[0].is_on_path):  # the path on top
        if pitch and cell.source in rows:
            tail, tip = (
                complex(x - pitch + size.real / 2, rows[cell.source]),
                centre - size.real / 2,
            )
            curve = tail, (2 * tail + tip) / 3, (tail + 2 * tip) / 3, tip
            marks += arrow(curve, *((ACCENT, 2.4) if cell.is_on_path else (FAINT, 1.1)))
        elif cell.source >= 0:
            origin = f"from {label(trellis.states[cell.source], 12)}"
            marks.append(Text(centre + (_CELL_HEIGHT / 2 + 7) * 1j, origin, 9, MUTED))
        if cell.is_on_path:
            marks.append(box(centre, size, tint(ACCENT, 0.12), ACCENT, 1.8))
        else:
            marks.append(box(centre, size, PAPER if cell.is_possible else WHITE, RULE))
        marks.append(Text(centre, cell.text, 13, INK if cell.is_possible else FAINT))
    return marks
