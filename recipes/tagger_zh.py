"""Rebuild the bundled Chinese taggers, `zh` and `zh-pku`, from the labels of label_zh.py.

    python recipes/tagger_zh.py DATA

They learn the words of the bundled segmenter, so rebuild that first.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import text_zh
from common import LICENCE, parse_options, text_sources
from conventions_zh import both_tags
from lexicons_zh import cedict_entries, jieba_entries
from scores_zh import scored_sentences
from segmenter_zh import held_out_sentences
from text_zh import LAC_NAMES, TEACHERS, Span
from words_zh import NameMaker

from yinma import Segmenter, Tagger
from yinma.text.corpora import read_tagged

Sentence = list[tuple[str, str, str]]  # each word with its two tags

SOURCES = [
    "UD Chinese HK (77ecd3c), CFL (c699eaa) and GSDSimp (r2.7), for the teacher: CC BY-SA 4.0",
    "UD Chinese PUD (2849afd), for the teacher: CC BY-SA 3.0",
    "jieba 0.42.1's word list, as a lexicon: MIT",
    "CC-CEDICT by MDBG, 2023-11-07, as a lexicon: CC BY-SA 4.0",
]
MODELS = {
    "zh": ("upos", 170_000),
    "zh-pku": ("xpos", 170_000),
}  # a column, and the features to keep
CALIBRATION_SETS = ("open/zh-hk/all.conllu.gz", "open/zh-pud/all.conllu.gz")
EPOCHS = 8
LONGEST_LISTED = 4  # a longer word's own characters say enough
FINE_JIEBA_TAGS = ("nr", "ns", "nt", "nz", "vn")
CROSS_REFERENCE = re.compile(r"(old )?variant|see |also|abbr|Taiwan pr|CL:")
# Users bring words from other segmenters and treebanks, which often divide these.
DIVISIBLE = re.compile(
    "[这那哪每一两几](?=[个些种次位])|[不很太最](?=.)|.+(?=[到完好见出起上下来去]$)"
)
EMOJI = [*"😀😂😍😭🙏👍🎉🔥💔✨", "❤️"]


def lexicon(data: Path) -> Iterator[tuple[str, str]]:
    """jieba's tags, the rare ones joined to their families, and what CC-CEDICT's glosses say."""
    for word, _, tag in jieba_entries(data):
        if len(word) <= LONGEST_LISTED:
            yield word, tag[:2] if tag.startswith(FINE_JIEBA_TAGS) else tag[0]
    for _, word, pinyin, glosses in cedict_entries(data):
        if len(word) > LONGEST_LISTED or (pinyin[0].isupper() and len(word) == 1):
            continue  # nearly any single character can be a surname
        if pinyin[0].isupper():
            yield word, "name"
            continue
        for gloss in re.split("/|; ", re.sub(r"\(.*?\) ?", "", glosses)):
            if gloss and not CROSS_REFERENCE.match(gloss):
                yield word, "verb" if gloss.startswith("to ") else "other"


def divided(spans: list[Span], text: str) -> Iterator[Span]:
    for start, end in spans:
        match = DIVISIBLE.match(text[start:end]) if end - start <= 3 else None
        yield from pairwise([start, start + match.end(), end] if match else [start, end])


def training_set(data: Path, cache: Path, segmenter: Segmenter) -> list[Sentence]:
    held_out, maker, chooser = held_out_sentences(data), NameMaker(data), random.Random(0)
    sentences = []
    for sentence, scores in scored_sentences(data, cache):
        if scores is None:
            continue
        spans = [
            (start, end) for word, start, end in segmenter.tokenize(sentence.text) if word.strip()
        ]
        if chooser.random() < 0.1:
            spans = list(divided(spans, sentence.simplified))
        tags = both_tags([sentence.simplified[slice(*span)] for span in spans], spans, scores)
        tagged = [
            (sentence.text[slice(*span)], *pair) for span, pair in zip(spans, tags, strict=True)
        ]
        versions = as_typed(tagged, chooser, maker)
        sentences += [each for each in versions if (word for word, *_ in each) not in held_out]
    return sentences


def as_typed(sentence: Sentence, chooser: random.Random, maker: NameMaker) -> Iterator[Sentence]:
    """The sentence, at times without its stop or with emoji, names or signs; and clauses."""
    if len(sentence) > 1 and sentence[-1][1] == "PUNCT" and chooser.random() < 0.25:
        sentence = sentence[:-1]
    if chooser.random() < 0.003:
        sentence = [*sentence, (chooser.choice(EMOJI), "SYM", "w")]
    if chooser.random() < 0.3:
        sentence = [
            (
                maker.new_name() if tag == "nr" and maker.could_be_name(word) else word,
                upos,
                tag,
            )
            for word, upos, tag in sentence
        ]
    if chooser.random() < 0.03:
        sign = chooser.choice("-－+")
        sentence = [(sign * word.isdecimal() + word, upos, tag) for word, upos, tag in sentence]
    yield sentence
    commas = [place for place, (word, *_) in enumerate(sentence) if word in "，,"]
    for before, after in pairwise([-1, *commas, len(sentence)] if commas else []):
        if 2 <= after - before - 1 <= 5 and chooser.random() < 0.15:
            yield sentence[before + 1 : after]


def word_class(tag: str) -> str:
    """What People's Daily and jieba's tags can be compared on."""
    if tag[:2] in ("nr", "ns", "nt"):
        return tag[:2]
    letter = tag[0].lower()
    return {"x": "w", "s": "f", "b": "a", "z": "a", "y": "u"}.get(letter, letter)


def classed_spans(sentence: list[tuple[str, str]]) -> set[tuple[int, int, str]]:
    bounds = pairwise(accumulate((len(word) for word, _ in sentence), initial=0))
    return {(*span, word_class(tag)) for span, (_, tag) in zip(bounds, sentence, strict=True)}


def with_whole_names(sentence: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """People's Daily writes a surname apart."""
    joined = []
    for word, tag in sentence:
        if tag == "nr" and joined and joined[-1][1] == "nr" and len(joined[-1][0]) == 1:
            word = joined.pop()[0] + word
        joined.append((word, tag))
    return joined


