"""A chain out of logarithms, laid out for the scaled forward and backward passes."""

import math
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array
from yinma.lattice.vectorized.exp import LOG_TINY, exponentiate
from yinma.lattice.vectorized.graph import Graph, graph_of
from yinma.lattice.vectorized.pairs import (
    edge_pairs,
    edge_sums,
    matrix_pairs_kernel,
    matrix_sums_kernel,
)
from yinma.lattice.vectorized.panels import padded, panel_width, to_panels
from yinma.lattice.vectorized.propagate import Gathers, StepWeights

#: The `panels` and the `gathers` that `propagate` takes.
Layout: TypeAlias = tuple[Floats | None, Gathers | None]

#: A listed move, or a state, costs about as much as this many entries of a full matrix.
_ENTRIES_AN_EDGE = 12


@cache
def padding_of(n_states: int) -> Floats:
    """0 for each state and 1 in the unused lanes, which then never look as if they underflowed."""
    return padded(np.zeros(n_states), panel_width(n_states), 1.0)


class ScaledChain:
    """Probabilities, scaled so that no state's moves sum to more than 1.

    `log_ends` holds the padded start and end, and `log_weights` is None if they vary by step.
    """

    def __init__(
        self, n_states: int, log_ends: Floats, log_weights: Floats | None, graph: Graph | None
    ) -> None:
        self.n_states, self.width, self._graph = n_states, panel_width(n_states), graph
        ends = exponentiate(log_ends)
        #: (1, padded K) each.
        self.start, self.end = ends.table[:1], ends.table[1:]
        self.log_scale_of_ends: float = sum(ends.log_scales.tolist())
        self.may_underflow = ends.may_underflow
        self.log_scale_of_move = 0.0
        #: Fixed transitions, shaped as they were given; and as (K, K), if that is the quicker form.
        self._weights: Floats | None = None
        self.matrix: Floats | None = None
        if log_weights is None:
            return
        self._weights = self._scale(log_weights)
        n_edges = np.count_nonzero(self._weights) if graph is None else len(log_weights)
        is_sparse = n_states**2 > _ENTRIES_AN_EDGE * (n_edges + n_states)
        if graph is None and is_sparse:  # as from left to right
            self._graph = graph_of(n_states, *self._weights.nonzero())
        elif graph is None:
            self.matrix = self._weights
        elif not is_sparse:
            self.matrix = np.zeros((n_states, n_states))
            self.matrix[graph.sources, graph.targets] = self._weights

    def _scale(self, log_weights: Floats) -> Floats:
        top = float(log_weights.max(initial=-1e300))
        gaps = log_weights - top
        if gaps.min(initial=0) < LOG_TINY:
            self.may_underflow |= bool(gaps.min(where=gaps > -np.inf, initial=0) < LOG_TINY)
        with np.errstate(under="ignore"):
            weights = np.exp(gaps, out=gaps)
            graph = self._graph
            sums = weights.sum(axis=1) if graph is None else np.bincount(graph.sources, weights)
            largest = float(sums.max(initial=1))
            weights /= largest
        self.log_scale_of_move = top + math.log(largest)
        return weights

    def step_weights(self, log_moves: Floats) -> tuple[StepWeights, bool]:
        """A block of varying moves, and whether a product with them may underflow."""
        most_outgoing = self.n_states if self._graph is None else self._graph.most_outgoing
        found = exponentiate(log_moves, headroom=math.log(most_outgoing))
        return StepWeights(found.table, found.log_scales, self.n_states), found.may_underflow

    @cached_property
    def may_forget(self) -> bool:
        """Whether there is a `matrix`, in which each state can be both entered and left."""
        if self.matrix is None:
            return False
        changes = (self.matrix > 0) & ~np.eye(self.n_states, dtype=bool)
        return bool(changes.any(axis=0).all() and changes.any(axis=1).all())

    @cached_property
    def forward(self) -> Layout:
        if self.matrix is not None:
            return to_panels(self.matrix, self.width, 0.0), None
        return None, None if self._graph is None else self._weighted(self._graph.forward)

    @cached_property
    def backward(self) -> Layout:
        if self.matrix is not None:
            return to_panels(self.matrix.T, self.width, 0.0), None
        return None, None if self._graph is None else self._weighted(self._graph.backward)

    def _weighted(self, gathers: Gathers) -> Gathers:
        if self._weights is None:
            return gathers
        return gathers.weighted(self._weights[self._places])

    @property
    def _places(self) -> tuple[Ints, ...]:
        """Where the graph's edges stand among the fixed transitions."""
        assert self._graph is not None and self._weights is not None
        return (self._graph.sources, self._graph.targets) if self._weights.ndim == 2 else ()

    def room_for_weighted_betas(self, n_steps: int) -> Floats:
        """What the backward pass fills for `expected_moves`: panels for a matrix, else rows."""
        n_padded = self.start.shape[1]
        width = n_padded if self.matrix is None else self.width
        return aligned_array((n_padded // width, n_steps, width), float, None)

    def expected_moves(
        self, alphas: Floats, weighted_betas: Floats, weights: StepWeights | None
    ) -> Floats:
        """A block's expected counts of fixed moves; or for each row of `weights`, their posteriors.

        Row 0 of the latter is left unfilled, as those moves come from the block before.
        """
        graph, n_states = self._graph, self.n_states
        if weights is not None:
            n_moves = n_states**2 if graph is None else len(graph.sources)
            pairs = aligned_array((len(weights.table), n_moves), float, None)
            if graph is None:
                matrix_pairs_kernel(self.width)(alphas, weighted_betas[0], weights, pairs)
                return pairs.reshape(-1, n_states, n_states)
            edge_pairs(*graph.in_vectors, alphas, weighted_betas[0], weights, pairs)
            return pairs
        assert self._weights is not None
        if graph is not None and self.matrix is None:
            gathers, moves = graph.forward, self._weights.copy()
            sums, is_edge = aligned_array(gathers.factors.shape, float), gathers.factors > 0
            edge_sums(gathers, alphas, weighted_betas[0], sums)
            moves[self._places] *= np.bincount(gathers.edges[is_edge], sums[is_edge])
            return moves
        sums = np.empty((n_states, alphas.shape[1]))
        matrix_sums_kernel(self.width)(alphas, weighted_betas, sums)
        wanted = sums[:, :n_states] if graph is None else sums[graph.sources, graph.targets]
        return self._weights * wanted
