"""Cutting and tagging Arrow strings in their own buffers, without making a Python string."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from yinma.arrays import Array, Ints
from yinma.errors import YinmaError
from yinma.text.codepoints import Spans, batches
from yinma.text.utf8 import decode_rows
from yinma.threads import map_in_order

#: An Arrow Array or ChunkedArray. pyarrow is optional, so it has no static type.
ArrowColumn: TypeAlias = Any

Words = TypeVar("Words")

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_TAGGED_WORD = pa.struct([("word", pa.large_string()), ("tag", pa.large_string())])


def cut_array(
    array: ArrowColumn, spans: Callable[[Array, Ints], Spans], threads: int | None
) -> ArrowColumn:
    """A large_list<large_string>. Words join back into their text, so they share its bytes."""
    texts = _Texts(array)

    def cut(codes: Array, offsets: Ints, places: Ints) -> tuple[Ints, Ints]:
        found = spans(codes, offsets)
        return places.take(found.starts), found.offsets

    starts, rows = texts.map(cut, threads)
    return texts.lists(rows, texts.between(np.concatenate([*starts, texts.bounds[-1:]])))


def tag_array(
    array: ArrowColumn,
    spans: Callable[[Array, Ints], tuple[Spans, Array]],
    tags: Sequence[str],
    threads: int | None,
) -> ArrowColumn:
    """A large_list<struct<word, tag>>."""
    texts = _Texts(array)
    names = pa.array(tags, pa.large_string())

    def tag(codes: Array, offsets: Ints, places: Ints) -> tuple[ArrowColumn, Ints]:
        found, ids = spans(codes, offsets)
        edges = np.append(np.stack([found.starts, found.ends], axis=1), len(codes))
        words_and_gaps = texts.between(places.take(edges))
        words = words_and_gaps.take(np.arange(0, len(words_and_gaps), 2))
        tagged = pa.StructArray.from_arrays([words, names.take(ids)], fields=list(_TAGGED_WORD))
        return tagged, found.offsets

    tagged, rows = texts.map(tag, threads)
    return texts.lists(rows, pa.concat_arrays([pa.array([], _TAGGED_WORD), *tagged]))


class _Texts:
    """Any Arrow strings as one buffer of UTF-8 and the (N + 1,) bounds of the rows in it."""

    def __init__(self, array: ArrowColumn) -> None:
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if kind not in _TEXT_TYPES and array.null_count < len(array):
            raise YinmaError(f"texts is a column of {array.type}", "Give a column of strings.")
        if array.null_count == len(array):
            array = pa.nulls(len(array), pa.large_string())
        if pa.types.is_dictionary(array.type):
            array = array.cast(pa.dictionary(array.type.index_type, pa.large_string()))
        array = array.cast(pa.large_string())
        if isinstance(array, pa.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        self.nulls = array.is_null() if array.null_count else None
        # A null may still cover bytes, which must not become words.
        self.array = array.fill_null("") if array.null_count else array
        _, bounds, data = self.array.buffers()
        self.data = data or pa.py_buffer(b"")
        self.bounds = np.frombuffer(bounds, np.int64)[self.array.offset :][: len(array) + 1]

    def map(
        self, work: Callable[[Array, Ints, Ints], tuple[Words, Ints]], threads: int | None
    ) -> tuple[list[Words], Ints]:
        """Each batch's words, and the (N + 1,) bounds of the rows among all the words.

        `work` takes what `decode_rows` gives, and gives its words and the rows' bounds in them.
        """

        def decode_and_work(rows: slice) -> tuple[Words, Ints]:
            begin, end = rows.start, rows.stop
            try:
                self.array[begin:end].validate(full=True)
            except pa.ArrowInvalid as error:
                raise YinmaError(
                    f"texts is not a valid column of UTF-8 in rows {begin} to {end - 1}: {error}",
                    "Decode the data with its real encoding.",
                ) from None
            return work(*decode_rows(self.data, self.bounds[begin : end + 1]))

        parts, offsets = [], [np.zeros(1, np.int64)]
        for words, rows in map_in_order(decode_and_work, batches(self.bounds), threads):
            parts.append(words)
            offsets.append(rows[1:] + offsets[-1][-1])
        return parts, np.concatenate(offsets)

    def between(self, edges: Ints) -> ArrowColumn:
        """The strings between successive places in the buffer."""
        buffers = [None, pa.py_buffer(edges), self.data]
        return pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers)

    def lists(self, rows: Ints, items: ArrowColumn) -> ArrowColumn:
        """`items` grouped by row, with the texts' nulls."""
        return pa.LargeListArray.from_arrays(rows, items, mask=self.nulls)
