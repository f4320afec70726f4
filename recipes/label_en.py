"""Fine-tune RoBERTa on the English Web Treebank, and let it tag the open English text.

    python recipes/label_en.py DATA

The weights and each collection's labels are kept in the cache, so a stopped run goes on.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from common import cached_lines, parse_options
from encoder import Example, Teacher
from transformers import AutoTokenizer

from yinma.io.text import read_lines
from yinma.text.corpora import read_tagged
from yinma.text.english.tokenizer import split

ENCODER = "FacebookAI/roberta-base"
COLUMNS = ("upos", "xpos")
EPOCHS = 3
RECASED_SHARE = 0.08  # some collections are typed in small letters, and titles have capitals
LONGEST_SENTENCE, MOST_PIECES = 80, 256


def sentences_of(line: str) -> Iterator[list[str]]:
    """The words of each sentence. A wrong break costs only a little context."""
    words, first = split(line), 0
    for end, word in enumerate(words, 1):
        is_stop = not word.strip(".!?") and words[end : end + 1] and words[end][0].isupper()
        if is_stop or end == len(words):
            if end - first <= LONGEST_SENTENCE:
                yield words[first:end]
            first = end


class EnglishTeacher:
    def __init__(self, treebank: Path, weights_path: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER, add_prefix_space=True)
        gold = {column: read_tagged(treebank, column=column) for column in COLUMNS}
        self.tags = {
            column: sorted({tag for sentence in gold[column] for _, tag in sentence})
            for column in COLUMNS
        }
        self.model = Teacher(ENCODER, {column: len(self.tags[column]) for column in COLUMNS})
        self.model.fine_tune(list(self._examples(gold)), weights_path)

    def _examples(self, gold: dict[str, list[list[tuple[str, str]]]]) -> Iterator[Example]:
        chooser = random.Random(0)
        for versions in list(zip(*gold.values(), strict=True)) * EPOCHS:
            words = [word for word, _ in versions[0]]
            if chooser.random() < RECASED_SHARE:
                words = list(map(chooser.choice([str.lower, str.lower, str.capitalize]), words))
            pieces, spans = self._pieces(words)
            targets = {
                column: [
                    (*span, self.tags[column].index(tag))
                    for span, (_, tag) in zip(spans, sentence, strict=True)
                ]
                for column, sentence in zip(COLUMNS, versions, strict=True)
            }
            if len(pieces) <= MOST_PIECES:
                yield Example(pieces, targets)

    def _pieces(self, words: list[str]) -> tuple[list[int], list[tuple[int, int]]]:
        """The piece ids, and each word's first and last piece."""
        # The treebank has straight quotes only.
        straight = [word.translate(str.maketrans("‘’“”", "''\"\"")) for word in words]
        encoded = self.tokenizer(straight, is_split_into_words=True)
        spans = map(encoded.word_to_tokens, range(len(words)))
        return encoded["input_ids"], [(span.start, span.end - 1) for span in spans]

    def tag(self, sentences: list[list[str]]) -> Iterator[list[tuple[str, str, str]]]:
        """(word, UPOS, XPOS) for the words of each sentence that is not too long."""
        encoded = [(words, *self._pieces(words)) for words in sentences]
        encoded = [each for each in encoded if len(each[1]) <= MOST_PIECES]
        all_scores = self.model.scores([pieces for _, pieces, _ in encoded], COLUMNS)
        upos, xpos = self.tags.values()
        for (words, _, spans), scores in zip(encoded, all_scores, strict=True):
            rows = (scores[first, 0] + scores[last, 1] for first, last in spans)
            yield [
                (word, upos[row[: len(upos)].argmax()], xpos[row[len(upos) :].argmax()])
                for word, row in zip(words, rows, strict=True)
            ]

    def accuracy(self, treebank: Path) -> dict[str, float]:
        gold = zip(*(read_tagged(treebank, column=column) for column in COLUMNS), strict=True)
        right = [
            (guess[1] == upos, guess[2] == xpos)
            for universal, penn in gold
            for guessed in self.tag([[word for word, _ in universal]])
            for guess, (_, upos), (_, xpos) in zip(guessed, universal, penn, strict=True)
        ]
        shares = (sum(column) / len(right) for column in zip(*right, strict=True))
        return dict(zip(COLUMNS, shares, strict=True))


def labelled_lines(teacher: EnglishTeacher, collection: Path) -> Iterator[str]:
    """A line for each different sentence, with tabs between its "word UPOS XPOS"."""
    sentences = (tuple(words) for line in read_lines(collection) for words in sentences_of(line))
    for sentence in teacher.tag(list(map(list, dict.fromkeys(sentences)))):
        yield "\t".join(map(" ".join, sentence))


def main() -> None:
    options = parse_options(__doc__)
    treebank = options.data / "open/en-ewt"
    teacher = EnglishTeacher(treebank / "train.conllu.gz", options.cache / "teacher-en.pt")
    print("On EWT's dev set:", teacher.accuracy(treebank / "dev.conllu.gz"), flush=True)
    for collection in sorted((options.data / "open/en-text").glob("*.gz")):
        cached_lines(options.cache / "en" / collection.stem, labelled_lines(teacher, collection))


if __name__ == "__main__":
    main()
