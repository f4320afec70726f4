"""A small model-labelled corpus, and random text made of the things that trip segmenters."""

import random

CORPUS = [
    line.split()
    for line in """\
我们 在 北京 大学 读书 。
他 在 上海 工作 ， 她 在 北京 工作 。
大学生 喜欢 在 图书馆 读书 。
研究 生命 的 起源 很 有 意思 。
研究生 在 实验室 研究 化学 。
2008年 北京 举办 了 奥运会 。
中华人民共和国 的 首都 是 北京 。
人民 喜欢 和平 的 生活 。
他们 的 生活 很 好 ， 我们 的 工作 很 忙 。
图书馆 有 300 本 化学 书 。
她 用 Python 研究 中华 文化 。
上海 的 大学生 很 多 。""".splitlines()
]

HAN_WORDS = sorted({word for words in CORPUS for word in words if min(word) >= "一"})
ODDITIES = [
    *"，。（ \n\0\ud800\u0301\u200d\ufe0f\u20e3·—%-+.:/@𩽾\U0010ffff",
    *["abc", "12", "3.5", "Ｘ", "👍🏽", "🇨", "http://example.com/", "哈哈哈", "臺灣"],
]


def random_text(seed, n_pieces, pieces=(*HAN_WORDS, *ODDITIES)):
    return "".join(random.Random(seed).choices(pieces, k=n_pieces))
