"""Laying out a tree of boxes: the arithmetic of the HUD, with no text and no components.

A box is one row of each table in `Boxes`. Row 0 is the window, and the parent of the roots. A
column that is named for a pair is that of x, and y follows it. NaN stands for "none".
"""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Doubles2, Ints, Ints2, Longs
from stepframe.engine.kernels.jit import helper, kernel, subroutine

# The columns of `Boxes.wants`.
ANCHOR, PIVOT, OFFSET = 0, 2, 4
SIZE, SHARE = 6, 8
"""In points, or else as a fraction of the room that it is given."""
PADDING, GUTTER = 10, 12
"""The gutter is kept clear at the right and the bottom, for scroll bars."""
SCROLLED = 14
"""How far the children are shifted, on each axis along which it scrolls."""
GAP, OPACITY = 16, 17
CONTENT = 18
"""The size of its own text or image."""
ROOM = 20
"""Of a root: x, y, width and height, as fractions of the window."""
PIN = 24
"""The point that stands in for the anchor of a box that is `PINNED`."""
PIN_CLIP = 26
"""Left, top, right and bottom of the view that it is pinned in."""
WANTS = 30

# The columns of `Boxes.links`.
PARENT, FLOW, COLUMNS, FLAGS, FIRST_CHILD, NEXT_SIBLING, IS_SHOWN = range(7)
LINKS = 7
FREE, ROW, COLUMN, GRID = range(4)
"""The flows."""
HIDDEN, COVERED, CLIPS, SOLID, HAS_TIP, FITS_TO_SIZE, PINNED, SHUT_OUT = (1 << n for n in range(8))
"""The flags. A state above hides what is `COVERED`, and no click finds what is `SHUT_OUT`. The
content of a box that `FITS_TO_SIZE` depends on the size that it is given, as wrapped text does."""

# The columns of `Boxes.sizes`.
GIVEN = 0
"""The parts of its size that do not depend on its content."""
MEASURED, FINAL = 2, 4
OVERFLOW = 6
"""By how much its children exceed it, on each axis along which it scrolls."""
CELL = 8
"""In a grid, the width of its column and the height of its row."""
EXTENT = 10
"""Of its children together."""
SIZES = 12

# The columns of `Boxes.places`.
CORNER, CLIP, ALPHA = 0, 2, 6
"""The clip is left, top, right and bottom."""
PLACES = 7

FAR = 1e9
"""The edge of a clip that cuts nothing."""


class Boxes(NamedTuple):
    wants: Doubles2
    links: Ints2
    sizes: Doubles2
    places: Doubles2
    stamps: Longs
    """Grows when a box must be painted again, which a move does not call for."""


@kernel
def order_boxes(links: Ints2, ranked: Ints, order: Ints) -> None:
    """Write `order`, in which parents come before their children, and siblings as in `ranked`."""
    links[0, FIRST_CHILD] = 0
    for box in ranked:
        links[box, FIRST_CHILD] = 0
    for i in range(len(ranked) - 1, -1, -1):
        box = ranked[i]
        links[box, NEXT_SIBLING] = links[links[box, PARENT], FIRST_CHILD]
        links[links[box, PARENT], FIRST_CHILD] = box
    at = links[0, FIRST_CHILD]
    for i in range(len(order)):
        order[i] = at
        if links[at, FIRST_CHILD]:
            at = links[at, FIRST_CHILD]
        else:
            while at and not links[at, NEXT_SIBLING]:
                at = links[at, PARENT]
            at = links[at, NEXT_SIBLING]


@helper
def _inner(wants: Any, box: Any, axis: Any, whole: Any) -> Any:
    inner = whole - 2 * wants[box, PADDING + axis] - wants[box, GUTTER + axis]
    return 0.0 if inner < 0 else inner


@kernel
def give_sizes(boxes: Boxes, order: Ints, stale: Ints) -> int:
    """From the window down. Lists in `stale` the boxes whose content must be measured again."""
    wants, links, sizes = boxes.wants, boxes.links, boxes.sizes
    count = 0
    for box in order:
        parent, has_changed = links[box, PARENT], False
        for axis in range(2):
            given = wants[box, SIZE + axis]
            if not np.isnan(wants[box, SHARE + axis]):
                room = _inner(wants, parent, axis, sizes[parent, GIVEN + axis])
                if not parent:
                    room *= wants[box, ROOM + 2 + axis]
                is_in_grid = links[parent, FLOW] == GRID
                given = np.nan if is_in_grid else wants[box, SHARE + axis] * room
            before = sizes[box, GIVEN + axis]
            if given != before and not (np.isnan(given) and np.isnan(before)):
                sizes[box, GIVEN + axis] = given
                has_changed = True
        if has_changed and links[box, FLAGS] & FITS_TO_SIZE:
            stale[count] = box
            count += 1
    return count


