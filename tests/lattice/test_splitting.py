import numpy as np
import pytest

from tests import naive
from tests.lattice.problems import chain_of, problem
from yinma import lattice
from yinma.lattice import Computed, chunks, splitting


@pytest.fixture
def joins(monkeypatch):
    """Whether the parts of each block joined up."""
    outcomes, in_parts = [], splitting._in_parts
    monkeypatch.setattr(chunks, "MAX_BLOCK_STEPS", 2051)

    def record(*arguments):
        found = in_parts(*arguments)
        outcomes.append(found is not None)
        return found

    monkeypatch.setattr(splitting, "_in_parts", record)
    return outcomes


def check(table, *model):
    found = lattice.log_likelihoods(chain_of("dense", *model), Computed.of(table))[0]
    assert found == pytest.approx(naive.forward_backward(table, *model)[0], rel=1e-12)


@pytest.mark.parametrize("n_states", [1, 3, 17])
@pytest.mark.parametrize("n_steps", [4102, 4500])
def test_parts_give_the_likelihood_of_the_whole(n_states, n_steps, joins):
    table, transitions, start, end = problem(0, n_steps, n_states)
    start[1:] = -np.inf
    check(table, transitions, start, end)
    assert joins == [True, True]


def test_a_chain_that_remembers_is_not_split_again(joins):
    table, transitions, *ends = problem(0, 7000, 3)
    table[2051:] *= 0.01
    check(table * 5, transitions + 9 * np.eye(3), *ends)
    assert joins == [True, False]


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
