import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from yinma.errors import YinmaError
from yinma.native import cache_files, compat
from yinma.native.jit import kernel
from yinma.native.levels import features_of


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a kernel as a new process would, and say whether it came from the cache."""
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

    monkeypatch.setattr(cache_files, "atomic_write", refuse)
    assert [run(2), run(2)] == [False, False]


def test_a_folder_that_cannot_be_written_to_is_still_read(run, tmp_path, monkeypatch):
    def refuse(**_):
        raise PermissionError

    run(2)
    monkeypatch.setattr(cache_files.tempfile, "TemporaryFile", refuse)
    assert [run(2), run(3), run(3)] == [True, False, False]
    with pytest.raises(YinmaError, match="NUMBA_CACHE_DIR"):
        cache_files.writable_folder()


def test_what_the_first_folder_refuses_goes_to_the_next(run, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache_files, "folders", lambda: [tmp_path / "file/x", tmp_path / "next"])
    assert [run(2), run(2)] == [False, True]


@pytest.mark.skipif(compat.LEVEL not in ("x86-64-v3", "x86-64-v4"), reason="needs AVX2")
def test_processors_of_one_level_share_their_code(tmp_path):
    program = (
        "import numpy; from yinma.hmm.base.multinomial import _sum_of_logs as f;"
        "assert f(numpy.ones(2)) == 0; print(len(f.stats.cache_hits))"
    )

    def output(name, features):
        own = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
        environment = os.environ | own | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", program], env=environment).split()

    assert output("haswell", features_of("x86-64-v3")) == [b"0"]
    assert output("znver2", features_of("x86-64-v3") + ",+sha,+adx") == [b"1"]
    assert output("nehalem", features_of("x86-64-v2")) == [b"0"]


def test_only_this_file_reaches_inside_numba():
    package = Path(compat.__file__).parents[1]
    imports = re.compile(r"^\s*(?:from|import) ((?:numba|llvmlite)[\w.]*)", re.MULTILINE)
    found = {path: set(imports.findall(path.read_text("utf-8"))) for path in package.rglob("*.py")}
    assert "numba.core" in found.pop(Path(compat.__file__))
    for path, modules in found.items():
        documented = {"numba", "numba.extending", "llvmlite"}
        assert modules <= (documented if path.parent.name == "native" else set()), path
