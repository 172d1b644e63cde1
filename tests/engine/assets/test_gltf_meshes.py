import sys

import meshopt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stepframe.engine.errors import StepframeWarning
from support.asset_samples import PIXELS, draco_primitive, meshopt_accessor
from support.gltf_builder import QUAD, QUAD_INDICES, QUAD_UVS, TRIANGLE

UP = [(0, 0, 1)] * 3


def test_every_attribute_arrives_as_it_was_written(gltf, mesh_of):
    uvs, uvs1, colors, tangents = (np.random.default_rng(n).random((3, n)) for n in (2, 2, 4, 4))
    given = {"TEXCOORD_0": uvs, "TEXCOORD_1": uvs1 + 1, "COLOR_0": colors, "TANGENT": tangents}

    mesh = mesh_of(gltf.primitive(TRIANGLE, [2, 0, 1], NORMAL=UP, **given))

    assert_array_equal(mesh.positions, TRIANGLE)
    assert_array_equal(mesh.indices, [2, 0, 1])
    assert_array_equal(mesh.normals, UP)
    arrays = mesh.uvs, mesh.uvs1, mesh.colors, mesh.tangents
    for found, written in zip(arrays, given.values(), strict=True):
        assert_allclose(found, written, rtol=1e-6)
    assert not mesh.flat


def test_without_normals_a_mesh_is_flat_keeps_its_vertices_and_ignores_tangents(gltf, mesh_of):
    mesh = mesh_of(gltf.primitive([*QUAD, (9, 9, 9)], QUAD_INDICES, TANGENT=[(1, 0, 0, 1)] * 5))

    assert mesh.flat
    assert mesh.tangents is None
    assert_array_equal(mesh.positions, [*QUAD, (9, 9, 9)])


@pytest.mark.parametrize(
    ("mode", "kind", "indices"),
    [
        (0, "points", [4, 3, 2, 1, 0]),
        (1, "lines", [4, 3, 2, 1]),
        (2, "lines", [4, 3, 3, 2, 2, 1, 1, 0, 0, 4]),
        (3, "lines", [4, 3, 3, 2, 2, 1, 1, 0]),
        (4, "triangles", [4, 3, 2]),
        (5, "triangles", [4, 3, 2, 3, 1, 2, 2, 1, 0]),
        (6, "triangles", [3, 2, 4, 2, 1, 4, 1, 0, 4]),
    ],
)
def test_each_mode_becomes_the_list_that_the_specification_gives(
    gltf, mesh_of, mode, kind, indices
):
    mesh = mesh_of(gltf.primitive([*QUAD, (0, 2, 0)], [4, 3, 2, 1, 0], mode=mode))

    assert (mesh.mode, mesh.indices.tolist()) == (kind, indices)


def test_primitives_that_draw_nothing_are_left_out(gltf, load):
    model = load({"attributes": {}}, gltf.primitive(TRIANGLE[:2], mode=6))

    assert [node.primitives for node in model.nodes] == [(), ()]


def test_interleaved_attributes_are_told_apart(gltf, mesh_of):
    view = gltf.view(np.float32(np.hstack([TRIANGLE, UP])).tobytes(), byteStride=24)
    common = {"bufferView": view, "componentType": 5126, "count": 3, "type": "VEC3"}
    positions, normals = (gltf.add("accessors", byteOffset=at, **common) for at in (0, 12))

    mesh = mesh_of(gltf.primitive(positions, NORMAL=normals))

    assert_array_equal(mesh.positions, TRIANGLE)
    assert_array_equal(mesh.normals, UP)


@pytest.mark.parametrize("stride", [None, 8])
def test_joints_are_the_same_packed_or_padded_and_weights_are_normalised(gltf, mesh_of, stride):
    joints = [(1, 2, 3, 4), (5, 6, 7, 8), (9, 10, 11, 12)]
    stored = gltf.accessor(joints, "u1", stride=stride)

    mesh = mesh_of(gltf.primitive(JOINTS_0=stored, WEIGHTS_0=[(4, 2, 1, 1)] * 3))

    assert_array_equal(mesh.joints, joints)
    assert_array_equal(mesh.weights, [(0.5, 0.25, 0.125, 0.125)] * 3)


@pytest.mark.parametrize(
    ("dtype", "stored", "normalized", "meant"),
    [
        ("i1", (-128, -127, 127), True, (-1, -1, 1)),
        ("u1", (0, 51, 255), True, (0, 0.2, 1)),
        ("i2", (-32768, 0, 32767), True, (-1, 0, 1)),
        ("u2", (0, 13107, 65535), True, (0, 0.2, 1)),
        ("i2", (-300, 0, 7), False, (-300, 0, 7)),
    ],
)
def test_quantised_positions_are_scaled_only_if_normalised(
    gltf, mesh_of, dtype, stored, normalized, meant
):
    gltf.use("KHR_mesh_quantization", required=True)
    positions = gltf.accessor([stored], dtype, stride=8, normalized=normalized)

    assert_allclose(mesh_of(gltf.primitive(positions, mode=0)).positions, [meant], rtol=1e-6)


@pytest.mark.parametrize("has_view", [True, False])
def test_a_sparse_accessor_replaces_rows_of_its_view_or_of_zeros(gltf, mesh_of, has_view):
    positions = gltf.accessor(np.ones((3, 3)), sparse=gltf.sparse([0, 2], [(2, 3, 4), (5, 6, 7)]))
    if not has_view:
        del gltf.json["accessors"][positions]["bufferView"]

    mesh = mesh_of(gltf.primitive(positions))

    assert_array_equal(mesh.positions, [(2, 3, 4), [has_view] * 3, (5, 6, 7)])


