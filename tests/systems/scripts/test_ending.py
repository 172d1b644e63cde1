"""Calls and what they may do, how scripts end, and scripts in states."""

import copy
import functools
from dataclasses import dataclass

import pytest

import stepframe as sf
from support.scripted import Poked, note, notes, noting, slide, status, x_of


@dataclass
class Loot:
    owner: int
    items: list


def cancel(world, entity):
    world.get(entity, sf.Script).cancel()


def replace(world, entity):
    world.add(entity, sf.Script(sf.Together(sf.Wait(steps=2), sf.Wait(steps=3)), noting("new")))


def crash(world):
    raise ZeroDivisionError


def never(world):
    return False


def spawn_named(world, name):
    world.spawn(name=name)


def test_a_script_says_that_it_has_finished_and_may_take_its_entity_along(world):
    stays, goes = (world.spawn(sf.Script(sf.Wait(0.1), despawn=it)) for it in (False, True))
    empty = world.spawn(sf.Script())
    world.step(5)
    assert status(world, stays) == "running"
    assert world.events(sf.ScriptEnded) == [sf.ScriptEnded(empty, "finished")]

    world.step(9)

    assert world.events(sf.ScriptEnded) == [sf.ScriptEnded(it, "finished") for it in (stays, goes)]
    assert (status(world, stays), world.exists(goes)) == ("finished", False)


@pytest.mark.parametrize("after", [0, 3])
def test_a_cancelled_script_does_no_more(world, after):
    entity = world.spawn(sf.Transform(), sf.Script(slide(9, 9), noting("end"), despawn=True))
    world.step(after)

    cancel(world, entity)
    assert status(world, entity) == "cancelled"
    world.step(20)

    assert world.events(sf.ScriptEnded) == [sf.ScriptEnded(entity, "cancelled")]
    assert (x_of(world, entity), notes(world)) == (after, [])


def test_a_batch_is_cancelled_but_for_those_that_have_finished(world):
    for seconds in (0, 1):
        world.spawn(sf.Script(sf.Wait(seconds)))
    world.step()

    ((scripts,),) = world.columns(sf.Script)
    scripts.cancel()

    assert scripts.status.tolist() == ["finished", "cancelled"]


@pytest.mark.parametrize("is_own", [True, False])
@pytest.mark.parametrize(
    ("function", "more", "then"),
    [
        (cancel, (), []),
        (replace, (), [(5, "new")]),
        (sf.World.despawn, (), []),
        (sf.World.remove, (sf.Script,), []),
    ],
)
def test_no_more_of_a_script_runs_once_a_call_has_ended_it(world, function, more, then, is_own):
    other, victim = world.spawn(), world.spawn()
    call = sf.Call(function, victim, *more)
    branches = [sf.Wait(steps=2), [call] * is_own, noting("a")], [sf.Wait(steps=2), noting("b")]
    world.add(victim, sf.Script(sf.Together(*branches), noting("c")))
    world.add(other, sf.Script(sf.Wait(steps=2), [call] * (not is_own)))

    world.step(9)

    assert notes(world) == then


def hand_over(world, giver, taker):
    note(world, "handed")
    world.add(taker, world.remove(giver, sf.Script))


def test_a_script_goes_on_from_its_place_when_it_is_copied_or_moved(world):
    taker = world.spawn()
    steps = sf.Wait(steps=2), sf.Call(hand_over, sf.SELF, taker), noting(sf.SELF)
    world.spawn(sf.Script(steps))
    original = world.spawn(sf.Script(sf.Wait(steps=5), noting(sf.SELF)))
    world.step(3)
    twin = world.spawn(copy.copy(world.get(original, sf.Script)))

    world.step(5)

    assert notes(world) == [(2, "handed"), (3, taker), (5, original), (5, twin)]


def test_a_call_that_raises_ends_its_script_alone(world):
    broken = world.spawn(sf.Script(sf.Wait(steps=2), sf.Call(crash), noting("no")), name="trap")
    world.spawn(sf.Script(sf.Repeat(sf.Wait(steps=2), noting("yes"))))

    with pytest.raises(ZeroDivisionError) as caught:
        world.step(2)
    world.step(2)

    assert "entity 1 ('trap')" in caught.value.__notes__[0]
    assert (status(world, broken), notes(world)) == ("failed", [(2, "yes"), (4, "yes")])


def test_a_step_keeps_its_own_copy_of_an_event_and_emits_a_new_one_each_time(world):
    place = world.get(world.spawn(sf.Transform((1, 2, 3))), sf.Transform).position
    loot = Loot(sf.SELF, ["key", {"at": place}])
    entity = world.spawn(sf.Script(sf.Repeat(sf.Emit(loot))))
    loot.items.clear()
    world.get(1, sf.Transform).position.x = 9
    world.step()
    world.events(Loot)[0].items.clear()

    world.step()

    (event,) = world.events(Loot)
    assert (event.owner, event.items[0]) == (entity, "key")
    assert event.items[1]["at"].tolist() == [1, 2, 3]
    assert type(event.items[1]["at"]) is sf.Vec3


def test_steps_that_python_calls_equal_keep_their_own_arguments(world):
    values = [1, 1.0, True, 0.0, -0.0, (1,), (1.0,)]
    for value in values:
        world.spawn(sf.Script(noting(value)))

    world.step()

    assert [repr(what) for _, what in notes(world)] == list(map(repr, values))


def closure():
    door = 3

    def open_door(world):
        return door

    return open_door


def generator(world):
    yield


