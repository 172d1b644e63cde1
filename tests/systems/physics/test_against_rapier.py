"""Our casts and overlaps beside rapier's, for every pair of shapes."""

import ast
import itertools
from pathlib import Path

import numpy as np
import pytest
import rapier3d as rp
from pytest import approx  # noqa: PT013
from scipy.optimize import minimize

import stepframe as sf
from stepframe.engine import collision
from support.physical import hills

KINDS = "box", "sphere", "capsule", "convex", "mesh", "heightfield"


def random_shape(kind, rng, scale=(1, 1, 1)):
    """Ours, and rapier's at that scale."""
    size, stretch = rng.uniform(0.4, 2, 3), np.abs(scale)
    if kind == "box":
        return sf.Collider.box(size), rp.SharedShape.cuboid(*(size * stretch / 2))
    if kind == "sphere":
        return sf.Collider.sphere(size[0] / 2), rp.SharedShape.ball(size[0] / 2 * stretch.max())
    if kind == "capsule":
        radius, height = size[0] / 4, size[1] + 2.5
        scaled = radius * max(stretch[0], stretch[2])
        theirs = rp.SharedShape.capsule_y(height * stretch[1] / 2 - scaled, scaled)
        return sf.Collider.capsule(radius, height), theirs
    points = rng.uniform(-1, 1, (60, 3)).astype(np.float32)
    if kind == "convex":
        return sf.Collider.convex(points), rp.SharedShape.convex_hull(points * np.float32(scale))
    ours = sf.Collider.mesh(sf.Mesh(points[:30]))
    if kind == "heightfield":
        ours = sf.Collider.heightfield(rng.uniform(-0.4, 0.4, (4, 6)), (3, 2))
    mesh = ours.source
    return ours, rp.SharedShape.trimesh(
        mesh.positions * np.float32(scale), mesh.indices.reshape(-1, 3)
    )


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def both_worlds(kind, rng, count):
    world, theirs = sf.Game().start(), rp.PhysicsWorld()
    for _ in range(count):
        scale = rng.uniform(0.7, 1.4, 3) * rng.choice([1, 1, -1], 3)
        ours, shape = random_shape(kind, rng, scale)
        position, rotation = rng.uniform(-4, 4, 3), unit(rng.normal(size=4))
        entity = world.spawn(sf.Transform(position, rotation, scale), ours)
        pose = rp.Isometry3(tuple(position), tuple(rotation))
        theirs.add_collider(rp.Collider.new(shape, position=pose, user_data=entity))
    theirs.update_query_pipeline()
    return world, theirs


@pytest.mark.parametrize("kind", KINDS)
def test_rays_meet_what_rapiers_do(kind, rng):
    world, theirs = both_worlds(kind, rng, 25)
    origins, directions = rng.uniform(-5, 5, (400, 3)), unit(rng.normal(size=(400, 3)))
    directions[:60] = np.eye(3)[rng.integers(3, size=60)] * rng.choice([1, -1], (60, 1))

    hits = sf.cast_rays(world, origins, directions * 3, 7)

    assert 50 < np.count_nonzero(hits.entity) < 390
    for i, (origin, way) in enumerate(zip(origins.tolist(), directions.tolist(), strict=True)):
        met = theirs.query_pipeline.cast_ray_and_get_normal(
            rp.Ray(tuple(origin), tuple(way)), 7, True
        )
        one = sf.cast_ray(world, origin, way, 7)
        assert hits.distance[i] == approx(met[1].toi if met else np.inf, abs=2e-3)
        assert (one.entity if one else 0) == hits.entity[i]
        if met and met[1].toi:
            assert hits.entity[i] == theirs.colliders[met[0]].user_data
            # rapier iterates on capsules and hulls, and stops well short of full precision.
            assert hits.normal[i] == approx(met[1].normal.to_tuple(), abs=0.05)
            assert hits.point[i] == approx(origins[i] + directions[i] * one.distance, abs=1e-5)


