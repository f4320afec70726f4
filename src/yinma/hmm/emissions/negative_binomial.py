"""Counts that vary more than Poisson ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.hmm.base.multinomial import NEGLIGIBLE
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive
from yinma.hmm.emissions.columnwise import Columnwise
from yinma.hmm.emissions.counts import COUNTS, estimated_rates, not_counts, rough_rates
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.emissions.repeats import sum_by_row
from yinma.hmm.emissions.special import digamma_gap, stirling_error
from yinma.hmm.inputs.aliases import Numbers
from yinma.hmm.inputs.values import LARGEST_EXACT

#: A fit's size is at least the first, and at most the second times the mean: as good as Poisson.
_LEAST_SIZE, _MOST_SIZE = 1e-6, 1e6


@dataclass(frozen=True)
class Histograms:
    """For each column, its (V,) distinct counts and their (V, K) weights."""

    columns: list[tuple[Floats, Floats]]

    def __add__(self, other: "Histograms") -> "Histograms":
        pairs = zip(self.columns, other.columns, strict=True)
        joined = (map(np.concatenate, zip(*pair, strict=True)) for pair in pairs)
        return Histograms([_histogram(counts, weights) for counts, weights in joined])


class NegativeBinomial(Columnwise, name="negative-binomial"):
    """Counts with a variance of mean + mean² / size: one a step, or D that are independent.

    Parameters
    ----------
    means : (K,) or (K, D) array, mapping, Series or DataFrame
        Labels are aligned with the model's states.
    sizes : array like `means`, (K,) array or float
        As in R's `dnbinom`: the inverse of the dispersion. The larger, the nearer to Poisson.

    Raises
    ------
    YinmaError
        If a mean is negative, a size is not above 0, or the shapes disagree.

    Examples
    --------
    >>> import yinma
    >>> reads = yinma.NegativeBinomial({"background": 2, "peak": 40}, sizes=3)
    >>> yinma.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], reads).decode([0, 7, 95, 18]).states
    ['background', 'background', 'peak', 'peak']
    """

    has_light_tails = True
    is_countable = True
    support = COUNTS
    outside_support = staticmethod(not_counts)
    means: Floats
    sizes: Floats

    def __init__(self, means: Numbers, sizes: Numbers) -> None:
        self._read(means=means, sizes=sizes)
        good = (self.means >= 0) & (self.means <= LARGEST_EXACT)
        self._require("means", good, "Give a mean from 0 to 2**53.")
        self._require_positive("sizes")
        self._seal()

    @property
    def variances(self) -> Floats:
        """In the shape of `means`."""
        return self.means + self.means**2 / self.sizes

    def _column_densities(self, column: int, values: Floats) -> Floats:
        means, sizes = (each[column, :, None] for each in self._by_column(self.means, self.sizes))
        counts, rows = _distinct(values)
        return _log_probabilities(counts, means, sizes).take(rows, axis=1)

    def statistics(self, data: Array, weights: Floats, *inputs: Floats) -> Histograms:
        return Histograms([_histogram(values, weights) for values in data.T])

    def updated(self, statistics: Histograms, rules: FitOptions) -> Self:
        totals = np.array([weights.sum(axis=0) for _, weights in statistics.columns])
        means, sizes = self._by_column(self.means, self.sizes.copy())
        if "means" not in rules.frozen:
            sums = np.array([counts @ weights for counts, weights in statistics.columns])
            means = estimated_rates(totals, sums, means.T, rules).T
        if "sizes" not in rules.frozen:
            for column, state in np.argwhere((totals > NEGLIGIBLE) & (means > 0)):
                (counts, weights), at = statistics.columns[column], (column, state)
                sizes[at] = _likeliest_size(counts, weights[:, state], means[at], sizes[at])
        return self._with(rules, totals, means=means, sizes=sizes)

    def _slopes(self, statistics: Histograms) -> dict[str, Floats]:
        by_mean, by_size = np.empty((2, self.n_columns, self.n_states))
        for column, (counts, weights) in enumerate(statistics.columns):
            means, sizes = (each[column] for each in self._by_column(self.means, self.sizes))
            offsets = ((counts[:, None] - means) * weights).sum(axis=0)
            by_mean[column] = offsets * sizes / (sizes + means)
            by_size[column] = (_size_scores(counts[:, None], means, sizes) * weights).sum(axis=0)
        return {"means": by_mean, "sizes": by_size}

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"means": Positive(self.means), "sizes": Positive(self.sizes)}

    @classmethod
    def guess(cls, data: Array, weights: Floats, rng: np.random.Generator) -> Self:
        """Clusters are narrower than states, so the sizes begin small."""
        means = np.minimum(rough_rates(data, weights), LARGEST_EXACT).T
        return cls._of_columns(means=means, sizes=np.full(means.shape, 4.0))

    @staticmethod
    def cluster_points(values: Floats) -> Floats:
        return Columnwise.cluster_points(np.log1p(values))

    def sample(self, states: Ints, rng: np.random.Generator) -> Ints:
        sizes = self.sizes[states]
        return rng.poisson(rng.gamma(sizes, self.means[states] / sizes))

    def marginals(self, *inputs: Floats) -> list[Marginal]:
        from scipy.stats import nbinom

        # Beyond this size SciPy's parameter, which is then near 1, would lose the mean.
        sizes = np.minimum(self.sizes, 1e9 * self.means + 1e-300)
        pairs = zip(*self._by_column(sizes, sizes / (sizes + self.means)), strict=True)
        return [Marginal(nbinom(*pair)) for pair in pairs]


def _distinct(values: Floats) -> tuple[Floats, Ints]:
    """Rising counts that include all the values, and each value's place. NaN comes last."""
    largest = np.fmax.reduce(values, initial=0)
    if largest >= min(len(values), 512):
        return np.unique(values, return_inverse=True)
    counts = np.append(np.arange(largest + 1), np.nan)
    return counts, np.fmin(values, largest + 1).astype(np.int64)


