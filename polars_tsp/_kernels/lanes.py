"""Vectors of lanes for numba, as LLVM vector types, which LLVM lowers for any CPU.

Arithmetic, bitwise operators and `>`, `>=` work lane by lane; a comparison gives Boolean lanes.
Positions are flat offsets into a C-contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

Lanes: TypeAlias = Any

HAS_AVX512 = "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2]
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line: a vector that straddles two costs twice to load."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Vector({dtype}, {count})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.count))


register_model(_Vector)(_VectorModel)


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    """`define` takes the argument types, and returns the signature and the code generator."""
    operation: Callable[..., Any] = intrinsic(prefer_literal=True)(define)
    return operation


def _address(context: Any, builder: Any, array_type: Any, args: Any, pointee: Any) -> Any:
    data = context.make_array(array_type)(context, builder, args[0]).data
    pointer = context.get_value_type(pointee).as_pointer()
    return builder.bitcast(builder.gep(data, [args[1]]), pointer)


def _repeat(builder: Any, item: Any, count: int) -> Any:
    blank = ir.VectorType(item.type, count)(ir.Undefined)
    first = builder.insert_element(blank, item, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), count)(None))


@_operation
def load(_: Any, array: Any, position: Any, count: Any) -> Any:
    """`count` items from `position` on."""
    vector = _Vector(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, vector), align=1)

    return vector(array, types.intp, count), generate


@_operation
def item(_: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, array.dtype))

    return array.dtype(array, types.intp), generate


@_operation
def put(_: Any, array: Any, position: Any, value: Any) -> Any:
    """Set one item, to `value` as the array's type."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args, array.dtype))
        return context.get_dummy_value()

    return types.none(array, types.intp, array.dtype), generate


@_operation
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args, vector), align=1)
        return context.get_dummy_value()

    return (
        (types.none(array, types.intp, vector), generate) if array.dtype == vector.dtype else None
    )


