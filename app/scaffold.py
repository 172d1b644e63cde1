"""`stepframe new DIR`: a small game and its tests, from the files in `template`."""

import os
from importlib.resources import files
from pathlib import Path

from stepframe.engine.errors import BadValueError

_FILES = "game.py", "test_game.py", "README.md"


def write_game(folder: Path) -> None:
    """The folder may exist, and hold other things. If this fails, it leaves none of its files."""
    if taken := [name for name in _FILES if os.path.lexists(folder / name)]:
        raise BadValueError(
            f"{folder} has {', '.join(taken)} already, and nothing is overwritten. "
            "Choose another folder."
        )
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            text = (files("stepframe") / "template" / f"{name}.in").read_text("utf-8")
            with open(folder / name, "x", encoding="utf-8") as file:
                written.append(folder / name)
                file.write(text)
    except OSError as error:
        for path in written:
            path.unlink()
        raise BadValueError(
            f"Cannot write a game in {folder} ({error.strerror}). Choose another folder."
        ) from None
