"""The engine: paths through a table of scores.

A `Chain` scores the moves between states, and `Scores` the states at each step. All scores are
float64 logarithms, -inf where impossible, and never NaN or +inf. A batch is its sequences end to
end, with (N + 1,) int64 `offsets` for their bounds; None stands for one sequence.
"""

from yinma.lattice.chain import Chain
from yinma.lattice.decode import ViterbiTable, decode, viterbi_table
from yinma.lattice.filtering import OnlineFilter, predicted
from yinma.lattice.inference import (
    Expectations,
    expectations,
    filtered,
    log_likelihoods,
    posteriors,
)
from yinma.lattice.long_paths import decode_in_pieces
from yinma.lattice.nbest import nbest
from yinma.lattice.online import OnlineViterbi
from yinma.lattice.paths import Path, Paths, Ragged
from yinma.lattice.sampling import sample_paths
from yinma.lattice.scores import Computed, Lookup, Scores

__all__ = [
    "Chain",
    "Computed",
    "Expectations",
    "Lookup",
    "OnlineFilter",
    "OnlineViterbi",
    "Path",
    "Paths",
    "Ragged",
    "Scores",
    "ViterbiTable",
    "decode",
    "decode_in_pieces",
    "expectations",
    "filtered",
    "log_likelihoods",
    "nbest",
    "posteriors",
    "predicted",
    "sample_paths",
    "viterbi_table",
]
