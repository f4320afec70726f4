import random

import pytest

from yinma import KeywordExtractor, Segmenter
from yinma.keyphrases.tables import SHORT

PIECES = [
    "熊猫",
    "深度学习",
    "的",
    "研究",
    "新",
    "。",
    " ",
    "\n ",
    "GPU",
    "-",
    "情绪价值",
    "😀",
    "云",
]


@pytest.mark.parametrize("method", ["tfidf", "textrank"])
def test_cutting_and_tagging_in_the_kernel_changes_nothing(method):
    mine = Segmenter.load().with_words([("情绪价值", "slang"), "云 GPU"])
    tagger, ranker = KeywordExtractor(method=method, segmenter=mine)._prepare("zh")
    chance = random.Random(0)
    texts = ["".join(chance.choices(PIECES, k=chance.randrange(60))) for _ in range(200)]
    for text in [*texts, "".join(texts)[:SHORT], "。" * SHORT]:
        assert ranker.rank_with(tagger, text, None) == ranker.rank(text, tagger.tag(text), None)
