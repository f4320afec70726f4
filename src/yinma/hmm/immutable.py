"""What keeps models from changing once they are made."""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from yinma.native.arrays import Floats


def read_only(values: ArrayLike) -> Floats:
    """A copy that cannot be written to."""
    array = np.array(values, np.float64, order="C")
    array.flags.writeable = False
    return array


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