def _histogram(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    counts, rows = _distinct(values)
    seen = ~np.isnan(counts)
    return counts[seen], sum_by_row(rows, weights, len(counts))[seen]


def _log_of(ratio: Floats, less_one: Floats) -> Floats:
    """The logarithm of a ratio, from whichever of its two forms has the digits."""
    with np.errstate(all="ignore"):
        return np.where(np.abs(less_one) < 0.5, np.log1p(less_one), np.log(ratio))


def _log_probabilities(counts: Floats, means: Floats, sizes: Floats) -> Floats:
    """Loader's (2000) form, whose terms stay small where those of the gamma functions cancel."""
    trials, excess = counts + sizes, (counts - means) / (sizes + means)
    growth = trials / (sizes + means)
    at_zero = sizes * _log_of(growth, excess)
    rest = counts * _log_of(growth * means / counts, -excess * sizes / counts)
    rest += stirling_error(trials) - stirling_error(sizes) - stirling_error(counts)
    rest += 0.5 * np.log(sizes / (2 * math.pi * counts * trials))
    return np.where(counts > 0, at_zero + rest, at_zero)


def _size_scores(counts: Floats, means: Floats | float, sizes: Floats) -> Floats:
    """The derivative of each log probability in the logarithm of the size."""
    excess = (counts - means) / (sizes + means)
    logs = _log_of((counts + sizes) / (sizes + means), excess)
    return np.asarray(sizes * (logs - excess + digamma_gap(sizes) - digamma_gap(counts + sizes)))


def _likeliest_size(counts: Floats, weights: Floats, mean: float, old: float) -> float:
    """The one root of the score, or the bound that the likelihood rises towards."""
    from scipy.optimize import brentq

    def score(log_size: float) -> float:
        return float(weights @ _size_scores(counts, mean, np.array(math.exp(log_size))))

    here = math.log(old)
    is_rising = score(here) > 0
    bound = math.log(max(_MOST_SIZE * max(mean, 1), old) if is_rising else min(_LEAST_SIZE, old))
    # From one update to the next the root moves little, so look nearby first.
    for there in (float(np.clip(bound, here - 0.2, here + 0.2)), bound):
        if (score(there) > 0) != is_rising:
            return math.exp(brentq(score, here, there, xtol=1e-9))
        here = there
    return math.exp(bound)
