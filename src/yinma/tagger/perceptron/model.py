"""A perceptron's weights, compiled into the tables that tag."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from yinma.arrays import Array, Ints, aligned_array
from yinma.io.model_file import Saved
from yinma.lattice import Chain, Computed
from yinma.limits import check_table
from yinma.tagger.backend import Lattice
from yinma.tagger.corpus import Tagged
from yinma.tagger.perceptron.fast_path import Batch, lists_kernel, new_batch
from yinma.tagger.perceptron.features import PAIRED, WINDOW, describe_all
from yinma.tagger.perceptron.predict import (
    LANES,
    Tables,
    new_scratch,
    spans_kernel,
    sum_known_words,
)
from yinma.text.codepoints import Spans, encode
from yinma.text.lookup.hash_table import exact_keys, key_table
from yinma.text.shapes import character_table, folded_keys


class Parameters(NamedTuple):
    """What training yields, and a file holds."""

    note_keys: Array
    note_values: Array
    trait_keys: Array
    trait_weights: Array  # (n_traits, WINDOW, K)
    pair_keys: Array
    pair_weights: Array  # (n_pairs, WINDOW, K)
    start: Array
    transitions: Array
    end: Array

    @classmethod
    def from_saved(cls, saved: Saved, n_tags: int) -> Self:
        def part(name: str, dtype: type, *shape: int) -> Array:
            array = saved.array(name, dtype, len(shape))
            if array.shape != shape:
                raise saved.damaged(f"{name!r} has the shape {array.shape}, not {shape}")
            return array

        notes, traits, pairs = (
            saved.array(f"{name}_keys", np.uint64, 1) for name in ("note", "trait", "pair")
        )
        return cls(
            notes,
            part("note_values", np.uint32, len(notes)),
            traits,
            part("trait_weights", np.int8, len(traits), WINDOW, n_tags),
            pairs,
            part("pair_weights", np.int8, len(pairs), WINDOW, n_tags),
            part("start", np.int32, n_tags),
            part("transitions", np.int32, n_tags, n_tags),
            part("end", np.int32, n_tags),
        )


class LearnedModel:
    """See `Model`."""

    def __init__(self, tags: Sequence[str], vocabulary: list[str], parameters: Parameters) -> None:
        self.tags = self._labels = tuple(tags)
        self.vocabulary = vocabulary
        self._parameters = parameters
        self._chain = Chain.dense(*(part.astype(float) for part in parameters[-3:]))
        self._tables = _compile(parameters, vocabulary, self._chain)
        # Popping and appending are atomic, so each call has a batch to itself without a lock.
        self._idle: list[Batch] = []
        self._tag_lists: Any = None

    def arrays(self) -> dict[str, Array]:
        return self._parameters._asdict()

    def pinned(self, labels: Sequence[str], pins: Mapping[str, int]) -> Self:
        table = key_table(folded_keys(pins), [1 + label for label in pins.values()])
        other = copy(self)
        other._tables = Tables(**{**vars(self._tables), "pinned": table})
        other._labels, other._idle = tuple(labels), []
        return other

    def tag_lists(self, sentences: list[Any], release_gil: bool) -> list[Tagged] | None:
        if self._tag_lists is None:
            self._tag_lists = lists_kernel(self._chain.width)
        batch = self._borrow()
        tagged: list[Tagged] | None = self._tag_lists(sentences, batch.address, release_gil)
        self._idle.append(batch)
        return tagged

    def tag_spans(self, codes: Array, spans: Spans) -> Ints:
        batch = self._borrow()
        tags = self._run(batch, codes, spans)
        self._idle.append(batch)
        return tags

    def lattice(self, words: list[str]) -> Lattice:
        codes, bounds = encode(words)
        batch = self._borrow()
        self._run(batch, codes, Spans(bounds[:-1], bounds[1:], np.array([0, len(words)])))
        scores = Computed.of(batch.scratch.table[: len(words)].copy())
        self._idle.append(batch)
        return Lattice(self._chain, scores, self.tags, np.arange(len(self.tags)))

    def _run(self, batch: Batch, codes: Array, spans: Spans) -> Ints:
        tags = np.empty(len(spans.starts), np.int64)
        tag = spans_kernel(self._chain.width)
        tag(self._tables.address, batch.scratch.address, codes, *spans, tags)
        return tags

    def _borrow(self) -> Batch:
        try:
            return self._idle.pop()
        except IndexError:
            return new_batch(self._tables, new_scratch(self._tables, len(self.tags)), self._labels)


def _compile(parameters: Parameters, vocabulary: list[str], chain: Chain) -> Tables:
    n_scores = WINDOW * chain.n_states
    row_length = n_scores + -n_scores % LANES
    n_rows = len(parameters.trait_keys) + len(parameters.pair_keys) + 2 * len(vocabulary)
    check_table("The tagger's tables", n_rows * row_length, "Use fewer tags or less text.")

    def rows(weights: Array) -> Array:
        padded = aligned_array((1 + len(weights), row_length), np.int8)
        padded[1:, :n_scores] = weights.reshape(len(weights), n_scores)
        return padded

    codes, bounds = encode(["", *vocabulary])
    tables = Tables(
        characters=character_table(),
        notes=key_table(parameters.note_keys, parameters.note_values),
        traits=key_table(parameters.trait_keys),
        trait_rows=rows(parameters.trait_weights),
        words=key_table(exact_keys(codes, bounds[1:])),
        word_rows=aligned_array((1 + len(vocabulary), row_length), np.int16),
        word_keys=np.zeros((1 + len(vocabulary), len(PAIRED)), np.uint64),
        pairs=key_table(parameters.pair_keys),
        pair_rows=rows(parameters.pair_weights),
        pinned=np.zeros(1, np.uint64),
        log_start=chain.log_start,
        panels=chain.panels,
        log_end=chain.log_end,
    )
    sum_known_words(tables.address, describe_all(tables.notes, codes, bounds))
    return tables
