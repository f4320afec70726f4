"""Sequences that advance side by side: each takes a free slot, and leaves it when it ends."""

from typing import NamedTuple, Self

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array
from yinma.lattice.vectorized.panels import GROUP, NARROW
from yinma.native.jit import inline
from yinma.native.simd import load, store

FREE = -1


class Slots(NamedTuple):
    """What the sequences in progress carry from step to step, and from block to block."""

    #: (GROUP, padded K): the left side of a step's product with the transitions, and its result.
    carried: Floats
    product: Floats
    #: (GROUP,): each slot's sequence or `FREE`, and the step of the batch that it takes next.
    sequences: Ints
    steps: Ints

    @classmethod
    def empty(cls, n_padded: int) -> Self:
        rows, places = (
            aligned_array((2, GROUP, n_padded), float, None),
            np.empty((2, GROUP), np.int64),
        )
        places.fill(FREE)
        return cls(rows[0], rows[1], places[0], places[1])


@inline
def fill(slots: Slots, bounds: Ints, waiting: int, is_forward: bool) -> tuple[int, int, int]:
    """Give the free slots to sequences from number `waiting` on.

    Returns the next to wait, and the range of slots to advance: all, or else one, or none.
    """
    n_busy = last = 0
    for slot in range(GROUP):
        while slots.sequences[slot] == FREE and waiting < len(bounds) - 1:
            if bounds[waiting] < bounds[waiting + 1]:
                slots.sequences[slot] = waiting
                slots.steps[slot] = bounds[waiting] if is_forward else bounds[waiting + 1] - 1
            waiting += 1
        if slots.sequences[slot] != FREE:
            n_busy, last = n_busy + 1, slot
    if n_busy == GROUP:
        return waiting, 0, GROUP
    return waiting, last, last + min(n_busy, 1)


@inline
def copy_narrow(width: int, group: int, source: Floats, target: Floats) -> None:
    """Move rows between the slots and the registers, where only narrow ones fit."""
    for slot in range(group if width <= NARROW else 0):
        store(target, slot * width, load(source, slot * width, width))
