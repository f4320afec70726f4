"""What a rescaled forward pass leaves for the way back, a block at a time."""

import numpy as np

from yinma.arrays import aligned_array
from yinma.lattice.batching import Chunk
from yinma.lattice.chain import Chain
from yinma.lattice.scores import Scores
from yinma.lattice.vectorized.forward import Block


class Tape:
    """A chunk's blocks, whose steps count from its first. With `keep`, they hold alphas."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, keep: bool) -> None:
        self._scores, self._origin = scores, chunk.steps.start
        n_kept = chunk.steps.stop - self._origin if keep else 0
        self.alphas = aligned_array((n_kept, len(chain.log_start)), float, None)
        self._rescalings = np.ones(n_kept)
        self._latest: Block | None = None
        #: Whether any block so far had a faint likelihood.
        self.has_faint = False

    def block(self, begin: int, end: int) -> Block:
        """Only the latest is kept: fresh memory for all would cost more than computing twice."""
        if self._latest is None or self._latest.begin != begin:
            self._latest = None  # so that its memory, still in the cache, serves again
            found, rows = self._scores.likelihoods(self._origin + begin, self._origin + end)
            self.has_faint |= found.has_faint
            kept = self.alphas[begin:end], self._rescalings[begin:end]
            self._latest = Block(begin, found.table, found.log_scales, rows, *kept)
        return self._latest
