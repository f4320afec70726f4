"""The gamma function's small remainders, which subtraction would lose for large arguments."""

import math

import numpy as np

from yinma.arrays import Floats

#: From here on the asymptotic series are good to the last digit.
_LARGE = 100


def stirling_error(x: Floats) -> Floats:
    """log Γ(x + 1), less Stirling's (x + 1/2) log x - x + log(2π) / 2. For x above 0."""
    from scipy.special import gammaln

    inverse = 1 / np.maximum(x, _LARGE)
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))
    direct = gammaln(x + 1) - (x + 0.5) * np.log(x) + x - 0.5 * math.log(2 * math.pi)
    return np.where(x < _LARGE, direct, series)


def digamma_gap(x: Floats) -> Floats:
    """log x - ψ(x)."""
    from scipy.special import digamma

    inverse = 1 / np.maximum(x, _LARGE)
    square = inverse**2
    series = inverse / 2 + square * (1 / 12 - square * (1 / 120 - square / 252))
    return np.where(x < _LARGE, np.log(x) - digamma(x), series)


def gamma_shape(gap: Floats) -> Floats:
    """The inverse of `digamma_gap`: the likeliest shape, given log(mean) - mean(log).

    Minka's (2002) first guess is within 1.5%, and his Newton steps in 1 / shape square the error.
    """
    from scipy.special import digamma, zeta

    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    near = np.minimum(shape, 1e4)  # beyond it, the guess is better than the steps' rounding
    for _ in range(2):
        error = np.log(near) - digamma(near) - gap
        near = 1 / (1 / near + error / (near * (1 - near * zeta(2, near))))
    return np.where(shape < 1e4, near, shape)
