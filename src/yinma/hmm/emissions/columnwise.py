"""What the families share whose columns are independent, each with parameters of its own."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from yinma.arrays import Array, Floats
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import NEGLIGIBLE, positive_ratio, smoothing_prior
from yinma.hmm.base.options import FitOptions
from yinma.hmm.emissions.base import Emissions, Family, sufficient_statistics
from yinma.hmm.emissions.repeats import RepeatedData, with_repeats
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.parameters import read_per_state, require
from yinma.hmm.inputs.values import LARGEST, refuse_steps

_UNDER_ONE = 1 - 2.0**-53


class Columnwise(Emissions):
    """Every parameter is (K,) or (K, D). The methods here work on them as (D, K), like the sums."""

    handles_missing = True
    #: What to give in place of a value that is `outside_support`.
    support: ClassVar[str] = ""

    def _read(self, **arguments: Numbers) -> None:
        """Keep the arguments as attributes, in the shape of the first."""
        arrays, self.state_names, self.column_names = read_per_state(**arguments)
        first, shape = next(iter(arguments)), arrays[0].shape
        if len(shape) not in (1, 2) or not math.prod(shape):
            raise YinmaError(f"{first} has shape {shape}", "Give shape (K,) or (K, D).")
        self._shape, self.n_states, self.n_columns = shape, shape[0], math.prod(shape[1:])
        for name, array in zip(arguments, arrays, strict=True):
            if array.shape not in (shape, shape[:1], ()):
                raise YinmaError(
                    f"{name} has shape {array.shape}, but {first} has {shape}",
                    f"Give shape {shape}, or one number.",
                )
            setattr(self, name, read_only(np.broadcast_to(array.T, shape[::-1]).T))

    def _require(self, name: str, good: Array, remedy: str) -> None:
        require(name, getattr(self, name), good, remedy, self.state_names, self.column_names)

    def _require_positive(self, *names: str) -> None:
        for name in names:
            values = getattr(self, name)
            good = (values >= 1 / LARGEST) & (values <= LARGEST)
            self._require(name, good, f"Give a number above 0, within 1e-140 to {LARGEST:g}.")

    def _by_column(self, *parameters: Floats) -> list[Floats]:
        """Each as (D, K)."""
        return [parameter.reshape(self.n_states, -1).T for parameter in parameters]

    def _with(self, rules: FitOptions, totals: Floats, **estimates: Floats) -> Self:
        """With (D, K) estimates, except those that are frozen or rest on no weight in `totals`."""
        has_evidence = (totals > NEGLIGIBLE).T.reshape(self._shape)
        return self.with_parameters(
            {
                name: np.where(has_evidence, new.T.reshape(self._shape), getattr(self, name))
                for name, new in estimates.items()
                if name not in rules.frozen
            }
        )

    @classmethod
    def _of_columns(cls, **parameters: Floats) -> Self:
        """From (D, K) parameters."""
        arguments: dict[str, Any] = {
            name: each.T if len(each) > 1 else each[0] for name, each in parameters.items()
        }
        return cls(**arguments)

    @staticmethod
    def outside_support(values: Floats) -> Array:
        """Which values no parameters could explain. NaN is not one of them."""
        return np.zeros(values.shape, bool)

    @classmethod
    def family(cls, **options: object) -> Family:
        return CheckedFamily(cls, super().family(**options).options)

    def encode(self, batch: Batch) -> Data:
        return self.checked(super().encode(batch), batch)

    @classmethod
    def checked(cls, data: Data, batch: Batch) -> Data:
        """`data`, or an error for the first step of `batch` that lies outside the support."""
        data = with_repeats(data) if cls.is_countable else data
        distinct = data.distinct if isinstance(data, RepeatedData) else data
        if cls.outside_support(distinct.values).any():
            refuse_steps(data.values, cls.outside_support(data.values), batch.place, cls.support)
        return data

    @abstractmethod
    def _slopes(self, statistics: Any) -> dict[str, Floats]:
        """(D, K) derivatives of the weighted log densities, in each parameter's free numbers."""

    def gradient(self, data: Data, weights: Floats, frozen: frozenset[str]) -> Floats:
        slopes = self._slopes(sufficient_statistics(self, data, weights)).items()
        return self.pulled_back({name: own.T.reshape(self._shape) for name, own in slopes}, frozen)

    @property
    def _chances(self) -> dict[str, Floats]:
        """The parameters that are probabilities of yes or no. Smoothing is a beta prior on each."""
        return {}

    def log_prior(self, options: FitOptions) -> float:
        pairs = ((name, np.append(each, 1 - each)) for name, each in self._chances.items())
        return sum(smoothing_prior(name, both, options) for name, both in pairs)

    def prior_gradient(self, options: FitOptions) -> Floats:
        slopes = dict.fromkeys(self.parameter_names, np.zeros(self._shape))
        slopes |= {name: options.smoothing * (1 - 2 * own) for name, own in self._chances.items()}
        return self.pulled_back(slopes, options.frozen)

    @abstractmethod
    def _column_densities(self, column: int, values: Floats) -> Floats:
        """(K, T) log densities of (T,) values. Those of a missing value do not matter."""

    def log_densities(self, data: Array) -> Floats:
        # With the steps on the last axis, NumPy's inner loops are long.
        total = np.zeros((self.n_states, len(data)))
        with np.errstate(all="ignore"):
            for column, values in enumerate(np.ascontiguousarray(data.T)):
                table = self._column_densities(column, values)
                if (missing := np.isnan(values)).any():
                    table[:, missing] = 0
                total += table
        return np.fmax(total.T, -np.inf, order="C")  # inf - inf, from an overflow, is impossible


