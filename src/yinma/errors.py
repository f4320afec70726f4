"""The errors that bad input causes."""

from collections.abc import Iterable
from difflib import get_close_matches


class YinmaError(ValueError):
    """Bad input. The message names its place, the value and the remedy."""


class ImpossibleSequenceError(YinmaError):
    """No path of states explains the observations.

    `step` is the first step that no path reaches, counted from 0. It is the sequence's length
    when paths reach every step but none may end. `sequence` is the place in a batch, or None.
    """

    def __init__(self, step: int, sequence: int | None = None, at_end: bool = False) -> None:
        super().__init__(step, sequence, at_end)
        self.step = step
        self.sequence = sequence
        self.at_end = at_end

    def __str__(self) -> str:
        subject = "the sequence" if self.sequence is None else f"sequence {self.sequence}"
        if self.at_end:
            return (
                f"{subject} is impossible: no path may end after step {self.step - 1}. "
                "Check the end probabilities."
            )
        return (
            f"{subject} is impossible: no path reaches step {self.step} (counting from 0). "
            "Check that observation, or smooth the model's zero probabilities."
        )


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, with a leading space; or nothing."""
    names = [each for each in known if isinstance(each, str)]
    nearest = get_close_matches(name, names, n=1, cutoff=0.5) if isinstance(name, str) else []
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
