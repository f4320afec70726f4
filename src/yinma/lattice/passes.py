"""One chunk's forward and backward passes, by the quickest method that is accurate for it."""

from typing import TypeAlias

import numpy as np

from yinma import limits
from yinma.arrays import Floats, Ints, aligned_array
from yinma.lattice import forward_backward as logarithmic
from yinma.lattice.batching import Chunk
from yinma.lattice.chain import Chain
from yinma.lattice.probabilities import probabilities
from yinma.lattice.scores import Scores
from yinma.lattice.tape import Tape
from yinma.lattice.vectorized.backward import backward_kernel, pair_kernel
from yinma.lattice.vectorized.forward import forward_kernel
from yinma.lattice.vectorized.interleave import Slots

#: Stands for counts that are not wanted.
NOT_COUNTED = np.empty((0, 0))


class _Pass:
    """Steps count from the chunk's first. With `keep`, it remembers them for going back."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool) -> None:
        self.chain, self.scores = chain, scores
        self.origin = chunk.steps.start
        self.bounds: Ints = chunk.bounds - self.origin
        self.blocks = [(begin - self.origin, end - self.origin) for begin, end in chunk.blocks]
        self.log_likelihoods = np.zeros(len(self.bounds) - 1)
        self._n_kept = int(self.bounds[-1]) if keep else 0


class ScaledPass(_Pass):
    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool) -> None:
        super().__init__(chain, scores, chunk, keep)
        self._tape = Tape(chain, scores, chunk, keep)

    def forward(self) -> bool:
        """Fill `log_likelihoods`, and say whether the pass can be trusted."""
        self._model = model = probabilities(self.chain)
        self._slots = Slots.empty(len(model.start))
        advance = forward_kernel(self.chain.width)
        for begin, end in self.blocks:
            block = self._tape.block(begin, end)
            has_faint = model.has_faint or self._tape.has_faint
            if not advance(
                *(model.panels, model.start[None], model.end),
                *(model.log_scale_of_move, model.log_scale_of_ends, not has_faint),
                *(block, self.bounds, self._slots, self.log_likelihoods),
            ):
                return False
        return True

    def alphas(self, begin: int, end: int) -> Floats:
        """One block's, in proportion to the filtered probabilities."""
        return self._tape.alphas[begin:end, : self.chain.n_states]

    def start_counting(self) -> Floats:
        return np.zeros(self.chain.log_weights.shape)

    def backward(self, begin: int, end: int, posteriors: Floats, counts: Floats) -> None:
        """One block, last first: its `posteriors`, and unless `NOT_COUNTED` its moves' `counts`."""
        model, width, block = self._model, self.chain.width, self._tape.block(begin, end)
        n_panels = len(model.panels) if len(counts) else 0
        onward = aligned_array((n_panels, end - begin, width), float, None)
        backward_kernel(width)(
            model.transposed, model.end[None], block, self.bounds, self._slots, posteriors, onward
        )
        if len(counts):
            sums = np.empty((len(counts), len(model.start)))
            pair_kernel(width)(block.alphas, onward, sums)
            counts += sums[:, : len(counts)]

    def expected_moves(self, counts: Floats) -> Floats:
        return counts * self._model.transitions


class LogarithmicPass(_Pass):
    def forward(self) -> bool:
        chain = self.chain
        self._recent = np.empty((2, chain.n_states))
        self._log_alphas = np.empty((self._n_kept, chain.n_states))
        for begin, end in self.blocks:
            table, rows = self.scores.block(self.origin + begin, self.origin + end)
            logarithmic.forward(
                *(chain.edges, chain.log_start, chain.log_end, table, rows, begin, self.bounds),
                *(self._recent, self._log_alphas[begin:end], self.log_likelihoods),
            )
        return True

    def alphas(self, begin: int, end: int) -> Floats:
        with np.errstate(under="ignore"):
            return np.exp(self._log_alphas[begin:end])

    def start_counting(self) -> Floats:
        return np.zeros(self.chain.edges.log_weights.shape)

    def backward(self, begin: int, end: int, posteriors: Floats, counts: Floats) -> None:
        chain = self.chain
        logarithmic.backward(
            *(chain.edges, chain.log_end, begin, self.bounds, self._recent),
            *(np.empty(chain.n_states), self._log_alphas[begin:end], posteriors, counts),
        )

    def expected_moves(self, counts: Floats) -> Floats:
        return self.chain.like_weights(counts)


Pass: TypeAlias = ScaledPass | LogarithmicPass


def check_room(chain: Chain, n_steps: int, n_tables: int) -> None:
    """Refuse more (steps, K) tables than the limit allows."""
    limits.check_table(
        f"The probabilities of {chain.n_states:,} states at {n_steps:,} steps",
        8 * n_tables * n_steps * chain.n_states,
        "Work on fewer or shorter sequences at a time.",
    )


def forward(chain: Chain, scores: Scores, chunk: Chunk, *, keep: bool) -> Pass:
    """A finished forward pass. With `keep`, it is ready to go backward."""
    if keep:  # the alphas and the caller's result
        check_room(chain, chunk.steps.stop - chunk.steps.start, n_tables=2)
    if chain.is_matrix and (quick := ScaledPass(chain, scores, chunk, keep)).forward():
        return quick
    sure = LogarithmicPass(chain, scores, chunk, keep)
    sure.forward()
    return sure
