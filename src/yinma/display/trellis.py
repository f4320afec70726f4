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
    """The Viterbi trellis: each state's best score at each step, its predecessor, and the path.

    The `explain` method of a model gives one. It prints as a table, and shows as a picture in a
    notebook.

    Parameters
    ----------
    table : lattice.ViterbiTable
    states : sequence of K names
    observations : sequence of T values
    probabilities : bool
        Whether to show the scores as probabilities, and not as they are.

    Attributes
    ----------
    log_scores : (T, K) array
    predecessors : (T, K) array of int
        State numbers, or -1 for none.
    path : Path
    states, observations
        The names of the rows and of the columns.

    Examples
    --------
    >>> import yinma
    >>> hmm = yinma.HMM([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], [[0.9, 0.1], [0.1, 0.9]])
    >>> hmm.explain([0, 0]).predecessors.tolist()
    [[-1, -1], [0, 0]]
    """

    def __init__(
        self,
        table: ViterbiTable,
        states: Sequence[object],
        observations: Sequence[object] | Array,
        *,
        probabilities: bool = True,
    ) -> None:
        self.log_scores, self.predecessors, self.path = table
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
        """The trellis as aligned text.

        Parameters
        ----------
        width : int, optional
            Steps that pass it continue in a band below. By default, the terminal's.
        steps : range or slice, optional
            Neighbouring steps to show. By default, a long trellis shows its first and last.
        max_states : int
            A larger trellis shows the states on the path, and the next best up to this many.

        Returns
        -------
        str

        Raises
        ------
        YinmaError
            If `steps` has a stride, or a number is below 1.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], [[0.9, 0.1], [0.1, 0.9]])
        >>> print(hmm.explain([0, 0]).table(width=60))
            0: 0    1: 0
        0  *0.45   *0.324 <- 0
        1   0.05    0.009 <- 0
        ...
        """
        width = shutil.get_terminal_size((100, 24)).columns if width is None else width
        view = self._view(steps, max_states)
        if not view.steps:
            return "\n".join(view.notes)
        names = [label(self.states[state]) for state in view.states]
        columns = [["", *names]]
        for step in view.steps:
            if step is None:
                columns.append(["..."] * (len(names) + 1))
            else:
                cells = (self._in_words(self._cell(step, state)) for state in view.states)
                columns.append([f" {step}: {label(self.observations[step])}", *cells])
        body = aligned(list(zip(*columns, strict=True)), whole_number("width", width, least=1))
        legend = "* marks the best path, and <- the state that a cell came from."
        return "\n".join([body, "", legend, *view.notes])

    def picture(
        self, *, steps: range | slice | None = None, max_states: int = _MOST_STATES
    ) -> Picture:
        """The trellis as a picture, with an arrow into each cell from its predecessor.

        Parameters
        ----------
        steps, max_states
            As for `table`.

        Returns
        -------
        Picture

        Raises
        ------
        YinmaError
            If `steps` has a stride, or `max_states` is below 1.

        Examples
        --------
        >>> import yinma
        >>> yinma.HMM([1], [[1]], [[0.5, 0.5]]).explain([0, 1, 1]).picture(steps=range(2)).title
        'Viterbi trellis'
        """
        return _draw(self, self._view(steps, max_states))

    def save(self, path: PathLike) -> None:
        """Write the picture.

        Parameters
        ----------
        path : str or path
            A name that ends in .svg, or with the `plot` extra in .png or .pdf.

        Raises
        ------
        YinmaError
            As `Picture.save` does.

        Examples
        --------
        >>> import yinma
        >>> yinma.HMM([1], [[1]], [[0.5, 0.5]]).explain([0, 1]).save("trellis.svg")
        """
        self.picture().save(path)

    def _cell(self, step: int, state: int) -> Cell:
        score = float(self.log_scores[step, state])
        source, is_on_path = int(self.predecessors[step, state]), self.path.ids[step] == state
        return Cell(self._number(score), source, bool(is_on_path), score > -np.inf)

    def _view(self, steps: range | slice | None, max_states: int) -> View:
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
    words = [trellis._cell(step, state).text for step in steps for state in view.states]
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
    cells = [(trellis._cell(step, state), complex(x, y)) for state, y in rows.items()]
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
