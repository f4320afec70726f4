from pathlib import Path

import numpy as np
import pytest

import yinma
from tests.command import invoke, records, refusal, run, scores
from tests.samples import write


def test_baum_welch_on_symbols_and_on_numbers():
    lines = "a b a b a b a b\n\nb a b a b a\n"
    run("train", "hmm", "-", "--states", 2, "-o", "m", input=lines)
    assert run("decode", "m", "-t", "a b a") in ("0 1 0\n", "1 0 1\n")
    run("train", "hmm", "-", "--initial", "m", "--characters", "-o", "n", input="abab\n")

    numbers = write(Path("numbers.txt"), "0 0.1 -0.1 0.0 5.0 5.1 4.9 5 " * 5)
    assert "--family gaussian" in refusal("train", "hmm", numbers, "--states", 2, "-o", "m")
    run("train", "hmm", numbers, "--states", 2, "--family", "gaussian", "-o", "m")
    assert yinma.load("m").emissions.means.ravel() == pytest.approx([0, 5], abs=1e-3)
    assert scores("hmm", "m", write(Path("gold"), "0.2/0 4.8/1\n"))["accuracy"] == 1


GAUSSIAN = ["train", "hmm", "-", "--states", 2, "--family", "gaussian", "-o", "m"]


def levels():
    noise = np.random.default_rng(0).normal(size=400)
    return (10 + 5 * (np.arange(400) // 50 % 2) + noise).round(2).tolist()


@pytest.mark.parametrize(
    ("layout", "options", "place"),
    [
        (lambda values: "Title\nlevel\n" + "\n".join(values), ["--field", "level"], "line 103"),
        (lambda values: "\n" + " ".join(values), [], "line 2, step 101"),
    ],
)
def test_an_outlier_is_named_by_its_line(layout, options, place):
    values = list(map(str, levels()))
    values[100] = "1e6"
    first, second = invoke([*GAUSSIAN, *options], layout(values)).stderr.splitlines()
    assert f"{place}: 1000000.0 lies far" in first
    assert "--outliers keep" in second
    assert yinma.load("m").emissions.means.ravel() == pytest.approx([10, 15], abs=0.3)
    assert invoke([*GAUSSIAN, *options, "--outliers", "keep"], layout(values)).exit_code == 0
    assert yinma.load("m").emissions.means.max() == pytest.approx(1e6)


def test_the_least_variance():
    assert invoke([*GAUSSIAN, "--min-variance", 4], " ".join(map(str, levels()))).exit_code == 0
    assert yinma.load("m").emissions.variances.ravel() == pytest.approx([4, 4])


def test_a_fill_value_is_no_regime():
    text = "rain\n" + "0.2\n0.3\n-999.0\n0.1\n6.0\n-999.0\n7.5\n6.6\n" * 5
    run(*GAUSSIAN, "--field", "rain", "--missing", -999, input=text)
    assert yinma.load("m").emissions.means.ravel() == pytest.approx([0.2, 6.7], abs=0.01)


@pytest.mark.parametrize("spell", [lambda x: f"{x * 1e4:.0f}", lambda x: str(x).replace(".", ",")])
def test_measurements_are_not_taken_for_symbols(spell):
    text = "1 2\n" + " ".join(map(spell, levels()))
    assert "--family gaussian" in refusal("train", "hmm", "-", "--states", 2, "-o", "m", input=text)


def test_a_wrong_family_lists_the_right_ones():
    message = refusal("train", "hmm", "-", "--states", 2, "--family", "?", "-o", "m", status=2)
    assert "gaussian" in message and "multinomial" in message


def herd(change=lambda cells: cells):
    """A table of two animals whose rows take turns. Row n stands on line n + 2."""
    rng = np.random.default_rng(0)
    is_active = np.arange(240) // 24 % 2
    rows = [
        [["elk-9", "Max"][n % 2], f"{rng.gamma(9, 0.1 + active):.3f}", f"{rng.normal():.2f}", state]
        for n, active in enumerate(is_active)
        for state in [["rest", "walk"][active]]
    ]
    return "ID,Step,Heat,Seen\n" + "".join(",".join(row) + "\n" for row in change(rows))


TRACKS = ["train", "hmm", "-", "--by", "id", "--field", "step", "--family", "gamma", "-o", "m"]


def test_a_long_table_with_a_covariate():
    summary = run(*TRACKS, "--states", 2, "--covariate", "heat", "--summary", input=herd())
    model = yinma.load("m")
    assert "AIC" in summary
    assert (model.columns, model.covariates) == (("Step",), ("Heat",))
    rows = run("decode", "m", "--by", "ID", "--format", "csv", input=herd()).splitlines()
    assert [row.rpartition(",")[0] for row in rows] == herd().splitlines()
    assert {row.split(",", 3)[3] for row in rows[1:]} == {"rest,0", "walk,1"}
    bed = run("decode", "m", "--by", "ID", "--format", "bed", "--bin-size", 200, input=herd())
    assert bed.splitlines()[9:11] == ["elk-9\t21600\t24000\t1", "Max\t0\t2400\t0"]
    found = records(run("decode", "m", "--by", "ID", "--confidence", input=herd()))
    assert [(each["sequence"], len(each["states"])) for each in found] == [
        ("elk-9", 120),
        ("Max", 120),
    ]
    run("train", "hmm", "-", "--by", "id", "--initial", "m", "-o", "n", input=herd())
    assert yinma.load("n").covariates == ("Heat",)


def with_cell(row, column, text):
    def change(rows):
        rows[row][column] = text
        return rows

    return herd(change)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (with_cell(7, 0, ""), ["--states", 2], "line 9: this row has no 'id'"),
        (with_cell(7, 1, "-1"), ["--states", 2], "line 9: "),
        (with_cell(7, 2, ""), ["--states", 2, "--covariate", "heat"], "line 9: column 'Heat'"),
        (with_cell(7, 3, ""), ["--labels", "seen"], "line 9: this row has no 'seen'"),
        (herd(), ["--states", 2, "--covariate", "heta"], "Did you mean 'Heat'?"),
        (herd(), ["--states", 2, "--covariate", "step"], "both observed and a covariate"),
    ],
    ids=range(6),
)
def test_a_bad_cell_is_named_by_its_line(text, options, message):
    assert message in refusal(*TRACKS, *options, input=text)


