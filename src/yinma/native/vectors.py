"""Vectors as values inside kernels.

A vector has a dtype and a width that is constant at compile time. Any width works on any
processor: LLVM spreads a wide vector over as many registers as it takes. Vectors support
`+ - * / & |`, comparisons (which give masks) and `vector[lane]`; a number beside a vector stands
for that number in every lane. Indices count elements of a C-ordered array as if it were flat.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector: TypeAlias = Any
_Any: TypeAlias = Any
_INT32 = ir.IntType(32)

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
#: How many float64 fill four registers: enough independent sums to hide an addition's latency.
WIDEST = 32 if "+avx512f" in _FEATURES else 16


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: _Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: _Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def _operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    """An intrinsic: `typer` takes the arguments' types and gives a signature and an IR writer."""
    return intrinsic(prefer_literal=True)(typer)  # type: ignore[no-any-return]


def _lanes(numbers: _Any) -> ir.Constant:
    numbers = list(numbers)
    return ir.Constant(ir.VectorType(_INT32, len(numbers)), numbers)


def _spread(context: _Any, builder: _Any, value: _Any, given: _Any, vector: VectorType) -> _Any:
    """`value` as a vector: itself, or a number in every lane."""
    if isinstance(given, VectorType):
        return value
    empty = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, vector.dtype), _INT32(0)
    )
    return builder.shuffle_vector(first, empty, _lanes([0] * vector.width))


def _call(builder: _Any, name: str, result: _Any, *arguments: _Any) -> _Any:
    signature = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _suffix(vector: VectorType) -> str:
    kind = "f" if isinstance(vector.dtype, types.Float) else "i"
    return f"v{vector.width}{kind}{vector.dtype.bitwidth}"


def _address(context: _Any, builder: _Any, signature: _Any, args: _Any, count: _Any) -> _Any:
    """Where `count` elements begin, for a call whose first arguments are an array and an index."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if context.enable_boundscheck:
        last = builder.add(args[1], builder.sub(count, count.type(1)))
        for index in (args[1], last):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [args[1]], inbounds=True)


def _first_lanes(context: _Any, builder: _Any, count: _Any, width: int) -> tuple[_Any, _Any]:
    """A mask of the first `count` lanes, and how many those are."""
    count = builder.select(
        builder.icmp_signed("<", count, count.type(width)), count, count.type(width)
    )
    counts = _spread(context, builder, count, types.intp, VectorType(types.int32, width))
    return builder.icmp_signed("<", _lanes(range(width)), counts), count


@_operation
def splat(_: _Any, value: _Any, width: _Any) -> _Any:
    """`value` in each of `width` lanes."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = VectorType(types.unliteral(value), width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        return _spread(context, builder, args[0], vector.dtype, vector)

    return vector(vector.dtype, width), write


@_operation
def load(_: _Any, array: _Any, index: _Any, width: _Any) -> _Any:
    """The `width` elements from `index` on."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = VectorType(array.dtype, width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        address = _address(context, builder, signature, args, args[1].type(vector.width))
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=1)

    return vector(array, types.intp, width), write


@_operation
def store(_: _Any, array: _Any, index: _Any, vector: _Any) -> _Any:
    """Write every lane, from `index` on."""
    if vector.dtype != array.dtype:
        return None

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
        address = _address(context, builder, signature, args, args[1].type(vector.width))
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, vector), write


@_operation
def load_first(_: _Any, array: _Any, index: _Any, count: _Any, width: _Any) -> _Any:
    """Like `load`, but reads no more than `count` elements. The other lanes are 0."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = VectorType(array.dtype, width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        mask, count = _first_lanes(context, builder, args[2], vector.width)
        zeros = ir.Constant(context.get_value_type(vector), None)
        address = _address(context, builder, signature, args, count)
        name = f"llvm.masked.load.{_suffix(vector)}.p0"
        pointer = builder.bitcast(address, zeros.type.as_pointer())
        return _call(builder, name, zeros.type, pointer, _INT32(1), mask, zeros)

    return vector(array, types.intp, types.intp, width), write


