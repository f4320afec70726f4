"""Hidden Markov models, through the public interface."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

import yinma
from benchmarks import hmm_peers as peers
from benchmarks.measure import (
    VERSUS,
    cores,
    figure,
    geometric_mean,
    race,
    run_python,
    table,
    versus,
)

SIZES = [2, 3, 5, 7, 12, 20, 35, 50, 90, 200]
SHORT = 32


def _shapes(n_states: int) -> dict[str, tuple[int, int]]:
    n_steps = min(2**18, max(2**12, 2**25 // n_states**2)) // SHORT * SHORT
    return {"one long": (1, n_steps), f"many of {SHORT}": (n_steps // SHORT, SHORT)}


def _times(case: peers.Problem, operation: str) -> dict[str, float]:
    """Nanoseconds a step, once the results are seen to agree."""
    contenders = peers.contenders(case, operation)
    results = {name: each.result(each.call()) for name, each in contenders.items()}
    for name, result in results.items():
        if not peers.agrees(case, operation, results["yinma"], result):
            raise AssertionError(f"{name} disagrees on {operation} with {len(case.start)} states")
    times = race({name: each.call for name, each in contenders.items()}, seconds=0.1)
    return {name: seconds * 1e9 / len(case.flat) for name, seconds in times.items()}


def _grid(operation: str) -> str:
    rows, ratios = [], {"Categorical": [], "Gaussian": []}
    for n_states in SIZES:
        row = [str(n_states)]
        for dimensions, family in enumerate(ratios):
            for shape in _shapes(n_states).values():
                times = _times(peers.problem(n_states, shape, dimensions), operation)
                ours, peer = times.pop("yinma"), min(times, key=times.__getitem__)
                ratios[family].append(times[peer] / ours)
                ratio = f"**{times[peer] / ours:.1f}x**"
                row.append(f"{figure(ours)} / {figure(times[peer])} {peer[0]} {ratio}")
        print(*row, sep=" | ", file=sys.stderr)
        rows.append(row)
    header = ["States", *(f"{family}, {shape}" for family in ratios for shape in _shapes(2))]
    summary = " ".join(
        f"{family}: geometric mean **{geometric_mean(each):.1f}x**, lowest {min(each):.1f}x."
        for family, each in ratios.items()
    )
    return f"{table(header, rows)}\n\n{summary}"


def decode(_: Path) -> str:
    return _grid("decode")


def score(_: Path) -> str:
    return _grid("score")


def posterior(_: Path) -> str:
    return _grid("posterior")


def baum_welch(_: Path) -> str:
    return _grid("fit")


def _other_models() -> Iterator[list[str]]:
    for label, n_states, dimensions, moves in [
        ("sticky", 8, 0, "sticky"),
        ("left-to-right", 8, 0, "left-to-right"),
        ("left-to-right", 100, 0, "left-to-right"),
        ("12-column Gaussian", 8, 12, "sticky"),
    ]:
        case = peers.problem(n_states, _shapes(n_states)["one long"], dimensions, moves)
        for operation in ("decode", "score", "posterior", "fit"):
            name = "Baum-Welch step" if operation == "fit" else f"`{operation}`"
            yield versus(f"{name}, {n_states} states, {label}", _times(case, operation), 1, "ns")


def _other_calls() -> Iterator[list[str]]:
    case = peers.problem(8, (1, 100_000))
    hmm, peer, data = case.model(), peers.hmmlearn_model(case), case.flat
    states, symbols = [f"state {n}" for n in range(8)], [f"s{n}" for n in range(peers.N_SYMBOLS)]
    named = yinma.HMM(case.start, case.transitions, case.table, states=states, symbols=symbols)
    words, numbers = [symbols[n] for n in data], {name: n for n, name in enumerate(symbols)}
    pieces = np.split(data, np.sort(np.random.default_rng(0).choice(len(data), 5000, False)))
    pieces = [piece for piece in pieces if len(piece)]
    labels = hmm.decode(data).ids
    raw = np.log(case.table.T)[data], np.log(case.transitions), np.log(case.start)

    def by_name() -> list[str]:
        return [states[n] for n in peer.predict(np.array([numbers[w] for w in words])[:, None])]

    def stream() -> None:
        decoder = hmm.stream()
        for begin in range(0, len(data), 100):
            decoder.push(data[begin : begin + 100])

    per_step = {
        "`decode`, names in and out": (lambda: named.decode(words).states, by_name),
        "`decode_many`, a list of unequal arrays": (
            lambda: hmm.decode_many(pieces),
            lambda: peer.predict(np.concatenate(pieces)[:, None], [len(each) for each in pieces]),
        ),
        "`sample`": (lambda: hmm.sample(len(data), seed=0), lambda: peer.sample(len(data))),
        "`filter`": (lambda: hmm.filter(data), None),
        "`yinma.viterbi`": (lambda: yinma.viterbi(*raw), None),
        "`yinma.forward_backward`": (lambda: yinma.forward_backward(*raw), None),
        "`explain`": (lambda: hmm.explain(data), None),
        "`forecast`, 10 steps": (lambda: hmm.forecast(data, 10), None),
        "`nbest`, 10 paths": (lambda: hmm.nbest(data, 10), None),
        "`stream`, 100 steps a push": (stream, None),
        "`fit_supervised`": (lambda: yinma.fit_supervised([data], [labels]), None),
    }
    for label, (ours, theirs) in per_step.items():
        times = race({"yinma": ours} | ({"hmmlearn": theirs} if theirs else {}))
        yield versus(f"{label}, 8 states", times, 1e9 / len(data), "ns")

    tiny = peers.problem(2, (1, 3))
    for operation in ("decode", "score", "posterior"):
        calls = {
            name: lambda call=each.call: [call() for _ in range(200)]
            for name, each in peers.contenders(tiny, operation).items()
        }
        times = race(calls)
        for peer_name in ("hmmlearn", "dynamax"):
            pair = {name: times[name] for name in ("yinma", peer_name)}
            yield versus(f"One whole `{operation}` call of 3 steps", pair, 1e6 / 200, "µs")


def hmm_calls(_: Path) -> str:
    return table(VERSUS, [*_other_models(), *_other_calls()])


def _banded(n_states: int) -> yinma.HMM:
    random = np.random.default_rng(0)
    sources = np.repeat(np.arange(n_states), 10)
    targets = (sources + np.tile(random.choice(n_states, 10, False), n_states)) % n_states
    weights = random.dirichlet(np.ones(10), n_states).ravel()
    emissions = random.dirichlet(np.ones(peers.N_SYMBOLS), n_states)
    moves = sparse.csr_array((weights, (sources, targets)))
    return yinma.HMM(np.full(n_states, 1 / n_states), moves, emissions)


def hmm_scale(_: Path) -> str:
    rows = []
    for n_states, n_sequences in ((4, 500_000), (16, 200_000), (64, 30_000)):
        hmm = peers.problem(n_states, (1, 2)).model()
        batch = np.random.default_rng(0).integers(peers.N_SYMBOLS, size=(n_sequences, SHORT))
        with cores(2):
            calls = {n: lambda n=n, h=hmm, b=batch: h.decode_many(b, threads=n) for n in (1, 2)}
            times = race(calls, seconds=1)
        label = f"`decode_many`, {n_states} states, {n_sequences:,} sequences: two threads over one"
        rows.append([label, f"{times[1] / times[2]:.2f}x"])

    data = np.random.default_rng(0).integers(peers.N_SYMBOLS, size=10_000)
    for n_states in (2_500, 10_000):
        hmm = _banded(n_states)
        seconds = race({"": lambda hmm=hmm: hmm.decode(data)})[""]
        each = figure(seconds * 1e9 / len(data) / n_states / 10)
        label = f"`decode`, {n_states:,} states with 10 edges each, 10,000 steps"
        rows.append([label, f"{figure(seconds)} s: {each} ns an edge"])

    done = run_python(
        "-c",
        "import numpy, yinma; random = numpy.random.default_rng(0);"
        "rows = lambda n, m: random.dirichlet(numpy.ones(m), n);"
        "hmm = yinma.HMM(rows(1, 64)[0], rows(64, 64), rows(64, 50));"
        "hmm.decode(random.integers(50, size=10**7))",
    )
    label = "`decode`, 64 states, ten million steps: the whole process"
    rows.append([label, f"{figure(done.seconds)} s, {figure(done.megabytes)} MB"])
    return table(["", "Result"], rows)