def test_some_states_may_be_known():
    text = herd(lambda rows: [[*row[:3], row[3] * (n % 10 == 0)] for n, row in enumerate(rows)])
    run(*TRACKS, "--labels", "seen", "--states", 2, input=text)
    assert run("decode", "m", "--by", "id", input=text).split()[24:26] == ["rest", "walk"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lags", 1], "--lags is for --family regression"),
        (["--family", "poisson"], "one for each --field"),
        (["--input", "fasta"], "Leave out --input"),
    ],
)
def test_options_that_disagree(options, message):
    assert message in refusal(*TRACKS, "--states", 2, *options, input=herd(), status=2)


def test_lines_take_lags_and_a_family_for_each_column():
    line = " ".join(map(str, levels()))
    run("train", "hmm", "-", "--states", 2, "--lags", 2, "--restarts", 1, "-o", "m", input=line)
    assert yinma.load("m").emissions.lag_coefficients.shape == (2, 2)
    line = " ".join(f"{value},{n % 3}" for n, value in enumerate(levels()))
    run(*GAUSSIAN, "--family", "poisson", "--restarts", 1, input=line)
    assert yinma.load("m").emissions.parts[1].rates.ravel() == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize("options", [[], ["--durations", "poisson"]])
def test_fasta_trains_and_decodes(options):
    rng = np.random.default_rng(0)
    bases = "".join("".join(rng.choice(list(pair), 20)) for pair in ["at", "CG"] * 6) + "NN"
    genome = write(Path("genome.fa"), f">x\n{bases[:100]}\n{bases[100:]}\n")
    run("train", "hmm", genome, "--states", 2, "--restarts", 3, *options, "-o", "m")
    model = yinma.load("m")
    assert model.symbols == ("A", "C", "G", "T")
    segments = model.decode([*bases[:-2].upper(), None, None]).segments()
    assert [start for _, start, _ in segments][:12] == list(range(0, 240, 20))
    expected = "".join(f"x\t{start}\t{end}\t{state}\n" for state, start, end in segments)
    assert run("decode", "m", genome) == expected
