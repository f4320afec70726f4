"""Timing, cores, child processes and tables, for every benchmark."""

import gc
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ALL_CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def race(
    calls: Mapping[str, Callable[[], object]], *, seconds: float = 0.25, rounds: int = 9
) -> dict[str, float]:
    """Each call's best time. They take turns, so that noise reaches all alike.

    Each runs at least twice, since the first may compile, and then until it has had `seconds`.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    gc.collect()
    for turn in range(rounds):
        for name, call in calls.items():
            if turn < 2 or sum(times[name][1:]) < seconds:
                times[name].append(once(call))
    return {name: min(each) for name, each in times.items()}


def each(function: Callable[[object], object], items: list) -> Callable[[], object]:
    """A call for each item, with no loop overhead, and each result dropped at once."""
    return lambda: deque(map(function, items), maxlen=0)


def once(call: Callable[[], object]) -> float:
    """The seconds for one call, freeing its result included."""
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Let this thread, and the threads and processes that it starts, use `count` cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, ALL_CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


class Finished(NamedTuple):
    seconds: float
    megabytes: float


def run_python(*arguments: object, **environment: str) -> Finished:
    """A new process's wall time and peak memory."""
    # Linux counts a parent's memory in a child's peak, so a small process does the starting.
    starter = (
        "import os, subprocess, sys, time; began = time.perf_counter();"
        "child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "_, status, usage = os.wait4(child.pid, 0);"
        "print(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6); sys.exit(status > 0)"
    )
    command = [sys.executable, "-c", starter, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Finished(*map(float, done.stdout.split()))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def figure(value: float) -> str:
    """Two or three significant digits: the noise allows no more."""
    if value >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def versus(label: str, times: Mapping[str, float], per: float, unit: str) -> list[str]:
    """A row for `VERSUS`: yinma's time and the fastest peer's, each multiplied by `per`."""
    peer = min((name for name in times if name != "yinma"), key=times.__getitem__, default=None)
    ours = f"{figure(times['yinma'] * per)} {unit}"
    if peer is None:
        return [label, ours, "", ""]
    theirs = f"{figure(times[peer] * per)} {unit}, {peer}"
    return [label, ours, theirs, f"{times[peer] / times['yinma']:.1f}x"]


VERSUS = ["", "yinma", "Fastest peer", "Ratio"]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
