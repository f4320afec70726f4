"""The few steps that starting models are made from."""

from collections.abc import Sequence

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.hmm.base.kmeans import standardised
from yinma.hmm.emissions.base import Emissions, Family, nothing_observed
from yinma.hmm.inputs.data import Data

_SAMPLE_STEPS = 20_000
_STRETCH = 500
_MOST_INDICATORS = 64
_MOST_PULLS = 8


def subsample_steps(n_steps: int) -> Ints:
    """All steps, or evenly spaced runs of them. Runs show what tends to follow what."""
    if n_steps <= _SAMPLE_STEPS:
        return np.arange(n_steps)
    firsts = np.linspace(0, n_steps - _STRETCH, _SAMPLE_STEPS // _STRETCH).astype(np.int64)
    return (firsts[:, None] + np.arange(_STRETCH)).ravel()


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
