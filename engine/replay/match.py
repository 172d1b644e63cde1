"""What stands in for the session while a recorded match is replayed."""

from typing import Literal

from stepframe.engine.net.peer import Outcome
from stepframe.engine.net.session import Session, check_can_go_online
from stepframe.engine.net.simulation import Inputs
from stepframe.engine.net.world_simulation import WorldSimulation
from stepframe.engine.world.world import World


class ReplayedSession(Session):
    """It runs one step in each frame, with inputs that were confirmed when they were recorded."""

    def __init__(self, world: World, player: int | None, save: bytes) -> None:
        check_can_go_online(world)
        super().__init__(WorldSimulation(world), None, None)
        self._inputs: Inputs = ()
        self._simulation.begin(player, save)

    @property
    def status(self) -> Literal["playing"]:
        return "playing"

    def run_tick(self, inputs: Inputs) -> None:
        self._inputs = inputs
        world = self._simulation.world
        world.advance(world.time.dt)

    def close(self) -> None:
        self._end(Outcome("The recording is over.", has_failed=False))

    def _run_steps(self, seconds: float) -> tuple[int, float]:
        self._simulation.step(self._inputs)
        self._simulation.confirm(self._simulation.tick, self._inputs)
        return 1, 1.0
