"""The table of each state's score at each step, handed out a block at a time."""

from collections.abc import Callable
from typing import Self, TypeAlias

import numpy as np

from yinma.arrays import Floats, Ints, as_kernel_array
from yinma.lattice.vectorized.exp import Likelihoods, exponentiate
from yinma.lattice.vectorized.shared_columns import SharedColumns

_MOST_CELLS_SPREAD = 2**17
_ROW_NUMBERS = np.arange(2**17, dtype=np.int64)


def in_order(n_rows: int) -> Ints:
    """The rows of a table that has one for each step."""
    return _ROW_NUMBERS[:n_rows] if n_rows <= len(_ROW_NUMBERS) else np.arange(n_rows)


class Lookup:
    """Scores that repeat, as those of symbols do: step t scores `table[rows[t]]`.

    Parameters
    ----------
    table : (V, K) array
    rows : (T,) array of int
        The caller has checked that they are in range.

    Examples
    --------
    >>> table, rows = Lookup(np.array([[0.0, -1], [-2, 0]]), np.array([1, 1, 0])).block(1, 3)
    >>> table[rows].tolist()
    [[-2.0, 0.0], [0.0, -1.0]]
    """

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
            return exponentiate(self._table[rows]), in_order(end - begin)
        if self._exponentiated is None:
            self._exponentiated = exponentiate(self._table)
        return self._exponentiated, rows

    def shared(self, by: SharedColumns) -> "Scores":
        """The scores of more states, each of which takes one of these columns."""
        if len(self._table) > min(self.n_steps, _MOST_CELLS_SPREAD // len(by.columns)):
            return _Shared(lambda begin, end: self._table[self._rows[begin:end]], self.n_steps, by)
        return Lookup(self._table.take(by.columns, axis=1), self._rows)


class Computed:
    """Scores that are computed a block at a time, and never held whole.

    Parameters
    ----------
    function : callable
        `function(begin, end)` gives those steps' (end - begin, K) scores. It may be called more
        than once for a step, and on any thread.
    n_steps : int

    Examples
    --------
    >>> Computed(lambda begin, end: np.zeros((end - begin, 2)), 10**9).block(5, 8)[0].shape
    (3, 2)
    """

    def __init__(self, function: Callable[[int, int], Floats], n_steps: int) -> None:
        self._function = function
        self.n_steps = n_steps

    @classmethod
    def of(cls, table: Floats) -> Self:
        """A ready (T, K) table."""
        return cls(lambda begin, end: table[begin:end], len(table))

    def block(self, begin: int, end: int) -> tuple[Floats, Ints]:
        return as_kernel_array(self._function(begin, end), np.float64), in_order(end - begin)

    def likelihoods(self, begin: int, end: int) -> tuple[Likelihoods, Ints]:
        table, rows = self.block(begin, end)
        return exponentiate(table), rows

    def shared(self, by: SharedColumns) -> "Scores":
        return _Shared(self._function, self.n_steps, by)


class _Shared(Computed):
    """Only the few distinct columns are taken out of logarithms."""

    def __init__(self, function: Callable[[int, int], Floats], n_steps: int, by: SharedColumns):
        super().__init__(lambda begin, end: function(begin, end).take(by.columns, axis=1), n_steps)
        self._distinct, self._by = Computed(function, n_steps), by

    def likelihoods(self, begin: int, end: int) -> tuple[Likelihoods, Ints]:
        found, rows = self._distinct.likelihoods(begin, end)
        return found._replace(table=self._by.spread(found.table)), rows


Scores: TypeAlias = Lookup | Computed
