"""The kernels of logistic transitions, on vectors of steps.

`weights` is (K, K, 1 + n): each move's intercept, then its coefficients. A step's terms are 1, then
its n covariates. The kernels take a block of steps at a time, and turn it so that steps come last.
"""

import math

import numpy as np

from yinma.arrays import Floats, as_kernel_array
from yinma.lattice.vectorized.exp import EXP_LANES, exp
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, maximum, multiply_add, splat, store, sum_lanes

_BLOCK = 4 * EXP_LANES


def log_matrices(weights: Floats, inputs: Floats) -> Floats:
    """(T, K, K): the logarithms of each row's shares of `exp(weights @ terms)`."""
    result = np.empty((len(inputs), *weights.shape[:2]))
    _log_softmax(*_arguments(weights, inputs), result)
    return result


def move_sums(weights: Floats, inputs: Floats, moves: Floats) -> tuple[Floats, ...]:
    """The fields of `LogitStatistics`, from the (T, K, K) probabilities that moves were made."""
    n_states, _, n_terms = shape = weights.shape
    shapes = shape[:2], shape, (*shape, n_states, n_terms), (n_states, n_terms, n_terms)
    sums = tuple(map(np.zeros, shapes))
    _add_moves(*_arguments(weights, inputs), as_kernel_array(moves, np.float64), *sums)
    return sums


def _arguments(weights: Floats, inputs: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    n_states, _, n_terms = weights.shape
    terms, scratch = np.ones((n_terms, _BLOCK)), np.zeros((3, max(n_states, 3), _BLOCK))
    return weights.copy(), as_kernel_array(inputs, np.float64), terms, scratch


@inline
def _turn(table: Floats, n_steps: int, rows: Floats) -> None:
    """`rows[:, :n_steps] = table[:n_steps].T`, and zeros after that."""
    for column in range(table.shape[1]):
        for step in range(_BLOCK):
            rows[column, step] = table[step, column] if step < n_steps else 0.0


@inline
def _softmax(
    weights: Floats, terms: Floats, logits: Floats, powers: Floats, totals: Floats
) -> None:
    """For the moves out of one state: the logits less the highest, their `exp`, and its sum."""
    for at in range(0, _BLOCK, EXP_LANES):
        top = splat(-np.inf, EXP_LANES)
        for target in range(len(weights)):
            logit = splat(weights[target, 0], EXP_LANES)
            for term in range(1, len(terms)):
                logit = multiply_add(weights[target, term], load(terms[term], at, EXP_LANES), logit)
            store(logits[target], at, logit)
            top = maximum(top, logit)
        total = splat(0.0, EXP_LANES)
        for target in range(len(weights)):
            gap = load(logits[target], at, EXP_LANES) - top
            power = exp(gap)
            store(logits[target], at, gap)
            store(powers[target], at, power)
            total += power
        store(totals, at, total)


@kernel
def _log_softmax(
    weights: Floats, inputs: Floats, terms: Floats, scratch: Floats, result: Floats
) -> None:
    logits, powers, totals = scratch[0], scratch[1], scratch[2, 0]
    for first in range(0, len(inputs), _BLOCK):
        n_steps = min(_BLOCK, len(inputs) - first)
        _turn(inputs[first:], n_steps, terms[1:])
        for source in range(len(weights)):
            _softmax(weights[source], terms, logits, powers, totals)
            for step in range(n_steps):
                log_total, row = math.log(totals[step]), result[first + step, source]
                for target in range(len(weights)):
                    row[target] = logits[target, step] - log_total


@inline
def _dot(left: Floats, middle: Floats, right: Floats) -> float:
    total = splat(0.0, EXP_LANES)
    for at in range(0, _BLOCK, EXP_LANES):
        both = load(left, at, EXP_LANES) * load(middle, at, EXP_LANES)
        total = multiply_add(both, load(right, at, EXP_LANES), total)
    return sum_lanes(total)  # type: ignore[no-any-return]


@inline
def _add_products(terms: Floats, weights: Floats, result: Floats) -> None:
    for row in range(len(terms)):
        for column in range(row + 1):
            result[row, column] += _dot(weights, terms[row], terms[column])
            result[column, row] = result[row, column]


@kernel
def _add_moves(
    weights: Floats,
    inputs: Floats,
    terms: Floats,
    scratch: Floats,
    moves: Floats,
    counts: Floats,
    gradient: Floats,
    information: Floats,
    products: Floats,
) -> None:
    n_states, ones = len(weights), terms[0]
    made, shares = scratch[0], scratch[1]
    totals, leaving, own = scratch[2, 0], scratch[2, 1], scratch[2, 2]
    for first in range(0, len(inputs), _BLOCK):
        n_steps = min(_BLOCK, len(inputs) - first)
        _turn(inputs[first:], n_steps, terms[1:])
        for source in range(n_states):
            _softmax(weights[source], terms, made, shares, totals)
            _turn(moves[first:, source], n_steps, made)
            for step in range(_BLOCK):
                totals[step], leaving[step] = 1 / totals[step], 0.0
            for target in range(n_states):
                for step in range(_BLOCK):
                    shares[target, step] *= totals[step]
                    leaving[step] += made[target, step]
            _add_products(terms, leaving, products[source])
            for target in range(n_states):
                counts[source, target] += _dot(made[target], ones, ones)
                for step in range(_BLOCK):
                    own[step] = made[target, step] - leaving[step] * shares[target, step]
                for term in range(len(terms)):
                    gradient[source, target, term] += _dot(own, terms[term], ones)
                for other in range(target + 1):
                    for step in range(_BLOCK):
                        slope = (target == other) - shares[other, step]
                        own[step] = leaving[step] * shares[target, step] * slope
                    _add_products(terms, own, information[source, target, :, other])
    for source, target, row, other, column in np.ndindex(information.shape):
        if other > target:
            mirrored = information[source, other, row, target, column]
            information[source, target, row, other, column] = mirrored
