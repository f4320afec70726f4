"""The way from sentences to a model's parts, by either method."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array
from yinma.checks import short_repr, whole_number
from yinma.errors import YinmaError
from yinma.io.model_file import pack_strings, unpack_strings
from yinma.labeling.calibration import fit_temperature
from yinma.labeling.options import Options
from yinma.segmenter.inputs import Sentences, sentences_of
from yinma.segmenter.lattice import lattice_of
from yinma.segmenter.predict import CompiledSegmenter
from yinma.segmenter.training import hmm, perceptron
from yinma.segmenter.training.corpus import count_words, label
from yinma.segmenter.weights import EDGE, QuantizedWeights, counted_temperature
from yinma.text.entries import WordList, Words, word_list
from yinma.text.lookup.trie import LABELS

_MOST_CALIBRATION_SENTENCES = 5_000


class Trained(NamedTuple):
    """The parts of a `Segmenter`."""

    weights: QuantizedWeights
    vocabulary: Array  # the training words, packed
    metadata: dict[str, Any]
    temperature: float


def train(
    sentences: Sentences,
    options: Options,
    lexicon: Words | None,
    max_pairs: int,
    initial: Trained | None = None,
) -> Trained:
    """See `Segmenter.train`."""
    max_pairs = whole_number("max_pairs", max_pairs, least=0, most=LABELS)
    if options.method == "counts":
        return from_counts(hmm.BigramCounts.of(sentences), options, lexicon)
    checked = sentences_of("sentences", sentences)
    vocabulary = count_words(checked)
    listed = _checked_inputs(vocabulary, lexicon)
    start = None if initial is None else (initial.weights, initial.temperature)
    weights, temperature = perceptron.learn(checked, vocabulary, listed, options, max_pairs, start)
    metadata = (
        options.metadata() | {"max_pairs": max_pairs} | _sizes(vocabulary, len(checked), listed)
    )
    if initial is None:
        return Trained(weights, pack_strings(sorted(vocabulary)), metadata, temperature)
    known = sorted({*vocabulary, *unpack_strings(initial.vocabulary)})
    return Trained(weights, pack_strings(known), initial.metadata | metadata, temperature)


def from_counts(counts: hmm.BigramCounts, options: Options, lexicon: Words | None) -> Trained:
    """See `Segmenter.from_counts`."""
    if not isinstance(counts, hmm.BigramCounts):
        raise YinmaError(f"counts is {short_repr(counts)}", "Give what Segmenter.count returns.")
    listed = _checked_inputs(counts.vocabulary, lexicon)
    return Trained(
        hmm.estimate(counts, options.context, listed),
        pack_strings(sorted(counts.vocabulary)),
        options.metadata() | _sizes(counts.vocabulary, counts.n_sentences, listed),
        counted_temperature(options.context),
    )


def temperature_for(model: CompiledSegmenter, gold: list[list[str]], guess: float | None) -> float:
    """See `Segmenter.calibrated`."""
    codes, states, _ = label(gold[:: 1 + len(gold) // _MOST_CALIBRATION_SENTENCES])
    if np.all(states == EDGE):
        raise YinmaError("gold is empty", "Give at least one sentence with a word in it.")
    lattice, _ = lattice_of(model, codes)
    # White space is never in doubt, so it takes the label that the lattice gives it.
    states = np.where(states == EDGE, lattice.posterior().argmax(axis=1), states)
    return fit_temperature(lattice, states, guess or perceptron.USUAL_TEMPERATURE / lattice.unit)


def _checked_inputs(vocabulary: Counter[str], lexicon: Words | None) -> WordList:
    if not vocabulary:
        raise YinmaError("sentences is empty", "Give at least one list with a word in it.")
    return word_list("lexicon", [] if lexicon is None else lexicon)


def _sizes(vocabulary: Counter[str], n_sentences: int, listed: WordList) -> dict[str, int]:
    return {
        "sentences": n_sentences,
        "words": vocabulary.total(),
        "distinct_words": len(vocabulary),
        "lexicon_entries": len(listed.words),
    }
