import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import yinma
from tests.samples import RAW, SENTENCES
from yinma import Segmenter, Tagger, YinmaError
from yinma.text import codepoints as codes

TEXTS = [None, *RAW.splitlines(), "", None, " ", "é 😀\0 café\n在公园", "他", ""] * 3
INDEX = pd.Index([f"row {number % 5}" for number in range(len(TEXTS))], name="key")


def series(dtype):
    return pd.Series(TEXTS, index=INDEX, name="text", dtype=dtype)


COLUMNS = {
    "string": lambda: pa.array(TEXTS, pa.string()),
    "large_string": lambda: pa.array(TEXTS, pa.large_string()),
    "string_view": lambda: pa.array(TEXTS, pa.string_view()),
    "dictionary": lambda: pa.array(TEXTS).dictionary_encode(),
    "sliced": lambda: pa.array(["前面", None, "的", *TEXTS, "后面"], pa.large_string())[3:-1],
    "chunked": lambda: pa.chunked_array([TEXTS[:3], [], TEXTS[3:]], pa.string()),
    "polars": lambda: pl.concat([pl.Series("text", TEXTS[:4]), pl.Series("text", TEXTS[4:])]),
    "polars categorical": lambda: pl.Series("text", TEXTS, pl.Categorical),
    "pandas object": lambda: series(object),
    "pandas python": lambda: series("string[python]"),
    "pandas category": lambda: series("category"),
    "pandas pyarrow": lambda: series("string[pyarrow]"),
    "pandas arrow": lambda: series(pd.ArrowDtype(pa.string())),
}


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter.load()


@pytest.fixture(scope="module")
def tagger():
    return Tagger.train(SENTENCES, method="counts", context=1)


def rows(column):
    if isinstance(column, pa.Array | pa.ChunkedArray):
        column.validate(full=True)
        return column.to_pylist()
    return [row if isinstance(row, list) else None for row in column.to_list()]


def pairs(row):
    return [(each["word"], each["tag"]) if isinstance(each, dict) else each for each in row]


@pytest.mark.parametrize("batch_size", [7, 2**17])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_gives_what_its_texts_do(kind, batch_size, segmenter, tagger, monkeypatch):
    monkeypatch.setattr(codes, "BATCH_CHARACTERS", batch_size)
    column = COLUMNS[kind]()
    words, tagged = segmenter.cut_many(column, threads=2), tagger.tag_many(column, threads=2)
    assert rows(words) == [None if text is None else segmenter.cut(text) for text in TEXTS]
    assert [row and pairs(row) for row in rows(tagged)] == [
        None if text is None else tagger.tag(text) for text in TEXTS
    ]
    for result in (words, tagged):
        assert isinstance(result, pa.Array if isinstance(column, pa.Array) else type(column))
        assert getattr(result, "name", None) == getattr(column, "name", None)
        if isinstance(column, pd.Series):
            pd.testing.assert_index_equal(result.index, INDEX)


@pytest.mark.parametrize("texts", [[], [None], [None, None], [""], ["他"], ["他", "她"]], ids=repr)
@pytest.mark.parametrize(
    "make",
    [
        pa.array,
        lambda texts: pa.chunked_array([[text] for text in texts], pa.string()),
        pl.Series,
        pd.Series,
        pd.Index,
        lambda texts: pd.Series(texts, dtype=object),
    ],
)
def test_small_columns(make, texts, segmenter, tagger):
    expected = [None if text is None else list(text) for text in texts]
    assert rows(segmenter.cut_many(make(texts))) == expected
    assert len(tagger.tag_many(make(texts))) == len(texts)


def test_bytes_under_a_null_are_not_words(segmenter):
    buffers = [b"\x02", np.array([0, 2, 3], np.int32), b"\xff\xffa"]
    column = pa.Array.from_buffers(pa.string(), 2, list(map(pa.py_buffer, buffers)))
    assert rows(segmenter.cut_many(column)) == [None, ["a"]]


def test_arrow_words_share_the_input_and_need_no_python_objects(segmenter, monkeypatch):
    monkeypatch.setattr(codes, "BATCH_CHARACTERS", 2**12)
    column = pa.array([RAW] * 5000)
    segmenter.cut_many(column[:1])
    tracemalloc.start()
    words = segmenter.cut_many(column, threads=1).values
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert words.buffers()[2].address == column.buffers()[2].address
    assert peak < 32 * len(words)  # a Python string alone takes over 50 bytes


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pa.array([1]), "column of int64"),
        (pa.array([b"a"]), "column of binary"),
        (pa.array([b"\xe4"]).view(pa.string()), "not a valid column of UTF-8"),
        (pl.Series([["a"]]), "column of large_list"),
        (pd.Series(["a", 7], index=["x", "y"]), "holds 7 at index 'y'"),
        (pd.DataFrame({"text": ["a"]}), "whole DataFrame"),
        (pa.table({"text": ["a"]}), "whole Table"),
    ],
)
def test_other_data_is_refused(column, message, segmenter):
    with pytest.raises(YinmaError, match=message):
        segmenter.cut_many(column)


def test_cut_is_a_tokenizer_for_scikit_learn(segmenter):
    texts, labels = ["我们在公园散步", "他在北京工作"] * 2, [0, 1] * 2
    for tokenizer, word in [(yinma.cut, "公园"), (segmenter.with_words(["园散"]).cut, "园散")]:
        vectorizer = TfidfVectorizer(tokenizer=tokenizer, token_pattern=None)
        assert word in pickle.loads(pickle.dumps(vectorizer)).fit(texts).vocabulary_
    pipeline = make_pipeline(vectorizer, MultinomialNB())
    assert cross_val_score(pipeline, texts, labels, cv=2, n_jobs=2).tolist() == [1, 1]


@pytest.mark.parametrize("dtype", [None, object, "string[pyarrow]", pd.ArrowDtype(pa.string())])
def test_everyday_steps_work_on_a_pandas_result(dtype, segmenter, tagger, tmp_path):
    texts = ["他在北京工作。" * 300, None]
    table = pd.DataFrame({"text": pd.Series(texts, dtype=dtype)})
    table["words"], table["tagged"] = segmenter.cut_many(table.text), tagger.tag_many(table.text)
    table.to_parquet(tmp_path / "table")
    assert list(pd.read_parquet(tmp_path / "table").words[0]) == segmenter.cut(texts[0])
    assert table.words.str.join("")[0] == texts[0]
    assert "..." not in table.to_csv()
