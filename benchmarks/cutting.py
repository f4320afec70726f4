"""Chinese segmentation, beside jieba, its Rust port and LTP's perceptron."""

import logging
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import jieba
import rjieba
from ltp_extension.perceptron import Algorithm, CWSTrainer

import yinma
from benchmarks import corpora
from benchmarks.measure import VERSUS, each, figure, once, race, scratch_folder, table, versus
from yinma.text.corpora import read_segmented
from yinma.text.wordlists import read_words

jieba.setLogLevel(logging.ERROR)


def cutting(data: Path) -> str:
    lines = corpora.more_chinese_lines(data)[:6000]
    text = "".join(lines)
    queries = [text[n : n + 12] for n in range(0, len(text) - 12, 12)]
    segmenter = yinma.Segmenter.load()
    traditional = ["".join(words) for words in read_segmented(data / "research/cityu/test.txt")]
    rows = []
    for label, name, texts in [
        ("`cut`, lines of news", "cut", lines),
        ("`cut`, 12-character queries", "cut", queries),
        ("`cut`, one large string", "cut", ["\n".join(lines)]),
        ("`cut`, Chinese mixed with English", "cut", corpora.mixed_lines(data)),
        ("`cut`, traditional script", "cut", traditional),
        ("`tokenize`, lines", "tokenize", lines),
        ("`cut_for_search`, lines", "cut_for_search", lines),
    ]:
        calls = {
            library.__name__: each(getattr(library, name), texts) for library in (yinma, rjieba)
        }
        rows.append(versus(label, race(calls, seconds=0.6), 1e9 / sum(map(len, texts)), "ns"))

    some = lines[:300]
    for label, texts, calls in [
        (
            "`cut_many`, lines, one thread",
            lines,
            {
                "yinma": lambda: segmenter.cut_many(lines, threads=1),
                "rjieba": lambda: list(map(rjieba.cut, lines)),
            },
        ),
        (
            "`cut`, lines, beside jieba",
            some,
            {"yinma": each(yinma.cut, some), "jieba": each(jieba.lcut, some)},
        ),
        (
            "`nbest`, 5 cuts of each line",
            some,
            {"yinma": each(lambda t: segmenter.nbest(t, 5), some)},
        ),
        ("`explain`, lines", some, {"yinma": each(segmenter.explain, some)}),
    ]:
        rows.append(versus(label, race(calls, seconds=0.6), 1e9 / sum(map(len, texts)), "ns"))

    return f"{table(VERSUS, rows)}\n\n{_user_words(data, lines)}"


def _user_words(data: Path, lines: list[str]) -> str:
    chance, segmenter = random.Random(0), yinma.Segmenter.load()
    characters = sorted({each for line in lines for each in line if each.isalpha()})
    everyday = [entry.word for entry in read_words(data / "open/lexicons/jieba.txt.gz")]
    lists = {
        "Made-up terms, which seldom occur": [
            "".join(chance.choices(characters, k=chance.randint(2, 6))) for _ in range(200_000)
        ],
        "A sample of jieba's list, which matches all the time": chance.sample(everyday, 200_000),
    }
    rows = []
    for label, words in lists.items():
        with scratch_folder() as folder:
            (folder / "words.txt").write_text("\n".join(words), "utf-8")
            loading = race({"": partial(segmenter.with_words, folder / "words.txt")})[""]
        calls = {
            "with": each(segmenter.with_words(words).cut, lines),
            "": each(segmenter.cut, lines),
        }
        times = race(calls, seconds=1, rounds=40)
        rows.append([label, f"{figure(loading)} s", f"{times['with'] / times[''] - 1:.0%}"])
    return table(["200,000 user words", "Loading", "Slow `cut` by"], rows)


@contextmanager
def _silence() -> Iterator[None]:
    """LTP's trainer prints from Rust, into our table."""
    kept = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)


def cutting_training(data: Path) -> str:
    sentences = read_segmented(data / "research/pku/train.txt.gz")
    with scratch_folder() as folder:
        corpus = folder / "corpus.txt"
        corpus.write_text("\n".join(map(" ".join, sentences)), "utf-8")
        trainer = CWSTrainer()
        trainer.load_train_data(str(corpus))
    trainer.epoch, trainer.algorithm, trainer.verbose = 10, Algorithm("AP", 1), False
    rows = []
    for method in ("perceptron", "counts"):
        times = race(
            {"yinma": lambda method=method: yinma.Segmenter.train(sentences, method=method)}
        )
        if method == "perceptron":
            with _silence():
                times["LTP"] = once(trainer.train)
        rows.append(versus(f'`Segmenter.train(method="{method}")`, People\'s Daily', times, 1, "s"))
    return table(VERSUS, rows)
