"""How true the confidences are, and what a few hundred corrected sentences gain."""

import random
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.measure import table
from yinma import Segmenter, Tagger
from yinma.text.corpora import read_segmented, read_tagged

N_CORRECTED = 300
GENERAL_TEXT = [
    "research/pku/test.txt",
    "research/cityu/test.txt",
    "open/zh-gsdsimp/test.conllu.gz",
    "open/zh-cfl/test.conllu.gz",
]


def _spans(words: list[str]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, words), initial=0)))


def _judged(model: Segmenter | Tagger, gold: list) -> Iterator[tuple[float, bool]]:
    """Each confidence, and whether its word or tag is right."""
    for sentence in gold:
        if isinstance(model, Segmenter):
            words, probabilities = zip(*model.confidence("".join(sentence)), strict=True)
            right = set(_spans(sentence))
            yield from zip(probabilities, (span in right for span in _spans(words)), strict=True)
        else:
            found = model.confidence([word for word, _ in sentence])
            yield from (
                (p, tag == own) for (_, tag, p), (_, own) in zip(found, sentence, strict=True)
            )


def _calibration(model: Segmenter | Tagger, gold: list) -> list[str]:
    probabilities, right = np.array(list(_judged(model, gold))).T
    bins = np.minimum(probabilities * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, probabilities - right)).sum() / len(bins)
    auc = roc_auc_score(right, probabilities)
    return [f"{right.mean():.3f}", f"{probabilities.mean():.3f}", f"{error:.3f}", f"{auc:.2f}"]


def confidence(data: Path) -> str:
    ewt, daily = data / "open/en-ewt", data / "research/pku/train.txt.gz"
    pku, cityu, gsd, cfl = (read_segmented(data / path) for path in GENERAL_TEXT)
    english, zh = read_tagged(ewt / "test.conllu.gz"), Segmenter.load("zh")
    cases = [
        ("Tagger `en`", "EWT", Tagger.load("en"), english),
        (
            "Tagger `en-penn`",
            "EWT",
            Tagger.load("en-penn"),
            read_tagged(ewt / "test.conllu.gz", column="xpos"),
        ),
        (
            "Tagger `zh`",
            "Beginner",
            Tagger.load("zh"),
            read_tagged(data / "research/zh-beginner/dev.conllu.gz"),
        ),
        ("Tagger trained on EWT", "EWT", Tagger.train(ewt / "train.conllu.gz"), english),
        (
            "The same, by counts",
            "EWT",
            Tagger.train(ewt / "train.conllu.gz", method="counts"),
            english,
        ),
        ("Segmenter trained on People's Daily", "PKU", Segmenter.train(daily), pku),
        ("The same, by counts", "PKU", Segmenter.train(daily, method="counts"), pku),
        ("Segmenter `zh`", "PKU", zh, pku),
        ("", "CityU", zh, cityu),
        ("", "CFL", zh, cfl),
        ("", "GSDSimp", zh, gsd),
        (
            "`zh`, calibrated on GSDSimp's dev set",
            "GSDSimp",
            zh.calibrated(data / "open/zh-gsdsimp/dev.conllu.gz"),
            gsd,
        ),
    ]
    rows = [[name, corpus, *_calibration(model, gold)] for name, corpus, model, gold in cases]
    return table(["Model", "Test set", "Share right", "Mean confidence", "Error", "AUC"], rows)


def adaptation(data: Path) -> str:
    medical = read_segmented(data / "research/zh-medical/train.txt.gz")[:N_CORRECTED]
    zh = Segmenter.load("zh")
    segmenters = zh, Segmenter.train(medical), Segmenter.train(medical, initial=zh)
    beginner = read_tagged(data / "research/zh-beginner/dev.conllu.gz")
    random.Random(0).shuffle(beginner)
    corrected, tagger = beginner[:N_CORRECTED], Tagger.load("zh")
    taggers = tagger, Tagger.train(corrected), Tagger.train(corrected, initial=tagger)
    rows = {
        "Segmenter: F1 on a medical forum": [
            each.evaluate(data / "research/zh-medical/dev.txt.gz").f1 for each in segmenters
        ],
        "and on its four general test sets": [
            np.mean([each.evaluate(data / path).f1 for path in GENERAL_TEXT]) for each in segmenters
        ],
        "Tagger: accuracy on the rest of UD Chinese Beginner": [
            each.evaluate(beginner[N_CORRECTED:]).accuracy for each in taggers
        ],
        "and on UD Chinese GSDSimp's test set": [
            each.evaluate(data / "open/zh-gsdsimp/test.conllu.gz").accuracy for each in taggers
        ],
    }
    return table(
        ["", "`zh`", f"{N_CORRECTED} sentences alone", "Going on from `zh`"],
        [[name, *(f"{100 * score:.1f}" for score in scores)] for name, scores in rows.items()],
    )
