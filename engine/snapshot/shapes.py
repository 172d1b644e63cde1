"""The kinds of object that can be captured, and how each one's content is read and put back.

Content is a flat list of items. An object may have attributes besides. No constructor, property
or pickling hook of a game's class is ever called.
"""

import datetime
import decimal
import enum
import fractions
import functools
import pathlib
import random
import re
import struct
import types
import uuid
from collections import OrderedDict, deque
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from stepframe.engine.maths.chance import PortableGenerator

T = TypeVar("T")

ATOMS = frozenset({int, float, bool, str, type(None)})

TEXTS: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    bytes: (bytes.hex, bytes.fromhex),
    complex: (str, complex),
    range: (lambda r: f"{r.start} {r.stop} {r.step}", lambda t: range(*map(int, t.split()))),
    decimal.Decimal: (str, decimal.Decimal),
    fractions.Fraction: (str, lambda text: fractions.Fraction(*map(int, text.split("/")))),
    datetime.date: (str, datetime.date.fromisoformat),
    datetime.datetime: (str, datetime.datetime.fromisoformat),
    datetime.timedelta: (
        lambda span: str(span // datetime.timedelta.resolution),
        lambda text: datetime.timedelta(microseconds=int(text)),
    ),
    pathlib.Path: (pathlib.Path.as_posix, pathlib.Path),
    uuid.UUID: (str, uuid.UUID),
}
"""Immutable types of the standard library, with how each is written as text and read again."""

CONSTANTS = (*TEXTS, type, enum.Enum, np.generic, np.dtype, re.Pattern, types.ModuleType)
"""Kept by reference, with nothing inside to capture."""

TYPING_NOTE = "__orig_class__"
"""The attribute that `typing` gives a `Queue[int]()`. It is not state."""

_BIT_GENERATORS = "PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"
_POINTER = struct.calcsize("P")


class Shape(NamedTuple):
    take: Callable[[Any], list[Any]]
    put: Callable[[Any, list[Any]], object]
    make: Callable[[Any, Any], Any] | None
    """An empty one, from its class and, if `seeded`, its first item. None if files hold none."""
    seeded: bool = False


def _put_dict(base: Any) -> Callable[[Any, list[Any]], None]:
    def put(mapping: Any, items: list[Any]) -> None:
        base.clear(mapping)
        base.update(mapping, zip(items[::2], items[1::2], strict=True))

    return put


def _put_set(members: set[Any], items: list[Any]) -> None:
    if list(members) != items:
        set.clear(members)
        set.update(members, items)


def _put_deque(queue: deque[Any], items: list[Any]) -> None:
    deque.clear(queue)
    deque.extend(queue, items[1:])


def _make_deque(kind: Any, most: int | None) -> Any:
    queue = deque.__new__(kind)
    deque.__init__(queue, (), most)
    return queue


def put_array(array: Any, items: list[Any]) -> None:
    if array.shape != items[0].shape:
        array.resize(items[0].shape, refcheck=False)
    if array.flags.writeable:
        np.asarray(array)[...] = items[0]


def _take_generator(generator: Any) -> list[Any]:
    bits = generator.bit_generator
    seeds = bits.seed_seq.state if isinstance(bits.seed_seq, np.random.SeedSequence) else None
    return [type(bits).__name__, bits.state, seeds]


def _put_generator(generator: Any, items: list[Any]) -> None:
    bits, (_, state, seeds) = generator.bit_generator, items
    # The seed sequence counts the generators that `spawn` has made.
    if seeds is not None and _take_generator(generator)[2] != seeds:
        bits.__setstate__((state, np.random.SeedSequence(**seeds)))
    else:
        bits.state = state


def _make_generator(kind: Any, bits: str) -> Any:
    make = PortableGenerator if kind is PortableGenerator else np.random.Generator
    return make({name: getattr(np.random, name) for name in _BIT_GENERATORS}[bits](0))


