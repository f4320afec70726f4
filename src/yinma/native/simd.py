"""Vectors as values inside kernels.

A vector has a dtype and a width that is constant at compile time. Any width works on any
processor: LLVM spreads a wide vector over as many registers as it takes. Vectors support
`+ - *`, `>` (which gives a mask) and `vector[lane]`; a number beside a vector stands for that
number in every lane. Indices count elements of a C-ordered array as if it were flat.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from yinma.native import compat
from yinma.native.simd_type import (
    INT32,
    VectorType,
    joined,
    lane_numbers,
    lanewise,
    piece_type,
    pieces,
)

Vector: TypeAlias = Any
_Any: TypeAlias = Any

#: How many float64 fill four registers: enough independent sums to hide an addition's latency.
WIDEST = 32 if compat.LEVEL == "x86-64-v4" else 16


def _operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    """An intrinsic: `typer` takes the arguments' types and gives a signature and an IR writer."""
    return intrinsic(prefer_literal=True)(typer)  # type: ignore[no-any-return]


def _are_constant(*numbers: _Any) -> bool:
    return all(isinstance(each, types.IntegerLiteral) for each in numbers)


def _call(builder: _Any, name: str, vector: VectorType, result: _Any, *arguments: _Any) -> _Any:
    """Call one of LLVM's own functions, whose name has a {} for the type of a piece."""
    kind = "f" if isinstance(vector.dtype, types.Float) else "i"
    name = "llvm." + name.format(f"v{vector.piece}{kind}{vector.dtype.bitwidth}")
    signature = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(compat.declare_function(builder.module, signature, name), arguments)


def _pointers(
    context: _Any, builder: _Any, signature: _Any, args: _Any, vector: VectorType, count: _Any
) -> list[Any]:
    """Where each piece lies, for a call that begins with an array and an index."""
    first = compat.element_pointer(context, builder, signature.args[0], args[0], args[1], count)
    pointer = builder.bitcast(first, piece_type(context, vector).as_pointer())
    return [builder.gep(pointer, [INT32(index)]) for index in range(vector.n_pieces)]


def _masked(
    context: _Any, builder: _Any, signature: _Any, args: _Any, vector: VectorType
) -> list[tuple[Any, ...]]:
    """Each piece's pointer, alignment and mask, where the third argument counts the lanes."""
    width = args[2].type(vector.width)
    count = builder.select(builder.icmp_signed("<", args[2], width), args[2], width)
    counts = pieces(context, builder, count, types.intp, VectorType(types.int32, vector.width))[0]
    pointers = _pointers(context, builder, signature, args, vector, count)
    lanes = [range(first, first + vector.piece) for first in range(0, vector.width, vector.piece)]
    return [
        (pointer, INT32(1), builder.icmp_signed("<", lane_numbers(numbers), counts))
        for pointer, numbers in zip(pointers, lanes, strict=True)
    ]


