"""The terms of a search index: every word that a query might be cut into.

A query is cut without its context, so it need not fall as it does in a text. Beside the text's
own words, the terms are all known words, the words of paths that score nearly as well as the
best, and the parts of identifiers. Each character has a mask with a bit for the length of each
term that starts there, so no term comes twice.
"""

import numpy as np

from yinma.arrays import Array, Floats, Ints, aligned_array
from yinma.native.jit import inline, kernel
from yinma.native.structs import no_wraparound
from yinma.segmenter.user_dictionary import ATOMIC_BIT, SPLIT, UserDictionary, fold_into
from yinma.segmenter.weights import N_STATES, B, E, M, S, SegmenterTables
from yinma.segmenter.workspace import Workspace
from yinma.text.characters import DIGIT, LETTER, MARK
from yinma.text.codepoints import Spans
from yinma.text.lookup.trie import descend, value_of
from yinma.text.scanners import COLON, COMMA, DOT, ascii_at

#: A longer word is a term only where the text is cut into it.
LONGEST_TERM = 62
_LONGEST_READING = 6
_UNDERSCORE = ord("_")
_LINK, _LETTERS, _NUMBER = range(3)


@inline
def _add(terms: Ints, start: int, length: int, is_term: bool) -> None:
    terms[start] |= np.int64(is_term & (length <= LONGEST_TERM)) << min(length, LONGEST_TERM)


@inline
def mark_identifier_parts(
    kinds: Array, codes: Array, boundaries: Array, begin: int, end: int, terms: Ints
) -> None:
    """Start a text's masks, with the parts of its identifiers: COVID and 19; v2, v and 2.

    A number such as 3.5 or 09:30 has no parts. Bit 0 marks where a term may begin or end.
    """
    for at in range(begin, end):
        terms[at] = boundaries[at] < ATOMIC_BIT
    terms[end] = 1
    at = begin + 1
    while at < end:
        if boundaries[at] < ATOMIC_BIT:
            at += 1
            continue
        first = group = part = at - 1  # where the span, the run since a link, and the part begin
        while at < end and boundaries[at] >= ATOMIC_BIT:
            at += 1
        previous = _LINK
        for place in range(first, at + 1):
            kind = _LINK if place == at else _part_kind(kinds, codes, place, at, previous)
            if kind != previous:
                terms[place] |= 1
                _add(terms, part, place - part, previous != _LINK)
                _add(terms, group, place - group, kind == _LINK)
                part, group = place, place if previous == _LINK else group
            previous = kind


@inline
def _part_kind(kinds: Array, codes: Array, at: int, end: int, previous: int) -> int:
    """Whether a character of an identifier belongs to letters, to a number, or to neither."""
    kind, code = kinds[codes[at]], ascii_at(codes, at, end)
    if kind == MARK:
        return previous
    if kind == LETTER and code != _UNDERSCORE:
        return _LETTERS
    between_digits = previous == _NUMBER and at + 1 < end and kinds[codes[at + 1]] == DIGIT
    return _NUMBER if kind == DIGIT or (between_digits and code in (DOT, COMMA, COLON)) else _LINK


@inline
def mark_known_words(
    tables: SegmenterTables,
    user: UserDictionary,
    work: Workspace,
    codes: Array,
    origin: int,
    first: int,
    stop: int,
    end: int,
    terms: Ints,
) -> None:
    """Add the model's and the user's words that start from `first` to `stop`, but no splits.

    `origin` is the place of `first` in the workspace, as `extract_features` gave it.
    """
    walk = work.walk
    for is_users in range(1 + (user.has_soft | user.has_hard)):
        lexicon, symbols = tables.lexicon, no_wraparound(work.ids[origin:])
        if is_users:
            lexicon, symbols = user.lexicon, work.folded
            fold_into(user, work, 0, codes, first, min(end, stop + lexicon.n_levels + 1))
        length, n_open = 2, stop - first
        while n_open and length <= LONGEST_TERM:
            n_open = descend(lexicon, length - 2, symbols, walk, n_open)
            for match in range(n_open):
                start, value = first + walk.starts[match], value_of(walk.entries[match])
                fits = terms[start] & terms[min(start + length, end)] & (start + length <= end)
                _add(terms, start, length, (value > 0) & (fits > 0))
                if is_users and value == SPLIT:
                    terms[start] &= ~(1 << length)
            length += 1


