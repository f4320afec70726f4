"""Training by perceptron, on the very features that the decoder will see."""

from collections import Counter
from itertools import pairwise

import numpy as np

from yinma import perceptron
from yinma.arrays import Array, Ints
from yinma.limits import check_table
from yinma.native.jit import kernel
from yinma.native.structs import no_wraparound
from yinma.segmenter.alphabet import symbols_of
from yinma.segmenter.features import describe
from yinma.segmenter.predict import Model, open_model, open_workspace
from yinma.segmenter.training.corpus import Corpus, count_words, label
from yinma.segmenter.training.lexicon import Lexicon
from yinma.segmenter.user_dictionary import UserWords
from yinma.segmenter.weights import (
    EDGE,
    LEGAL,
    N_PLACES,
    N_SHAPES,
    N_STATES,
    N_WORD_FEATURES,
    PAIR_STEP,
    ROW,
    Tables,
    Weights,
)
from yinma.segmenter.workspace import WINDOW, Workspace
from yinma.text.entries import WordList
from yinma.text.lookup.trie import LABELS, pair_keys

_N_FOLDS = 10
_N_SLOTS = 3 * N_PLACES + 3
_MARGIN = 20
_DROPOUT = 0.1
_EPOCHS = 15
_FEWEST_STEPS = 200_000  # a small corpus gets more epochs, so that its margins are reached
_MOST_EPOCHS = 100


@kernel
def _extract(
    model_address: int,
    work_address: int,
    codes: Array,
    states: Array,
    first: int,
    stop: int,
    bases: Ints,
    features: Array,
) -> int:
    """Write a row of feature ids for each character but white space, and return how many."""
    model, work = open_model(model_address), open_workspace(work_address)
    origin = describe(
        model.tables, model.user, work, no_wraparound(codes), 0, len(codes), first, stop
    )
    n_rows = 0
    for at in range(first, stop):
        if states[at] == EDGE:
            continue
        here = origin + at - first
        for place in range(N_PLACES):
            step, slot = here + 1 - place, 3 * place
            pair = bases[1] + work.pairs[step] * N_PLACES + place
            features[n_rows, slot] = bases[0] + work.ids[step] * N_PLACES + place
            features[n_rows, slot + 1] = pair if work.pairs[step] else 0
            features[n_rows, slot + 2] = bases[2] + work.shapes[step] * N_PLACES + place
        features[n_rows, -3] = bases[3] + work.beginning[here]
        features[n_rows, -2] = bases[3] + N_WORD_FEATURES + work.passing[here]
        features[n_rows, -1] = bases[3] + 2 * N_WORD_FEATURES + work.ending[here]
        n_rows += 1
    return n_rows


