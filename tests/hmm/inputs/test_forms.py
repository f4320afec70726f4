"""Arguments in the less usual forms that people give."""

from decimal import Decimal

import numpy as np
import pytest
from scipy import sparse

from tests.hmm.models import EMISSIONS, FEVER, START, SYMPTOMS, TRANSITIONS, M
from yinma import HMM, Gaussian, YinmaError, fit_unsupervised


@pytest.mark.parametrize("form", [list, tuple, frozenset, np.array])
def test_any_collection_is_a_set_of_known_states(form):
    known = [form(["healthy", "fever"]), form(["fever"]), None]
    assert FEVER.score(SYMPTOMS, known=known) == FEVER.score(SYMPTOMS, known=[None, "fever", None])


def test_a_tuple_that_names_a_state_is_that_state():
    hmm = HMM(START, TRANSITIONS, EMISSIONS, states=[1, (1,)])
    assert hmm.decode([0], known=[(1,)]).states == [(1,)]


def test_a_mask_does_not_pass_for_the_states_0_and_1():
    for mask in (np.eye(2), np.eye(2, dtype=bool), [[True, False], [False, True]]):
        with pytest.raises(YinmaError, match="known"):
            M.score([0, 1], known=mask)
        with pytest.raises(YinmaError, match="known"):
            fit_unsupervised([[0, 1]], initial=M, known=[mask])
    flags = HMM(START, TRANSITIONS, EMISSIONS, states=[False, True])
    assert flags.decode([0, 0], known=np.array([True, False])).states == [True, False]


def test_parameters_from_views_generators_and_sparse_tables():
    start = {"healthy": 0.6, "fever": 0.4}
    rows = (row for row in TRANSITIONS)
    table = sparse.dok_array(np.array(EMISSIONS))
    assert HMM(start.values(), rows, table, states=start.keys(), symbols=SYMPTOMS) == FEVER


def test_decimals_are_numbers():
    hmm = HMM(START, TRANSITIONS, Gaussian([0, 5], 1))
    assert hmm.score([Decimal("1.5"), None]) == hmm.score([1.5, None])


def test_a_table_of_emissions_reads_like_an_array():
    assert (len(M.emissions), M.emissions.tolist()) == (2, EMISSIONS)
    assert M.emissions.sum(axis=1) == pytest.approx([1, 1])
    assert M.emissions.T[2].tolist() == [0.1, 0.6]
