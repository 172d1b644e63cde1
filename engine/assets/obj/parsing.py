"""Collects the statements of an OBJ file into flat lists, without building anything yet."""

import math
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from stepframe.engine.assets import limits
from stepframe.engine.assets.mesh import CORNERS, Mode
from stepframe.engine.assets.obj.statements import number_or_nan, numbers_of, statements, words_of
from stepframe.engine.assets.reading import Reading
from stepframe.engine.errors import AssetError, describe

ABSENT = -1
Corner = tuple[int, int, int]
"""Indices from 0 of a position, a UV and a normal. The last two may be ABSENT."""


@dataclass
class Part:
    """The faces, line segments or points of one object that have one material."""

    corners: "array[int]" = field(default_factory=lambda: array("q"))
    """A `Corner` after another."""
    elements: "array[int]" = field(default_factory=lambda: array("q"))
    """For each element: how many corners it has, its smoothing group (0 for none), its line."""


class ObjText:
    def __init__(self, reading: Reading) -> None:
        self.positions = array("d")
        self.colors = array("d")
        """A vertex's index, then its red, green and blue, for those that have them."""
        self.uvs = array("d")
        self.normals = array("d")
        self.parts: dict[tuple[str, str | None, Mode], Part] = {}
        """By object name, material name and mode."""
        self.libraries: dict[str, int] = {}
        """What follows each `mtllib`, and its line."""
        self._reading = reading
        self._object = self._group = ""
        self._material: str | None = None
        self._smoothing = self._line = 0
        self._smoothing_groups: dict[str, int] = {"0": 0, "off": 0, "": 0}
        self._parse(reading.read(reading.path))

    def _parse(self, data: bytes) -> None:
        handlers: dict[str, Callable[[str], None]] = {
            "v": self._position,
            "vt": self._uv,
            "vn": self._normal,
            "f": self._face,
            "l": self._polyline,
            "p": self._points,
        }
        for line, keyword, text in statements(self._reading, data, "the file"):
            self._line = line
            try:
                if keyword in handlers:
                    handlers[keyword](text)
                else:
                    self._setting(keyword, text)
            except AssetError as error:
                raise AssetError(f"line {line} {error}") from None

    def _setting(self, keyword: str, text: str) -> None:
        if keyword == "o":
            self._object = text
        elif keyword == "g":
            self._group = text
        elif keyword == "usemtl":
            self._material = text or None
        elif keyword == "mtllib":
            self.libraries.setdefault(text, self._line)
        elif keyword == "s":
            groups = self._smoothing_groups
            self._smoothing = groups.setdefault("".join(words_of(text)).lower(), len(groups))
        elif keyword in ("curv", "curv2", "surf"):
            self._reading.warn("curves and free-form surfaces are left out. Export polygons.")

    def _position(self, text: str) -> None:
        values = numbers_of(text, 3)
        if len(values) >= 6:
            self.colors.extend((len(self.positions) // 3, *values[3:6]))
        self.positions.extend(values[:3])

    def _uv(self, text: str) -> None:
        u, v = (*numbers_of(text, 1), 0.0)[:2]
        self.uvs.extend((u, 1 - v))  # OBJ counts v from the bottom.

    def _normal(self, text: str) -> None:
        # Exporters write NaN for a face with no area. A zero normal is made anew later.
        values = list(map(number_or_nan, words_of(text)[:3]))
        usable = len(values) == 3 and not math.isnan(sum(values))
        self.normals.extend(values if usable else (0, 0, 0))

    def _face(self, text: str) -> None:
        corners = self._corners(text)
        if len(corners) > limits.POLYGON_CORNERS:
            limits.check("(a face)", len(corners), limits.POLYGON_CORNERS, "corners")
        self._add("triangles", corners)

    def _polyline(self, text: str) -> None:
        for segment in pairwise(self._corners(text)):
            self._add("lines", list(segment))

    def _points(self, text: str) -> None:
        for corner in self._corners(text):
            self._add("points", [corner])

    def _add(self, mode: Mode, corners: list[Corner]) -> None:
        if len(corners) < CORNERS[mode]:
            self._reading.warn("faces with fewer than 3 corners are left out.")
            return
        self._reading.spend(24 * (len(corners) + 1), "of the file")
        key = self._object or self._group, self._material, mode
        part = self.parts.get(key) or self.parts.setdefault(key, Part())
        for corner in corners:
            part.corners.extend(corner)
        part.elements.extend((len(corners), self._smoothing, self._line))

    def _corners(self, text: str) -> list[Corner]:
        counts = len(self.positions) // 3, len(self.uvs) // 2, len(self.normals) // 3
        corners = []
        for word in words_of(text):
            position, _, rest = word.partition("/")
            uv, _, normal = rest.partition("/")
            try:
                corner = (
                    _index(position, counts[0]),
                    _index(uv, counts[1]) if uv else ABSENT,
                    _index(normal, counts[2]) if normal else ABSENT,
                )
            except ValueError:
                raise AssetError(
                    f"has the corner {describe(word)}. Write v, v/vt, v//vn or v/vt/vn, with "
                    "indices that count from 1, or back from -1 among those already listed."
                ) from None
            corners.append(corner)
        return corners


def _index(word: str, count: int) -> int:
    """An index from 0. One that points ahead is allowed, and checked once the file is read."""
    written = int(word)
    if 0 < written < 2**62:
        return written - 1
    if -count <= written < 0:
        return count + written
    raise ValueError
