"""The commands that the manual shows with their output give that output."""

import re
import shlex
from pathlib import Path

import pytest

from tests.command import run

ROOT = Path(__file__).parents[2]
PAGE = "".join(
    (ROOT / "docs" / name).read_text("utf-8") for name in ("command-line.md", "genome.md")
)
EXAMPLES = dict(re.findall(r"^\$ yinma (.+)\n((?:[^$`].*\n)+)", PAGE, re.MULTILINE))


def test_every_example_with_output_is_found():
    with_output = re.findall(r"^\$ yinma .*\n(?![$`])", PAGE, re.MULTILINE)
    assert len(EXAMPLES) == len(with_output) >= 5


@pytest.mark.parametrize("command", EXAMPLES)
def test_an_example_holds(command, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert run(*shlex.split(command)).strip() == EXAMPLES[command].strip()
