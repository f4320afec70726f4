"""What a model asks of its transitions: the twin of `Emissions`."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.errors import YinmaError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import Part
from yinma.hmm.inputs.observations import Batch


class SparseTransitions(NamedTuple):
    """The possible moves between state numbers, and their probabilities."""

    sources: Ints
    targets: Ints
    probabilities: Floats


class Transitions(Part, ABC):
    """How the states follow each other, and where a sequence may end.

    `start` is always the (K,) probabilities of the first state, and `inputs` what `encode` gave.
    """

    n_states: int
    #: (K,) probabilities of stopping after each state, or None.
    end: Floats | None = None

    def encode(self, batch: Batch) -> Floats | None:
        """The (T, n) covariates of the step that each move arrives at, if any matter."""
        return batch.inputs(self.covariate_names) if self.covariate_names else None

    @abstractmethod
    def chain(self, start: Floats, inputs: Floats | None) -> lattice.Chain:
        """The scores of starting, moving and ending, for the engine."""

    def matrices_at(self, inputs: Floats) -> Floats:
        """For transitions that vary: the (T, K, K) probabilities of the moves."""
        raise NotImplementedError

    def statistics(self, inputs: Floats, moves: Floats) -> Any:
        """For transitions that vary: what `updated` needs of (T, K, K) expected moves.

        It adds with `+`. For fixed transitions it is the engine's counts.
        """
        raise NotImplementedError

    @abstractmethod
    def with_stationary_start(self, statistics: Any, inputs: Floats | None, firsts: Floats) -> Any:
        """The statistics, with what the expected first states add if the start is stationary.

        `firsts` is (K,), or for each row of the first steps' `inputs` (N, K).
        """

    @abstractmethod
    def gradient(self, counts: lattice.Expectations, options: FitOptions) -> Floats:
        """The objective's, along `to_unconstrained`."""

    @abstractmethod
    def updated(self, counts: lattice.Expectations, options: FitOptions) -> Self:
        """The M-step."""

    @abstractmethod
    def visits(self, counts: lattice.Expectations) -> tuple[Floats, Floats]:
        """(K,) each: the expected number of steps in each state, and of unbroken stays in it."""

    @abstractmethod
    def reordered(self, order: Ints) -> Self:
        """The transitions whose state i is this one's state `order[i]`."""

    def sample(self, start: Floats, length: int, rng: np.random.Generator) -> Ints:
        """For fixed transitions: random state numbers."""
        raise NotImplementedError

    def table(self, names: list[str]) -> list[list[str]]:
        """Rows of text on the states with these first names, for what `corner` does not show."""
        return []

    def argument(self) -> object:
        """What `HMM` takes back as `transitions`."""
        return self

    @property
    def edges(self) -> SparseTransitions:
        """The moves that every step has, for forecasts, long-run shares and pictures."""
        raise YinmaError(
            "the transitions depend on covariates, and this call needs one matrix for all steps",
            "For the matrix at some values, use transitions.matrices(covariates).",
        )

    def propagate(self, shares: Floats) -> Floats:
        """(K,) shares of the states, one step later. What ends is lost."""
        sources, targets, probabilities = self.edges
        flows = shares[sources] * probabilities
        return np.asarray(np.bincount(targets, flows, self.n_states), np.float64)

    def corner(self, n_states: int) -> Floats:
        """The transitions among the first states, as a matrix."""
        n_states = min(n_states, self.n_states)
        sources, targets, probabilities = self.edges
        inside = (sources < n_states) & (targets < n_states)
        matrix = np.zeros((n_states, n_states))
        matrix[sources[inside], targets[inside]] = probabilities[inside]
        return matrix
