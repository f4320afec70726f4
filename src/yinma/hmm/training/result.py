"""The outcome of Baum-Welch."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats
from yinma.checks import short_repr
from yinma.display.canvas import Picture
from yinma.errors import YinmaError
from yinma.hmm import pictures
from yinma.hmm.base.immutable import Immutable
from yinma.hmm.base.multinomial import NEGLIGIBLE
from yinma.hmm.inputs.aliases import Covariates
from yinma.hmm.model import model_of, parts_of
from yinma.hmm.training import report
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.quasi_newton import Surface
from yinma.hmm.training.screening import outlier_warning
from yinma.hmm.training.uncertainty import Estimate, Interval, estimates, transition_band

#: In steps times parameters.
_QUICK_ERRORS = 2_000_000


class Fit(Immutable):
    """A fitted model, and how the fit went. `fit_unsupervised` makes it.

    Attributes
    ----------
    model : HMM
    converged : bool
        Whether the last update gained no more than `tol`.
    n_iter : int
        How many updates led to the model.
    outliers : tuple of (int, int)
        The sequence and the step of each wild value, which counted as missing.
    unvisited : tuple
        The states that explain none of the data.
    collapsed : tuple
        The states that sit on one value, so that their variance is the floor.
    warnings : tuple of str
        What needs a look: outliers, unvisited states, and collapsed ones of few steps.

    Examples
    --------
    >>> import yinma
    >>> fit = yinma.fit_unsupervised([[1, 0, 2, 1, 11, 14, 9, 12] * 5], 2, family=yinma.Poisson)
    >>> fit.model.emissions.rates.round(1), fit.converged, fit.n_parameters, fit.outliers
    (array([ 1. , 11.5]), True, 5, ())
    """

    def __init__(self, run: EMRun, may_sort: bool) -> None:
        parts, order = run.parts, np.arange(len(run.parts.states))
        visits, _ = parts.visits(run.counts)
        if may_sort and (centres := parts.emissions.centres()) is not None:
            order = np.lexsort(centres.T[::-1])
            parts = parts.reordered(order)

        def named(mask: Array) -> tuple[Any, ...]:
            return tuple(parts.states.pick(np.flatnonzero(mask[order])))

        self.model = model_of(parts, method="baum-welch", steps=run.data.n_steps)
        self.converged, self.n_iter = run.converged, len(run.earlier)
        self.outliers = run.data.hidden_positions()
        self.unvisited = named(visits <= NEGLIGIBLE)
        self.collapsed = named(run.steps_at_floor < np.inf)
        self.warnings = self._warnings(named(run.spurious), run.decreased)
        self._options, self._n_steps, self._earlier = run.options, run.data.n_steps, run.earlier
        outcome: float | Callable[[], float] | None = run.log_likelihood
        self._outcome = [run.data.later_log_likelihood(parts) if outcome is None else outcome]
        self._data: Dataset | None = run.data
        self._resolution, self._estimates = run.resolution, dict[str, Estimate]()
        # A likelihood is conditional on each sequence's first lags.
        self._n_modelled = max(self._n_steps - parts.emissions.n_lags * run.data.n_sequences, 1)
        self._seal()

    def _warnings(self, spurious: tuple[Any, ...], decreased: bool) -> tuple[str, ...]:
        found = [outlier_warning(self.outliers)] if self.outliers else []
        if unvisited := list(self.unvisited):
            found.append(
                f"Unvisited states, which explain none of the data: {short_repr(unvisited)}. "
                "Their parameters were not fitted. Use fewer states, or start them nearer the data."
            )
        if spurious:
            found.append(
                f"States whose variance fell to the floor: {short_repr(list(spurious))}. They sit "
                "on a few equal or collinear values, and inflate the likelihood. Use fewer states, "
                "or give min_variance."
            )
        if decreased:
            found.append(
                "An update lowered the objective, so the fit stopped before it. Check the family's "
                "`updated`, or look for columns that repeat each other."
            )
        return tuple(found)

    @property
    def log_likelihood(self) -> float:
        """That of `model`, without the outliers. If the iterations ran out, it takes a pass."""
        outcome = self._outcome[0]
        value = self._outcome[0] = outcome() if callable(outcome) else outcome
        return value

    @cached_property
    def history(self) -> tuple[float, ...]:
        """The objective, log-likelihood plus any prior: at the start, and after each update."""
        return (*self._earlier, self.log_likelihood + parts_of(self.model).log_prior(self._options))

    @property
    def n_parameters(self) -> int:
        """How many numbers the fit chose. Frozen ones and the initial model's zeros don't count."""
        return parts_of(self.model).count_free(self._options.frozen)

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Lower is better."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, over all steps but first lags. Lower is better."""
        return math.log(self._n_modelled) * self.n_parameters - 2 * self.log_likelihood

    def standard_errors(self) -> dict[str, Floats]:
        """The standard error of each fitted parameter, from the observed information.

        The first call takes a pass over the data for each parameter.

        Returns
        -------
        dict
            From a name, such as "transitions", "means" or with several families "rt.means", to an
            array of that parameter's shape. NaN stands for an entry that is fixed, on a boundary,
            or not determined by the data.

        Raises
        ------
        YinmaError
            If the family declares no parameters, or the data are no longer as they were.

        Examples
        --------
        >>> import yinma
        >>> fit = yinma.fit_unsupervised([[1, 0, 2, 1, 11, 14, 9, 12] * 5], 2, family=yinma.Poisson)
        >>> fit.standard_errors()["rates"].round(2)
        array([0.22, 0.76])
        """
        return {name: each.error.copy() for name, each in self._estimated().items()}

    def estimates(self) -> dict[str, Floats]:
        """The fitted parameters, under the names of `standard_errors`.

        Returns
        -------
        dict

        Raises
        ------
        YinmaError
            If the family declares no parameters, or the data are no longer as they were.

        Examples
        --------
        >>> import yinma
        >>> fit = yinma.fit_unsupervised([[1, 0, 2, 1, 11, 14, 9, 12] * 5], 2, family=yinma.Poisson)
        >>> list(fit.estimates())
        ['start', 'transitions', 'rates']
        """
        return {name: each.value.copy() for name, each in self._estimated().items()}

    def intervals(self, level: float = 0.95) -> dict[str, Interval]:
        """Wald intervals: of the log-odds for a probability, and of the logarithm for a size.

        Parameters
        ----------
        level : float
            The confidence, between 0 and 1.

        Returns
        -------
        dict
            From the names of `standard_errors` to `(lower, upper)`, each of the parameter's shape.

        Raises
        ------
        YinmaError
            If `level` is not between 0 and 1, or as for `standard_errors`.

        Examples
        --------
        >>> import yinma
        >>> fit = yinma.fit_unsupervised([[1, 0, 2, 1, 11, 14, 9, 12] * 5], 2, family=yinma.Poisson)
        >>> lower, upper = fit.intervals()["rates"]
        >>> lower.round(1), upper.round(1)
        (array([ 0.6, 10.1]), array([ 1.6, 13.1]))
        """
        level = _read_level(level)
        return {name: each.interval(level) for name, each in self._estimated().items()}

    def summary(self, level: float = 0.95) -> str:
        """The estimates, their errors and intervals as a table, with the likelihood, AIC and BIC.

        Parameters
        ----------
        level : float
            The confidence, between 0 and 1.

        Returns
        -------
        str

        Raises
        ------
        YinmaError
            If `level` is not between 0 and 1, or as for `standard_errors`.

        Examples
        --------
        >>> import yinma
        >>> fit = yinma.fit_unsupervised([[1, 0, 2, 1, 11, 14, 9, 12] * 5], 2, family=yinma.Poisson)
        >>> print(fit.summary())
        Hidden Markov model: 2 states; Poisson emissions
        ...
        rates        0         0.9999      0.2236   0.6450   1.5500
        ...
        """
        level, outcome = _read_level(level), "converged" if self.converged else "NOT converged"
        heading = [
            report.title(parts_of(self.model)),
            f"{self._n_modelled:,} steps; {self.n_parameters:,} parameters; {outcome}",
            f"Log-likelihood {self.log_likelihood:.4f}; AIC {self.aic:.2f}; BIC {self.bic:.2f}",
        ]
        return "\n".join([*heading, "", *report.table(self._estimated(), level), *self.warnings])

    def plot_transitions(
        self, table: Covariates, covariate: Hashable = None, *, level: float = 0.95
    ) -> Picture:
        """The probability of each move against a covariate, with its confidence band.

        Parameters
        ----------
        table : table, mapping of columns, or (T, n) array
            The covariates. One is drawn over its range here, and the others stay at their means.
        covariate : label, optional
            Which to draw, if there are several.
        level : float
            The confidence at each point, between 0 and 1.

        Returns
        -------
        Picture

        Raises
        ------
        YinmaError
            If the transitions do not depend on that covariate, or as for `intervals`.

        Examples
        --------
        >>> import pandas as pd, yinma
        >>> log = pd.DataFrame({"faults": [1, 0, 2, 11, 14, 9] * 8, "heat": [0, 1, 2, 3] * 12})
        >>> family, moves = {"faults": yinma.Poisson}, yinma.Logistic.on(["heat"])
        >>> fit = yinma.fit_unsupervised([log], 2, family=family, transitions=moves)
        >>> fit.plot_transitions(log).save("transitions.svg")
        """
        level, parts = _read_level(level), parts_of(self.model)

        def band(inputs: Floats, matrices: Floats) -> Interval:
            return transition_band(self._estimated(), level, inputs, matrices)

        is_fitted = "transitions" not in self._options.frozen
        return pictures.transitions(parts, table, covariate, band if is_fitted else None, level)

    def _estimated(self) -> dict[str, Estimate]:
        if self._estimates:
            return self._estimates
        parts, options = parts_of(self.model), self._options
        if self._data is None:
            raise YinmaError(
                "this fit was pickled without its data, which standard errors need",
                "Call standard_errors() before pickling it.",
            )
        if "emissions" not in options.frozen:
            for family in parts.emissions.by_column():
                if not family.declared_parameters():
                    raise YinmaError(
                        f"{type(family).__name__} cannot give standard errors",
                        "Define its `declared_parameters`.",
                    )
        limits.check_table(
            f"The standard errors of {self.n_parameters:,} parameters",
            64 * self.n_parameters**2,
            "Freeze some of them.",
        )
        self._data.recheck()
        surface, objective = Surface(self._data, parts, options), math.nan
        with suppress(YinmaError):  # the values passed these checks in the fit
            objective = surface.here[0]
        if not math.isclose(objective, self.history[-1], rel_tol=1e-9, abs_tol=1e-7):
            raise YinmaError(
                "the data have changed since the fit, and standard errors need them as they were",
                "Call standard_errors() first, or fit a copy.",
            )
        surface.hold_floors(self._resolution)
        self._estimates.update(estimates(surface, parts))
        return self._estimates

    def __getstate__(self) -> dict[str, Any]:
        """Without the data. So what needs them is worked out now, if that is quick."""
        with suppress(YinmaError):
            is_local = self._data is not None and self._data.is_local
            if is_local and (self._n_steps + 2000) * self.n_parameters <= _QUICK_ERRORS:
                self._estimated()
        return vars(self) | {"_outcome": [self.log_likelihood], "_data": None}

    def __repr__(self) -> str:
        warnings = f", warnings={self.warnings}" if self.warnings else ""
        return (
            f"Fit({self.model}, log_likelihood={self.log_likelihood:.6f}, "
            f"converged={self.converged}, n_iter={self.n_iter}{warnings})"
        )


def _read_level(level: object) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1 - 1e-15:
        raise YinmaError(f"level is {short_repr(level)}", "Give a share such as 0.95.")
    return float(level)
