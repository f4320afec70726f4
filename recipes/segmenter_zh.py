"""Rebuild the bundled Chinese segmenter, from the labels of label_zh.py.

    python recipes/segmenter_zh.py DATA

No large segmented corpus is openly licensed, so the training text is model-labelled.
"""

import random
from itertools import accumulate, pairwise
from pathlib import Path

from common import LICENCE, HeldOut, parse_options, text_sources
from lexicons_zh import cedict_entries, headwords, jieba_entries
from scores_zh import scored_sentences
from text_zh import TEACHERS
from words_zh import MORE_LISTS, WordMaker

from yinma import Segmenter
from yinma.text.corpora import read_segmented

MAX_PAIRS = 100_000
KEYWORD_SHARE = 0.1  # of the sentences also give a string of keywords
TEST_SETS = {
    "PKU": "research/pku/test.txt",
    "CityU": "research/cityu/test.txt",
    "GSDSimp": "open/zh-gsdsimp/test.conllu.gz",
    "CFL": "open/zh-cfl/test.conllu.gz",
}
CALIBRATION_SETS = ("open/zh-hk/all.conllu.gz", "open/zh-pud/all.conllu.gz")
SOURCES = [
    "jieba 0.42.1's word list: MIT",
    "CC-CEDICT by MDBG, 2023-11-07: CC BY-SA 4.0",
    "THUOCL (thunlp/THUOCL a30ce79d895d): MIT",
    "Chinese Wiktionary's headwords, 2026-03-01: CC BY-SA 4.0",
]


def held_out_sentences(data: Path) -> HeldOut:
    paths = [data / path for path in (*TEST_SETS.values(), "research/zh-beginner/dev.conllu.gz")]
    return HeldOut(words for path in paths if path.exists() for words in read_segmented(path))


def lexicon(data: Path) -> list[tuple[str, int | None]]:
    """jieba's words with their counts, CC-CEDICT's in both spellings, and other short words."""
    counted = [(word, count) for word, count, _ in jieba_entries(data)]
    cedict = [spelling for entry in cedict_entries(data) for spelling in entry[:2]]
    short = [
        word
        for name in MORE_LISTS
        for word in headwords(data, name)
        if len(word) == 2 and " " not in word
    ]
    return [*counted, *((word, None) for word in dict.fromkeys([*cedict, *short]))]


def training_set(data: Path, cache: Path) -> list[list[str]]:
    corpus = list(scored_sentences(data, cache))
    maker = WordMaker(data, [sentence for sentence, _ in corpus])
    held_out, chooser = held_out_sentences(data), random.Random(0)
    sentences = []
    for sentence, scores in corpus:
        words = maker.words(sentence, scores)
        versions = [words, *maker.with_new_names(sentence, words), *maker.with_han_digits(words)]
        if chooser.random() < KEYWORD_SHARE:
            versions.append(maker.keywords(words))
        sentences += [each for each in versions if each not in held_out]
    return sentences


def shattered(segmenter: Segmenter, gold: list[list[str]]) -> float:
    """Per 1,000 gold words, those of several characters that come out as single ones."""
    n_shattered = 0
    for words, found in zip(gold, segmenter.cut_many(list(map("".join, gold))), strict=True):
        cuts = set(accumulate(map(len, found), initial=0))
        spans = pairwise(accumulate(map(len, words), initial=0))
        n_shattered += sum(cuts.issuperset(range(a, b + 1)) for a, b in spans if b - a > 1)
    return 1000 * n_shattered / sum(map(len, gold))


def main() -> None:
    options = parse_options(__doc__)
    data = options.data
    sentences = training_set(data, options.cache)
    segmenter = Segmenter.train(sentences, lexicon=lexicon(data), max_pairs=MAX_PAIRS)
    # A model agrees with its teachers more often than it is right, so calibrate on gold.
    gold = [words for path in CALIBRATION_SETS for words in read_segmented(data / path)]
    segmenter = segmenter.calibrated(gold)
    scores = {
        f"{name} F1": round(segmenter.evaluate(data / path).f1, 4)
        for name, path in TEST_SETS.items()
        if (data / path).exists()
    }
    if (medical := data / "research/zh-medical/dev.txt.gz").exists():
        rate = shattered(segmenter, read_segmented(medical))
        scores["shattered per 1,000 words of a medical forum"] = round(rate, 1)
    print(scores)
    segmenter.with_metadata(
        name="zh",
        licence=LICENCE,
        teachers=TEACHERS,
        labels=(
            "open text that is model-labelled by the teachers. wapic's own training data includes "
            "People's Daily, so the PKU score is not an independent one"
        ),
        sources=[*text_sources(data / "open/zh-text"), *SOURCES],
        scores=scores,
    ).save(options.output / "segmenter-zh.yinma")


if __name__ == "__main__":
    main()
