"""How the words of lines, and their tags if any, are written out."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, repeat
from json.encoder import encode_basestring as _quoted

import numpy as np

from yinma.arrays import Array, Ints
from yinma.checks import choice
from yinma.errors import YinmaError
from yinma.formats.output import safe_json, to_utf8
from yinma.text import conllu
from yinma.text.codepoints import Spans, decode
from yinma.text.conllu import Word
from yinma.text.utf8 import Joiner

FORMATS = ("text", "json", "conllu")
_WORDS_AT_A_TIME = 2**14


@dataclass(frozen=True)
class WordFormat:
    """An output format and its options."""

    name: str = "text"
    delimiter: str = " "
    column: str = "upos"

    def __post_init__(self) -> None:
        choice("format", self.name, FORMATS)
        if not isinstance(self.delimiter, str):
            raise YinmaError(f"delimiter is {self.delimiter!r}", "Give a str.")

    @property
    def is_one_line(self) -> bool:
        """Whether each line of input gives one line of output."""
        return self.name != "conllu" and "\n" not in self.delimiter

    def write(
        self,
        codes: Array,
        offsets: Ints,
        spans: Spans,
        ids: Array | None = None,
        tags: Sequence[str] = (),
        confidences: Iterable[float] | None = None,
    ) -> bytes:
        """The output for the lines between `offsets` in `codes`.

        For each word, `ids` have its place in `tags`, and `confidences` its probability.
        """
        if self.name == "text":
            suffixes = ["/" + conllu.on_one_line(tag) for tag in tags] or [""]
            return Joiner(self.delimiter, suffixes)(codes, spans, ids)
        text, words = decode(codes), _words(offsets, spans, ids, tags)
        remaining = None if confidences is None else iter(confidences)
        sizes = np.diff(spans.offsets).tolist()
        output = io.BytesIO()
        for (begin, end), n_words in zip(pairwise(offsets.tolist()), sizes, strict=True):
            line, its_words = text[begin:end], islice(words, n_words)
            if self.name == "json":
                output.writelines(map(to_utf8, _json_line(line, its_words, remaining)))
            else:
                output.writelines(map(to_utf8, conllu.new_sentence(line, its_words, self.column)))
        return output.getvalue()

    def merge(self, pieces: Iterable[bytes]) -> Iterable[bytes]:
        """The final form of what `write` gave for the blocks of all the files."""
        return conllu.number_sentences(pieces) if self.name == "conllu" else pieces


def _json_line(
    text: str, words: Iterator[Word], confidences: Iterator[float] | None
) -> Iterator[str]:
    """Written by hand and in parts: a dict for each word would be slow, and vast on a long line."""
    opening = f'{{"text": {_quoted(text)}, "tokens": ['
    while True:
        tokens = [
            f'{{"word": {_quoted(text[start:end])}, "start": {start}, "end": {end}'
            + ("}" if tag is None else f', "tag": {_quoted(tag)}}}')
            for start, end, tag in islice(words, _WORDS_AT_A_TIME)
        ]
        if confidences is not None:
            tokens = [f'{each[:-1]}, "confidence": {next(confidences):.6g}}}' for each in tokens]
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
