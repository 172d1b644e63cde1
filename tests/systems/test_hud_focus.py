import numpy as np
import pytest

import stepframe as sf


class Grid:
    """Buttons a, b over c, d, with the names of the clicks that a frame system got."""

    def __init__(self, *fixed, focused="a"):
        self.clicks = []
        frame = [lambda world: self.clicks.extend(e.name for e in world.events(sf.Clicked))]
        self.world = sf.Game(fixed=fixed, frame=frame).start()
        for index, name in enumerate("abcd"):
            place = sf.Hud(offset=(index % 2 * 32, index // 2 * 32), size=(30, 30))
            self.world.spawn(place, sf.Button(radius=0, focused=name == focused), name=name)

    def tap(self, *keys):
        for key in keys:
            self.world.input.press(key)
            self.world.input.release(key)
            self.world.advance(1 / 60)
        return "".join(self.clicks)


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize(
    ("keys", "clicked"),
    [
        ("enter", "a"),
        ("right enter down numpad_enter", "bd"),
        ("pad_down pad_a pad_right pad_up pad_a", "cb"),
        ("up left enter down down enter", "ac"),
    ],
)
def test_keys_move_the_focus_and_click(keys, clicked, paused):
    grid = Grid()
    grid.world.time.paused = paused

    assert grid.tap(*keys.split()) == clicked
    stayed = grid.world.get(grid.world.find("a"), sf.Button).focused
    assert stayed == (paused or clicked == "a"), "Only steps write it."


def test_a_held_stick_moves_it_once_and_the_mouse_takes_it():
    grid = Grid()
    grid.world.input.move_stick("left", 0, -1)
    grid.world.step(5)
    assert [button.focused for _, button in grid.world.query(sf.Button)] == [0, 0, 1, 0]

    grid.world.input.move_mouse(40, 10)

    assert grid.tap("enter") == "b"


def test_with_no_focus_keys_do_nothing():
    assert Grid(focused=None).tap("down", "enter") == ""


def test_hidden_disabled_and_covered_buttons_are_passed_over():
    grid = Grid()
    world = grid.world
    world.add(world.find("b"), sf.Hidden())
    world.get(world.find("c"), sf.Button).enabled = False
    assert grid.tap("right", "enter") == "d"

    world.spawn(sf.Hud(size=(99, 99)), sf.Panel())
    assert grid.tap("enter") == "d"

    world.spawn(sf.Button(focused=True), name="e")
    assert grid.tap("right", "enter") == "de"


def test_a_click_that_pauses_the_clock_is_not_repeated_by_its_frame():
    grid = Grid(lambda world: setattr(world.time, "paused", True))

    assert grid.tap("enter") == "a"
    assert grid.tap("enter") == "aa"


@pytest.mark.parametrize("paused", [False, True])
def test_the_focused_button_has_a_white_edge(renderer, paused):
    grid = Grid()
    grid.world.spawn(sf.Transform(), sf.Camera())
    grid.world.time.paused = paused
    renderer.draw(grid.world)

    grid.tap("right")
    renderer.draw(grid.world)

    tops = renderer.read()[[0, 0, 32, 32], [15, 47, 15, 47]]
    assert np.all(tops == 255, axis=1).tolist() == [False, True, False, False]


def test_the_key_that_pauses_and_gives_the_focus_does_not_click_too():
    def pause(world):
        world.get(world.find("a"), sf.Button).focused = world.time.paused = True

    grid = Grid(pause, focused=None)

    assert grid.tap("enter") == ""
    assert grid.tap("enter") == "a"
