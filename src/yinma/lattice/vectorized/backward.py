"""The backward recurrence, on the scales that `forward` chose.

    beta[t] = transitions @ (likelihoods[t + 1] * beta[t + 1])

The bracket is what a slot carries, called `onward`. Then `alpha[t] * beta[t]` is the posterior, and
`alpha[t, i] * transitions[i, j] * onward[j]` the probability of moving from i to j.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.vectorized.forward import RUN, Block
from yinma.lattice.vectorized.interleave import FREE, Slots, copy_narrow, fill
from yinma.lattice.vectorized.panels import GROUP, NARROW, dot, multiply, panel_shape
from yinma.native.jit import inline, kernel
from yinma.native.simd import load, local, minimum, select, splat, store, store_first


@inline
def _absorb(
    width: int,
    n_panels: int,
    block: Block,
    step: int,
    beta: Floats,
    onward: Floats,
    posteriors: Floats,
    all_onward: Floats,
) -> None:
    """Give a step its posterior, and move `onward` back over it."""
    here, n_states, n_padded = step - block.begin, posteriors.shape[1], n_panels * width
    row, rescaling = block.rows[np.uint64(here)], block.rescalings[np.uint64(here)]
    for panel in range(n_panels):
        state = panel * width
        if len(all_onward):
            store(all_onward, (panel * len(block.rows) + here) * width, load(onward, state, width))
        alphas, betas = load(block.alphas, here * n_padded + state, width), load(beta, state, width)
        posterior = minimum(alphas * betas, 1.0)
        store_first(posteriors, here * n_states + state, n_states - state, posterior)
        # The beta of a state that no path reaches could overflow, so it is dropped.
        likelihoods = load(block.table, row * n_padded + state, width)
        store(onward, state, select(alphas > 0.0, likelihoods * rescaling, 0.0) * betas)


@inline
def _run(
    width: int,
    group: int,
    transposed: Floats,
    block: Block,
    slots: Slots,
    first: int,
    n_steps: int,
    posteriors: Floats,
    all_onward: Floats,
) -> None:
    """Take `group` slots from `first` on back by `n_steps`, which is at least 1."""
    shape = panel_shape(width, transposed)
    onward, beta, steps = slots.carried[first:], slots.product[first:], slots.steps[first:]
    if width <= NARROW:
        onward, beta = local(group, width), local(group, width)
    copy_narrow(width, group, slots.carried[first:], onward)
    for taken in range(n_steps):
        multiply(width, onward, group, transposed, shape, beta, taken)
        for slot in range(group):
            step = steps[slot] - taken
            _absorb(width, shape[0], block, step, beta[slot], onward[slot], posteriors, all_onward)
    for slot in range(group):
        steps[slot] -= n_steps
        # The posterior sums to 1 but for rounding, which this keeps from building up.
        alphas = block.alphas[steps[slot] + 1 - block.begin]
        correction = 1.0 / dot(width, shape[0] * width, alphas, beta[slot])
        for state in range(0, shape[0] * width, width):
            store(onward[slot], state, load(onward[slot], state, width) * correction)
    copy_narrow(width, group, onward, slots.carried[first:])


@cache
def backward_kernel(width: int) -> Callable[..., None]:
    @kernel
    def backward(
        transposed: Floats,
        ends: Floats,
        block: Block,
        bounds: Ints,
        slots: Slots,
        posteriors: Floats,
        all_onward: Floats,
    ) -> None:
        """Go back through one block. `all_onward` is empty, or gets each step's, in panels.

        `ends` has one row for all sequences, or one for each.
        """
        n_panels = panel_shape(width, transposed)[0]
        waiting = 1 if block.begin + len(block.rows) < bounds[len(bounds) - 1] else 0
        while True:
            waiting, first, stop = fill(slots, bounds, waiting, False)
            if first == stop or slots.steps[first] < block.begin:
                return
            n_steps = RUN
            for slot in range(first, stop):
                sequence, step = slots.sequences[slot], slots.steps[slot]
                if step == bounds[sequence + 1] - 1:
                    beta, onward = slots.product[slot], slots.carried[slot]
                    end = ends[min(sequence, len(ends) - 1)]
                    share = 1.0 / dot(
                        width, n_panels * width, block.alphas[step - block.begin], end
                    )
                    for state in range(0, n_panels * width, width):
                        store(beta, state, load(end, state, width) * share)
                        store(onward, state, splat(0.0, width))
                    _absorb(width, n_panels, block, step, beta, onward, posteriors, all_onward)
                    slots.steps[slot] = step = step - 1
                n_steps = min(n_steps, step + 1 - max(bounds[sequence], block.begin))

            if n_steps and stop - first == GROUP:
                _run(width, GROUP, transposed, block, slots, first, n_steps, posteriors, all_onward)
            elif n_steps:
                _run(width, 1, transposed, block, slots, first, n_steps, posteriors, all_onward)

            for slot in range(first, stop):
                if slots.steps[slot] < bounds[slots.sequences[slot]]:
                    slots.sequences[slot] = FREE

    return backward


@cache
def pair_kernel(width: int) -> Callable[..., None]:
    @kernel
    def sum_pairs(alphas: Floats, all_onward: Floats, sums: Floats) -> None:
        """`sums = alphas.T @ all_onward`."""
        multiply(width, alphas.T, len(sums), all_onward, (len(all_onward), len(alphas)), sums, 0)

    return sum_pairs
