"""Lazy results for Dask's bags and columns, computed one partition at a time."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from yinma.cluster.tasks import check_model, pickled, unpickled
from yinma.errors import YinmaError
from yinma.extras import require
from yinma.hmm import HMM
from yinma.segmenter import Segmenter
from yinma.tagger import Tagger


def cut(texts: Any, segmenter: Segmenter | None = None) -> Any:
    """A bag or a Dask Series of texts as one of lists of words. The default model is "zh"."""
    model = check_model("segmenter", segmenter or Segmenter.load("zh"), Segmenter)
    return _map(texts, model, Segmenter.cut_many)


def tag(texts: Any, tagger: Tagger) -> Any:
    """A bag of texts or lists of words, or a Dask Series of texts, as one of tagged words."""
    return _map(texts, check_model("tagger", tagger, Tagger), Tagger.tag_many)


def decode(sequences: Any, hmm: HMM) -> Any:
    """A bag of sequences of observations as a bag of their most likely `Path`s."""
    if not is_bag(sequences):
        raise YinmaError(f"sequences is {sequences!r:.60}. Give a Dask bag.")
    return _map(sequences, check_model("hmm", hmm, HMM), HMM.decode_many)


def is_bag(value: object) -> bool:
    """Whether `value` is a Dask bag."""
    return isinstance(value, require("dask.bag", "dask").Bag)


def _map(collection: Any, model: Any, method: Callable[..., Any]) -> Any:
    # One task makes the model, so that each worker fetches it once and not with every partition.
    shared = require("dask", "dask").delayed(unpickled)(pickled(model))
    if is_bag(collection):
        return collection.map_partitions(partial(_on_items, method), shared)
    if not isinstance(collection, require("dask.dataframe", "dask,frames").Series):
        raise YinmaError(f"texts is {collection!r:.60}. Give a Dask bag or a Dask Series.")
    empty = _on_column(method, collection._meta, model)
    return collection.map_partitions(partial(_on_column, method), shared, meta=empty)


def _on_items(method: Callable[..., Any], items: Iterable[Any], model: Any) -> list[Any]:
    return list(method(model, list(items), threads=1))


def _on_column(method: Callable[..., Any], column: Any, model: Any) -> Any:
    return method(model, column, threads=1)
