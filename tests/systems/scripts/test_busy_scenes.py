"""Scripts that make, replace, copy, skip and end each other, in a game whose states come and go."""

import copy
import io
from dataclasses import dataclass

import pytest

import stepframe as sf
from support.scripted import Poked


@dataclass
class Health:
    points: float = 1


class Purse(sf.ColumnComponent):
    gold: sf.Int = 0


@dataclass(frozen=True)
class Wind:
    force: float = 0


def one_of(world, options):
    return options[world.rng.integers(len(options))]


def anyone(world):
    return one_of(world, sorted(entity for entity, _ in world.query(sf.Transform)) or [1])


def toss(world):
    return world.rng.random() < 0.4


def some_step(world, depth):
    target = sf.SELF if toss(world) else anyone(world)
    seconds, amount = world.rng.integers(6) / 60, world.rng.random()
    if depth and toss(world):
        steps = [some_step(world, depth - 1) for _ in range(3)]
        together = sf.Together(steps[:2], steps[2], race=toss(world))
        return one_of(world, [together, sf.Repeat(steps, times=2), sf.Repeat(steps)])
    steps = (
        sf.Tween(target, sf.Transform, "position", (amount, 1, 2), seconds),
        sf.Tween(target, sf.Transform, "position.x", amount, seconds, "back_out", relative=True),
        sf.Tween(target, sf.Transform, "rotation", sf.Quat.from_euler(y=amount), seconds),
        sf.Tween(target, Health, "points", amount, seconds),
        sf.Tween(target, Purse, "gold", int(amount * 100), seconds),
        sf.Tween(None, Wind, "force", amount, seconds),
        sf.Emit(Poked(target)),
        sf.Together(sf.WaitFor(Poked, entity=target), sf.Wait(0.1), race=True),
        sf.WaitUntil(toss),
        *[sf.Call(meddle, target)] * 3,
    )
    return one_of(world, steps)


def some_script(world):
    steps = [some_step(world, 1) for _ in range(3)]
    return sf.Script(steps, despawn=toss(world), freezes=not toss(world))


def spawn(world, script=None):
    if world.count(sf.Transform) < 20:
        world.spawn_many(2, sf.Transform(), Health(), Purse(), script or some_script(world))


def meddle(world, entity):
    if not world.has(entity, sf.Script):
        spawn(world)
        return
    script = world.get(entity, sf.Script)
    acts = (
        script.cancel,
        script.skip,
        lambda: spawn(world, copy.copy(script)),
        lambda: world.add(entity, some_script(world)),
        lambda: world.remove(entity, sf.Script),
        lambda: world.despawn(entity),
    )
    one_of(world, acts)()


def setup(world):
    world.set_resource(Wind())
    for _ in range(5):
        spawn(world)


def play(world):
    meddle(world, anyone(world))
    if world.time.tick % 12 == 5:
        world.push_state("menu")


def leave_menu(world):
    if world.time.tick % 12 == 8:
        world.pop_state()


GAME = sf.Game(
    setup,
    states=[
        sf.State("play", enter=spawn, fixed=[play]),
        sf.State("menu", enter=spawn, fixed=[leave_menu], frozen=True),
    ],
    types=[Health, Purse, Wind, Poked, toss, meddle],
)


@pytest.mark.parametrize("seed", range(2))
def test_a_world_with_another_past_goes_on_alike_from_any_step(seed):
    world, other = GAME.start(seed=seed), GAME.start(seed=99)
    moments, checksums = [], []
    for _ in range(24):
        file = io.BytesIO()
        world.save(file)
        moments.append((world.snapshot(), file.getvalue()))
        world.step()
        checksums.append(world.checksum())

    for tick in reversed(range(22)):
        snapshot, data = moments[tick]
        world.restore(snapshot)
        other.load(io.BytesIO(data))
        for each in (world, other):
            each.step(3)
            assert each.checksum() == checksums[tick + 2], tick
