"""Learning from sequences whose states are given: counting."""

import warnings
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from yinma import limits
from yinma.arrays import Floats, Ints
from yinma.checks import choice, flag, short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.kmeans import one_hot
from yinma.hmm.base.multinomial import normalize_rows, steps_by_state
from yinma.hmm.base.options import FitOptions
from yinma.hmm.emissions.base import Emissions, log_density_table, sufficient_statistics
from yinma.hmm.emissions.gaussian import read_min_variance
from yinma.hmm.emissions.independent import FamilyLike, as_emissions, in_order_of
from yinma.hmm.inputs.aliases import Lengths, Sequences
from yinma.hmm.inputs.observations import Batch, read_alongside
from yinma.hmm.inputs.parameters import read_amount, require_dense
from yinma.hmm.inputs.vocabulary import (
    UNKNOWN,
    Vocabulary,
    count_distinct,
    in_stable_order,
    numbered,
)
from yinma.hmm.model import HMM, model_of
from yinma.hmm.parts import Counts, Parts
from yinma.hmm.training.dataset import Dataset, LocalShards, Shard, Steps
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.screening import OUTLIER_CHOICES, outlier_warning, screen
from yinma.hmm.training.specification import Specification, labelled_column
from yinma.hmm.training.subsample import require_observations
from yinma.hmm.training.support import FEWEST
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions
from yinma.hmm.transitions.logistic import LogisticOn
from yinma.hmm.transitions.start import Start

SMOOTHING = 0.1
_STEPS_TO_GUESS_A_STATE = 2000
_CELLS_AT_A_TIME = 2**18
_MAX_ITER = 500
_TOL = 1e-8


def fit_supervised(
    seqs: Sequences,
    labels: Sequences,
    *,
    family: FamilyLike | None = None,
    transitions: LogisticOn | None = None,
    start: Literal["free", "stationary"] | None = None,
    durations: type[Emissions] | None = None,
    lengths: Lengths | None = None,
    by: Hashable = None,
    smoothing: float = SMOOTHING,
    end: bool = False,
    outliers: Literal["missing", "keep"] = "missing",
    min_variance: float | None = None,
) -> HMM:
    """A model by counting, from sequences and their states.

    Parameters
    ----------
    seqs : list of N sequences, or (N, T) or (N, T, D) array
        With `lengths`, one sequence that holds them all end to end.
    labels : laid out like `seqs`, or the label of a column
        The state of each step.
    family : class, Family, or a list or mapping of them, optional
        Such as `Gaussian`; or one for each column, as in `{"step": Gamma, "angle": VonMises}`.
        Columns that a mapping leaves out are covariates, or are ignored. By default, symbols.
    transitions : Logistic.on(labels), optional
        For transitions that depend on covariates.
    start : "free" or "stationary", optional
        Whether the first state has probabilities of its own, as by default.
    durations : NegativeBinomial or Poisson, optional
        For semi-Markov states: the family of the steps in a stay after its first.
    lengths : sequence of N int, optional
    by : label, optional
        The column of one long table that says which sequence each row belongs to.
    smoothing : float
        A pseudo-count that leaves a little probability for moves and symbols never seen. With 0,
        plain relative frequencies.
    end : bool
        Count end probabilities too.
    outliers : "missing" or "keep"
        What becomes of lone wild values among Gaussian and Poisson observations.
    min_variance : float, optional
        The least variance of a Gaussian state. By default it follows the data's resolution.

    Returns
    -------
    HMM
        With its states and symbols sorted.

    Raises
    ------
    YinmaError
        If a label is missing, or the data do not suit the family.

    Warns
    -----
    RuntimeWarning
        If wild values counted as missing, or a state has too few values to show a variance.

    Examples
    --------
    >>> import yinma
    >>> sentences = [["the", "dog", "runs"], ["the", "cat", "sleeps"]]
    >>> hmm = yinma.fit_supervised(sentences, [["D", "N", "V"], ["D", "N", "V"]])
    >>> hmm.decode(["the", "fox", "runs"]).states
    ['D', 'N', 'V']
    """
    kind = Specification.of(family, transitions, start, durations)
    counts = count_labelled(seqs, labels, kind, lengths=lengths, by=by)
    return counts.model(smoothing=smoothing, end=end, outliers=outliers, min_variance=min_variance)


