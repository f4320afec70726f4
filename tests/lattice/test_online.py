from itertools import pairwise

import numpy as np
import pytest

from tests import naive
from tests.lattice.problems import chain_of, problem, ragged
from yinma import ImpossibleSequenceError, YinmaError, lattice
from yinma.lattice import Computed, OnlineViterbi


def n_certain(table, transitions, start):
    """How many steps the best paths into all live states agree on."""
    ends = np.where(np.eye(len(start)), 0, -np.inf)
    best = [naive.viterbi(table, transitions, start, end) for end in ends]
    live = np.array([path for path, score in best if score > -np.inf])
    return int(np.cumprod((live == live[0]).all(axis=0)).sum())


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("stickiness", [0, 6])
def test_each_state_comes_out_as_soon_as_it_is_certain(form, stickiness, any_blocks):
    for seed in range(12):
        table, transitions, start, end = problem(seed, 40, 1 + seed % 4, ties=seed % 3 == 0)
        transitions += stickiness * np.eye(len(start))
        table[::7, 1:] = -np.inf if seed % 5 == 0 else 0
        stream, states = OnlineViterbi(chain_of(form, transitions, start, end)), []
        for begin, stop in pairwise(ragged(seed, 40) if seed % 2 else range(41)):
            states += stream.push(Computed.of(table[begin:stop])).tolist()
            assert len(states) == (n_certain(table[:stop], transitions, start) if stop else 0)
        assert states + stream.finish().tolist() == naive.viterbi(table, transitions, start, end)[0]


def test_memory_follows_the_undecided_stretch():
    table, *model = problem(0, 50_000, 3)
    stream = OnlineViterbi(chain_of("dense", *model))
    for begin in range(0, len(table), 50):
        stream.push(Computed.of(table[begin : begin + 50]))
    assert len(stream._predecessors) < 1000


def test_an_impossible_push_changes_nothing(any_blocks):
    table, *model = problem(0, 20, 3)
    chain, bad = chain_of("dense", *model), table[8:].copy()
    bad[7] = -np.inf
    stream = OnlineViterbi(chain)
    first = stream.push(Computed.of(table[:8]))
    with pytest.raises(ImpossibleSequenceError, match="step 15"):
        stream.push(Computed.of(bad))
    states = [*first, *stream.push(Computed.of(table[8:])), *stream.finish()]
    assert states == lattice.decode(chain, Computed.of(table))[0].states
    with pytest.raises(YinmaError, match="finished"):
        stream.finish()


def test_moves_may_vary_by_step(any_blocks):
    table, moves, *ends = problem(0, 40, 3, "varying")
    table[11] = -1e20
    chain = chain_of("varying", moves, *ends)
    own, given, states, others = OnlineViterbi(chain), OnlineViterbi(chain), [], []
    for begin, stop in pairwise(ragged(0, 40)):
        scores, these = Computed.of(table[begin:stop]), chain.transitions(begin, stop)
        states += own.push(scores).tolist()
        piece = lattice.Chain.varying(ends[0], lambda a, b, these=these: these[a:b])
        others += given.push(scores, piece).tolist()
    table[11] = 0
    expected = naive.viterbi(table, moves, *ends)[0]
    assert [*states, *own.finish()] == [*others, *given.finish()] == expected


@pytest.mark.parametrize("size", [1, 3, 40])
@pytest.mark.parametrize("favoured", ["unreachable", "dies-later", "cannot-end"])
def test_a_left_to_right_stream_survives_a_huge_score(favoured, size):
    """The outlier's best state is not on the best path, whose states all score it alike."""
    moves = np.where(np.eye(5) + np.eye(5, k=1), -1.0, -np.inf)
    moves[3, 4], moves[0, 4] = -np.inf, -np.inf if favoured == "unreachable" else -1
    start, end = np.array([0, *[-np.inf] * 4]), np.zeros(5)
    truth = np.arange(4).repeat(10)
    table = np.where(np.arange(5) == truth[:, None], 0.0, -5)
    table[5], table[14] = [-1e40] * 4 + [-1e39], [-1e22] * 4 + [-1e21]
    if favoured == "dies-later":
        table[33, 4] = -np.inf
    if favoured == "cannot-end":
        end[4] = -np.inf
    chain = chain_of("dense", moves, start, end)
    stream = OnlineViterbi(chain)
    pushed = [stream.push(Computed.of(table[at : at + size])) for at in range(0, 40, size)]
    assert np.concatenate([*pushed, stream.finish()]).tolist() == truth.tolist()
    assert lattice.decode(chain, Computed.of(table))[0].states == truth.tolist()
    if favoured == "unreachable":
        assert lattice.posteriors(chain, Computed.of(table)).max(axis=1).min() > 0.98


def test_a_state_that_is_always_far_off_delays_nothing():
    table, *model = problem(0, 500, 3)
    table[:, 2] = -1e12
    stream, states = OnlineViterbi(chain_of("dense", *model)), []
    for step in range(500):
        states += stream.push(Computed.of(table[step : step + 1])).tolist()
    assert len(states) > 480 and len(stream._held) < 20
    assert states + stream.finish().tolist() == naive.viterbi(table, *model)[0]
