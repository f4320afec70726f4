from itertools import pairwise, product

import numpy as np
import pytest

from yinma import YinmaError, lattice, perceptron
from yinma.perceptron.updates import DROPOUT_MASK_LENGTH


def random_examples(seed, n_states=4, n_sequences=30, longest=4):
    random = np.random.default_rng(seed)
    offsets = np.append(0, np.cumsum(random.integers(0, longest + 1, n_sequences)))
    gold = random.integers(n_states, size=offsets[-1])
    features = random.integers(12, size=(len(gold), 3))
    return perceptron.Examples(features, gold, offsets, 12, n_states)


def naive_training(examples, epochs, margin, seed):
    """Collins's algorithm, trying every path and summing the weights after every visit."""
    features, gold, offsets, n_features, n_states = examples
    rows, moves = np.zeros((n_features, n_states)), np.zeros((n_states + 1, n_states + 1))
    history = []
    random = np.random.default_rng(seed)
    random.random(DROPOUT_MASK_LENGTH + features.shape[1])
    sequences = random.permutation(np.flatnonzero(np.diff(offsets)))
    n_held_out = sum(np.diff(offsets)[sequences].cumsum() <= len(gold) / 10)
    assert n_held_out
    for some in sequences[n_held_out:], sequences[:n_held_out], *[sequences] * (epochs - 1):
        order = random.permutation(some)
        random.integers(DROPOUT_MASK_LENGTH, size=len(order))
        for sequence in order:
            steps = slice(offsets[sequence], offsets[sequence + 1])
            right, table = gold[steps], rows[features[steps]].sum(axis=1)

            def score(path, table=table, right=right):
                moved = sum(moves[move] for move in pairwise([-1, *path, -1]))
                return table[range(len(path)), path].sum() + moved + margin * sum(right != path)

            # Reversed, so that ties go as the engine's do.
            best = max((p[::-1] for p in product(range(n_states), repeat=len(right))), key=score)
            for path, change in (right, 1), (best, -1):
                for ids, state in zip(features[steps], path, strict=True):
                    np.add.at(rows[:, state], ids[ids > 0], change)
                for move in pairwise([-1, *path, -1]):
                    moves[move] += change
            history.append((rows.copy(), moves.copy()))
    return [np.mean(part, axis=0) for part in zip(*history, strict=True)]


@pytest.mark.parametrize("n_states", [3, 4])
def test_equals_the_naive_averaged_perceptron(n_states):
    examples = random_examples(n_states, n_states)
    weights = perceptron.train(examples, epochs=3, margin=2, dropout=0, seed=5)
    rows, moves = naive_training(examples, epochs=3, margin=2, seed=5)
    np.testing.assert_allclose(weights.features, rows, atol=1e-4)
    np.testing.assert_allclose(weights.transitions, moves, atol=1e-9)


@pytest.mark.parametrize("n_states", [4, 45])
def test_learns_a_rule_through_noise_and_dropout(n_states):
    _, gold, offsets, _, _ = random_examples(1, n_states, n_sequences=600, longest=9)
    noise = np.random.default_rng(2).integers(1 + n_states, 99, len(gold))
    features = np.column_stack([1 + gold, noise])
    weights = perceptron.train(perceptron.Examples(features, gold, offsets, 99, n_states))
    table = weights.features[features].sum(axis=1)
    decoded = lattice.decode(
        lattice.Chain.bordered(weights.transitions), lattice.Computed.of(table), offsets
    )
    np.testing.assert_array_equal(decoded.ids, gold)
    assert not weights.features[0].any()


def test_forbidden_moves_stay_impossible():
    examples = random_examples(3)._replace(gold=random_examples(3).gold % 3)
    legal = np.tile(np.arange(5) != 3, (5, 1))
    weights = perceptron.train(examples, legal=legal)
    np.testing.assert_array_equal(np.isfinite(weights.transitions), legal)
    assert not weights.features[:, 3].any()


def test_the_seed_decides_the_result():
    first, again, other = (perceptron.train(random_examples(4), seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.features, again.features)
    assert not np.array_equal(first.features, other.features)


@pytest.mark.parametrize(
    "change", [{"n_features": 5}, {"n_states": 2}, {"offsets": np.array([0, 10_000])}]
)
def test_refuses_indices_out_of_range(change):
    with pytest.raises(YinmaError):
        perceptron.train(random_examples(0)._replace(**change))


def test_pruning_and_rounding():
    rows = np.array([[1.0, 1.0], [-2.0, 2.0], [0.5, -0.5], [1.0, -1.0]])
    assert perceptron.strongest(rows, 2).tolist() == [1, 3]
    assert perceptron.strongest(rows, 9).tolist() == [1, 2, 3]
    assert perceptron.scale_for(rows) == 127 / 2
    assert perceptron.quantize(rows, 100).tolist() == [
        [100, 100],
        [-127, 127],
        [50, -50],
        [100, -100],
    ]


def test_initial_weights_that_are_already_right_come_back_unchanged():
    _, gold, offsets, _, _ = random_examples(1)
    rows = np.vstack([np.zeros(4), 100.25 * np.eye(4), np.full(4, 0.4)]).astype(np.float32)
    initial = perceptron.Weights(rows, np.arange(25.0).reshape(5, 5) % 3, 7.0)
    examples = perceptron.Examples(1 + gold[:, None], gold, offsets, 6, 4)
    weights = perceptron.train(examples, initial=initial, dropout=0)
    np.testing.assert_array_equal(weights.features, rows)
    assert weights.temperature == pytest.approx(7, rel=0.05)
