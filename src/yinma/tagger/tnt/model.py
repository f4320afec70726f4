"""An HMM tagger made by counting, with one or two tags of context."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from yinma import lattice
from yinma.arrays import Array, Floats, Ints
from yinma.io.model_file import Saved
from yinma.native.jit import kernel
from yinma.tagger.backend import TaggerBackend
from yinma.tagger.tnt.counts import TagCounts
from yinma.tagger.tnt.emissions import SuffixEmissions
from yinma.tagger.tnt.transitions import tag_chain
from yinma.text.codepoints import Spans, decode

#: The model takes words for independent given their tags, which makes it a little too sure.
TEMPERATURE = 1.05
_LARGEST_COUNT = 2**48


class TnTModel(TaggerBackend):
    """It is made from the rows that `TagCounts.numbered` gives."""

    def __init__(
        self, tags: Sequence[str], vocabulary: list[str], words: Ints, trigrams: Ints, context: int
    ) -> None:
        super().__init__(tags, vocabulary)
        self._word_counts, self._trigram_counts = words, trigrams
        self._emissions = SuffixEmissions(vocabulary, words, len(tags))
        self.chain, self._state_of, previous, self.tag_of_state = tag_chain(
            trigrams, len(tags), context
        )
        before = [*(f"{tag}+" for tag in tags), "^+", ""]
        self.states = [
            before[i] + tags[j] for i, j in zip(previous, self.tag_of_state, strict=True)
        ]
        # After the words' rows come those that allow one tag only, for users' words.
        self._table = np.vstack([self._emissions.table, np.where(np.eye(len(tags)), 0, -np.inf)])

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
        return {"word_counts": self._word_counts, "trigram_counts": self._trigram_counts}

    def counts(self) -> TagCounts:
        """The counts that the model was made from."""
        names, counts = [*self.tags, ""], TagCounts()
        for word, tag, count in self._word_counts.tolist():
            counts.words[self.vocabulary[word], names[tag]] += count
        for first, second, third, count in self._trigram_counts.tolist():
            counts.trigrams[names[first], names[second], names[third]] += count
        return counts

    def decode(self, codes: Array, spans: Spans) -> Ints:
        forced = self.forced.of_spans(codes, spans)
        rows = self._rows(codes, spans, forced)
        scores: lattice.Scores
        if len(self.states) == len(self.tags):
            scores = lattice.Lookup(self._table, rows)
        else:
            scores = lattice.Computed(partial(self._pair_scores, rows, spans.offsets), len(rows))
        paths = lattice.decode(self.chain, scores, spans.offsets, threads=1)
        return np.where(forced < 0, self.tag_of_state[paths.ids], forced)

    def scores(self, codes: Array, spans: Spans) -> Floats:
        rows = self._rows(codes, spans, self.forced.of_spans(codes, spans))
        if len(self.states) == len(self.tags):
            return self._table[rows]
        return self._pair_scores(rows, spans.offsets, 0, len(rows))

    def _rows(self, codes: Array, spans: Spans, forced: Ints) -> Ints:
        """Each word's row of scores for the tags."""
        if not len(spans.starts):
            return np.empty(0, np.int64)
        first = spans.starts[0]
        text = decode(codes[first : spans.ends[-1]])
        places = map(slice, (spans.starts - first).tolist(), (spans.ends - first).tolist())
        words = map(text.__getitem__, places)
        rows = np.fromiter(map(self._emissions.row_of, words), np.int64, len(forced))
        # A tag of the user's own, which the model lacks, behaves as its most open class.
        stand_ins = np.where(forced < len(self.tags), forced, 0)
        return np.where(forced < 0, rows, len(self._emissions.table) + stand_ins)

    def _pair_scores(self, rows: Ints, offsets: Ints, begin: int, end: int) -> Floats:
        """The scores of these steps, where a state is a pair of tags."""
        earlier = rows[np.arange(begin, end) - 1]
        first, stop = np.searchsorted(offsets, [begin, end])
        earlier[offsets[first:stop] - begin] = -1
        scores = np.full((end - begin, len(self.states)), -np.inf)
        _score_pairs(self._table, self._state_of, earlier, rows[begin:end], scores)
        return scores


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
