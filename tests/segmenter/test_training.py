import pickle

import numpy as np
import pytest

from tests.segmenter.samples import CORPUS, random_text
from yinma import Segmenter, YinmaError


def same(one, other):
    (arrays, metadata), (other_arrays, other_metadata) = one.contents(), other.contents()
    return metadata == other_metadata and all(
        np.array_equal(array, other_arrays[name]) for name, array in arrays.items()
    )


def test_a_model_learns_its_corpus(small):
    scores = small.evaluate(CORPUS)
    assert scores.f1 > (0.95 if small.metadata["context"] == 2 else 0.8)
    assert scores.unseen_recall is None
    assert small.evaluate([["北京", "欢迎"]]).n_unseen == 1


def test_script_and_width_are_folded_for_a_trained_model(small):
    lengths = [
        list(map(len, small.cut(text))) for text in ("1999年图书馆举办", "２０２４年圖書館舉辦")
    ]
    assert lengths[0] == lengths[1]


@pytest.mark.parametrize("method", ["perceptron", "counts"])
def test_a_lexicon_finds_words_that_the_corpus_lacks(method):
    characters = [chr(0x5000 + place) for place in range(12)]
    words = sorted({random_text(seed, 3 + seed % 2, characters) for seed in range(1500)})
    rng = np.random.default_rng(0)
    train, test = (rng.choice(some, (100, 5)).tolist() for some in (words[::8], words[1::8]))
    train += rng.choice(words[2::8], (20, 5)).tolist()
    listed = words[::8] + words[1::8] + words[2::8]
    alone = Segmenter.train(train, method=method).evaluate(test).f1
    assert Segmenter.train(train, method=method, lexicon=listed).evaluate(test).f1 > alone + 0.3


def test_the_seed_fixes_the_model():
    assert same(Segmenter.train(CORPUS, seed=1), Segmenter.train(map(tuple, CORPUS), seed=1))
    one, other = (Segmenter.train(CORPUS, seed=seed).with_metadata(seed=0) for seed in (1, 2))
    assert not same(one, other)


@pytest.mark.parametrize("context", [1, 2])
def test_counts_of_parts_add_up_to_the_whole(context):
    parts = [
        pickle.loads(pickle.dumps(Segmenter.count(part))) for part in (CORPUS[:5], [], CORPUS[5:])
    ]
    summed = Segmenter.from_counts(parts[0] + parts[1] + parts[2], context=context)
    assert same(summed, Segmenter.train(CORPUS, method="counts", context=context))


def test_pruning_keeps_no_more_pairs_than_asked():
    assert len(Segmenter.train(CORPUS, max_pairs=7).contents()[0]["pair_rows"]) == 1 + 7


@pytest.mark.parametrize("method", ["perceptron", "counts"])
@pytest.mark.parametrize(
    "corpus", [[["好"]], [[], ["a b", "", " ", "好"]], [["很好"]], [["3", ".", "5"]]]
)
def test_tiny_and_odd_corpora_give_a_working_model(method, corpus):
    segmenter, text = Segmenter.train(corpus, method=method), random_text(0, 50)
    assert "".join(segmenter.cut(text)) == text
    assert "3.5" in segmenter.cut("（3.5）")


def test_a_corpus_file_is_read(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(map(" ".join, CORPUS)), encoding="utf-8")
    segmenter = Segmenter.train(path, method="counts")
    assert same(segmenter, Segmenter.train(CORPUS, method="counts"))
    assert segmenter.evaluate(path) == segmenter.evaluate(CORPUS)


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        ([], {}, "empty"),
        ([[" "]], {"method": "counts"}, "empty"),
        (None, {}, "sentences is None"),
        (["我们 读书"], {}, r"sentences\[0\] is '我们 读书'"),
        ([["好"], [("我们", "r")]], {}, r"sentences\[1\] holds \('我们', 'r'\)"),
        (CORPUS, {"method": "count"}, "Did you mean 'counts'"),
        (CORPUS, {"context": 3}, "context is 3"),
        (CORPUS, {"seed": -1}, "seed is -1"),
        (CORPUS, {"epochs": 0}, "epochs is 0"),
        (CORPUS, {"epochs": 3, "method": "counts"}, "epochs is for"),
        (CORPUS, {"initial": "zh"}, "initial is 'zh'.*Segmenter.load"),
        (CORPUS, {"lexicon": 5}, "lexicon is 5"),
    ],
)
def test_bad_arguments_are_named(sentences, options, message):
    with pytest.raises(YinmaError, match=message):
        Segmenter.train(sentences, **options)


CORRECTED = [["他", "研究", "龘靐齉", "。"], ["图书", "馆", "很", "大"], ["我们", "喜欢", "龘靐齉"]]


def test_going_on_learns_new_words_and_keeps_the_rest(small):
    mine = small.with_words(["京大"]).with_metadata(name="small", licence="MIT")
    adapted = Segmenter.train(CORRECTED, initial=mine)
    assert adapted.evaluate(CORRECTED).f1 == 1
    assert adapted.cut("她喜欢龘靐齉的生活")[2] == "龘靐齉"
    assert "京大" in adapted.cut("北京大学")
    others = [words for words in CORPUS if "图书馆" not in words]
    assert adapted.evaluate(others).f1 > 0.9
    assert adapted.evaluate(CORPUS + CORRECTED).n_unseen == 0
    assert (adapted.metadata["initial"], adapted.metadata["licence"]) == ("small", "MIT")
    assert "name" not in adapted.metadata


def test_going_on_with_nothing_to_correct_changes_no_result(zh):
    adapted = Segmenter.train([["，"], ["。"]], initial=zh)
    text = random_text(0, 2000)
    assert adapted.cut_for_search(text) == zh.cut_for_search(text)


@pytest.mark.parametrize("option", [{"method": "counts"}, {"context": 1}])
def test_going_on_keeps_the_models_form(zh, option):
    with pytest.raises(YinmaError, match=f"Leave {next(iter(option))} out"):
        Segmenter.train(CORRECTED, initial=zh, **option)
