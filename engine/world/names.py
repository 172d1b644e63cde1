"""The names that entities were spawned with."""

from collections import OrderedDict
from collections.abc import Iterable

from stepframe.engine import checks
from stepframe.engine.errors import UnknownNameError


class Names:
    def __init__(self) -> None:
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
        if checks.instance(name, str, "A name") not in self._entities:
            raise UnknownNameError(f"No entity is named {name!r}.").among(name, self._entities)
        return next(iter(self._entities[name]))

    def label(self, entity: int) -> str:
        name = self.by_entity.get(entity)
        return f"entity {entity}" if name is None else f"entity {entity} ({name!r})"
