"""A player of the dungeon. It looks at the world, acts through a gamepad, and keeps no state."""

import numpy as np

import stepframe as sf
from stepframe import testing
from stepframe.demos.dungeon import art, bag, cast, combat, game, hud
from stepframe.demos.dungeon.parts import HAND, Ambush, Exit, Fighter, Foe, Hermit, Item, Lock


def tap(world, key):
    world.input.press(key)
    world.input.release(key)


def play(world):
    """Feed the next step's input."""
    world.input.move_stick("left", 0, 0)
    world.input.release("pad_left_bumper")
    if world.state == "playing":
        explore(world)
    elif world.state == "bag":
        take_the_runeblade(world)
    elif world.state in ("menu", "talking") and world.time.tick % 4 == 0:
        tap(world, "pad_a")  # The first button starts a game, and leads to the runeblade.


def take_the_runeblade(world):
    """Lifts the sword from the hand, and puts it down on the runeblade, in the next slot."""
    keys = ("pad_a", "pad_right", "pad_a", "pad_back")
    phase = world.time.tick % 8
    if 1 <= phase <= len(keys):
        tap(world, keys[phase - 1])


def explore(world):
    items = bag.items_of(world)
    if world.get(world.find("hero"), Fighter).health <= 50:
        tap(world, "pad_right_bumper")
    if "runeblade" in items[HAND + 1 :]:
        if world.time.tick % 8 == 0:
            tap(world, "pad_back")
        return
    if is_threatened(world):
        world.input.press("pad_left_bumper")
        return
    if foe := cast.nearest(world, Foe, 2.1):
        tap(world, "pad_x")
        if not cast.nearest(world, Foe, 1.5):
            walk_towards(world, foe)
        return
    goal = choose_goal(world, items)
    if goal is not None and goal == hud.usable(world):
        tap(world, "pad_y")
    elif goal is not None:
        walk_towards(world, goal)


def is_threatened(world):
    """The nearest foe's sword is about to fall."""
    foe = cast.nearest(world, Foe, 3)
    if not foe or not combat.is_swinging(world, foe):
        return False
    return 0.45 < world.get(foe, sf.Animator).playhead(art.SWORD_LAYER) < 0.6


def choose_goal(world, items):
    def all_of(kind):
        return [entity for entity, _ in world.query(kind)]

    if "runeblade" not in items and all_of(Hermit):
        return all_of(Hermit)[0]
    if not world.count(Lock) and not world.count(Ambush) and world.count(Foe):
        return cast.nearest(world, Foe, 100)
    loot = [entity for entity, item in world.query(Item) if item.kind != "potion"]
    return next(iter(loot + all_of(Lock) + all_of(Ambush) + all_of(Exit)), None)


def walk_towards(world, goal):
    """It never turns the camera, so the stick's up is -Z."""
    here, there = world.world_position(world.find("hero")), world.world_position(goal)
    if world.has(goal, Lock):
        there.z += 1.5
    corners = world.resource(sf.NavMesh).path(here, there, world)
    if corners is not None:
        ways = [way for way in (corners[1:] - here)[:, ::2] if np.abs(way).max() > 0.1]
        if ways:
            x, z = ways[0] / np.abs(ways[0]).max()
            world.input.move_stick("left", x, -z)


def run(world, steps):
    for _ in range(steps):
        play(world)
        world.step()
    return world


def run_until(world, condition, limit=3000):
    testing.step_until(world, lambda world: condition(world) or play(world), limit=limit)
    return world


def is_in(state):
    return lambda world: world.state == state


def is_fighting_the_king(world):
    """His four guards are out of their cells, and the first of them has been hit."""
    if world.state != "playing" or world.count(Ambush) or world.count(Exit):
        return False
    return any(each.health < each.full_health for _, each, _ in world.query(Fighter, Foe))


def mid_fight():
    return run_until(game.start(), is_fighting_the_king, limit=6000)
