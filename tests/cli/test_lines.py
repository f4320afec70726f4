import json
import math
import os
import random
import tracemalloc
from pathlib import Path

import pytest

import yinma
from tests.command import refusal, run
from tests.samples import BOXES, CONLLU, FEVER, FORMS, RAW, SEGMENTED, TAGGED, saved_as, write
from yinma import HMM, Gaussian, Segmenter, Tagger
from yinma.formats import output as layout
from yinma.io import text as files

MIXED = "他在北京工作。\n\nI don't like New York.\n  \n2024\n我们喜欢 Python\n"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 50)
    monkeypatch.setattr(layout, "_WORDS_AT_A_TIME", 4)


def cut_by_the_library(lines, cut=yinma.cut, delimiter=" "):
    return "".join(delimiter.join(filter(str.strip, cut(line))) + "\n" for line in lines)


def tagged_by_the_library(text, delimiter=" "):
    lines = text.splitlines()
    return "".join(delimiter.join(map("/".join, yinma.tag(line))) + "\n" for line in lines)


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("threads", [1, 3])
def test_cut_gives_the_librarys_words_line_for_line(threads, small_blocks):
    rng = random.Random(0)
    parts = [*RAW.split(), *" \t\0\f\u2028\x85é😀", "a@b.cn", "3.5%", "野生动物园"]
    lines = ["".join(rng.choices(parts, k=rng.randrange(6))) for _ in range(300)]
    text = "\n".join(lines) + "\n"
    assert run("cut", "--threads", threads, input=text) == cut_by_the_library(lines)
    assert run("cut", "--search", "-d", "｜", input=text) == cut_by_the_library(
        lines, yinma.cut_for_search, "｜"
    )
    found = records(run("cut", "--format", "json", input=text))
    assert [each["text"] for each in found] == lines
    assert [[tuple(token.values()) for token in each["tokens"]] for each in found] == [
        yinma.tokenize(line) for line in lines
    ]


def test_files_standard_input_and_text_come_in_order():
    first, second = write(Path("a"), "他"), write(Path("b"), "她\n")
    assert run("cut", first, "-", second, input="我") == "他\n我\n她\n"
    assert run("cut", "-t", "他\n她", "-t", "") == "他\n她\n\n"
    assert run("cut", input="") == ""


@pytest.mark.parametrize("form", FORMS)
def test_every_command_reads_every_form(form, tmp_path, tagger_file):
    HMM({"晴": 1}, {"晴": {"雨": 1}, "雨": {"晴": 1}}, {"晴": {"走": 1}, "雨": {"睡": 1}}).save(
        "m.json"
    )
    for command, text, expected in [
        (["cut"], RAW, cut_by_the_library(RAW.splitlines())),
        (["tag", "-m", tagger_file, "--input", "words"], SEGMENTED, TAGGED),
        (["decode", "m.json"], "走 睡\n\n走睡走\n", "晴 雨\n\n晴 雨 晴\n"),
        (["cut", "-t", "我们在公园散步", "-u"], "们在公 5 n\n园散步\n", "我 们在公 园散步\n"),
    ]:
        path, encoding = saved_as(form, text, tmp_path)
        assert run(*command, path, "--encoding", encoding) == expected
        if encoding != "utf-8":
            assert f"{path}, line 1" in refusal(*command, path)


def test_user_words_reach_cut_and_tag():
    words = write(Path("words.txt"), "园散 NOUN\nVisual Studio Code\tPROPN\n")
    soft = Segmenter.load().with_words(words, force=False)
    text = "我们在公园散步"
    assert run("cut", "-u", words, "--soft", "-t", text) == cut_by_the_library([text], soft.cut)
    tagged = run("tag", "-u", words, "-t", text, "-t", "I use Visual Studio Code.").splitlines()
    assert " 园散/NOUN " in tagged[0]
    assert " Visual Studio Code/PROPN " in tagged[1]


@pytest.mark.parametrize("delimiter", [" ", "\n"])
def test_each_line_gets_the_tagger_of_its_language(delimiter):
    assert run("tag", "-d", delimiter, input=MIXED) == tagged_by_the_library(MIXED, delimiter)


