"""The distribution of the first state: free, or the stationary one of the transitions."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma.arrays import Array, Floats
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import reestimated, smoothing_prior
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import Part
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.inputs.parameters import divisors, require_dense, require_probabilities
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.base import Transitions

START_CHOICES = ("free", "stationary")


class Start(Part):
    """(K,) `probabilities`, free of the transitions."""

    is_stationary = False

    def __init__(self, probabilities: Floats, states: Vocabulary) -> None:
        require_probabilities("start", probabilities, states)
        n_possible = int(np.count_nonzero(probabilities))
        total = divisors(probabilities.sum(keepdims=True), n_possible, lambda _: "start")
        self.probabilities = read_only(probabilities / total)
        self._seal()

    def argument(self) -> Floats | str:
        """What `HMM` takes back as `start`."""
        return self.probabilities

    def following(self, transitions: Transitions) -> Self:
        """The start that goes with other transitions."""
        return self

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"start": Simplex(self.probabilities)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._replace(probabilities=read_only(values["start"])) if values else self

    def updated(self, counts: Floats, options: FitOptions) -> Self:
        """The M-step, from the (K,) expected numbers of sequences that begin in each state."""
        if "start" in options.frozen:
            return self
        return self.with_parameters({"start": reestimated(self.probabilities, counts, options)})

    def gradient(self, counts: Floats, options: FitOptions) -> Floats:
        """The objective's, along `to_unconstrained`, from the same counts."""
        return self.pulled_back({"start": counts + options.smoothing}, options.frozen)

    def log_prior(self, options: FitOptions) -> float:
        return smoothing_prior("start", self.probabilities, options)


class StationaryStart(Start):
    """The distribution that the transitions leave unchanged. It has no parameters of its own.

    Where the transitions vary, each sequence has that of its first step's matrix, and
    `probabilities` is only that with the covariates at 0.
    """

    is_stationary = True

    def __init__(self, transitions: Transitions) -> None:
        if transitions.end is not None:
            raise YinmaError(
                "start is 'stationary', but a chain that ends has no stationary distribution",
                "Leave out end, or use a free start.",
            )
        require_dense(transitions.n_states)
        matrix = transitions.corner(transitions.n_states)
        if not _has_one_closed_class(matrix > 0):
            raise YinmaError(
                "start is 'stationary', but the chain has several groups of states that it never "
                "leaves, and so many stationary distributions",
                "Give the start's probabilities.",
            )
        self.probabilities = read_only(stationary_of(matrix))
        self._seal()

    def argument(self) -> str:
        return "stationary"

    def following(self, transitions: Transitions) -> Self:
        shares = stationary_of(transitions.corner(transitions.n_states))
        return self._replace(probabilities=read_only(shares))

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {}

    def updated(self, counts: Floats, options: FitOptions) -> Self:
        return self

    def gradient(self, counts: Floats, options: FitOptions) -> Floats:
        return np.empty(0)

    def log_prior(self, options: FitOptions) -> float:
        return 0.0


def _has_one_closed_class(is_possible: Array) -> bool:
    """Whether some state can be reached from every other."""
    reaches = is_possible + np.eye(len(is_possible))
    for _ in range(len(reaches).bit_length()):
        if reaches.all(axis=0).any():
            return True
        reaches = np.sign(reaches @ reaches)
    return bool(reaches.all(axis=0).any())


def _inverse_of_balance(matrices: Floats) -> Floats:
    """Of the equations `shares @ (P - I) = 0`, with the last replaced by `sum(shares) = 1`."""
    n_states = matrices.shape[-1]
    balance = matrices.copy()
    diagonal = balance.reshape(-1, n_states**2)[:, :: n_states + 1]
    # Summed from the rest of its row, since 1 - P[i, i] loses a rare move's digits.
    diagonal[:] = 0
    diagonal[:] = -balance.sum(axis=-1)
    balance[..., -1] = 1
    try:
        return np.asarray(np.linalg.inv(balance), np.float64)
    except np.linalg.LinAlgError:  # the moves between two groups of states have underflowed
        return np.asarray(np.linalg.pinv(balance), np.float64)


def stationary_of(matrices: Floats) -> Floats:
    """(..., K): the stationary distribution of each (..., K, K) matrix."""
    return np.maximum(_inverse_of_balance(matrices)[..., -1, :], 0.0)


def stationary_slopes(matrices: Floats, firsts: Floats) -> Floats:
    """(..., K, K): the derivative of `firsts @ log(stationary_of(matrices))` in each move's logit.

    A stationary start tells about the transitions as these further counts of moves would.
    """
    inverse = _inverse_of_balance(matrices)
    shares = inverse[..., -1, :]
    costs = inverse @ (firsts / np.where(shares > 0, shares, np.inf))[..., None]
    costs[..., -1, :] = 0
    return np.asarray(shares[..., None] * matrices * (matrices @ costs - costs.mT))
