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
