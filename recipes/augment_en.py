"""Tagged English rewritten as people type it, and in the forms that the open text is short of.

Every rewrite keeps the words' tags, so none needs the teacher.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple


class Word(NamedTuple):
    text: str
    upos: str
    xpos: str


Sentence = list[Word]

RECASED_SHARE = 0.15
STOP = Word(".", "PUNCT", ".")
MINOR_WORDS = ("DET", "ADP", "CCONJ", "SCONJ", "PART")
FINITE = ("VBZ", "VBP", "VBD")
EMOTICONS = ["<3", "<333", ":)", ":(", ":D", ";)", ":-)", ":P", *"😀😂😍😭🙏👍🎉🔥💔✨", "❤️"]

# A sentence's tags as one letter each, for patterns. q is a verb in the present, and r in the past.
LETTERS = {"DT": "d", "PRP$": "d", "JJ": "a", "CD": "a", "NN": "n", "NNS": "s", "NNP": "p"}
LETTERS |= {"VBZ": "q", "VBP": "q", "VBD": "r", "VB": "v", "RP": "b", "RB": "b", "IN": "i"}
LETTERS |= {"PRP": "o", "CC": "c", ",": ",", ".": ".", "TO": "t", "MD": "t"}
NOUN_PHRASE = r"d?a{0,2}[nsp]{1,3}(?![nsp])"
COMPLEMENTS = rf"b?(?:{NOUN_PHRASE}|o)?(?:i{NOUN_PHRASE})?"
CLAUSE = re.compile(rf"(?:^|(?<=[,cS]))(?:{NOUN_PHRASE}|o)[qr]{COMPLEMENTS}(?=[,.ciS]|$)")
COMMAND = re.compile(rf"(?:^|(?<=[t,c]))v(?![,.ciS]|$){COMPLEMENTS}(?=[,.ciS]|$)|^vi{NOUN_PHRASE}")
FRAGMENT = re.compile(rf"(?<=[iqrv]){NOUN_PHRASE}(?:i{NOUN_PHRASE})?(?=[,.])")
NEWS_OPENING = re.compile(r"[^,qS]{1,12}q[^,.S]{2,12}?[nsp](?=[,.iS]|$)")
COMPOUND = re.compile(r"(?<![nsp])a?n{1,2}[ns](?![nsp])")
# Each pattern, the share of its matches to take, and the share of those that get a full stop.
SHORT_FORMS = (CLAUSE, 1.0, 0.8), (COMMAND, 0.5, 0.6), (FRAGMENT, 0.06, 0.2), (COMPOUND, 0.06, 0.0)


def letters_of(sentence: Sentence) -> str:
    return "".join(
        {"AUX": "x", "SCONJ": "S"}.get(word.upos) or LETTERS.get(word.xpos, "x")
        for word in sentence
    )


def with_s(base: str) -> str:
    """The regular plural, or third person singular."""
    if re.search("(s|x|z|ch|sh|^go|^do)$", base):
        return base + "es"
    return re.sub("(?<![aeiou])y$", "ie", base) + "s"


def capitalised(sentence: Sentence) -> Sentence:
    first, *rest = sentence
    return [first._replace(text=first.text[0].upper() + first.text[1:]), *rest]


def recased(sentence: Sentence, style: str) -> Sentence:
    """In "lower" or "upper" case, as a "title", or as a "headline" whose minor words stay small."""

    def text(word: Word) -> str:
        if style in ("lower", "upper"):
            return getattr(word.text, style)()
        stays = style == "headline" and word.upos in MINOR_WORDS and len(word.text) < 5
        return word.text if stays or word.text == "n't" else word.text[0].upper() + word.text[1:]

    return [word._replace(text=text(word)) for word in sentence]


class Rewriter:
    """It draws new words from `corpus`, and foreign ones from `foreign_words`."""

    def __init__(self, corpus: Iterable[Sentence], foreign_words: list[str]) -> None:
        self.random, self.foreign_words = random.Random(0), foreign_words
        counts = defaultdict(Counter)
        for sentence in corpus:
            for text, upos, xpos in sentence:
                if upos in ("NOUN", "VERB", "PROPN") and text.isalpha():
                    counts[xpos][text if upos == "PROPN" else text.lower()] += 1
        # A verb that is seen in one form can stand in the others.
        verbs = counts["VB"] + counts["VBP"]
        for base in list(verbs) + list(counts["NN"]):
            stem = base.removesuffix("e")
            verbs[base] += counts["VBD"][stem + "ed"] + counts["VBZ"][with_s(base)]
        verbs = Counter(
            {base: n for base, n in verbs.items() if n > 1 and base not in ("be", "have")}
        )
        counts["VB"] = counts["VBP"] = verbs
        counts["VBZ"] = Counter({with_s(base): count for base, count in verbs.items()})
        self.verbs = list(verbs)
        # By the square root of its count, a rare word is drawn far more often than in real text.
        self.pools = {}
        for xpos in "NN", "NNS", "NNP", "VB", "VBP", "VBZ":
            words = [word for word, count in counts[xpos].items() if count > 1]
            self.pools[xpos] = words, list(accumulate(counts[xpos][word] ** 0.5 for word in words))

    def draw(self, xpos: str) -> Word:
        words, weights = self.pools[xpos]
        upos = "PROPN" if xpos == "NNP" else "NOUN" if xpos[0] == "N" else "VERB"
        return Word(self.random.choices(words, cum_weights=weights)[0], upos, xpos)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def as_typed(self, sentence: Sentence) -> Sentence:
        """Now and then in another case, without its stop, or with the things that chat has."""
        sentence = list(sentence)
        if len(sentence) > 2 and sentence[-1] == STOP and self.chance(0.15):
            sentence.pop()
        if self.chance(0.004):
            sentence.append(Word(self.random.choice(EMOTICONS), "SYM", "NFP"))
        if self.chance(0.003):
            name = self.draw("NNP").text.lower() + self.random.choice(["", "", "_x", "42"])
            sentence.insert(0, Word(f"@{name}", "PROPN", "NNP"))
        if self.chance(0.002):
            sentence.append(Word("#" + self.draw("NN").text, "PROPN", "NNP"))
        for place, word in enumerate(sentence):
            if word.xpos in ("NN", "NNP") and self.chance(0.001):
                sentence[place] = word._replace(text=self.random.choice(self.foreign_words))
        if self.chance(RECASED_SHARE):
            style = self.random.choice(["lower", "lower", "upper", "upper", "title", "headline"])
            return recased(sentence, style)
        return sentence

    def short_forms(self, sentence: Sentence) -> Iterator[Sentence]:
        """Its simple clauses, its commands and some of its noun phrases, each as a sentence."""
        letters = letters_of(sentence)
        for pattern, share, stop_share in SHORT_FORMS:
            for match in pattern.finditer(letters):
                if match.end() - match.start() > 1 and self.chance(share):
                    part = sentence[match.start() : match.end()]
                    if pattern is CLAUSE:
                        part = self._varied(part)
                    elif pattern is COMMAND and self.chance(0.5):
                        part = [self.draw("VB"), *part[1:]]
                    if pattern is CLAUSE and len(part) > 3 and self.chance(0.25):
                        yield self._as_headline(part)
                    else:
                        yield capitalised(part) + [STOP] * self.chance(stop_share)

    def _varied(self, clause: Sentence) -> Sentence:
        """In the present tense, with another verb, and a noun in place of a pronoun."""
        at = next(place for place, word in enumerate(clause) if word.xpos in FINITE)
        subject, rest = clause[:at], clause[at + 1 :]
        if subject[0].upos == "PRON" and len(subject) == 1:
            noun = self.draw(self.random.choice(["NN", "NN", "NNS", "NNS", "NNP"]))
            has_article = self.chance({"NN": 0.8, "NNS": 0.3, "NNP": 0}[noun.xpos])
            subject = [Word("the", "DET", "DT")] * has_article + [noun]
        verb = self.draw("VBP" if subject[-1].xpos == "NNS" else "VBZ")
        return [*subject, verb, *(rest if self.chance(0.8) else [])]

    def headline(self, sentence: Sentence) -> Iterator[Sentence]:
        """The opening of a news report in the present tense, without its articles."""
        if match := NEWS_OPENING.match(letters_of(sentence)):
            yield self._as_headline(sentence[: match.end()])

    def _as_headline(self, words: Sentence) -> Sentence:
        kept = capitalised([word for word in words if word.xpos not in ("DT", "PRP$")])
        return recased(kept, "headline") if self.chance(0.6) else kept
