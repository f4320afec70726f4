"""Backpointers found after the fact, and only where the best path could still go.

With many states, noting each state's predecessor costs more than the maximum itself. But followed
backward, the best paths into all states soon merge, and from there one a step is enough.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.vectorized.pruning import MoveBounds
from yinma.native.jit import inline
from yinma.native.simd import branchless_select, load, lowest_bit, mask_bits

EVERY_STATE = -1


class LazyBackpointers(NamedTuple):
    #: (K, padded K): the scores of the moves into each state.
    incoming: Floats
    #: Laid out like the deltas: each one before the state's own score was added.
    best_incoming: Floats
    #: (2, K): the states that paths go through at one step; and marks, all 0, for the step before.
    survivors: Ints
    #: With no predecessor to note, most need not be visited.
    bounds: MoveBounds
    #: (panels,): where the search for each panel's maxima begins, from the highest delta.
    guesses: Floats


@inline
def _predecessor(width: int, incoming: Floats, previous: Floats, maximum: float) -> int:
    """The lowest state that gives `maximum`. The sums are the very ones that gave the maximum."""
    found = 0
    for first in range(len(previous) - width, -1, -width):
        is_less = maximum > load(previous, first, width) + load(incoming, first, width)
        lane = lowest_bit(~mask_bits(is_less))
        found = branchless_select(lane < width, first + lane, found)
    return found


@inline
def find_predecessors(
    width: int,
    lazy: LazyBackpointers,
    deltas: Floats,
    first: int,
    stop: int,
    last_state: int,
    predecessors: Array,
) -> None:
    """Fill in steps `first` to `stop` of the best path into `last_state`, or into `EVERY_STATE`."""
    states, is_listed, ring = lazy.survivors[0], lazy.survivors[1], len(deltas) - 1
    n_survivors = len(states) if last_state == EVERY_STATE else 1
    for each in range(n_survivors):
        states[each] = max(last_state, 0) + each
    for step in range(stop - 1, first - 1, -1):
        previous, best_incoming, n_kept = (
            deltas[step - 1 & ring],
            lazy.best_incoming[step & ring],
            0,
        )
        for each in range(n_survivors):
            state = np.uint64(states[each])
            source = _predecessor(width, lazy.incoming[state], previous, best_incoming[state])
            predecessors[step, state] = states[n_kept] = source
            if n_survivors > 1:
                n_kept += 1 - is_listed[source]
                is_listed[source] = 1
        for each in range(n_kept):
            is_listed[states[each]] = 0
        n_survivors = max(n_kept, 1)
