"""How a kernel gets an array out of a bundle: see engine/kernels/bundles.py."""

# mypy: allow-untyped-calls, allow-untyped-decorators

from functools import cache
from typing import Any

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.core.extending import typeof_impl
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


@typeof_impl.register(Member)
def _type_of_member(member: Member, _: Any) -> Any:
    return _getter_of(member)


@cache
def _getter_of(member: Member) -> Any:
    element = numba.from_dtype(member.dtype)
    kind = element if member.is_record else types.Array(element, 1 + len(member.shape), "C")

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
