"""Where HUD elements are: a function of their components and the window's size, with no GL."""

import math
from dataclasses import dataclass, field
from operator import is_
from typing import Any, NamedTuple, SupportsIndex

from stepframe.components.hud import (
    ANCHORS,
    Bar,
    Button,
    EditLink,
    Edits,
    Hud,
    HudImage,
    Panel,
    Text,
    count_edits,
)
from stepframe.components.players import ForPlayer, LocalMenu, open_menus
from stepframe.components.visibility import Hidden
from stepframe.engine.arrays import Ints
from stepframe.engine.checks import entity_id
from stepframe.engine.errors import NotFoundError
from stepframe.engine.input.state import link_of
from stepframe.engine.text.canvas import Lettering, Rect
from stepframe.engine.text.font import Font
from stepframe.engine.world.world import World
from stepframe.systems.rigs.owners import WHOLE, Screen, Share

Extent = list[float | None]
"""Width and height, each None while it is not known."""
Group = tuple[int | None, int]
"""A player or None, and the entity of a local menu or 0."""

_KINDS = Hud, Text, Panel, Bar, HudImage, Button
_TOP_LEFT = Hud()
_BUTTON_PADDING = 20, 8
_BAR_SIZE = 200, 16
_SIDES = {None: None, "left": 0.0, "top": 0.0, "center": 0.5, "right": 1.0, "bottom": 1.0}


@dataclass(eq=False, slots=True)
class Element:
    entity: int
    parts: dict[type, Any]
    """Its components, by type."""
    hud: Hud
    hidden: bool = False
    owner: int | None = None
    """The player whose it is."""
    menu: int | None = None
    """The entity of the local menu that it is in."""
    parent: "Element | None" = None
    children: "list[Element]" = field(default_factory=list)
    given: Extent = field(default_factory=list)
    """The parts of its size that do not depend on its content."""
    size: list[float] = field(default_factory=list)
    rect: Rect = Rect(0, 0, 0, 0)  # noqa: RUF009 (it is immutable)

    @property
    def group(self) -> Group:
        """The buttons of a group have one focus between them."""
        return self.owner, self.menu or 0

    @property
    def padding(self) -> Any:
        return self.hud.padding or (_BUTTON_PADDING if Button in self.parts else (0, 0))

    def inner(self) -> Rect:
        x, y, width, height = self.rect
        across, down = self.padding
        return Rect(x + across, y + down, max(width - 2 * across, 0), max(height - 2 * down, 0))

    def lettering(self) -> Lettering:
        text, width = self.parts[Text], self.given[0]
        fonts = (text.font,) if isinstance(text.font, Font) else text.font or ()
        wrap = math.inf if width is None or not text.wrap else width - 2 * self.padding[0]
        return Lettering(
            text.text,
            text.size,
            text.color,
            fonts,
            wrap,
            align=self.side(text.align),
            spacing=text.line_spacing,
            outline=text.outline,
            outline_color=text.outline_color,
            shadow=text.shadow,
            shadow_color=text.shadow_color,
        )

    def side(self, name: str | None) -> float | None:
        """Where its text lies along one axis, from 0 to 1."""
        return _SIDES[name or ("center" if Button in self.parts or Bar in self.parts else None)]


Holder = tuple[Element | None, bool]
"""The nearest element from an entity up, and whether a plain entity on the way to it is hidden."""


class _Audience(NamedTuple):
    """What decides whose elements this machine shows, and where."""

    marked: dict[int, tuple[int | None, bool | None]]
    """By entity: the player of its `ForPlayer`, and whether its `LocalMenu` is open, or None."""
    only: tuple[int | None] | None
    """Online, the local player."""
    shares: dict[int, Share]


class _Restored(NamedTuple):
    """The HUD as it was first seen after a restore. It is dropped once a later edit is seen."""

    fields: list[dict[str, Any]]
    """Of each component."""
    counts: dict[str, int]
    """The fields of `Edits`."""


