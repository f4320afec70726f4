from collections import Counter
from itertools import accumulate, pairwise

import numpy as np
import pytest

from tests.segmenter.samples import random_text


def spans(words):
    return pairwise(accumulate(map(len, words), initial=0))


@pytest.mark.parametrize("text", ["研究生命的起源", "中华人民共和国", "北京，有 300本书", "学"])
def test_a_words_confidence_is_the_share_of_all_readings_that_have_it(small, text):
    readings = small.nbest(text, 5000)
    arrays = small.contents()[0]
    scores = np.array([each.score for each in readings]) / arrays["unit"] / arrays["calibration"][0]
    weights = np.exp(scores - np.logaddexp.reduce(scores))
    shares = Counter()
    for reading, weight in zip(readings, weights, strict=True):
        shares.update(dict.fromkeys(spans(reading), weight))
    words, probabilities = zip(*small.confidence(text), strict=True)
    assert list(words) == small.cut(text)
    assert probabilities == pytest.approx([shares[span] for span in spans(words)])


def test_what_rules_or_a_user_decide_is_certain(small):
    found = dict(small.with_words(["究生"]).confidence("研究生命，  a@b.org"))
    assert [found[word] for word in ("究生", "，", "  ", "a@b.org")] == pytest.approx([1] * 4)


@pytest.mark.parametrize("n_pieces", [0, 5000])
def test_confidences_of_any_text(small, n_pieces):
    text = random_text(0, n_pieces)
    found = small.confidence(text)
    assert [word for word, _ in found] == small.cut(text)
    assert all(0 < probability <= 1 for _, probability in found)


def test_gold_of_another_standard_caps_all_but_forced_words(small):
    gold = [["北京", "。"]] * 160 + [["北", "京", "。"]] * 40
    found = dict(small.calibrated(gold).confidence("北京。"))
    assert found == pytest.approx({"北京": 0.8, "。": 1}, abs=0.02)
