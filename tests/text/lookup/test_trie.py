import random

import numpy as np
import pytest

from yinma.native.jit import kernel
from yinma.native.structs import no_wraparound, struct_from_address
from yinma.text.codepoints import encode
from yinma.text.lookup import perfect_hash as hashing
from yinma.text.lookup import trie

open_trie, open_walk = struct_from_address(trie.Trie), struct_from_address(trie.Walk)


@kernel
def step_down(lexicon, level, symbols, walk, n_open):
    return trie.descend(open_trie(lexicon), level, no_wraparound(symbols), open_walk(walk), n_open)


def matches(lexicon, text):
    symbols, walk = encode([text, "$"])[0], trie.Walk(len(text))
    found, level, n_open = set(), 0, len(text)
    while n_open := step_down(lexicon.address, level, symbols, walk.address, n_open):
        for start, entry in zip(walk.starts[:n_open], walk.entries, strict=False):
            if value := entry >> trie.VALUE_SHIFT & trie.VALUES:
                found.add((start, text[start : start + level + 2], value))
        level += 1
    return found


@pytest.mark.parametrize("n_words", [0, 1, 30, 3000])
def test_a_walk_finds_what_a_plain_search_finds(n_words):
    choose = random.Random(n_words)
    letters = "\0a中\U0010ffff"
    words = ["".join(choose.choices(letters, k=choose.randint(2, 9))) for _ in range(n_words)]
    values = np.array([choose.randint(1, trie.VALUES) for _ in words], np.int64)
    codes, offsets = encode(words)
    lexicon, slots = trie.build(codes, offsets[:-1], np.diff(offsets))
    lexicon.assign(slots, values)
    text = "".join(choose.choices(letters, k=300))
    assert matches(lexicon, text) == {
        (start, word, value)
        for word, value in dict(zip(words, values, strict=True)).items()
        for start in range(len(text))
        if text.startswith(word, start)
    }


@pytest.mark.parametrize("stride", [1, 2**21, 2**40])
def test_regular_keys_each_get_a_slot_of_their_own(stride):
    _, slots, n_slots = hashing.place(np.arange(20_000) * stride)
    assert len(set(slots.tolist())) == 20_000
    assert slots.min() >= 0
    assert slots.max() < n_slots < 40_000


def test_a_trie_gives_back_its_words_and_pairs():
    words = {(1, 2): 3, (1, 2, 3, 4): 5, (2, 2, 9): 1, (7, 1, 2, 3, 4): 31}
    lengths = np.array(list(map(len, words)))
    pairs = trie.pair_keys(np.array([9, 1, 4]), np.array([9, 2, 1]))
    built, slots = trie.build(
        np.concatenate(list(words)), lengths.cumsum() - lengths, lengths, pairs
    )
    built.assign(slots, np.array(list(words.values())))
    symbols, lengths, values = built.words()
    spellings = map(tuple, np.split(symbols, lengths.cumsum()[:-1]))
    assert dict(zip(spellings, values, strict=True)) == words
    assert built.labelled_pairs().tolist() == pairs.tolist()
