"""The scores of starting in, moving between and ending in states."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints, aligned_array, as_kernel_array
from yinma.lattice.vectorized.panels import GROUP, padded, panel_width, to_panels


class Edges(NamedTuple):
    """The moves into state j are numbers `bounds[j]` to `bounds[j + 1]`, by rising source."""

    bounds: Ints
    sources: Array
    #: (1, edges), or (T - 1, edges) where they vary by step.
    log_weights: Floats


class Chain:
    """Build one with `dense` or `sparse`. It prepares each kernel's layout on first use."""

    def __init__(
        self,
        log_start: Floats,
        log_weights: Floats,
        log_end: Floats | None,
        ends: tuple[Ints, Ints] | None,
    ) -> None:
        self._arguments = (log_start, log_weights, log_end, ends)
        self.n_states = len(log_start)
        self.width = panel_width(self.n_states)
        self.log_start = padded(log_start, self.width, -np.inf)
        self.log_end = padded(
            np.zeros(self.n_states) if log_end is None else log_end, self.width, -np.inf
        )
        self.log_weights = log_weights
        self._ends = ends
        self._state_type = np.min_scalar_type(self.n_states - 1)
        #: Whether `log_weights` is one (K, K) matrix.
        self.is_matrix = ends is None and log_weights.ndim == 2
        self.n_moves = self.n_states**2 if ends is None else len(log_weights)

    @classmethod
    def dense(
        cls, log_start: Floats, log_transitions: Floats, log_end: Floats | None = None
    ) -> Self:
        """`log_transitions[from, to]` is (K, K), or (T - 1, K, K) for one sequence of T steps."""
        return cls(log_start, np.asarray(log_transitions, float), log_end, None)

    @classmethod
    def bordered(cls, table: Floats) -> Self:
        """From a (K + 1, K + 1) table whose last state stands for both ends of a sequence."""
        return cls.dense(table[-1, :-1], table[:-1, :-1], table[:-1, -1])

    @classmethod
    def sparse(
        cls,
        log_start: Floats,
        sources: Array,
        targets: Array,
        log_weights: Floats,
        log_end: Floats | None = None,
    ) -> Self:
        """Only the listed moves are possible. Each is listed once, in any order."""
        ends = (as_kernel_array(sources, np.int64), as_kernel_array(targets, np.int64))
        return cls(log_start, np.asarray(log_weights, float), log_end, ends)

    def __reduce__(self) -> tuple[Any, ...]:
        # The layouts depend on the processor, so they don't travel.
        return Chain, self._arguments

    @cached_property
    def endless(self) -> "Chain":
        """The same chain with no scores for ending."""
        log_start, log_weights, _, ends = self._arguments
        return Chain(log_start, log_weights, None, ends)

    def scaled(self, factor: float) -> "Chain":
        """The same chain with every score multiplied by a positive `factor`."""
        log_start, log_weights, log_end, ends = self._arguments
        log_end = None if log_end is None else log_end * factor
        return Chain(log_start * factor, log_weights * factor, log_end, ends)

    def between(self, first: int, stop: int) -> "Chain":
        """The chain for steps `first` to `stop` alone, which differs if the transitions vary."""
        if self.log_weights.ndim < 3:
            return self
        log_start, log_weights, log_end, _ = self._arguments
        return Chain.dense(log_start, log_weights[first : stop - 1], log_end)

    @cached_property
    def panels(self) -> Floats:
        return to_panels(self.log_weights, self.width, -np.inf)

    @cached_property
    def incoming(self) -> Floats:
        """(K, padded K) transitions `[to, from]`."""
        return padded(self.log_weights.T, self.width, -np.inf)

    @cached_property
    def _edge_places(self) -> tuple[Ints, Ints, Ints]:
        """Each edge's source, its target, and its place among one step's `log_weights`."""
        if self._ends is not None:
            sources, targets = self._ends
            order = np.lexsort((sources, targets))
            return sources[order], targets[order], order
        by_step = self.log_weights.reshape(-1, self.n_states, self.n_states)
        targets, sources = np.nonzero((by_step > -np.inf).any(axis=0).T)
        return sources, targets, sources * self.n_states + targets

    @cached_property
    def edges(self) -> Edges:
        sources, targets, places = self._edge_places
        bounds = np.searchsorted(targets, np.arange(self.n_states + 1))
        log_weights = self._by_step(self.log_weights).take(places, axis=1)
        return Edges(
            as_kernel_array(bounds, np.int64), as_kernel_array(sources, np.uint32), log_weights
        )

    def like_weights(self, per_edge: Floats) -> Floats:
        """Values shaped like `edges.log_weights`, rearranged as the transitions were given."""
        result = np.zeros(self.log_weights.shape)
        self._by_step(result)[:, self._edge_places[2]] = per_edge
        return result

    def _by_step(self, weights: Floats) -> Floats:
        return weights.reshape(len(weights) if weights.ndim == 3 else 1, self.n_moves)

    @cached_property
    def n_possible(self) -> int:
        """How many of the `log_weights` are not -inf."""
        return int(np.count_nonzero(self.log_weights > -np.inf))

    @cached_property
    def prefers_panels(self) -> bool:
        """Whether Viterbi is quicker over every pair of states than over the possible moves."""
        # An edge costs about as much as 18 vectorised pairs, and so does a state.
        return self.is_matrix and 18 * (self.n_possible + self.n_states) > self.n_moves

    def predecessors(self, n_steps: int) -> Array:
        """Room for each cell's predecessor, in the smallest type that holds a state."""
        n_padded = len(self.log_start)
        n_bytes = n_steps * n_padded * self._state_type.itemsize
        if n_bytes > limits.MAX_TABLE_BYTES:  # so that a short call builds no message
            limits.check_table(
                f"Decoding {n_steps:,} steps with {self.n_states:,} states",
                n_bytes,
                "Split the sequence, or decode it with stream().",
            )
        return np.empty((n_steps, n_padded), self._state_type)

    def scratch(self, max_steps: int) -> tuple[Floats, Array]:
        """The `cells` and `predecessors` that `viterbi.best_path` works in."""
        return aligned_array((2 * GROUP, len(self.log_start)), float, None), self.predecessors(
            max_steps
        )
