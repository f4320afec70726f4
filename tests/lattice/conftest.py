import pytest

from yinma.lattice import batching, small


@pytest.fixture
def no_shortcut(monkeypatch):
    """Small batches take the same way as large ones."""
    monkeypatch.setattr(small, "_MOST_CELLS", 0)


@pytest.fixture(params=["tiny-blocks", "one-block", "one-call"])
def any_blocks(request, monkeypatch):
    if request.param != "one-call":
        request.getfixturevalue("no_shortcut")
    if request.param == "tiny-blocks":
        monkeypatch.setattr(batching, "MAX_BLOCK_STEPS", 5)
