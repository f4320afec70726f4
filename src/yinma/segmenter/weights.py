"""A trained segmenter as tables of small integers. Both trainers end here, and one kernel reads it.

The states are B, M, E and S: a character begins a word, is in its middle, ends it, or is a word
alone. A step's character, its pair with the next, and the classes around it each have one row,
which holds the states' scores for four places: from the one before the step to two after it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, aligned_array
from yinma.lattice.chain import Chain
from yinma.native.structs import Struct, field
from yinma.segmenter.alphabet import CLASS_BITS, character_table
from yinma.text.characters import KINDS
from yinma.text.lookup.trie import Trie
from yinma.text.pretokenize import BREAK, NO_BREAK

STATES = ("B", "M", "E", "S")
B, M, E, S, EDGE = range(5)
N_STATES = 4
N_PLACES = 4
ROW = N_PLACES * N_STATES
#: Pair rows are the bulk of a model, so they have 8 bits and count in larger steps.
PAIR_STEP = 16
N_SHAPES = 2 ** (3 * CLASS_BITS + 2)
#: A lexicon word's feature is its length, up to `LONGEST_DISTINCT`, and one of these classes.
N_WORD_CLASSES = 32
LONGEST_DISTINCT = 7
N_WORD_FEATURES = (LONGEST_DISTINCT + 1) * N_WORD_CLASSES

#: Which transitions are legal, from and to: the four states, then the edge of the text.
LEGAL = np.zeros((EDGE + 1, EDGE + 1), np.bool_)
LEGAL[np.ix_([B, M], [M, E])] = LEGAL[np.ix_([E, S, EDGE], [B, S])] = LEGAL[[E, S], EDGE] = True

#: A counted model's score for one nat.
PER_NAT = 128

_SEARCH_MARGIN_NATS = 5.0
# A character alone matches far more texts than a word does, so it must be likelier.
_SINGLE_MARGIN_SHARE = 0.5


def search_margin(temperature: float) -> Array:
    return np.array([_SEARCH_MARGIN_NATS * temperature], np.int32)


def counted_temperature(context: int) -> float:
    """As fitted on several corpora. With its neighbours, a character's evidence counts thrice."""
    return PER_NAT * {1: 1.15, 2: 2.8}[context]


class QuantizedWeights(NamedTuple):
    """What a trainer gives and a file holds."""

    alphabet: Array  # (A,) uint32 symbols
    character_rows: Array  # (A + 1, ROW) int16
    pair_rows: Array  # (P + 1, ROW) int8, by the pair's label in the lexicon; 0 is no pair
    shape_rows: Array  # (N_SHAPES, ROW) int16
    word_rows: Array  # (3 * N_WORD_FEATURES, 4) int16: a word begins, goes on or ends here
    transitions: Array  # (5, 5) int32, laid out like LEGAL
    lexicon_sizes: Array
    lexicon_pilots: Array
    lexicon_entries: Array
    soft_class: Array  # (1,) uint8: the class of the words of `with_words(force=False)`
    unit: Array  # (1,) float64: what a score of 1 is worth
    search_margin: Array  # (1,) int32: how much worse a path may be, and still give search terms

    def lexicon(self) -> Trie:
        return Trie(self.lexicon_sizes, self.lexicon_pilots, self.lexicon_entries, labelled=True)


def _flat(rows: Array) -> Array:
    flat = aligned_array((rows.size,), rows.dtype)
    flat[:] = rows.ravel()
    return flat


class SegmenterTables(Struct):
    """`QuantizedWeights`, laid out for the kernel."""

    characters: Array = field(np.uint32)
    kinds: Array = field(np.uint8)
    lexicon: Trie = field(Trie)
    soft_class: int = field(int)
    search_margin: int = field(int)
    single_margin: int = field(int)
    character_rows: Array = field(np.int16)
    pair_rows: Array = field(np.int8)
    shape_rows: Array = field(np.int16)
    word_rows: Array = field(np.int16)
    penalties: Floats = field(np.float64)  # (4 * 4,) by the boundary before a step, then by state
    panels: Floats = field(np.float64, 3)
    openings: Floats = field(np.float64, 2)  # (5, 4) by the state before a window
    closings: Floats = field(np.float64, 2)  # (2, 4) by whether a word must end with the window

    def __init__(self, weights: QuantizedWeights) -> None:
        self.weights = weights
        self._transitions = np.where(LEGAL, weights.transitions, -np.inf)
        penalties = np.zeros((4, N_STATES))
        penalties[BREAK, [M, E]] = penalties[NO_BREAK, [B, S]] = -np.inf
        super().__init__(
            characters=character_table(weights.alphabet),
            kinds=KINDS,
            lexicon=weights.lexicon(),
            soft_class=int(weights.soft_class[0]),
            search_margin=int(weights.search_margin[0]),
            single_margin=int(weights.search_margin[0] * _SINGLE_MARGIN_SHARE),
            character_rows=_flat(weights.character_rows),
            pair_rows=_flat(weights.pair_rows),
            shape_rows=_flat(weights.shape_rows),
            word_rows=_flat(weights.word_rows),
            penalties=_flat(penalties),
            panels=self.chain.panels,
            openings=self._transitions[:, :EDGE].copy(),
            closings=np.array([np.zeros(N_STATES), self._transitions[:EDGE, EDGE]]),
        )

    @cached_property
    def chain(self) -> Chain:
        return Chain.bordered(self._transitions)
