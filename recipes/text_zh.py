"""The open Chinese text as sentences, and what two ready-made teachers, wapic and LAC, say."""

import json
import random
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from common import cached_lines

from yinma.io.text import read_lines

Span = tuple[int, int]

TEACHERS = [
    "wapic 0.1.0 (MIT)",
    "Baidu's LAC 2.1.2 (Apache-2.0)",
    "google-bert/bert-base-chinese (Apache-2.0), fine-tuned on their labels and on four treebanks",
]
LAC_NAMES = {"PER": "nr", "LOC": "ns", "ORG": "nt", "TIME": "t"}
LONGEST_SENTENCE = 120
SENTENCE = re.compile(r"[^。！？!?]+[。！？!?]*[”’」』）)]*")
CLAUSES = re.compile(rf".{{1,{LONGEST_SENTENCE - 1}}}(?:[，；,;]|$)")
HAN = re.compile("[一-鿿]")
# The encoder is slow, so it reads a sample: all of the everyday text and the news, and little
# of the collections that repeat themselves.
USUAL_SHARE = 0.3
SHARES = {
    **dict.fromkeys(
        [
            "asap-reviews",
            "dureader-questions",
            "flores-sib200",
            "home-assistant",
            "howtocook",
            "marvl",
            "mgsm",
            "moztw-cc0",
            "ntrex-cn",
            "tatoeba",
            "wikipedia-in-the-news",
            "xcopa",
            "yihong-blog",
        ],
        1.0,
    ),
    **dict.fromkeys(["cataclysm-dda", "massive", "scp-fiction", "tico19"], 0.6),
    **dict.fromkeys(["chase", "crosswoz", "crosswoz-train", "drcd", "prc-laws", "tidb-docs"], 0.12),
}


class Sentence(NamedTuple):
    collection: str
    text: str
    simplified: str  # of the same length; this is what the teachers read
    is_sampled: bool
    wapic: list[Span]
    lac: dict[Span, str]


def spans_of(words: Iterable[str], text: str) -> list[Span]:
    """Where these words are in `text`."""
    spans, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        spans.append((start, end))
    return spans


def simplify(texts: Iterable[str]) -> Iterator[str]:
    import opencc

    detector, converter = opencc.OpenCC("t2s"), opencc.OpenCC("tw2s")
    return (text if detector.convert(text) == text else converter.convert(text) for text in texts)


def wapic_spans(texts: Iterable[str]) -> Iterator[list[Span]]:
    import wapic

    segmenter = wapic.Segmenter()
    return (spans_of(filter(str.strip, segmenter.segment(text)), text) for text in texts)


def _split(collection: Path) -> list[str]:
    lines = (" ".join(line.split()) for line in read_lines(collection))
    whole = (sentence for line in lines for sentence in SENTENCE.findall(line))
    parts = (part.strip() for sentence in whole for part in CLAUSES.findall(sentence))
    return list(dict.fromkeys(part for part in parts if HAN.search(part) and part.isprintable()))


def _labelled(collection: Path, lac_python: str) -> Iterator[str]:
    texts = _split(collection)
    pairs = [
        pair for pair in zip(texts, simplify(texts), strict=True) if len(pair[0]) == len(pair[1])
    ]
    pairs.sort(key=lambda pair: len(pair[0]))  # LAC is quicker on batches of like length
    simplified = [text for _, text in pairs]
    command = [lac_python, Path(__file__).with_name("run_lac.py")]
    lac = subprocess.check_output(command, input="\n".join(simplified), encoding="utf-8")
    for pair, spans, line in zip(pairs, wapic_spans(simplified), lac.splitlines(), strict=True):
        yield json.dumps([*pair, spans, *json.loads(line)], ensure_ascii=False)


def sentences(data: Path, cache: Path, lac_python: str = "python") -> Iterator[Sentence]:
    """Every different sentence of each collection. LAC runs only if the cache lacks its labels."""
    for collection in sorted((data / "open/zh-text").glob("*.gz")):
        name = collection.name.removesuffix(".txt.gz")
        chooser = random.Random(name)
        for line in cached_lines(cache / f"zh/{name}.jsonl", _labelled(collection, lac_python)):
            text, simplified, wapic, words, tags = json.loads(line)
            is_sampled = chooser.random() < SHARES.get(name, USUAL_SHARE)
            lac = dict(zip(spans_of(words, simplified), tags, strict=True))
            yield Sentence(name, text, simplified, is_sampled, list(map(tuple, wapic)), lac)
