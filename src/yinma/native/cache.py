"""Compiled kernels on disk: Numba's cache, with four changes.

- It goes stale when any of our sources changes, where Numba would miss a callee in another file.
- Each variant has a file of its own. With Numba's shared index, two processes that compile at once
  can pair one's entry with the other's code.
- Loading does not first set up the compiler, which would double a short run's time.
- A full disk or a damaged file costs only the compiling.
"""

import hashlib
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, serialize
from numba.core.runtime import rtsys

from yinma.errors import YinmaError
from yinma.files import atomic_write

_DIGEST_BYTES = hashlib.sha256().digest_size


@cache
def _sources() -> bytes:
    paths = sorted(map(str, Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(Path(path).read_bytes() for path in paths)).digest()


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """A file is a digest, of the sources and of its own contents, and then the code."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            data = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        code = data[_DIGEST_BYTES:]
        if data[:_DIGEST_BYTES] != self._digest(code):
            return None
        rtsys.initialize(context)
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            code = serialize.dumps(self._impl.reduce(compiled))
            with (
                suppress(YinmaError),
                atomic_write(self._path(signature, compiled.codegen)) as file,
            ):
                file.write(self._digest(code) + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = self._index_key(signature, codegen), config.BOUNDSCHECK, numba.__version__
        variant = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant}.nbc")

    def _digest(self, code: bytes) -> bytes:
        # Numba's own stamp, of the kernel's file, serves kernels from outside the package.
        stamp = repr(self._impl.locator.get_source_stamp()).encode()
        return hashlib.sha256(_sources() + stamp + code).digest()
