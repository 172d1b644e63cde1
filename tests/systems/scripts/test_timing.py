"""When each step of a script runs."""

import random

import pytest

import stepframe as sf
from support.scripted import Poked, note, notes, noting, slide, status, x_of


def has_come(world, tick):
    return world.time.tick >= tick


@pytest.mark.parametrize("hz", [30, 60, 144])
@pytest.mark.parametrize("seconds", [0, 1e-9, 0.025, 0.1, 0.3, 0.7, 1])
def test_a_wait_ends_in_the_step_in_which_a_timer_fires(hz, seconds):
    def hear(world):
        for event in (*world.events(sf.TimerFired), *world.events(sf.ScriptEnded)):
            note(world, type(event))
        if world.time.tick == 3:
            world.spawn(sf.Timer(seconds), sf.Script(sf.Wait(seconds)))

    world = sf.Game(fixed=[hear], hz=hz).start()
    world.step(hz + 5)

    (fired, first), (ended, second) = notes(world)
    assert (first, second, ended) == (sf.TimerFired, sf.ScriptEnded, fired)


def test_instant_steps_cost_no_time_and_a_repeat_does_not_drift(world):
    world.spawn(sf.Script(noting("a"), sf.Repeat(sf.Wait(0.1), noting("b"), sf.Emit(Poked()))))

    world.step(600)

    assert notes(world) == [(1, "a"), *((tick, "b") for tick in range(6, 601, 6))]


def test_a_repeat_for_ever_of_instant_steps_runs_one_round_a_step(world):
    world.spawn(sf.Script(sf.Repeat(sf.Together(noting("a"), sf.Repeat(times=3)))))
    world.spawn(sf.Script(sf.Repeat()))

    world.step(3)

    assert notes(world) == [(1, "a"), (2, "a"), (3, "a")]


@pytest.mark.parametrize(
    "make",
    [
        lambda: sf.Repeat(noting("a"), times=10**6),
        lambda: sf.Repeat(times=10**9),
        lambda: sf.Repeat(sf.Repeat(noting("a"), times=1000), times=1000),
        lambda: sf.Repeat(sf.Together(sf.Wait(1), [], race=True), times=10**6),
    ],
)
def test_a_script_that_would_hang_a_step_is_refused(make):
    with pytest.raises(sf.Error, match="no time passing"):
        make()


def test_one_event_gets_a_script_past_one_wait(world):
    world.spawn(sf.Script(sf.WaitFor(Poked), noting("a"), sf.WaitFor(Poked), noting("b")))
    world.step(4)

    for _ in range(2):
        world.emit(Poked())
        world.step(3)

    assert notes(world) == [(5, "a"), (8, "b")]


def test_each_script_hears_only_the_event_with_its_own_fields(world):
    steps = sf.WaitFor(Poked, entity=sf.SELF, how="hard"), noting(sf.SELF)
    first, second, third = world.spawn_many(3, sf.Script(steps)).tolist()
    gone = world.spawn()
    world.spawn(sf.Script(sf.WaitFor(Poked, entity=gone), noting("gone")))
    world.despawn(gone)

    for event in (Poked(first), Poked(third, "hard"), Poked(second, "hard"), Poked(gone)):
        world.emit(event)
    world.step(2)

    assert notes(world) == [(1, second), (1, third), (1, "gone")]


def test_a_wait_compares_no_event_that_is_for_another_script(world):
    compared = set()

    class Key(int):
        __hash__ = int.__hash__

        def __eq__(self, other):
            compared.add((int(self), other))
            return int(self) == other

    entities = world.spawn_many(50, sf.Script(sf.WaitFor(Poked, how=sf.SELF), noting(sf.SELF)))
    for entity in entities[::2].tolist():
        world.emit(Poked(how=Key(entity)))
    world.step()

    assert [what for _, what in notes(world)] == entities[::2].tolist()
    assert compared == {(what, what) for _, what in notes(world)}


@pytest.mark.parametrize("wanted", [(1, 2, 3), [1, 2, 3], sf.Vec3(1, 2, 3)])
def test_a_wait_matches_a_field_that_is_an_array(world, wanted):
    world.spawn(sf.Script(sf.WaitFor(Poked, how=wanted), noting("heard")))

    for z in (4, 3):
        world.emit(Poked(how=sf.Vec3(1, 2, z)))
        world.step()

    assert notes(world) == [(2, "heard")]


def random_steps(chance, depth):
    """Plain data, from which `made` gives steps and `slowly` gives what they should do."""
    steps = []
    for _ in range(chance.randrange(4)):
        kinds = ["note", "note", "wait", "tween", "until"] + ["together", "repeat"] * depth
        kind = chance.choice(kinds)
        if kind == "together":
            branches = [random_steps(chance, depth - 1) for _ in range(chance.randrange(4))]
            steps.append((kind, branches, chance.random() < 0.4))
        elif kind == "repeat":
            times, body = chance.choice([None, 0, 1, 2, 3]), random_steps(chance, depth - 1)
            steps.append((kind, body if times is not None else [("wait", 2, 0), *body], times))
        else:
            steps.append((kind, chance.randrange(1, {"note": 999, "until": 20}.get(kind, 5)), 0))
    return steps


def made(steps):
    makers = {
        "note": lambda what, _: noting((sf.SELF, what)),
        "wait": lambda count, _: sf.Wait(steps=count),
        "tween": lambda count, _: slide(count, count),
        "until": lambda tick, _: sf.WaitUntil(has_come, tick),
        "together": lambda branches, race: sf.Together(*map(made, branches), race=race),
        "repeat": lambda body, times: sf.Repeat(made(body), times=times),
    }
    return [makers[kind](first, second) for kind, first, second in steps]


def slowly(steps, clock, said):
    """A generator that yields once for each step that it lets go by."""
    for kind, first, second in steps:
        if kind == "note":
            said.append((max(clock[0], 1), first))
        elif kind == "until":
            yield
            while clock[0] < first:
                yield
        elif kind == "together":
            yield from side_by_side([slowly(each, clock, said) for each in first], second)
        elif kind == "repeat":
            for _ in range(1000 if second is None else second):
                yield from slowly(first, clock, said)
        else:
            yield from range(first)


def side_by_side(branches, is_race):
    while True:
        for branch in list(branches):
            if next(branch, "over") == "over":
                branches.remove(branch)
                if is_race:
                    return
        if not branches:
            return
        yield


def test_random_scripts_do_what_generators_do_in_the_same_steps(world):
    chance = random.Random(1)
    plans = [[*random_steps(chance, 3), ("note", 0, 0)] for _ in range(400)]
    entities = [world.spawn(sf.Transform(), sf.Script(made(plan))) for plan in plans]

    world.step(40)

    found = {entity: [] for entity in entities}
    for tick, (entity, what) in notes(world):
        found[entity].append((tick, what))
    for entity, plan in zip(entities, plans, strict=True):
        clock, said = [0], []
        running = slowly(plan, clock, said)
        for clock[0] in range(41):
            next(running, None)
        assert found[entity] == said, plan
        assert (status(world, entity) == "finished") == (0 in [what for _, what in said])
    assert len(notes(world)) > 1000


def test_a_race_stops_the_tween_that_loses_where_it_is(world):
    entity = world.spawn(
        sf.Transform(), sf.Script(sf.Together(slide(10, 10), sf.Wait(steps=4), race=True))
    )

    world.step(9)

    assert (x_of(world, entity), status(world, entity)) == (4, "finished")
