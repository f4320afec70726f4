from pathlib import Path

import numpy as np
import pytest

import yinma
from tests.command import invoke, refusal, run, scores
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