@_operation
def store_first(_: _Any, array: _Any, index: _Any, count: _Any, vector: _Any) -> _Any:
    """Like `store`, but writes no more than `count` elements."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
        mask, count = _first_lanes(context, builder, args[2], vector.width)
        address = _address(context, builder, signature, args, count)
        name = f"llvm.masked.store.{_suffix(vector)}.p0"
        pointer = builder.bitcast(address, args[3].type.as_pointer())
        _call(builder, name, ir.VoidType(), args[3], pointer, _INT32(1), mask)

    return types.void(array, types.intp, types.intp, vector), write


@_operation
def convert(_: _Any, vector: _Any, like: _Any) -> _Any:
    """The lanes as another dtype: `like` is an array, or a class such as `np.float64`."""
    old, new = vector.dtype, like.dtype
    result = VectorType(new, vector.width)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        widens = new.bitwidth > old.bitwidth
        if isinstance(old, types.Float):
            resize = builder.fpext if widens else builder.fptrunc
            change = resize if isinstance(new, types.Float) else builder.fptosi
        elif isinstance(new, types.Float):
            change = builder.sitofp if old.signed else builder.uitofp
        else:
            change = (builder.sext if old.signed else builder.zext) if widens else builder.trunc
        return change(args[0], context.get_value_type(result))

    return result(vector, like), write


@_operation
def select(_: _Any, mask: _Any, if_true: _Any, if_false: _Any) -> _Any:
    """Lane by lane, one value or the other. At least one of them is a vector."""
    vector = if_true if isinstance(if_true, VectorType) else if_false

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        choices = (_spread(context, builder, args[i], signature.args[i], vector) for i in (1, 2))
        return builder.select(args[0], *choices)

    return vector(mask, if_true, if_false), write


@_operation
def either(_: _Any, condition: _Any, if_true: _Any, if_false: _Any) -> _Any:
    """One of two integers, never by a branch: for a condition that no processor could predict."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), write


def _compare(builder: _Any, dtype: _Any, symbol: str, left: _Any, right: _Any) -> _Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(symbol, left, right)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)


def _larger(builder: _Any, dtype: _Any, left: _Any, right: _Any) -> _Any:
    return builder.select(_compare(builder, dtype, ">", left, right), left, right)


@_operation
def maximum(_: _Any, left: _Any, right: _Any) -> _Any:
    """The larger value in each lane."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        other = _spread(context, builder, args[1], signature.args[1], left)
        return _larger(builder, left.dtype, args[0], other)

    return left(left, right), write


@_operation
def multiply_add(_: _Any, factor: _Any, vector: _Any, addend: _Any) -> _Any:
    """`factor * vector + addend`, in one instruction where the processor has it."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        factors = _spread(context, builder, args[0], signature.args[0], vector)
        return _call(builder, f"llvm.fmuladd.{_suffix(vector)}", factors.type, factors, *args[1:])

    return vector(factor, vector, addend), write


@_operation
def sum_lanes(_: _Any, vector: _Any) -> _Any:
    """The sum of a floating-point vector's lanes."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        lane = args[0].type.element
        total = _call(
            builder, f"llvm.vector.reduce.fadd.{_suffix(vector)}", lane, lane(-0.0), *args
        )
        total.fastmath.add("reassoc")
        return total

    return vector.dtype(vector), write


@_operation
def any_lane(_: _Any, mask: _Any) -> _Any:
    """Whether a mask is true anywhere."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        return cgutils.is_not_null(builder, builder.bitcast(args[0], ir.IntType(mask.width)))

    return types.boolean(mask), write


@_operation
def shift_lanes(_: _Any, vector: _Any, first: _Any, width: _Any) -> _Any:
    """A vector of `width` lanes, taken from lane `first` on. Lanes outside the old one are 0."""
    if not all(isinstance(each, types.IntegerLiteral) for each in (first, width)):
        return None
    wanted = range(first.literal_value, first.literal_value + width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        lanes = _lanes(lane if 0 <= lane < vector.width else vector.width for lane in wanted)
        return builder.shuffle_vector(args[0], ir.Constant(args[0].type, None), lanes)

    return VectorType(vector.dtype, len(wanted))(vector, first, width), write


def _define(function: _Any, instruction: str, is_comparison: bool = False) -> None:
    """Give vectors one of Python's binary operators."""

    def vector_among(left: _Any, right: _Any) -> _Any:
        if isinstance(left, VectorType):
            return left if left == right or isinstance(right, types.Number) else None
        return right if isinstance(right, VectorType) and isinstance(left, types.Number) else None

    def result_type(left: _Any, right: _Any) -> _Any:
        vector = vector_among(left, right)
        return VectorType(types.boolean, vector.width) if vector and is_comparison else vector

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        vector = vector_among(*signature.args)
        left, right = (
            _spread(context, builder, args[i], signature.args[i], vector) for i in (0, 1)
        )
        if is_comparison:
            return _compare(builder, vector.dtype, instruction, left, right)
        prefix = "f" if isinstance(vector.dtype, types.Float) else ""
        return getattr(builder, prefix + instruction)(left, right)

    type_callable(function)(lambda _: result_type)
    for pair in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *pair)(write)


for _name, _instruction in {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, "i" + _name), _instruction)
for _name in ("and", "or"):
    _define(getattr(operator, _name + "_"), _name + "_")
    _define(getattr(operator, "i" + _name), _name + "_")
for _name, _instruction in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _instruction, is_comparison=True)


def _lane_type(vector: _Any, lane: _Any) -> _Any:
    return vector.dtype if isinstance(vector, VectorType) else None


type_callable(operator.getitem)(lambda _: _lane_type)
lower_builtin(operator.getitem, VectorType, types.Integer)(
    lambda context, builder, signature, args: builder.extract_element(*args)
)
