"""The long-run share of each state, also for chains that cycle or fall apart."""

from typing import Any

import numpy as np

from yinma.arrays import Floats
from yinma.extras import require
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions

_MOST_STATES_TO_SQUARE = 1000
# 2 ** 1100 steps outlast the smallest probability that float64 holds.
_MOST_SQUARINGS = 1100
_MOST_STEPS = 2000


def stationary(markov: HomogeneousTransitions) -> Floats:
    """(K,) shares from the start on. A sequence that ends is followed by a new one."""
    if markov.n_states <= _MOST_STATES_TO_SQUARE:
        return _by_squaring(markov)
    # Stepping is quick where a solver would fill in, and slow where a solver is quick.
    shares = markov.start
    for _ in range(_MOST_STEPS):
        restarted = 0.0 if markov.end is None else (shares @ markov.end) * markov.start
        shares, before = (shares + markov.propagate(shares) + restarted) / 2, shares
        if np.allclose(shares, before, rtol=1e-14, atol=0):
            return np.asarray(shares / shares.sum())
    return _by_solving(markov)


def _by_squaring(markov: HomogeneousTransitions) -> Floats:
    sources, targets, probabilities = markov.edges
    # Staying put half of the time breaks any cycle, and changes no share.
    power = np.eye(markov.n_states)
    power[sources, targets] += probabilities
    if markov.end is not None:
        power += np.outer(markov.end, markov.start)
    for _ in range(_MOST_SQUARINGS):
        power, before = power @ power, power
        power /= power.sum(axis=1, keepdims=True)
        if np.allclose(power, before, rtol=1e-13, atol=0):
            break
    return markov.start @ power


def _by_solving(markov: HomogeneousTransitions) -> Floats:
    sparse, graphs = require("scipy.sparse", "sparse"), require("scipy.sparse.csgraph", "sparse")
    sources, targets, probabilities = markov.edges
    # One more state stands between sequences, and begins the first.
    moves = sparse.csr_array((probabilities, (sources, targets)), (markov.n_states,) * 2)
    end = np.zeros(markov.n_states) if markov.end is None else markov.end
    borders = sparse.csr_array(end[:, None]), sparse.csr_array(markov.start[None])
    moves = sparse.block_array([[moves, borders[0]], [borders[1], None]], format="csr")
    moves.eliminate_zeros()

    n_groups, groups = graphs.connected_components(moves, connection="strong")
    sources, targets = moves.nonzero()
    passing = np.isin(groups, groups[sources[groups[sources] != groups[targets]]])
    arrivals = np.zeros(len(groups))
    arrivals[-1] = 1
    arrivals += _visits(moves, passing, arrivals) @ moves
    # In a closed group, shares follow the visits between two returns to any one of its states.
    anchors = np.zeros(len(groups), bool)
    anchors[np.unique(groups, return_index=True)[1]] = True
    anchors &= ~passing
    visits = anchors + _visits(moves, ~passing & ~anchors, anchors @ moves)
    visits[-1] = 0
    masses = np.bincount(groups, arrivals * ~passing, n_groups)
    scales = masses / np.maximum(np.bincount(groups, visits, n_groups), np.finfo(float).tiny)
    shares = np.maximum(visits * scales[groups], 0)[:-1]
    return np.asarray(shares / shares.sum())


def _visits(moves: Any, inside: Any, entries: Floats) -> Floats:
    """The expected visits to the states `inside`, from `entries` until the chain leaves them."""
    sparse, solvers = require("scipy.sparse", "sparse"), require("scipy.sparse.linalg", "sparse")
    visits = np.zeros(len(inside))
    if inside.any():
        leaving = sparse.eye_array(int(inside.sum())) - moves[inside][:, inside]
        visits[inside] = solvers.spsolve(leaving.T.tocsc(), entries[inside])
    return visits
