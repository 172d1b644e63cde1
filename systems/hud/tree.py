"""`Tree`: a world's elements, kept up to date at a cost that follows what has changed.

A component tells of an assignment itself. Storage tells where entities have come, gone or changed
their components. Only a restore, which tells nothing, has every element compared.
"""

from operator import is_
from typing import Any

import numpy as np

from stepframe.components.hud import ELEMENTS, Hud, Pin
from stepframe.components.hud.edits import RESIZES, Edited, link_edits
from stepframe.engine.arrays import Ints
from stepframe.engine.kernels import boxes as at
from stepframe.engine.kernels.layout import BLOCK
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element, Tables
from stepframe.systems.hud.heritage import MARKS, PASSED_ON, Heritage, Setting, setting_of

_WATCHED = frozenset((*ELEMENTS, *MARKS))
_MOST_ORDER = 2**51


class Tree:
    def __init__(self) -> None:
        self.tables = Tables()
        self.elements: dict[int, Element] = {}
        self.by_box: dict[int, Element] = {}
        self.focused: dict[int, Element] = {}
        """By box, as are the next two: those whose widgets say that they have the focus."""
        self.pinned: dict[int, Element] = {}
        self.in_menus: dict[int, Element] = {}
        self.setting = Setting()
        self.version = 0
        """Grows with every change."""
        self.pins_version = 0
        self.unmeasured: set[int] = set()
        """This and the next two are what the layout has yet to catch up with."""
        self.is_unordered = self.is_unplaced = False
        self._edited: Edited = set(), set(), set()
        self._free: list[int] = []
        self._heritages: dict[int, Heritage] = {}
        """Of the elements and their ancestors, by entity."""
        self._places: dict[int, tuple[int | None, int]] = {}
        """Likewise: the parent of each, and the depth of the state that owns it."""
        self._outer: dict[int, list[Any]] = {}
        """The marks of each ancestor that is no element."""
        self._members: list[Ints] = []
        """The rows that have each kind of element. Storage gives new arrays when those change."""
        self._marked: list[Ints] = []
        self._versions = -1, -1, -1
        self._stamp = -1
        self._unlinked: list[Element] = []
        self._is_tangled = False
        """Whether more than `_unlinked` must find their places again."""

    def follow(self, world: World) -> bool:
        """Catch up with the world. Returns whether it has any element."""
        storage = world.storage
        versions = storage.version, storage.tree_version, storage.restores
        if versions != self._versions:
            self._follow_entities(world, *(versions[i] != self._versions[i] for i in (1, 2)))
            self._versions = versions
        if not self.elements:
            return False
        setting = setting_of(world)
        if self._is_tangled or setting != self.setting or not self._heritages:
            self.setting = setting
            self._untangle()
        if self._unlinked:
            self._link(world)
        if any(self._edited):
            self._follow_edits()
        return True

    def _follow_entities(self, world: World, is_reparented: bool, is_restored: bool) -> None:
        storage = world.storage
        members = [storage.rows(kind) for kind in ELEMENTS if storage.has(kind)]
        if not members and not self.elements:
            return
        if is_restored or not _are_same(members, self._members):
            self._members = members
            self._follow_members(world, is_restored)
        marked = [storage.rows(kind) for kind in MARKS if storage.has(kind)]
        if is_restored or not _are_same(marked, self._marked):
            self._marked = marked
            self._is_tangled |= any(
                world.exists(entity) and _marks(world.components(entity)) != marks
                for entity, marks in self._outer.items()
            )
        if is_reparented or is_restored:
            self._is_tangled |= any(
                world.exists(entity) and _place_of(world, entity) != place
                for entity, place in self._places.items()
            )
        # Ancestors that have gone are forgotten only when all find their places again.
        self._is_tangled |= len(self._outer) > 2 * len(self.elements) + 64

    def _follow_members(self, world: World, is_restored: bool) -> None:
        storage = world.storage
        rows = np.concatenate([np.zeros(0, np.int32), *self._members])
        entities = storage.entities[rows]
        for entity in sorted(self.elements.keys() - entities.tolist()):
            self._remove(self.elements[entity])
            self._is_tangled |= world.exists(entity)
        if not is_restored:
            entities = entities[storage.shuffled[rows // BLOCK] > self._stamp]
        self._stamp = storage.stamp()
        for entity in sorted(set(entities.tolist())):
            components = world.components(entity)
            # An element keeps its parts alive, so no new one can have the id of an old one.
            signature = [*components, *map(id, components.values())]
            element = self.elements.get(entity) or self._add(entity)
            if signature != element.signature:
                element.signature = signature
                self._take_parts(element, components)
            elif is_restored:
                self._edited[RESIZES].add(element.box)

    def _add(self, entity: int) -> Element:
        box = self._free.pop() if self._free else len(self.by_box) + 1
        self.tables.make_room(box)
        self.elements[entity] = self.by_box[box] = element = Element(entity, box, self.tables)
        self.tables.ranks[box] = 0, entity
        self._is_tangled |= entity in self._outer
        self.is_unordered = True
        return element

    def _take_parts(self, element: Element, components: dict[type, Any]) -> None:
        parts = {kind: part for kind, part in components.items() if kind in _WATCHED}
        if element.parts:
            self._is_tangled |= _marks(parts, PASSED_ON) != _marks(element.parts, PASSED_ON)
        element.take_parts(parts)
        element.links = [
            link_edits(parts[kind], element.box, self._edited) for kind in element.fields
        ]
        self._edited[RESIZES].add(element.box)
        self._unlinked.append(element)

    def _remove(self, element: Element) -> None:
        box = element.box
        del self.elements[element.entity], self.by_box[box]
        element.links = []
        self.pins_version += box in self.pinned
        for each in (self.focused, self.pinned, self.in_menus):
            each.pop(box, None)
        for pending in (*self._edited, self.unmeasured):
            pending.discard(box)
        self._heritages.pop(element.entity, None)
        self._places.pop(element.entity, None)
        self.tables.ranks[box] = 0
        self.tables.boxes.links[box, at.IS_SHOWN] = 0
        self._free.append(box)
        self.is_unordered = self.is_unplaced = True
        self.version += 1

    def _untangle(self) -> None:
        self._is_tangled = False
        self._heritages = {0: Heritage(self.setting.theme)}
        self._places, self._outer = {}, {}
        self._unlinked = list(self.elements.values())
        self.is_unordered = True

    def _link(self, world: World) -> None:
        """Find the place of each of `_unlinked`, and of the ancestors on the way to it."""
        waiting = [each.entity for each in self._unlinked if each.entity in self.elements]
        self._unlinked = []
        for entity in waiting:
            self._heritages.pop(entity, None)
        for entity in waiting:
            line = []
            while entity not in self._heritages:
                line.append(entity)
                self._places[entity] = _place_of(world, entity)
                entity = self._places[entity][0] or 0
            heritage = self._heritages[entity]
            for each in reversed(line):
                self._heritages[each] = heritage = self._pass_on(world, each, heritage)
        self.is_unplaced = True
        self.version += 1
        self.pins_version += 1

    def _pass_on(self, world: World, entity: int, above: Heritage) -> Heritage:
        element = self.elements.get(entity)
        parts = world.components(entity) if element is None else element.parts
        own = above.through(entity, parts, self._places[entity][1], self.setting)
        if element is None:
            self._outer[entity] = _marks(parts)
            return own
        if element.theme is not own.theme:
            element.theme, element.seen = own.theme, {}
            self._edited[RESIZES].add(element.box)
        element.parent, element.owner, element.menu = own.holder, own.owner, own.menu
        element.write_place(own.flags(self.setting), own.room(self.setting))
        _keep_if(own.menu is not None, self.in_menus, element)
        return Heritage(own.theme, element, False, *own[3:])

    def _follow_edits(self) -> None:
        moved, restyled, resized = self._edited
        for box in resized:
            self._refresh(self.by_box[box], is_resized=True)
        for box in restyled - resized:
            self._refresh(self.by_box[box], is_resized=False)
        if moved:
            self._move(list(moved))
        for each in self._edited:
            each.clear()

    def _refresh(self, element: Element, is_resized: bool) -> None:
        """An online game restores in most frames, and its systems then set the same texts again."""
        now = element.fields
        if now == element.seen:
            return
        element.seen = {kind: fields.copy() for kind, fields in now.items()}
        element.write_look()
        _keep_if(element.widget is not None and element.widget.focused, self.focused, element)
        self.version += 1
        if is_resized:
            element.write_layout()
            self.unmeasured.add(element.box)
            self.is_unplaced = True
            self.pins_version += Pin in now or element.box in self.pinned
            _keep_if(Pin in now, self.pinned, element)
            # A label in the world goes under a menu of the same order, however new it is.
            order = min(max(element.hud.order, -_MOST_ORDER), _MOST_ORDER) - 0.5 * (Pin in now)
            if self.tables.ranks.item(element.box, 0) != order:
                self.tables.ranks[element.box, 0] = order
                self.is_unordered = True

    def _move(self, boxes: list[int]) -> None:
        """Only offsets and opacities have changed, so nothing is measured or painted again."""
        values: list[float] = []
        for box in boxes:
            element = self.by_box[box]
            hud = element.hud
            if seen := element.seen.get(Hud):  # It may have lost the Hud that was edited.
                seen["offset"], seen["opacity"] = hud.offset, hud.opacity
            values += hud.offset
            values.append(hud.opacity)
        rows, moves = np.array(boxes), np.array(values).reshape(-1, 3)
        wants = self.tables.boxes.wants
        wants[rows, at.OFFSET : at.OFFSET + 2], wants[rows, at.OPACITY] = moves[:, :2], moves[:, 2]
        self.is_unplaced = True
        self.version += 1


def _keep_if(condition: bool, kept: dict[int, Element], element: Element) -> None:
    if condition:
        kept[element.box] = element
    else:
        kept.pop(element.box, None)


def _are_same(these: list[Any], those: list[Any]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


def _marks(parts: dict[type, Any], kinds: tuple[type, ...] = MARKS) -> list[Any]:
    return list(map(parts.get, kinds))


def _place_of(world: World, entity: int) -> tuple[int | None, int]:
    return world.parent(entity), world.storage.state_depth(entity)
