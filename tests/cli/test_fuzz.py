"""Damaged input gives an answer or a message, and never a traceback."""

import io
from pathlib import Path

import pytest

from tests.command import invoke
from tests.mutations import mutations
from tests.samples import CONLLU, FEVER, RAW, TAGGED
from yinma.io.text import read_lines

MIXED = RAW + "I don't like it: a@b.cn 😀\n"
COUNTS = ["-o", "model", "--method", "counts"]


@pytest.mark.parametrize(
    ("command", "text", "is_line_for_line"),
    [
        (["cut", "--search"], MIXED, True),
        (["tag"], MIXED, True),
        (["tag", "--format", "json", "--input", "words"], MIXED, True),
        (["tag", "--format", "conllu"], MIXED, False),
        (["tag", "-m", "en"], CONLLU, True),
        (["tag", "--format", "json"], CONLLU, False),
        (["tag", "-m", "en", "-t", "C++ 云计算", "-u"], "云计算 5 n\nC++\tNOUN\n", False),
        (["decode", FEVER], "normal cold\n\ndizzy\n", True),
        (["train", "segmenter", *COUNTS], TAGGED, False),
        (["train", "tagger", *COUNTS], CONLLU, False),
        (["train", "hmm", *COUNTS], TAGGED, False),
        (["eval", "segmenter", "zh"], CONLLU, False),
        (["eval", "hmm", FEVER], "normal/healthy cold/fever dizzy/fever\n", False),
    ],
    ids=lambda value: " ".join(value[:2]).replace(FEVER, "") if isinstance(value, list) else "",
)
def test_damaged_input(command, text, is_line_for_line):
    for data in mutations(text.encode(), 40):
        Path("input").write_bytes(data)
        result = invoke([*command, "input"], None)
        if result.exit_code:
            assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
        elif is_line_for_line:
            assert result.stdout_bytes.count(b"\n") == len(list(read_lines(io.BytesIO(data))))
