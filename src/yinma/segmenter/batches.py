"""Long texts and many texts: cut without the GIL, then turned into strings."""

from itertools import pairwise
from typing import Any

import numpy as np

from yinma.arrays import Array, Ints, aligned_array, offsets_of_items
from yinma.segmenter.fast_path import SEARCH, words_of
from yinma.segmenter.inputs import check_text
from yinma.segmenter.predict import CompiledSegmenter, find_words
from yinma.segmenter.search import term_spans
from yinma.text.codepoints import Spans, batches, encode
from yinma.threads import map_in_order


def spans(model: CompiledSegmenter, codes: Array, offsets: Ints, search: bool) -> Spans:
    terms = aligned_array((len(codes) + 1,), np.int64, fill=None) if search else None
    bounds, word_offsets = find_words(model, codes, offsets, terms=terms)
    if terms is None:
        return Spans(bounds[:-1], bounds[1:], word_offsets)
    return term_spans(terms, bounds, word_offsets)


def cut_long(model: CompiledSegmenter, text: str, flags: int) -> list[Any]:
    """What `fast_path.short_cutter` gives, for a text of any length."""
    check_text("text", text)
    codes, offsets = encode([text])
    return words_of(codes, spans(model, codes, offsets, bool(flags & SEARCH)), flags)


def cut_many(model: CompiledSegmenter, texts: list[Any], threads: int | None) -> list[list[str]]:
    """Other threads find the next batches' words while this one makes the strings."""
    if set(map(type, texts)) - {str}:
        for place, text in enumerate(texts):
            check_text(f"texts[{place}]", text)

    def find(batch: list[str]) -> tuple[Array, Spans]:
        codes, offsets = encode(batch)
        return codes, spans(model, codes, offsets, search=False)

    parts = (texts[part] for part in batches(offsets_of_items(texts)))
    results: list[list[str]] = []
    for codes, found in map_in_order(find, parts, threads):
        words = words_of(codes, found)
        results += [words[first:stop] for first, stop in pairwise(found.offsets.tolist())]
    return results
