"""What every job has in common: blocks in, UTF-8 out, in order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from yinma.errors import YinmaError
from yinma.formats.output import to_utf8
from yinma.io.text import TextBlock
from yinma.threads import map_in_order


class Job(ABC):
    """A model and an output format. Jobs are picklable and may run on many threads at once."""

    @abstractmethod
    def convert(self, block: TextBlock) -> bytes:
        """The output for one block."""

    def run(self, blocks: Iterable[TextBlock], threads: int | None) -> Iterator[bytes]:
        """The output for one file, in pieces."""
        return map_blocks(self.convert, blocks, threads)

    def merge(self, pieces: Iterable[bytes]) -> Iterable[bytes]:
        """The final output, from the pieces of all the files in their order."""
        return pieces


def map_blocks(
    convert: Callable[[TextBlock], bytes], blocks: Iterable[TextBlock], threads: int | None
) -> Iterator[bytes]:
    """Convert blocks on threads, and give all that is owed before the input may pause."""
    for has_text, burst in groupby(blocks, lambda block: bool(block.text)):
        if has_text:
            yield from map_in_order(convert, burst, threads)


def convert_lines(convert: Callable[[str], str], block: TextBlock) -> bytes:
    """Convert one line at a time, and name the line that fails."""
    pieces = []
    for number, line in enumerate(block.lines(), block.first_line):
        try:
            pieces.append(convert(line))
        except YinmaError as error:
            raise error.at(block.name, number) from None
    return to_utf8("".join(pieces))
