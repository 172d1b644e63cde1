"""Which entities are the nodes of spawned models. It is worked out only when someone asks.

It is no part of a world's state, so spawning a model pays nothing for its nodes' names, and they
are in no checksum. Answers are checked against the living entities, so none depends on history.
"""

from bisect import bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from stepframe.engine.assets.model import Node
from stepframe.engine.assets.spawned import SpawnedNodes
from stepframe.engine.world.esper_context import EsperContext


@dataclass
class _Copies:
    """The instances of one model. It does not keep the model alive."""

    named: dict[str, list[int]]
    """The model's nodes of each name."""
    roots: list[int] = field(default_factory=list)
    """Ascending. Some may be dead."""
    passed: dict[str, int] = field(default_factory=dict)
    """By name: this many of the first roots no longer have such a node."""


class NodeIndex:
    def __init__(self, esper: EsperContext) -> None:
        self._esper, self._records = esper, esper.records
        self.forget()

    def forget(self) -> None:
        """For when entities may have come back to life."""
        self._next = 1
        """Entities from this one on have not been looked at."""
        self._kinds: dict[int, type] = {}
        """By root: the class of its instance."""
        self._starts: list[tuple[int, int]] = []
        """Each instance's first entity and its root, ascending."""
        self._copies: dict[int, _Copies] = {}
        """By the id of `named`."""

    def rewind(self, entity: int) -> None:
        """This entity, and later ones, may hold other instances than when they were looked at."""
        if entity < self._next:
            self.forget()

    def node_of(self, entity: int) -> Node | None:
        self._catch_up()
        place = bisect_right(self._starts, entity, key=itemgetter(0)) - 1
        first = self._starts[place][0] if place >= 0 else None
        while place >= 0 and self._starts[place][0] == first:  # Two roots may share an instance.
            instance = self._instance_on(self._starts[place][1])
            if instance and entity in instance._node_of:
                return instance.model.nodes[instance._node_of[entity]]
            place -= 1
        return None

    def oldest_with(self, name: str) -> int:
        """0 if there is none."""
        self._catch_up()
        models = (each for each in self._copies.values() if name in each.named)
        found = (self._oldest_in(each, name) for each in models)
        return min(filter(None, found), default=0)

    def names(self) -> Iterator[str]:
        self._catch_up()
        for copies in self._copies.values():
            yield from (name for name in copies.named if self._oldest_in(copies, name))

    def _oldest_in(self, copies: _Copies, name: str) -> int:
        for place in range(copies.passed.get(name, 0), len(copies.roots)):
            if instance := self._instance_on(copies.roots[place]):
                entities = map(instance.nodes.__getitem__, copies.named[name])
                if oldest := min(filter(self._records.__contains__, entities), default=0):
                    return oldest
            copies.passed[name] = place + 1
        return 0

    def _instance_on(self, root: int) -> SpawnedNodes | None:
        record = self._records.get(root)
        return record.get(self._kinds[root]) if record else None

    def _catch_up(self) -> None:
        index, stop = self._esper.index, self._esper.counter.next
        if self._next == stop:
            return
        kinds = [kind for kind in index if issubclass(kind, SpawnedNodes)]
        if len(self._kinds) > 2 * sum(len(index[kind]) for kind in kinds) + 64:
            self.forget()  # Most are dead.
        new = range(self._next, stop)
        for kind in kinds:
            fewer, more = (new, index[kind]) if len(new) < len(index[kind]) else (index[kind], new)
            for root in sorted(filter(more.__contains__, fewer)):
                self._add(root, self._records[root][kind])
        self._next = stop

    def _add(self, root: int, instance: SpawnedNodes) -> None:
        self._kinds[root] = type(instance)
        insort(self._starts, (instance._first, root))
        named = instance.model._named
        if id(named) not in self._copies:
            self._copies[id(named)] = _Copies(named)
        self._copies[id(named)].roots.append(root)
