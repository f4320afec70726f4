"""From each library's column to Arrow or to plain strings, and back to the same kind of column."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from yinma.errors import YinmaError
from yinma.extras import require
from yinma.frames.calls import CutSpans, TagSpans
from yinma.text.codepoints import Spans, batches, encode
from yinma.threads import map_in_order, thread_count

_COLUMNS = {
    "pandas": ("Series", "Index"),
    "polars": ("Series",),
    "pyarrow": ("Array", "ChunkedArray"),
}
_TABLES = {"pandas": ("DataFrame",), "polars": ("DataFrame",), "pyarrow": ("Table", "RecordBatch")}


def is_column(value: object) -> bool:
    """Whether `value` is a column, or a table that was given for one."""
    return bool(_library(value, _COLUMNS) or _library(value, _TABLES))


def cut_column(column: Any, spans: CutSpans, threads: int | None) -> Any:
    """A column of the same library with each text's list of words. Nulls and the index stay."""

    def cut_arrow(texts: Any) -> Any:
        from yinma.frames.arrow import cut_array

        return cut_array(texts, spans, threads)

    def cut_strings(texts: list[str]) -> Iterator[list[Any]]:
        found = spans(*encode(texts))
        return _rows(_words(texts, found), found)

    return _map(column, cut_arrow, cut_strings, threads)


def tag_column(column: Any, spans: TagSpans, tags: Sequence[str], threads: int | None) -> Any:
    """Likewise with words and tags: structs of `word` and `tag` in Arrow, and tuples otherwise."""

    def tag_arrow(texts: Any) -> Any:
        from yinma.frames.arrow import tag_array

        return tag_array(texts, spans, tags, threads)

    def tag_strings(texts: list[str]) -> Iterator[list[Any]]:
        found, ids = spans(*encode(texts))
        names = map(tags.__getitem__, ids.tolist())
        return _rows(list(zip(_words(texts, found), names, strict=True)), found)

    return _map(column, tag_arrow, tag_strings, threads)


def _library(value: object, classes: dict[str, tuple[str, ...]]) -> str | None:
    for library, names in classes.items():
        # A library that nobody has imported cannot have made the value.
        module = sys.modules.get(library)
        if module and any(isinstance(value, getattr(module, name, ())) for name in names):
            return library
    return None


def _map(
    column: Any,
    on_arrow: Callable[[Any], Any],
    on_strings: Callable[[list[str]], Iterator[list[Any]]],
    threads: int | None,
) -> Any:
    thread_count(threads)
    library = _library(column, _COLUMNS)
    if library is None:
        raise YinmaError(
            f"texts is a whole {type(column).__name__}. Give one column of it, as in table['text']."
        )
    module = sys.modules[library]
    if library == "pyarrow":
        result = on_arrow(column)
        return module.chunked_array([result]) if isinstance(column, module.ChunkedArray) else result
    if library == "polars":
        require("pyarrow", "frames")
        return module.Series(column.name, on_arrow(column.to_arrow()))
    series = column.to_series() if isinstance(column, module.Index) else column
    if isinstance(series.array, module.arrays.ArrowExtensionArray):
        arrow = sys.modules["pyarrow"].array(series.array)
        values, dtype = module.arrays.ArrowExtensionArray(on_arrow(arrow)), None
    else:
        values, dtype = _map_objects(series, on_strings, threads), object
    return module.Series(values, index=series.index, name=series.name, dtype=dtype)


def _map_objects(
    series: Any, on_strings: Callable[[list[str]], Iterator[list[Any]]], threads: int | None
) -> list[Any]:
    values = series.tolist()
    places = np.flatnonzero(series.notna().to_numpy()).tolist()
    texts = [values[place] for place in places]
    for place, text in zip(places, texts, strict=True):
        if not isinstance(text, str):
            raise YinmaError(
                f"texts holds {text!r:.60} at index {series.index[place]!r}. "
                "Give a column of strings and nulls."
            )
    parts = (texts[part] for part in batches(np.cumsum([0, *map(len, texts)])))
    rows = (row for part in map_in_order(on_strings, parts, threads) for row in part)
    for place, row in zip(places, rows, strict=True):
        values[place] = row
    return list(values)


def _words(texts: list[str], spans: Spans) -> list[str]:
    joined = "".join(texts)
    bounds = zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)
    return [joined[start:end] for start, end in bounds]


def _rows(items: list[Any], spans: Spans) -> Iterator[list[Any]]:
    return (items[begin:end] for begin, end in pairwise(spans.offsets.tolist()))
