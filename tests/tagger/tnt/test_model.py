import pickle
from collections import Counter
from itertools import product
from math import log

import numpy as np
import pytest

from yinma import Tagger
from yinma.tagger import TagCounts
from yinma.tagger.tnt.emissions import SuffixEmissions


def naive_transitions(counts, context):
    """P(tag | two previous tags) by Brants's deleted interpolation, from dictionaries."""
    seen, totals = Counter(), Counter()
    for trigram, count in counts.trigrams.items():
        for order in range(context + 1):
            seen[trigram[2 - order :]] += count
            totals[trigram[2 - order : 2]] += count
    votes = [1] * (context + 1)
    for trigram, count in counts.trigrams.items():
        runs = [trigram[2 - order :] for order in range(context + 1)]
        left_out = [(seen[run] - 1) / max(totals[run[:-1]] - 1, 1) for run in runs]
        votes[left_out.index(max(left_out))] += count
    outcomes = [run[0] for run in seen if len(run) == 1]

    def weight(*trigram):
        runs = [trigram[2 - order :] for order in range(1, context + 1)]
        shares = [(seen[trigram[2:]] + 1) / (totals[()] + len(outcomes))]
        return np.dot(votes, shares + [seen[run] / max(totals[run[:-1]], 1) for run in runs])

    return lambda a, b, c: weight(a, b, c) / sum(weight(a, b, other) for other in outcomes)


@pytest.mark.parametrize("context", [1, 2])
def test_every_path_has_its_textbook_probability(corpus, context):
    counts = TagCounts.of(corpus)
    tags, vocabulary, word_counts, _ = counts.numbered()
    emissions = SuffixEmissions(vocabulary, word_counts, len(tags))
    transition = naive_transitions(counts, context)
    tagger = Tagger.from_counts(counts, context=context)
    for words in (
        ["book"],
        ["the", "the", "watch", "7"],
        ["?", "Book", "?"],
        ["Zed", ".", "we", "x"],
    ):
        rows = emissions.table[[emissions.row_of(word) for word in words]]
        expected = {}
        for ids in product(*(np.flatnonzero(row > -np.inf) for row in rows)):
            path = ["", "", *(tags[tag] for tag in ids), ""]
            moves = sum(log(transition(*path[at : at + 3])) for at in range(len(words) + 1))
            expected[tuple(path[2:-1])] = moves + rows[range(len(words)), ids].sum()
        found = {tuple(t for _, t in each): each.score for each in tagger.nbest(words, 5000)}
        assert found == pytest.approx(expected)
        assert tuple(tag for _, tag in tagger.tag(words)) == max(expected, key=expected.get)


def test_a_frequent_word_has_its_relative_frequency():
    counts = TagCounts.of([[("a", "X")] * 3000 + [("b", "X")] * 1000 + [("a", "Y")] * 1000])
    _, vocabulary, word_counts, _ = counts.numbered()
    emissions = SuffixEmissions(vocabulary, word_counts, 2)
    np.testing.assert_allclose(np.exp(emissions.table[:2]), [[0.75, 1], [0.25, 0]], atol=1e-3)


def test_two_tags_of_context_see_what_one_cannot():
    gold = [[("a", "A"), ("m", "M"), ("x", "P")], [("b", "B"), ("m", "M"), ("x", "Q")]] * 20
    assert Tagger.train(gold, method="counts", context=2).evaluate(gold).accuracy == 1
    assert Tagger.train(gold, method="counts", context=1).evaluate(gold).accuracy == 5 / 6


def test_shards_add_up_to_the_same_file(corpus, tmp_path):
    shards = [pickle.loads(pickle.dumps(TagCounts.of(it))) for it in (corpus[70:], [], corpus[:70])]
    Tagger.from_counts(sum(shards, TagCounts())).save(tmp_path / "shards")
    Tagger.train(corpus, method="counts").save(tmp_path / "whole")
    assert (tmp_path / "shards").read_bytes() == (tmp_path / "whole").read_bytes()
