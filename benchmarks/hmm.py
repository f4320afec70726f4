"""Hidden Markov models, through the public interface."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import yinma
from benchmarks import hmm_peers as peers
from benchmarks.hmm_forms import sparse_model
from benchmarks.measure import (
    VERSUS,
    each,
    figure,
    race,
    run_python,
    table,
    versus,
)

SIZES = [2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233]
SHORT, MANY_STATES = 32, 80
#: How many products of a vector with the transitions each step takes.
PRODUCTS = {"score": 1, "posterior": 2}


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


def _grid(operation: str, moves: str = "random") -> str:
    rows, rates, families = [], [], ("Categorical", "Gaussian")
    for n_states in SIZES:
        row = [str(n_states)]
        for dimensions in range(len(families)):
            for shape in _shapes(n_states).values():
                times = _times(peers.problem(n_states, shape, dimensions, moves), operation)
                ours, peer = times.pop("yinma"), min(times, key=times.__getitem__)
                ratio = f"**{times[peer] / ours:.1f}x**"
                row.append(f"{figure(ours)} / {figure(times[peer])} {peer[0]} {ratio}")
                if operation in PRODUCTS and times[peer] < 2 * ours and n_states >= MANY_STATES:
                    rates.append(PRODUCTS[operation] * 2 * n_states**2 / ours)
        print(*row, sep=" | ", file=sys.stderr)
        rows.append(row)
    header = ["States", *(f"{family}, {shape}" for family in families for shape in _shapes(2))]
    return table(header, rows) + (_beside_the_peak(rates) if rates else "")


def _beside_the_peak(rates: list[float]) -> str:
    square = np.ones((1000, 1000))
    peak = 2 * len(square) ** 3 / race({"": lambda: square @ square})[""] / 1e9
    return (
        f"\n\nFrom {MANY_STATES} states on, where the lead is under 2x, the whole call does "
        f"{figure(min(rates))} to {figure(max(rates))} GFLOP/s of products with the transitions. "
        f"A large matrix product in NumPy reaches {figure(peak)}."
    )


def decode(_: Path) -> str:
    return _grid("decode")


def decode_sticky(_: Path) -> str:
    return _grid("decode", "sticky")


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
            name: lambda call=own.call: [call() for _ in range(200)]
            for name, own in peers.contenders(tiny, operation).items()
        }
        times = race(calls)
        yield versus(f"One whole `{operation}` call of 3 steps", times, 1e6 / 200, "µs")
    single = peers.problem(2, (1, 1))
    push, compiled = (
        single.model().stream().push,
        peers.contenders(single, "decode")["dynamax"].call,
    )
    calls = {
        "yinma": each(push, [single.flat] * 200),
        "dynamax": lambda: [compiled() for _ in range(200)],
    }
    yield versus("One `push` of a step, beside a `decode` of one", race(calls), 1e6 / 200, "µs")


def hmm_calls(_: Path) -> str:
    return table(VERSUS, [*_other_models(), *_other_calls()])


def hmm_scale(_: Path) -> str:
    rows = []
    data = np.random.default_rng(0).integers(peers.N_SYMBOLS, size=10_000)
    for n_states in (2_500, 10_000):
        hmm = sparse_model(n_states, 10)
        seconds = race({"": lambda hmm=hmm: hmm.decode(data)})[""]
        cost = figure(seconds * 1e9 / len(data) / n_states / 10)
        label = f"`decode`, {n_states:,} states with 10 edges each, 10,000 steps"
        rows.append([label, f"{figure(seconds)} s: {cost} ns an edge"])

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
