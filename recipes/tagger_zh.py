"""Rebuild the bundled Chinese tagger.

    python recipes/tagger_zh.py DATA

DATA is the corpus folder that docs/corpora.md describes. The treebank splits more finely than
the bundled segmenter (博物/馆 against 博物馆), so each sentence is learned both ways.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, chain
from pathlib import Path

from yinma import Segmenter, Tagger
from yinma.io.text import read_lines
from yinma.text.conllu import read_sentences
from yinma.text.corpora import read_tagged
from yinma.text.wordlists import read_words

OUTPUT = Path(__file__).parents[1] / "src" / "yinma" / "models" / "tagger-zh.yinma"
SOURCES = [
    "UD Chinese GSDSimp (UniversalDependencies/UD_Chinese-GSDSimp r2.7): CC BY-SA 4.0",
    "jieba 0.42.1's word list, as a lexicon: MIT",
    "CC-CEDICT by MDBG, 2023-11-07, as a lexicon: CC BY-SA 4.0",
    "a few dozen sentences of the open texts that the bundled segmenter's metadata lists",
]
COMMON_NOUN_SUFFIXES = "人者语文族裔式性家派"  # 英国人 is not a name, though 英国 is
SHORT_SENTENCE = re.compile(r"(?:^|(?<=[。！？]))[一-鿿][一-鿿，]{3,14}[。！？]")
MOST_USES = 10  # sentences for any one interjection
FINE_JIEBA_TAGS = ("nr", "ns", "nt", "nz", "vn")
CEDICT_ENTRY = re.compile(r"\S+ (\S+) \[(.*?)\] /(.*)/")
CROSS_REFERENCE = re.compile(r"(old )?variant|see |also|abbr|Taiwan pr|CL:")


def jieba_classes(data: Path) -> Iterator[tuple[str, str]]:
    """jieba's tags, with the rare kinds joined to their families."""
    for word, _, tag in read_words(data / "open/lexicons/jieba.txt.gz"):
        yield word, tag[:2] if tag.startswith(FINE_JIEBA_TAGS) else tag[0]


def cedict_classes(data: Path) -> Iterator[tuple[str, str]]:
    """What the form of its English glosses says of each word."""
    entries = map(CEDICT_ENTRY.match, read_lines(data / "open/lexicons/cc-cedict.txt.gz"))
    for word, pinyin, glosses in (entry.groups() for entry in entries if entry):
        if pinyin[0].isupper():
            if len(word) > 1:  # nearly any single character can be a surname
                yield word, "name"
            continue
        if "interj" in glosses:
            yield word, "interjection"
        for gloss in re.split("/|; ", re.sub(r"\(.*?\) ?", "", glosses)):
            if gloss and not CROSS_REFERENCE.match(gloss):
                yield word, "verb" if gloss.startswith("to ") else "other"


def merged_tag(parts: list[tuple[str, str, str]]) -> str:
    """The tag of a word that the treebank has as several (word, UPOS, XPOS)."""
    (_, first, _), (ending, last, last_kind) = parts[0], parts[-1]
    if len(parts) == 1:
        return first
    if last_kind in ("SFN", "NN") and first == "PROPN" and ending not in COMMON_NOUN_SUFFIXES:
        return "PROPN"
    if last_kind.startswith("SF"):
        return {"SFV": "VERB", "SFA": "ADJ"}.get(last_kind, "NOUN")
    if last_kind == "NNB" and first in ("NUM", "DET"):  # 一个 and 这个, but 五月
        return "NOUN" if ending in "年月日时" else first
    if first == "ADP" and last == "PRON":  # 因此
        return "ADV"
    if last in ("ADP", "PART") or (first == "VERB" and last_kind != "NN"):  # 实际上, 成为
        return first
    return last


