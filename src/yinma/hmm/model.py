"""The hidden Markov model: names and probabilities in front of the engine."""

from collections.abc import Hashable, Mapping
from copy import deepcopy
from types import MappingProxyType
from typing import Any, Literal, Self

import numpy as np

from yinma import lattice, limits
from yinma.arrays import Array, Floats, Ints
from yinma.checks import flag, short_repr, whole_number
from yinma.display.canvas import Picture
from yinma.display.trellis import Trellis
from yinma.errors import YinmaError
from yinma.hmm import pictures, predictive, serialization, summary
from yinma.hmm.arguments import read_parts
from yinma.hmm.base.immutable import Immutable, same
from yinma.hmm.emissions.base import Emissions, construct
from yinma.hmm.inputs.aliases import (
    Covariates,
    KnownStates,
    Labels,
    Lengths,
    Numbers,
    Observations,
    Seed,
    Sequences,
)
from yinma.hmm.inputs.covariates import read_covariates
from yinma.hmm.inputs.observations import Batch, read_sequence, require_length
from yinma.hmm.inputs.parameters import generator
from yinma.hmm.parts import Encoded, Parts
from yinma.hmm.predictive import Prediction
from yinma.hmm.results import Posteriors, Stream
from yinma.hmm.transitions.base import SparseTransitions, Transitions
from yinma.hmm.transitions.sampling import sample_chain
from yinma.hmm.transitions.stationary import forecast, stationary
from yinma.io.model_file import Saved
from yinma.io.text import PathLike
from yinma.lattice import Path, Paths


