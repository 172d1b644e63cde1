"""Editing and stepping back in the overlay, by the calls that the window makes."""

import gc
import tracemalloc
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.replay import history
from stepframe.engine.replay.player import Player, Recording
from stepframe.engine.replay.recorder import Recorder
from stepframe.overlay import Overlay
from stepframe.overlay.view import RED, cell_rects
from stepframe.systems.render.renderer import RenderStats
from support.scenes import flat, front_camera

SIZE = 1000, 600


@dataclass
class Engine:
    speed: float = 6
    gears: int = 3
    is_on: bool = True
    load: list = field(default_factory=lambda: [1.0, 2.0])

    def __post_init__(self):
        if self.speed < 0:
            raise ValueError("speed must not be negative")


@dataclass(frozen=True)
class Frozen:
    size: float = 1.0


class Spot(NamedTuple):
    x: int


class Plain:
    def __init__(self):
        self.cells = np.zeros(2, np.uint8)


class Fuel(sf.ColumnComponent):
    litres: sf.Float = 5
    cans: sf.Int = 1


def setup(world):
    world.spawn(sf.Transform(), flat("red"), Engine(), name="car")
    front_camera(world)
    world.input.window_size = SIZE


def drive(world):
    car = world.find("car")
    world.get(car, sf.Transform).position.x += world.get(car, Engine).speed / 64
    world.get(car, sf.Transform).position.y += world.input.held("w")
    world.rng.random()


GAME = sf.Game(setup, fixed=[drive])


class Host:
    def __init__(self, world, size=SIZE):
        self.world, self.overlay = world, Overlay(world)
        self.renderer = SimpleNamespace(size=size, stats=RenderStats())

    def keys(self, *keys):
        """A frame for each. "a+b" holds both."""
        for chord in keys:
            for key in chord.split("+") if chord else ():
                if not self.overlay.take_key(key):
                    self.world.input.press(key)
            self.world.advance(1 / 60)
            self.overlay.update(self.renderer)
            for key in chord.split("+") if chord else ():
                self.world.input.release(key)

    def point_at(self, label, part=0):
        rect, row = next(each for each in self.overlay._view.rows if each[1].label.strip() == label)
        self.world.input.move_mouse(0, 0, to=cell_rects(rect, len(row.cells))[part].center)

    def click(self, label, part=0):
        self.point_at(label, part)
        assert self.overlay.take_click(self.world.input.mouse_position)
        self.keys("")

    def enter(self, label, text, part=0):
        self.click(label, part)
        assert self.overlay.take_text(text)
        self.keys("enter")

    def inspect(self, *components):
        self.overlay.selected = entity = self.world.spawn(*components)
        self.keys("")
        return entity

    @property
    def refusal(self):
        return " ".join(row.label for _, row in self.overlay._view.rows if row.color is RED)


@pytest.fixture
def host():
    host = Host(GAME.start())
    host.keys("f3", "f5", "f8")
    return host


@pytest.mark.parametrize(
    ("make", "label", "part", "text", "expected"),
    [
        (sf.Transform, "position", 1, "-2.5", [0, -2.5, 0]),
        (sf.PointLight, "intensity", 0, "1e2", 100),
        (sf.Camera, "far", 0, "50", 50),
        (sf.Hud, "offset", 1, "7", (0, 7)),
        (sf.Collider.box, "size", 2, "3", (1, 1, 3)),
        (lambda: sf.Layers(1), "mask", 0, "0x10", 16),
        (lambda: sf.Emitter(size=[1] * 6), "size", 2, "2", [1, 1, 2, 1, 1, 1]),
        (Fuel, "cans", 0, "4", 4),
        (Engine, "speed", 0, "2,5", 2.5),
        (Engine, "load", 1, "3", [1, 3]),
        (Frozen, "size", 0, "2", 2),
        (lambda: Spot(1), "x", 0, "2", 2),
        (Plain, "cells", 1, "200", [0, 200]),
    ],
)
def test_a_typed_number_reaches_any_kind_of_component(host, make, label, part, text, expected):
    component = make()
    entity = host.inspect(component)

    host.enter(label, text, part)

    assert host.refusal == ""
    assert np.array_equal(getattr(host.world.get(entity, type(component)), label), expected)


