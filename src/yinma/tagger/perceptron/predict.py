"""The perceptron's tagging core: from code points and word spans to scores, and on to tags.

Most features depend on one word alone, so each known word's weights are summed once, when the model
loads. The pairs that it forms with the next word add a few rows more, and a step's scores are then
the sum of a slice from each of five words' rows.

Most of the time goes in waiting for memory. So each stage runs over a group of short sentences, and
asks for what the next stage will read.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from yinma.arrays import CACHE_LINE, Array, Ints, aligned_array
from yinma.lattice.vectorized.viterbi import best_path
from yinma.native.jit import inline, kernel
from yinma.native.simd import convert, load, prefetch, splat, store
from yinma.native.structs import Struct, field, no_wraparound, struct_from_address
from yinma.tagger.long_lines import MAX_WORDS
from yinma.tagger.perceptron.features import (
    CONTEXT_SIZE,
    N_TEMPLATES,
    PAIRED,
    PAIRS,
    WINDOW,
    add_clause_contexts,
    extract_features,
    prefetch_entries,
)
from yinma.tagger.user_tags import ForcedTags, forced_tag
from yinma.text.lookup.hash_table import Key, combine, look_up, prefetch_slot, string_key

#: A row of weights is a whole number of vectors of this many lanes.
LANES = 32
_N_PAIRED, _N_PAIRS = len(PAIRED), len(PAIRS)
_MARGINS = 2 * CONTEXT_SIZE
_PLACES_A_GROUP, _UNKNOWN_AT_ONCE = 128, 16


class TaggerTables(Struct):
    """A model as kernels read it.

    A row is (WINDOW, K), padded: its scores for the tags of the words from `CONTEXT_SIZE` before to
    `CONTEXT_SIZE` after. Row 0 serves for what is not found, and among words for a sentence's edge.
    """

    characters = field(np.int32)
    dictionary = field(np.uint64)
    features = field(np.uint64)  # hash table: the row in `feature_rows`
    feature_rows = field(np.int8, 2)
    words = field(np.uint64)  # hash table: the row in `word_rows` and `word_keys`
    word_rows = field(np.int16, 2)
    word_keys = field(np.uint64, 2)  # the `PAIRED` features
    pairs = field(np.uint64)  # hash table: the row in `pair_rows`
    pair_rows = field(np.int8, 2)  # as seen from the left word
    forced = field(ForcedTags)
    log_start = field(np.float64)
    panels = field(np.float64, 3)
    log_end = field(np.float64)


class Scratch(Struct):
    """Room for a group of sentences. Each has `CONTEXT_SIZE` more places at each end."""

    features = field(np.uint64, 2)
    rows = field(np.int16, 2)
    keys = field(np.uint64)
    sought = field(np.uint64)  # keys, between `prefetch_slot` and `look_up`
    places = field(np.int64)  # each word's place
    found = field(np.int64)  # each place's row
    unknown = field(np.int64)  # the words that have none
    forced = field(np.int64)
    pairs = field(np.int64)  # where the rows of each word's pairs with the next begin
    table = field(np.float64, 2)
    cells = field(np.float64, 2)
    predecessors = field(np.uint16, 2)
    path = field(np.int64)


open_tables, open_scratch = struct_from_address(TaggerTables), struct_from_address(Scratch)


def new_scratch(tables: TaggerTables, n_tags: int) -> Scratch:
    """Room for `MAX_WORDS` words. The system backs only the part that is used."""
    n_places, n_padded = MAX_WORDS + _MARGINS, len(tables.log_start)
    return Scratch(
        features=np.zeros((_UNKNOWN_AT_ONCE, N_TEMPLATES + 1), np.uint64),
        rows=aligned_array((n_places + 1, tables.word_rows.shape[1]), np.int16),
        keys=np.zeros(n_places * _N_PAIRED, np.uint64),
        sought=np.zeros(n_places * _N_PAIRS, np.uint64),
        places=np.zeros(MAX_WORDS, np.int64),
        found=np.zeros(n_places, np.int64),
        unknown=np.zeros(MAX_WORDS, np.int64),
        forced=np.zeros(MAX_WORDS, np.int64),
        pairs=np.zeros(n_places * _N_PAIRS, np.int64),
        table=aligned_array((MAX_WORDS + LANES, n_tags), np.float64),
        cells=aligned_array((2, n_padded), np.float64),
        predecessors=aligned_array((MAX_WORDS, n_padded), np.uint16),
        path=np.zeros(MAX_WORDS, np.int64),
    )


@inline
def _row_for(table: Array, key: Key, rows: Array) -> int:
    """The number of a key's row, which is fetched meanwhile."""
    row = look_up(table, key)
    for lane in range(0, rows.shape[1], CACHE_LINE // rows.itemsize):
        prefetch(rows, row * rows.shape[1] + lane)
    return row


@inline
def _seek_features(tables: TaggerTables, features: Array, keys: Array) -> None:
    """Note the keys of a word's pairs, and start the search for its `features`."""
    for index in range(_N_PAIRED):
        keys[index] = features[PAIRED[index]]
    for column in range(N_TEMPLATES):
        prefetch_slot(tables.features, features[column])


@inline
def _find_features(tables: TaggerTables, features: Array) -> None:
    """Put in each feature's place where its row begins."""
    rows = tables.feature_rows
    for column in range(N_TEMPLATES):
        features[column] = _row_for(tables.features, features[column], rows) * rows.shape[1]


@inline
def _sum_features(tables: TaggerTables, features: Array, row: Array) -> None:
    for lane in range(0, len(row), LANES):
        total = splat(np.int16(0), LANES)
        for column in range(N_TEMPLATES):
            total += convert(
                load(tables.feature_rows, np.int64(features[column]) + lane, LANES), row
            )
        store(row, lane, total)


@kernel
def sum_known_words(address: int, features: Array) -> None:
    """Fill `word_rows` and `word_keys` from `features_of` the words, which are used up."""
    tables = open_tables(address)
    for word in range(len(features)):
        _seek_features(tables, features[word], tables.word_keys[word])
        _find_features(tables, features[word])
        _sum_features(tables, features[word], tables.word_rows[word])


@inline
def _find_words(
    tables: TaggerTables, codes: Array, starts: Ints, ends: Ints, n_places: int, scratch: Scratch
) -> int:
    """Lay out the rows and keys of the known words and the edges, and count the unknown words."""
    row_length, n_unknown = scratch.rows.shape[1], 0
    for word in range(len(starts)):
        scratch.sought[word] = string_key(codes, starts[word], ends[word], None)
        prefetch_slot(tables.words, scratch.sought[word])
    for place in range(n_places):
        scratch.found[place] = 0
    for word in range(len(starts)):
        known = _row_for(tables.words, scratch.sought[word], tables.word_rows)
        prefetch(tables.word_keys, known * _N_PAIRED)
        scratch.found[scratch.places[word]], scratch.unknown[n_unknown] = known, word
        n_unknown += known == 0
    for word in scratch.unknown[:n_unknown]:
        prefetch_entries(tables.characters, tables.dictionary, codes, starts[word], ends[word])
    for place in range(n_places):
        known = scratch.found[place]
        for lane in range(0, row_length, LANES):
            row = load(tables.word_rows, known * row_length + lane, LANES)
            store(scratch.rows, place * row_length + lane, row)
        store(scratch.keys, place * _N_PAIRED, load(tables.word_keys, known * _N_PAIRED, _N_PAIRED))
    return n_unknown


@inline
def _sum_unknown_words(
    tables: TaggerTables, codes: Array, starts: Ints, ends: Ints, words: Ints, scratch: Scratch
) -> None:
    for number in range(len(words)):
        word, features = words[number], scratch.features[number]
        start, end = starts[word], ends[word]
        extract_features(tables.characters, tables.dictionary, codes, start, end, features)
        _seek_features(tables, features, scratch.keys[scratch.places[word] * _N_PAIRED :])
    for number in range(len(words)):
        _find_features(tables, scratch.features[number])
    for number in range(len(words)):
        _sum_features(tables, scratch.features[number], scratch.rows[scratch.places[words[number]]])


@inline
def _seek_pairs(tables: TaggerTables, first: int, stop: int, scratch: Scratch) -> None:
    """For the sentence whose words are at places `first` to `stop`, as are the next three."""
    add_clause_contexts(scratch.keys, first, stop)
    for place in range(first - 1, stop):
        for pair in range(_N_PAIRS):
            left = scratch.keys[place * _N_PAIRED + PAIRS[pair, 0]]
            right = scratch.keys[(place + 1) * _N_PAIRED + PAIRS[pair, 1]]
            scratch.sought[place * _N_PAIRS + pair] = key = combine(left, right)
            prefetch_slot(tables.pairs, key)


@inline
def _find_pairs(tables: TaggerTables, first: int, stop: int, scratch: Scratch) -> None:
    rows = tables.pair_rows
    for at in range((first - 1) * _N_PAIRS, stop * _N_PAIRS):
        scratch.pairs[at] = _row_for(tables.pairs, scratch.sought[at], rows) * rows.shape[1]


@inline
def _add_pairs(tables: TaggerTables, first: int, stop: int, scratch: Scratch) -> None:
    row_length = scratch.rows.shape[1]
    for place in range(first - 1, stop):
        for lane in range(0, row_length, LANES):
            total = load(scratch.rows, place * row_length + lane, LANES)
            for pair in range(_N_PAIRS):
                row = load(tables.pair_rows, scratch.pairs[place * _N_PAIRS + pair] + lane, LANES)
                total += convert(row, np.int16)
            store(scratch.rows, place * row_length + lane, total)


@inline
def _sum_windows(width: int, first: int, stop: int, scratch: Scratch) -> None:
    """Fill `scratch.table` with the (words, K) scores."""
    table, n_tags, row_length = scratch.table, scratch.table.shape[1], scratch.rows.shape[1]
    for word in range(stop - first):
        for tag in range(0, n_tags, width):
            total = splat(np.int16(0), width)
            for near in range(WINDOW):
                place = first + word + near - CONTEXT_SIZE
                part = place * row_length + (WINDOW - 1 - near) * n_tags
                total += load(scratch.rows, part + tag, width)
            # Lanes past the last tag spill into the next word, which overwrites them.
            store(table, word * n_tags + tag, convert(total, np.float64))
        if scratch.forced[word]:
            # A tag of the user's own, which the model lacks, behaves as its most open class.
            forced = scratch.forced[word] - 1 if scratch.forced[word] <= n_tags else 0
            for tag in range(n_tags):
                table[word, tag] = table[word, tag] if tag == forced else -np.inf


@inline
def _places(offsets: Ints, sentence: int) -> tuple[int, int]:
    """Where a sentence's words begin and end, in the group that has these offsets."""
    shift = CONTEXT_SIZE + sentence * _MARGINS - offsets[0]
    return offsets[sentence] + shift, offsets[sentence + 1] + shift


@inline
def _look_up_group(
    tables: TaggerTables, codes: Array, starts: Ints, ends: Ints, offsets: Ints, scratch: Scratch
) -> None:
    """Find all rows of a group's words and pairs. `starts` and `ends` are the group's own."""
    n_sentences = len(offsets) - 1
    for sentence in range(n_sentences):
        first, stop = _places(offsets, sentence)
        for word in range(stop - first):
            scratch.places[offsets[sentence] - offsets[0] + word] = first + word
    n_places = len(starts) + n_sentences * _MARGINS
    n_unknown = _find_words(tables, codes, starts, ends, n_places, scratch)
    for done in range(0, n_unknown, _UNKNOWN_AT_ONCE):
        words = scratch.unknown[done : min(done + _UNKNOWN_AT_ONCE, n_unknown)]
        _sum_unknown_words(tables, codes, starts, ends, words, scratch)
    for sentence in range(n_sentences):
        first, stop = _places(offsets, sentence)
        _seek_pairs(tables, first, stop, scratch)
    for sentence in range(n_sentences):
        first, stop = _places(offsets, sentence)
        _find_pairs(tables, first, stop, scratch)


@inline
def _group_end(offsets: Ints, first: int, n_sentences: int) -> int:
    """The sentence after the group that begins with sentence `first`."""
    stop = first + 1
    while stop < n_sentences and _places(offsets[first:], stop - first)[1] < _PLACES_A_GROUP:
        stop += 1
    return stop


@inline
def tag_sentences(
    width: int,
    tables: TaggerTables,
    codes: Array,
    starts: Ints,
    ends: Ints,
    offsets: Ints,
    n_sentences: int,
    scratch: Scratch,
    tags: Array,
) -> None:
    """Write the best `tags` for the words of each sentence, which must fit in `scratch`."""
    group = after = 0
    for sentence in range(n_sentences):
        if sentence == after:
            group, after = sentence, _group_end(offsets, sentence, n_sentences)
            own = slice(offsets[group], offsets[after])
            spans = no_wraparound(starts[own]), no_wraparound(ends[own])
            _look_up_group(tables, codes, spans[0], spans[1], offsets[group : after + 1], scratch)
        first, last = offsets[sentence], offsets[sentence + 1]
        for word in range(first, last if tables.forced.n_words else 0):
            scratch.forced[word - first] = forced_tag(
                tables.forced, codes, starts[word], ends[word]
            )
        begin, stop = _places(offsets[group:], sentence - group)
        _add_pairs(tables, begin, stop, scratch)
        _sum_windows(width, begin, stop, scratch)
        best_path(
            width,
            tables.panels,
            tables.log_start,
            tables.log_end,
            scratch.table,
            last - first,
            scratch.cells,
            scratch.predecessors,
            scratch.path,
        )
        for word in range(last - first):
            forced = scratch.forced[word]
            tags[first + word] = forced - 1 if forced else scratch.path[word]


@cache
def spans_kernel(width: int) -> Callable[..., None]:
    """`tag_sentences` for Python. The last sentence's scores stay in the scratch table."""

    @kernel
    def tag_spans(
        tables: int, scratch: int, codes: Array, starts: Ints, ends: Ints, offsets: Ints, tags: Ints
    ) -> None:
        tag_sentences(
            width,
            open_tables(tables),
            no_wraparound(codes),
            no_wraparound(starts),
            no_wraparound(ends),
            no_wraparound(offsets),
            len(offsets) - 1,
            open_scratch(scratch),
            no_wraparound(tags),
        )

    return tag_spans
