"""Saying where two worlds' summaries differ, down to the entity and the field."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stepframe.engine.errors import describe

Document = dict[str, Any]

_FEW = 4
"""An array of up to this many numbers, such as a position, is shown whole."""
_DICTS = "py.dict", "py.defaultdict", "py.OrderedDict", "py.Counter"
_TITLES = {
    "clock": "world.time",
    "input": "world.input",
    "players": "world.players",
    "states": "the stack of states",
    "next_entity": "the next entity id",
    "events_had": "which systems have had the events",
    "names": "the names of entities",
    "natives": "the inner state of",
}


def first_difference(
    one: Document, other: Document, sides: tuple[str, str] | None = None
) -> str | None:
    """Entities come first, lowest first. `sides` say where each is from, as in "on the host"."""
    return next(_Comparison(one, other, sides).differences(), None)


class _Comparison:
    def __init__(self, one: Document, other: Document, sides: tuple[str, str] | None) -> None:
        self.documents, self.sides = (one, other), sides
        self.followed: set[tuple[int, int]] = set()

    def differences(self) -> Iterator[str]:
        one, other = self.documents
        yield from self._entities()
        yield from self._resources()
        for key in ("processors", "events"):
            yield from self._between(f"the {key}", one[key], other[key])
        added = (each.get("added_processors", []) for each in self.documents)
        yield from self._between("esper's processors", *added)
        orders = ([group["entities"].tolist() for group in each["groups"]] for each in (one, other))
        if next(orders) != next(orders):
            yield "the entities are the same, but their rows come in another order"
        if any(self._between("", one.get("rng"), other.get("rng"))):
            yield "world.rng has been drawn from differently"
        for key, title in _TITLES.items():
            yield from self._between(title, one.get(key), other.get(key))

    def _only(self, is_first: bool) -> str:
        return "in only one" if self.sides is None else f"only {self.sides[not is_first]}"

    def _entities(self) -> Iterator[str]:
        places = [
            {
                entity: (group, index)
                for group in document["groups"]
                for index, entity in enumerate(group["entities"].tolist())
            }
            for document in self.documents
        ]
        names = dict(self.documents[1]["names"]) | dict(self.documents[0]["names"])
        for entity in sorted(places[0].keys() | places[1].keys()):
            label = f"entity {entity}" + (f" ({names[entity]!r})" if entity in names else "")
            if entity not in places[0] or entity not in places[1]:
                yield f"{label} exists {self._only(entity in places[0])}"
                continue
            one, other = (_entity(*each[entity]) for each in places)
            for name in sorted(one.keys() ^ other.keys()):
                yield f"{label} has {name} {self._only(name in one)}"
            # A private column, such as an agent's route, mostly follows from a public one.
            for name in sorted(one, key=lambda name: "._" in name):
                yield from self._between(f"{label}: {name}", one[name], other.get(name))

    def _resources(self) -> Iterator[str]:
        one, other = (
            {_name_of(self._follow(side, data)): data for data in document["resources"]}
            for side, document in enumerate(self.documents)
        )
        for name in sorted(one.keys() ^ other.keys()):
            yield f"the resource {name} exists {self._only(name in one)}"
        for name in one:
            yield from self._between(f"the resource {name}", one[name], other.get(name))

    def _between(self, where: str, one: Any, other: Any) -> Iterator[str]:
        waiting = [(where, one, other)]
        while waiting:
            where, one, other = waiting.pop()
            if _is_reference(one) and _is_reference(other):
                if (one["ref"], other["ref"]) in self.followed:
                    continue
                self.followed.add((one["ref"], other["ref"]))
            one, other = self._follow(0, one), self._follow(1, other)
            if isinstance(one, dict) and isinstance(other, dict):
                parts = _parts(where, one, other)
            elif _is_list(one) and _is_list(other) and len(one) == len(other):
                parts = [
                    (f"{where}[{i}]", *pair) for i, pair in enumerate(zip(one, other, strict=True))
                ]
            else:
                parts = []
                if not _same(one, other):
                    where, one, other = _narrowed(where, one, other)
                    here, there = self.sides or ("in one", "in the other")
                    yield f"{where} is {_show(one)} {here} and {_show(other)} {there}"
            waiting += reversed(parts)

    def _follow(self, side: int, data: Any) -> Any:
        return self.documents[side]["objects"][data["ref"]] if _is_reference(data) else data


def _entity(group: Document, index: int) -> Document:
    found: Document = {}
    for part in group["components"]:
        name = part["type"].removeprefix("sf.")
        if "columns" in part:
            found |= {f"{name}.{key}": _row(data, index) for key, data in part["columns"].items()}
        found[name] = part["each"][index] if "each" in part else _row(part, index)
    moves = np.flatnonzero(group.get("moving", np.zeros(0)) == index)
    return found | {
        "its parent": group["parents"][index],
        "the depth of its state": group["owners"][index],
        "its pose tracking": group["tracking"][index],
        "its previous pose": group["previous"][moves[0]] if len(moves) else None,
    }


def _row(data: Any, index: int) -> Any:
    if isinstance(data, np.ndarray):
        return data[index]
    if "index" in data:
        return data["values"][data["index"][index]]
    if "lengths" not in data:
        return None
    start = data["lengths"][:index].sum()
    span = slice(start, start + data["lengths"][index])
    return np.concatenate([data[key][span] for key in ("items", "previous") if key in data])


def _name_of(data: Any) -> str:
    """Of a resource's class, in whichever form the encoder gave it."""
    name = data.get("type", data.get("enum")) if isinstance(data, dict) else type(data).__name__
    return str(name).removeprefix("sf.")


