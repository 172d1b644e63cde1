"""The built-in system that counts every `Timer` on, before the game's fixed systems."""

from stepframe.components.timer import Timer, TimerFired
from stepframe.engine.kernels.timers import count_timers
from stepframe.engine.world.world import World


def run_timers(world: World) -> None:
    fired: list[tuple[int, bool]] = []
    dt = world.time.dt
    for (timer,) in world.columns(Timer):
        fires = timer.fired
        if count_timers(timer.seconds, timer.steps, timer.repeat, timer.counted, fires, dt):
            entities = timer.entities[fires].tolist()
            fired += zip(entities, timer.despawn[fires].tolist(), strict=True)
    for entity, despawn in sorted(fired):
        world.emit(TimerFired(entity))
        if despawn:
            world.despawn(entity)
