"""Switching regression and autoregression."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import as_list, choice, flag, whole_number
from yinma.display.format import label
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import NEGLIGIBLE, ratio
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive, Real
from yinma.hmm.emissions.base import Emissions, Family, lasting_contexts
from yinma.hmm.emissions.covariances import has_collapsed
from yinma.hmm.emissions.gaussian import read_min_variance
from yinma.hmm.emissions.regression_terms import (
    CrossProducts,
    ResidualForms,
    normal_log_densities,
    residual_forms,
)
from yinma.hmm.inputs.aliases import Labels, Numbers
from yinma.hmm.inputs.covariates import read_labels
from yinma.hmm.inputs.data import Data, lagged
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.parameters import read_per_state, read_table, require
from yinma.hmm.inputs.values import LARGEST
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.native.jit import kernel

PARAMETERS = ("intercepts", "coefficients", "lag_coefficients", "variances")
_MOST_HALVINGS = 10


class Regression(Emissions, name="regression"):
    """One number a step: normal, around a linear function of covariates and of earlier steps.

    In state k, with covariates x, the mean of `y[t]` is `m[t] = intercepts[k] + coefficients[k] @
    x[t]`, plus `lag_coefficients[k, i - 1] * y[t - i]` for each lag i. A step whose lags lie before
    the start, or are missing, counts as missing.

    Parameters
    ----------
    intercepts : (K,) array, mapping or Series
        Labels are aligned with the model's states.
    variances : (K,) array or float
    coefficients : (K, n) array, or (n,) for all states, optional
    lag_coefficients : (K, p) array, or (p,) for all states, optional
    covariates : list of n labels, optional
        The columns that `coefficients` stand for.
    shared : list of str
        The parameters that are the same in all states, and that a fit keeps so.
    demeaned : bool
        Hamilton's (1989) form, in which the lags are `y[t - i] - m[t - i]`, each under the state
        of its own step. The intercepts are then means. A step costs K ** p times as much.
    min_variance : float, optional
        The least variance that a fit may choose. By default it follows the data's resolution.

    Raises
    ------
    YinmaError
        If a variance is not above 0, a shared parameter differs, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> rates = yinma.Regression([0, 2], 0.1, lag_coefficients=[[0.9], [0.5]])
    >>> hmm = yinma.HMM("stationary", [[0.9, 0.1], [0.2, 0.8]], rates)
    >>> hmm.decode([1, 0.9, 0.8, 2.4, 3.2]).states
    [0, 0, 0, 1, 1]
    """

    handles_missing = True
    has_light_tails = True
    needs_finish = True
    parameter_names = PARAMETERS
    #: The least variance of the fit in progress.
    _floor = 0.0

    def __init__(
        self,
        intercepts: Numbers,
        variances: Numbers,
        *,
        coefficients: Numbers | None = None,
        lag_coefficients: Numbers | None = None,
        covariates: Labels = (),
        shared: Iterable[str] = (),
        demeaned: bool = False,
        min_variance: float | None = None,
    ) -> None:
        (levels, spread), states, _ = read_per_state(intercepts=intercepts, variances=variances)
        if levels.ndim != 1 or not levels.size:
            raise YinmaError(f"intercepts has shape {levels.shape}", "Give shape (K,).")
        if spread.shape not in ((), levels.shape):
            raise YinmaError(f"variances has shape {spread.shape}", f"Give shape {levels.shape}.")
        self.n_states, self.state_names = len(levels), states
        self.covariate_names = read_labels("covariates", covariates, may_be_empty=True)
        slopes = self._read_rows("coefficients", coefficients, self.covariate_names)
        memory = self._read_rows("lag_coefficients", lag_coefficients, None)
        #: (K, 1 + n + p): the intercepts, the coefficients and the lags' coefficients.
        self._weights = read_only(np.column_stack([levels, slopes, memory]))
        self.variances = read_only(np.broadcast_to(spread, levels.shape))
        self.n_lags, self.demeaned = memory.shape[1], flag("demeaned", demeaned)
        self.n_earlier_states = self.n_lags * self.demeaned
        self.shared, self.min_variance = _read_shared(shared), read_min_variance(min_variance)
        require("variances", self.variances, self.variances > 0, "Give one above 0.", states)
        for name in PARAMETERS[:3]:
            values = getattr(self, name)
            require(name, values, np.abs(values) <= LARGEST, "Give a finite number.", states)
        for name in self.shared:
            values = getattr(self, name)
            require(name, values, values == values[0], "Make it equal in all states.", states)
        _check_room(self.n_states, self.n_earlier_states, self.n_inputs + 2)
        self._seal()

    def _read_rows(self, name: str, given: Numbers | None, labels: Sequence[Any] | None) -> Floats:
        """A row for each state, with a column for each of `labels` if there are any."""
        table = read_table(name, np.empty(0) if given is None else given)
        if table.values.ndim == 1 and isinstance(table.rows, list) and labels:  # by covariate
            table = table._replace(values=table.values[None], rows=None, columns=table.rows)
        states = self.state_names or Vocabulary(range(self.n_states), "state")
        values = np.atleast_2d(
            table.aligned(states, Vocabulary(labels, "covariate") if labels else None)
        )
        width = values.shape[-1] if labels is None else len(labels)
        if values.shape not in ((1, width), (self.n_states, width)):
            raise YinmaError(
                f"{name} has shape {table.values.shape}",
                f"Give shape {self.n_states, width}: a row for each state, and a column for each "
                f"{'lag' if labels is None else 'label in covariates'}.",
            )
        return np.broadcast_to(values, (self.n_states, width))

    @property
    def intercepts(self) -> Floats:
        """(K,). In Hamilton's form they are the means, where the covariates are 0."""
        return self._weights[:, 0]

    @property
    def coefficients(self) -> Floats:
        """(K, n), of the covariates."""
        return self._weights[:, 1 : 1 + len(self.covariate_names)]

    @property
    def lag_coefficients(self) -> Floats:
        """(K, p), of the steps 1 to p back."""
        return self._weights[:, 1 + len(self.covariate_names) :]

    @property
    def covariates(self) -> tuple[Hashable, ...]:
        """The labels of the n covariates."""
        return self.covariate_names

    def arguments(self) -> dict[str, Any]:
        given = super().arguments().items()
        return {name: value for name, value in given if value is not False and _is_filled(value)}

    @classmethod
    def family(  # type: ignore[override]
        cls,
        on: Labels = (),
        lags: int = 0,
        shared: Iterable[str] = (),
        demeaned: bool = False,
        *,
        min_variance: float | None = None,
    ) -> "RegressionFamily":
        """A regression to fit, for a trainer's `family=`.

        Parameters
        ----------
        on : list of labels
            The covariates' columns.
        lags : int
            How many earlier steps of the observation count.
        shared : list of str
            Which of "intercepts", "coefficients", "lag_coefficients" and "variances" are the same
            in all states.
        demeaned : bool
            Hamilton's form.
        min_variance : float, optional

        Returns
        -------
        Family

        Raises
        ------
        YinmaError
            If an option is not of these kinds.

        Examples
        --------
        >>> Regression.family(lags=1, shared=["variances"])
        Regression.family(lags=1, shared=('variances',))
        """
        options: dict[str, Any] = {
            "on": read_labels("on", on, may_be_empty=True),
            "lags": whole_number("lags", lags, least=0, most=1000),
            "shared": _read_shared(shared),
            "demeaned": flag("demeaned", demeaned),
            "min_variance": read_min_variance(min_variance),
        }
        return RegressionFamily(cls, {name: value for name, value in options.items() if value})

    @classmethod
    def can_guess(cls) -> bool:
        return True

    @cached_property
    def n_inputs(self) -> int:
        return len(self.covariate_names) * (1 + self.n_earlier_states) + self.n_lags

    def encode(self, batch: Batch) -> Data:
        return _encode(batch, self.covariate_names, self.n_lags, self.demeaned)

    @property
    def _layout(self) -> ResidualForms:
        return residual_forms(self.n_states, len(self.covariate_names), self.n_lags, self.demeaned)

    @cached_property
    def _forms(self) -> Floats:
        return self._layout.at(self._weights)

    def log_densities(self, data: Array, *inputs: Floats) -> Floats:
        variances = self.variances[self._layout.states]
        return normal_log_densities(data, _or_none(data, inputs), self._forms, variances)

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> CrossProducts:
        return CrossProducts.of(data, _or_none(data, inputs), weights)

    def _by_state(self, by_context: Floats) -> Floats:
        """(K,) sums, which are pooled if the states share their variance."""
        return np.asarray(by_context @ _pooling(self.n_states, len(by_context), self.shared))

    def updated(self, statistics: CrossProducts, rules: FitOptions) -> Self:
        """Least squares under the present variances, and then the variances."""
        weights = self._least_squares(statistics, rules.frozen)
        variances = self.variances
        if "variances" not in rules.frozen:
            variances = np.maximum(self._likeliest(statistics, weights), self._least(statistics))
        return self._replace(_weights=read_only(weights), variances=read_only(variances))

    def _least_squares(self, statistics: CrossProducts, frozen: frozenset[str]) -> Floats:
        """A Gauss-Newton step. It is exact unless, as in Hamilton's form, parameters multiply."""
        layout, weights, sums = self._layout, self._weights, statistics.sums
        shape = self.n_states, len(self.covariate_names), self.n_lags
        free, precisions = (
            _free_weights(*shape, self.shared, frozen),
            1 / self.variances[layout.states],
        )
        # Square roots of the sums keep the digits that normal equations would lose. The ridge
        # outweighs their rounding, where terms repeat each other.
        ridge = (sums + 1e-270) * layout.identity
        try:
            roots = np.linalg.cholesky(sums + 1e-13 * ridge)
        except np.linalg.LinAlgError:
            roots = np.linalg.cholesky(sums + 1e-8 * ridge)
        roots = roots.mT * np.sqrt(precisions)[:, None, None]
        both = np.concatenate([layout.jacobian(weights) @ free, self._forms[..., None]], axis=2)
        system = (roots @ statistics.centred(both)).reshape(-1, both.shape[2])
        design = system[:, :-1]
        scales = 1 / np.sqrt(np.einsum("rf,rf->f", design, design) + 1e-280)
        has_evidence = np.bincount(layout.states, statistics.weights) > NEGLIGIBLE
        if not has_evidence.all():
            scales *= has_evidence.repeat(weights.shape[1]) @ free > 0
        solution = np.linalg.lstsq(design * scales, system[:, -1], rcond=1e-12)[0]
        step = -(free @ (solution * scales)).reshape(weights.shape)
        if not self.n_earlier_states:
            return np.asarray(weights + step)
        before = statistics.squares(self._forms) @ precisions
        for _ in range(_MOST_HALVINGS):
            if statistics.squares(layout.at(weights + step)) @ precisions <= before:
                return np.asarray(weights + step)
            step /= 2
        return weights

    def _likeliest(self, statistics: CrossProducts, weights: Floats) -> Floats:
        squares = self._by_state(statistics.squares(self._layout.at(weights)))
        return ratio(squares, self._by_state(statistics.weights), self.variances)

    def _least(self, statistics: CrossProducts) -> Floats:
        """(K,): the floor, or more where rounding hides residuals that are so small."""
        squares = (
            1e-14 * statistics.sums[:, 0, 0]
            + 1e-30 * statistics.weights * statistics.means[:, 0] ** 2
        )
        rounding = self._by_state(squares) / np.maximum(
            self._by_state(statistics.weights), NEGLIGIBLE
        )
        return np.maximum(rounding + 1e-280, self._floor)

    def prepared(self, resolution: Floats, options: FitOptions) -> Self:
        if "variances" in options.frozen:
            return self
        floor = self.min_variance or options.min_variance or resolution[0] ** 2 / (2 * math.pi)
        return self._replace(_floor=floor, variances=read_only(np.maximum(self.variances, floor)))

    def steps_at_floor(self, statistics: CrossProducts, options: FitOptions) -> Floats:
        if "variances" in options.frozen:
            return super().steps_at_floor(statistics, options)
        spread, least = self._likeliest(statistics, self._weights), self._least(statistics)
        overall = np.asarray(statistics.overall_variance())
        n_steps = self._by_state(statistics.weights)
        collapsed = has_collapsed(spread, least, overall) & (n_steps > NEGLIGIBLE)
        return np.where(collapsed, n_steps, np.inf)

    def gradient(self, data: Data, weights: Floats, frozen: frozenset[str]) -> Floats:
        statistics, layout = self.statistics(data.values, weights, *data.arrays[1:]), self._layout
        forms = statistics.centred(self._forms[..., None])
        # Each term's weighted sum with the residuals, over the variance.
        pulls = statistics.sums @ forms / self.variances[layout.states, None, None]
        jacobian = statistics.centred(layout.jacobian(self._weights))
        slopes = -(pulls.ravel() @ jacobian.reshape(pulls.size, -1)).reshape(self._weights.shape)
        excess = (forms * pulls).sum(axis=(1, 2)) - statistics.weights
        first_lag = 1 + len(self.covariate_names)
        pieces = slopes[:, 0], slopes[:, 1:first_lag], slopes[:, first_lag:]
        by_state = excess.reshape(self.n_states, -1).sum(axis=1) / 2
        return self.pulled_back(dict(zip(PARAMETERS, (*pieces, by_state), strict=True)), frozen)

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {
            name: (Positive if name == "variances" else Real)(value, (0,) * (name in self.shared))
            for name in PARAMETERS
            if (value := getattr(self, name)).size
        }

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        *pieces, variances = (values.get(name, getattr(self, name)) for name in PARAMETERS)
        weights = np.concatenate([pieces[0][:, None], *pieces[1:]], axis=1)
        return self._replace(_weights=read_only(weights), variances=read_only(variances))

    def sample(self, states: Ints, rng: np.random.Generator, *inputs: Floats) -> Floats:
        """The lags before the start lie at the first state's long-run mean, if it has one."""
        means = self.intercepts[states]
        if inputs:
            means = means + (self.coefficients[states] * inputs[0]).sum(axis=1)
        shocks = rng.standard_normal(len(states)) * np.sqrt(self.variances)[states]
        if not (self.n_lags and len(states)):
            return np.asarray(means + shocks)
        before, persistence = 0.0, self.lag_coefficients[states[0]].sum()
        if not self.demeaned and persistence < 1:
            before = means[0] / (1 - persistence)
        series = np.append(
            np.full(self.n_lags, before), shocks if self.demeaned else means + shocks
        )
        _add_lags(self.lag_coefficients.copy(), as_kernel_array(states, np.int64), series)
        return np.asarray(series[self.n_lags :] + means * self.demeaned)

    def marginals(self, *inputs: Floats) -> list[Any]:
        """With a column for each context. The means are NaN where a lag is missing."""
        from scipy.stats import norm

        means = -self._forms[:, -1]
        if inputs:
            means = means - inputs[0] @ self._forms[:, 1:-1].T
        return [norm(means, np.sqrt(self.variances)[self._layout.states])]

    def describe_state(
        self, state: int, columns: Sequence[object] | None, most_symbols: int
    ) -> list[tuple[str, str]]:
        lags = self._lag_names
        names = ["mean" if self.demeaned else "intercept", *map(label, self.covariates), *lags]
        values = [*self._weights[state], self.variances[state]]
        return list(zip([*names, "variance"], map(label, values), strict=True))

    def parameter_labels(
        self, name: str, shape: tuple[int, ...], columns: Sequence[object]
    ) -> list[Sequence[object]]:
        return [self.covariates if name == "coefficients" else self._lag_names] if shape else []

    @property
    def _lag_names(self) -> list[str]:
        return [f"lag {lag}" for lag in range(1, self.n_lags + 1)]

    def centres(self) -> Floats:
        return np.column_stack([self._weights, self.variances])


