"""Starting models for Baum-Welch, each from another way of looking at the data."""

from itertools import count, islice
from typing import Any

import numpy as np

from yinma.arrays import Floats
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.kmeans import (
    cluster_by_context,
    k_means,
    moving_average,
    one_hot,
    quantiles,
    standardised,
)
from yinma.hmm.emissions.base import Family
from yinma.hmm.inputs.constraints import StateConstraints
from yinma.hmm.inputs.vocabulary import Vocabulary, in_stable_order
from yinma.hmm.model import HMM
from yinma.hmm.parameters import require_dense
from yinma.hmm.training.split_merge import split_merge
from yinma.hmm.training.subsample import DataSummary, InitSample, subsample_steps

_N_WAYS = 5


def name_states(n_states: int | None, states: Any, known: frozenset[Any]) -> Vocabulary:
    """The states of a fit from scratch: as given, else those in `known` and then numbers."""
    if states is not None:
        names = Vocabulary(states, "state")
        if n_states in (None, len(names)) and len(names):
            return names
        raise YinmaError(f"states has {len(names)} names, and n_states is {n_states}. Match them.")
    if n_states is None and not known:
        raise YinmaError("n_states is None. Give the number of states, or an initial model.")
    n_states = n_states or len(known)
    require_dense(n_states)
    if known <= set(range(n_states)):
        return Vocabulary(range(n_states), "state")
    named = in_stable_order(known)
    if len(named) > n_states:
        raise YinmaError(
            f"known names {len(named)} states, {short_repr(named)}, but n_states is {n_states}. "
            "Raise it, or correct the names."
        )
    spare = islice((number for number in count() if number not in known), n_states - len(named))
    return Vocabulary([*named, *spare], "state")


class Initializer:
    """Makes the starting models of one fit. With `mean_length`, they have end probabilities."""

    def __init__(
        self,
        survey: DataSummary,
        family: Family,
        states: Vocabulary,
        mean_length: float | None,
        rng: np.random.Generator,
    ) -> None:
        require_dense(len(states))
        steps = subsample_steps(len(survey.known))
        entries = [survey.known[step] for step in steps]
        self._sample = InitSample(survey, family, steps)
        self._known = StateConstraints.read(entries, states, lambda _: "an entry of known")
        self._ending = 0.0 if mean_length is None else 1 / (mean_length + 1)
        self._states, self._columns, self._rng = states, survey.columns, rng

    def guess(self, attempt: int, best: HMM | None) -> HMM:
        """The first attempts try each way afresh. Most later ones rearrange the `best` fit yet."""
        n_states = len(self._states)
        if attempt >= _N_WAYS and attempt % 4 == 3:
            weights = one_hot(
                cluster_by_context(self._sample.points, n_states, self._rng), n_states
            )
        elif attempt >= _N_WAYS and best is not None and n_states > 2:
            weights = split_merge(
                self._sample.table(best.emissions), best.transitions, self._sample.points, self._rng
            )
        else:
            weights = _weights(self._sample, n_states, attempt, self._rng)
        weights = _respecting(self._known, weights)
        moves = weights[:-1].T @ weights[1:] + 1 / n_states
        # Part of each row is uniform, so that no move starts out all but ruled out.
        transitions = 0.8 * moves / moves.sum(axis=1, keepdims=True) + 0.2 / n_states
        return HMM(
            np.full(n_states, 1 / n_states),
            transitions * (1 - self._ending),
            self._sample.guess(weights, self._rng),
            end=np.full(n_states, self._ending) if self._ending else None,
            states=self._states,
            columns=self._columns,
        )


def _weights(sample: InitSample, n_states: int, attempt: int, rng: np.random.Generator) -> Floats:
    """(T, K): how much each step belongs to each state."""
    points, measurements = sample.points, sample.measurements
    way = attempt % _N_WAYS
    if way in (0, 2) and not measurements.size and attempt:
        # Symbols have no distances, so deal them out at random.
        weights = np.exp(points @ rng.normal(0, 1.5, (points.shape[1], n_states)))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))
    if way == 0:
        groups = k_means(points, n_states, rng)
    elif way == 2:
        groups = quantiles(points @ rng.standard_normal(points.shape[1]), n_states)
    elif way == 4 and measurements.size:
        groups = k_means(_ranks(points), n_states, rng)
    else:
        # States that last show in a neighbourhood's level and spread, though single steps overlap.
        reach = min({1: 2, 3: 10, 4: 5}[way], len(points) // 20)
        levels = moving_average(points, reach)
        spreads = moving_average(np.abs(points - levels)[:, : measurements.shape[1]], reach)
        log_spreads = np.log(spreads + 0.01 * spreads.mean(axis=0) + 1e-300)
        groups = k_means(np.hstack([levels, log_spreads]), n_states, rng)
    return one_hot(groups, n_states)


def _ranks(points: Floats) -> Floats:
    """Each column's ranks, in which far outliers and skew no longer hide the groups."""
    ranks = [np.searchsorted(np.sort(column), column) for column in points.T]
    return standardised(np.column_stack(ranks).astype(np.float64))


def _respecting(known: StateConstraints, weights: Floats) -> Floats:
    """The groups renumbered to agree best with the known states, which then overrule them."""
    if not len(known.steps):
        return weights
    n_states = weights.shape[1]
    allowed = np.zeros(weights.shape)
    allowed[known.steps, known.states] = 1
    agreement, order = allowed.T @ weights, np.empty(n_states, np.int64)
    for _ in range(n_states):
        state, group = np.unravel_index(agreement.argmax(), agreement.shape)
        order[state] = group
        agreement[state] = agreement[:, group] = -1
    weights = weights[:, order]
    constrained = np.unique(known.steps)
    shares = (weights[constrained] + 1e-3) * allowed[constrained]
    weights[constrained] = shares / shares.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(weights)
