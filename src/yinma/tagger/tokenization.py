"""What turns raw text into words: a segmenter for Chinese, and rules for spaced scripts."""

from collections.abc import Mapping
from functools import cache
from typing import Protocol, Self

import numpy as np

from yinma.arrays import Array, Ints, offsets_of
from yinma.text.characters import IS_SPACE, accent_variants, fold, fold_codes, matching_table
from yinma.text.codepoints import Spans, decode, encode
from yinma.text.english import tokenizer as english
from yinma.text.entries import Words, entries_of


class Tokenizer(Protocol):
    """A `Segmenter` or an `EnglishTokenizer`."""

    @property
    def user_tags(self) -> Mapping[str, str]: ...
    def cut(self, text: str) -> list[str]: ...
    def spans(self, codes: Array, offsets: Ints) -> Spans: ...
    def _packed_spans(self, text: str) -> bytes | None: ...
    def with_words(self, words_or_path: Words) -> Self: ...


class EnglishTokenizer:
    """The English Web Treebank's rules. A user's `words`, with a tag or "", are one token each."""

    def __init__(self, words: Mapping[str, str] | None = None) -> None:
        self.words = dict(words or {})
        self.user_tags = {word: tag for word, tag in self.words.items() if tag}
        spellings = [*self.words, *accent_variants(list(self.words))]
        self._folded = {fold(word, matching_table()) for word in spellings}
        # For each first token of a word that the rules would split, the most tokens that follow.
        self._reach: dict[str, int] = {}
        for first, *rest in filter(None, map(english.split, self._folded)):
            if rest:
                self._reach[first] = max(len(rest), self._reach.get(first, 0))

    def with_words(self, words_or_path: Words) -> Self:
        merged = dict(self.words)
        for word, _, tag in entries_of("words_or_path", words_or_path):
            merged[word] = tag or merged.get(word, "")
        return type(self)(merged)

    def cut(self, text: str) -> list[str]:
        if not self._reach:
            return english.split(text)
        starts, ends, _ = self.spans(*encode([text]))
        return [text[start:end] for start, end in zip(starts, ends, strict=True)]

    def _packed_spans(self, text: str) -> bytes | None:
        return None if self._reach else english.packed_spans(text)

    def spans(self, codes: Array, offsets: Ints) -> Spans:
        spans = english.spans(codes, offsets)
        if not self._reach:
            return spans
        text = decode(fold_codes(codes, matching_table()))
        kept = np.ones(len(spans.starts), np.bool_)
        starts, ends = spans.starts.tolist(), spans.ends.tolist()
        stops = np.repeat(spans.offsets[1:], np.diff(spans.offsets)).tolist()
        for first, start in enumerate(starts):
            reach = self._reach.get(text[start : ends[first]], 0) if kept[first] else 0
            for last in range(min(first + reach, stops[first] - 1), first, -1):
                if text[start : ends[last]] in self._folded:
                    spans.ends[first], kept[first + 1 : last + 1] = ends[last], False
                    break
        return spans.only(kept)


def without_space(codes: Array, spans: Spans) -> Spans:
    """The spans that are not white space."""
    n_solid = offsets_of(~IS_SPACE[codes])
    return spans.only(n_solid[spans.ends] != n_solid[spans.starts])


@cache
def default_tokenizer(name: str) -> Tokenizer:
    """What a model's metadata calls "segmenter" or "tokenizer"."""
    if name == "tokenizer":
        return EnglishTokenizer()
    from yinma.segmenter import Segmenter

    return Segmenter.load("zh")
