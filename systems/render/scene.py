"""`Scene`: the arrays that the stages which all cameras share fill in, and later stages read."""

import numpy as np

from stepframe.components.renderable import Morph, Skin
from stepframe.engine.arrays import Floats, Ints, Longs
from stepframe.engine.render.palettes import PalettePool
from stepframe.engine.storage.interned import Watcher
from stepframe.engine.world.pose_buffer import new_watchlist
from stepframe.engine.world.world import World
from stepframe.systems.render.listing import Listing
from stepframe.systems.render.renderables import Catalog
from stepframe.systems.render.visibility import Visibility


class Scene:
    """It keeps its memory, and whatever still holds, from one frame to the next.

    An item is one entity's mesh. The planner, each `RenderList` and picking have a scene each.
    """

    def __init__(self, world: World) -> None:
        self.store = store = world.storage
        self.catalog = world.cached(Catalog)
        no_rows: Ints = np.zeros(0, np.int32)

        # Written by render_list.py.
        self.visibility = Visibility(store)
        self.listing = Listing(self.catalog)
        self.items = self.listing.items
        self.ends = no_rows
        """By rank: where the items of that renderable end."""
        self.deformed = no_rows
        """The items that are skinned or morphed. The others are rigid."""
        self.item_of = no_rows
        """By row: its rigid item, or -1."""
        self.anchors = no_rows
        """The rows that place the items, mostly ascending."""
        self.wanted_palettes = no_rows
        self.listed_for: tuple[int, ...] = ()
        self.unbounded = no_rows
        """The rows of items that are new, until `bounds.py` has been to them."""
        self.scratch = no_rows

        # Written by poses.py.
        self.composer = store.new_composer()
        self.watchlist = new_watchlist(world.poses, self.composer)
        self.moved = no_rows
        """The rows whose matrices `compose_poses` wrote. It lasts until the composer's next use."""
        self.weight_pool = store.pool(Morph, "weights")
        self.weights: Floats = np.zeros((0, 2), np.float32)
        """Morph weights in this frame and in the one before."""
        self.weight_memory = self.weights

        # Written by palettes.py.
        self.skins = store.shared(Skin)
        self.skin_watcher: Watcher[Skin] = Watcher(self.skins)
        self.palettes = PalettePool(store)

        # Written by drawing.py.
        self.living: tuple[Ints, Longs] = no_rows, np.zeros(0, np.int64)
        """The row and the id of every entity."""

        # Written by bounds.py, besides the items' spheres and states.
        self.bounded_for: int | None = None
        """The catalog's `bounds_version` that the spheres are of. None has them all made again."""