@_operation
def splat(_: Any, value: Any, count: Any) -> Any:
    """`value` in each of `count` lanes."""
    vector = _Vector(types.unliteral(value), count.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _repeat(builder, args[0], vector.count)

    return vector(vector.dtype, count), generate


@_operation
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Lanes of whole numbers as `dtype`: a float or, if none is negative, a wider integer."""
    result = _Vector(dtype.instance_type, vector.count)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cast = builder.sitofp if isinstance(result.dtype, types.Float) else builder.zext
        return cast(args[0], context.get_value_type(result))

    return result(vector, dtype), generate


@_operation
def spread(_: Any, array: Any, position: Any, like: Any) -> Any:
    """A vector of the type of `like`, filled with copies of the bits of one array item."""
    copies = like.count * like.dtype.bitwidth // array.dtype.bitwidth

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        item = builder.load(_address(context, builder, array, args, array.dtype))
        return builder.bitcast(_repeat(builder, item, copies), context.get_value_type(like))

    return like(array, types.intp, like), generate


@_operation
def where(_: Any, chosen: Any, then: Any, otherwise: Any) -> Any:
    return then(chosen, then, then), lambda context, builder, _, args: builder.select(*args)


@_operation
def magnitude(_: Any, vector: Any) -> Any:
    """The absolute values."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = args[0].type
        if isinstance(vector.dtype, types.Float):
            return _call(builder, f"llvm.fabs.v{vector.count}f{vector.dtype.bitwidth}", args)
        negative = builder.icmp_signed("<", args[0], kind(None))
        return builder.select(negative, builder.sub(kind(None), args[0]), args[0])

    return vector(vector), generate


@_operation
def lesser(_: Any, x: Any, y: Any) -> Any:
    """The lesser of doubles that are not negative. As integers, they leave the adders free."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if not HAS_AVX512:
            return builder.select(builder.fcmp_ordered("<", *args), *args)
        bits = [builder.bitcast(each, ir.VectorType(ir.IntType(64), x.count)) for each in args]
        return builder.bitcast(_call(builder, f"llvm.smin.v{x.count}i64", bits), args[0].type)

    return x(x, y), generate


@_operation
def count_where(_: Any, total: Any, chosen: Any, ones: Any) -> Any:
    """`total` plus 1 in the `chosen` lanes, in one instruction.

    `ones` must come from memory: given a constant 1, LLVM splits AVX-512's masked add in two.
    """

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if HAS_AVX512:
            return builder.select(args[1], builder.add(args[0], args[2]), args[0])
        return builder.sub(args[0], builder.sext(args[1], args[0].type))

    return total(total, chosen, ones), generate


@_operation
def to_bits(_: Any, flags: Any) -> Any:
    """Up to 64 Boolean lanes as the low bits of an int64."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(flags.count)), ir.IntType(64))

    return types.int64(flags), generate


@_operation
def from_bits(_: Any, bits: Any, count: Any) -> Any:
    """The low `count` bits of an integer as Boolean lanes."""
    flags = _Vector(types.boolean, count.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        low = builder.trunc(args[0], ir.IntType(flags.count))
        return builder.bitcast(low, context.get_value_type(flags))

    return flags(types.int64, count), generate


def _logic(builder: Any, truth_table: int, *registers: Any) -> Any:
    """Any bitwise function of three AVX-512 registers, which LLVM does not find by itself."""
    arguments = [*registers, ir.IntType(32)(truth_table)]
    return _call(builder, "llvm.x86.avx512.pternlog.q.512", arguments)


def _call(builder: Any, name: str, arguments: Any) -> Any:
    """An intrinsic of LLVM whose result has the type of its first argument."""
    kind = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _majority(builder: Any, x: Any, y: Any, z: Any) -> Any:
    if HAS_AVX512:
        return _logic(builder, 0xE8, x, y, z)
    return builder.or_(builder.and_(x, y), builder.and_(builder.xor(x, y), z))


@_operation
def majority(_: Any, x: Any, y: Any, z: Any) -> Any:
    """The bits that are set in two or three of these registers of int64."""
    return x(x, y, z), lambda context, builder, _, args: _majority(builder, *args)


@_operation
def full_add(_: Any, x: Any, y: Any, z: Any) -> Any:
    """Add three registers of int64 bit by bit: the sum bits and the carry bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if HAS_AVX512:  # The sum overwrites x. Taking the carry from it saves a copy of x.
            odd = _logic(builder, 0x96, *args)
            both = [odd, _logic(builder, 0xD4, args[1], args[2], odd)]
        else:
            both = [builder.xor(builder.xor(args[0], args[1]), args[2]), _majority(builder, *args)]
        return context.make_tuple(builder, signature.return_type, both)

    return types.UniTuple(x, 2)(x, y, z), generate


@_operation
def compress(_: Any, vector: Any, chosen: Any) -> Any:
    """The `chosen` of 16 int32 lanes, moved to the front. It needs AVX-512."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _call(builder, "llvm.x86.avx512.mask.compress.v16i32", [args[0], args[0], args[1]])

    return vector(vector, chosen), generate


@_operation
def add_up(_: Any, vector: Any) -> Any:
    """The sum of a power of two of float lanes, half by half, so in one order on every CPU."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        rest = args[0]
        while half := rest.type.count // 2:
            positions = ir.VectorType(ir.IntType(32), half)
            low, high = (positions(list(range(start, start + half))) for start in (0, half))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, part) for part in (low, high)))
        return builder.extract_element(rest, ir.IntType(32)(0))

    return vector.dtype(vector), generate


@_operation
def count_bits(_: Any, bits: Any) -> Any:
    """The bits that are set in an integer, as one of its type."""
    return bits(bits), lambda context, builder, _, args: builder.ctpop(args[0])


@_operation
def count_lane_bits(_: Any, vector: Any) -> Any:
    """`count_bits` of each lane."""
    name = f"llvm.ctpop.v{vector.count}i{vector.dtype.bitwidth}"
    return vector(vector), lambda context, builder, _, args: _call(builder, name, args)


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


def _define_operator(symbol: Any, on_integers: str, on_floats: str, *comparison: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        if not (isinstance(left, _Vector) and left == right):
            return None
        return _Vector(types.boolean, left.count) if comparison else left

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_float = isinstance(signature.args[0].dtype, types.Float)
        return getattr(builder, on_floats if is_float else on_integers)(*comparison, *args)

    type_callable(symbol)(lambda context: result_type)
    lower_builtin(symbol, _Vector, _Vector)(generate)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.truediv, "sdiv", "fdiv")
_define_operator(operator.and_, "and_", "and_")
_define_operator(operator.or_, "or_", "or_")
_define_operator(operator.xor, "xor", "xor")
_define_operator(operator.gt, "icmp_signed", "fcmp_ordered", ">")
_define_operator(operator.ge, "icmp_signed", "fcmp_ordered", ">=")
