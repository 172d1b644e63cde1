import pytest

import stepframe as sf
from stepframe import testing

ON_A, ON_B, OUTSIDE = (50, 20), (50, 70), (500, 500)


class Menu:
    """Two buttons, with the names of the clicks that a fixed and a frame system got."""

    def __init__(self, *more):
        self.fixed, self.frame = [], []
        self.world = world = sf.Game(
            fixed=[lambda w: self.fixed.extend(e.name for e in w.events(sf.Clicked)), *more],
            frame=[lambda w: self.frame.extend(e.name for e in w.events(sf.Clicked))],
        ).start()
        self.a = world.spawn(sf.Hud(size=(100, 40)), sf.Button(), name="a")
        self.b = world.spawn(sf.Hud(offset=(0, 50), size=(100, 40)), sf.Button(), name="b")

    def do(self, *script):
        """A point moves the mouse, and a number is a frame of that many steps."""
        for each in script:
            if isinstance(each, tuple):
                self.world.input.move_mouse(0, 0, to=each)
            elif isinstance(each, str):
                getattr(self.world.input, each)("mouse_left")
            else:
                self.world.advance(each / 60)
        return self


def test_the_helper_clicks_a_button_by_name_in_one_step():
    menu = Menu()

    testing.click_button(menu.world, "b")

    assert menu.world.events(sf.Clicked) == [sf.Clicked(menu.b, "b")]
    assert (menu.fixed, menu.frame, menu.world.time.tick) == (["b"], ["b"], 1)


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize(
    ("script", "clicks"),
    [
        ((ON_A, "press", 1, 1), []),
        ((ON_A, "press", 1, "release", 1, 1), ["a"]),
        ((ON_A, "press", "release", 0.25, 3), ["a"]),
        ((ON_A, "press", 1, OUTSIDE, 1, ON_A, "release", 1), ["a"]),
        ((ON_A, "press", 1, "release", "press", 1, "release", 1), ["a", "a"]),
        ((ON_A, "press", 1, OUTSIDE, "release", 1, ON_A, 1), []),
        ((ON_A, "press", 1, ON_B, "release", 1), []),
        ((OUTSIDE, "press", 1, ON_A, "release", 1), []),
        (((100, 20), "press", "release", 1), []),
    ],
)
def test_a_click_is_a_press_and_a_release_on_one_button(script, clicks, paused):
    menu = Menu()
    menu.world.time.paused = paused

    menu.do(*script)

    assert (menu.fixed, menu.frame) == ([] if paused else clicks, clicks)


def test_steps_alone_find_a_click():
    menu = Menu().do(ON_A, "press")
    menu.world.step()
    menu.do("release").world.step()

    assert menu.fixed == ["a"]


def pause_on_click(world):
    world.time.paused |= bool(world.events(sf.Clicked))


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_click_that_pauses_the_game_is_not_found_again_by_the_frame(by_hand):
    menu = Menu(pause_on_click).do(ON_A, "press", "release")
    menu.world.step(int(by_hand))
    menu.do(1, 1)
    assert (menu.world.time.paused, menu.frame) == (True, ["a"])

    testing.click_button(menu.world, "a")

    assert (menu.frame, menu.world.time.tick) == (["a", "a"], 1)


def test_a_click_that_opens_a_pause_menu_does_not_click_what_appears_under_it():
    def open_menu(world):
        if world.events(sf.Clicked):
            world.spawn(sf.Hud(size=(100, 40)), sf.Button(), name="quit")

    menu = Menu(pause_on_click, open_menu).do(ON_A, "press", "release")
    menu.world.step()

    testing.click_button(menu.world, "b")

    assert menu.frame == ["a", "b"]


def test_a_click_while_paused_reaches_fixed_systems_once_they_run_again():
    menu = Menu()
    menu.world.time.paused = True
    testing.click_button(menu.world, "b")
    menu.world.time.paused = False

    assert (menu.do(2).fixed, menu.frame) == (["b"], ["b"])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda world, a: world.add(a, sf.Hidden()), "is hidden"),
        (lambda world, a: setattr(world.get(a, sf.Button), "enabled", False), "is not enabled"),
        (lambda world, a: world.spawn(sf.Hud(size=("100%", "100%")), sf.Panel()), "is covered"),
        (lambda world, a: setattr(world.get(a, sf.Hud), "offset", (-90, 0)), "outside the 1280"),
    ],
)
def test_a_button_out_of_reach_takes_no_click_and_the_helper_says_why(spoil, words):
    menu = Menu()
    spoil(menu.world, menu.a)

    assert menu.do(ON_A, "press", "release", 1).frame == []
    with pytest.raises(sf.Error, match=rf"\('a'\) .*{words}"):
        testing.click_button(menu.world, menu.a)


def test_a_buttons_own_children_text_and_clear_panels_let_clicks_through():
    menu = Menu()
    whole = sf.Hud(size=("100%", "100%"))
    menu.world.spawn(whole, sf.Panel(), parent=menu.a)
    menu.world.spawn(whole, sf.Panel((1, 0, 0, 0)), sf.Text("over"))

    assert menu.do((50, 20), "press", "release", 1).fixed == ["a"]
