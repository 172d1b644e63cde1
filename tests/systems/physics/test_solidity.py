"""Overlaps, teleports, seams, bullets, and very large or very fast things."""

import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import DT, ball, block, floor, hills, run, weightless, where

SOLIDS = {
    "boxes": lambda size: sf.Collider.box(size),
    "hulls": lambda size: sf.Collider.convex(sf.Mesh.cube().positions * size),
    "meshes": lambda size: sf.Collider.mesh(
        sf.Mesh(sf.Mesh.cube().positions * size, sf.Mesh.cube().indices)
    ),
}


def tunnel(world, made_of, height, width=30):
    """Along X, from -15 to 15, with its floor at y = 0."""
    if made_of == "triangles":
        world.spawn(
            sf.Transform((0, height / 2, 0), scale=(60, height, width)), SOLIDS["meshes"](1)
        )
        return
    for y in (-0.05, height + 0.05):
        world.spawn(sf.Transform((0, y, 0)), SOLIDS[made_of]((30, 0.1, width + 1)))
    for z in (-width / 2 - 0.05, width / 2 + 0.05):
        world.spawn(sf.Transform((0, height / 2, z)), SOLIDS[made_of]((30, height, 0.1)))


def track(world, entity, steps, each=lambda: None):
    points = []
    for _ in range(steps):
        run(world, 1, each)
        points.append(where(world, entity))
    return np.array(points)


@pytest.mark.parametrize("made_of", ["triangles", *SOLIDS])
@pytest.mark.parametrize(("height", "width"), [(1.1, 30), (0.92, 0.8), (1.7, 30)])
@pytest.mark.parametrize("grows", ["height", "radius", "from the start"])
def test_a_character_too_large_for_its_tunnel_stays_on_its_feet(
    world, made_of, height, width, grows
):
    tunnel(world, made_of, height, width)
    character = sf.Character(1.8 if grows == "from the start" else 0.9)
    hero = world.spawn(sf.Transform((1, 0, 0)), character)
    world.step(3 * (grows != "from the start"))
    character.height, character.radius = 1.8, 0.6 if grows == "radius" else 0.3

    assert np.abs(track(world, hero, 20) - (1, 0, 0)).max() < 0.1
    assert character.grounded
    assert track(world, hero, 30, lambda: character.move((2, 0, 0)))[-1] == approx(
        (2, 0, 0), abs=0.1
    )


def test_a_press_that_comes_down_does_not_throw_a_character(world):
    floor(world)
    block(world, (0, 3, 0), 2, sf.RigidBody("kinematic", velocity=(0, -1.5, 0)))
    hero = world.spawn(sf.Transform(), sf.Character())
    assert np.abs(track(world, hero, 60)).max() < 0.1


def test_a_wall_does_not_shove_a_character_through_a_thin_one(world):
    floor(world)
    world.spawn(
        sf.Transform((1, 1, 0), sf.Quat.from_euler(0, 0, math.pi / 2)),
        sf.Collider.mesh(sf.Mesh.plane(9)),
    )
    block(world, (-2, 1, 0), (3, 9, 9), sf.RigidBody("kinematic", velocity=(3, 0, 0)))
    hero = world.spawn(sf.Transform(), sf.Character())
    points = track(world, hero, 45)
    assert points[:, 0].max() == approx(0.7, abs=0.01)
    assert np.abs(points[:, 1:]).max() < 0.01


@pytest.mark.parametrize("made_of", ["triangles", "boxes"])
def test_has_room_says_whether_a_character_can_stand_up(world, made_of):
    tunnel(world, made_of, 1.1, 1)
    hero = world.spawn(sf.Transform(), sf.Character(0.9))
    block(world, (0, 0.5, 0), 1, trigger=True)
    block(world, (0, 0.5, 0), 1, layers=2, layer_mask=2)
    world.spawn(
        sf.Transform((0, 0.5, 0)), sf.Collider.box(), sf.RigidBody("kinematic"), parent=hero
    )
    world.step()
    assert [sf.has_room(world, hero, each) for each in (None, 1.1, 1.12, 1.8)] == [1, 1, 0, 0]
    assert [sf.has_room(world, hero, 1.1, each) for each in (0.5, 0.52)] == [1, 0]
    assert sf.has_room(world, hero, 1.8, position=(0, 1.2, 0))
    assert not sf.has_room(world, hero, position=(0, -0.2, 0))