def learn(
    sentences: list[list[str]],
    vocabulary: Counter[str],
    listed: WordList,
    *,
    context: int,
    seed: int,
    epochs: int | None,
    max_pairs: int,
) -> Weights:
    """Train, keep the `max_pairs` strongest pairs of characters, and round the weights."""
    corpus = label(sentences)
    lexicon = Lexicon(symbols_of(corpus.codes), None, vocabulary, listed)
    ids = lexicon.ids_of(corpus.codes)
    pairs, times = np.unique(pair_keys(ids[:-1], ids[1:]), return_counts=True)
    pairs = pairs[np.argsort(-times, kind="stable")[: LABELS if context == 2 else 0]]
    lexicon.build(pairs)

    n_rows = np.array([len(lexicon.alphabet) + 1, len(pairs) + 1, N_SHAPES])
    bases = np.cumsum([1, *(n_rows * N_PLACES), 3 * N_WORD_FEATURES])
    examples = _examples(sentences, corpus, lexicon, bases)
    if context == 1:
        # Only the rows' second place is their own character's.
        examples.features[:, :3] = examples.features[:, 6:12] = 0
    forbidden = ~LEGAL
    learnt = perceptron.train(
        examples,
        forbidden=perceptron.Forbidden(
            forbidden[EDGE, :EDGE], forbidden[:EDGE, :EDGE], forbidden[:EDGE, EDGE]
        ),
        epochs=epochs or min(_MOST_EPOCHS, max(_EPOCHS, _FEWEST_STEPS // len(examples.gold))),
        margin=_MARGIN,
        dropout=_DROPOUT,
        seed=seed,
        description="Training the segmenter",
    )
    return _compact(learnt, bases, pairs, max_pairs, lexicon)


def _examples(
    sentences: list[list[str]],
    corpus: Corpus,
    lexicon: Lexicon,
    bases: Ints,
) -> perceptron.Examples:
    """Each tenth of the text sees a lexicon without its own words, or it would trust it blindly."""
    codes, states, sentence_starts = corpus
    in_text = states != EDGE
    gold = states[in_text]
    check_table("The features", 4 * _N_SLOTS * len(gold), "Train on less text.")
    features = np.empty((len(gold), _N_SLOTS), np.int32)
    model = Model(Tables(_blank_weights(lexicon)), UserWords.none())
    n_rows = 0
    folds = np.linspace(0, len(sentences), _N_FOLDS + 1).astype(int)
    with Workspace.borrow() as work:
        addresses = model.address, work.address
        for first, stop in pairwise(np.unique(folds)):
            lexicon.classify(held_out=count_words(sentences[first:stop]))
            for at in range(sentence_starts[first], sentence_starts[stop], WINDOW):
                end = min(at + WINDOW, int(sentence_starts[stop]))
                n_rows += _extract(*addresses, codes, states, at, end, bases, features[n_rows:])
    opens_a_run = ~np.roll(in_text, 1)[in_text]
    offsets = np.append(np.flatnonzero(opens_a_run), len(gold))
    return perceptron.Examples(features, gold, offsets, int(bases[-1]), N_STATES)


def _blank_weights(lexicon: Lexicon) -> Weights:
    """Enough of a model to find features with. It shares the lexicon's own entries."""
    no_rows = np.zeros((0, ROW), np.int16)
    return Weights(
        character_rows=no_rows,
        pair_rows=no_rows.astype(np.int8),
        shape_rows=no_rows,
        word_rows=no_rows,
        moves=np.zeros(LEGAL.shape, np.int32),
        soft_class=np.zeros(1, np.uint8),
        unit=np.ones(1),
        **lexicon.arrays(),
    )


def _compact(
    learnt: perceptron.Weights,
    bases: Ints,
    pairs: Ints,
    max_pairs: int,
    lexicon: Lexicon,
) -> Weights:
    _, characters, pair_rows, shapes, words, _ = np.split(learnt.features, bases)
    # With every weight within a pair row's range, a step's fifteen cannot overflow an int16.
    scale = perceptron.scale_for(learnt.features)
    fine = scale * PAIR_STEP
    pair_rows = pair_rows.reshape(-1, N_PLACES, N_STATES)
    kept = perceptron.strongest(pair_rows[1:], max_pairs)
    lexicon.build(pairs[kept])
    moves = np.zeros(LEGAL.shape)
    moves[EDGE, :EDGE], moves[:EDGE, :EDGE], moves[:EDGE, EDGE] = learnt[1:]
    return Weights(
        character_rows=perceptron.quantise(characters.reshape(-1, ROW), fine, np.int16),
        pair_rows=perceptron.quantise(pair_rows[np.append(0, kept + 1)].reshape(-1, ROW), scale),
        shape_rows=perceptron.quantise(shapes.reshape(-1, ROW), fine, np.int16),
        word_rows=perceptron.quantise(words, fine, np.int16),
        moves=perceptron.quantise(np.where(LEGAL, moves, 0), fine, np.int32),
        soft_class=np.array([lexicon.familiar_class()], np.uint8),
        unit=np.array([1 / fine]),
        **lexicon.arrays(),
    )
