"""Opens a .gltf or .glb file: its JSON, its binary chunk, its version and its extensions."""

import base64
import json
import struct
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from stepframe.engine.assets import paths
from stepframe.engine.assets.extras import NO_EXTRAS, Extras, as_extras
from stepframe.engine.assets.gltf.entry import Entry
from stepframe.engine.assets.reading import EXPORT_AGAIN, Reading, decode_text
from stepframe.engine.errors import AssetError, BadValueError

EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
)
_JSON_VALUE_BYTES = 128  # About what Python takes to hold one.
_CUT_SHORT = "The file is cut short: copy or export it again."


class Document:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        data = reading.read(reading.path)
        # By content, since files do get the other one's extension.
        text, self.binary = _split_glb(data) if data.startswith(b"glTF") else (data, None)
        self.root = Entry(_parse(reading, text))
        self._tables: dict[str, list[Entry]] = {}
        self._extras: dict[Entry, Extras] = {}
        _check_version(self.root.child("asset"))
        _check_extensions(reading, self.root)

    def table(self, name: str) -> list[Entry]:
        """One of the lists at the top of the file."""
        if name not in self._tables:
            self._tables[name] = self.root.children(name)
        return self._tables[name]

    def follow(self, entry: Entry, key: str, name: str) -> Entry:
        """The item of table `name` whose index is `entry`'s `key`. The same object each time."""
        table = self.table(name)
        return table[entry.index(key, table, name)]

    def extras(self, entry: Entry) -> Extras:
        """Its custom properties. glTF allows extras that are no object, but those name nothing."""
        if not isinstance(given := entry.raw_extras(), dict):
            return NO_EXTRAS
        if entry not in self._extras:
            try:
                self._extras[entry] = as_extras(given, entry.at("extras"))
            except BadValueError as error:
                self.reading.warn(f"{error} They are left out.")
                self._extras[entry] = NO_EXTRAS
        return self._extras[entry]

    def resolve_uri(self, entry: Entry) -> bytes | list[Path]:
        """The data in `entry`'s URI, or the paths at which to look for its file."""
        uri = entry.text("uri")
        if uri[:5].lower() != "data:":
            paths.refuse_scheme(uri, entry.at("uri"))
            # Some exporters do not escape, and so a % may be part of the name.
            return paths.candidates(self.reading.path.parent, (unquote(uri), uri))
        self.reading.spend(len(uri), entry)
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            if not header.lower().endswith(";base64"):
                return data
            digits = data.translate(bytes.maketrans(b"-_", b"+/"), b" \t\r\n").rstrip(b"=")
            return base64.b64decode(digits + b"=" * (-len(digits) % 4), validate=True)
        except ValueError:
            raise entry.fault("has a data URI that is not valid base64") from None


def _split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < 20:
        raise AssetError(f"the GLB header is incomplete. {_CUT_SHORT}")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise AssetError(f"the GLB header says glTF {version}. Convert the file to glTF 2.0.")
    chunks: dict[bytes, memoryview] = {}
    start, end = 12, min(length, len(data))
    # The JSON comes first and the binary chunk second. Any others belong to extensions.
    for number in range(2):
        if start + 8 > end:
            break
        size, kind = struct.unpack_from("<I4s", data, start)
        start += 8 + size
        if start > len(data):
            raise AssetError(f"GLB chunk {number} lacks {start - len(data):,} bytes. {_CUT_SHORT}")
        chunks[kind] = memoryview(data)[start - size : start]
    if b"JSON" not in chunks:
        raise AssetError(f"GLB chunk 0 is not JSON. {EXPORT_AGAIN}")
    return bytes(chunks[b"JSON"]), chunks.get(b"BIN\0")


def _parse(reading: Reading, data: bytes) -> object:
    if not data:
        raise AssetError(f"the JSON is empty. {EXPORT_AGAIN}")
    reading.spend(_JSON_VALUE_BYTES * sum(map(data.count, (b",", b"[", b"{"))), "the JSON")
    try:
        return json.loads(decode_text(data).rstrip("\0\x1a \t\r\n"), strict=False)
    except json.JSONDecodeError as error:
        raise AssetError(
            f"the JSON is not valid at line {error.lineno}, column {error.colno} ({error.msg}). "
            "Correct it, or export the file again as glTF 2.0."
        ) from None
    except (RecursionError, ValueError):
        raise AssetError(
            f"the JSON nests too deeply, or has a number of thousands of digits. {EXPORT_AGAIN}"
        ) from None


def _check_version(asset: Entry) -> None:
    if "version" not in asset:
        raise AssetError("asset.version is missing. Export or convert the file to glTF 2.0.")
    try:
        version = asset.text("version")
    except AssetError:
        version = f"{asset.number('version'):.1f}"
    if version.strip().partition(".")[0] != "2":
        raise AssetError(f"asset.version says glTF {version[:20]}. Convert the file to glTF 2.0.")
    if (least := asset.text("minVersion", "2.0")) != "2.0":
        raise AssetError(f"asset.minVersion asks for {least[:20]}. Convert the file to glTF 2.0.")


def _check_extensions(reading: Reading, root: Entry) -> None:
    def unknown(key: str) -> list[str]:
        return [name[:60] for name in dict.fromkeys(root.texts(key)) if name not in EXTENSIONS]

    if required := unknown("extensionsRequired"):
        raise AssetError(
            f"extensionsRequired has {', '.join(required[:20])}, which Stepframe does not read. "
            "Export the file without it."
        )
    if optional := unknown("extensionsUsed"):
        reading.warn(
            f"extensionsUsed has {', '.join(optional[:20])}, which Stepframe ignores. "
            "The model may look different without it."
        )
