"""A perceptron's weights, compiled into the tables that tag."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from yinma.arrays import Array, Floats, Ints, aligned_array
from yinma.errors import YinmaError
from yinma.io.model_file import Saved
from yinma.labeling.pool import Pool
from yinma.lattice import Chain
from yinma.limits import check_table
from yinma.tagger.backend import TaggerBackend
from yinma.tagger.corpus import Tagged
from yinma.tagger.perceptron.fast_path import FastPathBuffers, lists_kernel, new_buffers
from yinma.tagger.perceptron.features import (
    FEATURES_VERSION,
    PAIRED,
    WINDOW,
    character_table,
    features_of,
)
from yinma.tagger.perceptron.predict import LANES, TaggerTables, spans_kernel, sum_known_words
from yinma.tagger.perceptron.tag_dictionary import TagDictionary
from yinma.tagger.tokenization import Tokenizer
from yinma.tagger.user_tags import ForcedTags
from yinma.text.codepoints import Spans
from yinma.text.lookup.hash_table import hash_table, string_keys

# Rarer words are summed when they are met, with the same result.
_MOST_SUMMED_WORDS = 50_000


class WeightTable(NamedTuple):
    keys: Array  # (n,) uint64 features
    weights: Array  # (n, WINDOW, K) int8


class Parameters(NamedTuple):
    """What training yields, and a file holds."""

    dictionary: TagDictionary
    word_features: WeightTable
    pair_features: WeightTable
    transitions: Array  # (K + 1, K + 1) int32: from, to; tag K is the edge of a sentence
    features_version: int = FEATURES_VERSION


class PerceptronModel(TaggerBackend):
    """`vocabulary` has the commonest word first."""

    def __init__(self, tags: Sequence[str], vocabulary: list[str], parameters: Parameters) -> None:
        super().__init__(tags, vocabulary)
        self.chain = Chain.bordered(parameters.transitions.astype(float))
        self.states, self.tag_of_state = self.tags, np.arange(len(tags))
        self._use(_compile(parameters, vocabulary[:_MOST_SUMMED_WORDS], self.chain, self.forced))
        # The weights are most of a model's memory, so keep only the tables' copy.
        self.parameters = parameters._replace(
            word_features=_viewing(parameters.word_features, self._tables.feature_rows),
            pair_features=_viewing(parameters.pair_features, self._tables.pair_rows),
        )

    def _use(self, tables: TaggerTables) -> None:
        self._tables = tables
        self._buffers = Pool(partial(new_buffers, tables, len(self.tags), self.interned))
        vars(self).pop("_fast_path", None)  # a copy must not use the original's tables

    @classmethod
    def from_saved(cls, saved: Saved, tags: list[str], vocabulary: list[str]) -> Self:
        def table(name: str) -> WeightTable:
            keys = saved.array(f"{name}_keys", np.uint64, 1)
            shape = len(keys), WINDOW, len(tags)
            return WeightTable(keys, saved.array(f"{name}_weights", np.int8, shape))

        keys = saved.array("note_keys", np.uint64, 1)
        dictionary = TagDictionary(keys, saved.array("note_values", np.uint32, keys.shape))
        transitions = np.zeros((len(tags) + 1, len(tags) + 1), np.int32)
        for name, part in _transition_parts(transitions).items():
            part[...] = saved.array(name, np.int32, part.shape)
        version = 1 if saved.version == 1 else int(saved.array("features", np.uint8, (1,))[0])
        if not 1 <= version <= FEATURES_VERSION:
            raise saved.damaged(f"it has features of version {version}")
        parameters = Parameters(dictionary, table("trait"), table("pair"), transitions, version)
        return cls(tags, vocabulary, parameters)

    def arrays(self) -> dict[str, Array]:
        dictionary, words, pairs, transitions, version = self.parameters
        return {
            "note_keys": dictionary.keys,
            "note_values": dictionary.values,
            "trait_keys": words.keys,
            "trait_weights": words.weights,
            "pair_keys": pairs.keys,
            "pair_weights": pairs.weights,
            "features": np.array([version], np.uint8),
            **_transition_parts(transitions),
        }

    def current_parameters(self) -> Parameters:
        """The parameters, if training can go on from them."""
        if self.parameters.features_version != FEATURES_VERSION:
            raise YinmaError(
                "initial was trained by yinma 0.1, whose features were different",
                "Train it again, on its corpus and the new sentences together.",
            )
        return self.parameters

    def with_forced_tags(self, forced: ForcedTags) -> Self:
        other = super().with_forced_tags(forced)
        other._use(TaggerTables(**vars(self._tables) | {"forced": forced}))
        return other

    @cached_property
    def _fast_path(self) -> tuple[Any, FastPathBuffers]:
        """The kernel, compiled on first use, and the buffers of all calls that keep the GIL."""
        return lists_kernel(self.chain.width), self._buffers.borrow()

    def tag_text(self, text: str, tokenizer: Tokenizer) -> Tagged:
        tag, buffers = self._fast_path
        spans = tokenizer._packed_spans(text)
        tagged: list[Tagged] | None = (
            None if spans is None else tag(text, spans, buffers.address, 0)
        )
        return super().tag_text(text, tokenizer) if tagged is None else tagged[0]

    def tag_lists(self, given: list[Any], first: int | None, release_gil: bool) -> list[Tagged]:
        tag, buffers = self._fast_path
        buffers = self._buffers.borrow() if release_gil else buffers
        tagged: list[Tagged] | None = tag(given, None, buffers.address, release_gil)
        if release_gil:
            self._buffers.give_back(buffers)
        return super().tag_lists(given, first, release_gil) if tagged is None else tagged

    def decode(self, codes: Array, spans: Spans) -> Ints:
        buffers = self._buffers.borrow()
        tags = self._decode(buffers, codes, spans)
        self._buffers.give_back(buffers)
        return tags

    def scores(self, codes: Array, spans: Spans) -> Floats:
        buffers, scores = self._buffers.borrow(), np.empty((len(spans.starts), len(self.tags)))
        for first, stop in pairwise(spans.offsets.tolist()):
            words, bounds = slice(first, stop), np.array([0, stop - first])
            self._decode(buffers, codes, Spans(spans.starts[words], spans.ends[words], bounds))
            scores[words] = buffers.scratch.table[: stop - first]
        self._buffers.give_back(buffers)
        return scores

    def _decode(self, buffers: FastPathBuffers, codes: Array, spans: Spans) -> Ints:
        tags = np.empty(len(spans.starts), np.int64)
        tag = spans_kernel(self.chain.width)
        tag(self._tables.address, buffers.scratch.address, codes, *spans, tags)
        return tags


def _transition_parts(bordered: Array) -> dict[str, Array]:
    return {"start": bordered[-1, :-1], "transitions": bordered[:-1, :-1], "end": bordered[:-1, -1]}


def _viewing(table: WeightTable, rows: Array) -> WeightTable:
    _, window, n_tags = shape = table.weights.shape
    return WeightTable(table.keys, rows[1:, : window * n_tags].reshape(shape))


def _compile(
    parameters: Parameters, words: list[str], chain: Chain, forced: ForcedTags
) -> TaggerTables:
    dictionary, word_features, pair_features, _, version = parameters
    n_scores = WINDOW * chain.n_states
    row_length = n_scores + -n_scores % LANES
    n_rows = len(word_features.keys) + len(pair_features.keys) + 2 * len(words)
    check_table("The tagger's tables", n_rows * row_length, "Use fewer tags or less text.")

    def rows(weights: Array) -> Array:
        padded = aligned_array((1 + len(weights), row_length), np.int8)
        padded[1:, :n_scores] = weights.reshape(len(weights), n_scores)
        return padded

    tables = TaggerTables(
        characters=character_table(version),
        dictionary=hash_table(*dictionary),
        features=hash_table(word_features.keys),
        feature_rows=rows(word_features.weights),
        words=hash_table(string_keys(words)),
        word_rows=aligned_array((1 + len(words), row_length), np.int16),
        word_keys=np.zeros((1 + len(words), len(PAIRED)), np.uint64),
        pairs=hash_table(pair_features.keys),
        pair_rows=rows(pair_features.weights),
        forced=forced,
        log_start=chain.log_start,
        panels=chain.panels,
        log_end=chain.log_end,
    )
    sum_known_words(tables.address, features_of(["", *words], tables.dictionary, version))
    return tables