@_operation
def local(_: _Any, n_rows: _Any, n_columns: _Any) -> _Any:
    """An unfilled float64 table of constant shape, which can live in registers."""
    if not _are_constant(n_rows, n_columns):
        return None
    kind, shape = types.float64[:, ::1], (n_rows.literal_value, n_columns.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        room = compat.stack_slot(builder, ir.ArrayType(ir.DoubleType(), shape[0] * shape[1]))
        return compat.array_at(context, builder, kind, room, list(map(compat.WORD, shape)))

    return kind(n_rows, n_columns), write


@_operation
def view(_: _Any, room: _Any, first: _Any, shape: _Any, like: _Any) -> _Any:
    """An array over `room` from cell `first` on. `like` is `np.float64` or `np.int64`."""
    kind = types.Array(like.dtype, len(shape), "C")

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        pairs = zip(compat.unpack_tuple(builder, args[2]), shape, strict=True)
        lengths = [context.cast(builder, *pair, types.intp) for pair in pairs]
        pointer = compat.element_pointer(
            context, builder, room, args[0], args[1], reduce(builder.mul, lengths)
        )
        return compat.array_at(context, builder, kind, pointer, lengths)

    return kind(room, types.intp, shape, like), write


@_operation
def splat(_: _Any, value: _Any, width: _Any) -> _Any:
    """`value` in each of `width` lanes."""
    if not _are_constant(width):
        return None
    vector = VectorType(types.unliteral(value), width.literal_value)
    return vector(vector.dtype, width), lanewise(vector, lambda _, values, __: values)


@_operation
def load(_: _Any, array: _Any, index: _Any, width: _Any) -> _Any:
    """The `width` elements from `index` on."""
    if not _are_constant(width):
        return None
    vector = VectorType(array.dtype, width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        pointers = _pointers(context, builder, signature, args, vector, args[1].type(vector.width))
        return joined(builder, [builder.load(pointer, align=1) for pointer in pointers])

    return vector(array, types.intp, width), write


@_operation
def store(_: _Any, array: _Any, index: _Any, vector: _Any) -> _Any:
    """Write every lane, from `index` on."""
    if vector.dtype != array.dtype:
        return None

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
        pointers = _pointers(context, builder, signature, args, vector, args[1].type(vector.width))
        for number, pointer in enumerate(pointers):
            builder.store(builder.extract_value(args[2], number), pointer, align=1)

    return types.void(array, types.intp, vector), write


@_operation
def load_first(_: _Any, array: _Any, index: _Any, count: _Any, width: _Any) -> _Any:
    """Like `load`, but reads no more than `count` elements. The other lanes are 0."""
    if not _are_constant(width):
        return None
    vector = VectorType(array.dtype, width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        zeros = ir.Constant(piece_type(context, vector), None)
        parts = [
            _call(builder, "masked.load.{}.p0", vector, zeros.type, *place, zeros)
            for place in _masked(context, builder, signature, args, vector)
        ]
        return joined(builder, parts)

    return vector(array, types.intp, types.intp, width), write


@_operation
def store_first(_: _Any, array: _Any, index: _Any, count: _Any, vector: _Any) -> _Any:
    """Like `store`, but writes no more than `count` elements."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
        for number, place in enumerate(_masked(context, builder, signature, args, vector)):
            part = builder.extract_value(args[3], number)
            _call(builder, "masked.store.{}.p0", vector, ir.VoidType(), part, *place)

    return types.void(array, types.intp, types.intp, vector), write


@_operation
def gather(_: _Any, array: _Any, indices: _Any, first: _Any, width: _Any) -> _Any:
    """`array[indices[first : first + width]]`, for unsigned `indices` narrower than 64 bits."""
    if not _are_constant(width):
        return None
    vector = VectorType(array.dtype, width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        # Plain loads, since most processors' own gather instruction is slower.
        parts = [ir.Constant(piece_type(context, vector), None)] * vector.n_pieces
        for lane in range(vector.width):
            at = builder.add(args[2], compat.WORD(lane))
            index = builder.load(compat.element_pointer(context, builder, indices, args[1], at))
            index = builder.zext(index, compat.WORD)
            value = builder.load(compat.element_pointer(context, builder, array, args[0], index))
            piece, place = divmod(lane, vector.piece)
            parts[piece] = builder.insert_element(parts[piece], value, INT32(place))
        return joined(builder, parts)

    return vector(array, indices, types.intp, width), write


@_operation
def convert(_: _Any, vector: _Any, like: _Any) -> _Any:
    """Integer lanes as another dtype: `like` is an array, or a class such as `np.float64`."""
    old, new = vector.dtype, like.dtype
    result = VectorType(new, vector.width)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        if isinstance(new, types.Float):
            change = builder.sitofp if old.signed else builder.uitofp
        elif new.bitwidth > old.bitwidth:
            change = builder.sext if old.signed else builder.zext
        else:
            change = builder.trunc
        parts = pieces(context, builder, args[0], vector, vector)
        return joined(builder, [change(part, piece_type(context, result)) for part in parts])

    return result(vector, like), write


@_operation
def select(_: _Any, mask: _Any, if_true: _Any, if_false: _Any) -> _Any:
    """Lane by lane, one value or the other. At least one of them is a vector."""
    vector = if_true if isinstance(if_true, VectorType) else if_false
    return vector(mask, if_true, if_false), lanewise(vector, ir.IRBuilder.select)


@_operation
def mask_bits(_: _Any, mask: _Any) -> _Any:
    """A mask of up to 64 lanes as an unsigned number, with lane 0 in the lowest bit."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        bits = word = ir.IntType(64)(0)
        for number, part in enumerate(pieces(context, builder, args[0], mask, mask)):
            part = builder.zext(builder.bitcast(part, ir.IntType(mask.piece)), word.type)
            bits = builder.or_(bits, builder.shl(part, word.type(number * mask.piece)))
        return bits

    return types.uint64(mask), write


@_operation
def lowest_bit(_: _Any, bits: _Any) -> _Any:
    """The place of the lowest 1 in an unsigned number, which must have one."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.uint64), write


@_operation
def branchless_select(_: _Any, condition: _Any, if_true: _Any, if_false: _Any) -> _Any:
    """One of two integers, never by a branch: for a condition that no processor could predict."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), write


@_operation
def prefetch(_: _Any, array: _Any, index: _Any) -> _Any:
    """Start fetching an element of an array or pointer, without waiting. Any index is harmless."""

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> None:
        is_array = isinstance(array, types.Array)
        data = compat.data_pointer(context, builder, array, args[0]) if is_array else args[0]
        address = builder.bitcast(builder.gep(data, [args[1]]), compat.BYTE_POINTER)
        kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
        fetch = compat.declare_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, INT32(0), INT32(3), INT32(1)])  # to read, soon, as data

    return types.void(array, types.intp), write


def _on_numbers(builder: _Any, name: str, vector: VectorType, result: _Any, *values: _Any) -> _Any:
    """`_call`, promising that no value is NaN and that their order is free."""
    value = _call(builder, name + ".{}", vector, result, *values)
    value.fastmath.update(("nnan", "nsz", "reassoc"))
    return value


def _extreme(name: str) -> Callable[..., Any]:
    def typer(_: _Any, vector: _Any, other: _Any) -> _Any:
        return vector(vector, other), lanewise(
            vector, lambda builder, *pair: _on_numbers(builder, name, vector, pair[0].type, *pair)
        )

    return _operation(typer)


def _reduction(name: str, *initial: _Any) -> Callable[..., Any]:
    def typer(_: _Any, vector: _Any) -> _Any:
        def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
            parts = pieces(context, builder, args[0], vector, vector)
            if initial:
                whole = reduce(builder.fadd, parts)
            else:
                whole = reduce(
                    lambda *two: _on_numbers(builder, "maxnum", vector, two[0].type, *two), parts
                )
            return _on_numbers(builder, name, vector, whole.type.element, *initial, whole)

        return vector.dtype(vector), write

    return _operation(typer)


#: Lane by lane, for floats that are not NaN.
maximum, minimum = _extreme("maxnum"), _extreme("minnum")
#: Across the lanes, likewise.
sum_lanes = _reduction("vector.reduce.fadd", ir.DoubleType()(-0.0))
max_lane = _reduction("vector.reduce.fmax")


@_operation
def multiply_add(_: _Any, factor: _Any, vector: _Any, addend: _Any) -> _Any:
    """`factor * vector + addend`, in one instruction where the processor has it."""
    return vector(factor, vector, addend), lanewise(
        vector, lambda builder, *three: _call(builder, "fmuladd.{}", vector, three[0].type, *three)
    )


@_operation
def exponent_bits(_: _Any, vector: _Any) -> _Any:
    """The float64 whose exponent is each lane's lowest bits: the scaling step of an `exp`."""

    def shift(builder: _Any, part: _Any) -> _Any:
        integers = ir.VectorType(ir.IntType(64), vector.piece)
        bits = builder.shl(builder.bitcast(part, integers), integers([52] * vector.piece))
        return builder.bitcast(bits, part.type)

    return vector(vector), lanewise(vector, shift)


@_operation
def shift_lanes(_: _Any, vector: _Any, first: _Any, width: _Any) -> _Any:
    """A vector of `width` lanes, taken from lane `first` on. Lanes past the old one's are 0."""
    if not _are_constant(first, width) or vector.n_pieces > 1:
        return None
    wanted = range(first.literal_value, first.literal_value + width.literal_value)

    def write(context: _Any, builder: _Any, signature: _Any, args: _Any) -> _Any:
        old = builder.extract_value(args[0], 0)
        lanes = lane_numbers(min(lane, vector.width) for lane in wanted)
        return joined(builder, [builder.shuffle_vector(old, ir.Constant(old.type, None), lanes)])

    return VectorType(vector.dtype, len(wanted))(vector, first, width), write
