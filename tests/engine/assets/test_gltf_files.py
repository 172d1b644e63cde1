"""Containers, URIs, and files that are broken or too large."""

import codecs
import json
import os
import struct
import tracemalloc
from urllib.parse import quote_from_bytes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stepframe.engine.assets import limits
from stepframe.engine.assets.loading import load_model
from stepframe.engine.errors import StepframeWarning
from support.asset_samples import draco_primitive, rich_gltf
from support.gltf_builder import TRIANGLE, data_uri, glb_bytes

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 36\n"


@pytest.fixture
def triangle(gltf):
    gltf.node(mesh=gltf.mesh())
    return gltf


def positions_in(path):
    return load_model(path).nodes[0].primitives[0].mesh.positions


@pytest.mark.parametrize(
    ("name", "buffer_file"),
    [("a.glb", None), ("A.GLB", None), ("a.gltf", None), ("A.GLTF", "é #1 100%.bin")],
)
def test_each_container_gives_the_same_mesh(triangle, tmp_path, name, buffer_file):
    path = triangle.write(tmp_path / name, buffer_file=buffer_file)

    assert_array_equal(positions_in(path), TRIANGLE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(triangle, tmp_path, encoding):
    path = triangle.write(tmp_path / "a.gltf")
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")

    assert path.read_bytes().startswith((codecs.BOM_UTF8, codecs.BOM_UTF16))
    assert_array_equal(positions_in(path), TRIANGLE)


def test_a_data_uri_may_be_percent_escaped(triangle, tmp_path):
    triangle.json["buffers"] = [{"uri": f"data:,{quote_from_bytes(triangle.binary)}"}]

    assert_array_equal(positions_in(triangle.write(tmp_path / "a.gltf")), TRIANGLE)


def test_a_glb_named_gltf_loads(triangle, tmp_path):
    path = triangle.write(tmp_path / "a.glb").rename(tmp_path / "a.gltf")

    assert_array_equal(positions_in(path), TRIANGLE)


def test_an_unknown_optional_extension_gives_one_warning(gltf, load):
    gltf.use("ACME_sparkle")
    materials = [gltf.material(extensions={"ACME_sparkle": {}}) for _ in range(2)]

    with pytest.warns(StepframeWarning, match="ACME_sparkle") as caught:
        load(*(gltf.primitive(material=material) for material in materials))

    assert len(caught) == 1


PRIMITIVE = "meshes.0.primitives.0"
MESHOPT = "bufferViews.13.extensions.EXT_meshopt_compression"
BROKEN = [
    ("asset.version", "1.0", "glTF 1.0. Convert"),
    ("asset.minVersion", "2.1", "asset.minVersion"),
    ("asset", None, "asset.version is missing"),
    ("extensionsRequired", ["ACME_sparkle"], "extensionsRequired has ACME_sparkle"),
    ("nodes", {}, "nodes is {}, but must be a list"),
    ("nodes.0", 7, "nodes[0] is 7, not an object"),
    ("nodes.0.children", [1], "its own ancestor"),
    ("nodes.3.children", [3], "nodes[3] is its own ancestor"),
    ("nodes.3.children", [0], "nodes[0] is a child of both nodes[1] and nodes[3]"),
    ("nodes.0.children", [99], "nodes[0].children[0] is 99"),
    ("nodes.0.translation", [1, 2], "nodes[0].translation"),
    ("nodes.0.scale", [1, 1e39, 1], "nodes[0].scale"),
    ("nodes.0.rotation", [0, 0, float("nan"), 1], "nodes[0].rotation"),
    ("nodes.2.mesh", -1, "nodes[2].mesh is -1"),
    ("scene", 1, "scene is 1"),
    ("skins.0.joints", [0], "uses joint 1, but skins[0] has only 1"),
    ("skins.0.joints", [0, 1, 3], "skins[0] has 3 joints"),
    ("skins.0.joints", [0, 99], "skins[0].joints[1] is 99"),
    ("cameras.0.perspective.zfar", 0.01, "cameras[0].perspective.zfar"),
    ("cameras.0.perspective.yfov", 60, "radians"),
    ("cameras.1.orthographic.ymag", 0, "cameras[1].orthographic.ymag"),
    ("extensions.KHR_lights_punctual.lights.0.type", "area", "lights[0].type is 'area'"),
    ("materials.0.alphaMode", "CLEAR", "one of OPAQUE, MASK, BLEND"),
    ("images.0.bufferView", 1, "images[0] is not an image"),
    ("bufferViews.0.byteLength", 50, "images[0] is a damaged image"),
    ("bufferViews.0.byteLength", 10**6, "bufferViews[0] ends at byte"),
    ("buffers.0.byteLength", 10**6, "buffers[0] has"),
    ("buffers.0.uri", "data:;base64,!!!!", "buffers[0] has a data URI"),
    ("buffers.0.uri", "a\0b\nc", "buffers[0] is missing"),
    ("accessors.2.count", 5, "accessors[2] ends at byte 60"),
    ("accessors.2.count", 3, "holds the index 3"),
    ("accessors.2.type", "VEC2", "accessors[2].type"),
    ("accessors.3.count", 3, "has 3 of NORMAL"),
    ("bufferViews.5.byteStride", 4, "byteStride of 4"),
    ("accessors.0.sparse.count", 5, "accessors[0].sparse.count"),
    (f"{PRIMITIVE}.mode", 7, "primitives[0].mode is 7"),
    (f"{PRIMITIVE}.attributes.WEIGHTS_0", None, "WEIGHTS_0 is missing"),
    (f"{MESHOPT}.byteLength", 9, "cannot be decompressed"),
    (f"{MESHOPT}.byteStride", 3, "cannot be decompressed"),
    (f"{MESHOPT}.count", 2**40, "decoded size"),
    ("animations.0.channels.0.sampler", 3, "animations[0].channels[0].sampler is 3"),
    ("animations.0.channels.0.target.node", 99, "target.node is 99"),
    ("animations.0.samplers.0.interpolation", "CUBICSPLINE", "samplers[0] has 2 keys"),
]


@pytest.mark.parametrize(("place", "value", "said"), BROKEN, ids=[row[0] for row in BROKEN])
def test_a_wrong_value_is_refused_with_its_place(tmp_path, refusal, place, value, said):
    gltf, path = rich_gltf(), tmp_path / "broken.gltf"
    owner = document = gltf.document(uri=data_uri(gltf.binary))
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("."))
    for step in steps:
        owner = owner[step]
    owner[last] = value
    path.write_text(json.dumps(document))

    assert said in refusal(path)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is empty"),
        (b'{\n"asset": {,}}', "line 2, column 11"),
        (b"[]", "not an object"),
        (b"[" * 200_000, "JSON"),
        (LFS_POINTER, "git lfs pull"),
        (b"glTF\2", "cut short"),
        (struct.pack("<4sIIII", b"glTF", 1, 20, 0, 0), "glTF 1. Convert"),
        (glb_bytes({}, bytes(8))[:-2], "chunk 1 lacks 2 bytes"),
    ],
    ids=["empty", "typo", "list", "deep", "LFS", "header", "version 1", "truncated"],
)
def test_what_is_not_gltf_2_is_refused(tmp_path, refusal, data, said):
    (tmp_path / "a.glb").write_bytes(data)

    assert said in refusal(tmp_path / "a.glb")


