"""The best path of each sequence in a batch, and the trellis behind one."""

from functools import partial
from typing import NamedTuple

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints, aligned_array
from yinma.errors import ImpossibleSequenceError
from yinma.lattice import viterbi
from yinma.lattice.batching import Chunk, batch_bounds, blocks, chunks
from yinma.lattice.chain import Chain
from yinma.lattice.outliers import HUGE, with_recentering
from yinma.lattice.paths import Names, Path, Paths
from yinma.lattice.scores import Lookup, Scores
from yinma.lattice.vectorized.lazy_backpointers import LazyBackpointers
from yinma.lattice.vectorized.viterbi_blocks import block_decoder
from yinma.threads import map_in_order

#: The end of a sequence that is still going on.
_NEVER = 2**62
_NO_RESULTS = np.empty(0, np.int64), np.empty(0)
#: Up to this many states, noting each predecessor on the way is quicker than finding a few later.
_MOST_STATES_NOTED = 24
_LAZY_ROWS = 512
#: For one sequence this short, cutting it into chunks and blocks would be most of the work.
_FEW_STEPS = 400


class ViterbiTable(NamedTuple):
    """One sequence's trellis."""

    #: (T, K): the score of the best path into each state at each step, Rabiner's delta.
    log_scores: Floats
    #: (T, K): the state that it came from, or -1 for none, Rabiner's psi.
    predecessors: Array
    path: Path


def decode(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None = None,
    *,
    names: Names = None,
    threads: int | None = None,
) -> Paths:
    """The best path of each sequence: the Viterbi algorithm.

    Parameters
    ----------
    chain : Chain
    scores : Lookup or Computed
        The (T, K) scores of the sequences, end to end.
    offsets : (N + 1,) array of int, optional
        The sequences' bounds. By default there is one sequence.
    names : sequence of K names, optional
    threads : int, optional
        By default, one for each core. No result depends on it.

    Returns
    -------
    Paths

    Raises
    ------
    ImpossibleSequenceError
        For the first sequence that has no path.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.zeros((2, 2)))
    >>> scores = Computed.of(np.array([[0, -1.0], [-1, 0], [-1, 0]]))
    >>> [path.states for path in decode(chain, scores, np.array([0, 2, 3]), names="ab")]
    [['a', 'b'], ['b']]
    """
    bounds, n_steps = batch_bounds(scores, offsets), scores.n_steps
    is_alone = offsets is None and threads in (None, 1)
    if is_alone and 0 < n_steps <= _FEW_STEPS and chain.n_states <= _MOST_STATES_NOTED:
        ids, log_probs, scratch = np.empty(n_steps, np.int64), np.zeros(1), chain.scratch(n_steps)
        _decode_block(chain, scores, None, 0, n_steps, bounds, *scratch, ids, log_probs)
        if abs(log_probs.item()) < HUGE:
            return Paths(ids, bounds, log_probs, names)
    return _decode_batch(chain, scores, offsets, names, threads)


def _decode_batch(
    chain: Chain, scores: Scores, offsets: Ints | None, names: Names, threads: int | None
) -> Paths:
    bounds = batch_bounds(scores, offsets)

    def decode_all(scores: Scores) -> tuple[Ints, Floats, Paths]:
        ids, log_probs = np.empty(scores.n_steps, np.int64), np.zeros(len(bounds) - 1)

        def decode_chunk(chunk: Chunk) -> None:
            lazy, *scratch = _workspace(chain, chunk.steps.stop - chunk.steps.start)
            results = log_probs[chunk.sequences]
            for begin, end in chunk.blocks:
                _decode_block(chain, scores, lazy, begin, end, chunk.bounds, *scratch, ids, results)

        # Longer blocks mean less Python between kernels, which is what threads wait on.
        scale = 8 if isinstance(scores, Lookup) else 1
        list(map_in_order(decode_chunk, chunks(chain, bounds, scale), threads))
        require_possible(chain, scores, offsets, log_probs)
        return ids, log_probs, Paths(ids, bounds, log_probs, names)

    first, last = with_recentering(decode_all, chain, scores)
    return first if last is first else Paths(last.ids, bounds, first.log_probs, names)


def viterbi_table(chain: Chain, scores: Scores, *, names: Names = None) -> ViterbiTable:
    """One sequence's whole trellis.

    Parameters
    ----------
    chain, scores, names
        As for `decode`.

    Returns
    -------
    ViterbiTable

    Raises
    ------
    ImpossibleSequenceError
        If there is no path.
    YinmaError
        If the trellis would pass `limits.MAX_TABLE_BYTES`.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.zeros((2, 2)))
    >>> viterbi_table(chain, Computed.of(np.array([[1.0, 2], [4, 3]]))).log_scores
    array([[1., 2.],
           [6., 5.]])
    """
    true, recentered = trellises(chain, scores)
    path = Path(recentered.path.ids, true.path.log_prob, names)
    return ViterbiTable(true.log_scores, recentered.predecessors, path)


