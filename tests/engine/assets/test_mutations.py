"""Damaged files give a valid result or an AssetError, and nothing else.

STEPFRAME_MUTATIONS=50 runs fifty times as many cases.
"""

import json
import math
import os
import random
import warnings

import numpy as np
import pytest

from stepframe.engine.assets import limits
from stepframe.engine.assets.clip import Channel
from stepframe.engine.assets.loading import load_hdr, load_model
from stepframe.engine.errors import AssetError, StepframeWarning
from support.asset_samples import HDR_RUNS, MTL, OBJ, PIXELS, draco_primitive, hdr_file, rich_gltf
from support.gltf_builder import GltfBuilder, glb_bytes, image_bytes

NUMBERS = [0, 1, 2, 3, 4, 5, 7, 12, -1, 0.5, 255, 65536, 2**31, 2**63, 10**400, 5121, 5122, 5126]
NUMBERS += [1e-320, 1e-30, 1e30, -1e30, 3e38, 1e308, math.nan, math.inf]
OTHERS = [None, True, "", "\0\n", "\ud800", "VEC3", "MAT4", "weights", "data:", [], {}, [[]], [{}]]
WORDS = [*map(str, NUMBERS), "", "/", "1//", "1/1/1/1", "\\", "#", "-s", "-bm", "\0", "f", "v", "."]


def mutate_json(rng, document):
    slots, pending = [], [document]
    while pending:
        owner = pending.pop()
        for key in list(owner) if isinstance(owner, dict) else range(len(owner)):
            slots.append((owner, key))
            if isinstance(owner[key], (dict, list)):
                pending.append(owner[key])
    owner, key = rng.choice(slots)
    donor, donor_key = rng.choice(slots)
    if rng.random() < 0.15:
        del owner[key]
    else:
        choices = rng.choice([NUMBERS, NUMBERS, OTHERS, [donor[donor_key]]])
        owner[key] = json.loads(json.dumps(rng.choice(choices)))


def mutate_bytes(rng, data):
    data = bytearray(data)
    if rng.random() < 0.1:
        return bytes(data[: rng.randrange(len(data))])
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        # NaNs of both kinds, the largest float32 and the smallest.
        extremes = [b"\xff" * 4, b"\1\0\x80\x7f", b"\xff\xff\x7f\x7f", b"\1\0\0\0", bytes(4)]
        new = rng.choice([rng.randbytes(1), rng.randbytes(1), rng.choice(extremes)])
        at -= at % len(new)
        data[at : at + len(new)] = new
    return bytes(data)


def mutate_text(rng, text):
    if rng.random() < 0.3:
        return mutate_bytes(rng, text.encode())
    lines = [line.split(" ") for line in text.splitlines()]
    for _ in range(rng.randint(1, 3)):
        line = rng.choice(lines)
        line[rng.randrange(len(line))] = rng.choice(rng.choice([WORDS, rng.choice(lines)]))
    return "\n".join(map(" ".join, lines)).encode()


def gltf_json(rng, folder):
    gltf = rich_gltf()
    document = gltf.document()
    for _ in range(rng.randint(1, 2)):
        mutate_json(rng, document)
    return "a.glb", glb_bytes(document, gltf.binary)


def gltf_binary(rng, folder):
    gltf = rich_gltf()
    return "a.glb", glb_bytes(gltf.document(), mutate_bytes(rng, gltf.binary))


def glb_container(rng, folder):
    gltf = rich_gltf()
    data, split = glb_bytes(gltf.document(), gltf.binary), rng.choice([24, 10**6])
    return "a.glb", mutate_bytes(rng, data[:split]) + data[split:]


def draco(rng, folder):
    gltf = GltfBuilder()
    gltf.node(mesh=gltf.mesh(draco_primitive(gltf, lambda data: mutate_bytes(rng, data))))
    return "a.glb", glb_bytes(gltf.document(), gltf.binary)


