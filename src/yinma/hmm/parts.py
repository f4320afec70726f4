"""A model as the trainers see it: a start, transitions and emissions, which are known to agree.

Durations, and emissions that depend on earlier states, give the engine more states than the model
has. `engine_inputs` is then over those, and `expansion` leads back to the model's.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN, Part, prefixed, under
from yinma.hmm.base.transforms import Parameter
from yinma.hmm.emissions.base import Emissions, log_density_table, sufficient_statistics
from yinma.hmm.inputs.constraints import StateConstraints
from yinma.hmm.inputs.covariates import with_covariates
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch, read_batch, read_sequence
from yinma.hmm.inputs.parameters import logarithm
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.base import Transitions
from yinma.hmm.transitions.durations import Durations, Hazards, StayCounts
from yinma.hmm.transitions.expansion import Expansion, expansion_of
from yinma.hmm.transitions.start import Start, stationary_of
from yinma.lattice.splitting import add


class Encoded(NamedTuple):
    """A batch as each part takes it. It stays valid while only the parameters' values change."""

    data: Data
    #: The covariates of the transitions.
    inputs: Floats | None
    offsets: Ints | None
    constraints: StateConstraints | None

    @property
    def firsts(self) -> Ints:
        """The first step of each sequence that has one."""
        bounds = np.array([0, len(self.data)]) if self.offsets is None else self.offsets
        return bounds[:-1][bounds[:-1] < bounds[1:]]


@dataclass(frozen=True)
class Counts(lattice.Expectations):
    """The expectations by the model's own states, with those of any durations."""

    stays: StayCounts | None = None

    def __add__(self, other: lattice.Expectations) -> "Counts":
        return Counts(*map(add, vars(self).values(), vars(other).values()))


class _MoveStatistics(NamedTuple):
    """Those of varying transitions, and the expected number of each expanded edge."""

    own: Any
    edges: Floats

    def __add__(self, other: Any) -> "_MoveStatistics":
        return _MoveStatistics(self.own + other.own, self.edges + other.edges)


