"""The perceptron's inner loop: score a sequence, decode it, and correct the mistakes."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice.viterbi import best_path
from yinma.native.jit import inline, kernel
from yinma.native.simd import convert, load, prefetch, splat, store

#: Dropout reads its coin tosses from a pool of this size, from a random place for each sequence.
N_TOSSES = 2**15
_AHEAD = 2  # steps, by which rows are fetched before they are added
_LARGEST_WEIGHT = 2**15 - 1


class Learner(NamedTuple):
    """The weights so far. Each update is also added to a `timed` array, times the clock.

    The mean of a weight over all of training is then `weight - timed / clock` (Daumé 2006).
    """

    rows: Array  # (n_features * K + width,) int16; the tail lets the last vector overhang
    timed_rows: Floats  # (n_features * K,)
    log_start: Floats
    panels: Floats
    log_end: Floats
    timed_chain: Floats  # (K + 1, K + 1): from, to; state K is the edge of the sequence


class Scratch(NamedTuple):
    table: Floats
    cells: Floats
    predecessors: Array
    path: Array


@inline
def _nudge_row(learner: Learner, place: int, change: int, clock: int) -> None:
    if abs(learner.rows[place] + change) <= _LARGEST_WEIGHT:
        learner.rows[place] += change
        learner.timed_rows[place] += change * clock


@inline
def _nudge_chain(learner: Learner, path: Array, n_steps: int, change: int, clock: int) -> None:
    edge = len(learner.timed_chain) - 1
    width = learner.panels.shape[2]
    learner.log_start[path[0]] += change
    learner.timed_chain[edge, path[0]] += change * clock
    for step in range(1, n_steps):
        source, target = path[step - 1], path[step]
        learner.panels[target // width, source, target % width] += change
        learner.timed_chain[source, target] += change * clock
    learner.log_end[path[n_steps - 1]] += change
    learner.timed_chain[path[n_steps - 1], edge] += change * clock


@cache
def learning_kernel(width: int) -> Callable[..., None]:
    """The training loop for chains of this vector width."""

    def learn(
        features: Array,
        gold: Array,
        offsets: Ints,
        order: Ints,
        tosses: Array,
        first_tosses: Ints,
        margin: int,
        clock: int,
        learner: Learner,
        scratch: Scratch,
    ) -> None:
        """Visit the sequences in `order`. A toss is 0 to drop a feature and -1 to keep it."""
        table, cells, predecessors, path = scratch
        n_slots, n_states = features.shape[1], table.shape[1]
        for visit in range(len(order)):
            begin = offsets[order[visit]]
            n_steps = offsets[order[visit] + 1] - begin
            right = gold[begin : begin + n_steps]
            for step in range(n_steps):
                toss = (first_tosses[visit] + step * n_slots) & (N_TOSSES - 1)
                for slot in range(n_slots if step + _AHEAD < n_steps else 0):
                    prefetch(learner.rows, features[begin + step + _AHEAD, slot] * n_states)
                for state in range(0, n_states, width):
                    total = splat(np.int32(0), width)
                    for slot in range(np.uint64(n_slots)):
                        feature = features[begin + step, slot] & tosses[np.uint64(toss) + slot]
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
                    toss = (first_tosses[visit] + step * n_slots) & (N_TOSSES - 1)
                    for slot in range(n_slots):
                        feature = features[begin + step, slot] & tosses[toss + slot]
                        if feature:
                            _nudge_row(learner, feature * n_states + right[step], 1, clock)
                            _nudge_row(learner, feature * n_states + path[step], -1, clock)
            if mistaken:
                _nudge_chain(learner, right, n_steps, 1, clock)
                _nudge_chain(learner, path, n_steps, -1, clock)
            clock += 1

    return kernel(learn)
