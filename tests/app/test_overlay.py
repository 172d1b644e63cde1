import gc
import time
import weakref
from dataclasses import dataclass

import numpy as np
import pytest

import stepframe as sf
from stepframe.overlay import Overlay
from stepframe.overlay.fields import fields_of
from stepframe.overlay.projector import Projector
from support.scenes import flat, front_camera

SIZE = 1000, 600


@dataclass
class Health:
    points: int = 3


def setup(world):
    front_camera(world)
    world.spawn(sf.Transform(), flat("red"), Health(), name="runner")
    world.input.window_size = SIZE


def run(world):
    world.get(world.find("runner"), sf.Transform).position.x += 1 / 64
    world.rng.random()


class Host:
    """Does what the window does in each frame."""

    def __init__(self, renderer, *systems):
        self.world = sf.Game(setup, fixed=[run, *systems]).start()
        self.renderer, self.overlay = renderer, Overlay(self.world)

    def frame(self, *keys, draw=False):
        for key in keys:
            self.world.input.press(key)
            self.world.input.release(key)
        self.world.advance(1 / 60)
        self.overlay.update(self.renderer)
        if draw:
            self.renderer.draw(self.world)
            return self.renderer.read()

    @property
    def shown(self):
        return {row.label.strip(): row.value for _, row in self.overlay._view.rows}

    def place_of(self, label):
        return next(rect.center for rect, row in self.overlay._view.rows if label in row.label)


@pytest.fixture
def host(offscreen):
    return Host(offscreen(SIZE))


def test_f3_shows_it_and_takes_it_away_again(host):
    host.world.time.paused = True
    bare, opened, closed = (host.frame(*keys, draw=True) for keys in ([], ["f3"], ["f3"]))

    assert (opened[:200, :300] != bare[:200, :300]).any(axis=2).mean() > 0.8
    assert np.array_equal(closed, bare)
    assert host.world._loop.timings is None


def test_its_other_keys_do_nothing_while_it_is_closed(host):
    host.frame("f5", "f6", "f8")

    assert (host.world.time.paused, host.world.time.tick, host.overlay.selected) == (False, 1, None)


def test_it_shows_the_frame_rate_the_renderers_figures_and_the_slowest_system_first(offscreen):
    def dawdle(world):
        time.sleep(0.01)

    host = Host(offscreen(SIZE), dawdle)
    host.frame("f3", draw=True)
    for _ in range(16):
        host.frame()

    assert (host.shown["60 fps"], host.shown["draw calls"]) == ("16.67 ms, worst 16.67 ms", "1")
    assert list(host.shown)[list(host.shown).index("Systems") + 1] == "dawdle"
    assert float(host.shown["dawdle"].removesuffix(" ms")) >= 10


def test_it_pauses_steps_once_and_resumes(host):
    ticks = []
    for keys in (["f3", "f5"], [], ["f6"], [], ["f5"], []):
        host.frame(*keys)
        ticks.append(host.world.time.tick)

    assert ticks == [1, 1, 2, 2, 2, 3]


def test_the_inspector_shows_live_fields_until_the_entity_goes(host):
    host.frame("f3", "f7")
    assert (host.shown["position"], host.shown["points"]) == ("(0.016, 0, 0)", "3")

    host.world.get(2, Health).points = 2
    host.frame()
    assert (host.shown["position"], host.shown["points"]) == ("(0.031, 0, 0)", "2")

    host.frame("f8", "f5")
    assert "fov_y" in host.shown
    host.world.despawn(1)
    host.frame()
    assert (host.overlay.selected, "fov_y" in host.shown) == (None, False)


def test_clicks_turn_pages_and_select_and_the_host_learns_which_were_taken(host):
    host.world.spawn_many(30, Health(7))
    host.frame("f3")
    for label in ("Later", "14  Health"):
        host.world.input.move_mouse(0, 0, to=host.place_of(label))
        host.frame("mouse_left")
    assert (host.overlay.selected, host.shown["points"]) == (14, "7")

    assert [host.overlay.take_click(at) for at in (host.place_of("Pause"), (500, 300))] == [1, 0]
    assert host.world.time.paused


def test_looking_at_everything_changes_nothing(offscreen):
    def state(world):
        store = world._entities.store
        columns = [column[: store.top].tobytes() for column in store.poses[:4]]
        return columns, store.version, world._events.count, world.rng.bit_generator.state

    watched, alone = Host(offscreen(SIZE)), Host(offscreen(SIZE))
    for each in (watched, alone):
        each.world.spawn(sf.Transform(), sf.RigidBody(), sf.Collider.sphere(1), sf.Emitter(rate=99))
        each.world.spawn(sf.Transform((3, 0, 0)), sf.Character(2, 0.4), sf.Animator(), sf.Text("a"))
    for keys in (["f3", "f4"], ["f8"], ["f8"], ["f8"], ["f8"], ["f10"], []):
        watched.frame(*keys, draw=True)
        alone.frame(draw=True)

        assert state(watched.world) == state(alone.world)


