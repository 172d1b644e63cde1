"""`Outline`: a model's tree of nodes and their rest poses, and matching it to a new export's."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from stepframe.engine.assets.model import Node
from stepframe.engine.errors import BadValueError
from stepframe.engine.value import Value

Target = int | str | None
"""A node of the model, the name of an entity below the animator's, or None for the animator's."""


class RestNode(NamedTuple):
    """What animation needs of a model's node."""

    name: str
    children: tuple[int, ...]
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]
    weights: tuple[float, ...]


class Outline(Value):
    """A model's nodes, without what they draw. It is empty for an animator that has no model."""

    nodes: tuple[RestNode, ...]

    def __init__(self, nodes: Iterable[Node | RestNode] = ()) -> None:
        self._freeze(
            nodes=tuple(RestNode(*map(n.__getattribute__, RestNode._fields)) for n in nodes)
        )
        reached = self.subtrees(self.roots)
        children = sum(len(node.children) for node in self.nodes)
        if reached != set(range(len(self.nodes))) or children != len(self.parents):
            raise BadValueError("An animator's nodes do not form a forest.")

    @cached_property
    def named(self) -> dict[str, int]:
        """The first node of each name."""
        return {node.name: index for index, node in reversed(list(enumerate(self.nodes)))}

    @cached_property
    def parents(self) -> dict[int, int]:
        return {child: index for index, node in enumerate(self.nodes) for child in node.children}

    @cached_property
    def roots(self) -> list[int]:
        return [node for node in range(len(self.nodes)) if node not in self.parents]

    def is_nearly(self, other: "Outline") -> bool:
        """Whether it has the same nodes, in poses that differ by no more than rounding."""
        return len(self.nodes) == len(other.nodes) and all(map(_is_nearly, self.nodes, other.nodes))

    def places_in(self, newer: "Outline") -> dict[int, int]:
        """The index in a later export of the model of each node that is still there."""
        if newer not in self._places:
            self._places[newer] = _match_nodes(self, newer)
        return self._places[newer]

    @cached_property
    def _places(self) -> "WeakKeyDictionary[Outline, dict[int, int]]":
        return WeakKeyDictionary()

    def target(self, given: Target) -> Target:
        """A node's name becomes its index. Any other target stays as it is."""
        return self.named.get(given, given) if isinstance(given, str) and given else given

    @cached_property
    def depths(self) -> dict[int, int]:
        """By node, with parents before their children."""
        order = self.roots.copy()
        depths = dict.fromkeys(order, 0)
        for node in order:  # The list grows meanwhile.
            order += self.nodes[node].children
            depths |= dict.fromkeys(self.nodes[node].children, depths[node] + 1)
        return depths

    def depth(self, target: Target) -> int:
        return self.depths[target] if isinstance(target, int) else 0

    def subtrees(self, roots: Iterable[Target]) -> set[Target]:
        found = set()
        waiting = list(roots)
        while waiting:
            target = waiting.pop()
            if isinstance(target, int) and target not in found:
                waiting += self.nodes[target].children
            found.add(target)
        return found


NO_MODEL = Outline()


def _is_nearly(a: RestNode, b: RestNode) -> bool:
    if (a.name, a.children, a.weights) != (b.name, b.children, b.weights):
        return False
    pairs = zip(a.position + a.rotation + a.scale, b.position + b.rotation + b.scale, strict=True)
    return all(math.isclose(x, y, rel_tol=1e-9, abs_tol=1e-9) for x, y in pairs)


def _match_nodes(old: Outline, new: Outline) -> dict[int, int]:
    """The new index of each old node that is still there.

    A node whose name is unique in both outlines is matched by that name, wherever it has moved.
    Any other is matched to the new parent of its matched children, or failing that, by its own
    parent, its name and its order among its siblings.
    """
    before, after = _unique_names(old), _unique_names(new)
    places = {node: after[name] for name, node in before.items() if name in after}
    _match_by_children(old, new, places)
    _match_by_parents(old, new, places)
    return places


def _unique_names(outline: Outline) -> dict[str, int]:
    uses = Counter(node.name for node in outline.nodes)
    return {name: node for name, node in outline.named.items() if name and uses[name] == 1}


def _match_by_children(old: Outline, new: Outline, places: dict[int, int]) -> None:
    taken = set(places.values())
    for node in reversed(old.depths):
        if node in places:
            continue
        # Of the parents that its children now have, the one with most of them is likeliest.
        children = (places[child] for child in old.nodes[node].children if child in places)
        votes = Counter(new.parents[child] for child in children if child in new.parents)
        for parent, _ in votes.most_common():
            if parent not in taken and new.nodes[parent].name == old.nodes[node].name:
                places[node] = parent
                taken.add(parent)
                break


def _match_by_parents(old: Outline, new: Outline, places: dict[int, int]) -> None:
    taken = set(places.values())

    def match_siblings(before: Iterable[int], after: Iterable[int]) -> None:
        free: defaultdict[str, deque[int]] = defaultdict(deque)
        for node in after:
            if node not in taken:
                free[new.nodes[node].name].append(node)
        for node in before:
            if node not in places and free[old.nodes[node].name]:
                places[node] = free[old.nodes[node].name].popleft()

    match_siblings(old.roots, new.roots)
    for node in old.depths:
        if node in places:
            match_siblings(old.nodes[node].children, new.nodes[places[node]].children)
