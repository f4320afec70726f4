"""The tags of a user's words, in the terms of a model's tag set, and as kernels look them up."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import inline, kernel
from yinma.native.structs import Struct, field, struct_from_address
from yinma.text.characters import accent_variants, matching_table
from yinma.text.codepoints import Spans
from yinma.text.lookup.hash_table import hash_table, look_up, string_key, string_keys
from yinma.text.tagsets import UNIVERSAL_OF_JIEBA


class ForcedTags(Struct):
    """`labels` are the model's `tags`, followed by those that the user's words add.

    A tag that the model has is kept. One of jieba's becomes its Universal POS tag, if the model
    uses those. Any other is the user's own, and comes out as it was written.

    Case is ignored unless it can tell two words apart: where the list has both spellings, or the
    model knows the word, as with "IT" and "it".
    """

    n_words: int = field(int)
    by_spelling: Array = field(np.uint64)  # hash tables: 1 + the word's place in `labels`
    by_folded: Array = field(np.uint64)
    cased_folding: Array = field(np.uint32)
    folding: Array = field(np.uint32)

    def __init__(
        self, user_tags: Mapping[str, str], tags: Sequence[str], vocabulary: Sequence[str]
    ) -> None:
        places = {tag: place for place, tag in enumerate(tags)}
        translation = UNIVERSAL_OF_JIEBA if "NOUN" in tags else {}
        value_of = {}
        for tag in dict.fromkeys(user_tags.values()):
            label = tag if tag in tags else translation.get(tag.lower(), tag)
            value_of[tag] = 1 + places.setdefault(label, len(places))
        self.labels = tuple(places)

        words, values = list(user_tags), [value_of[tag] for tag in user_tags.values()]
        variants = accent_variants(words)
        words, values = [*variants, *words], [*(values[at] for at in variants.values()), *values]
        cased_folding, folding = matching_table(keep_case=True), matching_table()
        is_loose = ~_needs_its_case(words, vocabulary)
        super().__init__(
            n_words=len(words),
            by_spelling=hash_table(string_keys(words, cased_folding), values),
            by_folded=hash_table(string_keys(words, folding)[is_loose], np.array(values)[is_loose]),
            cased_folding=cased_folding,
            folding=folding,
        )

    def of_spans(self, codes: Array, spans: Spans) -> Ints:
        """Each word's place in `labels`, or -1."""
        labels = np.full(len(spans.starts), -1)
        if self.n_words:
            _fill_labels(self.address, codes, spans.starts, spans.ends, labels)
        return labels


def _needs_its_case(words: list[str], vocabulary: Sequence[str]) -> Array:
    spellings = Counter(word.lower() for word in words if word.lower() != word.upper())
    if spellings:
        known = map(str.lower, filter(str.isalpha, vocabulary))
        spellings.update(filter(spellings.__contains__, known))
    return np.array([spellings[word.lower()] > 1 for word in words], np.bool_)


@inline
def forced_tag(forced: ForcedTags, codes: Array, start: int, end: int) -> int:
    """1 + the place in `forced.labels` of the word `codes[start:end]`, or 0."""
    value = look_up(forced.by_spelling, string_key(codes, start, end, forced.cased_folding))
    return value or look_up(forced.by_folded, string_key(codes, start, end, forced.folding))


_open_forced = struct_from_address(ForcedTags)


@kernel
def _fill_labels(address: int, codes: Array, starts: Ints, ends: Ints, labels: Ints) -> None:
    for word in range(len(labels)):
        labels[word] = forced_tag(_open_forced(address), codes, starts[word], ends[word]) - 1
