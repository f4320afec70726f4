"""Online Viterbi (Šrámek, Brejová and Vinař 2007), for a sequence that is still arriving."""

from typing import cast

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.lattice.batching import blocks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import extend, trellises
from yinma.lattice.outliers import HUGE
from yinma.lattice.scores import Computed, Scores
from yinma.lattice.viterbi import backtrace
from yinma.native.jit import inline, kernel

#: What `_settle` gives in place of a row.
_UNDECIDED, _TOO_LARGE = -1, -2


@inline
def _are_equal(states: Ints) -> bool:
    are_equal = True
    for state in states:
        are_equal &= state == states[0]
    return are_equal


@inline
def _trace_together(predecessors: Array, states: Ints, top: int, bottom: int) -> int:
    for row in range(top, bottom - 1, -1):
        if _are_equal(states):
            return row
        if row > bottom:
            for each in range(len(states)):
                states[each] = predecessors[row, states[each]]
    return _UNDECIDED


@kernel
def trace_together(predecessors: Array, states: Ints, top: int, bottom: int) -> int:
    """Move `states` back from row `top` until they meet, and give that row; or -1 at `bottom`."""
    return _trace_together(predecessors, states, top, bottom)


@kernel
def trace(predecessors: Array, row: int, state: int, path: Ints) -> None:
    """`backtrace`, for callers in Python."""
    backtrace(predecessors, row, state, path)


@inline
def _meet(predecessors: Array, live: Ints, states: Ints, top: int, bottom: int) -> int:
    for each in range(len(live)):
        states[each] = live[each]
    return _trace_together(predecessors, states, top, bottom)


@kernel
def _settle(
    predecessors: Array,
    deltas: Floats,
    largest: float,
    room: Ints,
    bottom: int,
    old_top: int,
    top: int,
    path: Ints,
) -> int:
    """Find the last row on which all live paths agree, fill `path` up to it, and make it row 0.

    `room[0]` keeps each state's ancestor in row `bottom`. While those differ, no search is needed.
    Nothing is done if a delta is larger than `largest`.
    """
    roots, n_live = room[0], 0
    for state in range(len(deltas)):
        if deltas[state] > -np.inf:
            room[1, n_live], n_live = state, n_live + 1
            if abs(deltas[state]) >= largest:
                return _TOO_LARGE
    live, states = room[1][:n_live], room[2][:n_live]
    may_agree = old_top < bottom or _meet(predecessors, live, states, top, old_top) >= 0
    if not may_agree:
        for each in range(n_live):
            states[each] = roots[states[each]]
        may_agree = _are_equal(states)
    row = _meet(predecessors, live, states, top, bottom) if may_agree else _UNDECIDED
    if row != _UNDECIDED:
        backtrace(predecessors, row, states[0], path)
        for kept in range(top + 1 - row):
            for state in range(predecessors.shape[1]):
                predecessors[kept, state] = predecessors[row + kept, state]
        _meet(predecessors, live, states, top - row, 1)
    for each in range(n_live):
        roots[live[each]] = states[each]
    return row


