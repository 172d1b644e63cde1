"""Rigs that place a camera. The mouse turns them before the game's systems, which steer by them."""

from stepframe.components.rigs import FirstPerson, Follow, Orbit
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.systems.rigs.turning import settle_rigs, turn_rigs

rigs = Feature(
    "rigs",
    fixed=[Scheduled(turn_rigs, before="fixed", uses=[FirstPerson, Orbit])],
    late=[Scheduled(settle_rigs, after="late", freezes=True, uses=[FirstPerson, Orbit])],
    types=[FirstPerson, Follow, Orbit],
)
