"""What a model asks of an emission family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from inspect import signature
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import is_missing, short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.base.immutable import Immutable, same
from yinma.hmm.inputs.observations import Place, Values
from yinma.hmm.inputs.parameters import LARGEST, as_floats
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.lattice import Computed, Lookup

#: With less weight than this, in steps, the data say nothing about a state and it stays as it was.
NEGLIGIBLE = 1e-8


class FitOptions(NamedTuple):
    """What the caller of a fit asked for: parameters to leave alone, and a pseudo-count."""

    frozen: frozenset[str] = frozenset()
    smoothing: float = 0.0


class Emissions(ABC):
    """The distributions of the observations, one for each state. Subclass it for your own.

    Inference needs `n_states` and `log_densities`. Baum-Welch needs `statistics` and `updated`
    too, and a fit without a starting model needs `guess`. These methods get `data` as a (T, D)
    array of float64 with `D == n_columns`. A step with nothing observed never reaches them; a
    step with some columns missing holds NaN there.
    """

    n_states: int
    n_columns: int = 1
    #: The parameters that `frozen` may name.
    parameter_names: tuple[str, ...] = ()

    # Labels that came with the parameters, and the symbols of a family that has any.
    state_names: Vocabulary | None = None
    column_names: Vocabulary | None = None
    symbol_names: Vocabulary | None = None

    @abstractmethod
    def log_densities(self, data: Array) -> Floats:
        """(T, K): the log density of each step in each state, -inf where it is impossible."""

    def statistics(self, data: Array, weights: Floats) -> Any:
        """What `updated` needs from steps with (T, K) `weights`, as a value that adds with `+`."""
        raise self._lacks("statistics", "be trained")

    def updated(self, statistics: Any, rules: FitOptions) -> Self:
        """A new family that fits the summed statistics best: the M-step."""
        raise self._lacks("updated", "be trained")

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        """A family that roughly fits steps with (T, K) `weights`, for training to start from."""
        raise cls._lacks("guess", "be fitted without an initial model")

    def sample(self, states: Ints, rng: np.random.Generator) -> Any:
        """One random observation for each of the state numbers."""
        raise self._lacks("sample", "be sampled")

    @property
    def n_parameters(self) -> int:
        """How many numbers a fit chooses freely, for AIC and BIC."""
        raise self._lacks("n_parameters", "give AIC or BIC")

    @classmethod
    def family(cls, **options: Any) -> "Family":
        """This family with options for its `guess`, to give to a trainer as `family=`."""
        accepted = list(signature(cls.guess).parameters)[3:]
        for name in options.keys() - accepted:
            raise YinmaError(
                f"{cls.__name__}.family has no option {name!r}.{did_you_mean(name, accepted)} "
                f"Choose from {accepted}."
            )
        return Family(cls, options)

    # What follows is for the model and the trainers, and needs no overriding.

    def encode(self, values: Values, place: Place) -> Array:
        """Observations, checked, in the form that the other methods take as `data`."""
        return read_numbers(values, self.n_columns, place)

    def table(self, data: Array) -> Floats:
        """`log_densities`, with 0 at missing steps, and checked before a kernel sees it."""
        table = np.zeros((len(data), self.n_states))
        seen = _observed(data)
        given = as_floats(self.log_densities(data[seen])) if seen.any() else table[:0]
        wanted = (int(seen.sum()), self.n_states)
        if given is None or given.shape != wanted or not (given < np.inf).all():
            raise YinmaError(
                f"{type(self).__name__}.log_densities gave {short_repr(given)}. Make it give an array "
                f"of shape {wanted}, without NaN or +inf."
            )
        table[seen] = given
        return table

    def scores(self, data: Array) -> Computed | Lookup:
        """The table of all steps, for the engine to read block by block."""
        return Computed(lambda begin, end: self.table(data[begin:end]), len(data))

    def collect(self, data: Array, weights: Floats) -> Any:
        """`statistics` of the steps that are not missing."""
        seen = _observed(data)
        return self.statistics(data[seen], weights[seen])

    def count_parameters(self, frozen: frozenset[str]) -> int:
        """`n_parameters`, less the frozen ones."""
        return self.n_parameters

    def log_prior(self, rules: FitOptions) -> float:
        """The term that `rules.smoothing` adds to the objective."""
        return 0.0

    def collapsed(self, statistics: Any, rules: FitOptions) -> Array:
        """(K,): which states' spread is held up only by a floor."""
        return np.zeros(self.n_states, bool)

    def centres(self) -> Floats | None:
        """(K, n): where each state's observations lie, for a fit to sort the states by."""
        return None

    def reordered(self, order: Ints) -> Self:
        """The family whose state i is this one's state `order[i]`."""
        raise self._lacks("reordered", "change the order of its states")

    @classmethod
    def _lacks(cls, method: str, purpose: str) -> YinmaError:
        return YinmaError(f"{cls.__name__} cannot {purpose}. Define its `{method}`.")


