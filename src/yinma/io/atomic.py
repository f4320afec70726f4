"""Writing files that are either whole or untouched."""

import gzip
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from yinma.errors import YinmaError
from yinma.io.text import PathLike, as_path, is_gzip

_DESCRIPTOR_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")
_partial_files: set[Path] = set()


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error.

    A symbolic link stays and its target is replaced. A device or a pipe is written directly.
    A name that ends in `.gz` is compressed.
    """
    target = as_path(path)
    try:
        with ExitStack() as stack:
            file = stack.enter_context(
                target.open("ab") if _is_stream(target) else _replacing(target)
            )
            if is_gzip(target.name):
                packer = gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)
                file = cast(BinaryIO, stack.enter_context(packer))
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error(str(target), error) from None


def discard_partial_files() -> None:
    """Remove what `atomic_write` has begun, in a process that is about to stop at once."""
    for partial in list(_partial_files):
        with suppress(OSError):
            partial.unlink()


def write_error(name: str, error: OSError) -> YinmaError:
    """The error for a full disk, a missing folder and the like."""
    return YinmaError(
        f"cannot write {name}: {error.strerror}",
        "Check that the folder exists, may be written to and has room.",
    )


@contextmanager
def _replacing(link: Path) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(link))
    exists = target.exists()
    if exists:
        target.open("ab").close()  # renaming would get past a file's write protection
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.part")
    _partial_files.add(partial)
    try:
        with partial.open("xb") as file:
            if exists:
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
        _partial_files.discard(partial)


def _is_stream(path: Path) -> bool:
    # /dev/stdout may lead to an ordinary file, which the shell holds open and we must not replace.
    names_descriptor = path.absolute().parent.as_posix() in _DESCRIPTOR_FOLDERS
    return path.exists() and (names_descriptor or not path.is_file())
