"""The averaged structured perceptron, with a margin and feature dropout."""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array
from yinma.checks import whole_number
from yinma.errors import YinmaError
from yinma.lattice import Chain
from yinma.limits import check_table
from yinma.perceptron.updates import N_TOSSES, Learner, Scratch, learning_kernel
from yinma.progress import progress

_WORK_PER_CHUNK = 50_000_000  # additions between two chances for Ctrl-C


class Examples(NamedTuple):
    """Labelled sequences, end to end: T steps in all, each with the same number of slots."""

    features: Array  # (T, slots) ids below `n_features`; 0 is an empty slot
    gold: Array  # (T,) the right states
    offsets: Ints  # (N + 1,) the bounds of the sequences
    n_features: int
    n_states: int


class Forbidden(NamedTuple):
    """Masks of what no path may do."""

    start: Array  # (K,)
    transitions: Array  # (K, K): from, to
    end: Array  # (K,)


class Weights(NamedTuple):
    """A path's score is the sum of its features' rows and its start, transitions and end."""

    features: Array  # (n_features, K) float32; each row sums to 0
    start: Floats
    transitions: Floats
    end: Floats

    def chain(self, scale: float = 1.0) -> Chain:
        """The chain to decode with, when the features' weights are multiplied by `scale`."""
        return Chain.dense(self.start * scale, self.transitions * scale, self.end * scale)


def train(
    examples: Examples,
    *,
    forbidden: Forbidden | None = None,
    epochs: int = 10,
    margin: int = 20,
    dropout: float = 0.15,
    seed: int = 0,
    description: str = "Training",
) -> Weights:
    """Learn weights under which each gold path beats every other by `margin` a wrong step.

    An update moves a weight by 1. At each visit a share `dropout` of the features is hidden, so
    that the others learn to stand in for them. The result is the mean over all visits.
    """
    features, offsets = (
        as_kernel_array(examples.features, np.int32),
        as_kernel_array(examples.offsets, np.int64),
    )
    n_features, n_states = examples.n_features, examples.n_states
    _check(examples)
    check_table("The weights", n_features * n_states * 14, "Use fewer tags or less text.")
    random = np.random.default_rng(whole_number("seed", seed, least=0))
    tosses = -(random.random(N_TOSSES + features.shape[1]) >= dropout).astype(np.int8)

    allowed = np.zeros((n_states + 1, n_states + 1))
    if forbidden is not None:
        for part, mask in zip(_chain_parts(allowed), forbidden, strict=True):
            part[np.asarray(mask, np.bool_)] = -np.inf
    chain = Chain.dense(*_chain_parts(allowed))
    learner = Learner(
        np.zeros(n_features * n_states + chain.width, np.int16),
        np.zeros(n_features * n_states),
        chain.log_start.copy(),
        chain.panels.copy(),
        chain.log_end.copy(),
        np.zeros_like(allowed),
    )
    lengths = np.diff(offsets)
    longest = int(lengths.max(initial=0))
    table = np.zeros((longest + chain.width, n_states))
    scratch = Scratch(table, *chain.scratch(longest), np.zeros(longest, np.int64))
    gold = as_kernel_array(examples.gold, np.int64)
    learn = learning_kernel(chain.width)

    steps_per_chunk = 1 + _WORK_PER_CHUNK // (n_states * (n_states + features.shape[1]))
    clock = 0
    with progress(description, epochs * len(gold)) as advance:
        for _ in range(epochs):
            order = random.permutation(np.flatnonzero(lengths))
            chunk_of = np.cumsum(lengths[order]) // steps_per_chunk
            for chunk in np.split(order, np.flatnonzero(np.diff(chunk_of)) + 1):
                firsts = random.integers(N_TOSSES, size=len(chunk))
                learn(
                    features, gold, offsets, chunk, tosses, firsts, margin, clock, learner, scratch
                )
                clock += len(chunk)
                advance(int(lengths[chunk].sum()))
    return _averaged(learner, n_states, max(clock, 1))


def _chain_parts(square: Floats) -> tuple[Floats, Floats, Floats]:
    """Views of the start, transitions and end in a table whose last state is the edge."""
    return square[-1, :-1], square[:-1, :-1], square[:-1, -1]


def _averaged(learner: Learner, n_states: int, clock: int) -> Weights:
    rows = np.multiply(learner.timed_rows, -1 / clock, dtype=np.float32)
    rows += learner.rows[: len(rows)]
    start, transitions, end = _chain_parts(learner.timed_chain / clock)
    return Weights(
        rows.reshape(-1, n_states),
        learner.log_start[:n_states] - start,
        np.hstack(list(learner.panels))[:n_states, :n_states] - transitions,
        learner.log_end[:n_states] - end,
    )


def _check(examples: Examples) -> None:
    """The kernel trusts every index."""
    features, gold, offsets, n_features, n_states = examples
    for name, ids, limit in ("features", features, n_features), ("gold", gold, n_states):
        if ids.size and not 0 <= ids.min() <= ids.max() < limit:
            raise YinmaError(f"{name} has ids outside 0 to {limit - 1}. Renumber them.")
    covers = offsets[0] == 0 and offsets[-1] == len(gold) == len(features)
    if not covers or np.any(np.diff(offsets) < 0):
        raise YinmaError("offsets must rise from 0 to the number of rows in features and gold.")
