"""Viterbi on a sequence that is still arriving."""

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.lattice.batching import blocks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import extend
from yinma.lattice.outliers import by_best_state
from yinma.lattice.scores import Computed, Scores
from yinma.lattice.viterbi import ANY_WIDTH, trace_back
from yinma.native.jit import kernel


@kernel
def _trace_together(predecessors: Array, states: Ints, top: int, bottom: int) -> int:
    """Move `states` back from row `top` until they meet, and give that row; or -1 at `bottom`."""
    for row in range(top, bottom - 1, -1):
        met = True
        for state in states:
            met &= state == states[0]
        if met:
            return row
        if row > bottom:
            for each in range(len(states)):
                states[each] = predecessors[row, states[each]]
    return -1


@kernel
def _trace(predecessors: Array, row: int, state: int, path: Ints) -> None:
    trace_back(ANY_WIDTH, predecessors, row, state, path)


class OnlineViterbi:
    """A step is certain once the best paths into all live states agree on it.

    Only the predecessors of the steps after that are kept.
    """

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._n_steps = 0
        self._last: Floats | None = None
        # The undecided steps are rows `_bottom` to `_top` of this, from row 1 once one is decided.
        self._predecessors = chain.predecessors(0)
        self._bottom, self._top = 0, -1
        # Each state's ancestor in row `_bottom`. While those differ, no search is needed.
        self._roots = np.arange(chain.n_states)
        self._finished = False

    def push(self, scores: Scores) -> Ints:
        """Take further steps, and give the states that are now certain.

        If the steps are impossible, the stream stays as it was before them.
        """
        self._require_open()
        last, top = self._last, self._top
        self._make_room(top + 1 + scores.n_steps)
        for begin, end in blocks(self._chain, 0, scores.n_steps):
            table, rows = scores.block(begin, end)
            table = by_best_state(table) if isinstance(scores, Computed) else table
            try:
                last = extend(self._chain, table, rows, last, self._predecessors[max(top, 0) :])
            except ImpossibleSequenceError as error:
                raise ImpossibleSequenceError(self._n_steps + begin + error.step) from None
            top += end - begin
        if last is None or top == self._top:
            return np.empty(0, np.int64)
        old_top = self._top
        self._last, self._top = last, top
        self._n_steps += scores.n_steps
        return self._settle(np.flatnonzero(last > -np.inf), old_top)

    def finish(self) -> Ints:
        """End the sequence, and give the remaining states."""
        self._require_open()
        rest = np.empty(0, np.int64)
        if self._last is not None:
            totals = self._last + self._chain.log_end
            if totals.max() == -np.inf:
                raise ImpossibleSequenceError(self._n_steps, at_end=True)
            rest = self._release(self._top, int(totals.argmax()))
        self._finished = True
        return rest

    def _require_open(self) -> None:
        if self._finished:
            raise YinmaError("the stream is finished. Call stream() again for a new sequence.")

    def _make_room(self, n_rows: int) -> None:
        room = len(self._predecessors)
        if not n_rows <= room <= 8 * n_rows + 64:
            kept = self._predecessors[: self._top + 1]
            self._predecessors = self._chain.predecessors(n_rows + len(kept))
            self._predecessors[: len(kept)] = kept

    def _settle(self, live: Ints, old_top: int) -> Ints:
        states = live.copy()
        if old_top >= self._bottom and self._meet(states, old_top) < 0:
            roots = self._roots[live] = self._roots[states]
            if roots.min() < roots.max():
                return np.empty(0, np.int64)
        states = live.copy()
        row = self._meet(states, self._bottom)
        certain = np.empty(0, np.int64)
        if row >= 0:
            certain = self._release(row, int(states[0]))
            states = live.copy()
            self._meet(states, self._bottom)
        self._roots[live] = states
        return certain

    def _meet(self, states: Ints, bottom: int) -> int:
        return _trace_together(self._predecessors, states, self._top, bottom)

    def _release(self, row: int, state: int) -> Ints:
        """The states up to `row`, which becomes row 0."""
        path = np.empty(row + 1, np.int64)
        _trace(self._predecessors, row, state, path)
        certain = path[self._bottom :]
        self._predecessors[: self._top + 1 - row] = self._predecessors[row : self._top + 1]
        self._bottom, self._top = 1, self._top - row
        return certain
