import pytest

from yinma.native import fingerprint


@pytest.mark.parametrize(
    ("edited", "is_stale"),
    [("yinma.native.simd", True), ("yinma.arrays", True), ("yinma.cli.options", False)],
)
def test_only_modules_that_a_kernel_can_see_make_it_stale(edited, is_stale, monkeypatch):
    read, digest = fingerprint._source, fingerprint.fingerprint.__wrapped__
    before = digest("yinma.lattice.nbest")
    monkeypatch.setattr(
        fingerprint,
        "_source",
        lambda name: (read(name)[0] + b"#" * (name == edited), read(name)[1]),
    )
    assert (digest("yinma.lattice.nbest") != before) == is_stale
