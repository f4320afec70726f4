"""The counts behind an HMM tagger. They add up, so shards of a corpus can be counted apart."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter

import numpy as np

from yinma.arrays import Ints
from yinma.tagger.corpus import Sentences, checked, ids_of, ordered_tags


@dataclass(frozen=True)
class TagCounts:
    """How often each (word, tag) and each run of three tags occurs. "" is a sentence's edge.

    `Tagger.from_counts(TagCounts.of(first) + TagCounts.of(second))` is the tagger that counting
    both lists of sentences at once would give.

    Examples
    --------
    >>> counts = TagCounts.of([[("a", "DET")]]) + TagCounts.of([[("a", "DET"), ("dog", "NOUN")]])
    >>> counts.words["a", "DET"]
    2
    """

    words: Counter[tuple[str, str]] = field(default_factory=Counter)
    trigrams: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, sentences: Sentences) -> "TagCounts":
        """The same as `Tagger.count`."""
        tagged, tags = checked(sentences), ["", ""]
        for sentence in tagged:
            tags += [*map(itemgetter(1), sentence), "", ""]
        runs = Counter(zip(tags, tags[1:], tags[2:], strict=False))
        # A run that ends in two edges only bridges two sentences.
        trigrams = Counter({run: count for run, count in runs.items() if any(run[1:])})
        return cls(Counter(map(tuple, chain.from_iterable(tagged))), trigrams)  # type: ignore[arg-type]

    def __add__(self, other: "TagCounts") -> "TagCounts":
        return TagCounts(self.words + other.words, self.trigrams + other.trigrams)

    def numbered(self) -> tuple[list[str], list[str], Ints, Ints]:
        """The tags, the vocabulary, and rows of (word, tag, count) and (tag, tag, tag, count).

        The edge is tag K. The order does not depend on the order of counting.
        """
        tags = ordered_tags(self.words)
        vocabulary = sorted({word for word, _ in self.words})
        pairs, trigrams = sorted(self.words), sorted(self.trigrams)
        words, labels = zip(*pairs, strict=True)
        times = [self.words[pair] for pair in pairs]
        word_counts = np.column_stack([ids_of(words, vocabulary), ids_of(labels, tags), times])
        columns = [ids_of(column, [*tags, ""]) for column in zip(*trigrams, strict=True)]
        trigram_counts = np.column_stack([*columns, [self.trigrams[each] for each in trigrams]])
        return tags, vocabulary, word_counts, trigram_counts
