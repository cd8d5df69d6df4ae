"""Vectors of eight or sixteen lanes, and bare pointers for Numba kernels.

The arithmetic is generic LLVM and every sum has a fixed order, so all CPUs agree bit for bit.
Pointers skip the bounds and sign checks of arrays: callers size their buffers.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
WIDE_LANES = 16
"""One AVX-512 register, or two of AVX2."""

wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Any integer as int64. Numba makes a float of a signed and an unsigned 64-bit number."""

_I32 = ir.IntType(32)
_F32 = ir.FloatType()


class Lanes(types.Type):
    def __init__(self, scalar: Any, count: int = LANES) -> None:
        self.scalar, self.count = scalar, count
        super().__init__(f"{scalar}x{count}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(
            manager, lanes, ir.VectorType(_F32 if lanes.scalar == types.float32 else _I32, lanes.count)
        )


floats, wide_floats = Lanes(types.float32), Lanes(types.float32, WIDE_LANES)


def _like_last(*inputs: Lanes) -> Lanes:
    return inputs[-1]


def _as_ints(vector: Lanes, *_: Any) -> Lanes:
    return Lanes(types.int32, vector.count)


def _primitive(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(builder, *arguments)`. `result` is a type, or gives one from the inputs'.

    Arrays arrive as pointers to their first element.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
                )
            ]
            value = emit(builder, *arguments)
            return context.get_dummy_value() if value is None else value

        def declare(_: Any, *inputs: Any) -> Any:
            output = result if isinstance(result, types.Type) else result(*inputs)
            return output(types.StarArgTuple.from_types(inputs)), generate

        declare.__name__ = declare.__qualname__ = emit.__name__
        return intrinsic(declare)

    return define


def _operator(symbol: Any, emit: Callable[..., Any], result: Callable[..., Lanes] = _like_last) -> None:
    @type_callable(symbol)
    def declare(_: Any) -> Any:
        return lambda a, b: result(a) if isinstance(a, Lanes) and a == b else None

    lower_builtin(symbol, Lanes, Lanes)(lambda _, builder, __, pair: emit(builder, *pair))


_operator(operator.add, lambda b, x, y: b.fadd(x, y) if x.type.element == _F32 else b.add(x, y))
_operator(operator.sub, ir.IRBuilder.fsub)
_operator(operator.mul, ir.IRBuilder.fmul)
_operator(operator.truediv, ir.IRBuilder.fdiv)
_operator(operator.lt, lambda b, x, y: b.zext(b.fcmp_ordered("<", x, y), _ints_like(x)), _as_ints)


def _call(b: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return b.call(cgutils.get_or_insert_function(b.module, signature, name), arguments)


def _ints(values: Iterable[int]) -> Any:
    values = list(values)
    return ir.VectorType(_I32, len(values))(values)


def _ints_like(vector: Any) -> Any:
    return ir.VectorType(_I32, vector.type.count)


def _splat(b: Any, scalar: Any, count: int) -> Any:
    first = b.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _I32(0))
    return b.shuffle_vector(first, first, _ints([0] * count))


def _vector_at(b: Any, pointer: Any, index: Any, count: int) -> Any:
    return b.bitcast(b.gep(pointer, [index]), ir.VectorType(pointer.type.pointee, count).as_pointer())


def _load(b: Any, source: Any, index: Any, count: int) -> Any:
    value = b.load(_vector_at(b, source, index, count), align=2)
    if value.type.element == ir.IntType(16):
        value = b.zext(value, _ints_like(value))
    return value if value.type.element == _F32 else b.sitofp(value, ir.VectorType(_F32, count))


@_primitive(lambda source, _: types.CPointer(source.dtype))
def at(b: Any, source: Any, index: Any) -> Any:
    """A pointer to `source[index]`, counting an array's elements flat."""
    return b.gep(source, [index])


@intrinsic(prefer_literal=True)
def stack(_: Any, like: Any, size: Any) -> Any:
    """A pointer to room on the stack for a constant number of values of the same type as `like`."""

    def generate(context: Any, builder: Any, _: Any, __: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(context.get_data_type(like), size.literal_value))
        room.align = 4 * WIDE_LANES
        return builder.gep(room, [_I32(0), _I32(0)])

    return types.CPointer(like)(like, size), generate


@intrinsic
def item_size(_: Any, array: Any) -> Any:
    """The bytes of an array's element, as a constant."""
    return types.int64(array), lambda context, *_: context.get_constant(
        types.int64, array.dtype.bitwidth // 8
    )


@_primitive(types.int64)
def opaque(b: Any, number: Any) -> Any:
    """The number, hidden from LLVM. A loop whose counter passes through here is not unrolled."""
    return b.asm(ir.FunctionType(number.type, [number.type]), "", "=r,0", [number], False)


def _prefetch(b: Any, source: Any, index: Any, to_write: bool) -> None:
    address = b.bitcast(b.gep(source, [index]), ir.IntType(8).as_pointer())
    _call(b, "llvm.prefetch.p0", ir.VoidType(), address, _I32(int(to_write)), _I32(3), _I32(1))


@_primitive(types.void)
def prefetch(b: Any, source: Any, index: Any) -> None:
    _prefetch(b, source, index, False)


@_primitive(types.void)
def prefetch_to_write(b: Any, source: Any, index: Any) -> None:
    """Also takes the cache line away from other cores."""
    _prefetch(b, source, index, True)


@_primitive(floats)
def load(b: Any, source: Any, index: Any) -> Any:
    """Eight float32, int32 or uint16 values from `source[index]` on, as floats."""
    return _load(b, source, index, LANES)


@_primitive(wide_floats)
def load_wide(b: Any, source: Any, index: Any) -> Any:
    """Sixteen such values."""
    return _load(b, source, index, WIDE_LANES)


@_primitive(types.void)
def store(b: Any, target: Any, index: Any, value: Any) -> None:
    """Write a vector from `target[index]` on. Integers are cut to the target's size."""
    address = _vector_at(b, target, index, value.type.count)
    b.store(value if value.type == address.type.pointee else b.trunc(value, address.type.pointee), address, 2)


@_primitive(floats)
def gather(b: Any, source: Any, indices: Any, index: Any) -> Any:
    """`source[indices[index + lane]]` in each lane, for unsigned indices."""
    value = ir.VectorType(_F32, LANES)(None)
    for lane in range(LANES):
        position = b.load(b.gep(indices, [b.add(index, index.type(lane))]))
        value = b.insert_element(value, b.load(b.gep(source, [b.zext(position, index.type)])), _I32(lane))
    return value


@_primitive(Lanes)
def splat(b: Any, scalar: Any) -> Any:
    """A float32 or int32 in each of eight lanes."""
    return _splat(b, scalar, LANES)


@_primitive(lambda scalar: Lanes(scalar, WIDE_LANES))
def splat_wide(b: Any, scalar: Any) -> Any:
    """The same in sixteen lanes."""
    return _splat(b, scalar, WIDE_LANES)


@_primitive(_like_last)
def multiply_add(b: Any, x: Any, y: Any, z: Any) -> Any:
    """`x * y + z`, rounded once."""
    return _call(b, f"llvm.fma.v{x.type.count}f32", x.type, x, y, z)


@_primitive(_like_last)
def largest(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.fcmp_ordered(">", x, y), x, y)


@_primitive(_like_last)
def smallest(b: Any, x: Any, y: Any) -> Any:
    """Of integers."""
    return b.select(b.icmp_signed("<", x, y), x, y)


@_primitive(_as_ints)
def below(b: Any, x: Any, y: Any) -> Any:
    """`x < y` where `x` is not negative. Their bits are compared as integers, which takes less time."""
    ints = _ints_like(x)
    return b.zext(b.icmp_signed("<", b.bitcast(x, ints), b.bitcast(y, ints)), ints)


@_primitive(_like_last)
def where(b: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return b.select(b.icmp_signed("!=", condition, condition.type(None)), chosen, otherwise)


@_primitive(lambda vector, _: vector.scalar)
def lane(b: Any, vector: Any, index: Any) -> Any:
    return b.extract_element(vector, index)


def _as_bits(b: Any, condition: Any) -> Any:
    bits = b.bitcast(b.icmp_signed("!=", condition, condition.type(None)), ir.IntType(condition.type.count))
    return b.zext(bits, ir.IntType(64))


@_primitive(types.int64)
def as_bits(b: Any, condition: Any) -> Any:
    """A bit for each lane, the first one lowest."""
    return _as_bits(b, condition)


@_primitive(types.int64)
def count_true(b: Any, condition: Any) -> Any:
    return b.ctpop(_as_bits(b, condition))


@_primitive(types.int64)
def trailing_zeros(b: Any, bits: Any) -> Any:
    return b.cttz(bits, ir.IntType(1)(0))


@_primitive(floats)
def running_sums(b: Any, vector: Any) -> Any:
    """Each of eight lanes plus the lanes before it."""
    zero = LANES
    for sources in (
        [zero, 0, zero, 2, zero, 4, zero, 6],
        [zero, zero, 1, 1, zero, zero, 5, 5],
        [zero] * 4 + [3] * 4,
    ):
        vector = b.fadd(vector, b.shuffle_vector(vector, vector.type(None), _ints(sources)))
    return vector


@_primitive(types.float32)
def total(b: Any, vector: Any) -> Any:
    count = distance = vector.type.count
    while distance := distance // 2:
        vector = b.fadd(vector, b.shuffle_vector(vector, vector, _ints(i ^ distance for i in range(count))))
    return b.extract_element(vector, _I32(0))


@_primitive(types.Tuple([_as_ints(wide_floats), wide_floats]))
def draw_lanes(b: Any, masses: Any, uniform: Any) -> Any:
    """From each row of 16 x 16 masses, draw a lane. Return the lanes, and how far into them the draws fell.

    The rows are transposed, so that all sixteen draws go down a binary tree of sums together.
    """
    size, rows = WIDE_LANES, _rows(b, masses)
    for bit in (8, 4, 2, 1):
        low = _ints(size + (i ^ bit) if i & bit else i for i in range(size))
        high = _ints(size + i if i & bit else i ^ bit for i in range(size))
        rows = [
            b.shuffle_vector(rows[i & ~bit], rows[i | bit], high if i & bit else low) for i in range(size)
        ]
    levels = [rows]
    while len(nodes := levels[0]) > 1:
        levels.insert(0, list(map(b.fadd, nodes[::2], nodes[1::2])))

    remainder, chosen = b.fmul(uniform, levels[0][0]), _ints([0] * size)
    turns: list[Any] = []
    for depth, nodes in enumerate(levels[1:], 1):
        lefts = nodes[::2]
        for turn in reversed(turns):
            lefts = [b.select(turn, right, left) for left, right in zip(lefts[::2], lefts[1::2], strict=True)]
        turns.append(right := b.fcmp_ordered("<", lefts[0], remainder))
        remainder = b.select(right, b.fsub(remainder, lefts[0]), remainder)
        chosen = b.select(right, b.or_(chosen, _ints([size >> depth] * size)), chosen)
    return cgutils.make_anonymous_struct(b, [chosen, remainder])


@_primitive(wide_floats)
def pick_lanes(b: Any, rows: Any, lanes: Any) -> Any:
    """From each row of 16 x 16 floats, the value in that row's own lane."""
    size = WIDE_LANES
    picked = ir.VectorType(_F32, size)(None)
    if "+avx512f" not in cpu_target.target_context.codegen().magic_tuple()[2].split(","):
        for row in range(size):
            place = b.zext(b.extract_element(lanes, _I32(row)), ir.IntType(64))
            picked = b.insert_element(
                picked, b.load(b.gep(b.gep(rows, [place]), [_I32(row * size)])), _I32(row)
            )
        return picked
    # One permutation looks up two rows. LLVM has no generic form of it.
    loaded, places = _rows(b, rows), b.or_(lanes, _ints([0, size] * (size // 2)))
    parts = [
        _call(b, "llvm.x86.avx512.vpermi2var.ps.512", picked.type, even, places, odd)
        for even, odd in zip(loaded[::2], loaded[1::2], strict=True)
    ]
    for bit in (2, 4, 8):
        blend = _ints(size + i if i & bit else i for i in range(size))
        parts = [b.shuffle_vector(x, y, blend) for x, y in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _rows(b: Any, square: Any) -> list[Any]:
    return [_load(b, square, _I32(row * WIDE_LANES), WIDE_LANES) for row in range(WIDE_LANES)]


def _uniforms(b: Any, key: Any, counter: Any, count: int) -> Any:
    x = b.add(_splat(b, b.trunc(counter, _I32), count), _ints(range(count)))
    for half, multipliers in ((key, (0x21F0AAAD, 0x735A2D97)), (b.lshr(key, key.type(32)), (0x7FEB352D,))):
        x = b.xor(x, _splat(b, b.trunc(half, _I32), count))
        for multiplier in multipliers:
            x = b.mul(b.xor(x, b.lshr(x, _ints([16] * count))), _ints([multiplier] * count))
    odd, result = b.or_(b.lshr(x, _ints([8] * count)), _ints([1] * count)), ir.VectorType(_F32, count)
    return b.fmul(b.sitofp(odd, result), result([2.0**-24] * count))


@_primitive(floats)
def uniforms(b: Any, key: Any, counter: Any) -> Any:
    """Eight numbers inside (0, 1) that depend only on a 64-bit key and on `counter + lane`."""
    return _uniforms(b, key, counter, LANES)


@_primitive(wide_floats)
def uniforms_wide(b: Any, key: Any, counter: Any) -> Any:
    """Sixteen such numbers."""
    return _uniforms(b, key, counter, WIDE_LANES)


def padded(count: Any, multiple: int = LANES) -> Any:
    return -(-count // multiple) * multiple


@_primitive(types.int32)
def float_bits(b: Any, value: Any) -> Any:
    return b.bitcast(value, _I32)