class RegressionFamily(Family):
    """A regression to fit."""

    @property
    def n_columns(self) -> int:
        return 1

    @property
    def covariate_names(self) -> tuple[Hashable, ...]:
        return tuple(self.options.get("on", ()))

    @property
    def _lags(self) -> tuple[int, bool]:
        return self.options.get("lags", 0), self.options.get("demeaned", False)

    @property
    def n_inputs(self) -> int:
        n_lags, demeaned = self._lags
        return len(self.covariate_names) * (1 + n_lags * demeaned) + n_lags

    def encode(self, batch: Batch) -> Data:
        return _encode(batch, self.covariate_names, *self._lags)

    def guess(self, data: Data, weights: Floats, rng: np.random.Generator) -> Regression:
        """Least squares for each group, as if each step's state had lasted."""
        n_states, seen = weights.shape[1], ~np.isnan(data.values)
        values = data.values[seen] if seen.any() else np.zeros(1)
        levels = {"intercepts": values.mean(), "variances": values.var() or 1.0}
        broad = _blank(n_states, **self.options).with_parameters(
            {name: np.full(n_states, level) for name, level in levels.items()}
        )
        by_context = np.zeros((len(weights), broad.n_contexts))
        # A little of every step keeps a small group from fitting its few steps exactly.
        by_context[:, lasting_contexts(broad)] = weights + 1 / len(weights)
        statistics = broad.statistics(data.values, by_context, *data.arrays[1:])
        return broad.updated(statistics, FitOptions())

    def describes(self, emissions: Emissions) -> bool:
        if not isinstance(emissions, Regression):
            return False
        own = emissions.covariates, emissions.n_lags, emissions.shared, emissions.demeaned
        theirs = Regression.family(*own, min_variance=emissions.min_variance).options
        return all(theirs.get(name) == value for name, value in self.options.items())


