"""Random draws: of outcomes given states, and of the states themselves."""

from typing import Any

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.checks import whole_number
from yinma.errors import YinmaError
from yinma.native.jit import kernel

_MOVES_AT_A_TIME = 2**26


def draw(probabilities: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of `rows`, a column drawn in proportion to that row of `probabilities`."""
    drawn = np.empty(len(rows), np.int64)
    for row, steps in steps_by_state(rows):
        total = probabilities[row].sum()
        if not total:
            raise YinmaError(f"state {row} emits only unseen symbols. Give it a listed one.")
        drawn[steps] = rng.choice(probabilities.shape[1], len(steps), p=probabilities[row] / total)
    return drawn


def steps_by_state(states: Ints) -> list[tuple[int, Ints]]:
    """Each state that occurs, with its steps."""
    order = np.argsort(states, kind="stable")
    present, firsts = np.unique(states[order], return_index=True)
    return list(zip(present.tolist(), np.split(order, firsts)[1:], strict=True))


@kernel
def _walk(
    bounds: Ints,
    neighbours: Ints,
    weights: Floats,
    step_weights: Floats,
    uniforms: Floats,
    path: Ints,
) -> bool:
    for step in range(len(uniforms)):
        first, stop = bounds[path[step]], bounds[path[step] + 1]
        total = 0.0
        for edge in range(first, stop):
            total += weights[edge] * (
                step_weights[step, neighbours[edge]] if len(step_weights) else 1.0
            )
        if total == 0:
            return False
        remaining = uniforms[step] * total
        for edge in range(first, stop):
            weight = weights[edge] * (
                step_weights[step, neighbours[edge]] if len(step_weights) else 1.0
            )
            if weight > 0:
                path[step + 1] = neighbours[edge]
                remaining -= weight
                if remaining < 0:
                    break
    return True


def walk(
    first: Floats,
    edges: tuple[Ints, Ints, Floats],
    step_weights: Floats,
    length: int,
    rng: np.random.Generator,
) -> Ints | None:
    """A random path along (origins, neighbours, weights) `edges`, or None if it gets stuck.

    `first` weighs the first state. Row t of `step_weights`, unless that is empty, weighs state t + 1.
    """
    if not first.any():
        return None
    order = np.argsort(edges[0], kind="stable")
    origins, neighbours, weights = edges[0][order], edges[1][order], edges[2][order]
    bounds = np.searchsorted(origins, np.arange(len(first) + 1))
    path = np.empty(length, np.int64)
    path[0] = rng.choice(len(first), p=first / first.sum())
    uniforms = rng.random(length - 1)
    size = 1 + _MOVES_AT_A_TIME // (16 + int(np.diff(bounds).max()))
    for begin in range(0, length - 1, size):
        block = slice(begin, begin + size)
        if not _walk(
            bounds, neighbours, weights, step_weights[block].copy(), uniforms[block], path[begin:]
        ):
            return None
    return path


def generator(seed: Any) -> np.random.Generator:
    """Random numbers from a whole number, a generator, or None for fresh ones."""
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole_number("seed", seed, least=0))
