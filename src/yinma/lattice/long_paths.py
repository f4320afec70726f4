"""The best path of a sequence too long to hold, such as a chromosome, a block at a time.

Once the best paths into all states meet, everything before that step is decided. Where they stay
apart, as through millions of missing steps, their predecessors repeat, and so wait compressed.
"""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from yinma.arrays import Array, Ints
from yinma.errors import ImpossibleSequenceError
from yinma.lattice.batching import blocks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import extend
from yinma.lattice.online import trace, trace_together
from yinma.lattice.scores import Scores


class _Undecided:
    """One block's predecessors. Unless it is the first, row 0 is the step before it."""

    def __init__(self, predecessors: Array, is_first: bool) -> None:
        self._shape, self._type, self._is_first = predecessors.shape, predecessors.dtype, is_first
        self._held: Array | bytes = predecessors

    def compress(self) -> None:
        self._held = zlib.compress(self._held, 1)  # type: ignore[arg-type]

    def path_to(self, state: int) -> tuple[int, Ints]:
        """The state before the block, and the block's own, on the best path that ends so."""
        held = self._held
        if isinstance(held, bytes):
            held = np.ndarray(self._shape, self._type, bytearray(zlib.decompress(held)))
        path = np.empty(len(held), np.int64)
        trace(held, len(path) - 1, state, path)
        return int(path[0]), path if self._is_first else path[1:]


def decode_in_pieces(chain: Chain, pieces: Iterable[Scores]) -> Iterator[Ints]:
    """The path that `decode` would give for the pieces end to end, in stretches of bounded length.

    Parameters
    ----------
    chain : Chain
        A fixed one.
    pieces : iterable of Lookup or Computed
        Scores of ordinary size, such as those of symbols. `OnlineViterbi` copes with huge ones.

    Raises
    ------
    ImpossibleSequenceError
        If there is no path.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> pieces = [Computed.of(np.array([[0, -1.0]])), Computed.of(np.array([[-9, 0.0]]))]
    >>> chain = Chain.dense(np.zeros(2), np.array([[0, -2.0], [-2, 0]]))
    >>> np.concatenate(list(decode_in_pieces(chain, pieces)))
    array([1, 1])
    """
    waiting: list[_Undecided] = []
    last, n_steps = None, 0
    for scores in pieces:
        for begin, end in blocks(chain, 0, scores.n_steps):
            is_first = last is None
            predecessors = chain.predecessors(end - begin + (not is_first))
            predecessors.fill(0)  # the padding too, or it would not compress
            try:
                last = extend(chain, scores, begin, end, last, predecessors)
            except ImpossibleSequenceError as error:
                raise ImpossibleSequenceError(n_steps + error.step) from None
            n_steps += end - begin
            live = np.flatnonzero(last > -np.inf)
            if waiting and (row := trace_together(predecessors, live, end - begin, 0)) >= 0:
                common = np.empty(row + 1, np.int64)
                trace(predecessors, row, int(live[0]), common)
                yield from _release(waiting, int(common[0]))
                waiting = []
            elif waiting:
                waiting[-1].compress()
            waiting.append(_Undecided(predecessors, is_first))
    if last is not None:
        totals = last + chain.log_end[: chain.n_states]
        if totals.max() == -np.inf:
            raise ImpossibleSequenceError(n_steps, at_end=True)
        yield from _release(waiting, int(totals.argmax()))


def _release(waiting: list[_Undecided], state: int) -> Iterator[Ints]:
    """The path that ends in `state`. The way back notes only where it leaves each block."""
    ends = [state]
    for block in waiting[:0:-1]:
        ends.append(block.path_to(ends[-1])[0])
    for block in waiting:
        yield block.path_to(ends.pop())[1]
