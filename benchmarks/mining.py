"""Search, keywords and sentences: their scores beside jieba's, and their speed."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path
from statistics import mean

import jieba
import jieba.analyse
import jieba.posseg

import yinma
from benchmarks import corpora
from benchmarks.measure import VERSUS, each, race, table, versus
from yinma.io.text import read_lines
from yinma.text.corpora import read_segmented

jieba.setLogLevel(logging.ERROR)

SEARCH_CORPORA = {
    "Medical forum": "research/zh-medical/dev.txt.gz",
    "News (PKU test)": "research/pku/test.txt",
    "Wikipedia (GSDSimp test)": "open/zh-gsdsimp/test.conllu.gz",
}
TREEBANKS = {
    "English EWT, test": "open/en-ewt/test.conllu.gz",
    "Chinese GSDSimp, test": "open/zh-gsdsimp/test.conllu.gz",
    "Chinese PUD": "open/zh-pud/all.conllu.gz",
    "Chinese HK": "open/zh-hk/all.conllu.gz",
    "Chinese CFL": "open/zh-cfl/test.conllu.gz",
}
QUERY = re.compile("[一-鿿]{2,}")
ENDS_IN_A_MARK = re.compile(r"""[.!?。！？…]["'”’」』）)]*$""")
SENTENCES_A_PARAGRAPH = 5


def search_scores(data: Path) -> str:
    rows = []
    for label, path in SEARCH_CORPORA.items():
        gold = read_segmented(data / path)
        for library in (yinma, jieba):
            missed, precision, density = _search_score(gold, library.cut, library.cut_for_search)
            rows.append(
                [label, library.__name__, f"{missed:.2%}", f"{precision:.1%}", f"{density:.2f}"]
            )
    return table(["Text", "Library", "Missed", "Precision", "Terms a character"], rows)


def _search_score(
    gold: list[list[str]],
    cut: Callable[[str], Iterable[str]],
    index: Callable[[str], Iterable[str]],
) -> tuple[float, float, float]:
    texts = ["".join(words) for words in gold]
    with_term, with_character, n_terms = defaultdict(set), defaultdict(set), 0
    for number, text in enumerate(texts):
        for term in index(text):
            with_term[term].add(number)
            n_terms += 1
        for character in text:
            with_character[character].add(number)
    missed, precisions = [], []
    for query in {word for words in gold for word in words if QUERY.fullmatch(word)}:
        relevant = {number for number in with_character[query[0]] if query in texts[number]}
        found = set.intersection(*(with_term[word] for word in cut(query)))
        missed.append(len(relevant - found) / len(relevant))
        if found:
            precisions.append(len(relevant & found) / len(found))
    return mean(missed), mean(precisions), n_terms / sum(map(len, texts))


def abstracts(data: Path) -> list[tuple[str, set[str]]]:
    """Each abstract, with its authors' keywords."""
    rows = (line.split("\t") for line in read_lines(data / "research/zh-keywords/dev.tsv.gz"))
    return [(text, set(keywords.lower().split("_"))) for _, text, keywords in rows]


def keyword_scores(data: Path) -> str:
    def ours(**options: object) -> Callable[[str], list[str]]:
        return lambda text: [keyword for keyword, _ in yinma.keywords(text, 5, **options)]

    extractors = {
        "`yinma.keywords`": ours(),
        '`method="textrank"`': ours(method="textrank"),
        "`phrases=False`": ours(phrases=False),
        "`yinma.jieba.analyse.extract_tags`": lambda t: yinma.jieba.analyse.extract_tags(t, 5),
        "`yinma.jieba.analyse.textrank`": lambda text: yinma.jieba.analyse.textrank(text, 5),
        "jieba's `extract_tags`": lambda text: jieba.analyse.extract_tags(text, 5),
        "jieba's `textrank`": lambda text: jieba.analyse.textrank(text, 5),
    }
    rows = []
    for label, extract in extractors.items():
        pairs = [(set(map(str.lower, extract(text))), gold) for text, gold in abstracts(data)]
        half = len(pairs) // 2
        rows.append([label, *map(_f1, (pairs[:half], pairs[half:], pairs))])
    return table(["F1 of the best five", "First half", "Second half", "All"], rows)


def _f1(pairs: list[tuple[set, set]]) -> str:
    """Over all the pairs of what was found and what is right."""
    n_right = sum(len(found & gold) for found, gold in pairs)
    return f"{200 * n_right / sum(len(found) + len(gold) for found, gold in pairs):.1f}"


def paragraphs(path: Path) -> list[list[str]]:
    """A treebank's sentences that end in a mark, in fives, spaced as their language is."""
    texts = [line[9:].strip() for line in read_lines(path) if line.startswith("# text = ")]
    space = " " if path.parent.name.startswith("en") else ""
    kept = [text + space for text in texts if ENDS_IN_A_MARK.search(text)]
    return [kept[n : n + SENTENCES_A_PARAGRAPH] for n in range(0, len(kept), SENTENCES_A_PARAGRAPH)]


def sentence_scores(data: Path) -> str:
    def inner_bounds(sentences: list[str]) -> set[int]:
        return set(accumulate(map(len, sentences[:-1])))

    rows = []
    for label, path in TREEBANKS.items():
        golds = paragraphs(data / path)
        pairs = [(inner_bounds(yinma.sentences("".join(g))), inner_bounds(g)) for g in golds]
        rows.append([label, f"{sum(map(len, golds)):,}", _f1(pairs)])
    return table(["Treebank", "Sentences", "F1 of the bounds"], rows)


def mining(data: Path) -> str:
    texts = [text for text, _ in abstracts(data)[:200]]
    lines, layer = corpora.chinese_lines(data)[:200], yinma.jieba
    english = ["".join(each) for each in paragraphs(data / TREEBANKS["English EWT, test"])]
    by_textrank = yinma.KeywordExtractor(method="textrank").extract
    rows = []
    for label, given, ours, theirs in [
        ("`keywords`, abstracts", texts, yinma.keywords, jieba.analyse.extract_tags),
        ("`keywords` by TextRank", texts, by_textrank, jieba.analyse.textrank),
        ("`keywords`, English paragraphs", english, yinma.keywords, None),
        ("`sentences`, lines of news", lines, yinma.sentences, None),
        ("`sentences`, English paragraphs", english, yinma.sentences, None),
        ("`jieba.lcut`, lines of news", lines, layer.lcut, jieba.lcut),
        ("`jieba.lcut`, full mode", lines, _full_mode(layer.lcut), _full_mode(jieba.lcut)),
        ("`jieba.lcut_for_search`", lines, layer.lcut_for_search, jieba.lcut_for_search),
        ("`jieba.posseg.lcut`", lines, layer.posseg.lcut, jieba.posseg.lcut),
        (
            "`jieba.analyse.extract_tags`",
            texts,
            layer.analyse.extract_tags,
            jieba.analyse.extract_tags,
        ),
    ]:
        calls = {"yinma": each(ours, given)} | ({"jieba": each(theirs, given)} if theirs else {})
        rows.append(versus(label, race(calls, seconds=0.6), 1e9 / sum(map(len, given)), "ns"))
    return table(VERSUS, rows)


def _full_mode(lcut: Callable[..., list[str]]) -> Callable[[str], list[str]]:
    return lambda text: lcut(text, cut_all=True)
