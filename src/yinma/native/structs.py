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
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)

from yinma.arrays import Array
from yinma.native import compat

_Any: TypeAlias = Any
Opened = TypeVar("Opened", bound="Struct")


class _NoWraparoundArray(types.Array):  # type: ignore[misc]
    """A flat array without negative indices, which cost three instructions at each access."""

    def __init__(self, dtype: _Any) -> None:
        super().__init__(dtype, 1, "C", name=f"no_wraparound({dtype})")

    @property
    def key(self) -> _Any:
        return self.name


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.places = {}
        place = 0
        for field_name, kind in fields.items():
            self.places[field_name] = place
            place += 1 + getattr(kind, "ndim", 0)
        super().__init__(name)


register_model(_NoWraparoundArray)(models.ArrayModel)
register_model(_StructType)(models.OpaqueModel)


def field(kind: Any, ndim: int = 1) -> Any:
    """Declare a struct's field: `int`, another struct's class, or an array's dtype."""
    if kind is int:
        return types.intp
    if issubclass(kind, Struct):
        return kind.numba_type
    dtype = numba.from_dtype(np.dtype(kind))
    return _NoWraparoundArray(dtype) if ndim == 1 else types.Array(dtype, ndim, "C")


class Struct:
    """Subclasses declare fields with `field`. Keep the instance while a kernel has its address.

    Fields are attributes, both in Python and in a kernel: see `struct_from_address`.
    """

    numba_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        fields = {name: kind for name, kind in vars(cls).items() if isinstance(kind, types.Type)}
        cls.numba_type = _StructType(f"{cls.__module__}.{cls.__name__}", fields)

    def __init__(self, **values: Any) -> None:
        words = []
        for name, kind in self.numba_type.fields.items():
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
        raise TypeError("a struct's addresses mean nothing in a copy")


def struct_from_address(struct: type[Opened]) -> Callable[[int], Opened]:
    """A function for kernels that turns `instance.address` back into the struct."""

    def typer(_: _Any, address: _Any) -> _Any:
        return struct.numba_type(types.intp), lambda context, builder, _, args: builder.inttoptr(
            args[0], compat.BYTE_POINTER
        )

    return intrinsic(typer)  # type: ignore[no-any-return]


def _no_wraparound(_: _Any, array: _Any) -> _Any:
    """A flat array argument as the type that a struct's fields have."""
    return _NoWraparoundArray(array.dtype)(
        array
    ), lambda context, builder, _, args: compat.borrowed(context, builder, array, args[0])


no_wraparound: Callable[[Array], Array] = intrinsic(_no_wraparound)


def _read_field(context: _Any, builder: _Any, struct: _StructType, value: _Any, name: str) -> _Any:
    words = builder.bitcast(value, compat.WORD.as_pointer())

    def word(offset: int) -> _Any:
        loaded = builder.load(builder.gep(words, [compat.WORD(struct.places[name] + offset)]))
        # Structs never change, so LLVM may lift the load out of loops.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    kind = struct.fields[name]
    if kind == types.intp:
        return word(0)
    if isinstance(kind, _StructType):
        return builder.inttoptr(word(0), compat.BYTE_POINTER)
    shape = [word(1 + axis) for axis in range(kind.ndim)]
    data = builder.inttoptr(word(0), compat.BYTE_POINTER)
    return compat.array_at(context, builder, kind, data, shape)


def _element(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return compat.element_pointer(context, builder, signature.args[0], args[0], index)


def _get(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
    return builder.load(_element(context, builder, signature, args))


def _set(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _element(context, builder, signature, args))


compat.declare_attributes(_StructType, lambda struct: struct.fields)
lower_getattr_generic(_StructType)(_read_field)
lower_builtin(operator.getitem, _NoWraparoundArray, types.Integer)(_get)
lower_builtin(operator.setitem, _NoWraparoundArray, types.Integer, types.Any)(_set)
