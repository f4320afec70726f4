"""Part-of-speech tagging, beside rustling, python-crfsuite, NLTK and jieba."""

from pathlib import Path

import jieba.posseg
import pycrfsuite
import rjieba
from nltk.tag import TnT
from rustling.hmm import HiddenMarkovModel

import yinma
from benchmarks import corpora
from benchmarks.measure import VERSUS, each, race, scratch_folder, table, versus


def crf_features(words: list[str]) -> list[list[str]]:
    """The plain features that python-crfsuite is usually given."""
    lower = ["<s>", *(word.lower() for word in words), "</s>"]
    return [
        [
            *("bias", "w=" + own, "before=" + before, "after=" + after),
            *("s1=" + own[-1:], "s2=" + own[-2:], "s3=" + own[-3:], "p=" + own[:2]),
            f"shape={word.istitle():d}{word.isupper():d}{word.isdigit():d}",
        ]
        for word, before, own, after in zip(words, lower, lower[1:], lower[2:], strict=False)
    ]


def train_crf(sentences: list, path: Path, algorithm: str = "ap") -> None:
    """With the averaged perceptron, which is its quickest accurate trainer."""
    trainer = pycrfsuite.Trainer(algorithm, {"max_iterations": 10}, verbose=False)
    for sentence in sentences:
        words, tags = zip(*sentence, strict=True)
        trainer.append(crf_features(list(words)), tags)
    trainer.train(str(path))


def train_rustling(sentences: list) -> HiddenMarkovModel:
    model = HiddenMarkovModel(n_states=17, gamma=0.1)
    model.fit(*([[pair[side] for pair in each] for each in sentences] for side in (0, 1)))
    return model


def tagging(data: Path) -> str:
    training, sentences = corpora.treebank(data, "train"), corpora.english_sentences(data)
    per_word = 1e9 / sum(map(len, sentences))
    tagger, penn = yinma.Tagger.load("en"), yinma.Tagger.load("en-penn")
    counted = yinma.Tagger.train(training, method="counts")
    counted_penn = yinma.Tagger.train(corpora.treebank(data, "train", "xpos"), method="counts")
    rustling, crf, tnt = train_rustling(training), pycrfsuite.Tagger(), TnT(C=True)
    tnt.train(training)
    with scratch_folder() as folder:
        train_crf(training, folder / "crf")
        crf.open(str(folder / "crf"))
    raw = [" ".join(words) for words in sentences]

    def by_crf(words: list[str]) -> list[str]:
        return crf.tag(crf_features(words))

    english = {
        "`tag_many`, `en`": {
            "yinma": lambda: tagger.tag_many(sentences, threads=1),
            "rustling": lambda: rustling.predict(sentences),
        },
        "`tag`, a sentence a call, `en`": {
            "yinma": each(tagger.tag, sentences),
            "python-crfsuite": each(by_crf, sentences),
        },
        "`tag_many`, counted, `context=2`": {
            "yinma": lambda: counted.tag_many(sentences, threads=1),
            "NLTK's TnT": each(tnt.tag, sentences),
        },
        "`tag_many`, counted, `context=2`, Penn tags": {
            "yinma": lambda: counted_penn.tag_many(sentences, threads=1)
        },
        "`nbest`, 5 taggings, `en`": {"yinma": each(lambda w: tagger.nbest(w, 5), sentences)},
        "`explain`, `en`": {"yinma": each(tagger.explain, sentences)},
        "`tag_many`, `en-penn`": {"yinma": lambda: penn.tag_many(sentences, threads=1)},
        "`yinma.tag`, raw English": {"yinma": each(yinma.tag, raw)},
    }
    rows = [
        versus(label, race(calls, rounds=25), per_word, "ns a word")
        for label, calls in english.items()
    ]

    lines = corpora.chinese_lines(data)
    for peer, function, texts in [
        ("rjieba.tag", rjieba.tag, lines),
        ("jieba.posseg", jieba.posseg.lcut, lines[:200]),
    ]:
        times = race({"yinma": each(yinma.tag, texts), peer: each(function, texts)}, seconds=0.5)
        per_character = 1e9 / sum(map(len, texts))
        rows.append(versus("`yinma.tag`, raw Chinese", times, per_character, "ns a character"))
    return table(VERSUS, rows)


def tagging_training(data: Path) -> str:
    sentences = corpora.treebank(data, "train")
    with scratch_folder() as folder:
        races = {
            "`Tagger.train`, EWT": {
                "yinma": lambda: yinma.Tagger.train(sentences),
                "python-crfsuite": lambda: train_crf(sentences, folder / "crf"),
            },
            '`Tagger.train(method="counts")`, EWT': {
                "yinma": lambda: yinma.Tagger.train(sentences, method="counts"),
                "rustling": lambda: train_rustling(sentences),
            },
        }
        rows = [versus(label, race(calls, seconds=3), 1, "s") for label, calls in races.items()]
    return table(VERSUS, rows)
