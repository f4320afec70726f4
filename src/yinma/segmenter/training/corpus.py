"""Training sentences as one text with a state for each character."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import kernel
from yinma.native.structs import no_wraparound
from yinma.segmenter.lattice import states_of
from yinma.segmenter.weights import EDGE
from yinma.segmenter.workspace import PADDING
from yinma.text.characters import IS_SPACE, KINDS
from yinma.text.codepoints import encode
from yinma.text.pretokenize import BREAK, UNKNOWN, mark_boundaries

_BETWEEN = [" " * PADDING]  # so that a sentence looks the same as it would alone


class Corpus(NamedTuple):
    """T characters. White space stands around each sentence, and has the state `EDGE`."""

    codes: Array  # (T,)
    states: Array  # (T,)
    sentence_starts: Ints  # (N + 1,)


@kernel
def _mark(kinds: Array, codes: Array, boundaries: Array) -> None:
    mark_boundaries(
        no_wraparound(kinds), no_wraparound(codes), 0, len(codes), no_wraparound(boundaries)
    )


def label(sentences: list[list[str]]) -> Corpus:
    """Where the sentences disagree with the rules of `pretokenize`, the rules win.

    The decoder obeys the rules too, so the model learns the states that it will have to give.
    """
    pieces = list(chain(_BETWEEN, *(sentence + _BETWEEN for sentence in sentences)))
    codes, offsets = encode(pieces)
    begins = np.zeros(len(codes) + 1, np.uint8)
    begins[offsets] = 1
    boundaries = np.empty(len(codes), np.uint8)
    _mark(KINDS, codes, boundaries)
    begins[:-1] = np.where(boundaries == UNKNOWN, begins[:-1], boundaries == BREAK)
    states = states_of(begins)
    states[IS_SPACE[codes]] = EDGE
    first_pieces = np.cumsum([1] + [len(sentence) + 1 for sentence in sentences])
    return Corpus(codes, states, offsets[first_pieces])


def count_words(sentences: list[list[str]]) -> Counter[str]:
    """How often each word occurs, in order of first appearance."""
    counts = Counter(chain.from_iterable(sentences))
    for blank in [word for word in counts if not word.strip()]:
        del counts[blank]
    return counts
