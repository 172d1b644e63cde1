"""Shadow maps are drawn only when they would differ, and the picture is as if they always were."""

import itertools

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.render.frame import NO_SHADOW_KEYS
from support.pictures import looking, ops, put
from support.scenes import drawn, front_camera, quad, skinned_quad

MATTE = sf.Material(roughness=1)
SOLID = np.full((2, 2, 4), 255, np.uint8)


def afresh(renderer, world):
    renderer._backend.shadow_keys = NO_SHADOW_KEYS
    return drawn(renderer, world)


class Stage:
    """A wall under the sun and a lamp, with a caster of each kind. Each method changes a shadow."""

    def __init__(self, world):
        self.world = world
        self.eye = front_camera(world, far=20)
        put(world, MATTE, size=20)
        self.sun = world.spawn(looking((1, 0, 1), (0, 0, 0)), sf.DirectionalLight(shadows=True))
        self.lamp = world.spawn(sf.Transform((0, 0, 3)), sf.PointLight(intensity=5, shadows=True))
        self.plain = put(world, MATTE, -2, 2, 1, size=1)
        root, self.joint, _ = skinned_quad(world, material=MATTE)
        world.get(root, sf.Transform).position = 0, 2, 1
        bulging = quad(morph_positions=[[(1, 0, 0)] * 4])
        self.morphed = put(world, MATTE, 2, 2, 1, sf.Morph([0.0]), mesh=bulging, size=1)
        self.cloth, self.holes = quad(dynamic=True), sf.Texture(SOLID, dynamic=True)
        put(world, MATTE, -2, -2, 1, mesh=self.cloth, size=1)
        cut_out = sf.Material(texture=self.holes, alpha_mode="mask")
        self.leaf = put(world, cut_out, 2, -2, 1, sf.Tint(), size=1)

    def pose(self, entity):
        return self.world.get(entity, sf.Transform)

    def move(self):
        self.pose(self.plain).position.x += 0.5

    def despawn(self):
        self.world.despawn(self.plain)

    def hide(self):
        self.world.add(self.plain, sf.Hidden())

    def swap_the_mesh(self):
        self.world.add(self.plain, sf.Renderable(sf.Mesh.sphere(), MATTE))

    def bend(self):
        self.pose(self.joint).position.y -= 1

    def morph(self):
        self.world.get(self.morphed, sf.Morph).weights[0] = 1

    def update_the_mesh(self):
        self.cloth.update(self.cloth.positions * 2)

    def update_the_holes(self):
        self.holes.update(0 * SOLID)

    def fade(self):
        self.world.get(self.leaf, sf.Tint).alpha = 0

    def go_out_of_range(self):
        self.world.add(self.plain, sf.DrawDistance(1))

    def change_level(self):
        self.world.add(self.plain, sf.LevelsOfDetail([(1, sf.Mesh.cube(0.4))]))

    def move_the_lamp(self):
        self.pose(self.lamp).position.x += 1

    def turn_the_sun(self):
        self.pose(self.sun).rotation = looking((0, 1, 1), (0, 0, 0)).rotation

    def move_the_camera(self):
        self.pose(self.eye).position.x += 1

    def drop_the_sun(self):
        self.world.despawn(self.sun)

    def add_a_view(self):
        front_camera(self.world, far=14, viewport=sf.Viewport((0, 0, 0.5, 0.5), order=1))


CHANGES = [name for name in vars(Stage) if not name.startswith(("_", "pose"))]


@pytest.mark.parametrize("change", CHANGES)
def test_maps_are_kept_until_something_in_them_changes(world, renderer, change):
    stage = Stage(world)
    before = drawn(renderer, world)
    world.step()
    assert np.array_equal(drawn(renderer, world), before)
    assert renderer.stats.shadow_draw_calls == 0

    getattr(stage, change)()
    changed = drawn(renderer, world)

    assert not np.array_equal(changed, before)
    assert np.array_equal(drawn(renderer, world), changed)
    assert renderer.stats.shadow_draw_calls == 0
    assert np.array_equal(afresh(renderer, world), changed)