@helper
def _counts(links: Any, box: Any) -> Any:
    """Whether it takes up room in its parent."""
    return not links[box, FLAGS] & (HIDDEN | COVERED | PINNED)


@subroutine
def _measure_grid(boxes: Any, box: Any, members: Any) -> None:
    """Give each child its cell. A column is as wide as its widest, and a row as its tallest."""
    links, sizes, gap = boxes.links, boxes.sizes, boxes.wants[box, GAP]
    count, child, columns = 0, links[box, FIRST_CHILD], links[box, COLUMNS]
    while child:
        sizes[child, CELL] = sizes[child, CELL + 1] = 0.0
        if _counts(links, child):
            members[count] = child
            count += 1
        child = links[child, NEXT_SIBLING]
    for axis in range(2):
        lines = min(columns, count) if axis == 0 else (count + columns - 1) // columns
        total = 0.0
        for line in range(lines):
            first, stride, length = line, columns, (count - line + columns - 1) // columns
            if axis == 1:
                first, stride, length = line * columns, 1, min(columns, count - line * columns)
            most = 0.0
            for i in range(length):
                most = max(most, sizes[members[first + i * stride], MEASURED + axis])
            for i in range(length):
                sizes[members[first + i * stride], CELL + axis] = most
            total += most
        sizes[box, EXTENT + axis] = total + gap * max(lines - 1, 0)


@subroutine
def _measure_children(boxes: Any, box: Any) -> None:
    wants, links, sizes = boxes.wants, boxes.links, boxes.sizes
    for axis in range(2):
        is_stacked = links[box, FLOW] == ROW + axis
        scrolls = not np.isnan(wants[box, SCROLLED + axis])
        extent, count, child = 0.0, 0, links[box, FIRST_CHILD]
        while child:
            if _counts(links, child):
                size = sizes[child, MEASURED + axis]
                if scrolls and not is_stacked:
                    size += max(wants[child, OFFSET + axis], 0.0)
                extent = extent + size if is_stacked else max(extent, size)
                count += 1
            child = links[child, NEXT_SIBLING]
        if is_stacked and count:
            extent += wants[box, GAP] * (count - 1)
        sizes[box, EXTENT + axis] = extent


@helper
def _measure(boxes: Any, box: Any, scratch: Any) -> None:
    """Once its children have been."""
    wants, links, sizes = boxes.wants, boxes.links, boxes.sizes
    if not links[box, FIRST_CHILD]:
        sizes[box, EXTENT] = sizes[box, EXTENT + 1] = 0.0
    elif links[box, FLOW] == GRID:
        _measure_grid(boxes, box, scratch)
    else:
        _measure_children(boxes, box)
    for axis in range(2):
        size = sizes[box, GIVEN + axis]
        if np.isnan(size):
            content = max(wants[box, CONTENT + axis], sizes[box, EXTENT + axis])
            size = content + 2 * wants[box, PADDING + axis] + wants[box, GUTTER + axis]
        sizes[box, MEASURED + axis] = size


@helper
def _place(boxes: Any, box: Any, axis: Any, start: Any, room: Any, at: Any) -> None:
    """Along one axis, in the room from `start`. It begins `at` whatever its anchor, if not NaN."""
    wants, sizes = boxes.wants, boxes.sizes
    size, overflow = sizes[box, MEASURED + axis], 0.0
    if not np.isnan(wants[box, SHARE + axis]):
        size = wants[box, SHARE + axis] * room
    if not np.isnan(wants[box, SCROLLED + axis]):
        overflow = max(sizes[box, EXTENT + axis] - _inner(wants, box, axis, size), 0.0)
    if size != sizes[box, FINAL + axis] or overflow != sizes[box, OVERFLOW + axis]:
        sizes[box, FINAL + axis], sizes[box, OVERFLOW + axis] = size, overflow
        boxes.stamps[box] += 1
    if np.isnan(at):
        at = start + wants[box, ANCHOR + axis] * room - wants[box, PIVOT + axis] * size
    boxes.places[box, CORNER + axis] = at + wants[box, OFFSET + axis]


