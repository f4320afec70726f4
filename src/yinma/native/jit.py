"""The decorators that turn functions into machine code."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

from yinma.native.cache import KernelCache
from yinma.native.inlining import PartCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives inf or NaN as in NumPy, which spares a branch in every loop.
# No kernel allocates arrays, so none needs to count references to them.
_COMMON: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _entry_point(function: Function, **options: bool) -> Function:
    compiled = numba.njit(**_COMMON, **options)(function)
    # With no writable cache folder, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """An entry point that releases the GIL. Pass it its scratch space and its outputs."""
    return _entry_point(function, nogil=True)


def object_kernel(function: Function) -> Function:
    """An entry point that holds the GIL, to read and make Python objects."""
    return _entry_point(function)


def inline(function: Function) -> Function:
    """A part of kernels, not callable from Python. A constant integer argument stays constant."""
    options = {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**_COMMON, **options, pipeline_class=PartCompiler)(function))


def _expect_short_loops(_: Any) -> Any:
    """Keep LLVM from unrolling this kernel's loops, which makes those of a few turns slower."""

    def write(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if builder.module.triple.startswith("x86_64"):
            # llvmlite's own `add` knows no attributes with a value.
            set.add(builder.function.attributes, '"tune-cpu"="x86-64"')

    return numba.void(), write


expect_short_loops: Callable[[], None] = intrinsic(_expect_short_loops)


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
