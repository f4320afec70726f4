"""Where a command's input comes from."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar, cast

import click

from yinma.cli.outputs import check_outputs, open_output, write_pieces
from yinma.cli.process import note
from yinma.errors import EncodingError, YinmaError
from yinma.io.text import Source, TextBlock, encoding_remedy, is_gzip, open_bytes, read_blocks
from yinma.progress import progress

if TYPE_CHECKING:
    from distributed import Client

    from yinma.jobs.base import Job
    from yinma.text.wordlists import Entry

Item = TypeVar("Item")

_HEAD = 4096
_FASTA_SUFFIXES = (".fa", ".fasta", ".fna", ".faa", ".fas", ".ffn", ".mfa")
# After any comments, a heading and then a line of letters. Lines of symbols may begin with > too.
_FASTA_START = re.compile(r"(?:\s*[;#].*\n)*\s*> ?\w.*\n\s*[A-Za-z*-]+\s*(?:\n|\Z)")


@dataclass(frozen=True)
class Inputs:
    """The options that say what a command reads, where it runs and where its result goes."""

    files: Sequence[str]
    output: str | None
    encoding: str
    threads: int | None
    text: Sequence[str] = ()
    word_lists: Sequence[str] = ()
    words_encoding: str | None = None
    scheduler: str | None = None

    def check(self, *models: str | None, plot: str | None = None) -> None:
        """Refuse what cannot work now, before any model is loaded or any file worked through."""
        if self.text and self.files:
            raise click.UsageError("Give either files or -t TEXT, not both.")
        names = [] if self.text else self.files or ["-"]
        if self.scheduler and ("-" in names or not names):
            raise click.UsageError("--scheduler needs files that the workers can read.")
        for name in [] if self.scheduler else names:
            # Opening a named pipe would use up its writer.
            if name != "-" and (not os.access(name, os.F_OK) or Path(name).is_file()):
                with open_bytes(name):
                    pass
        check_outputs([self.output, *filter(None, [plot])], [*names, *self.word_lists, *models])

    def check_tables(self, fields: Sequence[str], characters: bool) -> None:
        """Refuse what `--field` cannot go with. Without it, warn of a table's name."""
        if fields and (characters or self.scheduler):
            other = "--characters" if characters else "--scheduler"
            raise click.UsageError(f"--field reads whole cells on this machine. Leave out {other}.")
        for name in [] if fields else self.files:
            if is_table(name):
                note(f"Warning: without --field, each line of {name} is a sequence of its own.")

    def are_fasta(
        self,
        kind: str | None,
        fields: Sequence[str],
        by: str | None,
        symbols: Iterable[object],
        if_unknown: bool = False,
    ) -> bool:
        """Whether the input is FASTA: as `--input` says, else by its names or its first lines."""
        if kind and (fields or by):
            raise click.UsageError("--field and --by read tables. Leave out --input.")
        if kind or fields or by or any(str(symbol).startswith(">") for symbol in symbols):
            found = {kind == "fasta"}
        else:
            found = {_is_fasta(*each, if_unknown) for each in self.sources()}
        if len(found) > 1:
            raise click.UsageError("Only some of the files are FASTA. Give one kind at a time.")
        if self.scheduler and True in found:
            raise click.UsageError("FASTA is read on this machine. Leave out --scheduler.")
        return found.pop()

    def have_headings(self, labels: Sequence[object]) -> bool:
        """Whether the input is files that are named as tables, and begin with these labels."""

        def has_them(name: str) -> bool:
            head = _head(name, self.encoding).casefold() if is_table(name) else ""
            return all(isinstance(each, str) and each.casefold() in head for each in labels)

        return bool(labels and self.files and not self.scheduler) and all(map(has_them, self.files))

    def sources(self) -> list[tuple[Source, str]]:
        """Each input, with its encoding."""
        if not self.text:
            return [(_source(name), self.encoding) for name in self.files or ["-"]]
        lines = "".join(text.removesuffix("\n") + "\n" for text in self.text)
        stream = io.BytesIO(lines.encode("utf-8", "surrogateescape"))
        stream.name = "-t"
        return [(stream, "utf-8")]

    def read(self, reader: Callable[..., Iterable[Item]]) -> list[Item]:
        """What `reader(source, encoding=…)` finds in each input, end to end."""
        return [each for source, name in self.sources() for each in reader(source, encoding=name)]

    def words(self) -> list[Entry] | None:
        """The entries of all the word lists, or None if there are none."""
        if not self.word_lists:
            return None
        from yinma.text.wordlists import read_words

        encoding = self.words_encoding or self.encoding
        try:
            lists = [list(read_words(_source(name), encoding=encoding)) for name in self.word_lists]
        except EncodingError as error:
            error.remedy = encoding_remedy("--words-encoding")
            raise
        return [entry for entries in lists for entry in entries] or None

    def cluster(self) -> AbstractContextManager[Client]:
        """A Dask client for `--scheduler`."""
        from yinma.cluster.tasks import connect

        return connect(str(self.scheduler))

    def run(
        self,
        job: Job,
        watch: Callable[[TextBlock], None] = lambda block: None,
        finish: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `job` on the input and write the results.

        `watch` sees each block that is read on this machine. `finish` can still fail the run.
        """
        with open_output(self.output) as file:
            if self.scheduler:
                from yinma.cluster.files import run_job

                with self.cluster() as client:
                    write_pieces(run_job(client, job, self.files, self.encoding), file)
            else:
                self._run_here(job, watch, file)
            finish()

    def _run_here(self, job: Job, watch: Callable[[TextBlock], None], file: BinaryIO) -> None:
        with self.blocks(file, watch) as files:
            pieces = (piece for blocks in files for piece in job.run(blocks, self.threads))
            write_pieces(job.merge(pieces), file)

    @contextmanager
    def blocks(
        self,
        output: BinaryIO,
        watch: Callable[[TextBlock], None] = lambda block: None,
        whole_lines: bool = True,
    ) -> Iterator[Iterator[Iterator[TextBlock]]]:
        """The blocks of each input, with a bar that shows how far they have been read."""

        def read(source: Source, encoding: str) -> Iterator[TextBlock]:
            for block in read_blocks(source, encoding=encoding, whole_lines=whole_lines):
                # A bar would run into results on the same screen, or into what is being typed.
                if self.files and not output.isatty():
                    advance(block.bytes_read)
                watch(block)
                yield block

        with progress("Reading", self._size()) as advance:
            yield (read(*each) for each in self.sources())

    def _size(self) -> int | None:
        if self.files and all(Path(name).is_file() and not is_gzip(name) for name in self.files):
            return sum(Path(name).stat().st_size for name in self.files)
        return None


def is_table(name: str) -> bool:
    """Whether a file's name is that of a table."""
    return name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))


