"""Files that other programs exported, against rest poses that three.js computed."""

import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from stepframe.engine.assets.loading import load_hdr, load_model
from support.needs import real_models


def world_matrices(model):
    matrices = {}
    pending = [(root, np.eye(4)) for root in model.scenes[model.scene]]
    while pending:
        index, above = pending.pop()
        node, local = model.nodes[index], np.eye(4)
        local[:3] = np.c_[Rotation.from_quat(node.rotation).as_matrix() * node.scale, node.position]
        matrices[index] = above @ local
        pending += [(child, matrices[index]) for child in node.children]
    return matrices


def rest_vertices(model, matrices):
    for index, matrix in matrices.items():
        node = model.nodes[index]
        for mesh in (primitive.mesh for primitive in node.primitives):
            points = mesh.positions.astype(float)
            if mesh.morph_positions is not None:
                points += np.tensordot(node.weights, mesh.morph_positions, 1)
            points = np.c_[points, np.ones(len(points))]
            if node.skin and mesh.joints is not None:
                palette = [matrices[joint] for joint in node.skin.joints] @ node.skin.inverse_bind
                yield np.einsum("vk,vkij,vj->vi", mesh.weights, palette[mesh.joints], points)
            else:
                yield points @ matrix.T


@pytest.mark.parametrize("path", real_models("*.gltf", "*.glb"))
def test_a_real_gltf_file_has_its_reference_rest_pose_and_clips(path):
    expected = json.loads(path.with_name(f"{path.name}.expected.json").read_text("utf-8"))
    rest = expected["rest"]

    model = load_model(path)

    matrices = world_matrices(model)
    for index, columns in rest["nodes"].items():
        assert_allclose(matrices[int(index)].T.ravel(), columns, atol=1e-4 * np.abs(columns).max())
    points = np.vstack(list(rest_vertices(model, matrices)))[:, :3]
    assert (model.scene, len(points)) == (expected["scene"], rest["vertex_count"])
    bounds = [rest["min"], rest["max"], rest["centroid"]]
    found = [points.min(axis=0), points.max(axis=0), points.mean(axis=0)]
    assert_allclose(found, bounds, atol=1e-4 * np.abs(bounds).max())
    for animation in expected["animations"]:
        clip = model.clips[animation["index"]]
        assert clip.name == (animation["name"] or str(animation["index"]))
        assert clip.duration == pytest.approx(animation["duration"], rel=1e-5)


@pytest.mark.parametrize("path", real_models("*.obj"))
def test_a_real_obj_file_has_the_bounds_of_its_vertex_lines(path):
    lines = path.read_text("latin-1").splitlines()
    listed = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*no library defines it")  # One has that fault.
        model = load_model(path)

    points = np.vstack([part.mesh.positions for node in model.nodes for part in node.primitives])
    assert_allclose([points.min(0), points.max(0)], [listed.min(0), listed.max(0)], atol=1e-5)


@pytest.mark.parametrize("path", real_models("*.hdr"))
def test_a_real_sky_is_twice_as_wide_as_high_with_its_sun_above_the_horizon(path):
    pixels = load_hdr(path)

    height, width, _ = pixels.shape
    assert width == 2 * height
    assert pixels[: height // 2].max() > max(pixels[height // 2 :].max(), 1)
