"""The forward recurrence in plain probabilities, rescaled now and then (Rabiner 1989, V.A).

    alpha[t] = (alpha[t - 1] @ transitions) * likelihoods[t]

Rounding a tiny alpha to zero is harmless while every state's predicted probability, the bracket
above, stays far greater than what was lost, or is a true zero. The kernel checks that at every
step, and otherwise gives up in favour of `logarithmic`.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.vectorized.interleave import FREE, Slots, copy_narrow, fill
from yinma.lattice.vectorized.panels import GROUP, NARROW, dot, multiply, panel_shape
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, local, max_lane, minimum, select, splat, store, sum_lanes

#: The most steps between two looks at the scale.
RUN = 16
# What underflow loses, 1e-308, is still far below this after being rescaled by its inverse.
SAFE = 1e-140
_SMALL = 2.0**-64


class Block(NamedTuple):
    """One block's part of a pass. The last two are empty where no backward pass will follow."""

    #: Step t of the chunk has the likelihoods `table[rows[t - begin]]`.
    begin: int
    table: Floats
    log_scales: Floats
    rows: Ints
    #: (steps, padded K), and the factor by which each step's were rescaled.
    alphas: Floats
    rescalings: Floats


@inline
def _emit(
    width: int, n_padded: int, block: Block, step: int, predicted: Floats, alpha: Floats
) -> float:
    """Set `alpha` from the prediction, and give the log of the scale that it leaves out."""
    here = np.uint64(step - block.begin)
    row = block.rows[here]
    for state in range(0, n_padded, width):
        values = load(predicted, state, width) * load(block.table, row * n_padded + state, width)
        store(alpha, state, values)
        if len(block.alphas):
            store(block.alphas, (step - block.begin) * n_padded + state, values)
    return block.log_scales[np.uint64(row)]  # type: ignore[no-any-return]


@inline
def _run(
    width: int,
    group: int,
    panels: Floats,
    floor: float,
    block: Block,
    slots: Slots,
    first: int,
    n_steps: int,
    log_totals: Floats,
) -> float:
    """Advance `group` slots from `first` on, and give the least prediction above `floor`."""
    shape = panel_shape(width, panels)
    alpha, predicted = slots.carried[first:], slots.product
    if width <= NARROW:
        alpha, predicted = local(group, width), local(group, width)
    copy_narrow(width, group, slots.carried[first:], alpha)
    least, log_scales, steps = splat(1.0, width), local(group, 1), slots.steps[first:]
    for slot in range(group):
        log_scales[slot, 0] = 0.0
    for taken in range(n_steps):
        multiply(width, alpha, group, panels, shape, predicted, taken)
        least_now = splat(1.0, width)
        for slot in range(group):
            for state in range(0, shape[0] * width, width):
                values = load(predicted[slot], state, width)
                least_now = minimum(least_now, select(values > floor, values, 1.0))
            log_scales[slot, 0] += _emit(
                width, shape[0] * width, block, steps[slot] + taken, predicted[slot], alpha[slot]
            )
        least = minimum(least, least_now)
    copy_narrow(width, group, alpha, slots.carried[first:])
    for slot in range(group):
        steps[slot] += n_steps
        log_totals[slots.sequences[first + slot]] += log_scales[slot, 0]
    return -max_lane(0.0 - least)  # type: ignore[no-any-return]


@inline
def _rescale(width: int, n_padded: int, block: Block, step: int, alpha: Floats) -> float:
    """Bring a small `alpha` back to a sum of 1, and give what it was divided by."""
    sums = splat(-0.0, width)
    for state in range(0, n_padded, width):
        sums += load(alpha, state, width)
    total: float = sum_lanes(sums)
    if total > _SMALL:
        return 1.0
    for state in range(0, n_padded, width):
        values = load(alpha, state, width) * (1.0 / total)
        store(alpha, state, values)
        if len(block.alphas):
            store(block.alphas, (step - block.begin) * n_padded + state, values)
            block.rescalings[step - block.begin] = 1.0 / total
    return total


@cache
def forward_kernel(width: int) -> Callable[..., bool]:
    @kernel
    def forward(
        panels: Floats,
        starts: Floats,
        end: Floats,
        log_scale_of_move: float,
        log_scale_of_ends: float,
        zeros_are_true: bool,
        block: Block,
        bounds: Ints,
        slots: Slots,
        log_totals: Floats,
    ) -> bool:
        """Advance through one block, and say whether that was accurate.

        `starts` has one row for all sequences, or one for each.
        """
        n_padded, block_end = panel_shape(width, panels)[0] * width, block.begin + len(block.rows)
        floor = 0.0 if zeros_are_true else -1.0
        waiting = 1 if block.begin > 0 else 0
        while True:
            waiting, first, stop = fill(slots, bounds, waiting, True)
            if first == stop or slots.steps[first] == block_end:
                return True
            n_steps = RUN
            for slot in range(first, stop):
                sequence, step = slots.sequences[slot], slots.steps[slot]
                if step == bounds[sequence]:
                    start = starts[min(sequence, len(starts) - 1)]
                    log_totals[sequence] = _emit(
                        width, n_padded, block, step, start, slots.carried[slot]
                    )
                    slots.steps[slot] = step = step + 1
                n_steps = min(n_steps, min(bounds[sequence + 1], block_end) - step)

            if stop - first == GROUP:
                least = _run(width, GROUP, panels, floor, block, slots, first, n_steps, log_totals)
            else:
                least = _run(width, 1, panels, floor, block, slots, first, n_steps, log_totals)

            for slot in range(first, stop):
                sequence, step, alpha = (
                    slots.sequences[slot],
                    slots.steps[slot],
                    slots.carried[slot],
                )
                factor, ending = _rescale(width, n_padded, block, step - 1, alpha), 1.0
                if step == bounds[sequence + 1]:
                    ending, slots.sequences[slot] = dot(width, n_padded, alpha, end), FREE
                    n_moves = step - bounds[sequence] - 1
                    log_totals[sequence] += n_moves * log_scale_of_move + log_scale_of_ends
                if not (least >= SAFE and factor >= SAFE and ending >= SAFE):
                    return False
                if factor * ending != 1.0:
                    log_totals[sequence] += np.log(factor * ending)

    return forward
