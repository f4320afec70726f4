import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests import naive
from tests.lattice.problems import chain_of, problem
from yinma import ImpossibleSequenceError, lattice
from yinma.lattice import Computed, Lookup, batching, passes, splitting

PIECE = 2048


@pytest.fixture
def events(monkeypatch, no_shortcut):
    """Cuts short pieces, and lists each repair and how each pass ended."""
    seen, run, repaired = [], splitting.SplitPass.run, splitting.SplitPass._repaired
    monkeypatch.setattr(batching, "MAX_BLOCK_STEPS", PIECE)
    monkeypatch.setattr(splitting, "_LEAST_WORK", 0)

    def record_run(self, threads):
        result = run(self, threads)
        seen.append("given up" if result is None else "joined")
        return result

    def record_repair(self, *arguments):
        seen.append("repair")
        return repaired(self, *arguments)

    monkeypatch.setattr(splitting.SplitPass, "run", record_run)
    monkeypatch.setattr(splitting.SplitPass, "_repaired", record_repair)
    return seen


def occupancy(begin, end, posteriors):
    return np.arange(begin, end) @ posteriors


def check(table, *model, form="dense"):
    """The score, the posteriors and the counts. The sequence does not begin its batch."""
    chain, scores = chain_of(form, *model), Computed.of(np.vstack([table[:1], table]))
    offsets = np.array([0, 1, 1 + len(table)])
    total, _, smoothed, moves = naive.forward_backward(table, *model)
    first = naive.forward_backward(table[:1], *model)
    assert lattice.log_likelihoods(chain, scores, offsets)[1] == pytest.approx(total, rel=1e-12)
    assert_allclose(lattice.posteriors(chain, scores, offsets)[1:], smoothed, atol=1e-7)
    counts = lattice.expectations(chain, scores, offsets, occupancy, threads=3)
    assert counts.log_likelihood == pytest.approx(total + first[0], rel=1e-12)
    expected = moves.sum(axis=0)[model[0] > -np.inf] if form == "sparse" else moves.sum(axis=0)
    assert_allclose(counts.transitions, expected, rtol=1e-7, atol=1e-7)
    assert_allclose(counts.start, smoothed[0] + first[2][0], atol=1e-7)
    assert_allclose(counts.end, smoothed[-1] + first[2][0], atol=1e-7)
    assert_allclose(counts.emissions, occupancy(1, len(table) + 1, smoothed), rtol=1e-7)


@pytest.mark.parametrize("n_states", [2, 3, 45])
@pytest.mark.parametrize("n_steps", [PIECE + 1, 4501])
def test_parts_give_the_sums_of_the_whole(n_states, n_steps, events):
    table, transitions, start, end = problem(0, n_steps, n_states)
    start[1:] = -np.inf
    check(table * 3, transitions, start, end)
    assert events == ["joined"] * 3


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_an_impossible_move_does_not_prevent_it(form, events):
    table, transitions, *ends = problem(0, 4500, 3)
    transitions[0, 1] = -np.inf
    check(table * 3, transitions, *ends, form=form)
    assert events == ["joined"] * 3


@pytest.mark.parametrize(
    ("blank", "for_the_score"),
    [
        (slice(5 * PIECE - 100, 5 * PIECE), ["repair", "joined"]),
        (slice(5 * PIECE, 5 * PIECE + 100), ["joined"]),
        (slice(5 * PIECE + 400, 5 * PIECE + 600), ["repair", "joined"]),
    ],
    ids=["before-a-piece", "after-a-piece", "within-a-piece"],
)
def test_a_join_without_evidence_is_repaired(blank, for_the_score, events):
    table, _, *ends = problem(0, 7 * PIECE, 3)
    table[blank] = 0
    check(table * 9, 5 * np.eye(3), *ends)
    assert events == for_the_score + ["repair", "joined"] * 2


def test_a_chain_that_remembers_is_summed_whole(events):
    table, transitions, *ends = problem(0, 7000, 3)
    check(table * 0.01, np.where(np.eye(3), 9, transitions), *ends)
    assert events == ["given up"] * 3


@pytest.mark.parametrize("spread", [30, 1000])
def test_extreme_scores(spread, events):
    check(problem(1, 2050, 3, spread=spread)[0], *problem(2, 1, 3, spread=3)[1:])
    assert len(events) == 3


def test_a_left_to_right_chain_is_not_split(events):
    table, transitions, *ends = problem(0, 3000, 3)
    transitions[np.tril_indices(3, -1)] = -np.inf
    check(table, transitions, *ends)
    assert events == []


def test_results_do_not_depend_on_the_threads(events):
    table, *model = problem(0, 20, 4)
    scores = Lookup(table * 3, np.random.default_rng(0).integers(20, size=30 * PIECE))
    chain = chain_of("dense", *model)
    one, many = (lattice.expectations(chain, scores, None, occupancy, threads=n) for n in (1, 4))
    for name, value in vars(one).items():
        assert_array_equal(value, getattr(many, name))
    for call in (lattice.log_likelihoods, lattice.posteriors):
        assert_array_equal(call(chain, scores, threads=1), call(chain, scores, threads=4))
    assert events == ["joined"] * 6


@pytest.mark.parametrize("step", [0, 500, 2249, 2250, 4499])
def test_an_impossible_step_is_not_lost_between_parts(step, events):
    table, *model = problem(0, 4500, 3)
    table[step] = -np.inf
    chain, scores = chain_of("dense", *model), Computed.of(table)
    assert lattice.log_likelihoods(chain, scores)[0] == -np.inf
    with pytest.raises(ImpossibleSequenceError, match=f"step {step} "):
        lattice.posteriors(chain, scores)


def test_a_chain_that_is_slow_to_forget_gets_a_longer_warm_up(events):
    rng = np.random.default_rng(0)
    chain = lattice.Chain.dense(np.zeros(2), np.log([[0.99, 0.01], [0.01, 0.99]]))
    scores = lattice.Computed.of(rng.normal(0, 0.01, (400_000, 2)))
    found = lattice.log_likelihoods(chain, scores)
    assert events == ["joined"]
    (chunk,) = batching.chunks(chain, np.array([0, scores.n_steps]))
    assert found == pytest.approx(passes.forward(chain, scores, chunk, keep=False).log_likelihoods)