def _parts(where: str, one: Document, other: Document) -> list[tuple[str, Any, Any]]:
    if (inside := _items(where, one, other)) is not None:
        return inside + _parts(where, one | {"items": None}, other | {"items": None})
    if "fields" in one and one.get("type") == other.get("type"):
        name = one["type"].removeprefix("sf.")
        owner = where if where.endswith(name) else f"{where}, {name}"
        ours, theirs = one["fields"], other.get("fields", {})
        fields = [(f"{owner}.{key}", ours.get(key), theirs.get(key)) for key in ours | theirs]
        return [*fields, (where, one.get("items"), other.get("items"))]
    bare = "items", "record", "type", "state", "digest"
    return [
        (where if key in bare else f"{where} {key}", one.get(key), other.get(key))
        for key in one | other
    ]


def _items(where: str, first: Document, second: Document) -> list[tuple[str, Any, Any]] | None:
    """For the containers whose items have better names than their places in the document."""
    kind = first.get("type")
    one: Any = first.get("items")
    other: Any = second.get("items")
    if kind != second.get("type") or not (_is_list(one) and _is_list(other)):
        return None
    if len(one) == len(other) == 1 and isinstance(one[0], np.ndarray):
        return [(where, one[0], other[0])]
    if kind not in _DICTS:
        return None
    keys = one[::2]
    if repr(keys) != repr(other[::2]):
        return [
            (f"{where}.keys()", keys, other[::2]),
            (f"{where}.values()", one[1::2], other[1::2]),
        ]
    return [
        (f"{where}[{describe(_key_of(key))}]", ours, theirs)
        for key, ours, theirs in zip(keys, one[1::2], other[1::2], strict=True)
    ]


def _key_of(data: Any) -> Any:
    if isinstance(data, dict):
        return tuple(map(_key_of, data["items"])) if "items" in data else data.get("member", ...)
    return data


def _narrowed(where: str, one: Any, other: Any) -> tuple[str, Any, Any]:
    """Two large arrays that differ, as the first of their elements that does."""
    if not (isinstance(one, np.ndarray) and isinstance(other, np.ndarray)) or one.size <= _FEW:
        return where, one, other
    if one.shape != other.shape:
        return f"{where}.shape", np.array(one.shape), np.array(other.shape)
    if one.dtype != other.dtype:
        return f"{where}.dtype", str(one.dtype), str(other.dtype)
    ours, theirs = (np.frombuffer(each.tobytes(), np.uint8) for each in (one, other))
    index = np.unravel_index(int((ours != theirs).argmax()) // one.itemsize, one.shape)
    return f"{where}[{', '.join(map(str, index))}]", one[index], other[index]


def _is_reference(data: Any) -> bool:
    return isinstance(data, dict) and "ref" in data


def _is_list(data: Any) -> bool:
    return isinstance(data, (list, tuple))


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, (np.ndarray, np.generic)) and isinstance(other, (np.ndarray, np.generic)):
        return one.shape == other.shape and one.tobytes() == other.tobytes()
    return type(one) is type(other) and repr(one) == repr(other)


def _show(value: Any) -> str:
    if _is_list(value):
        return f"{len(value)} long"
    return describe(value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value)
