"""The shape of the baked mesh, for each thing that levels are made of."""

import math

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.navigation.baking import bake_layout
from support import nav_checks as checks
from support import nav_levels as levels
from support.nav_checks import connects, covers
from support.nav_levels import block, ground, turn

START = -2, 0, 0


@pytest.fixture
def world():
    return levels.world_of(lambda world: None)


def baked(world, **options):
    layout = bake_layout(world, **options)
    checks.assert_well_formed(layout)
    return layout


def walks(world, start, goal, **body):
    return not len(checks.failed_walks(world, [[start, goal]], 200, **body))


def test_a_floor_is_one_polygon_that_keeps_the_radius_from_its_edges(world):
    ground(world, 10)

    layout = baked(world)

    assert layout.polygons.shape == (1, 6)
    assert len(layout.vertices) == 4
    assert np.abs(layout.vertices) == pytest.approx(np.tile((4.67, 0, 4.67), (4, 1)), abs=0.03)


@pytest.mark.parametrize("gap", [0, 0.03])
def test_tiles_with_no_more_than_a_crack_between_them_are_one_floor(world, gap):
    for x in range(6):
        for z in range(6):
            block(world, (x, -0.1, z), (x + 1 - gap, 0, z + 1 - gap))

    layout = baked(world)

    assert len(layout.polygons) <= 2
    assert checks.total_area(layout) == pytest.approx(5.33**2, rel=0.03)


@pytest.mark.parametrize("seed", range(24))
def test_a_metre_wide_doorway_is_open_at_any_angle_and_offset(world, seed):
    rng = np.random.default_rng(seed)
    pose = sf.Transform(rng.uniform(-9, 9, 3), turn([0, 45, rng.uniform(0, 360)][min(seed, 2)]))
    place = world.spawn(pose)
    ground(world, 5, place)
    levels.doorway(world, 1, rng.choice([0.01, 0.2, 1]), parent=place)
    points = np.array([(0, 0, -2), (0, 0, 2), (-0.1, 0, 0), (0.1, 0, 0), (0.23, 0, 0)])
    matrix = world.world_matrix(place)
    start, goal, left, right, jamb = points @ matrix[:3, :3].T + matrix[:3, 3]

    layout = baked(world)

    assert connects(layout, start, goal)
    assert [covers(layout, point) for point in (left, right, jamb)] == [True, True, False]


@pytest.mark.parametrize("cell_size", [None, 0.05, 0.5])
@pytest.mark.parametrize("degrees", [0, 17, 45])
def test_a_thin_wall_with_a_gap_narrower_than_the_agent_is_shut(world, degrees, cell_size):
    ground(world, 8)
    levels.doorway(world, 0.57, 0.001, parent=world.spawn(sf.Transform(rotation=turn(degrees))))

    assert not connects(baked(world, cell_size=cell_size), (0, 0, -2.5), (0, 0, 2.5))


def test_a_pole_thinner_than_a_cell_is_kept_clear_of_with_a_few_corners(world):
    ground(world)
    block(world, (0.01, 0, 0.01), (0.02, 3, 0.02))

    layout = baked(world)

    distances = np.hypot(*(checks.border(layout)[:, ::2] - 0.015).T)
    assert 0.29 < distances.min() < distances[distances < 2].max() < 0.41
    assert len(layout.vertices) <= 4 + 8


@pytest.mark.parametrize(
    ("rise", "tread", "is_climbed"),
    [(0.18, 0.28, True), (0.3, 0.3, True), (0.25, 0.18, True), (0.3015, 0.5, False)],
)
def test_stairs_lead_up_if_a_character_can_climb_them(world, rise, tread, is_climbed):
    ground(world)
    top = levels.stairs(world, 8, rise, tread, width=1)

    assert connects(baked(world), START, top) == walks(world, START, top) == is_climbed


@pytest.mark.parametrize(
    ("degrees", "limit", "step"), [(20, 45, 0), (45, 45, 0.3), (47, 45, 0.3), (65, 70, 0.3)]
)
def test_a_ramp_leads_up_if_a_character_can_climb_it(world, degrees, limit, step):
    ground(world)
    top = levels.ramp(world, degrees)
    body = {"max_slope": math.radians(limit), "step_height": step}

    is_joined = connects(baked(world, **body), START, top)

    assert is_joined == walks(world, START, top, **body) == (degrees <= limit)


@pytest.mark.parametrize(("height", "is_climbed"), [(0.1, True), (0.28, False)])
def test_a_steep_kerb_stops_the_mesh_where_it_stops_a_character(world, height, is_climbed):
    ground(world)
    top = levels.ramp(world, 60, height, width=12)

    assert connects(baked(world), START, top) == walks(world, START, top) == is_climbed


