"""The small sums at the joins of a split sequence, on a few padded rows.

They keep the GIL. NumPy would hand it to another thread, and wait far longer than they take.
"""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.native.jit import object_kernel

_AGREEMENT = 1 + 1e-13


def product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`. The result is padded with ones, which emit nothing."""
    result = np.empty(rows.shape)
    _multiply(rows, matrix, result)
    return result


@object_kernel
def _multiply(rows: Floats, matrix: Floats, result: Floats) -> None:
    for row in range(len(rows)):
        for target in range(result.shape[1]):
            result[row, target] = target >= len(matrix)
        for source in range(len(matrix)):
            value = rows[row, source]
            for target in range(len(matrix)):
                result[row, target] += value * matrix[source, target]


@object_kernel
def agree(found: Floats, assumed: Floats) -> bool:
    """Whether every entry is above 0, and the same in both but for rounding."""
    for row in range(len(found)):
        for state in range(found.shape[1]):
            one, other = found[row, state], assumed[row, state]
            if not (one < other * _AGREEMENT and other < one * _AGREEMENT):
                return False
    return True


def normalised(rows: Floats) -> Floats:
    """Each row scaled to sum to 1."""
    result = np.empty(rows.shape)
    _normalise(rows, result)
    return result


@object_kernel
def _normalise(rows: Floats, result: Floats) -> None:
    for row in range(len(rows)):
        total = 0.0
        for state in range(rows.shape[1]):
            total += rows[row, state]
        for state in range(rows.shape[1]):
            result[row, state] = rows[row, state] / total


def approaches(rows: Ints, cuts: Ints, n_steps: int, backward: bool) -> Ints:
    """For each cut, the `n_steps` rows that lead up to it, or back to it; all end to end."""
    result = np.empty(len(cuts) * n_steps, np.int64)
    _gather(rows, cuts, n_steps, backward, result)
    return result


@object_kernel
def _gather(rows: Ints, cuts: Ints, n_steps: int, backward: bool, result: Ints) -> None:
    for part in range(len(cuts)):
        first, last = max(cuts[part] - n_steps, 0), min(cuts[part] + n_steps, len(rows)) - 1
        for step in range(n_steps):
            result[part * n_steps + step] = rows[last - step if backward else first + step]


@object_kernel
def add_crossings(
    guessed: Floats, betas: Floats, alphas: Floats, bounds: Ints, weighted_betas: Floats
) -> None:
    """Give the last step of each part the weighted betas that were `guessed` for the one after.

    `betas` are those at that last step. `weighted_betas` is in panels.
    """
    width = weighted_betas.shape[2]
    for part in range(len(guessed)):
        last, overlap = bounds[part + 1] - 1, 0.0
        for state in range(alphas.shape[1]):
            overlap += alphas[last, state] * betas[part, state]
        for state in range(alphas.shape[1]):
            weighted_betas[state // width, last, state % width] = guessed[part, state] / overlap
