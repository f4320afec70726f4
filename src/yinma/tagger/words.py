"""Tagging words of any kind and number: the long way, which checks and explains."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from yinma.errors import YinmaError
from yinma.native.arrays import Array, Ints, plain
from yinma.tagger.corpus import NOT_A_LIST, Tagged, bounds
from yinma.tagger.lists import BATCH_WORDS
from yinma.tagger.model import Model
from yinma.tagger.sentences import batches, pieces
from yinma.text.codes import N_CODE_POINTS, Spans, encode


def listed(given: Any, name: str) -> list[Any]:
    """A list of the words that were given in place of a text."""
    if isinstance(given, NOT_A_LIST) or not isinstance(given, Iterable):
        raise YinmaError(f"{name} is {given!r:.60}. Give a str, or a list of words.")
    try:
        return list(given)
    except TypeError:  # an array without axes
        raise YinmaError(f"{name} is {given!r:.60}. Give a list.") from None


def checked_words(given: Any, name: str) -> list[str]:
    """The words, without those that are white space."""
    words = listed(given, name)
    if set(map(type, words)) - {str} or not all(words):
        for place, word in enumerate(words):
            if not isinstance(word, str) or not word:
                raise YinmaError(
                    f"{name}[{place}] is {word!r:.60}, not a word. Give each word as a str that "
                    "is not empty; `tag_many` takes several sentences."
                )
    return list(filter(str.strip, words))


def checked_texts(codes: Array, offsets: Ints) -> tuple[Array, Ints]:
    """Code points and the bounds of texts, if a kernel can trust them."""
    are_arrays = isinstance(codes, np.ndarray) and isinstance(offsets, np.ndarray)
    if not (are_arrays and codes.dtype == np.uint32 and offsets.dtype.kind in "iu"):
        raise YinmaError("Give codes as uint32 and offsets as int64, as text.codes.encode does.")
    if codes.ndim != 1 or codes.max(initial=0) >= N_CODE_POINTS:
        raise YinmaError("codes is not a flat array of code points. Make it with encode.")
    codes, offsets = plain(codes, np.uint32), plain(offsets, np.int64)
    if (
        offsets.ndim != 1
        or not len(offsets)
        or min(np.diff([0, *offsets[[0, -1]], len(codes)])) < 0
    ):
        raise YinmaError(f"offsets lies outside the {len(codes):,} codes. Make it with encode.")
    if np.any(np.diff(offsets) < 0):
        raise YinmaError("offsets falls. Give the texts in order.")
    return codes, offsets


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
    words, offsets = list(chain.from_iterable(sentences)), bounds(sentences)
    codes, ends = encode(words)
    ids = tag_spans(model, codes, Spans(ends[:-1], ends[1:], offsets))
    tagged = list(zip(words, map(labels.__getitem__, ids.tolist()), strict=True))
    return [tagged[first:last] for first, last in pairwise(offsets.tolist())]
