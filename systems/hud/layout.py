"""Where HUD elements are: a function of their components and the window's size, with no GL.

Python measures only the contents that have changed. The arithmetic over the whole tree is a kernel.
"""

from collections.abc import Sequence
from typing import SupportsIndex

import numpy as np

from stepframe.components.hud import ELEMENTS, DesignSize
from stepframe.components.hud.fields import Pair
from stepframe.engine.arrays import Ints
from stepframe.engine.checks import entity_id
from stepframe.engine.errors import NotFoundError
from stepframe.engine.kernels import boxes as at
from stepframe.engine.kernels.boxes import box_at, give_sizes, order_boxes, place_boxes
from stepframe.engine.render.frame import View
from stepframe.engine.text.canvas import Rect
from stepframe.engine.world.world import World
from stepframe.systems.hud.content import content_size
from stepframe.systems.hud.element import Element
from stepframe.systems.hud.tree import Tree


class Layout:
    """`world.cached(Layout)`. Call `tree.follow`, and then `arrange`, or else use `layout_of`."""

    def __init__(self, _: World) -> None:
        self.tree = Tree()
        self.scale = 1.0
        """Window points to one of the layout's."""
        self.size: Pair = 0, 0
        """Of the window, in the layout's points."""
        self.shown_boxes: Ints = np.zeros(0, np.int32)
        """From back to front."""
        self.passes = 0
        """How often boxes have been placed."""
        self._order = self._scratch = self.shown_boxes
        self._shown: list[Element] | None = None

    @property
    def shown(self) -> list[Element]:
        """From back to front. A new list after each pass."""
        if self._shown is None:
            self._shown = list(map(self.tree.by_box.__getitem__, self.shown_boxes.tolist()))
        return self._shown

    def arrange(
        self, world: World, window: Pair, alpha: float, views: Sequence[View] = ()
    ) -> "Layout":
        """Place the elements in a window of this many points, and pins at the poses of `alpha`.

        A frame gives its `views`, so that their cameras need not be placed again.
        """
        tree = self.tree
        self.scale = scale_of(world, window)
        size = window[0] / self.scale, window[1] / self.scale
        if tree.pinned:
            from stepframe.systems.hud.pins import Pins  # A game with none does not pay.

            tree.is_unplaced |= world.cached(Pins).place(world, tree, size, alpha, views)
        if tree.is_unordered:
            self._put_in_order()
        if tree.is_unplaced or size != self.size:
            tree.is_unplaced, self.size = True, size
            self._lay_out()
            tree.is_unplaced = False
        return self

    def element_at(self, point: Pair, flags: int = at.SOLID) -> Element | None:
        """The front one with any of these flags, at a point of the layout."""
        x, y = point
        box = box_at(self.tree.tables.boxes, self.shown_boxes, float(x), float(y), flags)
        return self.tree.by_box.get(box)

    def widget_at(self, point: Pair) -> Element | None:
        """The usable widget that a click there reaches. One on a panel reaches the panel's own."""
        if front := self.element_at(point):
            widget = next((each for each in front.upwards() if each.widget is not None), None)
            return widget if widget is not None and widget.is_usable else None
        return None

    def pointer(self, world: World) -> Pair:
        x, y = world.input.mouse_position
        return x / self.scale, y / self.scale

    def _put_in_order(self) -> None:
        """Siblings go by their `order`, and then by age."""
        tables = self.tree.tables
        (boxes,) = tables.ranks[:, 1].nonzero()
        orders, entities = tables.ranks[boxes].T
        ranked = boxes[np.lexsort((entities, orders))].astype(np.int32)
        self._order, self._scratch = np.zeros_like(ranked), np.zeros_like(ranked)
        order_boxes(tables.boxes.links, ranked, self._order)
        self.tree.is_unordered, self.tree.is_unplaced = False, True

    def _lay_out(self) -> None:
        tree, boxes = self.tree, self.tree.tables.boxes
        boxes.sizes[0, at.GIVEN : at.GIVEN + 2] = self.size
        count = give_sizes(boxes, self._order, self._scratch)
        tree.unmeasured.update(self._scratch[:count].tolist())
        for box in tree.unmeasured:
            boxes.wants[box, at.CONTENT : at.CONTENT + 2] = content_size(tree.by_box[box])
            boxes.stamps[box] += 1
        tree.unmeasured.clear()
        self.shown_boxes = self._scratch[: place_boxes(boxes, self._order, self._scratch)]
        self._shown = None
        self.passes += 1


def scale_of(world: World, window: Pair) -> float:
    if not (world.storage.holds(DesignSize) and world.has_resource(DesignSize) and all(window)):
        return 1.0
    design = world.resource(DesignSize)
    return min(window[0] / design.width, window[1] / design.height)


def has_elements(world: World) -> bool:
    """Whether any entity is a HUD element, hidden or not."""
    return any(map(world.storage.has, ELEMENTS))


def layout_of(world: World) -> Layout:
    """At `world.input.window_size`. A step sees the present poses, and all else those drawn."""
    layout = world.cached(Layout)
    layout.tree.follow(world)
    alpha = 1.0 if world.in_step else world.time.alpha
    return layout.arrange(world, world.input.window_size, alpha)


def element_of(world: World, element: SupportsIndex | str) -> Element:
    entity = world.find(element) if isinstance(element, str) else entity_id(element)
    world.storage.row(entity)  # It raises for an entity that is dead.
    found = layout_of(world).tree.elements.get(entity)
    if found is None:
        raise NotFoundError(
            f"There is no HUD element on {world.describe(entity)}. "
            "Give it a Hud, Text, Panel, Bar, HudImage or a widget."
        )
    return found


def hud_rect(world: World, element: SupportsIndex | str) -> Rect:
    """The box of a HUD element, given as an entity or a name, at `world.input.window_size`."""
    rect, scale = element_of(world, element).rect, world.cached(Layout).scale
    return Rect(*(each * scale for each in rect))
