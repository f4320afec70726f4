"""The fused kernel against the same model written out with strings, sets and loops."""

import random
from itertools import pairwise

import numpy as np
import pytest

from tests.segmenter.samples import CORPUS, HAN_WORDS, random_text
from yinma import Segmenter, lattice
from yinma.segmenter.alphabet import ID_BITS, character_table
from yinma.segmenter.predict import CompiledSegmenter, find_words
from yinma.segmenter.user_dictionary import SOFT, UserDictionary
from yinma.segmenter.weights import (
    N_SHAPES,
    N_WORD_FEATURES,
    PAIR_STEP,
    E,
    M,
    QuantizedWeights,
    SegmenterTables,
)
from yinma.segmenter.workspace import WINDOW
from yinma.text.codepoints import encode
from yinma.text.lookup import trie

CHARACTERS = "甲乙丙丁一年"


def random_model(seed):
    """Weights, with the pairs' labels and the words' classes as plain dictionaries."""
    rng, choose = np.random.default_rng(seed), random.Random(seed)
    alphabet = encode([" " + CHARACTERS])[0]
    ids = character_table(alphabet) % 2**ID_BITS
    words = {
        "".join(choose.choices(CHARACTERS, k=choose.randint(2, 9))): choose.randint(1, 31)
        for _ in range(60)
    }
    pairs = choose.sample([a + b for a in " " + CHARACTERS for b in " " + CHARACTERS], 30)
    codes, offsets = encode(list(words))
    keys = trie.pair_keys(*ids[encode(pairs)[0]].reshape(-1, 2).T)
    lexicon, slots = trie.build(ids[codes], offsets[:-1], np.diff(offsets), keys)
    lexicon.assign(slots, np.array(list(words.values())))
    weights = QuantizedWeights(
        alphabet,
        rng.integers(-999, 999, (len(alphabet) + 1, 16), np.int16),
        rng.integers(-99, 99, (len(pairs) + 1, 16), np.int8),
        rng.integers(-999, 999, (N_SHAPES, 16), np.int16),
        rng.integers(-999, 999, (3 * N_WORD_FEATURES, 4), np.int16),
        rng.integers(-999, 999, (5, 5), np.int32),
        lexicon.sizes,
        lexicon.pilots,
        lexicon.entries,
        np.array([17], np.uint8),
        np.ones(1),
        np.array([1500], np.int32),
    )
    return weights, {pair: label for label, pair in enumerate(pairs, 1)}, words


def naive_scores(weights, labels, words, text):
    padded = f"   {text}   "
    scores = np.zeros((len(padded) + 2, 4))
    for step in range(1, len(padded) - 1):
        before, here, after = three = padded[step - 1 : step + 2]
        classes = "".join({" ": "5", "一": "1", "年": "2"}.get(each, "0") for each in three)
        shape = 4 * int(classes, 8) + 2 * (before == after) + (here == after)
        scores[step - 1 : step + 3] += (
            weights.character_rows[(" " + CHARACTERS).find(here) + 1]
            + weights.pair_rows[labels.get(here + after, 0)] * float(PAIR_STEP)
            + weights.shape_rows[shape]
        ).reshape(4, 4)
    longest = np.zeros((3, len(text)), int)
    for word, word_class in words:
        for start in range(len(text)):
            if text.startswith(word, start):
                for at, part in enumerate([0, *[1] * (len(word) - 2), 2], start):
                    longest[part, at] = max(longest[part, at], 32 * min(len(word), 7) + word_class)
    scores = scores[3 : 3 + len(text)]
    for rows, features in zip(weights.word_rows.reshape(3, -1, 4), longest, strict=True):
        scores += rows[features]
    scores[0, [M, E]] = -np.inf
    return scores


def decoded(model, text):
    """The table that the kernel made, its words' ends, and the ends by one pass over the table."""
    table = np.empty((len(text), 4))
    bounds, _ = find_words(model, *encode([text]), table.ravel())
    path = lattice.decode(model.tables.chain, lattice.Computed.of(table))[0]
    return table, bounds[1:].tolist(), (np.flatnonzero(path.ids >= E) + 1).tolist()


@pytest.mark.parametrize("n_pieces", [1, 2, 5, 40, WINDOW])
@pytest.mark.parametrize("seed", range(3))
def test_scores_and_path_match_the_plain_computation(seed, n_pieces):
    weights, labels, words = random_model(seed)
    soft = [random_text(each, 2 + each, CHARACTERS + "戊") for each in range(20)]
    text = random_text(seed, n_pieces, [*words, *soft, *CHARACTERS, "戊"])
    model = CompiledSegmenter(
        tables=SegmenterTables(weights), user=UserDictionary.none().plus(soft, SOFT, [], {})
    )
    table, ends, ends_in_one_pass = decoded(model, text)
    known = [*words.items(), *((word, 17) for word in soft)]
    assert np.array_equal(table, naive_scores(weights, labels, known, text))
    assert ends == ends_in_one_pass


def test_windows_that_end_at_punctuation_change_nothing(small):
    text = random_text(0, 3 * WINDOW, [*HAN_WORDS, "哈" * 51, "，"])
    _, ends, ends_in_one_pass = decoded(small.compiled, text)
    assert ends == ends_in_one_pass


def test_the_textbook_model_has_the_textbook_trellis():
    segmenter = Segmenter.train(
        [["甲乙", "丙"]] * 1000 + [["甲", "乙丙"]] * 3000, method="counts", context=1
    )
    cells = np.exp(segmenter.explain("甲乙丙").log_scores)
    # Start B 1/4 and S 3/4. B emits 甲 1/4, E emits 乙 1/4, S emits 甲 3/4, and so on.
    b, _, e, s = range(4)
    assert cells[0, b] == pytest.approx(1 / 4 * 1 / 4, rel=0.02)
    assert cells[0, s] == pytest.approx(3 / 4 * 3 / 4, rel=0.02)
    assert cells[1, e] == pytest.approx(1 / 16 * 1 * 1 / 4, rel=0.02)
    assert cells[2, e] == pytest.approx(9 / 16 * 3 / 4 * 3 / 4, rel=0.02)


def test_only_legal_states_come_out(small):
    for seed in range(30):
        text = random_text(seed, 12) + "".join(CORPUS[seed % len(CORPUS)])
        states = ["S", *small.explain(text).path.states, "S"]
        assert all((old in "ES") == (new in "BS") for old, new in pairwise(states))
