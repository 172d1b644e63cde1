"""`Element`: one entity of a HUD, and the row that stands for it in the tables of boxes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from stepframe.components.hud import (
    WIDGETS,
    Button,
    Choice,
    Hud,
    HudImage,
    ItemSlot,
    Panel,
    Pin,
    Scroll,
    Text,
    TextField,
    Tooltip,
)
from stepframe.components.hud.edits import EditLink, Part
from stepframe.components.hud.fields import ANCHORS, Pair
from stepframe.components.hud.looks import PLAIN
from stepframe.engine.arrays import grown
from stepframe.engine.kernels import boxes as at
from stepframe.engine.kernels.boxes import Boxes
from stepframe.engine.text.canvas import Rect

Group = tuple[int | None, int]
"""A player or None, and the entity of a local menu or 0."""

GUTTER = 14
"""Points that a `Scroll` keeps for each of its bars."""
_TOP_LEFT = Hud()
_PADDINGS = {Button: (20, 8), Choice: (32, 6), TextField: (10, 6), ItemSlot: (6, 6)}
_FLOWS = {None: at.FREE, "row": at.ROW, "column": at.COLUMN}
_NONE = math.nan, math.nan
_OF_ITS_PLACE = at.HIDDEN | at.COVERED | at.SHUT_OUT
"""The flags that its ancestors and the game's states decide."""


class Tables:
    """The arrays are replaced as they grow, so elements hold this."""

    def __init__(self) -> None:
        self.boxes = Boxes(
            np.zeros((1, at.WANTS)),
            np.zeros((1, at.LINKS), np.int32),
            np.zeros((1, at.SIZES)),
            np.zeros((1, at.PLACES)),
            np.zeros(1, np.int64),
        )
        self.ranks = np.zeros((1, 2))
        """By box: its `Hud.order`, and its entity or else 0."""
        self.pins = np.zeros((1, 7))
        """By box: its player or -1, and its `Pin`'s camera or 0, target, walls and offset."""

    def make_room(self, box: int) -> None:
        if box >= len(self.ranks):
            self.boxes = Boxes._make(grown(each, box + 1) for each in self.boxes)
            self.ranks, self.pins = grown(self.ranks, box + 1), grown(self.pins, box + 1)


