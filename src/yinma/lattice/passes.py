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
#: With few moves, more alphas than this take longer to store than to compute twice.
_MOST_CELLS_STORED = 2**22


class ForwardStorage:
    """The likelihoods and transitions of one block at a time, and `n_kept` rows of alphas.

    Those are none, or the chunk's, or room that each block uses in turn.
    """

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, n_kept: int) -> None:
        self._chain, self._scores, self._steps = chain, scores, chunk.steps
        self._alphas = aligned_array((n_kept, len(chain.log_start)), float, None)
        self._rescalings = aligned_array((n_kept,), float, None)
        self._weights: dict[int, StepWeights] = {}
        self._latest: tuple[ForwardBlock, StepWeights | None] | None = None
        #: Whether anything so far was small enough for a product with it to round to zero.
        self.may_underflow = chain.probabilities.may_underflow

    def alphas(self, begin: int, end: int) -> Floats:
        return self._alphas[self._rows(begin, end)]

    def _rows(self, begin: int, end: int) -> slice:
        is_whole = len(self._alphas) == self._steps.stop - self._steps.start
        origin = self._steps.start if is_whole else begin
        return slice(begin - origin, end - origin)

    def block(self, begin: int, end: int) -> tuple[ForwardBlock, StepWeights | None]:
        """Only the latest is kept: fresh memory for all would cost more than computing twice."""
        if self._latest is None or self._latest[0].begin != begin:
            self._latest = weights = None  # so that its memory, still in the cache, serves again
            found, rows = self._scores.likelihoods(begin, end)
            self.may_underflow |= found.may_underflow
            if self._chain.varies:
                weights = self._weights.pop(begin, None) or self._step_weights(begin, end)
            own = self._rows(begin, end)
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
    """The sums in rescaled probabilities.

    With `by_block` it keeps only where each block began, and finds its alphas again going back.
    """

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool, by_block: bool):
        self._model, self._chunk = chain.probabilities, chunk
        stop = chunk.blocks[0][1] if by_block else chunk.steps.stop
        check_room(chain, n_kept := (stop - chunk.steps.start) * keep, n_tables=2)
        self._storage = ForwardStorage(chain, scores, chunk, n_kept)
        self._checkpoints: list[ForwardState] | None = [] if by_block else None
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
            if self._checkpoints is not None:
                self._checkpoints.append(state.copy())
                block = block.without_alphas()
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
        if self._checkpoints is not None:
            self._checkpoints.pop().advance(block, weights, True)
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
        check_room(chain, n_kept, n_tables=2)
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
    chain: Chain,
    scores: Scores,
    chunk: Chunk,
    *,
    keep: bool,
    filtering: bool = False,
    only_for_backward: bool = False,
) -> Pass:
    """A finished forward pass. With `keep`, it is ready to go backward, and to give its alphas."""
    if not _has_few_live_states(chain, scores, chunk):
        n_cells = (chunk.steps.stop - chunk.steps.start) * chain.n_states
        is_cheap = not chain.varies and chain.probabilities.matrix is None
        by_block = only_for_backward and is_cheap and n_cells > _MOST_CELLS_STORED
        quick = ScaledPass(chain, scores, chunk, keep, by_block)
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
