"""The table that `cut` decodes, handed to the engine for the next best paths and the trellis."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from yinma import lattice
from yinma.limits import check_table
from yinma.segmenter.predict import Model, find_words
from yinma.segmenter.weights import N_STATES, STATES, E
from yinma.text.codepoints import encode

if TYPE_CHECKING:
    from yinma.display.trellis import Trellis


class Segmentation(list[str]):
    """One way to cut a text: its words, with the `score` of their path. Higher is better."""

    score: float

    @property
    def words(self) -> list[str]:
        """The words as a plain list."""
        return list(self)


def _scores(model: Model, text: str) -> lattice.Scores:
    """Whole numbers, whose sums are exact, so that ties fall as they do in `cut`."""
    check_table(f"The scores of {len(text):,} characters", 32 * len(text), "Give a shorter text.")
    table = np.empty((len(text), N_STATES))
    find_words(model, *encode([text]), table.ravel())
    return lattice.Computed.of(table)


def best_segmentations(model: Model, text: str, n: int) -> list[Segmentation]:
    found = []
    for path in lattice.nbest(model.tables.chain, _scores(model, text), n):
        ends = (np.flatnonzero(path.ids >= E) + 1).tolist()
        found.append(Segmentation(text[start:end] for start, end in pairwise([0, *ends])))
        found[-1].score = float(path.log_prob * model.tables.weights.unit[0])
    return found


def trellis_of(model: Model, text: str, probabilities: bool) -> "Trellis":
    from yinma.display.trellis import Trellis

    unit = float(model.tables.weights.unit[0])
    log_scores, predecessors, path = lattice.viterbi_table(
        model.tables.chain, _scores(model, text), names=STATES
    )
    path = lattice.Path(path.ids, path.log_prob * unit, STATES)
    cells = lattice.ViterbiTable(log_scores * unit, predecessors, path)
    return Trellis(cells, STATES, list(text), probabilities=probabilities)