@pytest.mark.parametrize(
    ("make", "label", "text", "words"),
    [
        (sf.PointLight, "intensity", "-1", "PointLight.intensity must be"),
        (sf.Camera, "near", "1e9", "Make near the smaller"),
        (sf.Collider.box, "size", "0", "no volume"),
        (sf.Transform, "position", "nan", "must be a number"),
        (sf.Transform, "position", "1e39", "must be within"),
        (sf.Transform, "position", "fast", "'fast' is not a number"),
        (Fuel, "cans", "1.5", "Fuel.cans"),
        (Engine, "gears", "1.5", "Engine.gears must be a whole number"),
        (Engine, "speed", "-1", "speed must not be negative"),
        (Plain, "cells", "256", "does not fit"),
    ],
)
def test_a_bad_value_is_refused_in_words_and_changes_nothing(host, make, label, text, words):
    host.inspect(make())
    before = host.world.checksum()

    host.enter(label, text)

    assert words in host.refusal
    assert host.world.checksum() == before


@pytest.mark.parametrize(
    ("label", "part", "text"), [("scale", 0, "0"), ("rotation", 3, "0"), ("position", 0, "1e20")]
)
def test_a_pose_that_physics_would_stop_at_is_refused_only_above_a_collider(
    host, label, part, text
):
    host.world.spawn(sf.Transform(), sf.Collider.box(), parent=host.inspect(sf.Transform()))
    host.enter(label, text, part)
    assert "Physics could not place" in host.refusal

    host.inspect(sf.Transform())
    host.enter(label, text, part)
    assert host.refusal == ""


def test_the_keyboard_alone_edits_and_the_game_gets_none_of_it(host):
    engine = host.world.get(1, Engine)
    host.keys("f2", "up", "right")  # Round to the last field, and to its second number.
    host.overlay.take_text("45")
    host.keys("backspace", "up", "space", "up", "page_up", "left_shift+page_up", "w")
    assert (engine.load, engine.is_on, engine.gears) == ([1, 4], False, 14)
    assert host.world.input.presses == frozenset()

    host.keys("escape", "w")
    assert host.world.input.pressed("w")
    assert not host.overlay.take_text("1")


def test_the_mouse_flips_a_bool_and_its_wheel_nudges_only_the_chosen_number(host):
    host.click("is_on")
    host.click("position", 2)
    for part in (2, 2, 1):
        host.point_at("position", part)
        assert host.overlay.take_scroll(-1)

    assert not host.world.get(1, Engine).is_on
    assert host.world.get(1, sf.Transform).position[1:].tolist() == pytest.approx([0, -0.2])


def test_a_loop_that_gives_the_world_all_input_can_edit_too(host):
    host.keys("f2")
    host.world.input.type_text("3")
    host.world.input.press("enter")
    host.keys("")

    assert host.world.get(1, sf.Transform).position.x == 3


def test_control_and_a_click_picks_what_is_drawn_there(host):
    other = host.world.spawn(sf.Transform((0, -2, 0)), flat("blue"))
    assert not host.overlay.take_click((500, 450))

    host.world.input.press("left_ctrl")

    assert host.overlay.take_click((500, 450))
    assert host.overlay.selected == other


def test_a_small_window_scrolls_to_the_cursor():
    host = Host(GAME.start(), (640, 200))
    host.world.input.window_size = 640, 200
    host.keys("f3", "f5", "f8")
    assert "load" not in [row.label.strip() for _, row in host.overlay._view.rows]

    host.keys("f2", "up")
    host.enter("load", "9")

    assert host.world.get(1, Engine).load == [9, 2]


def test_it_steps_back_through_what_happened_as_far_as_where_it_was_opened():
    host = Host(GAME.start())
    host.keys("", "f3")
    places = {}
    for key in ("w", "", "w", "", "left_shift+f6"):
        places[host.world.time.tick] = host.world.get(1, sf.Transform).position.tolist()
        host.keys(key)

    for tick in (6, 5, 4, 3, 2, 2):
        assert (host.world.time.tick, host.world.time.paused) == (tick, True)
        assert host.world.get(1, sf.Transform).position.tolist() == places[tick]
        host.keys("left_shift+f6")
    assert "No earlier step" in host.refusal
    assert not host.world.input.held("w")


