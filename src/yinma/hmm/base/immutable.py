"""What keeps models from changing once they are made."""

from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from yinma.arrays import Floats


def read_only(values: ArrayLike) -> Floats:
    """A copy that cannot be written to."""
    array = np.array(values, np.float64, order="C")
    array.setflags(write=False)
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

    def _replace(self, **changes: object) -> Self:
        """A copy with other attributes, unchecked. Cached properties will be computed afresh."""
        twin = object.__new__(type(self))
        attributes = twin.__dict__
        attributes.update(self.__dict__, **changes)
        for name in _cached_names(type(self)):  # type: ignore[arg-type]
            attributes.pop(name, None)
        return twin

    def _require_unsealed(self, name: str) -> None:
        if self._sealed:
            kind = type(self).__name__
            raise AttributeError(
                f"{kind} is immutable, so {name!r} cannot change. Make a new {kind}."
            )

    def __setattr__(self, name: str, value: object) -> None:
        self._require_unsealed(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._require_unsealed(name)
        super().__delattr__(name)


@cache
def _cached_names(kind: type) -> list[str]:
    return [name for name in dir(kind) if isinstance(getattr(kind, name, None), cached_property)]
