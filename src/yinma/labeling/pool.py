"""Working memory that calls borrow, so that threads can share a model without a lock."""

from collections.abc import Callable
from typing import Generic, TypeVar

Buffers = TypeVar("Buffers")


class Pool(Generic[Buffers]):
    """A list's `pop` and `append` are atomic, so there is no lock for `fork` to copy while held."""

    def __init__(self, make: Callable[[], Buffers]) -> None:
        self._make = make
        self._idle: list[Buffers] = []
        self.give_back = self._idle.append

    def borrow(self) -> Buffers:
        """Idle buffers, or new ones. Those that an error keeps from coming back are just freed."""
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()
