"""The Viterbi trellis as a learner would write it: a table, or a picture with arrows."""

import shutil
from collections.abc import Sequence
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array
from yinma.checks import short_repr, whole_number
from yinma.display.canvas import INK, Picture, Point, Shape, Text
from yinma.display.format import aligned, label, probability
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
from yinma.errors import YinmaError
from yinma.io.text import PathLike
from yinma.lattice import ViterbiTable

_MOST_STEPS = 40
_STEPS_AT_EACH_END = 8
_MOST_STATES = 12
_WIDEST = 1200
_CELL_HEIGHT, _ROW, _HEADER = 30, 48, 50


class Cell(NamedTuple):
    """One cell in words. `source` is the state that its best path came from, or -1."""

    text: str
    source: int
    is_on_path: bool
    is_possible: bool


class View(NamedTuple):
    """The part of a trellis that is shown. Among `steps`, None stands for those left out."""

    steps: list[int | None]
    states: list[int]
    notes: list[str]


class Trellis:
    """Each cell's best score and where it came from, and the best path.

    `log_scores` and `predecessors` (state numbers, -1 for none) are (T, K), and `path` is the
    `Path`. It prints as a table, shows as a picture in a notebook, and has `save`. Without
    `probabilities`, the scores are shown as they are.
    """

    def __init__(
        self,
        cells: ViterbiTable,
        states: Sequence[Any],
        observations: Sequence[Any] | Array,
        *,
        probabilities: bool = True,
    ) -> None:
        self.log_scores, self.predecessors, self.path = cells
        self.states = tuple(states)
        is_array = isinstance(observations, np.ndarray)
        self.observations: Any = np.array(observations) if is_array else list(observations)
        self._are_probabilities = probabilities

    def table(
        self,
        *,
        width: int | None = None,
        steps: range | slice | None = None,
        max_states: int = _MOST_STATES,
    ) -> str:
        """Aligned text, in bands no wider than `width`, which is the terminal's by default.

        A long trellis shows its first and last steps, unless `steps` chooses others. A large
        one shows the states on the path, and the next best up to `max_states`.
        """
        width = shutil.get_terminal_size((100, 24)).columns if width is None else width
        view = self.view(steps, max_states)
        if not view.steps:
            return "\n".join(view.notes)
        names = [label(self.states[state]) for state in view.states]
        columns = [["", *names]]
        for step in view.steps:
            if step is None:
                columns.append(["..."] * (len(names) + 1))
            else:
                cells = (self._in_words(self.cell(step, state)) for state in view.states)
                columns.append([f" {step}: {label(self.observations[step])}", *cells])
        body = aligned(list(zip(*columns, strict=True)), whole_number("width", width, least=1))
        legend = "* marks the best path, and <- the state that a cell came from."
        return "\n".join([body, "", legend, *view.notes])

    def picture(
        self, *, steps: range | slice | None = None, max_states: int = _MOST_STATES
    ) -> Picture:
        """The same as a picture, with an arrow into each cell from its predecessor."""
        return _draw(self, self.view(steps, max_states))

    def save(self, path: PathLike) -> None:
        """Write the picture as .svg, or with the `plot` extra as .png or .pdf."""
        self.picture().save(path)

    def cell(self, step: int, state: int) -> Cell:
        score = float(self.log_scores[step, state])
        source, is_on_path = int(self.predecessors[step, state]), self.path.ids[step] == state
        return Cell(self._number(score), source, bool(is_on_path), score > -np.inf)

    def view(self, steps: range | slice | None, max_states: int) -> View:
        n_steps, n_states = self.log_scores.shape
        chosen = self._choose_steps(steps)
        visible = [step for step in chosen if step is not None]
        states = self._choose_states(visible, whole_number("max_states", max_states, least=1))
        notes = [self._verdict(chosen)]
        if len(visible) < n_steps:
            notes.append(f"Showing {len(visible)} of {n_steps:,} steps; steps= chooses others.")
        if visible and len(states) < n_states:
            notes.append(f"Showing the best {len(states)} of {n_states:,} states.")
        return View(chosen, states, notes)

    def _choose_steps(self, steps: range | slice | None) -> list[int | None]:
        every = range(len(self.log_scores))
        if steps is None:
            return (
                list(every)
                if len(every) <= _MOST_STEPS
                else [*every[:_STEPS_AT_EACH_END], None, *every[-_STEPS_AT_EACH_END:]]
            )
        try:
            if steps.step in (None, 1):
                return list(every[steps.start : steps.stop])
        except (AttributeError, TypeError):
            pass
        raise YinmaError(
            f"steps is {short_repr(steps)}. Give neighbouring steps, as range(100, 120)."
        )

    def _choose_states(self, steps: list[int], most: int) -> list[int]:
        n_states = len(self.states)
        if n_states <= most or not steps:
            return list(range(min(n_states, most)))
        scores = self.log_scores[steps]
        closeness = (scores - scores.max(axis=1, keepdims=True)).max(axis=0)
        on_path = np.unique(self.path.ids[steps])
        closeness[on_path] = np.inf
        best = np.argsort(-closeness, kind="stable")[: max(most, len(on_path))]
        return sorted(best.tolist())

    def _verdict(self, steps: list[int | None]) -> str:
        if not len(self.path):
            return "The sequence is empty, and so is its path."
        names = ("..." if at is None else label(self.states[self.path.ids[at]]) for at in steps)
        measure = "probability" if self._are_probabilities else "score"
        last = self.log_scores[-1, self.path.ids[-1]]
        ending = "" if self.path.log_prob == last else ", with its ending"
        return (
            f"Best path: {' '.join(names)} ({measure} {self._number(self.path.log_prob)}{ending})"
        )

    def _number(self, log_score: float) -> str:
        return probability(log_score) if self._are_probabilities else f"{log_score:.6g}"

    def _in_words(self, cell: Cell) -> str:
        source = "" if cell.source < 0 else f" <- {label(self.states[cell.source])}"
        return f"{'*' if cell.is_on_path else ' '}{cell.text}{source}"

    def __repr__(self) -> str:
        return self.table()

    def _repr_svg_(self) -> str:
        return self.picture().svg()


def _draw(trellis: Trellis, view: View) -> Picture:
    """A row for each state, and a column for each step, in bands no wider than the page."""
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
