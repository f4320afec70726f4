"""A model's known words: those of its training text and of a word list, sorted into classes."""

from collections import Counter

import numpy as np

from yinma.arrays import Array, Ints, offsets_of
from yinma.segmenter.alphabet import (
    BLANK,
    ID_BITS,
    MAX_SYMBOLS,
    character_table,
    choose_alphabet,
    symbols_of,
)
from yinma.segmenter.weights import N_WORD_CLASSES, QuantizedWeights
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
    """The alphabet of a training text and a word list, and the words of both in that alphabet.

    With an `initial` model, its symbols keep their ids, and its words at least their classes.
    """

    def __init__(
        self,
        symbols: Array,
        counts: Array | None,
        vocabulary: Counter[str],
        listed: WordList,
        initial: QuantizedWeights | None = None,
    ) -> None:
        """`symbols` are those of the text, each `counts` times or once."""
        self._vocabulary = {word: place for place, word in enumerate(vocabulary)}
        self._counts = np.fromiter(vocabulary.values(), float, len(vocabulary))
        self._list_counts = np.array([-1 if n is None else n for n in listed.counts], float)
        # A correction is worth more than one occurrence in a large corpus.
        self._worth = _TRAINING_BANDS[-1] if initial else 1
        codes, offsets = encode([*vocabulary, *listed.words])
        in_text = np.ones(len(symbols)) if counts is None else counts
        nothing: Ints = np.zeros(0, np.int64)
        self.alphabet = choose_alphabet(
            np.concatenate([symbols, symbols_of(codes)]),
            np.concatenate([in_text, np.full(len(codes), 1e-6)]),
            initial.alphabet if initial else nothing,
        )
        self._characters = character_table(self.alphabet)
        ids, lengths, classes = initial.lexicon().words() if initial else (nothing,) * 3
        self._initial_classes: Ints = classes
        self._ids = np.append(self.ids_of(codes), ids & MAX_SYMBOLS)
        self._lengths = np.append(np.diff(offsets), lengths)
        self._starts = offsets_of(self._lengths)[:-1]
        self._usable = np.append(self._find_usable(codes, offsets), np.ones(len(lengths), np.bool_))

    def ids_of(self, codes: Array) -> Array:
        ids: Array = self._characters[codes] & MAX_SYMBOLS
        return ids

    def _find_usable(self, codes: Array, offsets: Ints) -> Array:
        """All digits look alike, and all letters, so a word that starts with two says nothing."""
        ids, lengths = self.ids_of(codes), np.diff(offsets)
        unfit = (ids == 0) | (ids == self.ids_of(np.array(BLANK)))
        usable: Array = (np.diff(offsets_of(unfit)[offsets]) == 0) & (lengths > 1)
        usable &= lengths <= _LONGEST
        is_foreign = self._characters[codes] >> ID_BITS >= Kind.DIGIT
        starts = offsets[:-1][usable]
        usable[usable] = ~(is_foreign[starts] & is_foreign[starts + 1])
        return usable

    def build(self, pairs: Ints) -> None:
        """Make `trie`, with these keys of pairs labelled 1, 2, 3..."""
        usable = self._usable
        self.trie, slots = trie.build(self._ids, self._starts[usable], self._lengths[usable], pairs)
        # Spellings that fold alike share a slot, and pool their counts. The last group is no word.
        self._slots, which = np.unique(slots, return_inverse=True)
        groups = np.full(len(usable), len(self._slots))
        groups[usable] = which
        self._groups, listed, inherited = np.split(
            groups, np.cumsum([len(self._vocabulary), len(self._list_counts)])
        )
        highest = np.full(len(self._slots) + 1, -1.0)
        np.maximum.at(highest, listed, self._list_counts)
        list_classes = 2 * np.digitize(highest, _LIST_BANDS)
        list_classes[listed[self._list_counts < 0]] |= 1
        classes = np.zeros_like(list_classes)
        classes[inherited] = self._initial_classes % N_WORD_CLASSES
        self._least_bands = classes // N_LIST_CLASSES
        self._list_classes = np.maximum(list_classes, classes % N_LIST_CLASSES)
        self.classify(Counter())

    def classify(self, held_out: Counter[str]) -> None:
        """Class the words anew, as if the training text lacked these occurrences."""
        by_word = self._counts.copy()
        by_word[[self._vocabulary[word] for word in held_out]] -= list(held_out.values())
        counts = np.bincount(self._groups, by_word * self._worth, len(self._list_classes))
        bands = np.maximum(np.digitize(counts, _TRAINING_BANDS), self._least_bands)
        self.classes = N_LIST_CLASSES * bands + self._list_classes
        self.trie.assign(self._slots, self.classes[:-1])

    def familiar_class(self) -> int:
        """The usual class of the words in the highest training band that has any."""
        bands = self.classes[:-1] // N_LIST_CLASSES
        familiar = self.classes[:-1][bands == bands.max(initial=0)]
        return int(np.bincount(familiar, minlength=1).argmax())

    def arrays(self) -> dict[str, Array]:
        """Its share of `QuantizedWeights`."""
        return {
            "alphabet": self.alphabet,
            "lexicon_sizes": self.trie.sizes,
            "lexicon_pilots": self.trie.pilots,
            "lexicon_entries": self.trie.entries,
        }
