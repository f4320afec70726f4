"""Transitions that are multinomial logits in covariates."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from yinma import lattice
from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr
from yinma.display.format import label
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only, same
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Real
from yinma.hmm.inputs.aliases import Covariates, Labels, Numbers
from yinma.hmm.inputs.covariates import read_covariates, read_labels
from yinma.hmm.inputs.parameters import logarithm, read_table, require
from yinma.hmm.inputs.values import LARGEST
from yinma.hmm.transitions.base import Transitions
from yinma.hmm.transitions.softmax import log_matrices, move_sums
from yinma.hmm.transitions.start import stationary_slopes

#: The most that one update may change a log-odds, as a root mean square over the steps.
_LONGEST_STEP = 1.5


@dataclass(frozen=True, repr=False)
class LogisticOn:
    """Logistic transitions that are still to be fitted."""

    labels: tuple[Hashable, ...]

    def like(self, matrix: Floats) -> "Logistic":
        """The transitions that are this (K, K) matrix, whatever the covariates."""
        slopes = np.zeros((*matrix.shape, len(self.labels)))
        return Logistic(logarithm(matrix), slopes, covariates=self.labels)

    def __repr__(self) -> str:
        return f"Logistic.on({short_repr(list(self.labels))})"


@dataclass(frozen=True)
class LogitStatistics:
    """What Newton's method needs of the moves. Each step's terms are 1, then its n covariates."""

    #: (K, K) expected moves.
    counts: Floats
    #: (K, K, 1 + n), and for each row (K, K, 1 + n, K, 1 + n).
    gradient: Floats
    information: Floats
    #: (K, 1 + n, 1 + n): the products of the terms, over the moves out of each state.
    products: Floats

    def __add__(self, other: "LogitStatistics") -> "LogitStatistics":
        return LogitStatistics(*map(np.add, vars(self).values(), vars(other).values()))


class Logistic(Transitions):
    """Transitions that depend on the covariates `z` of the step arrived at.

    The move from state i to j has a probability in proportion to
    `exp(intercepts[i, j] + coefficients[i, j] @ z)`. Each row is kept relative to staying, so the
    attributes are log-odds against that; or, where a state cannot stay, against its first move.

    Parameters
    ----------
    intercepts : (K, K) array
        By `[from, to]`, in the order of the model's states. -inf rules a move out.
    coefficients : (K, K, n) array, or (K, K) for one covariate
    covariates : list of n labels
        Columns of the table of observations.

    Raises
    ------
    YinmaError
        If the shapes disagree, or a state has no possible move.

    Examples
    --------
    >>> import yinma
    >>> moves = yinma.Logistic([[0, -2], [-1, 0]], [[0, 2], [0, 0]], covariates=["heat"])
    >>> moves.matrices([0, 1])[:, 0].round(2)
    array([[0.88, 0.12],
           [0.5 , 0.5 ]])
    """

    def __init__(self, intercepts: Numbers, coefficients: Numbers, *, covariates: Labels) -> None:
        self.covariate_names = read_labels("covariates", covariates, may_be_empty=False)
        levels, slopes = (
            _in_order("intercepts", intercepts),
            _in_order("coefficients", coefficients),
        )
        if levels.ndim != 2 or not levels.size or len(levels) != levels.shape[1]:
            raise YinmaError(f"intercepts has shape {levels.shape}", "Give shape (K, K).")
        wanted = (*levels.shape, len(self.covariate_names))
        if wanted not in (slopes.shape, (*slopes.shape, 1)):
            raise YinmaError(f"coefficients has shape {slopes.shape}", f"Give shape {wanted}.")
        is_good = (np.abs(levels) <= LARGEST) | np.isneginf(levels)
        require("intercepts", levels, is_good, "Give a number, or -inf for an impossible move.")
        require("coefficients", slopes, np.abs(slopes) <= LARGEST, "Give a finite number.")
        require(
            "intercepts", levels.max(axis=1), levels.max(axis=1) > -np.inf, "Allow it some move."
        )
        self.n_states = len(levels)
        self._set(np.dstack([levels, slopes.reshape(wanted)]))
        self._seal()

    def _set(self, weights: Floats) -> None:
        states, is_possible = np.arange(self.n_states), weights[..., 0] > -np.inf
        references = np.where(is_possible.diagonal(), states, is_possible.argmax(axis=1))
        weights = weights - weights[states, references, None]
        weights[~is_possible, 1:] = 0
        #: (K, K, 1 + n): the intercepts, then the coefficients.
        self._weights = read_only(weights)
        self._is_free: Array = is_possible & (states != references[:, None])

    @classmethod
    def on(cls, labels: Labels) -> LogisticOn:
        """Logistic transitions to fit, for a trainer's `transitions=`.

        Parameters
        ----------
        labels : list of labels
            The covariates' columns.

        Returns
        -------
        LogisticOn

        Raises
        ------
        YinmaError
            If there is no label, or one stands twice.

        Examples
        --------
        >>> Logistic.on(["heat", "wind"])
        Logistic.on(['heat', 'wind'])
        """
        return LogisticOn(read_labels("labels", labels, may_be_empty=False))

    @property
    def intercepts(self) -> Floats:
        """(K, K) log-odds where every covariate is 0."""
        return self._weights[..., 0]

    @property
    def coefficients(self) -> Floats:
        """(K, K, n): how much each covariate adds to them."""
        return self._weights[..., 1:]

    @property
    def covariates(self) -> tuple[Hashable, ...]:
        """The labels of the n covariates."""
        return self.covariate_names

    def matrices(self, covariates: Covariates) -> Floats:
        """The probabilities of the moves, at some values of the covariates.

        Parameters
        ----------
        covariates : table, mapping of columns, or (T, n) array

        Returns
        -------
        (T, K, K) array
            By `[step, from, to]`.

        Raises
        ------
        YinmaError
            If a covariate is absent or missing.

        Examples
        --------
        >>> moves = Logistic([[0, 0], [0, 0]], [[0, 1], [0, 0]], covariates=["heat"])
        >>> moves.matrices({"heat": [-2, 2]})[:, 0, 1].round(2)
        array([0.12, 0.88])
        """
        labels = self.covariate_names
        return self.matrices_at(read_covariates(covariates, labels).inputs(labels))

    def matrices_at(self, inputs: Floats) -> Floats:
        """`matrices`, for checked (T, n) covariates."""
        return np.exp(self._log_matrices(inputs))

    def _log_matrices(self, inputs: Floats) -> Floats:
        return log_matrices(self._weights, inputs)

    def corner(self, n_states: int) -> Floats:
        """With every covariate at 0."""
        at_zero = self.matrices_at(np.zeros((1, len(self.covariate_names))))
        return np.asarray(at_zero[0, :n_states, :n_states])

    def chain(self, start: Floats, inputs: Floats | None) -> lattice.Chain:
        assert inputs is not None
        return lattice.Chain.varying(
            logarithm(start), lambda begin, end: self._log_matrices(inputs[begin:end])
        )

    def statistics(self, inputs: Floats, moves: Floats) -> LogitStatistics:
        return LogitStatistics(*move_sums(self._weights, inputs, moves))

    def with_stationary_start(
        self, statistics: LogitStatistics, inputs: Floats | None, firsts: Floats
    ) -> LogitStatistics:
        assert inputs is not None
        slopes = stationary_slopes(self.matrices_at(inputs), firsts)
        gradient = statistics.gradient.copy()
        gradient[..., 0] += slopes.sum(axis=0)
        gradient[..., 1:] += slopes.transpose(1, 2, 0) @ inputs
        return LogitStatistics(
            statistics.counts, gradient, statistics.information, statistics.products
        )

    def updated(self, counts: lattice.Expectations, options: FitOptions) -> Self:
        """One damped step of Newton's method for each row."""
        if "transitions" in options.frozen:
            return self
        found: LogitStatistics = counts.transitions
        n_states, _, n_terms = shape = self._weights.shape
        size = n_states * n_terms
        information = found.information.reshape(n_states, size, size)
        curvatures = information.diagonal(axis1=1, axis2=2)
        # Scaled to a unit diagonal, so that the ridge does not depend on the covariates' units.
        is_free = self._is_free.repeat(n_terms, axis=1) & (curvatures > 1e-200)
        scales = is_free / np.sqrt(np.where(is_free, curvatures, 1.0))
        scaled = information * scales[:, :, None] * scales[:, None] + 1e-12 * np.eye(size)
        slopes = found.gradient.reshape(n_states, size) * scales
        step = (np.linalg.solve(scaled, slopes[..., None])[..., 0] * scales).reshape(shape)
        squares = ((step @ found.products) * step).sum(axis=2).max(axis=1)
        lengths = np.sqrt(np.abs(squares) / np.maximum(found.products[:, 0, 0], 1e-200))
        step /= np.maximum(lengths / _LONGEST_STEP, 1)[:, None, None]
        return self._replace(_weights=read_only(self._weights + step))

    def gradient(self, counts: lattice.Expectations, options: FitOptions) -> Floats:
        slopes = counts.transitions.gradient
        by_name = {"intercepts": slopes[..., 0], "coefficients": slopes[..., 1:]}
        return self.pulled_back(by_name, options.frozen)

    def visits(self, counts: lattice.Expectations) -> tuple[Floats, Floats]:
        moves = counts.transitions.counts
        steps = moves.sum(axis=1) + counts.end
        return steps, steps - moves.diagonal()

    def reordered(self, order: Ints) -> Self:
        weights = self._weights[np.ix_(order, order)]
        return type(self)(weights[..., 0], weights[..., 1:], covariates=self.covariate_names)

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {
            "intercepts": Real(self.intercepts, free=self._is_free),
            "coefficients": Real(self.coefficients, free=self._is_free),
        }

    def free_parameters(self, frozen: frozenset[str] = frozenset()) -> Mapping[str, Parameter]:
        return {} if "transitions" in frozen else self.declared_parameters()

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        levels = values.get("intercepts", self.intercepts)[..., None]
        weights = np.concatenate([levels, values.get("coefficients", self.coefficients)], axis=2)
        return self._replace(_weights=read_only(weights))

    def table(self, names: list[str]) -> list[list[str]]:
        rows = [["Log-odds of moves", "intercept", *map(label, self.covariate_names)]]
        for source, target in np.argwhere(self._is_free[: len(names), : len(names)]):
            weights = self._weights[source, target]
            rows.append([f"{names[source]} -> {names[target]}", *map(label, weights)])
        return rows

    def arguments(self) -> dict[str, Any]:
        """What the constructor takes back."""
        names = "intercepts", "coefficients", "covariates"
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Logistic):
            return NotImplemented
        return same(self.arguments(), other.arguments())

    def __hash__(self) -> int:
        return hash((self.n_states, self.covariate_names))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _weights=read_only(state["_weights"]))

    def __repr__(self) -> str:
        return f"Logistic({self.n_states} states, covariates={short_repr(self.covariate_names)})"


def read_transitions(transitions: object) -> LogisticOn | None:
    """The `transitions` argument of a trainer."""
    if transitions is None or isinstance(transitions, LogisticOn):
        return transitions
    raise YinmaError(
        f"transitions is {short_repr(transitions)}",
        "Give Logistic.on([...]). To start from given transitions, put them in an initial model.",
    )


def _in_order(argument: str, value: Numbers) -> Floats:
    table = read_table(argument, value)
    if isinstance(table.rows, list) or isinstance(table.columns, list):
        raise YinmaError(f"{argument} has labels", "Give an array, in the order of the states.")
    return table.values
