"""Where a command's output goes."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import click

from yinma.errors import YinmaError
from yinma.formats.output import to_utf8
from yinma.io.atomic import atomic_write, write_error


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
        raise YinmaError("standard output is closed", "Name a file with -o.")
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno == errno.EINVAL and sys.platform == "win32":  # its word for a closed pipe
            raise BrokenPipeError from None
        raise write_error("standard output", error) from None


def write_report(text: str, output: str | None) -> None:
    """Write a command's whole result."""
    with open_output(output) as file:
        write_pieces([to_utf8(text)], file)


def _check_place(output: Path) -> None:
    try:
        if output.is_dir():
            raise YinmaError(f"cannot write {output}: it is a folder", "Give a file's name.")
        if not output.parent.is_dir():
            raise YinmaError(
                f"cannot write {output}: there is no folder {output.parent}", "Make it."
            )
    except OSError as error:
        raise write_error(str(output), error) from None


def write_pieces(pieces: Iterable[bytes], file: BinaryIO) -> None:
    """Write each piece whole, and pass it on at once."""
    for piece in pieces:
        rest = memoryview(piece)
        while rest:  # under `python -u`, one write may take only a part
            rest = rest[file.write(rest) :]
        file.flush()


def _identity(name: str, standard_stream: TextIO) -> tuple[int, int] | None:
    """What tells one ordinary file from another. Devices and pipes have nothing to lose."""
    try:
        status = os.fstat(standard_stream.fileno()) if name == "-" else Path(name).stat()
    except (OSError, ValueError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
