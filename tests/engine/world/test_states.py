import pytest

import stepframe as sf
from support.kinds import Note, Tag, position


def logging_game(log, **more):
    def says(words):
        return lambda world: log.append(words)

    def state(name, **options):
        def enter(world):
            log.append(f"enter {name}")
            world.spawn(Note(name))

        return sf.State(name, enter=enter, exit=says(f"exit {name}"), fixed=[says(name)], **options)

    return sf.Game(states=[state("menu"), state("play"), state("pause", frozen=True)], **more)


def owned(world):
    return [note.value for _, note in world.query(Note)]


def test_a_game_begins_in_its_first_state_and_runs_only_its_systems():
    log = []
    world = logging_game(log, fixed=[lambda _: log.append("always")]).start()

    world.step()

    assert (world.state, log) == ("menu", ["enter menu", "always", "menu"])


def test_a_change_comes_at_the_end_of_the_step_and_takes_the_states_entities():
    log = []
    world = logging_game(log, fixed=[lambda w: w.time.tick == 1 and w.set_state("play")]).start()
    world.spawn(Note("nobody's"))

    world.step(2)

    assert log == ["enter menu", "menu", "exit menu", "enter play", "play"]
    assert owned(world) == ["nobody's", "play"]


def test_a_pushed_state_leaves_the_one_below_waiting_and_a_restart_leaves_both():
    log = []
    world = logging_game(log).start()
    world.push_state("pause")
    world.step()
    assert owned(world) == ["menu", "pause"]
    world.pop_state()
    world.step()
    assert (owned(world), log) == (
        ["menu"],
        ["enter menu", "enter pause", "pause", "exit pause", "menu"],
    )

    log.clear()
    world.push_state("pause")
    world.set_state("menu")
    assert log == ["enter pause", "exit pause", "exit menu", "enter menu"]


def test_a_state_owns_what_its_systems_spawn_unless_it_is_disowned():
    def make(world):
        world.disown(world.spawn(Note("kept")))
        world.spawn_many(2, Tag())

    world = sf.Game(states=[sf.State("a", fixed=[make]), sf.State("b")]).start()
    world.step()

    world.set_state("b")

    assert (owned(world), world.count()) == (["kept"], 1)


def test_a_frozen_state_holds_animation_and_timers():
    world = logging_game([], hz=10).start()
    clip = sf.Clip("go", [sf.Channel(None, "position", [0, 1], [(0, 0, 0), (10, 0, 0)])])
    entity = world.spawn(sf.Transform(), sf.Animator([clip]), sf.Timer(steps=3, despawn=True))
    world.get(entity, sf.Animator).play(0)
    world.step(2)

    world.push_state("pause")
    world.step(5)
    assert position(world, entity).x == pytest.approx(2)

    world.pop_state()
    world.step()
    assert not world.exists(entity)


def test_a_system_that_was_switched_off_misses_events():
    read = []
    reader = sf.State("reading", fixed=[lambda w: read.extend(n.value for n in w.events(Note))])
    world = sf.Game(
        fixed=[lambda w: w.emit(Note(w.time.tick))], states=[sf.State("a"), reader]
    ).start()

    world.step(3)
    world.set_state("reading")
    world.step(2)

    assert read == [4, 5]


def test_bad_changes_are_refused():
    world = logging_game([]).start()

    with pytest.raises(KeyError, match="Did you mean 'play'"):
        world.set_state("plya")
    with pytest.raises(sf.Error, match="no state under 'menu'"):
        world.pop_state()
    world.push_state("play")
    with pytest.raises(sf.Error, match="Use pop_state"):
        world.push_state("menu")
    with pytest.raises(sf.Error, match="two named 'a'"):
        sf.Game(states=[sf.State("a"), sf.State("a")])
    with pytest.raises(sf.Error, match="go on switching"):
        sf.Game(states=[sf.State("a", enter=lambda world: world.set_state("a"))]).start()


def test_a_disowned_entity_keeps_its_descendants():
    def build(world):
        root = world.spawn(Note("root"))
        world.spawn(Note("tip"), parent=world.spawn(Note("limb"), parent=root))
        world.spawn(Note("other"))
        world.disown(root)

    world = sf.Game(states=[sf.State("a", enter=build), sf.State("b")]).start()
    world.set_state("b")

    assert owned(world) == ["root", "limb", "tip"]


@pytest.mark.parametrize("from_a_frame", [False, True])
def test_what_enter_asks_for_comes_once_the_change_is_complete(from_a_frame):
    kept = []

    def checkpoint(world):
        kept.append(world.snapshot())
        world.spawn(Note("level"))

    def go(world, name):
        if from_a_frame:
            world.emit(Note(name))
            world.advance(0)
        else:
            world.set_state(name)

    retry = sf.State("retry", enter=lambda world: world.restore(kept[0]))
    world = sf.Game(
        frame=[lambda world: [world.set_state(each.value) for each in world.events(Note)]],
        states=[sf.State("menu"), sf.State("play", enter=checkpoint), retry],
    ).start()

    go(world, "play")
    go(world, "retry")

    assert (world.state, owned(world)) == ("play", ["level"])


@pytest.mark.parametrize("stage", ["fixed", "frame"])
def test_a_system_that_raises_leaves_no_request_for_a_later_step(stage):
    def fail_once(world):
        if world.time.tick == 1:
            world.set_state("play")
            world.restore(start)
            raise ZeroDivisionError

    world = logging_game([], **{stage: [fail_once]}).start()
    start = world.snapshot()
    with pytest.raises(ZeroDivisionError):
        world.advance(1 / 60)

    world.step()

    assert (world.state, world.time.tick) == ("menu", 2)


def test_popping_a_state_by_name_leaves_those_above_it_too():
    log = []
    world = logging_game(log).start()
    world.push_state("play")
    world.push_state("pause")
    log.clear()

    world.pop_state("play")

    assert (world.state, log, owned(world)) == ("menu", ["exit pause", "exit play"], ["menu"])


@pytest.mark.parametrize(
    ("name", "said"),
    [("menu", "has not been pushed"), ("play", "Those that have: 'pause'"), ("paus", "'pause'")],
)
def test_only_a_state_that_was_pushed_can_be_popped_by_name(name, said):
    world = logging_game([]).start()
    world.push_state("pause")

    with pytest.raises(sf.Error, match=said):
        world.pop_state(name)

    assert owned(world) == ["menu", "pause"]
