"""The decorators that turn functions into machine code."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from yinma.native.arrays import plain

__all__ = ["allocating_kernel", "inline", "kernel", "object_kernel", "plain"]

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives inf or NaN as in NumPy, which spares a branch in every loop.
_COMMON: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _entry_point(function: Function, **options: bool) -> Function:
    compiled = numba.njit(**_COMMON, **options)(function)
    # With no writable cache folder, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """An entry point that releases the GIL. It allocates nothing, so it counts no references."""
    return _entry_point(function, nogil=True, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """An entry point that releases the GIL and may make arrays."""
    return _entry_point(function, nogil=True)


def object_kernel(function: Function) -> Function:
    """An entry point that holds the GIL, to read and make Python objects."""
    return _entry_point(function, _nrt=False)


def inline(function: Function) -> Function:
    """A part of kernels, not callable from Python. A constant integer argument stays constant."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**_COMMON, **options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells a person at a terminal, once, why the first run pauses."""

    said = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("yinma.") and sys.stderr and sys.stderr.isatty():
            self.said = True
            print("yinma: compiling for this processor; later runs reuse it.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
