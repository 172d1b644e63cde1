"""Changing functions and classes in place, so that whatever holds one gets the new behaviour."""

import ast
import dataclasses
import enum
import gc
import inspect
from contextlib import suppress
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

import numpy as np

from stepframe.engine.input.settings import Settings, fields_of
from stepframe.engine.introspection import HOLDS_ANNOTATIONS, signature_of
from stepframe.engine.snapshot.derived import Derived
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import Field
from stepframe.engine.value import Value
from stepframe.watching.journal import Journal
from stepframe.watching.sources import Function, Source

_ATOMS = bool, int, float, complex, str, bytes, type(None), range
_OF_A_FUNCTION = "__code__", "__defaults__", "__kwdefaults__", HOLDS_ANNOTATIONS, "__doc__"
_OF_THE_LAYOUT = Field, GetSetDescriptorType, MemberDescriptorType


def living(*kinds: type) -> list[Any]:
    """Every object of exactly these classes. It takes some milliseconds."""
    return [each for each in gc.get_referrers(*kinds) if type(each) in kinds]


def is_same(old: Any, new: Any) -> bool:
    """Whether nothing could tell them apart, so that the old one may stay."""
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if isinstance(old, tuple):
        return len(old) == len(new) and all(map(is_same, old, new))
    return isinstance(old, (*_ATOMS, Value, np.generic)) and bool(old == new)


def swap_code(names: dict[str, Any], old: Source, new: Source, journal: Journal) -> None:
    """Give a module's living functions, closures and lambdas their code from its new text.

    Those that were not edited get it too, since errors must name the lines where they are now.
    """
    for function in gc.get_referrers(names):
        if not isinstance(function, FunctionType) or function.__globals__ is not names:
            continue
        code = function.__code__
        before, after = (each.codes.get(code.co_qualname, []) for each in (old, new))
        places = [i for i, each in enumerate(before) if each.co_firstlineno == code.co_firstlineno]
        is_known = len(places) == 1 and len(before) == len(after)
        if is_known and _fitting(code) == _fitting(after[places[0]]):
            journal.assign(function, "__code__", after[places[0]])


def enclosed_by(function: FunctionType) -> list[FunctionType]:
    """The functions that a closure holds, as a decorator's does."""
    held = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # An empty cell.
            held.append(cell.cell_contents)
    return [each for each in held if isinstance(each, FunctionType)]


def _fitting(code: CodeType) -> object:
    """What must agree with a function's cells and default arguments."""
    return code.co_freevars, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def patch_function(old: object, new: object, journal: Journal) -> bool:
    """After a `def` has run again. False if the old function cannot stand for the new."""
    if isinstance(old, Derived) and isinstance(new, Derived):  # Its meshes know it by identity.
        journal.keep(vars(old))
        vars(old).update(vars(new))
        return True
    if not (isinstance(old, FunctionType) and isinstance(new, FunctionType)):
        return False
    if old.__closure__ or new.__closure__ or old.__globals__ is not new.__globals__:
        return False
    for name in _OF_A_FUNCTION:
        journal.assign(old, name, getattr(new, name))
    return True


def has_same_layout(old: type, new: type) -> bool:
    """Whether instances of the old class hold all that those of the new one do."""
    return bool(_layout(old) == _layout(new))


def _layout(kind: Any) -> list[object]:
    layout = [type(kind), kind.__bases__, vars(kind).get("__slots__")]
    if issubclass(kind, enum.Enum):
        layout += [(name, repr(each.value)) for name, each in kind.__members__.items()]
    elif issubclass(kind, ColumnComponent):
        layout += [(each.name, type(each), repr(each.default)) for each in kind._fields]
    elif issubclass(kind, Settings):
        layout += [(name, each.kind, each.declared) for name, each in fields_of(kind).items()]
    elif issubclass(kind, tuple):
        layout += [getattr(kind, "_fields", ()), repr(getattr(kind, "_field_defaults", ()))]
    if dataclasses.is_dataclass(kind):
        layout += [repr(vars(kind).get("__dataclass_params__"))]
        layout += [each.name for each in dataclasses.fields(kind)]
    return layout + [(name, _layout(each)) for name, each in inner_classes(kind).items()]


def inner_classes(kind: type) -> dict[str, type]:
    return {
        name: each
        for name, each in vars(kind).items()
        if isinstance(each, type) and each.__qualname__ == f"{kind.__qualname__}.{name}"
    }


def patch_class(old: type, new: type, journal: Journal) -> bool:
    """Give a class the methods and constants of one with its layout. True if a constant changed."""
    before, after = _members(old), _members(new)
    has_changed = False
    for name in before.keys() - after.keys():
        journal.delete(old, name)
    inner = inner_classes(new)
    for name, value in after.items():
        if name in inner:
            has_changed |= patch_class(before[name], value, journal)
            continue
        functions = _functions_in(value)
        for cell in (cell for each in functions for cell in each.__closure__ or ()):
            with suppress(ValueError):  # An empty cell.
                if cell.cell_contents is new:  # As `super()` needs.
                    cell.cell_contents = old
        is_constant = not functions and not name.startswith("__")
        has_changed |= is_constant and not (name in before and is_same(before[name], value))
        journal.assign(old, name, value)
    return has_changed


def _members(kind: type) -> dict[str, Any]:
    """What a class statement wrote, without what Python or a base made for that very class."""
    is_made_up = issubclass(kind, (enum.Enum, tuple))
    return {
        name: value
        for name, value in vars(kind).items()
        if not isinstance(value, _OF_THE_LAYOUT)
        and name not in ("_abc_impl", "_fields", "_storage", "__slots__")
        and (not is_made_up or _is_written(kind, value))
    }


def _is_written(kind: type, value: object) -> bool:
    return any(each.__globals__.get("__name__") == kind.__module__ for each in _functions_in(value))


def _functions_in(member: object) -> list[FunctionType]:
    """A method's function, a property's three, and what their decorators wrap."""
    found = [member]
    for each in found:
        parts = ("__func__", "__wrapped__", "fget", "fset", "fdel", "func")
        if hasattr(type(each), "__get__") and len(found) < 32:
            found += filter(None, (getattr(each, part, None) for part in parts))
    return [each for each in found if isinstance(each, FunctionType)]


def add_attributes(kind: type, old: Function, new: Function, journal: Journal) -> None:
    """Give living instances each `self.name = value` that `__init__` has gained.

    A value that needs an argument with no default cannot be known, and is left out.
    """
    had = _assignments(old)
    gained = {name: value for name, value in _assignments(new).items() if name not in had}
    if not gained:
        return
    function = inspect.unwrap(vars(kind)["__init__"])
    own, *others = signature_of(function).parameters.values()
    defaults = {each.name: each.default for each in others if each.default is not each.empty}
    kinds = [kind]
    for each in kinds:
        kinds += each.__subclasses__()
    instances = living(*kinds)
    for name, value in gained.items():
        code = compile(ast.Expression(value), function.__code__.co_filename, "eval")
        for instance in (each for each in instances if not hasattr(each, name)):
            with suppress(NameError):
                made = eval(code, function.__globals__, defaults | {own.name: instance})
                journal.assign(instance, name, made)


def _assignments(function: Function) -> dict[str, ast.expr]:
    own = [each.arg for each in function.node.args.args[:1]]
    found = {}
    for node in function.node.body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value is not None:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Attribute) and ast.unparse(target.value) in own:
                    found[target.attr] = node.value
    return found
