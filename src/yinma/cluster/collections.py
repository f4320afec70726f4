"""Lazy results for Dask's bags and columns, computed one partition at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from yinma.checks import short_repr
from yinma.cluster.tasks import check_model, pickled, unpickled
from yinma.errors import YinmaError
from yinma.extras import require
from yinma.frames import Column
from yinma.hmm import HMM
from yinma.segmenter import Segmenter
from yinma.tagger import Tagger

if TYPE_CHECKING:
    from dask.bag import Bag
    from dask.dataframe import Series


def cut(texts: Bag | Series, segmenter: Segmenter | None = None) -> Bag | Series:
    """Cut each text of a Dask collection, lazily.

    Parameters
    ----------
    texts : dask.bag.Bag or dask.dataframe.Series
        Strings.
    segmenter : Segmenter, optional
        By default the bundled "zh".

    Returns
    -------
    dask.bag.Bag or dask.dataframe.Series
        A list of words for each text, as from `Segmenter.cut_many`.

    Raises
    ------
    YinmaError
        If an argument is wrong.

    Examples
    --------
    >>> import dask.bag
    >>> cut(dask.bag.from_sequence(["他在北京工作"])).compute(scheduler="sync")
    [['他', '在', '北京', '工作']]
    """
    model = check_model("segmenter", segmenter or Segmenter.load("zh"), Segmenter)
    return _map(texts, model, Segmenter.cut_many)


def tag(texts: Bag | Series, tagger: Tagger) -> Bag | Series:
    """Tag each text of a Dask collection, lazily.

    Parameters
    ----------
    texts : dask.bag.Bag or dask.dataframe.Series
        Strings, or in a bag also lists of words.
    tagger : Tagger

    Returns
    -------
    dask.bag.Bag or dask.dataframe.Series
        A list of `(word, tag)` for each text, as from `Tagger.tag_many`.

    Raises
    ------
    YinmaError
        If an argument is wrong.

    Examples
    --------
    >>> import dask.bag
    >>> texts = dask.bag.from_sequence(["She reads books"])
    >>> tag(texts, Tagger.load("en")).compute(scheduler="sync")
    [[('She', 'PRON'), ('reads', 'VERB'), ('books', 'NOUN')]]
    """
    return _map(texts, check_model("tagger", tagger, Tagger), Tagger.tag_many)


def decode(sequences: Bag, hmm: HMM) -> Bag:
    """Decode each sequence of a Dask bag, lazily.

    Parameters
    ----------
    sequences : dask.bag.Bag
        Sequences of observations, each as `HMM.decode` takes it.
    hmm : HMM

    Returns
    -------
    dask.bag.Bag
        The most likely `Path` for each sequence.

    Raises
    ------
    YinmaError
        If an argument is wrong.

    Examples
    --------
    >>> import dask.bag
    >>> hmm = HMM([1, 0], [[0, 1], [1, 0]], [[1, 0], [0, 1]], symbols=["a", "b"])
    >>> (path,) = decode(dask.bag.from_sequence([["a", "b"]]), hmm).compute(scheduler="sync")
    >>> path.ids.tolist()
    [0, 1]
    """
    if not is_bag(sequences):
        raise YinmaError(f"sequences is {short_repr(sequences)}", "Give a Dask bag.")
    return _map(sequences, check_model("hmm", hmm, HMM), HMM.decode_many)


def is_bag(value: object) -> bool:
    """Whether `value` is a Dask bag."""
    return isinstance(value, require("dask.bag", "dask").Bag)


def _map(collection: Bag | Series, model: object, method: Callable[..., Any]) -> Bag | Series:
    # One task makes the model, so that each worker fetches it once and not with every partition.
    shared = require("dask", "dask").delayed(unpickled)(pickled(model))
    if is_bag(collection):
        return collection.map_partitions(partial(_on_items, method), shared)
    if not isinstance(collection, require("dask.dataframe", "dask,frames").Series):
        raise YinmaError(f"texts is {short_repr(collection)}", "Give a Dask bag or a Dask Series.")
    empty = _on_column(method, collection._meta, model)
    return collection.map_partitions(partial(_on_column, method), shared, meta=empty)


def _on_items(method: Callable[..., Any], items: Iterable[Any], model: object) -> list[Any]:
    return list(method(model, list(items), threads=1))


def _on_column(method: Callable[..., Any], column: Column, model: object) -> Column:
    return method(model, column, threads=1)
