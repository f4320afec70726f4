"""Starting models for Baum-Welch. Each strategy shares the steps out among the states."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import count, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from yinma.arrays import Floats
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.kmeans import k_means, moving_average, one_hot
from yinma.hmm.base.multinomial import normalize_rows
from yinma.hmm.emissions.base import Emissions, Family, state_log_densities
from yinma.hmm.emissions.independent import as_emissions, in_order_of
from yinma.hmm.inputs.constraints import StateConstraints
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.parameters import require_dense
from yinma.hmm.inputs.vocabulary import Vocabulary, in_stable_order
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.split_merge import split_merge
from yinma.hmm.training.subsample import InitSample, require_observations, subsample_steps
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions
from yinma.hmm.transitions.start import Start

#: Gives (T, K) weights: how much each step belongs to each of K states.
Strategy: TypeAlias = Callable[[InitSample, int, Generator], Floats]

_MOST_SMALL_CLUSTERS = 100
#: In deviations of the data.
_BANDWIDTH = 0.3


def cluster_values(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    return one_hot(k_means(sample.points, n_states, rng), n_states)


def cluster_ranks(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    """In ranks, far values and skew no longer hide the groups."""
    return one_hot(k_means(sample.ranks, n_states, rng), n_states)


def cut_quantiles(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    """Groups of equal size along a random direction. A few far steps cannot claim one."""
    values = sample.points @ rng.standard_normal(sample.points.shape[1])
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return one_hot(ranks * n_states // len(values), n_states)


def cluster_neighbourhoods(sample: InitSample, n_states: int, rng: Generator, reach: int) -> Floats:
    """States that last show in a neighbourhood's level and spread, though single steps overlap."""
    return one_hot(k_means(sample.neighbourhoods(reach), n_states, rng), n_states)


