import pytest

from yinma.lattice import batching


@pytest.fixture(params=[5, 2**16], ids=["tiny-blocks", "one-block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(batching, "MAX_BLOCK_STEPS", request.param)