def trellises(chain: Chain, scores: Scores) -> tuple[ViterbiTable, ViterbiTable]:
    """The trellis of the true scores, and that with the best path's outliers recentred."""
    limits.check_table(
        f"The trellis of {scores.n_steps:,} steps and {chain.n_states:,} states",
        16 * scores.n_steps * chain.n_states,
        "Give a shorter stretch of the sequence.",
    )
    return with_recentering(partial(_trellis, chain), chain, scores)


def _trellis(chain: Chain, scores: Scores) -> tuple[Ints, Floats, ViterbiTable]:
    n_steps, n_states = scores.n_steps, chain.n_states
    deltas = np.empty((1 << n_steps.bit_length(), len(chain.log_start)))
    came_from = chain.predecessors(n_steps)
    ids, log_probs, bounds = np.empty(n_steps, np.int64), np.zeros(1), batch_bounds(scores, None)
    for begin, end in blocks(chain, 0, n_steps):
        _decode_block(chain, scores, None, begin, end, bounds, deltas, came_from, ids, log_probs)
    require_possible(chain, scores, None, log_probs)

    log_scores = np.ascontiguousarray(deltas[:n_steps, :n_states])
    predecessors = came_from[:, :n_states].astype(np.int32)
    predecessors[:1] = predecessors[log_scores == -np.inf] = -1
    return ids, log_probs, ViterbiTable(log_scores, predecessors, Path(ids, float(log_probs[0])))


def extend(
    chain: Chain, scores: Scores, begin: int, end: int, last: Floats | None, predecessors: Array
) -> Floats:
    """The (K,) deltas after one more block, from the `last` ones before it or from the start.

    The block's predecessors go into rows 1 and on after `last`, and into rows 0 and on without.
    Raises if no path gets through, with the step counted from the block's first.
    """
    n_before = 0 if last is None else 1
    deltas = np.empty((1 << (end - begin).bit_length(), len(chain.log_start)))
    if last is not None:
        if chain.n_states < deltas.shape[1]:
            deltas[0] = -np.inf
        deltas[0, : chain.n_states] = last
    bounds = np.array((begin - n_before, _NEVER), np.int64)
    _decode_block(chain, scores, None, begin, end, bounds, deltas, predecessors, *_NO_RESULTS)
    last = deltas[n_before + end - begin - 1, : chain.n_states].copy()
    if last.item(last.argmax()) == -np.inf:
        reached = deltas[n_before : n_before + end - begin, : chain.n_states]
        raise ImpossibleSequenceError(int(np.argmax(reached.max(axis=1) == -np.inf)))
    return last


def require_possible(
    chain: Chain, scores: Scores, offsets: Ints | None, log_probs: Floats, first: int = 0
) -> None:
    """Raise for the first score of -inf. `log_probs` are those of sequences `first` and on."""
    if len(log_probs) == 0 or log_probs[worst := int(log_probs.argmin())] > -np.inf:
        return
    sequence = first + worst
    origin, stop = batch_bounds(scores, offsets)[sequence : sequence + 2].tolist()
    named = None if offsets is None else sequence
    last = None
    for begin, end in blocks(chain, origin, stop):
        try:
            last = extend(chain, scores, begin, end, last, chain.predecessors(end - begin + 1))
        except ImpossibleSequenceError as error:
            raise ImpossibleSequenceError(begin - origin + error.step, named) from None
    raise ImpossibleSequenceError(stop - origin, named, at_end=True)


def _decode_block(
    chain: Chain, scores: Scores, lazy: LazyBackpointers | None, begin: int, end: int, *rest: Array
) -> None:
    """Run the quicker kernel on one block. `rest` is its arguments from `bounds` on."""
    common = chain.log_start, chain.log_end, *scores.block(begin, end), begin, *rest
    if chain.prefers_panels:
        block_decoder(chain.width)(chain.panels, lazy, *common)
    else:
        viterbi.decode_block(chain.edges(begin, end), *common)  # type: ignore[arg-type]


def _workspace(chain: Chain, n_steps: int) -> tuple[LazyBackpointers | None, Floats, Array]:
    """The deltas and predecessors to decode in. Lazy backpointers take a longer ring of deltas."""
    is_large = chain.is_matrix and chain.n_states > _MOST_STATES_NOTED
    # With few possible moves, as from left to right, paths are slow to merge.
    if not is_large or 2 * chain.n_possible < chain.n_moves:
        return None, *chain.scratch(n_steps)
    deltas, best_incoming = aligned_array((2, _LAZY_ROWS, len(chain.log_start)), float, None)
    survivors, guesses = np.zeros((2, chain.n_states), np.int64), np.zeros(len(chain.panels))
    lazy = LazyBackpointers(chain.incoming, best_incoming, survivors, chain.move_bounds, guesses)
    return lazy, deltas, chain.predecessors(n_steps)
