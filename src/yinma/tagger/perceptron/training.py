"""Training a tagger with the perceptron: traits become features, and weights become rows."""

from typing import NamedTuple

import numpy as np

from yinma import perceptron
from yinma.arrays import Array, Ints
from yinma.tagger.corpus import Corpus
from yinma.tagger.perceptron.features import (
    N_TRAITS,
    PAIR_REACH,
    PAIRED,
    PAIRS,
    REACH,
    SPEAKERS,
    WINDOW,
)
from yinma.tagger.perceptron.model import Parameters
from yinma.tagger.perceptron.tag_dictionary import Described, describe_corpus
from yinma.tagger.sentences import SENTENCE_ENDS
from yinma.text.entries import Words
from yinma.text.lookup.hash_table import combine_all

_MARGIN, _DROPOUT = 60, 0.15
# A small corpus gains from more epochs, and can afford them.
_WORDS_TO_VISIT, _FEWEST_EPOCHS, _MOST_EPOCHS = 2_100_000, 10, 40
_JOINED_SHARE = 0.3
_LONGEST_SEQUENCE, _PIECE_WORDS = 1_000, 50
_WORDS_IN_CACHE = 4_000
_LEAST_PAIR_COUNT = 2
_LEAST_WEIGHT = 3  # a row with no weight this large, after rounding, is dropped


class _Block(NamedTuple):
    """Features that are numbered from `first` on, `len(positions)` of them for each key."""

    keys: Array
    positions: list[int]
    first: int


def train_perceptron(
    corpus: Corpus, context: int, lexicon: Words | None, seed: int, epochs: int | None
) -> Parameters:
    """Learn to tag from `context` words on each side."""
    described = describe_corpus(corpus, lexicon)
    offsets = _joined(corpus, np.random.default_rng(seed))
    features, trait_blocks, pair_blocks, n_features = _features(described, offsets, context)
    weights = perceptron.train(
        perceptron.Examples(features, corpus.tag_ids, offsets, n_features, len(corpus.tags)),
        epochs=epochs or min(max(_WORDS_TO_VISIT // len(features), _FEWEST_EPOCHS), _MOST_EPOCHS),
        margin=_MARGIN,
        dropout=_DROPOUT,
        seed=seed,
        description="Training the tagger",
    )
    scale = perceptron.scale_for(weights.features)
    rounded = perceptron.quantise(weights.features, scale)
    return Parameters(
        described.note_keys,
        described.note_values,
        *_rows(trait_blocks, rounded),
        *_rows(pair_blocks, rounded),
        *(np.rint(part * scale).astype(np.int32) for part in weights[1:]),
    )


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


def _features(
    described: Described, offsets: Ints, context: int
) -> tuple[Array, list[_Block], list[_Block], int]:
    """The (T, slots) feature ids, the blocks of traits and of pairs, and the number of ids."""
    # The words' rows with edges between the sentences, and each word's place among them.
    n_words = len(described.rows)
    places = np.arange(n_words) + REACH * np.repeat(np.arange(1, len(offsets)), np.diff(offsets))
    padded = np.zeros(n_words + REACH * len(offsets), np.int64)
    padded[places] = described.rows
    has_word = (padded[:-1] | padded[1:]) > 0  # two edges make no pair
    near = {shift: padded[places - shift] for shift in range(-context, context + 1)}

    slots, trait_blocks, pair_blocks, n_features = [], [], [], 1
    for column in range(N_TRAITS):
        keys, ids = np.unique(described.traits[:, column], return_inverse=True)
        shifts = [shift for shift in near if column in SPEAKERS[shift]]
        firsts = (n_features + ids * len(shifts)).astype(np.int32)
        slots += [firsts[near[shift]] + index for index, shift in enumerate(shifts)]
        trait_blocks.append(_Block(keys, [REACH + shift for shift in shifts], n_features))
        n_features += len(keys) * len(shifts)
    for (left, right), reach in zip(PAIRED[PAIRS], PAIR_REACH, strict=True):
        shifts = [shift for shift in reach if 1 - context <= shift <= context]
        gaps = combine_all(described.traits[padded[:-1], left], described.traits[padded[1:], right])
        keys, ids = np.unique(gaps, return_inverse=True)
        kept = np.bincount(ids[has_word], minlength=len(keys)) >= _LEAST_PAIR_COUNT
        firsts = (n_features + len(shifts) * (kept.cumsum() - 1)).astype(np.int32)
        for index, shift in enumerate(shifts):
            slots.append(((firsts + index) * kept)[ids[places - shift]])
        pair_blocks.append(_Block(keys[kept], [REACH + shift for shift in shifts], n_features))
        n_features += len(shifts) * int(kept.sum())
    features = np.empty((n_words, len(slots)), np.int32)
    for first in range(0, n_words, _WORDS_IN_CACHE):
        some = slice(first, first + _WORDS_IN_CACHE)
        features[some] = np.array([slot[some] for slot in slots]).T
    return features, trait_blocks, pair_blocks, n_features


def _rows(blocks: list[_Block], weights: Array) -> tuple[Array, Array]:
    """The keys that matter, and their (n, WINDOW, K) weights."""
    all_keys, all_rows = [], []
    for keys, positions, first in blocks:
        shape = len(keys), len(positions), weights.shape[1]
        learned = weights[first : first + len(keys) * len(positions)].reshape(shape)
        kept = np.abs(learned).max(axis=(1, 2)) >= _LEAST_WEIGHT
        rows = np.zeros((kept.sum(), WINDOW, weights.shape[1]), np.int8)
        rows[:, positions] = learned[kept]
        all_keys.append(keys[kept])
        all_rows.append(rows)
    return np.concatenate(all_keys), np.concatenate(all_rows)
