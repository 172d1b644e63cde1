"""The instructions of engine/kernels/machine.py."""

# mypy: allow-untyped-calls

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types

from stepframe.engine.compiler.types import body_of
from stepframe.engine.kernels import machine as declared

_BYTE, _INT = ir.IntType(8), ir.IntType(32)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of `array.flat[at]`, which are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]], inbounds=True)


@body_of(declared.where_equal)
def _where_equal(_: Any, array: Any, at: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(_BYTE, 64)
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        first = builder.insert_element(kind(None), builder.trunc(values[2], _BYTE), _INT(0))
        wanted = builder.shuffle_vector(first, first, ir.VectorType(_INT, 64)(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1, typ=kind), wanted)
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(array, types.intp, types.intp), lower


@body_of(declared.any_bits_in_256)
def _any_bits_in_256(_: Any, array: Any, at: Any, bits: Any) -> Any:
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


@body_of(declared.lowest_bit)
def _lowest_bit(_: Any, bits: Any) -> Any:
    return types.intp(types.uint64), lambda _, builder, __, given: builder.cttz(
        given[0], cgutils.true_bit
    )


@body_of(declared.prefetch)
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # To read; keep it; data.

    return types.none(array, types.intp), lower
