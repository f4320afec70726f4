import numpy as np
import pytest

from yinma import perceptron
from yinma.labeling.calibration import calibrate, label_judge
from yinma.labeling.lattice import Lattice
from yinma.lattice import Chain


def noisy_steps(n_steps, seed):
    """Log probabilities of three labels at each step, and a label drawn from them."""
    random = np.random.default_rng(seed)
    scores = 2 * random.normal(size=(n_steps, 3))
    return scores, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


@pytest.mark.parametrize("guess", [10, 40, 150])
def test_finds_the_temperature_that_drew_the_labels(guess):
    scores, gold = noisy_steps(20_000, seed=0)
    lattice = Lattice(Chain.bordered(np.zeros((4, 4))), 40 * scores, "abc", np.arange(3))
    fitted = calibrate(label_judge(lattice, gold), guess, with_ceiling=False)
    assert fitted == pytest.approx((40, 1), rel=0.06)


def test_finds_the_share_of_answers_that_another_standard_overrules():
    scores, gold = noisy_steps(40_000, seed=0)
    gold[::10] = -1
    lattice = Lattice(Chain.bordered(np.zeros((4, 4))), 40 * scores, "abc", np.arange(3))
    temperature, ceiling = calibrate(label_judge(lattice, gold), 20, with_ceiling=True)
    assert temperature == pytest.approx(40, rel=0.1)
    assert ceiling == pytest.approx(0.9, abs=0.015)


def test_a_few_steps_without_a_mistake_do_not_make_a_model_certain():
    lattice = Lattice(Chain.bordered(np.zeros((4, 4))), 5 * np.eye(3), "abc", np.arange(3))
    fitted = calibrate(label_judge(lattice, np.arange(3)), 1.0, with_ceiling=True)
    assert fitted == pytest.approx((1, 1), rel=0.05)


def test_a_perceptron_knows_how_often_it_is_right_on_new_steps():
    scores, gold = noisy_steps(60_000, seed=1)
    features = 1 + np.digitize(scores, np.linspace(-4, 4, 11)) + 12 * np.arange(3)
    offsets = np.arange(0, 50_001, 10)
    weights = perceptron.train(
        perceptron.Examples(features[:50_000], gold[:50_000], offsets, 37, 3)
    )
    table = weights.features[features[50_000:]].sum(axis=1, dtype=float)
    lattice = Lattice(Chain.bordered(weights.transitions), table, "abc", np.arange(3))
    posterior = lattice.at_temperature(weights.temperature).posterior()
    accuracy = np.mean(posterior.argmax(axis=1) == gold[50_000:])
    assert accuracy < 0.85
    assert posterior.max(axis=1).mean() == pytest.approx(accuracy, abs=0.02)
