"""The possible moves as a list of edges, which is how the scalar recurrences read them."""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array, offsets_of
from yinma.native.jit import inline


class IncomingEdges(NamedTuple):
    """The moves into state j are numbers `bounds[j]` to `bounds[j + 1]`, by rising source."""

    bounds: Ints
    sources: Array
    #: Each edge's place among one step's moves, in the order in which the chain was given them.
    places: Ints
    #: (1, edges); or where they vary, a layer for the moves that arrive at each step of a block.
    log_weights: Floats

    @classmethod
    def of_matrices(cls, n_states: int, log_weights: Floats) -> "IncomingEdges":
        """The moves that any of (layers, K * K) flattened matrices allows."""
        is_possible = (log_weights > -np.inf).any(axis=0).reshape(n_states, n_states)
        targets, sources = np.nonzero(is_possible.T)
        bounds = offsets_of(np.bincount(targets, minlength=n_states))
        places = as_kernel_array(sources * n_states + targets, np.int64)
        return cls(bounds, sources.astype(np.uint32), places, log_weights.take(places, axis=1))


@inline
def layer_at(edges: IncomingEdges, step: int) -> int:
    """The row of `edges.log_weights` for the moves that arrive at this step of the block."""
    return min(step, len(edges.log_weights) - 1)
