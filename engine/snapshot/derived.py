"""`derived`: meshes, images and sounds that a save holds as the call that made them.

Such an asset keeps a copy of the call's arguments, so it can be made again whatever has become of
the game's state. Equal calls give the very same asset for as long as that lives. So which ones are
shared, which a checksum sees, is the same before and after a load.
"""

import enum
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Generic, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from stepframe.engine.arrays import frozen
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.sound import Sound
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.errors import AssetError, BadTypeError, BadValueError, describe
from stepframe.engine.introspection import signature_of
from stepframe.engine.snapshot import shapes
from stepframe.engine.snapshot.assets import Recipe, may_change
from stepframe.engine.snapshot.encoding import digest_of_fields
from stepframe.engine.snapshot.functions import check_nameable, takes_the_world
from stepframe.engine.snapshot.objects import Sealed
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.value import Immutable

P = ParamSpec("P")
R = TypeVar("R")

_NAMED = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
_NOT_INHERITED = "_digest", "_play_digest", "_is_stock"
"""What an asset may have noted of itself that is not true of its derived copy."""


def derived(function: Callable[P, R]) -> Callable[P, R]:
    """Marks a function that makes assets from its arguments alone, which saves hold instead.

    It returns a `Mesh`, a `Collider`, a `Renderable`, a `Texture`, a `Sound`, None, or a tuple of
    those. It takes numbers, strings, enums, arrays, assets and tuples of those, and gets read-only
    copies. List it in the game's or a feature's `types`, and a load calls it again.
    """
    return Derived(function)


