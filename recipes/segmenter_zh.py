"""Rebuild the bundled Chinese segmenter.

    pip install ".[recipes]"
    python recipes/segmenter_zh.py DATA

DATA is the corpus folder that docs/corpora.md describes. Only its `open` part is trained on. No
large segmented corpus is openly licensed, so the training text is model-labelled, by wapic.
"""

import argparse
import csv
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from characters import cedict_spellings

from yinma import Segmenter
from yinma.io.text import read_lines
from yinma.text.characters import fold
from yinma.text.corpora import read_segmented
from yinma.text.wordlists import Entry, read_words

OUTPUT = Path(__file__).parents[1] / "src" / "yinma" / "models" / "segmenter-zh.yinma"
MAX_PAIRS = 100_000
TEST_SETS = {
    "PKU": "research/pku/test.txt",
    "CityU": "research/cityu/test.txt",
    "GSDSimp": "open/zh-gsdsimp/test.conllu.gz",
    "CFL": "open/zh-cfl/test.conllu.gz",
}

# wapic cuts at every change of script and around every punctuation mark. These are one word.
DOUBLED_MARKS = r"—{2,}|…{2,}"
NUMBER_WITH_HAN = r"\d[万亿]+|第\d"
MIXED_WORD = re.compile(r"[a-z]{1,2}[一-鿿]+|[一-鿿]{2,}[a-z]{1,2}")


def label_with_wapic(texts: Path, labels: Path) -> None:
    """Write each collection to `labels` with spaces between its words, unless it is there.

    wapic reads a traditional line in simplified script, and its cuts go back on the original.
    """
    missing = [each for each in sorted(texts.glob("*.gz")) if not (labels / each.stem).exists()]
    if not missing:
        return
    import opencc
    import wapic

    teacher, detector, converter = wapic.Segmenter(), opencc.OpenCC("t2s"), opencc.OpenCC("tw2s")
    labels.mkdir(parents=True, exist_ok=True)
    for collection in missing:
        lines = []
        for line in map(str.strip, read_lines(collection)):
            simplified = line if detector.convert(line) == line else converter.convert(line)
            lengths = [len(word) for word in teacher.segment(simplified) if not word.isspace()]
            solid = "".join(line.split())
            if len(simplified) == len(line) and sum(lengths) == len(solid):
                bounds = pairwise(accumulate(lengths, initial=0))
                lines.append(" ".join(solid[start:end] for start, end in bounds) + "\n")
        (labels / collection.stem).write_text("".join(lines), encoding="utf-8")


def lexicon(data: Path) -> list[Entry]:
    """jieba's words with their counts, and CC-CEDICT's in both spellings."""
    cedict = dict.fromkeys(word for spellings in cedict_spellings(data) for word in spellings)
    return [*read_words(data / "open/lexicons/jieba.txt.gz"), *map(Entry, cedict)]


def labelled_sentences(data: Path, labels: Path) -> Iterator[list[str]]:
    """wapic's words, with those that it cannot give joined again."""
    label_with_wapic(data / "open/zh-text", labels)
    folded = {fold(simplified) for _, simplified in cedict_spellings(data)}
    mixed = sorted(filter(MIXED_WORD.fullmatch, folded), key=lambda word: (-len(word), word))
    whole = re.compile(
        f"{DOUBLED_MARKS}|{NUMBER_WITH_HAN}|(?<![a-z])(?:{'|'.join(mixed)})(?![a-z])"
    )
    for collection in sorted(labels.glob("*.txt")):
        for words in map(str.split, read_lines(collection)):
            text = "".join(words)
            cuts = set(accumulate(map(len, words), initial=0))
            for match in whole.finditer(fold(text)):
                if cuts.issuperset(match.span()) or re.fullmatch(NUMBER_WITH_HAN, match[0]):
                    cuts.difference_update(range(match.start() + 1, match.end()))
            yield [text[start:end] for start, end in pairwise(sorted(cuts))]


def sources(data: Path) -> list[str]:
    with (data / "open/zh-text/SOURCES.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.reader(table, delimiter="\t"))[1:]
    return [
        *(
            f"{name} ({repository} {commit}): {licence}"
            for name, repository, commit, licence, *_ in rows
        ),
        "jieba 0.42.1's word list: MIT",
        "CC-CEDICT by MDBG, 2023-11-07: CC BY-SA 4.0",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", type=Path, default=Path("build/zh-labelled"), help="a cache")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT)
    options = parser.parse_args()
    sentences = list(labelled_sentences(options.data, options.labels))
    segmenter = Segmenter.train(sentences, lexicon=lexicon(options.data), max_pairs=MAX_PAIRS)
    scores = {
        f"{name} F1": round(segmenter.evaluate(read_segmented(options.data / path)).f1, 4)
        for name, path in TEST_SETS.items()
        if (options.data / path).exists()
    }
    print(scores)
    segmenter.with_metadata(
        name="zh",
        licence="CC BY-SA 4.0",
        labels=(
            "model-labelled by wapic 0.1.0 (MIT), whose own training data includes People's "
            "Daily, so the PKU score is not an independent one"
        ),
        sources=sources(options.data),
        scores=scores,
    ).save(options.output)


if __name__ == "__main__":
    main()
