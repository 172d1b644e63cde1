"""The built-in systems. Until a world has something physical, they load and make nothing."""

from stepframe.components.bodies import RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import Touches
from stepframe.engine.world.world import World
from stepframe.systems.physics.native import Physics
from stepframe.systems.physics.roster import may_have_physics, roster_of


def simulate_physics(world: World) -> None:
    if not may_have_physics(world) and Physics not in world._natives:
        return
    roster = roster_of(world)
    leftovers = Physics in world._natives or Touches in world._resources
    if len(roster.bodies) or len(roster.colliders) or leftovers:
        from stepframe.systems.physics.stepping import step

        step(world, roster)


def is_frozen(world: World) -> bool:
    """Whether the game's state, such as a pause menu, holds physics and the mouse's turning."""
    schedule = world._schedule
    return bool(schedule.stack) and schedule.states[schedule.stack[-1]].frozen


def drop_unspent_forces(world: World) -> None:
    """Systems that run in a frozen state would leave forces and jumps waiting, to land at once."""
    families = world._store.families
    if RigidBody in families and is_frozen(world):
        for (bodies,) in world.columns(RigidBody):
            bodies._pushes[:, 0] = 0
    if Character in families and is_frozen(world):
        for (characters,) in world.columns(Character):
            characters._walk[...] = characters._jump[...] = 0
