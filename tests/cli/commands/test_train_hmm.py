from pathlib import Path

import pytest

import yinma
from tests.command import refusal, run, scores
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
