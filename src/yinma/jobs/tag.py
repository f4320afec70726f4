"""Lines of text, lines of words or CoNLL-U in, tagged words out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, groupby
from typing import TypeVar

import numpy as np

from yinma.arrays import offsets_of_items
from yinma.formats.output import to_utf8
from yinma.formats.words import WordFormat
from yinma.io.layout import SAMPLE_LINES
from yinma.io.text import TextBlock
from yinma.jobs.base import Job, convert_lines, map_blocks
from yinma.segmenter import Segmenter
from yinma.tagger import Tagger
from yinma.text import conllu
from yinma.text.codepoints import Spans, encode
from yinma.text.language import has_han, language_of
from yinma.text.sentences import sentences as split_into_sentences
from yinma.text.tagsets import is_universal
from yinma.text.utf8 import encode_lines
from yinma.text.wordlists import Entry

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class TagJob(Job):
    """`yinma tag`. Without a tagger, each line gets the bundled one for its language.

    `segmenter` and the user's `words` go to whichever tagger is used.
    `source` is "text", "words" or "conllu", and None tells text from CoNLL-U by looking. With
    `keep_conllu`, CoNLL-U comes out as CoNLL-U whatever the output's format. `split_sentences`
    makes a line of each sentence of raw text, and None does so for CoNLL-U alone.
    """

    tagger: Tagger | None
    output: WordFormat
    segmenter: Segmenter | None = None
    words: Sequence[Entry] | None = None
    source: str | None = None
    keep_conllu: bool = False
    explain: bool = False
    confidence: bool = False
    split_sentences: bool | None = None

    def run(self, blocks: Iterable[TextBlock], threads: int | None) -> Iterator[bytes]:
        is_conllu = self.source == "conllu"
        if self.source is None:
            is_conllu, blocks = _look_for_conllu(iter(blocks))
        if is_conllu:
            return map_blocks(self._convert_conllu, _whole_sentences(blocks), threads)
        return super().run(blocks, threads)

    def convert(self, block: TextBlock) -> bytes:
        split = self.split_sentences
        if self.source != "words" and (self.output.name == "conllu" if split is None else split):
            block = block._replace(text="".join(map(_sentence_lines, block.lines())))
        if self.explain:
            return convert_lines(self._explain, block)
        if self.source == "words":
            return self._write_words([line.split() for line in block.lines()])
        return self._tag_text(block.text)

    def merge(self, pieces: Iterable[bytes]) -> Iterable[bytes]:
        return self.output.merge(pieces)

    @cached_property
    def _chinese(self) -> Tagger:
        tagger = self.tagger or Tagger.load("zh")
        return self._with_words(tagger.with_segmenter(self.segmenter) if self.segmenter else tagger)

    @cached_property
    def _english(self) -> Tagger:
        return self._chinese if self.tagger else self._with_words(Tagger.load("en"))

    def _with_words(self, tagger: Tagger) -> Tagger:
        return tagger.with_words(self.words) if self.words else tagger

    def _tagger(self, language: str) -> Tagger:
        return self._chinese if language == "zh" else self._english

    def _language(self, text_or_words: str | list[str]) -> str:
        if self.tagger:
            return "zh"  # either would do
        return language_of(
            text_or_words if isinstance(text_or_words, str) else " ".join(text_or_words)
        )

    def _by_language(
        self,
        work: Callable[[Tagger, list[Item]], list[Result]],
        items: list[Item],
        languages: list[str],
    ) -> list[Result]:
        """Hand each tagger its share of `items`, and put the results back in order."""
        results = {}
        for language in set(languages):
            share = list(compress(items, map(language.__eq__, languages)))
            results[language] = iter(work(self._tagger(language), share))
        return [next(results[language]) for language in languages]

    def _tag_text(self, text: str) -> bytes:
        if self.tagger or not has_han(text):
            return self._write_text(self._english, text)
        lines = text.split("\n")[:-1]
        languages = [language_of(line) if line.strip() else "zh" for line in lines]
        if "en" not in languages:
            return self._write_text(self._chinese, text)

        def tag_lines(tagger: Tagger, lines: Iterable[str]) -> bytes:
            return self._write_text(tagger, "\n".join(lines) + "\n")

        if self.output.is_one_line:
            tagged = self._by_language(
                lambda *part: tag_lines(*part).split(b"\n"), lines, languages
            )
            return b"\n".join(tagged) + b"\n"
        runs = groupby(lines, language_of)
        return b"".join(tag_lines(self._tagger(language), run) for language, run in runs)

    def _write_text(self, tagger: Tagger, text: str) -> bytes:
        codes, offsets = encode_lines(text)
        lines = text.split("\n")[:-1] if self.confidence else []
        confidences = [each for line in lines for _, _, each in tagger.confidence(line)]
        spans, ids = tagger.spans(codes, offsets)
        return self.output.write(codes, offsets, spans, ids, tagger.tags, confidences or None)

    def _tag_words(self, sentences: list[list[str]]) -> list[list[str]]:
        def tag_many(tagger: Tagger, sentences: list[list[str]]) -> list[list[str]]:
            return [[tag for _, tag in each] for each in tagger.tag_many(sentences, threads=1)]

        return self._by_language(tag_many, sentences, list(map(self._language, sentences)))

    def _write_words(self, sentences: list[list[str]]) -> bytes:
        """Write given words as if each sentence were a line with one space between its words."""
        tags = list(chain.from_iterable(self._tag_words(sentences)))
        codes, offsets = encode(map(" ".join, sentences))
        lengths = np.fromiter(map(len, chain.from_iterable(sentences)), np.int64)
        rows = offsets_of_items(sentences)
        has_space_before = np.ones(len(lengths) + 1, np.int64)
        has_space_before[rows] = 0
        ends = np.cumsum(lengths + has_space_before[:-1])
        numbers = {tag: number for number, tag in enumerate(dict.fromkeys(tags))}
        ids = np.array([numbers[tag] for tag in tags], np.int32)
        confidences = [
            each
            for words in (sentences if self.confidence else [])
            for _, _, each in self._tagger(self._language(words)).confidence(words)
        ]
        spans = Spans(ends - lengths, ends, rows)
        return self.output.write(codes, offsets, spans, ids, [*numbers], confidences or None)

    def _convert_conllu(self, block: TextBlock) -> bytes:
        sentences = list(conllu.read_sentences(block.lines(), block.name, block.first_line))
        worded = [sentence.words for sentence in sentences if sentence.rows]
        if self.explain:
            return to_utf8("".join(map(self._explain_words, worded)))
        if self.output.name != "conllu" and not self.keep_conllu:
            return self._write_words(worded)
        tags = iter(self._tag_words(worded))
        column = self.output.column
        return to_utf8(
            "".join(each.with_tags(next(tags) if each.rows else [], column) for each in sentences)
        )

    def _explain(self, line: str) -> str:
        if not line.strip():
            return "\n"
        if self.source == "words":
            return self._explain_words(line.split())
        tagged = self._tag_text(line + "\n").decode("utf-8", "surrogatepass")
        return f"{self._tagger(self._language(line)).explain(line)}\n{tagged}\n"

    def _explain_words(self, words: list[str]) -> str:
        tagged = self._write_words([words]).decode("utf-8", "surrogatepass")
        return f"{self._tagger(self._language(words)).explain(words)}\n{tagged}\n"


def tag_column_for(tagger: Tagger | None) -> str:
    """The column of CoNLL-U that a tagger's tags belong in."""
    if tagger is None:
        return "upos"
    recorded = tagger.metadata.get("column")
    if isinstance(recorded, str) and recorded in conllu.COLUMNS:
        return recorded
    return "upos" if is_universal(tagger.tags) else "xpos"


