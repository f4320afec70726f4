"""Tables for many states that share a few columns, as the ages of one semi-Markov state do."""

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array, as_kernel_array
from yinma.lattice.vectorized.panels import padded_length
from yinma.native.jit import kernel
from yinma.native.simd import load_first, splat, store, sum_lanes

_LANES = 8


class SharedColumns:
    """State s has column `columns[s]`, and each column has a state.

    Examples
    --------
    >>> SharedColumns(np.array([0, 0, 1])).summed(np.array([[0.25, 0.25, 0.5]]))
    array([[0.5, 0.5]])
    """

    def __init__(self, columns: Ints) -> None:
        self.columns, self.n_columns = columns, int(columns.max()) + 1
        firsts = np.flatnonzero(np.diff(columns, prepend=-1))
        #: Neighbouring states of one column: their bounds, and that column.
        self._runs = np.append(firsts, len(columns)), columns[firsts]

    def spread(self, table: Floats) -> Floats:
        """Each state's entries, in rows padded with zeros."""
        n_padded = padded_length(len(self.columns))
        cells = aligned_array((len(table) * n_padded + _LANES,), float, None)
        _spread(*self._runs, table, n_padded, cells)
        return cells[:-_LANES].reshape(len(table), n_padded)

    def summed(self, table: Floats) -> Floats:
        """(T, S) entries, added up by column."""
        sums = np.zeros((len(table), self.n_columns))
        _add_up(*self._runs, as_kernel_array(table, np.float64), sums)
        return sums


@kernel
def _spread(bounds: Ints, columns: Ints, table: Floats, n_padded: int, cells: Floats) -> None:
    """A run's last vector spills into the next run, which overwrites it."""
    for row in range(len(table)):
        for run in range(len(columns)):
            values = splat(table[row, columns[run]], _LANES)
            for state in range(bounds[run], bounds[run + 1], _LANES):
                store(cells, row * n_padded + state, values)
        for state in range(bounds[len(columns)], n_padded, _LANES):
            store(cells, row * n_padded + state, splat(0.0, _LANES))


@kernel
def _add_up(bounds: Ints, columns: Ints, table: Floats, sums: Floats) -> None:
    for row in range(len(table)):
        for run in range(len(columns)):
            total, stop = splat(0.0, _LANES), bounds[run + 1]
            for state in range(bounds[run], stop, _LANES):
                total += load_first(table, row * table.shape[1] + state, stop - state, _LANES)
            sums[row, columns[run]] += sum_lanes(total)
