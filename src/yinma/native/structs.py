"""Many arrays behind one address.

Numba unpacks every array argument at every call, which takes longer than cutting a short query.
A `Struct` lists its arrays' addresses once, and a kernel reads them as attributes.
"""

import operator
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias, TypeVar

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array

from yinma.arrays import Array

_Any: TypeAlias = Any
Opened = TypeVar("Opened", bound="Struct")


class _ForwardArray(types.Array):  # type: ignore[misc]
    """A flat array without negative indices, which cost three instructions at each access."""

    def __init__(self, dtype: _Any) -> None:
        super().__init__(dtype, 1, "C", name=f"forward({dtype})")

    @property
    def key(self) -> _Any:
        return self.name


class _BlockType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, members: dict[str, Any]) -> None:
        self.members = members
        self.places = {}
        place = 0
        for field, kind in members.items():
            self.places[field] = place
            place += 1 + getattr(kind, "ndim", 0)
        super().__init__(name)


register_model(_ForwardArray)(models.ArrayModel)
register_model(_BlockType)(models.OpaqueModel)


def field(kind: Any, ndim: int = 1) -> Any:
    """Declare a block's member: `int`, another block's class, or an array's dtype."""
    if kind is int:
        return types.intp
    if issubclass(kind, Struct):
        return kind.numba_type
    dtype = numba.from_dtype(np.dtype(kind))
    return _ForwardArray(dtype) if ndim == 1 else types.Array(dtype, ndim, "C")


class Struct:
    """Subclasses declare members with `field`. Keep the instance while a kernel has its address.

    Members are attributes, both in Python and in a kernel that has called an `struct_from_address`.
    """

    numba_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        members = {name: kind for name, kind in vars(cls).items() if isinstance(kind, types.Type)}
        cls.numba_type = _BlockType(f"{cls.__module__}.{cls.__name__}", members)

    def __init__(self, **values: Any) -> None:
        words = []
        for name, kind in self.numba_type.members.items():
            value = values[name]
            setattr(self, name, value)
            if isinstance(kind, types.Array):
                given = numba.from_dtype(value.dtype), value.ndim, value.flags.c_contiguous
                if given != (kind.dtype, kind.ndim, True):
                    raise TypeError(f"{name} is not {kind}")
                words += [value.ctypes.data, *value.shape]
            else:
                words.append(value if kind == types.intp else value.address)
        self._words = np.array(words, np.intp)
        self.address: int = self._words.ctypes.data

    def __reduce__(self) -> Any:
        raise TypeError("a block's addresses mean nothing in a copy")


def struct_from_address(block: type[Opened]) -> Callable[[int], Opened]:
    """A function for kernels that turns `instance.address` back into the block."""

    def typer(_: _Any, address: _Any) -> _Any:
        return block.numba_type(types.intp), lambda context, builder, _, args: builder.inttoptr(
            args[0], cgutils.voidptr_t
        )

    return intrinsic(typer)  # type: ignore[no-any-return]


def _forward(_: _Any, array: _Any) -> _Any:
    """A flat array argument as the type that a block's members have."""
    return _ForwardArray(array.dtype)(array), lambda context, builder, _, args: impl_ret_borrowed(
        context, builder, array, args[0]
    )


no_wraparound: Callable[[Array], Array] = intrinsic(_forward)


@infer_getattr
class _Members(AttributeTemplate):  # type: ignore[misc]
    key = _BlockType

    def generic_resolve(self, block: _BlockType, name: str) -> _Any:
        return block.members.get(name)


def _read_member(context: _Any, builder: _Any, block: _BlockType, value: _Any, name: str) -> _Any:
    words = builder.bitcast(value, cgutils.intp_t.as_pointer())

    def word(offset: int) -> _Any:
        loaded = builder.load(builder.gep(words, [cgutils.intp_t(block.places[name] + offset)]))
        # Blocks never change, so LLVM may lift the load out of loops.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    kind = block.members[name]
    if kind == types.intp:
        return word(0)
    if isinstance(kind, _BlockType):
        return builder.inttoptr(word(0), cgutils.voidptr_t)
    array = context.make_array(kind)(context, builder)
    shape = [word(1 + axis) for axis in range(kind.ndim)]
    strides = [cgutils.intp_t(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(word(0), array.data.type)
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


def _element(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    fields = context.data_model_manager[signature.args[0]]
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, fields.get(builder, args[0], "nitems"))
    return builder.gep(fields.get(builder, args[0], "data"), [index], inbounds=True)


def _get(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
    return builder.load(_element(context, builder, signature, args))


def _set(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _element(context, builder, signature, args))


lower_getattr_generic(_BlockType)(_read_member)
lower_builtin(operator.getitem, _ForwardArray, types.Integer)(_get)
lower_builtin(operator.setitem, _ForwardArray, types.Integer, types.Any)(_set)
