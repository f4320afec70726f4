"""Training data in one process's memory. A cluster holds one shard on each of its workers."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from yinma import lattice
from yinma.arrays import Array, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.inputs.constraints import StateConstraints
from yinma.hmm.inputs.observations import read_alongside, read_batch
from yinma.hmm.model import HMM
from yinma.hmm.training.subsample import DataSummary, read_family, subsample_steps, width_for
from yinma.threads import thread_count


class TrainingData(Protocol):
    """What Baum-Welch asks of its data. Each answer is the sum of the shards' answers."""

    @property
    def n_steps(self) -> int: ...
    def survey(self) -> DataSummary: ...
    def expectations(self, model: HMM) -> lattice.Expectations: ...
    def log_likelihood(self, model: HMM) -> float: ...


class Shard:
    """Sequences to train on. The arguments are those of `fit_unsupervised`."""

    def __init__(
        self,
        seqs: Any,
        *,
        family: Any = None,
        initial: HMM | None = None,
        lengths: Any = None,
        known: Any = None,
        threads: int | None = None,
    ) -> None:
        self._family = read_family(family)
        if initial is None:
            self._batch = read_batch(seqs, lengths, width_for(self._family))
        else:
            require_model(initial)
            self._batch = read_batch(
                seqs, lengths, initial.emissions.n_columns, initial.column_names
            )
        self._is_borrowed = lengths is not None or not isinstance(seqs, list | tuple)
        self._known = None
        if known is not None:
            self._known = read_alongside(known, self._batch, lengths is not None, "known")
        self._threads = None if threads is None else thread_count(threads)
        self._encoded: tuple[Any, Array, StateConstraints | None] | None = None
        self.n_steps = len(self._batch.values)

    def survey(self) -> DataSummary:
        """What a fit from scratch makes its guesses from."""
        return DataSummary.of(self._batch, self._family, subsample_steps(self.n_steps), self._known)

    def expectations(self, model: HMM) -> lattice.Expectations:
        """The E-step."""
        data, known = self._encode(model)
        return lattice.expectations(
            model.markov.chain,
            _scores(model, data, known),
            self._batch.offsets,
            lambda begin, end, weights: model.emissions.collect(data[begin:end], weights),
            threads=self._threads,
        )

    def log_likelihood(self, model: HMM) -> float:
        """Of all sequences, jointly with the known states."""
        return _log_likelihood(model, *self._encode(model), self._batch.offsets, self._threads)

    def deferred_log_likelihood(self, model: HMM) -> Callable[[], float]:
        """`log_likelihood` for later, when the caller may have changed their array."""
        data, known = self._encode(model)
        if self._is_borrowed:
            symbols = model.emissions.symbol_names
            data = data.astype(np.min_scalar_type(len(symbols) + 1) if symbols else data.dtype)
        return partial(_log_likelihood, model, data, known, self._batch.offsets, self._threads)

    def _encode(self, model: HMM) -> tuple[Array, StateConstraints | None]:
        """The data as the model takes them. They serve again while its names stay the same."""
        key = _encoding_of(model.emissions), model.markov.states.names
        encoded = self._encoded
        if encoded is None or encoded[0] != key:
            data, known = model.emissions.encode(self._batch.values, self._batch.place), None
            if self._known is not None:
                known = StateConstraints.read(
                    self._known.values, model.markov.states, self._known.place
                )
            encoded = self._encoded = key, data, known
        return encoded[1:]


def require_model(initial: object) -> None:
    if not isinstance(initial, HMM):
        raise YinmaError(f"initial is {short_repr(initial)}. Give an HMM.")


def _encoding_of(emissions: Emissions) -> Any:
    if isinstance(emissions, Independent):
        return [_encoding_of(part) for part in emissions.parts]
    symbols = emissions.symbol_names.names if emissions.symbol_names else None
    has_unseen = getattr(emissions, "unseen", None) is not None
    return type(emissions), emissions.n_columns, symbols, has_unseen


def _scores(model: HMM, data: Array, known: StateConstraints | None) -> lattice.Scores:
    emissions: Emissions = model.emissions
    return emissions.scores(data) if known is None else known.constrain(emissions.table, data)


def _log_likelihood(
    model: HMM, data: Array, known: StateConstraints | None, offsets: Ints, threads: int | None
) -> float:
    scores = _scores(model, data, known)
    return float(
        lattice.log_likelihoods(model.markov.chain, scores, offsets, threads=threads).sum()
    )