@lru_cache(maxsize=8)
def _blank(n_states: int, on: Sequence[Hashable] = (), lags: int = 0, **options: Any) -> Regression:
    """A regression of this shape, which is checked once for all the starts of a fit."""
    options |= {"coefficients": np.zeros(len(on)), "lag_coefficients": np.zeros(lags)}
    return Regression(np.zeros(n_states), 1, covariates=on, **options)


def _read_shared(shared: object) -> tuple[str, ...]:
    listed = [shared] if isinstance(shared, str) else as_list("shared", shared, "a list of names")
    names = {choice("an entry of shared", name, PARAMETERS) for name in listed}
    return tuple(name for name in PARAMETERS if name in names)


def _is_filled(value: object) -> bool:
    return bool(value.size) if isinstance(value, np.ndarray) else value != ()


def _or_none(data: Array, inputs: Sequence[Floats]) -> Floats:
    return inputs[0] if inputs else np.empty((len(data), 0))


def _check_room(n_states: int, order: int, n_terms: int) -> None:
    limits.check_table(
        f"Hamilton's form with {n_states} states and {order} lags",
        min(64 * n_states ** (order + 2) * n_terms**2, 2**80),
        "Use fewer of either, or demeaned=False.",
    )


def _encode(batch: Batch, labels: Sequence[Hashable], n_lags: int, demeaned: bool) -> Data:
    data = Data.of_numbers(batch, 1, labels, n_lags)
    if data.inputs is None or not (demeaned and labels):
        return data
    return Data(data.values, np.hstack([data.inputs, lagged(batch.inputs(labels), batch, n_lags)]))


