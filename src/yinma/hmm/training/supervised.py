"""Learning from sequences whose states are given: counting."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints
from yinma.checks import flag, short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.kmeans import one_hot
from yinma.hmm.base.multinomial import read_smoothing
from yinma.hmm.emissions.base import Emissions, Family, FitOptions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.inputs.observations import Batch, names_in, one_column, read_alongside, read_batch
from yinma.hmm.inputs.vocabulary import UNKNOWN, Vocabulary, in_stable_order
from yinma.hmm.model import HMM
from yinma.hmm.parameters import require_dense
from yinma.hmm.training.subsample import (
    DataSummary,
    InitSample,
    nothing_observed,
    parts_of,
    read_family,
    width_for,
)
from yinma.hmm.transitions.sampling import steps_by_state

SMOOTHING = 0.1
_STEPS_TO_GUESS_A_STATE = 2000
_CELLS_AT_A_TIME = 2**18
_MOST_ROUNDS = 500
_ENOUGH_GAIN_A_STEP = 1e-8


def fit_supervised(
    seqs: Any,
    labels: Any,
    *,
    family: Any = None,
    lengths: Any = None,
    smoothing: float = SMOOTHING,
    end: bool = False,
) -> HMM:
    """A model by counting, from sequences and their states. `labels` is laid out like `seqs`.

    `family` is `Categorical` unless you give another, such as `Gaussian`. `smoothing` is a
    pseudo-count that leaves a little probability for moves and symbols never seen; 0 gives plain
    relative frequencies. `end` counts end probabilities too. States and symbols come out sorted.
    """
    counts = count_labelled(seqs, labels, family=family, lengths=lengths)
    return counts.model(smoothing=smoothing, end=end)


@dataclass(frozen=True)
class LabelledCounts:
    """What labelled sequences show, by name. The counts of shards add with `+`."""

    family: Family
    starts: Counter[Any]
    ends: Counter[Any]
    #: By (from, to), and by (state, symbol).
    moves: Counter[tuple[Any, Any]]
    emitted: Counter[tuple[Any, Any]]
    #: Other families may need several passes, so they keep each shard's steps and states.
    steps: tuple[tuple[Batch, Vocabulary, Ints], ...]

    def __add__(self, other: "LabelledCounts") -> "LabelledCounts":
        return LabelledCounts(
            self.family,
            self.starts + other.starts,
            self.ends + other.ends,
            self.moves + other.moves,
            self.emitted + other.emitted,
            self.steps + other.steps,
        )

    def model(self, *, smoothing: float = SMOOTHING, end: bool = False) -> HMM:
        """The model that these counts give. The options are those of `fit_supervised`."""
        smoothing, end = read_smoothing(smoothing), flag("end", end)
        if not self.starts:
            raise YinmaError("seqs holds no observations. Give at least one labelled step.")
        states = Vocabulary(in_stable_order([*self.starts, *(to for _, to in self.moves)]), "state")
        require_dense(len(states))
        start, stop = ([each[name] for name in states.names] for each in (self.starts, self.ends))
        rows = _table(self.moves, states, states)
        rows = _frequencies((np.column_stack([rows, stop]) if end else rows) + smoothing)
        if self.family.kind is Categorical:
            emissions: Emissions = self._symbol_frequencies(states, smoothing)
        else:
            emissions = _fit_family(self.family, self.steps, states, smoothing)
        return HMM(
            _frequencies(np.array([start], np.float64) + smoothing)[0],
            rows[:, : len(states)],
            emissions,
            end=rows[:, -1] if end else None,
            states=states,
            columns=self.steps[0][0].columns if self.steps else None,
            metadata={"method": "counts", "steps": self.starts.total() + self.moves.total()},
        )

    def _symbol_frequencies(self, states: Vocabulary, smoothing: float) -> Categorical:
        listed = self.family.options.get("symbols")
        seen = in_stable_order(symbol for _, symbol in self.emitted)
        if not seen:
            raise nothing_observed()
        symbols = Vocabulary.of(seen if listed is None else listed, "symbol")
        counts = _table(self.emitted, states, symbols)
        if not smoothing:
            return Categorical(_frequencies(counts), symbols=symbols)
        # A state that emitted many symbols just once is the likelier to emit a new one.
        novelty = smoothing * (1 + counts[:, counts.sum(axis=0) == 1].sum(axis=1, keepdims=True))
        shares = _frequencies(np.hstack([counts + novelty / len(symbols), novelty]))
        if not flag("unseen", self.family.options.get("unseen", True)):
            return Categorical(_frequencies(shares[:, :-1]), symbols=symbols)
        return Categorical(shares[:, :-1], symbols=symbols, unseen=shares[:, -1])


def count_labelled(
    seqs: Any, labels: Any, *, family: Any = None, lengths: Any = None
) -> LabelledCounts:
    """The first half of `fit_supervised`, which each shard of a large corpus can do alone."""
    family = read_family(family)
    # Labels of the same shape settle that an (N, T) array is not one sequence of rows.
    is_one_each = getattr(seqs, "shape", None) == getattr(labels, "shape", ())
    batch = read_batch(seqs, lengths, 1 if is_one_each else width_for(family))
    labelling = read_alongside(labels, batch, lengths is not None, "labels")
    states, ids = _numbered(labelling, "state")
    for step in np.flatnonzero(ids == UNKNOWN)[:1]:
        raise YinmaError(
            f"{labelling.place(int(step))} is missing. Give every step a state, or for partly "
            "labelled data use fit_unsupervised with known=."
        )
    bounds = np.unique(batch.offsets)
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    moves = _pairs(states, np.delete(ids, lasts), states, np.delete(ids, firsts))
    starts, ends = (Counter(states.pick(ids[steps])) for steps in (firsts, lasts))
    if family.kind is not Categorical:
        steps = ((batch, states, ids),) if len(ids) else ()
        return LabelledCounts(family, starts, ends, moves, Counter(), steps)
    symbols, emitted = _numbered(batch, "symbol")
    seen = emitted != UNKNOWN
    return LabelledCounts(
        family, starts, ends, moves, _pairs(states, ids[seen], symbols, emitted[seen]), ()
    )


def _numbered(batch: Batch, kind: str) -> tuple[Vocabulary, Ints]:
    names = names_in(batch.values, batch.place, kind)
    return names, names.look_up(one_column(batch.values, batch.place))


def _pairs(
    rows: Vocabulary, row_ids: Ints, columns: Vocabulary, column_ids: Ints
) -> Counter[tuple[Any, Any]]:
    width = max(len(columns), 1)
    keys, counts = np.unique(row_ids * width + column_ids, return_counts=True)
    pairs = zip(rows.pick(keys // width), columns.pick(keys % width), strict=True)
    return Counter(dict(zip(pairs, counts.tolist(), strict=True)))


def _table(counts: Counter[tuple[Any, Any]], rows: Vocabulary, columns: Vocabulary) -> Floats:
    what = f"Counts of {len(rows):,} states by {len(columns):,} {columns.kind}s"
    limits.check_table(what, 32 * len(rows) * len(columns), "Use fewer of either.")
    table = np.zeros((len(rows), len(columns)))
    for (row, column), count in counts.items():
        table[rows.index[row], columns.id_of(column, "a value in seqs")] = count
    return table


def _frequencies(counts: Floats) -> Floats:
    """Rows that sum to 1. One without any count, of which nothing is known, is uniform."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, 1.0)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _fit_family(
    family: Family,
    shards: tuple[tuple[Batch, Vocabulary, Ints], ...],
    states: Vocabulary,
    smoothing: float,
) -> Emissions:
    """The M-step with certain weights, repeated for families that hide more, such as mixtures."""
    if smoothing and family.kind is Independent:
        family = Independent.family(*map(_with_unseen, parts_of(family)))
    labelled = [(batch, states.ids_of(own.names, "a label")[ids]) for batch, own, ids in shards]
    emissions = _guess(family, labelled, len(states))
    size = 1 + _CELLS_AT_A_TIME // len(states)
    blocks: list[tuple[Array, Ints]] = []
    for batch, ids in labelled:
        data = emissions.encode(batch.values, batch.place)
        blocks += [(data[at : at + size], ids[at : at + size]) for at in range(0, len(ids), size)]
    rules, before = FitOptions(smoothing=smoothing), -np.inf
    for _ in range(_MOST_ROUNDS):
        parts = (emissions.collect(data, one_hot(ids, len(states))) for data, ids in blocks)
        first = next(parts)
        statistics = sum(parts, first)
        collapsed = emissions.collapsed(statistics, rules)
        emissions = emissions.updated(statistics, rules)
        after = emissions.log_prior(rules) + sum(
            float(emissions.table(data)[np.arange(len(ids)), ids].sum()) for data, ids in blocks
        )
        if not after > before + _ENOUGH_GAIN_A_STEP * sum(len(ids) for _, ids in blocks):
            break
        before = after
    if collapsed.any():
        warnings.warn(
            "States whose variance is the floor, not their own: "
            f"{short_repr(states.pick(np.flatnonzero(collapsed)))}. Their values are repeated, "
            "collinear or far closer together than the other data. Give them more steps, mark "
            "wild values as missing, or take logarithms.",
            RuntimeWarning,
            stacklevel=4,
        )
    return emissions


def _with_unseen(family: Family) -> Family:
    is_named = family.kind is Categorical
    return Family(family.kind, {"unseen": True, **family.options}) if is_named else family


def _guess(family: Family, labelled: list[tuple[Batch, Ints]], n_states: int) -> Emissions:
    surveys, owners = [], []
    for batch, ids in labelled:
        groups = (steps for _, steps in steps_by_state(ids))
        chosen = np.concatenate([own[:: 1 + len(own) // _STEPS_TO_GUESS_A_STATE] for own in groups])
        surveys.append(DataSummary.of(batch, family, chosen))
        owners.append(ids[chosen])
    weights = one_hot(np.concatenate(owners), n_states)
    sample = InitSample(sum(surveys[1:], surveys[0]), family, np.arange(len(weights)))
    return sample.guess(weights, np.random.default_rng(0))