@pytest.mark.parametrize(
    ("build", "said"),
    [
        (lambda g: g.node(mesh=g.mesh(g.primitive([(np.nan, 0, 0)] * 3))), "[0] holds NaN"),
        (lambda g: g.node(mesh=g.mesh(g.primitive(TRIANGLE, g.accessor([-1], "i2")))), "from 0 up"),
        (lambda g: g.animation((g.node(), "scale", [0], [(np.inf, 0, 0)])), "[1] holds NaN"),
        (lambda g: g.animation((g.node(), "scale", [1, 0], np.ones((2, 3)))), "out of order"),
        (
            lambda g: g.node(
                mesh=g.mesh(g.primitive(g.accessor(TRIANGLE, sparse=g.sparse([3], [(0, 0, 0)]))))
            ),
            "accessors[0].sparse.indices holds 3",
        ),
    ],
)
def test_wrong_binary_data_is_refused_with_its_accessor(gltf, tmp_path, refusal, build, said):
    build(gltf)

    assert said in refusal(gltf.write(tmp_path / "a.glb"))


def test_a_buffer_file_that_is_short_a_pointer_or_missing_is_refused(triangle, tmp_path, refusal):
    path, buffer = triangle.write(tmp_path / "a.gltf", buffer_file="b.bin"), tmp_path / "b.bin"

    buffer.write_bytes(bytes(20))
    assert "buffers[0] has 20 bytes, but its byteLength is 36" in refusal(path)
    buffer.write_bytes(LFS_POINTER)
    assert "buffers[0] (b.bin) is a Git LFS pointer" in refusal(path)
    buffer.unlink()
    assert f"buffers[0] is missing. Tried {buffer}" in refusal(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_for_it(triangle, tmp_path, refusal):
    os.mkfifo(tmp_path / "pipe.glb")
    triangle.json["buffers"] = [{"uri": "pipe.glb"}]

    assert "pipe or device" in refusal(tmp_path / "pipe.glb")
    assert "pipe or device" in refusal(triangle.write(tmp_path / "a.gltf"))


@pytest.mark.parametrize("scheme", ["https://example.invalid/", "FTP://example.invalid/", "file:"])
@pytest.mark.parametrize("table", ["buffers", "images"])
def test_a_uri_with_a_scheme_is_refused(gltf, tmp_path, refusal, scheme, table):
    gltf.node(mesh=gltf.mesh(gltf.primitive(material=gltf.material(texture=gltf.texture([[0]])))))
    gltf.json[table] = [{"uri": f"{scheme}b.bin"}]

    message = refusal(gltf.write(tmp_path / "a.gltf", buffer_file="b.bin"))

    assert f"{table}[0].uri" in message
    assert "never fetched" in message


def test_damaged_draco_data_is_refused_with_its_primitive(gltf, tmp_path, refusal):
    gltf.node(mesh=gltf.mesh(draco_primitive(gltf), draco_primitive(gltf, lambda data: data[:30])))

    message = refusal(gltf.write(tmp_path / "a.glb"))

    assert "primitives[1].extensions.KHR_draco_mesh_compression cannot be decompressed" in message


def test_a_draco_decoder_that_runs_past_its_time_is_ended(gltf, tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(limits, "DRACO_SECONDS", 0)
    gltf.node(mesh=gltf.mesh(draco_primitive(gltf)))

    assert "takes more than 0 s" in refusal(gltf.write(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("limit", "value", "things"),
    [
        ("FILE_BYTES", 100, "bytes"),
        ("NODES", 5, "nodes"),
        ("PRIMITIVES", 1, "primitives"),
        ("VERTICES", 3, "vertices"),
        ("IMAGE_SIDE", 1, "pixels along one side"),
        ("IMAGE_PIXELS", 3, "pixels"),
    ],
)
def test_each_limit_is_enforced_and_stated(tmp_path, refusal, monkeypatch, limit, value, things):
    monkeypatch.setattr(limits, limit, value)

    assert f"{things}, and the limit is {value}." in refusal(rich_gltf().write(tmp_path / "a.glb"))


def test_a_huge_count_is_refused_before_anything_is_allocated(gltf, tmp_path, refusal):
    indices = gltf.add("accessors", componentType=5125, count=2**31, type="SCALAR")
    gltf.node(mesh=gltf.mesh(gltf.primitive(TRIANGLE, indices)))
    path = gltf.write(tmp_path / "a.glb")

    tracemalloc.start()
    try:
        message = refusal(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert "accessors[0] takes the decoded size past the limit" in message
    assert peak < 2**20


def test_reuse_of_a_small_accessor_adds_up_to_the_limit(gltf, tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(limits, "DECODED_BYTES", 10**6)
    primitive = gltf.primitive(np.zeros((3000, 3)))
    gltf.node(mesh=gltf.mesh(primitive))
    assert len(positions_in(gltf.write(tmp_path / "once.glb"))) == 3000

    gltf.node(mesh=gltf.mesh(*[primitive] * 30))

    assert "decoded size" in refusal(gltf.write(tmp_path / "often.glb"))


def test_reuse_of_a_mesh_adds_up_to_the_limit(gltf, tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(limits, "PRIMITIVES", 10)
    gltf.json["nodes"] = [{"mesh": gltf.mesh(*[gltf.primitive()] * 4)}] * 3

    assert "up to nodes[2], has 12 primitives" in refusal(gltf.write(tmp_path / "a.glb"))
