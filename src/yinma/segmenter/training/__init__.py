"""The way from sentences to a model's parts, by either method."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array, Floats
from yinma.checks import short_repr, whole_number
from yinma.errors import YinmaError
from yinma.io.model_file import pack_strings, unpack_strings
from yinma.labeling.calibration import Calibration, calibrate
from yinma.labeling.options import Options
from yinma.segmenter.inputs import Sentences, sentences_of
from yinma.segmenter.lattice import forced_words, lattice_of, word_probabilities
from yinma.segmenter.predict import CompiledSegmenter
from yinma.segmenter.training import hmm, perceptron
from yinma.segmenter.training.corpus import count_words
from yinma.segmenter.weights import QuantizedWeights, counted_temperature
from yinma.text.characters import IS_SPACE
from yinma.text.codepoints import encode
from yinma.text.entries import WordList, Words, word_list
from yinma.text.lookup.trie import LABELS

_MOST_CALIBRATION_SENTENCES = 5_000


class Trained(NamedTuple):
    """The parts of a `Segmenter`."""

    weights: QuantizedWeights
    vocabulary: Array  # the training words, packed
    metadata: dict[str, Any]
    calibration: Calibration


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
    start = None if initial is None else (initial.weights, initial.calibration.temperature)
    weights, temperature = perceptron.learn(checked, vocabulary, listed, options, max_pairs, start)
    metadata = (
        options.metadata() | {"max_pairs": max_pairs} | _sizes(vocabulary, len(checked), listed)
    )
    if initial is None:
        return Trained(
            weights, pack_strings(sorted(vocabulary)), metadata, Calibration(temperature)
        )
    known = sorted({*vocabulary, *unpack_strings(initial.vocabulary)})
    return Trained(
        weights, pack_strings(known), initial.metadata | metadata, Calibration(temperature)
    )


def from_counts(counts: hmm.BigramCounts, options: Options, lexicon: Words | None) -> Trained:
    """See `Segmenter.from_counts`."""
    if not isinstance(counts, hmm.BigramCounts):
        raise YinmaError(f"counts is {short_repr(counts)}", "Give what Segmenter.count returns.")
    listed = _checked_inputs(counts.vocabulary, lexicon)
    return Trained(
        hmm.estimate(counts, options.context, listed),
        pack_strings(sorted(counts.vocabulary)),
        options.metadata() | _sizes(counts.vocabulary, counts.n_sentences, listed),
        Calibration(counted_temperature(options.context)),
    )


def calibration_for(
    model: CompiledSegmenter, gold: list[list[str]], known: Calibration | None
) -> Calibration:
    """See `Segmenter.calibrated`."""
    sample = gold[:: 1 + len(gold) // _MOST_CALIBRATION_SENTENCES]
    codes, offsets = encode(word for sentence in sample for word in [*sentence, "\n"])
    if IS_SPACE[codes].all():
        raise YinmaError("gold is empty", "Give at least one sentence with a word in it.")
    lattice, bounds = lattice_of(model, codes)
    places = np.searchsorted(offsets := np.unique(offsets), bounds)
    is_bound = offsets[places] == bounds
    is_right = is_bound[:-1] & is_bound[1:] & (np.diff(places) == 1)
    is_open = ~forced_words(lattice, bounds)

    def judge(temperature: float) -> tuple[Floats, Array]:
        probabilities = word_probabilities(lattice.at_temperature(temperature), bounds)
        return probabilities[is_open], is_right[is_open]

    guess = known.temperature if known else perceptron.USUAL_TEMPERATURE / lattice.unit
    return calibrate(judge, guess, with_ceiling=True)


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
