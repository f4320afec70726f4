import random
from itertools import accumulate, pairwise

import numpy as np
import pytest

from yinma.text.codepoints import Spans, encode
from yinma.text.utf8 import Joiner, decode_rows, encode_lines

# The first and last character of each length in UTF-8, and several kinds of white space.
ALPHABET = "\0a\x7f\x80é\u07ff\u0800中\uffff\U00010000😀\U0010ffff \t\u3000\u2028"


def random_lines(seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(ALPHABET, k=rng.randrange(9))) for _ in range(rng.randrange(30))]


@pytest.mark.parametrize("seed", range(10))
def test_lines_and_rows_decode_as_python_does(seed):
    lines = random_lines(seed)
    expected = [each.tolist() for each in encode(lines)]
    text = "".join(line + "\n" for line in lines)
    assert [each.tolist() for each in encode_lines(text)] == expected

    bounds = np.cumsum([3, *(len(line.encode()) for line in lines)])
    codes, offsets, places = decode_rows(b"..." + "".join(lines).encode(), bounds)
    assert [codes.tolist(), offsets.tolist()] == expected
    sizes = [len(character.encode()) for character in "".join(lines)]
    assert places.tolist() == list(accumulate(sizes, initial=3))


@pytest.mark.parametrize("delimiter", [" ", "", "｜｜"])
@pytest.mark.parametrize("seed", range(5))
def test_joining_equals_str_join(seed, delimiter):
    rows = [list(filter(None, random_lines(seed * 100 + row))) for row in range(20)] + [[], [" "]]
    codes, edges = encode([word for row in rows for word in row])
    spans = Spans(edges[:-1], edges[1:], np.cumsum([0, *map(len, rows)]))
    suffixes = ["/n", "/名词", ""]
    ids = np.random.default_rng(seed).integers(3, size=len(spans.starts))

    plain = [delimiter.join(filter(str.strip, row)) + "\n" for row in rows]
    assert Joiner(delimiter)(codes, spans).decode() == "".join(plain)
    tagged = [
        delimiter.join(
            word + suffixes[each]
            for word, each in zip(row, ids[begin:end], strict=True)
            if word.strip()
        )
        + "\n"
        for row, (begin, end) in zip(rows, pairwise(spans.offsets), strict=True)
    ]
    assert Joiner(delimiter, suffixes)(codes, spans, ids).decode() == "".join(tagged)