class Derived(Sealed, Generic[P, R]):
    """What `derived` makes of a function."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Callable[P, R]) -> None:
        if not inspect.isfunction(inspect.unwrap(function)):
            raise BadTypeError(f"sf.derived marks a function, not {describe(function)}.")
        functools.update_wrapper(self, function, updated=())
        self._function, self._signature = function, signature_of(function)
        self._living: WeakValueDictionary[tuple[Any, str], Any] = WeakValueDictionary()
        """By the key of a call, and the part of its result."""
        for parameter in self._signature.parameters.values():
            if parameter.kind not in _NAMED:
                raise BadTypeError(
                    f"{self.__qualname__} takes {parameter}, but saves know the arguments of a "
                    "derived function by name. Give it named parameters only."
                )

    def __repr__(self) -> str:
        return f"<derived function {self.__qualname__}>"

    def __reduce__(self) -> str:
        return self.__qualname__  # By name, as any function is.

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        arguments = self._own_arguments(self._signature.bind(*args, **kwargs).arguments)
        key = _key_of(arguments)
        made: R | None = self._living.get((key, ""))
        return self._run(arguments, key) if made is None else made

    @property
    def _parameters(self) -> list[str]:
        return list(self._signature.parameters)

    def _rebuild(self, saved: dict[str, Any], part: str, keep: list[object]) -> Any:
        """One part of a saved call. The whole result goes to `keep`, so it is made only once."""
        name = self.__qualname__
        try:
            self._signature.bind(**saved)
        except TypeError as error:
            raise AssetError(
                f"it calls {name} with {', '.join(saved) or 'nothing'}, which no longer fits "
                f"({error}). Give a new parameter a default, and keep an old one, or give its new "
                "name in Game(renamed=...)."
            ) from None
        arguments = self._own_arguments(saved)
        key = _key_of(arguments)
        if (made := self._living.get((key, part))) is None:
            try:
                keep.append(self._run(arguments, key))
            except Exception as error:  # It is the game's own code.
                raise AssetError(f"{name} failed to make an asset again: {error!r}.") from error
            if (made := self._living.get((key, part))) is None:
                where = f"at {part} of its result" if part else "as its result"
                raise AssetError(
                    f"it needs an asset that {name} gave {where}, and no longer does. Keep that "
                    "function for older saves, and give the new one another name."
                )
        keep.append(made)
        return made

    def _own_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        return {name: self._own(value, name) for name, value in given.items()}

    def _own(self, value: Any, name: str) -> Any:
        """A copy that cannot change, in the very form that a load will give."""
        kind = type(value)
        if kind in shapes.ATOMS or kind is bytes or isinstance(value, (enum.Enum, np.generic)):
            return value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return frozen(np.array(value, value.dtype.newbyteorder("="), order="C"))
        if kind is list or (isinstance(value, tuple) and not getattr(value, "__dict__", None)):
            members = [self._own(each, name) for each in value]
            return tuple.__new__(tuple if kind is list else kind, members)
        if isinstance(value, (Immutable, Model)) and not may_change(value):
            return value
        raise BadTypeError(
            f"{self.__qualname__} got {describe(value)} for {name}, which it cannot keep a copy "
            "of. Pass what the asset is made from: numbers, strings, enums, arrays, assets that "
            "are not dynamic, or tuples of those."
        )

    def _run(self, arguments: dict[str, Any], key: Any) -> R:
        function: Callable[..., R] = self._function
        marker = _Marker(self, arguments, key)
        result: R = marker.mark(function(**arguments), "")
        return result


class _Marker:
    """Puts derived copies in place of the meshes, images and sounds in the result of one call."""

    def __init__(self, maker: Derived[Any, Any], arguments: dict[str, Any], key: Any) -> None:
        self._maker, self._arguments, self._key = maker, arguments, key
        self._copies: dict[int, Immutable] = {}

    def mark(self, value: Any, part: str) -> Any:
        if value is None:
            return None
        if isinstance(value, (Mesh, Sound)):
            return self._copy_of(value, part)
        if isinstance(value, tuple):
            members = [self.mark(each, f"{part}[{place}]") for place, each in enumerate(value)]
            return tuple.__new__(type(value), members)
        if isinstance(value, (SharedComponent, Texture)):
            # It equals any other with the same fields, so its mesh or image bears the mark.
            copies = {
                name: self._copy_of(held, f"{part}.{name}")
                for name, held in value._fields.items()
                if isinstance(held, (Mesh, Image))
            }
            return value.replace(**copies) if copies else value
        raise BadTypeError(
            f"{self._maker.__qualname__} gave {describe(value)}. A derived function returns a "
            "Mesh, a Collider, a Renderable, a Texture, a Sound, None, or a tuple of those."
        )

    def _copy_of(self, asset: Immutable, part: str) -> Immutable:
        """It shares the arrays. The original is left alone, since it may be a constant."""
        if may_change(asset):
            what = "mesh" if isinstance(asset, Mesh) else "texture"
            raise BadValueError(
                f"{self._maker.__qualname__} gave a dynamic {what}, whose updates a load could not "
                f"repeat. Leave out dynamic=True, and call it again for a new {what}."
            )
        living = self._maker._living
        copy: Immutable | None = living.get((self._key, part)) or self._copies.get(id(asset))
        if copy is None:
            copy = object.__new__(type(asset))
            copy.__dict__.update(asset.__dict__, _recipe=Recipe(self._maker, self._arguments, part))
            for name in _NOT_INHERITED:
                copy.__dict__.pop(name, None)
        living[self._key, part] = self._copies[id(asset)] = copy
        return copy


def _key_of(arguments: dict[str, Any]) -> Any:
    """Two assets with one digest may still differ, so they count as themselves too."""
    values = tuple(value for _, value in sorted(arguments.items()))
    return digest_of_fields(arguments), *_assets_in(values)


def _assets_in(values: tuple[Any, ...]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _assets_in(value)
        elif isinstance(value, (Immutable, Model)):
            yield value


def check_saved_type(given: Any, what: str) -> Any:
    """One of a game's or a feature's `types`."""
    if isinstance(given, (type, Derived)):
        return given
    if not inspect.isfunction(given):
        raise BadTypeError(f"{what} must be a type, not {describe(given)}.")
    if not takes_the_world(given):
        raise BadTypeError(
            f"{what} must be a type, not {describe(given)}. Mark a function with @sf.derived if "
            "it makes assets. If a script calls it, name its first parameter world."
        )
    return check_nameable(given, what)
