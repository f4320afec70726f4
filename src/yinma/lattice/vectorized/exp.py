"""Scores out of logarithms, by a vectorised `exp`, for the scaled forward and backward passes."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from yinma.arrays import Floats, aligned_array
from yinma.lattice.vectorized.panels import padded, panel_width
from yinma.native.jit import inline, kernel
from yinma.native.simd import (
    WIDEST,
    Vector,
    exponent_bits,
    load,
    load_first,
    max_lane,
    maximum,
    minimum,
    multiply_add,
    select,
    splat,
    store,
)

#: A product with a probability below this might round to zero.
LOG_TINY = math.log(1e-75)

EXP_LANES = WIDEST  # each term of the series waits for the last, so several series run at once
_LOG_LEAST = -708.0  # of the smallest normal float
# Adding this rounds to a whole number, which with float64's exponent bias is left in the low bits.
_ROUNDER = 1.5 * 2**52 + 1023
_LOG_2 = math.log(2)


def _series() -> Floats:
    """exp within log(2) / 2 of 0, highest power first: Taylor's series, economised."""
    reach = _LOG_2 / 2
    taylor = [reach**power / math.factorial(power + 1) for power in range(18)]
    shortened = chebyshev.cheb2poly(chebyshev.poly2cheb(taylor)[:10]) / reach ** np.arange(10)
    return np.array([*shortened[::-1], 1.0])


_SERIES = _series()


class Likelihoods(NamedTuple):
    """`exp(scores[row]) == table[row] * exp(log_scales[row])`, with rows padded by zeros."""

    table: Floats
    log_scales: Floats
    #: Whether any entry is tiny, but not impossible.
    may_underflow: bool


@inline
def exp(logs: Vector) -> Vector:
    """For lanes of at most 0: `2**n * exp(rest)`, with the rest small enough for a series."""
    rounded = multiply_add(1 / _LOG_2, logs, _ROUNDER)
    rest = multiply_add(-_LOG_2, rounded - _ROUNDER, logs)
    series = splat(_SERIES[0], EXP_LANES)
    for term in range(1, len(_SERIES)):
        series = multiply_add(series, rest, _SERIES[term])
    return select(logs > _LOG_LEAST, series * exponent_bits(rounded), 0.0)


@inline
def _padded_scores(
    width: int, are_moves: bool, table: Floats, row: int, state: int, padding: Floats
) -> Vector:
    """Lanes past the row's end read into the next, which is quicker. `padding` hides them."""
    at, hidden = row * table.shape[1] + state, load(padding, state, width)
    if at + width <= table.size:
        scores = load(table, at, width)
    else:
        scores = load_first(table, at, table.size - at, width)
    # A row of moves that is ignored may hold NaN, which a sum would let through.
    return select(hidden > -np.inf, scores, hidden) if are_moves else scores + hidden


@inline
def exponentiate_rows(
    width: int,
    few_padded: int,
    are_moves: bool,
    table: Floats,
    headroom: float,
    padding: Floats,
    result: Floats,
    maxima: Floats,
) -> bool:
    """`few_padded` is the length of a row that is short enough to unroll, or else 0.

    `result` needs `WIDEST` cells to spare. Gives whether any entry is tiny.
    """
    n_padded = few_padded if few_padded else len(padding)
    for row in range(len(table)):
        tops = splat(-1e308, width)  # not -inf, which taken from itself would give NaN
        for state in range(0, n_padded, width):
            tops = maximum(tops, _padded_scores(width, are_moves, table, row, state, padding))
        maxima[row] = top = max_lane(tops) + headroom if are_moves else max_lane(tops)
        for state in range(0, n_padded, width):
            scores = _padded_scores(width, are_moves, table, row, state, padding)
            store(result, row * n_padded + state, scores - top)
    store(result, len(table) * n_padded, splat(0.0, EXP_LANES))
    lowest = splat(0.0, EXP_LANES)
    for cell in range(0, len(table) * n_padded, EXP_LANES):
        logs = load(result, cell, EXP_LANES)
        lowest = minimum(lowest, select(logs > -np.inf, logs, 0.0))
        store(result, cell, exp(logs))
    return max_lane(0.0 - lowest) > -LOG_TINY  # type: ignore[no-any-return]


@cache
def _exponentiator(width: int, few_padded: int, are_moves: bool) -> Callable[..., bool]:
    @kernel
    def exponentiate(
        table: Floats, headroom: float, padding: Floats, result: Floats, maxima: Floats
    ) -> bool:
        return exponentiate_rows(
            width, few_padded, are_moves, table, headroom, padding, result, maxima
        )

    return exponentiate


@cache
def _layout(n_states: int, are_moves: bool) -> tuple[Callable[..., bool], Floats]:
    width = panel_width(n_states)
    padding = padded(np.zeros(n_states), width, -np.inf)
    few_padded = len(padding) if len(padding) <= 2 * width else 0
    return _exponentiator(width, few_padded, are_moves), padding


def exponentiate(table: Floats, headroom: float | None = None) -> Likelihoods:
    """Each row divided by its largest entry, which keeps it in range.

    Rows of moves come with a `headroom`, and are divided by its `exp` too.
    """
    run, padding = _layout(table.shape[1], headroom is not None)
    n_cells = len(table) * len(padding)
    room = aligned_array((n_cells + EXP_LANES + len(table),), float, None)
    result, maxima = room[: n_cells + EXP_LANES], room[n_cells + EXP_LANES :]
    may_underflow = run(table, headroom or 0.0, padding, result, maxima)
    return Likelihoods(result[:n_cells].reshape(len(table), len(padding)), maxima, may_underflow)
