"""The features that every game has. `python game.py --schedule` prints the order that they give:

    step    rigs, forces, hud, timers, sf-posing, sf-scripts | the game's fixed
            | sf-navigation, animation, physics, sf-posing, sprites | the game's late
            | rigs, sf-fades, particles
    frame   lines, hud | the game's frame | sf-settings

Where no `before` or `after` decides, systems run in the order of this list.
"""

import dataclasses

from stepframe.engine.features.assembly import Assembly, Own
from stepframe.engine.world.world import World
from stepframe.systems.animation import animation
from stepframe.systems.audio import audio
from stepframe.systems.core import core
from stepframe.systems.hud import fading, hud
from stepframe.systems.lines import lines
from stepframe.systems.models import models
from stepframe.systems.navigation import navigation
from stepframe.systems.particles import particles
from stepframe.systems.physics import forces, physics
from stepframe.systems.players import players
from stepframe.systems.posing import posing
from stepframe.systems.render import render
from stepframe.systems.rigs import rigs
from stepframe.systems.scripts import scripts
from stepframe.systems.settings import settings
from stepframe.systems.sprites import sprites
from stepframe.systems.timers import timers

BUILT_IN = (
    core,
    lines,
    rigs,
    forces,
    hud,
    fading,
    timers,
    scripts,
    navigation,
    models,
    animation,
    physics,
    posing,
    sprites,
    particles,
    audio,
    render,
    players,
    settings,
)

# A world that is made without a game runs no system, but it can be drawn and saved.
World._without_a_game = dataclasses.replace(
    Assembly(Own(), BUILT_IN, ()).blueprint(), step=(), frame=(), after_setup=()
)
