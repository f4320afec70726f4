"""The decorators that turn functions into machine code."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from yinma.errors import YinmaError
from yinma.native import compat

Function = TypeVar("Function", bound=Callable[..., Any])

if compat.IS_JIT_DISABLED:
    raise YinmaError(
        "NUMBA_DISABLE_JIT is set, but yinma's kernels use vector instructions, and cannot run as "
        "plain Python. Unset it for this program."
    )


def _jit(function: Function, **options: Any) -> Function:
    # Division by zero gives inf or NaN as in NumPy, which spares a branch in every loop.
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def _entry_point(function: Function, *, nogil: bool) -> Function:
    compiled = _jit(function, nogil=nogil, **compat.KERNEL_OPTIONS)
    compat.cache_on_disk(compiled)
    return compiled


def kernel(function: Function) -> Function:
    """An entry point that releases the GIL. Pass it its scratch space and its outputs."""
    return _entry_point(function, nogil=True)


def object_kernel(function: Function) -> Function:
    """An entry point that holds the GIL: to handle Python objects, or as it is very brief."""
    return _entry_point(function, nogil=False)


def inline(function: Function) -> Function:
    """A part of kernels, not callable from Python. A constant integer argument stays constant."""
    return _jit(function, forceinline=True, **compat.INLINE_OPTIONS)


def _expect_short_loops(_: Any) -> Any:
    """Keep LLVM from unrolling this kernel's loops, which makes those of a few turns slower."""

    def write(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if builder.module.triple.startswith("x86_64"):
            compat.set_function_attribute(builder, "tune-cpu", "x86-64")

    return numba.void(), write


expect_short_loops: Callable[[], None] = intrinsic(_expect_short_loops)


@cache
def _explain_pause() -> None:
    """Tell a person at a terminal, once, why the first run pauses."""
    if sys.stderr and sys.stderr.isatty():
        print("yinma: compiling for this machine; later runs reuse it.", file=sys.stderr)


compat.on_compile(lambda module: _explain_pause() if module.startswith("yinma.") else None)
