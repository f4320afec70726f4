"""From each library's column to Arrow or to plain strings, and back to the same kind of column.

The libraries are optional and are never imported here, so their objects have no static type.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np

from yinma.arrays import Array, Ints
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.extras import require
from yinma.text.codepoints import Spans
from yinma.threads import thread_count

#: A pandas Series or Index, a Polars Series, or an Arrow Array or ChunkedArray.
Column: TypeAlias = Any

_COLUMNS = {
    "pandas": ("Series", "Index"),
    "polars": ("Series",),
    "pyarrow": ("Array", "ChunkedArray"),
}
_TABLES = {"pandas": ("DataFrame",), "polars": ("DataFrame",), "pyarrow": ("Table", "RecordBatch")}


class Cutter(Protocol):
    """What a column needs of a segmenter."""

    def spans(self, codes: Array, offsets: Ints) -> Spans: ...
    def cut_many(self, texts: list[str], *, threads: int | None) -> Sequence[object]: ...


class WordTagger(Protocol):
    """What a column needs of a tagger."""

    @property
    def tags(self) -> Sequence[str]: ...
    def spans(self, codes: Array, offsets: Ints) -> tuple[Spans, Array]: ...
    def tag_many(self, texts: list[str], *, threads: int | None) -> Sequence[object]: ...


def is_column(value: object) -> bool:
    """Whether `value` is a column, or a table that was given for one."""
    return bool(_library(value, _COLUMNS) or _library(value, _TABLES))


def cut_column(column: Column, segmenter: Cutter, threads: int | None) -> Column:
    """A column of the same library with each text's list of words. Nulls and the index stay."""

    def cut_arrow(texts: Column) -> Column:
        from yinma.frames.arrow import cut_array

        return cut_array(texts, segmenter.spans, threads)

    thread_count(threads)
    return _map(column, cut_arrow, partial(segmenter.cut_many, threads=threads))


def tag_column(column: Column, tagger: WordTagger, threads: int | None) -> Column:
    """Likewise with words and tags: structs of `word` and `tag` in Arrow, and tuples in pandas."""

    def tag_arrow(texts: Column) -> Column:
        from yinma.frames.arrow import tag_array

        return tag_array(texts, tagger.spans, tagger.tags, threads)

    thread_count(threads)
    return _map(column, tag_arrow, partial(tagger.tag_many, threads=threads))


def _library(value: object, classes: dict[str, tuple[str, ...]]) -> str | None:
    for library, names in classes.items():
        # A library that nobody has imported cannot have made the value.
        module = sys.modules.get(library)
        if module and any(isinstance(value, getattr(module, name, ())) for name in names):
            return library
    return None


def _map(
    column: Column,
    on_arrow: Callable[[Column], Column],
    on_strings: Callable[[list[str]], Sequence[object]],
) -> Column:
    library = _library(column, _COLUMNS)
    if library is None:
        raise YinmaError(
            f"texts is a whole {type(column).__name__}",
            "Give one column of it, as in table['text'].",
        )
    module = sys.modules[library]
    if library == "pyarrow":
        result = on_arrow(column)
        return module.chunked_array([result]) if isinstance(column, module.ChunkedArray) else result
    if library == "polars":
        # By way of a table: Polars before 1.44.2 misreads a bare array of nested strings.
        table = require("pyarrow", "frames").table({"words": on_arrow(column.to_arrow())})
        return module.from_arrow(table).to_series().alias(column.name)
    # Python lists, whatever the column's type. Given Arrow lists, pandas cannot read its own
    # Parquet files back, has no `.str.join`, and cuts long rows short in CSV.
    series = column.to_series() if isinstance(column, module.Index) else column
    values = _map_strings(series, on_strings)
    return module.Series(values, index=series.index, name=series.name, dtype=object)


def _map_strings(
    series: Column, on_strings: Callable[[list[str]], Sequence[object]]
) -> list[object]:
    values = series.to_numpy(object).tolist()
    places = np.flatnonzero(series.notna().to_numpy()).tolist()
    for place in places:
        if not isinstance(values[place], str):
            value, label = short_repr(values[place]), short_repr(series.index[place])
            raise YinmaError(
                f"texts holds {value} at index {label}",
                "Give a column of strings and nulls.",
            )
    for place, row in zip(places, on_strings([values[place] for place in places]), strict=True):
        values[place] = row
    return list(values)
