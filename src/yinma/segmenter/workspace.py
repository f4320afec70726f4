"""The memory that one thread cuts in, a window of text at a time."""

import numpy as np

from yinma.arrays import Array, Floats, aligned_array
from yinma.labeling.pool import Pool
from yinma.native.structs import Struct, field
from yinma.segmenter.weights import N_STATES
from yinma.text.entries import LONGEST_WORD
from yinma.text.lookup.trie import Walk

WINDOW = 2048
#: Blanks on either side of a text, as many as a row can reach across.
PADDING = 3
# A window's features take in the words that reach into it, and a walk may read a word further.
_CAPACITY = WINDOW + 3 * LONGEST_WORD + 8 * PADDING

#: The places in `Workspace.cursor`, which lets a kernel pause in a long text.
TEXT, POSITION, STATE, N_WORDS, CONSTRAINED_TO, FORCED_TO = range(6)


class Workspace(Struct):
    """Its arrays run over a window and its margins. Borrow one from `WORKSPACES`."""

    ids: Array = field(np.uint32)
    folded: Array = field(np.uint32)
    shapes: Array = field(np.uint16)
    pairs: Array = field(np.int32)
    # The feature of the longest known word that begins at, goes through and ends at each place.
    beginning: Array = field(np.uint8)
    passing: Array = field(np.uint8)
    ending: Array = field(np.uint8)
    forced_lengths: Array = field(np.uint8)
    chosen: Array = field(np.int32)  # the few places that a loop has work at
    path: Array = field(np.uint8)
    walk: Walk = field(Walk)
    scores: Floats = field(np.float64, 2)
    onward: Floats = field(np.float64, 2)  # the best score of the steps after each, for search
    cells: Floats = field(np.float64, 2)
    predecessors: Array = field(np.uint8, 2)
    cursor: Array = field(np.int64)

    def __init__(self) -> None:
        flat = {
            name: np.zeros(_CAPACITY, kind.dtype.name)
            for name, kind in self.numba_type.fields.items()
            if getattr(kind, "ndim", 0) == 1
        }
        super().__init__(
            **flat,
            walk=Walk(_CAPACITY),
            scores=aligned_array((WINDOW, N_STATES), np.float64),
            onward=aligned_array((WINDOW, N_STATES), np.float64),
            cells=aligned_array((2, N_STATES), np.float64),
            predecessors=aligned_array((WINDOW, N_STATES), np.uint8),
        )


WORKSPACES = Pool(Workspace)