class Parts(Part):
    """An `HMM` without its checks and its metadata, and so cheap to make at each update."""

    def __init__(
        self,
        states: Vocabulary,
        start: Start,
        transitions: Transitions,
        emissions: Emissions,
        columns: Vocabulary | None = None,
        durations: Durations | None = None,
    ) -> None:
        self.states, self.columns, self.durations = states, columns, durations
        self.start, self.transitions, self.emissions = start, transitions, emissions
        labels: list[Hashable] = [*emissions.covariate_names, *transitions.covariate_names]
        self.covariate_names = tuple(dict.fromkeys(labels))
        #: The labels by which a DataFrame is read: the observations, then the covariates.
        self.table_columns = with_covariates(columns, self.covariate_names)
        #: Whether each sequence has a start of its own, which follows from its first covariates.
        self.start_varies = start.is_stationary and bool(transitions.covariate_names)
        self._seal()

    def read(self, obs: object) -> Batch:
        """One sequence as a user gives it."""
        return Batch(read_sequence(obs, "obs", self.table_columns), None, self.table_columns)

    def read_many(self, seqs: object, lengths: object, by: Hashable = None) -> Batch:
        """Many sequences as a user gives them."""
        n_columns = self.emissions.n_columns + len(self.covariate_names)
        return read_batch(seqs, lengths, n_columns, self.table_columns, by=by)

    def encode(
        self, batch: Batch, known: Batch | None = None, hidden: tuple[int, ...] = ()
    ) -> Encoded:
        """The batch, checked. The observations at the `hidden` steps count as missing."""
        batch = batch.with_covariates(self.emissions.n_columns, self.covariate_names).hiding(hidden)
        data, constraints = self.emissions.encode(batch), None
        if known is not None:
            place = "known[{}]".format if known.offsets is None else known.place
            constraints = StateConstraints.read(known.values, self.states, place)
        return Encoded(data, self.transitions.encode(batch), batch.offsets, constraints)

    @cached_property
    def expansion(self) -> Expansion | None:
        """The engine's states, where they are not the model's."""
        if self.durations is None and not self.emissions.n_earlier_states:
            return None
        no_steps = np.empty((0, 0)) if self.transitions.covariate_names else None
        return expansion_of(
            self._own_chain(no_steps), self._hazards, self.emissions.n_earlier_states
        )

    @property
    def _hazards(self) -> Hazards | None:
        return None if self.durations is None else self.durations.hazards

    def state_ids(self, ids: Ints) -> Ints:
        """The model's states, for those of the engine."""
        return ids if self.expansion is None else self.expansion.owners[ids]

    def by_state(self, probabilities: Floats) -> Floats:
        """(..., K) probabilities, for those of the engine's states."""
        return probabilities if self.expansion is None else self.expansion.by_state(probabilities)

    def chain(self, inputs: Floats | None, *, decoding: bool = False) -> lattice.Chain:
        """The engine's scores of the moves, given one sequence's `Encoded.inputs`.

        Viterbi and its kin need `decoding`, under which each of the model's paths is one of the
        engine's. Without it, the scores are log probabilities.
        """
        if inputs is None and not (decoding and self.durations):
            return self._fixed_chain
        return self._expanded(self._own_chain(inputs), decoding)

    @cached_property
    def _fixed_chain(self) -> lattice.Chain:
        return self._expanded(self._own_fixed_chain, False)

    @cached_property
    def _own_fixed_chain(self) -> lattice.Chain:
        return self.transitions.chain(self.start.probabilities, None)

    def _own_chain(self, inputs: Floats | None) -> lattice.Chain:
        if inputs is None:
            return self._own_fixed_chain
        if self.start_varies and len(inputs):
            return self.transitions.chain(self._starts(inputs[:1])[0], inputs)
        return self.transitions.chain(self.start.probabilities, inputs)

    def _starts(self, inputs: Floats) -> Floats:
        return stationary_of(self.transitions.matrices_at(inputs))

    def _expanded(self, chain: lattice.Chain, decoding: bool) -> lattice.Chain:
        if self.expansion is None:
            return chain
        return self.expansion.chain(chain, self._hazards, decoding)

    def scores(self, data: Data, constraints: StateConstraints | None = None) -> lattice.Scores:
        """The score of each of the engine's states at each step."""
        emissions, expansion = self.emissions, self.expansion
        if constraints is None:
            scores = emissions.scores(data)
        else:

            def block(begin: int, end: int) -> Floats:
                table = log_density_table(emissions, data[begin:end])
                return constraints.constrain(table, begin, len(self.states))

            scores = lattice.Computed(block, len(data))
        return scores if expansion is None else expansion.expanded(scores)

    def engine_inputs(
        self, encoded: Encoded, *, decoding: bool = False
    ) -> tuple[lattice.Chain, lattice.Scores]:
        """All that the engine needs: the scores of the moves, and of each state at each step."""
        inputs, scores = encoded.inputs, self.scores(encoded.data, encoded.constraints)
        if not self.start_varies or inputs is None or len(firsts := encoded.firsts) < 2:
            return self.chain(inputs, decoding=decoding), scores
        # A chain has one start, so each sequence's own goes into its first step's scores.
        chain = self._expanded(self.transitions.chain(np.ones(len(self.states)), inputs), decoding)
        owners = self.state_ids(np.arange(chain.n_states))

        def block(begin: int, end: int) -> Floats:
            table, rows = scores.block(begin, end)
            table, own = table[rows], firsts[slice(*firsts.searchsorted((begin, end)))]
            table[own - begin] += logarithm(self._starts(inputs[own]))[:, owners]
            return table

        return chain, lattice.Computed(block, scores.n_steps)

    def log_likelihoods(self, encoded: Encoded, threads: int | None) -> Floats:
        """(N,): of each sequence, jointly with its known states."""
        return lattice.log_likelihoods(
            *self.engine_inputs(encoded), encoded.offsets, threads=threads
        )

    def decode(self, encoded: Encoded, names: Any, threads: int | None) -> lattice.Paths:
        """The best path of each sequence."""
        chain, scores = self.engine_inputs(encoded, decoding=True)
        paths = lattice.decode(chain, scores, encoded.offsets, names=names, threads=threads)
        paths.ids = self.state_ids(paths.ids)
        return paths

    def posteriors(self, encoded: Encoded, threads: int | None) -> Floats:
        """(T, K) probabilities of the states, each given the whole of its sequence."""
        chain, scores = self.engine_inputs(encoded)
        groups = None if self.expansion is None else self.expansion.states
        return lattice.posteriors(chain, scores, encoded.offsets, threads=threads, summed_by=groups)

    def forecast(self, encoded: Encoded, n_steps: int, inputs: Floats | None) -> Floats:
        """(n_steps, K): the filter at further steps, unobserved, with these `Encoded.inputs`."""
        seen, n_seen = self.scores(encoded.data), len(encoded.data)
        if inputs is not None and encoded.inputs is not None:
            inputs = np.vstack([encoded.inputs, inputs])
        chain = self.chain(inputs)

        def block(begin: int, end: int) -> Floats:
            scores = np.zeros((end - begin, chain.n_states))
            if begin < n_seen:
                table, rows = seen.block(begin, min(end, n_seen))
                scores[: len(rows)] = table[rows]
            return scores

        filtered = lattice.filtered(chain, lattice.Computed(block, n_seen + n_steps))
        return self.by_state(filtered[n_seen:].copy())

    def expectations(
        self, encoded: Encoded, threads: int | None, slopes: frozenset[str] | None = None
    ) -> Counts:
        """The E-step. Given the frozen names as `slopes`, the emissions give their gradient."""
        emissions, transitions, expansion = self.emissions, self.transitions, self.expansion
        data, inputs, n_states = encoded.data, encoded.inputs, len(self.states)
        firsts = encoded.firsts if self.start_varies else None
        first_states = np.empty((0 if firsts is None else len(firsts), n_states))

        def collect(begin: int, end: int, weights: Floats) -> object:
            if firsts is not None:
                own = slice(*firsts.searchsorted((begin, end)))
                first_states[own] = self.by_state(weights[firsts[own] - begin])
            weights = weights if expansion is None else expansion.by_context(weights)
            if slopes is None:
                return sufficient_statistics(emissions, data[begin:end], weights)
            is_frozen = "emissions" in slopes
            return None if is_frozen else emissions.gradient(data[begin:end], weights, slopes)

        def collect_moves(begin: int, end: int, moves: Floats) -> _MoveStatistics:
            assert inputs is not None
            edges = moves.sum(axis=0) if self.durations else np.empty(0)
            if expansion is not None:
                moves = expansion.by_move(moves).reshape(-1, n_states, n_states)
            return _MoveStatistics(transitions.statistics(inputs[begin:end], moves), edges)

        chain, scores = self.engine_inputs(encoded)
        found = lattice.expectations(
            chain, scores, encoded.offsets, collect, collect_moves, threads=threads
        )
        moves = edges = found.transitions
        if inputs is not None:
            moves, edges = moves or collect_moves(0, 0, np.empty((0, *chain.shape)))
            if firsts is not None:
                moves = transitions.with_stationary_start(moves, inputs[firsts], first_states)
        elif expansion is not None:
            moves = expansion.by_move(edges).reshape(self._own_fixed_chain.shape)
        stays = expansion.stays(found.start, edges) if expansion and self.durations else None
        start, end = self.by_state(found.start), self.by_state(found.end)
        return Counts(found.log_likelihood, start, moves, end, found.emissions, stays)

    def _with_start_in_moves(self, counts: Counts) -> Counts:
        """A stationary start is evidence on the transitions. Varying ones have taken it in."""
        if not self.start.is_stationary or self.start_varies:
            return counts
        moves = self.transitions.with_stationary_start(counts.transitions, None, counts.start)
        return Counts(**vars(counts) | {"transitions": moves})

    def updated(self, counts: Counts, options: FitOptions) -> Self:
        """The M-step. Parts without a closed form only move towards their best values."""
        emissions = self.emissions
        if "emissions" not in options.frozen:
            emissions = emissions.updated(counts.emissions, options)
        transitions = self.transitions.updated(self._with_start_in_moves(counts), options)
        start = self.start.updated(counts.start, options).following(transitions)
        durations = self.durations
        if durations and counts.stays:
            durations = durations.updated(counts.stays, options)
        return self.with_emissions(
            emissions, start=start, transitions=transitions, durations=durations
        )

    def gradient(self, counts: Counts, options: FitOptions) -> Floats:
        """The objective's, along `to_unconstrained`, from `expectations` with `slopes`.

        By Fisher's identity it is that of the expected log-likelihood of states and observations.
        """
        pieces = [
            self.start.gradient(counts.start, options),
            self.transitions.gradient(self._with_start_in_moves(counts), options),
        ]
        if self.durations and counts.stays:
            pieces.append(self.durations.gradient(counts.stays, options))
        if "emissions" not in options.frozen:
            pieces.append(counts.emissions + self.emissions.prior_gradient(options))
        return np.concatenate(pieces)

    def visits(self, counts: Counts) -> tuple[Floats, Floats]:
        """(K,) each: the expected number of steps in each state, and of unbroken stays in it."""
        steps, stays = self.transitions.visits(counts)
        return self.durations.steps(
            counts.stays
        ) if self.durations and counts.stays else steps, stays

    def with_emissions(self, emissions: Emissions, **others: Part | None) -> Self:
        """These parts with emissions that a family's own code made, and so might not fit."""
        if not isinstance(emissions, Emissions) or emissions.n_states != len(self.states):
            raise YinmaError(
                f"{type(self.emissions).__name__}.updated gave {short_repr(emissions)}",
                f"Make it give a family of {len(self.states)} states.",
            )
        return self._replace(emissions=emissions, **others)

    def reordered(self, order: Ints) -> Self:
        """The model whose state i is this one's state `order[i]`, under the same names."""
        transitions = self.transitions.reordered(order)
        start = self.start.with_parameters({"start": self.start.probabilities[order]})
        return self._replace(
            start=start.following(transitions),
            transitions=transitions,
            emissions=self.emissions.reordered(order),
            durations=self.durations and self.durations.reordered(order),
        )

    def _unfrozen(self, frozen: frozenset[str]) -> dict[str, Part]:
        parts: dict[str, Part] = {"start": self.start, "transitions": self.transitions}
        if self.durations is not None:
            parts["durations"] = self.durations
        return parts if "emissions" in frozen else parts | {"emissions": self.emissions}

    def log_prior(self, options: FitOptions) -> float:
        if not options.smoothing:
            return 0.0
        return sum([part.log_prior(options) for part in self._unfrozen(options.frozen).values()])

    def count_free(self, frozen: frozenset[str] = NONE_FROZEN) -> int:
        return sum(part.count_free(frozen) for part in self._unfrozen(frozen).values())

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return self.free_parameters()

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        """Each name begins with its part, as in "emissions.means"."""
        parts = self._unfrozen(frozen).items()
        return prefixed({key: part.free_parameters(frozen) for key, part in parts})

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        parts = self._unfrozen(NONE_FROZEN).items()
        new: dict[str, Any] = {key: own.with_parameters(under(key, values)) for key, own in parts}
        return self._replace(**new | {"start": new["start"].following(new["transitions"])})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._replace())  # without the layouts, which are quicker to make than to send
