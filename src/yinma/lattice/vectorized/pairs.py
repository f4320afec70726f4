"""The posterior probability of each move: Rabiner's xi.

    xi[t, i, j] = alpha[t - 1, i] * transitions[t, i, j] * weighted_beta[t, j]

Row r of `alphas` is a step of the block, and row r of `weighted_betas` belongs to the step after.
"""

from collections.abc import Callable
from functools import cache

from yinma.arrays import Array, Floats
from yinma.lattice.vectorized.panels import multiply
from yinma.lattice.vectorized.propagate import EDGE_LANES, StepWeights, row_of
from yinma.native.jit import kernel
from yinma.native.simd import gather, load, load_first, multiply_add, store, store_first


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
def edge_pairs(
    sources: Array,
    targets: Array,
    alphas: Floats,
    weighted_betas: Floats,
    weights: StepWeights | None,
    out: Floats,
) -> None:
    """With `weights`, fill (steps, E) `out` from row 1 on. Without, add up its one padded row.

    `sources` and `targets` are padded to whole vectors. A sum leaves the transitions out.
    """
    for step in range(1, len(alphas) + 1 if weights is None else len(out)):
        for edge in range(0, len(sources), EDGE_LANES):
            leaving = gather(alphas[step - 1], sources, edge, EDGE_LANES)
            arriving = gather(weighted_betas[step - 1], targets, edge, EDGE_LANES)
            if weights is not None:
                n_left = out.shape[1] - edge
                leaving *= load_first(weights.table[step], edge, n_left, EDGE_LANES)
                store_first(out[step], edge, n_left, leaving * arriving)
            else:
                store(out, edge, multiply_add(leaving, arriving, load(out, edge, EDGE_LANES)))
