"""States that are known in advance, as a constraint on the table of scores."""

from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import is_missing
from yinma.errors import YinmaError
from yinma.hmm.inputs.values import Place, Values, unwrapped
from yinma.hmm.inputs.vocabulary import Vocabulary

_PLAIN_NAMES = {str, int}


def choices(entry: Any) -> list[Any] | None:
    """The states that one entry of `known` allows, or None for any. A tuple may be one name."""
    if is_missing(entry):
        return None
    if isinstance(entry, np.ndarray):
        entry = entry.tolist()
    return list(entry) if isinstance(entry, Set | list | range) else [entry]


def _ids(name: Any, names: Vocabulary) -> list[int]:
    """One state's number, or those in a tuple that is not itself a state."""
    if isinstance(name, tuple) and name not in names.index:
        return [number for each in name for number in _ids(each, names)]
    number = names.index[name]
    # True equals 1, so a mask would pass for the states 0 and 1.
    if isinstance(name, bool | np.bool_) and not isinstance(names.names[number], bool):
        raise KeyError(name)
    return [number]


class StateConstraints(NamedTuple):
    """Where `is_known` is true, only the listed (step, state) pairs are possible."""

    is_known: Array
    steps: Ints
    states: Ints

    @classmethod
    def read(cls, known: Values, names: Vocabulary, place: Place) -> "StateConstraints":
        if isinstance(known, np.ndarray) and known.ndim > 1 and known.shape[1:] != (1,):
            raise YinmaError(
                f"known has rows of shape {known.shape[1:]}, like a mask or weights. Give a "
                "state, a set of states or None for each step."
            )
        entries = unwrapped(known.ravel().tolist() if isinstance(known, np.ndarray) else known)
        is_known = np.zeros(len(entries), bool)
        pairs: list[tuple[int, int]] = []
        for step, entry in enumerate(entries):
            if entry is None or (allowed := choices(entry)) is None:
                continue
            is_known[step] = True
            for name in allowed:
                try:
                    if type(name) in _PLAIN_NAMES:
                        pairs.append((step, names.index[name]))
                    else:
                        pairs += [(step, number) for number in _ids(name, names)]
                except (KeyError, TypeError):
                    raise names.unknown(name, place(step)) from None
        steps, states = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
        return cls(is_known, steps, states)

    def constrain(self, table: Floats, begin: int, n_states: int) -> Floats:
        """The log densities of the steps from `begin` on, with -inf for states ruled out.

        A state may have several columns, side by side.
        """
        end = begin + len(table)
        free = table.reshape(len(table), n_states, table.shape[1] // n_states)
        scores = np.where(self.is_known[begin:end, None, None], -np.inf, free)
        first, last = np.searchsorted(self.steps, (begin, end))
        allowed = self.steps[first:last] - begin, self.states[first:last]
        scores[allowed] = free[allowed]
        return scores.reshape(table.shape)
