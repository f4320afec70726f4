import os
import tracemalloc
from pathlib import Path

import pytest

from tests.command import cut_by_the_library, refusal, run
from tests.samples import FEVER, FORMS, RAW, SEGMENTED, TAGGED, saved_as, write
from yinma import HMM
from yinma.io import text as text_io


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
    line = unit * (3 * text_io.BLOCK_BYTES // len(unit.encode()))
    assert run("cut", "-d", "", input=line) == line.strip() + "\n"
    assert run("tag", input=line).count("\n") == 1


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