def scatter_centres(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    """Centres anywhere in the range of the data, each with the steps that are nearest to it."""
    points = sample.points
    centres = rng.uniform(points.min(axis=0), points.max(axis=0), (n_states, points.shape[1]))
    distances = ((points[:, None] - centres) ** 2).mean(axis=2)
    return np.asarray(np.exp((distances.min(axis=0) - distances) / (2 * _BANDWIDTH**2)))


def deal_symbols(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    """Symbols have no distances, so each leans towards random states."""
    leanings = rng.normal(0, 1.5, (sample.points.shape[1], n_states))
    return normalize_rows(np.exp(sample.points @ leanings))


def cluster_by_context(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    """Small clusters, joined where alike steps come before and after them, however far apart.

    This finds states that emit in several places, as mixtures do.
    """
    n_clusters = min(3 * n_states + 1, _MOST_SMALL_CLUSTERS)
    clusters = k_means(sample.points, n_clusters, rng)
    pairs = np.bincount(clusters[:-1] * n_clusters + clusters[1:], minlength=n_clusters**2)
    pairs, sizes = pairs.reshape(n_clusters, -1), np.bincount(clusters, minlength=n_clusters) + 1
    contexts = np.hstack([pairs, pairs.T]) / sizes[:, None] / np.sqrt(np.tile(sizes, 2))
    return one_hot(k_means(contexts[clusters], n_states, rng), n_states)


def cut_levels(
    sample: InitSample, n_states: int, rng: Generator, shares: tuple[float, float] | None = None
) -> Floats:
    """Groups by the first column: of random sizes, or with the cuts spread between two `shares`."""
    ranks = np.argsort(np.argsort(sample.points[:, 0], kind="stable")) / len(sample.points)
    cuts = rng.dirichlet(np.ones(n_states)).cumsum()[:-1] * 0.94 + 0.03
    if shares is not None:
        cuts = np.sort(np.linspace(*shares, n_states - 1))
    return one_hot(cuts.searchsorted(ranks), n_states)


def cut_sizes(sample: InitSample, n_states: int, rng: Generator, reach: int = 2) -> Floats:
    """Groups by how far the steps of a short stretch lie from the centre: calm and stormy."""
    sizes = moving_average(np.abs(sample.points[:, :1]), reach)[:, 0]
    ranks = np.argsort(np.argsort(sizes, kind="stable")) / len(sizes)
    return one_hot((ranks**2 * n_states).astype(np.int64), n_states)


def deal_stretches(sample: InitSample, n_states: int, rng: Generator) -> Floats:
    """A few long stretches, dealt out in turn, as if the series had breaks."""
    n_steps, n_breaks = len(sample.points), rng.integers(n_states, 4 * n_states)
    stretches = np.sort(rng.integers(n_steps, size=n_breaks)).searchsorted(np.arange(n_steps))
    return one_hot(stretches % n_states, n_states)


_NEAR, _MIDDLE, _WIDE = (partial(cluster_neighbourhoods, reach=reach) for reach in (2, 5, 10))
_FOR_NUMBERS: list[Strategy] = [cluster_values, _NEAR, cut_quantiles, _WIDE, cluster_ranks]
_FOR_SYMBOLS: list[Strategy] = [cluster_values, _NEAR, deal_symbols, _WIDE, _MIDDLE]
#: For `varied_guess`, each with whether it sees a regression's residuals in place of its values.
_VARIED: list[tuple[Strategy, bool]] = [
    (cluster_values, False),
    (_NEAR, False),
    (partial(cut_levels, shares=(0.1, 0.5)), True),  # a rare state below the rest
    (partial(cut_levels, shares=(0.9, 0.5)), True),
    (cut_sizes, False),
    (cut_quantiles, False),
    (partial(cut_sizes, reach=10), True),
    (cluster_values, True),
    (scatter_centres, False),
    (_WIDE, False),
    (cut_quantiles, True),
    (cut_levels, False),
    (deal_stretches, False),
    (_NEAR, True),
]
#: Those that differ from one call to the next.
_RANDOM: list[Strategy] = [cut_levels, scatter_centres, cut_quantiles, deal_stretches, cut_levels]
N_STRATEGIES = len(_FOR_NUMBERS)


def strategy_for(sample: InitSample, attempt: int) -> Strategy:
    if sample.n_measurements:
        return _FOR_NUMBERS[attempt % N_STRATEGIES]
    # The k-means of bare symbols would come out much the same again.
    is_repeat = attempt and attempt % N_STRATEGIES == 0
    return deal_symbols if is_repeat else _FOR_SYMBOLS[attempt % N_STRATEGIES]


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
        data: Dataset,
        family: Family,
        states: Vocabulary,
        mean_length: float | None,
        rng: Generator,
    ) -> None:
        require_dense(len(states))
        steps, known = data.sample(family, subsample_steps(data.n_steps))
        require_observations(family, steps)
        self._sample = InitSample(family, steps)
        self._known = StateConstraints.read(known, states, lambda _: "an entry of known")
        self._ending = 0.0 if mean_length is None else 1 / (mean_length + 1)
        self._family, self._states, self._columns, self._rng = family, states, data.columns, rng
        self._first: Parts | None = None

    def guess(self, attempt: int, best: Parts | None) -> Parts:
        """The first attempts try each strategy. Most later ones rearrange the `best` fit yet."""
        sample, n_states, rng = self._sample, len(self._states), self._rng
        if attempt >= N_STRATEGIES and attempt % 4 == 3:
            weights = cluster_by_context(sample, n_states, rng)
        elif attempt >= N_STRATEGIES and best is not None and n_states > 2:
            table = state_log_densities(best.emissions, sample.data)
            weights = split_merge(table, best.transitions.corner(n_states), sample.points, rng)
        else:
            weights = strategy_for(sample, attempt)(sample, n_states, rng)
        return self._following(weights)

    def varied_guess(self, attempt: int, best: Parts) -> Parts:
        """`guess`, for a search that may be short or very long: unlike starts come first."""
        n_states, is_late = len(self._states), attempt >= len(_VARIED)
        if not self._sample.n_measurements or (is_late and attempt % 3 == 0 and n_states > 2):
            return self.guess(attempt, best)
        strategy, conditional = _RANDOM[attempt % len(_RANDOM)], bool(attempt % 2)
        if not is_late:
            strategy, conditional = _VARIED[attempt]
        sample = self._conditional_sample if conditional else self._sample
        return self._following(strategy(sample, n_states, self._rng))

    def one_state_log_density(self) -> float:
        """The mean over the steps, under a rough fit that has just one state."""
        data = self._sample.data
        return float(
            state_log_densities(self.emissions(data, np.ones((len(data), 1))), data).mean()
        )

    def emissions(self, data: Data, weights: Floats) -> Emissions:
        """The family's guess, for any steps and any number of states."""
        return as_emissions(self._family.guess(data, weights, self._rng))

    def counted(self, data: Data, weights: Floats) -> Parts:
        """The start for other steps than the sample's, in which rare moves stay rare."""
        return self._parts(data, weights, _moves_between(weights))

    @cached_property
    def _conditional_sample(self) -> InitSample:
        return InitSample(self._family, self._sample.data, conditional=True)

    def _following(self, weights: Floats) -> Parts:
        """The start whose transitions are those between the groups of neighbouring steps."""
        weights, n_states = _respecting(self._known, weights), len(self._states)
        # Part of each row is uniform, so that no move starts out all but ruled out.
        moves = 0.8 * _moves_between(weights) + 0.2 / n_states
        return self._parts(self._sample.data, weights, moves)

    def random_guess(self, attempt: int) -> Parts:
        """A start whose transitions owe nothing to the data: uniform, or every fourth sticky."""
        sample, n_states = self._sample, len(self._states)
        strategy = scatter_centres if sample.n_measurements else deal_symbols
        weights = _respecting(self._known, strategy(sample, n_states, self._rng))
        stay = 0.9 if attempt % 4 == 0 else 0.0
        return self._parts(sample.data, weights, stay * np.eye(n_states) + (1 - stay) / n_states)

    def _parts(self, data: Data, weights: Floats, moves: Floats) -> Parts:
        states, n_states, ending = self._states, len(self._states), self._ending
        end = np.full(n_states, ending) if ending else None
        emissions = self.emissions(data, weights)
        emissions, moves = in_order_of(states, emissions), moves * (1 - ending)
        if self._first is None or ending:
            start = Start(np.full(n_states, 1 / n_states), states)
            transitions = HomogeneousTransitions(moves, end, states)
            self._first = Parts(states, start, transitions, emissions, self._columns)
            return self._first
        unchecked = self._first.transitions.with_parameters({"transitions": moves})
        return self._first.with_emissions(emissions, transitions=unchecked)


def _moves_between(weights: Floats) -> Floats:
    return normalize_rows(weights[:-1].T @ weights[1:] + 1 / weights.shape[1])


def _respecting(known: StateConstraints, weights: Floats) -> Floats:
    """The groups renumbered to agree best with the known states, which then overrule them."""
    if not len(known.steps):
        return weights
    from scipy.optimize import linear_sum_assignment

    allowed = np.zeros(weights.shape)
    allowed[known.steps, known.states] = 1
    weights = weights[:, linear_sum_assignment(allowed.T @ weights, maximize=True)[1]]
    constrained = np.unique(known.steps)
    weights[constrained] = normalize_rows((weights[constrained] + 1e-3) * allowed[constrained])
    return np.ascontiguousarray(weights)
