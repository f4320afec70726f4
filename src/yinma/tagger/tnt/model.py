"""An HMM tagger made by counting, with one or two tags of context."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.io.model_file import Saved
from yinma.lattice import Computed, Lookup, Scores, decode
from yinma.native.jit import kernel
from yinma.tagger.backend import Lattice
from yinma.tagger.tnt.emissions import Emissions
from yinma.tagger.tnt.transitions import tag_chain
from yinma.text.characters import fold
from yinma.text.codepoints import Spans
from yinma.text.codepoints import decode as text_of

_LARGEST_COUNT = 2**48


class CountedModel:
    """See `Model`. It is made from the rows that `TagCounts.numbered` gives."""

    def __init__(
        self, tags: Sequence[str], vocabulary: list[str], words: Ints, trigrams: Ints, context: int
    ) -> None:
        self.tags, self.vocabulary = tuple(tags), vocabulary
        self._arrays = {"word_counts": words, "trigram_counts": trigrams}
        self._emissions = Emissions(vocabulary, words, len(tags))
        self._states = tag_chain(trigrams, len(tags), context)
        # After the words' rows come those that allow one tag only, for users' words.
        self._first_pin = len(self._emissions.table)
        self._table = np.vstack([self._emissions.table, np.where(np.eye(len(tags)), 0, -np.inf)])
        self._pins: dict[str, int] = {}

    @classmethod
    def from_saved(cls, saved: Saved, tags: list[str], vocabulary: list[str], context: int) -> Self:
        def rows(name: str, *limits: int) -> Ints:
            array = saved.array(name, np.int64, 2)
            fits = len(array) and array.shape[1] == len(limits) + 1
            if not fits or array.min() < 0 or np.any(array >= [*limits, _LARGEST_COUNT]):
                raise saved.damaged(f"{name!r} has numbers out of range")
            return array

        edge = len(tags)
        words = rows("word_counts", len(vocabulary), edge)
        trigrams = rows("trigram_counts", edge + 1, edge + 1, edge + 1)
        has_start = np.any(np.all(trigrams[:, :2] == edge, axis=1))
        n_counted = len(np.unique(words[words[:, 2] > 0, 0]))
        if not has_start or not len(set(vocabulary)) == len(vocabulary) == n_counted:
            raise saved.damaged("its counts are incomplete")
        return cls(tags, vocabulary, words, trigrams, context)

    def arrays(self) -> dict[str, Array]:
        return dict(self._arrays)

    def pinned(self, labels: Sequence[str], pins: Mapping[str, int]) -> Self:
        other = copy(self)
        other._pins = {fold(word): label for word, label in pins.items()}
        return other

    def tag_lists(self, sentences: list[Any], release_gil: bool) -> None:
        return None

    def tag_spans(self, codes: Array, spans: Spans) -> Ints:
        if not len(spans.starts):
            return np.empty(0, np.int64)
        first = spans.starts[0]
        text = text_of(codes[first : spans.ends[-1]])
        places = map(slice, (spans.starts - first).tolist(), (spans.ends - first).tolist())
        scores, pins = self._scores(list(map(text.__getitem__, places)), spans.offsets)
        paths = decode(self._states.chain, scores, spans.offsets, threads=1)
        return np.where(pins < 0, self._states.current[paths.ids], pins)

    def lattice(self, words: list[str]) -> Lattice:
        chain, _, previous, current = self._states
        before = [*(f"{tag}+" for tag in self.tags), "^+", ""]
        names = [before[i] + self.tags[j] for i, j in zip(previous, current, strict=True)]
        return Lattice(chain, self._scores(words, np.array([0, len(words)]))[0], names, current)

    def _scores(self, words: list[str], offsets: Ints) -> tuple[Scores, Ints]:
        """The scores of the states, and each word's pinned label or -1."""
        rows = np.fromiter(map(self._emissions.row_of, words), np.int64, len(words))
        pins = np.full(len(words), -1)
        if self._pins:
            pins[:] = [self._pins.get(fold(word), -1) for word in words]
            stand_ins = np.where(pins < len(self.tags), pins, 0)
            rows = np.where(pins < 0, rows, self._first_pin + stand_ins)
        n_states = self._states.chain.n_states
        if n_states == len(self.tags):
            return Lookup(self._table, rows), pins
        earlier = np.roll(rows, 1)
        earlier[offsets[offsets < len(rows)]] = -1

        def block(begin: int, end: int) -> Floats:
            scores = np.full((end - begin, n_states), -np.inf)
            steps = slice(begin, end)
            _score_pairs(self._table, self._states.state_of, earlier[steps], rows[steps], scores)
            return scores

        return Computed(block, len(rows)), pins


@kernel
def _score_pairs(table: Floats, state_of: Ints, earlier: Ints, rows: Ints, scores: Floats) -> None:
    """Score only the pairs of tags that a word and the one before (-1 for none) can both take.

    No path reaches the others, and the engine skips a state that is left impossible.
    """
    n_tags = table.shape[1]
    for step in range(len(rows)):
        for tag in range(n_tags):
            score = table[rows[step], tag]
            if score > -np.inf and earlier[step] < 0:
                scores[step, state_of[n_tags, tag]] = score
            elif score > -np.inf:
                for before in range(n_tags):
                    if table[earlier[step], before] > -np.inf:
                        scores[step, state_of[before, tag]] = score