@inline
def mark_close_readings(
    tables: SegmenterTables,
    work: Workspace,
    opening: Floats,
    closing: Floats,
    first: int,
    n_steps: int,
    n_settled: int,
    terms: Ints,
) -> None:
    """Add the words whose best path, in `work.scores`, is within the margin of the best of all.

    That score is a max-marginal: the best way to reach the word, plus its own characters, plus
    the best way on from it.
    """
    scores, onward, moves = work.scores, work.onward, tables.openings
    for state in range(N_STATES):
        onward[n_steps - 1, state] = closing[state]
    for step in range(n_steps - 1, 0, -1):
        b, m = scores[step, B] + onward[step, B], scores[step, M] + onward[step, M]
        e, s = scores[step, E] + onward[step, E], scores[step, S] + onward[step, S]
        for state in B, M:
            onward[step - 1, state] = max(moves[state, M] + m, moves[state, E] + e)
        for state in E, S:
            onward[step - 1, state] = max(moves[state, B] + b, moves[state, S] + s)

    b, m = opening[B] + scores[0, B], opening[M] + scores[0, M]
    e, s = opening[E] + scores[0, E], opening[S] + scores[0, S]
    best = max(b + onward[0, B], m + onward[0, M], e + onward[0, E], s + onward[0, S])
    least, least_alone = best - tables.search_margin, best - tables.single_margin
    for step in range(n_settled):
        if step:
            b, m, e, s = (
                max(e + moves[E, B], s + moves[S, B]) + scores[step, B],
                max(b + moves[B, M], m + moves[M, M]) + scores[step, M],
                max(b + moves[B, E], m + moves[M, E]) + scores[step, E],
                max(e + moves[E, S], s + moves[S, S]) + scores[step, S],
            )
        _add(terms, first + step, 1, s + onward[step, S] > least_alone)
        so_far, state = b, B
        for last in range(step + 1, min(step + _LONGEST_READING, n_steps)):
            ended = so_far + moves[state, E] + scores[last, E] + onward[last, E]
            _add(terms, first + step, last - step + 1, ended > least)
            so_far, state = so_far + moves[state, M] + scores[last, M], M
            if so_far + onward[last, M] <= least:
                break


@inline
def list_terms(
    terms: Ints,
    bounds: Ints,
    first_word: int,
    stop_word: int,
    starts: Ints,
    ends: Ints,
    n_found: int,
) -> int:
    """Write each word after the other terms that start in it, and return the new `n_found`.

    Counting goes on when `starts` is full, and its last place takes what does not fit.
    """
    spare = len(starts) - 1
    for word in range(first_word, stop_word):
        begin, end = bounds[word], bounds[word + 1]
        own_length = 1 << min(end - begin, LONGEST_TERM + 1)
        for start in range(begin, end):
            lengths = terms[start] & ~(1 | own_length * (start == begin))
            term_end = start
            while lengths > 1:
                lengths, term_end = lengths >> 1, term_end + 1
                starts[min(n_found, spare)], ends[min(n_found, spare)] = start, term_end
                n_found += lengths & 1
        starts[min(n_found, spare)], ends[min(n_found, spare)] = begin, end
        n_found += 1
    return n_found


@kernel
def _list_all(
    terms: Ints, bounds: Ints, word_offsets: Ints, starts: Ints, ends: Ints, offsets: Ints
) -> None:
    for text in range(len(offsets) - 1):
        offsets[text + 1] = list_terms(
            no_wraparound(terms),
            no_wraparound(bounds),
            word_offsets[text],
            word_offsets[text + 1],
            no_wraparound(starts),
            no_wraparound(ends),
            offsets[text],
        )


def term_spans(terms: Ints, bounds: Ints, word_offsets: Ints) -> Spans:
    """The spans for search, from what `find_words` gave."""
    offsets = np.zeros_like(word_offsets)
    capacity = 2 * len(bounds)
    while True:
        starts, ends = aligned_array((2, capacity + 1), np.int64, fill=None)
        _list_all(terms, bounds, word_offsets, starts, ends, offsets)
        if offsets[-1] <= capacity:
            return Spans(starts[: offsets[-1]], ends[: offsets[-1]], offsets)
        capacity = int(offsets[-1])
