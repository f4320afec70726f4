"""Symbols from a finite list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from yinma.arrays import Array, Floats, Ints, aligned_array, as_kernel_array
from yinma.checks import flag, is_missing, short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import log_prior, n_free, reestimated
from yinma.hmm.emissions import kernels
from yinma.hmm.emissions.base import BuiltIn, FitOptions
from yinma.hmm.inputs.observations import Place, Values, not_a_name, one_column
from yinma.hmm.inputs.parameters import (
    Table,
    distributions,
    logarithm,
    own_labels,
    read_table,
    require_probabilities,
)
from yinma.hmm.inputs.vocabulary import UNKNOWN, Vocabulary
from yinma.hmm.transitions.sampling import draw
from yinma.lattice import Lookup


class Categorical(BuiltIn):
    """One symbol a step. `probabilities[state, symbol]` is an array, a mapping or a DataFrame.

    `unseen` is the probability of any symbol outside `symbols`, one number or one for each
    state; each row then sums to 1 with it. Without it, such a symbol is an error.
    `np.asarray` and indexing give the probabilities.
    """

    kind = "categorical"
    parameter_names = ("probabilities",)
    symbol_names: Vocabulary

    def __init__(self, probabilities: Any, *, symbols: Any = None, unseen: Any = None) -> None:
        table = read_table("emissions", probabilities)
        if table.values.ndim != 2:
            raise YinmaError(
                f"emissions has shape {table.values.shape}. Give a table of shape (states, "
                "symbols), or a family such as Gaussian."
            )
        if symbols is None:
            symbols = own_labels(table.columns) or range(table.values.shape[1])
        self.symbol_names = Vocabulary.of(symbols, "symbol")
        self.state_names = Vocabulary(table.rows, "state") if isinstance(table.rows, list) else None
        self.n_states = len(table.values)
        states = self.state_names or Vocabulary(range(self.n_states), "state")
        outcomes = table.shaped(states, self.symbol_names)
        require_probabilities("emissions", outcomes, states, self.symbol_names)
        argument = "emissions"
        if unseen is not None:
            given = read_table("unseen", unseen)
            rest = given.shaped(states) if given.values.ndim else given.values.repeat(len(states))
            require_probabilities("unseen", rest, states)
            outcomes, argument = np.column_stack([outcomes, rest]), "emissions, with unseen,"
        self._outcomes = read_only(distributions(argument, outcomes, states, None))
        self.probabilities = self._outcomes[:, : len(self.symbol_names)]
        self.unseen = None if unseen is None else self._outcomes[:, -1]
        # The table of scores has a row for each outcome, and then one for a missing step.
        self._missing = outcomes.shape[1]
        self._log_table = aligned_array((self._missing + 1, self.n_states), np.float64)
        self._log_table[:-1] = logarithm(self._outcomes.T)
        self._seal()

    @property
    def symbols(self) -> tuple[Any, ...]:
        """The names of the columns of `probabilities`."""
        return self.symbol_names.as_tuple

    @property
    def shape(self) -> tuple[int, ...]:
        """(states, symbols)."""
        return self.probabilities.shape

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.probabilities, dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return self.probabilities[index]

    @property
    def T(self) -> Floats:
        """`probabilities[symbol, state]`."""
        return self.probabilities.T

    def sum(self, *args: Any, **options: Any) -> Any:
        """That of `probabilities`."""
        return self.probabilities.sum(*args, **options)

    def tolist(self) -> Any:
        """`probabilities` as lists."""
        return self.probabilities.tolist()

    def __len__(self) -> int:
        return self.n_states

    def arguments(self) -> dict[str, Any]:
        symbols = None if self.symbol_names.are_numbered else self.symbols
        given = {"probabilities": self.probabilities, "symbols": symbols, "unseen": self.unseen}
        return {key: value for key, value in given.items() if value is not None}

    def with_symbols(self, symbols: Vocabulary) -> Self:
        """These probabilities under a list of symbols: aligned by name if both have names."""
        if symbols.names == self.symbol_names.names:
            return self
        rows = self.state_names and list(self.state_names.names)
        columns = range(len(self.symbol_names)) if self.symbol_names.are_numbered else self.symbols
        table = Table("emissions", self.probabilities, rows or None, columns)
        return type(self)(table, symbols=symbols, unseen=self.unseen)

    def encode(self, values: Values, place: Place) -> Ints:
        names = self.symbol_names
        if isinstance(values, np.ndarray):
            values = one_column(values, place)
            assert isinstance(values, np.ndarray)
            if names.are_numbered and values.dtype.kind in "iu" and len(values):
                rows = as_kernel_array(values, np.int64)
                if np.maximum.reduce(rows.view(np.uint64)) < len(names):  # negative ones are huge
                    return rows
        elif isinstance(values, str):
            self._require_characters(values)
        try:
            if type(values) is list and len(values) < 64:  # too short to repay the general way
                return np.array([names.index[value] for value in values], np.int64)
        except (KeyError, TypeError):
            pass
        return self._look_up(values, place)

    def _look_up(self, values: Values, place: Place) -> Ints:
        try:
            rows = self.symbol_names.look_up(values)
        except TypeError:
            raise not_a_name(values, place) from None
        steps = np.flatnonzero(rows == UNKNOWN)
        if isinstance(values, np.ndarray) and values.dtype != object:
            missing = np.asarray(values[steps] != values[steps])
        else:
            missing = np.array([is_missing(values[step]) for step in steps.tolist()], bool)
        if self.unseen is None and not missing.all():
            step = int(steps[np.argmin(missing)])
            remedy = " Use one of them, or None for a missing observation."
            raise self.symbol_names.unknown(values[step], place(step), remedy)
        rows[steps] = np.where(missing, self._missing, len(self.symbol_names))
        return rows

    def _require_characters(self, text: str) -> None:
        if text and not self._has_characters:
            raise YinmaError(
                f"the text {short_repr(text)} would be read as characters, but the model's symbols are "
                f"{short_repr(self.symbols)}. Give each sequence as a list of symbols."
            )

    @cached_property
    def _has_characters(self) -> bool:
        return any(isinstance(name, str) and len(name) == 1 for name in self.symbol_names.names)

    def log_densities(self, data: Array) -> Floats:
        return self._log_table[data]

    def scores(self, data: Array) -> Lookup:
        return Lookup(self._log_table, data)

    def statistics(self, data: Array, weights: Floats) -> "SymbolCounts":
        n_rows = len(self._log_table)
        return SymbolCounts.of(
            n_rows, None, [(data, weights.copy() if len(data) < n_rows else weights)]
        )

    def updated(self, statistics: "SymbolCounts", rules: FitOptions) -> Self:
        if "probabilities" in rules.frozen:
            return self
        outcomes = reestimated(self._outcomes, statistics.total()[:-1].T, rules.smoothing)
        unseen = None if self.unseen is None else outcomes[:, -1]
        n_symbols = len(self.symbol_names)
        return type(self)(outcomes[:, :n_symbols], symbols=self.symbol_names, unseen=unseen)

    @classmethod
    def guess(
        cls,
        data: Array,
        weights: Floats,
        rng: np.random.Generator,
        *,
        symbols: Any = None,
        unseen: bool = False,
    ) -> Self:
        """`data` numbers the `symbols`, and holds their count at a missing step."""
        n_symbols, unseen = len(symbols), flag("unseen", unseen)
        counts = SymbolCounts.of(n_symbols + 1, None, [(data, weights)]).total().T
        counts[:, -1] = 0  # from here on, the column of unseen symbols
        counts = counts[:, : n_symbols + unseen] + 0.1
        # The other states' counts leave room to move, and noise parts states that look alike.
        counts += 0.25 * np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
        counts *= rng.uniform(0.8, 1.2, counts.shape)
        shares = counts / counts.sum(axis=1, keepdims=True)
        return cls(shares[:, :n_symbols], symbols=symbols, unseen=shares[:, -1] if unseen else None)

    def sample(self, states: Ints, rng: np.random.Generator) -> Any:
        """An array for numbered symbols, else a list. Symbols outside the list are not drawn."""
        ids = draw(self.probabilities, states, rng)
        return ids if self.symbol_names.are_numbered else self.symbol_names.pick(ids)

    def centres(self) -> Floats:
        return (self.probabilities @ np.arange(len(self.symbol_names)))[:, None]

    def parameter_counts(self) -> dict[str, int]:
        return {"probabilities": n_free(self._outcomes)}

    def log_prior(self, rules: FitOptions) -> float:
        frozen = "probabilities" in rules.frozen
        return 0.0 if frozen else log_prior(self._outcomes, rules.smoothing)


@dataclass(frozen=True)
class SymbolCounts:
    """Expected counts of symbols.

    Steps wait until they outnumber the symbols, so that a large vocabulary does not cost a
    whole table for each block of steps.
    """

    n_rows: int
    counts: Floats | None
    waiting: Sequence[tuple[Ints, Floats]]

    @classmethod
    def of(
        cls, n_rows: int, counts: Floats | None, steps: list[tuple[Ints, Floats]]
    ) -> "SymbolCounts":
        if sum(len(rows) for rows, _ in steps) >= n_rows:
            return cls(n_rows, cls(n_rows, counts, steps).total(), [])
        return cls(n_rows, counts, steps)

    def __add__(self, other: "SymbolCounts") -> "SymbolCounts":
        tables = [each for each in (self.counts, other.counts) if each is not None]
        counts = tables[0] + tables[1] if len(tables) == 2 else next(iter(tables), None)
        return SymbolCounts.of(self.n_rows, counts, [*self.waiting, *other.waiting])

    def total(self) -> Floats:
        """(rows, K)."""
        if self.counts is None:
            counts = np.zeros((self.n_rows, self.waiting[0][1].shape[1]))
        else:
            counts = self.counts.copy()
        for rows, weights in self.waiting:
            kernels.add_rows(
                as_kernel_array(rows, np.int64), as_kernel_array(weights, np.float64), counts
            )
        return counts
