"""The Viterbi recurrence (Rabiner 1989, section III.B), in logarithms.

    cell[0, j] = start[j] + score[0, j]
    cell[t, j] = max over i of (cell[t - 1, i] + transition[i, j]) + score[t, j]

Each cell remembers the lowest i that gave its maximum, and the path is read back from the lowest
best last state. Step t's cells are row `t & (len(cells) - 1)`: two rows are enough to decode, and
a power of two that covers the sequence keeps them all.
"""

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.chain import Edges
from yinma.lattice.vectorized.panels import NARROW, panel_shape, to_and_fro
from yinma.native.jit import inline
from yinma.native.simd import (
    Vector,
    branchless_select,
    convert,
    load,
    load_first,
    local,
    maximum,
    multiply_add,
    select,
    splat,
    store,
)

ANY_WIDTH = 2 * NARROW


@inline
def set_out(width: int, log_start: Floats, table: Floats, row: int, cells: Floats) -> None:
    """Step 0."""
    n_states = table.shape[1]
    for state in range(0, width if width <= NARROW else len(log_start), width):
        emitted = load_first(table, row * n_states + state, n_states - state, width)
        store(cells, state, load(log_start, state, width) + emitted)


@inline
def _add(width: int, score: float, scores: Vector, ones: Vector) -> Vector:
    """The plain sum. A wide one is sent to the multipliers, as the maxima keep the adders busy."""
    return score + scores if width <= NARROW else multiply_add(ones, scores, score)


@inline
def advance(
    width: int,
    group: int,
    panels: Floats,
    table: Floats,
    rows: Ints | None,
    origins: tuple[int, ...],
    shift: int,
    first: int,
    stop: int,
    cells: Floats,
    predecessors: Array | None,
    arrivals: Floats | None,
) -> None:
    """Steps `first` to `stop` of a `group` of sequences, `width` target states at a time.

    A sequence's step t has `predecessors[origin + t]` and `rows[origin + t + shift]`. In place
    of predecessors it can keep the `arrivals`, from which `recovery` finds them later.
    A group is narrow, and each member has two rows of `cells`.
    """
    n_panels, n_sources = panel_shape(width, panels)
    n_states, n_padded = table.shape[1], n_panels * width
    ring = len(cells) - 1 if group == 1 else 1
    ones = splat(n_states / n_states, width)  # a plain 1.0 would be optimised away
    held = local(group, width)  # a narrow row of cells stays in a register between steps
    for member in range(group):
        store(held[member], 0, load(cells, (2 * member + (first - 1 & ring)) * n_padded, width))
    for step in range(first, stop):
        for member in range(group):
            previous = held[member] if width <= NARROW else cells[step - 1 & ring]
            here = origins[member] + step
            row = here if rows is None else rows[np.uint64(here + shift)]
            for turn in range(n_panels):
                panel = to_and_fro(turn, n_panels, step)
                moves, target = panel * n_sources * width, panel * width
                best = previous[0] + load(panels, moves, width)
                came_from = number = splat(0, width)
                for source in range(1, n_sources):
                    transitions = load(panels, moves + source * width, width)
                    candidate = _add(width, previous[source], transitions, ones)
                    number += 1  # the source again, as spreading it anew would cost more
                    came_from = select(candidate > best, number, came_from)
                    best = maximum(best, candidate)
                if predecessors is not None:
                    store(predecessors, here * n_padded + target, convert(came_from, predecessors))
                if arrivals is not None:
                    store(arrivals, (step & ring) * n_padded + target, best)
                best += load_first(table, row * n_states + target, n_states - target, width)
                store(held[member], 0, best)
                if group == 1:
                    store(cells, (step & ring) * n_padded + target, best)
    for member in range(group if group > 1 else 0):
        store(cells, (2 * member + (stop - 1 & ring)) * width, load(held[member], 0, width))


@inline
def advance_by_edges(
    edges: Edges,
    table: Floats,
    rows: Ints,
    shift: int,
    first: int,
    stop: int,
    cells: Floats,
    predecessors: Array,
) -> None:
    """`advance` for moves that are few, or that vary by step."""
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
        for unused in range(len(emitted), len(current)):
            current[unused] = -np.inf


@inline
def trace_back(width: int, predecessors: Array, step: int, state: int, path: Array) -> None:
    """Fill `path[: step + 1]` with the best path into that cell. `ANY_WIDTH` always serves."""
    current = np.uint64(state)  # unsigned, so that no negative index is looked for
    for later in range(step, 0, -1):
        path[later] = current
        if width <= NARROW:  # the whole row can be fetched before the state is known
            current = np.uint64(load(predecessors, later * width, width)[current])
        else:
            current = np.uint64(predecessors[later, current])
    path[0] = current


@inline
def best_ending(width: int, log_end: Floats, n_steps: int, cells: Floats) -> tuple[int, float]:
    """The best path's last state, and its score."""
    last = cells[n_steps - 1 & len(cells) - 1]
    best, winner = -np.inf, 0
    for state in range(width if width <= NARROW else len(log_end)):
        candidate = last[state] + log_end[state]
        winner = branchless_select(candidate > best, state, winner)
        best = max(best, candidate)
    return winner, best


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
    set_out(width, log_start, table, 0, cells)
    advance(width, 1, panels, table, None, (0,), 0, 1, n_steps, cells, predecessors, None)
    winner, score = best_ending(width, log_end, n_steps, cells)
    trace_back(width, predecessors, n_steps - 1, winner, path)
    return score
