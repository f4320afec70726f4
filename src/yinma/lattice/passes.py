"""One chunk's forward and backward passes, by the quickest method that is accurate for it.

Steps count from the start of the batch. With `keep`, a pass stores its alphas for the way back.
"""

from typing import TypeAlias

import numpy as np

from yinma import limits
from yinma.arrays import Floats, aligned_array
from yinma.lattice import forward_backward as logarithmic
from yinma.lattice.batching import Chunk
from yinma.lattice.chain import Chain
from yinma.lattice.edges import IncomingEdges
from yinma.lattice.scores import Scores
from yinma.lattice.vectorized.backward import NOT_WANTED, backward_kernel
from yinma.lattice.vectorized.forward import ACCURATE, FAILED, SAFE, ForwardBlock, ForwardState
from yinma.lattice.vectorized.propagate import StepWeights

#: Past this size, log-likelihoods are too coarse to be compared.
_LARGEST_COMPARABLE = 1e12
#: Varying moves cost most to compute, so this many of the last blocks wait for the way back.
_BLOCKS_OF_MOVES_KEPT = 6


class ForwardStorage:
    """A chunk's alphas, and the likelihoods and transitions of one block at a time."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool) -> None:
        self._chain, self._scores, self._steps = chain, scores, chunk.steps
        n_kept = self._steps.stop - self._steps.start if keep else 0
        self._alphas = aligned_array((n_kept, len(chain.log_start)), float, None)
        self._rescalings = aligned_array((n_kept,), float, None)
        self._weights: dict[int, StepWeights] = {}
        self._latest: tuple[ForwardBlock, StepWeights | None] | None = None
        #: Whether anything so far was small enough for a product with it to round to zero.
        self.may_underflow = chain.probabilities.may_underflow

    def alphas(self, begin: int, end: int) -> Floats:
        return self._alphas[begin - self._steps.start : end - self._steps.start]

    def block(self, begin: int, end: int) -> tuple[ForwardBlock, StepWeights | None]:
        """Only the latest is kept: fresh memory for all would cost more than computing twice."""
        if self._latest is None or self._latest[0].begin != begin:
            self._latest = weights = None  # so that its memory, still in the cache, serves again
            found, rows = self._scores.likelihoods(begin, end)
            self.may_underflow |= found.may_underflow
            if self._chain.varies:
                weights = self._weights.pop(begin, None) or self._step_weights(begin, end)
            own = slice(begin - self._steps.start, end - self._steps.start)
            kept = self._alphas[own], self._rescalings[own]
            self._latest = ForwardBlock(begin, found.table, found.log_scales, rows, *kept), weights
        return self._latest

    def _step_weights(self, begin: int, end: int) -> StepWeights:
        """With the moves out of the last step too, which the way back needs."""
        moves = self._chain.moves(begin, min(end + 1, self._steps.stop))
        weights, may_underflow = self._chain.probabilities.step_weights(moves)
        self.may_underflow |= may_underflow
        if len(self._alphas) and self._steps.stop - begin <= _BLOCKS_OF_MOVES_KEPT * (end - begin):
            self._weights[begin] = weights
        return weights


class ScaledPass:
    """The sums in rescaled probabilities."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool) -> None:
        self._model, self._chunk = chain.probabilities, chunk
        self._storage = ForwardStorage(chain, scores, chunk, keep)
        self._state = ForwardState(self._model, chunk.bounds)
        self.log_likelihoods = self._state.log_totals

    def forward(self, *, filtering: bool) -> bool:
        """Fill `log_likelihoods`, and say whether the pass can be trusted.

        A state's probability may underflow and never matter again, as a left-to-right model's
        first state does. To find out, a second pass adds `SAFE` to each state at each step, which
        is over 1e20 times what underflow can take. If even that hardly raises the likelihood, then
        the loss is far below rounding. That vouches for the whole, but not for `filtering`.
        """
        state, storage, inflated = self._state, self._storage, None
        for begin, end in self._chunk.blocks:
            block, weights = storage.block(begin, end)
            before = inflated or (state.copy() if begin > self._chunk.bounds[0] else None)
            verdict = state.advance(block, weights, not storage.may_underflow)
            if verdict == ACCURATE and inflated is None:
                continue
            if verdict == FAILED or filtering:
                return False
            inflated = before or ForwardState(self._model, self._chunk.bounds)
            if inflated.advance(block.without_alphas(), weights, False, added=SAFE) == FAILED:
                return False
        return inflated is None or bool(
            np.abs(state.log_totals).max() < _LARGEST_COMPARABLE
            and (inflated.log_totals - state.log_totals).max() < 1
        )

    def alphas(self, begin: int, end: int) -> Floats:
        """One block's, in proportion to the filtered probabilities."""
        return self._storage.alphas(begin, end)[:, : self._model.n_states]

    def log_alphas(self, begin: int, end: int) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.alphas(begin, end))

    def backward(self, begin: int, end: int, posteriors: Floats, with_moves: bool) -> Floats | None:
        """Fill one block's `posteriors`, last block first. Gives `ScaledChain.expected_moves`."""
        model, (block, weights) = self._model, self._storage.block(begin, end)
        weighted_betas = model.room_for_weighted_betas(end - begin) if with_moves else NOT_WANTED
        backward_kernel(model.width)(
            *model.backward,
            weights,
            model.end,
            block,
            self._chunk.bounds,
            self._state.slots,
            posteriors,
            weighted_betas,
        )
        return model.expected_moves(block.alphas, weighted_betas, weights) if with_moves else None


