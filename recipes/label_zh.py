"""Fine-tune BERT on the Chinese treebanks and wapic's and LAC's labels, and let it read the text.

    python recipes/label_zh.py DATA --lac-python PYTHON

The weights and each collection's scores are kept in the cache, so a stopped run goes on.
"""

import random
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from pathlib import Path

import numpy as np
import text_zh
from common import parse_options
from encoder import Example, Teacher
from scores_zh import HEADS, save_scores, scores_path
from text_zh import LAC_NAMES, Sentence, Span
from transformers import AutoTokenizer

from yinma.io.text import read_lines
from yinma.text.conllu import read_sentences

ENCODER = "google-bert/bert-base-chinese"
# The treebanks disagree, so each group has its own departures from a shared head.
# Each has a head, a number of passes, and the most sentences to take.
TREEBANKS = {
    "open/zh-hk/all.conllu.gz": ("upos:everyday", 4, None),
    "open/zh-cfl/test.conllu.gz": ("upos:everyday", 4, None),
    "open/zh-pud/all.conllu.gz": ("upos:pud", 2, None),
    "open/zh-gsdsimp/train.conllu.gz": ("upos:gsd", 1, 2_500),
}
MODEL_LABELLED_CHARACTERS = 420_000
NUMERALS = "0123456789.零〇一二两三四五六七八九十百千万亿几半"


def treebank_words(path: Path) -> Iterator[tuple[str, dict[Span, tuple[str, int]]]]:
    """Each sentence's text, and for each word its tag and the number of its head, from 0."""
    for sentence in read_sentences(read_lines(path), str(path)):
        if rows := list(sentence.rows.values()):
            words = [row[1] for row in rows]
            # Words of other alphabets would run together without their spaces.
            text = "".join(f"{w} " if w.isascii() and w.isalpha() else w for w in words)
            notes = ((row[3], int(row[6]) - 1 if row[6].isdigit() else -1) for row in rows)
            yield text, dict(zip(text_zh.spans_of(words, text), notes, strict=True))


def joined_tags(words: dict[Span, tuple[str, int]], coarse: list[Span]) -> dict[Span, str]:
    """Tags for wapic's words that join treebank words: 一个 is NUM, and 不是 as its head 是."""
    first_at = {start: number for number, (start, _) in enumerate(words)}
    last_at = {end: number for number, (_, end) in enumerate(words)}
    notes, tags = list(words.values()), {}
    for start, end in coarse:
        if start in first_at and last_at.get(end, -1) > first_at[start]:
            parts = range(first_at[start], last_at[end] + 1)
            roots = [notes[part][0] for part in parts if notes[part][1] not in parts]
            if len(roots) == 1:
                tags[start, end] = roots[0]
    return tags


def lac_tags(sentence: Sentence) -> dict[Span, str]:
    """LAC's tags for those of its words that are as fine as ours."""
    ours, tags = set(sentence.wapic), {}
    for (start, end), tag in sentence.lac.items():
        word = sentence.simplified[start:end]
        middle = end - len(word.lstrip(NUMERALS))
        if (start, end) in ours or (len(word) == 2 and tag in ("n", "vn", "nz", "PER", "LOC")):
            tags[start, end] = LAC_NAMES.get(tag, tag)
        elif tag in ("m", "TIME") and {(start, middle), (middle, end)} <= ours:
            tags |= {(start, middle): "m", (middle, end): "q"}  # LAC's 三本 is our 三/本
    return tags


def agreed_boundaries(sentence: Sentence) -> dict[Span, str]:
    """Whether each character begins a word, where wapic and LAC agree. The rest is left open."""
    wapic, lac = ({start for start, _ in spans} for spans in (sentence.wapic, sentence.lac))
    return {
        (place, place + 1): "begins" if place in wapic else "continues"
        for place, pair in enumerate(pairwise(sentence.simplified), 1)
        if (place in wapic) == (place in lac) and all(map(text_zh.HAN.match, pair))
    }


class ChineseTeacher:
    def __init__(self, data: Path, sample: list[Sentence], weights_path: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER, do_lower_case=True)
        names = {"upos", *HEADS, *(head for head, _, _ in TREEBANKS.values())}
        self.labels = {name.partition(":")[0]: labels for name, labels in HEADS.items()}
        sizes = {name: len(self.labels[name.partition(":")[0]]) for name in sorted(names)}
        self.model = Teacher(ENCODER, sizes)
        self.model.fine_tune([*self._gold(data), *self._model_labelled(sample)], weights_path)

    def _gold(self, data: Path) -> Iterator[Example]:
        for path, (head, n_passes, most) in TREEBANKS.items():
            texts, all_words = zip(*list(treebank_words(data / path))[:most], strict=True)
            texts = list(text_zh.simplify(texts))
            for text, words, coarse in zip(
                texts, all_words, text_zh.wapic_spans(texts), strict=True
            ):
                tags = {span: tag for span, (tag, _) in words.items()} | joined_tags(words, coarse)
                yield from [self._example(text, {head: tags})] * n_passes

    def _model_labelled(self, sample: list[Sentence]) -> Iterator[Example]:
        n_characters = 0
        for sentence in random.Random(0).sample(sample, len(sample)):
            targets = {"pku": lac_tags(sentence), "boundary": agreed_boundaries(sentence)}
            yield self._example(sentence.simplified, targets)
            n_characters += len(sentence.text)
            if n_characters > MODEL_LABELLED_CHARACTERS:
                return

    def _example(self, text: str, targets: dict[str, dict[Span, str]]) -> Example:
        pieces, piece_of = self._pieces(text)
        numbered = {
            head: [
                (piece_of[start], piece_of[end - 1], self.labels[head.partition(":")[0]].index(tag))
                for (start, end), tag in tags.items()
            ]
            for head, tags in targets.items()
        }
        return Example(pieces, numbered)

    def _pieces(self, text: str) -> tuple[list[int], list[int]]:
        """The piece ids, and each character's piece."""
        # BERT's vocabulary lacks these marks.
        known = text.translate(str.maketrans("“”‘’—…", "「」「」-."))
        encoded = self.tokenizer(known)
        return encoded["input_ids"], [encoded.char_to_token(at) or 0 for at in range(len(text))]

    def scores(self, texts: list[str]) -> np.ndarray:
        """(characters, 2, labels) for the texts end to end."""
        all_pieces, piece_ofs = zip(*map(self._pieces, texts), strict=True)
        scores = self.model.scores(all_pieces, list(HEADS))
        return np.concatenate([rows[at] for rows, at in zip(scores, piece_ofs, strict=True)])


def main() -> None:
    options = parse_options(__doc__, lac=True)
    text = text_zh.sentences(options.data, options.cache, options.lac_python)
    sample = [sentence for sentence in text if sentence.is_sampled]
    print(f"{len(sample):,} sentences, {sum(len(each.text) for each in sample):,} characters")
    teacher = ChineseTeacher(options.data, sample, options.cache / "teacher-zh.pt")
    for collection, members in groupby(sample, attrgetter("collection")):
        if not (path := scores_path(options.cache, collection)).exists():
            save_scores(path, teacher.scores([sentence.simplified for sentence in members]))


if __name__ == "__main__":
    main()
