"""Eight-lane vectors and bare pointers for Numba kernels.

The vectors are generic LLVM and every sum has a fixed order, so all CPUs agree bit for bit.
Pointers skip the bounds and sign checks of arrays: callers size their buffers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Any integer as int64. Numba makes a float of a signed and an unsigned 64-bit number."""

_I32 = ir.IntType(32)
_INTS, _FLOATS = ir.VectorType(_I32, LANES), ir.VectorType(ir.FloatType(), LANES)


class Lanes(types.Type):
    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(f"{scalar}x{LANES}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _FLOATS if lanes.scalar == types.float32 else _INTS)


ints, floats = Lanes(types.int32), Lanes(types.float32)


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


def _operator(symbol: Any, on_floats: Callable[..., Any], result: Lanes | None = None) -> None:
    @type_callable(symbol)
    def declare(_: Any) -> Any:
        return lambda a, b: (result or a) if isinstance(a, Lanes) and a == b else None

    lower_builtin(symbol, Lanes, Lanes)(lambda _, builder, __, pair: on_floats(builder, *pair))


_operator(operator.add, lambda b, x, y: b.fadd(x, y) if x.type == _FLOATS else b.add(x, y))
_operator(operator.sub, ir.IRBuilder.fsub)
_operator(operator.mul, ir.IRBuilder.fmul)
_operator(operator.truediv, ir.IRBuilder.fdiv)
_operator(operator.lt, lambda b, x, y: b.zext(b.fcmp_ordered("<", x, y), _INTS), ints)


def _call(b: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return b.call(cgutils.get_or_insert_function(b.module, signature, name), arguments)


def _splat(b: Any, scalar: Any) -> Any:
    first = b.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, _I32(0))
    return b.shuffle_vector(first, first, _INTS([0] * LANES))


def _vector_at(b: Any, pointer: Any, index: Any) -> Any:
    return b.bitcast(b.gep(pointer, [index]), ir.VectorType(pointer.type.pointee, LANES).as_pointer())


@_primitive(lambda source, _: types.CPointer(source.dtype))
def at(b: Any, source: Any, index: Any) -> Any:
    """A pointer to `source[index]`, counting an array's elements flat."""
    return b.gep(source, [index])


@intrinsic(prefer_literal=True)
def stack(_: Any, like: Any, size: Any) -> Any:
    """A pointer to room on the stack for a constant number of values of the same type as `like`."""

    def generate(context: Any, builder: Any, _: Any, __: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(context.get_data_type(like), size.literal_value))
        room.align = 4 * LANES
        return builder.gep(room, [_I32(0), _I32(0)])

    return types.CPointer(like)(like, size), generate


@_primitive(types.void)
def prefetch(b: Any, source: Any, index: Any) -> None:
    address = b.bitcast(b.gep(source, [index]), ir.IntType(8).as_pointer())
    _call(b, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))


@_primitive(floats)
def load(b: Any, source: Any, index: Any) -> Any:
    """Eight float32 or int32 values from `source[index]` on, as floats."""
    value = b.load(_vector_at(b, source, index), align=4)
    return value if value.type == _FLOATS else b.sitofp(value, _FLOATS)


@_primitive(types.void)
def store(b: Any, target: Any, index: Any, value: Any) -> None:
    b.store(value, _vector_at(b, target, index), align=4)


@_primitive(floats)
def gather(b: Any, source: Any, indices: Any, index: Any) -> Any:
    """`source[indices[index + lane]]` in each lane, for unsigned indices."""
    value = _FLOATS(None)
    for lane in range(LANES):
        position = b.load(b.gep(indices, [b.add(index, index.type(lane))]))
        value = b.insert_element(value, b.load(b.gep(source, [b.zext(position, index.type)])), _I32(lane))
    return value


@_primitive(Lanes)
def splat(b: Any, scalar: Any) -> Any:
    """A float32 or int32 in every lane."""
    return _splat(b, scalar)