def obj_and_mtl(rng, folder):
    in_library = rng.random() < 0.4
    (folder / "brick.png").write_bytes(image_bytes(PIXELS))
    (folder / "house.mtl").write_bytes(mutate_text(rng, MTL) if in_library else MTL.encode())
    return "a.obj", OBJ.encode() if in_library else mutate_text(rng, OBJ)


def hdr(rng, folder):
    older = [9, 9, 9, 130, 1, 1, 1, 7]
    return "a.hdr", mutate_bytes(rng, hdr_file(b"-Y 4 +X 8", HDR_RUNS * 2 + [77] * 32 + older))


def check_model(model):
    """What `model.py` promises."""
    children = [child for node in model.nodes for child in node.children]
    assert len(set(children)) == len(children)
    reached = [index for index in range(len(model.nodes)) if index not in children]
    assert all(set(scene) <= set(reached) for scene in model.scenes)
    for index in reached:
        reached += model.nodes[index].children
    assert sorted(reached) == list(range(len(model.nodes)))
    assert 0 <= model.scene < len(model.scenes)
    for node in model.nodes:
        check_node(node, len(model.nodes))
    for channel in (channel for clip in model.clips for channel in clip.channels):
        times, values = channel.times, channel.values
        assert 0 <= channel.target < len(model.nodes)
        checked = Channel(0, channel.path, times, values, interpolation=channel.interpolation)
        assert np.allclose(checked.values, values, atol=1e-6)
        assert times.dtype == values.dtype == np.float32
        if channel.path == "weights":
            assert values.shape[-1] == len(model.nodes[channel.target].weights)


def check_node(node, node_count):
    assert np.isfinite(np.float32([*node.position, *node.scale, *node.weights])).all()
    assert math.isclose(math.hypot(*node.rotation), 1)
    for mesh in (primitive.mesh for primitive in node.primitives):
        assert mesh.indices.max() < len(mesh.positions)
        assert mesh.morph_positions is None or len(mesh.morph_positions) == len(node.weights)
        assert not node.skin or mesh.joints is None or mesh.joints.max() < len(node.skin.joints)
    if node.skin:
        assert all(0 <= joint < node_count for joint in node.skin.joints)
        assert node.skin.inverse_bind.shape == (len(node.skin.joints), 4, 4)
        assert np.isfinite(node.skin.inverse_bind).all()
    if node.camera:
        assert 0 <= node.camera.near < node.camera.far < math.inf
        assert node.camera.near > 0 or node.camera.orthographic_height > 0
    if node.light:
        assert 0 <= node.light.inner < node.light.outer <= math.pi / 2


def outcome_of(path):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", StepframeWarning)
            result = load_hdr(path) if path.suffix == ".hdr" else load_model(path)
    except AssetError as error:
        return str(error)
    if path.suffix == ".hdr":
        assert result.shape[2:] == (3,)
        assert np.isfinite(result).all()
    else:
        check_model(result)
    return None


@pytest.mark.parametrize(
    ("mutant", "cases"),
    [
        (gltf_json, 600),
        (gltf_binary, 200),
        (glb_container, 100),
        (draco, 6),
        (obj_and_mtl, 300),
        (hdr, 300),
    ],
)
def test_a_damaged_file_gives_a_valid_result_or_an_asset_error(
    tmp_path, monkeypatch, mutant, cases
):
    monkeypatch.setattr(limits, "DECODED_BYTES", 2**26)
    refused = set()
    for seed in range(cases * int(os.environ.get("STEPFRAME_MUTATIONS", "1"))):
        name, data = mutant(random.Random(seed), tmp_path)
        path = tmp_path / f"{seed}{name}"
        path.write_bytes(data)
        try:
            message = outcome_of(path)
            assert message is None or (path.name in message and message.isprintable())
        except Exception as error:
            error.add_note(f"Seed {seed} made {path}")
            raise
        refused.add(message is not None)
        path.unlink()

    assert refused == {True, False}
