import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stepframe.engine.assets import limits
from stepframe.engine.assets.loading import load_model
from stepframe.engine.assets.material import Material
from stepframe.engine.errors import StepframeWarning
from support.asset_samples import MTL, OBJ, PIXELS
from support.gltf_builder import TRIANGLE, image_bytes

CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
# Two triangles of one size that meet along the X axis, facing +Z and +Y.
FOLD = CORNERS + "v 0 0 1\n"
GREY = Material((0.8, 0.8, 0.8))


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.obj"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def mesh_of(write):
    return lambda text: load_model(write(text)).nodes[0].primitives[0].mesh


@pytest.fixture
def material_of(write):
    def material_of(text):
        write(f"newmtl Material #1\n{text}", "my library.mtl")
        obj = f"mtllib my library.mtl\n{CORNERS}vt 0 0\nusemtl Material #1\nf 1/1 2/1 3/1"
        return load_model(write(obj)).nodes[0].primitives[0].material

    return material_of


def summary(model):
    return [
        (
            node.name,
            part.mesh.positions[part.mesh.indices].tolist(),
            part.material.color,
            part.material.texture.image.pixels.tolist(),
        )
        for node in model.nodes
        for part in node.primitives
    ]


def test_a_corner_joins_its_position_its_normal_and_its_uv_with_v_from_the_top(mesh_of):
    mesh = mesh_of(CORNERS + "vt 0 0\nvt 1 0.25\nvn 0 0 2\nvn 1 0 0\nf 3/1/2 1/2/1 2/1/1")

    assert_array_equal(mesh.positions[mesh.indices], [(0, 1, 0), (0, 0, 0), (1, 0, 0)])
    assert_array_equal(mesh.uvs[mesh.indices], [(0, 1), (1, 0.75), (0, 1)])
    assert_array_equal(mesh.normals[mesh.indices], [(1, 0, 0), (0, 0, 1), (0, 0, 1)])


@pytest.mark.parametrize(
    "text",
    [
        "v 9 9 9\n" + CORNERS + "f -3 -2 -1\nv 8 8 8",
        "f 1 2 3\n" + CORNERS,
        CORNERS + "f 1 \\\n 2 3 # a comment",
        CORNERS + "f 1/1/1 2/2/2 3/3/3",
        "v 0,0 0,0 0,0\nv\t1,0 0 0 1\n  v 0 1e0 +0\nf 1// 2// 3//",
    ],
    ids=["negative", "ahead", "continued", "no such lists", "odd numbers"],
)
def test_a_triangle_can_be_written_in_many_ways(mesh_of, text):
    mesh = mesh_of(text)

    assert_array_equal(mesh.positions[mesh.indices], TRIANGLE)


@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
        ([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], 7),
    ],
    ids=["dart", "U"],
)
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("way", [1, -1])
def test_a_concave_polygon_keeps_its_area_and_winding(write, outline, area, axis, way):
    points = np.roll(np.pad(outline, ((0, 0), (1, 0))), axis, axis=1)[::way]
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in points)
    for first in range(len(points)):
        order = np.roll(np.arange(1, len(points) + 1), first)
        text += f"o {first}\nf {' '.join(map(str, order))}\n"

    for node in load_model(write(text)).nodes:
        mesh = node.primitives[0].mesh
        a, b, c = mesh.positions[mesh.indices.reshape(-1, 3).T]
        areas = way * np.cross(b - a, c - a)[:, axis] / 2
        assert areas.min() >= 0
        assert areas.sum() == area


@pytest.mark.parametrize(
    ("first", "second", "normals"),
    [
        ("1", "1", [(0, 0.5**0.5, 0.5**0.5)] * 2),
        ("1", "2", [(0, 0, 1), (0, 1, 0)]),
        ("off", "1", [(0, 0, 1), (0, 1, 0)]),
    ],
)
def test_faces_share_normals_only_within_a_smoothing_group(mesh_of, first, second, normals):
    mesh = mesh_of(f"{FOLD}s {first}\nf 1 2 3\ns {second}\nf 1 4 2")

    assert not mesh.flat
    assert_allclose(mesh.normals[mesh.indices[[0, 3]]], normals, atol=1e-6)


