"""The backward recurrence (Rabiner 1989, III.A), on the scales that the forward pass chose.

    weighted_beta[t] = likelihoods[t] * beta[t]
    beta[t - 1] = transitions @ weighted_beta[t]
    posterior[t] = alpha[t] * beta[t]

A sequence's slot carries its weighted beta from one step to the next.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.vectorized.forward import RUN, ForwardBlock
from yinma.lattice.vectorized.interleave import FREE, Slots, copy_narrow, fill
from yinma.lattice.vectorized.panels import GROUP, NARROW, count_panels, dot
from yinma.lattice.vectorized.propagate import Gathers, StepWeights, propagate_back
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, local, minimum, select, splat, store, store_first

#: Stands for weighted betas that need not be kept.
NOT_WANTED = np.empty((0, 0, 0))


@inline
def _backward_step(
    width: int,
    n_panels: int,
    block: ForwardBlock,
    step: int,
    beta: Floats,
    weighted_beta: Floats,
    posteriors: Floats,
    kept: Floats,
) -> None:
    """Give a step its posterior, and move `weighted_beta` back over it."""
    here, n_states, n_padded = step - block.begin, posteriors.shape[1], n_panels * width
    row, rescaling = block.rows[np.uint64(here)], block.rescalings[np.uint64(here)]
    panel_stride = len(block.rows) * width if len(kept) > 1 else width
    row_stride = width if width <= NARROW else kept.shape[2]
    for panel in range(n_panels):
        state = panel * width
        if len(kept):
            store(kept, panel * panel_stride + here * row_stride, load(weighted_beta, state, width))
        alphas, betas = load(block.alphas, here * n_padded + state, width), load(beta, state, width)
        posterior = minimum(alphas * betas, 1.0)
        store_first(posteriors, here * n_states + state, n_states - state, posterior)
        # The beta of a state that no path reaches could overflow, so it is dropped.
        likelihoods = load(block.table, row * n_padded + state, width)
        store(weighted_beta, state, select(alphas > 0.0, likelihoods * rescaling, 0.0) * betas)


@inline
def _run(
    width: int,
    group: int,
    panels: Floats | None,
    gathers: Gathers | None,
    weights: StepWeights | None,
    block: ForwardBlock,
    slots: Slots,
    first: int,
    n_steps: int,
    posteriors: Floats,
    kept: Floats,
) -> None:
    """Take `group` slots from `first` on back by `n_steps`, which is at least 1."""
    n_panels = count_panels(width, slots.carried)
    weighted_beta, beta, steps = slots.carried[first:], slots.product[first:], slots.steps[first:]
    if width <= NARROW:
        weighted_beta, beta = local(group, width), local(group, width)
    copy_narrow(width, group, slots.carried[first:], weighted_beta)
    for taken in range(n_steps):
        shift = 1 - taken - block.begin
        propagate_back(width, group, panels, gathers, weights, steps, shift, weighted_beta, beta)
        for slot in range(group):
            step = steps[slot] - taken
            _backward_step(
                width, n_panels, block, step, beta[slot], weighted_beta[slot], posteriors, kept
            )
    for slot in range(group):
        steps[slot] -= n_steps
        # The posterior sums to 1 but for rounding, which this keeps from building up.
        alphas = block.alphas[steps[slot] + 1 - block.begin]
        correction = 1.0 / dot(width, n_panels * width, alphas, beta[slot])
        for state in range(0, n_panels * width, width):
            store(weighted_beta[slot], state, load(weighted_beta[slot], state, width) * correction)
    copy_narrow(width, group, weighted_beta, slots.carried[first:])


@inline
def backward_block(
    width: int,
    panels: Floats | None,
    gathers: Gathers | None,
    weights: StepWeights | None,
    ends: Floats,
    block: ForwardBlock,
    bounds: Ints,
    slots: Slots,
    posteriors: Floats,
    kept: Floats,
) -> None:
    """Go back through one block. `ends` has one row for all sequences, or one for each.

    Unless `kept` is `NOT_WANTED`, each step's row of it gets the next step's weighted beta.
    It is (panels, steps, width), or (1, steps, padded K).
    """
    n_panels = count_panels(width, slots.carried)
    waiting = 1 if block.begin + len(block.rows) < bounds[len(bounds) - 1] else 0
    while True:
        waiting, first, stop = fill(slots, bounds, waiting, False)
        if first == stop or slots.steps[first] < block.begin:
            return
        n_steps = RUN
        for slot in range(first, stop):
            sequence, step = slots.sequences[slot], slots.steps[slot]
            if step == bounds[sequence + 1] - 1:
                beta, weighted_beta = slots.product[slot], slots.carried[slot]
                end = ends[min(sequence, len(ends) - 1)]
                share = 1.0 / dot(width, n_panels * width, block.alphas[step - block.begin], end)
                for state in range(0, n_panels * width, width):
                    store(beta, state, load(end, state, width) * share)
                    store(weighted_beta, state, splat(0.0, width))
                _backward_step(width, n_panels, block, step, beta, weighted_beta, posteriors, kept)
                slots.steps[slot] = step = step - 1
            n_steps = min(n_steps, step + 1 - max(bounds[sequence], block.begin))

        if n_steps and stop - first == GROUP:
            _run(
                width,
                GROUP,
                panels,
                gathers,
                weights,
                block,
                slots,
                first,
                n_steps,
                posteriors,
                kept,
            )
        elif n_steps:
            _run(
                width,
                1,
                panels,
                gathers,
                weights,
                block,
                slots,
                first,
                n_steps,
                posteriors,
                kept,
            )

        for slot in range(first, stop):
            if slots.steps[slot] < bounds[slots.sequences[slot]]:
                slots.sequences[slot] = FREE


@cache
def backward_kernel(width: int) -> Callable[..., None]:
    @kernel
    def backward(
        panels: Floats | None,
        gathers: Gathers | None,
        weights: StepWeights | None,
        ends: Floats,
        block: ForwardBlock,
        bounds: Ints,
        slots: Slots,
        posteriors: Floats,
        kept: Floats,
    ) -> None:
        backward_block(
            width, panels, gathers, weights, ends, block, bounds, slots, posteriors, kept
        )

    return backward