def _sentence_lines(line: str) -> str:
    *others, last = split_into_sentences(line) or [""]
    return "\n".join([*map(str.rstrip, others), last]) + "\n"


def _look_for_conllu(blocks: Iterator[TextBlock]) -> tuple[bool, Iterable[TextBlock]]:
    """Read on past CoNLL-U's comments, and no further: someone may be waiting for an answer."""
    head: list[TextBlock] = []
    for block in blocks:
        head.append(block)
        lines = block.text.split("\n", SAMPLE_LINES)[:-1]
        if not all(map(conllu.is_standard_comment, lines)):
            return conllu.is_conllu(block.name, lines), chain(head, blocks)
    return any(conllu.is_conllu(block.name, []) for block in head), head


def _whole_sentences(blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
    """The same lines in blocks that end where sentences do."""
    held: list[TextBlock] = []
    for block in blocks:
        end = ("\n" + block.text).rfind("\n\n") + 1
        if not block.text:
            yield block
        elif not end:
            held.append(block)
        else:
            whole, rest = block.text[:end], block.text[end:]
            yield _joined([*held, block._replace(text=whole)])
            held = [TextBlock(rest, block.name, block.first_line + whole.count("\n"))]
    if held:
        yield _joined(held)


def _joined(blocks: list[TextBlock]) -> TextBlock:
    return blocks[0]._replace(text="".join(block.text for block in blocks))
