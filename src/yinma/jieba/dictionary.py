"""A dictionary that changes, in front of segmenters that never do."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import count
from threading import Lock
from typing import NamedTuple
from unicodedata import normalize

from yinma.jieba.flags import Flagger
from yinma.segmenter import Segmenter
from yinma.text.characters import fold, matching_table

# Costs, in the time that compiling one more word takes.
_COST_OF_COMPILING = 500
_COST_OF_LOOK_UP = 0.1

bundled_segmenter = cache(Segmenter.load)


class Entry(NamedTuple):
    word: str
    is_forced: bool
    tag: str | None
    serial: int  # of words that match alike, the later one counts


class Models:
    """The bundled models with some entries."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.segmenter = bundled_segmenter()
        in_order = sorted(entries, key=lambda entry: entry.serial)
        for force in False, True:
            if words := [(each.word, each.tag) for each in in_order if each.is_forced == force]:
                self.segmenter = self.segmenter.with_words(words, force=force)

    @cached_property
    def flagger(self) -> Flagger:
        return Flagger(self.segmenter)


class Dictionary:
    """The words that a program has added, and the `splits` of those that it has deleted.

    A change only notes itself. The next texts are each cut with the few entries that they contain,
    and all entries are compiled once that has cost as much as compiling would. So neither a loop
    of changes, nor changing and cutting in turn, takes a time that grows with the dictionary.
    """

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.splits: dict[str, list[str]] = {}
        self._models: Models | None = None
        self._spent = 0.0  # since the last change
        self._by_folded: defaultdict[str, set[str]] = defaultdict(set)
        self._lengths: set[int] = set()
        self._unindexed: list[str] = []
        self._serials, self._lock = count(), Lock()

    def add(self, word: str, is_forced: bool, tag: str | None) -> None:
        with self._lock:
            self.splits.pop(word, None)
            old = self.entries.get(word)
            if old is None:
                self._unindexed.append(word)
            else:
                is_forced, tag = is_forced or old.is_forced, tag or old.tag
                if (is_forced, tag) == (old.is_forced, old.tag):
                    return
            self.entries[word] = Entry(word, is_forced, tag, next(self._serials))
            self._models, self._spent = None, 0.0

    def remove(self, word: str, parts: list[str]) -> None:
        """From now on, `parts` come out wherever `word` would."""
        with self._lock:
            if self.entries.pop(word, None):
                self._models, self._spent = None, 0.0
            if len(parts) > 1:
                self.splits[word] = parts

    def models_for(self, text: str) -> Models:
        """Models that treat `text` as those with every entry would."""
        if models := self._models:
            return models
        with self._lock:
            n_look_ups = len(text) * max(len(self._lengths), 4)
            self._spent += _COST_OF_COMPILING + _COST_OF_LOOK_UP * n_look_ups
            if self._spent < len(self.entries):
                return Models(self._entries_in(text))
            self._models = self._models or Models(self.entries.values())
            return self._models

    def _entries_in(self, text: str) -> list[Entry]:
        if self._unindexed:
            keys = _folded("\0".join(word.replace("\0", "") for word in self._unindexed))
            for key, word in zip(keys.split("\0"), self._unindexed, strict=True):
                self._by_folded[key].add(word)
                self._lengths.add(len(key))
            self._unindexed.clear()
        text = _folded(text.replace("\0", ""))
        pieces = {text[at : at + length] for length in self._lengths for at in range(len(text))}
        words = (
            word for key in filter(self._by_folded.get, pieces) for word in self._by_folded[key]
        )
        return [self.entries[word] for word in words if word in self.entries]


def _folded(text: str) -> str:
    """The same for all spellings that a segmenter takes for one."""
    return normalize("NFD", fold(normalize("NFC", text), matching_table()))