def pku_scores(tag_text, gold: list[list[tuple[str, str]]]) -> dict[str, float]:
    """F1 of words with their classes, from raw text: for all, and for some classes."""
    right, total = Counter(), Counter()
    for sentence in gold:
        expected = classed_spans(with_whole_names(sentence))
        found = classed_spans(list(map(tuple, tag_text("".join(word for word, _ in sentence)))))
        right.update(kind for *_, kind in expected & found)
        total.update(kind for *_, kind in [*expected, *found])
    by_class = {"names": "nr", "places": "ns", "organisations": "nt", "adjectives": "a"}
    return {
        "People's Daily word-and-tag F1": 2 * right.total() / total.total(),
        **{name: 2 * right[kind] / total[kind] for name, kind in by_class.items()},
    }


def calibration_set(name: str, data: Path, cache: Path) -> list[list[tuple[str, str]]]:
    """A model agrees with its teacher more often than it is right, so it needs another judge.

    No open corpus has the tags of `zh-pku`, so LAC judges that, on text that it did not learn from.
    """
    if name == "zh":
        return [each for path in CALIBRATION_SETS for each in read_tagged(data / path)]
    unread = (each for each in text_zh.sentences(data, cache) if not each.is_sampled)
    return [
        [(each.text[slice(*span)], LAC_NAMES.get(tag, tag)) for span, tag in each.lac.items()]
        for each in unread
        if set(each.lac) == set(each.wapic) and "xc" not in each.lac.values()
    ]


def scores_of(name: str, tagger: Tagger, data: Path) -> dict[str, float]:
    if not (data / "research").exists():
        return {}
    if name == "zh":
        beginner = data / "research/zh-beginner/dev.conllu.gz"
        return {"Beginner accuracy": tagger.evaluate(beginner).accuracy}
    return pku_scores(tagger.tag, read_tagged(data / "research/pku/train.txt.gz")[-1500:])


def main() -> None:
    options = parse_options(__doc__)
    segmenter = Segmenter.load(options.output / "segmenter-zh.yinma")
    sentences = training_set(options.data, options.cache, segmenter)
    listed = list(lexicon(options.data))
    for place, (name, (column, max_features)) in enumerate(MODELS.items(), 1):
        tagged = [[(word[0], word[place]) for word in sentence] for sentence in sentences]
        tagger = Tagger.train(tagged, lexicon=listed, epochs=EPOCHS, max_features=max_features)
        tagger = tagger.calibrated(calibration_set(name, options.data, options.cache))
        scores = scores_of(name, tagger.with_segmenter(segmenter), options.data)
        print(name, scores)
        tagger.with_metadata(
            name=name,
            column=column,
            licence=LICENCE,
            teachers=TEACHERS,
            labels="open text that is model-labelled by the teachers",
            sources=[*SOURCES, *text_sources(options.data / "open/zh-text")],
            scores={what: round(score, 4) for what, score in scores.items()},
        ).save(options.output / f"tagger-{name}.yinma")


if __name__ == "__main__":
    main()
