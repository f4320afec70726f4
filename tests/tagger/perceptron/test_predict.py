import numpy as np
import pytest

from yinma import Tagger
from yinma.tagger.perceptron.features import CONTEXT_SIZE, PAIRED, PAIRS, ROLE, WINDOW, features_of
from yinma.text.lookup.hash_table import combine_all, hash_table


def naive_context(words, is_verb, place):
    """The bits for a verb before, capitals, small letters, and a verb after."""
    ends = [at for at, word in enumerate(words) if word in (".", ",")]
    first = max([at + 1 for at in ends if at < place], default=0)
    stop = min([at for at in ends if at > place], default=len(words))
    return (
        any(is_verb[first:place])
        + 2 * any(word[0].isupper() for word in words)
        + 4 * any(word[0].islower() and len(word) > 4 for word in words)
        + 8 * any(is_verb[place + 1 : stop])
    )


def naive_scores(parameters, words):
    """Add up every feature's weights, one by one."""
    edge = [""] * CONTEXT_SIZE
    features = features_of(edge + words + edge, hash_table(*parameters.dictionary))
    is_verb = features[CONTEXT_SIZE:-CONTEXT_SIZE, ROLE] & 1
    contexts = [naive_context(words, is_verb, place) for place in range(len(words))]
    features[CONTEXT_SIZE - 1 : -CONTEXT_SIZE, ROLE] = [*contexts, 0]
    of_word = dict(zip(*parameters.word_features, strict=True))
    of_pair = dict(zip(*parameters.pair_features, strict=True))
    scores = np.zeros((len(features) + 2 * CONTEXT_SIZE, len(parameters.transitions) - 1))
    for place, own in enumerate(features):
        rows = [of_word.get(key, 0) for key in own[:ROLE]]
        for left, right in PAIRED[PAIRS] if place + 1 < len(features) else []:
            rows.append(of_pair.get(combine_all(own[left], features[place + 1, right])[()], 0))
        for row in rows:
            scores[place : place + WINDOW] += row
    return scores[2 * CONTEXT_SIZE : -2 * CONTEXT_SIZE]


@pytest.mark.parametrize("n_variants", [1, 6], ids=["7 tags", "42 tags"])
def test_summed_rows_equal_the_sum_of_the_features(corpus, n_variants):
    varied = [[(w, f"{t}{n % n_variants}") for w, t in each] for n, each in enumerate(corpus)]
    model = Tagger.train(varied, lexicon={"zorb": "x", "dog": "y"})._backend
    random = np.random.default_rng(0)
    choices = [*model.vocabulary[:20], "zorb", "Dog", "dogs", "3.5", "中文", ",", "x" * 40]
    for length in 1, 2, 3, 5, 8, 30:
        words = random.choice(choices, length).tolist()
        scores = model.lattice([words]).scores
        np.testing.assert_array_equal(scores, naive_scores(model.parameters, words))
