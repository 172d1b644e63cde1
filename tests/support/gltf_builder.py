"""Builds small glTF files for tests. It shares no code with the reader.

    gltf = GltfBuilder()
    mesh = gltf.mesh(gltf.primitive(TRIANGLE, material=gltf.material(color=(1, 0, 0, 1))))
    node = gltf.node(mesh=mesh, translation=(0, 1, 0))
    gltf.animation((node, "translation", [0, 1], [(0, 0, 0), (2, 0, 0)]), name="slide")
    model = load_model(gltf.write(tmp_path / "model.glb"))

A method that adds something returns its index. Further keywords become JSON properties, under
glTF's own names. `json` is the document, which a test may change, to break it for instance.
"""

import base64
import io
import json
import struct
from urllib.parse import quote

import numpy as np
import PIL.Image

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
"""Faces +Z."""
QUAD = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
"""Faces +Z with QUAD_INDICES, and shows an image upright with QUAD_UVS."""
QUAD_INDICES = [0, 1, 2, 0, 2, 3]
QUAD_UVS = [(0, 1), (1, 1), (1, 0), (0, 0)]

COMPONENT_TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def image_bytes(pixels, format="PNG"):
    """An image file of `pixels`: bytes of shape (height, width) or (height, width, 3 or 4)."""
    file = io.BytesIO()
    PIL.Image.fromarray(np.array(pixels, np.uint8)).save(file, format, lossless=True)
    return file.getvalue()


def data_uri(data, mime_type="application/octet-stream"):
    return f"data:{mime_type};base64,{base64.b64encode(data).decode()}"


def glb_bytes(document, binary=b""):
    """A GLB container around a JSON document and its binary chunk."""
    text = _dumps(document).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4))]
    if binary:
        chunks.append((b"BIN\0", bytes(binary) + bytes(-len(binary) % 4)))
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def _dumps(document, **options):
    return json.dumps(document, default=lambda value: value.tolist(), **options)


