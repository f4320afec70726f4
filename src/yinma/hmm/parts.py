"""A model as the trainers see it: a start, transitions and emissions, which are known to agree."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import NamedTuple, Self

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import NONE_FROZEN, Part, prefixed, under
from yinma.hmm.base.transforms import Parameter
from yinma.hmm.emissions.base import Emissions, log_density_table, sufficient_statistics
from yinma.hmm.inputs.constraints import StateConstraints
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch, read_batch, read_sequence
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.transitions.base import Transitions
from yinma.hmm.transitions.start import Start


class Encoded(NamedTuple):
    """A batch as each part takes it. It stays valid while only the parameters' values change."""

    data: Data
    #: The covariates of the transitions.
    inputs: Floats | None
    offsets: Ints | None
    constraints: StateConstraints | None


class Parts(Part):
    """An `HMM` without its checks and its metadata, and so cheap to make at each update."""

    def __init__(
        self,
        states: Vocabulary,
        start: Start,
        transitions: Transitions,
        emissions: Emissions,
        columns: Vocabulary | None = None,
    ) -> None:
        self.states, self.columns = states, columns
        self.start, self.transitions, self.emissions = start, transitions, emissions
        labels: list[Hashable] = [*emissions.covariate_names, *transitions.covariate_names]
        self.covariate_names = tuple(dict.fromkeys(labels))
        #: The labels by which a DataFrame is read: the observations, then the covariates.
        self.table_columns = columns
        if labels:
            if columns is None:
                raise YinmaError(
                    f"the model has the covariates {short_repr(labels)}, but no columns",
                    "Give the labels of the observed columns as columns=[...].",
                )
            self.table_columns = Vocabulary([*columns, *self.covariate_names], "column")
        self._seal()

    def read(self, obs: object) -> Batch:
        """One sequence as a user gives it."""
        return Batch(read_sequence(obs, "obs", self.table_columns), None, self.table_columns)

    def read_many(self, seqs: object, lengths: object) -> Batch:
        """Many sequences as a user gives them."""
        n_columns = self.emissions.n_columns + len(self.covariate_names)
        return read_batch(seqs, lengths, n_columns, self.table_columns)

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

    def chain(self, inputs: Floats | None) -> lattice.Chain:
        """The engine's scores of the moves, given `Encoded.inputs`."""
        if inputs is None:
            return self._fixed_chain
        return self.transitions.chain(self.start.probabilities, inputs)

    @cached_property
    def _fixed_chain(self) -> lattice.Chain:
        return self.transitions.chain(self.start.probabilities, None)

    def engine_inputs(self, encoded: Encoded) -> tuple[lattice.Chain, lattice.Scores]:
        """All that the engine needs: the scores of the moves, and of each state at each step."""
        emissions, data = self.emissions, encoded.data
        if encoded.constraints is None:
            return self.chain(encoded.inputs), emissions.scores(data)
        return self.chain(encoded.inputs), encoded.constraints.constrain(
            lambda begin, end: log_density_table(emissions, data[begin:end])
        )

    def log_likelihoods(self, encoded: Encoded, threads: int | None) -> Floats:
        """(N,): of each sequence, jointly with its known states."""
        return lattice.log_likelihoods(
            *self.engine_inputs(encoded), encoded.offsets, threads=threads
        )

    def expectations(self, encoded: Encoded, threads: int | None) -> lattice.Expectations:
        """The E-step."""
        emissions, data = self.emissions, encoded.data
        chain, scores = self.engine_inputs(encoded)

        def collect(begin: int, end: int, weights: Floats) -> object:
            return sufficient_statistics(emissions, data[begin:end], weights)

        return self.transitions.expectations(
            chain, encoded.inputs, scores, encoded.offsets, collect, threads
        )

    def updated(self, counts: lattice.Expectations, options: FitOptions) -> Self:
        """The M-step."""
        emissions = self.emissions
        if "emissions" not in options.frozen:
            emissions = emissions.updated(counts.emissions, options)
        start = self.start.updated(counts.start, options)
        transitions = self.transitions.updated(counts, options)
        return self.with_emissions(emissions, start=start, transitions=transitions)

    def with_emissions(self, emissions: Emissions, **others: Part) -> Self:
        """These parts with emissions that a family's own code made, and so might not fit."""
        if not isinstance(emissions, Emissions) or emissions.n_states != len(self.states):
            raise YinmaError(
                f"{type(self.emissions).__name__}.updated gave {short_repr(emissions)}",
                f"Make it give a family of {len(self.states)} states.",
            )
        return self._replace(emissions=emissions, **others)

    def reordered(self, order: Ints) -> Self:
        """The model whose state i is this one's state `order[i]`, under the same names."""
        return self._replace(
            start=self.start.with_parameters({"start": self.start.probabilities[order]}),
            transitions=self.transitions.reordered(order),
            emissions=self.emissions.reordered(order),
        )

    def _unfrozen(self, frozen: frozenset[str]) -> dict[str, Part]:
        chain: dict[str, Part] = {"start": self.start, "transitions": self.transitions}
        return chain if "emissions" in frozen else chain | {"emissions": self.emissions}

    def log_prior(self, options: FitOptions) -> float:
        if not options.smoothing:
            return 0.0
        return sum(part.log_prior(options) for part in self._unfrozen(options.frozen).values())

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
        return self._replace(**{key: own.with_parameters(under(key, values)) for key, own in parts})
