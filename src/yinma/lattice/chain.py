"""The scores of starting in, moving between and ending in states."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Self, TypeAlias

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, aligned_array, as_kernel_array
from yinma.lattice.edges import IncomingEdges
from yinma.lattice.vectorized.graph import Graph, graph_of
from yinma.lattice.vectorized.panels import GROUP, NARROW, padded, panel_width, to_panels
from yinma.lattice.vectorized.pruning import MoveBounds
from yinma.lattice.vectorized.scaled_chain import ScaledChain

#: `block(begin, end)` gives the scores of the moves that arrive at each of those steps of a batch.
MovesByBlock: TypeAlias = Callable[[int, int], Floats]


@lru_cache(maxsize=8)
def _free_ends(n_states: int) -> Floats:
    return padded(np.zeros((2, n_states)), panel_width(n_states), -np.inf)


class Chain:
    """A Markov chain of K states, as logarithms that need not be normalised.

    Build one with `dense`, `sparse` or `varying`. Each kernel's layout is made on first use.
    """

    def __init__(
        self,
        log_start: Floats,
        transitions: Floats | MovesByBlock,
        log_end: Floats | None,
        graph: Graph | None,
    ) -> None:
        self.n_states = n_states = len(log_start)
        self.width = panel_width(n_states)
        #: (2, padded K): the start and the end, padded with -inf to whole vectors.
        self.log_ends = _free_ends(n_states).copy()
        self.log_ends[0, :n_states] = log_start
        if log_end is not None:
            self.log_ends[1, :n_states] = log_end
        self.log_start, self.log_end = self.log_ends[0], self.log_ends[1]
        self.transitions, self.graph = transitions, graph
        self.varies = callable(transitions)
        #: Whether `transitions` is one (K, K) matrix.
        self.is_matrix = graph is None and not self.varies
        #: The shape of one step's scores of moves.
        self.shape = (n_states, n_states) if graph is None else graph.sources.shape
        self.n_moves = n_states**2 if graph is None else len(graph.sources)

    @classmethod
    def dense(
        cls, log_start: Floats, log_transitions: Floats, log_end: Floats | None = None
    ) -> Self:
        """A chain with the same full matrix at every step.

        Parameters
        ----------
        log_start : (K,) array
        log_transitions : (K, K) array
            Indexed `[from, to]`.
        log_end : (K,) array, optional
            0 if left out.

        Examples
        --------
        >>> Chain.dense(np.zeros(2), np.log([[0.9, 0.1], [0.2, 0.8]])).n_moves
        4
        """
        return cls(log_start, as_kernel_array(log_transitions, float), log_end, None)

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
        """A chain in which only the listed moves are possible.

        Parameters
        ----------
        log_start, log_end : (K,) arrays
            As for `dense`.
        sources, targets : (E,) arrays of int
            Each move once, in any order. The caller has checked that they are in range.
        log_weights : (E,) array

        Examples
        --------
        >>> Chain.sparse(np.zeros(2), np.array([0, 0, 1]), np.array([0, 1, 1]), np.zeros(3)).n_moves
        3
        """
        graph = graph_of(len(log_start), sources, targets)
        return cls(log_start, np.asarray(log_weights, float), log_end, graph)

    @classmethod
    def varying(
        cls,
        log_start: Floats,
        block: MovesByBlock,
        log_end: Floats | None = None,
        *,
        edges: tuple[Array, Array] | None = None,
    ) -> Self:
        """A chain whose transitions differ from step to step.

        Parameters
        ----------
        log_start, log_end : (K,) arrays
            As for `dense`.
        block : callable
            `block(begin, end)` gives the (end - begin, K, K) scores of the moves that *arrive* at
            those steps, which count from the start of the batch. The entry for a sequence's first
            step is ignored. It may be called more than once for a step, and on any thread.
        edges : pair of (E,) arrays of int, optional
            The sources and targets of the only possible moves, as for `sparse`. Then `block` gives
            (end - begin, E) scores.

        Examples
        --------
        >>> from yinma.lattice import Computed, decode
        >>> stay, swap = [[0, -9], [-9, 0]], [[-9, 0], [0, -9]]
        >>> moves = np.array([stay, stay, swap], float)
        >>> chain = Chain.varying(np.array([0, -9.0]), lambda begin, end: moves[begin:end])
        >>> decode(chain, Computed.of(np.zeros((3, 2))))[0].states
        [0, 0, 1]
        """
        graph = None if edges is None else graph_of(len(log_start), *edges)
        return cls(log_start, block, log_end, graph)

    def __reduce__(self) -> tuple[type["Chain"], tuple[object, ...]]:
        # The layouts depend on the processor, so they don't travel.
        log_start, log_end = self.log_ends[:, : self.n_states]
        return Chain, (log_start, self.transitions, log_end, self.graph)

    @cached_property
    def without_end_scores(self) -> "Chain":
        """The same chain, for a sequence that goes on."""
        return Chain(self.log_start[: self.n_states], self.transitions, None, self.graph)

    @property
    def log_weights(self) -> Floats:
        """A fixed chain's scores of moves, as they were given."""
        assert not callable(self.transitions)
        return self.transitions

    def scaled(self, factor: float) -> "Chain":
        """The same fixed chain with every score multiplied by a positive `factor`."""
        log_start, log_end = self.log_ends[:, : self.n_states] * factor
        return Chain(log_start, self.log_weights * factor, log_end, self.graph)

    def moves(self, begin: int, end: int) -> Floats:
        """(end - begin, moves) scores of arriving at those steps; or one row, if they are fixed."""
        if not callable(self.transitions):
            return self.transitions.reshape(1, self.n_moves)
        block = as_kernel_array(self.transitions(begin, end), np.float64)
        if block.shape != (end - begin, *self.shape):  # the kernels would read past its end
            raise ValueError(f"block({begin}, {end}) gave an array of shape {block.shape}")
        return block.reshape(end - begin, self.n_moves)

    def edges(self, begin: int, end: int) -> IncomingEdges:
        """`moves`, laid out for the scalar recurrences."""
        return self._edges_of(self.moves(begin, end)) if self.varies else self._fixed_edges

    @cached_property
    def _fixed_edges(self) -> IncomingEdges:
        return self._edges_of(self.moves(0, 1))

    def _edges_of(self, moves: Floats) -> IncomingEdges:
        if self.graph is None:
            return IncomingEdges.of_matrices(self.n_states, moves)
        return self.graph.incoming(moves)

    @cached_property
    def probabilities(self) -> ScaledChain:
        """The chain out of logarithms."""
        fixed = None if callable(self.transitions) else self.transitions
        return ScaledChain(self.n_states, self.log_ends, fixed, self.graph)

    @cached_property
    def panels(self) -> Floats:
        """The matrix, laid out for `vectorized.viterbi`."""
        return to_panels(self.log_weights, self.width, -np.inf)

    @cached_property
    def incoming(self) -> Floats:
        """The matrix as (K, padded K) `[to, from]`."""
        return padded(self.log_weights.T, self.width, -np.inf)

    @cached_property
    def move_bounds(self) -> MoveBounds:
        """What lets Viterbi pass over the states that cannot win."""
        return MoveBounds.of(self.log_weights, self.width)

    @cached_property
    def n_possible(self) -> int:
        """How many of the matrix's scores are not -inf."""
        return int(np.count_nonzero(self.log_weights > -np.inf))

    @cached_property
    def prefers_panels(self) -> bool:
        """Whether Viterbi is quicker over every pair of states than over the possible moves."""
        # An edge costs about as much as 18 vectorised pairs, and so does a state.
        return self.is_matrix and 18 * (self.n_possible + self.n_states) > self.n_moves

    def predecessors(self, n_steps: int) -> Array:
        """Room for each state's predecessor at each step, in the smallest type that holds one."""
        n_padded, state_type = len(self.log_start), self._state_type
        n_bytes = n_steps * n_padded * state_type.itemsize
        if n_bytes > limits.MAX_TABLE_BYTES:  # so that a short call builds no message
            limits.check_table(
                f"Decoding {n_steps:,} steps with {self.n_states:,} states",
                n_bytes,
                "Split the sequence, or decode it with stream().",
            )
        return np.empty((n_steps, n_padded), state_type)

    @cached_property
    def _state_type(self) -> np.dtype[np.generic]:
        return np.min_scalar_type(self.n_states - 1)

    def scratch(self, max_steps: int) -> tuple[Floats, Array]:
        """The `deltas` and `predecessors` that `vectorized.viterbi.best_path` works in."""
        shape = 2 * GROUP, len(self.log_start)
        # A narrow row stays in a register, so it need not be aligned.
        deltas = np.empty(shape) if self.width <= NARROW else aligned_array(shape, float, None)
        return deltas, self.predecessors(max_steps)