class Layout:
    """One world's elements. They are worked out again only when something has changed."""

    def __init__(self, _: World) -> None:
        self.elements: dict[int, Element] = {}
        self.shown: list[Element] = []
        """From back to front. A new list whenever the layout is."""
        self.edits = Edits()
        self._links: list[EditLink] = []
        self._members: list[Ints] = []
        """The rows that have each kind of element. Storage gives new arrays when those change."""
        self._version = -1
        self._outer: dict[int, bool] = {}
        """Whether each ancestor that is no element is hidden."""
        self._roots: list[Element] = []
        self._gathered_for: object = None
        """The storage's `tree_version` at which `_shape` was last seen to hold."""
        self._shape: list[object] = []
        """All that the tree of elements was made from: see `_shape_of`."""
        self._laid_out_for: object = None
        self._audience: _Audience | None = None
        self._restores = 0
        self._restored: _Restored | None = None

    def gather(self, world: World) -> bool:
        """Follow the elements that have come, gone or moved. Returns whether there are any."""
        storage = world.storage
        if self._version != storage.version:
            self._version = storage.version
            members = [storage.rows(kind) for kind in _KINDS if storage.has(kind)]
            is_same = len(members) == len(self._members) and all(map(is_, members, self._members))
            if not is_same or any(world.has(e, Hidden) != was for e, was in self._outer.items()):
                self._members = members
                self._gathered_for = None
        if not self._members and not self.elements:
            return False
        if self._gathered_for != storage.tree_version:
            self._follow_tree(world)
        if self._audience or storage.holds(ForPlayer) or storage.holds(LocalMenu):
            self._follow_audience(world)
        if self._restores != storage.restores:
            self._restores = storage.restores
            self._follow_restore()
        elif self._restored and self._restored.counts != vars(self.edits):
            self._restored = None
        return bool(self.elements)

    def _follow_tree(self, world: World) -> None:
        """Make the tree again, unless whatever has changed in the world is no part of it."""
        found = (world.storage.entities[rows].tolist() for rows in self._members)
        entities = sorted({entity for each in found for entity in each})
        if entities != list(self.elements) or self._shape != self._shape_of(world):
            self._roots = self._make_tree(world, entities)
            self._shape = self._shape_of(world)
            self._laid_out_for = self._restored = self._audience = None
            self.shown = []
        self._gathered_for = world.storage.tree_version

    def _follow_audience(self, world: World) -> None:
        """Hide what is another machine's to show, and mark each element with whose it is."""
        marked: dict[int, tuple[int | None, bool | None]] = {}
        for entity, owner in world.query(ForPlayer) if world.storage.has(ForPlayer) else ():
            if entity in self.elements or entity in self._outer:
                marked[entity] = owner.player, None
        for entity, menu in world.query(LocalMenu) if world.storage.has(LocalMenu) else ():
            marked[entity] = marked.get(entity, (None,))[0], menu in open_menus
        link = link_of(world.input)
        only = None if link is None else (link.local_player,)
        audience = _Audience(marked, only, world.cached(Screen).shares(world)) if marked else None
        if audience == self._audience:
            return
        self._roots = self._make_tree(world, list(self.elements))
        self._audience, self._laid_out_for, self._restored = audience, None, None
        self.shown = []
        if audience is not None:
            for element in self.elements.values():
                _mark(world, element, audience)

    def _shape_of(self, world: World) -> list[object]:
        """The parents of the elements and their ancestors, and which components each has.

        The elements keep their components alive, so no other can have one of their ids.
        """
        shape: list[object] = []
        for entity in (*self.elements, *self._outer):
            parts = world.components(entity) if world.exists(entity) else None
            if parts is not None:
                own = [id(parts[kind]) for kind in _KINDS if kind in parts]
                shape.append((entity, world.parent(entity), Hidden in parts, own))
        return shape

    def _follow_restore(self) -> None:
        """A restore puts fields back and counts no edit, so the fields themselves are compared.

        An online game restores in most frames, and its systems then set the same texts again.
        """
        fields = [vars(link()) for link in self._links]
        if self._restored and self._restored.fields == fields:
            vars(self.edits).update(self._restored.counts)
        else:
            self.edits.to_layout += 1
            self.edits.to_look += 1
            self._restored = _Restored([each.copy() for each in fields], vars(self.edits).copy())

    def arrange(self, size: tuple[float, float]) -> "Layout":
        """Place what was gathered in a window of `size` points."""
        if self.elements and self._laid_out_for != (self.edits.to_layout, size):
            self._lay_out(self._roots, size)
            self._laid_out_for = self.edits.to_layout, size
        return self

    def _make_tree(self, world: World, entities: list[int]) -> list[Element]:
        """Make the tree of elements, and return its roots. Siblings are in order of age."""
        roots: list[Element] = []
        self._outer = {}
        self.elements = {}
        for entity in entities:
            parts = world.components(entity)
            self.elements[entity] = Element(entity, parts, parts.get(Hud, _TOP_LEFT))
        self._links = [
            count_edits(element.parts[kind], self.edits)
            for element in self.elements.values()
            for kind in _KINDS
            if kind in element.parts
        ]
        holders: dict[int, Holder] = {0: (None, False)}
        holders |= {entity: (element, False) for entity, element in self.elements.items()}
        for entity, element in self.elements.items():
            element.parent, hidden = self._holder(world, world.parent(entity) or 0, holders)
            element.hidden = hidden or Hidden in element.parts
            (element.parent.children if element.parent else roots).append(element)
        return roots

    def _holder(self, world: World, entity: int, known: dict[int, Holder]) -> Holder:
        """Notes the answer in `known` for every entity on the way, so that none is passed twice."""
        passed = []
        while entity not in known:
            passed.append(entity)
            entity = world.parent(entity) or 0
        element, hidden = known[entity]
        for each in reversed(passed):
            self._outer[each] = world.has(each, Hidden)
            hidden |= self._outer[each]
            known[each] = element, hidden
        return element, hidden

    def _room_of(self, root: Element, size: tuple[float, float]) -> Rect:
        """The window, or in a split screen its owner's share of that."""
        if self._audience is None or root.owner is None:
            return Rect(0, 0, *size)
        x, y, across, down = self._audience.shares.get(root.owner, WHOLE)
        return Rect(x * size[0], y * size[1], across * size[0], down * size[1])

    def _lay_out(self, roots: list[Element], size: tuple[float, float]) -> None:
        ordered = []
        waiting = _by_order(roots)[::-1]
        while waiting:
            ordered.append(element := waiting.pop())
            waiting += _by_order(element.children)[::-1]
            parent = element.parent
            room: Any = self._room_of(element, size)[2:] if self._audience else size
            if parent:
                pairs = zip(parent.given, parent.padding, strict=True)
                room = [None if whole is None else max(whole - 2 * pad, 0) for whole, pad in pairs]
            element.given = list(map(_points, element.hud.size, room))
        for element in reversed(ordered):
            _measure(element)
        for root in roots:
            _place(root, self._room_of(root, size))
        for element in ordered:
            _place_children(element)
        for element in ordered:
            element.hidden |= element.parent is not None and element.parent.hidden
        self.shown = [element for element in ordered if not element.hidden]


