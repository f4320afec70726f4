"""Training on shards: each file, or each partition of a bag, stays on the worker that read it.

Only counts come back. They are added in the shards' order, so no result depends on the cluster.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING, Any, cast

from yinma.cluster import tasks
from yinma.cluster.collections import is_bag
from yinma.cluster.tasks import Paths
from yinma.formats.observations import (
    Notation,
    Steps,
    notation_for,
    read_labelled,
    read_sequences,
    unzip,
)
from yinma.hmm import HMM, Fit
from yinma.hmm.emissions.independent import read_family
from yinma.hmm.training.baum_welch import baum_welch
from yinma.hmm.training.dataset import Dataset, Shard
from yinma.hmm.training.specification import Specification
from yinma.hmm.training.supervised import count_labelled
from yinma.segmenter import Segmenter
from yinma.tagger import TagCounts, Tagger
from yinma.text.corpora import read_segmented, read_tagged

if TYPE_CHECKING:
    from dask.bag import Bag
    from distributed import Client, Future

    from yinma.hmm.emissions.independent import FamilyLike


def train_segmenter(
    client: Client, corpus: Paths | Bag, *, encoding: str = "utf-8", **options: Any
) -> Segmenter:
    """Train a segmenter by counting, with each file or partition on a worker.

    Parameters
    ----------
    client : dask.distributed.Client
    corpus : str, path, list of them, or dask.bag.Bag
        Segmented corpora, or lists of words.
    encoding : str
        The encoding of the files.
    **options
        `context` and `lexicon`, as in `Segmenter.train`.

    Returns
    -------
    Segmenter
        The one that `Segmenter.train(method="counts")` gives.

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read.

    Examples
    --------
    >>> import dask.bag
    >>> from dask.distributed import Client
    >>> bag = dask.bag.from_sequence([["我们", "喝", "绿茶"], ["他", "喝", "水"]])
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     segmenter = train_segmenter(client, bag)
    >>> segmenter.cut("他喝绿茶")
    ['他', '喝', '绿茶']
    """
    counts = _shards(client, corpus, partial(read_segmented, encoding=encoding), Segmenter.count)
    return Segmenter.from_counts(_total(counts), **options)


def train_tagger(
    client: Client,
    corpus: Paths | Bag,
    *,
    column: str = "upos",
    encoding: str = "utf-8",
    **options: Any,
) -> Tagger:
    """Train a tagger by counting, with each file or partition on a worker.

    Parameters
    ----------
    client : dask.distributed.Client
    corpus : str, path, list of them, or dask.bag.Bag
        Tagged corpora, or lists of `(word, tag)`.
    column : {"upos", "xpos"}
        The column of CoNLL-U that holds the tags.
    encoding : str
        The encoding of the files.
    **options
        `context`, as in `Tagger.train`.

    Returns
    -------
    Tagger
        The one that `Tagger.train(method="counts")` gives.

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read.

    Examples
    --------
    >>> import dask.bag
    >>> from dask.distributed import Client
    >>> bag = dask.bag.from_sequence([[("birds", "N"), ("sing", "V")]])
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     tagger = train_tagger(client, bag)
    >>> tagger.tag(["birds", "sing"])
    [('birds', 'N'), ('sing', 'V')]
    """
    read = partial(read_tagged, column=column, encoding=encoding)
    return Tagger.from_counts(_total(_shards(client, corpus, read, TagCounts.of)), **options)


def fit_supervised(
    client: Client,
    corpus: Paths | Bag,
    *,
    family: FamilyLike | None = None,
    notation: Notation | None = None,
    column: str = "upos",
    encoding: str = "utf-8",
    **options: Any,
) -> HMM:
    """Fit an HMM by counting, with each file or partition on a worker.

    Parameters
    ----------
    client : dask.distributed.Client
    corpus : str, path, list of them, or dask.bag.Bag
        Tagged corpora, or lists of `(observation, state)`.
    family : class of Emissions, optional
        What the states emit. Files hold symbols unless it is a family of numbers.
    notation : Notation, optional
        How the files spell their steps, for the command line's use.
    column : {"upos", "xpos"}
        The column of CoNLL-U that holds the tags.
    encoding : str
        The encoding of the files.
    **options
        Those of `yinma.fit_supervised`, except `lengths` and `by`.

    Returns
    -------
    HMM

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read.

    Examples
    --------
    >>> import dask.bag
    >>> from dask.distributed import Client
    >>> bag = dask.bag.from_sequence([[("walk", "dry"), ("read", "wet")]])
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     hmm = fit_supervised(client, bag)
    >>> list(hmm.decode(["walk", "read"]).states)
    ['dry', 'wet']
    """
    notation = notation or _notation(family, None)
    read = partial(read_labelled, notation=notation, column=column, encoding=encoding)
    chain = (options.pop(name, None) for name in ("transitions", "start", "durations"))
    count = partial(_count, Specification.of(family, *chain))
    model: HMM = _total(_shards(client, corpus, read, count)).model(**options)
    return model


def fit_unsupervised(
    client: Client,
    seqs: Paths | Bag,
    n_states: int | None = None,
    *,
    initial: HMM | None = None,
    family: FamilyLike | None = None,
    notation: Notation | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Fit:
    """Fit an HMM by Baum-Welch, with each file or partition kept on a worker.

    Parameters
    ----------
    client : dask.distributed.Client
    seqs : str, path, list of them, or dask.bag.Bag
        Files with a sequence on each line, or sequences, such as DataFrames with covariates.
    n_states : int, optional
        K, unless there is an `initial` model.
    initial : HMM, optional
        The model to start from.
    family : class of Emissions, optional
        What the states emit. Files hold symbols unless it is a family of numbers.
    notation : Notation, optional
        How the files spell their steps, for the command line's use.
    encoding : str
        The encoding of the files.
    **options
        Those of `yinma.fit_unsupervised`, except `lengths`, `by`, `known` and `threads`.

    Returns
    -------
    Fit

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read.

    Examples
    --------
    >>> import dask.bag
    >>> from dask.distributed import Client
    >>> bag = dask.bag.from_sequence([list("aaaabbbb"), list("bbbbaaaa")])
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     fit = fit_unsupervised(client, bag, 2, restarts=1, max_iter=3, tol=1.0)
    >>> fit.model.n_states
    2
    """
    notation = notation or _notation(family, initial)
    read = partial(_read_sequences, notation=notation, encoding=encoding)
    moves = options.get("transitions")
    make = partial(Shard.read, family=family, transitions=moves, initial=initial, threads=1)
    shards = _shards(client, seqs, read, make)
    data = Dataset(_RemoteShards(client, shards))
    return baum_welch(data, n_states, initial=initial, family=family, **options)


class _RemoteShards:
    """Shards on the workers, which answer there."""

    def __init__(self, client: Client, shards: list[Future]) -> None:
        self._client, self._shards = client, shards

    def __len__(self) -> int:
        return len(self._shards)

    def ask(self, method: str, own: Sequence[object], *shared: object) -> list[Any]:
        sent = [tasks.share(self._client, each) for each in shared]
        # Bound beforehand, since Dask would look into a tuple among the arguments for tasks.
        futures = [
            self._client.submit(partial(_answer, method, each), shard, *sent, pure=False)
            for shard, each in zip(self._shards, own, strict=True)
        ]
        return [future.result() for future in futures]


def _answer(method: str, own: object, shard: Shard, *shared: object) -> Any:
    return getattr(shard, method)(own, *shared)


def _shards(
    client: Client,
    data: Paths | Bag,
    read: Callable[[str], list[Any]],
    make: Callable[[list[Any]], Any],
) -> list[Future]:
    """The futures of `make`, for each partition's items or for what `read` finds in each file."""
    tasks.check_client(client)
    if is_bag(data):
        partitions = client.compute(cast("Bag", data).to_delayed())
        return [client.submit(_make, each, list, make, pure=False) for each in partitions]
    return list(tasks.spread(client, _make, tasks.file_names(data), read, make))


def _make(source: Any, read: Callable[[Any], list[Any]], make: Callable[[list[Any]], Any]) -> Any:
    return make(read(source))


def _read_sequences(path: str, notation: Notation, encoding: str) -> list[Steps]:
    return list(read_sequences(path, notation, encoding).values())


def _count(kind: Specification, labelled: list[Any]) -> Any:
    return count_labelled(*unzip(labelled), kind)


def _total(futures: list[Future]) -> Any:
    return reduce(add, (future.result() for future in futures))


def _notation(family: FamilyLike | None, initial: HMM | None) -> Notation:
    if initial is not None:
        return notation_for(tasks.check_model("initial", initial, HMM).symbols)
    return Notation(numeric=not read_family(family).is_discrete)
