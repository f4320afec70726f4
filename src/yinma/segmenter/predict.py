"""From code points to words: boundaries, features, scores and the best path, a window at a time."""

import numpy as np

from yinma.arrays import Array, Floats, Ints, aligned_array
from yinma.lattice.vectorized.viterbi import best_path
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, store
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.segmenter.features import add_rows, extract_features
from yinma.segmenter.search import mark_close_readings, mark_identifier_parts, mark_known_words
from yinma.segmenter.user_dictionary import UserDictionary, apply_user_constraints
from yinma.segmenter.weights import EDGE, N_STATES, E, SegmenterTables
from yinma.segmenter.workspace import (
    CONSTRAINED_TO,
    FORCED_TO,
    N_WORDS,
    POSITION,
    STATE,
    TEXT,
    WINDOW,
    WORKSPACES,
    Workspace,
)
from yinma.text.pretokenize import BREAK, mark_boundaries

#: How much of a window is decoded again with the next, if no character in it is surely a word.
_OVERLAP = 256
_STEPS_A_CALL = 2**18  # between two chances for Ctrl-C
_NO_SCORES = np.zeros(0)


class CompiledSegmenter(Struct):
    """All that a kernel needs of a segmenter."""

    tables: SegmenterTables = field(SegmenterTables)
    user: UserDictionary = field(UserDictionary)


open_model = struct_from_address(CompiledSegmenter)
open_workspace = struct_from_address(Workspace)


@inline
def cut_texts(
    model: CompiledSegmenter,
    work: Workspace,
    codes: Array,
    offsets: Ints,
    boundaries: Array,
    bounds: Ints,
    word_offsets: Ints,
    all_scores: Floats,
    terms: Ints | None,
) -> None:
    """Cut texts from `work.cursor` on, until they end or it is time to pause.

    Word `i` will be `codes[bounds[i]:bounds[i + 1]]`. `all_scores` is empty, or (T * 4,) to
    receive the table that was decoded. `terms`, (T + 1,), receives the masks for a search index.
    """
    tables, cursor = model.tables, work.cursor
    text, at, n_words = cursor[TEXT], cursor[POSITION], cursor[N_WORDS]
    pause_at = at + _STEPS_A_CALL
    while text < len(offsets) - 1 and at < pause_at:
        begin, end = offsets[text], offsets[text + 1]
        if at == begin:
            mark_boundaries(tables.kinds, codes, begin, end, boundaries)
            boundaries[end] = BREAK
            if terms is not None:
                mark_identifier_parts(tables.kinds, codes, boundaries, begin, end, terms)
            cursor[STATE] = EDGE
            cursor[CONSTRAINED_TO], cursor[FORCED_TO] = begin, -1
        stop = settled = min(at + WINDOW, end)
        if model.user.has_hard:
            apply_user_constraints(model.user, work, codes, stop, end, boundaries)
        if stop < end:
            # Every path goes through S at a character with a cut on both sides, so a window
            # that ends there gives exactly what the whole text would.
            settled = stop - _OVERLAP
            for anchor in range(stop - 1, at + _OVERLAP, -1):
                if boundaries[anchor] == BREAK and boundaries[anchor - 1] == BREAK:
                    stop = settled = anchor
                    break
        origin = extract_features(tables, model.user, work, codes, begin, end, at, stop)
        add_rows(tables, work, origin, boundaries, at, stop - at)
        opening = tables.openings[cursor[STATE]]
        closing = tables.closings[np.int64(settled == stop)]
        best_path(
            N_STATES,
            tables.panels,
            opening,
            closing,
            work.scores,
            stop - at,
            work.cells,
            work.predecessors,
            work.path,
        )
        for step in range(settled - at):
            bounds[n_words + 1] = at + step + 1
            n_words += work.path[step] >= E
        if terms is not None and at < stop:
            mark_close_readings(tables, work, opening, closing, at, stop - at, settled - at, terms)
            mark_known_words(tables, model.user, work, codes, origin, at, settled, end, terms)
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
    boundaries: Array,
    bounds: Ints,
    word_offsets: Ints,
    all_scores: Floats,
    terms: Ints | None,
) -> None:
    cut_texts(
        open_model(model),
        open_workspace(work),
        no_wraparound(codes),
        no_wraparound(offsets),
        no_wraparound(boundaries),
        no_wraparound(bounds),
        no_wraparound(word_offsets),
        no_wraparound(all_scores),
        terms,
    )


def find_words(
    model: CompiledSegmenter,
    codes: Array,
    offsets: Ints,
    all_scores: Floats = _NO_SCORES,
    terms: Ints | None = None,
) -> tuple[Ints, Ints]:
    """For checked texts: the (W + 1,) bounds of all words, and the (N + 1,) offsets of each text's.

    See `cut_texts` for the last two arguments.
    """
    boundaries = aligned_array((len(codes) + 1,), np.uint8, fill=None)
    bounds = aligned_array((int(offsets[-1] - offsets[0]) + 1,), np.int64, fill=None)
    word_offsets = np.zeros(len(offsets), np.int64)
    work = WORKSPACES.borrow()
    cursor, addresses = work.cursor, (model.address, work.address)
    cursor[TEXT] = cursor[N_WORDS] = 0
    cursor[POSITION] = bounds[0] = offsets[0]
    while cursor[TEXT] < len(offsets) - 1:
        _cut_some(*addresses, codes, offsets, boundaries, bounds, word_offsets, all_scores, terms)
    WORKSPACES.give_back(work)
    return bounds[: word_offsets[-1] + 1], word_offsets
