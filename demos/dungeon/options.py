"""The player's settings. The engine makes the screen, rebinds the keys, and keeps them all."""

import stepframe as sf
from stepframe.demos.dungeon import style


class Options(sf.Settings):
    music: float = sf.setting(1.0, 0, 1, step=0.05)
    # These two cost a GPU little, but make a software renderer several times slower.
    shadows: bool = sf.setting(True, software=False)
    ambient_occlusion: bool = sf.setting(True, software=False)


def show(world: sf.World) -> None:
    panel = style.panel(world, "Settings")
    sf.spawn_settings(world, panel)
    style.buttons(world, panel, "Back", "Defaults", stack="row", focus=False)


def camera(world: sf.World) -> sf.Camera:
    return tune(sf.Camera(0.95, tonemap="agx"), world.settings)


def tune(camera: sf.Camera, options: Options) -> sf.Camera:
    camera.shadows = options.shadows
    camera.ambient_occlusion = float(options.ambient_occlusion)
    return camera


def apply(world: sf.World) -> None:
    """A camera's fields are simulation state, so this runs in steps."""
    sf.set_volume(world, "music", world.settings.music)
    for _, each in world.query(sf.Camera):
        tune(each, world.settings)