def test_a_low_log_that_a_character_cannot_stand_on_the_side_of_is_in_the_way(world):
    ground(world)
    world.spawn(sf.Transform((0, 0.04, 0), turn(90, (1, 0, 0))), sf.Collider.capsule(0.25, 14))

    assert not walks(world, START, (2, 0, 0), speed=1)
    assert not connects(baked(world), START, (2, 0, 0))


def test_bevelled_steps_are_climbed(world):
    ground(world)
    profile = [(0, -1), (0, -0.03), (0.02, 0), (3, 0), (3, -1)]
    step = sf.Collider.convex([(x, y, z) for x, y in profile for z in (-1, 1)])
    for k in range(5):
        world.spawn(sf.Transform((0.3 * k, 0.2 * (k + 1), 0)), step)

    assert connects(baked(world), START, (3, 1, 0))
    assert walks(world, START, (3, 1, 0))


@pytest.mark.parametrize("seed", range(6))
def test_stairs_a_metre_wide_are_open_at_any_angle_and_offset(world, seed):
    rng = np.random.default_rng(seed)
    place = world.spawn(sf.Transform(rng.uniform(-1, 1, 3), turn(rng.uniform(0, 360))))
    ground(world, 8, place)
    ends = np.array([START, levels.stairs(world, 5, width=1, parent=place)])
    matrix = world.world_matrix(place)

    assert connects(baked(world), *(ends @ matrix[:3, :3].T + matrix[:3, 3]))


@pytest.mark.parametrize("degrees", [0, 33])
def test_a_ramp_and_the_floors_at_its_ends_are_exact_to_a_centimetre(world, degrees):
    ground(world, 16)
    place = world.spawn(sf.Transform(rotation=turn(degrees)))
    run = levels.ramp(world, 25, 2.5, width=4, parent=place)[0] - 1.5

    points = checks.scattered(baked(world), 4000)

    along = points @ np.asarray(turn(degrees) @ sf.Vec3(1, 0, 0))
    errors = np.abs(checks.ground_errors(world, points))
    is_plain = (np.abs(along - run) > 0.5) & (np.abs(along - 0.3) > 0.9)
    assert errors[is_plain].max() < 0.012
    assert errors.max() < 0.3


def test_the_floor_around_stairs_is_exact_and_the_stairs_are_few_polygons(world):
    ground(world)
    levels.stairs(world, 12)

    layout = baked(world)

    points = checks.scattered(layout, 4000)
    errors = np.abs(checks.ground_errors(world, points))
    assert errors[(points[:, 0] < -0.5) | (np.abs(points[:, 2]) > 1.5)].max() < 0.012
    assert errors.max() < 0.3
    assert len(layout.polygons) < 30


def test_spiral_stairs_wind_over_themselves(world):
    ground(world)
    top = levels.spiral(world)

    layout = baked(world)

    assert connects(layout, (4, 0, 4), top)
    assert np.abs(checks.ground_errors(world, checks.scattered(layout, 2000))).max() < 0.31
    assert not len(checks.failed_walks(world, checks.tours(layout, 60), 100))


@pytest.mark.parametrize(("ceiling", "has_room"), [(1.78, False), (1.8, True), (4, True)])
def test_a_bridge_is_walked_over_and_if_there_is_room_under(world, ceiling, has_room):
    ground(world)
    block(world, (-0.5, ceiling, -6), (0.5, ceiling + 0.2, 6))

    layout = baked(world)

    assert connects(layout, (0, ceiling + 0.2, -5), (0, ceiling + 0.2, 5))
    assert not connects(layout, START, (0, ceiling + 0.2, 0))
    assert connects(layout, START, (2, 0, 0)) == walks(world, START, (2, 0, 0)) == has_room


@pytest.mark.parametrize(("lintel", "has_room"), [(1.9, False), (2.15, True)])
def test_a_step_just_behind_a_lintel_needs_the_headroom_too(world, lintel, has_room):
    ground(world)
    block(world, (0, 0, -6), (6, 0.28, 6))
    block(world, (-0.3, lintel, -6), (-0.1, 3, 6))
    goal = 2, 0.28, 0

    assert connects(baked(world), START, goal) == walks(world, START, goal) == has_room


