"""Training a tagger with the perceptron: features get ids, and their weights become rows."""

from typing import NamedTuple

import numpy as np

from yinma import perceptron
from yinma.arrays import Array, Ints
from yinma.labeling.options import Options
from yinma.limits import check_table
from yinma.native.jit import kernel
from yinma.tagger.corpus import Corpus
from yinma.tagger.long_lines import SENTENCE_ENDS
from yinma.tagger.perceptron.features import (
    CONTEXT_SIZE,
    FORM,
    N_TEMPLATES,
    PAIR_OFFSETS,
    PAIRED,
    PAIRS,
    TEMPLATES_BY_OFFSET,
    WINDOW,
    WORD,
    add_clause_contexts,
)
from yinma.tagger.perceptron.model import Parameters, WeightTable
from yinma.tagger.perceptron.tag_dictionary import CorpusFeatures, corpus_features
from yinma.text.entries import Words
from yinma.text.lookup.hash_table import combine_all, hash_table, look_up_all

_MARGIN, _DROPOUT = 60, 0.15
# In going on from a model, the features that name a word learn most. The others concern all
# text, so they move slowly, and little is forgotten.
_ADAPTING_UPDATES_A_NAT, _ADAPTING_MARGIN, _LEXICAL_RATE = 400, 800, 16
_NEW_TAG_COST_NATS = 4  # so that a new tag wins only where it has been taught to
_IS_LEXICAL = [
    *(template in (WORD, FORM) for template in range(N_TEMPLATES)),
    *(WORD in columns for columns in PAIRED[PAIRS]),
]
# A small corpus gains from more epochs, and can afford them.
_WORDS_TO_VISIT, _FEWEST_EPOCHS, _MOST_EPOCHS = 2_100_000, 10, 40
_JOINED_SHARE = 0.3
_LONGEST_SEQUENCE, _PIECE_WORDS = 1_000, 50
_WORDS_IN_CACHE = 4_000
_LEAST_PAIR_COUNT = 2
_LEAST_WEIGHT = 3  # a row with no weight this large, after rounding, is dropped


class _FeatureRange(NamedTuple):
    """One template's features. Each has an id for each of its `positions` in the window."""

    keys: Array
    positions: list[int]
    first_id: int

    def rows_in(self, weights: Array) -> Array:
        """A (keys, positions, K) view of the (ids, K) weights."""
        stop = self.first_id + len(self.keys) * len(self.positions)
        shape = len(self.keys), len(self.positions), weights.shape[1]
        return weights[self.first_id : stop].reshape(shape)


