import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import yinma
from yinma import IDF, KeywordExtractor, Segmenter, YinmaError, keywords
from yinma.keyphrases.stop_words import STOP_WORDS

NEWS = "机器学习是人工智能的一个分支。李明在北京研究机器学习，他的论文讨论了神经网络。"
REVIEW = (
    "Solar panels are cheap. We put a solar panel on the roof, with a state-of-the-art inverter. "
    "See https://example.com/a or ann@example.com."
)


def found(*arguments, **options):
    return [keyword for keyword, _ in keywords(*arguments, **options)]


@pytest.mark.parametrize("method", ["tfidf", "textrank"])
@pytest.mark.parametrize(("text", "best"), [(NEWS, "机器学习"), (REVIEW, "Solar panels")])
def test_the_subject_comes_first(text, best, method):
    ranked = keywords(text, None, method=method)
    words, weights = zip(*ranked, strict=True)
    assert words[0] == best
    assert list(weights) == sorted(weights, reverse=True)
    assert all(word in text and word not in STOP_WORDS for word in words)
    assert keywords(text, 2, method=method) == ranked[:2]


def test_no_plural_part_address_or_fragment_repeats_a_keyword():
    assert set(found(REVIEW)) <= {"Solar panels", "roof", "state", "art", "inverter"}


def test_width_case_and_script_do_not_part_a_word():
    assert set(found("我们看了熊猫和熊貓，买了ＧＰＵ和gpu。")) == {"熊猫", "ＧＰＵ"}


def test_white_space_parts_a_chinese_phrase():
    assert set(found("电池 容量，电池 容量")) == {"电池", "容量"}


@pytest.mark.parametrize("method", ["tfidf", "textrank"])
@pytest.mark.parametrize("text", ["", " \n", "。。。", "的了", "the of", "😀", "\ud800"])
def test_text_without_content_has_none(text, method):
    assert keywords(text, method=method) == []


@pytest.mark.parametrize("n_words", [30, 9000])
def test_single_words_weigh_as_the_textbook_says(n_words):
    chance = random.Random(0)
    vocabulary = ["熊猫", "竹子", "北京", "喜欢", "我们", "的", "。", " ", "游客", "森林", "GPU"]
    text = "".join(chance.choices(vocabulary, k=n_words))
    idf, tagged = IDF({"熊猫": 3.5, "竹子": 2, "北京": 0.25}), yinma.tag(text, lang="zh-pku")
    counts = Counter(word for word, tag in tagged if tag in ("n", "ns", "v") and len(word) > 1)
    total = sum(count for word, count in counts.items() if word not in STOP_WORDS)
    expected = {
        word: count * idf.get(word, idf.unseen) / total
        for word, count in counts.items()
        if word not in STOP_WORDS
    }
    ranked = keywords(text, None, phrases=False, idf=idf, tags=["n", "ns", "v"])
    assert dict(ranked) == pytest.approx(expected)
    assert [weight for _, weight in ranked] == pytest.approx(sorted(expected.values())[::-1])


def test_keywords_are_whole_words_of_any_text():
    chance = random.Random(0)
    pieces = [
        "cats",
        "Dog",
        "e-mail",
        "-",
        " ",
        "\n",
        "\u200b",
        "\ufeff",
        "\0",
        "\u0301",
        "熊猫",
        "'s",
    ]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        words = {word for word, _ in yinma.tag(text)} | set(yinma.cut(text))
        assert set(found(text, phrases=False, tags=["NOUN", "PROPN", "X"])) <= words
        assert all(keyword == keyword.strip() for keyword in found(text))


def test_tags_of_either_set_serve_both_languages():
    assert (
        set(found(NEWS, tags=["nr", "ns"])) == {"李明", "北京"} <= set(found(NEWS, tags=["PROPN"]))
    )
    assert found(REVIEW, tags=["a"]) == found(REVIEW, tags=["ADJ"])
    assert "cheap" in found(REVIEW, tags=["a"])


def test_stop_words_add_to_the_bundled_ones(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_text('"\r\n機器學習\r\n\r\n北京 \r\n', "utf-8-sig")
    assert found(NEWS, stop_words=path) == found(NEWS, stop_words={"机器学习", "北京"})
    assert not {"机器学习", "北京"} & set(found(NEWS, stop_words=path))
    assert found("这个东西", stop_words=["北京"]) == []
    assert found("这个东西", bundled_stop_words=False) == ["东西"]


def test_a_users_words_are_keywords_in_both_languages():
    mine = Segmenter.load().with_words(["不明觉厉", "go live", ("很快", "d"), ("躺平", "slang")])
    assert set(found("真是不明觉厉，他很快就躺平了", segmenter=mine)) == {"不明觉厉", "躺平"}
    assert found("他很快就躺平了", segmenter=mine, tags=["slang"]) == ["躺平"]
    assert found("We will go live soon.", segmenter=mine) == ["go live"]


def test_an_extractor_pickles_small_and_serves_threads():
    extractor = KeywordExtractor(stop_words=["北京"], method="textrank")
    texts = [NEWS, REVIEW, NEWS * 3] * 30
    expected = list(map(extractor.extract, texts))
    assert len(pickle.dumps(extractor)) < 100_000
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(extractor)).extract, texts)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": None}, "not a str"),
        ({"n": -1}, "at least 0"),
        ({"method": "tf-idf"}, "Did you mean 'tfidf'"),
        ({"phrases": 1}, "True or False"),
        ({"tags": "NOUN"}, "a list of tags"),
        ({"tags": ["NN"]}, "tags holds 'NN'"),
        ({"tags": ["i"]}, "no Chinese word"),
        ({"tags": []}, "empty"),
        ({"stop_words": [1]}, "as a str"),
        ({"stop_words": "missing.txt"}, "cannot read"),
        ({"idf": {"a": 1}, "method": "textrank"}, "no IDF"),
        ({"segmenter": ["北京"]}, "Segmenter.load"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(YinmaError, match=message):
        keywords(**{"text": NEWS} | options)