def test_the_mesh_keeps_the_radius_from_a_hole(world):
    for quarter in range(4):
        place = world.spawn(sf.Transform(rotation=turn(90 * quarter)))
        block(world, (-4, -1, -4), (1, 0, -1), parent=place)

    layout = baked(world)

    outside = np.maximum(np.abs(checks.border(layout)[:, ::2]) - 1, 0)
    assert 0.28 < np.hypot(*outside.T).min() < 0.35
    assert connects(layout, START, (2, 0, 0))


@pytest.mark.parametrize(
    "shape",
    [
        sf.Collider.box(6),
        sf.Collider.sphere(3),
        sf.Collider.capsule(3, 9),
        sf.Collider.convex(sf.Mesh.cube(6)),
    ],
    ids=lambda shape: shape.shape,
)
@pytest.mark.parametrize("scale", [1, (1, -1, 1)])
def test_there_is_no_floor_inside_a_solid_but_there_is_on_top(world, shape, scale):
    ground(world)
    world.spawn(sf.Transform(scale=scale), shape)
    top = sf.cast_ray(world, (0, 9, 0), (0, -1, 0)).point

    layout = baked(world)

    assert [covers(layout, at) for at in ((0, 0, 0), (5, 0, 5), top)] == [False, True, True]
    points = checks.border(layout)
    assert checks.clearances(world, points[points[:, 1] < 0.01]).min() > 0.28


def test_a_mesh_collider_is_hollow_and_has_two_sides(world):
    world.spawn(sf.Transform((0, 3, 0)), sf.Collider.mesh(sf.Mesh.cube(6)))

    layout = baked(world)

    assert sorted(corners[0, 1] for corners in checks.outlines(layout)) == pytest.approx([0, 6])


def test_a_level_as_one_model_gives_what_its_boxes_do(world):
    ground(world)
    levels.doorway(world, parent=world.spawn(sf.Transform((0, 0, 3), turn(10))))
    top = levels.stairs(world, 5)
    cube = (sf.Primitive(sf.Mesh.cube(), sf.Material()),)
    nodes = []
    for entity, collider in world.query(sf.Collider):
        at, rotation = world.world_position(entity), world.world_rotation(entity)
        pose = {"position": tuple(at), "rotation": tuple(rotation), "scale": collider.size}
        nodes.append(sf.Node(f"box{entity}", **pose, primitives=cube))
    level = sf.Collider.mesh(sf.make_model(nodes))

    boxes, model = baked(world), baked(levels.world_of(lambda w: w.spawn(sf.Transform(), level)))

    assert connects(model, (0, 0, 5), top)
    assert checks.total_area(model) == pytest.approx(checks.total_area(boxes), rel=0.01)


def test_terrain_is_followed_closely_with_fewer_polygons_than_it_has_triangles(world):
    levels.hills(world, points=33, roughness=0.02)

    layout = baked(world)

    assert checks.total_area(layout) == pytest.approx(15.35**2, rel=0.02)
    assert np.abs(checks.ground_errors(world, checks.scattered(layout, 5000))).max() < 0.2
    assert len(layout.polygons) < 100


@pytest.mark.parametrize("offset", [(5000, -3000, 7000), (-100_000, 10, 100_000)])
def test_a_level_far_from_the_origin_is_as_sound(world, offset):
    place = world.spawn(sf.Transform(offset, turn(20)))
    ground(world, parent=place)
    levels.doorway(world, parent=place)

    layout = baked(world)

    assert connects(layout, np.add(offset, (0, 0, -4)), np.add(offset, (0, 0, 4)))
    assert checks.clearances(world, checks.border(layout)).min() > 0.27
    assert len(layout.polygons) < 20


@pytest.mark.parametrize(
    ("seed", "body"),
    [
        *((seed, {}) for seed in range(5)),
        (6, {"radius": 0.2, "height": 1.6, "step_height": 0.2, "max_slope": 0.6}),
        (7, {"radius": 0.45, "height": 2.0}),
    ],
)
def test_a_random_level_agrees_with_rays_and_with_characters(world, seed, body):
    levels.jumble(world, seed)
    radius = body.get("radius", 0.3)

    layout = baked(world, **body)

    edge = checks.border(layout)
    errors = checks.ground_errors(world, np.concatenate([edge, checks.scattered(layout, 1000)]))
    assert np.abs(errors).max() < 0.35
    feet = edge - np.outer(errors[: len(edge)], checks.UP)
    assert checks.clearances(world, feet).min() > radius - 0.025
    roomy = checks.open_ground(world, 8, radius + 0.25, spacing=0.8)
    assert len(roomy) > 20
    assert (checks.locate(layout, roomy)[0] >= 0).all()
    assert not len(checks.failed_walks(world, checks.tours(layout, 80, seed), 100, **body))
