import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import yinma
from yinma.hmm.model import parts_of
from yinma.hmm.training import search
from yinma.hmm.training.baum_welch import baum_welch
from yinma.hmm.training.dataset import Dataset, LocalShards, Shard

N_STEPS = 120_300
TRUTH = yinma.HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], yinma.Gaussian([0, 3], 1))


def sharded(seqs, *cuts):
    parts = (seqs[first:stop] for first, stop in zip((0, *cuts), (*cuts, None), strict=True))
    return Dataset(LocalShards(Shard.read(part, family=yinma.Gaussian) for part in parts))


@pytest.mark.parametrize("length", [N_STEPS, 30])
def test_an_excerpt_leads_to_the_maximum_of_the_whole(length, monkeypatch):
    seqs = list(TRUTH.sample(N_STEPS, seed=0)[0].reshape(-1, length))
    quick = yinma.fit_unsupervised(seqs, 2, family=yinma.Gaussian)
    monkeypatch.setattr(search, "excerpt_steps", lambda *_: None)
    whole = yinma.fit_unsupervised(seqs, 2, family=yinma.Gaussian)
    assert quick.log_likelihood == pytest.approx(whole.log_likelihood, abs=0.05)
    assert quick.log_likelihood == pytest.approx(quick.model.score_many(seqs).sum())


@pytest.mark.parametrize("seed", range(4))
def test_a_scattered_ceiling_is_a_state_though_the_excerpt_has_few_of_its_steps(seed):
    series = TRUTH.sample(200_000, seed=seed)[0]
    series[np.random.default_rng(seed).choice(len(series), 400, replace=False)] = 8
    fit = yinma.fit_unsupervised([series], 3, family=yinma.Gaussian)
    assert_allclose(fit.model.emissions.means, [0, 3, 8], atol=0.02)
    assert fit.collapsed == (2,)


def test_a_model_of_many_states_is_sought_on_all_the_data(monkeypatch):
    monkeypatch.delattr(Dataset, "excerpt")
    series = TRUTH.sample(N_STEPS, seed=0)[0]
    assert yinma.fit_unsupervised([series], 7, family=yinma.Gaussian, max_iter=2).n_iter == 2


def test_an_excerpt_is_cut_at_gaps_and_at_the_ends_of_sequences():
    series, parts = TRUTH.sample(30, seed=0)[0], parts_of(TRUTH)
    data = sharded(np.split(series, [5, 5, 20]), 1, 1)
    excerpt = data.excerpt(parts, np.array([3, 4, 5, 6, 10, 11, 20]))
    pieces = [series[3:5], series[5:7], series[10:12], series[20:21]]
    assert excerpt.log_likelihood(parts) == pytest.approx(TRUTH.score_many(pieces).sum())


def test_stretches_do_not_depend_on_the_shards():
    series = TRUTH.sample(2003, seed=0)[0]
    table = TRUTH.emissions.log_densities(series[:, None])
    data = sharded(np.split(series, [7, 9, 700, 1500]), 1, 2, 2, 4)
    expected = np.add.reduceat(table, np.arange(0, 2003, 10))
    assert_allclose(data.sums_by_stretch(parts_of(TRUTH), 10, np.transpose), expected)


def test_a_long_fit_does_not_depend_on_the_shards():
    seqs = np.split(TRUTH.sample(N_STEPS, seed=0)[0], [777, 50_001])
    one, three = (
        baum_welch(sharded(seqs, *cuts), 2, family=yinma.Gaussian) for cuts in ((), (1, 2))
    )
    assert_allclose(one.model.transitions, three.model.transitions, rtol=1e-9)
    assert_array_equal(one.n_iter, three.n_iter)