@pytest.mark.parametrize("body", [None, "kinematic", "fixed", "dynamic", "parent"])
@pytest.mark.parametrize("when", ["fixed", "late", "between steps", "before a restore"])
@pytest.mark.parametrize(("metres", "jumps"), [(20, True), (3, True), (3, False)])
def test_a_teleported_platform_leaves_its_rider_behind(body, when, metres, jumps):
    def teleport(world):
        if world.time.tick == 5:
            world.get(moved, sf.Transform).position.x += metres
            world.poses.snap(moved)
            world.get(hero, sf.Character).jump(1 * jumps)

    world = sf.Game(**{when: [teleport]} if when in ("fixed", "late") else {}).start()
    root = world.spawn(sf.Transform())
    kinds = [sf.RigidBody(body, gravity_scale=0)] if body not in (None, "parent") else []
    platform = world.spawn(
        sf.Transform((0, -0.5, 0)), sf.Collider.box((2, 1, 2)), *kinds, parent=root
    )
    moved, hero = (
        root if body == "parent" else platform,
        world.spawn(sf.Transform(), sf.Character()),
    )
    world.step(5)
    if when not in ("fixed", "late"):
        teleport(world)
    if when == "before a restore":
        before = world.snapshot()
        world.step()
        world.restore(before)

    assert np.abs(track(world, hero, 10)[:, ::2]).max() < 1e-4
    assert not world.get(hero, sf.Character).grounded


def tiles(world, made_of):
    """A floor of 1 m tiles, from x = -2 to 40, with its top at y = 0."""
    spots = np.array([(x, -0.5, z) for x in range(-2, 40) for z in (-1, 0, 1)])
    cube = sf.Mesh.cube()
    if made_of == "one slab":
        block(world, (19, -0.5, 0), (44, 1, 3))
    elif made_of == "a level mesh":
        world.spawn(sf.Transform((19, 0, 0)), sf.Collider.heightfield(np.zeros((4, 45)), (44, 3)))
    elif made_of == "cubes in one mesh":
        points = spots[:, None] + cube.positions[cube.indices]
        world.spawn(sf.Collider.mesh(sf.Mesh(points.reshape(-1, 3))))
    elif made_of == "turned boxes that overlap":
        for x in range(0, 42, 2):
            turn = sf.Quat.from_axis_angle((0, 1, 0), x)
            world.spawn(
                sf.Transform((x, -0.1 - x / 100, 0), turn), sf.Collider.box((4, 0.2 + x / 50, 4))
            )
    else:
        world.spawn_many(len(spots), sf.Transform.many(position=spots), SOLIDS[made_of](1))


def slide(made_of, shape, speed):
    world = sf.Game().start()
    tiles(world, made_of)
    turn = sf.Quat.from_axis_angle((1, 0, 0), math.pi / 2)
    body = sf.RigidBody(velocity=(speed, 0, speed / 40))
    return track(world, world.spawn(sf.Transform((0, 0.25, 0.1), turn), shape, body), 150)


@pytest.mark.parametrize(
    "made_of", [*SOLIDS, "a level mesh", "cubes in one mesh", "turned boxes that overlap"]
)
@pytest.mark.parametrize(
    ("shape", "speed"),
    [
        (sf.Collider.sphere(0.25), 10),
        (sf.Collider.sphere(0.25), 1),
        (sf.Collider.capsule(0.25, 1), 6),
        (sf.Collider.box(0.5, friction=0), 10),
    ],
    ids=["fast ball", "slow ball", "capsule", "box"],
)
def test_flush_pieces_are_as_one_slab(made_of, shape, speed):
    points, on_slab = slide(made_of, shape, speed), slide("one slab", shape, speed)
    assert points[:, 1].max() < 0.253
    assert np.abs(points - on_slab)[:, 0].max() < 0.01 * on_slab[-1, 0]


def test_a_ball_slides_along_a_wall_of_flush_boxes_and_still_meets_a_true_step(world):
    weightless(world)
    for x in range(12):
        block(world, (x, 0, 1 - 0.05 * (x == 11)), 1, friction=0)
    body = sf.RigidBody(velocity=(10, 0, 0))
    entity = world.spawn(sf.Transform((0, 0, 0.25)), sf.Collider.sphere(0.25, friction=0), body)
    points = track(world, entity, 75, lambda: body.apply_force((0, 0, 5)))
    assert points[59] == approx((10, 0, 0.25), abs=0.01)
    assert points[-1, 2] < 0


