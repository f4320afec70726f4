"""The few steps that starting models are made from."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.hmm.base.kmeans import moving_average, standardised
from yinma.hmm.emissions.base import Emissions, Family, nothing_observed
from yinma.hmm.inputs.data import Data

_SAMPLE_STEPS = 20_000
STRETCH = 500
_MOST_INDICATORS = 64
_MOST_PULLS = 8
_MOST_CELLS_KEPT = 2**20


def subsample_steps(n_steps: int, n_wanted: int = _SAMPLE_STEPS) -> Ints:
    """All steps, or evenly spaced runs of them. Runs show what tends to follow what."""
    if n_steps < n_wanted + STRETCH:
        return np.arange(n_steps)
    numbers = np.linspace(0, n_steps // STRETCH - 1, n_wanted // STRETCH).round().astype(np.int64)
    return (numbers[:, None] * STRETCH + np.arange(STRETCH)).ravel()


def require_observations(family: Family, data: Data) -> None:
    """Refuse a sample in which a family has nothing to fit, unless more data lie beyond it."""
    if len(data) < _SAMPLE_STEPS and any(np.isnan(own.values).all() for own in family.split(data)):
        raise nothing_observed()


def _scores(values: Floats, inputs: Floats) -> Floats:
    """How each step pulls at the coefficients of one regression for all the steps.

    States that differ in a coefficient pull it different ways.
    """
    is_seen = ~np.isnan(values).any(axis=1, keepdims=True)
    terms, values = (standardised(np.where(is_seen, each, np.nan)) for each in (inputs, values))
    residuals = standardised(values - terms @ np.linalg.lstsq(terms, values)[0])
    directions, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    pulls = residuals[:, :1] * directions[:, sizes > 1e-9 * sizes[0]][:, :_MOST_PULLS]
    return np.hstack([residuals, standardised(pulls)])


class InitSample:
    """Steps as (T, n) `points` to be clustered.

    The first `n_measurements` columns are numbers, and the others indicators of symbols. With
    `conditional`, a column that has covariates or lags is seen through its residuals.
    """

    def __init__(
        self, emissions: Emissions | Family, data: Data, conditional: bool = False
    ) -> None:
        measurements: list[Floats] = []
        indicators: list[Floats] = []
        families: Sequence[Emissions | Family] = emissions.by_column()
        for family, own in zip(families, emissions.split(data), strict=True):
            if symbols := family.symbol_names:
                width, is_listed = min(len(symbols), _MOST_INDICATORS), own.values < len(symbols)
                indicators.append(np.eye(width)[own.values % width] * is_listed[:, None])
            elif conditional and own.inputs is not None:
                measurements.append(_scores(own.values, own.inputs))
            else:
                kind = family.kind if isinstance(family, Family) else family
                measurements.append(kind.cluster_points(own.values))
        self.data = data
        self.points = np.hstack([*measurements, *indicators])
        self.n_measurements = sum(each.shape[1] for each in measurements)
        self._neighbourhoods: dict[int, Floats] = {}

    @cached_property
    def ranks(self) -> Floats:
        """`points`, with each column's values replaced by their ranks."""
        columns = (
            np.unique(each, return_inverse=True, return_counts=True) for each in self.points.T
        )
        ranks = [(counts.cumsum() - counts)[places] for _, places, counts in columns]
        return standardised(np.array(ranks, np.float64).T)

    def neighbourhoods(self, reach: int) -> Floats:
        """Points that are the level and the log spread of each step's neighbours."""
        points, reach = self.points, min(reach, len(self.points) // 20)
        if reach in self._neighbourhoods:
            return self._neighbourhoods[reach]
        levels = moving_average(points, reach)
        spreads = moving_average(np.abs(points - levels)[:, : self.n_measurements], reach)
        found = np.hstack([levels, np.log(spreads + 0.01 * spreads.mean(axis=0) + 1e-300)])
        if found.size <= _MOST_CELLS_KEPT:
            self._neighbourhoods[reach] = found
        return found
