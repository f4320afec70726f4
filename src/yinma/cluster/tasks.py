"""The little that yinma asks of Dask.

Everything on a worker is the result of a task that the scheduler remembers. Nothing is scattered,
so whatever dies with a worker is made again on another.
"""

from __future__ import annotations

import os
import pickle
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.extras import require
from yinma.io.text import PathLike, as_path
from yinma.threads import results_in_order

if TYPE_CHECKING:
    from distributed import Client, Future

Paths: TypeAlias = PathLike | Sequence[PathLike]
Model = TypeVar("Model")

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A client of the scheduler at `address`. The cluster's failures become `YinmaError`."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise YinmaError(
            f"cannot reach a Dask scheduler at {address!r} ({error})",
            "Start one with `dask scheduler`, and give its address as tcp://HOST:PORT.",
        ) from None
    with client:
        if not client.nthreads():
            warnings.warn(f"{address} has no workers yet. Waiting for one.", stacklevel=1)
        try:
            yield client
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise YinmaError(f"the cluster gave up: {error}", "See its logs.") from None


def check_client(client: Client) -> None:
    """Refuse anything but a Dask client."""
    if not isinstance(client, require("distributed", "dask").Client):
        raise YinmaError(f"client is {short_repr(client)}", "Give a dask.distributed.Client.")


def check_model(name: str, model: object, kind: type[Model]) -> Model:
    """Refuse a wrong model here, and not later on a worker."""
    if not isinstance(model, kind):
        raise YinmaError(f"{name} is {short_repr(model)}", f"Give a {kind.__name__}.")
    return model


def file_names(paths: Paths) -> list[str]:
    """Absolute names, since a worker has a working folder of its own."""
    is_many = isinstance(paths, Iterable) and not isinstance(paths, str | bytes | os.PathLike)
    listed: list[Any] = list(paths) if is_many else [paths]  # type: ignore[arg-type]
    if not listed:
        raise YinmaError("paths is empty", "Give at least one file.")
    return [str(as_path(path, "paths").absolute()) for path in listed]


def share(client: Client, value: object) -> Future:
    """`value` on the cluster. Each worker fetches it once, for all the tasks that take it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(unpickled, pickled(value), pure=False)


def pickled(value: object) -> bytes:
    """Bytes that the scheduler passes on unopened. They may hold a class from a notebook."""
    return zlib.compress(require("cloudpickle", "dask").dumps(value), level=1)


def unpickled(data: bytes) -> Any:
    """The inverse of `pickled`, which the workers run."""
    return pickle.loads(zlib.decompress(data))


def spread(
    client: Client, function: Callable[..., Any], items: Iterable[Any], *more: Any
) -> Iterator[Future]:
    """Submit `function(item, *more)` to each worker in turn, as the futures are asked for.

    Left alone, Dask would start every task on the one worker that has the model.
    """
    turns = [worker for worker, n_threads in client.nthreads().items() for _ in range(n_threads)]
    for item, worker in zip(items, cycle(turns or [None])):
        hint = {"workers": [worker], "allow_other_workers": True} if worker else {}
        yield client.submit(function, item, *more, pure=False, **hint)


def in_order(client: Client, futures: Iterable[Future]) -> Iterator[Any]:
    """The results, with just enough futures under way to keep the workers busy."""
    yield from results_in_order(futures, 2 * sum(client.nthreads().values()) + 2)