def _mark(world: World, element: Element, audience: _Audience) -> None:
    at: int | None = element.entity
    while at is not None:
        player, is_open = audience.marked.get(at, (None, None))
        if element.owner is None:
            element.owner = player
        if is_open is not None:
            element.menu = element.menu or at
            element.hidden |= not is_open
        at = world.parent(at)
    if audience.only is not None and element.owner is not None:
        element.hidden |= element.owner not in audience.only


def has_elements(world: World) -> bool:
    """Whether any entity is a HUD element, hidden or not."""
    return any(map(world.storage.has, _KINDS))


def layout_of(world: World, size: tuple[float, float] | None = None) -> Layout:
    layout = world.cached(Layout)
    layout.gather(world)
    return layout.arrange(size or world.input.window_size)


def element_of(world: World, element: SupportsIndex | str) -> Element:
    entity = world.find(element) if isinstance(element, str) else entity_id(element)
    world.storage.row(entity)  # It raises for an entity that is dead.
    found = layout_of(world).elements.get(entity)
    if found is None:
        raise NotFoundError(
            f"There is no HUD element on {world.label(entity)}. "
            "Give it a Hud, Text, Panel, Bar, HudImage or Button."
        )
    return found


def hud_rect(world: World, element: SupportsIndex | str) -> Rect:
    """The box of a HUD element, given as an entity or a name, at `world.input.window_size`."""
    return element_of(world, element).rect


