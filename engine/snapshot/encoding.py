"""From captured objects to plain data: dicts, lists, numbers, strings and numpy arrays.

docs/save-format.md lists the forms. Whatever can change or be shared goes into one flat table,
`objects`, and is referred to by its place there, so neither cycles nor long chains recurse.
"""

import enum
import hashlib
import json
import math
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from stepframe.engine.arrays import Longs
from stepframe.engine.assets.clip import Channel
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.sound import Sound
from stepframe.engine.assets.texture import Image
from stepframe.engine.snapshot import assets, shapes
from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.functions import has_lasting_name
from stepframe.engine.snapshot.names import Registry, label_of
from stepframe.engine.snapshot.objects import Kept, Place, refuse
from stepframe.engine.snapshot.shapes import TEXTS
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.value import Immutable

_VERBATIM = shapes.ATOMS - {float}
"""JSON holds any value of these."""


def digest(data: Any) -> str:
    """Of plain data."""
    return hashlib.sha256(json.dumps(data, default=_digest_array).encode()).hexdigest()[:32]


name_of_dtype = lru_cache(maxsize=256)(str)  # numpy takes longer over this than over the hash.


def _digest_array(array: Any) -> list[Any]:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return [name_of_dtype(array.dtype), array.shape, hashlib.sha256(content.data).hexdigest()]


class Encoder:
    """Subclasses say what becomes of classes, assets, and things that no file can hold."""

    is_whole = True
    """False for a checksum, which leaves out what depends on frames or is only for show."""
    keeps_details = True
    """False if a digest may stand for any part, since the document is only hashed."""

    def __init__(self, objects: Objects, types: Registry | None = None) -> None:
        self._kept, self._parts = objects.one_by_one(), objects.known
        self.name_of = label_of if types is None else types.name_of
        self._numbers: dict[int, int] = {}
        self._listed: list[tuple[Any, Place]] = []

    def kind(self, kind: type, place: Place) -> Any:
        raise NotImplementedError

    def asset(self, asset: Any, place: Place) -> Any:
        raise NotImplementedError

    def other(self, value: Any, place: Place) -> Any:
        raise NotImplementedError

    def names(self, value: Any) -> dict[str, Any]:
        """What lets a later version of the game read a flag or a named tuple."""
        return {}

    def root(self, value: object) -> Any:
        """A value that a part of the world holds itself, and not through another object."""
        return self.value(value, (type(value), None, 0))

    def components(self, kind: type, components: list[Any], entities: Longs) -> Any:
        """The plain component of one type on each of these entities."""
        pairs = zip(components, entities.tolist(), strict=True)
        return [self.value(component, (kind, None, entity)) for component, entity in pairs]

    def shared(self, values: list[Any], place: Place) -> Any:
        """The distinct values of a shared component or field."""
        return self._values(values, place)

    def value(self, value: Any, place: Place) -> Any:
        kind = type(value)
        if kind in shapes.ATOMS:
            return value if kind is not float or math.isfinite(value) else {"float": str(value)}
        if id(value) in self._kept:
            return self.changeable(self._kept[id(value)], place)
        if isinstance(value, (Immutable, Model)):
            return self.asset(value, place)
        if isinstance(value, enum.Enum):
            return {"enum": self.kind(kind, place), "member": _member(value), **self.names(value)}
        if isinstance(value, (tuple, frozenset)):
            items = self._in_order(value) if isinstance(value, frozenset) else value
            form = {"type": self.kind(kind, place), "items": self._values(items, place)}
            return form | self.names(value) if kind is not tuple else form
        if isinstance(value, ColumnComponent):
            return {"component": self.kind(kind, place), "entity": value._entity}
        if id(value) in self._parts:
            return {"engine": self._parts[id(value)]}
        return self._constant(value, place)

    def _constant(self, value: Any, place: Place) -> Any:
        kind = Path if isinstance(value, Path) else type(value)
        if kind in TEXTS:
            return {"type": label_of(kind), "text": TEXTS[kind][0](value)}
        if isinstance(value, type):
            return {"class": self.kind(value, place)}
        if isinstance(value, np.generic):
            return {"scalar": np.array(value)}
        # What remains of these is a shape's own copy of some content.
        if kind is np.ndarray:
            return value
        if kind is dict:
            return {"record": {key: self.value(item, place) for key, item in value.items()}}
        if kind is list:
            return self._values(value, place)
        return self.other(value, place)

    def changeable(self, kept: Kept, place: Place) -> Any:
        if kept.shape.make is None:
            return self.other(kept.target, place)
        return self._refer(kept.target, place)

    def objects(self) -> Any:
        """The table, once every root has been through `value`."""
        return [self._entry(*each) for each in self._listed]  # The list grows meanwhile.

    def _refer(self, target: Any, place: Place) -> Any:
        if id(target) not in self._numbers:
            self._numbers[id(target)] = len(self._listed)
            self._listed.append((target, place))
        return {"ref": self._numbers[id(target)]}

    def _entry(self, target: Any, place: Place) -> Any:
        _, _, items, attributes = self._kept[id(target)]
        kind = type(target)
        if isinstance(target, ColumnComponent):
            values = self._kept[id(attributes["_at"])].items
            attributes = {each.name: values[each.index] for each in target._fields}
        entry = {"type": self.kind(kind, place)}
        if items:
            entry["items"] = self._values(
                self._in_order(items) if isinstance(target, set) else items, place
            )
        if attributes:
            entry["fields"] = self._fields(kind, attributes, place)
        return entry

    def _values(self, values: Any, place: Place) -> list[Any]:
        if _VERBATIM.issuperset(map(type, values)):
            return list(values)
        return [self.value(each, place) for each in values]

    def _fields(self, kind: type, fields: dict[str, Any], place: Place) -> dict[str, Any]:
        return {
            name: value if type(value) in _VERBATIM else self.value(value, (kind, name, place[2]))
            for name, value in sorted(fields.items())
            if name != shapes.TYPING_NOTE
        }

    def _in_order(self, members: Any) -> list[Any]:
        """A set's own order depends on addresses and on PYTHONHASHSEED."""
        return sorted(members, key=self._sort_key)

    def _look_at(self, value: Any) -> Kept | None:
        return self._kept.get(id(value))

    def _sort_key(self, value: Any, depth: int = 4) -> str:
        if type(value) in shapes.ATOMS:
            return repr(value)
        if isinstance(value, ColumnComponent):
            return f"{self.name_of(type(value))} {value._entity}"
        if (kept := self._look_at(value)) is not None:
            inside = [*kept.items, *(item for _, item in sorted(kept.attributes.items()))]
        elif isinstance(value, (tuple, frozenset)):
            inside = list(value)
        else:
            return digest(Digester(Objects(self._parts)).value(value, (object, None, 0)))
        keys = [self._sort_key(each, depth - 1) for each in inside] if depth else []
        is_unordered = isinstance(value, (set, frozenset))
        return f"{self.name_of(type(value))}{sorted(keys) if is_unordered else keys}"