@_primitive(floats)
def multiply_add(b: Any, x: Any, y: Any, z: Any) -> Any:
    """`x * y + z`, rounded once."""
    return _call(b, f"llvm.fma.v{LANES}f32", _FLOATS, x, y, z)


@_primitive(floats)
def largest(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.fcmp_ordered(">", x, y), x, y)


@_primitive(ints)
def below(b: Any, x: Any, y: Any) -> Any:
    """`x < y` where `x` is not negative. Their bits are compared as integers, which takes less time."""
    return b.zext(b.icmp_signed("<", b.bitcast(x, _INTS), b.bitcast(y, _INTS)), _INTS)


@_primitive(floats)
def where(b: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return b.select(b.icmp_signed("!=", condition, _INTS(None)), chosen, otherwise)


@_primitive(lambda vector, _: vector.scalar)
def lane(b: Any, vector: Any, index: Any) -> Any:
    return b.extract_element(vector, index)


@_primitive(types.int64)
def count_true(b: Any, condition: Any) -> Any:
    bits = b.bitcast(b.icmp_signed("!=", condition, _INTS(None)), ir.IntType(LANES))
    return b.ctpop(b.zext(bits, ir.IntType(64)))


@_primitive(floats)
def running_sums(b: Any, vector: Any) -> Any:
    """Each lane plus the lanes before it."""
    zero = LANES
    for sources in (
        [zero, 0, zero, 2, zero, 4, zero, 6],
        [zero, zero, 1, 1, zero, zero, 5, 5],
        [zero] * 4 + [3] * 4,
    ):
        vector = b.fadd(vector, b.shuffle_vector(vector, _FLOATS(None), _INTS(sources)))
    return vector


@_primitive(types.float32)
def total(b: Any, vector: Any) -> Any:
    for distance in (4, 2, 1):
        vector = b.fadd(vector, b.shuffle_vector(vector, vector, _INTS([i ^ distance for i in range(LANES)])))
    return b.extract_element(vector, _I32(0))


@_primitive(types.UniTuple(floats, LANES))
def transposed(b: Any, top: Any, bottom: Any) -> Any:
    """The columns of 8 x 8 floats, of which four rows lie at `top` and four at `bottom`."""
    rows = [b.load(_vector_at(b, half, _I32(i * LANES)), align=4) for half in (top, bottom) for i in range(4)]
    for bit in (1, 2, 4):
        low = _INTS([LANES + (i ^ bit) if i & bit else i for i in range(LANES)])
        high = _INTS([LANES + i if i & bit else i ^ bit for i in range(LANES)])
        rows = [
            b.shuffle_vector(rows[i & ~bit], rows[i | bit], high if i & bit else low) for i in range(LANES)
        ]
    return cgutils.pack_array(b, rows)


@_primitive(floats)
def uniforms(b: Any, key: Any, counter: Any) -> Any:
    """Eight numbers inside (0, 1) that depend only on a 64-bit key and on `counter + lane`."""
    x = b.add(_splat(b, b.trunc(counter, _I32)), _INTS(list(range(LANES))))
    for half, multipliers in ((key, (0x21F0AAAD, 0x735A2D97)), (b.lshr(key, key.type(32)), (0x7FEB352D,))):
        x = b.xor(x, _splat(b, b.trunc(half, _I32)))
        for multiplier in multipliers:
            x = b.mul(b.xor(x, b.lshr(x, _INTS([16] * LANES))), _INTS([multiplier] * LANES))
    odd = b.or_(b.lshr(x, _INTS([8] * LANES)), _INTS([1] * LANES))
    return b.fmul(b.sitofp(odd, _FLOATS), _FLOATS([2.0**-24] * LANES))


def padded(count: Any, multiple: int = LANES) -> Any:
    return -(-count // multiple) * multiple


@_primitive(types.int32)
def float_bits(b: Any, value: Any) -> Any:
    return b.bitcast(value, _I32)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
