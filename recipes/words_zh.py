"""The words that the segmenter learns: wapic's, mended where the other teachers outvote it."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from lexicons_zh import cedict_entries, headwords, jieba_entries
from scores_zh import span_labels
from text_zh import HAN, Sentence

from yinma.text.characters import fold

# wapic cuts at every change of script and around every punctuation mark. These are one word.
DOUBLED_MARKS = r"—{2,}|[…⋯]{2,}"
NUMBER_WITH_HAN = r"\d[万亿]+|第\d"
MIXED_WORD = re.compile(r"[a-z]{1,2}[一-鿿]+|[一-鿿]{2,}[a-z]{1,2}")
# Characters that are words of grammar, or numerals, which belong to no neighbour by default.
FUNCTION_CHARACTERS = set(
    "的地得了着过是在有不没很太更最也都就又还才再已将把被给和与或及而但并对从向为以于比让"
    "我你您他她它们这那哪其此该每各某啥谁吗呢吧啊呀个些一二两三四五六七八九十几百千万多"
    "要会能想可等之所中里"
)
BEFORE_CLASSIFIER = "一二两三四五六七八九十几这那每0123456789"
NOUN_TAGS = ("n", "vn", "nz", "s", "LOC", "PER")
FREE_SHARE = 1e-4  # of all words, for a character to be a word in its own right
MORE_LISTS = ("thuocl", "zhwiktionary-titles")
N_SURNAMES = 120
HAN_DIGITS = str.maketrans("0123456789.", "〇一二三四五六七八九点")


class NameMaker:
    """Names that no list has, from the characters of those in jieba's."""

    def __init__(self, data: Path) -> None:
        self.random = random.Random(0)
        names = [word for word, _, tag in jieba_entries(data) if tag == "nr" and len(word) == 3]
        self.surnames = dict(Counter(name[0] for name in names).most_common(N_SURNAMES))
        self.names = [name for name in names if name[0] in self.surnames]

    def could_be_name(self, word: str) -> bool:
        return word[0] in self.surnames and 2 <= len(word) <= 3

    def new_name(self) -> str:
        first, second, third = self.random.choices(self.names, k=3)
        return first[0] + second[1] * (self.random.random() < 0.8) + third[2]


class WordMaker:
    def __init__(self, data: Path, corpus: list[Sentence]) -> None:
        self.random, self.names = random.Random(0), NameMaker(data)
        jieba = {word: tag for word, _, tag in jieba_entries(data)}
        cedict = {entry.simplified for entry in cedict_entries(data)}
        self.known = cedict.union(jieba, *(headwords(data, name) for name in MORE_LISTS))
        mixed = sorted(filter(MIXED_WORD.fullmatch, map(fold, cedict)), key=lambda w: (-len(w), w))
        self.whole = re.compile(
            f"{DOUBLED_MARKS}|{NUMBER_WITH_HAN}|(?<![a-z])(?:{'|'.join(mixed)})(?![a-z])"
        )
        self.nouns = [
            word
            for word, tag in jieba.items()
            if tag == "n" and len(word) == 2 and FUNCTION_CHARACTERS.isdisjoint(word)
        ]
        counts = Counter(each.simplified[a:b] for each in corpus for a, b in each.wapic)
        least = FREE_SHARE * counts.total()
        self.free_characters = {word for word, count in counts.items() if count > least}

    def words(self, sentence: Sentence, scores: np.ndarray | None) -> list[str]:
        """The sentence's words, and its white space."""
        text = sentence.text
        cuts = {0, len(text)}.union(*sentence.wapic)
        for match in self.whole.finditer(fold(text)):
            if cuts.issuperset(match.span()) or re.fullmatch(NUMBER_WITH_HAN, match[0]):
                cuts.difference_update(range(match.start() + 1, match.end()))
        for (start, end), tag in sentence.lac.items():
            is_name = tag == "PER" and self.names.could_be_name(sentence.simplified[start:end])
            if is_name and cuts.issuperset((start, end)) and self._agrees(scores, start, end, "nr"):
                cuts.difference_update(range(start + 1, end))
        for start in sorted(cuts):
            if cuts.issuperset(range(start, start + 3)) and self._is_shattered(
                sentence, scores, start
            ):
                cuts.remove(start + 1)
        return [text[start:end] for start, end in pairwise(sorted(cuts))]

    @staticmethod
    def _agrees(scores: np.ndarray | None, start: int, end: int, tag: str) -> bool:
        return scores is None or span_labels(scores, [(start, end)], "pku") == [tag]

    def _is_shattered(self, sentence: Sentence, scores: np.ndarray | None, start: int) -> bool:
        """Whether two of the other judges take wapic's two single characters for one word."""
        text, span = sentence.simplified, (start, start + 2)
        pair = text[slice(*span)]
        follows_number = start and text[start - 1] in BEFORE_CLASSIFIER  # 一/封/信
        if follows_number or not all(map(HAN.match, pair)) or FUNCTION_CHARACTERS & set(pair):
            return False
        # 看/书 is a phrase of two free words, where the 薪 of 欠薪 hardly stands alone.
        if sentence.lac.get(span) not in NOUN_TAGS and self.free_characters.issuperset(pair):
            return False
        votes = [
            pair in self.known,
            any(first <= start < last - 1 for first, last in sentence.lac),
            scores is not None
            and span_labels(scores, [(start + 1, start + 2)], "boundary") == ["continues"],
        ]
        return sum(votes) >= 2

    def with_new_names(self, sentence: Sentence, words: list[str]) -> Iterator[list[str]]:
        """Now and then a copy with new names, which the model must find by their form."""
        people = {sentence.text[slice(*span)] for span, tag in sentence.lac.items() if tag == "PER"}
        people = set(filter(self.names.could_be_name, people.intersection(words)))
        if people and self.random.random() < 0.4:
            yield [self.names.new_name() if word in people else word for word in words]

    def with_han_digits(self, words: list[str]) -> Iterator[list[str]]:
        """Now and then a copy whose years and decimals are spelt in Chinese characters."""

        def spelt(word: str, following: str) -> str:
            is_year = following == "年" and re.fullmatch("[12][0-9]{3}", word)
            if not (is_year or re.fullmatch(r"[0-9]\.[0-9]+", word)):
                return word
            return word.translate(HAN_DIGITS).replace("〇", self.random.choice("〇○零"))

        copy = list(map(spelt, words, [*words[1:], ""]))
        if copy != words and self.random.random() < 0.08:
            yield copy

    def keywords(self, words: list[str]) -> list[str]:
        """Content words run together, as in a query or a product's title."""
        chosen = [word for word in words if len(word) > 1 and all(map(HAN.match, word))][:2]
        chosen += self.random.choices(self.nouns, k=self.random.randint(1, 2))
        return self.random.sample(chosen, len(chosen))
