"""Viterbi's maximum over only those predecessors that could win. The result is exact.

A source whose delta plus its best move into a panel is no more than every maximum found so far
cannot raise any of them. Staying put is taken first, as it is often far the best move.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from yinma.arrays import Floats
from yinma.lattice.vectorized.panels import padded
from yinma.native.jit import inline
from yinma.native.simd import (
    Vector,
    load,
    lowest_bit,
    mask_bits,
    max_lane,
    maximum,
    multiply_add,
)

#: With up to this many states, visiting all is quicker than choosing.
MOST_UNPRUNED = 72
_PACE, _SLACK = 0.1, 0.3


class MoveBounds(NamedTuple):
    #: (panels, padded K): each state's best move into each panel, other than to itself.
    best_moves: Floats
    #: (padded K,): each state's move to itself; and -inf, or +inf in the unused lanes.
    stays: Floats
    hidden: Floats

    @classmethod
    def of(cls, log_weights: Floats, width: int) -> Self:
        n_states, changes = len(log_weights), padded(log_weights, width, -np.inf)
        np.fill_diagonal(changes, -np.inf)
        return cls(
            padded(changes.reshape(n_states, -1, width).max(axis=2).T, width, -np.inf),
            padded(log_weights.diagonal(), width, -np.inf),
            padded(np.full(n_states, -np.inf), width, np.inf),
        )


@inline
def highest(width: int, deltas: Floats) -> float:
    tops = load(deltas, 0, width)
    for first in range(width, len(deltas), width):
        tops = maximum(tops, load(deltas, first, width))
    return max(max_lane(tops), -1e308)


@inline
def _between(width: int, deltas: Floats, moves: Floats, first: int, low: float, high: float) -> Any:
    """A bit for each state from `first` on whose best move ends in (`low`, `high`]."""
    reach = load(deltas, first, width) + load(moves, first, width)
    return mask_bits(reach > low) & ~mask_bits(reach > high)


@inline
def best_arrivals(
    width: int,
    panels: Floats,
    bounds: MoveBounds,
    guesses: Floats,
    panel: int,
    previous: Floats,
    top: float,
    ones: Vector,
) -> Vector:
    """The best score into each state of one panel. `top` is the `highest` of the `previous` deltas.

    The sources that reach above a guess come first, and then any others that still could win. The
    guess counts from `top`, and follows the least of the panel's maxima from step to step.
    """
    moves, target = bounds.best_moves[panel], panel * width
    best = load(previous, target, width) + load(bounds.stays, target, width)
    low, high = top + guesses[panel] - _SLACK, np.inf
    while True:
        for first in range(0, len(previous), 2 * width):
            bits = _between(width, previous, moves, first, low, high)
            if first + width < len(previous):
                bits |= _between(width, previous, moves, first + width, low, high) << np.uint64(
                    width
                )
            while bits:
                source, bits = first + lowest_bit(bits), bits & (bits - np.uint64(1))
                transitions = load(panels, (panel * panels.shape[1] + source) * width, width)
                best = maximum(best, multiply_add(ones, transitions, previous[np.uint64(source)]))
        least = -max_lane(0.0 - maximum(best, load(bounds.hidden, target, width)))
        if least >= low:
            guesses[panel] += _PACE * (max(least - top, -1e3) - guesses[panel])
            return best
        low, high = least, low
