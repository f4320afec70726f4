"""An excerpt of long data, which ranks restarts as the whole would, at a part of the cost."""

from yinma.arrays import Ints
from yinma.hmm.emissions.base import is_declared
from yinma.hmm.parts import Parts
from yinma.hmm.training.subsample import subsample_steps

#: Larger models have many maxima, with rare states, and an excerpt often leads to a lower one.
_MOST_STATES, _MOST_PARAMETERS = 6, 100
#: With fewer steps than this, little would be saved.
_FEWEST_STEPS = 50_000


def excerpt_steps(n_steps: int, parts: Parts) -> Ints | None:
    """Stretches that suffice to fit such a model roughly, or None if it needs all the data."""
    if n_steps < _FEWEST_STEPS or parts.transitions.end is not None:
        return None
    if not is_declared(parts.emissions) or len(parts.states) > _MOST_STATES:
        return None
    return subsample_steps(n_steps) if parts.count_free() <= _MOST_PARAMETERS else None
