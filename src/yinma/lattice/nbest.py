"""The n best paths, exactly, by partitioning the rest around each path found (Lawler 1972).

Every other path leaves a found one at some step, for the next best way into the state that
follows, and is completed by Viterbi's predecessors. So each path found offers one detour a step.
"""

import heapq
from typing import NamedTuple

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints
from yinma.checks import whole_number
from yinma.lattice.chain import Chain
from yinma.lattice.decode import trellises
from yinma.lattice.edges import IncomingEdges, layer_at
from yinma.lattice.paths import Names, Path
from yinma.lattice.scores import Scores
from yinma.lattice.viterbi import backtrace
from yinma.native.jit import inline, kernel


class _Detours(NamedTuple):
    """A path's detours, cheapest first: where each leaves it, for which state, at what loss."""

    steps: Ints
    states: Ints
    losses: Floats


@inline
def _runner_up(
    arriving: Floats, sources: Array, log_weights: Floats, taken: int
) -> tuple[int, float]:
    """The source that ranks just after `taken`, by score and then number, and what it loses."""
    level = -np.inf
    for edge in range(len(sources)):
        if sources[edge] == taken:
            level = arriving[taken] + log_weights[edge]
    best, winner = -np.inf, 0
    for edge in range(len(sources)):
        score = arriving[sources[edge]] + log_weights[edge]
        if best < score and (score < level or (score == level and sources[edge] > taken)):
            best, winner = score, sources[edge]
    return winner, level - best


@kernel
def _follow(
    edges: IncomingEdges,
    endings: tuple[Array, Floats],
    log_scores: Floats,
    predecessors: Array,
    path: Ints,
    states: Ints,
    losses: Floats,
) -> None:
    """Complete `path` before the last of `len(states)` steps, and find a detour at each."""
    backtrace(predecessors, len(states) - 1, path[len(states) - 1], path)
    for step in range(len(states)):
        sources, log_weights = endings
        if step + 1 < len(path):
            first, stop = edges.bounds[path[step + 1]], edges.bounds[path[step + 1] + 1]
            sources = edges.sources[first:stop]
            log_weights = edges.log_weights[layer_at(edges, step + 1)][first:stop]
        states[step], losses[step] = _runner_up(log_scores[step], sources, log_weights, path[step])


def nbest(chain: Chain, scores: Scores, n: int, *, names: Names = None) -> list[Path]:
    """The `n` best paths of one sequence.

    Parameters
    ----------
    chain, scores, names
        As for `decode`.
    n : int

    Returns
    -------
    list of Path
        Best first, beginning with Viterbi's. There are fewer if fewer are possible.

    Raises
    ------
    ImpossibleSequenceError
        If there is no path.
    YinmaError
        If `n`, or the memory that it would take, passes `limits`.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.zeros((2, 2)))
    >>> nbest(chain, Computed.of(np.array([[0, -1.0], [-2, 0]])), 2)
    [Path(states=[0, 1], log_prob=0), Path(states=[1, 1], log_prob=-1)]
    """
    n = whole_number("n", n, least=1, most=limits.MAX_NBEST)
    limits.check_table(
        f"The {n:,} best paths of {scores.n_steps:,} steps",
        (32 * n + 16 * chain.varies * chain.n_moves) * scores.n_steps,
        "Ask for fewer paths.",
    )
    true, (log_scores, predecessors, best) = trellises(chain, scores)
    if scores.n_steps == 0 or n == 1:
        return [Path(best.ids, true.path.log_prob, names)]
    edges = chain.edges(0, scores.n_steps)
    endings = (np.arange(chain.n_states, dtype=np.uint32), chain.log_end)
    found: list[Path] = []
    detours: list[_Detours] = []
    waiting: list[tuple[float, int, int]] = []

    def offer(parent: int, rank: int) -> None:
        if rank < len(detours[parent].losses):
            cost = float(detours[parent].losses[rank]) - found[parent].log_prob
            heapq.heappush(waiting, (cost, parent, rank))

    ids, step, log_prob = best.ids, scores.n_steps - 1, best.log_prob
    while True:
        states, losses = np.empty(step + 1, np.int64), np.empty(step + 1)
        _follow(edges, endings, log_scores, predecessors, ids, states, losses)
        found.append(Path(ids, log_prob, names))
        steps = np.argsort(losses, kind="stable")[: n - len(found)]
        steps = steps[losses[steps] < np.inf]
        detours.append(_Detours(steps, states[steps], losses[steps]))
        offer(len(found) - 1, 0)
        if len(found) == n or not waiting:
            break
        cost, parent, rank = heapq.heappop(waiting)
        offer(parent, rank + 1)
        ids, step, log_prob = found[parent].ids.copy(), int(detours[parent].steps[rank]), -cost
        ids[step] = detours[parent].states[rank]
    if best is not true.path:  # put back what recentring took away
        for path in found:
            path.log_prob = true.path.log_prob + (path.log_prob - best.log_prob)
    return found
