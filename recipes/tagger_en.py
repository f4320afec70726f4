"""Rebuild the bundled English taggers, `en` and `en-penn`, from the labels of label_en.py.

    python recipes/tagger_en.py DATA

They learn from the English Web Treebank and from the model-labelled text together. MASC follows
other conventions and is noisy, so it serves only as a lexicon.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from augment_en import Rewriter, Sentence, Word, recased, with_s
from common import LICENCE, HeldOut, parse_options, text_sources
from lexicons_zh import cedict_entries

from yinma import Tagger
from yinma.io.text import read_lines
from yinma.text.characters import KINDS, Kind
from yinma.text.corpora import read_tagged

SOURCES = [
    "UD English Web Treebank (UniversalDependencies/UD_English-EWT 15d613d): CC BY-SA 4.0",
    "MASC, American National Corpus, as a lexicon: free for education, research and development, "
    "commercial included",
    "CC-CEDICT by MDBG, 2023-11-07, whose glosses list English verbs: CC BY-SA 4.0",
]
# A column, and how many features to keep, so that the wheel stays under 40 MB.
MODELS = {"en": ("upos", 180_000), "en-penn": ("xpos", 125_000)}
EPOCHS = 10
TREEBANK_COPIES = 4
FINAL_EPOCHS, FINAL_FEATURES = 3, 15_000  # on the treebank alone
NEWS = ("wikinews", "wikipedia-current-events")
LEAST_SHARE, LEAST_COUNT = 0.05, 3  # of a word's occurrences, for a tag to be in the lexicon
EMOJI = (Kind.EMOJI, Kind.FLAG_HALF)


def treebank(data: Path, part: str) -> list[Sentence]:
    path = data / f"open/en-ewt/{part}.conllu.gz"
    columns = zip(read_tagged(path, column="upos"), read_tagged(path, column="xpos"), strict=True)
    return [[Word(*one, other[1]) for one, other in zip(*both, strict=True)] for both in columns]


def model_labelled(path: Path) -> Iterator[Sentence]:
    """The teacher's tags, but for emoji, handles and hashtags: its treebank predates them."""
    for line in read_lines(path):
        sentence = [Word(*word.split(" ")) for word in line.split("\t")]
        for place, (text, _, _) in enumerate(sentence):
            if KINDS[ord(text[0])] in EMOJI:
                sentence[place] = Word(text, "SYM", "NFP" if text not in "©®™" else "SYM")
            elif text[0] in "@#" and text[1:2].isalpha():
                sentence[place] = Word(text, "PROPN", "NNP")
        yield sentence


def usual_tags(pairs: Counter[tuple[str, str]], least_count: int) -> list[tuple[str, str]]:
    totals = Counter()
    for (word, _), count in pairs.items():
        totals[word] += count
    return [
        (word, tag)
        for (word, tag), count in pairs.items()
        if count >= LEAST_SHARE * totals[word] and totals[word] >= least_count
    ]


def lexicon(data: Path, corpus: list[Sentence], verbs: list[str]) -> list[tuple[str, str]]:
    """Words with their Penn tags, and every verb's plain form and third person."""
    masc = Counter()
    for line in read_lines(data / "open/en-masc/tagged.txt.gz"):
        tagged = [token.rpartition("_")[::2] for token in line.split()]
        if all(word and tag for word, tag in tagged):  # some lines are damaged
            masc.update(tagged)
    ours = Counter((word.text, word.xpos) for sentence in corpus for word in sentence)
    glosses = "/".join(entry.glosses for entry in cedict_entries(data))
    glossed = Counter(re.findall(r"(?:/|; )to ([a-z]{3,})\b", glosses))
    verbs = sorted({*verbs, *(verb for verb, count in glossed.items() if count > 1)})
    return [
        *usual_tags(masc, 1),
        *usual_tags(ours, LEAST_COUNT),
        *((verb, "VB") for verb in verbs),
        *((with_s(verb), "VBZ") for verb in verbs),
    ]


def training_set(data: Path, cache: Path) -> tuple[list[Sentence], list[tuple[str, str]]]:
    """The sentences and the lexicon."""
    judged = treebank(data, "dev") + treebank(data, "test")
    held_out = HeldOut([word.text for word in sentence] for sentence in judged)
    collections = {path.stem: list(model_labelled(path)) for path in sorted(cache.glob("en/*.txt"))}
    if not collections:
        raise SystemExit(f"{cache} has no English labels. Run label_en.py first.")
    gold = treebank(data, "train")
    corpus = gold + [sentence for each in collections.values() for sentence in each]
    rewriter = Rewriter(corpus, [entry.simplified for entry in cedict_entries(data)][::50])

    # Versions of a sentence stand side by side, so that training hides them from each other.
    sentences = []
    for sentence in gold:
        sentences += [sentence, *(rewriter.as_typed(sentence) for _ in range(TREEBANK_COPIES - 1))]
    for name, collection in collections.items():
        for sentence in collection:
            versions = [sentence, *rewriter.short_forms(sentence)]
            versions += rewriter.headline(sentence) if name in NEWS else []
            typed = map(rewriter.as_typed, versions)
            sentences += [each for each in typed if (word.text for word in each) not in held_out]
    return sentences, lexicon(data, corpus, rewriter.verbs)


def in_column(sentences: list[Sentence], column: str) -> list[list[tuple[str, str]]]:
    return [[(word.text, getattr(word, column)) for word in sentence] for sentence in sentences]


def scores_of(tagger: Tagger, gold: list[Sentence], column: str) -> dict[str, float]:
    as_written = tagger.evaluate(in_column(gold, column))
    scores = {"EWT accuracy": as_written.accuracy, "on unseen words": as_written.unseen_accuracy}
    for style in "upper", "lower", "title":
        changed = in_column([recased(sentence, style) for sentence in gold], column)
        scores[f"in {style} case"] = tagger.evaluate(changed).accuracy
    return {name: round(score, 4) for name, score in scores.items()}


def main() -> None:
    options = parse_options(__doc__)
    sentences, listed = training_set(options.data, options.cache)
    for name, (column, max_features) in MODELS.items():
        tagged = in_column(sentences, column)
        tagger = Tagger.train(tagged, lexicon=listed, epochs=EPOCHS, max_features=max_features)
        tagger = Tagger.train(
            in_column(treebank(options.data, "train"), column),
            initial=tagger.with_metadata(name="the model that learned from all the text"),
            epochs=FINAL_EPOCHS,
            max_features=FINAL_FEATURES,
        )
        # A model agrees with its teacher more often than it is right, so calibrate on gold.
        tagger = tagger.calibrated(in_column(treebank(options.data, "dev"), column))
        scores = scores_of(tagger, treebank(options.data, "test"), column)
        print(name, scores)
        tagger.with_metadata(
            name=name,
            column=column,
            training_words=sum(map(len, sentences)),
            licence=LICENCE,
            teachers=["FacebookAI/roberta-base (MIT), fine-tuned on the treebank"],
            labels="the treebank's own, and open text that is model-labelled by the teacher",
            sources=[*SOURCES, *text_sources(options.data / "open/en-text")],
            scores=scores,
        ).save(options.output / f"tagger-{name}.yinma")


if __name__ == "__main__":
    main()
