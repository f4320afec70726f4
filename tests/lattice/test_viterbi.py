import os
import pickle
import platform
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from tests import naive
from tests.lattice.problems import FORMS, SIZES, chain_of, problem, ragged
from yinma import ImpossibleSequenceError, YinmaError, lattice
from yinma.lattice import Chain, Computed, Lookup
from yinma.native.levels import features_of


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ties", [False, True])
def test_best_and_n_best_paths_match_enumeration(form, ties, any_blocks):
    n_impossible = 0
    for seed in range(60):
        n_states = 1 + seed % 5
        table, *model = problem(
            seed, 1 + seed % (9 - n_states), n_states, form, ties=ties, zeros=0.2
        )
        chain, scores = chain_of(form, *model), Computed.of(table)
        expected = naive.all_paths(table, *model)
        if not expected:
            n_impossible += 1
            with pytest.raises(ImpossibleSequenceError):
                lattice.decode(chain, scores)
            continue
        best = lattice.decode(chain, scores)[0]
        assert (best.states, best.log_prob) == expected[0]
        every = lattice.nbest(chain, scores, len(expected) + 5)
        assert every[0] == best
        assert [path.log_prob for path in every] == pytest.approx([s for _, s in expected])
        assert {tuple(path.states): path.log_prob for path in every} == pytest.approx(
            {tuple(path): score for path, score in expected}
        )
        assert lattice.nbest(chain, scores, 3) == every[:3]
    assert 0 < n_impossible < 40


@pytest.mark.parametrize("n_states", SIZES)
@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("ties", [False, True])
def test_batches_match_the_naive_recursion(n_states, form, ties, any_blocks):
    table, *model = problem(1, 9, n_states, ties=ties, zeros=0.2 if n_states > 4 else 0)
    rows, offsets = np.random.default_rng(2).integers(9, size=80), ragged(3, 80)
    for scores, threads in ((Lookup(table, rows), 1), (Computed.of(table[rows]), 3)):
        paths = lattice.decode(chain_of(form, *model), scores, offsets, threads=threads)
        for path, (begin, end) in zip(paths, pairwise(offsets), strict=True):
            expected = naive.viterbi(table[rows[begin:end]], *model) if begin < end else ([], 0)
            assert (path.states, path.log_prob) == expected


@pytest.mark.parametrize("n_states", SIZES)
@pytest.mark.parametrize("form", FORMS)
def test_state_0_wins_when_all_paths_tie(n_states, form):
    table, *model = problem(0, 6, n_states, form, spread=0)
    assert lattice.decode(chain_of(form, *model), Computed.of(table))[0].states == [0] * 6


def test_a_long_sequence_matches_the_naive_recursion():
    table, *model = problem(0, 150_000, 3)
    path = lattice.decode(chain_of("dense", *model), Computed.of(table))[0]
    assert (path.states, path.log_prob) == naive.viterbi(table, *model)


@pytest.mark.parametrize("stickiness", [0, 8, 1000], ids=["merging", "slow", "never-merging"])
@pytest.mark.parametrize("ties", [False, True])
def test_lazy_backpointers_match_the_naive_recursion(stickiness, ties, any_blocks):
    table, transitions, *ends = problem(5, 1300, 45, ties=ties, zeros=0.0 if stickiness else 0.3)
    transitions += stickiness * np.eye(45)
    path = lattice.decode(chain_of("dense", transitions, *ends), Computed.of(table))[0]
    assert (path.states, path.log_prob) == naive.viterbi(table, transitions, *ends)


@pytest.mark.parametrize("n_states", [45, 300])
def test_a_mostly_impossible_matrix_goes_by_its_edges_if_large(n_states):
    table, transitions, *ends = problem(0, 40, n_states)
    transitions[~(np.eye(n_states) + np.eye(n_states, k=1)).astype(bool)] = -np.inf
    chain = chain_of("dense", transitions, *ends)
    assert chain.prefers_panels == (n_states == 45)
    path = lattice.decode(chain, Computed.of(table))[0]
    assert (path.states, path.log_prob) == naive.viterbi(table, transitions, *ends)


def test_state_numbers_do_not_wrap():
    states = np.arange(70_000)
    log_start = np.where(states == 65_534, 0, -np.inf)
    chain = Chain.sparse(log_start, states[:-1], states[1:], np.zeros(69_999))
    path = lattice.decode(chain, Lookup(np.zeros((1, 70_000)), np.zeros(4, int)))[0]
    assert path.states == [65_534, 65_535, 65_536, 65_537]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dead", [0, 4, 5, 11, 12])
def test_the_error_names_the_first_step_that_no_path_reaches(form, dead, any_blocks):
    table, transitions, start, end = problem(0, 12, 3, form)
    if dead == 12:
        end[:] = -np.inf
    elif "varying" in form and dead:
        transitions[dead - 1] = -np.inf
    else:
        table[dead] = -np.inf
    for call in (lattice.decode, lattice.posteriors, lattice.viterbi_table):
        with pytest.raises(ImpossibleSequenceError) as caught:
            call(chain_of(form, transitions, start, end), Computed.of(table))
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.step, error.sequence, error.at_end) == (dead, None, dead == 12)


@pytest.mark.parametrize("call", [lattice.decode, lattice.posteriors])
def test_the_error_names_the_first_impossible_sequence(call, any_blocks):
    table, *model = problem(0, 12, 2)
    table[[7, 10]] = -np.inf
    with pytest.raises(ImpossibleSequenceError, match=r"sequence 2 .* step 1 "):
        call(chain_of("dense", *model), Computed.of(table), np.array([0, 6, 6, 9, 12]), threads=2)


def test_the_trellis_holds_the_best_score_into_each_state(any_blocks):
    table, transitions, start, end = problem(4, 8, 3, zeros=0.15)
    cells = lattice.viterbi_table(chain_of("dense", transitions, start, end), Computed.of(table))
    for step, state in np.ndindex(8, 3):
        only = np.where(np.arange(3) == state, 0, -np.inf)
        path, score = naive.viterbi(table[: step + 1], transitions, start, only)
        assert cells.log_scores[step, state] == score
        assert cells.predecessors[step, state] == (path[-2] if step and score > -np.inf else -1)


def test_a_table_past_the_limit_is_refused_at_once():
    chain = Chain.dense(np.zeros(256), np.zeros((256, 256)))
    with pytest.raises(YinmaError, match="over the limit"):
        lattice.viterbi_table(chain, Computed(lambda *_: pytest.fail("began to work"), 10**8))


def test_paths_index_like_a_list():
    paths = lattice.Paths(np.array([0, 1, 1]), np.array([0, 2, 3]), np.array([-1.0, -2.0]), "ab")
    assert [path.states for path in paths] == [["a", "b"], ["b"]]
    assert paths[-1] == paths[1:][0]
    assert repr(paths[0]) == "Path(states=['a', 'b'], log_prob=-1)"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 features")
@pytest.mark.parametrize("level", ["x86-64", "x86-64-v3"])
def test_processors_with_narrower_vectors(level, tmp_path):
    tests = [
        "tests/lattice/test_viterbi.py::test_batches_match_the_naive_recursion",
        "tests/lattice/test_inference.py::test_batches_match_the_naive_recursion",
    ]
    chosen = "one-block and (-3] or -45] or -100])"
    narrow = {"NUMBA_CPU_FEATURES": features_of(level)}
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            *tests,
            "-k",
            chosen,
        ],
        env=os.environ | narrow,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