def _take_cell(cell: types.CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def _put_cell(cell: types.CellType, items: list[Any]) -> None:
    for item in items:
        cell.cell_contents = item


def _blank(base: Any) -> Callable[[Any, Any], Any]:
    return lambda kind, _: base.__new__(kind)


def _code(take: Callable[[Any], list[Any]]) -> Shape:
    """Something callable. It cannot change, but what it holds may."""
    return Shape(take, lambda *_: None, None)


def _pairs(mapping: Any) -> list[Any]:
    return list(chain.from_iterable(mapping.items()))


PLAIN = Shape(lambda _: [], lambda *_: None, _blank(object))

SHAPES: dict[type, Shape] = {
    list: Shape(list.copy, lambda it, new: list.__setitem__(it, slice(None), new), _blank(list)),
    dict: Shape(_pairs, _put_dict(dict), _blank(dict)),
    OrderedDict: Shape(_pairs, _put_dict(OrderedDict), _blank(OrderedDict)),
    set: Shape(list, _put_set, _blank(set)),
    deque: Shape(lambda it: [it.maxlen, *it], _put_deque, _make_deque, True),
    bytearray: Shape(
        lambda it: [bytes(it)], lambda it, items: it.__setitem__(slice(None), items[0]),
        _blank(bytearray),
    ),
    np.ndarray: Shape(
        lambda it: [np.array(it, order="C")], put_array,
        lambda kind, first: first.copy().view(kind), True,
    ),
    np.random.Generator: Shape(_take_generator, _put_generator, _make_generator, True),
    random.Random: Shape(
        lambda it: [it.getstate()], lambda it, items: it.setstate(items[0]), _blank(random.Random)
    ),
    types.SimpleNamespace: PLAIN._replace(make=_blank(types.SimpleNamespace)),
    types.CellType: Shape(_take_cell, _put_cell, None),
    types.FunctionType: _code(lambda it: [it.__qualname__, it.__closure__, it.__defaults__]),
    types.MethodType: _code(lambda it: [it.__func__, it.__self__]),
    types.BuiltinFunctionType: _code(lambda it: [it.__qualname__, it.__self__]),
    functools.partial: _code(lambda it: [it.func, it.args, it.keywords]),
}  # fmt: skip


def for_each_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Remembers what a function of a class gives."""
    return functools.lru_cache(maxsize=4096)(function)


@for_each_class
def shape_of(kind: Any) -> Shape | None:
    """None for a class whose instances hold something that Python cannot see."""
    for base in kind.__mro__:
        if base in SHAPES:
            return None if kind is random.SystemRandom else SHAPES[base]
    pointers = len(slots_of(kind)) + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    visible = object.__basicsize__ + _POINTER * pointers
    return PLAIN if kind.__basicsize__ <= visible and not kind.__itemsize__ else None


@for_each_class
def slots_of(kind: type) -> dict[str, Any]:
    """The descriptors of an instance's slots, by name."""
    return {
        name: member
        for base in kind.__mro__
        if "__slots__" in vars(base) or base.__name__ == "defaultdict"
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType)
    }


@for_each_class
def is_frozen(kind: type) -> bool:
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def take_attributes(target: Any) -> dict[str, Any]:
    kind: type = type(target)
    attributes = object.__getattribute__(target, "__dict__").copy() if kind.__dictoffset__ else {}
    for name, member in slots_of(kind).items():
        try:
            attributes[name] = member.__get__(target)
        except AttributeError:  # An empty slot.
            continue
    return attributes


def put_attributes(target: Any, attributes: dict[str, Any]) -> None:
    kind: type = type(target)
    if slots := slots_of(kind):
        present, attributes = take_attributes(target), attributes.copy()
        for name, member in slots.items():
            if name in attributes:
                member.__set__(target, attributes.pop(name))
            elif name in present:
                member.__delete__(target)
    if kind.__dictoffset__:
        own = object.__getattribute__(target, "__dict__")
        own.clear()
        own.update(attributes)
