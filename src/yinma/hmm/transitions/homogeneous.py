"""Transitions that are the same at every step, dense or sparse."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma import lattice
from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import positive_ratio, reestimated, smoothing_prior
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.inputs.parameters import divisors, logarithm, require_probabilities
from yinma.hmm.inputs.values import LARGEST
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.base import SparseTransitions, Transitions
from yinma.hmm.transitions.sampling import walk
from yinma.hmm.transitions.start import stationary_slopes


class HomogeneousTransitions(Transitions):
    """`probabilities` is (K, K), or for a sparse chain has one entry for each of the `edges`."""

    def __init__(
        self, given: Floats | SparseTransitions, end: Floats | None, states: Vocabulary
    ) -> None:
        self.n_states = len(states)
        self.is_sparse = isinstance(given, SparseTransitions)
        if isinstance(given, SparseTransitions):
            self._sources, self._targets, moves = _sorted_edges(given, states)
        else:
            require_probabilities("transitions", moves := given, states, states)
        ending = np.zeros(self.n_states) if end is None else end
        require_probabilities("end", ending, states)
        subject = "transitions" if end is None else "transitions, with its end probability,"
        totals = divisors(
            self._row_sums(moves) + ending,
            self._row_sums(np.sign(moves)) + np.sign(ending),
            lambda row: f"row {short_repr(states.names[row])} of {subject}",
        )
        self.probabilities = read_only(moves / self._per_move(totals))
        self.end = None if end is None else read_only(end / totals)
        if end is not None and not end.any():
            raise YinmaError("end is 0 for every state, so nothing could end", "Give end=None.")
        self._seal()

    def _row_sums(self, per_move: Floats) -> Floats:
        if self.is_sparse:
            return np.asarray(np.bincount(self._sources, per_move, self.n_states), np.float64)
        return np.asarray(per_move.sum(axis=1))

    def _per_move(self, per_row: Array) -> Array:
        return per_row[self._sources] if self.is_sparse else per_row[:, None]

    def _with(self, moves: Floats, end: Floats | None) -> Self:
        ending = None if end is None else read_only(end)
        return self._replace(probabilities=read_only(moves), end=ending)

    def argument(self) -> Floats | SparseTransitions:
        return self.edges if self.is_sparse else self.probabilities

    @property
    def edges(self) -> SparseTransitions:
        if self.is_sparse:
            return SparseTransitions(self._sources, self._targets, self.probabilities)
        sources, targets = np.nonzero(self.probabilities)
        return SparseTransitions(sources, targets, self.probabilities[sources, targets])

    def corner(self, n_states: int) -> Floats:
        if self.is_sparse:
            return super().corner(n_states)
        return self.probabilities[:n_states, :n_states]

    def propagate(self, shares: Floats) -> Floats:
        return super().propagate(shares) if self.is_sparse else shares @ self.probabilities

    def chain(self, start: Floats, inputs: Floats | None) -> lattice.Chain:
        log_start, log_moves = logarithm(start), logarithm(self.probabilities)
        log_end = None if self.end is None else logarithm(self.end)
        if self.is_sparse:
            return lattice.Chain.sparse(log_start, self._sources, self._targets, log_moves, log_end)
        return lattice.Chain.dense(log_start, log_moves, log_end)

    def sample(self, start: Floats, length: int, rng: np.random.Generator) -> Ints:
        """With `end`, the states are drawn among the sequences of just this length."""
        if length == 0:
            return np.empty(0, np.int64)
        sources, targets, probabilities = self.edges
        path = None
        if self.end is None:
            path = walk(start, (sources, targets, probabilities), np.empty((0, 0)), length, rng)
        else:
            chain = self.chain(start, None)
            unobserved = lattice.Lookup(np.zeros((1, self.n_states)), np.zeros(length, np.int64))
            if lattice.log_likelihoods(chain, unobserved)[0] > -np.inf:
                reached = lattice.filtered(chain, unobserved)[::-1]
                backwards = targets, sources, probabilities
                path = walk(reached[0] * self.end, backwards, reached[1:], length, rng)
                path = None if path is None else path[::-1].copy()
        if path is None:
            raise YinmaError(
                f"length is {length}, but the model all but never ends after that many steps",
                "Choose another length.",
            )
        return path

    def visits(self, counts: lattice.Expectations) -> tuple[Floats, Floats]:
        steps = self._row_sums(counts.transitions) + counts.end
        if self.is_sparse:
            loops = self._row_sums(counts.transitions * (self._sources == self._targets))
        else:
            loops = counts.transitions.diagonal()
        return steps, steps - loops

    def updated(self, counts: lattice.Expectations, options: FitOptions) -> Self:
        """Zeros stay zeros, and a state that was never left keeps its row."""
        if "transitions" in options.frozen:
            return self
        moves, end = self.probabilities, self.end
        if end is None and not self.is_sparse:
            return self._with(reestimated(moves, counts.transitions, options), None)
        moved = (counts.transitions + options.smoothing) * (moves > 0)
        totals = self._row_sums(moved)
        if end is not None and "end" in options.frozen:
            moved *= self._per_move(self._row_sums(moves))
        elif end is not None:
            ended = (counts.end + options.smoothing) * (end > 0)
            totals += ended
            end = positive_ratio(ended, totals, end, options)
        return self._with(positive_ratio(moved, self._per_move(totals), moves, options), end)

    def with_stationary_start(
        self, statistics: Floats, inputs: Floats | None, firsts: Floats
    ) -> Floats:
        slopes, moves = stationary_slopes(self.corner(self.n_states), firsts), self.probabilities
        counts = statistics + (slopes[self._sources, self._targets] if self.is_sparse else slopes)
        if (counts - statistics / 2).min() >= 0:
            return counts
        # Counts in proportion to the present probabilities shorten the update, and move neither
        # the gradient nor the maximum. These keep every count positive.
        lacking = np.maximum(statistics / 2 - counts, 0) / np.where(moves > 0, moves, 1)
        return np.asarray(counts + moves * self._per_move(self._row_sums(lacking)))

    def gradient(self, counts: lattice.Expectations, options: FitOptions) -> Floats:
        moved = counts.transitions
        if self.end is not None and "end" not in options.frozen:
            moved = (np.concatenate if self.is_sparse else np.column_stack)([moved, counts.end])
        return self.pulled_back({"transitions": moved + options.smoothing}, options.frozen)

    def reordered(self, order: Ints) -> Self:
        end = None if self.end is None else self.end[order]
        if not self.is_sparse:
            return self._with(self.probabilities[np.ix_(order, order)], end)
        new = np.argsort(order)
        edges = SparseTransitions(new[self._sources], new[self._targets], self.probabilities)
        return type(self)(edges, end, Vocabulary(range(self.n_states), "state"))

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return self.free_parameters()

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        """Free end probabilities share their rows' sums, so they follow the moves in one value."""
        if "transitions" in frozen:
            return {}
        moves, rows = self.probabilities, self._sources if self.is_sparse else None
        if self.end is None or "end" in frozen:
            return {"transitions": Simplex(moves, rows)}
        if rows is None:
            return {"transitions": Simplex(np.column_stack([moves, self.end]))}
        rows = np.concatenate([rows, np.arange(self.n_states)])
        return {"transitions": Simplex(np.concatenate([moves, self.end]), rows)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        moves = values.get("transitions", self.probabilities)
        if moves.shape == self.probabilities.shape:
            return self._with(moves, self.end)
        moves, end = np.split(moves, [self.probabilities.shape[-1]], axis=-1)
        return self._with(moves, end.ravel())

    def log_prior(self, options: FitOptions) -> float:
        prior = smoothing_prior("transitions", self.probabilities, options)
        if self.end is None or "transitions" in options.frozen:
            return prior
        return prior + smoothing_prior("end", self.end, options)


def _sorted_edges(edges: SparseTransitions, states: Vocabulary) -> SparseTransitions:
    """The edges, checked, by rising source and target."""
    sources, targets, probabilities = edges
    ends = np.concatenate([sources, targets], axis=None)
    if not sources.shape == targets.shape == probabilities.shape == (len(ends) // 2,):
        raise YinmaError("the edges of transitions have lists of unequal lengths", "Match them.")
    outside = ends[(ends < 0) | (ends >= len(states))]
    if len(outside):
        raise YinmaError(f"transitions has an edge at state number {outside[0]}", "Remove it.")
    keys = sources * len(states) + targets
    order = np.argsort(keys, kind="stable")
    ordered = SparseTransitions(sources[order], targets[order], probabilities[order])
    repeats = np.diff(keys[order], prepend=-1) == 0
    bad = repeats | ~((ordered.probabilities >= 0) & (ordered.probabilities <= LARGEST))
    if bad.any():
        at = np.argmax(bad)
        source, target = (short_repr(states.names[ids[at]]) for ids in ordered[:2])
        raise YinmaError(
            f"transitions[{source}][{target}] is {ordered.probabilities[at]}",
            "Give one probability, from 0 to 1.",
        )
    return ordered
