"""The Viterbi recurrence (Rabiner 1989, section III.B), in logarithms.

    cell[0, j] = start[j] + score[0, j]
    cell[t, j] = max over i of (cell[t - 1, i] + transition[i, j]) + score[t, j]

Each cell remembers the lowest i that gave its maximum, and the path is read back from the lowest
best last state. Step t's cells are row `t & (len(cells) - 1)`: two rows are enough to decode, and
a power of two that covers the sequence keeps them all.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from yinma.lattice.chain import Edges
from yinma.lattice.panels import NARROW, panel_shape
from yinma.native.arrays import Array, Floats, Ints
from yinma.native.jit import inline, kernel
from yinma.native.vectors import convert, load, load_first, maximum, select, splat, store


@inline
def _begin(log_start: Floats, table: Floats, row: int, cells: Floats) -> None:
    for state in range(len(log_start)):
        emitted = table[row, state] if state < table.shape[1] else 0.0
        cells[0, state] = log_start[state] + emitted


@inline
def _advance(
    width: int,
    panels: Floats,
    table: Floats,
    rows: Ints | None,
    shift: int,
    first: int,
    stop: int,
    cells: Floats,
    predecessors: Array,
) -> None:
    """Steps `first` to `stop`, `width` target states at a time. Step t has `rows[t + shift]`."""
    n_panels, n_sources = panel_shape(width, panels)
    n_states, n_padded, ring = table.shape[1], n_panels * width, len(cells) - 1
    # A narrow row of cells stays in a register from one step to the next.
    held = load(cells, ((first - 1) & ring) * n_padded, width)
    for step in range(first, stop):
        previous = cells[(step - 1) & ring]
        row = step if rows is None else rows[step + shift]
        for panel in range(n_panels):
            moves, target = panel * n_sources * width, panel * width
            best = (held[0] if width <= NARROW else previous[0]) + load(panels, moves, width)
            came_from = splat(0, width)
            for source in range(1, n_sources):
                so_far = held[source] if width <= NARROW else previous[source]
                candidate = so_far + load(panels, moves + source * width, width)
                came_from = select(candidate > best, source, came_from)
                best = maximum(candidate, best)
            held = best + load_first(table, row * n_states + target, n_states - target, width)
            store(cells, (step & ring) * n_padded + target, held)
            store(predecessors, step * n_padded + target, convert(came_from, predecessors))


@inline
def _advance_by_edges(
    edges: Edges,
    table: Floats,
    rows: Ints,
    shift: int,
    first: int,
    stop: int,
    cells: Floats,
    predecessors: Array,
) -> None:
    """`_advance` for moves that are few, or that vary by step."""
    ring = len(cells) - 1
    for step in range(first, stop):
        previous, current = cells[(step - 1) & ring], cells[step & ring]
        log_weights = edges.log_weights[min(step, len(edges.log_weights)) - 1]
        emitted = table[rows[step + shift]]
        for target in range(len(emitted)):
            best, came_from = -np.inf, np.uint32(0)
            if emitted[target] > -np.inf:
                for edge in range(edges.bounds[target], edges.bounds[target + 1]):
                    source = edges.sources[edge]
                    candidate = previous[source] + log_weights[edge]
                    came_from = source if candidate > best else came_from
                    best = max(best, candidate)
            current[target] = best + emitted[target]
            predecessors[step, target] = came_from


@inline
def trace_back(predecessors: Array, step: int, state: int, path: Array) -> None:
    """Fill `path[: step + 1]` with the best path into that cell."""
    current = np.uint64(state)  # unsigned, so that no negative index is looked for
    for later in range(step, 0, -1):
        path[later] = current
        current = np.uint64(predecessors[later, current])
    path[0] = current


@inline
def _finish(
    log_end: Floats, n_states: int, n_steps: int, cells: Floats, predecessors: Array, path: Array
) -> float:
    last = cells[(n_steps - 1) & (len(cells) - 1)]
    best, winner = -np.inf, 0
    for state in range(n_states):
        candidate = last[state] + log_end[state]
        winner = state if candidate > best else winner
        best = max(best, candidate)
    trace_back(predecessors, n_steps - 1, winner, path)
    return best


@inline
def best_path(
    width: int,
    panels: Floats,
    log_start: Floats,
    log_end: Floats,
    table: Floats,
    n_steps: int,
    cells: Floats,
    predecessors: Array,
    path: Array,
) -> float:
    """For other kernels: decode `table[:n_steps]` into `path`, and return its score.

    The first four arguments are a `Chain`'s, with `width` as a constant. `cells` and
    `predecessors` come from `Chain.scratch`.
    """
    if n_steps == 0:
        return 0.0
    _begin(log_start, table, 0, cells)
    _advance(width, panels, table, None, 0, 1, n_steps, cells, predecessors)
    return _finish(log_end, table.shape[1], n_steps, cells, predecessors, path)


@cache
def block_decoder(width: int) -> Callable[..., None]:
    """The kernel for one panel width. It takes either `panels` or `edges`."""

    @kernel
    def decode_block(
        panels: Floats | None,
        edges: Edges | None,
        log_start: Floats,
        log_end: Floats,
        table: Floats,
        rows: Ints,
        begin: int,
        bounds: Ints,
        cells: Floats,
        predecessors: Array,
        ids: Ints,
        log_probs: Floats,
    ) -> None:
        """Take each sequence through the block's steps, and finish those that end in it."""
        for sequence in range(len(bounds) - 1):
            origin, n_steps = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
            if n_steps == 0:
                continue
            shift = origin - begin
            first, stop = max(1, -shift), min(n_steps, len(rows) - shift)
            if shift >= 0:
                _begin(log_start, table, rows[shift], cells)
            if panels is not None:
                _advance(width, panels, table, rows, shift, first, stop, cells, predecessors)
            if edges is not None:
                _advance_by_edges(edges, table, rows, shift, first, stop, cells, predecessors)
            if stop == n_steps:
                log_probs[sequence] = _finish(
                    log_end, table.shape[1], n_steps, cells, predecessors, ids[origin:]
                )

    return decode_block