def test_tags_as_json_and_conllu():
    expected = [yinma.tag(line) for line in MIXED.splitlines()]
    found = records(run("tag", "--format", "json", input=MIXED))
    assert [
        [(each["text"][token["start"] : token["end"]], token["tag"]) for token in each["tokens"]]
        for each in found
    ] == expected
    conllu = run("tag", "--format", "conllu", input=MIXED)
    assert records(run("eval", "tagger", "zh", "-", "--format", "json", input=conllu))[0][
        "n_words"
    ] == sum(map(len, expected))
    assert run("tag", input=conllu) == conllu


def test_new_conllu_keeps_text_in_its_columns():
    words = write(Path("words.txt"), "a\u2028bc\n")
    assert run("cut", "--format", "conllu", "-u", words, "-t", "#\t他a\u2028bc") == (
        "# text = # 他a bc\n"
        "1\t#\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "2\t他\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
        "3\ta bc\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    )


@pytest.mark.parametrize(("model", "index"), [("en", 3), ("en-penn", 4)])
@pytest.mark.parametrize("block_bytes", [1, 18, 100, 2**18])
def test_conllu_keeps_all_but_its_tags(model, index, block_bytes, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", block_bytes)
    tagger = Tagger.load(model)
    tagged = tagger.tag(["I", "do", "n't", "like", "New York", "#"]) + tagger.tag(["Go"])
    given, expected = ([line.split("\t") for line in CONLLU.split("\n")] for _ in range(2))
    words = [(old, new) for old, new in zip(given, expected, strict=True) if old[0].isdigit()]
    for (old, new), (_, tag) in zip(words, tagged, strict=True):
        old[index], new[index] = "_", tag
    text = "\n".join(map("\t".join, given))
    assert run("tag", "-m", model, input=text) == "\n".join(map("\t".join, expected))
    assert run("tag", "-m", model, "--format", "text", input=text).split("\n")[1:] == [
        "/".join(tagged[-1]),
        "",
    ]
    assert "line 14:" in refusal("tag", "-m", model, input=text + "1\tshort\n")


def test_text_that_begins_like_a_comment_is_text():
    assert run("tag", "-t", "# x = 1") == tagged_by_the_library("# x = 1")


def test_explain_shows_the_trellis_and_the_answer(tagger_file):
    assert run("cut", "--explain", "-t", "他在").startswith(f"{Segmenter.load().explain('他在')}\n")
    assert run("tag", "-m", tagger_file, "--explain", "-t", "他在") == (
        f"{Tagger.load(tagger_file).explain('他在')}\n他/r 在/p\n\n"
    )


@pytest.mark.parametrize(
    ("model", "line", "cells", "path"),
    [
        (
            FEVER,
            "normal cold dizzy",
            "0.3 0.04 0.084 0.027 0.00588 0.01512",
            "healthy healthy fever",
        ),
        (
            BOXES,
            "red white red",
            "0.1 0.16 0.28 0.028 0.0504 0.042 0.00756 0.01008 0.0147",
            "box3 box3 box3",
        ),
    ],
)
def test_worked_examples(model, line, cells, path):
    assert run("decode", model, "-t", line) == path + "\n"
    table = run("decode", model, "-t", line, "--explain", "--plot", "trellis.svg")
    assert set(cells.split()) <= set(table.replace("*", " ").split())
    assert cells.split()[-1] in Path("trellis.svg").read_text(encoding="utf-8")


def test_decode_ranks_paths_and_skips_missing_steps():
    arguments = ["decode", FEVER, "-t", "normal cold dizzy", "--nbest", 3]
    (found,) = records(run(*arguments, "--format", "json"))
    probabilities = [math.exp(each["log_prob"]) for each in found["paths"]]
    assert probabilities == pytest.approx([0.01512, 0.00972, 0.00588])
    assert run(*arguments).splitlines()[1] == f"healthy fever fever\t{math.log(0.00972):.6f}"
    assert (
        run("decode", FEVER, "--missing", "-", "-t", "normal - dizzy") == "healthy healthy fever\n"
    )


def test_decode_reads_numbered_symbols_and_measurements():
    HMM([1, 0], [[1, 0], [0, 1]], [[1, 0], [0, 1]]).save("stuck.yinma")
    assert records(run("decode", "stuck.yinma", "--format", "json", input="0 0\n\n")) == [
        {"states": [0, 0], "log_prob": 0},
        {"states": [], "log_prob": 0},
    ]
    for options in ([], ["--nbest", 2]):
        message = refusal("decode", "stuck.yinma", *options, input="0\n0 1 0\n")
        assert "line 2: the sequence is impossible: no path reaches step 1" in message

    emissions = Gaussian([[0, 0], [5, 5]], [[1, 1], [1, 1]])
    HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emissions).save("plane.json")
    assert run("decode", "plane.json", input="0,0.1 NA 0,? 5,4e0\n\nNA\n") == "0 0 0 1\n\n0\n"
    assert "line 1: the step '5' has 1 of 2" in refusal("decode", "plane.json", "-t", "0,0 5")
    assert "'x' is not a finite number" in refusal("decode", "plane.json", "-t", "0,x")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_model_typed_in_another_encoding(encoding):
    model = '{"start": {"晴": 1}, "transitions": {"晴": {"晴": 1}}, "emissions": {"晴": {"走": 1}}}'
    Path("m.json").write_text(model, encoding=encoding)
    assert "--model-encoding" in refusal("decode", "m.json", input="走")
    assert run("decode", "m.json", "--model-encoding", encoding, input="走") == "晴\n"
    assert run("decode", "m.json", "--encoding", encoding, "-t", "走") == "晴\n"
    assert "晴" in run("inspect", "m.json", "--encoding", encoding)


def test_symbols_with_spaces_are_separated_by_tabs():
    HMM([1], [[1]], [[0.5, 0.5]], symbols=["very cold", "hot"]).save("m.json")
    assert run("decode", "m.json", input="very cold\thot\nvery cold\nhot hot") == "0 0\n0\n0 0\n"


def test_memory_follows_the_longest_line_and_not_the_file():
    peaks = []
    for n_copies in (1, 10_000, 100_000):
        text = write(Path("text"), RAW * n_copies)
        tracemalloc.start()
        run("cut", text, "-o", os.devnull, "--threads", 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize("unit", ["他在北京工作", "啊", "1", "a@", " ", "\u0301"])
def test_a_line_of_many_blocks_stays_one_line(unit):
    line = unit * (3 * files.BLOCK_BYTES // len(unit.encode()))
    assert run("cut", "-d", "", input=line) == line.strip() + "\n"
    assert run("tag", input=line).count("\n") == 1


def test_state_names_stay_text():
    name = "[red]\x1b[2J\n<b>"
    HMM({name: 1}, {name: {name: 1}}, {name: {"go": 1}}).save("m.json")
    assert run("decode", "m.json", "-t", "go") == "[red]\\x1b[2J\\n<b>\n"
    assert records(run("decode", "m.json", "-t", "go", "--format", "json"))[0]["states"] == [name]
    for command in (["decode", "m.json", "-t", "go", "--explain"], ["inspect", "m.json"]):
        assert "[red]\\x1b" in run(*command)
        assert "\x1b" not in run(*command)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["decode", FEVER, "-t", "cold", "-t", "cold dizy"], 1, "Did you mean 'dizzy'?"),
        (["cut", "absent.txt"], 1, "cannot read absent.txt"),
        (["cut", "."], 1, "cannot read ."),
        (["cut", "-t", "他", "-m", "absent"], 1, "absent"),
        (["cut", "-t", "他", "-m", FEVER], 1, "not a yinma model"),
        (["cut", "-t", "他", "-o", "absent/out"], 1, "no folder absent"),
        (["cut", "-t", "他", "-o", "."], 1, "it is a folder"),
        (["cut", FEVER, "--encoding", "klingon"], 1, "klingon"),
        (["cut", FEVER, "-t", "他"], 2, "not both"),
        (["cut", "--threads", "0"], 2, "--threads"),
        (["cut", "--explain", "--format", "json"], 2, "--explain"),
        (["cut", "--scheduler", "unused://"], 2, "needs files"),
        (["decode", FEVER, "--nbest", 10**9], 2, "100000"),
        (["decode", FEVER, "-t", "", "--plot", "a.svg"], 1, "nothing to draw"),
    ],
)
def test_bad_input_and_bad_usage(arguments, status, message):
    assert message in refusal(*arguments, status=status)
