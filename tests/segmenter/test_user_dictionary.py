import pickle
import random
from itertools import accumulate

import pytest

from tests.segmenter.samples import random_text
from yinma import YinmaError
from yinma.segmenter.workspace import WINDOW

LETTERS = "甲乙丙丁"


@pytest.mark.parametrize("length", [5, 60, 3 * WINDOW])
@pytest.mark.parametrize("seed", range(4))
def test_the_leftmost_forced_word_wins_then_the_longest(zh, seed, length):
    choose = random.Random(seed)
    words = ["".join(choose.choices(LETTERS, k=choose.randint(2 - seed % 2, 6))) for _ in range(12)]
    words.append(random_text(seed, 255, LETTERS))
    text = random_text(seed, length, [*LETTERS * 30, words[-1]])
    found = {(start, end) for _, start, end in zh.with_words(words).tokenize(text)}
    at = 0
    while at < len(text):
        longest = max((len(word) for word in words if text.startswith(word, at)), default=0)
        assert not longest or (at, at + longest) in found
        at += longest or 1


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (["5G"], "15G和5GB和5G", ["15G", "和", "5GB", "和", "5G"]),
        (["第1", "第"], "第12", ["第", "12"]),
        (["a", "👨"], "ab👨‍👩‍👧", ["ab", "👨‍👩‍👧"]),
        (["葛"], "葛\U000e0100", ["葛\U000e0100"]),
        (["你好，世界"], "你好,世界", ["你好,世界"]),
        (["台风眼 Pro"], "颱風眼 PRO", ["颱風眼 PRO"]),
        (["\0\0", "\ud800好"], "\0\0\ud800好", ["\0\0", "\ud800好"]),
        (["Deep Learning"], "学Deep\xa0Learning", ["学", "Deep\xa0Learning"]),
        (["Deep\u3000Learning"], "学Deep Learning", ["学", "Deep Learning"]),
        (["Café Rouge"], "去Cafe\u0301 Rouge", ["去", "Cafe\u0301 Rouge"]),
        (["Cafe\u0301 Rouge"], "去Café Rouge", ["去", "Café Rouge"]),
        (["艾米·林德"], "艾米•林德，艾米・林德", ["艾米•林德", "，", "艾米・林德"]),
        (["McDonald's 汉堡"], "McDonald’s 汉堡", ["McDonald’s 汉堡"]),
        ([" 京大 "], "北京大学", ["北", "京大", "学"]),
    ],
)
def test_forced_words(zh, words, text, expected):
    assert zh.with_words(words).cut(text) == expected


def test_a_word_does_not_match_across_two_texts(zh):
    assert zh.with_words(["甲乙"]).cut_many(["甲", "乙"]) == [["甲"], ["乙"]]


def test_context_decides_on_soft_words(zh):
    soft = zh.with_words(["情绪价值", "和服"], force=False)
    assert "情绪价值" not in zh.cut("提供情绪价值")
    assert soft.cut("提供情绪价值") == ["提供", "情绪价值"]
    assert soft.cut("产品和服务") == ["产品", "和", "服务"]
    assert "和服" in zh.with_words(["和服"]).cut("产品和服务")


def test_soft_words_work_in_every_kind_of_model(small):
    text = "他在工作读书"
    with_it, without = (
        next(each.score for each in model.nbest(text, 32) if each == ["他", "在", "工作读书"])
        for model in (small.with_words(["工作读书"], force=False), small)
    )
    assert with_it != without


def test_splits(zh):
    split = zh.with_splits([("北京", "大学"), ("北", "京大学"), ("KX", "-", "300"), ("a", "b")])
    cuts = set(accumulate(map(len, split.cut("北京大学"))))
    assert cuts >= {1, 2}
    assert split.cut("KX-300 table") == ["KX", "-", "300", " ", "table"]


def test_the_later_call_decides_on_the_same_string(zh):
    assert zh.with_words(["中将"]).with_splits([("中", "将")]).cut("中将") == ["中", "将"]
    assert zh.with_splits([("中", "将")]).with_words(["中将"]).cut("中将") == ["中将"]


def test_instances_are_independent_and_keep_their_words_through_pickling(small):
    before = small.cut("北京大学")
    mine = small.with_words([("京大", "nt")]).with_splits([("读", "书")])
    copy = pickle.loads(pickle.dumps(mine))
    del mine
    assert copy.cut("北京大学读书")[1:2] + copy.cut("读书") == ["京大", "读", "书"]
    assert copy.user_tags == {"京大": "nt"}
    assert small.cut("北京大学") == before
    assert not small.user_tags


def test_words_come_from_files_tuples_and_mappings(zh, tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("\ufeff5G基站 3 nz\r\n京大\n", encoding="utf-8")
    for given in (path, str(path), [("5G基站", 3, "nz"), ("京大", 9)], {"5G基站": "nz", "京大": 9}):
        segmenter = zh.with_words(given)
        assert segmenter.cut("北京大学5G基站") == ["北", "京大", "学", "5G基站"]
        assert dict(segmenter.user_tags) == {"5G基站": "nz"}
        assert segmenter.user_tags.get("５ｇ基站") == "nz"
        assert segmenter.user_tags.get("京大") is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda zh: zh.with_words("云计算"), "云计算"),
        (lambda zh: zh.with_words(None), "words_or_path is None"),
        (lambda zh: zh.with_words(["好", " "]), "entry 1"),
        (lambda zh: zh.with_words(["长" * 256]), "255"),
        (lambda zh: zh.with_words([3]), "holds 3"),
        (lambda zh: zh.with_words(["好"], force="no"), "force is 'no'"),
        (lambda zh: zh.with_splits(("中", "将")), r"splits\[0\] is '中'"),
        (lambda zh: zh.with_splits([("中将",)]), "two or more"),
        (lambda zh: zh.with_splits([("中", "")]), "two or more"),
        (lambda zh: zh.with_splits([("中" * 63, "将")]), "at most 63"),
        (lambda zh: zh.with_splits([("e", "\u0301")]), "grapheme"),
    ],
)
def test_bad_entries_are_named(zh, call, message):
    with pytest.raises(YinmaError, match=message):
        call(zh)
