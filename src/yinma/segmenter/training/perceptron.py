"""Training by perceptron, on the very features that the decoder will see."""

from collections import Counter
from itertools import pairwise

import numpy as np

from yinma import perceptron
from yinma.arrays import Array, Ints
from yinma.labeling.options import Options
from yinma.limits import check_table
from yinma.native.jit import kernel
from yinma.native.structs import no_wraparound
from yinma.perceptron import NATS_IN_A_MARGIN, quantize
from yinma.segmenter.alphabet import symbols_of
from yinma.segmenter.features import extract_features
from yinma.segmenter.predict import CompiledSegmenter, open_model, open_workspace
from yinma.segmenter.training.corpus import Corpus, count_words, label
from yinma.segmenter.training.lexicon import Lexicon
from yinma.segmenter.user_dictionary import UserDictionary
from yinma.segmenter.weights import (
    EDGE,
    LEGAL,
    N_PLACES,
    N_SHAPES,
    N_STATES,
    N_WORD_FEATURES,
    PAIR_STEP,
    ROW,
    QuantizedWeights,
    SegmenterTables,
    search_margin,
)
from yinma.segmenter.workspace import WINDOW, Workspace
from yinma.text.entries import WordList
from yinma.text.lookup.trie import LABELS, pair_keys

_N_FOLDS = 10
# A step has a character, a pair and a shape for each place in a row, and then three words.
_N_ROW_KINDS, _OWN_PLACE = 3, 1
_N_ROW_SLOTS = _N_ROW_KINDS * N_PLACES
_N_SLOTS = _N_ROW_SLOTS + 3
_MARGIN, _DROPOUT = 20, 0.1
USUAL_TEMPERATURE = _MARGIN / NATS_IN_A_MARGIN
# In going on from a model, pairs of characters learn most, since each concerns few words. Shapes
# and word classes concern all text, so they stay as they are, and little is forgotten.
_ADAPTING_UPDATES_A_NAT, _ADAPTING_MARGIN = 100, 250
_ADAPTING_RATES = {
    1: [8, 0, 0] * N_PLACES + [0] * 3,
    2: [1, 8, 0] * N_PLACES + [0] * 3,
}  # by context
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
    origin = extract_features(
        model.tables, model.user, work, no_wraparound(codes), 0, len(codes), first, stop
    )
    n_rows = 0
    for at in range(first, stop):
        if states[at] == EDGE:
            continue
        here = origin + at - first
        for place in range(N_PLACES):
            step, slot = here + 1 - place, _N_ROW_KINDS * place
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
    options: Options,
    max_pairs: int,
    initial: tuple[QuantizedWeights, float] | None,
) -> tuple[QuantizedWeights, float]:
    """The weights and their temperature, learned from nothing or from `initial` ones."""
    start = initial[0] if initial else None
    corpus = label(sentences)
    lexicon = Lexicon(symbols_of(corpus.codes), None, vocabulary, listed, start)
    ids = lexicon.ids_of(corpus.codes)
    known_pairs = start.lexicon().labelled_pairs() if start else np.zeros(0, np.int64)
    pairs, times = np.unique(pair_keys(ids[:-1], ids[1:]), return_counts=True)
    pairs = pairs[np.argsort(-times, kind="stable")]
    pairs = np.append(known_pairs, pairs[~np.isin(pairs, known_pairs)])
    pairs = pairs[: LABELS if options.context == 2 else 0]
    lexicon.build(pairs)

    n_rows = np.array([len(lexicon.alphabet) + 1, len(pairs) + 1, N_SHAPES])
    bases = np.cumsum([1, *(n_rows * N_PLACES), 3 * N_WORD_FEATURES])
    examples = _examples(sentences, corpus, lexicon, bases)
    if options.context == 1:
        is_neighbours = np.flatnonzero(np.arange(_N_ROW_SLOTS) // _N_ROW_KINDS != _OWN_PLACE)
        examples.features[:, is_neighbours] = 0
    usual_epochs = min(_MOST_EPOCHS, max(_EPOCHS, _FEWEST_STEPS // len(examples.gold)))
    score_per_update = initial[1] / _ADAPTING_UPDATES_A_NAT if initial else 0.0
    learned = perceptron.train(
        examples,
        initial=_unpacked(*initial, bases).scaled(1 / score_per_update) if initial else None,
        legal=LEGAL,
        learning_rates=np.array(_ADAPTING_RATES[options.context]) if initial else None,
        epochs=options.epochs or usual_epochs,
        margin=_ADAPTING_MARGIN if initial else _MARGIN,
        dropout=_DROPOUT,
        seed=options.seed,
        description="Training the segmenter",
    )
    # With every weight within a pair row's range, a step's fifteen cannot overflow an int16.
    scale = score_per_update or PAIR_STEP * perceptron.scale_for(learned.features)
    max_pairs += len(known_pairs)
    weights = _packed(learned.scaled(scale), bases, pairs, max_pairs, lexicon, unit=1 / scale)
    if start:  # its scale is kept, and calibrating it must not have changed its search terms
        weights = weights._replace(search_margin=start.search_margin)
    return weights, learned.temperature * scale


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
    model = CompiledSegmenter(
        tables=SegmenterTables(_blank_weights(lexicon)), user=UserDictionary.none()
    )
    n_rows = 0
    folds = np.linspace(0, len(sentences), _N_FOLDS + 1).astype(int)
    work = Workspace()
    addresses = model.address, work.address
    for first, stop in pairwise(np.unique(folds)):
        lexicon.classify(held_out=count_words(sentences[first:stop]))
        for at in range(sentence_starts[first], sentence_starts[stop], WINDOW):
            end = min(at + WINDOW, int(sentence_starts[stop]))
            n_rows += _extract(*addresses, codes, states, at, end, bases, features[n_rows:])
    opens_a_run = ~np.roll(in_text, 1)[in_text]
    offsets = np.append(np.flatnonzero(opens_a_run), len(gold))
    return perceptron.Examples(features, gold, offsets, int(bases[-1]), N_STATES)


def _blank_weights(lexicon: Lexicon) -> QuantizedWeights:
    """Enough of a model to find features with. It shares the lexicon's own entries."""
    no_rows = np.zeros((0, ROW), np.int16)
    return QuantizedWeights(
        character_rows=no_rows,
        pair_rows=no_rows.astype(np.int8),
        shape_rows=no_rows,
        word_rows=no_rows,
        transitions=np.zeros(LEGAL.shape, np.int32),
        soft_class=np.zeros(1, np.uint8),
        unit=np.ones(1),
        search_margin=np.zeros(1, np.int32),
        **lexicon.arrays(),
    )


def _packed(
    learned: perceptron.Weights,
    bases: Ints,
    pairs: Ints,
    max_pairs: int,
    lexicon: Lexicon,
    unit: float,
) -> QuantizedWeights:
    """Keep the `max_pairs` strongest pairs of characters, and round the weights."""
    _, characters, pair_rows, shapes, words, _ = np.split(learned.features, bases)
    pair_rows = pair_rows.reshape(-1, N_PLACES, N_STATES)
    kept = perceptron.strongest(pair_rows[1:], max_pairs)
    lexicon.build(pairs[kept])
    return QuantizedWeights(
        character_rows=quantize(characters.reshape(-1, ROW), 1, np.int16),
        pair_rows=quantize(pair_rows[np.append(0, kept + 1)].reshape(-1, ROW), 1 / PAIR_STEP),
        shape_rows=quantize(shapes.reshape(-1, ROW), 1, np.int16),
        word_rows=quantize(words, 1, np.int16),
        transitions=quantize(np.where(LEGAL, learned.transitions, 0), 1, np.int32),
        soft_class=np.array([lexicon.familiar_class()], np.uint8),
        unit=np.array([unit]),
        search_margin=search_margin(learned.temperature),
        **lexicon.arrays(),
    )


def _unpacked(weights: QuantizedWeights, temperature: float, bases: Ints) -> perceptron.Weights:
    """The inverse of `_packed`, with zeros for the characters and pairs that are new."""
    features = np.zeros((bases[-1], N_STATES), np.float32)
    pair_rows = weights.pair_rows * np.float32(PAIR_STEP)
    tables = weights.character_rows, pair_rows, weights.shape_rows, weights.word_rows
    for base, table in zip(bases[:-1], tables, strict=True):
        features[base : base + table.size // N_STATES] = table.reshape(-1, N_STATES)
    return perceptron.Weights(features, weights.transitions.astype(float), temperature)
