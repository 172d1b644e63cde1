import numpy as np
import pytest

import stepframe as sf
from stepframe.overlay import Overlay
from stepframe.systems.navigation.outlines import outlines_of
from support.nav_layouts import mesh_of

SIZE = 1000, 600
PIXELS = 50
"""In a metre."""
BLUE, RED, WHITE = (0x40, 0xC8, 0xFF), (0xFF, 0x30, 0x30), (0xFF, 0xFF, 0xFF)
VIOLET, ORANGE = (0xFF, 0x50, 0xFF), (0xFF, 0x90, 0x20)


def setup(world):
    door = world.spawn(sf.NavDoor(), name="door")
    ends = (1.5, 0, 3.5), (3.5, 0, 3.5)
    link = world.spawn(sf.Transform(ends[0]), sf.NavLink(ends[1]), name="link")
    links = {"link_ends": [ends], "link_both_ways": [False], "link_entities": [link]}
    world.set_resource(mesh_of("..0.. ..#.. ..#.. ..#..", doors=[door], **links))
    above = sf.Transform((2.5, 9, 2), sf.Quat.from_axis_angle((1, 0, 0), -np.pi / 2))
    world.spawn(above, sf.Camera(orthographic_height=SIZE[1] / PIXELS))
    world.input.window_size = SIZE


class Host:
    def __init__(self, renderer):
        self.world = sf.Game(setup).start()
        self.renderer, self.overlay = renderer, Overlay(self.world)

    def frame(self, *keys):
        for key in keys:
            self.world.input.press(key)
            self.world.input.release(key)
        self.world.advance(1 / 60)
        self.overlay.update(self.renderer)
        self.renderer.draw(self.world)
        self.picture = self.renderer.read()

    def shows(self, color, x, z):
        row, column = round(300 + (z - 2) * PIXELS), round(500 + (x - 2.5) * PIXELS)
        near = self.picture[row - 2 : row + 2, column - 2 : column + 2, :3].astype(int)
        return abs(near - color).max(axis=2).min() < 35


@pytest.fixture
def host(offscreen):
    return Host(offscreen(SIZE))


def test_shift_and_f4_show_the_mesh_and_leave_the_colliders_alone(host):
    host.frame("f3")
    assert not host.shows(BLUE, 0, 1.5)

    host.frame("left_shift", "f4")

    assert host.shows(BLUE, 0, 1.5)
    assert not host.overlay.shows_colliders


def test_doors_and_links_are_shown_as_they_are_in_the_world(host):
    host.frame("f3", "left_shift", "f4")
    assert host.shows(RED, 2.5, 0)
    assert host.shows(VIOLET, 2.5, 3.5)

    host.world.get(host.world.find("door"), sf.NavDoor).open = True
    host.world.despawn(host.world.find("link"))
    host.frame()

    assert host.shows(WHITE, 2.5, 0)
    assert not host.shows(VIOLET, 2.5, 3.5)


def test_an_agents_path_is_shown_and_looking_changes_nothing(host):
    unseen = sf.Game(setup).start()
    for world in (host.world, unseen):
        agent = world.spawn(sf.Transform((0.5, 0, 0.5)), sf.NavAgent(speed=1))
        world.get(agent, sf.NavAgent).go_to((0.5, 0, 3.5))
    host.overlay.is_open = host.overlay.shows_navigation = True

    for _ in range(3):
        host.frame()
        unseen.advance(1 / 60)

    assert host.shows(ORANGE, 0.5, 2.5)
    assert host.world.checksum() == unseen.checksum()


def test_each_edge_is_drawn_once_and_a_one_way_link_has_one_head():
    lines = outlines_of(sf.Game(setup).start())

    assert (len(lines.seams), len(lines.borders), len(lines.shut_doors)) == (20, 22, 4)
    assert (lines.links == (3.5, 0, 3.5)).all(axis=2).sum() == 3
    assert (lines.links == (1.5, 0, 3.5)).all(axis=2).sum() == 1


def test_the_mesh_may_go_while_it_is_shown(host):
    host.frame("f3", "left_shift", "f4")

    host.world.remove_resource(sf.NavMesh)
    host.frame()

    assert not host.shows(BLUE, 0, 1.5)
