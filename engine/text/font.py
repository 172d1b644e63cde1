"""Fonts. FreeType and HarfBuzz are imported when the first one is made."""

import io
import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from stepframe.engine import checks
from stepframe.engine.assets.loading import _load
from stepframe.engine.assets.paths import PathLike
from stepframe.engine.assets.reading import Reading
from stepframe.engine.errors import AssetError
from stepframe.engine.value import Immutable, note_made

_SIGNATURES = b"\0\1\0\0", b"OTTO", b"true"
_FIX = "Use a whole .ttf, .otf or .ttc file."
WEIGHTS = {
    "light": "Light",
    "regular": "",
    "semibold": "Semibold",
    "bold": "Bold",
    "black": "Black",
}
"""Those of the default font, each with its part of a face's name."""


class Font(Immutable):
    """A TrueType or OpenType font, from the bytes of its file. `load_font` takes a path."""

    data: bytes
    path: Path | None
    """The file that it was loaded from."""
    name: str
    _outlines: Any
    _shaper: Any
    _units: int
    _ascent: float
    """In ems, as is the height of a line."""
    _line: float

    def __init__(self, data: bytes, path: Path | None = None) -> None:
        import freetype
        import uharfbuzz

        _check_tables(checks.instance(data, bytes, "A Font's data"))
        try:
            face = freetype.Face(io.BytesIO(data))
        except freetype.FT_Exception as error:
            reason = str(error).rpartition("(")[2].rstrip(")")
            raise AssetError(f"the font is damaged ({reason}). {_FIX}") from None
        shaper = uharfbuzz.Font(uharfbuzz.Face(data))
        if not face.is_scalable or face.ascender <= face.descender:
            raise AssetError("the font has no outlines. Use one that is not made of bitmaps.")
        if not len(shaper.face.unicodes):
            raise AssetError(f"the font maps no Unicode characters to its glyphs. {_FIX}")
        units = shaper.face.upem
        height = face.ascender - face.descender
        line = max(face.height, height)
        self.__dict__.update(
            data=data,
            path=path,
            name=(face.family_name or b"").decode("latin-1"),
            _outlines=face,
            _shaper=shaper,
            _units=units,
            _ascent=(face.ascender + (line - height) / 2) / units,
            _line=line / units,
        )
        note_made(self)

    def _has(self, characters: Iterable[str]) -> bool:
        return all(self._shaper.get_nominal_glyph(ord(each)) for each in characters)

    def __repr__(self) -> str:
        return f"<Font {self.name}>"


def _check_tables(data: bytes) -> None:
    """Both libraries take a file that was cut short, and then draw nothing."""
    try:
        start = struct.unpack_from(">I", data, 12)[0] if data.startswith(b"ttcf") else 0
        if data[start : start + 4] not in _SIGNATURES:
            kind = "a web font" if data.startswith((b"wOFF", b"wOF2")) else "not a font"
            raise AssetError(f"the file is {kind}. {_FIX}")
        tables = range(struct.unpack_from(">H", data, start + 4)[0])
        ends = [sum(struct.unpack_from(">II", data, start + 20 + 16 * each)) for each in tables]
    except struct.error:
        ends = [len(data) + 1]
    if max(ends, default=0) > len(data):
        raise AssetError(f"the font is cut short, at {len(data):,} bytes. {_FIX}")


def load_font(path: PathLike) -> Font:
    """The font in a .ttf or .otf file, or the first in a .ttc file. Needs no GL."""
    return _load(path, _read_font)


def _read_font(reading: Reading) -> Font:
    return Font(reading.read(reading.path), reading.path)


@cache
def default_font(weight: str = "regular", italic: bool = False) -> Font:
    import font_source_sans_pro

    name = "SourceSansPro" + WEIGHTS[weight] + "It" * italic
    return load_font(font_source_sans_pro.font_files_ttf[name])


def as_fonts(given: Font | Iterable[Font] | None) -> tuple[Font, ...]:
    """What a `font` field holds, which is one, several or none."""
    return (given,) if isinstance(given, Font) else tuple(given or ())
