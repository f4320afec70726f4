"""The recurrence of `lattice.viterbi`, for a vector of `width` target states at a time.

Its results are the same to the last bit. Step t's deltas are row `t & (len(deltas) - 1)`, as there.
"""

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice import viterbi as scalar
from yinma.lattice.vectorized.lazy_backpointers import LazyBackpointers
from yinma.lattice.vectorized.panels import NARROW, panel_shape, serpentine_index
from yinma.lattice.vectorized.pruning import MOST_UNPRUNED, best_arrivals, highest
from yinma.native.jit import inline
from yinma.native.simd import (
    Vector,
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


@inline
def initialize(width: int, log_start: Floats, table: Floats, row: int, deltas: Floats) -> None:
    """Step 0, whose scores are `table[row]`."""
    n_states = table.shape[1]
    for state in range(0, width if width <= NARROW else len(log_start), width):
        emitted = load_first(table, row * n_states + state, n_states - state, width)
        store(deltas, state, load(log_start, state, width) + emitted)


@inline
def _add(width: int, score: float, scores: Vector, ones: Vector) -> Vector:
    """`score + scores`.

    For wide vectors it is written as `1 * scores + score`. The processor's adding units are busy
    with the maxima, and its multiply-add units would otherwise be idle.
    """
    return score + scores if width <= NARROW else multiply_add(ones, scores, score)


@inline
def _maximise(
    width: int, panels: Floats, first: int, n_sources: int, previous: Floats, ones: Vector
) -> tuple[Vector, Vector]:
    """The best score into each state of the panel that begins at `first`, and where it is from."""
    best = previous[0] + load(panels, first, width)
    came_from = sources = splat(0, width)
    for source in range(1, n_sources):
        candidate = _add(width, previous[source], load(panels, first + source * width, width), ones)
        sources += 1  # `source` in each lane, for less than a `splat` would cost
        came_from = select(candidate > best, sources, came_from)
        best = maximum(best, candidate)
    return best, came_from


@inline
def recurse(
    width: int,
    group: int,
    panels: Floats,
    table: Floats,
    rows: Ints | None,
    origins: tuple[int, ...],
    shift: int,
    first: int,
    stop: int,
    deltas: Floats,
    predecessors: Array | None,
    lazy: LazyBackpointers | None,
) -> None:
    """Steps `first` to `stop` of a `group` of sequences, side by side.

    A sequence's step t has `predecessors[origin + t]` and `rows[origin + t + shift]`. In place of
    predecessors it can keep each maximum, for `lazy` to find them later.
    A group of several needs a narrow width, and each member has two rows of `deltas`.
    """
    n_panels, n_sources = panel_shape(width, panels)
    n_states, n_padded = table.shape[1], n_panels * width
    ring = len(deltas) - 1 if group == 1 else 1
    ones = splat(n_states / n_states, width)  # a plain 1.0 would be optimised away
    held = local(group, width)  # a narrow row of deltas stays in a register between steps
    for member in range(group):
        store(held[member], 0, load(deltas, (2 * member + (first - 1 & ring)) * n_padded, width))
    for step in range(first, stop):
        for member in range(group):
            previous = held[member] if width <= NARROW else deltas[step - 1 & ring]
            here = origins[member] + step
            row = here if rows is None else rows[np.uint64(here + shift)]
            top = (
                highest(width, previous) if lazy is not None and n_sources > MOST_UNPRUNED else 0.0
            )
            for turn in range(n_panels):
                panel = serpentine_index(turn, n_panels, step)
                moves, target = panel * n_sources * width, panel * width
                if lazy is not None and n_sources > MOST_UNPRUNED:
                    best = best_arrivals(
                        width, panels, lazy.bounds, lazy.guesses, panel, previous, top, ones
                    )
                else:
                    best, came_from = _maximise(width, panels, moves, n_sources, previous, ones)
                    if predecessors is not None:
                        store(
                            predecessors, here * n_padded + target, convert(came_from, predecessors)
                        )
                if lazy is not None:
                    store(lazy.best_incoming, (step & ring) * n_padded + target, best)
                best += load_first(table, row * n_states + target, n_states - target, width)
                store(held[member], 0, best)
                if group == 1:
                    store(deltas, (step & ring) * n_padded + target, best)
    for member in range(group if group > 1 else 0):
        store(deltas, (2 * member + (stop - 1 & ring)) * width, load(held[member], 0, width))


@inline
def terminate(width: int, log_end: Floats, n_steps: int, deltas: Floats) -> tuple[int, float]:
    """The best path's last state, and its score."""
    n_states = width if width <= NARROW else len(log_end)  # a constant, where it can be
    return scalar.terminate(n_states, deltas[n_steps - 1 & len(deltas) - 1], log_end)


@inline
def backtrace(width: int, predecessors: Array, step: int, state: int, path: Array) -> None:
    """Fill `path[: step + 1]` with the best path into `state` at `step`."""
    if width > NARROW:
        scalar.backtrace(predecessors, step, state, path)
        return
    current = np.uint64(state)
    for later in range(step, 0, -1):
        path[later] = current
        # The whole row can be fetched before the state is known.
        current = np.uint64(load(predecessors, later * width, width)[current])
    path[0] = current


@inline
def best_path(
    width: int,
    panels: Floats,
    log_start: Floats,
    log_end: Floats,
    table: Floats,
    n_steps: int,
    deltas: Floats,
    predecessors: Array,
    path: Array,
) -> float:
    """For other kernels: decode `table[:n_steps]` into `path`, and return its score.

    The first four arguments are a `Chain`'s, with `width` as a constant. `deltas` and
    `predecessors` come from `Chain.scratch`.
    """
    if n_steps == 0:
        return 0.0
    initialize(width, log_start, table, 0, deltas)
    recurse(width, 1, panels, table, None, (0,), 0, 1, n_steps, deltas, predecessors, None)
    winner, score = terminate(width, log_end, n_steps, deltas)
    backtrace(width, predecessors, n_steps - 1, winner, path)
    return score
