"""Random paths through a Markov chain."""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice import Chain
from yinma.lattice.batching import blocks
from yinma.native.jit import kernel

_MOVES_AT_A_TIME = 2**26


@kernel
def _walk(
    bounds: Ints,
    neighbours: Ints,
    weights: Floats,
    step_weights: Floats,
    uniforms: Floats,
    path: Ints,
) -> bool:
    for step in range(len(uniforms)):
        first, stop = bounds[path[step]], bounds[path[step] + 1]
        total, own = 0.0, weights[min(step, len(weights) - 1)]
        for edge in range(first, stop):
            total += own[edge] * (
                step_weights[step, neighbours[edge]] if len(step_weights) else 1.0
            )
        if total == 0:
            return False
        remaining = uniforms[step] * total
        for edge in range(first, stop):
            weight = own[edge] * (
                step_weights[step, neighbours[edge]] if len(step_weights) else 1.0
            )
            if weight > 0:
                path[step + 1] = neighbours[edge]
                remaining -= weight
                if remaining < 0:
                    break
    return True


def walk(
    first: Floats,
    edges: tuple[Ints, Ints, Floats],
    step_weights: Floats,
    length: int,
    rng: np.random.Generator,
) -> Ints | None:
    """A random path along (origins, neighbours, weights) `edges`, or None if it gets stuck.

    `first` weighs the first state. Row t of `step_weights`, unless that is empty, weighs state
    t + 1.
    """
    if not first.any():
        return None
    order = np.argsort(edges[0], kind="stable")
    origins, neighbours, weights = edges[0][order], edges[1][order], edges[2][order]
    bounds = np.searchsorted(origins, np.arange(len(first) + 1))
    path = np.empty(length, np.int64)
    path[0] = rng.choice(len(first), p=first / first.sum())
    uniforms = rng.random(length - 1)
    size = 1 + _MOVES_AT_A_TIME // (16 + int(np.diff(bounds).max()))
    for begin in range(0, length - 1, size):
        block = slice(begin, begin + size)
        own_weights = step_weights[block].copy()
        if not _walk(bounds, neighbours, weights[None], own_weights, uniforms[block], path[begin:]):
            return None
    return path


def sample_chain(chain: Chain, length: int, rng: np.random.Generator) -> Ints:
    """A random path of a chain whose scores are log probabilities, which may vary by step."""
    path, n_states, graph = np.empty(length, np.int64), chain.n_states, chain.graph
    sources, targets = np.divmod(np.arange(0 if graph else chain.n_moves), n_states)
    if graph is not None:
        sources, targets = graph.sources, graph.targets
    order = np.argsort(sources, kind="stable")
    bounds, neighbours = np.searchsorted(sources[order], np.arange(n_states + 1)), targets[order]
    first = np.exp(chain.log_start[:n_states])
    path[:1] = rng.choice(n_states, p=first / first.sum())
    for begin, end in blocks(chain, 1, length):
        weights = np.exp(chain.moves(begin, end).take(order, axis=1))
        uniforms = rng.random(end - begin)
        _walk(bounds, neighbours, weights, np.empty((0, 0)), uniforms, path[begin - 1 :])
    return path
