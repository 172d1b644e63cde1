"""What a bake reads from a world, its doors and links, and what it refuses."""

import hashlib
import re
import tracemalloc

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.navigation.baking import bake_layout
from support import nav_checks as checks
from support import nav_levels as levels
from support.nav_checks import connects, covers
from support.nav_levels import block, ground, turn

CRATE = (-1, 0, -1), (1, 3, 1)
LEAF = (-0.7, 0, -0.03), (0.7, 2.2, 0.03)
SIDES = (0, 0, -4), (0, 0, 4)


@pytest.fixture
def world():
    return levels.world_of(ground)


def digest(layout):
    return hashlib.sha256(b"".join(array.tobytes() for array in layout)).hexdigest()[:16]


@pytest.mark.parametrize(
    "build",
    [
        lambda world: None,
        lambda world: block(world, (0, 0, 0), (9, 3, 0.3)),
        lambda world: block(world, *CRATE, trigger=True),
        lambda world: levels.ramp(world, 60, width=0.1),
    ],
)
def test_a_world_with_nowhere_to_stand_gives_an_empty_mesh(build):
    layout = bake_layout(levels.world_of(build))

    checks.assert_well_formed(layout)
    assert (layout.polygons.shape, layout.vertices.shape) == ((0, 6), (0, 3))


def test_only_fixed_and_solid_colliders_count(world):
    bare = digest(bake_layout(world))
    block(world, *CRATE, trigger=True)
    block(world, *CRATE, layer_mask=0)
    block(world, *CRATE, sf.RigidBody())
    block(world, *CRATE, parent=world.spawn(sf.Transform(), sf.RigidBody("kinematic")))
    block(world, *CRATE, parent=world.spawn(sf.Transform(), sf.Character()))
    assert digest(bake_layout(world)) == bare

    block(world, *CRATE, sf.RigidBody("fixed"), layers=2)

    assert not covers(bake_layout(world), (0, 0, 0))
    assert digest(bake_layout(world, layer_mask=1)) == bare


def test_a_bake_leaves_the_world_as_it_was(world):
    levels.jumble(world, 1, 4)
    before = world.checksum()

    bake_layout(world)

    assert world.checksum() == before


def test_the_bits_do_not_depend_on_the_history_of_the_scene():
    fresh, used = (levels.world_of(lambda world: levels.jumble(world, 5)) for _ in range(2))
    saved = used.snapshot()
    for entity, _ in reversed(list(used.query(sf.Collider))):
        used.despawn(entity)
        block(used, *CRATE)
        sf.cast_ray(used, (0, 9, 0), (0, -1, 0))
    used.restore(saved)

    assert digest(bake_layout(used)) == digest(bake_layout(fresh))


def test_the_bits_are_the_same_on_every_platform(world):
    """The level is made with no system maths. A change to the method changes the digest."""
    levels.stairs(world, parent=world.spawn(sf.Transform((0, 0, 3), (0, 0.28, 0, 0.96))))
    world.spawn(sf.Transform((-3, 0, -3), (0.6, 0, 0, 0.8)), sf.Collider.capsule(1, 4))
    spike = sf.Collider.convex([(0, 0, 0), (3, 0, 0), (0, 0, 3), (1, 1, 1), (1, 0.5, 1.5)])
    world.spawn(sf.Transform((1, 0, -5)), spike)
    block(world, *LEAF, sf.NavDoor())

    assert digest(bake_layout(world)) == "e5a3509f572fc46f"