class HMM(Immutable):
    """A hidden Markov model of K states. It is immutable, picklable and safe to share.

    An observation sequence, `obs`, is a list, array, Series, DataFrame or string of characters
    with one entry a step. None, NaN, a null or a masked entry is a missing observation.

    Parameters
    ----------
    start : (K,) array, mapping, Series or "stationary"
        The probabilities of the first state. An entry that a mapping leaves out is 0.
    transitions : (K, K) array, mapping of mappings, DataFrame, SciPy sparse matrix or Logistic
        By `[from, to]`.
    emissions : Emissions, or (K, V) table by `[state, symbol]`
        A family such as `Gaussian`. A table becomes a `Categorical`.
    end : (K,) array, mapping or Series, optional
        The probability of stopping after each state. Each row of transitions sums to 1 with it.
    durations : (K, L) table, Poisson or NegativeBinomial, optional
        The probabilities of staying 1 to L steps, or a family for the steps after a stay's first.
        The transitions then say what follows a stay, and their diagonal is 0.
    states, symbols : iterable of names, optional
        In the order of the arrays. By default the other arguments' labels, else 0, 1, 2...
    columns : iterable of D labels, optional
        By which DataFrames of observations are read. Covariates are further columns.
    metadata : mapping, optional
        Notes that are saved with the model.

    Raises
    ------
    YinmaError
        If a row is not a distribution, or the shapes or the labels disagree.

    Examples
    --------
    >>> from yinma import HMM
    >>> hmm = HMM(
    ...     start=[0.6, 0.4],
    ...     transitions=[[0.7, 0.3], [0.4, 0.6]],
    ...     emissions=[[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
    ...     states=["healthy", "fever"],
    ...     symbols=["normal", "cold", "dizzy"],
    ... )
    >>> hmm.decode(["normal", "cold", "dizzy"]).states
    ['healthy', 'healthy', 'fever']
    """

    def __init__(
        self,
        start: Numbers | Literal["stationary"],
        transitions: Numbers | Transitions,
        emissions: Numbers | Emissions,
        *,
        end: Numbers | None = None,
        durations: Numbers | Emissions | None = None,
        states: Labels | None = None,
        symbols: Labels | None = None,
        columns: Labels | None = None,
        metadata: Mapping[str, object] | None = None,
    ) -> None:
        parts = read_parts(start, transitions, emissions, end, durations, states, symbols, columns)
        if not isinstance(metadata, Mapping | None):
            raise YinmaError(f"metadata is {short_repr(metadata)}", "Give a mapping.")
        self._assemble(parts, metadata or {})

    def _assemble(self, parts: Parts, metadata: Mapping[str, object]) -> None:
        self._parts, self._metadata = parts, deepcopy(dict(metadata))
        self._names = None if parts.states.are_numbered else parts.states.names
        self._seal()

    @property
    def start(self) -> Floats:
        """(K,) probabilities of the first state."""
        if self._parts.start_varies:
            raise YinmaError(
                "the start is stationary under each sequence's first covariates, so there is no "
                "one start",
                "For those of a sequence, filter a first step whose observation is missing.",
            )
        return self._parts.start.probabilities

    @property
    def transitions(self) -> Any:
        """(K, K) probabilities `[from, to]`: an array, a SciPy sparse one, or a `Logistic`."""
        given = self._parts.transitions.argument()
        if not isinstance(given, SparseTransitions):
            return given
        from scipy.sparse import csr_array

        entries = given.probabilities.copy(), (given.sources, given.targets)
        return csr_array(entries, (self.n_states,) * 2)

    @property
    def emissions(self) -> Any:
        """The emission family. A plain table became a `Categorical`."""
        return self._parts.emissions

    @property
    def end(self) -> Floats | None:
        """(K,) probabilities of stopping after each state, or None."""
        return self._parts.transitions.end

    @property
    def durations(self) -> Floats | None:
        """(K, L) probabilities of staying 1 to L steps, or None. A family's end at 1e-12."""
        return None if self._parts.durations is None else self._parts.durations.table

    @property
    def covariates(self) -> tuple[Any, ...]:
        """The labels of the covariates. In an array they follow the observed columns, in order."""
        return self._parts.covariate_names

    @property
    def states(self) -> tuple[Any, ...]:
        """The names of the states, in the order of every array's state axis."""
        return self._parts.states.as_tuple

    @property
    def symbols(self) -> tuple[Any, ...] | None:
        """The names of the symbols, or None for numeric observations."""
        names = self._parts.emissions.symbol_names
        return None if names is None else names.as_tuple

    @property
    def columns(self) -> tuple[Any, ...] | None:
        """The labels by which a DataFrame's columns are taken, or None to take them in order."""
        return None if self._parts.columns is None else self._parts.columns.as_tuple

    @property
    def n_states(self) -> int:
        """K."""
        return len(self._parts.states)

    @property
    def n_parameters(self) -> int:
        """How many numbers could be chosen freely, with the zeros fixed."""
        return self._parts.count_free()

    @property
    def metadata(self) -> Mapping[str, Any]:
        """Notes that travel with the model, such as how it was trained."""
        return MappingProxyType(deepcopy(self._metadata))

    def with_metadata(self, **more: object) -> Self:
        """The same model with more notes.

        Parameters
        ----------
        **more
            Values that JSON can hold, if the model is to be saved.

        Returns
        -------
        HMM

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.with_metadata(licence="MIT").metadata["licence"]
        'MIT'
        """
        return self._replace(_metadata=self._metadata | deepcopy(more))

    def decode(self, obs: Observations, *, known: KnownStates | None = None) -> Path:
        """The most likely path, by the Viterbi algorithm.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        Path
            With `.states` by name, `.ids` by number, and `.log_prob`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.decode([0, 0, 1]).states
        ['a', 'a', 'b']
        >>> hmm.decode([0, 0, 1], known=[None, "b", None]).states
        ['a', 'b', 'b']
        """
        return self._parts.decode(self._encode(self._parts.read(obs), known), self._names, 1)[0]

    def nbest(self, obs: Observations, n: int, *, known: KnownStates | None = None) -> list[Path]:
        """The likeliest paths.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        n : int
            How many at most.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        list of Path
            Possible paths, best first, beginning with that of `decode`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> [path.states for path in hmm.nbest([0, 1], 2)]
        [['a', 'b'], ['b', 'b']]
        """
        encoded = self._encode(self._parts.read(obs), known)
        paths = lattice.nbest(*self._parts.engine_inputs(encoded, decoding=True), n)
        return [Path(self._parts.state_ids(each.ids), each.log_prob, self._names) for each in paths]

    def score(self, obs: Observations, *, known: KnownStates | None = None) -> float:
        """The log-likelihood, by the forward algorithm.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        float
            Jointly with the known states; -inf for an impossible sequence.

        Raises
        ------
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> round(hmm.score([0, 1]), 4)
        -1.5654
        """
        return lattice.log_likelihoods(*self._engine_inputs(obs, known)).item()

    def posterior(self, obs: Observations, *, known: KnownStates | None = None) -> Floats:
        """The smoothed probabilities of the states: given the whole sequence.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        (T, K) array

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.posterior([0, 1]).round(2)
        array([[0.8, 0.2],
               [0.2, 0.8]])
        """
        return self._parts.posteriors(self._encode(self._parts.read(obs), known), None)

    def filter(self, obs: Observations, *, known: KnownStates | None = None) -> Floats:
        """The filtered probabilities of the states: given the steps so far.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        (T, K) array
            For a sequence that goes on, so `end` does not count.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.filter([0, 1]).round(2)
        array([[0.87, 0.13],
               [0.2 , 0.8 ]])
        """
        return self._parts.by_state(lattice.filtered(*self._engine_inputs(obs, known)))

    def decode_many(
        self,
        seqs: Sequences,
        *,
        lengths: Lengths | None = None,
        by: Hashable = None,
        threads: int | None = None,
    ) -> Paths:
        """`decode` for many sequences.

        Parameters
        ----------
        seqs : list of N sequences, or (N, T) or (N, T, D) array
            With `lengths`, one sequence that holds them all end to end.
        lengths : sequence of N int, optional
        by : label, optional
            The column of one long table that says which sequence each row belongs to. The
            sequences come in order of first appearance.
        threads : int, optional
            By default every core. It changes no result.

        Returns
        -------
        Paths
            A `Path` for each sequence, with flat `.ids`, `.offsets` and `.log_probs`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> [path.states for path in hmm.decode_many([[0, 1], [1]])]
        [['a', 'b'], ['b']]
        """
        return self._parts.decode(self._encode_many(seqs, lengths, by), self._names, threads)

    def score_many(
        self,
        seqs: Sequences,
        *,
        lengths: Lengths | None = None,
        by: Hashable = None,
        threads: int | None = None,
    ) -> Floats:
        """`score` for many sequences.

        Parameters
        ----------
        seqs : list of N sequences, or (N, T) or (N, T, D) array
            With `lengths`, one sequence that holds them all end to end.
        lengths : sequence of N int, optional
        by : label, optional
            The column of one long table that says which sequence each row belongs to. The
            sequences come in order of first appearance.
        threads : int, optional
            By default every core. It changes no result.

        Returns
        -------
        (N,) array

        Raises
        ------
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.score_many([0, 1, 1], lengths=[2, 1]).round(4)
        array([-1.5654, -0.9676])
        """
        return self._parts.log_likelihoods(self._encode_many(seqs, lengths, by), threads)

    def posterior_many(
        self,
        seqs: Sequences,
        *,
        lengths: Lengths | None = None,
        by: Hashable = None,
        threads: int | None = None,
    ) -> Posteriors:
        """`posterior` for many sequences.

        Parameters
        ----------
        seqs : list of N sequences, or (N, T) or (N, T, D) array
            With `lengths`, one sequence that holds them all end to end.
        lengths : sequence of N int, optional
        by : label, optional
            The column of one long table that says which sequence each row belongs to. The
            sequences come in order of first appearance.
        threads : int, optional
            By default every core. It changes no result.

        Returns
        -------
        Posteriors
            A (T, K) array for each sequence. `.probabilities` holds them end to end.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.posterior_many([[0, 1], [1]])[1].round(2)
        array([[0.16, 0.84]])
        """
        encoded = self._encode_many(seqs, lengths, by)
        assert encoded.offsets is not None
        return Posteriors(self._parts.posteriors(encoded, threads), encoded.offsets)

    def forecast(
        self, obs: Observations, steps: int, *, covariates: Covariates | None = None
    ) -> Floats:
        """The probabilities of the states after `obs`, if the sequence goes on.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        steps : int
            How far ahead.
        covariates : table, mapping of columns, or (steps, n) array, optional
            Their values at each of those steps, for transitions that depend on any.

        Returns
        -------
        (steps, K) array

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.forecast([0, 1], 2).round(2)
        array([[0.46, 0.54],
               [0.54, 0.46]])
        """
        steps = whole_number("steps", steps, least=0)
        parts, labels = self._parts, self._parts.transitions.covariate_names
        limits.check_table("The forecast", 8 * steps * self.n_states, "Ask for fewer steps.")
        inputs = None
        if labels or not self.covariates:  # those of the emissions may be given, and do not matter
            inputs = parts.transitions.encode(read_covariates(covariates, labels, steps))
        encoded = parts.encode(parts.read(obs))
        if parts.expansion is not None or labels:
            return parts.forecast(encoded, steps, inputs)
        so_far = lattice.filtered(*parts.engine_inputs(encoded))
        return forecast(self.start, parts.transitions, so_far[-1] if len(so_far) else None, steps)

    def one_step_ahead(
        self, obs: Observations, *, lengths: Lengths | None = None, by: Hashable = None
    ) -> Prediction:
        """The distribution of each observation, given those before it.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        lengths : sequence of int, optional
            Those of several sequences that stand end to end in `obs`.
        by : label, optional
            The column of one long table that says which sequence each row belongs to.

        Returns
        -------
        Prediction
            With `.mean`, `.variance`, `.quantile(q)`, `.cdf(values)` and `.log_density(values)`,
            or for symbols `.probabilities`. Its steps are in the order of the rows of `obs`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], yinma.Gaussian([0, 10], 1))
        >>> hmm.one_step_ahead([0.3, 9.5, 10.2]).mean.round(2)
        array([0., 1., 8.])
        """
        return predictive.one_step_ahead(self._parts, self._read_rows(obs, lengths, by))

    def forecast_observations(
        self, obs: Observations, steps: int, *, covariates: Covariates | None = None
    ) -> Prediction:
        """The distribution of each observation after `obs`, if the sequence goes on.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        steps : int
            How far ahead.
        covariates : table, mapping of columns, or (steps, n) array, optional
            Their values at each of those steps, for models that depend on any.

        Returns
        -------
        Prediction
            As for `one_step_ahead`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], yinma.Gaussian([0, 10], 1))
        >>> hmm.forecast_observations([0.3, 9.5], 3).mean.round(2)
        array([8.  , 6.6 , 5.62])
        """
        steps, batch = whole_number("steps", steps, least=0), self._parts.read(obs)
        return predictive.forecast_observations(self._parts, batch, steps, covariates)

    def residuals(
        self,
        obs: Observations,
        *,
        lengths: Lengths | None = None,
        by: Hashable = None,
        seed: Seed = None,
    ) -> Floats:
        """Normal pseudo-residuals, one step ahead: independent and standard if the model is right.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        lengths : sequence of int, optional
            Those of several sequences that stand end to end in `obs`.
        by : label, optional
            The column of one long table that says which sequence each row belongs to.
        seed : int or numpy.random.Generator, optional
            A discrete value covers a range of residuals. With a seed, one is drawn from that
            range; without, it is that of the middle probability.

        Returns
        -------
        (T,) or (T, D) array
            In the order of the rows of `obs`, with NaN for missing values and named symbols.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], yinma.Gaussian([0, 10], 1))
        >>> hmm.residuals([0.5, None, 12]).round(2)
        array([0.5 ,  nan, 2.66])
        """
        rng = None if seed is None else generator(seed)
        return predictive.residuals(self._parts, self._read_rows(obs, lengths, by), rng)

    def sample_paths(
        self, obs: Observations, n: int, seed: Seed = None, *, known: KnownStates | None = None
    ) -> Ints:
        """Whole paths, drawn independently from the posterior.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        n : int
            How many.
        seed : int or numpy.random.Generator, optional
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        (n, T) array of int
            The states by number.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], yinma.Gaussian([0, 10], 1))
        >>> hmm.sample_paths([0.3, 9.5, 10.2], 2, seed=0)
        array([[0, 1, 1],
               [0, 1, 1]])
        """
        n, rng = whole_number("n", n, least=0), generator(seed)
        return self._parts.state_ids(lattice.sample_paths(*self._engine_inputs(obs, known), n, rng))

    def stationary(self) -> Floats:
        """The long-run share of each state, from `start` on.

        Returns
        -------
        (K,) array
            With `end`, a new sequence follows each one that ends.

        Raises
        ------
        YinmaError
            If the transitions depend on covariates.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.stationary().round(3)
        array([0.571, 0.429])
        """
        parts = self._parts
        shares = stationary(parts.start.probabilities, parts.transitions)
        if parts.durations is None:
            return shares
        steps = shares * parts.durations.moments()[0]
        return np.asarray(steps / steps.sum())

    def sample(
        self, length: int, *, covariates: Covariates | None = None, seed: Seed = None
    ) -> tuple[Array | list[Hashable], Ints | list[Hashable]]:
        """A random sequence.

        Parameters
        ----------
        length : int
            T. With `end`, the draw is among the sequences of just this length.
        covariates : table, mapping of columns, or (T, n) array, optional
            Their values at each of those steps, for models that depend on any.
        seed : int or numpy.random.Generator, optional

        Returns
        -------
        observations, states
            T of each: lists of names, or arrays of numbers.

        Raises
        ------
        YinmaError
            If no sequence has this length, or the family cannot be sampled.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> observations, states = hmm.sample(5, seed=0)
        >>> observations.shape, len(states)
        ((5,), 5)
        """
        parts, length = self._parts, whole_number("length", length, least=0)
        n_bytes = 8 * length * (3 + parts.emissions.n_columns)
        limits.check_table(f"A sample of {length:,} steps", n_bytes, "Ask for fewer.")
        rng, given = generator(seed), read_covariates(covariates, self.covariates, length)
        inputs, labels = parts.transitions.encode(given), parts.emissions.covariate_names
        if inputs is None and parts.durations is None:
            ids = parts.transitions.sample(self.start, length, rng)
        else:
            ids = parts.state_ids(sample_chain(parts.chain(inputs), length, rng))
        states = ids if self._names is None else parts.states.pick(ids)
        return parts.emissions.sample(ids, rng, *([given.inputs(labels)] if labels else [])), states

    def stream(self, *, filtering: bool = True) -> Stream:
        """A decoder and a filter for one sequence that arrives in pieces.

        Parameters
        ----------
        filtering : bool
            Whether it also keeps `.probabilities` and `.log_likelihood`. Without, it is quicker.

        Returns
        -------
        Stream
            With `.push(obs)` and `.finish()`, which give the states as they become certain.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> stream = hmm.stream()
        >>> stream.push([0, 0]) + stream.push([1]) + stream.finish()
        ['a', 'a', 'b']
        """
        return Stream(self._parts, flag("filtering", filtering))

    def explain(self, obs: Observations, *, known: KnownStates | None = None) -> Trellis:
        """The Viterbi trellis, which prints as a table and saves as a picture.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        Trellis
            With the (T, K) `.log_scores` and `.predecessors`, and the best `.path`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.explain([0, 1]).predecessors.tolist()
        [[-1, -1], [0, 0]]
        """
        if self._parts.expansion is not None:
            raise YinmaError(
                "with durations or in Hamilton's form, a path's score depends on more than its "
                "last state, so there is no trellis of the states",
                "Use nbest or plot.",
            )
        batch = self._parts.read(obs)
        chain, scores = self._parts.engine_inputs(self._encode(batch, known))
        table = lattice.viterbi_table(chain, scores, names=self._names)
        return Trellis(table, self._parts.states.names, batch.values)

    def describe(self) -> str:
        """The parameters as aligned text.

        Returns
        -------
        str
            Shortened for a large model, with a note of what is left out.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> print(hmm.describe())
        from \\ to  a    b    (start)
        a          0.7  0.3  0.6
        b          0.4  0.6  0.4
        <BLANKLINE>
        Categorical
        a            0 0.9; 1 0.1
        b            0 0.2; 1 0.8
        """
        return summary.describe(self._parts)

    def diagram(self) -> Picture:
        """The states and their probabilities: a graph, or a shaded matrix for a large model.

        Returns
        -------
        Picture
            It shows itself in a notebook, and has `.save(path)` and `.svg()`.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.diagram().svg()[:4]
        '<svg'
        """
        return summary.diagram(self._parts)

    def plot(self, obs: Observations, *, known: KnownStates | None = None) -> Picture:
        """The observations over their decoded states, with each state's probability below.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        known : sequence of T entries, optional
            For each step a state, a set of states or None. Other paths are left out.

        Returns
        -------
        Picture
            It shows itself in a notebook, and has `.save(path)` and `.svg()`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.plot([0, 0, 1]).svg()[:4]
        '<svg'
        """
        encoded = self._encode(self._parts.read(obs), known)
        path, posterior = (
            self._parts.decode(encoded, None, 1).ids,
            self._parts.posteriors(encoded, 1),
        )
        return summary.timeline(self._parts, obs, encoded.data, path, posterior)

    def plot_densities(
        self, obs: Observations, *, lengths: Lengths | None = None, by: Hashable = None
    ) -> Picture:
        """Each column's histogram, with each state's density weighted by its share of the steps.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        lengths : sequence of int, optional
            Those of several sequences that stand end to end in `obs`.
        by : label, optional
            The column of one long table that says which sequence each row belongs to.

        Returns
        -------
        Picture
            It shows itself in a notebook, and has `.save(path)` and `.svg()`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], yinma.Gaussian([0, 10], 1))
        >>> hmm.plot_densities(hmm.sample(200, seed=0)[0]).save("densities.svg")
        """
        return pictures.densities(self._parts, obs, self._read_rows(obs, lengths, by))

    def plot_residuals(
        self, obs: Observations, *, lengths: Lengths | None = None, by: Hashable = None
    ) -> Picture:
        """Each column's `residuals`: by step, against normal quantiles, and their autocorrelation.

        Parameters
        ----------
        obs : sequence of T steps
            In any form that the class describes.
        lengths : sequence of int, optional
            Those of several sequences that stand end to end in `obs`.
        by : label, optional
            The column of one long table that says which sequence each row belongs to.

        Returns
        -------
        Picture
            It shows itself in a notebook, and has `.save(path)` and `.svg()`.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains the observations.
        YinmaError
            If an observation, or another argument, is not one that the model takes.

        Examples
        --------
        >>> import yinma
        >>> hmm = yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], yinma.Gaussian([0, 10], 1))
        >>> hmm.plot_residuals(hmm.sample(200, seed=0)[0]).save("residuals.svg")
        """
        return pictures.residuals(self._parts, obs, self._read_rows(obs, lengths, by))

    def plot_transitions(self, table: Covariates, covariate: Hashable = None) -> Picture:
        """The probability of each move against a covariate. `Fit.plot_transitions` adds bands.

        Parameters
        ----------
        table : table, mapping of columns, or (T, n) array
            The covariates. One is drawn over its range here, and the others stay at their means.
        covariate : label, optional
            Which to draw, if there are several.

        Returns
        -------
        Picture
            It shows itself in a notebook, and has `.save(path)` and `.svg()`.

        Raises
        ------
        YinmaError
            If the transitions do not depend on that covariate, or it does not vary.

        Examples
        --------
        >>> import yinma
        >>> moves = yinma.Logistic([[0, -2], [-1, 0]], [[0, 2], [0, 0]], covariates=["heat"])
        >>> hmm = yinma.HMM([1, 0], moves, yinma.Poisson([1, 9]), columns=["faults"])
        >>> hmm.plot_transitions({"heat": [-1, 3]}).save("transitions.svg")
        """
        return pictures.transitions(self._parts, table, covariate)

    def heat_map(self) -> Picture:
        """What each state emits, for many columns: their means, or the symbols' probabilities.

        Returns
        -------
        Picture
            It shows itself in a notebook, and has `.save(path)` and `.svg()`.

        Raises
        ------
        YinmaError
            If the means depend on lags or covariates.

        Examples
        --------
        >>> import yinma
        >>> marks = yinma.Bernoulli([[0.01, 0.02, 0.3], [0.9, 0.7, 0.1]])
        >>> yinma.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], marks).heat_map().save("marks.svg")
        """
        return pictures.heat_map(self._parts)

    def save(self, path: PathLike) -> None:
        """Write the model atomically.

        Parameters
        ----------
        path : str or path
            A name that ends in .json gives the constructor's arguments as text.

        Raises
        ------
        YinmaError
            If the file cannot be written, or cannot hold the model's family or names.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.save("model.yinma")
        >>> HMM.load("model.yinma") == hmm
        True
        """
        serialization.save(path, self.arguments())

    @classmethod
    def load(cls, path: PathLike, *, encoding: str = "utf-8") -> Self:
        """Open a model file, or JSON written by `save` or by hand. Nothing in it is run.

        Parameters
        ----------
        path : str or path
        encoding : str
            That of JSON.

        Returns
        -------
        HMM

        Raises
        ------
        YinmaError
            If the file is missing, damaged, too large or of another kind.

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> hmm.save("model.json")
        >>> HMM.load("model.json").states
        ('a', 'b')
        """
        return serialization.load(cls, path, encoding)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """The model in a file that `model_file.load` has read."""
        return serialization.from_saved(cls, saved)

    def arguments(self) -> dict[str, Any]:
        """Keyword arguments that make this model again: change some to make another.

        Returns
        -------
        dict

        Examples
        --------
        >>> from yinma import HMM
        >>> hmm = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]], states="ab")
        >>> HMM(**hmm.arguments() | {"start": {"b": 1}}).start
        array([0., 1.])
        """
        return {
            "start": self._parts.start.argument(),
            "transitions": self._parts.transitions.argument(),
            "emissions": self.emissions,
            "end": self.end,
            "durations": self._parts.durations and self._parts.durations.argument(),
            "states": self._parts.states.names,
            "columns": self.columns,
            "metadata": dict(self.metadata),
        }

    def __eq__(self, other: object) -> bool:
        """Whether the names and the parameters are exactly the same. Metadata do not count."""
        if not isinstance(other, HMM):
            return NotImplemented
        return same(self._essence(), other._essence())

    def __hash__(self) -> int:
        return hash((self.n_states, self.covariates, self._parts.start.probabilities.max()))

    def _essence(self) -> dict[str, Any]:
        moves = self._parts.transitions.argument()
        transitions = moves._asdict() if isinstance(moves, SparseTransitions) else {"matrix": moves}
        changes = {"transitions": transitions, "states": self.states, "metadata": {}}
        return self.arguments() | changes

    def __reduce__(self) -> tuple[Any, ...]:
        return construct, (type(self), self.arguments())

    def __repr__(self) -> str:
        symbols = "" if self.symbols is None else f", symbols={short_repr(self.symbols)}"
        names = self._names
        states = f"{self.n_states:,} states" if names is None else f"states={short_repr(names)}"
        return f"HMM({states}, {type(self.emissions).__name__} emissions{symbols})"

    def _encode(self, batch: Batch, known: object) -> Encoded:
        if known is None:
            return self._parts.encode(batch)
        entries = read_sequence(known, "known")
        require_length("known", len(entries), len(batch.values))
        return self._parts.encode(batch, Batch(entries, argument="known"))

    def _read_rows(self, obs: object, lengths: object, by: Hashable) -> Batch:
        """One sequence, or with `lengths` or `by` several in one."""
        if lengths is None and by is None:
            return self._parts.read(obs)
        return self._parts.read_many(obs, lengths, by)._replace(argument="obs")

    def _encode_many(self, seqs: object, lengths: object, by: Hashable) -> Encoded:
        return self._parts.encode(self._parts.read_many(seqs, lengths, by))

    def _engine_inputs(self, obs: object, known: object) -> tuple[lattice.Chain, lattice.Scores]:
        return self._parts.engine_inputs(self._encode(self._parts.read(obs), known))


def parts_of(model: HMM) -> Parts:
    """A model's start, transitions and emissions, for the trainers."""
    return model._parts


def model_of(parts: Parts, **metadata: object) -> HMM:
    """The model that a trainer has made."""
    model = object.__new__(HMM)
    model._assemble(parts, metadata)
    return model
