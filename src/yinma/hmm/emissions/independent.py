"""Rows whose columns each have a family of their own."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, Self, TypeAlias

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import short_repr
from yinma.display.format import label
from yinma.errors import YinmaError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN, prefixed, under
from yinma.hmm.base.transforms import Parameter
from yinma.hmm.emissions.base import Emissions, Family, log_density_table, sufficient_statistics
from yinma.hmm.emissions.categorical import Categorical, SymbolFamily
from yinma.hmm.emissions.repeats import with_repeats, without_repeats
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.values import (
    as_rows,
)
from yinma.hmm.inputs.vocabulary import Vocabulary

_OneFamily: TypeAlias = type[Emissions] | Family
#: What a trainer takes as `family`: a class, one with options, or one of those for each column.
FamilyLike: TypeAlias = _OneFamily | Sequence[_OneFamily] | Mapping[Any, _OneFamily]


@dataclass(frozen=True)
class StatisticsTuple:
    """Statistics that add part by part."""

    parts: tuple[Any, ...]

    def __add__(self, other: "StatisticsTuple") -> "StatisticsTuple":
        return StatisticsTuple(tuple(a + b for a, b in zip(self.parts, other.parts, strict=True)))


class Independent(Emissions, name="independent"):
    """One family for each column, independent given the state. Any value may be missing.

    Parameters
    ----------
    parts : list of Emissions, or mapping from column labels to Emissions
        A family of several columns takes that many neighbouring ones. A plain table stands for a
        `Categorical`.
    *more : Emissions
        Further parts, if they are not given in a list.

    Raises
    ------
    YinmaError
        If there is no part, or the parts differ in their states.

    Examples
    --------
    >>> import yinma
    >>> machine = yinma.Independent(
    ...     {"heat": yinma.Gaussian([40, 70], [25, 100]), "faults": yinma.Poisson([0.1, 3])}
    ... )
    >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], machine, states=["fine", "worn"])
    >>> hmm.decode([[42, 0], [None, 4], [75, 2]]).states
    ['fine', 'worn', 'worn']
    """

    handles_missing = True

    def __init__(
        self,
        parts: Sequence[Emissions | Numbers] | Mapping[Any, Emissions | Numbers] | Emissions,
        *more: Emissions | Numbers,
    ) -> None:
        listed: object = parts
        if isinstance(parts, Mapping) and not more:
            self.column_names = Vocabulary(list(parts), "column")
            listed = list(parts.values())
        elif more or isinstance(parts, Emissions):
            listed = [parts, *more]
        if not isinstance(listed, list | tuple) or not listed:
            raise YinmaError(
                f"parts is {short_repr(parts)}", "Give a list of families, one a column."
            )
        families = list(map(as_emissions, listed))
        if len({part.n_states for part in families}) > 1:
            raise YinmaError(
                f"the parts have {[part.n_states for part in families]} states. "
                "Give them all the same number."
            )
        labelled = (part.state_names for part in families if part.state_names)
        self.state_names = states = next(labelled, None)
        self.parts = tuple(in_order_of(states, part) if states else part for part in families)
        self.n_states = families[0].n_states
        self.n_columns = sum(part.n_columns for part in families)
        self.n_lags = max(part.n_lags for part in families)
        self.n_earlier_states = max(part.n_earlier_states for part in families)
        self.needs_finish = any(part.needs_finish for part in families)
        self.covariate_names = _covariates_of(families)
        if not self.column_names and all(part.column_names for part in families):
            labels = (part.column_names.names for part in families if part.column_names)
            self.column_names = Vocabulary(list(chain.from_iterable(labels)), "column")
        if self.column_names and len(self.column_names) != self.n_columns:
            raise YinmaError("a named part has several columns. Give one family for each name.")
        self._seal()

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple({name: None for part in self.parts for name in part.parameter_names})

    @cached_property
    def n_parameters(self) -> int:
        return self.count_free()

    @classmethod
    def family(cls, *parts: FamilyLike, **options: object) -> "ColumnFamilies":
        """One family to fit for each column. A trainer takes a plain list of them too.

        Examples
        --------
        >>> from yinma import Gaussian, Poisson, fit_supervised
        >>> family = Independent.family(Gaussian, Poisson)
        >>> rows = [[0.5, 1], [1.5, 3], [7.5, 9], [9.5, 11]]
        >>> fit_supervised([rows], ["aabb"], family=family).emissions.n_columns
        2
        """
        if options or not parts:
            raise YinmaError(
                "Independent needs a family for each column",
                "Give, say, family=[Gaussian, Poisson].",
            )
        families = tuple(Categorical.family() if p is None else read_family(p) for p in parts)
        if any(isinstance(part, ColumnFamilies) for part in families):
            raise YinmaError(
                "family holds a list within a list", "Give one flat list, a family a column."
            )
        return ColumnFamilies(cls, {"parts": families})

    @cached_property
    def n_inputs(self) -> int:
        return sum(part.n_inputs for part in self.parts)

    def arguments(self) -> dict[str, Any]:
        return {"parts": list(self.parts)}

    def by_column(self) -> Sequence[Emissions]:
        return [leaf for part in self.parts for leaf in part.by_column()]

    def split(self, data: Data) -> Sequence[Data]:
        return _split(self.by_column(), data)

    def _each(self, values: Array, *inputs: Floats) -> Iterator[tuple[Emissions, Data]]:
        return zip(self.parts, _split(self.parts, Data(values, *inputs)), strict=True)

    def _with(self, parts: Iterable[Emissions]) -> Self:
        return self._replace(parts=tuple(parts))

    def encode(self, batch: Batch) -> Data:
        data = _encode(self.parts, batch)
        return with_repeats(data) if all(part.is_countable for part in self.by_column()) else data

    def log_densities(self, data: Array, *inputs: Floats) -> Floats:
        table = np.zeros((len(data), self.n_contexts))
        for part, own in self._each(data, *inputs):
            scores, n_alike = log_density_table(part, own), self.n_contexts // part.n_contexts
            table += scores.repeat(n_alike, axis=1) if n_alike > 1 else scores
        return table

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> StatisticsTuple:
        each = self._each(data, *inputs)
        found = (sufficient_statistics(part, own, _own(part, weights)) for part, own in each)
        return StatisticsTuple(tuple(found))

    def gradient(self, data: Data, weights: Floats, frozen: frozenset[str]) -> Floats:
        data, weights = without_repeats(data, weights)
        each = self._each(*data.arrays)
        return np.concatenate(
            [part.gradient(own, _own(part, weights), frozen) for part, own in each]
        )

    def prior_gradient(self, options: FitOptions) -> Floats:
        zeros = (np.zeros(part.count_free(options.frozen)) for part in self.parts)
        pairs = zip(zeros, self.parts, strict=True)
        return np.concatenate([own + part.prior_gradient(options) for own, part in pairs])

    def updated(self, statistics: StatisticsTuple, rules: FitOptions) -> Self:
        pairs = zip(self.parts, statistics.parts, strict=True)
        return self._with(part.updated(own, rules) for part, own in pairs)

    def prepared(self, resolution: Floats, options: FitOptions) -> Self:
        pairs = zip(self.parts, _slices(map(_width, self.parts)), strict=True)
        return self._with(part.prepared(resolution[own], options) for part, own in pairs)

    def steps_at_floor(self, statistics: StatisticsTuple, options: FitOptions) -> Floats:
        pairs = zip(self.parts, statistics.parts, strict=True)
        return np.asarray(np.min([part.steps_at_floor(own, options) for part, own in pairs], 0))

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return self.free_parameters()

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        """Each name begins with the number of its part, as in "0.means"."""
        return prefixed({str(i): part.free_parameters(frozen) for i, part in enumerate(self.parts)})

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        parts = enumerate(self.parts)
        return self._with(part.with_parameters(under(str(i), values)) for i, part in parts)

    def count_free(self, frozen: frozenset[str] = NONE_FROZEN) -> int:
        return sum(part.count_free(frozen) for part in self.parts)

    def log_prior(self, options: FitOptions) -> float:
        return sum(part.log_prior(options) for part in self.parts)

    def sample(self, states: Ints, rng: np.random.Generator, *inputs: Floats) -> Array:
        """(T, D): float64, or objects if a column holds names."""
        symbols = (part.symbol_names for part in self.by_column())
        has_names = any(each and not each.are_numbered for each in symbols)
        rows = np.empty((len(states), self.n_columns), object if has_names else np.float64)
        for part, columns in zip(self.parts, _slices(map(_width, self.parts)), strict=True):
            own = list(map(self.covariate_names.index, part.covariate_names))
            drawn = part.sample(states, rng, *([inputs[0][:, own]] if own else []))
            if isinstance(drawn, list):
                drawn = np.fromiter(drawn, object, len(drawn))
            rows[:, columns] = drawn.reshape(len(states), part.n_columns)
        return rows

    def reordered(self, order: Ints) -> Self:
        return type(self)([part.reordered(order) for part in self.parts])

    def centres(self) -> Floats | None:
        centres = [each for part in self.parts if (each := part.centres()) is not None]
        return np.hstack(centres) if len(centres) == len(self.parts) else None

    def describe_state(
        self, state: int, columns: Sequence[object] | None, most_symbols: int
    ) -> list[tuple[str, str]]:
        titles = columns or [f"column {number}" for number in range(self.n_columns)]
        return [
            (f"{', '.join(map(label, titles[own]))}: {name}", value)
            for part, own in zip(self.parts, _slices(map(_width, self.parts)), strict=True)
            for name, value in part.describe_state(state, titles[own], most_symbols)
        ]


class ColumnFamilies(Family):
    """A family to fit for each column."""

    @property
    def n_columns(self) -> int:
        return sum(map(_width, self.by_column()))

    @property
    def covariate_names(self) -> tuple[Hashable, ...]:
        return _covariates_of(self.by_column())

    def by_column(self) -> Sequence[Family]:
        parts: Sequence[Family] = self.options["parts"]
        return parts

    def split(self, data: Data) -> Sequence[Data]:
        return _split(self.by_column(), data)

    def names_in(self, batch: Batch) -> tuple[Counter[Any], ...]:
        each = batches_by_column(self.by_column(), batch)
        return tuple(names for part, own in each for names in part.names_in(own))

    def with_names(self, names: Sequence[Counter[Any]], unseen: bool = False) -> Self:
        pairs = zip(self.by_column(), names, strict=True)
        parts = tuple(part.with_names([own], unseen) for part, own in pairs)
        return replace(self, options={"parts": parts})

    def encode(self, batch: Batch) -> Data:
        return _encode(self.by_column(), batch)

    def guess(self, data: Data, weights: Floats, rng: np.random.Generator) -> Emissions:
        pairs = zip(self.by_column(), self.split(data), strict=True)
        return Independent([part.guess(own, weights, rng) for part, own in pairs])

    def describes(self, emissions: Emissions) -> bool:
        return isinstance(emissions, Independent)


def _covariates_of(parts: Iterable[Emissions | Family]) -> tuple[Hashable, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(part.covariate_names for part in parts)))


def _own(part: Emissions, weights: Floats) -> Floats:
    """The weights, summed over the earlier states that this part does not depend on."""
    n_alike = weights.shape[1] // part.n_contexts
    return weights.reshape(-1, part.n_contexts, n_alike).sum(axis=2) if n_alike > 1 else weights


def _width(part: Emissions | Family) -> int:
    return part.n_columns or 1


def _slices(widths: Iterable[int]) -> list[slice]:
    return [slice(*pair) for pair in pairwise(accumulate(widths, initial=0))]


def batches_by_column(parts: Sequence[Any], batch: Batch) -> Iterator[tuple[Any, Batch]]:
    """Each part with its own columns."""
    slices = _slices(map(_width, parts))
    rows = as_rows(batch.values, slices[-1].stop, batch.place)
    for part, own in zip(parts, slices, strict=True):
        column = batch.columns.names[own.start] if batch.columns else own.start
        yield part, batch._replace(values=rows[:, own], columns=None, column=column)


def _encode(parts: Sequence[Emissions | Family], batch: Batch) -> Data:
    """The parts' data side by side, column after column in memory, so that `_split` is cheap."""
    pieces = [part.encode(own) for part, own in batches_by_column(parts, batch)]
    columns = [np.atleast_2d(piece.values.T) for piece in pieces]
    inputs = [piece.inputs for piece in pieces if piece.inputs is not None]
    return Data(np.vstack(columns, dtype=np.float64).T, np.hstack(inputs) if inputs else None)


