"""`Sheet`: keeps a sketch for each box of a HUD, and turns those that show into batches."""

import numpy as np

from stepframe.engine.arrays import Doubles, Floats, Ints, grown
from stepframe.engine.assets.texture import Texture
from stepframe.engine.kernels import sketches
from stepframe.engine.kernels.boxes import FAR, PLACES
from stepframe.engine.kernels.sketches import PASS, QUAD_FLOATS, START, STOP, Sketches, write_quads
from stepframe.engine.render.commands import HudBatch
from stepframe.engine.text.canvas import Canvas, Sketch

_AT_THE_ORIGIN = np.array([[0, 0, -FAR, -FAR, FAR, FAR, 1]], np.float64)


class Sheet:
    """Only the quads of boxes that have changed or moved are written again."""

    def __init__(self) -> None:
        self._rows: Floats = np.zeros((0, QUAD_FLOATS), np.float32)
        self._used = 0
        """Rows, among which are those of sketches that have been replaced."""
        self._spans: Ints = np.zeros((0, 4), np.int32)
        self._written_for: Doubles = np.zeros((0, PLACES))
        self._textures = _Numbers()
        self.textured: dict[int, list[Texture]] = {}
        """By box, for those that have any."""
        self._quads: Floats = np.zeros((0, QUAD_FLOATS), np.float32)
        self._table: Ints = np.zeros((4, sketches.BATCH_INTS), np.int32)
        self._passes = 0
        self._marks: dict[int, object] = {}
        """Of the latest batches, by their first quads."""

    def put(self, box: int, sketch: Sketch) -> None:
        if box >= len(self._spans):
            self._spans = grown(self._spans, box + 1)
            self._written_for = grown(self._written_for, box + 1)
        start, stop = self._spans[box, :2].tolist()
        self.drop(box)
        length = len(sketch.rows)
        if length > stop - start:
            if self._used + length > len(self._rows):
                self._make_room(length)
            start = self._used
            self._used += length
        self._rows[start : start + length] = sketch.rows
        self._spans[box] = start, start + length, -1, 0
        if sketch.images:
            self.textured[box] = [texture for _, texture in sketch.images]
            for row, texture in sketch.images:
                self._rows[start + row, sketches.PICTURE] = self._textures.acquire(texture)

    def drop(self, box: int) -> None:
        """Forget a box's sketch, and let go of its textures."""
        self._spans[box, STOP] = self._spans[box, START]
        for texture in self.textured.pop(box, ()):
            self._textures.release(texture)

    def batches(self, shown: Ints, places: Doubles, canvas: Canvas) -> list[HudBatch]:
        """Each of `shown` must have been `put`, at the ratio and with the atlas of `canvas`."""
        if len(self._quads) < self._used:
            self._quads = np.zeros((len(self._rows), QUAD_FLOATS), np.float32)
            self._spans[:, PASS] = -1
        arrays = Sketches(self._rows, self._spans, self._written_for)
        while True:
            self._passes = self._passes % 2**30 + 1
            count, first_new, last_new = write_quads(
                arrays, shown, places, float(canvas.ratio), self._passes, self._quads, self._table
            )
            if count:
                return self._batches(count, first_new, last_new, canvas)
            self._table = grown(self._table, 2 * len(self._table))
            self._spans[:, PASS] = -1

    def batches_of(self, canvas: Canvas) -> list[HudBatch]:
        """For a sheet with no boxes: what has been drawn on a canvas, in the target's own space."""
        self.put(0, canvas.take())
        return self.batches(np.zeros(1, np.int32), _AT_THE_ORIGIN, canvas)

    def _batches(self, count: int, first_new: int, last_new: int, canvas: Canvas) -> list[HudBatch]:
        batches, earlier, start = [], self._marks, 0
        self._marks = {}
        for end, page, used, *numbers in self._table[:count].tolist():
            if end > start:
                self._marks[start] = mark = object()
                textures = [self._textures.by_number[each] for each in numbers[:used]]
                glyphs = None if page < 0 else canvas.atlas.pages[page]
                # Where batches begin and end may change, though their quads stay where they are.
                is_patch = count == 1 and len(earlier) == 1
                patches = (earlier[0], min(first_new, end), last_new) if is_patch else None
                batches.append(HudBatch(self._quads[start:end], glyphs, textures, mark, patches))
            start = end
        return batches

    def _make_room(self, wanted: int) -> None:
        """Close the gaps, in memory with as much again to spare."""
        starts = self._spans[:, START].copy()
        lengths = self._spans[:, STOP] - starts
        ends = lengths.cumsum()
        self._used = int(ends[-1])
        kept = self._rows[np.arange(self._used) + (starts - ends + lengths).repeat(lengths)]
        self._rows = np.zeros((2 * (self._used + wanted) + 64, QUAD_FLOATS), np.float32)
        self._rows[: self._used] = kept
        self._spans[:, START], self._spans[:, STOP] = ends - lengths, ends


class _Numbers:
    """A number from 1 for each texture, for as long as any sketch has it."""

    def __init__(self) -> None:
        self.by_number: dict[int, Texture] = {}
        self._uses: dict[Texture, tuple[int, int]] = {}
        """The number, and how often it is held."""
        self._free: list[int] = []

    def acquire(self, texture: Texture) -> int:
        number, uses = self._uses.get(texture, (0, 0))
        if not uses:
            number = self._free.pop() if self._free else len(self._uses) + 1
            self.by_number[number] = texture
        self._uses[texture] = number, uses + 1
        return number

    def release(self, texture: Texture) -> None:
        number, uses = self._uses.pop(texture)
        if uses > 1:
            self._uses[texture] = number, uses - 1
        else:
            del self.by_number[number]
            self._free.append(number)
