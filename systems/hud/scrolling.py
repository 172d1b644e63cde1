"""The geometry of scrolling boxes, and moving them."""

from stepframe.components.hud import Scroll
from stepframe.engine.kernels.boxes import FINAL, OVERFLOW
from stepframe.engine.text.canvas import Rect
from stepframe.systems.hud.element import GUTTER, Element
from stepframe.systems.hud.focus import scroller_of, takes_mouse
from stepframe.systems.hud.hand import Hand

NOTCH = 48
"""Points for a notch of the wheel or an arrow key."""
_SHORTEST_THUMB = 24


def offset_of(box: Element, axis: int) -> float:
    """As it is shown."""
    return float(min(box.parts[Scroll].offset[axis], box.sizes(OVERFLOW)[axis]))


def track_of(box: Element, axis: int) -> Rect:
    """Where its bar for an axis is, measured from its own corner."""
    (width, height), (right, bottom) = box.sizes(FINAL), box.gutter
    if axis:
        return Rect(width - GUTTER, 0, GUTTER, max(height - bottom, 0))
    return Rect(0, height - GUTTER, max(width - right, 0), GUTTER)


def thumb_of(box: Element, axis: int) -> tuple[float, float]:
    """Its start and its length along the track, if there is anything to scroll."""
    track, overflow = track_of(box, axis)[axis + 2], box.sizes(OVERFLOW)[axis]
    length = min(max(track * track / (track + overflow), _SHORTEST_THUMB), track)
    return (track - length) * offset_of(box, axis) / overflow, length


def scroll_by(hand: Hand, box: Element, axis: int, points: float) -> bool:
    """Returns whether it moved."""
    before = offset_of(box, axis)
    after = min(max(before + points, 0), box.sizes(OVERFLOW)[axis], 1e6)
    if after != before:
        scroll = box.parts[Scroll]
        scroll.offset = (scroll.offset[0], after) if axis else (after, scroll.offset[1])
        hand.refresh()
    return after != before


def reveal(hand: Hand, element: Element) -> None:
    """Scroll its ancestors as little as will show it, or else its start."""
    box = scroller_of(element)
    while box is not None:
        for axis in (0, 1):
            rect, inner = element.rect, box.inner()
            before = rect[axis] - box.rect[axis] - inner[axis]
            beyond = before + rect[axis + 2] - inner[axis + 2]
            scroll_by(hand, box, axis, min(before, max(beyond, 0)))
        box = scroller_of(box)


def turn_wheel(hand: Hand) -> None:
    """The innermost box under the pointer that can go that way does."""
    front = hand.layout.element_at(hand.pointer)
    across, away = hand.keys.wheel
    if front is None:
        return
    hand.take("wheel")
    for box in front.upwards():
        is_enabled = Scroll in box.parts and box.parts[Scroll].enabled
        if is_enabled and takes_mouse(hand.world, box) and hand.works(box, "mouse"):
            # A plain mouse has one wheel, which serves a box that only goes sideways.
            sideways = across - away * (not box.sizes(OVERFLOW)[1])
            moves = [
                scroll_by(hand, box, *move) for move in enumerate((NOTCH * sideways, -NOTCH * away))
            ]
            if any(moves):
                return


def grip_bar(hand: Hand, box: Element) -> None:
    """At a press. One beside the thumb takes it by its middle."""
    point = hand.pointer[0] - box.rect.x, hand.pointer[1] - box.rect.y
    for axis in (0, 1):
        if box.sizes(OVERFLOW)[axis] and track_of(box, axis).contains(point):
            start, length = thumb_of(box, axis)
            along = point[axis] - start
            hand.grasp.grip = axis, along if 0 <= along <= length else length / 2


def drag_bar(hand: Hand, box: Element) -> None:
    if hand.grasp.grip is None:
        return
    axis, along = hand.grasp.grip
    if overflow := box.sizes(OVERFLOW)[axis]:
        start, length = thumb_of(box, axis)
        moved = hand.pointer[axis] - box.rect[axis] - along - start
        scroll_by(
            hand, box, axis, moved * overflow / max(track_of(box, axis)[axis + 2] - length, 1)
        )