@dataclass(frozen=True)
class LabelledCounts:
    """What labelled sequences show, by name. The counts of shards add with `+`."""

    kind: Specification
    columns: Vocabulary | None
    starts: Counter[Any]
    ends: Counter[Any]
    #: By (from, to), and by (state, symbol).
    moves: Counter[tuple[Any, Any]]
    emitted: Counter[tuple[Any, Any]]
    #: Each shard's steps and states, for the models that need several passes.
    steps: tuple[tuple[Batch, Vocabulary, Ints], ...]

    def __add__(self, other: "LabelledCounts") -> "LabelledCounts":
        return LabelledCounts(
            self.kind,
            self.columns or other.columns,
            self.starts + other.starts,
            self.ends + other.ends,
            self.moves + other.moves,
            self.emitted + other.emitted,
            self.steps + other.steps,
        )

    def model(
        self,
        *,
        smoothing: float = SMOOTHING,
        end: bool = False,
        outliers: str = "missing",
        min_variance: float | None = None,
    ) -> HMM:
        """The model that these counts give. The options are those of `fit_supervised`."""
        smoothing, end = read_amount("smoothing", smoothing, may_be_zero=True), flag("end", end)
        keeps_outliers = choice("outliers", outliers, OUTLIER_CHOICES) == "keep"
        chain_names = frozenset({"start", "transitions"})
        options = FitOptions(chain_names, smoothing, read_min_variance(min_variance), 0.0)
        if not self.starts:
            raise YinmaError("seqs holds no observations", "Give at least one labelled step.")
        states = Vocabulary(in_stable_order([*self.starts, *(to for _, to in self.moves)]), "state")
        require_dense(len(states))
        self.kind.check(len(states), end)
        first, last = ([each[name] for name in states] for each in (self.starts, self.ends))
        rows = _table(self.moves, states, states)
        rows = normalize_rows((np.column_stack([rows, last]) if end else rows) + smoothing)
        chain = (
            states,
            Start(normalize_rows(np.array(first, np.float64) + smoothing), states),
            HomogeneousTransitions(rows[:, : len(states)], rows[:, -1] if end else None, states),
        )
        if self.kind.family.is_discrete:
            parts = Parts(*chain, self._symbol_frequencies(states, smoothing), self.columns)
        else:
            parts = _fit_family(self, chain, options, keeps_outliers)
        if not self.kind.has_plain_chain:
            parts = _fit_chain(self, parts, smoothing)
        return model_of(parts, method="counts", steps=self.starts.total() + self.moves.total())

    def _symbol_frequencies(self, states: Vocabulary, smoothing: float) -> Emissions:
        seen: Counter[Any] = Counter()
        for (_, symbol), count in self.emitted.items():
            seen[symbol] += count
        family = self.kind.family.with_names([seen], unseen=True)
        assert family.symbol_names is not None
        return family.from_counts(_table(self.emitted, states, family.symbol_names), smoothing)


def count_labelled(
    seqs: object,
    labels: object,
    kind: Specification,
    *,
    lengths: object = None,
    by: Hashable = None,
) -> LabelledCounts:
    """The first half of `fit_supervised`, which each shard of a large corpus can do alone."""
    label, labels = labelled_column(seqs, labels)
    # Labels of the same shape settle that an (N, T) array is not one sequence of rows.
    is_one_each = getattr(seqs, "shape", None) == getattr(labels, "shape", ())
    batch = kind.read(seqs, lengths, by, 1 if is_one_each else None, label)
    labelling = read_alongside(labels, batch, lengths is not None, "labels")
    states, ids = numbered(labelling.values, labelling.place, "state")
    if UNKNOWN in ids:
        raise YinmaError(
            f"{labelling.place(int(np.argmax(ids == UNKNOWN)))} is missing",
            "Give every step a state, or for partial labels use fit_unsupervised with known=.",
        )
    bounds = np.unique(batch.bounds)
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    moves = _pairs(states, np.delete(ids, lasts), states, np.delete(ids, firsts))
    starts, ends = (Counter(states.pick(ids[steps])) for steps in (firsts, lasts))
    steps = ((batch, states, ids),)
    if not kind.family.is_discrete:
        return LabelledCounts(kind, batch.columns, starts, ends, moves, Counter(), steps)
    symbols, emitted = numbered(batch.values, batch.place, "symbol")
    seen = emitted != UNKNOWN
    pairs = _pairs(states, ids[seen], symbols, emitted[seen])
    kept = () if kind.has_plain_chain else steps
    is_chosen = kind.family.labels or kind.transitions or (by, label) != (None, None)
    columns = batch.columns if is_chosen else None
    return LabelledCounts(kind, columns, starts, ends, moves, pairs, kept)


