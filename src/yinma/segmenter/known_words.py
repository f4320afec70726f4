"""Every known word of a text, however the text would be cut."""

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import kernel
from yinma.segmenter.fast_path import TOKENS, words_of
from yinma.segmenter.features import extract_features
from yinma.segmenter.predict import CompiledSegmenter, open_model, open_workspace
from yinma.segmenter.search import mark_known_words
from yinma.segmenter.user_dictionary import ATOMIC_BIT
from yinma.segmenter.workspace import WINDOW, WORKSPACES
from yinma.text.codepoints import Spans, encode
from yinma.text.pretokenize import mark_boundaries


@kernel
def _mark(model_address: int, work_address: int, codes: Array, gaps: Array, terms: Ints) -> int:
    """Fill the (T + 1,) masks that `search.py` describes, and count the words in them."""
    model, work, end = open_model(model_address), open_workspace(work_address), len(codes)
    mark_boundaries(model.tables.kinds, codes, 0, end, gaps)
    for at in range(end):
        terms[at] = gaps[at] < ATOMIC_BIT
    terms[end] = 1
    for first in range(0, end, WINDOW):
        stop = min(first + WINDOW, end)
        origin = extract_features(model.tables, model.user, work, codes, 0, end, first, stop)
        mark_known_words(model.tables, model.user, work, codes, origin, first, stop, end, terms)
    return _list(terms, terms[:0], terms[:0])


@kernel
def _list(terms: Ints, starts: Ints, ends: Ints) -> int:
    """Write as many words as `starts` has room for, and count them all."""
    n_words = 0
    for start in range(len(terms)):
        lengths, end = terms[start] >> 1, start + 1
        while lengths:
            if lengths & 1 and n_words < len(starts):
                starts[n_words], ends[n_words] = start, end
            n_words += lengths & 1
            lengths, end = lengths >> 1, end + 1
    return n_words


def known_words(model: CompiledSegmenter, text: str) -> list[tuple[str, int, int]]:
    codes, _ = encode([text])
    gaps, terms = np.empty(len(codes) + 1, np.uint8), np.empty(len(codes) + 1, np.int64)
    work = WORKSPACES.borrow()
    n_words = _mark(model.address, work.address, codes, gaps, terms)
    WORKSPACES.give_back(work)
    starts, ends = np.empty((2, n_words), np.int64)
    _list(terms, starts, ends)
    return words_of(codes, Spans(starts, ends, np.array([0, n_words])), TOKENS)
