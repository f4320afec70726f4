"""Vectorised Viterbi over one block of a batch, with short sequences side by side."""

from collections.abc import Callable
from functools import cache

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.vectorized.lazy_backpointers import (
    EVERY_STATE,
    LazyBackpointers,
    find_predecessors,
)
from yinma.lattice.vectorized.panels import GROUP, NARROW
from yinma.lattice.vectorized.viterbi import backtrace, initialize, recurse, terminate
from yinma.native.jit import inline, kernel


@inline
def _recurse_together(
    width: int,
    panels: Floats,
    log_start: Floats,
    table: Floats,
    rows: Ints,
    bounds: Ints,
    deltas: Floats,
    predecessors: Array,
) -> int:
    """Take a group of whole sequences as far as the shortest goes, and say how far that is."""
    a, b, c, d, end = bounds[0], bounds[1], bounds[2], bounds[3], bounds[GROUP]
    n_steps: int = min(b - a, c - b, d - c, end - d)
    if n_steps:
        for member in range(GROUP):
            initialize(width, log_start, table, rows[bounds[member] - a], deltas[2 * member :])
        origins = (0, b - a, c - a, d - a)
        recurse(
            width, GROUP, panels, table, rows, origins, 0, 1, n_steps, deltas, predecessors, None
        )
    return n_steps


@cache
def block_decoder(width: int) -> Callable[..., None]:
    """The kernel for one panel width. It is `lattice.viterbi.decode_block` for a full matrix."""

    @kernel
    def decode_block(
        panels: Floats,
        lazy: LazyBackpointers | None,
        log_start: Floats,
        log_end: Floats,
        table: Floats,
        rows: Ints,
        begin: int,
        bounds: Ints,
        deltas: Floats,
        predecessors: Array,
        ids: Ints,
        log_probs: Floats,
    ) -> None:
        """Take each sequence through the block's steps, and finish those that end in it."""
        n_shared = 0  # the steps that the present group has taken together
        for sequence in range(len(bounds) - 1):
            own, member = bounds[sequence:], sequence % GROUP
            n_steps, shift = own[1] - own[0], own[0] - begin
            came_from = predecessors[own[0] - bounds[0] :]
            if member == 0:
                n_shared = 0
                if width <= NARROW and len(own) > GROUP:
                    n_shared = _recurse_together(
                        width, panels, log_start, table, rows[shift:], own, deltas, came_from
                    )
            if n_steps == 0:
                continue
            ring = deltas[2 * member : 2 * member + 2] if n_shared else deltas
            if shift >= 0 and not n_shared:
                initialize(width, log_start, table, rows[shift], ring)

            first, stop = max(1, n_shared, -shift), min(n_steps, len(rows) - shift)
            while lazy is not None and first < stop:
                # A stretch ends before the ring would lose the deltas that it began from.
                last = min(stop, first + len(ring) - 1)
                recurse(width, 1, panels, table, rows, (0,), shift, first, last, ring, None, lazy)
                state = terminate(width, log_end, last, ring)[0] if last == n_steps else EVERY_STATE
                find_predecessors(width, lazy, ring, first, last, state, came_from)
                first = last
            if first < stop:
                recurse(
                    width, 1, panels, table, rows, (0,), shift, first, stop, ring, came_from, None
                )

            if stop == n_steps:
                state, log_probs[sequence] = terminate(width, log_end, n_steps, ring)
                backtrace(width, came_from, n_steps - 1, state, ids[own[0] :])

    return decode_block
