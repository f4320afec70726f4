"""Models with a longer memory, as Markov chains on more states.

With durations, each state of the model becomes several: one for the last step of a stay, and one
for each age at which a stay goes on. Only last steps lead to other states, so a step costs about
2 (K² + K L) moves. With emissions that depend on p earlier states, as in Hamilton's form, each of
those is repeated for each of the K^p histories. Before the start, the history is all state 0.
"""

from functools import cached_property, lru_cache

import numpy as np

from yinma import lattice, limits
from yinma.arrays import Array, Floats, Ints, offsets_of
from yinma.hmm.transitions.durations import Hazards, StayCounts
from yinma.lattice.vectorized.shared_columns import SharedColumns

#: As an index, it picks the 0 that is appended to a list of scores.
_NONE = -1


class Expansion:
    """The expanded states and their moves, without any probabilities. See `expansion_of`.

    Attributes
    ----------
    owners : (S,) array of int
        The model's state that each expanded state belongs to. They rise.
    contexts : (S,) array of int
        Its column in the emissions' table of log densities.
    """

    def __init__(self, n_states: int, sources: Ints, targets: Ints, lengths: Ints, order: int):
        self._n_states, self._n_base_moves, self._n_slots = (
            n_states,
            len(sources),
            int(lengths.sum()),
        )
        # The entries into the first step are edges too, with the start's probability as their move.
        states, n_moves = np.arange(n_states), len(sources)
        sources, targets = np.append(sources, states), np.append(targets, states)
        moves, owners = np.arange(len(sources)), states
        endings, ages = np.full(len(sources), _NONE), np.full(n_states, _NONE)
        self._firsts = offsets_of(lengths + 1)[:-1] if len(lengths) else states
        if len(lengths):
            sources, targets, moves, endings, ages = self._with_ages(sources, targets, lengths)
            owners = states.repeat(lengths + 1)

        self._n_histories = n_histories = n_states**order
        limits.check_table(
            f"The moves of {len(owners) * n_histories:,} expanded states",
            512 * len(sources) * n_histories,
            "Use fewer states, fewer lags or shorter durations.",
        )
        histories, is_entry = np.arange(n_histories), moves >= n_moves
        self._entries = targets[is_entry] * n_histories
        self._entry_endings = endings[is_entry]
        sources, targets = sources[~is_entry, None], targets[~is_entry, None]
        later = (owners[sources] * n_histories + histories) // n_states
        self.sources = (sources * n_histories + histories).ravel()
        self.targets = (targets * n_histories + later).ravel()
        #: For each edge, the model's move that it makes, and the hazard with which a stay ends.
        self._moves, self._endings = (
            each[~is_entry].repeat(n_histories) for each in (moves, endings)
        )
        #: For each state, the hazard that its stay has just outlasted.
        self._ages = ages.repeat(n_histories)
        self.owners: Ints = owners.repeat(n_histories)
        self.contexts: Ints = (owners[:, None] * n_histories + histories).ravel()

    def _with_ages(self, sources: Ints, targets: Ints, lengths: Ints) -> tuple[Ints, ...]:
        """Each state's first expanded state is a stay's last step, and its ages follow."""
        lasts, slots = self._firsts, np.arange(lengths.sum())
        own, bounds = np.arange(len(lengths)).repeat(lengths), offsets_of(lengths)
        nodes, older = slots + own + 1, np.minimum(slots + 1, bounds[own + 1] - 1)
        ages = np.full(len(slots) + len(lasts), _NONE)
        ages[nodes] = slots
        moves = np.flatnonzero(
            (sources != targets) | (np.arange(len(sources)) >= self._n_base_moves)
        )
        sources, targets = sources[moves], targets[moves]
        no_move, no_slot = np.full(len(slots), _NONE), np.full(len(moves), _NONE)
        edges = [
            (lasts[sources], lasts[targets], moves, bounds[targets]),  # into a stay of one step
            (lasts[sources], lasts[targets] + 1, moves, no_slot),  # into a longer one
            (nodes, lasts[own], no_move, older),  # into a stay's last step
            (nodes, nodes[older], no_move, no_move),  # one step older
        ]
        return *np.hstack(edges), ages

    def chain(self, base: lattice.Chain, hazards: Hazards | None, decoding: bool) -> lattice.Chain:
        """The expanded chain, from the model's own.

        At the last step, a stay may end or go on, so two expanded paths stand for one of the
        model's. For `decoding` they are one: a stay pays for going on only when it does.
        """
        log_start = np.full(len(self.owners), -np.inf)
        log_start[self._entries] = base.log_start[self.owners[self._entries]]
        log_end, extra = base.log_end[self.owners], None
        if hazards is not None:
            ending, lasting = (np.append(each, 0.0) for each in hazards[1:])
            lasting = lasting[self._ages]
            extra = ending[self._endings] + lasting[self.sources if decoding else self.targets]
            log_start[self._entries] += ending[self._entry_endings]
            if decoding:
                log_end[self._ages == _NONE] = -np.inf
            else:
                log_start += lasting

        def moves(begin: int, end: int) -> Floats:
            own = base.moves(begin, end)
            if extra is None:
                return own.take(self._moves, axis=1)
            padded = np.hstack([own, np.zeros((len(own), 1))])
            return np.asarray(padded.take(self._moves, axis=1) + extra)

        if base.varies:
            edges = self.sources, self.targets
            return lattice.Chain.varying(log_start, moves, log_end, edges=edges)
        return lattice.Chain.sparse(log_start, self.sources, self.targets, moves(0, 1)[0], log_end)

    @cached_property
    def _contexts(self) -> SharedColumns:
        return SharedColumns(self.contexts)

    @cached_property
    def states(self) -> SharedColumns:
        """`owners`, for the engine."""
        return SharedColumns(self.owners)

    def expanded(self, scores: lattice.Scores) -> lattice.Scores:
        """Those of the expanded states, from those of the emissions' table."""
        return scores.shared(self._contexts) if self._n_slots else scores

    def by_context(self, probabilities: Floats) -> Floats:
        """(T, S) probabilities, summed into the columns of the emissions' table."""
        return self._contexts.summed(probabilities) if self._n_slots else probabilities

    def by_state(self, probabilities: Floats) -> Floats:
        """(..., S) probabilities, summed into the model's (..., K)."""
        sums = self.states.summed(probabilities.reshape(-1, len(self.owners)))
        return sums.reshape(*probabilities.shape[:-1], self._n_states)

    def by_move(self, edges: Floats) -> Floats:
        """(..., edges) probabilities, summed into the model's own moves."""
        if edges.ndim == 1:
            return _sums(self._moves, edges, self._n_base_moves)
        order, firsts, moves = self._edges_by_move
        result = np.zeros((len(edges), self._n_base_moves))
        result[:, moves] = np.add.reduceat(edges.take(order, axis=1), firsts, axis=1)
        return result

    @cached_property
    def _edges_by_move(self) -> tuple[Array, ...]:
        order = np.argsort(self._moves, kind="stable")[(self._moves == _NONE).sum() :]
        moves, firsts = np.unique(self._moves[order], return_index=True)
        return order, firsts, moves

    def stays(self, starts: Floats, edges: Floats) -> StayCounts:
        """From the expected numbers of starts in each expanded state, and of each edge."""
        ended = _sums(self._endings, edges, self._n_slots)
        ended += _sums(self._entry_endings, starts[self._entries], self._n_slots)
        arrivals = starts + np.bincount(self.targets, edges, len(starts))
        return StayCounts(ended, _sums(self._ages, arrivals, self._n_slots))


def _sums(groups: Ints, values: Floats, n_groups: int) -> Floats:
    return np.asarray(np.bincount(groups + 1, values, n_groups + 1)[1:], np.float64)


def expansion_of(base: lattice.Chain, hazards: Hazards | None, order: int) -> Expansion:
    """For a model's own chain. Each update of a fit finds its layout ready."""
    graph, lengths = base.graph, b"" if hazards is None else hazards.lengths.tobytes()
    edges = None if graph is None else (graph.sources.tobytes(), graph.targets.tobytes())
    return _remembered(base.n_states, edges, lengths, order)


@lru_cache(maxsize=4)
def _remembered(
    n_states: int, edges: tuple[bytes, bytes] | None, lengths: bytes, order: int
) -> Expansion:
    if edges is None:
        sources, targets = np.divmod(np.arange(n_states**2), n_states)
    else:
        sources, targets = (np.frombuffer(each, np.int64) for each in edges)
    return Expansion(n_states, sources, targets, np.frombuffer(lengths, np.int64), order)