class GltfBuilder:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.binary = bytearray()
        """Buffer 0, which `write` declares."""

    def add(self, table, **properties):
        """Append to a top-level list, such as "cameras". Properties that are None are left out."""
        items = self.json.setdefault(table, [])
        items.append({key: value for key, value in properties.items() if value is not None})
        return len(items) - 1

    def use(self, extension, required=False):
        """Declare an extension."""
        for key in ["extensionsUsed"] + ["extensionsRequired"] * required:
            self.json[key] = sorted({*self.json.get(key, ()), extension})

    def view(self, data, **properties):
        """A buffer view of some bytes."""
        self.binary += bytes(-len(self.binary) % 4)
        place = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data
        return self.add("bufferViews", **place | properties)

    def accessor(self, values, dtype="f4", *, stride=None, **properties):
        """An accessor of `values`, a row each, stored as `dtype` with `stride` bytes to a row."""
        rows = np.array(values, dtype).reshape(len(values), -1)
        stored = rows.view(np.uint8)
        if stride:
            stored = np.pad(stored, ((0, 0), (0, stride - stored.shape[1])), constant_values=0xEE)
        described = {
            "bufferView": self.view(stored.tobytes(), byteStride=stride),
            "componentType": COMPONENT_TYPES[dtype],
            "count": len(rows),
            "type": TYPES[rows.shape[1]],
        }
        return self.add("accessors", **described | properties)

    def sparse(self, rows, values, dtype="f4"):
        """The `sparse` property of an accessor that has `values` in these `rows`."""
        indices = self.view(np.array(rows, "u2").tobytes())
        return {
            "count": len(rows),
            "indices": {"bufferView": indices, "componentType": COMPONENT_TYPES["u2"]},
            "values": {"bufferView": self.view(np.array(values, dtype).tobytes())},
        }

    def _accessor_of(self, given, dtype="f4"):
        return given if isinstance(given, int) else self.accessor(given, dtype)

    def _attributes(self, given):
        return {
            name: self._accessor_of(values, "u2" if name.startswith("JOINTS") else "f4")
            for name, values in given.items()
        }

    def primitive(self, positions=TRIANGLE, indices=None, *, targets=(), **more):
        """A primitive's JSON, for `mesh`. Keywords in capitals, such as NORMAL, are attributes.

        Attributes and indices are values, or the index of an accessor. `targets` is a list of
        dictionaries of attributes.
        """
        attributes = {name: more.pop(name) for name in list(more) if name.isupper()}
        primitive = {"attributes": self._attributes({"POSITION": positions} | attributes), **more}
        if indices is not None:
            primitive["indices"] = self._accessor_of(indices, "u4")
        if targets:
            primitive["targets"] = [self._attributes(target) for target in targets]
        return primitive

    def mesh(self, *primitives, **properties):
        """A mesh of these primitives, or of one triangle."""
        return self.add("meshes", primitives=list(primitives or [self.primitive()]), **properties)

    def node(self, **properties):
        return self.add("nodes", **properties)

    def scene(self, *roots):
        """A scene. A file without one shows every node."""
        return self.add("scenes", nodes=list(roots))

    def skin(self, joints, inverse_bind=None, **properties):
        """A skin. `inverse_bind` is (joints, 4, 4), acting as `matrix @ vector`."""
        if inverse_bind is not None:
            properties["inverseBindMatrices"] = self.accessor(
                np.swapaxes(inverse_bind, 1, 2).copy()
            )
        return self.add("skins", joints=list(joints), **properties)

    def texture(self, pixels=None, *, uri=None, **sampler):
        """A texture of embedded `pixels`, or of the image at `uri`. Keywords are the sampler's."""
        if uri is None:
            view = self.view(image_bytes(pixels))
            image = self.add("images", bufferView=view, mimeType="image/png")
        else:
            image = self.add("images", uri=uri)
        sampler = self.add("samplers", **sampler) if sampler else None
        return self.add("textures", source=image, sampler=sampler)

    def material(self, color=None, *, texture=None, unlit=False, pbr=(), **properties):
        """A material. `color` is linear RGBA; `pbr` has more of `pbrMetallicRoughness`."""
        pbr = dict(pbr)
        if color is not None:
            pbr["baseColorFactor"] = list(color)
        if texture is not None:
            pbr["baseColorTexture"] = {"index": texture}
        if unlit:
            self.use("KHR_materials_unlit")
            properties.setdefault("extensions", {})["KHR_materials_unlit"] = {}
        return self.add("materials", pbrMetallicRoughness=pbr, **properties)

    def camera(self, type="perspective", **lens):
        return self.add("cameras", type=type, **{type: lens})

    def light(self, type="point", **properties):
        """Adds a punctual light, and returns the `extensions` of a node that has it."""
        self.use("KHR_lights_punctual")
        extensions = self.json.setdefault("extensions", {})
        lights = extensions.setdefault("KHR_lights_punctual", {"lights": []})["lights"]
        lights.append({"type": type, **properties})
        return {"KHR_lights_punctual": {"light": len(lights) - 1}}

    def animation(self, *channels, **properties):
        """An animation of (node, path, times, values[, interpolation]) channels.

        Times and values may be the index of an accessor. Values have a row for each key, which
        for CUBICSPLINE is (in-tangent, value, out-tangent).
        """
        samplers, links = [], []
        for node, path, times, values, *interpolation in channels:
            if not isinstance(values, int):
                values = np.reshape(values, (-1, {"weights": 1, "rotation": 4}.get(path, 3)))
            links.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            sampler = {"input": self._accessor_of(times), "output": self._accessor_of(values)}
            samplers.append(sampler | dict(zip(["interpolation"], interpolation, strict=False)))
        return self.add("animations", samplers=samplers, channels=links, **properties)

    def document(self, **buffer):
        """A plain copy of the JSON, with buffer 0 declared and given these properties."""
        document = json.loads(_dumps(self.json))
        if self.binary:
            first, *others = document.get("buffers", [{}])
            document["buffers"] = [{"byteLength": len(self.binary)} | buffer | first, *others]
        return document

    def write(self, path, *, buffer_file=None):
        """Write a .glb, or a .gltf with its buffer embedded or in `buffer_file`. Returns `path`."""
        if path.suffix.lower() == ".glb":
            path.write_bytes(glb_bytes(self.document(), self.binary))
            return path
        if buffer_file:
            (path.parent / buffer_file).write_bytes(self.binary)
        uri = quote(buffer_file) if buffer_file else data_uri(self.binary)
        path.write_text(_dumps(self.document(uri=uri), indent=1), "utf-8")
        return path
