"""A sparse chain's moves, in each of the orders that kernels read them."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array, offsets_of
from yinma.lattice.edges import IncomingEdges
from yinma.lattice.vectorized.propagate import EDGE_LANES, Gathers

_MOST_EDGES_REMEMBERED = 2**15


class Graph:
    """The moves `sources[e]` to `targets[e]`, without their scores. Get one from `graph_of`."""

    def __init__(self, n_states: int, sources: Ints, targets: Ints) -> None:
        self.n_states, self.sources, self.targets = n_states, sources, targets

    def __reduce__(self) -> tuple[Callable[..., "Graph"], tuple[object, ...]]:
        # The layouts depend on the processor, so they don't travel.
        return graph_of, (self.n_states, self.sources, self.targets)

    def incoming(self, log_weights: Floats) -> IncomingEdges:
        """The edges with (layers, edges) scores, which come in the order of `sources`."""
        bounds, sources, places = self._by_target
        return IncomingEdges(bounds, sources, places, log_weights.take(places, axis=1))

    @cached_property
    def _by_target(self) -> tuple[Ints, Array, Ints]:
        order = np.lexsort((self.sources, self.targets))
        bounds = offsets_of(np.bincount(self.targets, minlength=self.n_states))
        return bounds, self.sources[order].astype(np.uint32), order

    @cached_property
    def forward(self) -> Gathers:
        """For each state to sum over the moves into it."""
        return Gathers.of(self.n_states, owners=self.targets, neighbours=self.sources)

    @cached_property
    def backward(self) -> Gathers:
        """For each state to sum over the moves out of it."""
        return Gathers.of(self.n_states, owners=self.sources, neighbours=self.targets)

    @cached_property
    def in_vectors(self) -> tuple[Array, Array]:
        """`sources` and `targets`, filled up with zeros to whole vectors."""
        both = np.zeros((2, len(self.sources) + -len(self.sources) % EDGE_LANES), np.uint32)
        both[:, : len(self.sources)] = self.sources, self.targets
        return both[0], both[1]

    @cached_property
    def most_outgoing(self) -> int:
        """The most moves out of any one state."""
        return int(np.bincount(self.sources).max(initial=1))


def graph_of(n_states: int, sources: Array, targets: Array) -> Graph:
    """A small graph is laid out only once, as each update of a fit scores the same edges anew."""
    sources, targets = as_kernel_array(sources, np.int64), as_kernel_array(targets, np.int64)
    if len(sources) > _MOST_EDGES_REMEMBERED or n_states > _MOST_EDGES_REMEMBERED:
        return Graph(n_states, sources, targets)
    return _remembered(n_states, sources.tobytes(), targets.tobytes())


@lru_cache(maxsize=8)
def _remembered(n_states: int, sources: bytes, targets: bytes) -> Graph:
    return Graph(n_states, np.frombuffer(sources, np.int64), np.frombuffer(targets, np.int64))
