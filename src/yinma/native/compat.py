"""All that yinma takes from Numba and llvmlite beyond their documented interfaces.

If a new release of Numba breaks yinma, look here first. The other files of `native` import only
`numba`, `numba.extending` and `llvmlite.ir`.
"""

import hashlib
import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import caching, cgutils, config, event, serialize
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import Compiler
from numba.core.imputils import impl_ret_borrowed
from numba.core.runtime import rtsys
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.np.arrayobj import populate_array

from yinma.errors import YinmaError
from yinma.io.atomic import atomic_write
from yinma.native.fingerprint import fingerprint

# Options for compiling

IS_JIT_DISABLED = bool(config.DISABLE_JIT)
#: The instruction sets that kernels are compiled for, as in "+avx2,-avx512f".
CPU_FEATURES: str = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
#: No kernel allocates an array or is called from C, so none counts references or needs a wrapper.
KERNEL_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}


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
        codegen = self.state.targetctx.codegen()
        self.state.library = _UnfinishedLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)


INLINE_OPTIONS = KERNEL_OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _InlineCompiler}


def on_compile(notify: Callable[[str], None]) -> None:
    """Call `notify` with the name of a function's module, whenever Numba starts to compile one."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            notify(started.data["dispatcher"].py_func.__module__ or "")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Listener())


# The cache on disk

_DIGEST_BYTES = hashlib.sha256().digest_size


def cache_on_disk(dispatcher: Any) -> None:
    """Keep a kernel's machine code for later processes, if any cache folder is writable."""
    with suppress(RuntimeError):
        dispatcher._cache = _KernelCache(dispatcher.py_func)


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, with four changes. A file is a digest of the sources and code, then the code.

    - It goes stale when an imported module changes. Numba would miss a callee in another file.
    - Each variant has a file of its own. With Numba's shared index, two processes that compile at
      once can pair one's entry with the other's code.
    - Loading does not first set up the compiler, which would double a short run's time.
    - A full disk or a damaged file costs only the compiling.
    """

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
        return hashlib.sha256(fingerprint(self._py_func.__module__) + stamp + code).digest()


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
