"""Generated tangents, against those that Blender exported."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import stepframe as sf
from stepframe.engine.assets import tangent_space
from support.gltf_builder import image_bytes

EXPORT = Path(__file__).with_name("samples") / "tangents.glb"


@pytest.fixture(scope="module")
def blenders():
    document = EXPORT.read_bytes()
    (length,) = struct.unpack_from("<I", document, 12)
    assert "Blender" in json.loads(document[20 : 20 + length])["asset"]["generator"]
    return {node.name: node.primitives[0].mesh for node in sf.load_model(EXPORT).nodes}


@pytest.fixture
def bumpy(gltf):
    return gltf.material(normalTexture={"index": gltf.texture([[(128, 128, 255)]])})


def vertices_as(how, mesh):
    """The attributes and the indices of the same triangles, as another exporter might list them."""
    rows = np.hstack([mesh.positions, mesh.normals, mesh.uvs])
    if how == "as exported":
        return rows, mesh.indices
    if how == "unshared":
        return rows[mesh.indices], np.arange(len(mesh.indices))
    welded, places = np.unique(rows, axis=0, return_inverse=True)
    return welded, places.ravel()[mesh.indices]


@pytest.mark.parametrize("how", ["as exported", "unshared", "welded"])
@pytest.mark.parametrize("name", ["swirled", "mirrored", "faceted"])
def test_every_corner_gets_blenders_tangent(gltf, mesh_of, blenders, bumpy, name, how):
    exported = blenders[name]
    rows, indices = vertices_as(how, exported)
    attributes = {"NORMAL": rows[:, 3:6], "TEXCOORD_0": rows[:, 6:]}

    mesh = mesh_of(gltf.primitive(rows[:, :3], indices, material=bumpy, **attributes))

    assert_allclose(mesh.tangents[mesh.indices], exported.tangents[exported.indices], atol=1e-4)
    assert_array_equal(mesh.positions[: len(rows)], rows[:, :3])
    assert (len(mesh.positions) > len(rows)) == ((name, how) == ("mirrored", "welded"))


def test_a_vertex_that_is_copied_keeps_its_joints_and_morphs(gltf, mesh_of, blenders, bumpy):
    rows, indices = vertices_as("welded", blenders["mirrored"])
    joints = np.outer(np.arange(len(rows)), (1, 0, 0, 0))
    skin = {"JOINTS_0": joints, "WEIGHTS_0": [(1, 0, 0, 0)] * len(rows)}
    attributes = {"NORMAL": rows[:, 3:6], "TEXCOORD_0": rows[:, 6:], **skin}
    more = {"targets": [{"POSITION": 2 * rows[:, :3]}], "material": bumpy}

    mesh = mesh_of(gltf.primitive(rows[:, :3], indices, **attributes, **more))

    assert_array_equal(mesh.joints[mesh.indices, 0], indices)
    assert_array_equal(mesh.morph_positions[0], 2 * mesh.positions)


def test_an_obj_file_gets_the_same_tangents(blenders, tmp_path):
    exported = blenders["mirrored"]
    parts = {"v": exported.positions, "vn": exported.normals, "vt": exported.uvs * (1, -1) + (0, 1)}
    lines = [f"{key} {' '.join(map(str, row))}" for key in parts for row in parts[key].tolist()]
    faces = exported.indices.reshape(-1, 3) + 1
    lines += ["f " + " ".join(f"{n}/{n}/{n}" for n in face) for face in faces]
    (tmp_path / "horn.obj").write_text("\n".join(["mtllib horn.mtl", "usemtl a", *lines]))
    (tmp_path / "horn.mtl").write_text("newmtl a\nnorm flat.png")
    (tmp_path / "flat.png").write_bytes(image_bytes([[(128, 128, 255)]]))

    mesh = sf.load_model(tmp_path / "horn.obj").nodes[0].primitives[0].mesh

    assert_allclose(mesh.tangents[mesh.indices], exported.tangents[exported.indices], atol=1e-4)


def test_any_triangles_at_all_get_unit_tangents_across_their_normals(rng):
    for _ in range(40):  # On so small a grid, most are degenerate, doubled or joined wrongly.
        triangles = rng.integers(0, 9, (rng.integers(1, 30), 3))
        mesh = sf.Mesh(rng.integers(0, 3, (10, 3)), triangles, uvs=rng.integers(0, 2, (10, 2)))
        given = {name: getattr(mesh, name) for name in ("positions", "normals", "indices")}

        made = tangent_space.with_tangents(given, mesh.uvs)

        assert_array_equal(made["positions"][made["indices"]], mesh.positions[mesh.indices])
        assert_allclose(np.linalg.norm(made["tangents"], axis=1), 2**0.5, atol=1e-5)
        assert_allclose((made["tangents"][:, :3] * made["normals"]).sum(axis=1), 0, atol=1e-3)
