import numpy as np
import pytest

from tests import naive
from tests.lattice.problems import problem
from yinma import ImpossibleSequenceError
from yinma.lattice import Chain, Computed, decode_in_pieces


def decoded(table, transitions, start, end, cuts):
    pieces = map(Computed.of, np.split(table, cuts))
    return np.concatenate(list(decode_in_pieces(Chain.dense(start, transitions, end), pieces)))


@pytest.mark.parametrize("stickiness", [0, 4, 50])
@pytest.mark.parametrize("n_states", [1, 2, 5, 30])
@pytest.mark.parametrize("seed", range(3))
def test_any_cuts_give_the_best_path(seed, n_states, stickiness):
    table, transitions, start, end = problem(seed, 200, n_states)
    table[60:140] = 0
    transitions = transitions + stickiness * np.eye(n_states)
    cuts = np.sort(np.random.default_rng(seed).integers(201, size=30))
    expected, _ = naive.viterbi(table, transitions, start, end)
    assert decoded(table, transitions, start, end, cuts).tolist() == expected


def test_an_impossible_step_counts_from_the_start():
    table, transitions, start, end = problem(0, 20, 2)
    with pytest.raises(ImpossibleSequenceError, match="may end after step 19"):
        decoded(table, transitions, start, end - np.inf, [5, 10])
    table[13] = -np.inf
    with pytest.raises(ImpossibleSequenceError, match="reaches step 13"):
        decoded(table, transitions, start, end, [5, 10])