class Element:
    """Its lengths are the layout's, which are window points unless there is a `DesignSize`."""

    __slots__ = (
        *("_tables", "box", "entity", "fields", "flags", "hud", "links", "menu", "owner", "parent"),
        *("parts", "seen", "signature", "theme", "widget"),
    )

    def __init__(self, entity: int, box: int, tables: Tables) -> None:
        self.entity, self.box, self._tables = entity, box, tables
        self.parts: dict[type, Any] = {}
        """Its components that bear on the HUD, by type."""
        self.signature: list[object] = []
        """The types and ids of all of its entity's components."""
        self.hud = _TOP_LEFT
        self.widget: Any = None
        """The one of those that takes input."""
        self.links: list[EditLink] = []
        self.fields: dict[type, dict[str, Any]] = {}
        """The `vars` of those that can be edited."""
        self.seen: dict[type, dict[str, Any]] = {}
        """A copy of `fields`, as its row has them."""
        self.flags = 0
        self.parent: Element | None = None
        self.owner: int | None = None
        """The player whose it is."""
        self.menu: int | None = None
        """The entity of the local menu that it is in."""
        self.theme = PLAIN

    def take_parts(self, parts: dict[type, Any]) -> None:
        self.parts = parts
        self.hud = parts.get(Hud, _TOP_LEFT)
        self.widget = next((parts[kind] for kind in WIDGETS if kind in parts), None)
        self.fields = {kind: vars(part) for kind, part in parts.items() if isinstance(part, Part)}
        self.seen = {}

    @property
    def group(self) -> Group:
        """The widgets of a group have one focus between them."""
        return self.owner, self.menu or 0

    @property
    def padding(self) -> Any:
        return self.hud.padding or _PADDINGS.get(type(self.widget), (0, 0))

    @property
    def gutter(self) -> Pair:
        axes = self.parts[Scroll].axes if Scroll in self.parts else ""
        return GUTTER * ("y" in axes), GUTTER * ("x" in axes)

    @property
    def hidden(self) -> bool:
        return not self._tables.boxes.links.item(self.box, at.IS_SHOWN)

    @property
    def is_usable(self) -> bool:
        """Whether it is a widget that may take input, if nothing covers it."""
        is_enabled = self.widget is not None and self.widget.enabled
        return is_enabled and not (self.flags & at.SHUT_OUT or self.hidden)

    @property
    def rect(self) -> Rect:
        places = self._tables.boxes.places
        x, y = places.item(self.box, at.CORNER), places.item(self.box, at.CORNER + 1)
        return Rect(x, y, *self.sizes(at.FINAL))

    @property
    def clip(self) -> Rect:
        """What its ancestors let show."""
        left, top, right, bottom = self._tables.boxes.places[self.box, at.CLIP : at.ALPHA].tolist()
        return Rect(left, top, right - left, bottom - top)

    def sizes(self, column: int) -> Pair:
        sizes = self._tables.boxes.sizes
        return sizes.item(self.box, column), sizes.item(self.box, column + 1)

    def inner(self) -> Rect:
        """Within its padding, measured from its own corner."""
        width, height = self.sizes(at.FINAL)
        (across, down), (right, bottom) = self.padding, self.gutter
        return Rect(
            across, down, max(width - 2 * across - right, 0), max(height - 2 * down - bottom, 0)
        )

    def upwards(self) -> "Iterator[Element]":
        """Itself, and then its ancestors."""
        element: Element | None = self
        while element is not None:
            yield element
            element = element.parent

    def write_layout(self) -> None:
        """Put in its row what its components ask of the layout."""
        hud, scroll = self.hud, self.parts.get(Scroll)
        anchor: Any = ANCHORS.get(hud.anchor, hud.anchor)
        usual_pivot = ANCHORS["bottom"] if Pin in self.parts else anchor
        pivot: Any = ANCHORS.get(hud.pivot, hud.pivot) or usual_pivot
        size = [each if type(each) is float else math.nan for each in hud.size]
        share = [float(each[:-1]) / 100 if type(each) is str else math.nan for each in hud.size]
        scrolled: Any = _NONE
        if scroll is not None:
            pairs = zip("xy", scroll.offset, strict=True)
            scrolled = [offset if axis in scroll.axes else math.nan for axis, offset in pairs]
        row = *anchor, *pivot, *hud.offset, *size, *share, *self.padding, *self.gutter, *scrolled
        boxes = self._tables.boxes
        boxes.wants[self.box, : at.CONTENT] = *row, hud.gap, hud.opacity
        boxes.links[self.box, at.FLOW] = at.GRID if hud.columns else _FLOWS[hud.stack]
        boxes.links[self.box, at.COLUMNS] = hud.columns or 1
        if pin := self.parts.get(Pin):
            target = self.entity if pin.target is None else pin.target
            self._tables.pins[self.box, 1:] = pin.camera or 0, target, pin.walls, *pin.offset

    def write_look(self) -> None:
        """Have it painted again, and put in its row the flags that its components decide."""
        parts, panel = self.parts, self.parts.get(Panel)
        flags = self.flags & _OF_ITS_PLACE
        if self.widget is not None or (panel is not None and panel_color(self)[3] > 0):
            flags |= at.SOLID
        if Text in parts or HudImage in parts:
            flags |= at.FITS_TO_SIZE
        flags |= at.CLIPS * (Scroll in parts) | at.PINNED * (Pin in parts)
        self._set_flags(flags | at.HAS_TIP * (Tooltip in parts))
        self._tables.boxes.stamps[self.box] += 1

    def write_place(self, flags: int, room: tuple[float, float, float, float]) -> None:
        boxes = self._tables.boxes
        boxes.links[self.box, at.PARENT] = 0 if self.parent is None else self.parent.box
        boxes.wants[self.box, at.ROOM : at.ROOM + 4] = room
        self._tables.pins[self.box, 0] = -1 if self.owner is None else self.owner
        self._set_flags(self.flags & ~_OF_ITS_PLACE | flags)

    def _set_flags(self, flags: int) -> None:
        self.flags = self._tables.boxes.links[self.box, at.FLAGS] = flags


def themed(own: Any, default: Any, of_theme: Any) -> Any:
    """A field that is at its default follows the theme."""
    return of_theme if own == default else own


def panel_color(element: Element) -> Any:
    return themed(element.parts[Panel].color, PLAIN.panel_color, element.theme.panel_color)
