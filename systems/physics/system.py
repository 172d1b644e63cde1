"""The systems of the physics feature."""

from collections.abc import Callable
from functools import cache

from stepframe.components.bodies import FORCE, RigidBody
from stepframe.components.character import Character
from stepframe.engine.world.world import World


def simulate_physics(world: World) -> None:
    _stepper()(world)


@cache
def _stepper() -> Callable[[World], None]:
    """A game without physics does not load its kernels."""
    from stepframe.systems.physics.stepping import step

    return step


def drop_unspent_forces(world: World) -> None:
    """While physics is frozen, drop forces, walks and jumps, or they would pile up for later."""
    if world.frozen:
        for (bodies,) in world.columns(RigidBody):
            bodies._pushes[:, FORCE] = 0
        for (characters,) in world.columns(Character):
            characters._walk[...] = characters._jump[...] = 0
