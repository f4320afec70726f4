"""The outcome of Baum-Welch."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

from yinma.hmm.base.immutable import Immutable
from yinma.hmm.emissions.base import FitOptions
from yinma.hmm.model import HMM


def log_prior(model: HMM, rules: FitOptions) -> float:
    """What smoothing adds to the log-likelihood in the objective."""
    emitting = 0.0 if "emissions" in rules.frozen else model.emissions.log_prior(rules)
    return model.markov.log_prior(rules.frozen, rules.smoothing) + emitting


class Fit(Immutable):
    """A fitted `model`, and how the fit went.

    `converged` is true only if the last iteration gained no more than `tol`. `n_iter` counts the
    updates that led to the model. `unvisited` names the states that explain none of the data, and
    `collapsed` those whose variance fell to the floor; `warnings` says so in words.
    """

    def __init__(
        self,
        model: HMM,
        initial: HMM,
        rules: FitOptions,
        n_steps: int,
        earlier: list[float],
        log_likelihood: float | Callable[[], float],
        converged: bool,
        unvisited: tuple[Any, ...],
        collapsed: tuple[Any, ...],
        warnings: tuple[str, ...],
    ) -> None:
        self.model, self.converged, self.n_iter = model, converged, len(earlier)
        self.unvisited, self.collapsed, self.warnings = unvisited, collapsed, warnings
        self._initial, self._rules, self._n_steps, self._earlier = initial, rules, n_steps, earlier
        self._outcome = [log_likelihood]
        self._seal()

    @property
    def log_likelihood(self) -> float:
        """That of `model`. If the iterations ran out, the first use takes a pass over the data."""
        outcome = self._outcome[0]
        value = self._outcome[0] = outcome() if callable(outcome) else outcome
        return value

    @cached_property
    def history(self) -> tuple[float, ...]:
        """The objective, log-likelihood plus any prior: at the start, and after each update."""
        return (*self._earlier, self.log_likelihood + log_prior(self.model, self._rules))

    @property
    def n_parameters(self) -> int:
        """How many numbers the fit chose. Frozen ones and the initial model's zeros don't count."""
        frozen, initial = self._rules.frozen, self._initial
        emitting = 0 if "emissions" in frozen else initial.emissions.count_parameters(frozen)
        return initial.markov.count_parameters(frozen) + emitting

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
