"""Modal states, and fades between states."""

import io

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.world.states import states_of
from support.hud import Screen, form
from support.scenes import drawn


def dialog(world):
    box = world.spawn(sf.Hud(offset=(400, 20), stack="row"), name="dialog")
    for name in ("yes", "no"):
        world.spawn(sf.Hud(size=(60, 30)), sf.Button(focused=name == "yes"), parent=box, name=name)


def with_dialog(enter=dialog, setup=None, **options):
    states = [sf.State("menu", enter=form), sf.State("dialog", enter=enter, **options)]
    screen = Screen(setup, states=states)
    screen.run()
    screen.world.push_state("dialog")
    return screen


@pytest.mark.parametrize("paused", [False, True])
def test_a_modal_state_keeps_keys_and_the_mouse_and_then_gives_the_focus_back(paused):
    screen = with_dialog(modal=True)
    screen.world.time.paused = paused
    testing.press_keys(
        screen.world, "left", "left", "down", "enter", "tab", "enter", "tab", "enter"
    )
    screen.click("mute")
    screen.click("volume", 0.1)
    with pytest.raises(sf.Error, match="does not belong to the modal state"):
        testing.click_button(screen.world, "ok")

    screen.world.pop_state()
    testing.press_keys(screen.world, "right")

    assert screen.frame == [("yes", "click"), ("no", "click"), ("yes", "click"), ("volume", 0.55)]


def test_a_state_that_is_not_modal_lets_the_mouse_through():
    screen = with_dialog()

    screen.click("mute")

    assert screen.fixed == [("mute", True)]


def test_a_modal_state_without_a_focus_takes_one_at_the_first_arrow():
    screen = with_dialog(lambda w: w.spawn(sf.Hud("center"), sf.Button(), name="only"), modal=True)

    testing.press_keys(screen.world, "enter", "right", "enter")

    assert screen.fixed == [("only", "click")]


def test_what_is_put_into_a_modal_dialog_later_is_its_own_until_it_is_disowned():
    screen = with_dialog(modal=True)
    world = screen.world
    world.spawn(sf.Hud(size=(60, 30)), sf.Button(), parent=world.find("dialog"), name="late")
    world.spawn(sf.Hud(size=("100%", "100%"), order=9), sf.Panel())
    screen.click("late")
    world.disown(world.find("dialog"))
    screen.click("late")

    assert screen.fixed == [("late", "click")]


def test_a_state_can_hide_the_states_below_but_not_the_games_own_hud(renderer):
    def square(color, x):
        return lambda world: world.spawn(sf.Hud(offset=(x, 0), size=(9, 9)), sf.Panel(color))

    above = sf.State("above", enter=square("blue", 20), hides_below=True)
    states = [sf.State("below", enter=square("lime", 10)), above]
    world, seen = sf.Game(square("red", 0), states=states).start(), []
    for change in (lambda: None, lambda: world.push_state("above"), world.pop_state):
        change()
        seen.append(drawn(renderer, world)[4, [4, 14, 24], :3].any(axis=1).tolist())

    assert seen == [[True, True, False], [True, False, True], [True, True, False]]


def two_states():
    def white(world):
        world.spawn(sf.Hud(size=("100%", "100%")), sf.Button("white", radius=0), name="all")

    screen = Screen(white, states=[sf.State("a"), sf.State("b")])
    screen.input.move_mouse(-9, -9)
    return screen


def test_a_fade_changes_the_state_when_the_picture_is_wholly_covered(renderer):
    world, seen = two_states().world, []
    sf.fade_to(world, "b", 8 / 60)
    for _ in range(10):
        world.step()
        seen.append((world.state, int(drawn(renderer, world)[9, 9, 0])))

    states, greys = zip(*seen, strict=True)
    assert "".join(states) == "aaabbbbbbb"
    assert greys == pytest.approx([191, 128, 64, 0, 64, 128, 191, 255, 255, 255], abs=35)
    assert (greys[3], greys[-1]) == (0, 255)


def test_a_fade_takes_no_click_on_its_way_out_and_can_be_asked_for_in_every_step():
    screen = two_states()
    for _ in range(6):
        sf.fade_to(screen.world, "b", 0.2, push=True)
        screen.click("all")
    assert (screen.world.state, screen.fixed) == ("b", [])

    screen.click("all")
    sf.fade_to(screen.world, None, 0.2)
    screen.run(2)

    assert (screen.world.state, screen.fixed) == ("a", [("all", "click")])


@pytest.mark.parametrize("push", [False, True])
def test_a_system_that_asks_for_a_fade_in_every_step_enters_the_state_once(push):
    entered = []
    leaving = sf.State("a", fixed=[lambda world: sf.fade_to(world, "b", 0.2, push=push)])
    arriving = sf.State("b", enter=lambda world: entered.append(world.time.tick))

    sf.Game(states=[leaving, arriving]).start().step(30)

    assert entered == [7]


@pytest.mark.parametrize(
    ("fade", "push", "ask", "stack"),
    [
        ("d", False, lambda world: world.push_state("c"), "d"),
        ("d", False, sf.World.pop_state, "d"),
        (None, False, sf.World.pop_state, "a"),
        ("d", True, sf.World.pop_state, "ad"),
        ("d", True, lambda world: (world.push_state("d"), world.push_state("c")), "abdc"),
    ],
)
@pytest.mark.parametrize("tick", [2, 3])
def test_a_change_in_the_step_of_a_fades_own_is_as_one_a_step_before(fade, push, ask, stack, tick):
    def change(world):
        if world.time.tick == tick:
            ask(world)

    world = sf.Game(states=[sf.State(name, late=[change]) for name in "abcd"]).start()
    world.push_state("b")
    sf.fade_to(world, fade, 6 / 60, push=push)
    world.step(3)

    assert "".join(states_of(world).stack) == stack


def test_a_fade_goes_on_after_a_load_and_leaves_nothing_behind():
    screen, file, plain = two_states(), io.BytesIO(), two_states().world
    sf.fade_to(screen.world, "b")
    screen.world.step(10)
    screen.world.save(file)

    loaded = screen.game.load(io.BytesIO(file.getvalue()))
    loaded.step(50)
    plain.set_state("b")
    plain.step(60)

    assert loaded.checksum() == plain.checksum()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(("c",), "no state 'c'"), ((None,), "no state under 'a'"), (("b", -1), "seconds")],
)
def test_a_fade_that_cannot_end_is_refused_at_once(arguments, words):
    with pytest.raises(sf.Error, match=words):
        sf.fade_to(two_states().world, *arguments)
