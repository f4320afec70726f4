import re
from pathlib import Path

import pytest
from numba.core import config

from yinma.errors import YinmaError
from yinma.native import compat
from yinma.native.jit import kernel


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a kernel as a new process would, and say whether it came from the cache."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def run(factor):
        multiply = kernel(lambda number: factor * number)
        assert multiply(7) == 7 * factor
        return bool(multiply.stats.cache_hits)

    return run


def test_each_variant_has_its_own_file(run, tmp_path):
    assert [run(2), run(3), run(2), run(3)] == [False, False, True, True]
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_change_to_a_source_makes_it_stale(run, monkeypatch):
    run(2)
    monkeypatch.setattr(compat, "fingerprint", lambda module: b"edited")
    assert [run(2), run(2)] == [False, True]


def test_a_damaged_file_is_compiled_again(run, tmp_path):
    run(2)
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(path.read_bytes()[:-100])
    assert [run(2), run(2)] == [False, True]


def test_a_full_disk_costs_only_the_compiling(run, monkeypatch):
    def refuse(path):
        raise YinmaError("no space left")

    monkeypatch.setattr(compat, "atomic_write", refuse)
    assert [run(2), run(2)] == [False, False]


def test_only_this_file_reaches_inside_numba():
    package = Path(compat.__file__).parents[1]
    imports = re.compile(r"^\s*(?:from|import) ((?:numba|llvmlite)[\w.]*)", re.MULTILINE)
    found = {path: set(imports.findall(path.read_text("utf-8"))) for path in package.rglob("*.py")}
    assert "numba.core" in found.pop(Path(compat.__file__))
    for path, modules in found.items():
        documented = {"numba", "numba.extending", "llvmlite"}
        assert modules <= (documented if path.parent.name == "native" else set()), path