def _head(name: str, encoding: str) -> str:
    """How a file begins; or nothing if, like a named pipe, it could not be read again."""
    if not Path(name).is_file():
        return ""
    blocks = read_blocks(name, encoding=encoding, whole_lines=False)
    return next((block.text[:_HEAD] for block in blocks), "")


def _is_fasta(source: Source, encoding: str, if_unknown: bool) -> bool:
    if not isinstance(source, io.BufferedIOBase):
        if str(source).lower().removesuffix(".gz").endswith(_FASTA_SUFFIXES):
            return True
        head = _head(str(source), encoding)
        return bool(_FASTA_START.match(head)) if head else if_unknown
    if isinstance(source, io.BytesIO):
        head_bytes = source.getbuffer()[:_HEAD].tobytes()
    else:
        head_bytes = source.peek(1) if isinstance(source, io.BufferedReader) else b""
    return if_unknown or bool(_FASTA_START.match(head_bytes[:_HEAD].decode("utf-8-sig", "replace")))


def _source(name: str) -> Source:
    """A file's name, or standard input for `-`."""
    if name != "-":
        return name
    if sys.stdin is None:
        raise YinmaError("standard input is closed", "Give a file or -t TEXT.")
    return cast(io.BufferedIOBase, sys.stdin.buffer)
