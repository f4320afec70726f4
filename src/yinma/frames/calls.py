"""What a column needs of a model: its `spans` method."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from yinma.text.codepoints import Spans

CutSpans: TypeAlias = Callable[[NDArray[np.uint32], NDArray[np.int64]], Spans]
TagSpans: TypeAlias = Callable[[NDArray[np.uint32], NDArray[np.int64]], tuple[Spans, NDArray[Any]]]
