"""Sums over all paths: likelihoods, state probabilities and expected counts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array
from yinma.lattice.batching import Chunk, batch_bounds, chunks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import require_possible
from yinma.lattice.passes import NOT_COUNTED, check_room, forward
from yinma.lattice.scores import Scores
from yinma.lattice.splitting import SplitPass, can_split
from yinma.threads import map_in_order


@dataclass(frozen=True)
class Expectations:
    """Expected counts, which add up across batches with `+`."""

    log_likelihood: float
    start: Floats
    #: Shaped like the chain's `log_weights`.
    transitions: Floats
    end: Floats
    #: The sum of what `collect` gave, or None if there were no steps.
    emissions: Any

    def __add__(self, other: "Expectations") -> "Expectations":
        return Expectations(
            self.log_likelihood + other.log_likelihood,
            self.start + other.start,
            self.transitions + other.transitions,
            self.end + other.end,
            _add(self.emissions, other.emissions),
        )


def _add(left: Any, right: Any) -> Any:
    return right if left is None else left if right is None else left + right


def _state_table(chain: Chain, n_steps: int) -> Floats:
    check_room(chain, n_steps, n_tables=1)
    return aligned_array((n_steps, chain.n_states), float, None)


def log_likelihoods(
    chain: Chain, scores: Scores, offsets: Ints | None = None, *, threads: int | None = None
) -> Floats:
    """(N,) logarithms of the sum over each sequence's paths."""

    def score(chunk: Chunk) -> Floats:
        if can_split(chain, chunk):
            total = SplitPass(chain, scores, chunk, keep=False).forward()
            if total is not None:
                return np.array([total])
        return forward(chain, scores, chunk, keep=False).log_likelihoods

    parts = map_in_order(score, chunks(chain, batch_bounds(scores, offsets)), threads)
    return np.concatenate([np.empty(0), *parts])


def filtered(chain: Chain, scores: Scores) -> Floats:
    """(T, K) state probabilities given the steps so far, for a sequence that goes on."""
    endless, result = chain.endless, _state_table(chain, scores.n_steps)
    (chunk,) = chunks(chain, batch_bounds(scores, None))
    done = forward(endless, scores, chunk, keep=True)
    require_possible(endless, scores, None, done.log_likelihoods)
    for begin, end in done.blocks:
        alphas = done.alphas(begin, end)
        np.divide(alphas, np.einsum("tk->t", alphas)[:, None], out=result[begin:end])
    return result


def posteriors(
    chain: Chain, scores: Scores, offsets: Ints | None = None, *, threads: int | None = None
) -> Floats:
    """(T, K) state probabilities given the whole of each sequence."""
    result = _state_table(chain, scores.n_steps)

    def smooth(chunk: Chunk) -> None:
        if can_split(chain, chunk):
            check_room(chain, chunk.steps.stop - chunk.steps.start, n_tables=2)
            parts = SplitPass(chain, scores, chunk, keep=True)
            if parts.forward() is not None and parts.backward(result):
                return
            del parts  # its alphas, before the ordinary pass makes its own
        done = forward(chain, scores, chunk, keep=True)
        require_possible(chain, scores, offsets, done.log_likelihoods, chunk.sequences.start)
        for begin, end in reversed(done.blocks):
            done.backward(begin, end, result[chunk.steps][begin:end], NOT_COUNTED)

    list(map_in_order(smooth, chunks(chain, batch_bounds(scores, offsets)), threads))
    return result


def expectations(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None,
    collect: Callable[[int, int, Floats], Any],
    *,
    threads: int | None = None,
) -> Expectations:
    """The E-step. `collect(begin, end, posteriors)` gives those steps' emission statistics."""

    def count(chunk: Chunk) -> Expectations:
        done = forward(chain, scores, chunk, keep=True)
        require_possible(chain, scores, offsets, done.log_likelihoods, chunk.sequences.start)
        filled = done.bounds[:-1] < done.bounds[1:]
        moves, emissions = done.start_counting(), None
        starts = ends = np.zeros(chain.n_states)
        for begin, end in reversed(done.blocks):
            block = _state_table(chain, end - begin)
            done.backward(begin, end, block, moves)
            if begin == 0:
                starts = np.einsum("tk->k", block.take(done.bounds[:-1][filled], axis=0))
            if end == done.bounds[-1]:
                ends = np.einsum("tk->k", block.take(done.bounds[1:][filled] - 1 - begin, axis=0))
            emissions = _add(emissions, collect(done.origin + begin, done.origin + end, block))
        log_likelihood = float(done.log_likelihoods.sum())
        return Expectations(log_likelihood, starts, done.expected_moves(moves), ends, emissions)

    zeros = np.zeros(chain.n_states)
    nothing = Expectations(0.0, zeros, np.zeros(chain.log_weights.shape), zeros, None)
    return sum(map_in_order(count, chunks(chain, batch_bounds(scores, offsets)), threads), nothing)