def as_segmented(path: Path) -> list[list[tuple[str, str | None]]]:
    """The treebank in the segmenter's words. One that cuts into a treebank word has no tag."""
    segmenter, sentences = Segmenter.load("zh"), []
    for original in read_sentences(read_lines(path), str(path)):
        parts = [(word, upos, xpos) for _, word, _, upos, xpos, *_ in original.rows.values()]
        if not parts:
            continue
        # Words of other alphabets would run together without their spaces.
        spelt = [f" {word} " if word.isascii() and word.isalpha() else word for word, *_ in parts]
        bounds = accumulate((len("".join(word.split())) for word in spelt), initial=0)
        part_at = {bound: index for index, bound in enumerate(bounds)}
        sentence, end = [], 0
        for word in filter(str.strip, segmenter.cut("".join(spelt))):
            start, end = end, end + len(word)
            fits = start in part_at and end in part_at
            tag = merged_tag(parts[part_at[start] : part_at[end]]) if fits else None
            sentence.append((word, tag))
        sentences.append(sentence)
    return sentences


def with_interjections(
    tagger: Tagger, texts: list[Path], lexicon: list[tuple[str, str]]
) -> Iterator[list[tuple[str, str]]]:
    """Short model-labelled sentences that open with an interjection: the treebank has none."""
    interjections = {word for word, kind in lexicon if kind in ("e", "interjection")}
    found = (SHORT_SENTENCE.findall(line) for path in texts for line in read_lines(path))
    uses = Counter()
    for (first, _), *rest in tagger.tag_many(list(dict.fromkeys(chain.from_iterable(found)))):
        if first in interjections and rest[0][0] == "，" and uses[first] < MOST_USES:
            uses[first] += 1
            yield [(first, "INTJ"), *rest]


def accuracy_where_tagged(tagger: Tagger, sentences: list[list[tuple[str, str | None]]]) -> float:
    guesses = tagger.tag_many([[word for word, _ in sentence] for sentence in sentences])
    pairs = zip(chain.from_iterable(sentences), chain.from_iterable(guesses), strict=True)
    right = [gold == guess for gold, guess in pairs if gold[1]]
    return sum(right) / len(right)


def train(data: Path) -> tuple[Tagger, Tagger]:
    """A tagger of the treebank's words alone, and one of the segmenter's too."""
    path = data / "open/zh-gsdsimp/train.conllu.gz"
    gold, lexicon = read_tagged(path), [*jieba_classes(data), *cedict_classes(data)]
    plain = Tagger.train(gold, lexicon=lexicon, epochs=40)
    sentences = []
    # Side by side, so that training leaves both versions out of their own word statistics.
    for original, sentence in zip(gold, as_segmented(path), strict=True):
        guesses = plain.tag([word for word, _ in sentence])
        filled = [pair if pair[1] else guess for pair, guess in zip(sentence, guesses, strict=True)]
        # Queries and headings have no full stop, and the treebank's sentences all have one.
        drops_stop = len(sentences) % 4 == 0 and filled[-1][1] == "PUNCT"
        sentences += [original, filled[:-1] if drops_stop else filled]
    texts = sorted((data / "open/zh-text").glob("*.gz"))
    sentences += with_interjections(plain, texts, lexicon)
    return plain, Tagger.train(sentences, lexicon=lexicon, epochs=22)


def scores_of(tagger: Tagger, data: Path, part: str = "test") -> dict[str, float]:
    treebank = data / f"open/zh-gsdsimp/{part}.conllu.gz"
    scores = {
        "GSDSimp accuracy": tagger.evaluate(treebank).accuracy,
        "GSDSimp accuracy on the segmenter's words": accuracy_where_tagged(
            tagger, as_segmented(treebank)
        ),
    }
    if part == "test":
        scores["CFL accuracy"] = tagger.evaluate(data / "open/zh-cfl/test.conllu.gz").accuracy
    return {name: round(score, 4) for name, score in scores.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT)
    options = parser.parse_args()
    plain, tagger = train(options.data)
    scores = scores_of(tagger, options.data)
    print("treebank words alone:", scores_of(plain, options.data), "\nzh:", scores)
    tagger.with_metadata(
        name="zh",
        column="upos",
        licence="CC BY-SA 4.0",
        labels=(
            "the treebank's own; where the segmenter's words differ, derived from those by rule "
            "or model-labelled; and a few dozen model-labelled sentences with interjections"
        ),
        sources=SOURCES,
        scores=scores,
    ).save(options.output)


if __name__ == "__main__":
    main()
