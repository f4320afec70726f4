import pytest

from yinma import YinmaError
from yinma.text.metrics import score_tags, score_words


def test_a_word_counts_only_in_its_own_place():
    gold = [["a", "bc", "ab", "c"], ["New York", "x"]]
    predicted = [["ab", "c", "a", "bc"], ["New", " ", "York", "x"]]
    scores = score_words(gold, predicted, lambda word: word not in ("x", "bc"))
    assert scores == pytest.approx((1 / 7, 1 / 6, 2 / 13, 1 / 2, 6, 2))


def test_tags_and_their_confusions():
    gold = [[("a", "X"), ("b", "Y"), ("c", "Y"), ("d", "Z")]]
    scores = score_tags(gold, [["Y", "X", "X", "Z"]], {"a", "b"}.__contains__)
    assert scores == (1 / 4, 1 / 2, 4, 2, (("Y", "X", 2), ("X", "Y", 1)))
    assert score_tags(gold, gold, bool) == (1.0, None, 4, 0, ())


@pytest.mark.parametrize(
    ("score", "gold", "predicted", "message"),
    [
        (score_words, [["a"]], [["b"]], "same text"),
        (score_words, [["a"]], [], "missing from predicted"),
        (score_words, [], [], "empty"),
        (score_tags, [[("a", "X")]], [[]], "1 gold words, but 0"),
    ],
)
def test_what_cannot_be_compared_is_refused(score, gold, predicted, message):
    with pytest.raises(YinmaError, match=message):
        score(gold, predicted, bool)
