"""Cutting very long lines into pieces that the decoder can take.

A line is decoded whole, however many sentences it holds: the models learn what follows a full
stop. Only a very long one is taken in pieces, to bound the memory and the wait for Ctrl-C.
"""

import numpy as np

from yinma.arrays import Array, Ints
from yinma.text.codepoints import Spans

MAX_WORDS = 4_096
SENTENCE_ENDS = frozenset(".!?。！？।؟")
_END_CODES = sorted(map(ord, SENTENCE_ENDS))


def pieces(codes: Array, spans: Spans) -> Ints:
    """`spans.offsets`, with long lines cut to `MAX_WORDS` at most, if possible at a full stop."""
    starts, ends, offsets = spans
    cuts = []
    for line in np.flatnonzero(np.diff(offsets) > MAX_WORDS):
        first, last = offsets[line : line + 2]
        while last - first > MAX_WORDS:
            near = slice(first + MAX_WORDS // 2, first + MAX_WORDS)
            stops = np.isin(codes[starts[near]], _END_CODES) & (ends[near] - starts[near] == 1)
            first += MAX_WORDS - stops[::-1].argmax()
            cuts.append(first)
    return np.sort(np.append(offsets, cuts)) if cuts else offsets
