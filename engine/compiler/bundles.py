"""How a kernel gets an array out of a bundle: see engine/kernels/bundles.py."""

# mypy: allow-untyped-calls, allow-untyped-decorators

import operator
from functools import cache
from typing import Any

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.core.extending import lower_builtin, models, register_model, typeof_impl
from numba.np.arrayobj import populate_array

from stepframe.engine.compiler.types import intrinsic_type
from stepframe.engine.kernels.bundles import WORDS_EACH, Member

_WORD = ir.IntType(64)


def contiguous_array(context: Any, builder: Any, kind: Any, start: Any, shape: list[Any]) -> Any:
    """numba's value for the array at the address `start`."""
    made = context.make_array(kind)(context, builder)
    size = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = [size]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    populate_array(
        made,
        data=builder.bitcast(start, made.data.type),
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        itemsize=size,
        meminfo=None,
    )
    return made._getvalue()


class _Unwrapped(types.Array):
    """An array whose rows are never counted from its end."""

    def __init__(self, element: Any, dimensions: int) -> None:
        super().__init__(element, dimensions, "C", name=f"unwrapped({element}, {dimensions})")

    @property
    def key(self) -> Any:
        return "unwrapped", *super().key


register_model(_Unwrapped)(models.ArrayModel)


def _index_unsigned(operation: Any) -> None:
    """numba tests the sign of a signed index only."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, index_kind, *rest = signature.args
        index = context.cast(builder, arguments[1], index_kind, types.int64)
        plain = signature.return_type(kind.copy(), types.uint64, *rest)
        build_plain = context.get_function(operation, plain)
        return build_plain(builder, [arguments[0], index, *arguments[2:]])

    values = [types.Any] if operation is operator.setitem else []
    lower_builtin(operation, _Unwrapped, types.Integer, *values)(build)


_index_unsigned(operator.getitem)
_index_unsigned(operator.setitem)


@typeof_impl.register(Member)
def _type_of_member(member: Member, _: Any) -> Any:
    return _getter_of(member)


@cache
def _getter_of(member: Member) -> Any:
    element = numba.from_dtype(member.dtype)
    kind: Any = _Unwrapped(element, 1 + len(member.shape))
    if member.is_record:
        kind = element
    elif member.wraps:
        kind = kind.copy()

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = _load(builder, arguments[0], WORDS_EACH * member.number)
        if member.is_record:
            return builder.inttoptr(address, context.get_value_type(kind))
        start = builder.inttoptr(address, cgutils.voidptr_t)
        length = _load(builder, arguments[0], WORDS_EACH * member.number + 1)
        return contiguous_array(context, builder, kind, start, [length, *map(_WORD, member.shape)])

    def get(typing: Any, address: Any) -> Any:
        return kind(types.int64), build

    return intrinsic_type(get)


def _load(builder: Any, address: Any, word: int) -> Any:
    words = builder.inttoptr(address, _WORD.as_pointer())
    loaded = builder.load(builder.gep(words, [_WORD(word)]))
    # Only Python writes a bundle's header, so LLVM may keep this in a register.
    loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded
