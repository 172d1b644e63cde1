"""A player of arena. It looks at the world, but acts through input alone, and remembers nothing."""

import math

import stepframe as sf
from stepframe import testing
from stepframe.demos.arena import game, rules


def hold(world, key, down):
    (world.input.press if down else world.input.release)(key)


def play(world):
    """Feed the next step's input: start from the menu, and then fight with a gamepad."""
    hold(world, "enter", world.state == "menu" and world.time.tick == 2)
    if world.state != "playing":
        return
    here = rules.position_of(world, world.find("hero"))
    slimes = [
        (pose.position - here, rules.RADII[slime.rank])
        for _, pose, slime in world.query(sf.Transform, rules.Slime)
    ]
    gaps = [(math.hypot(to.x, to.z) - radius, float(to.x), float(to.z)) for to, radius in slimes]
    gap, x, z = min(gaps, default=(math.inf, 0, 0))
    # It never turns the camera, so the stick's up is -Z. Up close, it only turns to face its foe.
    push = (1 if gap > 2.2 else 0.17) / max(math.hypot(x, z), 1e-6)
    world.input.move_stick("left", min(max(x * push, -1), 1), min(max(-z * push, -1), 1))
    hold(world, "pad_x", gap < 2.6)


def run(world, steps):
    for _ in range(steps):
        play(world)
        world.step()
    return world


def run_until(world, condition, limit=12_000):
    testing.step_until(world, lambda world: condition(world) or play(world), limit=limit)
    return world


def is_over(world):
    return world.state in ("won", "lost")


def mid_fight(wave=2):
    """A world with slimes, pickups, sparks and a slash all under way."""

    def is_busy(world):
        return (
            world.state == "playing"
            and world.resource(rules.Round).wave == wave
            and world.count(rules.Slime) >= 5
            and world.count(rules.Pickup)
            and world.count(sf.Emitter) > 8
            and world.get(world.find("trail"), sf.Emitter).count
        )

    return run_until(game.start(), is_busy)
