"""Where machine code is kept. A file is a digest of the sources and the code, then the code."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from yinma.errors import YinmaError
from yinma.io.atomic import atomic_write

_PACKAGE = Path(__file__).parents[1]
_DIGEST_BYTES = hashlib.sha256().digest_size


def folders() -> list[Path]:
    """All are read, in this order, and the first that allows it is written to."""
    # Installations that share a folder must not replace each other's files.
    own = "yinma-" + hashlib.sha256(os.fsencode(_PACKAGE)).hexdigest()[:12]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, own)]
    found = [_PACKAGE / "__pycache__" / "kernels"]
    with suppress(RuntimeError):  # a user may have no home
        caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        found.append(Path(caches or Path.home() / ".cache", own))
    return found


def read(name: str, sources: bytes) -> bytes | None:
    """The code that was made from these `sources`. A stale or damaged file counts as none."""
    for folder in folders():
        with suppress(OSError):
            data = (folder / name).read_bytes()
            if data[:_DIGEST_BYTES] == _digest(sources, code := data[_DIGEST_BYTES:]):
                return code
    return None


def write(name: str, sources: bytes, code: bytes) -> None:
    """A full or read-only disk costs only the compiling in the next process."""
    with suppress(YinmaError), atomic_write(writable_folder() / name) as file:
        file.write(_digest(sources, code) + code)


def writable_folder() -> Path:
    """The first of `folders` that takes a file."""
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    raise YinmaError(
        f"compiled code cannot be written to {' or '.join(map(str, folders()))}",
        "Set NUMBA_CACHE_DIR to a folder that may be written to.",
    )


def _digest(sources: bytes, code: bytes) -> bytes:
    return hashlib.sha256(sources + code).digest()
