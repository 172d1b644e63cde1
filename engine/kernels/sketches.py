"""From sketches, which are in their boxes' own space, to the quads that the HUD's shader draws.

A sketch is a run of pieces, and a piece is a header followed by its quads, each one row of
`QUAD_FLOATS`. The header has edges in points, which are rounded to pixels once the box has been
placed. A quad's corners are pixels from those edges. So a box can move without being painted again.
"""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Doubles2, Floats2, Ints, Ints2
from stepframe.engine.kernels.boxes import ALPHA, CLIP, CORNER, PLACES
from stepframe.engine.kernels.jit import helper, kernel, subroutine

QUAD_FLOATS = 20
CORNERS, SOURCE, COLOR, BORDER_COLOR, KIND, RADIUS, BORDER = 0, 4, 8, 12, 16, 17, 18
"""The columns of a quad. An image has the bounds of its region in place of a border's colour, and
a line's radius is half its width."""
BOX, GLYPH, LINE, FIRST_IMAGE = range(4)
IMAGES_PER_BATCH = 7

EDGES, OWN_CLIP, COUNT, PICTURE, WRITTEN, UNIT = 0, 4, 8, 9, 10, 11
"""The columns of a header. Its picture is 0 for none, a texture's number from 1, or -1 less an
atlas page's. The last two say how many quads it gave when last written, and with which texture."""

START, STOP, WRITTEN_AT, PASS = range(4)
"""The columns of `Sketches.spans`: its rows, and where and in which pass it was last written."""

END, PAGE, TEXTURE_COUNT, TEXTURES = range(4)
BATCH_INTS = TEXTURES + IMAGES_PER_BATCH
"""The columns of a batch. Its page is -1 for none."""


class Sketches(NamedTuple):
    rows: Floats2
    spans: Ints2
    """By box."""
    written_for: Doubles2
    """By box: the place that it had when it was last written."""


@helper
def _whole(pixels: Any) -> Any:
    """A half goes up, even if a header's float32 has left it a little short."""
    return np.floor(pixels + 0.5005)


@helper
def _pixels(header: Any, at: Any, place: Any, ratio: Any) -> Any:
    """Edges are rounded, not sizes, so they are sharp, and boxes that meet leave no gap."""
    x, y = place[CORNER], place[CORNER + 1]
    left, top = (x + header[at]) * ratio, (y + header[at + 1]) * ratio
    right, bottom = (x + header[at + 2]) * ratio, (y + header[at + 3]) * ratio
    return _whole(left), _whole(top), _whole(right), _whole(bottom)


@helper
def _put_four(quad: Any, at: Any, four: Any) -> None:
    quad[at], quad[at + 1], quad[at + 2], quad[at + 3] = four


@helper
def _cut(quad: Any, axis: Any, low: Any, high: Any) -> None:
    """Cut it to a clip along one axis."""
    first, last = quad[CORNERS + axis], quad[CORNERS + 2 + axis]
    if first < low or last > high:
        if quad[KIND] != BOX:  # A box's source is the whole of it, which keeps its corners round.
            texels = (quad[SOURCE + 2 + axis] - quad[SOURCE + axis]) / (last - first)
            quad[SOURCE + axis] += max(low - first, 0.0) * texels
            quad[SOURCE + 2 + axis] -= max(last - high, 0.0) * texels
        quad[CORNERS + axis], quad[CORNERS + 2 + axis] = max(first, low), min(last, high)


