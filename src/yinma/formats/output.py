"""How the words of lines, and their tags if any, are written out."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, repeat
from json.encoder import encode_basestring as _quoted

import numpy as np

from yinma.arrays import Array, Ints
from yinma.errors import YinmaError
from yinma.text import conllu
from yinma.text.codepoints import Spans, decode
from yinma.text.conllu import Word
from yinma.text.utf8 import Joiner

# JSON allows these bare, but they end a line for some readers or command a terminal.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


FORMATS = ("text", "json", "conllu")
_WORDS_AT_A_TIME = 2**14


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
        write_line = _json_line if self.format == "json" else self._conllu_sentence
        text, words = decode(codes), _words(offsets, spans, ids, tags)
        sizes = np.diff(spans.offsets).tolist()
        output = io.BytesIO()
        for (begin, end), n_words in zip(pairwise(offsets.tolist()), sizes, strict=True):
            output.writelines(map(to_utf8, write_line(text[begin:end], islice(words, n_words))))
        return output.getvalue()

    def _conllu_sentence(self, text: str, words: Iterator[Word]) -> Iterator[str]:
        return conllu.new_sentence(text, words, self.column)


def _json_line(text: str, words: Iterator[Word]) -> Iterator[str]:
    """Written by hand and in parts: a dict for each word would be slow, and vast on a long line."""
    opening = f'{{"text": {_quoted(text)}, "tokens": ['
    while True:
        tokens = [
            f'{{"word": {_quoted(text[start:end])}, "start": {start}, "end": {end}'
            + ("}" if tag is None else f', "tag": {_quoted(tag)}}}')
            for start, end, tag in islice(words, _WORDS_AT_A_TIME)
        ]
        if not tokens and opening == ", ":
            break
        yield safe_json(opening + ", ".join(tokens))
        opening = ", "
    yield "]}\n"


def _words(offsets: Ints, spans: Spans, ids: Array | None, tags: Sequence[str]) -> Iterator[Word]:
    """Each word's place in its own line, and its tag."""
    origins = offsets[:-1].repeat(np.diff(spans.offsets))
    for first in range(0, len(origins), _WORDS_AT_A_TIME):
        part = slice(first, first + _WORDS_AT_A_TIME)
        starts, ends = spans.starts[part] - origins[part], spans.ends[part] - origins[part]
        names = repeat(None) if ids is None else map(tags.__getitem__, ids[part].tolist())
        yield from zip(starts.tolist(), ends.tolist(), names, strict=False)


def json_line(value: object) -> str:
    """One line of JSON Lines, with Chinese left readable."""
    return safe_json(json.dumps(value, ensure_ascii=False)) + "\n"


def safe_json(text: str) -> str:
    """The same JSON, with every character escaped that could be taken for more than text."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def to_utf8(text: str) -> bytes:
    """Output is UTF-8 whatever the locale."""
    return text.encode("utf-8", "backslashreplace")
