import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from tests.hmm.models import START, TRANSITIONS
from yinma import HMM
from yinma.hmm.model import parts_of
from yinma.hmm.transitions import stationary


@pytest.mark.parametrize("solve", [stationary.stationary, stationary._by_solving])
@pytest.mark.parametrize(
    ("start", "moves", "end", "shares"),
    [
        (START, TRANSITIONS, None, [4 / 7, 3 / 7]),
        ([1, 0], [[0, 1], [1, 0]], None, [0.5, 0.5]),
        (START, np.eye(2), None, START),
        ([1, 0, 0], [[0.5, 0.1, 0.4], [0, 1, 0], [0, 0, 1]], None, [0, 0.2, 0.8]),
        ([1, 0], [[1 - 1e-9, 1e-9], [3e-9, 1 - 3e-9]], None, [0.75, 0.25]),
        ([1, 0], [[0.5, 0.5], [0, 0]], [0, 1], [2 / 3, 1 / 3]),
    ],
)
def test_stationary(solve, start, moves, end, shares):
    hmm = HMM(start, moves, np.ones((len(start), 1)), end=end)
    assert_allclose(solve(hmm.start, parts_of(hmm).transitions), shares, atol=1e-7)


def test_stationary_of_large_chains():
    n = 1200
    for reach in ([1], [1, 7, 300, 555, 901]):
        sources = np.arange(n).repeat(len(reach))
        targets = (sources + np.tile(reach, n)) % n
        moves = sparse.csr_array((np.full(len(sources), 1 / len(reach)), (sources, targets)))
        assert_allclose(HMM(np.arange(n) == 0, moves, np.ones((n, 1))).stationary(), 1 / n)