class BuiltIn(Immutable, Emissions):
    """A family that yinma can save, relabel and reorder, and that handles missing values itself."""

    #: The name in a model file.
    kind: ClassVar[str]

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """What the constructor takes back. The first axis of every array counts states."""

    def parameter_counts(self) -> dict[str, int]:
        """How many free numbers each parameter holds, under the names that freeze it."""
        return {}

    @property
    def n_parameters(self) -> int:
        return self.count_parameters(frozenset())

    def count_parameters(self, frozen: frozenset[str]) -> int:
        counts = self.parameter_counts().items()
        return sum(count for names, count in counts if frozen.isdisjoint(names.split()))

    def reordered(self, order: Ints) -> Self:
        arguments = self.arguments()
        arrays = {key: value for key, value in arguments.items() if isinstance(value, np.ndarray)}
        return type(self)(**arguments | {key: array[order] for key, array in arrays.items()})

    def table(self, data: Array) -> Floats:
        return self.log_densities(data)

    def collect(self, data: Array, weights: Floats) -> Any:
        return self.statistics(data, weights)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BuiltIn):
            return NotImplemented
        return type(self) is type(other) and same(self.arguments(), other.arguments())

    def __hash__(self) -> int:
        return hash((self.kind, self.n_states, self.n_columns))

    def __reduce__(self) -> tuple[Any, ...]:
        labels = {"state_names": self.state_names, "column_names": self.column_names}
        return construct, (type(self), self.arguments()), labels

    def __repr__(self) -> str:
        with np.printoptions(precision=4, threshold=24, edgeitems=2):
            parts = [f"{key}={_brief(value)}" for key, value in self.arguments().items()]
        return f"{type(self).__name__}({', '.join(parts)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return " ".join(np.array2string(value, separator=", ").split())
    return repr(value) if isinstance(value, list) else short_repr(value)


def construct(kind: Any, arguments: Mapping[str, Any]) -> Any:
    """Unpickle through the constructor, which makes the arrays read-only again."""
    return kind(**arguments)


class Family(NamedTuple):
    """A kind of emissions to fit, with its options."""

    kind: type[Emissions]
    options: Mapping[str, Any]


def _observed(data: Array) -> Array:
    return np.asarray(~np.isnan(data).all(axis=1))


def read_numbers(values: Values, n_columns: int | None, place: Place) -> Floats:
    """(T, D) float64 with NaN for what is missing. With no `n_columns`, any D will do."""
    if not len(values):
        return np.empty((0, n_columns or 1))
    data = as_floats(values)
    if data is None:
        data = _read_uneven(values, n_columns, place)
    if data.ndim == 1:
        data = data[:, None]
        if n_columns and np.isnan(data[0, 0]) and np.isnan(data).all():
            data = data.repeat(n_columns, axis=1)
    if data.ndim != 2 or not data.size or data.shape[1] != (n_columns or data.shape[1]):
        raise _bad_step(values, 0, n_columns, place)
    data = as_kernel_array(data, np.float64)
    # NaN fails the quick test too, and passes the second.
    if not (data.min() >= -LARGEST and data.max() <= LARGEST):
        remedy = f"Give finite numbers within ±{LARGEST:g}, or NaN for missing ones."
        refuse_steps(data, np.abs(data) > LARGEST, place, remedy)
    return data


def _read_uneven(values: Values, n_columns: int | None, place: Place) -> Floats:
    """Rows with None among them, or else the error for the first bad one."""
    rows = []
    for step, value in enumerate(values):
        row = None if is_missing(value) else as_floats(value)
        if row is not None:
            n_columns = n_columns or row.size
        if not is_missing(value) and (row is None or row.ndim > 1 or row.size != n_columns):
            raise _bad_step(values, step, n_columns, place)
        rows.append(row)
    blank = np.full(n_columns or 1, np.nan)
    return np.array([blank if row is None else row.reshape(-1) for row in rows])


def _bad_step(values: Values, step: int, n_columns: int | None, place: Place) -> YinmaError:
    value = values[step]
    wanted = f"a row of {n_columns} numbers" if n_columns and n_columns > 1 else "one number"
    return YinmaError(
        f"{place(step)} is {short_repr(value.tolist() if isinstance(value, np.ndarray) else value)}. "
        f"Give {wanted} a step, or None for a missing one."
    )


def refuse_steps(data: Floats, bad: Array, place: Place, remedy: str) -> None:
    """Raise for the first of the (T, D) values that is `bad`, if any is."""
    if bad.any():
        step, column = np.unravel_index(np.argmax(bad), bad.shape)
        raise YinmaError(f"{place(int(step))} holds {data[step, column]}. {remedy}")