class CheckedFamily(Family):
    """A family to fit, which refuses values outside its support before any guess is made."""

    def encode(self, batch: Batch) -> Data:
        assert issubclass(self.kind, Columnwise)
        return self.kind.checked(super().encode(batch), batch)


class Floored(Columnwise):
    """A density that could shrink onto one value, so that a fit keeps its spread above a floor.

    The floor gives way to a spread that is already under it, or the likelihood could fall.
    """

    has_variance_floor = True
    #: The name of the parameter that the floor bounds.
    _spread_name: ClassVar[str]
    #: The (D, 1) least deviations of the fit in progress, in the units of the data.
    _floor: Floats | float = 0.0

    def prepared(self, resolution: Floats, options: FitOptions) -> Self:
        if self._spread_name in options.frozen:
            return self
        # A narrower density would give one recorded value a probability above 1.
        variance = options.min_variance or resolution[:, None] ** 2 / (2 * math.pi)
        ready = self._replace(_floor=np.sqrt(variance))
        return ready._widened(np.maximum(ready._least_spread() / ready._spread(), 1))

    @abstractmethod
    def _spread(self) -> Floats:
        """(D, K): the width of each density, in units that suit the family."""

    @abstractmethod
    def _least_spread(self) -> Floats:
        """The floor of `_spread`."""

    def _widened(self, factors: Floats) -> Self:
        wider = getattr(self, self._spread_name) * factors.T.reshape(self._shape)
        return self.with_parameters({self._spread_name: wider})

    @abstractmethod
    def _totals(self, statistics: Any) -> Floats:
        """(D, K): the weight of the values that the spread was fitted to."""

    def steps_at_floor(self, statistics: Any, options: FitOptions) -> Floats:
        totals, after = self._totals(statistics), self.updated(statistics, options)
        collapsed = (after._spread() <= 1.001 * after._least_spread()) & (totals > NEGLIGIBLE)
        collapsed &= self._spread_name not in options.frozen
        return np.asarray(np.where(collapsed, totals, np.inf).min(axis=0))


def averages(sums: Floats, totals: Floats) -> Floats:
    """`sums / totals`, and finite where there is no weight."""
    return np.asarray(sums / np.maximum(totals, NEGLIGIBLE))


def with_some_of_all(weights: Floats) -> Floats:
    """Weights for a guess: each state also gets a tenth of a step, spread over all the steps."""
    return weights + 0.1 / max(len(weights), 1)


def reestimated_chances(old: Floats, hits: Floats, totals: Floats, rules: FitOptions) -> Floats:
    """The M-step of probabilities of yes or no. Just those that were 0 or 1 stay so."""
    new = positive_ratio(hits + rules.smoothing, totals + 2 * rules.smoothing, old, rules)
    highest = _UNDER_ONE if rules.least_estimate or rules.smoothing else 1.0
    return np.where((old > 0) & (old < 1), np.minimum(new, highest), old)