@subroutine
def _place_children(boxes: Any, box: Any) -> None:
    wants, links, sizes, places = boxes.wants, boxes.links, boxes.sizes, boxes.places
    flow, gap = links[box, FLOW], wants[box, GAP]
    for axis in range(2):
        corner, size = places[box, CORNER + axis], sizes[box, FINAL + axis]
        start, room = corner + wants[box, PADDING + axis], _inner(wants, box, axis, size)
        if not np.isnan(wants[box, SCROLLED + axis]):
            start -= min(wants[box, SCROLLED + axis], sizes[box, OVERFLOW + axis])
        low, high = places[box, CLIP + axis], places[box, CLIP + 2 + axis]
        if links[box, FLAGS] & CLIPS:
            low, high = max(low, corner), min(high, corner + size - wants[box, GUTTER + axis])
        at, count, child = start, 0, links[box, FIRST_CHILD]
        while child:
            if flow == GRID:
                _place(boxes, child, axis, at, sizes[child, CELL + axis], np.nan)
            elif flow == ROW + axis:
                _place(boxes, child, axis, start, room, at)
            elif np.isnan(wants[child, SHARE + axis]):
                _place(boxes, child, axis, start, room + sizes[box, OVERFLOW + axis], np.nan)
            else:
                _place(boxes, child, axis, start, room, np.nan)
            places[child, CLIP + axis], places[child, CLIP + 2 + axis] = low, high
            if _counts(links, child):
                count += 1
                if flow != GRID:
                    at += sizes[child, FINAL + axis] + gap
                elif (count % links[box, COLUMNS] == 0) == (axis == 1):
                    at += sizes[child, CELL + axis] + gap
                elif axis == 0:
                    at = start
            child = links[child, NEXT_SIBLING]


@helper
def _place_root(boxes: Any, box: Any) -> None:
    wants, places = boxes.wants, boxes.places
    for axis in range(2):
        window = boxes.sizes[0, GIVEN + axis]
        start, room = wants[box, ROOM + axis] * window, wants[box, ROOM + 2 + axis] * window
        _place(boxes, box, axis, start, room, np.nan)
        places[box, CLIP + axis], places[box, CLIP + 2 + axis] = -FAR, FAR


@helper
def _pin(boxes: Any, box: Any) -> None:
    wants, places = boxes.wants, boxes.places
    for axis in range(2):
        pivot = wants[box, PIVOT + axis] * boxes.sizes[box, FINAL + axis]
        places[box, CORNER + axis] = wants[box, PIN + axis] - pivot + wants[box, OFFSET + axis]
        places[box, CLIP + axis] = wants[box, PIN_CLIP + axis]
        places[box, CLIP + 2 + axis] = wants[box, PIN_CLIP + 2 + axis]


@kernel
def place_boxes(boxes: Boxes, order: Ints, shown: Ints) -> int:
    """After `give_sizes`. Lists in `shown`, from back to front, the boxes that are not hidden."""
    links, places = boxes.links, boxes.places
    for i in range(len(order) - 1, -1, -1):
        _measure(boxes, order[i], shown)
    links[0, IS_SHOWN], places[0, ALPHA] = 1, 1.0
    count = 0
    for box in order:
        parent = links[box, PARENT]
        if not parent:
            _place_root(boxes, box)
        if links[box, FLAGS] & PINNED:
            _pin(boxes, box)
        if links[box, FIRST_CHILD]:
            _place_children(boxes, box)
        places[box, ALPHA] = places[parent, ALPHA] * boxes.wants[box, OPACITY]
        is_hidden = links[box, FLAGS] & (HIDDEN | COVERED)
        links[box, IS_SHOWN] = 0 if is_hidden else links[parent, IS_SHOWN]
        if links[box, IS_SHOWN]:
            shown[count] = box
            count += 1
    return count


@kernel
def box_at(boxes: Boxes, shown: Ints, x: float, y: float, flags: int) -> int:
    """The front box with any of `flags` that shows at a point, or 0."""
    links, sizes, places = boxes.links, boxes.sizes, boxes.places
    for i in range(len(shown) - 1, -1, -1):
        box = shown[i]
        if not links[box, FLAGS] & flags or links[box, FLAGS] & SHUT_OUT:
            continue
        across, down = x - places[box, CORNER], y - places[box, CORNER + 1]
        is_inside = 0 <= across < sizes[box, FINAL] and 0 <= down < sizes[box, FINAL + 1]
        is_across = places[box, CLIP] <= x < places[box, CLIP + 2]
        is_down = places[box, CLIP + 1] <= y < places[box, CLIP + 3]
        if is_inside and is_across and is_down and places[box, ALPHA] > 0:
            return int(box)
    return 0
