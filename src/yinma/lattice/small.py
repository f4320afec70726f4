"""The sums over a small batch in one call, where driving each pass from Python would cost more.

The recurrences are those of `vectorized`. This only lays out their tables, all in one buffer.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from yinma.arrays import CACHE_LINE, Floats, Ints, scratch_array
from yinma.lattice.chain import Chain
from yinma.lattice.scores import Scores, in_order
from yinma.lattice.vectorized.backward import backward_block
from yinma.lattice.vectorized.exp import LOG_TINY, exponentiate_rows
from yinma.lattice.vectorized.forward import ACCURATE, ForwardBlock, forward_block
from yinma.lattice.vectorized.interleave import FREE, Slots
from yinma.lattice.vectorized.panels import GROUP, multiply
from yinma.native.jit import inline, kernel
from yinma.native.simd import WIDEST, local, view

#: Up to this many states fill one vector, and up to this many cells stay in the cache.
_MOST_STATES, _MOST_CELLS = 16, 2**16
_LINE = CACHE_LINE // 8
#: Stands for posteriors or counts that are not wanted.
NO_TABLE = np.empty((0, 0))


def is_small(chain: Chain, scores: Scores) -> bool:
    """Whether `sum_small` takes this batch."""
    is_narrow = chain.is_matrix and chain.n_states <= _MOST_STATES
    return is_narrow and 0 < scores.n_steps * chain.width <= _MOST_CELLS


def sum_small(
    chain: Chain, scores: Scores, bounds: Ints, posteriors: Floats, counts: Floats
) -> Floats | None:
    """Each sequence's log-likelihood; or None, if underflow leaves any doubt of one.

    It fills (T, K) `posteriors`, and (K + 2, K) `counts`: the expected moves, starts and ends.
    """
    n_steps, width = scores.n_steps, chain.width
    table, rows = scores.block(0, n_steps)
    if len(table) > n_steps:
        table, rows = table.take(rows, axis=0), in_order(n_steps)
    n_cells = (len(table) + 2 * n_steps) * (width + 1) + 2 * WIDEST + 8 * _LINE
    log_totals = np.zeros(len(bounds) - 1)
    is_accurate = _small_kernel(width)(
        chain.log_ends,
        chain.transitions,
        table,
        rows,
        bounds,
        scratch_array((n_cells,)),
        log_totals,
        posteriors,
        counts,
    )
    return log_totals if is_accurate else None


@inline
def _after(first: int, n_cells: int) -> int:
    """Where the next table begins: a whole number of cache lines on."""
    return first + n_cells + -n_cells % _LINE


@inline
def _unlog(logs: Floats, n_states: int, values: Floats) -> tuple[float, bool]:
    """Fill padded rows, of which none sums to over 1. Gives the log scale, and if any is tiny."""
    top, largest, is_tiny = -1e300, 1.0, False
    for row in range(len(logs)):
        for state in range(n_states):
            top = max(top, logs[row, state])
    for row in range(len(values)):
        total = 0.0
        for state in range(values.shape[1]):
            gap = logs[row, state] - top if row < len(logs) and state < n_states else -np.inf
            values[row, state] = np.exp(gap) if gap > -np.inf else 0.0
            total += values[row, state]
            is_tiny |= -np.inf < gap < LOG_TINY
        largest = max(largest, total)
    for row in range(len(logs)):
        for state in range(n_states):
            values[row, state] /= largest
    return top + np.log(largest), is_tiny


@inline
def _count_ends(bounds: Ints, posteriors: Floats, counts: Floats) -> None:
    """Fill the last two rows of `counts`."""
    n_states = posteriors.shape[1]
    for state in range(n_states):
        first = last = 0.0
        for sequence in range(len(bounds) - 1):
            if bounds[sequence] < bounds[sequence + 1]:
                first += posteriors[bounds[sequence], state]
                last += posteriors[bounds[sequence + 1] - 1, state]
        counts[n_states, state], counts[n_states + 1, state] = first, last


@cache
def _small_kernel(width: int) -> Callable[..., bool]:
    @kernel
    def small(
        log_ends: Floats,
        log_moves: Floats,
        table: Floats,
        rows: Ints,
        bounds: Ints,
        room: Floats,
        log_totals: Floats,
        posteriors: Floats,
        counts: Floats,
    ) -> bool:
        n_states, n_kept = len(log_moves), len(posteriors)
        matrix, start, end = local(width, width), local(1, width), local(1, width)
        log_scale_of_move, tiny_move = _unlog(log_moves, n_states, matrix)
        log_scale_of_start, tiny_start = _unlog(log_ends[:1], n_states, start)
        log_scale_of_end, tiny_end = _unlog(log_ends[1:], n_states, end)

        hidden, unused = local(1, width)[0], local(1, width)[0]
        for lane in range(width):
            hidden[lane], unused[lane] = (0.0, 0.0) if lane < n_states else (-np.inf, 1.0)
        n_rows, n_betas = len(table), n_kept if len(counts) else 0
        at = -int(np.int64(room.ctypes.data)) % CACHE_LINE // 8
        cells = view(room, at, (n_rows * width + WIDEST,), np.float64)
        at = _after(at, n_rows * width + WIDEST)
        log_scales = view(room, at, (n_rows,), np.float64)
        at = _after(at, n_rows)
        alphas = view(room, at, (n_kept, width), np.float64)
        at = _after(at, n_kept * width)
        rescalings = view(room, at, (n_kept,), np.float64)
        betas = view(room, _after(at, n_kept), (min(n_betas, 1), n_betas, width), np.float64)
        places = view(local(2, GROUP), 0, (2, GROUP), np.int64)
        slots = Slots(local(GROUP, width), local(GROUP, width), places[0], places[1])
        for slot in range(GROUP):
            slots.sequences[slot] = FREE

        is_tiny = exponentiate_rows(width, width, False, table, 0.0, hidden, cells, log_scales)
        likelihoods = view(cells, 0, (len(table), width), np.float64)
        block = ForwardBlock(0, likelihoods, log_scales, rows, alphas, rescalings)
        verdict = forward_block(
            width,
            view(matrix, 0, (1, width, width), np.float64),
            None,
            None,
            unused,
            start,
            end[0],
            log_scale_of_start + log_scale_of_end,
            log_scale_of_move,
            not (is_tiny or tiny_move or tiny_start or tiny_end),
            block,
            bounds,
            slots,
            log_totals,
        )
        if verdict != ACCURATE or not n_kept:
            return verdict == ACCURATE

        transposed, sums = (
            view(local(width, width), 0, (1, width, width), np.float64),
            local(width, width),
        )
        for source in range(width):
            for target in range(width):
                transposed[0, target, source] = matrix[source, target]
        backward_block(width, transposed, None, None, end, block, bounds, slots, posteriors, betas)
        if len(counts):
            multiply(width, alphas.T, n_states, betas, (1, n_kept), None, sums, 0)
            for source in range(n_states):
                for target in range(n_states):
                    counts[source, target] = matrix[source, target] * sums[source, target]
            _count_ends(bounds, posteriors, counts)
        return True

    return small
