"""The hidden part of a model: a Markov chain's probabilities, dense or sparse."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from yinma import lattice, limits
from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import Immutable, read_only
from yinma.hmm.base.multinomial import log_prior, n_free, ratio, reestimated
from yinma.hmm.inputs.parameters import LARGEST, divisors, logarithm, require_probabilities
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.sampling import walk


class SparseTransitions(NamedTuple):
    """Sparse transitions: the possible moves between state numbers, and their probabilities."""

    sources: Ints
    targets: Ints
    probabilities: Floats


class HomogeneousTransitions(Immutable):
    """Checked probabilities. `moves` is (K, K), or has one entry for each of the `edges`."""

    def __init__(
        self,
        states: Vocabulary,
        start: Floats,
        transitions: Floats | SparseTransitions,
        end: Floats | None,
    ) -> None:
        self.states = states
        self.n_states = len(states)
        self.is_sparse = isinstance(transitions, SparseTransitions)
        if isinstance(transitions, SparseTransitions):
            self._sources, self._targets, moves = self._checked(transitions)
        else:
            require_probabilities("transitions", moves := transitions, states, states)
        require_probabilities("start", start, states)
        total = divisors(start.sum(keepdims=True), np.sign(start).sum(), lambda _: "start")
        self.start = read_only(start / total)

        ending = np.zeros(self.n_states) if end is None else end
        require_probabilities("end", ending, states)
        subject = "transitions" if end is None else "transitions, with its end probability,"
        totals = divisors(
            self._row_sums(moves) + ending,
            self._row_sums(np.sign(moves)) + np.sign(ending),
            lambda row: f"row {short_repr(states.names[row])} of {subject}",
        )
        self.moves = read_only(moves / self._per_move(totals))
        self.end = None if end is None else read_only(end / totals)
        if end is not None and not end.any():
            raise YinmaError("end is 0 for every state, so nothing could end. Give end=None.")
        self._seal()

    def _checked(self, edges: SparseTransitions) -> SparseTransitions:
        """The edges by rising source and target."""
        sources, targets, probabilities = edges
        ends = np.concatenate([sources, targets], axis=None)
        if not sources.shape == targets.shape == probabilities.shape == (len(ends) // 2,):
            raise YinmaError("the edges of transitions have lists of unequal lengths. Match them.")
        for state in ends[(ends < 0) | (ends >= self.n_states)][:1]:
            raise YinmaError(f"transitions has an edge at state number {state}. Remove it.")
        keys = sources * self.n_states + targets
        order = np.argsort(keys, kind="stable")
        ordered = SparseTransitions(sources[order], targets[order], probabilities[order])
        repeats = np.diff(keys[order], prepend=-1) == 0
        bad = repeats | ~((ordered.probabilities >= 0) & (ordered.probabilities <= LARGEST))
        for at in np.flatnonzero(bad)[:1]:
            source, target = (short_repr(self.states.names[ids[at]]) for ids in ordered[:2])
            raise YinmaError(
                f"transitions[{source}][{target}] is {ordered.probabilities[at]}. "
                "Give one probability, from 0 to 1."
            )
        return ordered

    def _row_sums(self, per_move: Floats) -> Floats:
        if self.is_sparse:
            return np.asarray(np.bincount(self._sources, per_move, self.n_states), np.float64)
        return np.asarray(per_move.sum(axis=1))

    def _per_move(self, per_row: Array) -> Array:
        return per_row[self._sources] if self.is_sparse else per_row[:, None]

    @property
    def transitions(self) -> Floats | SparseTransitions:
        """As the constructor takes them."""
        return self._like_transitions(self.moves)

    def _like_transitions(self, per_move: Floats) -> Floats | SparseTransitions:
        return (
            SparseTransitions(self._sources, self._targets, per_move)
            if self.is_sparse
            else per_move
        )

    @property
    def edges(self) -> SparseTransitions:
        """The moves as a list, whichever form they came in."""
        if self.is_sparse:
            return SparseTransitions(self._sources, self._targets, self.moves)
        sources, targets = np.nonzero(self.moves)
        return SparseTransitions(sources, targets, self.moves[sources, targets])

    @cached_property
    def chain(self) -> lattice.Chain:
        """The same in logarithms, for the engine."""
        log_start, log_moves = logarithm(self.start), logarithm(self.moves)
        log_end = None if self.end is None else logarithm(self.end)
        if self.is_sparse:
            return lattice.Chain.sparse(log_start, self._sources, self._targets, log_moves, log_end)
        return lattice.Chain.dense(log_start, log_moves, log_end)

    def propagate(self, shares: Floats) -> Floats:
        """(K,) shares of the states, one step later. What ends is lost."""
        if self.is_sparse:
            flows = shares[self._sources] * self.moves
            return np.asarray(np.bincount(self._targets, flows, self.n_states), np.float64)
        return shares @ self.moves

    def forecast(self, now: Floats | None, n_steps: int) -> Floats:
        """(n_steps, K) probabilities after `now`, or from the start, if the sequence goes on."""
        limits.check_table("The forecast", 8 * n_steps * self.n_states, "Ask for fewer steps.")
        ahead = np.empty((n_steps, self.n_states))
        for step in range(n_steps):
            now = self.start if now is None else self.propagate(now)
            if not now.any():
                raise YinmaError(
                    f"steps is {n_steps}, but the sequence must end after {step} more. "
                    f"Ask for at most {step}."
                )
            ahead[step] = now = now / now.sum()
        return ahead

    def sample(self, length: int, rng: np.random.Generator) -> Ints:
        """State numbers. With `end`, they are drawn among the sequences of just this length."""
        if length == 0:
            return np.empty(0, np.int64)
        sources, targets, probabilities = self.edges
        path = None
        if self.end is None:
            path = walk(
                self.start, (sources, targets, probabilities), np.empty((0, 0)), length, rng
            )
        else:
            unobserved = lattice.Lookup(np.zeros((1, self.n_states)), np.zeros(length, np.int64))
            if lattice.log_likelihoods(self.chain, unobserved)[0] > -np.inf:
                reached = lattice.filtered(self.chain, unobserved)[::-1]
                backwards = targets, sources, probabilities
                path = walk(reached[0] * self.end, backwards, reached[1:], length, rng)
                path = None if path is None else path[::-1].copy()
        if path is None:
            raise YinmaError(
                f"length is {length}, but the model all but never ends after that many steps. "
                "Choose another length."
            )
        return path

    def visits(self, counts: lattice.Expectations) -> Floats:
        """(K,): the expected number of steps in each state."""
        return self._row_sums(counts.transitions) + counts.end

    def updated(
        self, counts: lattice.Expectations, frozen: frozenset[str], smoothing: float
    ) -> "HomogeneousTransitions":
        """The M-step. Zeros stay zeros, and a state that was never left keeps its row."""
        start, moves, end = self.start, self.moves, self.end
        if "start" not in frozen:
            start = reestimated(start, counts.start, smoothing)
        if "transitions" not in frozen:
            moved = np.where(moves > 0, counts.transitions + smoothing, 0.0)
            totals = self._row_sums(moved)
            if end is not None and "end" in frozen:
                moved *= self._per_move(self._row_sums(moves))
            elif end is not None:
                ended = np.where(end > 0, counts.end + smoothing, 0.0)
                totals += ended
                end = ratio(ended, totals, end)
            moves = ratio(moved, self._per_move(totals), moves)
        return HomogeneousTransitions(self.states, start, self._like_transitions(moves), end)

    def _free(self, frozen: frozenset[str]) -> dict[str, Floats]:
        parts = {"start": self.start, "transitions": self.moves}
        if self.end is not None and "transitions" not in frozen:
            parts["end"] = self.end
        return {name: part for name, part in parts.items() if name not in frozen}

    def log_prior(self, frozen: frozenset[str], smoothing: float) -> float:
        return sum(log_prior(part, smoothing) for part in self._free(frozen).values())

    def count_parameters(self, frozen: frozenset[str]) -> int:
        free = self._free(frozen)
        count = n_free(self.start) if "start" in free else 0
        if "transitions" in free:
            choices = self._row_sums(np.sign(self.moves)) + np.sign(free.get("end", 0.0))
            count += int(np.maximum(choices - 1, 0).sum())
        return count
