"""From code points to words: gaps, features, scores and the best path, a window at a time."""

from typing import Any

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.viterbi import best_path
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, store
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.segmenter.features import add_rows, describe
from yinma.segmenter.user_dictionary import UserWords, honour
from yinma.segmenter.weights import EDGE, N_STATES, E, Tables
from yinma.segmenter.workspace import (
    FORCED_TO,
    HONOURED_TO,
    N_WORDS,
    POSITION,
    STATE,
    TEXT,
    WINDOW,
    Workspace,
)
from yinma.text.pretokenize import CUT, mark_gaps

#: How much of a window is decoded again with the next, if no character in it is surely a word.
_OVERLAP = 256
_STEPS_A_CALL = 2**18  # between two chances for Ctrl-C
_NO_SCORES = np.zeros(0)


class Model(Struct):
    """All that a kernel needs of a segmenter."""

    tables: Tables = field(Tables)
    user: UserWords = field(UserWords)

    def __init__(self, tables: Tables, user: UserWords) -> None:
        super().__init__(tables=tables, user=user)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.tables, self.user)


open_model = struct_from_address(Model)
open_workspace = struct_from_address(Workspace)


@inline
def cut_texts(
    model: Model,
    work: Workspace,
    codes: Array,
    offsets: Ints,
    gaps: Array,
    bounds: Ints,
    word_offsets: Ints,
    all_scores: Floats,
) -> None:
    """Cut texts from `work.cursor` on, until they end or it is time to pause.

    Word `i` will be `codes[bounds[i]:bounds[i + 1]]`. `all_scores` is empty, or (T * 4,) to
    receive the table that was decoded.
    """
    tables, cursor = model.tables, work.cursor
    text, at, n_words = cursor[TEXT], cursor[POSITION], cursor[N_WORDS]
    pause_at = at + _STEPS_A_CALL
    while text < len(offsets) - 1 and at < pause_at:
        begin, end = offsets[text], offsets[text + 1]
        if at == begin:
            mark_gaps(tables.kinds, codes, begin, end, gaps)
            gaps[end] = CUT
            cursor[STATE] = EDGE
            cursor[HONOURED_TO], cursor[FORCED_TO] = begin, -1
        stop = settled = min(at + WINDOW, end)
        if model.user.has_hard:
            honour(model.user, work, codes, stop, end, gaps)
        if stop < end:
            # Every path goes through S at a character with a cut on both sides, so a window
            # that ends there gives exactly what the whole text would.
            settled = stop - _OVERLAP
            for anchor in range(stop - 1, at + _OVERLAP, -1):
                if gaps[anchor] == CUT and gaps[anchor - 1] == CUT:
                    stop = settled = anchor
                    break
        origin = describe(tables, model.user, work, codes, begin, end, at, stop)
        add_rows(tables, work, origin, gaps, at, stop - at)
        best_path(
            N_STATES,
            tables.panels,
            tables.openings[cursor[STATE]],
            tables.closings[np.int64(settled == stop)],
            work.scores,
            stop - at,
            work.cells,
            work.predecessors,
            work.path,
        )
        for step in range(settled - at):
            bounds[n_words + 1] = at + step + 1
            n_words += work.path[step] >= E
        if len(all_scores):
            for step in range(settled - at):
                row = load(work.scores, step * N_STATES, N_STATES)
                store(all_scores, (at + step) * N_STATES, row)
        if settled == end:
            text += 1
            word_offsets[text] = n_words
        else:
            cursor[STATE] = work.path[settled - at - 1]
        at = settled
    cursor[TEXT], cursor[POSITION], cursor[N_WORDS] = text, at, n_words


@kernel
def _cut_some(
    model: int,
    work: int,
    codes: Array,
    offsets: Ints,
    gaps: Array,
    bounds: Ints,
    word_offsets: Ints,
    all_scores: Floats,
) -> None:
    cut_texts(
        open_model(model),
        open_workspace(work),
        no_wraparound(codes),
        no_wraparound(offsets),
        no_wraparound(gaps),
        no_wraparound(bounds),
        no_wraparound(word_offsets),
        no_wraparound(all_scores),
    )


def find_words(
    model: Model, codes: Array, offsets: Ints, all_scores: Floats = _NO_SCORES
) -> tuple[Ints, Ints, Array]:
    """For checked arguments: the (W + 1,) bounds of all words, each text's words, and the gaps."""
    gaps = np.empty(len(codes) + 1, np.uint8)
    bounds = np.empty(offsets[-1] - offsets[0] + 1, np.int64)
    word_offsets = np.zeros(len(offsets), np.int64)
    with Workspace.borrow() as work:
        cursor = work.cursor
        cursor[TEXT] = cursor[N_WORDS] = 0
        cursor[POSITION] = bounds[0] = offsets[0]
        while cursor[TEXT] < len(offsets) - 1:
            _cut_some(
                model.address, work.address, codes, offsets, gaps, bounds, word_offsets, all_scores
            )
    return bounds[: word_offsets[-1] + 1], word_offsets, gaps
