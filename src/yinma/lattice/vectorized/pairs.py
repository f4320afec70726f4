"""The posterior probability of each move: Rabiner's xi.

    xi[t, i, j] = alpha[t - 1, i] * transitions[t, i, j] * weighted_beta[t, j]

Row r of `alphas` is a step of the block, and row r of `weighted_betas` belongs to the step after.
"""

from collections.abc import Callable
from functools import cache

from yinma.arrays import Array, Floats
from yinma.lattice.vectorized.panels import multiply
from yinma.lattice.vectorized.propagate import (
    EDGE_LANES,
    Gathers,
    StepWeights,
    neighbours_of,
    row_of,
)
from yinma.native.jit import inline, kernel
from yinma.native.simd import (
    Vector,
    gather,
    load,
    load_first,
    multiply_add,
    splat,
    store,
    store_first,
)


@cache
def matrix_sums_kernel(width: int) -> Callable[..., None]:
    @kernel
    def sum_pairs(alphas: Floats, weighted_betas: Floats, sums: Floats) -> None:
        """`sums = alphas.T @ weighted_betas`, which are in panels. It lacks the transitions."""
        shape = len(weighted_betas), len(alphas)
        multiply(width, alphas.T, len(sums), weighted_betas, shape, None, sums, 0)

    return sum_pairs


@cache
def matrix_pairs_kernel(width: int) -> Callable[..., None]:
    @kernel
    def each_pair(
        alphas: Floats, weighted_betas: Floats, weights: StepWeights, pairs: Floats
    ) -> None:
        """Fill (steps, K * K) `pairs` from row 1 on."""
        n_states = weights.n_states
        for step in range(1, len(pairs)):
            for target in range(0, n_states, width):
                arriving = load(weighted_betas[step - 1], target, width)
                for source in range(n_states):
                    moves = alphas[step - 1, source] * row_of(width, weights, step, source, target)
                    first = (step * n_states + source) * n_states + target
                    store_first(pairs, first, n_states - target, moves * arriving)

    return each_pair


@kernel
def edge_sums(gathers: Gathers, alphas: Floats, weighted_betas: Floats, sums: Floats) -> None:
    """Add up each entry of the forward `gathers` over the steps, without the transitions."""
    n_padded = alphas.shape[1]
    for step in range(len(alphas)):
        alpha, beta = alphas[step], weighted_betas[step]
        for rank in range(gathers.depth):
            for state in range(0, n_padded, EDGE_LANES):
                arriving = load(beta, state, EDGE_LANES)
                _add_pairs(gathers, rank * n_padded + state, alpha, arriving, sums)
        for hub in range(len(gathers.hubs)):
            for first in range(gathers.hub_bounds[hub], gathers.hub_bounds[hub + 1], EDGE_LANES):
                _add_pairs(gathers, first, alpha, splat(beta[gathers.hubs[hub]], EDGE_LANES), sums)


@inline
def _add_pairs(gathers: Gathers, first: int, alpha: Floats, arriving: Vector, sums: Floats) -> None:
    leaving = neighbours_of(EDGE_LANES, gathers, first, alpha)
    store(sums, first, multiply_add(leaving, arriving, load(sums, first, EDGE_LANES)))


@kernel
def edge_pairs(
    sources: Array,
    targets: Array,
    alphas: Floats,
    weighted_betas: Floats,
    weights: StepWeights,
    pairs: Floats,
) -> None:
    """Fill (steps, E) `pairs` from row 1 on. `sources` and `targets` are whole vectors."""
    for step in range(1, len(pairs)):
        for edge in range(0, len(sources), EDGE_LANES):
            n_left = pairs.shape[1] - edge
            leaving = gather(alphas[step - 1], sources, edge, EDGE_LANES)
            arriving = gather(weighted_betas[step - 1], targets, edge, EDGE_LANES)
            leaving *= load_first(weights.table[step], edge, n_left, EDGE_LANES)
            store_first(pairs[step], edge, n_left, leaving * arriving)
