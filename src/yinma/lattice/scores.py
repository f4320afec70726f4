"""The table of each state's score at each step, handed out a block at a time."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from yinma.native.arrays import Floats, Ints, plain
from yinma.native.jit import kernel

#: No block is longer, so all can share one list of row numbers.
MAX_BLOCK_STEPS = 2**16
_IN_ORDER = np.arange(MAX_BLOCK_STEPS, dtype=np.int64)

#: Below this, a product with a likelihood might round to zero.
_LOG_FAINT = float(np.log(1e-100))


class Likelihoods(NamedTuple):
    """Scores out of logarithms: `exp(scores[row]) == table[row] * exp(log_scales[row])`."""

    table: Floats
    log_scales: Floats
    has_faint: bool


@kernel
def _subtract_maxima(table: Floats, shifted: Floats, maxima: Floats) -> bool:
    has_faint = False
    for row in range(len(table)):
        top = -np.inf
        for state in range(table.shape[1]):
            top = max(top, table[row, state])
        maxima[row] = top = top if top > -np.inf else 0.0
        for state in range(table.shape[1]):
            shifted[row, state] = gap = table[row, state] - top
            has_faint |= (gap < _LOG_FAINT) & (gap > -np.inf)
    return has_faint


def exponentiate(table: Floats) -> Likelihoods:
    """Each row divided by its largest entry, which keeps it in range."""
    shifted, maxima = np.empty(table.shape), np.empty(len(table))
    has_faint = _subtract_maxima(table, shifted, maxima)
    with np.errstate(under="ignore"):
        return Likelihoods(np.exp(shifted, out=shifted), maxima, has_faint)


class Lookup:
    """Step t scores `table[rows[t]]`. The caller has checked that the rows are in range."""

    def __init__(self, table: Floats, rows: Ints) -> None:
        self._table = plain(table, np.float64)
        self._rows = plain(rows, np.int64)
        self.n_steps = len(rows)

    def block(self, begin: int, end: int) -> tuple[Floats, Ints]:
        """A table, and the row of it for each step from `begin` to `end`."""
        return self._table, self._rows[begin:end]

    def likelihoods(self, begin: int, end: int) -> tuple[Likelihoods, Ints]:
        """`block`, out of logarithms."""
        rows = self._rows[begin:end]
        if self.n_steps < len(self._table):
            return exponentiate(self._table[rows]), _IN_ORDER[: end - begin]
        return self._all_likelihoods, rows

    @cached_property
    def _all_likelihoods(self) -> Likelihoods:
        return exponentiate(self._table)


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
        return plain(self._function(begin, end), np.float64), _IN_ORDER[: end - begin]

    def likelihoods(self, begin: int, end: int) -> tuple[Likelihoods, Ints]:
        table, rows = self.block(begin, end)
        return exponentiate(table), rows


Scores: TypeAlias = Lookup | Computed
