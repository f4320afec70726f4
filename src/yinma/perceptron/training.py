"""The averaged structured perceptron (Collins 2002), with a margin and feature dropout."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints, as_kernel_array, offsets_of
from yinma.errors import YinmaError
from yinma.labeling.calibration import calibrate, label_judge
from yinma.labeling.lattice import Lattice
from yinma.lattice import Chain
from yinma.limits import check_table
from yinma.perceptron.quantize import quantize
from yinma.perceptron.updates import DROPOUT_MASK_LENGTH, Learner, Scratch, learning_kernel
from yinma.progress import progress

_WORK_PER_CHUNK = 50_000_000  # additions between two chances for Ctrl-C
_HELD_OUT_SHARE, _MOST_HELD_OUT_STEPS, _MOST_HELD_OUT_MOVES = 0.1, 6_000, 100_000_000
NATS_IN_A_MARGIN = 0.8  # as usually fitted; the guess where too little is held out


class Examples(NamedTuple):
    """Labelled sequences, end to end: T steps in all, each with the same number of slots."""

    features: Array  # (T, slots) ids below `n_features`; 0 is an empty slot
    gold: Array  # (T,) the right states
    offsets: Ints  # (N + 1,) the bounds of the sequences
    n_features: int
    n_states: int


class Weights(NamedTuple):
    """A path's score is the sum of its features' rows and of its transitions."""

    features: Array  # (n_features, K) float32
    transitions: Floats  # (K + 1, K + 1): from, to; state K is the edge of the sequence
    temperature: float  # what scores are divided by to give log probabilities

    def scaled(self, factor: float) -> "Weights":
        """The same model in other units."""
        return Weights(self.features * factor, self.transitions * factor, self.temperature * factor)


def train(
    examples: Examples,
    *,
    initial: Weights | None = None,
    legal: Array | None = None,
    learning_rates: Ints | None = None,
    epochs: int = 10,
    margin: int = 20,
    dropout: float = 0.15,
    seed: int = 0,
    description: str = "Training",
) -> Weights:
    """Learn weights under which each gold path beats every other by `margin` a wrong step.

    Weights begin at 0 or at their `initial` values. An update moves one by 1, or by its slot's
    whole number in `learning_rates`. At each visit a share `dropout` of the features is hidden, so
    that the others learn to stand in for them. The result is the mean over all visits. `legal` is
    a mask of the transitions that paths may take.

    A few sequences sit out the first third of the epochs, to fit the temperature, and then join.
    """
    random = np.random.default_rng(seed)
    trainer = _Trainer(examples, initial, legal, learning_rates, margin, dropout, random)
    lengths = np.diff(examples.offsets)
    sequences = random.permutation(np.flatnonzero(lengths))
    most_steps = min(_MOST_HELD_OUT_STEPS, _MOST_HELD_OUT_MOVES / examples.n_states**2)
    most_steps = min(most_steps, _HELD_OUT_SHARE * lengths.sum())
    held_out, others = np.split(sequences, [(lengths[sequences].cumsum() <= most_steps).sum()])
    n_early = max(1, epochs // 3)

    with progress(description, epochs * len(examples.gold)) as advance:
        for _ in range(n_early):
            trainer.visit(others, advance)
        early = trainer.lattice(held_out)
        trainer.visit(held_out, advance)
        for _ in range(epochs - n_early):
            trainer.visit(sequences, advance)

    temperature = initial.temperature if initial else margin / NATS_IN_A_MARGIN
    if len(held_out):
        growth = _growth(early.scores, trainer.lattice(held_out).scores)
        gold = examples.gold[trainer.steps_of(held_out)]
        fitted = calibrate(label_judge(early, gold), temperature / growth, with_ceiling=False)
        temperature = growth * fitted.temperature
    return Weights(trainer.mean_rows(slice(None)), trainer.mean_transitions(), temperature)


def _growth(early: Floats, late: Floats) -> float:
    """By what factor the scores grew in further training: the slope of a regression."""
    centred = (early - early.mean(axis=1, keepdims=True)).ravel()
    return float((abs(centred @ late.ravel()) + 1) / (centred @ centred + 1))


class _Trainer:
    """The state of one run of `train`."""

    def __init__(
        self,
        examples: Examples,
        initial: Weights | None,
        legal: Array | None,
        learning_rates: Ints | None,
        margin: int,
        dropout: float,
        random: np.random.Generator,
    ) -> None:
        _check(examples)
        n_weights, n_states = examples.n_features * examples.n_states, examples.n_states
        check_table("The weights", n_weights * 14, "Use fewer tags or less text.")
        self.features = as_kernel_array(examples.features, np.int32)
        self.gold = as_kernel_array(examples.gold, np.int64)
        self.offsets = as_kernel_array(examples.offsets, np.int64)
        self.n_states, self.margin, self.random = n_states, margin, random
        is_kept = random.random(DROPOUT_MASK_LENGTH + self.features.shape[1]) >= dropout
        self.dropout_mask = -is_kept.astype(np.int8)
        self.learning_rates = np.ones(self.features.shape[1], np.int64)
        self.learning_rates[:] = 1 if learning_rates is None else learning_rates
        self.n_examples_seen = 0

        transitions = initial.transitions if initial else np.zeros((n_states + 1, n_states + 1))
        chain = Chain.bordered(
            transitions if legal is None else np.where(legal, transitions, -np.inf)
        )
        self.learner = Learner(
            np.zeros(n_weights + chain.width, np.int16),
            np.zeros(n_weights),
            chain.log_start.copy(),
            chain.panels.copy(),
            chain.log_end.copy(),
            np.zeros_like(transitions),
        )
        self.rows = self.learner.rows[:n_weights].reshape(-1, n_states)
        # The kernel adds whole numbers. What rounding took off goes back on at the end.
        self.remainders = None
        if initial:
            self.rows[:] = quantize(initial.features, 1.0, np.int16)
            self.remainders = initial.features - self.rows
        longest = int(np.diff(self.offsets).max(initial=0))
        table = np.zeros((longest + chain.width, n_states))
        self.scratch = Scratch(table, *chain.scratch(longest), np.zeros(longest, np.int64))
        self.learn = learning_kernel(chain.width)

    def visit(self, sequences: Ints, advance: Callable[[float], None]) -> None:
        """Learn from each of these sequences once, in a random order."""
        order = self.random.permutation(sequences)
        lengths = self.offsets[order + 1] - self.offsets[order]
        work = lengths.cumsum() * self.n_states * (self.n_states + self.features.shape[1])
        for chunk in np.split(order, np.flatnonzero(np.diff(work // _WORK_PER_CHUNK)) + 1):
            self.learn(
                features=self.features,
                gold=self.gold,
                offsets=self.offsets,
                order=chunk,
                dropout_mask=self.dropout_mask,
                mask_starts=self.random.integers(DROPOUT_MASK_LENGTH, size=len(chunk)),
                learning_rates=self.learning_rates,
                margin=self.margin,
                n_examples_seen=self.n_examples_seen,
                learner=self.learner,
                scratch=self.scratch,
            )
            self.n_examples_seen += len(chunk)
            advance(int((self.offsets[chunk + 1] - self.offsets[chunk]).sum()))

    def mean_rows(self, ids: Array | slice) -> Array:
        """The averaged weights of these features."""
        updates = self.learner.weighted_row_updates.reshape(self.rows.shape)[ids]
        rows: Array = np.multiply(updates, -1 / max(self.n_examples_seen, 1), dtype=np.float32)
        rows += self.rows[ids]
        return rows if self.remainders is None else rows + self.remainders[ids]

    def mean_transitions(self) -> Floats:
        """The averaged `Weights.transitions`."""
        learner, edge = self.learner, self.n_states
        mean = -learner.weighted_chain_updates / max(self.n_examples_seen, 1)
        mean[edge, :edge] += learner.log_start[:edge]
        mean[:edge, :edge] += np.hstack(list(learner.panels))[:edge, :edge]
        mean[:edge, edge] += learner.log_end[:edge]
        return mean

    def steps_of(self, sequences: Ints) -> Ints:
        """The steps of these sequences, end to end."""
        steps = map(np.arange, self.offsets[sequences], self.offsets[sequences + 1])
        return np.concatenate([np.zeros(0, np.int64), *steps])

    def lattice(self, sequences: Ints) -> Lattice:
        """These sequences as the averaged weights score them."""
        features = self.features[self.steps_of(sequences)]
        scores = sum(map(self.mean_rows, features.T), np.zeros((len(features), self.n_states)))
        offsets = offsets_of(np.diff(self.offsets)[sequences])
        chain = Chain.bordered(self.mean_transitions())
        return Lattice(chain, scores, (), np.arange(self.n_states), offsets)


def _check(examples: Examples) -> None:
    """The kernel trusts every index."""
    features, gold, offsets, n_features, n_states = examples
    for name, ids, limit in ("features", features, n_features), ("gold", gold, n_states):
        if ids.size and not 0 <= ids.min() <= ids.max() < limit:
            raise YinmaError(f"{name} has ids outside 0 to {limit - 1}", "Renumber them.")
    covers = offsets[0] == 0 and offsets[-1] == len(gold) == len(features)
    if not covers or np.any(np.diff(offsets) < 0):
        raise YinmaError("offsets must rise from 0 to the number of rows in features and gold.")
