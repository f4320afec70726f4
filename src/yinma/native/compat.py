"""All that yinma takes from Numba and llvmlite beyond their documented interfaces.

If a new release of Numba breaks yinma, look here first. The other files of `native` import only
`numba`, `numba.extending` and `llvmlite.ir`.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import llvmlite
import numba
from llvmlite.binding import get_process_triple
from numba.core import caching, cgutils, config, event, serialize
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen, get_host_cpu_features
from numba.core.compiler import Compiler, CompileResult
from numba.core.imputils import impl_ret_borrowed
from numba.core.runtime import rtsys
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from yinma.native import cache_files
from yinma.native.fingerprint import fingerprint
from yinma.native.levels import level_of

# Options for compiling

IS_JIT_DISABLED = bool(config.DISABLE_JIT)
#: The level of instructions that kernels are compiled for. `NUMBA_CPU_FEATURES` can lower it.
LEVEL = level_of(get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES)
# No kernel allocates an array or is called from C, so none counts references or needs a wrapper.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}


class _LevelCodegen(JITCPUCodegen):  # type: ignore[misc]
    """Compiles for `LEVEL`, and leaves the host program's own Numba code as it was."""

    def _get_host_cpu_name(self) -> str:
        return LEVEL

    def _get_host_cpu_features(self) -> str:
        return ""


_codegen = cache(partial(_LevelCodegen, "yinma"))


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _codegen().create_library(function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _UnfinishedLibrary(JITCodeLibrary):  # type: ignore[misc]
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _InlineCompiler(Compiler):  # type: ignore[misc]
    """Compiles a function only as far as LLVM's intermediate code.

    Numba would optimise it and turn it into machine code, once by itself and again within each
    caller. An inlined function never runs alone, so that can wait for the kernel that holds it.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _UnfinishedLibrary(_codegen(), function.__qualname__)
        return super().compile_extra(function)


KERNEL_OPTIONS = _OPTIONS | {"pipeline_class": _KernelCompiler}
INLINE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _InlineCompiler}


def on_compile(notify: Callable[[str], None]) -> None:
    """Call `notify` with the name of a function's module, whenever Numba starts to compile one."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            notify(started.data["dispatcher"].py_func.__module__ or "")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Listener())


# The cache on disk


def cache_on_disk(dispatcher: Any) -> None:
    """Keep a kernel's machine code for later processes."""
    dispatcher._cache = _KernelCache(dispatcher.py_func)


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """In place of Numba's own cache, from which it differs in these ways.

    - It goes stale when the text of an imported module changes. Numba would miss a callee in
      another file, and goes by the exact processor.
    - Each variant has a file of its own. With Numba's shared index, two processes that compile at
      once can pair one's entry with the other's code.
    - A read-only folder is still read.
    - Loading does not first set up the compiler, which would double a short run's time.
    """

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = cache_files.read(self._name(signature), self._sources())
        if code is None:
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # which are addresses in this process
            code = serialize.dumps(compiled._reduce())
            cache_files.write(self._name(signature), self._sources(), code)

    def _name(self, signature: Any) -> str:
        function = self._function
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        key = signature, captured, function.__qualname__, tools, config.BOUNDSCHECK, config.OPT
        variant = hashlib.sha256(repr((key, get_process_triple())).encode()).hexdigest()[:16]
        return f"{function.__module__}.{function.__name__.strip('<>')}.{variant}.{LEVEL}.nbc"

    def _sources(self) -> bytes:
        # The bytecode serves kernels from outside the package.
        return fingerprint(self._function.__module__) + bytes(self._function.__code__.co_code)


# Helpers for writing LLVM's intermediate code

WORD, BYTE_POINTER = cgutils.intp_t, cgutils.voidptr_t
#: (builder, type): room on the stack, taken once however often the code runs.
stack_slot = cgutils.alloca_once
#: (module, prototype, name): a function that LLVM or the process provides.
declare_function = cgutils.get_or_insert_function
#: (builder, tuple): its items.
unpack_tuple = cgutils.unpack_tuple
#: (context, builder, type, value): an argument, as the result.
borrowed = impl_ret_borrowed


def element_pointer(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, count: Any = None
) -> Any:
    """The address of a flat `index`. With bounds checks on, `count` elements must lie there."""
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, fields.nitems)
        if count is not None:
            last = builder.add(index, builder.sub(count, count.type(1)))
            cgutils.do_boundscheck(context, builder, last, fields.nitems)
    return builder.gep(fields.data, [index], inbounds=True)


def data_pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The address of an array's first element, even if it has none."""
    return context.make_array(kind)(context, builder, array).data


def array_at(context: Any, builder: Any, kind: Any, pointer: Any, shape: Sequence[Any]) -> Any:
    """A C-ordered array over memory that it does not own."""
    from numba.np.arrayobj import populate_array  # slow to import, and only compiling needs it

    array = context.make_array(kind)(context, builder)
    strides = [WORD(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(pointer, array.data.type)
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


def declare_attributes(owner: type, types_of: Callable[[Any], Mapping[str, Any]]) -> None:
    """Give each type of the class `owner` the attributes that `types_of` lists for it."""

    @infer_getattr
    class Attributes(AttributeTemplate):  # type: ignore[misc]
        key = owner

        def generic_resolve(self, kind: Any, name: str) -> Any:
            return types_of(kind).get(name)


def set_function_attribute(builder: Any, name: str, value: str) -> None:
    """llvmlite's own `add` knows no attributes with a value."""
    set.add(builder.function.attributes, f'"{name}"="{value}"')