@pytest.mark.parametrize("degrees", [0, 10, 45, 200])
def test_a_door_marks_all_the_ground_within_the_radius_and_little_more(world, degrees):
    place = world.spawn(sf.Transform(rotation=turn(degrees)))
    levels.doorway(world, 1.4, length=20, parent=place)
    hinge = world.spawn(sf.Transform(), sf.NavDoor(), sf.RigidBody("kinematic"), parent=place)
    block(world, *LEAF, parent=world.spawn(sf.Transform(), parent=hinge))
    block(world, (-2, 0, -2), (2, 2, 2), parent=hinge, trigger=True)
    normal = np.asarray(turn(degrees) @ sf.Vec3(0, 0, 1))

    layout = bake_layout(world)

    checks.assert_well_formed(layout)
    assert layout.door_entities.tolist() == [hinge]
    assert connects(layout, 3 * normal, -3 * normal)
    assert not connects(layout, 3 * normal, -3 * normal, shut=[0])
    points = np.random.default_rng(0).uniform(-1, 1, (3000, 3)) * (1, 0, 1)
    polygons = checks.locate(layout, points)[0]
    depths = np.abs(points @ normal)[polygons >= 0]
    is_door = layout.doors[polygons[polygons >= 0], 0]
    assert depths[is_door < 0].min() > 0.3
    assert depths[is_door == 0].max() < 0.58
    assert len(layout.polygons) < 25


@pytest.mark.parametrize("z", [0, 0.25, 0.5, 0.75])
def test_a_thin_door_shuts_however_coarse_the_cells(world, z):
    block(world, (-6, 0, z), (6, 2, z + 0.01), sf.NavDoor())

    layout = bake_layout(world, cell_size=1)

    assert [connects(layout, *SIDES, shut) for shut in ([], [0])] == [True, False]


def test_each_door_has_its_own_ground_on_its_own_storey(world):
    block(world, (-6, 2.8, -6), (6, 3, 6))
    upper = block(world, (-6, 3, -0.1), (6, 5, 0.1), sf.NavDoor())
    thick = block(world, (-5, -0.5, 2), (-1, 2.5, 5), sf.NavDoor(open=True))
    marker = block(world, (2, 0, 2), (4, 2, 4), sf.NavDoor(), trigger=True)

    layout = bake_layout(world)

    points = [(0, 3, 0), (-3, 0, 3.5), (3, 0, 3), (0, 0, 0), (-3, 3, 3.5)]
    assert layout.door_entities.tolist() == [upper, thick, marker]
    assert layout.doors[checks.locate(layout, points)[0]].tolist() == [[0], [1], [2], [-1], [-1]]


def test_either_leaf_of_a_double_door_lets_an_agent_through(world):
    levels.doorway(world, 2.4)
    block(world, (-1.2, 0, -0.03), (0, 2.2, 0.03), sf.NavDoor())
    block(world, (0, 0, -0.03), (1.2, 2.2, 0.03), sf.NavDoor())

    layout = bake_layout(world)

    assert [connects(layout, *SIDES, shut) for shut in ([0], [1], [0, 1])] == [True, True, False]
    assert len(layout.polygons) < 30


@pytest.mark.parametrize("seed", range(3))
def test_no_open_ground_is_near_a_shut_door_whichever_others_overlap_it(world, seed):
    rng = np.random.default_rng(seed)
    middles, halves = rng.uniform(-1.5, 1.5, (5, 2)), rng.uniform(0.02, 1.5, (5, 2)) ** 2
    middles[1], halves[1] = middles[0], halves[0]  # A door and its bars, in one place.
    for (x, z), (u, v) in zip(middles - halves, middles + halves, strict=True):
        block(world, (x, 0, z), (u, 2, v), sf.NavDoor())

    layout = bake_layout(world)

    checks.assert_well_formed(layout)
    points = rng.uniform(-4, 4, (3000, 3)) * (1, 0, 1)
    doors = layout.doors[checks.locate(layout, points)[0]]
    outside = np.maximum(abs(points[:, None, ::2] - middles) - halves, 0)
    distances = np.linalg.norm(outside, axis=2)
    is_needed = (doors[..., None] == np.arange(5)).any(axis=1)
    assert distances[~is_needed].min() > 0.27
    assert distances[is_needed].max() < 0.56


def test_a_door_with_no_collider_is_warned_of(world):
    world.spawn(sf.Transform(), sf.NavDoor(), name="gate")

    with pytest.warns(sf.StepframeWarning, match="NavDoor of .*'gate'.* has no Collider"):
        bake_layout(world)


