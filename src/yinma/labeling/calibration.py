"""Turning scores into probabilities that are true of text which the model did not learn from.

A perceptron's scores are margins, in units of their own, and one divisor makes them log
probabilities (temperature scaling: Guo and others 2017). Where the gold follows another standard
than the model's, even its surest answers are sometimes wrong, so there is a ceiling too. Neither
changes a best path.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from yinma.arrays import Array, Floats
from yinma.io.model_file import Saved
from yinma.labeling.lattice import Lattice

_FACTORS = 2 ** np.linspace(-3, 3, 128)  # the temperatures to choose from, relative to the guess
_PRIOR_WEIGHT = 0.5  # keeps the guess where the text has too few mistakes to say better
_LOWEST_CEILING = 0.5

#: For a temperature: the probability of each of a model's answers, and whether it is right.
Judge = Callable[[float], tuple[Floats, Array]]


class Calibration(NamedTuple):
    temperature: float
    ceiling: float = 1.0

    def capped(self, probabilities: Floats, is_forced: Array) -> list[float]:
        """The confidences, from probabilities at the temperature. What is forced is certain."""
        capped: list[float] = np.where(
            is_forced, 1, self.ceiling * probabilities.clip(0, 1)
        ).tolist()
        return capped

    @classmethod
    def from_saved(cls, saved: Saved) -> Self | None:
        """A file's calibration. Format 1 has none."""
        if "calibration" not in saved.arrays:
            return None
        found = cls(*saved.array("calibration", np.float64, (2,)).tolist())
        if not (1e-3 < found.temperature < 1e6 and _LOWEST_CEILING <= found.ceiling <= 1):
            raise saved.damaged("its calibration is out of range")
        return found


def calibrate(judge: Judge, guess: float, *, with_ceiling: bool) -> Calibration:
    """The calibration with the least Brier score, near the temperature `guess`."""

    @cache
    def fitted(index: int) -> tuple[float, Calibration]:
        temperature = float(guess * _FACTORS[index])
        probabilities, is_right = judge(temperature)
        slope = (probabilities @ is_right + 1) / (probabilities @ probabilities + 1)
        ceiling = float(np.clip(slope, _LOWEST_CEILING, 1)) if with_ceiling else 1.0
        errors = ceiling * probabilities - is_right
        loss = errors @ errors + _PRIOR_WEIGHT * np.log(_FACTORS[index]) ** 2
        return float(loss), Calibration(temperature, ceiling)

    indices = range(len(_FACTORS) - 1)
    return fitted(bisect_left(indices, True, key=lambda at: fitted(at) <= fitted(at + 1)))[1]


def label_judge(lattice: Lattice, gold: Array) -> Judge:
    """Judges the likeliest label of each step."""

    def judge(temperature: float) -> tuple[Floats, Array]:
        posterior = lattice.at_temperature(temperature).posterior()
        return posterior.max(axis=1), posterior.argmax(axis=1) == gold

    return judge
