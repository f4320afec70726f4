"""The bundled models on text that they did not learn from. Its labels are model-labelled."""

import json
from collections import Counter
from pathlib import Path

import pytest

import yinma
from yinma import Segmenter, Tagger
from yinma.bundled import BUNDLED, bundled_path
from yinma.tagger import language_of

CASES = list(map(json.loads, Path(__file__).with_name("everyday.jsonl").read_bytes().splitlines()))
SAMPLES = {
    "zh": """
        米饭/NOUN 太/ADV 硬/ADJ 了/PART ，/PUNCT 菜/NOUN 也/ADV 不/ADV 新鲜/ADJ
        他/PRON 把/ADP 杯子/NOUN 打碎/VERB 了/AUX
        妈妈/NOUN 在/ADP 厨房/NOUN 做饭/VERB
        我/PRON 没/ADV 吃/VERB 早饭/NOUN
        唉/INTJ ，/PUNCT 又/ADV 迟到/VERB 了/PART
        张伟/PROPN 和/CCONJ 王芳/PROPN 结婚/VERB 了/PART
        如果/SCONJ 明天/NOUN 下雨/VERB ，/PUNCT 我们/PRON 就/ADV 不/ADV 去/VERB
        他們/PRON 昨天/NOUN 買/VERB 了/AUX 兩/NUM 張/NOUN 票/NOUN 👍/SYM
    """,
    "zh-pku": """
        马云/nr 创办/v 了/u 阿里巴巴/nt
        帮/v 我/r 订/v 一/m 张/q 去/v 广州/ns 的/u 机票/n
        联合国/nt 周二/t 举行/v 紧急/a 会议/n 。/w
        猫/n 在/p 桌子/n 下面/f 睡觉/v
        张伟/nr 和/c 王芳/nr 都/d 很/d 忙/a 吗/y ？/w
    """,
    "en": """
        Wash/VERB your/PRON hands/NOUN before/ADP dinner/NOUN ./PUNCT
        Scientists/NOUN find/VERB water/NOUN on/ADP Mars/PROPN
        WHY/ADV IS/AUX MY/PRON ORDER/NOUN SO/ADV LATE/ADJ
        thanks/NOUN john/PROPN ,/PUNCT see/VERB you/PRON on/ADP monday/PROPN
        She/PRON ordered/VERB 饺子/NOUN and/CCONJ ate/VERB them/PRON 😂/SYM
        I/PRON ca/AUX n´t/PART believe/VERB it/PRON does/AUX n`t/PART work/VERB
    """,
    "en-penn": """
        The/DT soup/NN tastes/VBZ salty/JJ ./.
        They/PRP will/MD ship/VB it/PRP in/IN May/NNP ./.
        Where/WRB does/VBZ the/DT bus/NN stop/VB ?/.
        Ann/NNP 's/POS older/JJR brothers/NNS were/VBD waiting/VBG outside/RB
    """,
}


def holds(case):
    if case["call"] == "cut":
        return Counter(case["words"]) <= Counter(yinma.cut(case["text"]))
    if case["call"] == "cut_for_search":
        return set(yinma.cut(case["query"])) <= set(yinma.cut_for_search(case["text"]))
    tagged = dict(yinma.tag(case["text"]))
    return all(tagged.get(word) in tags for word, tags in case["tags"].items())


@pytest.mark.parametrize(
    ("call", "language", "least_share"),
    [("tag", "zh", 0.9), ("tag", "en", 0.8), ("cut", "zh", 2 / 3), ("cut_for_search", None, 1)],
)
def test_everyday_texts(call, language, least_share):
    cases = [
        case
        for case in CASES
        if case["call"] == call and language in (None, language_of(case["text"]))
    ]
    assert len(cases) > 5
    assert sum(map(holds, cases)) >= least_share * len(cases)


@pytest.mark.parametrize("name", BUNDLED["tagger"])
def test_each_tagger_is_right_on_its_sample(name):
    lines = SAMPLES[name].strip().splitlines()
    gold = [[tuple(token.rsplit("/", 1)) for token in line.split()] for line in lines]
    assert Tagger.load(name).evaluate(gold).accuracy > 0.94


def test_the_segmenter_and_both_chinese_taggers_find_the_same_words():
    lines = (SAMPLES["zh"].strip() + SAMPLES["zh-pku"].rstrip()).splitlines()
    gold = [[token.rsplit("/", 1)[0] for token in line.split()] for line in lines]
    assert Segmenter.load("zh").evaluate(gold).f1 > 0.97
    for text in map("".join, gold):
        for name in "zh", "zh-pku":
            assert [word for word, _ in yinma.tag(text, lang=name)] == yinma.cut(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [("跑了四十二点一九五公里", "四十二点一九五"), ("生于一九九○年", "一九九○"), ("约.5倍", ".5")],
)
def test_a_number_comes_out_whole_and_alone(text, number):
    assert number in yinma.cut(text)


def test_english_that_quotes_chinese_is_tagged_as_english():
    text = "She ordered 饺子 and ate them."
    assert yinma.tag(text) == yinma.tag(text, lang="en") == yinma.tag(Tagger.load("en").words(text))
    assert yinma.tag("我喜欢Taylor Swift") == yinma.tag("我喜欢Taylor Swift", lang="zh")


def test_the_models_fit_in_a_small_wheel_and_say_how_they_were_made():
    paths = [bundled_path(kind, name) for kind in ("segmenter", "tagger") for name in BUNDLED[kind]]
    assert sum(path.stat().st_size for path in paths[0].parent.iterdir()) < 39_000_000
    for metadata in (yinma.load(path).metadata for path in paths):
        assert metadata["licence"] == "CC BY-SA 4.0"
        assert metadata["sources"] and metadata["scores"] and metadata["teachers"]
        assert "model-labelled" in metadata["labels"]
