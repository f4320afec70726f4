"""Constrained parameters, each with a one-to-one map from free real numbers.

Optimisers and standard errors work on those numbers, and their count is what AIC and BIC need.
Entries that are 0 are structural: they stay 0, and have no free number.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from yinma.arrays import Array, Floats, Ints

#: On the way `towards` a bound, an entry keeps at least this share of its distance from it.
_LEAST_LEFT = 1 / 8


class Parameter(ABC):
    """A parameter's `value`, with the set of values that it may take.

    Parameters
    ----------
    value : array
    shared : tuple of int
        The axes along which the value is the same, as when the states share one variance.

    Examples
    --------
    >>> import numpy as np
    >>> Real(np.ones((3, 2)), shared=(0,)).size
    2
    """

    #: The limits of each entry. Intervals are drawn on a scale that has none.
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)

    def __init__(self, value: Floats, shared: tuple[int, ...] = ()) -> None:
        self.value, self.shared = value, shared
        index = (slice(1 if axis in shared else None) for axis in range(value.ndim))
        self._distinct = value[tuple(index)] if shared else value

    @property
    def size(self) -> int:
        """How many free numbers it has."""
        return len(self.to_unconstrained())

    @abstractmethod
    def to_unconstrained(self) -> Floats:
        """The (size,) free numbers of `value`."""

    def from_unconstrained(self, vector: Floats) -> Floats:
        """The value that (size,) free numbers stand for."""
        value = np.empty(self.value.shape)
        value[...] = self._constrain(vector)
        return value

    def pulled_back(self, slopes: Floats) -> Floats:
        """The gradient along the free numbers, from the derivative in each entry of `value`.

        For `Positive` and `Simplex` that is the derivative in the entry's logarithm, which for a
        probability is its expected count.
        """
        raise NotImplementedError

    def towards(self, target: Floats) -> Floats:
        """A valid value at or near `target`, which continues a line of valid values."""
        return self.value

    @abstractmethod
    def _constrain(self, vector: Floats) -> Floats: ...


class Real(Parameter):
    """Any real numbers.

    Parameters
    ----------
    value : array
    shared : tuple of int
        The axes along which the value is the same, as when the states share one variance.
    free : array of bool, optional
        Along the first axes, the entries that may change. By default all.

    Examples
    --------
    >>> import numpy as np
    >>> Real(np.array([-1.0, 2.0])).to_unconstrained()
    array([-1.,  2.])
    """

    def __init__(
        self, value: Floats, shared: tuple[int, ...] = (), free: Array | None = None
    ) -> None:
        super().__init__(value, shared)
        self._free = ... if free is None else free

    def to_unconstrained(self) -> Floats:
        return self._distinct[self._free].flatten()

    def _constrain(self, vector: Floats) -> Floats:
        value = self._distinct.copy()
        value[self._free] = vector.reshape(value[self._free].shape)
        return value

    def pulled_back(self, slopes: Floats) -> Floats:
        return np.asarray(slopes.sum(axis=self.shared, keepdims=True)[self._free]).ravel()

    def towards(self, target: Floats) -> Floats:
        return target


class Positive(Parameter):
    """Numbers above 0, by their logarithms.

    Parameters
    ----------
    value : array
    shared : tuple of int
        The axes along which the value is the same, as when the states share one variance.

    Examples
    --------
    >>> import numpy as np
    >>> Positive(np.array([5.0, 0.0])).from_unconstrained(np.zeros(1))
    array([1., 0.])
    """

    bounds = (0.0, np.inf)

    def to_unconstrained(self) -> Floats:
        return np.log(self._distinct[self._distinct > 0])

    def pulled_back(self, slopes: Floats) -> Floats:
        return np.asarray(slopes.sum(axis=self.shared, keepdims=True)[self._distinct > 0])

    def towards(self, target: Floats) -> Floats:
        return np.maximum(target, _LEAST_LEFT * self.value)

    def _constrain(self, vector: Floats) -> Floats:
        value = np.zeros(self._distinct.shape)
        value[self._distinct > 0] = np.exp(vector)
        return value


class Probability(Parameter):
    """Probabilities of yes or no, by their log-odds. Those that are 0 or 1 stay so.

    Parameters
    ----------
    value : array
    shared : tuple of int
        The axes along which the value is the same.

    Examples
    --------
    >>> import numpy as np
    >>> Probability(np.array([0.2, 1.0])).from_unconstrained(np.zeros(1))
    array([0.5, 1. ])
    """

    bounds = (0.0, 1.0)

    @property
    def _is_free(self) -> Array:
        return (self._distinct > 0) & (self._distinct < 1)

    def to_unconstrained(self) -> Floats:
        free = self._distinct[self._is_free]
        return np.log(free) - np.log1p(-free)

    def pulled_back(self, slopes: Floats) -> Floats:
        """From the derivative in each entry's log-odds."""
        return np.asarray(slopes.sum(axis=self.shared, keepdims=True)[self._is_free])

    def towards(self, target: Floats) -> Floats:
        highest = np.maximum(1 - _LEAST_LEFT * (1 - self.value) - 2.0**-52, self.value)
        return np.clip(target, _LEAST_LEFT * self.value, highest)

    def _constrain(self, vector: Floats) -> Floats:
        value = self._distinct.copy()
        value[self._is_free] = np.clip(np.exp(-np.logaddexp(0, -vector)), 1e-300, 1 - 2.0**-53)
        return value


