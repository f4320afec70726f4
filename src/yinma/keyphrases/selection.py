"""Weighing a text's candidates, and choosing the best that do not overlap."""

from typing import Any

from yinma.keyphrases.tables import (
    HEAD,
    HYPHEN,
    VERB,
    Options,
    Workspace,
    open_options,
    open_workspace,
)
from yinma.native import cpython
from yinma.native.jit import expect_short_loops, inline, object_kernel

# What a phrase's weight is multiplied by. The values were fitted to authors' keywords, and then
# moderated so that reviews and news read well too.
_BY_LENGTH = (1.0, 1.0, 0.7, 0.45)  # by the number of words
_MODIFIED = 0.75  # for each word that is no head
_UNREPEATED = 0.6  # for several words that stand together only once
_BRIEF = 0.5  # for one short word, which is seldom specific
_FRAGMENT = 0.6  # for each side on which a head always adjoins it
_SPREAD = 1.5  # more, for occurrences from one end of the text to the other

_BRIEF_IN_CHINESE, _BRIEF_IN_ENGLISH = 2, 6  # the most characters in a short word
_LEAD = 10  # words added to a text's length, so that places count for little in a short one


@inline
def _phrase_score(options: Options, work: Workspace, n_words: int, row: int) -> float:
    """A candidate's count times its words' weights, adjusted by its shape and places; or -1."""
    count, first, last = work.counts[row], work.first_words[row], work.last_words[row]
    total, factor, length = 0.0, 1.0, 0
    for word in range(first, last + 1):
        role = work.roles[word]
        if role == VERB and count == 1:
            return -1.0
        total += work.weights[word]
        length += role != HYPHEN
        factor *= _MODIFIED if HYPHEN < role < HEAD else 1.0
    brief = _BRIEF_IN_ENGLISH if options.is_english else _BRIEF_IN_CHINESE
    if length > 1:
        factor *= _BY_LENGTH[length - 1] * (_UNREPEATED if count == 1 else 1.0)
    elif work.ends[last] - work.starts[last] <= brief:
        factor *= _BRIEF
    factor *= _FRAGMENT + (1 - _FRAGMENT) * work.n_opening[row] / count
    factor *= _FRAGMENT + (1 - _FRAGMENT) * work.n_closing[row] / count
    # A text names its subject early, and comes back to it.
    spread, span = work.first_words[work.last_rows[row]] - first, n_words + _LEAD
    return float(count * total * factor * (span + _SPREAD * spread) / (span + first))


@inline
def _is_better(work: Workspace, row: int, other: int) -> bool:
    score, rival = work.scores[row], work.scores[other]
    return (score > rival) | ((score == rival) & (row < other))  # type: ignore[no-any-return]


@inline
def _sift_down(work: Workspace, size: int, place: int) -> None:
    heap, row = work.heap, work.heap[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += _is_better(work, heap[min(child + 1, size - 1)], heap[child])
        if _is_better(work, row, heap[child]):
            break
        heap[place], place = heap[child], child
    heap[place] = row


@inline
def _take(work: Workspace, candidate: int) -> bool:
    """Mark a candidate's words, if most of its occurrences are free of better candidates."""
    n_free, row = 0, candidate
    for _ in range(work.counts[candidate]):
        n_taken = 0
        for word in range(work.first_words[row], work.last_words[row] + 1):
            n_taken += work.is_taken[word]
        n_free, row = n_free + (n_taken == 0), work.next_rows[row]
    if 2 * n_free <= work.counts[candidate]:
        return False
    row = candidate
    for _ in range(work.counts[candidate]):
        for word in range(work.first_words[row], work.last_words[row] + 1):
            work.is_taken[word] = True
        row = work.next_rows[row]
    return True


@object_kernel
def choose_keywords(
    text: Any, options_address: int, work_address: int, n_words: int, n_rows: int, most: int
) -> Any:
    """A list of up to `most` keywords. Their scores and first words go into the workspace."""
    expect_short_loops()
    options, work = open_options(options_address), open_workspace(work_address)
    size = 0
    for row in range(n_rows):
        if work.counts[row]:
            if options.longest > 1:
                work.scores[row] = _phrase_score(options, work, n_words, row)
            else:
                work.scores[row] = work.counts[row] * work.weights[work.first_words[row]]
            work.heap[size] = row
            size += work.scores[row] >= 0
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(work, size, place)

    scale = float(n_words if options.longest > 1 else n_rows)
    if options.by_textrank and size:
        scale = work.scores[work.heap[0]]
    keywords, n_chosen = cpython.new_list(most), 0
    while keywords and size and n_chosen < most:
        row, size = work.heap[0], size - 1
        work.heap[0] = work.heap[size]
        _sift_down(work, size, 0)
        if _take(work, row):
            first, last = work.first_words[row], work.last_words[row]
            keyword = cpython.substring(
                cpython.address_of(text), work.starts[first], work.ends[last]
            )
            if not keyword:
                cpython.decref(keywords)
                return cpython.as_object(0)
            cpython.list_items(keywords)[n_chosen] = keyword
            work.chosen_words[n_chosen], work.chosen_scores[n_chosen] = (
                first,
                work.scores[row] / scale,
            )
            n_chosen += 1
    if keywords:
        cpython.shorten_list(keywords, n_chosen)
    return cpython.as_object(keywords)
