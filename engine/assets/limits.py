"""How much a file may ask for. Readers refuse more before they allocate it."""

from stepframe.engine.errors import AssetError

FILE_BYTES = 2 * 2**30
"""One file on disk."""
DECODED_BYTES = 4 * 2**30
"""Everything that one load reads and decodes. Data counts again each time that it is copied."""
NODES = 250_000
PRIMITIVES = 500_000
"""In one model, counted once for each node that uses them."""
VERTICES = 20_000_000
"""In one primitive, or in one OBJ file."""
POLYGON_CORNERS = 10_000
"""In one OBJ face. Triangulation takes quadratic time at worst."""
IMAGE_SIDE = 16_384
IMAGE_PIXELS = 16_384 * 8_192
DRACO_SECONDS = 20
"""To decode the Draco meshes of one file, and as long again for each megabyte of them."""


def check(place: str, amount: int, most: int, things: str) -> None:
    """Refuse an `amount` of `things` that is more than `most`."""
    if amount > most:
        raise AssetError(
            f"{place} has {amount:,} {things}, and the limit is {most:,}. "
            "Reduce it, or split it up."
        )


def check_image(place: str, width: int, height: int) -> None:
    check(place, max(width, height), IMAGE_SIDE, "pixels along one side")
    check(place, width * height, IMAGE_PIXELS, "pixels")
