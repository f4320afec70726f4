"""The forward recurrence in plain probabilities, rescaled now and then (Rabiner 1989, V.A).

    predicted[t] = alpha[t - 1] @ transitions
    alpha[t] = predicted[t] * likelihoods[t]

Rounding a tiny alpha to zero is harmless while every state's predicted probability stays far
greater than what was lost, or is zero by the model's structure. The kernel checks that at every
step, and `passes` decides what to do where it fails.
"""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.vectorized.interleave import FREE, Slots, copy_narrow, fill
from yinma.lattice.vectorized.joins import normalised
from yinma.lattice.vectorized.panels import GROUP, NARROW, count_panels, dot
from yinma.lattice.vectorized.propagate import Gathers, StepWeights, propagate
from yinma.lattice.vectorized.scaled_chain import ScaledChain, padding_of
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, local, max_lane, minimum, select, splat, store, sum_lanes

#: The most steps between two looks at the scale.
RUN = 16
# What underflow loses, 1e-308, is still far below this after being rescaled by its inverse.
SAFE = 1e-140
_SMALL = 2.0**-64
#: A block's verdict: nothing was lost; some state may have underflowed; or all of them did.
ACCURATE, DOUBTFUL, FAILED = 0, 1, 2


class ForwardBlock(NamedTuple):
    """One block's part of a pass. The last two are empty where no backward pass will follow."""

    #: Step t of the batch has the likelihoods `table[rows[t - begin]]`.
    begin: int
    table: Floats
    log_scales: Floats
    rows: Ints
    #: (steps, padded K), and the factor by which each step's were rescaled.
    alphas: Floats
    rescalings: Floats

    def without_alphas(self) -> "ForwardBlock":
        return self._replace(alphas=self.alphas[:0], rescalings=self.rescalings[:0])


@cache
def ones(n_padded: int) -> Floats:
    """One row that favours no state."""
    return np.ones((1, n_padded))


class ForwardState:
    """How far the sequences within `bounds` have come, from one block to the next.

    With `starts`, a row for each or one for all, they are parts of a longer sequence. Then the
    chain's own start and end are left out.
    """

    def __init__(
        self,
        model: ScaledChain,
        bounds: Ints,
        *,
        starts: Floats | None = None,
        transposed: bool = False,
    ) -> None:
        self._model, self.bounds = model, bounds
        self._layout = model.backward if transposed else model.forward
        self._ends = model.start, model.end[0], model.log_scale_of_ends
        if starts is not None:
            self._ends = starts, ones(starts.shape[1])[0], 0.0
        self.slots = Slots.empty(model.start.shape[1])
        self.log_totals = np.zeros(len(bounds) - 1)

    def advance(
        self,
        block: ForwardBlock,
        weights: StepWeights | None,
        zeros_are_structural: bool,
        added: float = 0.0,
    ) -> int:
        """Go through one block, with `added` put on each prediction, and give the verdict."""
        model, padding = self._model, padding_of(self._model.n_states)
        return _forward_kernel(model.width)(
            *self._layout,
            weights,
            padding + added if added else padding,
            *self._ends,
            model.log_scale_of_move,
            zeros_are_structural,
            block,
            self.bounds,
            self.slots,
            self.log_totals,
        )

    def normalised(self) -> Floats:
        """What each of up to `GROUP` sequences carried last, scaled to sum to 1."""
        return normalised(self.slots.carried[: len(self.log_totals)])

    def copy(self) -> Self:
        other = copy(self)
        other.slots = Slots._make(each.copy() for each in self.slots)
        other.log_totals = self.log_totals.copy()
        return other


