"""Stage: the items that one camera or pass may see, in the order that it draws them."""

import numpy as np

from stepframe.components.detail import DrawDistance, LevelsOfDetail
from stepframe.engine.arrays import Doubles, Floats, Ints, grown
from stepframe.engine.kernels.views import GROUP, cull_items
from stepframe.engine.render.commands import Area
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.detail import Detail, Levels
from stepframe.systems.render.scene import Scene

_NO_TILES: Ints = np.zeros(0, np.int32)


class Culler:
    """The lists that it gives share one array, and last until the next `begin`."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._lists: Ints = np.zeros(0, np.int32)
        self._used = 0
        self.detail: Detail | None = None
        """While any entity has a draw distance or levels of detail."""
        self._listed_for: object = None

    def begin(self) -> None:
        scene = self._scene
        self._used = 0
        if self._listed_for is not scene.listed_for:
            self._listed_for = scene.listed_for
            is_needed = scene.store.has(DrawDistance) or scene.store.has(LevelsOfDetail)
            self.detail = (self.detail or Detail(scene)) if is_needed else None
        if self.detail:
            self.detail.begin()

    def cull(self, planes: Floats, view: Doubles, view_mask: int, pass_mask: int) -> Ints:
        """The items that are inside `planes` and on both masks. Blended ones go far to near."""
        scene = self._scene
        items = scene.items
        self._lists = grown(self._lists, self._used + len(items.rows) + GROUP)
        room = self._lists[self._used :]
        count = cull_items(
            planes, view_mask, pass_mask, scene.ends, items.spheres, items.states, items.masks, room
        )
        self._used += count
        visible = room[:count]
        if scene.catalog.any_blended:
            self._sort_blended(visible, view)
        return visible

    def in_detail(self, shot: Shot, area: Area, items: Ints) -> tuple[Ints, Levels | None]:
        """Those of `items` that are near enough to draw, and their levels. It reorders `items`."""
        if self.detail is None:
            return items, None
        levels = self.detail.choose(shot, area.height, items, _NO_TILES)
        return items[: len(levels.numbers)], levels

    def _sort_blended(self, visible: Ints, view: Doubles) -> None:
        """In place, within each render layer and order."""
        items, rank = self._scene.items, self._scene.catalog.first_blended_rank
        if rank:  # The items come rank by rank, and most are usually in earlier ranks.
            visible = visible[visible.searchsorted(self._scene.ends[rank - 1]) :]
        groups = self._scene.catalog.blend_group[items.kinds[visible]]
        places = np.flatnonzero(groups)
        blended = visible[places]
        nearness = items.spheres[blended, :3] @ view[2, :3]
        visible[places] = blended[np.lexsort((nearness, groups[places]))]
