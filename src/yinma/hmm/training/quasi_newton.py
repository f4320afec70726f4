"""The objective as a function of a vector: its curvature, and a quasi-Newton climb to its top.

EM is sure-footed far from a maximum, and slow near it. With a stationary start or covariates its
updates are not even exact. So such fits end with BFGS, on the gradient that an E-step gives.
"""

from functools import cached_property

import numpy as np

from yinma.arrays import Floats
from yinma.errors import ImpossibleSequenceError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import Coordinates
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset

#: A trial may move a logarithm or a log-odds this far. Further on, probabilities would underflow.
_REACH = 60
#: The curvature is measured over this many standard errors, within a factor of 100.
_STEP = 1e-4
_MOST_TRIES = 8
#: The curvature that a logarithm or a log-odds is taken to have at least, when it sets the pace.
_LEAST_CURVATURE = 0.02


def with_floors(parts: Parts, resolution: Floats | None, options: FitOptions) -> Parts:
    """The parts with every spread at or above its floor, for data of this resolution."""
    if resolution is None or "emissions" in options.frozen:
        return parts
    return parts.with_emissions(parts.emissions.prepared(resolution, options))


class Surface:
    """The objective around `parts`, along its free parameters."""

    def __init__(self, data: Dataset, parts: Parts, options: FitOptions) -> None:
        self._data, self._parts, self._options = data, parts, options
        self.coordinates = Coordinates(parts, options.frozen)
        self._is_held = np.zeros(len(self.coordinates.origin), bool)

    def hold_floors(self, resolution: Floats | None) -> None:
        """Keep the numbers that stand at a floor, such as that of a variance, from moving."""
        coordinates, frozen = self.coordinates, self._options.frozen
        for nudge in (-1e-4, 1e-4):  # a concentration's floor is a ceiling
            nudged = coordinates.part_at(coordinates.origin + nudge * coordinates.is_bounded)
            raised = with_floors(nudged, resolution, self._options).to_unconstrained(frozen)
            if raised.shape == coordinates.origin.shape:
                self._is_held |= np.abs(raised - nudged.to_unconstrained(frozen)) > 1e-6

    def at(self, vector: Floats) -> tuple[float, Floats]:
        """The objective and its gradient; -inf where the model is out of bounds."""
        origin = self.coordinates.origin
        if (np.abs(vector - origin)[self.coordinates.is_bounded] < _REACH).all():
            try:
                with np.errstate(all="ignore"):
                    value, gradient = self._of(self.coordinates.part_at(vector))
            except (ImpossibleSequenceError, np.linalg.LinAlgError):
                return -np.inf, np.zeros(len(origin))
            # A probability that rounds to 0 or 1 loses its place in the vector.
            if gradient.shape == origin.shape and np.isfinite(value + gradient.sum()):
                return value, gradient
        return -np.inf, np.zeros(len(origin))

    def _of(self, parts: Parts) -> tuple[float, Floats]:
        counts = self._data.expectations(parts, self._options.frozen)
        value = counts.log_likelihood + parts.log_prior(self._options)
        return value, parts.gradient(counts, self._options)

    @cached_property
    def here(self) -> tuple[float, Floats]:
        """`at` the origin."""
        return self._of(self._parts)

    def information(self) -> Floats:
        """Minus the Hessian at the origin, by differences of the gradient; 0 for held numbers."""
        origin, (_, gradient) = self.coordinates.origin, self.here
        rows = np.zeros((len(origin), len(origin)))
        for at, direction in enumerate(np.eye(len(origin))):
            if self._is_held[at]:
                continue
            has_units = not self.coordinates.is_bounded[at]
            step = 1e-5 * ((abs(origin[at]) or 1.0) if has_units else 1.0)
            for _ in range(_MOST_TRIES):
                step = (origin[at] + step) - origin[at]  # what float64 can really take
                value, moved = self.at(origin + step * direction)
                rows[at] = (gradient - moved) / step if value > -np.inf else 0.0
                span = step * np.sqrt(abs(rows[at, at])) / _STEP if value > -np.inf else 1e3
                if not has_units or 0.01 < span < 100:
                    break
                step = max(step / max(span, 1e-4), 4 * float(np.spacing(abs(origin[at]))))
        rows[:, self._is_held] = 0
        return (rows + rows.T) / 2

    def information_along(self, axes: Floats) -> Floats:
        """`information` in the basis of these columns, which are about a standard error long."""
        origin, (_, gradient) = self.coordinates.origin, self.here
        axes, rows = axes * ~self._is_held[:, None], np.zeros(axes.shape)
        for at, axis in enumerate(axes.T):
            value, moved = self.at(origin + _STEP * axis)
            rows[at] = (gradient - moved) @ axes / _STEP if value > -np.inf else 0.0
        return (rows + rows.T) / 2

    def climb(self, max_iter: int, least_gain: float) -> tuple[Parts, list[float], bool]:
        """The best model found, the objective before each step, and whether it converged."""
        from scipy.optimize import minimize

        origin, axes = self.coordinates.origin, self._axes()
        values = [self.here[0]]

        def loss(place: Floats) -> tuple[float, Floats]:
            value, gradient = self.at(origin + axes @ place) if place.any() else self.here
            # The line search needs a finite number to back away from.
            return min(values[0] - value, 1e10), -gradient @ axes

        def note(intermediate_result: object) -> None:
            values.append(values[0] - intermediate_result.fun)  # type: ignore[attr-defined]

        # Along these axes, what is left to gain is about half the gradient's squared length.
        settings = {"maxiter": max_iter, "gtol": np.sqrt(2 * max(least_gain, 1e-12)), "norm": 2}
        found = minimize(
            loss, np.zeros(len(origin)), method="BFGS", jac=True, callback=note, options=settings
        )
        if len(values) == 1 or not found.fun < 0:
            return self._parts, [], found.status != 1
        return self.coordinates.part_at(origin + axes @ found.x), values[:-1], found.status != 1

    def _axes(self) -> Floats:
        """Directions along which the curvature is 1, so that units and correlations drop out."""
        information = self.information()
        information += np.diag(_LEAST_CURVATURE * (self.coordinates.is_bounded & ~self._is_held))
        curvatures = np.abs(information.diagonal())
        scales = (curvatures > 0) / np.sqrt(np.where(curvatures > 0, curvatures, 1))
        values, vectors = np.linalg.eigh(information * scales * scales[:, None])
        return np.asarray(scales[:, None] * vectors / np.sqrt(np.maximum(np.abs(values), 1e-9)))
