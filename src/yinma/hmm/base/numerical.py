"""Gradients and maxima over a part's free parameters, where no formula gives them."""

from collections.abc import Callable

import numpy as np

from yinma.arrays import Floats
from yinma.hmm.base.part import Coordinates, SomePart

#: The change in a log-likelihood that a central difference should span: a hundredth of a
#: standard error, squared. Far less would be rounding, and far more no longer a parabola.
_BEND = 1e-4
_MOST_TRIES = 12


def numerical_gradient(
    part: SomePart, log_likelihood: Callable[[SomePart], float], frozen: frozenset[str]
) -> Floats:
    """By central differences along `to_unconstrained`, in steps that suit each number's units."""
    coordinates = Coordinates(part, frozen)
    origin, gradient = coordinates.origin, np.zeros(len(coordinates.origin))
    middle = log_likelihood(part) if len(origin) else 0.0
    for at, direction in enumerate(np.eye(len(origin))):
        step = 1e-4 * (1.0 if coordinates.is_bounded[at] else abs(origin[at]) or 1.0)
        for _ in range(_MOST_TRIES):
            with np.errstate(all="ignore"):
                above = log_likelihood(coordinates.part_at(origin + step * direction))
                below = log_likelihood(coordinates.part_at(origin - step * direction))
            gradient[at] = (above - below) / (2 * step)
            bend = abs(above + below - 2 * middle) / _BEND
            if coordinates.is_bounded[at] or 1e-5 < bend < 10:
                break
            step /= np.sqrt(np.clip(np.nan_to_num(bend, nan=np.inf), 1e-6, 1e6)) * 3
    return gradient


def maximized(
    part: SomePart, objective: Callable[[SomePart], float], frozen: frozenset[str]
) -> SomePart:
    """The part whose free parameters give the highest objective, which should be of size 1."""
    from scipy.optimize import minimize

    coordinates = Coordinates(part, frozen)
    if not len(coordinates.origin):
        return part

    def loss(vector: Floats) -> float:
        return -objective(coordinates.part_at(vector))

    with np.errstate(all="ignore"):
        found = minimize(loss, coordinates.origin, method="BFGS", jac="3-point", tol=1e-7)
        is_better = -np.inf < found.fun < -objective(part)
    return coordinates.part_at(found.x) if is_better else part
