"""The bytes of buffers and buffer views, with meshopt compression undone."""

from stepframe.engine.assets import paths
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.entry import Entry
from stepframe.engine.errors import AssetError

_MESHOPT_MODES = {mode: mode for mode in ("ATTRIBUTES", "TRIANGLES", "INDICES")}
_MESHOPT_FILTERS = {
    name: name for name in ("NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR")
}


class Buffers:
    """Reads each buffer when it is first needed, so that a fallback buffer never is."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._buffers: dict[Entry, memoryview] = {}
        self._views: dict[Entry, tuple[memoryview, int]] = {}

    def view(self, owner: Entry) -> tuple[memoryview, int]:
        """The bytes of `owner`'s bufferView, and its stride: 0 if it is packed."""
        view = self._document.follow(owner, "bufferView", "bufferViews")
        if view not in self._views:
            packed = view.extension("EXT_meshopt_compression")
            packed = packed or view.extension("KHR_meshopt_compression")
            data = self._decompress(packed) if packed else self._slice(view)
            self._views[view] = data, view.integer("byteStride", 0)
        return self._views[view]

    def _slice(self, view: Entry) -> memoryview:
        buffer = self._document.follow(view, "buffer", "buffers")
        if buffer not in self._buffers:
            self._buffers[buffer] = self._read(buffer)
        data = self._buffers[buffer]
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(data):
            raise view.fault(f"ends at byte {end:,} of {buffer}, which has {len(data):,}")
        return data[start:end]

    def _read(self, buffer: Entry) -> memoryview:
        document = self._document
        if "uri" in buffer:
            data = memoryview(self._fetch(buffer))
        elif document.binary is not None and buffer is document.table("buffers")[0]:
            data = document.binary
        else:
            raise buffer.fault("has no uri, and is not the binary chunk of a GLB file")
        length = buffer.integer("byteLength", len(data))
        if len(data) + 3 < length:  # Some exporters count padding that they do not write.
            raise AssetError(
                f"{buffer} has {len(data):,} bytes, but its byteLength is {length:,}. "
                "The data is cut short: copy or export it again."
            )
        return data

    def _fetch(self, buffer: Entry) -> bytes:
        reading = self._document.reading
        source = self._document.resolve_uri(buffer)
        if isinstance(source, bytes):
            return source
        path = reading.find(source)
        if path is None:
            raise AssetError(
                f"the file of {buffer} is missing. Tried {paths.listed(source)}. Put it there."
            )
        return reading.read(path, f"{buffer} ({path.name})")

    def _decompress(self, packed: Entry) -> memoryview:
        import meshopt

        count, stride = packed.integer("count", low=1), packed.integer("byteStride", low=1)
        mode = packed.choice("mode", _MESHOPT_MODES)
        filter_name = packed.choice("filter", _MESHOPT_FILTERS, "NONE")
        source = self._slice(packed)
        self._document.reading.spend(count * stride, packed)
        try:
            rows = meshopt.decode_gltf_buffer(source, count, stride, mode, filter_name)
        except (ValueError, RuntimeError) as error:
            raise packed.fault(f"cannot be decompressed ({error})") from None
        return memoryview(rows.reshape(-1).view("u1"))
