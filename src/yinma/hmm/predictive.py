"""The distributions of observations given earlier ones, and the pseudo-residuals that follow."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from yinma import lattice, limits
from yinma.arrays import Floats, Ints
from yinma.checks import short_repr
from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.hmm.emissions.base import Emissions, log_density_table
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.independent import batches_by_column
from yinma.hmm.emissions.marginals import Mixture
from yinma.hmm.inputs.aliases import Numbers, Observations
from yinma.hmm.inputs.covariates import read_covariates
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch, read_sequence, require_length
from yinma.hmm.inputs.parameters import logarithm
from yinma.hmm.inputs.values import as_floats, as_rows, read_numbers, take
from yinma.hmm.lagged_forecast import PathMixture, forecast_paths
from yinma.hmm.parts import Parts


class Column(NamedTuple):
    """One observed column: the place of its family in `by_column`, and its own in that family."""

    family: int
    place: int


class Prediction:
    """The distribution of the observation at each of T steps: a mixture over the states.

    `HMM.one_step_ahead` and `HMM.forecast_observations` make it. Results that describe each column
    are (T,) for one column, and (T, D) for several. They are NaN in a column of named symbols, and
    at a step that lacks one of its lags.

    Examples
    --------
    >>> import yinma
    >>> calls = yinma.HMM([1, 0], [[0.5, 0.5], [0, 1]], yinma.Poisson([2, 10]))
    >>> ahead = calls.forecast_observations([1], 2)
    >>> ahead.mean, ahead.variance, ahead.quantile(0.9)
    (array([6., 8.]), array([22., 20.]), array([13., 14.]))
    """

    def __init__(
        self, parts: Parts, log_weights: Floats, data: Data, paths: PathMixture | None = None
    ) -> None:
        # The weights are of the emissions' contexts. `data` has the steps' lags and covariates.
        self._parts, self._log_weights, self._paths = parts, log_weights, paths
        self._families, self._pieces = parts.emissions.by_column(), parts.emissions.split(data)

    def __len__(self) -> int:
        return len(self._log_weights)

    def __repr__(self) -> str:
        return f"Prediction({len(self):,} steps, {type(self._parts.emissions).__name__} emissions)"

    @property
    def state_probabilities(self) -> Floats:
        """(T, K): the weights of the states in the mixture."""
        return summed_into(self._parts.emissions.n_states, np.exp(self._log_weights))

    @property
    def mean(self) -> Floats:
        """The expected values. For angles, the mean directions."""
        return self._by_column(Mixture.mean)

    @property
    def variance(self) -> Floats:
        """The variances. For angles, the circular ones, from 0 to 1."""
        return self._by_column(Mixture.variance)

    @property
    def probabilities(self) -> Floats:
        """(T, V) probabilities of the model's `symbols`. With `unseen`, a row sums to under 1."""
        found = [at for at, family in enumerate(self._families) if isinstance(family, Categorical)]
        if len(found) > 1:
            raise YinmaError("several columns hold symbols", "Use probabilities_of(column).")
        return self._symbol_probabilities(found[0] if found else 0)

    def probabilities_of(self, column: Hashable) -> Floats:
        """`probabilities`, for one of several columns.

        Parameters
        ----------
        column : label
            One of the model's `columns`, or if it has none, a column's number.

        Returns
        -------
        (T, V) array

        Raises
        ------
        YinmaError
            If there is no such column, or it does not hold symbols.

        Examples
        --------
        >>> import yinma
        >>> both = yinma.Independent({"lamp": [[0.9, 0.1]], "door": [[0.4, 0.6]]})
        >>> yinma.HMM([1], [[1]], both).forecast_observations([], 1).probabilities_of("door")
        array([[0.4, 0.6]])
        """
        columns = columns_of(self._parts.emissions)
        labels = list(self._parts.columns or range(len(columns)))
        if column not in labels:
            raise YinmaError(
                f"column is {short_repr(column)}", f"Give one of {short_repr(labels)}."
            )
        return self._symbol_probabilities(columns[labels.index(column)].family)

    def _symbol_probabilities(self, number: int) -> Floats:
        family = self._families[number]
        if not isinstance(family, Categorical):
            raise YinmaError(
                f"{type(family).__name__} emits numbers, and not symbols",
                "Use mean, which for Bernoulli is the probability of 1, or cdf or log_density.",
            )
        return np.asarray(self.state_probabilities @ family.probabilities)

    def quantile(self, q: Numbers) -> Floats:
        """The least values whose `cdf` reaches `q`.

        Parameters
        ----------
        q : float, or list of Q floats
            Above 0 and under 1.

        Returns
        -------
        (T,) or (T, D) array
            For a list, one more axis of length Q comes first.

        Raises
        ------
        YinmaError
            If `q` is out of range, or the observations are named symbols.

        Examples
        --------
        >>> import yinma
        >>> level = yinma.HMM([1], [[1]], yinma.Gaussian([10], 4))
        >>> level.forecast_observations([], 1).quantile([0.025, 0.975]).round(2)
        array([[ 6.08],
               [13.92]])
        """
        levels = as_floats(q)
        if (
            levels is None
            or levels.ndim > 1
            or not (levels.size and (abs(levels - 0.5) < 0.5).all())
        ):
            raise YinmaError(f"q is {short_repr(q)}", "Give probabilities, above 0 and under 1.")
        found = [self._by_column(partial(Mixture.quantile, level=each)) for each in levels.flat]
        return np.array(found) if levels.ndim else found[0]

    def cdf(self, values: Numbers) -> Floats:
        """For each column, the probability of at most these values. Angles count from -π.

        Parameters
        ----------
        values : (T,) or (T, D) numbers, or one number for all

        Returns
        -------
        (T,) or (T, D) array

        Raises
        ------
        YinmaError
            If the shape is another, or the observations are named symbols.

        Examples
        --------
        >>> import yinma
        >>> level = yinma.HMM([1], [[1]], yinma.Gaussian([10], 4))
        >>> level.forecast_observations([], 2).cdf(10)
        array([0.5, 0.5])
        """
        batch = self._read(values)
        numbers = read_numbers(batch.values, len(self._mixtures), batch.place)
        return self._by_column(Mixture.cdf, numbers)

    def log_density(self, values: Observations | float) -> Floats:
        """The log density, or log probability, of a whole observation at each step.

        Parameters
        ----------
        values : sequence of T steps, or one number for all
            Without covariates. A missing value is left out, so that it adds 0. For a prediction of
            one step, any number of values.

        Returns
        -------
        (T,) array

        Raises
        ------
        YinmaError
            If a value is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> calls = yinma.HMM([1, 0], [[0.5, 0.5], [0, 1]], yinma.Poisson([2, 10]))
        >>> calls.one_step_ahead([1, 12]).log_density([1, 12]).round(4)
        array([-1.3069, -3.0493])
        """
        from scipy.special import logsumexp

        batch, paths = self._read(values), self._paths
        scores = np.zeros((len(batch.values), self._log_weights.shape[1]))
        log_weights = self._log_weights if paths is None else paths.log_weights
        for number, (family, own) in enumerate(batches_by_column(self._families, batch)):
            if paths is not None and number in paths.normals:
                numbers = read_numbers(own.values, 1, own.place)
                table = np.where(np.isnan(numbers), 0, paths.normals[number].logpdf(numbers))
                log_weights = log_weights + table
            else:
                table = log_density_table(
                    family, _encoded(family, own, self._pieces[number].inputs)
                )
                scores += table.repeat(scores.shape[1] // family.n_contexts, axis=1)
        if paths is not None:
            scores = np.take_along_axis(scores, paths.contexts, axis=1)
        return np.asarray(logsumexp(scores + log_weights, axis=1) if len(scores) else np.empty(0))

    def _read(self, values: object) -> Batch:
        n_columns, columns = self._parts.emissions.n_columns, self._parts.columns
        if not (np.iterable(values) or hasattr(values, "shape")) or np.isscalar(values):
            values = values if isinstance(values, str) else np.full((len(self), n_columns), values)
        steps = read_sequence(values, "values", columns)
        if len(self) != 1:
            require_length("values", len(steps), len(self))
        return Batch(steps, None, columns, "values")

    @cached_property
    def _mixtures(self) -> list[Mixture | None]:
        """One for each column; None for named symbols."""
        weights, mixtures = np.exp(self._log_weights), []
        marginals: Sequence[object]
        for number, (family, own) in enumerate(zip(self._families, self._pieces, strict=True)):
            if self._paths is not None and number in self._paths.normals:
                shares, marginals = np.exp(self._paths.log_weights), [self._paths.normals[number]]
            else:
                shares, marginals = (
                    summed_into(family.n_contexts, weights),
                    family.marginals_at(own),
                )
            mixtures += [None if each is None else Mixture(shares, each) for each in marginals]
        if not any(mixtures):
            raise YinmaError(
                "the observations are named symbols, which have no order and no mean",
                "Use the probabilities or the log_density of one_step_ahead.",
            )
        return mixtures

    def _residuals(self, rng: np.random.Generator | None) -> Floats:
        pairs = zip(self._families, self._pieces, strict=True)
        numbers = np.hstack([family.numbers(own) for family, own in pairs])
        shares = np.full(numbers.shape, 0.5) if rng is None else rng.random(numbers.shape)
        return self._by_column(Mixture.normal_scores, numbers, shares)

    def _by_column(self, method: Callable[..., Floats], *tables: Floats) -> Floats:
        """Each mixture's answer, given its own column of each of the (T, D) `tables`."""
        columns = [
            None if mixture is None else method(mixture, *(table[:, at] for table in tables))
            for at, mixture in enumerate(self._mixtures)
        ]
        blank = np.full(next(len(each) for each in columns if each is not None), np.nan)
        table = np.column_stack([blank if each is None else each for each in columns])
        return table[:, 0] if len(columns) == 1 else table


def _encoded(family: Emissions, batch: Batch, inputs: Floats | None) -> Data:
    """Other values for some steps, which keep their own lags and covariates."""
    if inputs is None:
        return family.encode(batch)
    values = read_numbers(batch.values, family.n_columns, batch.place)
    inputs = np.broadcast_to(inputs, (len(values), inputs.shape[1]))
    return Data(
        np.where(np.isnan(inputs).any(axis=1, keepdims=True), np.nan, values), inputs.copy()
    )


def columns_of(emissions: Emissions) -> list[Column]:
    """All the observed columns, in order."""
    families = enumerate(emissions.by_column())
    return [Column(number, at) for number, family in families for at in range(family.n_columns)]


def summed_into(n_columns: int, weights: Floats) -> Floats:
    """(T, n_columns) weights of contexts, summed over the earliest states that those go back to."""
    stacked = weights.reshape(len(weights), n_columns, weights.shape[1] // n_columns)
    return np.asarray(stacked.sum(axis=2))


def _by_context(parts: Parts, logs: Floats) -> Floats:
    """Log probabilities of the engine's states, summed into the emissions' contexts."""
    if parts.expansion is None or parts.durations is None:
        return logs
    order = np.argsort(parts.expansion.contexts, kind="stable")
    firsts = np.unique(parts.expansion.contexts[order], return_index=True)[1]
    return np.logaddexp.reduceat(logs[:, order], firsts, axis=1)


def one_step_ahead(parts: Parts, batch: Batch) -> Prediction:
    """Each step given those before it in its own sequence. A long table's rows keep their order."""
    encoded = parts.encode(batch)
    chain, scores = parts.engine_inputs(encoded)
    logs, data = lattice.predicted(chain, scores, encoded.offsets), encoded.data
    if parts.start_varies and encoded.inputs is not None:  # such starts are among the scores
        for first in encoded.firsts:
            logs[first] = parts.chain(encoded.inputs[first : first + 1]).log_start[: chain.n_states]
    if batch.rows is not None:
        steps = np.argsort(batch.rows)
        logs, data = logs[steps], data[steps]
    return Prediction(parts, _by_context(parts, logs), data)


def residuals(parts: Parts, batch: Batch, rng: np.random.Generator | None) -> Floats:
    """Normal pseudo-residuals. `rng` draws those of discrete values from their ranges."""
    return one_step_ahead(parts, batch)._residuals(rng)


def forecast_observations(parts: Parts, batch: Batch, n_steps: int, given: object) -> Prediction:
    """The steps after one sequence, with the covariates `given`, if it goes on."""
    emissions, encoded = parts.emissions, parts.encode(batch)
    future = read_covariates(given, parts.covariate_names, n_steps)
    chain, scores = parts.engine_inputs(encoded)
    n_bytes = 8 * n_steps * (chain.n_states + emissions.n_columns)
    limits.check_table(f"A forecast of {n_steps:,} steps", n_bytes, "Ask for fewer.")
    onward = parts.chain(parts.transitions.encode(future))
    now = lattice.filtered(chain, scores)[-1] if scores.n_steps else None
    logs = _ahead(onward, now, n_steps)
    data = _unobserved(parts, batch, future)

    pieces = enumerate(zip(emissions.by_column(), emissions.split(data), strict=True))
    lagged = {
        n: own.inputs for n, (family, own) in pieces if family.n_lags and own.inputs is not None
    }
    if any(np.isnan(inputs[:1]).any() for inputs in lagged.values()):
        raise YinmaError(
            f"the model has lags, and obs lacks one of its last {emissions.n_lags} steps",
            "End obs with observed steps, and forecast further ahead from there.",
        )
    if not lagged or n_steps < 2 or now is None:
        return Prediction(parts, _by_context(parts, logs), data)
    paths = forecast_paths(parts, onward, now, lagged)
    return Prediction(parts, _by_context(parts, logs), data, paths)


def _ahead(chain: lattice.Chain, now: Floats | None, n_steps: int) -> Floats:
    """The log probabilities of the engine's states, at the steps of `chain` that follow `now`."""
    if now is not None and n_steps:
        first = lattice.OnlineFilter(logarithm(now)).predict(chain, 0)
        chain = lattice.Chain(first, chain.transitions, None, chain.graph)
    unobserved = lattice.Lookup(np.zeros((1, chain.n_states)), np.zeros(n_steps, np.int64))
    try:
        return lattice.predicted(chain, unobserved)
    except ImpossibleSequenceError as error:
        raise YinmaError(
            f"steps is {n_steps}, but the sequence must end after {error.step} more",
            f"Ask for at most {error.step}.",
        ) from None


def _unobserved(parts: Parts, batch: Batch, future: Batch) -> Data:
    """Missing steps after `batch`, with their covariates and the lags that are known."""
    emissions, n_steps = parts.emissions, len(future.values)
    steps: Ints = np.arange(len(batch.values))[max(len(batch.values) - emissions.n_lags, 0) :]
    recent = batch._replace(values=take(batch.values, steps))
    recent = recent.with_covariates(emissions.n_columns, parts.covariate_names)
    rows = np.full((len(steps) + n_steps, emissions.n_columns), None)
    rows[: len(steps)] = as_rows(recent.values, emissions.n_columns, recent.place)
    covariates = {
        label: np.vstack([recent.covariates[label], own])
        for label, own in future.covariates.items()
    }
    return emissions.encode(Batch(rows, covariates=covariates))[len(steps) :]
