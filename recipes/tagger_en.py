"""Rebuild the bundled English taggers, `en` and `en-penn`.

    python recipes/tagger_en.py DATA

DATA is the corpus folder that docs/corpora.md describes. The taggers learn from the English
Web Treebank. MASC follows other conventions and is noisy, so it serves only as a lexicon.
"""

import argparse
from collections import Counter
from pathlib import Path

from yinma import Tagger
from yinma.io.text import read_lines
from yinma.text.corpora import read_tagged

MODELS = Path(__file__).parents[1] / "src" / "yinma" / "models"
SOURCES = [
    "UD English Web Treebank (UniversalDependencies/UD_English-EWT 15d613d): CC BY-SA 4.0",
    "MASC, American National Corpus, as a lexicon: free for education, research and development, "
    "commercial included",
]
LEAST_SHARE = 0.1  # of a word's occurrences in MASC, for a tag to be listed
CURLY = {('"', "``"): "“", ('"', "''"): "”", ("'", "``"): "‘", ("'", "''"): "’"}


def masc_lexicon(path: Path) -> list[tuple[str, str]]:
    """Each word with its usual tags, from the lines that are all `word_TAG`."""
    pairs = Counter()
    for line in read_lines(path):
        tagged = [token.rpartition("_")[::2] for token in line.split()]
        if all(word and tag for word, tag in tagged):
            pairs.update(tagged)
    totals = Counter(word for word, _ in pairs.elements())
    return [(word, tag) for (word, tag), n in pairs.items() if n >= LEAST_SHARE * totals[word]]


def with_curly_quotes(path: Path, column: str) -> list[list[tuple[str, str]]]:
    """The treebank with curly quotes in every third sentence, since it has few of its own."""
    sentences, penn = read_tagged(path, column=column), read_tagged(path, column="xpos")
    for sentence, guide in zip(sentences[::3], penn[::3], strict=True):
        for place, ((word, tag), pair) in enumerate(zip(sentence, guide, strict=True)):
            sentence[place] = CURLY.get(pair, word), tag
    return sentences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=MODELS, help="a folder")
    options = parser.parse_args()
    treebank = options.data / "open/en-ewt"
    lexicon = masc_lexicon(options.data / "open/en-masc/tagged.txt.gz")
    for name, column in ("en", "upos"), ("en-penn", "xpos"):
        sentences = with_curly_quotes(treebank / "train.conllu.gz", column)
        tagger = Tagger.train(sentences, lexicon=lexicon, epochs=20)
        test = tagger.evaluate(read_tagged(treebank / "test.conllu.gz", column=column))
        scores = {
            "EWT accuracy": round(test.accuracy, 4),
            "EWT accuracy on unseen words": round(test.unseen_accuracy, 4),
        }
        print(name, scores)
        tagger.with_metadata(
            name=name, column=column, licence="CC BY-SA 4.0", sources=SOURCES, scores=scores
        ).save(options.output / f"tagger-{name}.yinma")


if __name__ == "__main__":
    main()
