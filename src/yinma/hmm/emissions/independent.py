"""Rows whose columns each have a family of their own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import is_missing, short_repr
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import BuiltIn, Emissions, Family, FitOptions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.inputs.observations import Place, Values
from yinma.hmm.inputs.vocabulary import Vocabulary


@dataclass(frozen=True)
class StatisticsTuple:
    """Statistics that add part by part."""

    parts: tuple[Any, ...]

    def __add__(self, other: "StatisticsTuple") -> "StatisticsTuple":
        return StatisticsTuple(tuple(a + b for a, b in zip(self.parts, other.parts, strict=True)))


class Independent(BuiltIn):
    """One family for each column, independent given the state. Any value may be missing.

    `parts` is a list of families, or a mapping from a DataFrame's column names to families. A
    family of several columns takes that many neighbouring ones.
    """

    kind = "independent"

    def __init__(self, parts: Any, *more: Any) -> None:
        if isinstance(parts, Mapping) and not more:
            self.column_names = Vocabulary(list(parts), "column")
            parts = list(parts.values())
        elif more or isinstance(parts, Emissions):
            parts = [parts, *more]
        if not isinstance(parts, list | tuple) or not parts:
            raise YinmaError(
                f"parts is {short_repr(parts)}. Give a list of families, one a column."
            )
        families = [as_emissions(part) for part in parts]
        if len({part.n_states for part in families}) > 1:
            raise YinmaError(
                f"the parts have {[part.n_states for part in families]} states. "
                "Give them all the same number."
            )
        labelled = (part.state_names for part in families if part.state_names)
        self.state_names = states = next(labelled, None)
        self.parts = tuple(in_order_of(states, part) if states else part for part in families)
        self.n_states = families[0].n_states
        bounds = list(accumulate((part.n_columns for part in families), initial=0))
        self._columns = [slice(*pair) for pair in pairwise(bounds)]
        self.n_columns = bounds[-1]
        if not self.column_names and all(part.column_names for part in families):
            labels = (part.column_names.names for part in families if part.column_names)
            self.column_names = Vocabulary(list(chain.from_iterable(labels)), "column")
        if self.column_names and len(self.column_names) != self.n_columns:
            raise YinmaError("a named part has several columns. Give one family for each name.")
        self.parameter_names = tuple({n: 0 for part in families for n in part.parameter_names})
        self._seal()

    @classmethod
    def family(cls, *parts: Any, **options: Any) -> Family:
        """One family to fit for each column. A trainer takes a plain list of them too."""
        if options or not parts:
            raise YinmaError(
                "Independent needs a family for each column. Give, say, family=[Gaussian, Poisson]."
            )
        return Family(cls, {"parts": parts})

    def arguments(self) -> dict[str, Any]:
        return {"parts": list(self.parts)}

    def encode(self, values: Values, place: Place) -> Array:
        rows = as_rows(values, self.n_columns, place)
        data = np.empty(rows.shape)
        for part, columns in zip(self.parts, self._columns, strict=True):
            encoded = part.encode(rows[:, columns], in_column(place, columns.start))
            data[:, columns] = encoded.reshape(len(rows), part.n_columns)
        return data

    def _split(self, data: Array) -> Iterator[tuple[Emissions, Array]]:
        for part, columns in zip(self.parts, self._columns, strict=True):
            if isinstance(part, Categorical):
                yield part, as_kernel_array(data[:, columns.start], np.int64)
            else:
                yield part, as_kernel_array(data[:, columns], np.float64)

    def log_densities(self, data: Array) -> Floats:
        table = np.zeros((len(data), self.n_states))
        for part, own in self._split(data):
            table += part.table(own)
        return table

    def statistics(self, data: Array, weights: Floats) -> StatisticsTuple:
        return StatisticsTuple(tuple(part.collect(own, weights) for part, own in self._split(data)))

    def updated(self, statistics: StatisticsTuple, rules: FitOptions) -> Self:
        pairs = zip(self.parts, statistics.parts, strict=True)
        return type(self)([part.updated(own, rules) for part, own in pairs])

    def collapsed(self, statistics: StatisticsTuple, rules: FitOptions) -> Array:
        pairs = zip(self.parts, statistics.parts, strict=True)
        return np.asarray(np.any([part.collapsed(own, rules) for part, own in pairs], axis=0))

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        """(T, D): float64, or objects if a column holds names."""
        has_names = any(p.symbol_names and not p.symbol_names.are_numbered for p in self.parts)
        rows = np.empty((len(states), self.n_columns), object if has_names else np.float64)
        for part, columns in zip(self.parts, self._columns, strict=True):
            drawn = part.sample(states, rng)
            if isinstance(drawn, list):
                drawn = np.fromiter(drawn, object, len(drawn))
            rows[:, columns] = drawn.reshape(len(states), part.n_columns)
        return rows

    def reordered(self, order: Ints) -> Self:
        return type(self)([part.reordered(order) for part in self.parts])

    def centres(self) -> Floats | None:
        centres = [each for part in self.parts if (each := part.centres()) is not None]
        return np.hstack(centres) if len(centres) == len(self.parts) else None

    def count_parameters(self, frozen: frozenset[str]) -> int:
        return sum(part.count_parameters(frozen) for part in self.parts)

    def log_prior(self, rules: FitOptions) -> float:
        return sum(part.log_prior(rules) for part in self.parts)


def as_emissions(value: Any, symbols: Any = None) -> Emissions:
    """A family as it is, or a plain table as a `Categorical`."""
    if not isinstance(value, Emissions):
        if isinstance(value, type) or hasattr(value, "log_densities"):
            raise YinmaError(
                f"emissions is {short_repr(value)}. Give a table, or an instance of a subclass of "
                "yinma.Emissions, such as Gaussian(means, variances)."
            )
        return Categorical(value, symbols=symbols)
    for size in ("n_states", "n_columns"):
        if not isinstance(getattr(value, size, None), int | np.integer):
            raise YinmaError(f"{type(value).__name__} has no {size}. Set it to a whole number.")
    if symbols is None:
        return value
    if not isinstance(value, Categorical):
        raise YinmaError(f"{type(value).__name__} has no symbols. Leave that argument out.")
    return value.with_symbols(Vocabulary.of(symbols, "symbol"))


def in_order_of(states: Vocabulary, emissions: Emissions) -> Emissions:
    """`emissions` with its states in the order of these, if it has labels of its own."""
    if emissions.n_states != len(states):
        labels = emissions.state_names.index if emissions.state_names else states.index
        absent = [name for name in states.names if name not in labels]
        raise YinmaError(
            f"emissions has {emissions.n_states} states, but the model has {len(states)}. "
            f"Give one row for each state{f', {short_repr(absent[0])} too' if absent else ''}."
        )
    if emissions.state_names is None or emissions.state_names.names == states.names:
        return emissions
    ids = states.ids_of(emissions.state_names.names, "a label in emissions")
    return emissions.reordered(np.argsort(ids))


def as_rows(values: Values, n_columns: int, place: Place) -> Array:
    """(T, D), with each value left as it is."""
    if isinstance(values, np.ndarray) and values.shape[1:] == (n_columns,):
        return values
    rows = np.full((len(values), n_columns), None)
    for step, row in enumerate(values):
        if (
            isinstance(row, list | tuple | np.ndarray)
            and np.iterable(row)
            and len(row) == n_columns
        ):
            rows[step] = np.fromiter(row, object, n_columns)
        elif n_columns == 1 or is_missing(row):
            rows[step, 0] = row
        else:
            raise YinmaError(
                f"{place(step)} is {short_repr(row)}. Give a row of {n_columns} values a step, or None."
            )
    return rows


def in_column(place: Place, column: int) -> Place:
    return lambda step: f"column {column} at {place(step)}"
