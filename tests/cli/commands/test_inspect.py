import json
from pathlib import Path

from tests.command import run
from tests.samples import FEVER
from yinma.bundled import BUNDLED


def test_inspect():
    bundled = [json.loads(line) for line in run("inspect", "--format", "json").splitlines()]
    assert {(each["kind"], each["model"]) for each in bundled} == {
        (kind, name) for kind, names in BUNDLED.items() for name in names
    }
    assert run("inspect", "zh").count("\nlicence ") == 2
    assert "healthy, fever" in run("inspect", FEVER, "--plot", "states.svg")
    assert "healthy" in Path("states.svg").read_text(encoding="utf-8")
