"""Lines of text in, words out."""

from collections.abc import Iterable
from dataclasses import dataclass

from yinma.formats.words import WordFormat
from yinma.io.text import TextBlock
from yinma.jobs.base import Job, convert_lines
from yinma.segmenter import Segmenter
from yinma.text.utf8 import encode_lines


@dataclass(frozen=True)
class CutJob(Job):
    """`yinma cut`."""

    segmenter: Segmenter
    output: WordFormat
    search: bool = False
    explain: bool = False
    confidence: bool = False

    def convert(self, block: TextBlock) -> bytes:
        if self.explain:
            return convert_lines(self._explain, block)
        return self._cut(block.text)

    def merge(self, pieces: Iterable[bytes]) -> Iterable[bytes]:
        return self.output.merge(pieces)

    def _cut(self, text: str) -> bytes:
        codes, offsets = encode_lines(text)
        spans = self.segmenter.spans(codes, offsets, search=self.search)
        lines = text.split("\n")[:-1] if self.confidence else []
        confidences = [each for line in lines for _, each in self.segmenter.confidence(line)]
        return self.output.write(codes, offsets, spans, confidences=confidences or None)

    def _explain(self, line: str) -> str:
        words = self._cut(line + "\n").decode("utf-8", "surrogatepass")
        return f"{self.segmenter.explain(line)}\n{words}\n" if line.strip() else words
