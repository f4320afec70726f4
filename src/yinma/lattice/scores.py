"""The table of each state's score at each step, handed out a block at a time."""

from collections.abc import Callable
from typing import Self, TypeAlias

import numpy as np

from yinma.arrays import Floats, Ints, as_kernel_array
from yinma.lattice.vectorized.exp import Likelihoods, exponentiate

#: No block of computed scores is longer, so all can share one list of row numbers.
MAX_BLOCK_STEPS = 2**16
_IN_ORDER = np.arange(MAX_BLOCK_STEPS, dtype=np.int64)


class Lookup:
    """Step t scores `table[rows[t]]`. The caller has checked that the rows are in range."""

    def __init__(self, table: Floats, rows: Ints) -> None:
        self._table = as_kernel_array(table, np.float64)
        self._rows = as_kernel_array(rows, np.int64)
        self._exponentiated: Likelihoods | None = None
        self.n_steps = len(rows)

    def block(self, begin: int, end: int) -> tuple[Floats, Ints]:
        """A table, and the row of it for each step from `begin` to `end`."""
        return self._table, self._rows[begin:end]

    def likelihoods(self, begin: int, end: int) -> tuple[Likelihoods, Ints]:
        """`block`, out of logarithms."""
        rows = self._rows[begin:end]
        if self.n_steps < len(self._table):
            return exponentiate(self._table[rows]), _IN_ORDER[: end - begin]
        if self._exponentiated is None:
            self._exponentiated = exponentiate(self._table)
        return self._exponentiated, rows


class Computed:
    """`function(begin, end)` gives those steps' (end - begin, K) scores, on any thread."""

    def __init__(self, function: Callable[[int, int], Floats], n_steps: int) -> None:
        self._function = function
        self.n_steps = n_steps

    @classmethod
    def of(cls, table: Floats) -> Self:
        """A ready (T, K) table."""
        return cls(lambda begin, end: table[begin:end], len(table))

    def block(self, begin: int, end: int) -> tuple[Floats, Ints]:
        return as_kernel_array(self._function(begin, end), np.float64), _IN_ORDER[: end - begin]

    def likelihoods(self, begin: int, end: int) -> tuple[Likelihoods, Ints]:
        table, rows = self.block(begin, end)
        return exponentiate(table), rows


Scores: TypeAlias = Lookup | Computed