def test_many_balls_cross_the_same_seams_at_once(world, rng):
    spots = [(x, -0.5, z) for x in range(-8, 9) for z in range(-8, 9)]
    world.spawn_many(len(spots), sf.Transform.many(position=spots), sf.Collider.box(layers=2))
    starts = sf.Transform.many(position=rng.uniform((-2, 0.25, -2), (2, 0.25, 2), (40, 3)))
    bodies = sf.RigidBody.many(velocity=rng.uniform((-5, 0, -5), (5, 0, 5), (40, 3)))
    world.spawn_many(40, starts, sf.Collider.sphere(0.25, layer_mask=2), bodies)
    for _ in range(60):
        world.step()
        heights = next(world.columns(sf.Transform, sf.RigidBody))[0].position.y
        assert 0.235 < heights.min() <= heights.max() < 0.253


@pytest.mark.parametrize(
    "shape", [sf.Collider.box(), sf.Collider.capsule(0.3, 1.5), SOLIDS["hulls"](0.6)]
)
def test_bodies_come_to_rest_on_hills_of_triangles(world, rng, shape):
    world.spawn(hills(41, 40))
    spots = [(x, 2, z) for x in (-4, 0, 4) for z in (-4, 0, 4)]
    poses = sf.Transform.many(position=spots, rotation=rng.normal(size=(9, 4)))
    world.spawn_many(9, poses, shape, sf.RigidBody(angular_damping=5))
    world.step(540)
    before = np.array(next(world.columns(sf.Transform, sf.RigidBody))[0].position)
    world.step(60)
    ((poses, bodies),) = world.columns(sf.Transform, sf.RigidBody)
    under = sf.cast_rays(world, poses.position, (0, -1, 0), ignore_each=bodies.entities)
    assert under.distance.min() > 0.28
    assert under.distance.max() < 0.6
    if shape.shape != "capsule":  # Those roll on.
        # On a mesh, rapier leaves about one body in twenty trembling, and so awake.
        assert np.abs(poses.position - before).max() < 0.05
        assert bodies.sleeping.sum() >= 8


@pytest.mark.parametrize("plate", ["dynamic", "dynamic with ccd", "kinematic", "written"])
@pytest.mark.parametrize(("speed", "plate_speed"), [(60, -30), (0, -60), (90, 30)])
def test_a_ccd_ball_never_passes_through_a_moving_plate(world, plate, speed, plate_speed):
    weightless(world)
    kind, velocity = "kinematic" if plate == "written" else plate.split()[0], (plate_speed, 0, 0)
    pairs = []
    for lane in range(12):  # Each meets its plate at another moment of a step.
        body = sf.RigidBody(kind, mass=50, ccd="ccd" in plate)
        body.velocity = (0, 0, 0) if plate == "written" else velocity
        wall = block(world, (5 + lane / 8, 0, 5 * lane), (0.2, 3, 3), body)
        bullet = sf.RigidBody(velocity=(speed, 0, 0), ccd=True)
        pairs.append(
            (world.spawn(sf.Transform((0, 0, 5 * lane)), sf.Collider.sphere(0.05), bullet), wall)
        )

    def write():
        for _, wall in pairs * (plate == "written"):
            world.get(wall, sf.Transform).position.x += plate_speed * DT

    events = run(world, 20, write)
    assert all(where(world, bullet)[0] < where(world, wall)[0] - 0.1 for bullet, wall in pairs)
    assert {(each.b, each.a) for each in events} == set(pairs)


@pytest.mark.parametrize("wall", [sf.Collider.box((0.02, 9, 9)), SOLIDS["meshes"]((1e-3, 9, 9))])
@pytest.mark.parametrize(
    "shape", [sf.Collider.sphere(0.05), sf.Collider.box(0.1), SOLIDS["hulls"](0.1)]
)
def test_no_body_passes_through_what_is_fixed(world, rng, wall, shape):
    weightless(world)
    world.spawn(sf.Transform((5, 0, 0)), wall)
    spots = [(-each / 3, each / 2 - 2, 0) for each in range(8)]
    poses = sf.Transform.many(position=spots, rotation=rng.normal(size=(8, 4)))
    world.spawn_many(
        8, poses, shape, sf.RigidBody.many(velocity=np.linspace(20, 390, 8)[:, None] * (1, 0, 0))
    )
    for _ in range(30):
        world.step()
        at = next(world.columns(sf.Transform, sf.RigidBody))[0].position
        assert (at.x < 5)[np.abs(at[:, 1:]).max(axis=1) < 4.4].all()


