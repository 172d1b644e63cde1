"""Image files, which Pillow decodes unless they are KTX2, and placeholders for missing ones."""

import io
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import PIL.Image

from stepframe.engine.arrays import Array
from stepframe.engine.assets import image_alpha, limits, pacing, paths
from stepframe.engine.assets.reading import Reading
from stepframe.engine.assets.texture import Image
from stepframe.engine.errors import AssetError

# Not all that Pillow knows: some of its formats run other programs.
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "DDS", "TGA")
_BITS_PER_SAMPLE, _PHOTOMETRIC_INTERPRETATION = 258, 262  # TIFF's tags.
_WHITE_IS_ZERO = 0
_BAND_PIXELS = 1 << 18
_KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n"

# A missing colour map is made to stand out. Other maps are made to have no effect.
MISSING_COLOR = Image((np.indices((8, 8)).sum(axis=0) % 2)[..., None] * (255, 0, 255))
MISSING_NORMALS = Image([[(128, 128, 255)]])
MISSING_FACTOR = Image([[255]])
MISSING_SPECULAR = Image([[(56, 56, 56, 128)]])
MISSING_EMISSION = Image([[0]])


def decode_image(reading: Reading, data: bytes, place: str) -> Image:
    if data.startswith(_KTX2):
        from stepframe.engine.assets.ktx2 import decode_ktx2

        return Image(decode_ktx2(reading, data, place))
    try:
        with _pillow_hushed(), PIL.Image.open(io.BytesIO(data), formats=FORMATS) as picture:
            limits.check_image(place, *picture.size)
            reading.spend(4 * picture.width * picture.height, place)
            pixels = _pixels(picture, data)
    except (AssetError, MemoryError):
        raise
    except PIL.Image.DecompressionBombError:
        raise AssetError(
            f"{place} has more pixels than the limit of {limits.IMAGE_PIXELS:,}. Reduce it."
        ) from None
    except PIL.UnidentifiedImageError:
        raise AssetError(
            f"{place} is not an image in a known format. Save it as one of "
            f"{', '.join(FORMATS)}, KTX2."
        ) from None
    except Exception as error:  # Pillow's decoders raise errors of a dozen unrelated types.
        raise AssetError(f"{place} is a damaged image ({error}). Save it again.") from None
    return Image(pixels)


def _pillow_hushed() -> AbstractContextManager[object]:
    """Pillow warns of odd metadata, and of sizes that are within our own limits."""
    if not pacing.is_background():
        return warnings.catch_warnings(action="ignore")
    # All threads share the filters, so `catch_warnings` here would hide the game's own warnings.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    return nullcontext()


def _pixels(picture: PIL.Image.Image, data: bytes) -> Array:
    """(height, width, 4) bytes, with colours that are not multiplied by alpha."""
    source = _eight_bit(picture)
    source.load()
    width, height = source.size
    pixels = np.empty((height, width, 4), np.uint8)
    rows = max(_BAND_PIXELS // max(width, 1), 1)
    for top in range(0, height, rows):  # Pillow holds Python's lock as it copies pixels out.
        band = source.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows] = np.asarray(band.convert("RGBA"))
        pacing.breathe()
    image_alpha.correct(picture, data, pixels)
    return pixels


def _eight_bit(picture: PIL.Image.Image) -> PIL.Image.Image:
    """The picture in a mode that Pillow converts to RGBA. It would clip deep grey, not scale it."""
    if picture.mode == "La":
        return picture.convert("LA")
    if picture.mode == "F":
        grey = np.clip(np.nan_to_num(np.asarray(picture)), 0, 1) * 255 + 0.5
    elif picture.mode.startswith("I"):
        bits = 12 if _tiff_tag(picture, _BITS_PER_SAMPLE) == (12,) else 16
        grey = np.clip(np.asarray(picture), 0, 65535) >> (bits - 8)
    else:
        return picture
    grey = grey.astype(np.uint8)
    is_inverted = _tiff_tag(picture, _PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
    return PIL.Image.fromarray(~grey if is_inverted else grey)


def _tiff_tag(picture: PIL.Image.Image, tag: int) -> object:
    return getattr(picture, "tag_v2", {}).get(tag)


class ImageFiles:
    """The images that one model refers to, each decoded once."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._decoded: dict[Path, Image] = {}

    def get(self, candidates: list[Path], place: str) -> Image | None:
        """The first of `candidates` that exists. If none does, warns."""
        path = self._reading.find(candidates)
        if path is None:
            self._reading.warn(
                f"the image for {place} is missing, so a placeholder is used. "
                f"Tried {paths.listed(candidates)}. Put the image there."
            )
            return None
        if path not in self._decoded:
            place = f"{place} ({path.name})"
            data = self._reading.read(path, place)
            self._decoded[path] = decode_image(self._reading, data, place)
        return self._decoded[path]