def test_links_start_at_their_entities_places_in_the_world(world):
    place = world.spawn(sf.Transform((1, 2, 3), scale=2))
    first = world.spawn(sf.Transform((1, 0, 0)), sf.NavLink((4, 5, 6)), parent=place)
    second = world.spawn(sf.Transform(), sf.NavLink((0, 1, 0), both_ways=False))

    layout = bake_layout(world)

    assert layout.link_entities.tolist() == [first, second]
    assert layout.link_ends.tolist() == [[[3, 2, 3], [4, 5, 6]], [[0, 0, 0], [0, 1, 0]]]
    assert layout.link_both_ways.tolist() == [True, False]


def test_a_link_needs_a_transform_and_finite_ends(world):
    with pytest.raises(sf.Error, match="NavLink starts at its entity's Transform"):
        world.spawn(sf.NavLink((0, 0, 0)))
    link = world.spawn(sf.Transform(), sf.NavLink((0, 0, 0)), name="leap")
    world.get(link, sf.NavLink).to[0] = np.nan

    with pytest.raises(sf.Error, match=r"NavLink of .*'leap'.*Give finite numbers"):
        bake_layout(world)


def test_a_collider_with_no_place_is_named(world):
    lost = world.spawn(sf.Transform(), sf.Collider.box(), name="lost")
    world.get(lost, sf.Transform).scale[0] = 0

    with pytest.raises(sf.Error, match=r"'lost'.*has no place"):
        bake_layout(world)


def test_bounds_cut_the_mesh_and_leave_out_other_storeys():
    world = levels.world_of(lambda world: ground(world, 2000))
    block(world, (-9, 5, -9), (9, 6, 9))
    block(world, (5.1, 0, -20), (6, 3, 0))

    layout = bake_layout(world, bounds=((-5, 0, -3), (5, 2, 3)))

    assert layout.vertices.min(axis=0) == pytest.approx((-4.97, 0, -2.97), abs=0.03)
    assert layout.vertices.max(axis=0) == pytest.approx((4.97, 0, 2.97), abs=0.03)
    assert not covers(layout, (4.9, 0, -2))
    assert not len(bake_layout(world, bounds=((0, 10, 0), (5, 20, 5))).polygons)


@pytest.mark.parametrize(("size", "storeys"), [(2000, 1), (1e9, 1), (100, 60)])
def test_too_large_a_level_is_refused_before_memory_is_taken(size, storeys):
    world = levels.world_of(lambda world: None)
    for storey in range(storeys):
        ground(world, size, world.spawn(sf.Transform((0, 3 * storey, 0))))
    bake_layout(world, bounds=((0, 0, 0), (1, 1, 1)))  # Loads what a bake needs.
    tracemalloc.start()
    try:
        with pytest.raises(sf.Error, match=r"too large for cells of 0\.15 m.*bounds=") as refusal:
            bake_layout(world)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 5e6
    if size < 1e9:
        cell = float(re.search(r"cell_size=([\d.]+)", str(refusal.value))[1])
        assert 6e6 < storeys * (size / cell) ** 2 < 12e6


def test_a_level_too_far_out_for_its_cells_is_refused_with_a_size_that_works():
    world = levels.world_of(lambda w: ground(w, 30, w.spawn(sf.Transform((1e6, 0, 0)))))

    with pytest.raises(sf.Error, match=r"1,000,0\d\d m from the origin.*cell_size=0\.5\."):
        bake_layout(world)

    assert covers(bake_layout(world, cell_size=0.5), (1e6, 0, 0))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("radius", 0),
        ("radius", "wide"),
        ("height", float("nan")),
        ("step_height", -1),
        ("max_slope", 45),
        ("cell_size", 0),
        ("layer_mask", -1),
        ("bounds", (1, 2, 3)),
        ("bounds", ((1, 1, 1), (0, 2, 2))),
        ("bounds", ((0, 0, 0), (1, float("nan"), 1))),
    ],
)
def test_a_bad_argument_is_named(world, name, value):
    with pytest.raises(sf.Error, match=f"NavMesh.bake's {name}"):
        bake_layout(world, **{name: value})
