"""Temperature scaling (Guo and others 2017): one divisor turns scores into log probabilities.

A perceptron's scores are margins, in units of their own. The divisor is fitted on text that the
model did not learn from, and changes no best path.
"""

from bisect import bisect_left
from functools import cache

import numpy as np

from yinma.arrays import Array
from yinma.labeling.lattice import Lattice

_FACTORS = 2 ** np.linspace(-3, 3, 128)  # the temperatures to choose from, relative to the guess
_PRIOR_WEIGHT = 0.5  # keeps the guess where the text has too few mistakes to say better


def fit_temperature(lattice: Lattice, gold: Array, guess: float) -> float:
    """The temperature at which the best labels' probabilities have the least Brier score."""

    @cache
    def loss(index: int) -> float:
        posterior = lattice.at_temperature(guess * _FACTORS[index]).posterior()
        errors = posterior.max(axis=1) - (posterior.argmax(axis=1) == gold)
        return float(errors @ errors + _PRIOR_WEIGHT * np.log(_FACTORS[index]) ** 2)

    lowest = bisect_left(range(len(_FACTORS) - 1), True, key=lambda at: loss(at) <= loss(at + 1))
    return float(guess * _FACTORS[lowest])
