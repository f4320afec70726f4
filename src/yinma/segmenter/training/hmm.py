"""Training by counting: the textbook HMM, and one that also scores each character's neighbours.

With context 1 a state emits its character. With context 2 it then emits the character on each
side, given its own. Every estimate is smoothed as Witten and Bell do, so a pair that was never
seen scores what its two characters' rows say, and only seen pairs need rows of their own.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.perceptron.quantize import quantize
from yinma.segmenter.alphabet import symbols_of
from yinma.segmenter.inputs import Sentences, sentences_of
from yinma.segmenter.training.corpus import count_words, label
from yinma.segmenter.training.lexicon import N_LIST_CLASSES, Lexicon
from yinma.segmenter.weights import (
    EDGE,
    LEGAL,
    N_PLACES,
    N_SHAPES,
    N_STATES,
    N_WORD_CLASSES,
    N_WORD_FEATURES,
    PAIR_STEP,
    PER_NAT,
    ROW,
    B,
    E,
    M,
    QuantizedWeights,
    counted_temperature,
    search_margin,
)
from yinma.text.codepoints import N_CODE_POINTS
from yinma.text.entries import WordList
from yinma.text.lookup.trie import LABELS, SYMBOL_BITS, pair_keys

#: What a character gains, in nats, for having its place in a listed word; by context.
_LISTED_BONUS = {1: 2.5, 2: 1.5}
#: A user vouches for a word more than a list does. Few listed words share this, the top class.
_SOFT_CLASS, _SOFT_BONUS = N_WORD_CLASSES - 1, 4.0
_EVENT = (N_CODE_POINTS, N_CODE_POINTS, EDGE + 1, EDGE + 1)
# A row's places, relative to its step.
_BEFORE, _HERE, _AFTER = range(3)


@dataclass(frozen=True, eq=False)
class BigramCounts:
    """All that counting keeps of a text. The counts of its parts add up with `+`.

    An event is two neighbouring symbols and their two states, as one number.
    """

    events: Ints
    times: Ints
    vocabulary: Counter[str]
    n_sentences: int

    @classmethod
    def of(cls, sentences: Sentences) -> Self:
        """Count lists of words."""
        checked = sentences_of("sentences", sentences)
        codes, states, _ = label(checked)
        symbols = symbols_of(codes)
        events = np.ravel_multi_index((symbols[:-1], symbols[1:], states[:-1], states[1:]), _EVENT)
        in_text = (states[:-1] != EDGE) | (states[1:] != EDGE)
        distinct, times = np.unique(events[in_text], return_counts=True)
        return cls(distinct, times, count_words(checked), len(checked))

    def __add__(self, other: Self) -> Self:
        events, which = np.unique(np.concatenate([self.events, other.events]), return_inverse=True)
        times = np.bincount(which, np.concatenate([self.times, other.times])).astype(np.int64)
        vocabulary = self.vocabulary + other.vocabulary
        return type(self)(events, times, vocabulary, self.n_sentences + other.n_sentences)


def estimate(counts: BigramCounts, context: int, listed: WordList) -> QuantizedWeights:
    """Log probabilities, as tables."""
    firsts, seconds, first_states, second_states = np.unravel_index(counts.events, _EVENT)
    times = counts.times
    lexicon = Lexicon(firsts, times, counts.vocabulary, listed)
    n_ids = len(lexicon.alphabet) + 1
    firsts, seconds = lexicon.ids_of(firsts), lexicon.ids_of(seconds)

    transitions = _tally(first_states, second_states, times, EDGE + 1, EDGE + 1)
    transitions = np.where(LEGAL, transitions + 1, 0)
    # The end of a sentence says only that its last word is whole.
    transitions[:, :EDGE] /= transitions[:, :EDGE].sum(axis=1, keepdims=True)
    transitions[:, EDGE] = 1

    character_rows = np.zeros((n_ids, N_PLACES, N_STATES))
    character_rows[:, _HERE] = np.log(_by_state(_tally(firsts, first_states, times, n_ids)))
    pairs, pair_rows = np.zeros(0, np.int64), np.zeros((0, N_PLACES, N_STATES))
    if context == 2:
        pairs, which = np.unique(pair_keys(firsts, seconds), return_inverse=True)
        pair_rows = np.zeros((len(pairs), N_PLACES, N_STATES))
        left, right = np.divmod(pairs, 2**SYMBOL_BITS)
        for own, neighbour, states, pair_place, neighbours_place in (
            (left, right, first_states, _HERE, _BEFORE),
            (right, left, second_states, _AFTER, _AFTER),
        ):
            seen = _tally(which, states, times, len(pairs))
            unseen_share, general, gain = _neighbours(own, neighbour, seen, n_ids)
            character_rows[:, _HERE] += unseen_share
            character_rows[:, neighbours_place] += general
            pair_rows[:, pair_place] = gain
        commonest = np.argsort(-np.bincount(which, times), kind="stable")[:LABELS]
        pairs, pair_rows = pairs[commonest], pair_rows[commonest]
    lexicon.build(pairs)

    word_rows = np.zeros((3, N_WORD_FEATURES, N_STATES))
    is_listed = np.arange(N_WORD_FEATURES) % N_LIST_CLASSES > 0
    for rows, state in zip(word_rows, (B, M, E), strict=True):
        rows[is_listed, state] = _LISTED_BONUS[context]
        rows[_SOFT_CLASS::N_WORD_CLASSES, state] = _SOFT_BONUS
    pair_rows = np.concatenate([np.zeros((1, ROW)), pair_rows.reshape(-1, ROW)])
    return QuantizedWeights(
        character_rows=quantize(character_rows.reshape(-1, ROW), PER_NAT, np.int16),
        pair_rows=quantize(pair_rows, PER_NAT / PAIR_STEP),
        shape_rows=np.zeros((N_SHAPES, ROW), np.int16),
        word_rows=quantize(word_rows.reshape(-1, N_STATES), PER_NAT, np.int16),
        transitions=quantize(np.log(np.where(LEGAL, transitions, 1)), PER_NAT, np.int32),
        soft_class=np.array([_SOFT_CLASS], np.uint8),
        unit=np.array([1 / PER_NAT]),
        search_margin=search_margin(counted_temperature(context)),
        **lexicon.arrays(),
    )


def _tally(rows: Array, states: Array, times: Array, n_rows: int, width: int = N_STATES) -> Floats:
    """(n_rows, width) sums of `times`. Unless it is wide enough, `EDGE` is left out."""
    places = rows.astype(np.int64) * (EDGE + 1) + states
    sums = np.bincount(places, times, n_rows * (EDGE + 1)).astype(np.float64)
    return sums.reshape(-1, EDGE + 1)[:, :width]


def _by_state(seen: Floats) -> Floats:
    """(A, 4) counts as P(symbol | state), backed off to the symbol's share of the whole text."""
    overall = seen.sum(axis=1, keepdims=True) + 1
    n_kinds = np.count_nonzero(seen, axis=0) + 1
    shares: Floats = (seen + n_kinds * overall / overall.sum()) / (seen.sum(axis=0) + n_kinds)
    return shares


def _neighbours(own: Ints, neighbour: Ints, seen: Floats, n_ids: int) -> tuple[Floats, ...]:
    """log P(neighbour | own, state) in three terms, from the (P, 4) counts of P pairs.

    The terms are by own character, by neighbour, and by pair.
    """

    def summed(ids: Ints, values: Array) -> Floats:
        return np.column_stack([np.bincount(ids, column, n_ids) for column in values.T])

    general = _by_state(summed(neighbour, seen))
    reserve = np.maximum(summed(own, seen > 0), 1)
    unseen_share = reserve / (summed(own, seen) + reserve)
    gain = np.log1p(seen / (reserve[own] * general[neighbour]))
    return np.log(unseen_share), np.log(general), gain
