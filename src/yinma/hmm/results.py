"""What `HMM.posterior_many` and `HMM.stream` return."""

from collections.abc import Callable, Sequence
from typing import Any, overload

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions


class Posteriors(Sequence[Floats]):
    """A (T, K) array for each sequence of a batch.

    `probabilities` holds them end to end: sequence n has rows `offsets[n]` to `offsets[n + 1]`.
    """

    def __init__(self, probabilities: Floats, offsets: Ints) -> None:
        self.probabilities = probabilities
        self.offsets = offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Floats: ...
    @overload
    def __getitem__(self, index: slice) -> list[Floats]: ...
    def __getitem__(self, index: int | slice) -> Floats | list[Floats]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return list(map(self.__getitem__, chosen))
        return self.probabilities[self.offsets[chosen] : self.offsets[chosen + 1]]

    def __repr__(self) -> str:
        return f"Posteriors({len(self):,} sequences, shape {self.probabilities.shape} in all)"


class Stream:
    """Decodes a sequence as it arrives, in memory that follows the undecided stretch.

    All that `push` and `finish` return, joined, equals `decode(...).states`.
    """

    def __init__(
        self, score: Callable[[Any], lattice.Scores], markov: HomogeneousTransitions
    ) -> None:
        self._score = score
        self._states = markov.states
        self._decoder = lattice.OnlineViterbi(markov.chain)

    def push(self, obs: Any) -> list[Any]:
        """Take a sequence of further observations, and give the states that are now certain."""
        return self._states.pick(self._decoder.push(self._score(obs)))

    def finish(self) -> list[Any]:
        """End the sequence, and give the remaining states."""
        return self._states.pick(self._decoder.finish())