def _member(member: enum.Enum) -> Any:
    return member.value if isinstance(member, enum.Flag) else member.name


def _flag_names(flags: enum.Flag) -> dict[str, Any]:
    """Single bits come first, so that a group such as ALL is not named when its members can be."""
    names, unnamed = [], flags.value
    members = type(flags).__members__.items()
    for name, member in sorted(members, key=lambda each: each[1].value.bit_count()):
        if member.value & unnamed and member.value & flags.value == member.value:
            names.append(name)
            unnamed &= ~member.value
    return {"names": names, "unnamed": unnamed}


class Digester(Encoder):
    """For hashing and comparing, with assets known by their content.

    It refuses nothing, and what it gives cannot be read back.
    """

    is_whole = False

    def kind(self, kind: type, place: Place) -> Any:
        return self.name_of(kind)

    def asset(self, asset: Any, place: Place) -> Any:
        return {"type": self.name_of(type(asset)), "digest": digest_of_asset(asset)}

    def changeable(self, kept: Kept, place: Place) -> Any:
        # Constants that a game shares are separate objects after a load, which must not show.
        if shapes.is_frozen(type(kept.target)) or isinstance(kept.target, np.ndarray):
            return self._entry(kept.target, place)
        return self._refer(kept.target, place)

    def other(self, value: Any, place: Place) -> Any:
        if isinstance(value, np.ndarray):
            return np.asarray(value)
        named = (getattr(value, name, None) for name in ("tick", "pattern", "__name__", "name"))
        label = next((each for each in named if isinstance(each, (int, str))), None)
        return {"type": self.name_of(type(value)), "label": label}


