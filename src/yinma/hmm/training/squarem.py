"""Longer steps for EM where it crawls: squared extrapolation (Varadhan and Roland 2008).

Three models in a row show where EM is heading, and how quickly it slows. A leap follows that curve,
and one plain update from there makes the model sound again.
"""

import math

import numpy as np

from yinma.arrays import Floats
from yinma.errors import ImpossibleSequenceError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Simplex
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset
from yinma.hmm.training.quasi_newton import with_floors

#: A step of 1 is what the two plain updates did. Under this, a leap would not repay its pass.
_SHORTEST_STEP = 1.5


class Squarem:
    """The leaps of one run. They may lengthen while they succeed."""

    def __init__(self, data: Dataset, options: FitOptions, resolution: Floats | None) -> None:
        self._data, self._options, self._resolution = data, options, resolution
        self._longest = self._latest = 4.0

    def leap(self, first: Parts, second: Parts, third: Parts) -> Parts | None:
        """A model beyond these three, which may be worse; or None."""
        a, b, c = (each.free_parameters(self._options.frozen) for each in (first, second, third))
        slopes = {name: b[name].value - a[name].value for name in c}
        bends = {name: c[name].value - b[name].value - slopes[name] for name in c}
        # Only probabilities set the step, since they have no units.
        shares = [name for name in c if isinstance(c[name], Simplex) and name != "start.start"]
        slope, bend = (sum(np.vdot(own[n], own[n]) for n in shares) for own in (slopes, bends))
        step = math.sqrt(slope / (bend + 1e-300))
        if step < _SHORTEST_STEP:
            return None
        if step > self._longest:
            step, self._longest = self._longest, 3 * self._longest
        self._latest = step
        far = {n: a[n].value + 2 * step * slopes[n] + step**2 * bends[n] for n in c}
        trial = third.with_parameters({name: c[name].towards(far[name]) for name in c})
        trial = with_floors(trial, self._resolution, self._options)
        try:
            return trial.updated(self._data.expectations(trial), self._options)
        except (ImpossibleSequenceError, np.linalg.LinAlgError):
            return None

    def shorten(self) -> None:
        """Take note that the latest leap went too far."""
        self._longest = max(2.0, self._latest / 3)
