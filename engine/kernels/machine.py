"""Instructions that CPUs have and numba has no name for. No index is checked."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.core.extending import intrinsic

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_intrinsic: Callable[..., Any] = intrinsic(prefer_literal=False)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of `array.flat[at]`, which are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]], inbounds=True)


@_intrinsic
def where_equal(_: Any, array: Any, at: Any, value: Any) -> Any:
    """A bit for each of the 64 bytes from `at` on that equals `value`, the first lowest."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(_BYTE, 64)
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        first = builder.insert_element(kind(None), builder.trunc(values[2], _BYTE), _INT(0))
        wanted = builder.shuffle_vector(first, first, ir.VectorType(_INT, 64)(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1, typ=kind), wanted)
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(array, types.intp, types.intp), lower


@_intrinsic
def any_bits_in_256(_: Any, array: Any, at: Any, bits: Any) -> Any:
    """Whether any of the 256 bytes from `at` on has one of `bits`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)
        kind = ir.VectorType(word, 32)
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        join = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(word, [kind]), "llvm.vector.reduce.or.v32i64"
        )
        joined = builder.call(join, [builder.load(address, align=1, typ=kind)])
        in_every_byte = builder.mul(values[2], word(0x0101010101010101))
        return builder.icmp_unsigned("!=", builder.and_(joined, in_every_byte), word(0))

    return types.boolean(array, types.intp, types.intp), lower


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The number of the lowest set bit. There must be one."""
    return types.intp(types.uint64), lambda _, builder, __, given: builder.cttz(
        given[0], cgutils.true_bit
    )


@_intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring `array.flat[at]` into the cache."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # To read; keep it; data.

    return types.none(array, types.intp), lower
