import numpy as np
import pytest

from yinma import Tagger, YinmaError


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
        ([[("a", "A")]], {"initial": "en"}, "initial is 'en'.*Tagger.load"),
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


@pytest.mark.parametrize(
    "pairs",
    [[("ma1", "NOUN"), ("ma4", "VERB")], [("200", "OK"), ("404", "CLIENT"), ("500", "SERVER")]],
)
def test_words_that_differ_only_in_digits_are_different_words(pairs):
    random = np.random.default_rng(0)
    gold = [[pairs[at] for at in row] for row in random.integers(len(pairs), size=(40, 5))]
    assert Tagger.train(gold).evaluate(gold).accuracy == 1


def test_a_new_number_is_tagged_like_those_of_its_form():
    gold = [[(str(n), "YEAR")] for n in range(1950, 1990)] + [[(str(n), "NUM")] for n in range(40)]
    assert Tagger.train(gold).tag_many(["2031", "77"]) == [[("2031", "YEAR")], [("77", "NUM")]]


def test_the_perceptron_sees_whether_the_clause_has_another_verb():
    filler = [("so", "ADV")] * 3
    gold = [
        [("eat", "VERB"), *filler, ("fish", "NOUN")],
        [("we", "PRON"), *filler, ("fish", "VERB")],
    ]
    assert Tagger.train(gold * 20).evaluate(gold).accuracy == 1


def test_pruning_keeps_no_more_features_than_asked(corpus):
    arrays = Tagger.train(corpus, max_features=70).contents()[0]
    assert len(arrays["trait_keys"]) + len(arrays["pair_keys"]) == 70


def test_going_on_learns_new_words_and_tags_and_keeps_the_rest(tagger, corpus):
    corrected = [[("we", "PRON"), ("liked", "VERB"), ("zorbed", "DRUG"), (".", "PUNCT")]] * 5
    mine = tagger.with_words({"Big Ben": "PROPN"}).with_metadata(name="small", licence="MIT")
    adapted = Tagger.train(corrected, initial=mine)
    assert adapted.tag("they painted zorbed .")[2] == ("zorbed", "DRUG")
    assert adapted.tag("we liked Big Ben")[2] == ("Big Ben", "PROPN")
    assert adapted.evaluate(corpus).accuracy >= tagger.evaluate(corpus).accuracy - 0.005
    assert adapted.evaluate(corpus + corrected).n_unseen == 0
    assert (adapted.metadata["initial"], adapted.metadata["licence"]) == ("small", "MIT")
    with pytest.raises(YinmaError, match="share none"):
        Tagger.train([[("we", "PRP")]], initial=tagger)
    with pytest.raises(YinmaError, match="Leave context out"):
        Tagger.train(corrected, initial=tagger, context=3 - tagger.metadata["context"])


def test_going_on_from_counts_is_counting_it_all(corpus):
    first = Tagger.train(corpus[:50], method="counts")
    both, whole = Tagger.train(corpus[50:], initial=first), Tagger.train(corpus, method="counts")
    assert both.confidence("we book a zorb") == whole.confidence("we book a zorb")


def test_a_new_tag_begins_as_the_tag_that_it_replaces():
    lines = ["Take/VERB aspirin/DRUG daily/ADV", "He/PRON needs/VERB aspirin/DRUG"]
    lines += ["Aspirin/DRUG thins/VERB blood/NOUN", "Drink/VERB water/NOUN daily/ADV"]
    corrected = [[tuple(word.split("/")) for word in line.split()] for line in lines]
    adapted = Tagger.train(corrected, initial=Tagger.load("en"))
    assert adapted.tag("She takes aspirin")[2] == ("aspirin", "DRUG")
    assert adapted.tag("Take water daily")[1] == ("water", "NOUN")
