"""Forward-backward in plain probabilities, rescaled now and then (Rabiner 1989, section V.A).

    alpha[t] = (alpha[t - 1] @ transitions) * likelihoods[t]
    beta[t] = transitions @ (likelihoods[t + 1] * beta[t + 1])

Several sequences advance side by side, each in a slot, which turns a step into a matrix product.

Rounding a tiny alpha to zero is harmless while every state's predicted probability, the bracket
above, stays far greater than what was lost, or is a true zero. The forward kernel checks that at
every step, and otherwise gives up in favour of `logarithmic`.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from yinma.lattice.panels import multiply, panel_shape
from yinma.native.arrays import Floats, Ints
from yinma.native.jit import inline, kernel
from yinma.native.vectors import (
    any_lane,
    load,
    load_first,
    select,
    splat,
    store,
    store_first,
    sum_lanes,
)

N_SLOTS = 8
_SAFE = 1e-100
_SMALL, _LARGE = 2.0**-64, 2.0**64


class Slots(NamedTuple):
    """What the sequences in progress carry from step to step, and from block to block."""

    #: (N_SLOTS, padded K): the left side of the step's product, and its result.
    carried: Floats
    product: Floats
    #: (N_SLOTS,): which sequence each slot has, and at which step of the chunk.
    sequences: Ints
    steps: Ints


@inline
def _admit(width: int, slots: Slots, slot: int, sequence: int, step: int, initial: Floats) -> None:
    slots.sequences[slot], slots.steps[slot] = sequence, step
    for state in range(0, len(initial), width):
        store(slots.product, slot * len(initial) + state, load(initial, state, width))
        store(slots.carried, slot * len(initial) + state, splat(0.0, width))


@inline
def _dot(width: int, n_panels: int, left: Floats, right: Floats) -> float:
    """The inner product of two rows, of which `left` may lack the padding."""
    total = splat(0.0, width)
    for panel in range(n_panels):
        state = panel * width
        total += load_first(left, state, len(left) - state, width) * load(right, state, width)
    return sum_lanes(total)  # type: ignore[no-any-return]


@cache
def forward_kernel(width: int) -> Callable[..., bool]:
    @kernel
    def forward(
        panels: Floats,
        start: Floats,
        end: Floats,
        zeros_are_true: bool,
        table: Floats,
        log_scales: Floats,
        rows: Ints,
        begin: int,
        bounds: Ints,
        slots: Slots,
        alphas: Floats,
        rescalings: Floats,
        log_totals: Floats,
    ) -> bool:
        """Advance through one block, and say whether that was accurate.

        The block's `alphas` and `rescalings` are kept unless those arrays are empty.
        """
        shape = panel_shape(width, panels)
        n_states, n_padded = table.shape[1], shape[0] * width
        lowest_suspect = 0.0 if zeros_are_true else -1.0
        n_busy = waiting = 1 if begin > 0 else 0
        while True:
            multiply(width, slots.carried, n_busy, panels, shape, slots.product)
            n_continuing = n_busy
            while n_busy < N_SLOTS and waiting < len(log_totals):
                if bounds[waiting] < bounds[waiting + 1]:
                    _admit(width, slots, n_busy, waiting, bounds[waiting], start)
                    n_busy += 1
                waiting += 1

            kept = 0
            for slot in range(n_busy):
                sequence, step = slots.sequences[slot], slots.steps[slot]
                row, alpha = rows[step - begin], slots.carried[kept]
                sums, suspect = splat(0.0, width), False
                for panel in range(shape[0]):
                    state = panel * width
                    predicted = load(slots.product, slot * n_padded + state, width)
                    suspect |= any_lane((predicted < _SAFE) & (predicted > lowest_suspect))
                    likelihood = load_first(table, row * n_states + state, n_states - state, width)
                    store(alpha, state, predicted * likelihood)
                    sums += predicted * likelihood
                if suspect and slot < n_continuing:
                    return False

                total, rescaling = sum_lanes(sums), 1.0
                log_totals[sequence] += log_scales[row]
                if not _SMALL < total < _LARGE:
                    if total < _SAFE:
                        return False
                    rescaling = 1.0 / total
                    log_totals[sequence] += np.log(total)
                    for state in range(0, n_padded, width):
                        store(alpha, state, load(alpha, state, width) * rescaling)
                if len(alphas):
                    rescalings[step - begin] = rescaling
                    for panel in range(shape[0]):
                        state = panel * width
                        at = (step - begin) * n_states + state
                        store_first(alphas, at, n_states - state, load(alpha, state, width))

                if step + 1 < bounds[sequence + 1]:
                    slots.sequences[kept], slots.steps[kept] = sequence, step + 1
                    kept += 1
                else:
                    total = _dot(width, shape[0], alpha, end)
                    if total < _SAFE:
                        return False
                    log_totals[sequence] += np.log(total)
            n_busy = kept
            if waiting == len(log_totals) and (kept == 0 or slots.steps[0] == begin + len(rows)):
                return True

    return forward


@cache
def backward_kernel(width: int) -> Callable[..., None]:
    @kernel
    def backward(
        transposed: Floats,
        end: Floats,
        table: Floats,
        rows: Ints,
        begin: int,
        bounds: Ints,
        slots: Slots,
        alphas: Floats,
        rescalings: Floats,
        posteriors: Floats,
        onward: Floats,
    ) -> None:
        """Go back through one block. `posteriors` may be `alphas` itself.

        Unless it is empty, `onward` gets, in panels, what multiplies `alphas[t, i]` and
        `transitions[i, j]` to give the probability of moving from i to j after step t.
        """
        shape = panel_shape(width, transposed)
        n_states, n_sequences = table.shape[1], len(bounds) - 1
        n_busy = waiting = 1 if begin + len(rows) < bounds[n_sequences] else 0
        while True:
            multiply(width, slots.carried, n_busy, transposed, shape, slots.product)
            n_continuing = n_busy
            while n_busy < N_SLOTS and waiting < n_sequences:
                if bounds[waiting] < bounds[waiting + 1]:
                    _admit(width, slots, n_busy, waiting, bounds[waiting + 1] - 1, end)
                    n_busy += 1
                waiting += 1

            kept = 0
            for slot in range(n_busy):
                sequence, step = slots.sequences[slot], slots.steps[slot]
                here, row = step - begin, rows[step - begin]
                # From the last step back, alpha * beta goes on summing to 1, up to rounding.
                share = 1.0 / _dot(width, shape[0], alphas[here], slots.product[slot])
                rescaling = rescalings[here]
                if slot >= n_continuing:
                    rescaling *= share
                for panel in range(shape[0]):
                    state = panel * width
                    count, at = n_states - state, slot * shape[0] * width + state
                    if len(onward):
                        later = load(slots.carried, at, width)
                        store(onward, (panel * len(rows) + here) * width, later)
                    alpha = load_first(alphas, here * n_states + state, count, width)
                    beta = load(slots.product, at, width)
                    store_first(posteriors, here * n_states + state, count, alpha * beta * share)
                    # The beta of a state that no path reaches could overflow, so it is dropped.
                    likelihood = load_first(table, row * n_states + state, count, width)
                    gain = select(alpha > 0.0, likelihood * rescaling, 0.0)
                    store(slots.carried[kept], state, gain * beta)
                if step > bounds[sequence]:
                    slots.sequences[kept], slots.steps[kept] = sequence, step - 1
                    kept += 1
            n_busy = kept
            if waiting == n_sequences and (kept == 0 or slots.steps[0] < begin):
                return

    return backward


@cache
def pair_kernel(width: int) -> Callable[..., None]:
    @kernel
    def sum_pairs(alphas: Floats, onward: Floats, sums: Floats) -> None:
        """`sums = alphas.T @ onward`."""
        multiply(width, alphas.T, len(sums), onward, (len(onward), len(alphas)), sums)

    return sum_pairs
