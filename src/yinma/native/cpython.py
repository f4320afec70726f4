"""Python objects inside an `object_kernel`, through CPython's own functions.

An object is handled as its address. Nothing here checks a type or counts a reference by itself,
so callers check types first and own every reference that CPython hands them.

Importing this module checks that the interpreter lays out its objects as these functions expect.
"""

import ctypes
import platform
import sys
import sysconfig
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import typeof, types
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox

from yinma.arrays import CACHE_LINE
from yinma.errors import YinmaError
from yinma.native import compat
from yinma.native.jit import Function, inline
from yinma.native.simd import prefetch

_Any: TypeAlias = Any
_WORD = 8  # the bytes in a pointer
_HEADER = 2 * _WORD  # an object's count of references, then its type
_TUPLE_ITEMS = tuple.__basicsize__
_BYTES_CONTENTS = bytes.__basicsize__ - 1  # the size counts a closing NUL


def check_interpreter() -> None:
    """Refuse a Python on which kernels would corrupt objects."""
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        problem = "is a free-threaded build"
    elif sys.implementation.name != "cpython" or not _has_known_layout():
        problem = "lays out its objects in a way that yinma does not know"
    else:
        return
    raise YinmaError(
        f"this Python ({platform.python_version()}) {problem}. To cut and tag text, use a standard "
        "64-bit CPython, which has the GIL. Hidden Markov models need no such care."
    )


def _has_known_layout() -> bool:
    """Whether sample objects hold their counts, types, lengths and items where kernels look."""

    def word(address: int) -> int:
        return ctypes.c_ssize_t.from_address(address).value

    if ctypes.sizeof(ctypes.c_void_p) != _WORD or object.__basicsize__ != _HEADER:
        return False
    item = object()
    count = word(id(item))
    a_list, a_tuple, data = [item, None, None], (item, None, None), b"abc"
    return (
        word(id(item)) == count + 2
        and (sys.version_info < (3, 12) or bool(word(id(None)) >> 31 & 1))  # it is immortal
        and all(
            word(id(each) + _HEADER - _WORD) == id(type(each)) and word(id(each) + _HEADER) == 3
            for each in (a_list, a_tuple, data, "abc")
        )
        and word(id(a_tuple) + _TUPLE_ITEMS) == id(item)
        and ctypes.string_at(id(data) + _BYTES_CONTENTS, 3) == data
        # A list has just its length, a pointer to its items, and its capacity.
        and list.__basicsize__ == _HEADER + 3 * _WORD
        and word(word(id(a_list) + _HEADER + _WORD)) == id(item)
    )


check_interpreter()


class _ObjectType(types.Type):  # type: ignore[misc]
    """Any Python object, passed in and out of a kernel untouched."""


register_model(_ObjectType)(models.OpaqueModel)
unbox(_ObjectType)(lambda _, value, context: NativeValue(value))
box(_ObjectType)(lambda _, value, context: value)

OBJECT = _ObjectType("yinma.object")
INTEGER = types.intp


def _cpython(name: str, result: _Any = types.intp) -> Callable[..., int]:
    """A function of the C API whose arguments are all pointers or sizes."""

    def typer(_: _Any, *arguments: _Any) -> _Any:
        def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
            values = compat.unpack_tuple(builder, args[0])
            words = [
                context.cast(builder, *pair, types.intp)
                for pair in zip(values, arguments, strict=True)
            ]
            returned = ir.VoidType() if result == types.void else context.get_value_type(result)
            prototype = ir.FunctionType(returned, [word.type for word in words])
            pointer = context.get_value_type(types.voidptr)
            # Numba's wrappers declare some of these too, with pointers where we pass addresses.
            declared = compat.declare_function(builder.module, prototype, name)
            value = builder.call(
                builder.bitcast(builder.bitcast(declared, pointer), prototype.as_pointer()), words
            )
            return context.get_dummy_value() if result == types.void else value

        return result(types.StarArgTuple.from_types(arguments)), write

    return cast(Callable[..., int], intrinsic(typer))


