"""Stage: items written as the frame's instances, view after view, and cut into draw calls."""

from bisect import bisect
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from stepframe.engine.arrays import Array, Bytes, Doubles, Floats, Ints, Masks, grown
from stepframe.engine.kernels import blocks, layout
from stepframe.engine.kernels.blocks import INSTANCE, INSTANCE_WORDS, STYLE, WHOLE_IMAGE
from stepframe.engine.kernels.views import RUN_WIDTH, pack_instances, pack_styles
from stepframe.engine.render.commands import Batch
from stepframe.engine.render.extras import Extra, spliced
from stepframe.engine.render.frame import Frame
from stepframe.systems.render.billboards import UPSIDE_DOWN, are_upside_down
from stepframe.systems.render.detail import Levels
from stepframe.systems.render.motion import MotionHistory
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.tints import Tints

_NO_TILES = np.zeros(0, np.int32)
_UNTRACKED = -1, 0, 1, 0
"""What follows the matrix in an untracked `MOTION`, which has no joints and no earlier weights."""


class Instances:
    """A frame is `begin`, any number of calls that add rows, and `finish`."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._tints = Tints()
        # These three have a row for each instance: an INSTANCE, a STYLE and a MOTION.
        self._rows: Floats = np.zeros((0, INSTANCE_WORDS), np.float32)
        self._styles: Masks = np.zeros((0, blocks.STYLE_WORDS), np.uint32)
        self._previous: Floats = np.zeros((0, blocks.MOTION_WORDS), np.float32)
        self._as_records: Array = np.zeros(0, INSTANCE)
        """The memory of `_rows`, as is `_as_words`. To make either view costs microseconds."""
        self._as_words: Ints = np.zeros((0, INSTANCE_WORDS), np.int32)
        self._runs: Ints = np.zeros((0, RUN_WIDTH), np.int32)
        self._all_upright: Bytes = np.zeros(0, np.uint8)

    def begin(self, motion: MotionHistory | None) -> None:
        scene = self._scene
        self._motion = motion
        self.tint = self._tints.arrays(scene)
        # How many rows of `_rows`, `_styles` and `_previous` the frame is going to upload.
        self._count = self._styled = self._moving = 0

    def finish(self, frame: Frame) -> None:
        frame.instances = self._as_records[: self._count]
        if self._styled:
            frame.styles = self._styles[: self._styled].view(STYLE)[:, 0]
        if self._motion:
            frame.motion = self._previous[: self._moving]

    def pack(
        self, visible: Ints, levels: Levels | None, view: Doubles, extras: Sequence[Extra]
    ) -> list[Batch]:
        """The batches of a view's items, with each extra at its place among them."""
        scene = self._scene
        first = self._count
        batches = self._pack(visible, _NO_TILES, scene.catalog.numbers, scene.items.states)
        if levels:
            batches = levels.cut(batches, first)
        if self._motion:
            self._motion.previous.take(visible, 0, self._motion_rows(first), "clip")
        if not extras:
            return batches

        known: dict[int, tuple[float, ...]] = {}  # Each search starts at the same few items.

        def item_key(item: int) -> tuple[float, ...]:
            if item not in known:
                nearness = float(scene.items.spheres[item, :3] @ view[2, :3])
                known[item] = *scene.catalog.stage(scene.items.kinds[item]), nearness
            return known[item]

        keyed = sorted(((extra.sort_key(view), extra) for extra in extras), key=itemgetter(0))
        additions = [
            (first + bisect(visible, key, key=item_key), extra.batch) for key, extra in keyed
        ]
        return spliced(batches, additions)

    def pack_casters(self, picked: Ints, tiles: Ints, levels: Levels | None) -> list[Batch]:
        """Shadows have no back faces, so mirrored casters share a batch with upright ones."""
        count = len(self._scene.items.rows)
        if len(self._all_upright) < count:
            self._all_upright = np.full(2 * count, layout.UPRIGHT, np.uint8)
        first = self._count
        batches = self._pack(picked, tiles, self._scene.catalog.caster_of, self._all_upright)
        return levels.cut(batches, first) if levels else batches

    def matrices(self, batch: Batch) -> Floats:
        """(n, 3, 4): of a batch's instances."""
        matrices: Floats = self._as_records["matrix"][batch.first : batch.first + batch.length]
        return matrices

    def add(self, matrices: Floats, mask: int, colors: Floats | None) -> int:
        """Add rows with (n, 3, 4) matrices and (n, 4) colours. Returns the first one's number."""
        instances, styles = self.room(len(matrices))
        instances["matrix"] = matrices
        instances["mask"] = mask
        instances["joint"] = instances["morph"] = -1
        if colors is not None:
            styles["color"] = colors
            styles["uv_rect"] = WHOLE_IMAGE
        return self.keep(len(matrices))

    def room(self, count: int) -> tuple[Array, Array]:
        """The next `INSTANCE` and `STYLE` rows, for the caller to write and then `keep`."""
        first = self._count
        stop = first + count
        self._make_room(stop)
        self._styles = grown(self._styles, stop)
        return self._as_records[first:stop], self._styles[first:stop].view(STYLE)[:, 0]

    def keep(self, count: int) -> int:
        """Add that many rows of the latest `room` to the frame. Returns the first one's number."""
        first = self._count
        self._count += count
        self._styled = self._count
        if self._motion:
            # These rows have no earlier pose, so their own motion is zero.
            previous = self._motion_rows(first)
            matrix_words = blocks.MOTION_FIRST_JOINT
            previous[:, :matrix_words] = self._rows[first : self._count, :matrix_words]
            previous.view(np.int32)[:, matrix_words:] = _UNTRACKED
        return first

    def _make_room(self, count: int) -> None:
        if len(self._rows) < count:
            self._rows = grown(self._rows, count)
            self._as_records = self._rows.ravel().view(INSTANCE)
            self._as_words = self._rows.view(np.int32)

    def _motion_rows(self, first: int) -> Floats:
        """The `MOTION` rows of the instances from `first` on, for the caller to write."""
        self._previous = grown(self._previous, self._count)
        self._moving = self._count
        return self._previous[first : self._count]

    def _mark_upside_down(self, picked: Ints, runs: Ints, first: int) -> None:
        """`picked` has the items of the instances from row `first` on."""
        scene = self._scene
        kinds, _, _, lengths, _ = runs.T
        places = np.flatnonzero(scene.catalog.is_billboard[kinds].repeat(lengths))
        places = places[are_upside_down(scene.store, scene.items.anchors[picked[places]])]
        joints = self._as_records["joint"][first:]
        joints[places[joints[places] < 0]] = UPSIDE_DOWN

    def _pack(self, picked: Ints, tiles: Ints, batch_of: Ints, states: Bytes) -> list[Batch]:
        scene = self._scene
        items = scene.items
        first = self._count
        self._count += len(picked)
        if len(self._rows) < self._count or len(self._runs) < len(picked):
            self._make_room(self._count)
            self._runs = grown(self._runs, len(picked))
        packable = items.anchors, items.masks, items.kinds, items.skins, items.morphs, states
        matrices = scene.composer.arrays.matrices
        palettes = scene.palettes.arrays.records
        out = self._rows[first:], self._as_words[first:]
        by_kind = scene.listing.spans, scene.catalog.shapes.spans, batch_of
        count = pack_instances(
            matrices, packable, palettes, by_kind, picked, tiles, out, self._runs
        )
        runs = self._runs[:count]
        if scene.catalog.any_billboards:
            self._mark_upside_down(picked, runs, first)
        if self.tint:
            self._styles = grown(self._styles, self._count)
            if pack_styles(*self.tint, picked, runs, self._styles[first:]):
                self._styled = self._count
        kinds = scene.catalog.shared.values
        new = tuple.__new__  # At half the cost of calling the class.
        return [
            new(Batch, (kinds[k].mesh, kinds[k].material, flip == 1, first + at, n, styled == 1))
            for k, flip, at, n, styled in runs.tolist()
        ]
