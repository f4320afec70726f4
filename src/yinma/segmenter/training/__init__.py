"""The way from sentences to a model's parts, by either method."""

from collections import Counter
from typing import Any, NamedTuple

from yinma.arrays import Array
from yinma.checks import whole_number
from yinma.errors import YinmaError, did_you_mean
from yinma.io.model_file import pack_strings
from yinma.segmenter.inputs import sentences_of
from yinma.segmenter.training.corpus import count_words
from yinma.segmenter.training.hmm import Counts, estimate
from yinma.segmenter.training.perceptron import learn
from yinma.segmenter.weights import Weights
from yinma.text.entries import WordList, Words, word_list
from yinma.text.lookup.trie import LABELS

_METHODS = ("perceptron", "counts")


class Trained(NamedTuple):
    weights: Weights
    vocabulary: Array  # the training words, packed
    metadata: dict[str, Any]


def train(
    sentences: object,
    method: str,
    context: int,
    lexicon: Words | None,
    seed: int,
    epochs: int | None,
    max_pairs: int,
) -> Trained:
    """See `Segmenter.train`."""
    if not isinstance(method, str) or method not in _METHODS:
        raise YinmaError(
            f'method is {method!r:.60}. Give "perceptron" or "counts".'
            + did_you_mean(method, _METHODS)
        )
    context = whole_number("context", context, least=1, most=2)
    seed = whole_number("seed", seed, least=0)
    epochs = None if epochs is None else whole_number("epochs", epochs, least=1)
    max_pairs = whole_number("max_pairs", max_pairs, least=0, most=LABELS)
    if method == "counts":
        return from_counts(Counts.of(sentences), context, lexicon)
    checked = sentences_of("sentences", sentences)
    vocabulary = count_words(checked)
    listed = _checked_inputs(vocabulary, lexicon)
    options = {"context": context, "seed": seed, "max_pairs": max_pairs}
    weights = learn(checked, vocabulary, listed, epochs=epochs, **options)
    return _trained(weights, vocabulary, len(checked), listed, method=method, **options)


def from_counts(counts: Counts, context: int, lexicon: Words | None) -> Trained:
    """See `Segmenter.from_counts`."""
    if not isinstance(counts, Counts):
        raise YinmaError(f"counts is {counts!r:.60}. Give what Segmenter.count returns.")
    context = whole_number("context", context, least=1, most=2)
    listed = _checked_inputs(counts.vocabulary, lexicon)
    weights = estimate(counts, context, listed)
    return _trained(
        weights, counts.vocabulary, counts.n_sentences, listed, method="counts", context=context
    )


def _checked_inputs(vocabulary: Counter[str], lexicon: Words | None) -> WordList:
    if not vocabulary:
        raise YinmaError("sentences is empty. Give at least one list with a word in it.")
    return word_list("lexicon", [] if lexicon is None else lexicon)


def _trained(
    weights: Weights, vocabulary: Counter[str], n_sentences: int, listed: WordList, **options: Any
) -> Trained:
    sizes = {
        "sentences": n_sentences,
        "words": vocabulary.total(),
        "distinct_words": len(vocabulary),
        "lexicon_entries": len(listed.words),
    }
    return Trained(weights, pack_strings(sorted(vocabulary)), options | sizes)
