"""Missing values stay missing, and large integers exact, in whatever container they come."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from tests.hmm.models import EMISSIONS, FEVER, START, STICKY, model_of
from yinma import HMM, Categorical, Gaussian, Independent, YinmaError, fit_supervised

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DAYS = ["dizzy", None, "normal"]
CODED = pa.array(DAYS).dictionary_encode()
BIG = [2**53 + 1, 2**53 + 3, 2**62 + 1]
IDS = [BIG[1], None, BIG[2]]
ROWS = np.ma.masked_array([[0.5, 99], [4, -2], [99, 99]], [[0, 1], [0, 0], [1, 1]])


@pytest.mark.parametrize(
    "obs",
    [
        CODED,
        pa.chunked_array([CODED[:2], CODED[2:]]),
        pa.table({"day": CODED}),
        pa.record_batch({"day": CODED}),
        pa.array(DAYS).dictionary_encode(null_encoding="encode"),
        list(CODED),
        pd.Series(CODED, dtype=pd.ArrowDtype(CODED.type)),
        pl.Series(DAYS, dtype=pl.Categorical),
        pl.DataFrame({"day": pl.Series(DAYS, dtype=pl.Enum(["normal", "dizzy"]))}),
        list(np.ma.masked_array(["dizzy", "cold", "normal"], [0, 1, 0])),
        ["dizzy", pd.NaT, "normal"],
    ],
)
def test_a_null_among_symbols(obs):
    assert FEVER.score(obs) == FEVER.score_many([obs])[0] == FEVER.score(DAYS)
    assert fit_supervised([obs], ["aab"]) == fit_supervised([DAYS], ["aab"])


@pytest.mark.parametrize(
    "obs",
    [
        ROWS,
        list(ROWS),
        tuple(ROWS),
        [list(row) for row in ROWS],
        [ROWS[0], ROWS[1], None],
        pd.Series(list(ROWS)),
        pd.DataFrame(ROWS.tolist(), dtype="Float64"),
        pa.table({"x": pa.array([0.5, 4, None]).dictionary_encode(), "y": [None, -2, None]}),
        pa.array([[0.5, None], [4, -2], None]),
        pl.Series([[0.5, None], [4.0, -2.0], None]),
    ],
)
def test_a_hidden_number_is_never_read(obs):
    parts = Independent([Gaussian([0, 4], 1), Gaussian([1, -2], 1)])
    for hmm in (model_of("diagonal"), HMM(START, STICKY, parts)):
        assert hmm.score(obs) == hmm.score_many([obs])[0] == hmm.score(ROWS.tolist())


def test_a_masked_row_in_a_stream():
    hmm = model_of("scalar")
    rows = np.ma.masked_array([[0.0], [50], [0]], [[0], [1], [0]])
    stream = hmm.stream()
    assert [state for row in rows for state in stream.push([row])] + stream.finish() == [0, 0, 0]


def test_a_masked_parameter_is_refused():
    with pytest.raises(YinmaError, match=r"means\[1\] is nan"):
        Gaussian(np.ma.masked_array([0, 1], [0, 1]), 1)


@pytest.mark.parametrize(
    "obs",
    [
        pd.Series(IDS, dtype="Int64"),
        pd.Series(IDS, dtype="UInt64").astype("category"),
        pd.DataFrame({"id": pd.array(IDS, "int64[pyarrow]")}),
        pl.Series(IDS),
        pl.DataFrame({"id": IDS}),
        pa.chunked_array([IDS]),
        np.ma.masked_array([BIG[1], 0, BIG[2]], [0, 1, 0]),
    ],
)
def test_large_symbols_beside_a_null(obs):
    hmm = HMM(START, STICKY, EMISSIONS, symbols=BIG)
    assert hmm.score(obs) == hmm.score(IDS)
    assert fit_supervised([obs], ["aab"]).symbols == tuple(BIG[1:])


def test_large_symbols_beside_floats():
    symbols = Categorical(EMISSIONS, symbols=BIG)
    hmm = HMM(START, STICKY, Independent({"id": symbols, "x": Gaussian([0, 1], 1)}))
    for frame in (pd.DataFrame, pl.DataFrame, pa.table):
        assert hmm.score(frame({"id": BIG, "x": [0.5] * 3})) == hmm.score([[n, 0.5] for n in BIG])
    alone = HMM(START, STICKY, symbols)
    for other in (np.array([np.nan]), np.array(BIG, np.uint64), np.array([])):
        assert alone.score_many([np.array(BIG), other])[0] == alone.score(BIG)


@pytest.mark.parametrize("form", ["dia", "csr", "csc", "coo", "lil", "dok", "bsr"])
def test_stored_zeros_in_sparse_transitions(form):
    moves = sparse.diags_array([[0.0, 0.5, 1], [1, 0.5], [0, 0]], offsets=[0, 1, -1], format=form)
    thin, dense = (HMM([1, 0, 0], each, np.full((3, 2), 0.5)) for each in (moves, moves.toarray()))
    assert thin.decode([0, 1, 0, 1]) == dense.decode([0, 1, 0, 1])
    assert thin.n_parameters == dense.n_parameters
