"""What the gamma and the log-normal distribution share: amounts that may be exactly 0."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import flag
from yinma.hmm.base.kmeans import standardised
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Probability
from yinma.hmm.emissions.base import Emissions, Family
from yinma.hmm.emissions.columnwise import (
    CheckedFamily,
    Floored,
    reestimated_chances,
    with_some_of_all,
)
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.moments import Moments
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.values import refuse_steps


class PositiveMoments(NamedTuple):
    """(D, K) each, of the values above 0: their weight, their mean, and their logarithms'."""

    totals: Floats
    means: Floats
    log_means: Floats
    log_scatter: Floats


class ZeroMassFamily(Floored):
    """A density above 0, and perhaps a mass at 0.

    Its statistics are the `Moments` of three groups of D columns: whether a value is 0, and of the
    others the value and its logarithm.
    """

    support = "Give amounts of 0 or more."
    zero_masses: Floats | None = None

    def _read_with_zeros(self, zero_masses: Numbers | None, **arguments: Numbers) -> None:
        self._read(**arguments, **({} if zero_masses is None else {"zero_masses": zero_masses}))
        if (masses := self.zero_masses) is not None:
            self._require("zero_masses", (masses >= 0) & (masses <= 1), "Give a probability.")

    @property
    def _chances(self) -> dict[str, Floats]:
        return {} if self.zero_masses is None else {"zero_masses": self.zero_masses}

    @staticmethod
    def outside_support(values: Floats) -> Array:
        return values < 0

    @classmethod
    def family(cls, **options: object) -> Family:
        flag("zero_mass", options.get("zero_mass", True))
        return _ZeroSeekingFamily(cls, super().family(**options).options)

    def encode(self, batch: Batch) -> Data:
        data = super().encode(batch)
        if self.zero_masses is None:
            remedy = f"Give amounts above 0, or give the {type(self).__name__} zero_masses."
            refuse_steps(data.values, data.values == 0, batch.place, remedy)
        return data

    @abstractmethod
    def _positive_densities(self, column: int, values: Floats, logs: Floats) -> Floats:
        """(K, T) log densities, given that the values are above 0."""

    def _column_densities(self, column: int, values: Floats) -> Floats:
        table = self._positive_densities(column, values, np.log(values))
        if self.zero_masses is not None:
            masses = self._by_column(self.zero_masses)[0][column, :, None]
            table += np.log1p(-masses)
            table[:, values == 0] = np.log(masses)
        else:
            table[:, values == 0] = -np.inf
        return table

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Moments:
        positive = np.where(data > 0, data, np.nan)
        features = np.hstack([1 - np.sign(data), positive, np.log(positive)])
        return Moments.of(features, weights, is_full=False)

    def _totals(self, statistics: Moments) -> Floats:
        return statistics.weights[-self.n_columns :]

    def _split(self, statistics: Moments) -> tuple[Floats, Floats, PositiveMoments]:
        """The (D, K) weights of the zeros and of all values, and the moments of those above 0."""
        n_columns, totals = self.n_columns, statistics.weights[: self.n_columns]
        zero_shares, means, log_means = statistics.means.reshape(3, n_columns, -1)
        log_scatter = statistics.scatter[-n_columns:, 0]
        positive = PositiveMoments(self._totals(statistics), means, log_means, log_scatter)
        return zero_shares * totals, totals, positive

    @abstractmethod
    def _updated_density(self, moments: PositiveMoments, rules: FitOptions) -> Self:
        """The M-step above 0."""

    def updated(self, statistics: Moments, rules: FitOptions) -> Self:
        zeros, totals, positive = self._split(statistics)
        new = self._updated_density(positive, rules)
        if self.zero_masses is None:
            return new
        masses = reestimated_chances(self._by_column(self.zero_masses)[0], zeros, totals, rules)
        return new._with(rules, totals + rules.smoothing, zero_masses=masses)

    @abstractmethod
    def _density_slopes(self, moments: PositiveMoments) -> dict[str, Floats]: ...

    def _slopes(self, statistics: Moments) -> dict[str, Floats]:
        zeros, totals, positive = self._split(statistics)
        masses = self._chances.items()
        own = {name: zeros - totals * self._by_column(each)[0] for name, each in masses}
        return own | self._density_slopes(positive)

    def centres(self) -> Floats:
        """With the zeros, since a state that emits little else has no telling density."""
        typical = self._typical() * (1 if self.zero_masses is None else 1 - self.zero_masses)
        return typical.reshape(self.n_states, -1)

    @abstractmethod
    def _typical(self) -> Floats:
        """A middle value of each density."""

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {name: Probability(masses) for name, masses in self._chances.items()}

    @classmethod
    @abstractmethod
    def _broad(cls, medians: Floats) -> dict[str, Floats]:
        """The parameters of wide densities about these (D, K) values."""

    @classmethod
    def guess(
        cls,
        data: Array,
        weights: Floats,
        rng: np.random.Generator,
        *,
        zero_mass: bool | Sequence[bool] | None = None,
    ) -> Self:
        """`zero_mass` says whether to fit a mass at 0. By default, where a column has zeros."""
        medians = [np.median(each[each > 0]) if (each > 0).any() else 1.0 for each in data.T]
        shape = (data.shape[1], weights.shape[1])
        parameters = cls._broad(np.broadcast_to(np.array(medians)[:, None], shape))
        has_zeros = np.reshape((data == 0).any(axis=0) if zero_mass is None else zero_mass, (-1, 1))
        if has_zeros.any():
            parameters["zero_masses"] = np.broadcast_to(has_zeros / 2, shape)
        broad = cls._of_columns(**parameters)
        statistics = broad.statistics(data, with_some_of_all(weights))
        return broad.updated(statistics, FitOptions(smoothing=0.01))

    @staticmethod
    def cluster_points(values: Floats) -> Floats:
        """Amounts differ by factors. A zero lies a little under the least of the others."""
        least = np.min(values, axis=0, where=values > 0, initial=np.inf)
        return standardised(np.log(np.maximum(values, np.where(least < np.inf, least / 2, 1))))

    @abstractmethod
    def _draw_positive(self, states: Ints, rng: np.random.Generator) -> Floats: ...

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        # A draw that underflows would pass for a zero.
        drawn = np.maximum(self._draw_positive(states, rng), np.finfo(np.float64).tiny)
        if self.zero_masses is not None:
            drawn[rng.random(drawn.shape) < self.zero_masses[states]] = 0
        return drawn

    def _with_zeros(self, distributions: Sequence[Any]) -> list[Marginal]:
        if self.zero_masses is None:
            return list(map(Marginal, distributions))
        pairs = zip(distributions, *self._by_column(self.zero_masses), strict=True)
        return [Marginal(each, zero_masses=masses) for each, masses in pairs]


class _ZeroSeekingFamily(CheckedFamily):
    """Looks for zeros in all of the data, since a guess sees only a sample."""

    def names_in(self, batch: Batch) -> tuple[Counter[Any], ...]:
        """The numbers of the columns that hold a zero."""
        has_zeros = (self.encode(batch).values == 0).any(axis=0)
        return (Counter(np.flatnonzero(has_zeros).tolist()),)

    def with_names(self, names: Sequence[Counter[Any]], unseen: bool = False) -> Self:
        return replace(self, options={"columns_with_zeros": list(names[0])} | dict(self.options))

    def guess(self, data: Data, weights: Floats, rng: np.random.Generator) -> Emissions:
        columns = self.options.get("columns_with_zeros")
        found = None if columns is None else np.isin(range(data.values.shape[1]), columns)
        options = {"zero_mass": self.options.get("zero_mass", found)}
        return self.kind.guess(data.values, weights, rng, **options)

    def describes(self, emissions: Emissions) -> bool:
        if not isinstance(emissions, ZeroMassFamily) or not isinstance(emissions, self.kind):
            return False
        has_mass = emissions.zero_masses is not None
        return bool(self.options.get("zero_mass", has_mass) == has_mass)