new_list = _cpython("PyList_New")
new_tuple = _cpython("PyTuple_New")
#: (0, length): the contents are to be filled.
new_bytes = _cpython("PyBytes_FromStringAndSize")
new_int = _cpython("PyLong_FromSsize_t")
substring = _cpython("PyUnicode_Substring")
#: (bytes a character, address, length)
new_str = _cpython("PyUnicode_FromKindAndData")
#: (text, address, capacity, 0): copies the code points, as uint32.
copy_code_points = _cpython("PyUnicode_AsUCS4")
error_occurred = _cpython("PyErr_Occurred")
#: Gives the thread's state, which `take_gil` takes back. No object may be touched in between.
release_gil = _cpython("PyEval_SaveThread")
take_gil = _cpython("PyEval_RestoreThread", types.void)
decref = _cpython("Py_DecRef", types.void)
#: For a tuple of strings and numbers, which can be in no cycle: spares the collector's visits.
untrack = _cpython("PyObject_GC_UnTrack", types.void)


#: Gives whether the garbage collector was running, for `resume_gc`.
pause_gc = _cpython("PyGC_Disable", types.intc)
_enable_gc = _cpython("PyGC_Enable", types.intc)


@inline
def resume_gc(was_running: int) -> None:
    if was_running:
        _enable_gc()


def _address_of(_: _Any, value: _Any) -> _Any:
    """The address of an argument that `compile_entry_point` declared as `OBJECT`."""
    return types.intp(value), lambda context, builder, _, args: builder.ptrtoint(
        args[0], compat.WORD
    )


def _as_object(_: _Any, address: _Any) -> _Any:
    """What a kernel returns to hand a new reference to Python; 0 raises the pending error."""
    return OBJECT(types.intp), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(OBJECT)
    )


def _pointer(_: _Any, address: _Any, dtype: _Any) -> _Any:
    """Memory at `address` to index as `dtype` (`np.uint32`, say)."""
    result = types.CPointer(dtype.dtype)
    return result(types.intp, dtype), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(result)
    )


address_of: Callable[[Any], int] = intrinsic(_address_of)
as_object: Callable[[int], Any] = intrinsic(_as_object)
pointer: Callable[[int, Any], Any] = intrinsic(_pointer)


@inline
def length(sequence: int) -> int:
    """The length of a `str`, `list` or `tuple`, which each keep it after the object's header."""
    return pointer(sequence + _HEADER, types.intp)[0]  # type: ignore[no-any-return]


@inline
def add_reference(value: int) -> None:
    """`Py_IncRef` with no call or branch. An immortal object's count has bit 31 set, and stays."""
    count = pointer(value, types.intp)
    count[0] += ~count[0] >> 31 & 1


@inline
def list_items(sequence: int) -> Any:
    """A list's slots, to read, or to fill when it is new. A slot takes over its reference."""
    return pointer(pointer(sequence + _HEADER, types.intp)[1], types.intp)


@inline
def shorten_list(sequence: int, n_items: int) -> None:
    """End a new list after the slots that were filled."""
    pointer(sequence + _HEADER, types.intp)[0] = n_items


@inline
def tuple_items(sequence: int) -> Any:
    """A tuple's slots, likewise."""
    return pointer(sequence + _TUPLE_ITEMS, types.intp)


@inline
def bytes_as_words(value: int) -> Any:
    """The contents of a `bytes`, to index as integers of a pointer's size."""
    return pointer(value + _BYTES_CONTENTS, types.intp)


@inline
def prefetch_object(value: int) -> None:
    """Start fetching an object's header, and the text of a short `str`."""
    memory = pointer(value, types.uint8)
    prefetch(memory, 0)
    prefetch(memory, CACHE_LINE - 1)


@inline
def type_of(value: int) -> int:
    """The address of an object's type, to compare with `id(str)` given as an argument."""
    return pointer(value + _HEADER - _WORD, types.intp)[0]  # type: ignore[no-any-return]


def compile_entry_point(entry_point: Function, *arguments: object) -> Function:
    """The compiled code of a kernel, without Numba's dispatch, which is slow for a `str`.

    Each of `arguments` is `OBJECT`, `INTEGER`, or a sample of what will be passed.
    """
    kinds = tuple(each if isinstance(each, types.Type) else typeof(each) for each in arguments)
    return cast(Function, entry_point.compile(kinds))  # type: ignore[attr-defined]
