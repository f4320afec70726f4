"""The best path of each sequence in a batch, and the cells behind one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints, aligned_array
from yinma.errors import ImpossibleSequenceError
from yinma.lattice.batching import Chunk, batch_bounds, blocks, chunks
from yinma.lattice.chain import Chain
from yinma.lattice.outliers import along_path
from yinma.lattice.paths import Names, Path, Paths
from yinma.lattice.scores import Lookup, Scores
from yinma.lattice.vectorized.lazy_backpointers import Recovery
from yinma.lattice.vectorized.viterbi import block_decoder
from yinma.threads import map_in_order

_ENDLESS = 2**62
#: Up to this many states, noting predecessors on the way is quicker than recovering them.
_MOST_NOTED = 24
_RECOVERY_ROWS = 512


class ViterbiTable(NamedTuple):
    """(T, K) best scores into each cell, where each came from (-1 for none), and the best path."""

    log_scores: Floats
    predecessors: Array
    path: Path


def _decoder(chain: Chain, recovery: Recovery | None = None) -> Callable[..., None]:
    moves = (chain.panels, None) if chain.prefers_panels else (None, chain.edges)
    return partial(block_decoder(chain.width), *moves, recovery, chain.log_start, chain.log_end)


def _workspace(chain: Chain, n_steps: int) -> tuple[Recovery | None, Floats, Array]:
    """The cells and predecessors to decode in. Recovery takes a longer ring of cells."""
    # With few possible moves, as from left to right, paths are slow to merge.
    if not chain.is_matrix or chain.n_states <= _MOST_NOTED or 2 * chain.n_possible < chain.n_moves:
        return None, *chain.scratch(n_steps)
    ring, arrivals = aligned_array((2, _RECOVERY_ROWS, len(chain.log_start)), float, None)
    recovery = Recovery(chain.incoming, arrivals, np.zeros((2, chain.n_states), np.int64))
    return recovery, ring, chain.predecessors(n_steps)


def decode(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None = None,
    *,
    names: Names = None,
    threads: int | None = None,
) -> Paths:
    """The Viterbi path of each sequence."""
    bounds = batch_bounds(scores, offsets)
    ids, log_probs = np.empty(scores.n_steps, np.int64), np.zeros(len(bounds) - 1)

    def decode_chunk(chunk: Chunk) -> None:
        recovery, *scratch = _workspace(chain, chunk.steps.stop - chunk.steps.start)
        decode_block, results = _decoder(chain, recovery), log_probs[chunk.sequences]
        for begin, end in chunk.blocks:
            decode_block(*scores.block(begin, end), begin, chunk.bounds, *scratch, ids, results)

    # Longer blocks mean less Python between kernels, which is what threads wait on.
    scale = 8 if isinstance(scores, Lookup) else 1
    list(map_in_order(decode_chunk, chunks(chain, bounds, scale), threads))
    require_possible(chain, scores, offsets, log_probs)
    if (levelled := along_path(chain, scores, ids, log_probs)) is not None:
        ids = decode(chain, levelled, offsets, threads=threads).ids
    return Paths(ids, bounds, log_probs, names)


def viterbi_table(chain: Chain, scores: Scores, *, names: Names = None) -> ViterbiTable:
    """One sequence's whole trellis."""
    n_steps, n_states = scores.n_steps, chain.n_states
    limits.check_table(
        f"The trellis of {n_steps:,} steps and {n_states:,} states",
        16 * n_steps * n_states,
        "Give a shorter stretch of the sequence.",
    )
    table = np.empty((1 << n_steps.bit_length(), len(chain.log_start)))
    came_from = chain.predecessors(n_steps)
    ids, log_probs, bounds = np.empty(n_steps, np.int64), np.zeros(1), batch_bounds(scores, None)
    decode_block = _decoder(chain)
    for begin, end in blocks(chain, 0, n_steps):
        decode_block(*scores.block(begin, end), begin, bounds, table, came_from, ids, log_probs)
    require_possible(chain, scores, None, log_probs)

    log_scores = np.ascontiguousarray(table[:n_steps, :n_states])
    predecessors = came_from[:, :n_states].astype(np.int32)
    predecessors[:1] = predecessors[log_scores == -np.inf] = -1
    if (levelled := along_path(chain, scores, ids, log_probs)) is not None:
        _, predecessors, path = viterbi_table(chain, levelled)
        ids = path.ids
    return ViterbiTable(log_scores, predecessors, Path(ids, float(log_probs[0]), names))


def extend(
    chain: Chain, table: Floats, rows: Ints, last: Floats | None, predecessors: Array
) -> Floats:
    """The cells after one more block, from the `last` cells before it or from the start.

    The block's predecessors go into rows 1 and on after `last`, and into rows 0 and on without.
    Raises if no path gets through, with the step counted from the block's first.
    """
    n_before = 0 if last is None else 1
    ring = np.full((1 << len(rows).bit_length(), len(chain.log_start)), -np.inf)
    if last is not None:
        ring[0] = last
    bounds = np.array([-n_before, _ENDLESS], np.int64)
    _decoder(chain)(table, rows, 0, bounds, ring, predecessors, bounds[:0], np.empty(0))
    reached = ring[n_before : n_before + len(rows)]
    if reached[-1].max() == -np.inf:
        raise ImpossibleSequenceError(int(np.argmax(reached.max(axis=1) == -np.inf)))
    return np.array(reached[-1])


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
        later = chain.between(max(0, begin - origin - 1), end - origin)
        try:
            last = extend(
                later, *scores.block(begin, end), last, chain.predecessors(end - begin + 1)
            )
        except ImpossibleSequenceError as error:
            raise ImpossibleSequenceError(begin - origin + error.step, named) from None
    raise ImpossibleSequenceError(stop - origin, named, at_end=True)
