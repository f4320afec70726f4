"""Dividing a column's rows among threads, and the functions that the threads call."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from yinma.text.codes import Spans

CutSpans: TypeAlias = Callable[[NDArray[np.uint32], NDArray[np.int64]], Spans]
TagSpans: TypeAlias = Callable[[NDArray[np.uint32], NDArray[np.int64]], tuple[Spans, NDArray[Any]]]

BATCH_SIZE = 2**17


def batches(bounds: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    """Ranges of rows that each hold about `BATCH_SIZE` of the units of the (N + 1,) `bounds`."""
    inner = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], BATCH_SIZE))
    return pairwise(sorted({0, *inner.tolist(), len(bounds) - 1}))
