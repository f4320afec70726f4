"""The layout of parameters for the families' kernels, which take `LANES` states as one vector."""

from yinma.arrays import Floats, aligned_array

LANES = 8


def by_lanes(per_state: Floats) -> Floats:
    """A (K, ...) parameter as (..., K), with K padded to whole vectors."""
    n_states = len(per_state)
    padded = aligned_array((*per_state.shape[1:], n_states + -n_states % LANES), float)
    padded[..., :n_states] = per_state.transpose(*range(1, per_state.ndim), 0)
    return padded
