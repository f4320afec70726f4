"""Series as spreadsheets, pandas and NumPy save them."""

import csv
import io
import json
import math
from pathlib import Path

import pytest

from tests.command import invoke, refusal, run
from tests.samples import FEVER, write
from yinma import HMM, Gaussian
from yinma.formats.observations import Notation, notation_for
from yinma.formats.tables import Table

SERIES = [0.1, None, -0.2, 5.0, None, 4.9]
STATES = "low\nlow\nlow\nhigh\nhigh\nhigh\n"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
    table, line = map(HMM.load, ["table.json", "line.json"])
    assert table == HMM(**line.arguments() | {"columns": table.columns})
    assert "a single step" in refusal(*training, "m", input="0,0.2,5,5.2\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("date,flow\n1,2\n", ["--field", "flw"], "line 1: no columns have the heading 'flw'"),
        ("Title\ndate,flow\n1,2\n", ["--field", "flw"], "Did you mean 'flow'?"),
        ("a,a\n1,2\n", ["--field", "a"], "2 columns have the heading 'a'"),
        ("1,2\n", ["--field", "0"], "no column 0. Give 1 to 2"),
        ("flow\n1\n", ["--field", "1"], "line 1: 'flow' is not a finite number"),
        ("a,flow\n1,1\n2,0,5\n3,1\n", ["--field", "flow"], "line 3: this row has 3 cells"),
        ("a;flow\n1;0,5\n2;0.5\n", ["--field", "flow"], "line 3: '0.5' is not a number with"),
        ('a,flow\n1,"1,100"\n', ["--field", "flow"], "may be 1100 or 1.1. Give `--decimal"),
        ("a;flow\n1;950\n2;1.100\n", ["--field", "flow"], "may be 1.1 or 1100. Give `--decimal"),
        ("a,flow\n1,inf\n", ["--field", "flow"], "line 2: 'inf' is not a finite number"),
        ("a,flow\n1,1\n2,-\n", ["--field", "flow"], "with --missing"),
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


def test_the_rows_of_a_table_are_never_decoded_apart(hmm):
    assert "--field" in refusal("decode", "m.json", write(Path("a.csv"), "0.1\n5\n"))


def test_a_folder_is_named_as_one(hmm):
    assert "it is a folder. Name the files in it" in refusal("decode", "m.json", ".")


def steps(text, *fields, **notation):
    table = Table(
        io.BytesIO(text.encode()), Notation(True, **notation), fields or ["level"], "utf-8"
    )
    return [None if each != each else each for each in table.steps]


@pytest.mark.parametrize(
    "text",
    [
        "Day,Level\n1,1.5\n2,.\n3,1200\n",
        "# Station: Hill, north\n# Units: ppm\nday,level\n1,1.5\n# a gap, sadly\n2,\n3,1200\n",
        "River level,\n,\nVariable,level\nday,level\n1,1.5\n2,NA\n,\n3,1200\n,\n,\n",
        "level\n\nday;level\n1;1.5\n2;\n3;1200\n",
        "sep=;\nday;level\n1;1,5\n2;\n3;1200\n",
        "day\tlevel\n1\t1,5\n2\t\n3\t1.200,0\n",
        "day;level\n1;1,5\n2;\n3;1\xa0200\n",
        'day,level\n1,"1,5"\n2,\n3,1200\n',
        'day,level\n1,1.5\n2,\n3,"1,200"\n',
        "level\n1,5\n\n1200\n\n\n",
        "day,a;b,level\n1,x,1.5\n2,y,\n3,z,1.2e3\n",
        'note,level\n"two\n\nlines",1.5\n"a ""b""",\n' + "x" * 200_000 + ",1200\n",
        "day,level,\n1,1.5\n2,\n3,1200\n",
        "day,level\n1,1.5,\n2,,\n3,1200,\n",
        "day,level\n1,1.5\n2,\n\ufeffday,level\n3,1200\n",
        "# day level\n1 1.5\n2 nan\n3 1200\n",
        "day|level\n1|１．５\n2|\\N\n3|1200\n",
        "```csv\nday,level\n1,1.5\n2,\n3,1200\n```\n",
        "level,b\n1.5,7\n,\n1200,3\n",
        "id,level\n#1,1.5\n#2,#N/A\n#3,1200\n",
        "place,level\nHill,1.5\nDale,\nAll Saints,1200\n",
        "kind,level\ntotal,1.5\nnet,\ntotal,1200\n",
        "day,level,weather\n1,1.5,bad\n2,,good\n3,1200,average\n",
    ],
    ids=lambda text: text[:40],
)
def test_a_table_as_people_save_it(text, recwarn):
    assert steps(text) == [1.5, None, 1200]
    assert not recwarn


@pytest.mark.parametrize(
    "text",
    [
        "# made by savetxt\n1 1.5\n2 -2\n",
        "Levels\n\n1;1,5\n2;−2\n",
        "2024-03-01 10:00,1.5\nx y,-2\n",
    ],
)
def test_a_table_without_headings(text):
    assert steps(text, "2") == [1.5, -2]


def test_several_summaries_under_a_column_of_names():
    with pytest.warns(UserWarning, match="line [45]: .* not a step") as caught:
        assert steps("site,level\nHill,1\nDale,5\nTotal,6\nMean,3\n") == [1, 5]
    assert len(caught) == 2


@pytest.mark.parametrize(
    ("heading", "row", "field"),
    [("w,t\n", "{},x\n", "w"), ("w\n", "{}\n", "w"), ("", "{}\tx\n", "1")],
)
def test_no_symbol_is_taken_for_a_heading_or_a_comment(heading, row, field):
    symbols = ["a", "#", "w", "##ing", "# x", "%", "Total"]
    text = heading + "".join(map(row.format, symbols))
    assert Table(io.BytesIO(text.encode()), Notation(), [field], "utf-8").steps == symbols


def test_what_settles_a_doubtful_number():
    text = 'day,level\n1,"1,100"\n2,"5,200"\n'
    assert (steps(text, decimal="."), steps(text, decimal=",")) == ([1100, 5200], [1.1, 5.2])
    assert steps("a;level\n0,5;1.100\n1,5;950\n") == [1100, 950]
    assert steps("day;level\n1;1.125\n2;5.250\n") == [1.125, 5.25]
    assert steps("level,LEVEL\n1,2\n", "LEVEL") == [2]


@pytest.mark.parametrize("missing", ["-999", "-999.00", "-9.99e2"])
def test_fill_values_compare_as_numbers(missing):
    assert steps("level\n1\n-999.0\n-999\nx\n", missing=(missing, "x")) == [1, None, None, None]
    assert steps("a;level\n1;0,5\n2;-999,0\n", missing=(missing,)) == [0.5, None]
    assert math.isnan(Notation(True, missing=(missing,)).sequence("1,2 -999.0,3")[1][0])
    assert notation_for([1, 2], missing=[missing]).sequence("1 2.0 -999.0") == [1, 2, None]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("day,level\n1,1\n2,5\nTotal,6\n", 4),
        ("level,day\n1,1\n5,2\n6,Grand total:\n", 4),
        ("site,level\nHill,1\nDale,5\n合计,6\n", 4),
        ("day,level\n1,1\nSubtotal,1\n2,5\n", 3),
        ("day,level\n1,1\n2,5\n2024 total,6\n", 4),
        ("day,level\n,mm\n1,1\n2,5\n", 2),
        ("day,level,b\n,,mm\n1,1,3\n2,5,4\n", 2),
    ],
)
def test_totals_and_units_are_not_steps(text, line):
    with pytest.warns(UserWarning, match=f"line {line}: .* not a step"):
        assert steps(text) == [1, 5]


