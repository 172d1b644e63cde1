"""`stepframe new DIR`: a small game and its tests, from the files in `template`."""

import io
import os
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from stepframe.engine.errors import BadValueError

_TEXTS = "game.py", "test_game.py", "README.md", "art/coin.glsl"
_GRASS = "art/grass.png"


def write_game(folder: Path) -> None:
    """The folder may exist, and hold other things. If this fails, it leaves none of its files."""
    if taken := [name for name in (*_TEXTS, _GRASS) if os.path.lexists(folder / name)]:
        raise BadValueError(
            f"{folder} has {', '.join(taken)} already, and nothing is overwritten. "
            "Choose another folder."
        )
    written, had_art = [], os.path.lexists(folder / "art")
    try:
        (folder / "art").mkdir(parents=True, exist_ok=True)
        for name, content in ({name: _text(name) for name in _TEXTS} | {_GRASS: _grass()}).items():
            with open(folder / name, "xb") as file:
                written.append(folder / name)
                file.write(content)
    except OSError as error:
        for path in written:
            path.unlink()
        if not had_art:
            with suppress(OSError):
                (folder / "art").rmdir()
        raise BadValueError(
            f"Cannot write a game in {folder} ({error.strerror}). Choose another folder."
        ) from None


def _text(name: str) -> bytes:
    text = (files("stepframe") / "template" / f"{Path(name).name}.in").read_text("utf-8")
    return text.replace("\n", os.linesep).encode()


def _grass() -> bytes:
    """A lawn mown in squares, as a PNG file."""
    from PIL import Image

    squares = Image.new("RGB", (15, 15))
    squares.putdata([(95, 143, 78) if place % 2 else (104, 153, 85) for place in range(15 * 15)])
    file = io.BytesIO()
    squares.resize((480, 480), Image.Resampling.NEAREST).save(file, "PNG")
    return file.getvalue()
