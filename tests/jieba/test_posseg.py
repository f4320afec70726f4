import pickle

import yinma.jieba.posseg as pseg
from yinma import jieba


def test_flags_are_those_that_filters_expect():
    text = "他慢慢地走了，  拿着我的iPhone去过北京，跑得快 3.5 😀\n"
    pairs = pseg.lcut(text)
    assert [each.word for each in pairs] == jieba.lcut(text)
    expected = {
        "地": "uv",
        "了": "ul",
        "着": "uz",
        "的": "uj",
        "过": "ug",
        "得": "ud",
        "北京": "ns",
    }
    expected |= {"iPhone": "eng", "3.5": "m"} | dict.fromkeys("， 😀\n", "x")
    assert dict(map(tuple, pairs)).items() >= expected.items()


def test_a_users_tags_come_out_as_written(mine):
    for word, tag in {"Python": "nz", "不明觉厉": "i", "三体": "nw"}.items():
        jieba.add_word(word, tag=tag)
    jieba.add_word("不明觉厉")
    text = "python，不明觉厉，三体"
    assert [flag for _, flag in pseg.cut(text)] == ["nz", "x", "i", "x", "nw"]
    assert pseg.POSTokenizer(mine).lcut(text)[0].flag == "eng"


def test_a_pair():
    pair = pseg.pair("北京", "ns")
    assert (str(pair), repr(pair), tuple(pair)) == ("北京/ns", "pair('北京', 'ns')", ("北京", "ns"))
    assert {pair} == {pickle.loads(pickle.dumps(pair))}
    assert pseg.pair("a", "x") < pair
    assert pair.encode("gbk") == "北京/ns".encode("gbk")
