"""What training must know about the data before it has a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.kmeans import standardised
from yinma.hmm.emissions.base import Emissions, Family, read_numbers
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.independent import Independent, as_rows, in_column
from yinma.hmm.inputs.constraints import choices
from yinma.hmm.inputs.observations import (
    Batch,
    Place,
    Values,
    join,
    names_in,
    not_a_name,
    one_column,
    take,
)
from yinma.hmm.inputs.vocabulary import UNKNOWN, Vocabulary, in_stable_order

_SAMPLE_STEPS = 20_000
_STRETCH = 500
_MOST_INDICATORS = 64


def read_family(family: Any) -> Family:
    """The `family` argument of a trainer, in its one full form."""
    if isinstance(family, list | tuple) and not isinstance(family, Family):
        family = Independent.family(*family)
    elif family is None or (isinstance(family, type) and issubclass(family, Emissions)):
        family = (family or Categorical).family()
    if not isinstance(family, Family):
        raise YinmaError(
            f"family is {short_repr(family)}. Give a class such as yinma.Gaussian, one with options "
            'such as Gaussian.family(structure="full"), or a list of them with one a column.'
        )
    if family.kind is not Independent:
        return family
    parts = tuple(map(read_family, family.options["parts"]))
    if any(part.kind is Independent for part in parts):
        raise YinmaError(
            "family holds a list within a list. Give one flat list, a family a column."
        )
    return Independent.family(*parts)


def parts_of(family: Family) -> tuple[Family, ...]:
    """The families of the columns; or this one alone, which takes them all."""
    return family.options["parts"] if family.kind is Independent else (family,)


def width_for(family: Family) -> int | None:
    """How many columns an observation has, if the family says."""
    if family.kind is Independent:
        return len(parts_of(family))
    return 1 if issubclass(family.kind, Categorical) else None


def nothing_observed() -> YinmaError:
    return YinmaError(
        "seqs, or one of its columns, holds only missing observations. Give some values to fit."
    )


def subsample_steps(n_steps: int) -> Ints:
    """All steps, or evenly spaced runs of them. Runs show what tends to follow what."""
    if n_steps <= _SAMPLE_STEPS:
        return np.arange(n_steps)
    firsts = np.linspace(0, n_steps - _STRETCH, _SAMPLE_STEPS // _STRETCH).astype(np.int64)
    return (firsts[:, None] + np.arange(_STRETCH)).ravel()


@dataclass(frozen=True)
class DataSummary:
    """A sample of the steps, and the names in all of them. The surveys of shards add with `+`."""

    #: For each of `parts_of(family)`: its sample, and its symbols if it has any.
    samples: tuple[Values, ...]
    symbols: tuple[frozenset[Any], ...]
    #: The entries of `known` at the sampled steps, and the states that it names anywhere.
    known: list[Any]
    known_states: frozenset[Any]
    columns: Vocabulary | None
    n_sequences: int

    @classmethod
    def of(
        cls, batch: Batch, family: Family, steps: Ints, known: Batch | None = None
    ) -> "DataSummary":
        parts = parts_of(family)
        columns: list[tuple[Values, Place]] = [(batch.values, batch.place)]
        if family.kind is Independent:
            rows = as_rows(batch.values, len(parts), batch.place)
            columns = [(rows[:, i], in_column(batch.place, i)) for i in range(len(parts))]
        samples, symbols = [], []
        for part, (values, place) in zip(parts, columns, strict=True):
            is_named = issubclass(part.kind, Categorical)
            values = one_column(values, place) if is_named else read_numbers(values, None, place)
            samples.append(take(values, steps))
            symbols.append(frozenset(names_in(values, place).names if is_named else ()))
        entries, states = [None] * len(steps), frozenset[Any]()
        if known is not None:
            entries = list(take(known.values, steps))
            try:
                states = frozenset(name for each in known.values for name in choices(each) or ())
            except TypeError:
                raise not_a_name(known.values, known.place) from None
        n_sequences = int(np.count_nonzero(np.diff(batch.offsets)))
        return cls(tuple(samples), tuple(symbols), entries, states, batch.columns, n_sequences)

    def __add__(self, other: "DataSummary") -> "DataSummary":
        if not (self.known and other.known):
            return self if self.known else other
        pairs = zip(self.samples, other.samples, strict=True)
        return DataSummary(
            tuple(join(pair, set(map(type, pair))) for pair in pairs),
            tuple(map(frozenset.union, self.symbols, other.symbols)),
            self.known + other.known,
            self.known_states | other.known_states,
            self.columns,
            self.n_sequences + other.n_sequences,
        )


class InitSample:
    """The surveyed steps in the form that `guess` takes, and as points to be clustered."""

    def __init__(self, survey: DataSummary, family: Family, steps: Ints) -> None:
        self._family = family
        self._parts: list[tuple[type[Emissions], Array, Mapping[str, Any]]] = []
        nothing = np.empty((len(steps), 0))
        measurements, indicators = [nothing], [nothing]
        for (kind, options), sample, seen in zip(
            parts_of(family), survey.samples, survey.symbols, strict=True
        ):
            values = take(sample, steps)
            if issubclass(kind, Categorical):
                listed = options.get("symbols")
                symbols = Vocabulary.of(
                    in_stable_order(seen) if listed is None else listed, "symbol"
                )
                if not len(symbols):
                    raise nothing_observed()
                data: Array = symbols.look_up(values)
                data[data == UNKNOWN] = len(symbols)
                options = {**options, "symbols": symbols}
                width = min(len(symbols), _MOST_INDICATORS)
                indicators.append(np.eye(width)[data % width] * (data < len(symbols))[:, None])
            else:
                data = read_numbers(values, None, "step {} of the sample".format)
                if len(steps) < _SAMPLE_STEPS and np.isnan(data).all():
                    raise nothing_observed()
                measurements.append(standardised(data))
            self._parts.append((kind, data, options))
        #: (T, n) numeric columns, standardised; and the same with an indicator for each symbol.
        self.measurements = np.hstack(measurements)
        self.points = np.hstack([self.measurements, *indicators])

    def table(self, emissions: Emissions) -> Floats:
        """(T, K) log densities under a family that grew from one of these guesses."""
        parts = emissions.parts if isinstance(emissions, Independent) else (emissions,)
        tables = [part.table(data) for part, (_, data, _) in zip(parts, self._parts, strict=True)]
        return np.asarray(np.sum(tables, axis=0))

    def guess(self, weights: Floats, rng: np.random.Generator) -> Emissions:
        """Emissions that roughly fit the steps with these (T, K) weights."""
        parts = [kind.guess(data, weights, rng, **options) for kind, data, options in self._parts]
        return Independent(parts) if self._family.kind is Independent else parts[0]
