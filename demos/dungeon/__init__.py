"""Dungeon: two levels from Blender, with skeletons, a key, a hermit and a king.

This file lists the game's actions, states and systems. docs/dungeon.md has a map of the others.
"""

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

PLAYING = sf.State(
    "playing",
    enter=level.begin,
    fixed=[
        hero.turn_camera,
        hero.steer,
        hero.fight,
        hero.glance,
        foes.wake,
        foes.hunt,
        things.use,
        bag.quaff,
    ],
    late=[combat.land_blows, things.touch],
    frame=[hud.update],
)

STATES = [
    sf.State("menu", enter=menus.show_title),
    sf.State("loading", enter=loading.begin, fixed=[loading.leave], frame=[loading.show_progress]),
    PLAYING,
    # The rest are pushed on top of the level, which stays as it is.
    sf.State(
        "talking", enter=dialogue.begin, exit=dialogue.end, fixed=[dialogue.hear], hides_below=True
    ),
    sf.State(
        "scene",
        enter=cutscene.begin,
        exit=cutscene.end,
        fixed=[cutscene.skip],
        frame=[cutscene.name_key],
        hides_below=True,
    ),
    sf.State("lost", enter=menus.lose, hides_below=True),
    sf.State("won", enter=menus.win, hides_below=True),
    sf.State(
        "bag", enter=bag.show, fixed=[bag.rearrange], frame=[hud.update], frozen=True, modal=True
    ),
    sf.State("paused", enter=menus.show_pause, frozen=True, modal=True, hides_below=True),
    sf.State("settings", enter=options.show, frozen=True, modal=True, hides_below=True),
    sf.State(
        "save", enter=slots.show, fixed=[slots.save], frozen=True, modal=True, hides_below=True
    ),
    sf.State(
        "load", enter=slots.show, fixed=[slots.load], frozen=True, modal=True, hides_below=True
    ),
]

game = sf.Game(
    menus.setup,
    fixed=[menus.use, slots.report_failures, options.apply],
    late=[cast.animate],
    frame=[menus.capture_mouse],
    states=STATES,
    actions=ACTIONS,
    # What a save may name: the game's classes, and the functions that its scripts call.
    types=[*parts.TYPES, *cutscene.CALLS, menus.show_result],
    settings=options.Options,
    title="Stepframe: dungeon",
)
