"""Arena: a knight against three waves of slimes. It is the model of a Stepframe game.

`level` builds the place, `rules` is the fight, `screens` the menus and the HUD, and `options` the
player's settings. `art` and `sounds` make every asset.
"""

import stepframe as sf
from stepframe.demos.arena import level, options, rules, screens

ACTIONS: sf.Actions = {
    "move": [sf.WASD, sf.LEFT_STICK],
    "look": [sf.ARROWS, sf.RIGHT_STICK],
    "jump": ["space", "pad_a"],
    "attack": ["mouse_left", "f", "pad_x", "pad_right_trigger"],
    "pause": ["escape", "pad_start"],
}

STATES = [
    sf.State("menu", enter=screens.show_menu, frame=[screens.list_controls]),
    sf.State(
        "playing",
        enter=screens.begin_round,
        fixed=[rules.steer, rules.attract_pickups, screens.announce],
        late=[rules.strike, rules.hop, rules.bite, rules.collect, rules.judge],
        frame=[screens.update_hud],
    ),
    sf.State("paused", enter=screens.show_pause, frozen=True, modal=True),
    sf.State("settings", enter=screens.show_settings, frozen=True, modal=True, hides_below=True),
    sf.State("won", enter=screens.celebrate, fixed=[screens.show_result]),
    sf.State("lost", enter=screens.collapse, fixed=[screens.show_result]),
]

game = sf.Game(
    level.build,
    fixed=[screens.use_menus],
    late=[rules.fade_flashes],
    frame=[screens.capture_mouse, options.apply],
    states=STATES,
    actions=ACTIONS,
    types=[rules.Round, rules.Slime, rules.Pickup, rules.WaveBegan],
    settings=options.Options,
    title="Stepframe: arena",
)