def test_of_twelve_influences_the_strongest_eight_are_kept(gltf, mesh_of):
    sets = {}
    for n, joints in enumerate(np.arange(12).reshape(3, 4)):
        sets |= {f"JOINTS_{n}": [joints] * 3, f"WEIGHTS_{n}": [joints] * 3}

    mesh = mesh_of(gltf.primitive(**sets))

    assert sorted(mesh.joints[0]) == list(range(4, 12))
    assert_allclose(mesh.weights, mesh.joints / 60, rtol=1e-6)


def test_morph_targets_have_zeros_for_what_they_do_not_move(gltf, mesh_of):
    ones = np.ones((3, 3))
    targets = [{"POSITION": ones}, {"NORMAL": 2 * ones, "TANGENT": 3 * ones}]

    mesh = mesh_of(gltf.primitive(NORMAL=UP, TANGENT=[(1, 0, 0, 1)] * 3, targets=targets))

    assert_array_equal(mesh.morph_positions, [ones, 0 * ones])
    assert_array_equal(mesh.morph_normals, [0 * ones, 2 * ones])
    assert_array_equal(mesh.morph_tangents, [0 * ones, 3 * ones])


def test_a_node_has_its_own_weights_else_its_meshs_and_one_for_each_target(gltf, load):
    one, two = (gltf.primitive(targets=[{"POSITION": UP}] * count) for count in (1, 2))
    weighted = gltf.mesh(one, two, gltf.primitive(), weights=[0.25, 0.5])
    gltf.node(mesh=weighted)
    gltf.node(mesh=weighted, weights=[1, 2, 3])
    gltf.node(mesh=gltf.mesh(two))
    gltf.node(mesh=gltf.mesh(weights=[1]))

    nodes = load().nodes

    assert [node.weights for node in nodes] == [(0.25, 0.5), (1, 2), (0, 0), ()]
    padded, full, plain = (each.mesh.morph_positions for each in nodes[0].primitives)
    assert (len(padded), len(full), plain) == (2, 2, None)


@pytest.mark.parametrize(("uv_set", "tangent"), [(0, (1, 0, 0, 1)), (1, (-1, 0, 0, -1))])
def test_a_normal_map_gets_tangents_along_its_own_uv_set(gltf, mesh_of, uv_set, tangent):
    material = gltf.material(normalTexture={"index": gltf.texture(PIXELS), "texCoord": uv_set})
    uvs = {"TEXCOORD_0": QUAD_UVS, "TEXCOORD_1": np.multiply(QUAD_UVS, (-1, 1))}

    mesh = mesh_of(gltf.primitive(QUAD, QUAD_INDICES, material=material, **uvs))

    assert_allclose(mesh.tangents, [tangent] * 4, atol=1e-6)


def test_nan_in_shading_data_is_read_as_zero_with_a_warning(gltf, mesh_of):
    with pytest.warns(StepframeWarning, match="TEXCOORD_0 data holds NaN"):
        mesh = mesh_of(gltf.primitive(TEXCOORD_0=[(np.nan, 1)] * 3))

    assert_array_equal(mesh.uvs, [(0, 1)] * 3)


def test_nodes_that_use_one_mesh_share_it(gltf, load):
    mesh = gltf.mesh()
    gltf.node(mesh=mesh)
    gltf.node(mesh=mesh)

    first, second = load().nodes

    assert first.primitives[0].mesh is second.primitives[0].mesh


@pytest.mark.parametrize(("prefix", "version"), [("EXT", 0), ("KHR", 1)])
@pytest.mark.parametrize("index_mode", ["TRIANGLES", "INDICES"])
def test_meshopt_views_are_decompressed(gltf, mesh_of, prefix, version, index_mode):
    extension = f"{prefix}_meshopt_compression"
    positions = meshopt_accessor(gltf, np.float32(QUAD), "ATTRIBUTES", extension, version)
    indices = meshopt_accessor(gltf, np.uint16(QUAD_INDICES), index_mode, extension)

    mesh = mesh_of(gltf.primitive(positions, indices))

    assert_array_equal(mesh.positions, QUAD)
    assert_array_equal(mesh.indices, QUAD_INDICES)


def test_a_meshopt_filter_is_undone(gltf, mesh_of):
    filtered = meshopt.encode_filter_exp(np.float32(TRIANGLE), 15).view(np.float32)
    positions = meshopt_accessor(gltf, filtered, "ATTRIBUTES")
    gltf.json["bufferViews"][-1]["extensions"]["EXT_meshopt_compression"]["filter"] = "EXPONENTIAL"

    assert_allclose(mesh_of(gltf.primitive(positions)).positions, TRIANGLE, atol=1e-4)


@pytest.mark.parametrize("packaged", [False, True])
def test_draco_primitives_are_decompressed_and_normalised(gltf, load, monkeypatch, packaged):
    monkeypatch.setattr(sys, "frozen", packaged, raising=False)

    for node in load(draco_primitive(gltf), draco_primitive(gltf)).nodes:
        mesh = node.primitives[0].mesh
        assert_allclose(mesh.positions, QUAD, atol=1e-3)
        assert_array_equal(mesh.indices, QUAD_INDICES)
        assert_allclose(mesh.colors, [(1, 0, 0, 0.2)] * 4, rtol=1e-6)