@pytest.mark.parametrize(("cast", "kind"), list(itertools.product(KINDS[:5], KINDS)))
def test_shapes_meet_and_overlap_what_rapiers_do(cast, kind, rng):
    world, theirs = both_worlds(kind, rng, 8)
    queries, outcomes = theirs.query_pipeline, set()
    for _ in range(30):
        ours, shape = random_shape(cast, rng)
        origin, rotation = rng.uniform(-6, 6, 3), unit(rng.normal(size=4))
        way = unit(rng.normal(size=3) * 2 - origin)
        pose, inside = rp.Isometry3(tuple(origin), tuple(rotation)), []
        queries.intersect_shape(pose, shape, inside.append)

        found = sf.overlapping(world, ours, origin, rotation=rotation)
        hit = sf.cast_shape(world, ours, origin, way, 9, rotation=rotation)

        assert found == sorted(theirs.colliders[each].user_data for each in inside)
        if found:
            assert (hit.entity, hit.distance) == (found[0], 0)
        elif met := queries.cast_shape(pose, tuple(way), shape, rp.ShapeCastOptions(9)):
            # Along the normal, since rapier's error grows as a cast comes to graze.
            assert (hit.distance - met[1].time_of_impact) * (hit.normal @ way) == approx(
                0, abs=5e-3
            )
            speck = sf.Collider.sphere(1e-3)
            assert hit.entity in sf.overlapping(world, speck, hit.point)
            there = origin + way * hit.distance
            assert not sf.overlapping(world, ours, there + hit.normal * 1e-4, rotation=rotation)
            assert sf.overlapping(world, ours, there + way * 1e-4, rotation=rotation)
        else:
            assert hit is None
        outcomes.add(hit and hit.distance > 0)
    assert True in outcomes


@pytest.mark.parametrize("size", [1e-3, 1, 2e3, 1e6])
def test_a_box_is_met_exactly_whatever_its_size(world, rng, size):
    world.spawn(sf.Transform((0, -0.5, 0)), sf.Collider.box((size, 1, size)))
    shapes = sf.Collider.sphere(1), sf.Collider.capsule(0.3, 2), sf.Collider.box(2)
    for x, z in rng.uniform(-size / 2, size / 2, (20, 2)):
        for shape in (*shapes, sf.Collider.convex(sf.Mesh.cube(2))):
            hit = sf.cast_shape(world, shape, (x, 4, z), (0, -1, 0))
            assert (hit.distance, *hit.normal) == approx((3, 0, 1, 0), abs=1e-5)


def test_a_sphere_meets_a_hull_where_an_optimiser_says_that_it_is_a_radius_away(world, rng):
    points = rng.normal(size=(12, 3)).astype(np.float32)
    world.spawn(sf.Collider.convex(points))
    for origin in unit(rng.normal(size=(5, 3))) * 9:
        centre = (
            origin
            - unit(origin) * sf.cast_shape(world, sf.Collider.sphere(2), origin, -origin).distance
        )
        nearest = minimize(
            lambda weights, centre=centre: ((weights @ points - centre) ** 2).sum(),
            np.full(12, 1 / 12),
            bounds=[(0, 1)] * 12,
            constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
            tol=1e-12,
        )
        assert nearest.fun == approx(4, abs=1e-5)


def test_a_heightfield_has_each_height_in_its_place_and_no_crack(world):
    heights = np.random.default_rng(2).uniform(0, 3, (5, 9))
    world.spawn(sf.Transform((10, 1, 20)), sf.Collider.heightfield(heights, (16, 4)))
    x, z = np.meshgrid(np.linspace(2, 18, 17), np.linspace(18, 22, 9))

    hits = sf.cast_rays(world, np.stack([x, x * 0 + 9, z], axis=-1), (0, -1, 0))

    assert hits.point[::2, ::2, 1] == approx(heights + 1, abs=1e-5)
    assert hits.point[::2, 1::2, 1] == approx((heights[:, 1:] + heights[:, :-1]) / 2 + 1, abs=1e-5)
    assert hits.entity.all()
    assert (hits.normal[..., 1] > 0).all()
    assert sf.cast_ray(world, (18.01, 9, 20), (0, -1, 0)) is None


def test_a_heightfields_mesh_faces_up_and_its_texture_spans_it():
    mesh = hills().source
    assert (mesh.normals[:, 1] > 0.5).all()
    assert (*mesh.uvs.min(0), *mesh.uvs.max(0)) == (0, 0, 1, 1)


def test_the_kernels_use_no_maths_that_differs_between_systems():
    exact = {"math.sqrt", "math.inf", "math.copysign", "np.dtype"}
    for path in Path(collision.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("math", "np"):
                is_type = isinstance(getattr(np, node.attr, None), type)
                assert is_type or ast.unparse(node) in exact, path
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
                assert isinstance(node.left, ast.Constant), path
