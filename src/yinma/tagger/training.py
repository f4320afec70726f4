"""From a user's sentences and options to a model and its metadata."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from yinma.checks import whole_number
from yinma.errors import YinmaError, did_you_mean
from yinma.tagger.backend import Model
from yinma.tagger.corpus import Sentences, checked, numbered
from yinma.tagger.perceptron.model import LearnedModel
from yinma.tagger.serialization import METHODS
from yinma.tagger.tnt.counts import TagCounts
from yinma.tagger.tnt.model import CountedModel
from yinma.tagger.tokenization import has_han
from yinma.text.entries import Words

_LEAST_HAN_SHARE = 0.3  # of a corpus's words, for its raw text to go to the segmenter


def trained(
    sentences: Sentences,
    method: str,
    context: int,
    lexicon: Words | None,
    seed: int,
    epochs: int | None,
) -> tuple[Model, dict[str, Any]]:
    """See `Tagger.train`."""
    if not isinstance(method, str) or method not in METHODS:
        raise YinmaError(
            f"method is {method!r}.{did_you_mean(method, METHODS)} Give 'perceptron' or 'counts'."
        )
    context, seed = _checked_context(context), whole_number("seed", seed, least=0)
    if method == "counts":
        if lexicon is not None or epochs is not None:
            name = "epochs" if lexicon is None else "lexicon"
            raise YinmaError(f"{name} is for method='perceptron'. Use that, or leave {name} out.")
        return counted(TagCounts.of(sentences), context)
    from yinma.tagger.perceptron.training import train_perceptron

    epochs = None if epochs is None else whole_number("epochs", epochs, least=1)
    corpus = numbered(checked(sentences))
    parameters = train_perceptron(corpus, context, lexicon, seed, epochs)
    model = LearnedModel(corpus.tags, corpus.vocabulary, parameters)
    return model, {**_metadata(model, method, context, np.bincount(corpus.word_ids)), "seed": seed}


def counted(counts: TagCounts, context: int) -> tuple[Model, dict[str, Any]]:
    """See `Tagger.from_counts`."""
    if not isinstance(counts, TagCounts):
        raise YinmaError(f"counts is {counts!r:.60}. Give TagCounts.of(sentences).")
    context = _checked_context(context)
    tags, vocabulary, words, trigrams = counts.numbered()
    model = CountedModel(tags, vocabulary, words, trigrams, context)
    return model, _metadata(model, "counts", context, np.bincount(words[:, 0], words[:, 2]))


def _checked_context(context: int) -> int:
    return whole_number("context", context, least=1, most=2)


def _metadata(model: Model, method: str, context: int, counts: Iterable[int]) -> dict[str, Any]:
    """`counts` says how often each word of the vocabulary occurs."""
    n_words, n_han = 0, 0
    for word, count in zip(model.vocabulary, map(int, counts), strict=True):
        n_words += count
        n_han += count * has_han(word)
    return {
        "method": method,
        "context": context,
        "tags": list(model.tags),
        "splitter": "segmenter" if n_han > _LEAST_HAN_SHARE * n_words else "tokenizer",
        "training_words": n_words,
    }
