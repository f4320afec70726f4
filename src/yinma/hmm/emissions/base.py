"""What a model asks of an emission family, and the registry of the families that have names."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from inspect import getattr_static, signature
from typing import Any, ClassVar, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr
from yinma.display.format import label
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.base.immutable import same
from yinma.hmm.base.kmeans import standardised
from yinma.hmm.base.numerical import numerical_gradient
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN, Part
from yinma.hmm.emissions.numerical import WeightedSteps, maximize
from yinma.hmm.emissions.repeats import RepeatedData, without_repeats
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.values import as_floats
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.lattice import Computed, Lookup, Scores

#: The families by their names in model files and on the command line.
FAMILIES: dict[str, type["Emissions"]] = {}


class Emissions(Part, ABC):
    """The distributions of the observations, one for each state. Subclass it for your own.

    Inference needs `n_states` and `log_densities`. Baum-Welch needs `statistics` and `updated`
    too, or else `declared_parameters`. A fit without a starting model needs `guess`.

    A subclass with a name, as in `class Gamma(Emissions, name="gamma")`, can be saved. It must keep
    each argument of its constructor as an attribute, with states on the first axis of arrays.

    Attributes
    ----------
    n_states : int
        K.
    n_columns : int
        D, the numbers in one observation. It is 1 unless a subclass says otherwise.
    parameter_names : tuple of str
        What `frozen` may name. By default, the declared parameters.
    n_parameters : int
        How many numbers a fit chooses, for AIC and BIC. By default, those declared.
    handles_missing : bool
        Whether the methods take wholly missing steps, and never give NaN or +inf. If not, such
        steps are taken out first, and the densities are checked.
    has_light_tails : bool
        Whether one wild value would ruin a fit, so that the trainers should set it aside.
    covariate_names : tuple
        The labels of further columns that the densities depend on.
    n_lags : int
        How many earlier steps they depend on. With lags or covariates, `log_densities` and
        `statistics` get one more argument, the (T, n) covariates and then lags of each step.
        With covariates, `sample` gets those too.
    n_earlier_states : int
        How many earlier states they depend on, p. Tables of densities and of weights then have
        K ** (p + 1) columns: the digits in base K are the present state, then the earlier ones.

    Examples
    --------
    >>> import numpy as np, yinma
    >>> class Exponential(yinma.Emissions):
    ...     def __init__(self, means):
    ...         self.means, self.n_states = np.asarray(means, float), len(means)
    ...
    ...     def log_densities(self, data):
    ...         return -data / self.means - np.log(self.means)
    >>> waits = yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Exponential([1, 20]))
    >>> waits.decode([0.5, 1, 30, None, 25]).states
    [0, 0, 1, 1, 1]
    """

    n_states: int
    n_columns: int = 1
    n_lags: int = 0
    n_earlier_states: int = 0
    family_name: ClassVar[str | None] = None
    handles_missing: ClassVar[bool] = False
    has_light_tails: ClassVar[bool] = False
    #: Whether a fit must find the data's resolution for `prepared`, as it does with light tails.
    has_variance_floor: ClassVar[bool] = False
    #: Whether the values are symbols or whole numbers, so that rows repeat.
    is_countable: ClassVar[bool] = False
    #: Whether `updated` only moves towards its maximum, so that a fit should end with BFGS.
    needs_finish: bool = False

    # Labels that came with the parameters, and the symbols of a family that has any.
    state_names: Vocabulary | None = None
    column_names: Vocabulary | None = None
    symbol_names: Vocabulary | None = None

    def __init_subclass__(cls, name: str | None = None, **options: object) -> None:
        super().__init_subclass__(**options)
        if name is None:
            return
        holder = FAMILIES.get(name, cls)
        # A notebook may run one definition twice.
        if (holder.__module__, holder.__qualname__) != (cls.__module__, cls.__qualname__):
            raise YinmaError(f"the name {name!r} is that of {holder.__name__}", "Choose another.")
        cls.family_name, FAMILIES[name] = name, cls

    @abstractmethod
    def log_densities(self, data: Array) -> Floats:
        """The log density of each step in each state.

        Parameters
        ----------
        data : (T, D) array of float64
            Steps in any order, with NaN in missing columns. Several threads may call at once.

        Returns
        -------
        (T, K) array
            With -inf where a step is impossible.

        Examples
        --------
        >>> import numpy as np, yinma
        >>> yinma.Poisson([1, 2]).log_densities(np.array([[0.0]]))
        array([[-1., -2.]])
        """

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Any:
        """The sufficient statistics of some steps. By default, the steps themselves.

        Parameters
        ----------
        data : (T, D) array of float64
        weights : (T, K) array
            The probability of each state at each step.

        Returns
        -------
        object
            What `updated` needs, as a value that adds with `+` across blocks of steps.

        Examples
        --------
        See `updated`.
        """
        if not self.declared_parameters():
            raise self._lacks("statistics", "be trained")
        return WeightedSteps([(Data(data, *inputs), weights.copy())])

    def updated(self, statistics: Any, rules: FitOptions) -> Self:
        """The M-step. By default, an optimiser works on the declared parameters.

        Parameters
        ----------
        statistics : object
            The sum of what `statistics` gave.
        rules : FitOptions
            The fit's `frozen` names, its `smoothing` and its `min_variance`.

        Returns
        -------
        Emissions
            A new family, which fits the statistics best.

        Examples
        --------
        >>> import numpy as np, yinma
        >>> from yinma.hmm import FitOptions
        >>> family, counts = yinma.Poisson([1, 2]), np.array([[3.0], [8.0]])
        >>> family.updated(family.statistics(counts, np.eye(2)), FitOptions())
        Poisson(rates=[3., 8.])
        """
        if not isinstance(statistics, WeightedSteps):
            raise self._lacks("updated", "be trained")
        return maximize(self, statistics, rules.frozen)

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        """A rough fit, for training to start from. Further keywords are the options of `family`.

        Parameters
        ----------
        data : (T, D) array of float64
            With NaN for what is missing, whole steps included.
        weights : (T, K) array
            How much each step belongs to each state.
        rng : numpy.random.Generator

        Returns
        -------
        Emissions

        Examples
        --------
        >>> import numpy as np, yinma
        >>> data, weights = np.array([[1.0], [3], [10], [14]]), np.eye(2).repeat(2, axis=0)
        >>> yinma.Gaussian.guess(data, weights, np.random.default_rng(0))
        Gaussian(means=[ 2., 12.], variances=[1., 4.])
        """
        raise cls._lacks("guess", "be fitted without an initial model")

    def sample(self, states: Ints, rng: np.random.Generator) -> Array | list[Hashable]:
        """Random observations along one path.

        Parameters
        ----------
        states : (T,) array of int
            The path, by state numbers. A family with lags draws its steps one after another.
        rng : numpy.random.Generator

        Returns
        -------
        (T,) or (T, D) array, or list of names

        Examples
        --------
        >>> import numpy as np, yinma
        >>> yinma.Poisson([0, 5]).sample(np.array([0, 0]), np.random.default_rng(0))
        array([0, 0])
        """
        raise self._lacks("sample", "be sampled")

    def marginals(self, *inputs: Floats) -> Sequence[Any]:
        """Each column's distribution in each state, for predictions, residuals and pictures.

        Parameters
        ----------
        *inputs : (T, n) array
            For a family with covariates or lags, those of each step.

        Returns
        -------
        list of D frozen scipy.stats distributions, or of Marginal
            With parameters of shape (K,), or (T, K) if they depend on `inputs`.

        Examples
        --------
        >>> import yinma
        >>> yinma.Poisson([1, 5]).marginals()[0].mean()
        array([1., 5.])
        """
        raise self._lacks("marginals", "predict observations")

    @classmethod
    def family(cls, **options: object) -> "Family":
        """This family with options, to give to a trainer as `family=`.

        Parameters
        ----------
        **options
            The further keywords of `guess`, such as `structure` for `Gaussian`.

        Returns
        -------
        Family

        Raises
        ------
        YinmaError
            If `guess` has no such keyword.

        Examples
        --------
        >>> import yinma
        >>> yinma.Gaussian.family(structure="full")
        Gaussian.family(structure='full')
        """
        accepted = list(signature(cls.guess).parameters)[3:] if options else []
        unknown = [name for name in options if name not in accepted]
        if unknown:
            raise YinmaError(
                f"{cls.__name__}.family has no option {unknown[0]!r}."
                f"{did_you_mean(unknown[0], accepted)} Choose from {accepted}."
            )
        return Family(cls, options)

    # Cached, and not plain, properties: a subclass may then set them as attributes.

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        """What `frozen` may name."""
        return tuple(self.declared_parameters())

    @cached_property
    def n_parameters(self) -> int:
        """How many numbers a fit chooses freely, for AIC and BIC."""
        if not self.declared_parameters():
            raise self._lacks("n_parameters", "give AIC or BIC")
        return super().count_free()

    # What follows is for the model and the trainers. The defaults suit most families.

    @classmethod
    def can_guess(cls) -> bool:
        """Whether the family can be fitted from scratch without any option."""
        return getattr_static(cls, "guess") is not getattr_static(Emissions, "guess")

    def count_free(self, frozen: frozenset[str] = NONE_FROZEN) -> int:
        return super().count_free(frozen) if self.declared_parameters() else self.n_parameters

    @cached_property
    def n_inputs(self) -> int:
        """How many covariates and lags each step comes with."""
        return len(self.covariate_names) + self.n_lags * self.n_columns

    @property
    def n_contexts(self) -> int:
        """How many columns a table of densities has: one for each state, with each history."""
        return int(self.n_states ** (self.n_earlier_states + 1))

    def gradient(self, data: Data, weights: Floats, frozen: frozenset[str]) -> Floats:
        """That of the weighted log densities, along `to_unconstrained`. It adds across blocks."""
        if not self.handles_missing:
            data, weights = data[(seen := data.observed)], weights[seen]

        def log_likelihood(trial: Self) -> float:
            return float(np.vdot(np.fmax(trial.log_densities(*data.arrays), -1e100), weights))

        return numerical_gradient(self, log_likelihood if len(data) else lambda _: 0.0, frozen)

    def prior_gradient(self, options: FitOptions) -> Floats | float:
        """That of `log_prior`."""
        if not self.log_prior(options):
            return 0.0
        return numerical_gradient(self, lambda trial: trial.log_prior(options), options.frozen)

    def encode(self, batch: Batch) -> Data:
        """The observations, checked, with each step's covariates and lags."""
        return Data.of_numbers(batch, self.n_columns, self.covariate_names, self.n_lags)

    def scores(self, data: Data) -> Scores:
        """The log densities of all steps, for the engine to read block by block."""
        if isinstance(data, RepeatedData):
            return Lookup(log_density_table(self, data.distinct), data.rows)
        return Computed(lambda begin, end: log_density_table(self, data[begin:end]), len(data))

    def marginals_at(self, data: Data) -> Sequence[Any]:
        """`marginals`, given whatever the densities of these steps are conditional on."""
        return self.marginals(*data.arrays[1:])

    def numbers(self, data: Data) -> Floats:
        """(T, D): the values that `marginals` are distributions of, with NaN for the missing."""
        return data.values

    def by_column(self) -> Sequence["Emissions"]:
        """The families that share out the columns, in order; or this one, which takes them all."""
        return (self,)

    def split(self, data: Data) -> Sequence[Data]:
        """The data of each of `by_column`."""
        return (data,)

    @staticmethod
    def cluster_points(values: Floats) -> Floats:
        """(T, n): the steps as points whose distances suit k-means."""
        return standardised(values)

    def prepared(self, resolution: Floats, options: FitOptions) -> Self:
        """The family as a fit begins with it, given the (D,) steps in which values are recorded."""
        return self

    def steps_at_floor(self, statistics: Any, options: FitOptions) -> Floats:
        """(K,): how many steps lie where a state has shrunk onto one value; else inf."""
        return np.full(self.n_states, np.inf)

    def centres(self) -> Floats | None:
        """(K, n): where each state's observations lie, for a fit to sort the states by."""
        return np.column_stack(list(arrays.values())) if (arrays := self._arrays()) else None

    def arguments(self) -> dict[str, Any]:
        """What the constructor takes back. Empty for a family without a name."""
        names = _constructor_names(type(self)) if self.family_name else ()
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _arrays(self) -> dict[str, Floats]:
        """The arguments that differ by state, each as (K, n)."""
        return {
            name: value.reshape(self.n_states, -1)
            for name, value in self.arguments().items()
            if isinstance(value, np.ndarray)
        }

    def reordered(self, order: Ints) -> Self:
        """The family whose state i is this one's state `order[i]`."""
        arguments = self.arguments()
        if not arguments:
            raise self._lacks("reordered", "change the order of its states")
        return type(self)(**arguments | {name: arguments[name][order] for name in self._arrays()})

    def with_symbols(self, symbols: Vocabulary) -> Self:
        """The family under a list of symbols: aligned by name if it has names of its own."""
        raise YinmaError(f"{type(self).__name__} has no symbols", "Leave that argument out.")

    def describe_state(
        self, state: int, columns: Sequence[object] | None, most_symbols: int
    ) -> list[tuple[str, str]]:
        """What a state emits, as (name, value) pairs of text. `columns` labels the columns."""
        pairs = [
            (name, ", ".join(map(label, values[state]))) for name, values in self._arrays().items()
        ]
        return pairs or [(label(type(self).__name__), "")]

    def parameter_labels(
        self, name: str, shape: tuple[int, ...], columns: Sequence[object]
    ) -> list[Sequence[object]]:
        """For a summary: the labels along each axis of a parameter, after that of the states."""
        if self.symbol_names:
            return [self.symbol_names.names]
        return [columns if n == len(columns) > 1 else range(n) for n in shape]

    def _replace(self, **changes: object) -> Self:
        # The labels served to align the constructor's arguments. The model holds them from then on.
        return super()._replace(state_names=None, column_names=None, **changes)

    @classmethod
    def _lacks(cls, method: str, purpose: str) -> YinmaError:
        return YinmaError(f"{cls.__name__} cannot {purpose}", f"Define its `{method}`.")

    def __eq__(self, other: object) -> bool:
        if not (self.family_name and isinstance(other, Emissions)):
            return NotImplemented
        return type(self) is type(other) and same(self.arguments(), other.arguments())

    def __hash__(self) -> int:
        return hash((self.family_name, self.n_states)) if self.family_name else id(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not self.family_name:
            return super().__reduce_ex__(protocol)
        labels = {"state_names": self.state_names, "column_names": self.column_names}
        return construct, (type(self), self.arguments()), labels

    def __repr__(self) -> str:
        if not self.family_name:
            return super().__repr__()
        with np.printoptions(precision=4, threshold=24, edgeitems=2):
            parts = [f"{key}={_brief(value)}" for key, value in self.arguments().items()]
        return f"{type(self).__name__}({', '.join(parts)})"


@cache
def _constructor_names(kind: type) -> tuple[str, ...]:
    return tuple(signature(kind).parameters)


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return " ".join(np.array2string(value, separator=", ").split())
    return repr(value) if isinstance(value, list) else short_repr(value)


def construct(kind: Any, arguments: Mapping[str, Any]) -> Any:
    """Unpickle through the constructor, which makes the arrays read-only again."""
    return kind(**arguments)


def log_density_table(family: Emissions, data: Data) -> Floats:
    """(T, K) `log_densities`, with 0 at missing steps, and checked before a kernel sees it."""
    if family.handles_missing:
        table = family.log_densities(*data.arrays)
        if getattr(table, "shape", None) != (len(data), family.n_contexts):
            raise _bad_table(family, table, len(data))
        return table
    table, seen = np.zeros((len(data), family.n_contexts)), data.observed
    given = as_floats(family.log_densities(*data[seen].arrays)) if seen.any() else table[:0]
    if given is None or given.shape != table[seen].shape or not (given < np.inf).all():
        raise _bad_table(family, given, int(seen.sum()))
    table[seen] = given
    return table


def is_declared(family: Emissions) -> bool:
    """Whether every column's family declares its parameters."""
    return all(each.declared_parameters() for each in family.by_column())


def lasting_contexts(family: Emissions) -> Ints:
    """(K,): for each state, the column in which the earlier states are that state too."""
    return np.linspace(0, family.n_contexts - 1, family.n_states).round().astype(np.int64)


def state_log_densities(family: Emissions, data: Data) -> Floats:
    """(T, K) `log_density_table`, as if each state had lasted: a rough guide for starting fits."""
    table = log_density_table(family, data)
    return table[:, lasting_contexts(family)] if family.n_earlier_states else table


def _bad_table(family: Emissions, table: object, n_steps: int) -> YinmaError:
    return YinmaError(
        f"{type(family).__name__}.log_densities gave {short_repr(table)}",
        f"Make it give an array of shape {n_steps, family.n_contexts}, without NaN or +inf.",
    )


def sufficient_statistics(family: Emissions, data: Data, weights: Floats) -> Any:
    """`statistics` of the steps that are not missing."""
    data, weights = without_repeats(data, weights)
    if not family.handles_missing:
        data, weights = data[(seen := data.observed)], weights[seen]
    return family.statistics(data.values, weights, *data.arrays[1:])


def updated_by_state(
    family: Emissions, data: Data, weights: Floats, options: FitOptions
) -> Emissions:
    """The M-step for (T, K) weights, as if each step's state had lasted."""
    by_context = np.zeros((len(weights), family.n_contexts))
    by_context[:, lasting_contexts(family)] = weights
    return family.updated(sufficient_statistics(family, data, by_context), options)


@dataclass(frozen=True, repr=False)
class Family:
    """A kind of emissions to fit, with its options.

    It stands in for the emissions until there are any: it encodes the data as they will, and makes
    the first ones.
    """

    kind: type[Emissions]
    options: Mapping[str, Any]
    #: The labels of its columns, if the user named them.
    labels: tuple[Hashable, ...] = field(default=(), kw_only=True)

    #: Whether an observation is one symbol.
    is_discrete: ClassVar[bool] = False

    @property
    def n_columns(self) -> int | None:
        """How many columns an observation has, if the family says."""
        return len(self.labels) or None

    @property
    def covariate_names(self) -> tuple[Hashable, ...]:
        """The labels of the further columns that `encode` needs."""
        return ()

    @property
    def n_inputs(self) -> int:
        """How many covariates and lags `encode` gives each step."""
        return 0

    @property
    def symbol_names(self) -> Vocabulary | None:
        """The symbols of a discrete family, once it has been given `with_names`."""
        return None

    def by_column(self) -> Sequence["Family"]:
        return (self,)

    def split(self, data: Data) -> Sequence[Data]:
        return (data,)

    def names_in(self, batch: Batch) -> tuple[Counter[Any], ...]:
        """For each of `by_column`, how often each symbol occurs."""
        return (Counter(),)

    def with_names(self, names: Sequence[Counter[Any]], unseen: bool = False) -> "Family":
        """The family for data that hold these symbols. With `unseen`, it expects others too."""
        return self

    def encode(self, batch: Batch) -> Data:
        return Data.of_numbers(batch, self.n_columns)

    def guess(self, data: Data, weights: Floats, rng: np.random.Generator) -> Emissions:
        """Emissions that roughly fit the steps with these (T, K) weights."""
        return self.kind.guess(data.values, weights, rng, **self.options)

    def from_counts(self, counts: Floats, smoothing: float) -> Emissions:
        """For a discrete family: the emissions that (K, V) counts of its symbols give."""
        raise NotImplementedError

    def describes(self, emissions: Emissions) -> bool:
        """Whether these emissions are of this kind, with these options."""
        return isinstance(emissions, self.kind) and not any(
            np.any(getattr(emissions, key, None) != value) for key, value in self.options.items()
        )

    def __repr__(self) -> str:
        options = ", ".join(f"{key}={short_repr(value)}" for key, value in self.options.items())
        return f"{self.kind.__name__}.family({options})"


def nothing_observed() -> YinmaError:
    return YinmaError(
        "seqs, or one of its columns, holds only missing observations", "Give some values to fit."
    )
