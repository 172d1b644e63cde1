"""Navigation: a mesh of where one can walk, paths over it, and agents that follow them."""

from collections.abc import Callable
from functools import cache

from stepframe.components import navigation as marks
from stepframe.components.nav_agent import Arrived, NavAgent, Unreachable
from stepframe.engine.features.feature import Scheduled, newer_built_in
from stepframe.engine.world.world import World
from stepframe.systems.navigation import mesh


def steer_agents(world: World) -> None:
    _stepper()(world)


@cache
def _stepper() -> Callable[[World], None]:
    """A game without agents does not load their kernels."""
    from stepframe.systems.navigation.steering import step

    return step


navigation = newer_built_in(
    "navigation",
    fixed=[
        Scheduled(steer_agents, after="fixed", before="animation", freezes=True, uses=[NavAgent])
    ],
    types=[Arrived, NavAgent, Unreachable, *marks.TYPES, *mesh.TYPES],
)
