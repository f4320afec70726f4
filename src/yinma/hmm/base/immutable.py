"""What keeps models from changing once they are made."""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from yinma.arrays import Floats


def read_only(values: ArrayLike) -> Floats:
    """A copy that cannot be written to."""
    array = np.array(values, np.float64, order="C")
    array.flags.writeable = False
    return array


def same(one: object, other: object) -> bool:
    """Whether two sets of arguments are equal, down to the arrays in them."""
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(np.asarray(one), np.asarray(other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    return one == other


class Immutable:
    """Refuses changes once `__init__` has called `_seal`."""

    _sealed = False

    def _seal(self) -> None:
        self._sealed = True

    def __setattr__(self, name: str, value: object) -> None:
        if self._sealed:
            self.__delattr__(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> NoReturn:
        kind = type(self).__name__
        raise AttributeError(f"{kind} is immutable, so {name!r} cannot change. Make a new {kind}.")
