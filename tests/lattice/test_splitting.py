import numpy as np
import pytest

from tests import naive
from tests.lattice.problems import chain_of, problem
from yinma import lattice
from yinma.lattice import Computed, splitting
from yinma.lattice import batching as chunks


@pytest.fixture
def joins(monkeypatch):
    """Whether the parts of each block joined up: for the score, then forward and back."""
    outcomes, agree = [], splitting._agree
    monkeypatch.setattr(chunks, "MAX_BLOCK_STEPS", 2051)

    def record(found, guesses):
        if len(guesses):
            outcomes.append(agree(found, guesses))
        return agree(found, guesses)

    monkeypatch.setattr(splitting, "_agree", record)
    return outcomes


def check(table, *model):
    """The sequence comes second in its batch, so that it does not begin at step 0."""
    chain, scores = chain_of("dense", *model), Computed.of(np.vstack([table[:3], table]))
    offsets = np.array([0, 3, 3 + len(table)])
    total, _, smoothed, _ = naive.forward_backward(table, *model)
    assert lattice.log_likelihoods(chain, scores, offsets)[1] == pytest.approx(total, rel=1e-12)
    np.testing.assert_allclose(lattice.posteriors(chain, scores, offsets)[3:], smoothed, atol=1e-8)


@pytest.mark.parametrize("n_states", [1, 3, 17])
@pytest.mark.parametrize("n_steps", [4102, 4500])
def test_parts_give_the_sums_of_the_whole(n_states, n_steps, joins):
    table, transitions, start, end = problem(0, n_steps, n_states)
    start[1:] = -np.inf
    check(table, transitions, start, end)
    assert joins == [True] * 6


def test_a_chain_that_remembers_is_not_split_again(joins):
    table, transitions, *ends = problem(0, 7000, 3)
    table[2051:] *= 0.01
    check(table * 5, transitions + 9 * np.eye(3), *ends)
    assert joins == [True, False, True, False, True]


def test_parts_that_join_only_going_forward_are_given_up(joins):
    table, _, *ends = problem(0, 2050, 3)
    table[512:700] = 0  # no evidence just after a join
    check(table * 5, 9 * np.eye(3), *ends)
    assert joins == [True, True, False]


@pytest.mark.parametrize("spread", [30, 1000])
def test_extreme_scores(spread, joins):
    check(problem(1, 2050, 3, spread=spread)[0], *problem(2, 1, 3, spread=3)[1:])
    assert joins


def test_a_chain_with_an_impossible_move_is_not_split(joins):
    table, transitions, *ends = problem(0, 3000, 3)
    transitions[0, 1] = -np.inf
    check(table, transitions, *ends)
    assert joins == []


@pytest.mark.parametrize("step", [0, 500, 2999])
def test_an_impossible_step_is_not_lost_between_parts(step):
    table, *model = problem(0, 3000, 3)
    table[step] = -np.inf
    assert lattice.log_likelihoods(chain_of("dense", *model), Computed.of(table))[0] == -np.inf
