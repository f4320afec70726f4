import numpy as np
import pytest

from tests.hmm.models import START, TRANSITIONS
from yinma import HMM, Gaussian

HMM_OF_LEVELS = HMM(START, TRANSITIONS, Gaussian([0, 10], [1, 2]), states="ab")
STATES = list("ababbaab")


@pytest.mark.parametrize("wild", [1e7, 1e12, -1e20, 9.97e36, 1e140])
def test_a_wild_value_does_not_spoil_the_steps_after_it(wild):
    hmm, obs = HMM_OF_LEVELS, [0, wild, 0, 10, 10, 0, 0, 10]
    path = hmm.decode(obs)
    assert path.states == STATES
    assert path.log_prob == pytest.approx(-((wild - 10) ** 2) / 4)
    assert hmm.decode(obs, known=[None, "a", *[None] * 6]).states[2:] == STATES[2:]
    assert hmm.decode_many([[0, 10], obs, []]) == [hmm.decode([0, 10]), path, hmm.decode([])]
    assert hmm.explain(obs).path == path
    best, second = hmm.nbest(obs, 2)
    assert best == path
    assert np.count_nonzero(second.ids != path.ids) == 1
    stream = hmm.stream()
    assert stream.push(obs[:3]) + stream.push([]) + stream.push(obs[3:]) + stream.finish() == STATES


def test_an_outlier_that_only_an_unreachable_state_explains():
    moves = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]
    hmm = HMM([1, 0, 0], moves, Gaussian([0, 10, 20], [1, 1, 2]))
    data, expected = [0, 1e12, 10, 10, 20, 20], [0, 1, 1, 1, 2, 2]
    assert hmm.decode(data).states == hmm.explain(data).path.states == expected
    assert hmm.nbest(data, 3)[0].states == expected
    assert hmm.posterior(data).argmax(axis=1).tolist() == expected
