"""From the encoder's scores to the tags of `zh` and `zh-pku`, each by one convention.

The treebanks tag some words of grammar now one way and now another, and so does an encoder that
learned from them. docs/model-taggers.md states the choices that are made here.
"""

import numpy as np
from scores_zh import HEADS, span_scores
from text_zh import Span

from yinma.text.characters import KINDS, Kind

UPOS, PKU = HEADS["upos:everyday"], HEADS["pku"]
# The tags that a word may have. The encoder chooses among them.
ALLOWED = {
    word: tags.split()
    for tags, words in {
        "VERB ADV": "没 没有",
        "SCONJ": "因为 如果 虽然 要是 即使 只要 既然 尽管 无论 不管 除非 假如",
        "CCONJ": "但是 可是 或者 而且 并且",
        "PART": "的 吗 呢 吧 啦 嘛",
        "PRON": "我们 你们 他们 她们 它们 咱们 大家",
    }.items()
    for word in words.split()
}
SYMBOLS = set("$¥￥€£%％+＋=＝×÷<>＜＞°℃&＆#＃@*^|©®™")


def by_characters(word: str) -> str | None:
    """The tag of a word that has no letters, which the encoder's vocabulary may well lack."""
    kinds = KINDS[list(map(ord, word))]
    if kinds[0] in (Kind.EMOJI, Kind.FLAG_HALF) or SYMBOLS.issuperset(word):
        return "SYM"
    return (
        "PUNCT"
        if np.isin(kinds, [Kind.SYMBOL, Kind.PUNCTUATION]).all() and not word.isalnum()
        else None
    )


def universal_tags(words: list[str], spans: list[Span], scores: np.ndarray) -> list[str]:
    """`words` are in simplified script."""
    tags = []
    for word, row in zip(words, span_scores(scores, spans, "upos:everyday"), strict=True):
        allowed = ALLOWED.get(word) or [tag for tag in UPOS if tag not in ("PUNCT", "SYM")]
        tags.append(by_characters(word) or max(allowed, key=lambda tag: row[UPOS.index(tag)]))
    return tags


def pku_tags(universal: list[str], spans: list[Span], scores: np.ndarray) -> list[str]:
    """LAC's tags. Its one class for the remaining words of grammar is divided as jieba has it."""
    rows = span_scores(scores, spans, "pku")
    rows[:, PKU.index("w")] = -np.inf
    tags = []
    for upos, best in zip(universal, rows.argmax(axis=1), strict=True):
        if upos in ("PUNCT", "SYM"):
            tags.append("w")
        elif PKU[best] == "xc":
            tags.append({"PART": "y", "AUX": "u", "INTJ": "e"}.get(upos, "x"))
        else:
            tags.append(PKU[best])
    return tags
