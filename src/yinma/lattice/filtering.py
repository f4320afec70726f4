"""The forward algorithm as a predictor, and on a sequence that is still arriving."""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice import forward_backward as logarithmic
from yinma.lattice.batching import batch_bounds, blocks, chunks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import require_possible
from yinma.lattice.edges import IncomingEdges, layer_at
from yinma.lattice.passes import check_room, forward
from yinma.lattice.scores import Computed, Lookup, Scores
from yinma.native.jit import kernel

#: A sum of probabilities under this may have lost terms to underflow.
_SAFE_SUM = 1e-280
#: Fewer steps do not repay laying a chain out for the vectorised pass.
_FEWEST_FOR_VECTORS = 256
#: The bounds of a sequence without an end, whose step 0 is its first and step 1 a later one.
_ENDLESS = np.array([0, 2**62])
_NOT_KEPT = np.empty((0, 0))


def predicted(chain: Chain, scores: Scores, offsets: Ints | None = None) -> Floats:
    """The log probability of each state given the steps before, and that the sequence goes on.

    Parameters
    ----------
    chain, scores, offsets
        As for `decode`. The chain's end scores are not used.

    Returns
    -------
    (T, K) array
        The sequences end to end.

    Raises
    ------
    ImpossibleSequenceError
        If no path reaches some step.

    Examples
    --------
    >>> chain = Chain.dense(np.zeros(2), np.log([[0.9, 0.1], [0.1, 0.9]]))
    >>> np.exp(predicted(chain, Computed.of(np.log([[1, 4], [1, 1]])))).round(2)
    array([[0.5 , 0.5 ],
           [0.26, 0.74]])
    """
    check_room(chain, scores.n_steps, n_tables=2)
    chain, result = chain.without_end_scores, np.empty((scores.n_steps, chain.n_states))
    for chunk in chunks(chain, batch_bounds(scores, offsets)):
        done = forward(chain, scores, chunk, keep=True, filtering=True)
        require_possible(chain, scores, offsets, done.log_likelihoods, chunk.sequences.start)
        for begin, end in chunk.blocks:
            if (end := min(end, chunk.steps.stop - 1)) > begin:
                edges = chain.edges(begin + 1, end + 1)
                result[begin + 1 : end + 1] = _arrivals(edges, done.log_alphas(begin, end))
        result[chunk.bounds[:-1][np.diff(chunk.bounds) > 0]] = chain.log_start[: chain.n_states]
    return result - _log_sum(result)[:, None]


class OnlineFilter:
    """The forward algorithm, which keeps only its latest step.

    Attributes
    ----------
    log_probabilities : (K,) array or None
        Of the states at the latest step, given all so far.
    log_likelihood : float
        Of the steps so far, without any end score.

    Examples
    --------
    >>> online, chain = OnlineFilter(), Chain.dense(np.zeros(2), np.log([[0.9, 0.1], [0.1, 0.9]]))
    >>> online.push(chain, Computed.of(np.log([[1, 1], [1, 4]])))
    >>> np.exp(online.log_probabilities).round(2), np.exp(online.predict(chain, 0)).round(2)
    (array([0.2, 0.8]), array([0.26, 0.74]))
    """

    def __init__(self, log_probabilities: Floats | None = None) -> None:
        self.log_probabilities = log_probabilities
        self.log_likelihood = 0.0

    def predict(self, chain: Chain, step: int) -> Floats:
        """(K,) log probabilities after the moves into that step of `chain`. What ends is lost."""
        if self.log_probabilities is None:
            return np.asarray(chain.log_start[: chain.n_states])
        return np.asarray(_arrivals(chain.edges(step, step + 1), self.log_probabilities[None])[0])

    def push(self, chain: Chain, scores: Scores) -> None:
        """Take further steps, which must be possible. A varying `chain` counts them from 0."""
        for begin, end in blocks(chain, 0, scores.n_steps):
            if end - begin < _FEWEST_FOR_VECTORS:
                self.log_likelihood += self._in_logarithms(chain, scores, begin, end)
            else:
                self.log_likelihood += self._vectorised(chain, scores, begin, end)

    def _in_logarithms(self, chain: Chain, scores: Scores, begin: int, end: int) -> float:
        recent, total = np.empty((2, chain.n_states)), np.zeros(1)
        first = int(self.log_probabilities is not None)
        recent[0] = self.log_probabilities
        logarithmic.forward(
            chain.edges(begin, end),
            chain.log_start,
            chain.log_end,
            *scores.block(begin, end),
            first,
            _ENDLESS,
            recent,
            _NOT_KEPT,
            total,
        )
        last = recent[(first + end - begin - 1) & 1]
        self.log_probabilities = last - (rest := _log_sum(last))
        return float(total[0] + rest)

    def _vectorised(self, chain: Chain, scores: Scores, begin: int, end: int) -> float:
        moves, n_steps = chain.transitions, end - begin
        shifted = (lambda i, j: moves(begin + i, begin + j)) if callable(moves) else moves
        onward = Chain(self.predict(chain, begin), shifted, None, chain.graph)
        table, rows = scores.block(begin, end)
        own = Lookup(table, rows) if isinstance(scores, Lookup) else Computed.of(table)
        (chunk,) = chunks(onward, batch_bounds(own, None))
        done = forward(onward, own, chunk, keep=True, filtering=True)
        # The pass has not vouched for what underflows at its last step, so that is done again.
        self.log_probabilities = done.log_alphas(n_steps - 2, n_steps - 1)[0]
        self._in_logarithms(onward, own, n_steps - 1, n_steps)
        return float(done.log_likelihoods[0])


def _log_sum(logs: Floats) -> Floats:
    """The logarithm of the sum along the last axis."""
    top = logs.max(axis=-1)
    return np.asarray(top + np.log(np.exp(logs - top[..., None]).sum(axis=-1)))


def _arrivals(edges: IncomingEdges, log_alphas: Floats) -> Floats:
    """For each row of log alphas, the logarithms of what its moves bring to each state."""
    result = np.empty(log_alphas.shape)
    with np.errstate(under="ignore", over="ignore"):
        _sum_arrivals(edges, np.exp(edges.log_weights), log_alphas, np.exp(log_alphas), result)
    return result


@kernel
def _sum_arrivals(
    edges: IncomingEdges, weights: Floats, log_alphas: Floats, alphas: Floats, result: Floats
) -> None:
    for step in range(len(result)):
        layer = layer_at(edges, step)
        for target in range(result.shape[1]):
            first, stop, total = edges.bounds[target], edges.bounds[target + 1], 0.0
            for edge in range(first, stop):
                total += alphas[step, edges.sources[edge]] * weights[layer, edge]
            log_total = np.log(total)
            if not _SAFE_SUM < total < np.inf:
                log_total = -np.inf
                for edge in range(first, stop):
                    term = log_alphas[step, edges.sources[edge]] + edges.log_weights[layer, edge]
                    log_total = np.logaddexp(log_total, term)
            result[step, target] = log_total
