"""Lines or whole files in, their keywords out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from yinma.formats.output import json_line, to_utf8
from yinma.io.text import TextBlock
from yinma.jobs.base import Job, convert_lines
from yinma.keyphrases import KeywordExtractor


@dataclass(frozen=True)
class KeywordsJob(Job):
    """`yinma keywords`. Each line is a text, or with `whole_files` each file."""

    extractor: KeywordExtractor
    n: int
    as_json: bool = False
    delimiter: str = "\t"
    whole_files: bool = False

    def run(self, blocks: Iterable[TextBlock], threads: int | None) -> Iterator[bytes]:
        if self.whole_files:
            return iter([to_utf8(self._line("".join(block.text for block in blocks)))])
        return super().run(blocks, threads)

    def convert(self, block: TextBlock) -> bytes:
        return convert_lines(self._line, block)

    def _line(self, text: str) -> str:
        found = self.extractor.extract(text, self.n)
        if self.as_json:
            return json_line({"keywords": [{"keyword": k, "weight": w} for k, w in found]})
        return self.delimiter.join(keyword for keyword, _ in found) + "\n"