@lru_cache(maxsize=8)
def _pooling(n_states: int, n_contexts: int, shared: tuple[str, ...]) -> Floats:
    """(C, K): 1 where a context's residuals count towards a state's variance."""
    pools = np.ones((n_states, n_states)) if "variances" in shared else np.eye(n_states)
    return pools.repeat(n_contexts // n_states, axis=0)


@lru_cache(maxsize=8)
def _free_weights(
    n_states: int, n_covariates: int, n_lags: int, shared: tuple[str, ...], frozen: frozenset[str]
) -> Floats:
    """(weights, free numbers): 1 where a free number stands for a weight."""
    names = np.repeat(PARAMETERS[:3], (1, n_covariates, n_lags))
    numbers = np.arange(n_states * len(names)).reshape(n_states, -1)
    numbers = np.where(np.isin(names, shared), numbers[0], numbers)
    free = np.unique(numbers[:, ~np.isin(names, list(frozen))])
    return np.asarray(numbers.reshape(-1, 1) == free, np.float64)


@kernel
def _add_lags(coefficients: Floats, states: Ints, series: Floats) -> None:
    """Run the autoregression over `series`, which begins with the lags of the first step."""
    n_lags = coefficients.shape[1]
    for step in range(len(states)):
        for lag in range(n_lags):
            series[n_lags + step] += (
                coefficients[states[step], lag] * series[n_lags + step - lag - 1]
            )
