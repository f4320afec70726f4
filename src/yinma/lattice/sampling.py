"""Paths drawn in proportion to their scores: forward filtering, backward sampling (Chib 1996)."""

import numpy as np

from yinma import limits
from yinma.arrays import Floats, Ints
from yinma.lattice.batching import batch_bounds, block_steps, chunks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import require_possible
from yinma.lattice.edges import IncomingEdges, layer_at
from yinma.lattice.passes import forward
from yinma.lattice.scores import Scores
from yinma.native.jit import kernel

_DRAWS_AT_A_TIME = 2**18


def sample_paths(chain: Chain, scores: Scores, n_paths: int, rng: np.random.Generator) -> Ints:
    """Independent draws from the posterior over one sequence's paths.

    Parameters
    ----------
    chain, scores
        As for `decode`.
    n_paths : int
    rng : numpy.random.Generator

    Returns
    -------
    (n_paths, T) array of int

    Raises
    ------
    ImpossibleSequenceError
        If the sequence has no path.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.array([[-np.inf, 0], [0, -np.inf]]))
    >>> scores = Computed.of(np.array([[0, 0], [0, -np.inf], [0, 0]]))
    >>> sample_paths(chain, scores, 1, np.random.default_rng(0))
    array([[1, 0, 1]])
    """
    n_steps, n_states = scores.n_steps, chain.n_states
    what = f"Drawing {n_paths:,} paths of {n_steps:,} steps"
    limits.check_table(what, 8 * n_paths * n_steps, "Ask for fewer at a time.")
    paths = np.empty((n_paths, n_steps), np.int64)
    if not n_steps:
        return paths
    (chunk,) = chunks(chain, batch_bounds(scores, None))
    done = forward(chain, scores, chunk, keep=True)
    require_possible(chain, scores, None, done.log_likelihoods)
    last = done.log_alphas(n_steps - 1, n_steps)[0] + chain.log_end[:n_states]
    shares = np.exp(last - last.max())
    paths[:, -1] = rng.choice(n_states, n_paths, p=shares / shares.sum())

    size = min(block_steps(chain), 1 + _DRAWS_AT_A_TIME // max(n_paths, 1))
    for end in range(n_steps - 1, 0, -size):
        begin = max(end - size, 0)
        edges, log_alphas = chain.edges(begin + 1, end + 1), done.log_alphas(begin, end)
        uniforms = rng.random((end - begin, n_paths))
        sums, ready = np.empty(len(edges.sources)), np.full(n_states, -1)
        _draw_back(edges, log_alphas, uniforms, begin, sums, ready, paths)
    return paths


@kernel
def _draw_back(
    edges: IncomingEdges,
    log_alphas: Floats,
    uniforms: Floats,
    begin: int,
    sums: Floats,
    ready: Ints,
    paths: Ints,
) -> None:
    """Draw each state given the next, in proportion to its alpha times the move between them.

    Paths through one state share the running `sums` of its edges. `ready` says for which step.
    """
    for step in range(len(log_alphas) - 1, -1, -1):
        log_alpha, log_weights = log_alphas[step], edges.log_weights[layer_at(edges, step)]
        for path in range(len(paths)):
            target = paths[path, begin + step + 1]
            first, stop = edges.bounds[target], edges.bounds[target + 1]
            if ready[target] != step:
                ready[target], best, total = step, -np.inf, 0.0
                for edge in range(first, stop):
                    best = max(best, log_alpha[edges.sources[edge]] + log_weights[edge])
                for edge in range(first, stop):
                    total += np.exp(log_alpha[edges.sources[edge]] + log_weights[edge] - best)
                    sums[edge] = total
            chosen, threshold = first, uniforms[step, path] * sums[stop - 1]
            while chosen < stop - 1 and sums[chosen] <= threshold:
                chosen += 1
            paths[path, begin + step] = edges.sources[chosen]