def _pairs(
    rows: Vocabulary, row_ids: Ints, columns: Vocabulary, column_ids: Ints
) -> Counter[tuple[Any, Any]]:
    width = max(len(columns), 1)
    keys, counts = count_distinct(row_ids * width + column_ids)
    pairs = zip(rows.pick(keys // width), columns.pick(keys % width), strict=True)
    return Counter(dict(zip(pairs, counts.tolist(), strict=True)))


def _table(counts: Counter[tuple[Any, Any]], rows: Vocabulary, columns: Vocabulary) -> Floats:
    what = f"Counts of {len(rows):,} states by {len(columns):,} {columns.kind}s"
    limits.check_table(what, 32 * len(rows) * len(columns), "Use fewer of either.")
    table = np.zeros((len(rows), len(columns)))
    for (row, column), count in counts.items():
        table[rows.index[row], columns.id_of(column, "a value in seqs")] = count
    return table


class _LabelledShard(Shard):
    """Steps whose states are certain, so that the E-step needs no sums over paths."""

    def __init__(self, batch: Batch, ids: Ints) -> None:
        super().__init__(batch)
        self.ids = ids

    def expectations(
        self, hidden: Steps, parts: Parts, slopes: frozenset[str] | None = None
    ) -> Counts:
        """Only those of the emissions."""
        data, emissions = self.encoded(hidden, parts).data, parts.emissions
        size, none = 1 + _CELLS_AT_A_TIME // emissions.n_contexts, np.empty(0)
        total, contexts = Counts(0.0, none, none, none, None), self.ids
        # A history that reaches into another sequence belongs to a step that counts as missing.
        for lag in range(1, emissions.n_earlier_states + 1):
            contexts = contexts * emissions.n_states + np.roll(self.ids, lag)
        for begin in range(0, len(data), size):
            block, ids = data[begin : begin + size], contexts[begin : begin + size]
            score = float(log_density_table(emissions, block)[np.arange(len(ids)), ids].sum())
            statistics = sufficient_statistics(emissions, block, one_hot(ids, emissions.n_contexts))
            total += Counts(score, none, none, none, statistics)
        return total


def _fit_chain(counts: LabelledCounts, plain: Parts, smoothing: float) -> Parts:
    """The start, transitions and durations that counting alone does not give, by their maximum."""
    shards = []
    for batch, own, ids in counts.steps:
        known = Batch(own.pick(ids), batch.offsets, argument="labels")
        shards.append(Shard(batch, known))
    data, parts = Dataset(LocalShards(shards)), counts.kind.applied(plain)
    options = FitOptions(frozenset({"emissions"}), smoothing)
    data.check_covariates(parts, options.frozen)
    run = EMRun(data, parts, options)
    return run.converge(_MAX_ITER, _TOL).parts


def _fit_family(
    counts: LabelledCounts,
    chain: tuple[Vocabulary, Start, HomogeneousTransitions],
    options: FitOptions,
    keeps_outliers: bool,
) -> Parts:
    """The M-step with certain weights, repeated for families that hide more, such as mixtures."""
    states = chain[0]
    shards = [
        _LabelledShard(batch, states.ids_of(own.names, "a label")[ids])
        for batch, own, ids in counts.steps
    ]
    data, ids = Dataset(LocalShards(shards)), np.concatenate([shard.ids for shard in shards])
    family = counts.kind.family.with_names(
        data.names(counts.kind.family)[0], bool(options.smoothing)
    )
    screening = screen(data, family, len(states))
    if screening is not None and not keeps_outliers:
        far = screening.steps[screening.lone | screening.doubtful]
        # Far steps that make up much of their state are what that state emits.
        n_far, sizes = (np.bincount(each, minlength=len(states)) for each in (ids[far], ids))
        data = data.hiding(far[(n_far < sizes / 4)[ids[far]]])

    groups = [own[:: 1 + len(own) // _STEPS_TO_GUESS_A_STATE] for _, own in steps_by_state(ids)]
    chosen = np.sort(np.concatenate(groups))
    sample = data.sample(family, chosen).data
    require_observations(family, sample)
    guess = family.guess(sample, one_hot(ids[chosen], len(states)), np.random.default_rng(0))
    emissions = in_order_of(states, as_emissions(guess))
    if screening is not None:
        emissions = emissions.prepared(screening.resolution, options)
    parts = Parts(*chain, emissions, data.columns)
    data.check_covariates(parts, frozenset())
    # The first update is always taken, even from a family whose `updated` is no maximum.
    run = EMRun(data, parts.updated(data.expectations(parts), options), options)
    run.run(_MAX_ITER, _TOL)

    if positions := data.hidden_positions():
        warnings.warn(outlier_warning(positions), RuntimeWarning, stacklevel=4)
    if slight := states.pick(np.flatnonzero(run.steps_at_floor < FEWEST)):
        warnings.warn(
            f"States whose variance is the floor, not their own: {short_repr(slight)}. They have "
            "only a few equal or collinear values. Give them more steps, or give min_variance.",
            RuntimeWarning,
            stacklevel=4,
        )
    return run.parts
