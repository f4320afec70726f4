"""Compiled kernels on disk: Numba's cache, with four changes.

- It goes stale when an imported module changes, where Numba would miss a callee in another file.
- Each variant has a file of its own. With Numba's shared index, two processes that compile at once
  can pair one's entry with the other's code.
- Loading does not first set up the compiler, which would double a short run's time.
- A full disk or a damaged file costs only the compiling.
"""

import hashlib
import pickle
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, serialize
from numba.core.runtime import rtsys

from yinma.errors import YinmaError
from yinma.io.atomic import atomic_write

_DIGEST_BYTES = hashlib.sha256().digest_size
_IMPORT = re.compile(r"^from (yinma[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """The text of one of our modules, and the names that it imports from the others."""
    stem = Path(__file__).parents[2].joinpath(*module.split("."))
    files = [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
    text = b"".join(path.read_bytes() for path in files)
    imports = _IMPORT.findall(text.decode())
    members = [f"{home}.{name}" for home, names in imports for name in re.findall(r"\w+", names)]
    return text, [*(home for home, _ in imports), *(name for name in members if name.islower())]


@cache
def _sources(module: str) -> bytes:
    """A digest of a module and of all that it imports, which is all that its kernels can see."""
    modules = [module]
    for each in modules:
        modules += [name for name in dict.fromkeys(_source(each)[1]) if name not in modules]
    return hashlib.sha256(b"".join(_source(each)[0] for each in modules)).digest()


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
        return hashlib.sha256(_sources(self._py_func.__module__) + stamp + code).digest()
