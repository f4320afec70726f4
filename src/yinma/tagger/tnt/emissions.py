"""P(word | tag) by counting, with unseen words judged by their shape and ending (Brants 2000)."""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.limits import check_table

_RARE = 10  # words seen at most this often stand in for unseen ones
_LONGEST_ENDING = 8
_ENDING_PRIOR = 2.0  # how many words' worth of weight the next shorter ending has
_WORD_PRIOR = 0.25  # how many occurrences' worth of weight a seen word's ending has
_LEAST_SHARE = 3e-3  # of the likeliest tag's probability; below this a tag is ruled out


class SuffixEmissions:
    """`table[row_of(word)]` is log P(word | tag) for each tag.

    For an unseen word it is the probability that the tag gives some new word like this one.
    """

    def __init__(self, vocabulary: list[str], word_counts: Ints, n_tags: int) -> None:
        check_table("The emissions", 80 * len(vocabulary) * n_tags, "Use fewer tags or less text.")
        counts = np.zeros((len(vocabulary), n_tags))
        np.add.at(counts, (word_counts[:, 0], word_counts[:, 1]), word_counts[:, 2])
        totals = counts.sum(axis=1, keepdims=True)
        per_tag = np.maximum(counts.sum(axis=0), 1)

        self._words = {word: row for row, word in enumerate(vocabulary)}
        rare = np.flatnonzero((totals[:, 0] <= _RARE) & (totals[:, 0] > 0))
        self._endings, guesses = _ending_table(
            [vocabulary[row] for row in rare], counts[rare] / totals[rare], per_tag / per_tag.sum()
        )
        guessed = guesses[[self._ending_of(word) for word in vocabulary]]
        seen = (counts + _WORD_PRIOR * guessed) * totals / (totals + _WORD_PRIOR)
        # A capital often means only that a sentence begins, so the word in lower case counts too.
        as_capitalised = (seen / np.maximum(totals, 1) + guesses[self._ending_of("A")]) / 2
        expected = np.vstack([seen, as_capitalised, guesses])
        expected[expected < _LEAST_SHARE * expected.max(axis=1, keepdims=True)] = 0
        expected[: len(counts)] = np.where(counts > 0, seen, expected[: len(counts)])
        with np.errstate(divide="ignore"):
            self.table: Floats = np.log(expected / per_tag)

    def row_of(self, word: str) -> int:
        row = self._words.get(word)
        if row is not None:
            return row
        row = self._words.get(word.lower())
        if row is not None:
            return len(self._words) + row
        return 2 * len(self._words) + self._ending_of(word)

    def _ending_of(self, word: str) -> int:
        """The row of the longest ending that a rare word of the same shape had."""
        row = 0
        for ending in _endings(word):
            if ending not in self._endings:
                break
            row = self._endings[ending]
        return row


def _endings(word: str) -> list[str]:
    """The word's shape, followed by ever more of its last characters."""
    has_letter, has_digit = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    shape = str(word[:1].isupper() + 2 * has_digit + 4 * has_letter)
    backwards = shape + word[: -_LONGEST_ENDING - 1 : -1].lower()
    return [backwards[:length] for length in range(1, len(backwards) + 1)]


def _ending_table(words: list[str], shares: Floats, prior: Floats) -> tuple[dict[str, int], Floats]:
    """Each ending's row, and P(tag | ending) smoothed by the next shorter one. Row 0 is for all."""
    rows = {"": 0}
    owners, endings = [], []
    for index, word in enumerate(words):
        for ending in ["", *_endings(word)]:
            owners.append(index)
            endings.append(rows.setdefault(ending, len(rows)))
    table = np.zeros((len(rows), len(prior)))
    ending_rows, owner_rows = np.array([endings, owners], np.int64)
    for tag, share in enumerate(shares.T):
        table[:, tag] = np.bincount(ending_rows, share[owner_rows], len(rows))
    parents = np.array([rows[ending[:-1]] for ending in rows])
    lengths = np.array(list(map(len, rows)))
    for length in range(lengths.max() + 1):
        level = lengths == length
        mixed = table[level] + _ENDING_PRIOR * (table[parents[level]] if length else prior)
        table[level] = mixed / mixed.sum(axis=1, keepdims=True)
    return rows, table