def test_colliders_are_outlined_where_the_camera_sees_them(host):
    host.world.spawn(sf.Transform((0, -2, 0)), sf.Collider.box((4, 2, 1)))
    host.frame("f3")

    picture = host.frame("f4", draw=True)

    rows, columns = np.nonzero(picture[:, 310:690, 1] > 100)
    edges = columns.min() + 310, columns.max() + 310, rows.min(), rows.max()
    assert edges == pytest.approx((350, 650, 375, 525), abs=1)  # 75 pixels a metre.
    assert not picture[380:520, 355:645, 1].any()


def test_a_trigger_has_its_own_colour_and_a_hull_no_lines_across_its_faces(host):
    hull = sf.Collider.convex(sf.Mesh.cube((4, 2, 1)), trigger=True)
    host.world.spawn(sf.Transform((0, -2, 0)), hull)
    host.frame("f3")

    picture = host.frame("f4", draw=True)

    red, green, _, _ = picture[373:378, 500].max(axis=0)
    assert red > green > 100
    assert not picture[380:520, 355:645, 1].any()


def test_of_too_many_lines_it_keeps_the_near_and_the_long(world):
    world.spawn(sf.Transform((50, 0, 0)), sf.Camera())
    projector = Projector(world)
    projector.begin(world, (200, 100), 1, 1.0)
    lines = np.array([[(x, 0, 0), (x, 1, 0)] for x in range(100)] + [[(-99, 0, 0), (199, 0, 0)]])

    assert sorted(projector.nearest(lines, 4)[:, 0, 0]) == [-99, 49, 50, 51]


def test_lines_are_cut_to_the_frustum_of_each_viewport(world):
    world.spawn(sf.Transform(), sf.Camera(np.pi / 2, viewport=sf.Viewport((0.5, 0, 0.5, 1))))
    projector = Projector(world)
    projector.begin(world, (200, 100), 2, 1.0)
    inside, behind = [(0, 0, -2), (1, 1, -2)], [(0, 0, 1), (1, 0, 2)]
    past_the_eye, past_a_corner = [(0, -1, -4), (0, -1, 4)], [(0, 3, -1), (3, 0, -1)]

    ends = projector.project(np.array([inside, behind, past_the_eye, past_a_corner]))

    assert ends == pytest.approx(np.array([[(150, 50), (175, 25)], [(150, 62.5), (150, 100)]]))


def test_any_component_can_be_inspected(world):
    class Awkward:
        __slots__ = ("_hidden", "held", "unset")

        def __repr__(self):
            raise RuntimeError

    awkward = Awkward()
    awkward.held = Awkward()
    emitter = world.get(world.spawn(sf.Emitter(rate=2.5)), sf.Emitter)

    assert list(fields_of(awkward)) == ["held", "unset"]
    assert (fields_of(5), fields_of(sf.Layers(3))) == ({"value": "5"}, {"mask": "3"})
    assert fields_of(emitter).items() >= {("rate", "2.5"), ("color", "array (2, 4)")}


def test_it_survives_a_tiny_window_and_keeps_no_world_alive(offscreen):
    host = Host(offscreen((8, 8)))
    for host.renderer.size in ((8, 8), (0, 0), (8, 8)):
        host.world.input.window_size = host.renderer.size
        host.overlay.is_open = True
        host.frame("f8", draw=True)
    gc.disable()
    try:
        world = weakref.ref(host.world)
        del host
        assert world() is None
    finally:
        gc.enable()


def with_panel(panel):
    world = sf.Game(setup, features=[sf.Feature("crowd", panel=panel)]).start()
    return Overlay(world)


def test_a_features_panel_is_asked_for_only_while_the_overlay_is_open(offscreen):
    calls, renderer = [], offscreen(SIZE)

    def panel(world):
        calls.append(world.time.tick)
        return {"agents": world.count(), "pace": 1 / 3, "mood": "quite\ncalm"}

    overlay = with_panel(panel)
    overlay.update(renderer)
    assert calls == []
    overlay.is_open = True
    overlay.update(renderer)

    rows = [(row.label.strip(), row.value) for _, row in overlay._view.rows]
    at = rows.index(("crowd", ""))
    assert rows[at + 1 : at + 4] == [("agents", "2"), ("pace", "0.333"), ("mood", "quite calm")]


def test_a_panel_that_is_no_dict_names_its_feature(offscreen):
    overlay = with_panel(lambda world: ["agents"])
    overlay.is_open = True

    with pytest.raises(sf.Error, match="panel of the feature 'crowd'"):
        overlay.update(offscreen(SIZE))
