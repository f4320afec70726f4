"""What turns raw text into words: a segmenter for Chinese, and rules for spaced scripts."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from yinma.arrays import Array, Ints
from yinma.io.model_file import Saved, pack_strings
from yinma.text.characters import fold, fold_codes
from yinma.text.codepoints import IS_SPACE, Spans, decode, encode
from yinma.text.english import tokenizer as english
from yinma.text.entries import Words, entries_of

if TYPE_CHECKING:
    from yinma.segmenter import Segmenter

Splitter: TypeAlias = "Segmenter | Tokenizer"

_HAN = re.compile("[〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_EMBEDDED = "segmenter."


def has_han(text: str) -> bool:
    """Whether there is a Chinese character in `text`."""
    return not text.isascii() and _HAN.search(text) is not None


class Tokenizer:
    """The treebank's rules, with the face of a `Segmenter`. A user's words are one token each."""

    def __init__(self, words: Mapping[str, str] | None = None) -> None:
        self.words = dict(words or {})
        self.user_tags = {word: tag for word, tag in self.words.items() if tag}
        self._folded = set(map(fold, self.words))
        # For each first token of a word that the rules would split, the most tokens that follow.
        self._reach: dict[str, int] = {}
        for first, *rest in filter(None, map(english.split, self._folded)):
            if rest:
                self._reach[first] = max(len(rest), self._reach.get(first, 0))

    def with_words(self, words: Words) -> "Tokenizer":
        merged = dict(self.words)
        for word, _, tag in entries_of("words_or_path", words):
            merged[word] = tag or merged.get(word, "")
        return Tokenizer(merged)

    def cut(self, text: str) -> list[str]:
        if not self._reach:
            return english.split(text)
        starts, ends, _ = self.spans(*encode([text]))
        return [text[start:end] for start, end in zip(starts, ends, strict=True)]

    def spans(self, codes: Array, offsets: Ints) -> Spans:
        spans = english.spans(codes, offsets)
        if not self._reach:
            return spans
        text, kept = decode(fold_codes(codes)), np.ones(len(spans.starts), np.bool_)
        starts, ends = spans.starts.tolist(), spans.ends.tolist()
        stops = np.repeat(spans.offsets[1:], np.diff(spans.offsets)).tolist()
        for first, start in enumerate(starts):
            reach = self._reach.get(text[start : ends[first]], 0) if kept[first] else 0
            for last in range(min(first + reach, stops[first] - 1), first, -1):
                if text[start : ends[last]] in self._folded:
                    spans.ends[first], kept[first + 1 : last + 1] = ends[last], False
                    break
        return _only(spans, kept)


def without_space(codes: Array, spans: Spans) -> Spans:
    """The spans that are not white space."""
    n_solid = np.append(0, np.cumsum(~IS_SPACE[codes], dtype=np.int32))
    return _only(spans, n_solid[spans.ends] != n_solid[spans.starts])


def _only(spans: Spans, kept: Array) -> Spans:
    return Spans(spans.starts[kept], spans.ends[kept], np.append(0, kept.cumsum())[spans.offsets])


@cache
def default_splitter(name: str) -> Splitter:
    """What a model's metadata calls "segmenter" or "tokenizer"."""
    if name == "tokenizer":
        return Tokenizer()
    from yinma.segmenter import Segmenter

    return Segmenter.load("zh")


def splitter_contents(splitter: "Splitter | None") -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and metadata that keep a user's splitter in a tagger's file."""
    if splitter is None:
        return {}, {}
    if isinstance(splitter, Tokenizer):
        words, tags = pack_strings(splitter.words), pack_strings(splitter.words.values())
        return {"user_words": words, "user_tags": tags}, {}
    arrays, metadata = splitter.contents()
    return {_EMBEDDED + name: array for name, array in arrays.items()}, {"segmenter": metadata}


def saved_splitter(saved: Saved) -> "Splitter | None":
    """The inverse of `splitter_contents`."""
    if "user_words" in saved.arrays:
        words, tags = saved.strings("user_words"), saved.strings("user_tags")
        if len(words) != len(tags):
            raise saved.damaged("its user words and their tags differ in number")
        return Tokenizer(dict(zip(words, tags, strict=True)))
    if "segmenter" not in saved.metadata:
        return None
    from yinma.segmenter import Segmenter

    if not isinstance(metadata := saved.metadata["segmenter"], dict):
        raise saved.damaged("its segmenter has no metadata")
    names = [name for name in saved.arrays if name.startswith(_EMBEDDED)]
    arrays = {name.removeprefix(_EMBEDDED): saved.arrays[name] for name in names}
    return Segmenter.from_saved(replace(saved, kind="segmenter", arrays=arrays, metadata=metadata))