@inline
def _emit(
    width: int, n_padded: int, block: ForwardBlock, step: int, predicted: Floats, alpha: Floats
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
    panels: Floats | None,
    gathers: Gathers | None,
    weights: StepWeights | None,
    baseline: Floats,
    floor: float,
    block: ForwardBlock,
    slots: Slots,
    first: int,
    n_steps: int,
    log_totals: Floats,
) -> float:
    """Advance `group` slots from `first` on, and give the least prediction above `floor`."""
    n_padded = count_panels(width, slots.carried) * width
    alpha, predicted = slots.carried[first:], slots.product
    if width <= NARROW:
        alpha, predicted = local(group, width), local(group, width)
    copy_narrow(width, group, slots.carried[first:], alpha)
    least, log_scales, steps = splat(1.0, width), local(group, 1), slots.steps[first:]
    for slot in range(group):
        log_scales[slot, 0] = 0.0
    for taken in range(n_steps):
        shift = taken - block.begin
        propagate(width, group, panels, gathers, weights, steps, shift, alpha, baseline, predicted)
        least_now = splat(1.0, width)
        for slot in range(group):
            for state in range(0, n_padded, width):
                values = load(predicted[slot], state, width)
                least_now = minimum(least_now, select(values > floor, values, 1.0))
            log_scales[slot, 0] += _emit(
                width, n_padded, block, steps[slot] + taken, predicted[slot], alpha[slot]
            )
            if weights is not None:
                log_scales[slot, 0] += weights.log_scales[steps[slot] + shift]
        least = minimum(least, least_now)
    copy_narrow(width, group, alpha, slots.carried[first:])
    for slot in range(group):
        steps[slot] += n_steps
        log_totals[slots.sequences[first + slot]] += log_scales[slot, 0]
    return -max_lane(0.0 - least)  # type: ignore[no-any-return]


@inline
def _rescale(width: int, n_padded: int, block: ForwardBlock, step: int, alpha: Floats) -> float:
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


@inline
def forward_block(
    width: int,
    panels: Floats | None,
    gathers: Gathers | None,
    weights: StepWeights | None,
    baseline: Floats,
    starts: Floats,
    end: Floats,
    log_scale_of_ends: float,
    log_scale_of_move: float,
    zeros_are_structural: bool,
    block: ForwardBlock,
    bounds: Ints,
    slots: Slots,
    log_totals: Floats,
) -> int:
    """Advance through one block, and give the verdict."""
    n_padded = count_panels(width, slots.carried) * width
    block_end, verdict = block.begin + len(block.rows), ACCURATE
    for step in range(len(block.rescalings)):
        block.rescalings[step] = 1.0
    floor = 0.0 if zeros_are_structural else -1.0
    waiting = 1 if block.begin > bounds[0] else 0  # a sequence under way has its slot already
    while True:
        waiting, first, stop = fill(slots, bounds, waiting, True)
        if first == stop or slots.steps[first] == block_end:
            return verdict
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
            least = _run(
                width,
                GROUP,
                panels,
                gathers,
                weights,
                baseline,
                floor,
                block,
                slots,
                first,
                n_steps,
                log_totals,
            )
        else:
            least = _run(
                width,
                1,
                panels,
                gathers,
                weights,
                baseline,
                floor,
                block,
                slots,
                first,
                n_steps,
                log_totals,
            )
        if not least >= SAFE:
            verdict = DOUBTFUL

        for slot in range(first, stop):
            sequence, step = slots.sequences[slot], slots.steps[slot]
            alpha = slots.carried[slot]
            factor, ending = _rescale(width, n_padded, block, step - 1, alpha), 1.0
            if step == bounds[sequence + 1]:
                ending, slots.sequences[slot] = dot(width, n_padded, alpha, end), FREE
                n_moves = step - bounds[sequence] - 1
                log_totals[sequence] += n_moves * log_scale_of_move + log_scale_of_ends
            if not (factor >= SAFE and SAFE <= ending < 1 / _SMALL):
                return FAILED
            if factor * ending != 1.0:
                log_totals[sequence] += np.log(factor * ending)


@cache
def _forward_kernel(width: int) -> Callable[..., int]:
    @kernel
    def forward(
        panels: Floats | None,
        gathers: Gathers | None,
        weights: StepWeights | None,
        baseline: Floats,
        starts: Floats,
        end: Floats,
        log_scale_of_ends: float,
        log_scale_of_move: float,
        zeros_are_structural: bool,
        block: ForwardBlock,
        bounds: Ints,
        slots: Slots,
        log_totals: Floats,
    ) -> int:
        return forward_block(
            width,
            panels,
            gathers,
            weights,
            baseline,
            starts,
            end,
            log_scale_of_ends,
            log_scale_of_move,
            zeros_are_structural,
            block,
            bounds,
            slots,
            log_totals,
        )

    return forward
