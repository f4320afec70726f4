"""A model's known words: those of its training text and of a word list, sorted into classes."""

from collections import Counter

import numpy as np

from yinma.arrays import Array, Ints
from yinma.segmenter.alphabet import (
    BLANK,
    ID_BITS,
    MAX_SYMBOLS,
    character_table,
    choose_alphabet,
    symbols_of,
)
from yinma.text.characters import Kind
from yinma.text.codepoints import encode
from yinma.text.entries import WordList
from yinma.text.lookup import trie

#: A word's class is `8 * training band + 2 * list band + listed without a count`.
N_LIST_CLASSES = 8
_TRAINING_BANDS = (1, 2, 8)
_LIST_BANDS = (0, 5, 100)
#: Longer entries are phrases and titles, which would only deepen the trie.
_LONGEST = 16


class Lexicon:
    """The alphabet of a training text and a word list, and the words of both in that alphabet."""

    def __init__(
        self, symbols: Array, counts: Array | None, vocabulary: Counter[str], listed: WordList
    ) -> None:
        """`symbols` are those of the text, each `counts` times or once."""
        self._vocabulary = {word: place for place, word in enumerate(vocabulary)}
        self._counts = np.fromiter(vocabulary.values(), float, len(vocabulary))
        codes, offsets = encode([*vocabulary, *listed.words])
        in_text = np.ones(len(symbols)) if counts is None else counts
        self.alphabet = choose_alphabet(
            np.concatenate([symbols, symbols_of(codes)]),
            np.concatenate([in_text, np.full(len(codes), 1e-6)]),
        )
        self._characters = character_table(self.alphabet)
        self._ids = self.ids_of(codes)
        self._starts, self._lengths = offsets[:-1], np.diff(offsets)
        self._usable = self._find_usable(codes, offsets)
        self._list_counts = np.array(
            [-1 if each is None else each for each in listed.counts], float
        )

    def ids_of(self, codes: Array) -> Array:
        ids: Array = self._characters[codes] & MAX_SYMBOLS
        return ids

    def _find_usable(self, codes: Array, offsets: Ints) -> Array:
        """All digits look alike, and all letters, so a word that starts with two says nothing."""
        unfit = (self._ids == 0) | (self._ids == self.ids_of(np.array(BLANK)))
        usable: Array = np.diff(np.concatenate([[0], np.cumsum(unfit)])[offsets]) == 0
        usable &= (self._lengths > 1) & (self._lengths <= _LONGEST)
        is_foreign = self._characters[codes] >> ID_BITS >= Kind.DIGIT
        starts = self._starts[usable]
        usable[usable] = ~(is_foreign[starts] & is_foreign[starts + 1])
        return usable

    def build(self, pairs: Ints) -> None:
        """Make `trie`, with these keys of pairs labelled 1, 2, 3..."""
        usable = self._usable
        self.trie, slots = trie.build(self._ids, self._starts[usable], self._lengths[usable], pairs)
        # Spellings that fold alike share a slot, and pool their counts.
        self._slots, which = np.unique(slots, return_inverse=True)
        self._groups = np.full(len(usable), len(self._slots))
        self._groups[usable] = which
        listed = self._groups[len(self._vocabulary) :]
        highest = np.full(len(self._slots) + 1, -1.0)
        np.maximum.at(highest, listed, self._list_counts)
        self._list_classes = 2 * np.digitize(highest, _LIST_BANDS)
        self._list_classes[listed[self._list_counts < 0]] |= 1
        self.classify(Counter())

    def classify(self, held_out: Counter[str]) -> None:
        """Class the words anew, as if the training text lacked these occurrences."""
        by_word = self._counts.copy()
        by_word[[self._vocabulary[word] for word in held_out]] -= list(held_out.values())
        counts = np.bincount(self._groups[: len(by_word)], by_word, len(self._list_classes))
        self.classes = N_LIST_CLASSES * np.digitize(counts, _TRAINING_BANDS) + self._list_classes
        self.trie.assign(self._slots, self.classes[:-1])

    def familiar_class(self) -> int:
        """The usual class of the words in the highest training band that has any."""
        bands = self.classes[:-1] // N_LIST_CLASSES
        familiar = self.classes[:-1][bands == bands.max(initial=0)]
        return int(np.bincount(familiar, minlength=1).argmax())

    def arrays(self) -> dict[str, Array]:
        """Its share of `Weights`."""
        return {
            "alphabet": self.alphabet,
            "lexicon_sizes": self.trie.sizes,
            "lexicon_pilots": self.trie.pilots,
            "lexicon_entries": self.trie.entries,
        }
