import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from stepframe.engine.assets.model import Node, NodeCamera, NodeLight


def skinned_mesh(gltf):
    influences = {"JOINTS_0": [(0, 1, 99, 0)] * 3, "WEIGHTS_0": [(0.5, 0.5, 0, 0)] * 3}
    return gltf.mesh(gltf.primitive(**influences))


def test_a_node_keeps_its_name_children_and_transform_with_a_unit_rotation(gltf, load):
    gltf.node(name="a", children=[1], translation=[1, 2, 3], rotation=[0, 3, 0, 4], scale=[4, 5, 6])
    gltf.node()

    assert load().nodes == (Node("a", (1,), (1, 2, 3), (0, 0.6, 0, 0.8), (4, 5, 6)), Node())


@pytest.mark.parametrize("scale", [(2, 3, 4), (2, -3, 4), (2, 0, 4)])
def test_a_matrix_is_split_into_parts_that_make_it_again(gltf, load, scale):
    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_rotvec((1, 2, 0.5)).as_matrix() * scale, (7, 8, 9)]
    gltf.node(matrix=matrix.T.ravel())

    (node,) = load().nodes

    assert node.position == (7, 8, 9)
    linear = Rotation.from_quat(node.rotation).as_matrix() * node.scale
    assert_allclose(linear, matrix[:3, :3], atol=1e-9)


def test_every_scene_is_kept_with_the_default_one(gltf, load):
    gltf.scene(gltf.node(), gltf.node())
    gltf.json["scene"] = gltf.scene(gltf.node())

    model = load()

    assert (model.scenes, model.scene) == (((0, 1), (2,)), 1)


def test_a_file_without_scenes_gets_one_of_all_its_roots(gltf, load):
    assert load().scenes == ((),)
    gltf.node(children=[gltf.node()])
    gltf.node()
    assert load().scenes == ((1, 2),)


def test_a_scene_that_lists_children_or_repeats_has_each_root_once(gltf, load):
    child = gltf.node()
    root = gltf.node(children=[child, child])
    gltf.scene(child, root, root)

    model = load()

    assert (model.scenes, model.nodes[root].children) == (((root,),), (child,))


def test_a_scene_gains_the_skeleton_that_it_leaves_out(gltf, load):
    hand = gltf.node()
    arm = gltf.node(children=[hand])
    body = gltf.node(mesh=skinned_mesh(gltf), skin=gltf.skin([arm, hand]))
    gltf.scene(body)

    assert load().scenes == ((body, arm),)


def test_a_chain_deeper_than_pythons_stack_loads(gltf, load):
    gltf.json["nodes"] = [{"children": [index + 1]} for index in range(5000)] + [{}]

    assert load().scenes == ((0,),)


def test_inverse_bind_matrices_act_on_columns_and_default_to_identity(gltf, load):
    joints, mesh = [gltf.node(), gltf.node()], skinned_mesh(gltf)
    shifted = np.eye(4)
    shifted[:3, 3] = 1, 2, 3
    gltf.node(mesh=mesh, skin=gltf.skin(joints[::-1], [shifted, np.eye(4)]))
    gltf.node(mesh=mesh, skin=gltf.skin(joints))

    given, default = (node.skin for node in load().nodes[2:])

    assert given.joints == (1, 0)
    assert_array_equal(given.inverse_bind, [shifted, np.eye(4)])
    assert_array_equal(default.inverse_bind, [np.eye(4)] * 2)


def test_a_skin_on_a_mesh_without_joints_is_dropped(gltf, load):
    gltf.node(mesh=gltf.mesh(), skin=gltf.skin([0]))

    assert load().nodes[0].skin is None


def test_cameras_are_read_and_an_endless_one_gets_a_distant_far_plane(gltf, load):
    gltf.node(camera=gltf.camera(yfov=0.5, znear=1, zfar=50, aspectRatio=2))
    gltf.node(camera=gltf.camera("orthographic", xmag=1, ymag=3, znear=0, zfar=9))
    gltf.node(camera=gltf.camera(yfov=0.5, znear=0.001))

    perspective, orthographic, endless = (node.camera for node in load().nodes)

    assert perspective == NodeCamera(1, 50, 0.5, None)
    assert (orthographic.near, orthographic.far, orthographic.orthographic_height) == (0, 9, 6)
    assert 1000 < endless.far < math.inf


def test_lights_are_read_with_the_specifications_defaults(gltf, load):
    cone = {"innerConeAngle": 0.25, "outerConeAngle": 0.5}
    gltf.node(extensions=gltf.light("spot", color=[1, 0.5, 0], intensity=7, range=9, spot=cone))
    gltf.node(extensions=gltf.light("directional"))

    assert [node.light for node in load().nodes] == [
        NodeLight("spot", (1, 0.5, 0), 7, 9, 0.25, 0.5),
        NodeLight("directional", (1, 1, 1), 1, 0, 0, math.pi / 4),
    ]


def test_a_spots_inner_cone_is_brought_inside_its_outer_one(gltf, load):
    gltf.node(extensions=gltf.light("spot", spot={"innerConeAngle": 2, "outerConeAngle": 2}))

    light = load().nodes[0].light

    assert 1.5 < light.inner < light.outer == math.pi / 2