@subroutine
def _write_piece(rows: Any, at: Any, place: Any, ratio: Any, out: Any) -> Any:
    """Returns how many of its quads show."""
    header = rows[at]
    edges, own = _pixels(header, EDGES, place, ratio), _pixels(header, OWN_CLIP, place, ratio)
    left = max(own[0], _whole(place[CLIP] * ratio))
    top = max(own[1], _whole(place[CLIP + 1] * ratio))
    right = min(own[2], _whole(place[CLIP + 2] * ratio))
    bottom = min(own[3], _whole(place[CLIP + 3] * ratio))
    if right <= left or bottom <= top or place[ALPHA] <= 0:
        return 0
    count = 0
    for row in range(at + 1, at + 1 + int(header[COUNT])):
        x, end_x = rows[row, CORNERS] + edges[0], rows[row, CORNERS + 2] + edges[2]
        y, end_y = rows[row, CORNERS + 1] + edges[1], rows[row, CORNERS + 3] + edges[3]
        is_line = rows[row, KIND] == LINE
        if not is_line and (max(x, left) >= min(end_x, right) or max(y, top) >= min(end_y, bottom)):
            continue
        quad = out[count]
        count += 1
        for column in range(SOURCE, QUAD_FLOATS):
            quad[column] = rows[row, column]
        _put_four(quad, CORNERS, (x, y, end_x, end_y))
        quad[COLOR + 3] *= place[ALPHA]
        if quad[KIND] == BOX:
            quad[BORDER_COLOR + 3] *= place[ALPHA]
            _put_four(quad, SOURCE, edges)
        elif quad[KIND] == FIRST_IMAGE:
            quad[KIND] += header[UNIT]
        if not is_line:
            _cut(quad, 0, left, right)
            _cut(quad, 1, top, bottom)
    return count


@helper
def _begin_batch(batch: Any) -> None:
    batch[PAGE], batch[TEXTURE_COUNT] = -1, 0


@helper
def _unit_for(batch: Any, picture: Any) -> Any:
    """The texture unit that a batch has, or can give, for a picture. -1 if it has no room."""
    if picture < 0 and batch[PAGE] != -1 and batch[PAGE] != -1 - picture:
        return -1
    if picture <= 0:
        return 0
    for unit in range(batch[TEXTURE_COUNT]):
        if batch[TEXTURES + unit] == picture:
            return unit
    return batch[TEXTURE_COUNT] if batch[TEXTURE_COUNT] < IMAGES_PER_BATCH else -1


@helper
def _admit(batch: Any, picture: Any, unit: Any) -> None:
    if picture < 0:
        batch[PAGE] = -1 - picture
    elif picture > 0 and unit == batch[TEXTURE_COUNT]:
        batch[TEXTURES + unit] = picture
        batch[TEXTURE_COUNT] += 1


@helper
def _is_as_written(sketches: Any, box: Any, place: Any, end: Any, number: Any) -> Any:
    """Whether the previous pass left its quads at `end`, for this very place. Notes this pass."""
    span, before = sketches.spans[box], sketches.written_for[box]
    is_same = span[PASS] == number - 1 and span[WRITTEN_AT] == end
    span[PASS], span[WRITTEN_AT] = number, end
    for column in range(PLACES):
        is_same = is_same and before[column] == place[column]
        before[column] = place[column]
    return is_same


@kernel
def write_quads(
    sketches: Sketches,
    shown: Ints,
    places: Doubles2,
    ratio: float,
    number: int,
    out: Floats2,
    batches: Ints2,
) -> tuple[int, int, int]:
    """Pass `number` over `out`, which has room for every row and holds the previous pass's quads.

    Returns the number of batches, or 0 if there is no room for those, and the start and stop of the
    quads that were written anew.
    """
    rows = sketches.rows
    end, batch, first_new, last_new = 0, 0, len(out), 0
    _begin_batch(batches[0])
    for box in shown:
        is_same = _is_as_written(sketches, box, places[box], end, number)
        at = int(sketches.spans[box, START])
        while at < sketches.spans[box, STOP]:
            picture = int(rows[at, PICTURE])
            unit = _unit_for(batches[batch], picture)
            if not is_same or rows[at, UNIT] != max(unit, 0):
                rows[at, UNIT] = max(unit, 0)
                rows[at, WRITTEN] = _write_piece(rows, at, places[box], ratio, out[end:])
                first_new, last_new = min(first_new, end), end + int(rows[at, WRITTEN])
            if rows[at, WRITTEN]:
                if unit < 0:
                    batches[batch, END] = end
                    batch += 1
                    if batch == len(batches):
                        return 0, 0, 0
                    _begin_batch(batches[batch])
                _admit(batches[batch], picture, max(unit, 0))
                end += int(rows[at, WRITTEN])
            at += 1 + int(rows[at, COUNT])
    batches[batch, END] = end
    return batch + 1, first_new, last_new
