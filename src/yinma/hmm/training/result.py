"""The outcome of Baum-Welch."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from yinma.arrays import Array
from yinma.checks import short_repr
from yinma.hmm.base.immutable import Immutable
from yinma.hmm.base.multinomial import NEGLIGIBLE
from yinma.hmm.model import model_of, parts_of
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.screening import outlier_warning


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
        """The Bayesian information criterion, over all steps. Lower is better."""
        return math.log(self._n_steps) * self.n_parameters - 2 * self.log_likelihood

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_outcome": [self.log_likelihood]}  # and not the data behind it

    def __repr__(self) -> str:
        warnings = f", warnings={self.warnings}" if self.warnings else ""
        return (
            f"Fit({self.model}, log_likelihood={self.log_likelihood:.6f}, "
            f"converged={self.converged}, n_iter={self.n_iter}{warnings})"
        )
