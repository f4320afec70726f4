import gc
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

import yinma
from tests.segmenter.samples import random_text
from yinma import Segmenter, YinmaError
from yinma.segmenter.fast_path import SHORT
from yinma.text.codepoints import encode

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_hard_cases(zh, case):
    text = case["text"]
    words = zh.with_words(case.get("user_words", [])).cut(text)
    assert "".join(words) == text
    assert set(case.get("one_token", [])) <= set(words)
    for span in case.get("no_cut_inside", []):
        assert any(span in word for word in words)


def test_the_plain_functions():
    text = "他在北京大学  读书"
    assert yinma.cut(text) == ["他", "在", "北京大学", "  ", "读书"]
    assert yinma.tokenize(text)[2] == ("北京大学", 2, 6)
    assert yinma.cut_for_search("北京大学")[::-1][:2] == ["北京大学", "大学"]
    assert yinma.tokenize("在北京大学", search=True)[1] == ("北京", 1, 3)
    assert yinma.cut("") == yinma.tokenize("") == yinma.cut_for_search("") == []
    assert pickle.loads(pickle.dumps(yinma.cut)) is yinma.cut


@pytest.mark.parametrize("n_pieces", [1, 7, 300, 3 * SHORT])
def test_every_front_end_agrees(zh, n_pieces):
    texts = [random_text(seed, n_pieces) for seed in range(1 + 600 // n_pieces)] + [""]
    assert zh.cut_many(iter(texts), threads=2) == list(map(zh.cut, texts))
    codes, offsets = encode(texts)
    searched = zh.spans(codes, offsets, search=True)
    for place, text in enumerate(texts):
        words, ends = zh.cut(text), list(accumulate(map(len, zh.cut(text))))
        assert "".join(words) == text
        assert all(word.isspace() or word.split() == [word] for word in words)
        assert zh.tokenize(text) == list(zip(words, [0, *ends], ends, strict=False))
        assert zh.nbest(text, 2)[0] == words
        states = zh.explain(text).path.states
        assert [at + 1 for at, state in enumerate(states) if state in "ES"] == ends

        tokens = zh.tokenize(text, search=True)
        assert [text[start:end] for _, start, end in tokens] == zh.cut_for_search(text)
        assert [word for word, _, _ in tokens] == zh.cut_for_search(text)
        own = slice(*searched.offsets[place : place + 2])
        assert (searched.ends[own] - offsets[place]).tolist() == [end for _, _, end in tokens]


def test_nbest_lists_each_legal_segmentation_once_by_falling_score(zh):
    found = zh.nbest("研究生命12", 100)
    assert len({tuple(each) for each in found}) == len(found) == 16
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert found[0].score == pytest.approx(zh.explain("研究生命12").path.log_prob)


@pytest.mark.parametrize("unit", ["哈", "7", "a@", " ", "，"])
def test_one_endless_repeat_is_kept_whole(zh, unit):
    text = unit * 600_000
    words = zh.cut(text)
    assert "".join(words) == text
    assert (len(words) == 1) == (unit in "7 ")


def test_threads_share_a_segmenter(zh):
    texts = [random_text(seed, 4000 if seed % 10 == 0 else 30) for seed in range(300)]
    expected = list(map(zh.tokenize, texts))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(zh.tokenize, texts)) == expected


def test_shared_words_leak_no_references_and_the_collector_runs_on(zh):
    word = zh.cut("北京")[0]
    before = sys.getrefcount(word)
    for _ in range(100):
        assert zh.cut("北京")[0] is zh.tokenize("北京，北京")[2][0] is word
    assert sys.getrefcount(word) == before
    assert gc.isenabled()


def test_a_subclass_of_str_is_text_too(zh):
    assert zh.cut(np.str_("北京欢迎你")) == zh.cut("北京欢迎你")


def test_a_second_process_compiles_nothing_and_loads_no_trainer(zh):
    zh.cut("北京")
    program = (
        "import sys, yinma, numba.core.event as event\n"
        "with event.install_recorder('numba:compile') as compiled: yinma.cut('\\u5317\\u4eac')\n"
        "print(compiled.buffer, [m for m in ('yinma.hmm', 'yinma.perceptron') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[] []\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda zh: zh.cut(b"abc"), "text is b'abc'.*Decode"),
        (lambda zh: zh.cut(["北京"]), "cut_many"),
        (lambda zh: zh.tokenize(None), "text is None"),
        (lambda zh: zh.confidence(["北京"]), "not a str"),
        (lambda zh: zh.calibrated([[" "]]), "gold is empty"),
        (lambda zh: zh.with_metadata(context=1), "context is fixed"),
        (lambda zh: zh.explain(3), "text is 3"),
        (lambda zh: zh.nbest("北京", 0), "n is 0"),
        (lambda zh: zh.cut_many("北京"), "texts is '北京'"),
        (lambda zh: zh.cut_many(["北京", None]), r"texts\[1\] is None"),
        (lambda zh: zh.cut_many([], threads=0), "threads is 0"),
        (lambda zh: zh.spans(np.array([0x110000]), np.array([0, 1])), "no code point"),
        (lambda zh: zh.spans(np.array([-1]), np.array([0, 1])), "no code point"),
        (lambda zh: zh.spans(np.array([97]), np.array([0, 2])), "offsets"),
        (lambda zh: zh.spans(np.array([97]), np.array([1, 0, 1])), "offsets"),
        (lambda zh: zh.spans("a", np.array([0, 1])), "codes is 'a'"),
        (lambda _: Segmenter("zh", None, {}), "Segmenter.load"),
        (lambda _: Segmenter.load("cn"), "'cn' is neither a bundled segmenter"),
        (lambda _: Segmenter.load(None), "name_or_path is None"),
    ],
)
def test_bad_input_is_named(zh, call, message):
    with pytest.raises(YinmaError, match=message):
        call(zh)