def test_smoothing_crosses_a_uv_seam(mesh_of):
    mesh = mesh_of(f"{FOLD}vt 0 0\nvt 1 1\ns 1\nf 1/1 2/1 3/1\nf 1/2 4/2 2/2")

    assert_allclose(mesh.normals[mesh.indices[[0, 3]]], [(0, 0.5**0.5, 0.5**0.5)] * 2, atol=1e-6)


def test_without_normals_or_smoothing_a_mesh_is_flat(mesh_of):
    mesh = mesh_of(f"{FOLD}f 1 2 3\nf 1 4 2")

    assert (mesh.flat, len(mesh.positions)) == (True, 4)


def test_a_normal_that_is_not_a_number_is_made_anew(mesh_of):
    mesh = mesh_of(f"{CORNERS}vn -1.#IND00 -1.#IND00 -1.#IND00\nvn 1 0 0\nf 1//1 2//2 3//2")

    assert_array_equal(mesh.normals[mesh.indices], [(0, 0, 1), (1, 0, 0), (1, 0, 0)])


@pytest.mark.parametrize("color", ["1 0.2 0", "255 51 0"])
def test_vertices_alone_are_points_and_their_colours_are_srgb(mesh_of, color):
    mesh = mesh_of(f"v 0 0 0\nv 1 0 0 {color}")

    assert mesh.mode == "points"
    assert_allclose(mesh.colors, [(1, 1, 1, 1), (1, 0.0331048, 0, 1)], rtol=1e-5)


def test_objects_become_nodes_with_a_primitive_for_each_material_and_mode(write):
    write("newmtl red\nKd 1 0 0", "red.mtl")
    write("newmtl blue\nKd 0 0 1", "blue.mtl")
    faces = "usemtl red\nf 1 2 3\nusemtl blue\nf 1 2 3\nusemtl red\nf 3 2 1"
    model = load_model(write(f"mtllib red.mtl blue.mtl\n{CORNERS}g a\n{faces}\no b\nl 1 2 3\np 2"))

    found = [
        (node.name, part.material.color[0], part.mesh.mode, len(part.mesh.indices))
        for node in model.nodes
        for part in node.primitives
    ]
    faces_of_a = [("a", 1, "triangles", 6), ("a", 0, "triangles", 3)]
    assert found == [*faces_of_a, ("b", 1, "lines", 4), ("b", 1, "points", 1)]
    assert model.scenes == ((0, 1),)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_encoding_line_ends_and_the_spelling_of_paths_change_nothing(
    write, tmp_path, encoding, newline
):
    (tmp_path / "maps").mkdir()
    write(image_bytes(PIXELS), "maps/brické.png")
    write(MTL.replace("brick.png", "maps/brické.png"), "house.mtl")
    clean = summary(load_model(write(OBJ)))
    mtl = MTL.partition("\n")[2].replace("brick.png", "MAPS\\Brické.PNG")
    write(mtl.replace("\n", newline).encode(encoding), "house.mtl")
    obj = OBJ.partition("\n")[2].replace("house", "House")

    assert summary(load_model(write(obj.replace("\n", newline).encode(encoding), "B.OBJ"))) == clean


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("", GREY),
        ("Kd 0.1 0.2 0.3\nd 0.5", Material((0.1, 0.2, 0.3, 0.5), alpha_mode="blend")),
        ("Kd 1\nTr 0.25", Material((1, 1, 1, 0.75), alpha_mode="blend")),
        ("Ns 1000\nKe 1 2 3", GREY.replace(roughness=0, emissive=(1, 2, 3))),
        ("Ns 0\nPr 0.25\nPm 0.75", GREY.replace(roughness=0.25, metallic=0.75)),
    ],
)
def test_mtl_values_become_a_material(material_of, text, meant):
    assert material_of(text) == meant


def test_a_maps_options_are_read_before_a_name_with_spaces(material_of, write):
    write(image_bytes(PIXELS), "2 walls.png")

    material = material_of("Kd 0 0 0\nmap_Kd -clamp on -o 0.5 0.25 -s 2 3 1 2 walls.png")

    texture = material.texture
    assert_array_equal(texture.image.pixels[..., :3], PIXELS)
    assert (material.color, texture.wrap) == ((1, 1, 1, 1), ("clamp", "clamp"))
    # OBJ's (1, 1) goes to (2.5, 3.25). With v from the top, that is (1, 0) to (2.5, -2.25).
    assert_array_equal(np.multiply((1, 0), texture.scale) + texture.offset, (2.5, -2.25))


