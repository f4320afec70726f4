"""Discrete data hold few distinct rows, so each is scored and counted once."""

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.hmm.emissions.lanes import LANES
from yinma.hmm.inputs.data import Data
from yinma.native.jit import kernel

#: The search pays from this many steps on, and while a row comes this many times on average.
_FEWEST_STEPS, _FEWEST_REPEATS = 2048, 8
_MOST_DISTINCT = 2**13


class RepeatedData(Data):
    """Data whose step t equals `distinct[rows[t]]`."""

    __slots__ = ("distinct", "rows")

    def __init__(self, values: Array, distinct: Data, rows: Ints) -> None:
        super().__init__(values)
        self.distinct, self.rows = distinct, rows

    def __getitem__(self, steps: slice | Array) -> "RepeatedData":
        return RepeatedData(self.values[steps], self.distinct, self.rows[steps])


def with_repeats(data: Data) -> Data:
    """`RepeatedData`, if the (T, D) numbers have few distinct rows. Otherwise `data`."""
    values = data.values
    if data.inputs is not None or len(values) < _FEWEST_STEPS:
        return data
    if not (values.flags.f_contiguous and values.flags.behaved):
        values = as_kernel_array(values, np.float64)
    rows = np.empty(len(values), np.int64)
    most = min(len(values) // _FEWEST_REPEATS, _MOST_DISTINCT)
    slots = np.full(4 << most.bit_length(), -1, np.int32)
    distinct = np.empty((most, values.shape[1]), np.uint64)
    n_distinct = _number_rows(values.view(np.uint64), slots, distinct, rows)
    if n_distinct < 0:
        return data
    return RepeatedData(values, Data(distinct[:n_distinct].view(np.float64).copy()), rows)


@kernel
def _number_rows(bits: Array, slots: Array, distinct: Array, rows: Ints) -> int:
    """Number the rows by a hash table, and count them; or give -1 if `distinct` overflows."""
    n_steps, n_columns = bits.shape
    n_distinct, mask = 0, len(slots) - 1
    for step in range(n_steps):
        mixed = np.uint64(0)
        for column in range(n_columns):
            # A small whole number differs only in its highest bits.
            value = bits[step, column]
            mixed = (mixed + value + (value >> np.uint64(40))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(mixed >> np.uint64(44)) & mask
        while True:
            row = slots[slot]
            if row < 0:
                if n_distinct == len(distinct):
                    return -1
                row = slots[slot] = n_distinct
                n_distinct += 1
                for column in range(n_columns):
                    distinct[row, column] = bits[step, column]
            is_same = True
            for column in range(n_columns):
                is_same &= distinct[row, column] == bits[step, column]
            if is_same:
                break
            slot = (slot + 1) & mask
        rows[step] = row
    return n_distinct


def without_repeats(data: Data, weights: Floats) -> tuple[Data, Floats]:
    """Steps and their (T, K) weights, as fewer steps with the same weighted sums."""
    if isinstance(data, RepeatedData) and len(data) > len(data.distinct):
        return data.distinct, sum_by_row(data.rows, weights, len(data.distinct))
    return data, weights


def sum_by_row(rows: Ints, weights: Floats, n_rows: int) -> Floats:
    """(n_rows, K): the sum of the (T, K) weights of each row's steps."""
    sums = np.zeros((n_rows, weights.shape[1]))
    add_rows(as_kernel_array(rows, np.int64), as_kernel_array(weights, np.float64), sums)
    return sums


@kernel
def add_rows(rows: Ints, weights: Floats, counts: Floats) -> None:
    """counts[rows[t]] += weights[t]"""
    n_steps, n_states = weights.shape
    # Unsigned indices spare a test for negative ones, and short loops go outside.
    if n_states < LANES:
        for state in range(n_states):
            for step in range(n_steps):
                counts[np.uint64(rows[step]), state] += weights[step, state]
    else:
        for step in range(n_steps):
            row = np.uint64(rows[step])
            for state in range(n_states):
                counts[row, state] += weights[step, state]
