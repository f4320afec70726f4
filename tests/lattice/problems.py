"""Seeded random lattices, in each form that the engine takes."""

import numpy as np

from yinma.lattice import Chain

# One or more for each panel width, with and without padding, and past one-byte predecessors.
SIZES = [1, 2, 3, 4, 7, 16, 17, 45, 64, 300]
FORMS = ["dense", "sparse", "varying", "varying-sparse"]


def problem(seed, n_steps, n_states, form="dense", *, ties=False, zeros=0.0, spread=1.0):
    """(emissions, transitions, start, end). Whole numbers tie exactly, in any order of adding."""
    random = np.random.default_rng(seed)

    def draw(*shape):
        values = -random.integers(3, size=shape) if ties else random.normal(size=shape) * spread
        return np.where(random.random(shape) < zeros, -np.inf, values)

    steps = (n_steps - 1,) if "varying" in form else ()
    return draw(n_steps, n_states), draw(*steps, n_states, n_states), draw(n_states), draw(n_states)


def chain_of(form, log_transitions, log_start, log_end):
    """Varying `log_transitions` begin with the moves into step 1."""
    if form == "dense":
        return Chain.dense(log_start, log_transitions, log_end)
    if form == "sparse":
        edges = np.nonzero(log_transitions > -np.inf)
        return Chain.sparse(log_start, *edges, log_transitions[edges], log_end)
    ignored = np.full((1, *log_transitions.shape[1:]), np.nan)
    moves, edges = np.concatenate([ignored, log_transitions]), None
    if form == "varying-sparse":
        edges = np.nonzero((log_transitions > -np.inf).any(axis=0))
        moves = moves[:, *edges]
    return Chain.varying(log_start, lambda begin, end: moves[begin:end], log_end, edges=edges)


def ragged(seed, n_steps):
    """Offsets of sequences of mixed lengths, with empty ones first, last and between."""
    cuts = np.random.default_rng(seed).integers(n_steps // 2, size=n_steps // 8)
    return np.sort([0, 0, *cuts, cuts[0], n_steps, n_steps])