def test_opacity_roughness_and_metal_maps_are_packed_into_gltfs_channels(material_of, write):
    for name, pixels in {"kd": PIXELS, "d": [[10]], "pr": [[20]], "pm": [[30]]}.items():
        write(image_bytes(pixels), f"{name}.png")

    material = material_of("map_Kd kd.png\nmap_d d.png\nmap_Pr pr.png\nmap_Pm pm.png")

    assert_array_equal(material.texture.image.pixels, np.dstack([PIXELS, np.full((2, 2), 10)]))
    assert material.metallic_roughness_texture.image.pixels[0, 0, 1:3].tolist() == [20, 30]
    assert (material.alpha_mode, material.metallic, material.roughness) == ("blend", 1, 1)


def test_a_bump_map_is_a_normal_map_unless_it_is_grey(material_of, write):
    write(image_bytes([[(128, 128, 255)]]), "normals.png")
    write(image_bytes([[128]]), "height.png")

    assert material_of("map_Bump -bm 0.5 normals.png").normal_scale == 0.5
    with pytest.warns(StepframeWarning, match="height map"):
        assert material_of("bump height.png").normal_texture is None


def test_a_missing_image_warns_with_its_line_and_gets_a_placeholder(material_of):
    with pytest.warns(StepframeWarning, match=r"library\.mtl, line 2 is missing.*gone\.png"):
        assert material_of("map_Kd gone.png").texture is not None


@pytest.mark.parametrize(
    ("library", "said"), [("gone.mtl", r"Tried .*gone\.mtl"), ("empty.mtl", "'red' is grey")]
)
def test_a_missing_library_or_material_warns_once_and_is_grey(write, library, said):
    write("", "empty.mtl")

    with pytest.warns(StepframeWarning, match=said) as caught:
        model = load_model(write(f"mtllib {library}\n{CORNERS}usemtl red\nf 1 2 3"))

    assert (len(caught), model.nodes[0].primitives[0].material) == (1, GREY)


def test_a_library_that_was_renamed_with_its_model_is_found(write):
    write("newmtl red\nKd 1 0 0", "a.mtl")

    model = load_model(write(f"mtllib old.mtl\n{CORNERS}usemtl red\nf 1 2 3"))

    assert model.nodes[0].primitives[0].material.color == (1, 0, 0, 1)


@pytest.mark.parametrize(("line", "said"), [("f 1 2", "fewer than 3"), ("curv 0 1 1 2", "curves")])
def test_what_cannot_be_drawn_is_left_out_with_a_warning(mesh_of, line, said):
    with pytest.warns(StepframeWarning, match=said):
        assert len(mesh_of(f"{CORNERS}f 1 2 3\n{line}").indices) == 3


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("f 1 2 4", "line 4 uses `v` number 4, but the file has 3"),
        ("f 0 1 2", "line 4 has the corner '0'"),
        ("f 1 2 -4", "line 4 has the corner '-4'"),
        ("vt 0 0\nf 1/1 2/1 3/2", "line 5 uses `vt` number 2"),
        ("v 1 2", "line 4 has '1 2'"),
        ("v 1 2 nan", "line 4 has '1 2 nan'"),
        ("v 1 2 1.#INF", "line 4 has '1 2 1.#INF'"),
        ("f 1 2 3 1 2 3", "6 corners, and the limit is 5"),
        ("mtllib https://example.invalid/a.mtl", "never fetched"),
        ("mtllib bad.mtl\nusemtl a\nf 1 2 3", "bad.mtl, line 2 has 'red'"),
        ("mtllib bad.mtl\nusemtl b\nf 1 2 3", "bad.mtl, line 4 refers to"),
    ],
)
def test_a_wrong_line_is_refused_with_its_number(write, refusal, monkeypatch, line, said):
    monkeypatch.setattr(limits, "POLYGON_CORNERS", 5)
    write("newmtl a\nKd red\nnewmtl b\nmap_Kd https://example.invalid/a.png", "bad.mtl")

    assert said in refusal(write(CORNERS + line))


def test_a_file_without_vertices_is_refused(write, refusal):
    assert "no line gives a vertex" in refusal(write("<html>Not found</html>"))
