"""What a `Tagger` asks of the model behind it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from itertools import chain
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, offsets_of_items
from yinma.labeling.interning import Interned
from yinma.labeling.lattice import Lattice
from yinma.lattice import Chain
from yinma.tagger.corpus import Tagged, checked_words
from yinma.tagger.long_lines import pieces
from yinma.tagger.tokenization import Tokenizer
from yinma.tagger.user_tags import ForcedTags
from yinma.text.codepoints import Spans, batches, encode

#: The words that a thread takes at a time.
BATCH_WORDS = 8_192


class TaggerBackend(ABC):
    """A trained model of `tags`, the most open class first, with the tags that a user forces."""

    chain: Chain
    states: Sequence[str]
    tag_of_state: Ints

    def __init__(self, tags: Sequence[str], vocabulary: list[str]) -> None:
        self.tags, self.vocabulary = tuple(tags), vocabulary
        self.forced = ForcedTags({}, tags, vocabulary)
        self.interned = Interned(self.tags)

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """What a file needs to rebuild the model, beside the tags and the vocabulary."""

    @abstractmethod
    def decode(self, codes: Array, spans: Spans) -> Ints:
        """Each word's place in `forced.labels`, in sentences of at most `MAX_WORDS`."""

    @abstractmethod
    def scores(self, codes: Array, spans: Spans) -> Floats:
        """The (words, states) scores that `decode` finds its paths in."""

    def with_forced_tags(self, forced: ForcedTags) -> Self:
        """A copy that gives a user's words their tags."""
        other = copy(self)
        other.forced, other.interned = forced, Interned(forced.labels)
        return other

    def tag_spans(self, codes: Array, spans: Spans) -> Ints:
        """`decode`, for lines of any length and number."""
        offsets, labels = pieces(codes, spans), np.empty(len(spans.starts), np.int64)
        for batch in batches(offsets, BATCH_WORDS):
            part = offsets[batch.start : batch.stop + 1]
            words = slice(part[0], part[-1])
            found = Spans(spans.starts[words], spans.ends[words], part - part[0])
            labels[words] = self.decode(codes, found)
        return labels

    def tag_text(self, text: str, tokenizer: Tokenizer) -> Tagged:
        return self.tag_lists([tokenizer.cut(text)], None, False)[0]

    def tag_lists(self, given: list[Any], first: int | None, release_gil: bool) -> list[Tagged]:
        """Tag a user's lists of words. Errors number them from `first`, or None if there is one."""
        sentences = [
            checked_words(words, "text_or_words" if first is None else f"texts[{number}]")
            for number, words in enumerate(given, first or 0)
        ]
        codes, spans = _as_spans(sentences)
        return self.interned.sentences(codes, spans, self.tag_spans(codes, spans))

    def is_forced(self, words: list[str]) -> Array:
        """Whether each word has a tag from the user."""
        return self.forced.of_spans(*_as_spans([words])) >= 0

    def lattice(self, sentences: list[list[str]]) -> Lattice:
        """The lattice of checked words, in the pieces that `tag_spans` decodes."""
        codes, spans = _as_spans(sentences)
        spans = spans._replace(offsets=pieces(codes, spans))
        scores = self.scores(codes, spans)
        return Lattice(self.chain, scores, self.states, self.tag_of_state, spans.offsets)


def _as_spans(sentences: list[list[str]]) -> tuple[Array, Spans]:
    codes, bounds = encode(chain.from_iterable(sentences))
    return codes, Spans(bounds[:-1], bounds[1:], offsets_of_items(sentences))
