"""One long sequence, summed at the speed of a batch.

A chain in which every move is possible forgets where it began. So a few steps of warm-up give the
alphas or betas at any point, and the parts between such points can advance side by side. Each guess
is then compared with what its neighbouring part found. No later step can widen their relative
difference (Birkhoff 1957), so if they agree to rounding, so does the result.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.batching import Chunk
from yinma.lattice.chain import Chain
from yinma.lattice.probabilities import probabilities
from yinma.lattice.scores import Scores
from yinma.lattice.tape import Tape
from yinma.lattice.vectorized.backward import backward_kernel
from yinma.lattice.vectorized.forward import SAFE, Block, forward_kernel
from yinma.lattice.vectorized.interleave import Slots
from yinma.lattice.vectorized.panels import GROUP

_SHORTEST = 1024
_LONGEST_WARM_UP = 512
_AGREEMENT = 1 + 1e-13


class _Reached(NamedTuple):
    """For each part: its log-likelihood, and its last alphas, which sum to 1."""

    log_totals: Floats
    alphas: Floats


def can_split(chain: Chain, chunk: Chunk) -> bool:
    """Whether the chunk is one long sequence, of a chain that forgets."""
    is_long = len(chunk.bounds) == 2 and chunk.bounds[1] - chunk.bounds[0] >= _SHORTEST
    return bool(is_long and chain.is_matrix and probabilities(chain).forgets)


class SplitPass:
    """Where a method gives None or False, the ordinary pass must do the work."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, *, keep: bool) -> None:
        self._width, self._model = chain.width, probabilities(chain)
        self._chunk, self._tape = chunk, Tape(chain, scores, chunk, keep)
        self._parts: list[Ints] = []

    def forward(self) -> float | None:
        """The log-likelihood. Once a block's parts fail to join, the rest go undivided."""
        model = self._model
        predicted, total, may_split = model.start[None], model.log_scale_of_ends, True
        for begin, end in self._chunk.blocks:
            block, reached = self._block(begin, end), None
            if may_split and end - begin >= _SHORTEST:
                bounds = np.arange(GROUP + 1) * (end - begin) // GROUP
                reached = self._advance_in_parts(block, bounds, predicted)
                may_split = reached is not None
            if reached is None:
                bounds = np.array([0, end - begin])
                reached = self._advance(model.panels, block, bounds, predicted)
            if reached is None:
                return None
            self._parts.append(bounds)
            total += reached.log_totals.sum() + len(reached.log_totals) * model.log_scale_of_move
            predicted = _moved(reached.alphas[-1:], model.transitions)
        assert reached is not None
        ending = reached.alphas[-1] @ model.end
        return float(total - model.log_scale_of_move + np.log(ending)) if ending >= SAFE else None

    def backward(self, posteriors: Floats) -> bool:
        """Fill the batch's `posteriors` for these steps, and say whether the parts joined."""
        model, ends = self._model, self._model.end[None]
        unwanted = np.empty((0, 0, 0))
        for (begin, end), bounds in zip(self._chunk.blocks[::-1], self._parts[::-1], strict=True):
            block, slots = self._block(begin, end), Slots.empty(len(model.start))
            if len(bounds) > 2:
                # Going back is going forward with the transitions transposed.
                warm = self._warm_up(model.transposed, block, bounds[:-1], backward=True)
                if warm is None:
                    return False
                ends = np.concatenate([_moved(warm[1:], model.transitions.T), ends])
            backward_kernel(self._width)(
                model.transposed, ends, block, bounds, slots, posteriors[begin:end], unwanted
            )
            betas = _moved(_normalised(slots.carried[: len(ends)]), model.transitions.T)
            if not _agree(betas[1:], ends[:-1]):
                return False
            ends = betas[:1]
        return True

    def _block(self, begin: int, end: int) -> Block:
        """Each block stands alone, with its parts as its sequences."""
        origin = self._chunk.steps.start
        return self._tape.block(begin - origin, end - origin)._replace(begin=0)

    def _advance_in_parts(self, block: Block, bounds: Ints, predicted: Floats) -> _Reached | None:
        model = self._model
        warm = self._warm_up(model.panels, block, bounds[1:], backward=False)
        if warm is None:
            return None
        guesses = _moved(warm[:-1], model.transitions)
        reached = self._advance(model.panels, block, bounds, np.concatenate([predicted, guesses]))
        if reached and _agree(_moved(reached.alphas[:-1], model.transitions), guesses):
            return reached
        return None

    def _warm_up(self, panels: Floats, block: Block, edges: Ints, backward: bool) -> Floats | None:
        """The alphas after a few steps from anywhere towards each of the `GROUP` edges."""
        n_steps = min(len(block.rows) // GROUP // 8, _LONGEST_WARM_UP)
        towards = np.arange(n_steps)[::-1] if backward else np.arange(-n_steps, 0)
        rows = block.rows[(edges[:, None] + towards).ravel()]
        unkept = block._replace(rows=rows, alphas=block.alphas[:0], rescalings=np.empty(0))
        bounds, anywhere = np.arange(GROUP + 1) * n_steps, self._model.anywhere[None]
        reached = self._advance(panels, unkept, bounds, anywhere, zeros_are_true=True)
        return reached and reached.alphas

    def _advance(
        self,
        panels: Floats,
        block: Block,
        bounds: Ints,
        starts: Floats,
        zeros_are_true: bool = False,
    ) -> _Reached | None:
        model = self._model
        slots, log_totals = Slots.empty(len(model.start)), np.zeros(len(bounds) - 1)
        block.rescalings.fill(1.0)
        is_accurate = forward_kernel(self._width)(
            *(panels, starts, model.anywhere, model.log_scale_of_move, 0.0, zeros_are_true),
            *(block, bounds, slots, log_totals),
        )
        if not is_accurate:
            return None
        return _Reached(log_totals, _normalised(slots.carried[: len(log_totals)]))


def _normalised(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _moved(rows: Floats, transitions: Floats) -> Floats:
    """`rows @ transitions`, padded with ones, which no likelihood takes up."""
    moved = np.ones(rows.shape)
    moved[:, : len(transitions)] = rows[:, : len(transitions)] @ transitions
    return moved


def _agree(found: Floats, guesses: Floats) -> bool:
    return bool(((found < guesses * _AGREEMENT) & (guesses < found * _AGREEMENT)).all())
