"""Series as spreadsheets, pandas and NumPy save them."""

import json
from pathlib import Path

import pytest

from tests.command import invoke, refusal, run
from tests.samples import FEVER, write
from yinma import HMM, Gaussian

SERIES = [0.1, None, -0.2, 5.0, None, 4.9]
STATES = "low\nlow\nlow\nhigh\nhigh\nhigh\n"


@pytest.fixture
def hmm():
    emissions = Gaussian([0, 5], [1, 1])
    model = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emissions, states=["low", "high"])
    model.save("m.json")
    return model


def table(heading, row, gap=""):
    return heading + "".join(row.format(gap if each is None else each) for each in SERIES)


@pytest.mark.parametrize(
    ("text", "field"),
    [
        (table("date,flow\n", "2024-03-01,{}\n"), "flow"),
        (table("\ufeffdate;流量\r\n", "1,5;{}\r\n\r\n", "#N/A"), "流量"),
        (table("flow\tnote\n", "{}\ta, b\n"), "flow"),
        (table('"a;b", "flow"\n', '"x, y", "{}"\n'), "flow"),
        (table("mean flow\n", "{}\n", '""'), "mean flow"),
        (table("", "{}\n"), "1"),
        (table("", "  7   {} \n", "nan"), "2"),
    ],
)
def test_a_column_is_one_sequence_with_its_gaps(hmm, text, field):
    arguments = ["decode", "m.json", "--field", field]
    assert run(*arguments, input=text) == ("" if field.isdecimal() else "state\n") + STATES
    found = json.loads(run(*arguments, "--format", "json", "--plot", "p.svg", input=text))
    assert found["log_prob"] == pytest.approx(hmm.decode(SERIES).log_prob)
    assert "high" in Path("p.svg").read_text(encoding="utf-8")


def test_a_column_of_symbols():
    text = "day,felt\n1,normal\n2,\n3,dizzy\n"
    assert (
        run("decode", FEVER, "--field", "felt", "-d", ",", input=text) == "healthy,healthy,fever\n"
    )
    assert "one --field" in refusal("decode", FEVER, "--field", "a", "--field", "b", input=text)


def test_a_table_trains_the_same_model_as_a_line():
    rows = [("0", "1"), ("0.2", ""), ("0.1", "1.3"), ("5", "9"), ("5.2", "9.4")] * 4
    text = "b,day,a\n" + "".join(f"{b},x,{a}\n" for a, b in rows)
    line = " ".join(f"{a},{b or 'NA'}" for a, b in rows)
    training = ["train", "hmm", "-", "--states", 2, "--family", "gaussian", "-o"]
    run(*training, "table.json", "--field", "a", "--field", "b", input=text)
    run(*training, "line.json", input=line)
    assert Path("table.json").read_bytes() == Path("line.json").read_bytes()
    assert "a single step" in refusal(*training, "m", input="0,0.2,5,5.2\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("date,flow\n1,2\n", ["--field", "Flow"], "line 1: no columns have the heading 'Flow'"),
        ("a,a\n1,2\n", ["--field", "a"], "2 columns have the heading 'a'"),
        ("1,2\n", ["--field", "0"], "no column 0. Give 1 to 2"),
        ("flow\n1\n", ["--field", "1"], "line 1: 'flow' is not a finite number"),
        ("flow\n1\n0,5\n", ["--field", "flow"], "line 3: this row has 2 cells"),
        ("a;flow\n1;0,5\n", ["--field", "flow"], "line 2: '0,5' is not a finite number"),
        ('flow\n"1\n2\n', ["--field", "flow"], "quotation marks"),
        ("flow\n", ["--field", "flow"], "empty"),
        ("date,flow\n", [], "--field"),
        ("0.1\t\t5\n", [], "line 1: a cell between tabs is empty"),
        ("\t0.1\t5\n", [], "line 1: a cell between tabs is empty"),
        ("0,13 5,04\n", [], "'5,04' looks like one number"),
    ],
)
def test_what_could_be_misread_is_refused(hmm, text, options, message):
    assert message in refusal("decode", "m.json", *options, input=text)


@pytest.mark.parametrize(("name", "text"), [("a.txt", "0.1\n" * 10), ("a.tsv", "0.1\t5\n")])
def test_a_table_read_by_lines_gets_a_warning(hmm, name, text):
    result = invoke(["decode", "m.json", write(Path(name), text)], None)
    assert result.exit_code == 0
    assert "--field" in result.stderr


def test_a_folder_is_named_as_one(hmm):
    assert "it is a folder. Name the files in it" in refusal("decode", "m.json", ".")
