"""Symbols from a finite list."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from yinma.arrays import Array, Floats, Ints, aligned_array, as_kernel_array
from yinma.checks import flag, is_missing, short_repr
from yinma.display.format import label, share
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import (
    draw,
    normalize_rows,
    reestimated,
    smoothing_prior,
)
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.emissions.base import Emissions, Family, nothing_observed
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.repeats import add_rows, sum_by_row
from yinma.hmm.inputs.aliases import Labels, Numbers
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.parameters import (
    Table,
    distributions,
    logarithm,
    own_labels,
    read_table,
    require_probabilities,
)
from yinma.hmm.inputs.values import Place, Values, one_column, unwrapped
from yinma.hmm.inputs.vocabulary import (
    UNKNOWN,
    Vocabulary,
    in_stable_order,
    is_fraction,
    not_a_name,
    numbered,
    refuse_measurements,
)
from yinma.lattice import Lookup


class Categorical(Emissions, name="categorical"):
    """One symbol a step. `np.asarray` and indexing give the probabilities.

    Parameters
    ----------
    probabilities : (K, V) array, mapping of mappings, DataFrame or sparse matrix
        By `[state, symbol]`. Each row sums to 1, together with `unseen`.
    symbols : iterable of V names, optional
        By default the labels of `probabilities`, else 0, 1, 2...
    unseen : float, (K,) array or mapping, optional
        The probability of any symbol outside `symbols`. Without it, such a symbol is an error.

    Raises
    ------
    YinmaError
        If a row is not a distribution, or the names do not fit the table.

    Examples
    --------
    >>> import yinma
    >>> words = yinma.Categorical(
    ...     {"article": {"the": 1.0}, "noun": {"dog": 0.5, "cat": 0.3}}, unseen={"noun": 0.2}
    ... )
    >>> yinma.HMM([0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]], words).decode(["the", "fox"]).states
    ['article', 'noun']
    """

    handles_missing = True
    is_countable = True
    symbol_names: Vocabulary

    def __init__(
        self,
        probabilities: Numbers,
        *,
        symbols: Labels | None = None,
        unseen: Numbers | None = None,
    ) -> None:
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
        self._has_unseen = unseen is not None
        self._seal()

    @property
    def probabilities(self) -> Floats:
        """(K, V), by `[state, symbol]`."""
        return self._outcomes[:, : len(self.symbol_names)]

    @property
    def unseen(self) -> Floats | None:
        """(K,) probabilities of a symbol outside the list, or None."""
        return self._outcomes[:, -1] if self._has_unseen else None

    @cached_property
    def _log_table(self) -> Floats:
        """A row for each symbol, then one for a missing step, then any for unseen symbols."""
        logs, n_symbols = logarithm(self._outcomes.T), len(self.symbol_names)
        table = aligned_array((len(logs) + 1, self.n_states), float)
        table[:n_symbols] = logs[:n_symbols]
        if self._has_unseen:
            table[-1] = logs[-1]
        return table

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
        """That of `probabilities`, with the arguments of NumPy's."""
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
        if symbols.names == self.symbol_names.names:
            return self
        rows = self.state_names and list(self.state_names.names)
        columns = range(len(self.symbol_names)) if self.symbol_names.are_numbered else self.symbols
        table = Table("emissions", self.probabilities, rows or None, columns)
        return type(self)(table, symbols=symbols, unseen=self.unseen)

    def encode(self, batch: Batch) -> Data:
        return _encode(batch, self.symbol_names, self._has_unseen)

    def log_densities(self, data: Array) -> Floats:
        return self._log_table[data]

    def scores(self, data: Data) -> Lookup:
        return Lookup(self._log_table, data.values)

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> "SymbolCounts":
        n_rows = self._outcomes.shape[1] + 1
        if len(data) < n_rows:
            return SymbolCounts(n_rows, None, [(data, weights.copy())])
        return SymbolCounts(n_rows, sum_by_row(data, weights, n_rows), [])

    def updated(self, statistics: "SymbolCounts", rules: FitOptions) -> Self:
        if "probabilities" in rules.frozen:
            return self
        outcomes = reestimated(self._outcomes, self._by_outcome(statistics), rules)
        return self.with_parameters({"probabilities": outcomes})

    def _by_outcome(self, statistics: "SymbolCounts") -> Floats:
        """The counts in the shape of `_outcomes`, without those of missing steps."""
        counts = statistics.total()
        return (np.delete(counts, -2, axis=0) if self._has_unseen else counts[:-1]).T

    def declared_parameters(self) -> Mapping[str, Parameter]:
        """Any `unseen` is the last column of "probabilities"."""
        return {"probabilities": Simplex(self._outcomes)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._replace(_outcomes=read_only(values.get("probabilities", self._outcomes)))

    def gradient(self, data: Data, weights: Floats, frozen: frozenset[str]) -> Floats:
        counts = self._by_outcome(self.statistics(data.values, weights))
        return self.pulled_back({"probabilities": counts}, frozen)

    def log_prior(self, options: FitOptions) -> float:
        return smoothing_prior("probabilities", self._outcomes, options)

    @classmethod
    def family(cls, **options: object) -> "SymbolFamily":
        return SymbolFamily(cls, super().family(**options).options)

    @classmethod
    def guess(
        cls,
        data: Array,
        weights: Floats,
        rng: np.random.Generator,
        *,
        symbols: Labels = (),
        unseen: bool = False,
    ) -> Self:
        """`data` numbers the `symbols`, and holds their count at a missing step."""
        symbols, unseen = Vocabulary.of(symbols, "symbol"), flag("unseen", unseen)
        n_symbols = len(symbols)
        counts = SymbolCounts.of(n_symbols + 2, None, [(data, weights)]).total()
        counts = np.delete(counts, n_symbols, axis=0)[: n_symbols + unseen].T + 0.1
        # The other states' counts leave room to move, and noise parts states that look alike.
        counts += 0.25 * np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
        shares = normalize_rows(counts * rng.uniform(0.8, 1.2, counts.shape))
        return cls(shares[:, :n_symbols], symbols=symbols, unseen=shares[:, -1] if unseen else None)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array | list[Hashable]:
        """An array for numbered symbols, else a list. Symbols outside the list are not drawn."""
        ids = draw(self.probabilities, states, rng)
        return ids if self.symbol_names.are_numbered else self.symbol_names.pick(ids)

    @cached_property
    def _whole_symbols(self) -> Floats | None:
        """The symbols, if they are all whole numbers, which have an order and a mean."""
        are_whole = all(isinstance(name, int) and abs(name) < 2**53 for name in self.symbols)
        return np.array(self.symbols, np.float64) if are_whole else None

    def marginals(self, *inputs: Floats) -> list[Marginal | None]:
        """Given that the symbol is a listed one. None where the symbols are names."""
        from scipy.stats import randint

        if (values := self._whole_symbols) is None:
            return [None]
        return [Marginal(randint(values, values + 1), normalize_rows(self.probabilities))]

    def numbers(self, data: Data) -> Floats:
        if self._whole_symbols is None:
            return np.full((len(data), 1), np.nan)
        return np.append(self._whole_symbols, [np.nan, np.nan])[data.values, None]

    def centres(self) -> Floats:
        return (self.probabilities @ np.arange(len(self.symbol_names)))[:, None]

    def describe_state(
        self, state: int, columns: Sequence[object] | None, most_symbols: int
    ) -> list[tuple[str, str]]:
        row = self.probabilities[state]
        order = range(len(row)) if len(row) <= most_symbols else np.argsort(-row, kind="stable")
        chosen = (at for at in order[:most_symbols] if row[at])
        return [(label(self.symbol_names.names[at], 16), share(row[at])) for at in chosen]


def _encode(batch: Batch, symbols: Vocabulary, allows_unseen: bool) -> Data:
    """Each step's row of `Categorical._log_table`."""
    values = one_column(batch.values, batch.place)
    if isinstance(values, np.ndarray):
        if symbols.are_numbered and values.dtype.kind in "iu" and len(values):
            rows = as_kernel_array(values, np.int64)
            unsigned = rows.view(np.uint64)  # in which negative ones are huge
            if unsigned.item(unsigned.argmax()) < len(symbols):  # `max` is slower to start
                return Data(rows)
    elif isinstance(values, str) and values and not symbols.has_characters:
        raise YinmaError(
            f"the text {short_repr(values)} would be read as characters, but the model's symbols "
            f"are {short_repr(symbols.as_tuple)}",
            "Give each sequence as a list of symbols.",
        )
    with suppress(KeyError, TypeError):
        if type(values) is list and len(values) < 64:  # too short to repay the general way
            return Data(np.array([symbols.index[value] for value in values], np.int64))
        if UNKNOWN not in (rows := symbols.look_up(values)):
            return Data(rows)
    return Data(_with_gaps(unwrapped(values), symbols, allows_unseen, batch.place))


def _with_gaps(values: Values, symbols: Vocabulary, allows_unseen: bool, place: Place) -> Ints:
    try:
        rows = symbols.look_up(values)
    except TypeError:
        raise not_a_name(values, place) from None
    steps = np.flatnonzero(rows == UNKNOWN)
    if isinstance(values, np.ndarray) and values.dtype != object:
        missing = np.asarray(values[steps] != values[steps])
    else:
        missing = np.array([is_missing(values[step]) for step in steps.tolist()], bool)
    # A fraction is a measurement, and no unseen symbol.
    new = steps[~missing].tolist()
    refused = next((step for step in new if not allows_unseen or is_fraction(values[step])), None)
    if refused is not None:
        remedy = " Use one of them, or None for a missing observation."
        raise symbols.unknown(values[refused], place(refused), remedy)
    rows[steps] = len(symbols) + ~missing
    return rows


@dataclass(frozen=True, repr=False)
class SymbolFamily(Family):
    """Symbols to fit. Unless the options list them, they are those in the data."""

    #: Whether the user gave no family, and so may not have meant symbols.
    is_assumed: bool = False
    is_discrete = True

    @property
    def n_columns(self) -> int:
        return 1

    @property
    def symbol_names(self) -> Vocabulary:
        return Vocabulary.of(self.options["symbols"], "symbol")

    def names_in(self, batch: Batch) -> tuple[Counter[Any], ...]:
        names, ids = numbered(batch.values, batch.place, "symbol")
        counts = np.bincount(ids[ids != UNKNOWN], minlength=len(names)).tolist()
        return (Counter(dict(zip(names.names, counts, strict=True))),)

    def with_names(self, names: Sequence[Counter[Any]], unseen: bool = False) -> Self:
        (seen,), listed = names, self.options.get("symbols")
        if not seen:
            raise nothing_observed()
        if self.is_assumed:
            refuse_measurements(seen)
        symbols = Vocabulary.of(in_stable_order(seen) if listed is None else listed, "symbol")
        unseen = flag("unseen", self.options.get("unseen", unseen))
        return replace(self, options={"symbols": symbols, "unseen": unseen})

    def encode(self, batch: Batch) -> Data:
        return _encode(batch, self.symbol_names, self.options["unseen"])

    def from_counts(self, counts: Floats, smoothing: float) -> Categorical:
        """Relative frequencies of (K, V) counts, with a share for what a state never emitted."""
        symbols = self.symbol_names
        if not smoothing:
            return Categorical(normalize_rows(counts), symbols=symbols)
        # As in Good-Turing, a state that emitted many symbols once is likelier to emit a new one.
        novelty = smoothing * (1 + counts[:, counts.sum(axis=0) == 1].sum(axis=1, keepdims=True))
        shares = normalize_rows(np.hstack([counts + novelty / len(symbols), novelty]))
        if not self.options["unseen"]:
            return Categorical(normalize_rows(shares[:, :-1]), symbols=symbols)
        return Categorical(shares[:, :-1], symbols=symbols, unseen=shares[:, -1])


@dataclass(slots=True)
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
            add_rows(as_kernel_array(rows, np.int64), as_kernel_array(weights, np.float64), counts)
        return counts