def digest_of_fields(fields: dict[str, Any]) -> str:
    """Of values that cannot change. Arrays count by content, whoever holds them."""
    return digest(Digester(Objects({}))._fields(object, fields, (object, None, 0)))


def digest_of_asset(asset: Any) -> str:
    """What stands for it: the call that made it if it is derived, or its content."""
    if "_digest" not in asset.__dict__:
        if recipe := assets.recipe_of(asset):
            call = recipe.maker.__qualname__, digest_of_fields(recipe.arguments), recipe.part
            asset.__dict__["_digest"] = digest(call)
        else:
            asset.__dict__["_digest"] = digest_of_content(asset)
    found: str = asset.__dict__["_digest"]
    return found


def digest_of_content(asset: Any) -> str:
    if "_content_digest" not in asset.__dict__:
        asset.__dict__["_content_digest"] = digest_of_fields(assets.content_of(asset))
    found: str = asset.__dict__["_content_digest"]
    return found


class Sharer(Encoder):
    """For another world of this process, which shares all that cannot change."""

    def kind(self, kind: type, place: Place) -> Any:
        return kind

    def asset(self, asset: Any, place: Place) -> Any:
        return {"itself": asset}

    def other(self, value: Any, place: Place) -> Any:
        kept = self._kept.get(id(value))
        if kept is not None and not _is_stateless(kept):
            refuse(
                place,
                "a closure or a bound method, which another world cannot share",
                "Store a plain function or an object instead.",
            )
        return {"itself": value}


def _is_stateless(kept: Kept) -> bool:
    return all(item is None or isinstance(item, (str, ModuleType)) for item in kept.items[:2])


class Writer(Encoder):
    """For files."""

    def __init__(self, objects: Objects, types: Registry, files: assets.Files) -> None:
        super().__init__(objects, types)
        self._types, self._files = types, files
        self.bulky: dict[int, Immutable] = {}
        """The assets of plain arrays that are written by content, by their places in the table."""

    def kind(self, kind: type, place: Place) -> Any:
        if kind not in self._types:
            name = kind.__qualname__
            fix = f"List it: Game(types=[{name}]), or in its Feature's types."
            refuse(place, f"a {name}, which saves do not know", fix)
        return self.name_of(kind)

    def names(self, value: Any) -> dict[str, Any]:
        if isinstance(value, enum.Flag):
            return _flag_names(value)
        is_named = isinstance(value, tuple) and hasattr(value, "_fields")
        return {"names": list(value._fields)} if is_named else {}

    def asset(self, asset: Any, place: Place) -> Any:
        return self._refer(asset, place)

    def other(self, value: Any, place: Place) -> Any:
        if isinstance(value, np.ndarray):
            return np.asarray(value)
        if isinstance(value, FunctionType) and value in self._types:
            return {"function": self._types.name_of(value)}
        if isinstance(value, FunctionType) and has_lasting_name(value):
            name = value.__qualname__
            fix = f"If it takes the world, list it in Game(types=[{name}]), or its Feature's."
            refuse(place, f"a function, {name}, which saves do not know", fix)
        refuse(
            place,
            f"a {type(value).__name__}, which a save cannot hold",
            "Store a name or an enum for it, or move it to a resource that extends sf.Transient.",
        )

    def _entry(self, target: Any, place: Place) -> Any:
        if id(target) in self._kept:
            return super()._entry(target, place)
        if recipe := assets.recipe_of(target):
            # Samples and pixels decide nothing, and their last bits differ between machines.
            checked = {"digest": digest_of_content(target)} if isinstance(target, Mesh) else {}
            return self._call(recipe, place) | checked
        if (entry := self._files.describe(target)) is not None:
            return entry
        if isinstance(target, (Channel, Image, Mesh, Sound)):
            self.bulky[self._numbers[id(target)]] = target
        arguments = self._fields(type(target), assets.saved_arguments(target), place)
        return {"type": self.kind(type(target), place), "arguments": arguments}

    def _call(self, recipe: assets.Recipe, place: Place) -> dict[str, Any]:
        if recipe.maker not in self._types:
            name = recipe.maker.__qualname__
            fix = f"List it: Game(types=[{name}]), or in its Feature's types."
            refuse(place, f"an asset from {name}, which saves do not know", fix)
        return {
            "derived": self.name_of(recipe.maker),
            "arguments": self._fields(recipe.maker, recipe.arguments, place),
            "part": recipe.part,
        }
