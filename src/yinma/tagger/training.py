"""From a user's sentences and options to a model's parts, by either method."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from yinma.checks import short_repr, whole_number
from yinma.errors import YinmaError
from yinma.labeling.calibration import Calibration, calibrate, label_judge
from yinma.labeling.options import Options
from yinma.tagger.backend import TaggerBackend
from yinma.tagger.corpus import Sentences, Tagged, checked, numbered
from yinma.tagger.perceptron.model import PerceptronModel
from yinma.tagger.perceptron.training import train_perceptron, with_new_tags
from yinma.tagger.tnt.counts import TagCounts
from yinma.tagger.tnt.model import TEMPERATURE, TnTModel
from yinma.text.entries import Words
from yinma.text.language import has_han
from yinma.text.tagsets import check_tag_set

_LEAST_HAN_SHARE = 0.3  # of a corpus's words, for its raw text to go to the segmenter
_MOST_CALIBRATION_SCORES = 5_000_000
_USUAL_TEMPERATURE = 80.0  # of a perceptron whose largest weight is 127


class Trained(NamedTuple):
    """The parts of a `Tagger`."""

    backend: TaggerBackend
    metadata: dict[str, Any]
    calibration: Calibration


def train(
    sentences: Sentences,
    options: Options,
    lexicon: Words | None,
    max_features: int,
    initial: Trained | None = None,
) -> Trained:
    """See `Tagger.train`."""
    max_features = whole_number("max_features", max_features, least=1)
    if options.method == "counts" and lexicon is not None:
        raise YinmaError("lexicon is for method='perceptron'", "Use that, or leave lexicon out.")
    if initial is None:
        if options.method == "counts":
            return from_counts(TagCounts.of(sentences), options)
        return _perceptron(checked(sentences), options, lexicon, max_features, None)
    tagged = checked(sentences)
    if not tagged:
        raise YinmaError("sentences has no words", "Give at least one list of (word, tag).")
    check_tag_set((tag for sentence in tagged for _, tag in sentence), initial.backend.tags)
    if isinstance(initial.backend, TnTModel):
        trained = from_counts(initial.backend.counts() + TagCounts.of(tagged), options)
    else:
        trained = _perceptron(tagged, options, lexicon, max_features, initial)
    splitter = {"splitter": initial.metadata["splitter"]}
    return trained._replace(metadata=initial.metadata | trained.metadata | splitter)


def _perceptron(
    tagged: list[Tagged],
    options: Options,
    lexicon: Words | None,
    max_features: int,
    initial: Trained | None,
) -> Trained:
    corpus = numbered(tagged, initial.backend.tags if initial else ())
    start, known_words = None, []
    if initial is not None:
        assert isinstance(initial.backend, PerceptronModel)
        parents = _replaced_tags(initial.backend, tagged, corpus.tags[len(initial.backend.tags) :])
        temperature = initial.calibration.temperature
        widened = with_new_tags(initial.backend.current_parameters(), temperature, parents)
        start = widened, temperature
        known_words = initial.backend.vocabulary
    parameters, temperature = train_perceptron(corpus, options, lexicon, max_features, start)
    vocabulary = list(dict.fromkeys([*known_words, *corpus.vocabulary]))
    model = PerceptronModel(corpus.tags, vocabulary, parameters)
    facts = _facts(corpus.tags, corpus.vocabulary, np.bincount(corpus.word_ids))
    return Trained(model, options.metadata() | facts, Calibration(temperature))


def _replaced_tags(backend: TaggerBackend, tagged: list[Tagged], new_tags: list[str]) -> list[int]:
    """For each new tag, the number of the tag that `backend` most often gives in its place."""
    if not new_tags:
        return []
    guessed = backend.tag_lists([[word for word, _ in each] for each in tagged], None, False)
    confusions = Counter(
        (tag, guess)
        for gold, guesses in zip(tagged, guessed, strict=True)
        for (_, tag), (_, guess) in zip(gold, guesses, strict=True)
    )
    return [int(np.argmax([confusions[tag, old] for old in backend.tags])) for tag in new_tags]


def from_counts(counts: TagCounts, options: Options) -> Trained:
    """See `Tagger.from_counts`."""
    if not isinstance(counts, TagCounts):
        raise YinmaError(f"counts is {short_repr(counts)}", "Give what Tagger.count returns.")
    tags, vocabulary, words, trigrams = counts.numbered()
    model = TnTModel(tags, vocabulary, words, trigrams, options.context)
    facts = _facts(tags, vocabulary, np.bincount(words[:, 0], words[:, 2]))
    return Trained(model, options.metadata() | facts, Calibration(TEMPERATURE))


def calibration_for(
    backend: TaggerBackend, gold: list[Tagged], known: Calibration | None
) -> Calibration:
    """See `Tagger.calibrated`."""
    if not gold:
        raise YinmaError("gold is empty", "Give at least one sentence with a word in it.")
    n_scores = sum(map(len, gold)) * len(backend.states)
    sample = gold[:: 1 + n_scores // _MOST_CALIBRATION_SCORES]
    tags = [tag for sentence in sample for _, tag in sentence]
    check_tag_set(tags, backend.tags)
    lattice = backend.lattice([[word for word, _ in sentence] for sentence in sample])
    place_of = {tag: place for place, tag in enumerate(backend.tags)}
    labels = np.array([place_of.get(tag, -1) for tag in tags])
    guess = known.temperature if known else _USUAL_TEMPERATURE
    return calibrate(label_judge(lattice, labels), guess, with_ceiling=True)


def _facts(tags: list[str], vocabulary: list[str], counts: Iterable[int]) -> dict[str, Any]:
    """Metadata. `counts` says how often each word of the vocabulary occurs."""
    n_words, n_han = 0, 0
    for word, count in zip(vocabulary, map(int, counts), strict=True):
        n_words += count
        n_han += count * has_han(word)
    splitter = "segmenter" if n_han > _LEAST_HAN_SHARE * n_words else "tokenizer"
    return {"tags": tags, "splitter": splitter, "training_words": n_words}
