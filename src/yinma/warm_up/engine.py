"""The recurrences: for each width of vector, each form of transitions, and each type of state."""

import numpy as np

from yinma import lattice
from yinma.lattice import Chain, Computed, Lookup
from yinma.lattice.vectorized.exp import exponentiate
from yinma.lattice.vectorized.panels import panel_width

# More steps than `sum_small` takes.
_MANY_STEPS = 2**15 + 1


def run_narrow() -> None:
    for n_states in (2, 4, 8, 16):
        _decode(n_states)
        _sum(n_states)
    for n_columns in range(100):
        for headroom in (None, 0.0):
            exponentiate(np.zeros((1, n_columns)), headroom)


def run_wide() -> None:
    # Predecessors are noted at once or found later, in one byte or two.
    for sizes in (range(17, 25), range(25, 100), range(257, 400)):
        for n_states in {panel_width(size): size for size in sizes}.values():
            _decode(n_states)
    for n_states in {panel_width(size): size for size in range(25, 100)}.values():
        _sum(n_states)
    states = np.arange(2**16 + 1)
    _follow(Chain.sparse(np.zeros(len(states)), states, states, np.zeros(len(states))))


def _forms(n_states: int) -> list[Chain]:
    start, states = np.zeros(n_states), np.arange(n_states)
    moves, ring = np.zeros((n_states, n_states)), (states, np.roll(states, 1))
    return [
        Chain.dense(start, moves),
        Chain.dense(start, np.where(states[:, None] + n_states // 8 >= states * 2, moves, -np.inf)),
        Chain.sparse(start, *ring, start),
        Chain.varying(start, lambda begin, end: np.zeros((end - begin, *moves.shape))),
        Chain.varying(start, lambda begin, end: np.zeros((end - begin, n_states)), edges=ring),
    ]


def _decode(n_states: int) -> None:
    for chain in _forms(n_states):
        _follow(chain)


def _follow(chain: Chain) -> None:
    """Viterbi and its kin."""
    scores = Computed.of(np.zeros((3, chain.n_states)))
    lattice.decode(chain, scores, np.array([0, 3]))
    lattice.viterbi_table(chain, scores)
    lattice.nbest(chain, scores, 2)
    stream = lattice.OnlineViterbi(chain)
    stream.push(scores)
    stream.finish()
    if not chain.varies:
        list(lattice.decode_in_pieces(chain, [scores, scores]))


def _sum(n_states: int) -> None:
    scores = Computed.of(np.zeros((3, n_states)))
    for chain in _forms(n_states):
        lattice.expectations(chain, scores, None, lambda *_: None, lambda *_: None)
        lattice.predicted(chain, scores)
        lattice.sample_paths(chain, scores, 1, np.random.default_rng(0))
    many = Lookup(np.zeros((1, n_states)), np.zeros(_MANY_STEPS, np.int64))
    lattice.expectations(_forms(n_states)[0], many, None, lambda *_: None)
    # Scores this far apart send the sums to logarithms.
    extreme = Computed.of(np.tile([[0, -1e4], [-1e5, 0]], n_states)[:, :n_states])
    apart = Chain.dense(np.zeros(n_states), np.where(np.eye(n_states), 0, -np.inf))
    lattice.posteriors(apart, extreme)
