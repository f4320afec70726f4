"""The hidden Markov model: names and probabilities in front of the engine."""

from collections.abc import Mapping
from copy import deepcopy
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from yinma import lattice, limits
from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr, whole_number
from yinma.display.trellis import Trellis
from yinma.errors import YinmaError
from yinma.extras import require
from yinma.hmm import opening, pictures, saving
from yinma.hmm.base.immutable import Immutable, same
from yinma.hmm.emissions.base import construct
from yinma.hmm.inputs.constraints import StateConstraints
from yinma.hmm.inputs.observations import place_in_obs, read_batch, read_sequence, require_length
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.parameters import read_parameters
from yinma.hmm.results import Posteriors, Stream
from yinma.hmm.transitions.homogeneous import SparseTransitions
from yinma.hmm.transitions.sampling import generator
from yinma.hmm.transitions.stationary import stationary
from yinma.io.model_file import Saved
from yinma.io.text import PathLike
from yinma.lattice import Path, Paths, Scores

if TYPE_CHECKING:
    from yinma.display.canvas import Picture


class HMM(Immutable):
    """A hidden Markov model of K states. It is immutable, picklable and safe to share.

    `start` is (K,), `transitions[from, to]` is (K, K), and `emissions` is a table
    `[state, symbol]` or a family such as `Gaussian`. Each may be an array, a mapping (where a
    missing entry is 0) or a pandas object, and `transitions` a SciPy sparse matrix. With `end`,
    each row of transitions sums to 1 together with its end probability.

    `states` and `symbols` name the rows and columns of arrays, which else are 0, 1, 2...
    `columns` names the columns of numeric observations, so that DataFrames are read by label.

    An observation sequence, `obs`, is a list, array, Series, DataFrame or string of characters
    with one entry a step. None, or NaN among numbers, is a missing observation.
    """

    def __init__(
        self,
        start: Any,
        transitions: Any,
        emissions: Any,
        *,
        end: Any = None,
        states: Any = None,
        symbols: Any = None,
        columns: Any = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self.markov, self._emissions, own_columns = read_parameters(
            start, transitions, emissions, end, states, symbols
        )
        self.column_names = _checked_columns(columns, own_columns, self._emissions.n_columns)
        if not isinstance(metadata, Mapping | None):
            raise YinmaError(f"metadata is {short_repr(metadata)}. Give a mapping.")
        self._metadata = deepcopy(dict(metadata or {}))
        names = self.markov.states
        self._names = None if names.are_numbered else names.names
        self._seal()

    @property
    def start(self) -> Floats:
        """(K,) probabilities of the first state."""
        return self.markov.start

    @property
    def transitions(self) -> Any:
        """(K, K) probabilities `[from, to]`: an array, or a SciPy sparse one for a sparse model."""
        given = self.markov.transitions
        if not isinstance(given, SparseTransitions):
            return given
        entries = given.probabilities.copy(), (given.sources, given.targets)
        return require("scipy.sparse", "sparse").csr_array(entries, (self.n_states,) * 2)

    @property
    def emissions(self) -> Any:
        """The emission family. A plain table became a `Categorical`."""
        return self._emissions

    @property
    def end(self) -> Floats | None:
        """(K,) probabilities of stopping after each state, or None."""
        return self.markov.end

    @property
    def states(self) -> tuple[Any, ...]:
        """The names of the states, in the order of every array's state axis."""
        return self.markov.states.as_tuple

    @property
    def symbols(self) -> tuple[Any, ...] | None:
        """The names of the symbols, or None for numeric observations."""
        names = self._emissions.symbol_names
        return None if names is None else names.as_tuple

    @property
    def columns(self) -> tuple[Any, ...] | None:
        """The labels by which a DataFrame's columns are taken, or None to take them in order."""
        return None if self.column_names is None else self.column_names.as_tuple

    @property
    def n_states(self) -> int:
        """K."""
        return self.markov.n_states

    @property
    def n_parameters(self) -> int:
        """How many numbers could be chosen freely, with the zeros fixed."""
        return self.markov.count_parameters(frozenset()) + self._emissions.n_parameters

    @property
    def metadata(self) -> Mapping[str, Any]:
        """Notes that travel with the model, such as how it was trained."""
        return MappingProxyType(deepcopy(self._metadata))

    def with_metadata(self, **more: Any) -> Self:
        """The same model with these notes added."""
        return type(self)(**self.arguments() | {"metadata": self._metadata | more})

    def decode(self, obs: Any, *, known: Any = None) -> Path:
        """The most likely path. `known` holds, per step, a state, a set of states or None."""
        scores = self._scores(obs, known)
        return lattice.decode(self.markov.chain, scores, names=self._names, threads=1)[0]

    def nbest(self, obs: Any, n: int, *, known: Any = None) -> list[Path]:
        """Up to `n` possible paths, best first."""
        return lattice.nbest(self.markov.chain, self._scores(obs, known), n, names=self._names)

    def score(self, obs: Any, *, known: Any = None) -> float:
        """The log-likelihood, jointly with the known states; -inf for an impossible sequence."""
        scores = self._scores(obs, known)
        return float(lattice.log_likelihoods(self.markov.chain, scores, threads=1)[0])

    def posterior(self, obs: Any, *, known: Any = None) -> Floats:
        """(T, K) state probabilities given the whole sequence."""
        return lattice.posteriors(self.markov.chain, self._scores(obs, known), threads=1)

    def filter(self, obs: Any, *, known: Any = None) -> Floats:
        """(T, K) state probabilities given the steps so far, for a sequence that goes on."""
        return lattice.filtered(self.markov.chain, self._scores(obs, known))

    def decode_many(self, seqs: Any, *, lengths: Any = None, threads: int | None = None) -> Paths:
        """A `Path` for each of a list of sequences, or of one array cut up by `lengths`."""
        scores, offsets = self._batch(seqs, lengths)
        return lattice.decode(
            self.markov.chain, scores, offsets, names=self._names, threads=threads
        )

    def score_many(self, seqs: Any, *, lengths: Any = None, threads: int | None = None) -> Floats:
        """(N,) log-likelihoods. The arguments are those of `decode_many`."""
        scores, offsets = self._batch(seqs, lengths)
        return lattice.log_likelihoods(self.markov.chain, scores, offsets, threads=threads)

    def posterior_many(
        self, seqs: Any, *, lengths: Any = None, threads: int | None = None
    ) -> Posteriors:
        """A (T, K) array for each sequence. The arguments are those of `decode_many`."""
        scores, offsets = self._batch(seqs, lengths)
        flat = lattice.posteriors(self.markov.chain, scores, offsets, threads=threads)
        return Posteriors(flat, offsets)

    def forecast(self, obs: Any, steps: int) -> Floats:
        """(steps, K) state probabilities for the steps after `obs`, if the sequence goes on."""
        steps = whole_number("steps", steps, least=0)
        so_far = self.filter(obs)
        return self.markov.forecast(so_far[-1] if len(so_far) else None, steps)

    def stationary(self) -> Floats:
        """(K,) long-run shares of the states. With `end`, over one sequence after another."""
        return stationary(self.markov)

    def sample(self, length: int, *, seed: Any = None) -> tuple[Any, Any]:
        """Random `(observations, states)`: lists of names, or arrays of numbers.

        `seed` is a whole number or a NumPy `Generator`. With `end`, the draw is among the
        sequences of just this length.
        """
        length = whole_number("length", length, least=0)
        n_bytes = 8 * length * (3 + self._emissions.n_columns)
        limits.check_table(f"A sample of {length:,} steps", n_bytes, "Ask for fewer.")
        rng = generator(seed)
        ids = self.markov.sample(length, rng)
        states = ids if self._names is None else self.markov.states.pick(ids)
        return self._emissions.sample(ids, rng), states

    def stream(self) -> Stream:
        """A decoder for one sequence that arrives in pieces."""
        return Stream(self._scores, self.markov)

    def explain(self, obs: Any, *, known: Any = None) -> Trellis:
        """The Viterbi trellis, which prints as a table and saves as a picture."""
        values = read_sequence(obs, "obs", self.column_names)
        cells = lattice.viterbi_table(
            self.markov.chain, self._scores(values, known), names=self._names
        )
        return Trellis(cells, self.markov.states.names, values)

    def describe(self) -> str:
        """The parameters as aligned text, shortened for a large model."""
        from yinma.hmm.summary import describe

        return describe(self.markov, self._emissions)

    def diagram(self) -> "Picture":
        """The states and their probabilities: a graph, or a shaded matrix for a large model."""
        return pictures.diagram(self.markov, self._emissions)

    def plot(self, obs: Any, *, known: Any = None) -> "Picture":
        """The observations over their decoded states, with each state's probability below."""
        values = read_sequence(obs, "obs", self.column_names)
        known = None if known is None else read_sequence(known, "known")
        ids, posterior = self.decode(values, known=known).ids, self.posterior(values, known=known)
        return pictures.timeline(
            self.markov, self._emissions, self.columns, obs, values, ids, posterior
        )

    def save(self, path: PathLike) -> None:
        """Write the model atomically: as the constructor's arguments if `path` ends in .json."""
        saving.save(path, self.arguments())

    @classmethod
    def load(cls, path: PathLike, *, encoding: str = "utf-8") -> Self:
        """Open a model file, or JSON written by `save` or, in any `encoding`, by hand."""
        return opening.load(cls, path, encoding)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """The model in a file that `storage.load` has read."""
        return opening.from_saved(cls, saved)

    def arguments(self) -> dict[str, Any]:
        """Keyword arguments that make this model again: change some to make another."""
        return {
            "start": self.start,
            "transitions": self.markov.transitions,
            "emissions": self._emissions,
            "end": self.end,
            "states": self.markov.states.names,
            "columns": self.columns,
            "metadata": dict(self.metadata),
        }

    def __eq__(self, other: object) -> bool:
        """Whether the names and the parameters are exactly the same. Metadata do not count."""
        if not isinstance(other, HMM):
            return NotImplemented
        return same(self._essence(), other._essence())

    def __hash__(self) -> int:
        return hash((self.n_states, self.start.max(), self.markov.moves.max(initial=0)))

    def _essence(self) -> dict[str, Any]:
        moves = self.markov.transitions
        transitions = moves._asdict() if isinstance(moves, SparseTransitions) else {"matrix": moves}
        return self.arguments() | {
            "transitions": transitions,
            "states": self.states,
            "metadata": {},
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return construct, (type(self), self.arguments())

    def __repr__(self) -> str:
        kind = type(self._emissions).__name__
        symbols = "" if self.symbols is None else f", symbols={short_repr(self.symbols)}"
        states = (
            f"{self.n_states:,} states"
            if self._names is None
            else f"states={short_repr(self._names)}"
        )
        return f"HMM({states}, {kind} emissions{symbols})"

    def _scores(self, obs: Any, known: Any = None) -> Scores:
        emissions = self._emissions
        data: Array = emissions.encode(read_sequence(obs, "obs", self.column_names), place_in_obs)
        if known is None:
            return emissions.scores(data)
        known = read_sequence(known, "known")
        require_length("known", len(known), len(data))
        constraint = StateConstraints.read(known, self.markov.states, "known[{}]".format)
        return constraint.constrain(emissions.table, data)

    def _batch(self, seqs: Any, lengths: Any) -> tuple[Scores, Ints]:
        emissions = self._emissions
        batch = read_batch(seqs, lengths, emissions.n_columns, self.column_names)
        return emissions.scores(emissions.encode(batch.values, batch.place)), batch.offsets


def _checked_columns(given: Any, own: Vocabulary | None, n_columns: int) -> Vocabulary | None:
    columns = own if given is None else Vocabulary.of(given, "column")
    if columns is not None and (len(columns) != n_columns or (own and own.names != columns.names)):
        wanted = short_repr(own.names) if own else f"{n_columns} names"
        raise YinmaError(
            f"columns is {short_repr(columns.names)}. Give {wanted}, as in the emissions."
        )
    return columns