def _split(parts: Sequence[Emissions | Family], data: Data) -> list[Data]:
    """The inverse of `_encode`."""
    pieces = [
        Data(data.values[:, own.start].astype(np.int64))
        if part.symbol_names
        else Data(as_kernel_array(data.values[:, own], np.float64))
        for part, own in zip(parts, _slices(map(_width, parts)), strict=True)
    ]
    if data.inputs is not None:
        for piece, own in zip(pieces, _slices(part.n_inputs for part in parts), strict=True):
            piece.inputs = data.inputs[:, own] if own.stop > own.start else None
    return pieces


def read_family(family: object) -> Family:
    """The `family` argument of a trainer, in its one full form."""
    if family is None:
        return SymbolFamily(Categorical, {}, is_assumed=True)
    if isinstance(family, list | tuple):
        return Independent.family(*family)
    if isinstance(family, Mapping) and family:
        return _labelled(family)
    if isinstance(family, type) and issubclass(family, Emissions):
        return family.family()
    if not isinstance(family, Family):
        raise YinmaError(
            f"family is {short_repr(family)}",
            "Give a class such as yinma.Gaussian, one with options such as "
            'Gaussian.family(structure="full"), or a mapping from columns\' labels to those.',
        )
    return family


def _labelled(families: Mapping[Any, Any]) -> Family:
    """A family for each label. A tuple of labels shares one family of several columns."""
    parts = []
    for key, given in families.items():
        part, labels = (
            Independent.family(given).by_column()[0],
            key if type(key) is tuple else (key,),
        )
        if not labels or part.n_columns not in (None, len(labels)):
            raise YinmaError(
                f"family gives {part} the columns {short_repr(labels)}", "Give it just one."
            )
        parts.append(replace(part, labels=labels))
    labels = Vocabulary([label for part in parts for label in part.labels], "column").as_tuple
    return parts[0] if len(parts) == 1 else replace(Independent.family(*parts), labels=labels)


def as_emissions(value: Any, symbols: Any = None) -> Emissions:
    """A family as it is, or a plain table as a `Categorical`."""
    if not isinstance(value, Emissions):
        if isinstance(value, type) or hasattr(value, "log_densities"):
            raise YinmaError(
                f"emissions is {short_repr(value)}",
                "Give a table, or an instance of a subclass of yinma.Emissions, such as "
                "Gaussian(means, variances).",
            )
        return Categorical(value, symbols=symbols)
    for size in ("n_states", "n_columns"):
        if not isinstance(getattr(value, size, None), int | np.integer):
            raise YinmaError(f"{type(value).__name__} has no {size}. Set it to a whole number.")
    return value if symbols is None else value.with_symbols(Vocabulary.of(symbols, "symbol"))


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
