"""The built-in system. Until a world has something physical, it loads and makes nothing."""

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
