"""Adjustments to poses. They are made after physics, and taken back as the next step begins."""

from functools import cache
from typing import TYPE_CHECKING

from stepframe.components.animator import RootMotion
from stepframe.components.joint_fields import JointNames
from stepframe.components.posing import Feet, JointOffset, LookAt, Reach
from stepframe.engine.features.feature import Scheduled, newer_built_in
from stepframe.engine.world.world import World
from stepframe.systems.posing.notes import Adjustments

if TYPE_CHECKING:
    from stepframe.systems.posing.poser import Poser

_KINDS = Feet, JointOffset, LookAt, Reach


@cache
def _poser() -> "type[Poser]":
    """A game that adjusts no joint does not load these kernels."""
    from stepframe.systems.posing.poser import Poser

    return Poser


def restore_joints(world: World) -> None:
    if world.has_resource(Adjustments):
        world.cached(_poser()).take_back(world)


def adjust_joints(world: World) -> None:
    """In a frozen state the adjustments are still made, but their easing stands still."""
    world.cached(_poser()).adjust(world, 0.0 if world.frozen else world.time.dt)


def show_adjustments(world: World) -> None:
    """So that the frames before the next step miss none."""
    if any(map(world.storage.has, _KINDS)):
        restore_joints(world)
        world.cached(_poser()).adjust(world, 0.0)


posing = newer_built_in(
    "posing",
    fixed=[
        Scheduled(restore_joints, before=["scripts", "navigation", "fixed"], uses=[Adjustments]),
        Scheduled(adjust_joints, after="physics", before="late", uses=_KINDS),
    ],
    after_setup=show_adjustments,
    types=[Adjustments, JointNames, RootMotion, *_KINDS],
)
