"""The Viterbi algorithm (Rabiner 1989, section III.B), in logarithms.

    initialize    delta[0, j] = start[j] + b[0, j]
    recurse       delta[t, j] = max over i of (delta[t - 1, i] + a[i, j]) + b[t, j]
                  psi[t, j] = the i that gives that maximum
    terminate     path[T - 1] = the j with the highest delta[T - 1, j] + end[j]
    backtrace     path[t - 1] = psi[t, path[t]]

Here a scores the transitions and b the observations. Ties go to the lowest state. This code decodes
sparse and varying transitions, and `vectorized.viterbi` does the same for one full matrix.
"""

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.edges import IncomingEdges, layer_at
from yinma.native.jit import inline, kernel
from yinma.native.simd import branchless_select


@inline
def initialize(log_start: Floats, log_b: Floats, delta: Floats) -> None:
    """The first step."""
    for j in range(len(log_b)):
        delta[j] = log_start[j] + log_b[j]


@inline
def recurse(
    edges: IncomingEdges, log_a: Floats, log_b: Floats, previous: Floats, delta: Floats, psi: Array
) -> None:
    """One further step. `log_a` scores each of the `edges`."""
    for j in range(len(log_b)):
        best, best_i = -np.inf, np.uint32(0)
        if log_b[j] > -np.inf:
            for edge in range(edges.bounds[j], edges.bounds[j + 1]):
                i = edges.sources[edge]
                candidate = previous[i] + log_a[edge]
                best_i = i if candidate > best else best_i
                best = max(best, candidate)
        delta[j] = best + log_b[j]
        psi[j] = best_i


@inline
def terminate(n_states: int, delta: Floats, log_end: Floats) -> tuple[int, float]:
    """The best path's last state, and its score."""
    best, best_j = -np.inf, 0
    for j in range(n_states):
        candidate = delta[j] + log_end[j]
        best_j = branchless_select(candidate > best, j, best_j)
        best = max(best, candidate)
    return best_j, best


@inline
def backtrace(psi: Array, step: int, state: int, path: Array) -> None:
    """Fill `path[: step + 1]` with the best path into `state` at `step`."""
    j = np.uint64(state)  # unsigned, which spares a test for negative indices
    for t in range(step, 0, -1):
        path[t] = j
        j = np.uint64(psi[t, j])
    path[0] = j


@kernel
def decode_block(
    edges: IncomingEdges,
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
    """Take each sequence through one block of the batch's steps, and finish those that end in it.

    A sequence's step t uses row `t & (len(deltas) - 1)` of `deltas`. So two rows are enough to
    decode, and a power of two that covers the sequence keeps every step.
    """
    ring, end = len(deltas) - 1, begin + len(rows)
    for sequence in range(len(bounds) - 1):
        origin, stop = bounds[sequence], bounds[sequence + 1]
        psi = predecessors[origin - bounds[0] :]
        for step in range(max(origin, begin), min(stop, end)):
            t, log_b = step - origin, table[rows[step - begin]]
            if t == 0:
                initialize(log_start, log_b, deltas[0])
            else:
                log_a = edges.log_weights[layer_at(edges, step - begin)]
                recurse(edges, log_a, log_b, deltas[t - 1 & ring], deltas[t & ring], psi[t])
        if origin < stop <= end:
            last = stop - origin - 1
            state, log_probs[sequence] = terminate(table.shape[1], deltas[last & ring], log_end)
            backtrace(psi, last, state, ids[origin:])