@pytest.mark.parametrize("made_of", SOLIDS)
@pytest.mark.parametrize(("size", "start"), [(2e3, 0), (2e3, 600), (5e4, 0)])
@pytest.mark.parametrize("speed", [0.05, 4, 150])
def test_a_character_walks_level_at_any_speed_on_ground_of_any_size(
    world, made_of, size, start, speed
):
    world.spawn(sf.Transform((0, -0.5, 0)), SOLIDS[made_of]((size, 1, size)))
    character = sf.Character()
    hero = world.spawn(sf.Transform((start, 0, -start)), character)
    world.step()
    points = track(world, hero, 60, lambda: character.move((0.8 * speed, 0, 0.6 * speed)))
    assert np.abs(points[:, 1]).max() < 1e-4
    assert points[-1] - (start, 0, -start) == approx((0.8 * speed, 0, 0.6 * speed), abs=3e-3)
    assert character.grounded


@pytest.mark.parametrize("speed", [3, 40, 300])
def test_a_fast_character_keeps_its_speed_over_fine_hills_and_stops_at_a_thin_wall(world, speed):
    world.spawn(hills(129, 100))
    block(world, (45, 0, 0), (0.01, 20, 100))
    character = sf.Character()
    hero = world.spawn(sf.Transform((-40, 1.5, 0.3)), character)
    world.step(60)
    steps = min(round(80 / speed / DT), 100)
    points = track(world, hero, steps, lambda: character.move((speed, 0, 0)))
    assert points[-1, ::2] == approx((-40 + speed * steps * DT, 0.3), abs=0.02)
    assert track(world, hero, 30, lambda: character.move((300, 0, 0)))[-1, 0] == approx(
        44.695, abs=0.01
    )


def test_a_body_rests_on_a_huge_box(world):
    block(world, (0, -0.5, 0), (2e3, 1, 2e3))
    resting = [ball(world, (300, 1, 200)), block(world, (-300, 1, 100), 1, sf.RigidBody())]
    world.step(120)
    assert [where(world, each)[1] for each in resting] == approx([0.5, 0.5], abs=5e-3)


@pytest.mark.parametrize("shape", [sf.Collider.box(), sf.Collider.convex(sf.Mesh.cylinder(0.6, 1))])
@pytest.mark.parametrize("made_of", ["one slab", "a level mesh"])
def test_what_lands_flat_does_not_skid(world, shape, made_of):
    tiles(world, made_of)
    starts = np.array([(3 * each + 0.3, 2 + each / 7, 0.2) for each in range(10)])
    bodies = sf.RigidBody.many(velocity=np.arange(10)[:, None] * (0, -2, 0))
    world.spawn_many(10, sf.Transform.many(position=starts), shape, bodies)
    world.step(80)
    ends = next(world.columns(sf.Transform, sf.RigidBody))[0].position
    assert np.abs(ends - starts)[:, ::2].max() < 0.02


@pytest.mark.parametrize(("count", "spread"), [(2, 0), (10, 0), (30, 0.5)])
def test_characters_on_one_spot_spread_out_gently_and_through_no_wall(world, rng, count, spread):
    floor(world)
    block(world, (0.9, 1, 0), (0.02, 2, 20))
    spots = rng.uniform((-spread, 0, -spread), (spread, 0, spread), (count, 3))
    world.spawn_many(count, sf.Transform.many(position=spots), sf.Character())
    for _ in range(60):
        world.step()
        now = np.array(next(world.columns(sf.Transform, sf.Character))[0].position)
        assert np.linalg.norm(now - spots, axis=1).max() <= 0.151
        spots = now
    assert sf.nearest(spots)[1].min() > 0.58
    assert spots[:, 0].max() < 0.6
    assert np.abs(spots[:, 1]).max() < 1e-3


