"""Where a command's input comes from, and where its output goes."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import click

from yinma.cli.process import note
from yinma.errors import YinmaError
from yinma.formats.output import to_utf8
from yinma.io.atomic import atomic_write, write_error
from yinma.io.text import Source, TextBlock, is_gzip, open_bytes, read_blocks
from yinma.jobs.base import Job
from yinma.progress import progress


@dataclass(frozen=True)
class Run:
    """The options of a command that answers each line of its input."""

    files: Sequence[str]
    text: Sequence[str]
    output: str | None
    encoding: str
    threads: int | None
    scheduler: str | None

    def check(self, *other_inputs: str | None, plot: str | None = None) -> None:
        """Refuse what cannot work, before any model is loaded."""
        if self.text and self.files:
            raise click.UsageError("Give either files or -t TEXT, not both.")
        names = [] if self.text else self.files or ["-"]
        check_inputs(names, self.scheduler)
        check_outputs([self.output, *filter(None, [plot])], [*names, *other_inputs])

    def perform(
        self,
        job: Job,
        watch: Callable[[TextBlock], None] = lambda block: None,
        finish: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `job` on the input and write the results.

        `watch` sees each block that is read here. `finish` can still fail the run.
        """
        with open_output(self.output) as file:
            if self.scheduler:
                from yinma.cluster.files import run_job

                with connection(self.scheduler) as client:
                    write_pieces(run_job(client, job, self.files, self.encoding), file)
            else:
                self._perform_here(job, watch, file)
            finish()

    def _perform_here(self, job: Job, watch: Callable[[TextBlock], None], file: BinaryIO) -> None:
        def blocks(source: Source, encoding: str) -> Iterator[TextBlock]:
            for block in read_blocks(source, encoding=encoding):
                # A bar would run into results on the same screen, or into what is being typed.
                if self.files and not file.isatty():
                    advance(block.bytes_read)
                watch(block)
                yield block

        with progress("Reading", self._size()) as advance:
            for source, encoding in self.sources():
                write_pieces(job.run(blocks(source, encoding), self.threads), file)

    def sources(self) -> list[tuple[Source, str]]:
        """Each input, with its encoding."""
        if not self.text:
            return [(source(name), self.encoding) for name in self.files or ["-"]]
        lines = "".join(text.removesuffix("\n") + "\n" for text in self.text)
        stream = io.BytesIO(lines.encode("utf-8", "surrogateescape"))
        stream.name = "-t"
        return [(stream, "utf-8")]

    def _size(self) -> int | None:
        if self.files and all(Path(name).is_file() and not is_gzip(name) for name in self.files):
            return sum(Path(name).stat().st_size for name in self.files)
        return None


def source(name: str) -> Source:
    """A file's name, or standard input for `-`."""
    if name != "-":
        return name
    if sys.stdin is None:
        raise YinmaError("standard input is closed. Give a file or -t TEXT.")
    return cast(io.BufferedIOBase, sys.stdin.buffer)


def read_all(
    names: Sequence[str], reader: Callable[..., Iterable[Any]], encoding: str
) -> list[Any]:
    """What `reader` finds in each file, end to end."""
    return [each for name in names for each in reader(source(name), encoding=encoding)]


def check_inputs(names: Sequence[str], scheduler: str | None = None) -> None:
    """Report a missing file before the files in front of it have been worked through."""
    if scheduler and ("-" in names or not names):
        raise click.UsageError("--scheduler needs files that the workers can read.")
    for name in [] if scheduler else names:
        # Opening a named pipe would use up its writer.
        if name != "-" and (_identity(name, None) or not os.access(name, os.F_OK)):
            with open_bytes(name):
                pass


def check_tables(
    names: Sequence[str], fields: Sequence[str], characters: bool, scheduler: str | None
) -> None:
    """Refuse what `--field` cannot go with. Without it, warn of a table that is read by lines."""
    if fields and (characters or scheduler):
        other = "--characters" if characters else "--scheduler"
        raise click.UsageError(f"--field reads whole cells on this machine. Leave out {other}.")
    for name in [] if fields else names:
        if name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
            note(f"Warning: without --field, each line of {name} is a sequence of its own.")


def check_outputs(outputs: Sequence[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse an output that is also an input, by any name, or that has no folder to go into."""
    read = {_identity(name, sys.stdin): name for name in inputs if name}
    for name in outputs:
        written = _identity(name or "-", sys.stdout)
        if written and written in read:
            raise click.UsageError(
                f"This run uses {read[written]!r} and would overwrite it. Write to another file."
            )
        if written:
            read[written] = name or "-"
        if name and name != "-":
            _check_place(Path(name))


@contextmanager
def open_output(name: str | None) -> Iterator[BinaryIO]:
    """A file that is written atomically, or standard output."""
    if name is not None and name != "-":
        with atomic_write(name) as file:
            yield file
        return
    if sys.stdout is None:
        raise YinmaError("standard output is closed. Name a file with -o.")
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error("standard output", error) from None


def write_report(text: str, output: str | None) -> None:
    """Write a command's whole result."""
    with open_output(output) as file:
        write_pieces([to_utf8(text)], file)


def connection(address: str) -> AbstractContextManager[Any]:
    """A Dask client for `--scheduler`."""
    from yinma.cluster.tasks import connect

    return connect(address)


def _check_place(output: Path) -> None:
    try:
        if output.is_dir():
            raise YinmaError(f"cannot write {output}: it is a folder. Give a file's name.")
        if not output.parent.is_dir():
            raise YinmaError(f"cannot write {output}: there is no folder {output.parent}. Make it.")
    except OSError as error:
        raise write_error(str(output), error) from None


def write_pieces(pieces: Iterable[bytes], file: BinaryIO) -> None:
    """Write each piece whole, and pass it on at once."""
    for piece in pieces:
        rest = memoryview(piece)
        while rest:  # under `python -u`, one write may take only a part
            rest = rest[file.write(rest) :]
        file.flush()


def _identity(name: str, standard_stream: Any) -> tuple[int, int] | None:
    """What tells one ordinary file from another. Devices and pipes have nothing to lose."""
    try:
        status = os.fstat(standard_stream.fileno()) if name == "-" else Path(name).stat()
    except (OSError, ValueError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
