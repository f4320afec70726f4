import numpy as np
import pytest

from yinma import Tagger, YinmaError
from yinma.tagger.corpus import numbered
from yinma.tagger.perceptron.features import PAIRED, PAIRS, REACH, describe_all
from yinma.tagger.perceptron.model import LearnedModel
from yinma.tagger.perceptron.training import train_perceptron
from yinma.text.codepoints import encode
from yinma.text.lookup.hash_table import combine_all, key_table


def naive_scores(parameters, words):
    """Add up every trait's and pair's weights, one by one."""
    padded = [""] * REACH + words + [""] * REACH
    traits = describe_all(key_table(parameters.note_keys, parameters.note_values), *encode(padded))
    of_trait = dict(zip(parameters.trait_keys, parameters.trait_weights, strict=True))
    of_pair = dict(zip(parameters.pair_keys, parameters.pair_weights, strict=True))
    scores = np.zeros((len(padded) + 2 * REACH, len(parameters.start)))
    for place, own in enumerate(traits):
        rows = [of_trait.get(key, 0) for key in own]
        for left, right in PAIRED[PAIRS] if place + 1 < len(padded) else []:
            rows.append(of_pair.get(combine_all(own[left], traits[place + 1, right])[()], 0))
        for row in rows:
            scores[place : place + 2 * REACH + 1] += row
    return scores[2 * REACH : -2 * REACH]


@pytest.mark.parametrize("n_variants", [1, 6], ids=["7 tags", "42 tags"])
def test_summed_rows_equal_the_sum_of_the_features(corpus, n_variants):
    varied = [[(w, f"{t}{n % n_variants}") for w, t in each] for n, each in enumerate(corpus)]
    numbers = numbered(varied)
    parameters = train_perceptron(numbers, 2, {"zorb": "x", "dog": "y"}, seed=0, epochs=None)
    model = LearnedModel(numbers.tags, numbers.vocabulary, parameters)
    random = np.random.default_rng(0)
    choices = [*numbers.vocabulary[:20], "zorb", "Dog", "dogs", "3.5", "中文", "x" * 40]
    for length in 1, 2, 3, 30:
        words = random.choice(choices, length).tolist()
        scores = model.lattice(words).scores.block(0, length)[0]
        np.testing.assert_array_equal(scores, naive_scores(parameters, words))


def test_a_lexicon_tells_unseen_words_apart(tmp_path):
    random = np.random.default_rng(0)
    words = list(dict.fromkeys("".join(random.choice(list("abcdefgh"), 7)) for _ in range(400)))
    gold = [[(word, str(random.integers(5)))] for word in words]
    lexicon = [(word, "class" + tag) for [(word, tag)] in gold]
    path = tmp_path / "words.txt"
    path.write_text("".join(f"{word}\t{tag}\n" for word, tag in lexicon))
    assert Tagger.train(gold[:300]).evaluate(gold[300:]).accuracy < 0.5
    for given in lexicon, dict(lexicon), path:
        assert Tagger.train(gold[:300], lexicon=given).evaluate(gold[300:]).accuracy > 0.95


def test_context_is_how_far_the_perceptron_looks():
    gold = [[("x", tag), ("y", "Y"), (cue, "Y")] for cue, tag in zip("abcd", "ABCD", strict=True)]
    gold *= 10
    assert Tagger.train(gold, context=2).evaluate(gold).accuracy == 1
    assert Tagger.train(gold, context=1).evaluate(gold).accuracy == 0.75


def test_the_seed_decides_the_file(corpus, tmp_path):
    files = []
    for seed in 1, 1, 2:
        Tagger.train(corpus, seed=seed).save(tmp_path / "model.yinma")
        files.append((tmp_path / "model.yinma").read_bytes())
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize("method", ["perceptron", "counts"])
def test_the_smallest_corpus(method):
    tagger = Tagger.train([[], [("a", "A")]], method=method)
    assert tagger.tag("a b") == [("a", "A"), ("b", "A")]


def test_the_corpus_decides_what_splits_text(corpus):
    assert Tagger.train(corpus, method="counts").segmenter is None
    chinese = Tagger.train([[("我们", "r"), ("学习", "v")]], method="counts")
    assert chinese.tag("我们学习") == [("我们", "r"), ("学习", "v")]


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        ([], {}, "no words"),
        ([[]], {"method": "counts"}, "no words"),
        (None, {}, "sentences is None"),
        (["a dog"], {}, r"sentences\[0\] is 'a dog'"),
        ([["an", "ox"]], {}, r"sentences\[0\]\[0\] is 'an'"),
        ([[("a", "A"), ("b", None)]], {}, r"sentences\[0\]\[1\]"),
        ([[(" ", "A")]], {}, "not blank"),
        ([[("a", str(n)) for n in range(3000)]], {}, "3,000 different tags"),
        ([[("a", "A")]], {"method": "count"}, "Did you mean 'counts'"),
        ([[("a", "A")]], {"context": 3}, "context is 3"),
        ([[("a", "A")]], {"seed": -1}, "seed is -1"),
        ([[("a", "A")]], {"lexicon": [1]}, "lexicon holds 1"),
        ([[("a", "A")]], {"lexicon": ["a"], "method": "counts"}, "lexicon is for"),
    ],
)
def test_bad_input(sentences, options, message):
    with pytest.raises(YinmaError, match=message):
        Tagger.train(sentences, **options)


def test_a_corpus_without_sentence_breaks(corpus):
    tagger = Tagger.train([[pair for sentence in corpus for pair in sentence] * 2])
    assert tagger.evaluate(corpus).accuracy > 0.99
