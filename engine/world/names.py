"""The names that entities were spawned with, and failing those, the names of models' nodes."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator

from stepframe.engine import checks
from stepframe.engine.errors import UnknownNameError
from stepframe.engine.world.esper_context import EsperContext
from stepframe.engine.world.node_index import NodeIndex


class Names:
    def __init__(self, esper: EsperContext) -> None:
        self.nodes = NodeIndex(esper)
        self.by_entity: dict[int, str] = {}
        self._entities: dict[str, OrderedDict[int, None]] = {}
        """Oldest first. A plain dict finds its first key more slowly for each that it has lost."""

    def give(self, entity: int, name: str) -> None:
        self.by_entity[entity] = name
        if name not in self._entities:
            self._entities[name] = OrderedDict()
        self._entities[name][entity] = None

    def drop(self, entity: int) -> None:
        name = self.by_entity.pop(entity)
        del self._entities[name][entity]
        if not self._entities[name]:
            del self._entities[name]

    def replace_all(self, by_entity: dict[int, str]) -> None:
        self.by_entity.clear()
        self._entities.clear()
        self.nodes.forget()
        for entity, name in sorted(by_entity.items()):
            self.give(entity, name)

    def become(self, by_entity: dict[int, str]) -> None:
        """As `replace_all`, but it touches only the names that differ."""
        for entity, _ in self.by_entity.items() - by_entity.items():
            self.drop(entity)
        added = sorted(by_entity.keys() - self.by_entity.keys())
        for entity in added:
            self.give(entity, by_entity[entity])
        for name in {by_entity[entity] for entity in added}:
            self._entities[name] = OrderedDict.fromkeys(sorted(self._entities[name]))

    def all_with(self, name: str) -> Iterable[int]:
        return self._entities.get(name, ())

    def oldest_with(self, name: str) -> int:
        if checks.instance(name, str, "A name") in self._entities:
            return next(iter(self._entities[name]))
        if entity := self.nodes.oldest_with(name):
            return entity
        raise UnknownNameError(f"No entity is named {name!r}.").among(name, _Known(self))

    def oldest_among(self, entities: list[int], name: str, under: int) -> int:
        """As `oldest_with`, among the descendants of `under`."""
        checks.instance(name, str, "A name")
        named = {each: own for each in sorted(entities) if (own := self.of(each)) is not None}
        found = [each for each, own in named.items() if own == name]
        if not found:
            error = UnknownNameError(f"No entity under {self.label(under)} is named {name!r}.")
            raise error.among(name, dict.fromkeys(named.values()))
        return next((each for each in found if each in self.by_entity), found[0])

    def of(self, entity: int) -> str | None:
        if (name := self.by_entity.get(entity)) is not None:
            return name
        node = self.nodes.node_of(entity)
        return node.name or None if node else None

    def label(self, entity: int) -> str:
        name = self.of(entity)
        return f"entity {entity}" if name is None else f"entity {entity} ({name!r})"


class _Known:
    """Every name that can be found. They are listed only if an error's message is read."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._names._entities, *self._names.nodes.names()]))

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        """The error may be pickled, to leave a worker process."""
        return list, (list(self),)