def test_csv_output_keeps_each_state_beside_its_row(hmm):
    HMM(hmm.start, hmm.transitions, hmm.emissions, states=["low, dry", 'hi"gh']).save("m.json")
    text = 'A title\nday,flow,state\n1,0.1,"two\nlines"\n\n2,,"a, b"\n3,5.0,\nTotal,5.1,\n'
    result = invoke(
        ["decode", "m.json", "--field", "flow", "--format", "csv", "--confidence"], text
    )
    headings, *rows, total = csv.reader(io.StringIO(result.stdout))
    assert headings == ["day", "flow", "state", "decoded_state", "probability"]
    series = [0.1, None, 5.0]
    ids = hmm.decode(series).ids
    assert [row[:3] for row in rows] == [
        ["1", "0.1", "two\nlines"],
        ["2", "", "a, b"],
        ["3", "5.0", ""],
    ]
    assert [row[3] for row in rows] == [["low, dry", 'hi"gh'][each] for each in ids]
    assert [float(row[4]) for row in rows] == pytest.approx(
        hmm.posterior(series)[range(3), ids], 1e-5
    )
    assert total == ["Total", "5.1", "", "", ""]
    assert "Warning: <stdin>, line 8" in result.stderr


def test_csv_output_of_several_tables_in_their_own_style(hmm):
    first, second = write(Path("a"), "d;flow\n1;0,1\n"), write(Path("b"), "d;flow\n2;5,1\n")
    command = ["decode", "m.json", "--field", "flow", "--format", "csv", first]
    assert run(*command, second) == "d;flow;state\n1;0,1;low\n2;5,1;high\n"
    assert run(*command, "--probability").splitlines()[1].startswith("1;0,1;low;0,99")
    assert "other columns" in refusal(*command, write(Path("c"), "flow\n1\n"))
    assert "--field" in refusal("decode", "m.json", "--format", "csv", first, status=2)


def test_an_impossible_row_is_named_by_its_line():
    HMM([1, 0], [[1, 0], [0, 1]], [[1, 0], [0, 1]]).save("stuck.json")
    message = refusal("decode", "stuck.json", "--field", "x", input="d,x\n1,0\n\n2,1.0\n")
    assert "line 4: the sequence is impossible" in message
    text = "day,felt\n1,cold\n2,cold\n3,COLD\n4,cold\n"
    assert "line 4: " in refusal("decode", FEVER, "--field", "felt", input=text)
