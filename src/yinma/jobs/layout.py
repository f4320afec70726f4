"""How the words of lines, and their tags if any, are written out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from yinma.errors import YinmaError
from yinma.jobs.job import json_line, to_utf8
from yinma.native.arrays import Array, Ints
from yinma.text import conllu
from yinma.text.codes import Spans, decode
from yinma.text.utf8 import Joiner

FORMATS = ("text", "json", "conllu")


@dataclass(frozen=True)
class Layout:
    """An output format and its options."""

    format: str = "text"
    delimiter: str = " "
    column: str = "upos"

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise YinmaError(f"format is {self.format!r}. Give one of {', '.join(FORMATS)}.")
        if not isinstance(self.delimiter, str):
            raise YinmaError(f"delimiter is {self.delimiter!r}. Give a str.")

    @property
    def is_one_line(self) -> bool:
        """Whether each line of input gives one line of output."""
        return self.format != "conllu" and "\n" not in self.delimiter

    def write(
        self,
        codes: Array,
        offsets: Ints,
        spans: Spans,
        ids: Array | None = None,
        tags: Sequence[str] = (),
    ) -> bytes:
        """The output for the lines between `offsets` in `codes`. `ids` index `tags` by word."""
        if self.format == "text":
            suffixes = ["/" + conllu.on_one_line(tag) for tag in tags] or [""]
            return Joiner(self.delimiter, suffixes)(codes, spans, ids)
        names = [] if ids is None else [tags[each] for each in ids.tolist()]
        write_line = _json_line if self.format == "json" else self._conllu_sentence
        lines = _lines(codes, offsets, spans, names)
        return to_utf8("".join(write_line(*line) for line in lines))

    def _conllu_sentence(self, text: str, spans: list[tuple[int, int]], tags: list[str]) -> str:
        if not tags:  # a tagger has left white space out already
            spans = [(start, end) for start, end in spans if not text[start:end].isspace()]
        return conllu.format_sentence(text, spans, tags, self.column)


def _json_line(text: str, spans: list[tuple[int, int]], tags: list[str]) -> str:
    tokens = [{"word": text[start:end], "start": start, "end": end} for start, end in spans]
    for token, tag in zip(tokens, tags, strict=False):
        token["tag"] = tag
    return json_line({"text": text, "tokens": tokens})


def _lines(
    codes: Array, offsets: Ints, spans: Spans, tags: list[str]
) -> Iterator[tuple[str, list[tuple[int, int]], list[str]]]:
    """Each line with its words' places in it and their tags."""
    text = decode(codes)
    origins = offsets[:-1].repeat(spans.offsets[1:] - spans.offsets[:-1])
    starts, ends = (spans.starts - origins).tolist(), (spans.ends - origins).tolist()
    places = list(zip(starts, ends, strict=True))
    lines = zip(pairwise(offsets.tolist()), pairwise(spans.offsets.tolist()), strict=True)
    for (begin, end), (first, last) in lines:
        yield text[begin:end], places[first:last], tags[first:last]