def test_an_edit_belongs_to_the_step_that_it_followed(host):
    host.enter("speed", "64")
    host.keys("f6", "left_shift+f6")
    assert host.world.get(1, Engine).speed == 64

    host.keys("left_shift+f6")
    assert host.world.get(1, Engine).speed == 6


def test_a_held_key_goes_on_stepping(host):
    first = host.world.time.tick
    host.world.input.press("f6")
    host.keys(*[""] * 20)
    assert host.world.time.tick == first + 1

    host.keys(*[""] * 20)
    assert host.world.time.tick > first + 10


def test_it_takes_and_keeps_no_snapshot_while_it_is_shut(host, monkeypatch):
    host.keys("f5", "", "f3")
    monkeypatch.setattr(sf.World, "snapshot", None)

    host.keys("", "left_shift+f6", "f2")

    assert (host.world._loop.watchers, len(host.overlay._history._kept)) == ((), 0)


def test_its_memory_is_bounded_in_bytes_and_in_steps(monkeypatch):
    def stir(world):
        for (pose,) in world.columns(sf.Transform):
            pose.position += 1
        world.resource(Plain).cells += 1

    monkeypatch.setattr(history, "MOST_BYTES", 3_000_000)
    world, kept = sf.Game(fixed=[stir]).start(), history.History()
    world.spawn_many(2000, sf.Transform())
    world.set_resource(Plain())
    world.resource(Plain).cells = np.zeros(200_000, np.uint8)
    world.step(2)
    world.watch(kept)
    tracemalloc.start()
    try:
        world.step(40)
        gc.collect()
        assert 2_000_000 < tracemalloc.get_traced_memory()[0] < 4_500_000
    finally:
        tracemalloc.stop()

    monkeypatch.setattr(history, "MOST_STEPS", 3)
    world.step()
    assert kept.steps == 3


def test_a_world_that_cannot_be_captured_is_still_edited_and_says_why_it_cannot_go_back(host):
    host.world.spawn(Frozen(each for each in ()))
    host.enter("gears", "5")
    host.keys("left_shift+f6")

    assert host.world.get(1, Engine).gears == 5
    assert "cannot be captured" in host.refusal


def test_online_it_shows_the_match_and_changes_nothing(host, monkeypatch):
    monkeypatch.setattr(sf.World, "online", SimpleNamespace(figures=lambda: {"ping": 30}))
    before = host.world.checksum()

    host.enter("gears", "5")
    for key in ("f5", "f6", "left_shift+f6"):
        host.keys(key)
    host.keys(*[""] * 16)

    assert host.refusal.count("Not while online") == 2
    assert ("ping", "30") in [(row.label.strip(), row.value) for _, row in host.overlay._view.rows]
    assert host.world.checksum() == before


@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_edits_and_steps_back_replays_exactly(tmp_path, seed):
    rng, host = np.random.default_rng(seed), Host(GAME.start())
    keys = ["", "w", "f5", "f6", "left_shift+f6", "left_shift+f6", "page_up", "down", "f2"]
    with Recorder(host.world, tmp_path / "a.rec") as recorder:
        host.keys("f3", "f8", "f2", "page_up")
        for _ in range(3):
            host.keys(*rng.choice(keys, 40).tolist(), "f3", "", "f3")
    recording = Recording(tmp_path / "a.rec")
    player = Player(recording, GAME.start())

    list(player.frames())

    assert {"edit", "back"} <= {kind for kind, _ in recording.entries}
    assert (player.matched, player.world.checksum()) == (recorder.steps, host.world.checksum())
    assert player._moments._snapshots == {}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('["back", 9]', "has not come to"),
        ('["edit", 1, "Engine", "wings", 0, 1]', "no such number as Engine.wings"),
        ('["edit", 1, "Engine", "speed", -1, 1]', "line 3 is damaged"),
    ],
)
def test_a_damaged_line_of_a_recording_is_an_error(tmp_path, line, words):
    Recorder(GAME.start(), path := tmp_path / "a.rec").close(whole=False)
    path.write_text(f"{path.read_text()}{line}\n")

    with pytest.raises(sf.Error, match=words):
        list(Player(Recording(path), GAME.start()).frames())
