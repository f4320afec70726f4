"""Seeded random lattices, in each form that the engine takes."""

import numpy as np

from yinma.lattice import Chain

# One or more for each panel width, with and without padding, and past one-byte predecessors.
SIZES = [1, 2, 3, 4, 7, 16, 17, 45, 64, 300]
FORMS = ["dense", "sparse", "varying"]


def problem(seed, n_steps, n_states, form="dense", *, ties=False, zeros=0.0, spread=1.0):
    """(emissions, transitions, start, end). Whole numbers tie exactly, in any order of adding."""
    random = np.random.default_rng(seed)

    def draw(*shape):
        values = -random.integers(3, size=shape) if ties else random.normal(size=shape) * spread
        return np.where(random.random(shape) < zeros, -np.inf, values)

    steps = (n_steps - 1,) if form == "varying" else ()
    return draw(n_steps, n_states), draw(*steps, n_states, n_states), draw(n_states), draw(n_states)


def chain_of(form, log_transitions, log_start, log_end):
    if form != "sparse":
        return Chain.dense(log_start, log_transitions, log_end)
    sources, targets = np.nonzero(log_transitions > -np.inf)
    return Chain.sparse(log_start, sources, targets, log_transitions[sources, targets], log_end)


def ragged(seed, n_steps):
    """Offsets of sequences of mixed lengths, with empty ones first, last and between."""
    cuts = np.random.default_rng(seed).integers(n_steps // 2, size=n_steps // 8)
    return np.sort([0, 0, *cuts, cuts[0], n_steps, n_steps])
