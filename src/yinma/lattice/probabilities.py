"""A chain out of logarithms, for the recurrences that add probabilities."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from yinma.arrays import Floats
from yinma.lattice.chain import Chain
from yinma.lattice.vectorized.exp import LOG_FAINT
from yinma.lattice.vectorized.panels import padded, to_panels


class Probabilities(NamedTuple):
    """Scaled so that no row sums to more than 1, and padded to whole vectors."""

    start: Floats
    transitions: Floats
    end: Floats
    panels: Floats
    transposed: Floats
    log_scale_of_move: float
    log_scale_of_ends: float
    has_faint: bool
    #: 1 for each state, and 0 in the padding.
    anywhere: Floats
    #: Whether every move is possible, and none faint.
    forgets: bool


_prepared: WeakKeyDictionary[Chain, Probabilities] = WeakKeyDictionary()


def _scaled(logs: Floats) -> tuple[Floats, float, bool]:
    """`exp(logs)` over a scale, the scale's logarithm, and whether any value is faint."""
    top = max(logs.max(), -1e300)
    gaps = logs - top
    with np.errstate(under="ignore"):
        values = np.exp(gaps)
        widest = max(values.sum(axis=-1).max(), 1.0)
        has_faint = gaps.min(where=gaps > -np.inf, initial=0) < LOG_FAINT
        return values / widest, top + np.log(widest), has_faint


def probabilities(chain: Chain) -> Probabilities:
    if (known := _prepared.get(chain)) is None:
        parts = map(_scaled, (chain.log_start, chain.log_weights, chain.log_end))
        (start, moves, end), log_scales, faint = zip(*parts, strict=True)
        width = chain.width
        known = _prepared[chain] = Probabilities(
            start=padded(start, width, 0.0),
            transitions=moves,
            end=padded(end, width, 0.0),
            # Padding with 1 keeps the unused lanes from looking like underflow. They emit nothing.
            panels=to_panels(moves, width, 1.0),
            transposed=to_panels(moves.T, width, 0.0),
            log_scale_of_move=float(log_scales[1]),
            log_scale_of_ends=float(log_scales[0] + log_scales[2]),
            has_faint=any(faint),
            anywhere=padded(np.ones(chain.n_states), width, 0.0),
            forgets=bool(moves.all() and not faint[1]),
        )
    return known
