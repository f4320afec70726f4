import math
from pathlib import Path

import pytest

from tests.command import records, refusal, run
from tests.samples import BOXES, FEVER
from yinma import HMM, Gaussian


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


def test_symbols_with_spaces_are_separated_by_tabs():
    HMM([1], [[1]], [[0.5, 0.5]], symbols=["very cold", "hot"]).save("m.json")
    assert run("decode", "m.json", input="very cold\thot\nvery cold\nhot hot") == "0 0\n0\n0 0\n"


def test_state_names_stay_text():
    name = "[red]\x1b[2J\n<b>"
    HMM({name: 1}, {name: {name: 1}}, {name: {"go": 1}}).save("m.json")
    assert run("decode", "m.json", "-t", "go") == "[red]\\x1b[2J\\n<b>\n"
    assert records(run("decode", "m.json", "-t", "go", "--format", "json"))[0]["states"] == [name]
    for command in (["decode", "m.json", "-t", "go", "--explain"], ["inspect", "m.json"]):
        assert "[red]\\x1b" in run(*command)
        assert "\x1b" not in run(*command)


def test_letters_need_no_spaces_around_a_missing_one():
    HMM([1, 0], [[0, 1], [1, 0]], [[0.25] * 4] * 2, symbols=list("ACGT")).save("m.json")
    for line in ("ACNGT", " ACNGT ", "A C N G T"):
        assert run("decode", "m.json", "-t", line, "--missing", "N") == "0 1 0 1 0\n"


def test_a_symbol_matches_however_its_accents_are_stored():
    HMM([1], [[1]], [[0.5, 0.5]], symbols=["caf\u00e9", "the\u0301"]).save("m.json")
    assert run("decode", "m.json", "-t", "cafe\u0301 th\u00e9") == "0 0\n"


def test_the_probability_of_each_state():
    (found,) = records(run("decode", FEVER, "-t", "normal dizzy", "--confidence"))
    posterior = HMM.load(FEVER).posterior(["normal", "dizzy"])
    assert found["probabilities"] == pytest.approx([posterior[0, 0], posterior[1, 1]])


def test_a_model_finds_its_own_columns():
    emissions = Gaussian([[0, 5], [5, 0]], [[1, 1], [1, 1]])
    HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emissions, columns=["x", "y"]).save("plane.json")
    Path("table.csv").write_text("day,Y,X\n1,5,0\n2,0,5\n")
    for fields in ([], ["--field", "y", "--field", "x"]):
        assert run("decode", "plane.json", "table.csv", *fields) == "state\n0\n1\n"
    assert run("decode", "plane.json", "table.csv", "--format", "bed") == (
        "table\t0\t1\t0\ntable\t1\t2\t1\n"
    )
    message = refusal("decode", "plane.json", "table.csv", "--field", "x")
    assert "has the columns ['x', 'y']" in message
    assert run("decode", "plane.json", "-t", "0,5 5,0") == "0 1\n"


def test_a_model_with_durations_is_drawn_without_a_trellis():
    HMM([1, 0], [[0, 1], [1, 0]], [[1], [1]], durations=[[0, 1], [1, 0]]).save("m.json")
    assert run("decode", "m.json", "-t", "0 0 0 0", "--plot", "states.svg") == "0 0 1 0\n"
    assert Path("states.svg").exists()


def test_no_state_in_a_table_is_a_formula():
    names = ["=1+1", "@risk", "+up", "-2+3", "-", "-1.5", "A+"]
    HMM([1 / 7] * 7, [[1 / 7] * 7] * 7, Gaussian(range(7), 0.1), states=names).save("m")
    table = "x,y\n" + "".join(f"{number},-1\n" for number in range(7))
    rows = run("decode", "m", "--field", "x", "--format", "csv", input=table).splitlines()
    expected = ["'=1+1", "'@risk", "'+up", "'-2+3", "-", "-1.5", "A+"]
    assert rows[1:] == [f"{number},-1,{name}" for number, name in enumerate(expected)]
