"""Dungeon: two levels from Blender, with skeletons, a key, a hermit and a king.

This file lists the game's actions, states and systems. docs/dungeon.md has a map of the others.
"""

from functools import partial

import stepframe as sf
from stepframe.demos.dungeon import (
    bag,
    cast,
    combat,
    cutscene,
    dialogue,
    foes,
    hero,
    hud,
    level,
    loading,
    menus,
    options,
    parts,
    slots,
    sounds,
    things,
)

ACTIONS: sf.Actions = {
    "move": [sf.WASD, sf.LEFT_STICK],
    "look": [sf.ARROWS, sf.RIGHT_STICK],
    "attack": ["mouse_left", "pad_x"],
    "guard": ["mouse_right", "pad_left_bumper"],
    "jump": ["space", "pad_a"],
    "use": ["e", "pad_y"],
    "drink": ["q", "pad_right_bumper"],
    "bag": ["tab", "pad_back"],
    "pause": ["escape", "pad_start"],
}

dialog = partial(sf.State, modal=True, hides_below=True)
frozen_dialog = partial(dialog, frozen=True)

STATES = [
    sf.State("menu", enter=menus.show_title),
    sf.State("loading", enter=loading.begin, fixed=[loading.leave], frame=[loading.show_progress]),
    sf.State(
        "playing",
        enter=level.begin,
        fixed=[hero.steer, hero.fight, hero.glance, foes.wake, foes.hunt, things.use, bag.quaff],
        late=[combat.land_blows, things.touch, menus.interrupt],
        frame=[hud.update],
    ),
    # The rest are pushed on top of the level, which stays as it is.
    dialog("talking", enter=dialogue.begin, exit=dialogue.end, fixed=[dialogue.hear]),
    dialog(
        "scene",
        enter=cutscene.begin,
        exit=cutscene.end,
        fixed=[cutscene.skip],
        frame=[cutscene.name_key],
    ),
    dialog("lost", enter=menus.lose),
    dialog("won", enter=menus.win),
    frozen_dialog(
        "bag", enter=bag.show, fixed=[bag.rearrange], frame=[hud.update], hides_below=False
    ),
    frozen_dialog("paused", enter=menus.show_pause),
    frozen_dialog("settings", enter=options.show),
    frozen_dialog("save", enter=slots.show, fixed=[slots.save]),
    frozen_dialog("load", enter=slots.show, fixed=[slots.load]),
]

game = sf.Game(
    menus.setup,
    fixed=[menus.use, slots.report, options.apply],
    late=[cast.animate],
    frame=[menus.capture_mouse],
    states=STATES,
    actions=ACTIONS,
    # What a save may name: classes, the functions that scripts call, and the derived music.
    types=[*parts.TYPES, *cutscene.CALLS, menus.show_result, sounds.music],
    settings=options.Options,
    title="Stepframe: dungeon",
)