def train_perceptron(
    corpus: Corpus,
    options: Options,
    lexicon: Words | None,
    max_features: int,
    initial: tuple[Parameters, float] | None,
) -> tuple[Parameters, float]:
    """The parameters and their temperature, learned from nothing or from `initial` ones."""
    start = initial[0] if initial else None
    extracted = corpus_features(corpus, lexicon, start.dictionary if start else None)
    offsets = _joined(corpus, np.random.default_rng(options.seed))
    ids, ranges, n_ids = _numbered(
        extracted, offsets, options.context, 1 if start else _LEAST_PAIR_COUNT
    )
    examples = perceptron.Examples(ids, corpus.tag_ids, offsets, n_ids, len(corpus.tags))
    score_per_update = initial[1] / _ADAPTING_UPDATES_A_NAT if initial else 0.0
    usual_epochs = min(max(_WORDS_TO_VISIT // len(ids), _FEWEST_EPOCHS), _MOST_EPOCHS)
    rates = np.repeat(
        np.where(_IS_LEXICAL, _LEXICAL_RATE, 1), [len(each.positions) for each in ranges]
    )
    learned = perceptron.train(
        examples,
        initial=_unpacked(*initial, ranges, examples).scaled(1 / score_per_update)
        if initial
        else None,
        learning_rates=rates if initial else None,
        epochs=options.epochs or usual_epochs,
        margin=_ADAPTING_MARGIN if initial else _MARGIN,
        dropout=_DROPOUT,
        seed=options.seed,
        description="Training the tagger",
    )
    scale = score_per_update or perceptron.scale_for(learned.features)
    rounded = perceptron.quantize(learned.features, scale)
    words, pairs = _table(ranges[:N_TEMPLATES], rounded), _table(ranges[N_TEMPLATES:], rounded)
    if start:
        words = _merged(start.word_features, words, ranges)
        pairs = _merged(start.pair_features, pairs, ranges)
        max_features += len(start.word_features.keys) + len(start.pair_features.keys)
    if len(words.keys) + len(pairs.keys) > max_features:
        words, pairs = _strongest(words, pairs, max_features)
    transitions = perceptron.quantize(learned.transitions, scale, np.int32)
    return Parameters(extracted.dictionary, words, pairs, transitions), learned.temperature * scale


def with_new_tags(parameters: Parameters, temperature: float, parents: list[int]) -> Parameters:
    """Add a tag for each of `parents`, which begins as a less likely copy of that old tag.

    So a drug's name already behaves as a noun does, and only the words remain to be learned.
    """
    n_tags = len(parameters.transitions) - 1
    like = [*range(n_tags), *parents]
    transitions = parameters.transitions[np.ix_([*like, n_tags], [*like, n_tags])]
    transitions[:, n_tags:-1] -= round(_NEW_TAG_COST_NATS * temperature)
    words, pairs = (
        WeightTable(table.keys, table.weights.take(like, axis=2))
        for table in (parameters.word_features, parameters.pair_features)
    )
    return parameters._replace(word_features=words, pair_features=pairs, transitions=transitions)


def _joined(corpus: Corpus, random: np.random.Generator) -> Ints:
    """The corpus's offsets with some sentences run together, as they are in a line of raw text."""
    ends_sentence = np.array([word in SENTENCE_ENDS for word in corpus.vocabulary])
    inner = corpus.offsets[1:-1]
    joins = ends_sentence[corpus.word_ids[inner - 1]] & (random.random(len(inner)) < _JOINED_SHARE)
    offsets = np.delete(corpus.offsets, 1 + np.flatnonzero(joins))
    # The perceptron learns once a sequence, so a corpus without sentence breaks needs some.
    cuts = [
        np.arange(offsets[long], offsets[long + 1], _PIECE_WORDS)
        for long in np.flatnonzero(np.diff(offsets) > _LONGEST_SEQUENCE)
    ]
    return np.unique(np.concatenate([offsets, *cuts]))


@kernel
def _add_contexts(paired: Array, firsts: Ints, stops: Ints) -> None:
    for sentence in range(len(firsts)):
        add_clause_contexts(paired, firsts[sentence], stops[sentence])


def _numbered(
    extracted: CorpusFeatures, offsets: Ints, context: int, least_pair_count: int
) -> tuple[Array, list[_FeatureRange], int]:
    """The (T, slots) feature ids, each template's range of them, and the number of ids."""
    # The words' rows with edges between the sentences, and each word's place among them.
    n_words, n_edges = len(extracted.rows), CONTEXT_SIZE * np.arange(1, len(offsets))
    places = np.arange(n_words) + np.repeat(n_edges, np.diff(offsets))
    padded = np.zeros(n_words + CONTEXT_SIZE * len(offsets), np.int64)
    padded[places] = extracted.rows
    has_word = (padded[:-1] | padded[1:]) > 0  # two edges make no pair
    paired = np.ascontiguousarray(extracted.features[:, PAIRED]).take(padded, axis=0)
    _add_contexts(paired.ravel(), offsets[:-1] + n_edges, offsets[1:] + n_edges)

    # For each slot: the first id at each place, and which of the feature's ids the slot takes.
    slots: list[tuple[Array, int, int]] = []
    ranges: list[_FeatureRange] = []
    n_ids = 1

    def add_template(keys: Array, key_at: Ints, shifts: list[int]) -> None:
        """`key_at` is each place's index in `keys`, or -1."""
        nonlocal n_ids
        first_ids = np.where(key_at < 0, -WINDOW, n_ids + key_at * len(shifts)).astype(np.int32)
        slots.extend((first_ids, shift, index) for index, shift in enumerate(shifts))
        ranges.append(_FeatureRange(keys, [CONTEXT_SIZE + shift for shift in shifts], n_ids))
        n_ids += len(keys) * len(shifts)

    for template in range(N_TEMPLATES):
        keys, key_of_row = np.unique(extracted.features[:, template], return_inverse=True)
        shifts = [s for s in range(-context, context + 1) if template in TEMPLATES_BY_OFFSET[s]]
        add_template(keys, key_of_row[padded], shifts)
    for (left, right), all_shifts in zip(PAIRS, PAIR_OFFSETS, strict=True):
        pair_at = combine_all(paired[:-1, left], paired[1:, right])
        keys, counts = np.unique(pair_at[has_word], return_counts=True)
        keys = keys[counts >= least_pair_count]
        shifts = [shift for shift in all_shifts if 1 - context <= shift <= context]
        add_template(keys, look_up_all(hash_table(keys), pair_at) - 1, shifts)

    check_table("The features", 4 * n_words * len(slots), "Train on less text.")
    ids = np.empty((n_words, len(slots)), np.int32)
    for first in range(0, n_words, _WORDS_IN_CACHE):
        some = places[first : first + _WORDS_IN_CACHE]
        block = np.array([first_ids[some - shift] + index for first_ids, shift, index in slots])
        ids[first : first + _WORDS_IN_CACHE] = block.clip(0).T
    return ids, ranges, n_ids


def _table(ranges: list[_FeatureRange], weights: Array) -> WeightTable:
    """The features that matter, with their weights."""
    all_keys, all_rows = [], []
    for each in ranges:
        learned = each.rows_in(weights)
        kept = np.abs(learned).max(axis=(1, 2)) >= _LEAST_WEIGHT
        rows = np.zeros((kept.sum(), WINDOW, weights.shape[1]), np.int8)
        rows[:, each.positions] = learned[kept]
        all_keys.append(each.keys[kept])
        all_rows.append(rows)
    return WeightTable(np.concatenate(all_keys), np.concatenate(all_rows))


def _strongest(
    words: WeightTable, pairs: WeightTable, keep: int
) -> tuple[WeightTable, WeightTable]:
    kept = perceptron.strongest(np.vstack([words.weights, pairs.weights], dtype=np.int16), keep)
    of_words, of_pairs = (
        kept[kept < len(words.keys)],
        kept[kept >= len(words.keys)] - len(words.keys),
    )
    return (
        WeightTable(words.keys[of_words], words.weights[of_words]),
        WeightTable(pairs.keys[of_pairs], pairs.weights[of_pairs]),
    )


def _unpacked(
    parameters: Parameters,
    temperature: float,
    ranges: list[_FeatureRange],
    examples: perceptron.Examples,
) -> perceptron.Weights:
    """A model's weights for the ids of a new corpus, with zeros for its new features."""
    weights = np.zeros((examples.n_features, examples.n_states), np.float32)
    for table, its_ranges in (
        (parameters.word_features, ranges[:N_TEMPLATES]),
        (parameters.pair_features, ranges[N_TEMPLATES:]),
    ):
        index = hash_table(table.keys)
        for each in its_ranges:
            rows = look_up_all(index, each.keys) - 1
            known = table.weights[rows[rows >= 0]][:, each.positions]
            each.rows_in(weights)[rows >= 0] = known
    return perceptron.Weights(weights, parameters.transitions.astype(float), temperature)


def _merged(old: WeightTable, new: WeightTable, ranges: list[_FeatureRange]) -> WeightTable:
    """`new`, and the features of `old` that training did not meet."""
    untouched = ~np.isin(old.keys, np.concatenate([each.keys for each in ranges]))
    weights = np.vstack([old.weights[untouched], new.weights])
    return WeightTable(np.append(old.keys[untouched], new.keys), weights)