def _by_order(elements: list[Element]) -> list[Element]:
    return sorted(elements, key=lambda each: each.hud.order) if len(elements) > 1 else elements


def _points(length: float | str | None, room: float | None) -> float | None:
    if isinstance(length, str):
        return None if room is None else float(length[:-1]) / 100 * room
    return length


def _measure(element: Element) -> None:
    """Settle its size, once its children's are settled."""
    parts, hud, padding = element.parts, element.hud, element.padding
    contents: list[Any] = [(0, 0)]
    if Text in parts:
        contents.append(element.lettering().extent())
    if Bar in parts:
        contents.append(_BAR_SIZE[:: -1 if parts[Bar].direction in ("up", "down") else 1])
    if HudImage in parts:
        natural = parts[HudImage]._region()[2:]
        sides = zip(element.given, padding, natural, strict=True)
        scales = ((side - 2 * pad) / own for side, pad, own in sides if side is not None)
        scale = next(scales, 1)
        contents.append((natural[0] * scale, natural[1] * scale))
    sizes = [child.size for child in element.children if not child.hidden]
    contents += sizes
    if hud.stack and sizes:
        along = hud.stack == "column"
        length = sum(size[along] for size in sizes) + hud.gap * (len(sizes) - 1)
        contents.append((0, length) if along else (length, 0))
    element.size = [
        max(content[axis] for content in contents) + 2 * padding[axis] if side is None else side
        for axis, side in enumerate(element.given)
    ]


def _place(element: Element, within: Rect, along: int | None = None, at: float = 0) -> None:
    """On the axis `along`, if there is one, it starts `at` whatever its anchor is."""
    hud = element.hud
    corner = []
    size = element.size
    anchor: Any = ANCHORS.get(hud.anchor, hud.anchor)
    pivot: Any = ANCHORS.get(hud.pivot, hud.pivot) or anchor
    for axis in (0, 1):
        start, room = within[axis], within[axis + 2]
        if isinstance(hud.size[axis], str):  # Of a parent that fits its content, too.
            size[axis] = _points(hud.size[axis], room) or 0
        anchored = start + anchor[axis] * room - pivot[axis] * size[axis]
        corner.append((at if axis == along else anchored) + hud.offset[axis])
    element.rect = Rect(corner[0], corner[1], size[0], size[1])


def _place_children(parent: Element) -> None:
    if not parent.children:
        return
    inner = parent.inner()
    hud = parent.hud
    along = None if hud.stack is None else int(hud.stack == "column")
    at = inner[along or 0]
    for child in _by_order(parent.children):
        _place(child, inner, along, at)
        if not child.hidden:
            at += child.size[along or 0] + hud.gap


def button_at(shown: list[Element], point: tuple[float, float]) -> int:
    """The entity of the enabled button that a click at `point` reaches, or 0."""
    for element in reversed(shown):
        parts = element.parts
        solid = Button in parts or (Panel in parts and parts[Panel].color[3] > 0)
        if solid and element.rect.contains(point):
            owner: Element | None = element
            while owner and Button not in owner.parts:
                owner = owner.parent
            return owner.entity if owner and owner.parts[Button].enabled else 0
    return 0
