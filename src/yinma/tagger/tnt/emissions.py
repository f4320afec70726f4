"""P(word | tag) by counting, with unseen words judged by their shape and ending (Brants 2000)."""

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.limits import check_table
from yinma.text.codepoints import N_CODE_POINTS, encode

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

        self._words = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        is_rare = (totals[:, 0] <= _RARE) & (totals[:, 0] > 0)
        shares, prior = counts / np.maximum(totals, 1), per_tag / per_tag.sum()
        self._longer, guesses, own_rows = _ending_table(vocabulary, is_rare, shares, prior)
        guessed = guesses[own_rows]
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
        for character in _backwards(word):
            key = row * N_CODE_POINTS + ord(character)
            if key not in self._longer:
                break
            row = self._longer[key]
        return row


def _backwards(word: str) -> str:
    """The word's shape, then its last characters from the end. Each prefix is an ending."""
    if word.isalpha():
        has_letter, has_digit = True, False
    else:
        has_letter, has_digit = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    shape = "01234567"[word[:1].isupper() + 2 * has_digit + 4 * has_letter]
    return shape + word[: -_LONGEST_ENDING - 1 : -1].lower()


def _ending_table(
    words: list[str], is_rare: Array, shares: Floats, prior: Floats
) -> tuple[dict[int, int], Floats, Ints]:
    """The rare words' endings, as a trie whose root is row 0.

    Gives the row that follows each row and character; P(tag | ending) for each row, smoothed by
    the next shorter ending; and the row of each word's longest ending.
    """
    codes, offsets = encode(map(_backwards, words))
    lengths, rows = np.diff(offsets), np.zeros(len(words), np.int64)
    rare, tags = np.nonzero(shares * is_rare[:, None])
    weights, n_tags, longer = shares[rare, tags], len(prior), dict[int, int]()

    def smoothed(kept: Array, first: int, shorter: Floats) -> Floats:
        cells = (rows[rare[kept]] - first) * n_tags + tags[kept]
        sums = np.bincount(cells, weights[kept], shorter.size).reshape(shorter.shape)
        mixed: Floats = sums + _ENDING_PRIOR * shorter
        return mixed / mixed.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    levels = [smoothed(lengths[rare] > 0, 0, prior[None])]
    matched, first_above = np.arange(len(words)), 0
    for depth in range(lengths.max()):
        matched, first = matched[lengths[matched] > depth], len(longer) + 1
        keys = rows[matched] * N_CODE_POINTS + codes[offsets[matched] + depth]
        distinct, which = np.unique(keys, return_inverse=True)
        is_ending = np.bincount(which, is_rare[matched]) > 0
        endings, goes_on = distinct[is_ending], is_ending[which]
        longer.update(zip(endings.tolist(), range(first, first + len(endings)), strict=True))
        matched = matched[goes_on]
        rows[matched] = first + is_ending.cumsum()[which[goes_on]] - 1
        shorter = levels[-1][endings // N_CODE_POINTS - first_above]
        levels.append(smoothed(lengths[rare] > depth, first, shorter))
        first_above = first
    return longer, np.vstack(levels), rows
