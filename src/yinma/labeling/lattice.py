"""A text as the engine's input, for the calls that want more than the best path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from yinma import lattice
from yinma.arrays import Floats, Ints

if TYPE_CHECKING:
    from yinma.display.trellis import Trellis

Item = TypeVar("Item")


class Reading(list[Item]):
    """One way to cut or tag a text: a list, with the `score` of its path. Higher is better."""

    def __init__(self, items: Sequence[Item], score: float) -> None:
        super().__init__(items)
        self.score = score


@dataclass(frozen=True)
class Lattice:
    """The scores of T steps. Several states may stand for one label, as pairs of tags do."""

    chain: lattice.Chain
    scores: Floats  # (T, K)
    states: Sequence[str]
    labels: Ints  # (K,) each state's label
    offsets: Ints | None = None  # the bounds of sentences, if there are several
    unit: float = 1.0  # what a score of 1 is shown as

    def nbest(self, n: int) -> list[tuple[Ints, float]]:
        """The labels and the score of up to `n` paths, best first."""
        paths = lattice.nbest(self.chain, lattice.Computed.of(self.scores), n)
        return [(self.labels[path.ids], path.log_prob * self.unit) for path in paths]

    def at_temperature(self, temperature: float) -> Self:
        """The lattice with its scores divided, so that they are log probabilities."""
        chain = self.chain.scaled(1 / temperature)
        return replace(self, chain=chain, scores=self.scores / temperature)

    def posterior(self) -> Floats:
        """(T, labels): each label's probability at each step, by forward-backward."""
        scores = lattice.Computed.of(self.scores)
        by_state = lattice.posteriors(self.chain, scores, self.offsets, threads=1)
        if not self._shares_labels():
            return by_state
        by_label: Floats = by_state @ np.eye(self.labels.max() + 1)[self.labels]
        return by_label

    def trellis(self, steps: list[str], *, probabilities: bool) -> "Trellis":
        """The Viterbi trellis. Of states that share labels, it omits those that no path reaches."""
        from yinma.display.trellis import Trellis

        scores = lattice.Computed.of(self.scores)
        log_scores, predecessors, path = lattice.viterbi_table(self.chain, scores)
        shown = np.asarray(np.isfinite(log_scores).any(axis=0) | (not self._shares_labels()))
        states = [name for name, is_shown in zip(self.states, shown, strict=True) if is_shown]
        renumbered = np.append(shown.cumsum() - 1, -1)
        table = lattice.ViterbiTable(
            log_scores[:, shown] * self.unit,
            renumbered[predecessors[:, shown]],
            lattice.Path(renumbered[path.ids], path.log_prob * self.unit, states),
        )
        return Trellis(table, states, steps, probabilities=probabilities)

    def _shares_labels(self) -> bool:
        return bool(len(self.labels) > self.labels.max() + 1)
