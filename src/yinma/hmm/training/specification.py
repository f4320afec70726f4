"""The kind of model that a trainer is asked for, and the reading of the data that it needs."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Self

import numpy as np

from yinma.arrays import Floats
from yinma.checks import choice, short_repr
from yinma.errors import YinmaError
from yinma.hmm.base.kmeans import one_hot
from yinma.hmm.base.multinomial import normalize_rows
from yinma.hmm.base.options import LEAST_ESTIMATE
from yinma.hmm.emissions.base import Emissions, Family
from yinma.hmm.emissions.independent import read_family
from yinma.hmm.inputs.covariates import with_covariates
from yinma.hmm.inputs.observations import Batch, first_labels, read_batch
from yinma.hmm.inputs.values import column_labels
from yinma.hmm.inputs.vocabulary import Vocabulary
from yinma.hmm.parts import Parts
from yinma.hmm.transitions.base import Transitions
from yinma.hmm.transitions.durations import FAMILIES_OF_STAYS, DurationFamily
from yinma.hmm.transitions.homogeneous import HomogeneousTransitions
from yinma.hmm.transitions.logistic import LogisticOn, read_transitions
from yinma.hmm.transitions.start import START_CHOICES, StationaryStart

_QUANTILES = (np.arange(50) + 0.5) / 50
_LONGEST_GUESS = 500


class Specification(NamedTuple):
    """The trainers' `family`, `transitions`, `start` and `durations`, checked."""

    family: Family
    transitions: LogisticOn | None = None
    is_stationary: bool = False
    durations: type[Emissions] | None = None

    @classmethod
    def of(
        cls,
        family: object,
        transitions: object = None,
        start: object = None,
        durations: Any = None,
    ) -> Self:
        is_family = isinstance(durations, type) and issubclass(durations, Emissions)
        if durations is not None and not (is_family and durations.family_name in FAMILIES_OF_STAYS):
            raise YinmaError(
                f"durations is {short_repr(durations)}",
                "Give yinma.NegativeBinomial or yinma.Poisson. To fit a table, put one in an "
                "initial model.",
            )
        is_stationary = start is not None and choice("start", start, START_CHOICES) == "stationary"
        return cls(read_family(family), read_transitions(transitions), is_stationary, durations)

    @property
    def has_plain_chain(self) -> bool:
        """Whether the states follow one matrix from a free start."""
        return not (self.transitions or self.is_stationary or self.durations)

    def check(self, n_states: int, end: bool) -> None:
        """Refuse the combinations that mean nothing."""
        if end and not self.has_plain_chain:
            raise YinmaError(
                "end is True, but a model with a stationary start, logistic transitions or "
                "durations has no end probabilities",
                "Leave out one or the other.",
            )
        least = 1 + bool(self.transitions) + bool(self.durations)
        if n_states < least:
            asked = [name for name in ("transitions", "durations") if getattr(self, name)]
            raise YinmaError(
                f"there are {n_states} states, which leaves no choice of the next one",
                f"Use at least {least}, or leave out {' or '.join(asked)}.",
            )

    def read(
        self,
        seqs: object,
        lengths: object,
        by: Hashable,
        n_columns: int | None = None,
        ignored: Hashable = None,
    ) -> Batch:
        """The observations, with their covariates set aside.

        Unless the family names its columns, it gets all that are not covariates or `ignored`.
        """
        family, moving = self.family, self.transitions.labels if self.transitions else ()
        covariates = tuple(dict.fromkeys([*family.covariate_names, *moving]))
        observed, given = list(family.labels), None
        if observed or covariates or ignored is not None:
            given = first_labels(seqs)
            observed = observed or [
                label for label in given or () if label not in (by, ignored, *covariates)
            ]
        if observed and family.n_columns not in (None, len(observed)):
            raise YinmaError(
                f"seqs has the columns {short_repr(observed)}, but family takes {family.n_columns}",
                "Name the ones to model, as family={label: family}.",
            )
        columns = with_covariates(Vocabulary(observed, "column") if observed else None, covariates)
        if columns is None:
            return read_batch(seqs, lengths, n_columns or family.n_columns, by=by)
        is_numbered = all(isinstance(label, int) for label in columns)
        if given is None and by is None and is_numbered and not columns.are_numbered:
            raise YinmaError(
                f"the columns {short_repr(columns.names)} are asked for, but those of seqs have no "
                "labels",
                "Give a table with labels; or just the observed columns and then the covariates.",
            )
        batch = read_batch(seqs, lengths, len(columns), columns, by=by)
        return batch.with_covariates(len(observed), covariates)

    def applied(self, plain: Parts) -> Parts:
        """The model of this kind that is most like one with a plain chain."""
        if self.has_plain_chain:
            return plain
        transitions: Transitions = plain.transitions
        matrix, durations = transitions.corner(len(plain.states)), None
        if self.durations is not None:
            durations = _like_geometric(self.durations, matrix.diagonal())
            matrix = normalize_rows((matrix + LEAST_ESTIMATE) * (1 - np.eye(len(matrix))))
            transitions = HomogeneousTransitions(matrix, None, plain.states)
        if self.transitions is not None:
            transitions = self.transitions.like(matrix)
        start = StationaryStart(transitions) if self.is_stationary else plain.start
        return Parts(plain.states, start, transitions, plain.emissions, plain.columns, durations)


def _like_geometric(kind: type[Emissions], stays: Floats) -> DurationFamily:
    """The family's guess at the stays of a Markov chain with these (K,) chances of staying."""
    chances = stays.clip(0.2, 1 - 1 / _LONGEST_GUESS)
    counts = np.floor(np.log(_QUANTILES) / np.log(chances)[:, None]).reshape(-1, 1)
    weights = one_hot(np.arange(len(stays)).repeat(len(_QUANTILES)), len(stays))
    return DurationFamily(kind.guess(counts, weights, np.random.default_rng(0)))


def labelled_column(seqs: Any, entries: object) -> tuple[Hashable, object]:
    """If `entries` is the label of a column of `seqs`: that label, and the column. Else None."""
    tables = seqs if isinstance(seqs, list | tuple) else [seqs]
    if not isinstance(entries, str) or not all(entries in (column_labels(t) or ()) for t in tables):
        return None, entries
    return entries, [table[entries] for table in seqs] if tables is seqs else seqs[entries]