class Simplex(Parameter):
    """Probabilities, by their log-odds against the first possible entry of their row.

    Parameters
    ----------
    value : array
        With the rows along its last axis. Each keeps its sum.
    rows : array of int, optional
        For a flat value, the row of each entry.

    Examples
    --------
    >>> import numpy as np
    >>> Simplex(np.array([0.2, 0.0, 0.8])).from_unconstrained(np.zeros(1))
    array([0.5, 0. , 0.5])
    """

    bounds = (0.0, 1.0)

    def __init__(self, value: Floats, rows: Ints | None = None) -> None:
        super().__init__(value)
        self._given_rows = rows

    @cached_property
    def _possible(self) -> tuple[Ints, Floats, Ints]:
        """The flat places of the entries above 0, their values, and their rows."""
        flat, rows = self.value.ravel(), self._given_rows
        (places,) = flat.nonzero()
        return (
            places,
            flat[places],
            places // self.value.shape[-1] if rows is None else rows[places],
        )

    @cached_property
    def _references(self) -> tuple[Ints, Array]:
        """For each possible entry, its row's first; and which entries are not a first."""
        rows = self._possible[2]
        if self._given_rows is None:
            references = rows.searchsorted(rows)
        else:
            _, firsts, row = np.unique(rows, return_index=True, return_inverse=True)
            references = firsts[row]
        return references, references != np.arange(len(references))

    def pulled_back(self, slopes: Floats) -> Floats:
        places, entries, rows = self._possible
        counts, shares = slopes.ravel()[places], entries / np.bincount(rows, entries)[rows]
        return np.asarray((counts - shares * np.bincount(rows, counts)[rows])[self._references[1]])

    def towards(self, target: Floats) -> Floats:
        floor, rows = _LEAST_LEFT * self.value, self._given_rows
        if not (target < floor).any():
            return target
        value = np.maximum(target, floor)
        wanted, found = (
            each.sum(axis=-1, keepdims=True) if rows is None else np.bincount(rows, each)[rows]
            for each in (self.value, value)
        )
        return np.asarray(value * wanted / np.maximum(found, 1e-300))

    @property
    def size(self) -> int:
        rows = self._possible[2]
        return len(rows) - int(np.count_nonzero(np.bincount(rows)))

    def to_unconstrained(self) -> Floats:
        references, is_free = self._references
        logs = np.log(self._possible[1])
        return np.asarray((logs - logs[references])[is_free])

    def _constrain(self, vector: Floats) -> Floats:
        (references, is_free), (places, entries, _) = self._references, self._possible
        logs, tops = np.zeros((2, len(references)))
        logs[is_free] = vector
        np.maximum.at(tops, references, logs)
        odds = np.exp(logs - tops[references])
        totals, sums = (np.bincount(references, each)[references] for each in (entries, odds))
        value = np.zeros(self.value.size)
        value[places] = odds * totals / sums
        return value.reshape(self.value.shape)


class PositiveDefinite(Parameter):
    """Covariances, by their Cholesky factors with the diagonal in logarithms.

    Parameters
    ----------
    value : (K, D, D) array
    shared : tuple of int
        (0,) if all states have one matrix.

    Examples
    --------
    >>> import numpy as np
    >>> PositiveDefinite(np.eye(2)[None]).to_unconstrained()
    array([0., 0., 0.])
    """

    def to_unconstrained(self) -> Floats:
        rows, columns = np.tril_indices(self.value.shape[-1])
        entries = np.linalg.cholesky(self._distinct)[:, rows, columns]
        entries[:, rows == columns] = np.log(entries[:, rows == columns])
        return np.asarray(entries.ravel(), np.float64)

    def towards(self, target: Floats) -> Floats:
        is_valid = np.linalg.eigvalsh(target - _LEAST_LEFT * self.value)[:, :1, None] > 0
        return np.where(is_valid, target, self.value)

    def _constrain(self, vector: Floats) -> Floats:
        rows, columns = np.tril_indices(self.value.shape[-1])
        factors = np.zeros(self._distinct.shape)
        factors[:, rows, columns] = vector.reshape(len(factors), -1)
        diagonal = np.arange(self.value.shape[-1])
        factors[:, diagonal, diagonal] = np.exp(factors[:, diagonal, diagonal])
        return np.asarray(factors @ factors.mT)
