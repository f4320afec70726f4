import pytest

from yinma.lattice import batching as chunks


@pytest.fixture(params=[5, 2**16], ids=["tiny-blocks", "one-block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(chunks, "MAX_BLOCK_STEPS", request.param)
