import gc
import itertools
import random
import sys

import numpy as np

from yinma.labeling.interning import Interned
from yinma.text.codepoints import Spans, encode


def pairs(interned, words, tags):
    codes, bounds = encode(words)
    spans = Spans(bounds[:-1], bounds[1:], np.array([0, len(words)]))
    return interned.sentences(codes, spans, np.array(tags))[0]


def test_no_word_or_tag_is_taken_for_another():
    """The words differ only where a key might lose them: in NULs, high bits and length."""
    letters = "\0\1a\x7f\x80\xe1隐\ud800\U0010ffff"
    words = ["".join(each) for n in range(1, 5) for each in itertools.product(letters, repeat=n)]
    words += [head + "a" * n + tail for n in range(2, 11) for head in letters for tail in letters]
    labels = [f"tag{number}" for number in range(2**15 + 2)]
    interned, chance = Interned(labels), random.Random(0)
    for _ in range(6):
        chance.shuffle(words)
        tags = chance.choices([0, 1, 2, 2**15, 2**15 + 1], k=len(words))
        expected = [(word, labels[tag]) for word, tag in zip(words, tags, strict=True)]
        assert pairs(interned, words, tags) == expected


def test_a_pair_is_handed_out_again_and_released_with_its_model():
    label = "".join(["NO", "UN"])
    before = sys.getrefcount(label)
    interned = Interned([label])
    words = ["北京", "elephants", *map(str, range(100_000))]  # enough to evict one another
    pairs(interned, words, [0] * len(words))
    first, again = pairs(interned, words[:2], [0, 0]), pairs(interned, words[:2], [0, 0])
    assert first[0] is again[0]
    assert first[1] is again[1]
    del interned, first, again
    gc.collect()
    assert sys.getrefcount(label) == before
