"""Where a chain goes: the next steps, and the long run, also if it cycles or falls apart."""

from typing import Any

import numpy as np

from yinma.arrays import Array, Floats
from yinma.errors import YinmaError
from yinma.hmm.transitions.base import Transitions

_MOST_STATES_TO_SQUARE = 1000
# 2 ** 1100 steps outlast the smallest probability that float64 holds.
_MOST_SQUARINGS = 1100
_MOST_STEPS = 2000


def forecast(start: Floats, transitions: Transitions, now: Floats | None, n_steps: int) -> Floats:
    """(n_steps, K) probabilities after `now`, or from the start, if the sequence goes on."""
    ahead = np.empty((n_steps, len(start)))
    for step in range(n_steps):
        now = start if now is None else transitions.propagate(now)
        if not now.any():
            raise YinmaError(
                f"steps is {n_steps}, but the sequence must end after {step} more",
                f"Ask for at most {step}.",
            )
        ahead[step] = now = now / now.sum()
    return ahead


def stationary(start: Floats, transitions: Transitions) -> Floats:
    """(K,) shares from the start on. A sequence that ends is followed by a new one."""
    if transitions.n_states <= _MOST_STATES_TO_SQUARE:
        return _by_squaring(start, transitions)
    # Stepping is quick where a solver would fill in, and slow where a solver is quick.
    shares = start
    for _ in range(_MOST_STEPS):
        restarted = 0.0 if transitions.end is None else (shares @ transitions.end) * start
        shares, before = (shares + transitions.propagate(shares) + restarted) / 2, shares
        if np.allclose(shares, before, rtol=1e-14, atol=0):
            return np.asarray(shares / shares.sum())
    return _by_solving(start, transitions)


def _by_squaring(start: Floats, transitions: Transitions) -> Floats:
    sources, targets, probabilities = transitions.edges
    # Staying put half of the time breaks any cycle, and changes no share.
    power = np.eye(transitions.n_states)
    power[sources, targets] += probabilities
    if transitions.end is not None:
        power += np.outer(transitions.end, start)
    for _ in range(_MOST_SQUARINGS):
        power, before = power @ power, power
        power /= power.sum(axis=1, keepdims=True)
        if np.allclose(power, before, rtol=1e-13, atol=0):
            break
    return start @ power


def _by_solving(start: Floats, transitions: Transitions) -> Floats:
    from scipy import sparse
    from scipy.sparse import csgraph

    sources, targets, probabilities = transitions.edges
    # One more state stands between sequences, and begins the first.
    moves = sparse.csr_array((probabilities, (sources, targets)), (transitions.n_states,) * 2)
    end = np.zeros(transitions.n_states) if transitions.end is None else transitions.end
    borders = sparse.csr_array(end[:, None]), sparse.csr_array(start[None])
    moves = sparse.block_array([[moves, borders[0]], [borders[1], None]], format="csr")
    moves.eliminate_zeros()

    n_groups, groups = csgraph.connected_components(moves, connection="strong")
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


def _visits(moves: Any, inside: Array, entries: Floats) -> Floats:
    """The expected visits to the states `inside`, from `entries` until the chain leaves them."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    visits = np.zeros(len(inside))
    if inside.any():
        leaving = sparse.eye_array(int(inside.sum())) - moves[inside][:, inside]
        visits[inside] = spsolve(leaving.T.tocsc(), entries[inside])
    return visits
