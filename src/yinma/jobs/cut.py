"""Lines of text in, words out."""

from dataclasses import dataclass

from yinma.formats.output import Layout
from yinma.io.text import TextBlock
from yinma.jobs.base import Job, convert_lines
from yinma.segmenter import Segmenter
from yinma.text.utf8 import encode_lines


@dataclass(frozen=True)
class Cutting(Job):
    """`yinma cut`."""

    segmenter: Segmenter
    layout: Layout
    search: bool = False
    explain: bool = False

    def convert(self, block: TextBlock) -> bytes:
        if self.explain:
            return convert_lines(self._explain, block)
        return self._cut(block.text)

    def _cut(self, text: str) -> bytes:
        codes, offsets = encode_lines(text)
        spans = self.segmenter.spans(codes, offsets, search=self.search)
        return self.layout.write(codes, offsets, spans)

    def _explain(self, line: str) -> str:
        words = self._cut(line + "\n").decode("utf-8", "surrogatepass")
        return f"{self.segmenter.explain(line)}\n{words}\n" if line.strip() else words
