"""Ordered work on a pool of threads.

Callers fix their chunks by the data and take the results in order, so no result depends on the
number of threads. Each call has its own pool, which keeps `fork` safe.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from yinma.checks import whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """How many threads to use: as asked, or one for each core that this process may run on."""
    if threads is not None:
        return whole_number("threads", threads, least=1)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> Iterator[Result]:
    """`map`, on threads. It reads only a few items ahead, so `items` may be endless."""
    is_alone = threads is not None and thread_count(threads) == 1
    remaining = iter(items)
    first_two = list(islice(remaining, 0 if is_alone else 2))
    if len(first_two) < 2 or (n_threads := thread_count(threads)) == 1:
        yield from map(work, chain(first_two, remaining))
        return
    pool = ThreadPoolExecutor(n_threads, thread_name_prefix="yinma")
    try:
        futures = (pool.submit(work, item) for item in chain(first_two, remaining))
        yield from results_in_order(futures, 2 * n_threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def results_in_order(futures: Iterable[Future[Result]], most_running: int) -> Iterator[Result]:
    """Each future's result, taking the next future only while few enough are under way."""
    running: deque[Future[Result]] = deque()
    for future in futures:
        running.append(future)
        if len(running) > most_running:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
