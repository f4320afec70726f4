"""The words and phrases of a text that could be keywords, found and counted in a kernel."""

import numpy as np

from yinma.keyphrases.tables import (
    HEAD,
    HYPHEN,
    OTHER,
    TERM,
    VERB,
    Options,
    Workspace,
    open_options,
    open_workspace,
)
from yinma.native.jit import expect_short_loops, inline, kernel
from yinma.text.characters import DIGIT, LETTER, SPACE, TIME_UNIT
from yinma.text.lookup.hash_table import Key, look_up, prefetch_slot, string_key

_BLANK, _DASH, _SLASH, _AT, _S = map(ord, " -/@s")


@inline
def _is_content(options: Options, work: Workspace, start: int, end: int) -> bool:
    """Whether a word has a letter, a digit or a Chinese character, and is no URL or address."""
    has_content, before = False, np.uint32(0)
    for at in range(start, end):
        code, kind = work.codes[at], options.kinds[work.codes[at]]
        if (code == _AT and at > start) or code == before == _SLASH:
            return False
        has_content, before = has_content | (kind <= TIME_UNIT) | (DIGIT <= kind <= LETTER), code
    return has_content


@inline
def _singular(options: Options, work: Workspace, start: int, end: int, key: Key) -> Key:
    """`key`, or for a regular English plural that of the singular."""
    codes = work.codes
    if options.is_english and end - start > 3 and codes[end - 1] == _S != codes[end - 2]:
        return string_key(codes, start, end - 1, options.folding)
    return key


@inline
def _settle_roles(options: Options, work: Workspace, n_words: int) -> None:
    """Let stop words, marks and the user's terms overrule the tags, and find the words' keys."""
    for word in range(n_words):
        start, end, role = work.starts[word], work.ends[word], work.roles[word]
        if end - start == 1 and work.codes[start] == _DASH:
            role = HYPHEN
        elif role != OTHER or options.n_terms:
            key = work.keys[word] = string_key(work.codes, start, end, options.folding)
            prefetch_slot(options.idf_places, key)
            if look_up(options.stop_words, key) or not _is_content(options, work, start, end):
                role = OTHER
            elif look_up(options.terms, key):
                role = TERM
        work.roles[word], work.is_taken[word] = role, False


@inline
def _previous(options: Options, work: Workspace, word: int) -> int:
    """The word before this one, if the two can be in one phrase, or -1."""
    start, before = work.starts[word], word - 1
    if word == 0 or work.roles[word] == TERM:
        return -1
    gap = start - work.ends[before]
    if work.roles[before] == HYPHEN:
        if gap or before == 0 or work.ends[before - 1] != start - 1:
            return -1
        before -= 1
    elif gap:  # a space parts Chinese phrases, and joins the words of English ones
        kinds = options.kinds[work.codes[start]], options.kinds[work.codes[start - gap - 1]]
        if gap > 1 or work.codes[start - 1] != _BLANK or min(kinds) <= SPACE:
            return -1
    return before if VERB <= work.roles[before] <= HEAD else -1


@inline
def _link(work: Workspace, n_slots: int, row: int, key: Key) -> int:
    """Add a row to the occurrences of its candidate, and give the first of them."""
    slot = np.int64(key) & n_slots - 1
    while work.slots[slot] >= 0 and work.phrase_keys[work.slots[slot]] != key:
        slot = slot + 1 & n_slots - 1
    work.next_rows[row] = work.counts[row] = work.n_opening[row] = work.n_closing[row] = 0
    if work.slots[slot] < 0:
        work.slots[slot], work.phrase_keys[row] = row, key
    else:
        work.next_rows[work.last_rows[work.slots[slot]]] = row
    work.last_rows[work.slots[slot]] = row
    return work.slots[slot]  # type: ignore[no-any-return]


@inline
def _count(options: Options, work: Workspace, n_words: int) -> int:
    """Write a row for each run of words that could be a keyword, and return how many."""
    n_usable = 0
    for word in range(n_words):
        work.previous[word], work.weights[word] = -1, 0.0
        if work.roles[word] >= VERB:
            key, n_usable = work.keys[word], n_usable + 1
            work.weights[word] = options.idf_weights[look_up(options.idf_places, key)]
            work.keys[word] = _singular(options, work, work.starts[word], work.ends[word], key)
            work.previous[word] = _previous(options, work, word)
    n_slots, n_rows = 1, 0
    while n_slots <= options.longest * n_usable:
        n_slots *= 2
    for slot in range(n_slots):
        work.slots[slot] = -1

    for last in range(n_words):
        role, first, end = work.roles[last], last, work.ends[last]
        goes_on = last + 1 < n_words and work.roles[last + 1] == HEAD
        is_closing = not (goes_on and work.previous[last + 1] == last)
        for _ in range(options.longest if role in (HEAD, TERM, VERB) else 0):
            start, before, key = work.starts[first], work.previous[first], work.keys[first]
            is_candidate = role >= HEAD and end - start > 1
            if first < last:
                key = string_key(work.codes, start, end, options.folding)
                # No phrase begins inside a compound, as "art sound" would in "state-of-the-art".
                is_inside = first > 0 and work.roles[first - 1] == HYPHEN
                is_inside = is_inside and work.ends[first - 1] == start
                is_candidate = not (is_inside or look_up(options.stop_words, key) > 0)
                key = _singular(options, work, start, end, key)
            if is_candidate:
                work.first_words[n_rows], work.last_words[n_rows] = first, last
                totals = _link(work, n_slots, n_rows, key)
                work.counts[totals] += 1
                work.n_opening[totals] += before < 0 or work.roles[before] != HEAD
                work.n_closing[totals] += is_closing
                n_rows += 1
            first = before
            if first < 0:
                break
    return n_rows


@kernel
def find_candidates(options_address: int, work_address: int, n_words: int) -> int:
    """Go on from what `reading.py` put in a workspace, and return the number of rows."""
    expect_short_loops()
    options, work = open_options(options_address), open_workspace(work_address)
    _settle_roles(options, work, n_words)
    return _count(options, work, n_words)