class LogarithmicPass:
    """The sums in logarithms. Its methods are those of `ScaledPass`."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool) -> None:
        self._chain, self._scores, self._chunk = chain, scores, chunk
        self._recent = np.empty((2, chain.n_states))
        n_kept = chunk.steps.stop - chunk.steps.start if keep else 0
        self._log_alphas = aligned_array((n_kept, chain.n_states), float, None)
        self.log_likelihoods = np.zeros(len(chunk.bounds) - 1)

    def log_alphas(self, begin: int, end: int) -> Floats:
        origin = self._chunk.steps.start
        return self._log_alphas[begin - origin : end - origin]

    def _edges(self, begin: int, end: int) -> IncomingEdges:
        return self._chain.edges(begin, min(end + 1, self._chunk.steps.stop))

    def forward(self) -> None:
        for begin, end in self._chunk.blocks:
            logarithmic.forward(
                self._edges(begin, end),
                self._chain.log_start,
                self._chain.log_end,
                *self._scores.block(begin, end),
                begin,
                self._chunk.bounds,
                self._recent,
                self.log_alphas(begin, end),
                self.log_likelihoods,
            )

    def alphas(self, begin: int, end: int) -> Floats:
        with np.errstate(under="ignore"):
            return np.exp(self.log_alphas(begin, end))

    def backward(self, begin: int, end: int, posteriors: Floats, with_moves: bool) -> Floats | None:
        chain, edges = self._chain, self._edges(begin, end)
        counts = np.zeros((len(edges.log_weights) if with_moves else 0, chain.n_moves))
        logarithmic.backward(
            edges,
            chain.log_end,
            begin,
            self._chunk.bounds,
            self._recent,
            np.empty(chain.n_states),
            self.log_alphas(begin, end),
            posteriors,
            counts,
        )
        if not with_moves:
            return None
        return counts.reshape((len(counts), *chain.shape) if chain.varies else chain.shape)


Pass: TypeAlias = ScaledPass | LogarithmicPass


def check_room(chain: Chain, n_steps: int, n_tables: int) -> None:
    """Refuse more (steps, K) tables than the limit allows."""
    n_bytes = 8 * n_tables * n_steps * chain.n_states
    if n_bytes > limits.MAX_TABLE_BYTES:  # so that a short call builds no message
        limits.check_table(
            f"The probabilities of {chain.n_states:,} states at {n_steps:,} steps",
            n_bytes,
            "Work on fewer or shorter sequences at a time.",
        )


def forward(
    chain: Chain, scores: Scores, chunk: Chunk, *, keep: bool, filtering: bool = False
) -> Pass:
    """A finished forward pass. With `keep`, it is ready to go backward."""
    if keep:  # the alphas and the caller's result
        check_room(chain, chunk.steps.stop - chunk.steps.start, n_tables=2)
    if not _has_few_live_states(chain, scores, chunk):
        quick = ScaledPass(chain, scores, chunk, keep)
        if quick.forward(filtering=filtering):
            return quick
        del quick  # its alphas, before the next pass makes its own
    sure = LogarithmicPass(chain, scores, chunk, keep)
    sure.forward()
    return sure


def _has_few_live_states(chain: Chain, scores: Scores, chunk: Chunk) -> bool:
    """Whether the first steps rule out nearly all of a large sparse chain, as a lexicon does.

    The pass in logarithms skips such states, and is then the quicker one.
    """
    if chain.graph is None or chain.n_moves < 4096 or not chunk.blocks:
        return False
    begin, end = chunk.blocks[0]
    table, rows = scores.block(begin, min(end, begin + 16))
    return bool((table[rows] > -np.inf).mean() < 1 / 32)
