"""The perceptron's inner loop: score a sequence, decode it, and correct the mistakes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.vectorized.viterbi import best_path
from yinma.native.jit import inline, kernel
from yinma.native.simd import convert, load, prefetch, splat, store

#: Dropout reads one random mask of this length, from a random place for each sequence.
DROPOUT_MASK_LENGTH = 2**15
_AHEAD = 2  # steps, by which rows are fetched before they are added
_LARGEST_WEIGHT = 2**15 - 1


class Learner(NamedTuple):
    """The weights so far. Each update is also summed, times the number of examples before it.

    A weight's mean is then `weight - weighted_updates / n_examples_seen` (Daumé 2006).
    """

    rows: Array  # (n_features * K + width,) int16; the tail lets the last vector overhang
    weighted_row_updates: Floats  # (n_features * K,)
    log_start: Floats
    panels: Floats
    log_end: Floats
    weighted_chain_updates: Floats  # (K + 1, K + 1): from, to; state K is the edge of the sequence


class Scratch(NamedTuple):
    table: Floats
    cells: Floats
    predecessors: Array
    path: Array


@inline
def _update_feature(learner: Learner, place: int, change: int, n_examples_seen: int) -> None:
    if abs(learner.rows[place] + change) <= _LARGEST_WEIGHT:
        learner.rows[place] += change
        learner.weighted_row_updates[place] += change * n_examples_seen


@inline
def _update_chain(
    learner: Learner, path: Array, n_steps: int, change: int, n_examples_seen: int
) -> None:
    edge = len(learner.weighted_chain_updates) - 1
    width = learner.panels.shape[2]
    learner.log_start[path[0]] += change
    learner.weighted_chain_updates[edge, path[0]] += change * n_examples_seen
    for step in range(1, n_steps):
        source, target = path[step - 1], path[step]
        learner.panels[target // width, source, target % width] += change
        learner.weighted_chain_updates[source, target] += change * n_examples_seen
    learner.log_end[path[n_steps - 1]] += change
    learner.weighted_chain_updates[path[n_steps - 1], edge] += change * n_examples_seen


@cache
def learning_kernel(width: int) -> Callable[..., None]:
    """The training loop for chains of this vector width."""

    def learn(
        features: Array,
        gold: Array,
        offsets: Ints,
        order: Ints,
        dropout_mask: Array,
        mask_starts: Ints,
        learning_rates: Ints,
        margin: int,
        n_examples_seen: int,
        learner: Learner,
        scratch: Scratch,
    ) -> None:
        """Visit the sequences in `order`. The mask is 0 to drop a feature and -1 to keep it."""
        table, cells, predecessors, path = scratch
        n_slots, n_states = features.shape[1], table.shape[1]
        for visit in range(len(order)):
            begin = offsets[order[visit]]
            n_steps = offsets[order[visit] + 1] - begin
            right = gold[begin : begin + n_steps]
            for step in range(n_steps):
                mask_at = (mask_starts[visit] + step * n_slots) & (DROPOUT_MASK_LENGTH - 1)
                for slot in range(n_slots if step + _AHEAD < n_steps else 0):
                    prefetch(learner.rows, features[begin + step + _AHEAD, slot] * n_states)
                for state in range(0, n_states, width):
                    total = splat(np.int32(0), width)
                    for slot in range(np.uint64(n_slots)):
                        feature = (
                            features[begin + step, slot] & dropout_mask[np.uint64(mask_at) + slot]
                        )
                        row = load(learner.rows, feature * n_states + state, width)
                        total += convert(row, np.int32)
                    # Lanes past the last state spill into the next step, which overwrites them.
                    store(table, step * n_states + state, convert(total, np.float64))
                table[step, right[step]] -= margin
            best_path(
                width,
                learner.panels,
                learner.log_start,
                learner.log_end,
                table,
                n_steps,
                cells,
                predecessors,
                path,
            )
            mistaken = False
            for step in range(n_steps):
                if path[step] != right[step]:
                    mistaken = True
                    mask_at = (mask_starts[visit] + step * n_slots) & (DROPOUT_MASK_LENGTH - 1)
                    for slot in range(n_slots):
                        feature = features[begin + step, slot] & dropout_mask[mask_at + slot]
                        if feature:
                            rate = learning_rates[slot]
                            _update_feature(
                                learner, feature * n_states + right[step], rate, n_examples_seen
                            )
                            _update_feature(
                                learner, feature * n_states + path[step], -rate, n_examples_seen
                            )
            if mistaken:
                _update_chain(learner, right, n_steps, 1, n_examples_seen)
                _update_chain(learner, path, n_steps, -1, n_examples_seen)
            n_examples_seen += 1

    return kernel(learn)
