"""What other forms of transitions cost, and what a second core gains. These have no peer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numba
import numpy as np
from scipy import sparse

import yinma
from benchmarks import hmm_peers as peers
from benchmarks.measure import cores, figure, race, table

N_STEPS = 10_000


def _symbols(n_states: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet(np.ones(peers.N_SYMBOLS), n_states)


def sparse_model(n_states: int, n_edges: int, is_banded: bool = True) -> yinma.HMM:
    """The moves lie on a few diagonals, or anywhere."""
    random = np.random.default_rng(0)
    sources = np.repeat(np.arange(n_states), n_edges)
    offsets = [random.choice(n_states, n_edges, False) for _ in range(1 if is_banded else n_states)]
    targets = (sources + np.resize(offsets, len(sources))) % n_states
    moves = sparse.csr_array(
        (random.dirichlet(np.ones(n_edges), n_states).ravel(), (sources, targets))
    )
    return yinma.HMM(np.full(n_states, 1 / n_states), moves, _symbols(n_states))


def _lasting(n_states: int, longest: int) -> yinma.HMM:
    durations = np.random.default_rng(0).dirichlet(np.ones(longest), n_states)
    others = (1 - np.eye(n_states)) / (n_states - 1)
    return yinma.HMM(
        np.full(n_states, 1 / n_states), others, _symbols(n_states), durations=durations
    )


def _posterior(hmm: yinma.HMM) -> Callable[[], object]:
    data = np.random.default_rng(0).integers(peers.N_SYMBOLS, size=N_STEPS)
    return lambda: hmm.posterior(data)


def _raw(n_states: int, n_matrices: int) -> Callable[[], object]:
    random = np.random.default_rng(0)
    scores = random.normal(size=(N_STEPS, n_states))
    moves = random.normal(size=(n_matrices, n_states, n_states)).squeeze()
    return lambda: yinma.forward_backward(scores, moves)


def transition_forms(_: Path) -> str:
    cases = [
        (f"Varying, {k} states", k * k, _raw(k, N_STEPS - 1), _raw(k, 1)) for k in (2, 4, 8, 20)
    ]
    models = {
        f"{form}, {k} states with {n} moves each": (k * n, sparse_model(k, n, form == "Banded"))
        for form in ("Banded", "Scattered")
        for k, n in ((12, 3), (100, 4), (300, 12))
    }
    for k, longest in ((2, 10), (3, 50), (10, 30), (3, 300)):
        label = f"Durations of up to {longest} steps, {k} states"
        models[label] = k * k + 2 * k * longest, _lasting(k, longest)
    for label, (n_moves, hmm) in models.items():
        fixed = peers.problem(round(n_moves**0.5), (1, 2)).model()
        cases.append((label, n_moves, _posterior(hmm), _posterior(fixed)))
    rows = []
    for label, n_moves, own, fixed in cases:
        times = list(race({"own": own, "fixed": fixed}).values())
        each = [f"{figure(seconds * 1e9 / N_STEPS)} ns" for seconds in times]
        rows.append([label, f"{n_moves:,}", *each, f"{times[0] / times[1]:.1f}"])
    return table(["", "Moves", "A step", "With a fixed matrix of as many", "Times the cost"], rows)


@numba.njit(nogil=True)
def _arithmetic(n_rounds: int) -> float:
    values = np.ones(2000)
    for _ in range(n_rounds):
        for at in range(len(values)):
            values[at] = values[at] * 0.999 + 1
    return values[0]


def _control() -> None:
    """Two threads that share nothing. A virtual machine's cores may be halves of one."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_arithmetic, [100_000] * 2))


def _gain(call: Callable[[], object]) -> str:
    def on(count: int, work: Callable[[], object]) -> None:
        with cores(count):
            work()

    turns = product((call, _control), (1, 2))
    calls = {str(number): partial(on, count, work) for number, (work, count) in enumerate(turns)}
    one, two, control_one, control_two = race(calls, seconds=1.5, rounds=15).values()
    return f"**{one / two:.2f}x** of {control_one / control_two:.2f}x"


def two_cores(_: Path) -> str:
    rows = []
    for n_states, dimensions, n_steps in (
        (2, 0, 10**7),
        (3, 1, 4 * 10**6),
        (8, 0, 4 * 10**6),
        (16, 1, 10**6),
        (64, 0, 200_000),
    ):
        case = peers.problem(n_states, (1, n_steps), dimensions, "sticky")
        hmm, data = case.model(), case.flat
        batch = data[: n_steps // 32 * 32].reshape(-1, 32)
        calls = [
            lambda hmm=hmm, data=data: hmm.score(data),
            lambda hmm=hmm, data=data: hmm.posterior(data),
            lambda hmm=hmm, data=data: yinma.fit_unsupervised(
                [data], initial=hmm, max_iter=8, tol=-1
            ),
            lambda hmm=hmm, batch=batch: hmm.decode_many(batch),
        ]
        label = f"{n_states} states, {'Gaussian' if dimensions else 'symbols'}, {n_steps:,} steps"
        rows.append([label, *map(_gain, calls)])
    return table(["", "`score`", "`posterior`", "Eight updates", "`decode_many`, in 32s"], rows)
