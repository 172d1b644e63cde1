"""What the player can choose, beyond the volume, full screen and sensitivity of every game."""

import stepframe as sf


class Options(sf.Settings):
    music: float = sf.setting(1.0, 0, 1, step=0.05)


SHOWN = "volume", "music", "fullscreen", "sensitivity", "invert_y"
ACTION_LABELS = {
    "move": "Move",
    "look": "Look",
    "attack": "Slash",
    "jump": "Jump",
    "pause": "Pause",
}


def apply(world: sf.World) -> None:
    sf.set_volume(world, "music", world.settings.music)
