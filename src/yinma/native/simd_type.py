"""The type behind the vectors of `simd`, and its Python operators."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

_Any: TypeAlias = Any
INT32 = ir.IntType(32)


class VectorType(types.Type):  # type: ignore[misc]
    """LLVM turns a vector of, say, 24 lanes into scalars, so that is held as three pieces of 8."""

    def __init__(self, dtype: _Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        self.piece = width & -width
        self.n_pieces = width // self.piece
        super().__init__(f"Vector({dtype}, {width})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: _Any, vector: VectorType) -> None:
        piece = ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.piece)
        super().__init__(manager, vector, ir.ArrayType(piece, vector.n_pieces))


def piece_type(context: _Any, vector: VectorType) -> _Any:
    return context.get_value_type(vector).element


def lane_numbers(numbers: _Any) -> ir.Constant:
    numbers = list(numbers)
    return ir.Constant(ir.VectorType(INT32, len(numbers)), numbers)


def pieces(context: _Any, builder: _Any, value: _Any, given: _Any, like: VectorType) -> list[Any]:
    """The pieces of a vector, or of one with this number in every lane."""
    if isinstance(given, VectorType):
        return [builder.extract_value(value, index) for index in range(given.n_pieces)]
    empty = ir.Constant(piece_type(context, like), None)
    first = builder.insert_element(empty, context.cast(builder, value, given, like.dtype), INT32(0))
    return [builder.shuffle_vector(first, empty, lane_numbers([0] * like.piece))] * like.n_pieces


def joined(builder: _Any, parts: list[Any]) -> _Any:
    vector = ir.Constant(ir.ArrayType(parts[0].type, len(parts)), None)
    for index, part in enumerate(parts):
        vector = builder.insert_value(vector, part, index)
    return vector


def lanewise(vector: VectorType, operation: Callable[..., Any]) -> Callable[..., Any]:
    """An IR writer that applies `operation(builder, *pieces)` to each piece of the arguments."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        typed = zip(args, signature.args, strict=True)
        columns = zip(*(pieces(context, builder, *each, vector) for each in typed), strict=True)
        return joined(builder, [operation(builder, *column) for column in columns])

    return write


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
        is_float = isinstance(vector.dtype, types.Float)

        def operate(builder: _Any, left: _Any, right: _Any) -> _Any:
            if not is_comparison:
                return getattr(builder, "f" * is_float + instruction)(left, right)
            if is_float:
                return builder.fcmp_ordered(instruction, left, right)
            compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
            return compare(instruction, left, right)

        return lanewise(vector, operate)(context, builder, signature, args)

    type_callable(function)(lambda _: result_type)
    for pair in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *pair)(write)


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), _name)
    _define(getattr(operator, "i" + _name), _name)
_define(operator.gt, ">", is_comparison=True)


def _lane_type(vector: _Any, lane: _Any) -> _Any:
    return vector.dtype if isinstance(vector, VectorType) else None


def _lane(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
    """`vector[lane]`, for a lane of the first piece."""
    vector, piece = signature.args[0], builder.extract_value(args[0], 0)
    bits = vector.dtype.bitwidth
    if not isinstance(vector.dtype, types.Integer) or vector.piece * bits > 64:
        return builder.extract_element(piece, args[1])
    # A shift in an ordinary register, where LLVM would go through memory.
    word = builder.zext(builder.bitcast(piece, ir.IntType(vector.piece * bits)), ir.IntType(64))
    lane = context.cast(builder, args[1], signature.args[1], types.uint64)
    shift = builder.and_(builder.mul(lane, lane.type(bits)), lane.type(63))
    return builder.trunc(builder.lshr(word, shift), piece.type.element)


type_callable(operator.getitem)(lambda _: _lane_type)
lower_builtin(operator.getitem, VectorType, types.Integer)(_lane)