@pytest.mark.parametrize("offset", [0, 0.05, 0.15])
def test_a_character_walks_on_with_another_on_its_head(world, offset):
    floor(world)
    lower = world.spawn(sf.Transform(), character := sf.Character())
    world.spawn(sf.Transform((offset, 1.9, 0)), sf.Character())
    world.step(20)
    assert track(world, lower, 60, lambda: character.move((2, 0, 0)))[-1, 0] == approx(2, abs=0.05)


def test_a_rider_has_room_on_a_lift_that_has_been_moved_ahead_of_it(world):
    lift = block(world, (0, -0.5, 0), (3, 1, 3), sf.RigidBody("kinematic"))
    world.spawn(sf.Transform((0, 3, 0)), sf.Collider.box((3, 1, 3)), parent=lift)
    hero = world.spawn(sf.Transform(), sf.Character())
    world.step()
    world.get(lift, sf.Transform).position.y += 0.1
    assert (sf.has_room(world, hero, 1.99), sf.has_room(world, hero, 2.05)) == (True, False)


def test_a_platform_that_is_not_snapped_carries_its_rider_however_far_but_flings_nobody(world):
    platform = block(world, (0, -0.5, 0), (3, 1, 3), sf.RigidBody("kinematic"))
    hero = world.spawn(sf.Transform(), sf.Character())
    world.step()
    world.get(platform, sf.Transform).position.x = 20
    world.get(hero, sf.Character).jump(1)
    assert track(world, hero, 10)[:, 0] == approx([20] * 10)


@pytest.mark.parametrize("cells", [3, 40])
def test_a_ball_rolls_over_the_sharp_edge_of_a_mesh_as_over_that_of_a_box(cells):
    def roll(ledge):
        world = sf.Game().start()
        world.spawn(ledge)
        return track(world, ball(world, (-0.5, 0.5, 0.03), velocity=(0.7, 0, 0)), 90)

    x, z = np.meshgrid(np.linspace(-2, 2, 2 * cells + 1), np.linspace(-2, 2, cells + 1))
    folded = np.stack([np.minimum(x, 0), np.minimum(-x, 0), z], axis=-1).reshape(-1, 3)
    mesh = sf.Mesh(folded, sf.Collider.heightfield(x * 0, 1).source.indices)
    on_box = roll(sf.Collider.box((2, 2, 4), offset=(-1, -1, 0)))
    assert on_box[-1, 1] < 0.4
    assert np.abs(roll(sf.Collider.mesh(mesh)) - on_box).max() < 0.05


@pytest.mark.parametrize("points", [17, 97])
@pytest.mark.parametrize(
    "shape", [sf.Collider.sphere(0.4), sf.Collider.capsule(0.4, 1.2), sf.Collider.box(0.8)]
)
def test_nothing_sinks_into_the_ridges_and_peaks_of_a_smooth_mesh(world, points, shape):
    x, z = np.meshgrid(*[np.linspace(-8, 8, points)] * 2)
    world.spawn(sf.Collider.heightfield(-(x**2 + z**2) / 40, 16, layers=2))
    # Straight onto corners and edges of the grid, along their normals.
    spots = np.array([(x, -(x**2 + z**2) / 40, z) for x in (-2, 0, 0.5, 4) for z in (0, 1, -4)])
    normals = spots * (0.05, 0, 0.05) + (0, 1, 0)
    poses, bodies = (
        sf.Transform.many(position=spots + normals),
        sf.RigidBody.many(velocity=-4 * normals),
    )
    world.spawn_many(12, poses, shape.replace(layer_mask=2), bodies)
    for _ in range(40):
        world.step()
        at = next(world.columns(sf.Transform, sf.RigidBody))[0].position
        assert sf.cast_rays(world, at, (0, -1, 0), layer_mask=2).distance.min() > 0.385


def test_a_character_that_walks_into_a_steep_crease_does_not_gather_speed(world):
    world.spawn(sf.Collider.heightfield(np.random.default_rng(1).uniform(0, 3, (41, 41)), 40))
    character = sf.Character()
    world.spawn(sf.Transform((-3.0671, 0.345, -0.0305)), character)
    run(world, 120, lambda: character.move((-5.09, 0, -6.5)))
    assert (character.grounded, character.velocity.y) == (True, 0)
