import numpy as np
import pytest
from numpy.testing import assert_allclose

from yinma.hmm import FitOptions
from yinma.hmm.base.multinomial import reestimated, smoothing_prior


def test_zeros_stay_and_so_do_rows_without_evidence():
    old = np.array([[0.5, 0, 0.5], [0.2, 0.3, 0.5], [0.5, 1e-40, 0.5]])
    counts = np.array([[1.0, 9, 3], [0, 0, 0], [4, 0, 0]])
    expected = [[0.25, 0, 0.75], old[1], [1, 1e-40, 1e-30]]
    assert_allclose(reestimated(old, counts, FitOptions()), expected)
    assert_allclose(reestimated(old[0], counts[0], FitOptions(smoothing=1)), [1 / 3, 0, 2 / 3])


def test_the_prior_sums_logarithms_of_any_size():
    values = np.append(10 ** np.random.default_rng(0).uniform(-300, 0, 999), [0, *[1e-99] * 9])
    expected = 2 * np.log(values[values > 0]).sum()
    assert smoothing_prior("start", values, FitOptions(smoothing=2)) == pytest.approx(expected)
