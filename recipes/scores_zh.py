"""The Chinese encoder's scores for each character, as the cache holds them."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
import text_zh
from text_zh import Sentence, Span

#: The heads whose scores are kept, side by side, with their labels.
HEADS = {
    "upos:everyday": [
        "ADJ",
        "ADP",
        "ADV",
        "AUX",
        "CCONJ",
        "DET",
        "INTJ",
        "NOUN",
        "NUM",
        "PART",
        "PRON",
        "PROPN",
        "PUNCT",
        "SCONJ",
        "SYM",
        "VERB",
        "X",
    ],
    "pku": [
        "a",
        "ad",
        "an",
        "c",
        "d",
        "f",
        "m",
        "n",
        "nr",
        "ns",
        "nt",
        "nw",
        "nz",
        "p",
        "q",
        "r",
        "s",
        "t",
        "u",
        "v",
        "vd",
        "vn",
        "w",
        "xc",
    ],
    "boundary": ["continues", "begins"],
}
FIRST_COLUMNS = dict(zip(HEADS, accumulate(map(len, HEADS.values()), initial=0), strict=False))


def scores_path(cache: Path, collection: str) -> Path:
    return cache / f"zh/{collection}.npy"


def save_scores(path: Path, scores: np.ndarray) -> None:
    unfinished = path.with_suffix(".part.npy")
    np.save(unfinished, scores)
    unfinished.replace(path)
    print("Wrote", path, flush=True)


def scored_sentences(data: Path, cache: Path) -> Iterator[tuple[Sentence, np.ndarray | None]]:
    """Each sentence, with its (characters, 2, labels) scores if the encoder read it."""
    for collection, members in groupby(text_zh.sentences(data, cache), attrgetter("collection")):
        if not (path := scores_path(cache, collection)).exists():
            raise SystemExit(f"{path} is missing. Run label_zh.py first.")
        scores, end = np.load(path), 0
        for sentence in members:
            start, end = end, end + len(sentence.text) * sentence.is_sampled
            yield sentence, scores[start:end] if sentence.is_sampled else None


def span_scores(scores: np.ndarray, spans: list[Span], head: str) -> np.ndarray:
    """(spans, labels): one head's scores for some words of a sentence."""
    starts, ends = np.array(spans).reshape(-1, 2).T
    columns = slice(FIRST_COLUMNS[head], FIRST_COLUMNS[head] + len(HEADS[head]))
    return scores[starts, 0, columns].astype(np.float32) + scores[ends - 1, 1, columns]


def span_labels(scores: np.ndarray, spans: list[Span], head: str) -> list[str]:
    return [HEADS[head][best] for best in span_scores(scores, spans, head).argmax(axis=1)]
