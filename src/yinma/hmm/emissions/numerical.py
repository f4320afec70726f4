"""The M-step of any family that has no closed form: a quasi-Newton search on its parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from yinma.arrays import Floats
from yinma.hmm.base.numerical import maximized
from yinma.hmm.base.part import SomePart
from yinma.hmm.inputs.data import Data

#: Stands for an impossible step in the search, which cannot work with infinities.
_IMPOSSIBLE = -1e10


@dataclass(frozen=True)
class WeightedSteps:
    """Blocks of steps with their (T, K) weights: the statistics that suffice for every family."""

    blocks: list[tuple[Data, Floats]]

    def __add__(self, other: "WeightedSteps") -> "WeightedSteps":
        return WeightedSteps(self.blocks + other.blocks)


def maximize(family: SomePart, steps: WeightedSteps, frozen: frozenset[str]) -> SomePart:
    """The family whose free parameters give the steps the highest weighted log density."""
    n_steps = max(sum(len(data) for data, _ in steps.blocks), 1)

    def mean_log_density(trial: Any) -> float:
        tables = ((trial.log_densities(*data.arrays), weights) for data, weights in steps.blocks)
        total = sum(np.vdot(np.fmax(table, _IMPOSSIBLE), weights) for table, weights in tables)
        return float(total) / n_steps

    return maximized(family, mean_log_density, frozen)
