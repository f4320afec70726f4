"""A trained segmenter as tables of small integers. Both trainers end here, and one kernel reads it.

The states are B, M, E and S: a character begins a word, is in its middle, ends it, or is a word
alone. A step's character, its pair with the next, and the classes around it each have one row,
which holds the states' scores for four places: from the one before the step to two after it.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from yinma.arrays import Array, Floats, aligned_array
from yinma.errors import YinmaError
from yinma.io.model_file import Saved
from yinma.lattice.chain import Chain
from yinma.native.structs import Struct, field
from yinma.segmenter.alphabet import CLASS_BITS, MAX_SYMBOLS, character_table
from yinma.text.characters import KINDS
from yinma.text.codepoints import N_CODE_POINTS
from yinma.text.entries import LONGEST_WORD
from yinma.text.lookup.trie import LABEL_SHIFT, LABELS, Trie
from yinma.text.pretokenize import CUT, JOIN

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

#: Which moves are legal, from and to: the four states, then the edge of the text.
LEGAL = np.zeros((EDGE + 1, EDGE + 1), np.bool_)
LEGAL[np.ix_([B, M], [M, E])] = LEGAL[np.ix_([E, S, EDGE], [B, S])] = LEGAL[[E, S], EDGE] = True


class Weights(NamedTuple):
    """What a trainer gives and a file holds."""

    alphabet: Array  # (A,) uint32 symbols
    character_rows: Array  # (A + 1, ROW) int16
    pair_rows: Array  # (P + 1, ROW) int8, by the pair's label in the lexicon; 0 is no pair
    shape_rows: Array  # (N_SHAPES, ROW) int16
    word_rows: Array  # (3 * N_WORD_FEATURES, 4) int16: a word begins, goes on or ends here
    moves: Array  # (5, 5) int32, laid out like LEGAL
    lexicon_sizes: Array
    lexicon_pilots: Array
    lexicon_entries: Array
    soft_class: Array  # (1,) uint8: the class of the words of `with_words(force=False)`
    unit: Array  # (1,) float64: what a score of 1 is worth

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """The arrays of a file, with every shape and index that a kernel trusts checked."""
        alphabet = saved.array("alphabet", np.uint32, 1)
        if len(alphabet) > MAX_SYMBOLS or alphabet.max(initial=0) >= N_CODE_POINTS:
            raise saved.damaged("its alphabet is not a list of characters")
        entries = saved.array("lexicon_entries", np.int64, 1)
        sizes = saved.array("lexicon_sizes", np.int64, 2)
        if not sizes.size or len(sizes) >= LONGEST_WORD:
            raise saved.damaged("its lexicon has too few or too many levels")
        n_pairs = (entries[: sizes[0, -1]] >> LABEL_SHIFT & LABELS).max(initial=0)
        arrays = {"alphabet": alphabet, "lexicon_entries": entries, "lexicon_sizes": sizes}
        arrays["lexicon_pilots"] = saved.array("lexicon_pilots", np.uint16, 1)
        for name, dtype, shape in (
            ("character_rows", np.int16, (len(alphabet) + 1, ROW)),
            ("pair_rows", np.int8, (n_pairs + 1, ROW)),
            ("shape_rows", np.int16, (N_SHAPES, ROW)),
            ("word_rows", np.int16, (3 * N_WORD_FEATURES, N_STATES)),
            ("moves", np.int32, LEGAL.shape),
            ("soft_class", np.uint8, (1,)),
            ("unit", np.float64, (1,)),
        ):
            arrays[name] = saved.array(name, dtype, len(shape))
            if arrays[name].shape != shape:
                raise saved.damaged(f"{name!r} has the wrong shape")
        weights = cls(**arrays)
        if weights.soft_class[0] >= N_WORD_CLASSES or not 0 < weights.unit[0] < 1e6:
            raise saved.damaged("its word class or its unit is out of range")
        try:
            weights.lexicon()
        except YinmaError as error:
            raise saved.damaged(str(error)) from None
        return weights

    def lexicon(self) -> Trie:
        return Trie(self.lexicon_sizes, self.lexicon_pilots, self.lexicon_entries, labelled=True)


def _flat(rows: Array) -> Array:
    flat = aligned_array((rows.size,), rows.dtype)
    flat[:] = rows.ravel()
    return flat


class Tables(Struct):
    """`Weights`, laid out for the kernel."""

    characters: Array = field(np.uint32)
    kinds: Array = field(np.uint8)
    lexicon: Trie = field(Trie)
    soft_class: int = field(int)
    character_rows: Array = field(np.int16)
    pair_rows: Array = field(np.int8)
    shape_rows: Array = field(np.int16)
    word_rows: Array = field(np.int16)
    penalties: Floats = field(np.float64)  # (4 * 4,) by the gap before a step, then by state
    panels: Floats = field(np.float64, 3)
    openings: Floats = field(np.float64, 2)  # (5, 4) by the state before a window
    closings: Floats = field(np.float64, 2)  # (2, 4) by whether a word must end with the window

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._moves = np.where(LEGAL, weights.moves, -np.inf)
        penalties = np.zeros((4, N_STATES))
        penalties[CUT, [M, E]] = penalties[JOIN, [B, S]] = -np.inf
        super().__init__(
            characters=character_table(weights.alphabet),
            kinds=KINDS,
            lexicon=weights.lexicon(),
            soft_class=int(weights.soft_class[0]),
            character_rows=_flat(weights.character_rows),
            pair_rows=_flat(weights.pair_rows),
            shape_rows=_flat(weights.shape_rows),
            word_rows=_flat(weights.word_rows),
            penalties=_flat(penalties),
            panels=self.chain.panels,
            openings=self._moves[:, :EDGE].copy(),
            closings=np.array([np.zeros(N_STATES), self._moves[:EDGE, EDGE]]),
        )

    @cached_property
    def chain(self) -> Chain:
        moves = self._moves
        return Chain.dense(moves[EDGE, :EDGE], moves[:EDGE, :EDGE], moves[:EDGE, EDGE])

    def __reduce__(self) -> tuple[type[Self], tuple[Weights]]:
        return type(self), (self.weights,)
