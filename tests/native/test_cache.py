import pytest
from numba.core import config

from yinma.errors import YinmaError
from yinma.native import cache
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
    monkeypatch.setattr(cache, "_sources", lambda module: b"edited")
    assert [run(2), run(2)] == [False, True]


def test_a_damaged_file_is_compiled_again(run, tmp_path):
    run(2)
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(path.read_bytes()[:-100])
    assert [run(2), run(2)] == [False, True]


def test_a_full_disk_costs_only_the_compiling(run, monkeypatch):
    def refuse(path):
        raise YinmaError("no space left")

    monkeypatch.setattr(cache, "atomic_write", refuse)
    assert [run(2), run(2)] == [False, False]


@pytest.mark.parametrize(
    ("edited", "is_stale"),
    [("yinma.native.simd", True), ("yinma.arrays", True), ("yinma.cli.options", False)],
)
def test_only_modules_that_a_kernel_can_see_make_it_stale(edited, is_stale, monkeypatch):
    read, digest = cache._source, cache._sources.__wrapped__
    before = digest("yinma.lattice.nbest")
    monkeypatch.setattr(
        cache, "_source", lambda name: (read(name)[0] + b"#" * (name == edited), read(name)[1])
    )
    assert (digest("yinma.lattice.nbest") != before) == is_stale
