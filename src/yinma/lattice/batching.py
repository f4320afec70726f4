"""How a batch is cut up: into chunks for threads, and those into blocks for kernels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yinma.arrays import Ints, as_kernel_array
from yinma.lattice.chain import Chain
from yinma.lattice.scores import Scores

MAX_BLOCK_STEPS = 2**16
_CELLS_IN_CACHE, _FEWEST_STEPS = 2**18, 64
# A fraction of a second even in logarithms, so that Ctrl-C is heard.
_MOVES_AT_A_TIME = 2**27


class Chunk(NamedTuple):
    """Neighbouring sequences that fit in one block, or a single one that takes several."""

    #: The sequences' numbers in the batch.
    sequences: slice
    #: Their bounds among the batch's steps.
    bounds: Ints
    #: The steps that they cover.
    steps: slice
    #: Each block's first step, and the step after its last.
    blocks: list[tuple[int, int]]

    def first_and_last_steps(self) -> tuple[Ints, Ints]:
        """Those of each sequence that has any steps."""
        firsts, stops = self.bounds[:-1], self.bounds[1:]
        if len(firsts) == 1:
            return firsts, stops - 1
        has_steps = firsts < stops
        return firsts[has_steps], stops[has_steps] - 1


def blocks(chain: Chain, begin: int, end: int, scale: int = 1) -> list[tuple[int, int]]:
    if end - begin == 1:
        return [(begin, end)]
    size = block_steps(chain, scale)
    return [(first, min(first + size, end)) for first in range(begin, end, size)]


def block_steps(chain: Chain, scale: int = 1) -> int:
    """How many steps a kernel takes at a time."""
    n_states = chain.n_states
    # A large full matrix's arithmetic hides the cache misses, and room for a group matters more.
    least = 8 * n_states if chain.graph is None else _FEWEST_STEPS
    wanted = max(_CELLS_IN_CACHE // n_states, min(least, 2**22 // n_states))
    allowed = (_CELLS_IN_CACHE if chain.varies else _MOVES_AT_A_TIME) // (chain.n_moves + 1)
    return max(1, min(scale * min(MAX_BLOCK_STEPS, wanted), allowed))


def batch_bounds(scores: Scores, offsets: Ints | None) -> Ints:
    if offsets is None:
        return np.array((0, scores.n_steps), np.int64)
    return as_kernel_array(offsets, np.int64)


def chunks(chain: Chain, bounds: Ints, scale: int = 1) -> Iterator[Chunk]:
    """The batch in order. The cuts follow the data alone, never the number of threads.

    `scale` lengthens the blocks, for work that keeps no table of floats.
    """
    size, first, n_sequences = block_steps(chain, scale), 0, len(bounds) - 1
    while first < n_sequences:
        begin = int(bounds[first])
        stop = first + 1
        if stop < n_sequences:
            stop = max(stop, int(bounds.searchsorted(begin + size, "right")) - 1)
        end = int(bounds[stop])
        own = blocks(chain, begin, end, scale)
        yield Chunk(slice(first, stop), bounds[first : stop + 1], slice(begin, end), own)
        first = stop