def looped():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sf.Call(lambda world: None), "a lambda.*Write a def"),
        (lambda: sf.WaitUntil(closure()), "a closure over door.*Write a def"),
        (lambda: sf.Call(functools.partial(note, what=1)), "Write a def"),
        (lambda: sf.Call([].append), "Write a def"),
        (lambda: sf.Call(note, lambda: 1), "a lambda"),
        (lambda: sf.Call(None), "without parentheses"),
        (lambda: sf.Call(note), "missing a required argument: 'what'"),
        (lambda: sf.Call(generator), "Drop its yield"),
        (lambda: sf.Call(note, iter([])), "cannot keep a copy"),
        (lambda: sf.Call(note, looped()), "holds itself"),
        (lambda: sf.Emit(Poked), r"Write Poked\(\)"),
        (lambda: sf.WaitFor(Poked, entiy=1), "Did you mean 'entity'"),
        (lambda: sf.WaitFor(never), "WaitUntil"),
        (lambda: sf.Wait(), "seconds or steps"),
        (lambda: sf.Script(never), r"sf\.Call"),
        (lambda: sf.Script(sf.Wait), r"Write Wait\(\.\.\.\)"),
        (lambda: sf.Repeat(3, sf.Wait(1)), "Repeat takes steps"),
        (lambda: sf.WalkTo(1, (1, 2)), r"\(x, y, z\)"),
        (lambda: sf.Call(note, wat=1), "does not take"),
        (sf.Step, "write a function that returns steps"),
        (lambda: type("Say", (sf.Step,), {}), "write a function that returns steps"),
        (lambda: type("Say", (sf.Call,), {}), "write a function that returns steps"),
        (lambda: functools.reduce(sf.Together, [sf.Wait(1)] * 40), "nested 32 deep"),
    ],
)
def test_a_bad_step_is_refused_as_it_is_made(make, message):
    with pytest.raises(sf.Error, match=message):
        make()


@pytest.mark.parametrize("after", [0, 2])
def test_a_skip_does_all_that_is_left_in_its_usual_order(world, after):
    entity = world.spawn(sf.Transform(), sf.Hud())
    scene = sf.Script(
        sf.Together(
            [sf.Wait(9), noting("late"), slide(7, 60)],
            [slide(3, 900), noting("last")],
            [sf.Wait(2), noting("early"), sf.WaitUntil(never), sf.WaitFor(Poked)],
        ),
        sf.Together(slide(8, 80, field="position.y"), sf.Wait(steps=20), race=True),
        sf.Repeat(sf.Wait(1), noting("counted"), times=2),
        sf.Repeat(sf.Tween(sf.SELF, sf.Hud, "opacity", 0.25, 5), noting("for ever")),
        noting("end"),
    )
    world.add(entity, scene)
    world.step(after)

    scene.skip()
    world.step()

    said = ["early", "late", "last", "counted", "counted", "for ever", "end"]
    assert notes(world) == [(after + 1, what) for what in said]
    assert world.get(entity, sf.Transform).position.tolist() == [7, 2, 0]
    assert (world.get(entity, sf.Hud).opacity, scene.status) == (0.25, "finished")


def test_a_skip_of_a_vast_script_is_spread_over_steps(world):
    script = sf.Script(sf.Repeat(sf.Wait(1), times=3000))
    world.spawn(script)
    script.skip()

    world.step()
    assert script.status == "running"
    world.step()
    assert script.status == "finished"


def test_only_a_frozen_states_own_scripts_and_those_that_never_freeze_run_in_it():
    def spawner(name, **options):
        script = sf.Script(slide(60, 60), **options)
        return lambda world: world.spawn(sf.Transform(), copy.copy(script), name=name)

    def setup(world):
        spawner("setup's")(world)
        spawner("never", freezes=False)(world)

    states = (
        sf.State("play", enter=spawner("play's")),
        sf.State("menu", enter=spawner("menu's"), frozen=True),
    )
    world = sf.Game(setup, states=states).start()
    world.step(2)
    world.push_state("menu")
    world.spawn(sf.Script(noting("new")))

    world.step(5)
    moved = {
        name: x_of(world, world.find(name)) for name in ("setup's", "play's", "never", "menu's")
    }
    world.pop_state()
    world.step()

    assert moved == {"setup's": 2, "play's": 2, "never": 7, "menu's": 5}
    assert (x_of(world, world.find("play's")), notes(world)) == (3, [(8, "new")])


def test_what_a_call_spawns_goes_with_the_state_that_owns_its_script():
    def spawner(name):
        return lambda world: world.spawn(sf.Script(sf.Call(spawn_named, name)))

    states = [sf.State(name, enter=spawner(name)) for name in ("level", "dialogue")]
    world = sf.Game(spawner("setup"), states=[*states, sf.State("end")]).start()
    world.push_state("dialogue")
    world.step()
    spawned = [world.find(name) for name in ("setup", "level", "dialogue")]

    world.pop_state()
    assert world.exists_many(spawned).tolist() == [True, True, False]
    world.set_state("end")
    assert world.exists_many(spawned).tolist() == [True, False, False]


def test_a_step_is_refused_as_a_component_since_it_would_never_run(world):
    entity, step = world.spawn(sf.Transform()), slide(1, 5)

    for attempt in (world.spawn, functools.partial(world.add, entity)):
        with pytest.raises(sf.Error, match=r"Write sf\.Script\(sf\.Tween"):
            attempt(step)

    assert (world.count(sf.Tween), world.count(sf.Transform)) == (0, 1)


def test_extras_that_python_calls_equal_reach_their_own_calls(world):
    for given in ({"a": 1}, {"a": True}):
        world.spawn(sf.Script(noting(sf.Node(extras=given).extras)))

    world.step()

    assert [repr(what) for _, what in notes(world)] == ["{'a': 1}", "{'a': True}"]
