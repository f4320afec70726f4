import random

import pytest

from yinma import Tagger

WORDS = {
    "DET": ["the", "a", "every"],
    "NOUN": ["dog", "book", "watch", "station", "nation", "motion", "cook", "river"],
    "VERB": ["book", "watch", "cook", "walked", "jumped", "liked", "painted"],
    "PRON": ["we", "they", "you"],
    "ADJ": ["old", "famous", "nervous", "curious"],
    "PROPN": ["Ann", "Oslo", "Bob", "Lima"],
    "PUNCT": ["."],
}
PATTERNS = [
    "PRON VERB DET NOUN PUNCT",
    "DET ADJ NOUN VERB PROPN PUNCT",
    "PROPN VERB DET ADJ NOUN",
    "DET NOUN VERB PRON PUNCT",
]
# Rare words, from which a model can learn what endings and capitals mean.
ENDINGS = {"NOUN": "tion", "VERB": "ed", "ADJ": "ous", "PROPN": ""}


@pytest.fixture(scope="session")
def corpus():
    chance = random.Random(0)

    def word(tag):
        if tag not in ENDINGS or chance.random() < 0.8:
            return chance.choice(WORDS[tag])
        rare = "".join(chance.choices("abgklmpr", k=4)) + ENDINGS[tag]
        return rare.title() if tag == "PROPN" else rare

    return [[(word(tag), tag) for tag in chance.choice(PATTERNS).split()] for _ in range(150)]


@pytest.fixture(scope="session", params=["perceptron-2", "counts-1", "counts-2"])
def tagger(request, corpus):
    method, context = request.param.split("-")
    return Tagger.train(corpus, method=method, context=int(context))
