"""A sentence's trellis, for people to read."""

import numpy as np

from yinma import lattice
from yinma.display.trellis import Trellis
from yinma.tagger.backend import Lattice


def trellis_of(problem: Lattice, words: list[str], method: str) -> Trellis:
    """The trellis, without those pairs of tags that no path reaches."""
    log_scores, predecessors, path = lattice.viterbi_table(problem.chain, problem.scores)
    has_pairs = len(problem.states) > problem.tag_of_state.max() + 1
    shown = np.asarray(np.isfinite(log_scores).any(axis=0) | (not has_pairs))
    states = [name for name, is_shown in zip(problem.states, shown, strict=True) if is_shown]
    renumbered = np.append(shown.cumsum() - 1, -1)
    cells = lattice.ViterbiTable(
        log_scores[:, shown],
        renumbered[predecessors[:, shown]],
        lattice.Path(renumbered[path.ids], path.log_prob, states),
    )
    return Trellis(cells, states, words, probabilities=method == "counts")