def test_only_the_maps_that_a_mover_touches_are_drawn_again(world, renderer):
    eye = front_camera(world)
    put(world, MATTE, size=20, cast_shadows=False)
    for x in (-2.5, 2.5):
        world.spawn(sf.Transform((x, 0, 1.5)), sf.PointLight(range=2, shadows=True))
        mover = put(world, MATTE, x, 0, 0.5, size=0.3)
    renderer.draw(world)
    assert renderer.stats.shadow_triangles == 4

    world.get(mover, sf.Transform).position.x += 0.3
    world.get(eye, sf.Transform).position.y += 0.5
    picture = drawn(renderer, world)

    assert renderer.stats.shadow_triangles == 2
    assert np.array_equal(picture, afresh(renderer, world))


def test_a_swarms_maps_are_right_while_it_moves_and_kept_soon_after_it_stops(world, renderer, rng):
    stage = Stage(world)
    swarm = world.spawn(sf.Transform())
    places = sf.Transform.many(position=rng.uniform((-3, -3, 1), (3, 3, 2), (4100, 3)), scale=0.03)
    world.spawn_many(4100, places, sf.Renderable(quad(), MATTE), parent=swarm)
    for _ in range(3):
        stage.pose(swarm).position.x += 0.2
        moving = drawn(renderer, world)
    calls = []
    for _ in range(8):
        assert np.array_equal(drawn(renderer, world), moving)
        calls.append(renderer.stats.shadow_draw_calls)

    assert calls[0] > calls[-1] == 0


def test_poses_that_differ_only_in_signs_are_told_apart(world):
    """A weak hash lets two changes of sign cancel."""
    stage, planner = Stage(world), sf.FramePlanner()
    pose, keys = stage.pose(stage.plain), set()
    for signs in itertools.product((1, -1), repeat=6):
        pose.position, pose.scale = np.reshape(signs, (2, 3))
        keys.add(planner.plan(world, (64, 64)).shadow_keys.tobytes())

    assert len(keys) == 64


def test_a_shader_may_follow_the_time_so_its_shadow_is_never_kept(world, renderer):
    Stage(world)
    sway = sf.Shader("void vertex(inout Vertex v) { v.position.x += view.time; }", reach=2)
    put(world, sf.Material(shader=sway), z=1, size=1)
    renderer.draw(world)
    world.step(30)

    assert np.array_equal(drawn(renderer, world), afresh(renderer, world))


def test_a_planner_by_itself_plans_every_map_and_leaves_the_renderers_right(world, renderer):
    stage = Stage(world)
    renderer.draw(world)
    assert "START_SHADOW" in ops(renderer.planner.plan(world, (64, 64)))
    stage.move()
    renderer.planner.plan(world, (64, 64))

    assert np.array_equal(drawn(renderer, world), afresh(renderer, world))


def test_two_worlds_with_equal_poses_do_not_share_maps(renderer):
    first, second = (Stage(sf.Game().start()) for _ in range(2))
    second.cloth.update(second.cloth.positions * 2)
    first.cloth.update(first.cloth.positions)
    renderer.draw(first.world)

    assert np.array_equal(drawn(renderer, second.world), afresh(renderer, second.world))


def test_a_camera_without_shadows_sees_the_lights_as_if_they_cast_none(world, renderer):
    stage = Stage(world)
    shadowed = drawn(renderer, world)
    camera = world.get(stage.eye, sf.Camera)
    camera.shadows = False
    assert "START_SHADOW" not in ops(sf.FramePlanner().plan(world, (64, 64)))
    without = drawn(renderer, world)
    camera.shadows = True
    assert np.array_equal(drawn(renderer, world), shadowed)

    world.get(stage.sun, sf.DirectionalLight).shadows = False
    world.get(stage.lamp, sf.PointLight).shadows = False

    assert np.array_equal(drawn(renderer, world), without)
