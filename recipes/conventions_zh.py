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
        "DET PRON": "这个 那个 哪个 这些 那些",
        "PRON": "我们 你们 他们 她们 它们 咱们 大家",
    }.items()
    for word in words.split()
}
WORD_TAGS = [tag for tag in UPOS if tag not in ("PUNCT", "SYM")]
SYMBOLS = set("$¥￥€£%％+＋=＝×÷<>＜＞°℃&＆#＃@*^|©®™")


def by_characters(word: str) -> str | None:
    """The tag of a word that has no letters, which the encoder's vocabulary may well lack."""
    kinds = {KINDS[ord(character)] for character in word}
    if kinds & {Kind.EMOJI, Kind.FLAG_HALF} or SYMBOLS.issuperset(word):
        return "SYM"
    if kinds <= {Kind.SYMBOL, Kind.PUNCTUATION, Kind.DIGIT}:
        return "NUM" if Kind.DIGIT in kinds or word.isalnum() else "PUNCT"
    return None


def both_tags(words: list[str], spans: list[Span], scores: np.ndarray) -> list[tuple[str, str]]:
    """Each word's Universal tag and its tag in `zh-pku`. `words` are in simplified script."""
    universal = [
        by_characters(word)
        or max(ALLOWED.get(word, WORD_TAGS), key=lambda tag: row[UPOS.index(tag)])
        for word, row in zip(words, span_scores(scores, spans, "upos:everyday"), strict=True)
    ]
    # With no other verb to go with, 在 is the verb: 公司在深圳.
    for place, word in enumerate(words):
        near = universal[max(place - 1, 0) :]
        if word == "在" and universal[place] == "ADP" and not {"VERB", "ADJ", "AUX"} & set(near):
            universal[place] = "VERB"
    rows = span_scores(scores, spans, "pku")
    rows[:, PKU.index("w")] = -np.inf
    return list(map(reconciled, words, universal, (PKU[best] for best in rows.argmax(axis=1))))


def reconciled(word: str, upos: str, pku: str) -> tuple[str, str]:
    """Each head is surer of some things: LAC's of names, and the treebanks' of grammar."""
    is_name = pku in ("nr", "ns", "nt") or (pku == "nz" and word.isascii() and word.istitle())
    if is_name and upos in ("NOUN", "X"):
        return "PROPN", pku
    if by_characters(word):
        return upos, "m" if upos == "NUM" else "w"
    if pku == "xc":  # LAC's one class for the remaining words of grammar
        return upos, {"PART": "y", "AUX": "u", "INTJ": "e"}.get(upos, "x")
    if word in ("没", "没有", "在"):
        return upos, {"ADV": "d", "VERB": "v"}.get(upos, pku)
    return upos, pku
