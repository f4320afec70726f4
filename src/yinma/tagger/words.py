"""Tagging words of any kind and number: the long way, which checks and explains."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints, offsets_of_items
from yinma.checks import as_ordered_list
from yinma.errors import YinmaError
from yinma.tagger.backend import Model
from yinma.tagger.corpus import Tagged
from yinma.tagger.perceptron.fast_path import BATCH_WORDS
from yinma.tagger.sentences import pieces
from yinma.text.codepoints import Spans, batches, encode


def word_sequence(given: Any, name: str) -> list[Any]:
    """The words that were given in place of a text, as a list."""
    return as_ordered_list(name, given, "a str, or a list of words")


def checked_words(given: Any, name: str) -> list[str]:
    """The words, without those that are white space."""
    words = word_sequence(given, name)
    if set(map(type, words)) - {str} or not all(words):
        for place, word in enumerate(words):
            if not isinstance(word, str) or not word:
                raise YinmaError(
                    f"{name}[{place}] is {word!r:.60}, not a word. Give each word as a str that "
                    "is not empty; `tag_many` takes several sentences."
                )
    return list(filter(str.strip, words))


def tag_spans(model: Model, codes: Array, spans: Spans) -> Ints:
    """The label of each word, in lines of any length."""
    offsets, labels = pieces(codes, spans), np.empty(len(spans.starts), np.int64)
    for batch in batches(offsets, BATCH_WORDS):
        part = offsets[batch.start : batch.stop + 1]
        words = slice(part[0], part[-1])
        found = Spans(spans.starts[words], spans.ends[words], part - part[0])
        labels[words] = model.tag_spans(codes, found)
    return labels


def tag_words(model: Model, labels: Sequence[str], sentences: list[list[str]]) -> list[Tagged]:
    """Tag checked words."""
    words, offsets = list(chain.from_iterable(sentences)), offsets_of_items(sentences)
    codes, ends = encode(words)
    ids = tag_spans(model, codes, Spans(ends[:-1], ends[1:], offsets))
    tagged = list(zip(words, map(labels.__getitem__, ids.tolist()), strict=True))
    return [tagged[first:last] for first, last in pairwise(offsets.tolist())]