class OnlineViterbi:
    """A decoder that gives a step's state once the best paths into all live states agree on it.

    It keeps only the predecessors of the steps after that.

    Parameters
    ----------
    chain : Chain
        If it varies, its steps count from the start of the stream.

    Examples
    --------
    >>> stream = OnlineViterbi(Chain.dense(np.zeros(2), np.array([[0, -1.0], [-1, 0]])))
    >>> stream.push(Computed.of(np.array([[0, -9.0], [-9, 0], [0, 0]]))), stream.finish()
    (array([0, 1]), array([1]))
    """

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._n_steps = 0
        self._last: Floats | None = None
        # The undecided steps are rows `_bottom` to `_top` of this, from row 1 once one is decided.
        self._predecessors = chain.predecessors(0)
        self._bottom, self._top = 0, -1
        self._room = np.tile(np.arange(chain.n_states), (3, 1))
        self._finished = False
        # While a live path has a huge score, the latest steps may need decoding again: see
        # `outliers`. These are their scores and moves, and the deltas of the step before them.
        self._held: list[tuple[Floats, Floats]] = []
        self._before_held: Floats | None = None

    def push(self, scores: Scores, chain: Chain | None = None) -> Ints:
        """Take further steps, and give the states that are now certain.

        `chain` gives the varying moves into just these steps, counted like `scores`, in place of
        the stream's own. If the steps are impossible, the stream stays as it was before them.
        """
        self._require_open()
        chain = chain or self._chain_from_here()
        last, top = self._last, self._top
        self._make_room(top + 1 + scores.n_steps)
        for begin, end in blocks(chain, 0, scores.n_steps):
            try:
                last = extend(chain, scores, begin, end, last, self._predecessors[max(top, 0) :])
            except ImpossibleSequenceError as error:
                raise ImpossibleSequenceError(self._n_steps + begin + error.step) from None
            top += end - begin
        if last is None or top == self._top:
            return np.empty(0, np.int64)
        before, old_top = self._last, self._top
        self._last, self._top = last, top
        self._n_steps += scores.n_steps
        if (certain := self._certain(old_top, HUGE)) is not None:
            self._held = []
            return certain
        self._hold(chain, scores, before)
        if abs(last.max()) >= HUGE:
            last = self._decode_again(log_end=None)
            self._last, old_top = last - last.max(), -1
        return cast(Ints, self._certain(old_top, np.inf))

    def finish(self) -> Ints:
        """End the sequence, and give the remaining states."""
        self._require_open()
        rest = np.empty(0, np.int64)
        if self._last is not None:
            log_end = self._chain.log_end[: self._chain.n_states]
            totals = self._last + log_end
            if totals.max() == -np.inf:
                raise ImpossibleSequenceError(self._n_steps, at_end=True)
            if self._held and abs(totals.max()) >= HUGE:
                totals = self._decode_again(log_end) + log_end
            path = np.empty(self._top + 1, np.int64)
            trace(self._predecessors, self._top, int(totals.argmax()), path)
            rest = path[self._bottom :]
        self._finished = True
        return rest

    def _chain_from_here(self) -> Chain:
        chain, moves, origin = self._chain, self._chain.transitions, self._n_steps
        if not callable(moves):
            return chain
        log_start = chain.log_start[: chain.n_states]
        return Chain(
            log_start, lambda begin, end: moves(origin + begin, origin + end), None, chain.graph
        )

    def _hold(self, chain: Chain, scores: Scores, before: Floats | None) -> None:
        if not self._held:
            self._before_held = before
        for begin, end in blocks(chain, 0, scores.n_steps):
            table, rows = scores.block(begin, end)
            moves = chain.moves(begin, end).copy() if chain.varies else np.empty((end - begin, 0))
            self._held.append((table[rows], moves))

    def _held_steps(self) -> tuple[Floats, Floats]:
        tables, moves = zip(*self._held, strict=True)
        return np.concatenate(tables), np.concatenate(moves)

    def _decode_again(self, log_end: Floats | None) -> Floats:
        """Mend the held steps' predecessors, and give their last deltas, recentred."""
        chain, (table, moves) = self._chain, self._held_steps()
        n_held, log_start = len(table), chain.log_start[: chain.n_states]
        if self._before_held is not None:  # as the scores of one more step in front
            table, moves = np.vstack([self._before_held, table]), np.vstack([moves[:1], moves])
            log_start = np.zeros(chain.n_states)

        def held_moves(begin: int, end: int) -> Floats:
            return moves[begin:end].reshape(end - begin, *chain.shape)

        log_weights = held_moves if moves.size else chain.transitions
        _, found = trellises(
            Chain(log_start, log_weights, log_end, chain.graph), Computed.of(table)
        )
        rows = slice(self._top + 1 - n_held, self._top + 1)
        self._predecessors[rows, : chain.n_states] = found.predecessors[-n_held:].clip(0)
        return np.array(found.log_scores[-1])

    def _require_open(self) -> None:
        if self._finished:
            raise YinmaError("the stream is finished. Call stream() again for a new sequence.")

    def _make_room(self, n_rows: int) -> None:
        room = len(self._predecessors)
        if not n_rows <= room <= 8 * n_rows + 64:
            kept = self._predecessors[: self._top + 1]
            self._predecessors = self._chain.predecessors(n_rows + len(kept))
            self._predecessors[: len(kept)] = kept

    def _certain(self, old_top: int, largest: float) -> Ints | None:
        """The states that all live paths share; or None, if one of those scores over `largest`."""
        assert self._last is not None
        path, bottom = np.empty(self._top + 1, np.int64), self._bottom
        row = _settle(
            self._predecessors, self._last, largest, self._room, bottom, old_top, self._top, path
        )
        if row == _TOO_LARGE:
            return None
        if row != _UNDECIDED:
            self._bottom, self._top = 1, self._top - row
            if self._held:
                self._release_held(path[row])
        return path[bottom : row + 1]

    def _release_held(self, state: int) -> None:
        """Drop the held steps that are now decided. The last of those is in this `state`."""
        if self._top < sum(len(table) for table, _ in self._held):
            table, moves = self._held_steps()
            undecided = slice(len(table) - self._top, None)
            self._held = [(table[undecided], moves[undecided])] if self._top else []
            self._before_held = np.where(np.arange(self._chain.n_states) == state, 0.0, -np.inf)
