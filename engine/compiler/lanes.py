"""The vector types of engine/kernels/lanes.py, their operators, and its instructions."""

# mypy: allow-untyped-calls

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.extending import lower_builtin, register_model, type_callable

from stepframe.engine.compiler.types import body_of
from stepframe.engine.kernels import lanes as declared
from stepframe.engine.kernels.lanes import WIDTH

_FLOAT, _BIT, _INT = ir.FloatType(), ir.IntType(1), ir.IntType(32)
_ROWS = types.UniTuple(types.intp, WIDTH)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes({width})")
        self.width = width


class Mask(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Mask({width})")
        self.width = width


for _kind, _element in ((Lanes, _FLOAT), (Mask, _BIT)):
    register_model(_kind)(
        lambda manager, kind, element=_element: models.PrimitiveModel(
            manager, kind, ir.VectorType(element, kind.width)
        )
    )


def _shuffle(builder: Any, one: Any, other: Any, order: Any) -> Any:
    indices = list(order)
    return builder.shuffle_vector(one, other, ir.VectorType(_INT, len(indices))(indices))


def _vector_of(builder: Any, values: Any) -> Any:
    vector = ir.VectorType(values[0].type, len(values))(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INT(lane))
    return vector


def _spread(builder: Any, value: Any, width: int) -> Any:
    is_vector = isinstance(value.type, ir.VectorType)
    return value if is_vector else _vector_of(builder, [value] * width)


def _call(builder: Any, name: str, value: Any) -> Any:
    shape = f"v{value.type.count}f32" if isinstance(value.type, ir.VectorType) else "f32"
    signature = ir.FunctionType(value.type, [value.type])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{shape}")
    return builder.call(function, [value])


def _define(function: Any, wide: Any, narrow: Any, result: Any, emit: Callable[..., Any]) -> None:
    """An operator on two of `wide`, or on one and a `narrow`, which stands for every lane."""

    def typer(a: Any, b: Any) -> Any:
        vectors = [each for each in (a, b) if isinstance(each, wide)]
        fits = vectors and all(each in (vectors[0], narrow) for each in (a, b))
        return result(vectors[0].width) if fits else None

    def lower(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = signature.return_type.width
        return emit(builder, *(_spread(builder, value, width) for value in values))

    type_callable(function)(lambda _: typer)
    for pair in ((wide, wide), (wide, narrow), (narrow, wide)):
        lower_builtin(function, *pair)(lower)


def _define_unary(function: Any, wide: Any, emit: Callable[[Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda a: a if isinstance(a, wide) else None)
    lower_builtin(function, wide)(lambda _, builder, __, values: emit(builder, values[0]))


for _name, _emit in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define(getattr(operator, _name), Lanes, types.float32, Lanes, getattr(ir.IRBuilder, _emit))
for _name, _emit in (("and_", "and_"), ("or_", "or_"), ("xor", "xor")):
    _define(getattr(operator, _name), Mask, types.boolean, Mask, getattr(ir.IRBuilder, _emit))
for _name, _sign in (("eq", "=="), ("lt", "<"), ("gt", ">")):
    _define(
        getattr(operator, _name),
        Lanes,
        types.float32,
        Mask,
        lambda builder, a, b, sign=_sign: builder.fcmp_ordered(sign, a, b),
    )
_define_unary(operator.neg, Lanes, ir.IRBuilder.fneg)
_define_unary(abs, Lanes, lambda builder, value: _call(builder, "fabs", value))
_define_unary(operator.invert, Mask, ir.IRBuilder.not_)


@body_of(declared.root)
def _root(_: Any, value: Any) -> Any:
    return value(value), lambda _, builder, __, values: _call(builder, "sqrt", values[0])


@body_of(declared.any_of)
def _any_of(_: Any, mask: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = ir.IntType(getattr(mask, "width", 1))
        return builder.icmp_unsigned("!=", builder.bitcast(values[0], bits), bits(0))

    return types.boolean(mask), lower


@body_of(declared.bits_of)
def _bits_of(_: Any, mask: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.uint64(mask), lower


@body_of(declared.multiply_add)
def _multiply_add(_: Any, lanes: Any, factor: Any, addend: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vectors = [_spread(builder, each, lanes.width) for each in values]
        signature = ir.FunctionType(vectors[0].type, [vectors[0].type] * 3)
        name = f"llvm.fmuladd.v{lanes.width}f32"
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, vectors)

    return lanes(lanes, factor, addend), lower


@body_of(declared.spread)
def _spread_number(_: Any, value: Any) -> Any:
    return Lanes(WIDTH)(types.float32), lambda _, builder, __, given: _spread(
        builder, given[0], WIDTH
    )


def _folder(join: Callable[[Any, Any, Any], Any]) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vector = values[0]
        if not isinstance(vector.type, ir.VectorType):
            return vector
        for step in (1 << bit for bit in range(WIDTH.bit_length() - 1)):
            other = _shuffle(builder, vector, vector, (lane ^ step for lane in range(WIDTH)))
            vector = join(builder, other, vector)
        return builder.extract_element(vector, _INT(0))

    def fold(_: Any, lanes: Any) -> Any:
        return types.float32(lanes), lower

    return fold


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


body_of(declared.least)(_folder(_lesser))
body_of(declared.total)(_folder(ir.IRBuilder.fadd))


@body_of(declared.halves)
def _halves(_: Any, low: Any, high: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        real = values[0].type
        whole = ir.VectorType(_INT, real.count) if isinstance(real, ir.VectorType) else _INT

        def half(value: Any) -> Any:
            kept = builder.select(builder.fcmp_ordered(">", value, real(65504)), real(65504), value)
            rounded = builder.add(builder.bitcast(kept, whole), whole(0x1000 - (112 << 23)))
            is_normal = builder.fcmp_ordered(">=", value, real(2**-14))
            return builder.select(is_normal, builder.lshr(rounded, whole(13)), whole(0))

        word = builder.or_(half(values[0]), builder.shl(half(values[1]), whole(16)))
        return builder.bitcast(word, real)

    return low(low, low), lower


@body_of(declared.pick)
def _pick(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    is_tuple, is_wide = isinstance(chosen, types.BaseTuple), isinstance(mask, Mask)
    part = Lanes(mask.width) if is_wide else types.float32
    result = types.UniTuple(part, len(chosen)) if is_tuple else part

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sides = [cgutils.unpack_tuple(builder, each) if is_tuple else [each] for each in values[1:]]
        if is_wide:
            sides = [[_spread(builder, each, mask.width) for each in side] for side in sides]
        parts = [builder.select(values[0], *pair) for pair in zip(*sides, strict=True)]
        return context.make_tuple(builder, result, parts) if is_tuple else parts[0]

    return result(mask, chosen, other), lower


def _clamped(builder: Any, start: Any, stop: Any) -> list[Any]:
    last = builder.sub(stop, stop.type(1))
    wanted = [builder.add(start, start.type(lane)) for lane in range(WIDTH)]
    return [builder.select(builder.icmp_signed("<", at, last), at, last) for at in wanted]


@body_of(declared.rows_from)
def _rows_from(_: Any, start: Any, stop: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_tuple(builder, _ROWS, _clamped(builder, *values))

    return _ROWS(types.intp, types.intp), lower


@body_of(declared.rows_apart)
def _rows_apart(_: Any, start: Any, step: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        offsets = (builder.mul(values[1], values[1].type(lane)) for lane in range(WIDTH))
        return context.make_tuple(
            builder, _ROWS, [builder.add(values[0], each) for each in offsets]
        )

    return _ROWS(types.intp, types.intp), lower


def _addresses(context: Any, builder: Any, kinds: Any, values: Any, at: Any = None) -> list[Any]:
    """Of `array[row, at]`, or of `array[row]`, for each row. `values` begin with those two."""
    assert kinds[0].layout == "C"
    array = context.make_array(kinds[0])(context, builder, values[0])
    if kinds[1] == _ROWS:
        rows = cgutils.unpack_tuple(builder, values[1])
    else:
        rows = [context.cast(builder, values[1], kinds[1], types.intp)]
    if at is not None:
        columns = builder.extract_value(array.shape, 1)
        rows = [builder.add(builder.mul(row, columns), at) for row in rows]
    return [builder.gep(array.data, [row], inbounds=True) for row in rows]


@body_of(declared.rows_at)
def _rows_at(_: Any, array: Any, row: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = [
            builder.load(each) for each in _addresses(context, builder, signature.args, values)
        ]
        rows = [context.cast(builder, each, array.dtype, types.intp) for each in found]
        return context.make_tuple(builder, _ROWS, rows)

    return _ROWS(array, _ROWS), lower


@body_of(declared.has_bits)
def _has_bits(_: Any, array: Any, row: Any, bits: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = [
            builder.load(each) for each in _addresses(context, builder, signature.args, values)
        ]
        held, wanted = found[0], builder.trunc(values[2], found[0].type)
        if row == _ROWS:
            held, wanted = _vector_of(builder, found), _spread(builder, wanted, WIDTH)
        return builder.icmp_unsigned("!=", builder.and_(held, wanted), held.type(None))

    return (Mask(WIDTH) if row == _ROWS else types.boolean)(array, row, types.intp), lower


@body_of(declared.put_bytes)
def _put_bytes(_: Any, array: Any, row: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        numbers = builder.fptosi(values[2], ir.VectorType(_INT, WIDTH))
        for lane, address in enumerate(_addresses(context, builder, signature.args, values)):
            number = builder.extract_element(numbers, _INT(lane))
            builder.store(builder.trunc(number, ir.IntType(8)), address)

    return types.none(array, _ROWS, value), lower


def _load_vector(builder: Any, address: Any, count: int) -> Any:
    kind = ir.VectorType(_FLOAT, count)
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=4, typ=kind)


def _store_vector(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Four vectors, taken as 4 x 4 matrices side by side."""
    w = WIDTH
    ways = (0, w, 1, w + 1), (2, w + 2, 3, w + 3), (0, 1, w, w + 1), (2, 3, w + 2, w + 3)
    low, high, front, back = ([at + i for at in range(0, w, 4) for i in way] for way in ways)
    mixed = [
        [_shuffle(builder, vectors[i], vectors[i + 1], way) for i in (0, 2)] for way in (low, high)
    ]
    return [_shuffle(builder, one, other, way) for one, other in mixed for way in (front, back)]


def _joined(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_shuffle(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
    return vectors[0]


def _loader(count: int) -> Any:
    def load(_: Any, array: Any, row: Any, at: Any) -> Any:
        result = types.UniTuple(Lanes(WIDTH) if row == _ROWS else array.dtype, count)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            addresses = _addresses(context, builder, signature.args, values, values[2])
            if row != _ROWS:
                parts = [builder.load(builder.gep(addresses[0], [_INT(i)])) for i in range(count)]
                return context.make_tuple(builder, result, parts)
            rows = [_load_vector(builder, each, count) for each in addresses]
            rows = [_shuffle(builder, each, each, [*range(count), 0, 0, 0][:4]) for each in rows]
            joined = [_joined(builder, rows[i::4]) for i in range(4)]
            return context.make_tuple(builder, result, _transposed(builder, joined)[:count])

        return result(array, row, types.intp), lower

    return load


body_of(declared.load1)(_loader(1))
body_of(declared.load3)(_loader(3))
body_of(declared.load4)(_loader(4))


@body_of(declared.store)
def _store(_: Any, array: Any, row: Any, at: Any, parts: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(context, builder, signature.args, values, values[2])
        given = cgutils.unpack_tuple(builder, values[3])
        if row != _ROWS:
            for i, (value, kind) in enumerate(zip(given, parts, strict=True)):
                value = context.cast(builder, value, kind, array.dtype)
                builder.store(value, builder.gep(addresses[0], [_INT(i)]))
            return
        given = [_spread(builder, each, WIDTH) for each in given]
        quarters = [_transposed(builder, given[i : i + 4]) for i in range(0, len(given), 4)]
        for lane, address in enumerate(addresses):
            half = range(lane // 4 * 4, lane // 4 * 4 + 4)
            for i, pairs in enumerate(quarters):
                vector = _shuffle(builder, pairs[lane % 4], pairs[lane % 4], half)
                _store_vector(builder, builder.gep(address, [_INT(4 * i)]), vector)

    return types.none(array, row, types.intp, parts), lower


@body_of(declared.across4)
def _across4(_: Any, array: Any, row: Any, at: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (address,) = _addresses(context, builder, signature.args, values, values[2])
        return _load_vector(builder, address, 4)

    return Lanes(4)(array, row, types.intp), lower


def _mixer(*order: int) -> Any:
    def mix(_: Any, one: Any, other: Any) -> Any:
        return one(one, other), lambda _, builder, __, both: _shuffle(
            builder, both[0], both[1], order
        )

    return mix


body_of(declared.front_of)(_mixer(0, 1, 2, 4))
body_of(declared.back_of)(_mixer(7, 1, 2, 3))


@body_of(declared.store_across)
def _store_across(_: Any, array: Any, row: Any, at: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (address,) = _addresses(context, builder, signature.args, values, values[2])
        _store_vector(builder, address, values[3])

    return types.none(array, row, types.intp, lanes), lower


@body_of(declared.only_last)
def _only_last(_: Any, value: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.insert_element(ir.VectorType(_FLOAT, 4)(None), values[0], _INT(3))

    return Lanes(4)(types.float32), lower
