"""The built-in system that plays every `Sprite`'s frames."""

from stepframe.components.sprite import Sprite
from stepframe.engine.kernels.sprites import advance_frames
from stepframe.engine.world.world import World


def animate_sprites(world: World) -> None:
    if Sprite not in world._store.families:
        return
    column = world._store.families[Sprite].named
    advance_frames(
        world._select((Sprite,)).rows(), world.time.dt, column["fps"], column["_first"],
        column["_stride"], column["_length"], column["_loop"], column["playing"],
        column["_played"], column["frame"],
    )  # fmt: skip
