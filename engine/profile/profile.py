"""`Profile`: where one world's settings and slots are kept."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from stepframe.engine import checks
from stepframe.engine.arrays import Bytes
from stepframe.engine.assets.texture import Texture
from stepframe.engine.input.preferences import Preferences
from stepframe.engine.profile.answers import Answers, RecordedAnswers
from stepframe.engine.profile.shelves import FolderShelf, MemoryShelf, Shelf
from stepframe.engine.world.world import World

if TYPE_CHECKING:
    from stepframe.engine.profile.settings_file import SettingsFile

FOLDER_VARIABLE = "STEPFRAME_USER_FOLDER"
"""It names the folder of any game that is run. If it is set and empty, there is none."""

_LONGEST_NAME = 80


class Profile:
    """`world.cached(Profile)`. It is no part of the simulation."""

    def __init__(self, _: World) -> None:
        self.shelf: Shelf = MemoryShelf()
        self.answers = Answers()
        self.settings_file: SettingsFile | None = None
        self.began_with = Preferences()
        """What `setup` was given."""
        self.take_picture: Callable[[], Bytes | None] = lambda: None
        """Of the world as it is now, without its HUD. A window supplies it."""
        self.pictures: dict[str, tuple[bytes, Texture | None]] = {}
        """By slot, so that a list which is made in every frame decodes each once."""

    def use_folder(self, world: World, folder: Path, *, has_settings: bool) -> None:
        """Before `setup`. The folder is made when there is first something to write."""
        self.shelf = FolderShelf(folder)
        if has_settings:
            from stepframe.engine.profile.settings_file import SettingsFile

            self.settings_file = SettingsFile(world, folder / "settings.toml")
            self.settings_file.read()
            world.watch(self.settings_file)

    @contextmanager
    def during_setup(self, world: World) -> Iterator[None]:
        """Note what `setup` is given and told, since a recording may begin afterwards."""
        self.began_with = world.input._preferences
        if self.settings_file is not None:
            self.settings_file.ignore_changes()
        self.answers.listener = self.answers.early.append
        yield
        self.answers.listener = None


def save_settings(world: World) -> None:
    """Write the settings and keys that have changed, now. With no user folder it does nothing.

    They are written anyway within a second of frames, and as `game.run` ends.
    """
    checks.instance(world, World, "save_settings's argument")
    if (file := world.cached(Profile).settings_file) is not None:
        file.write_changes()


def begin_alike(world: World, other: World) -> None:
    """Before its `setup`, give another world what this one's was given and told."""
    profile = world.cached(Profile)
    other.input._adopt(profile.began_with)
    other.cached(Profile).answers = RecordedAnswers(profile.answers.early)


def folder_name(title: str) -> str:
    """One that every system allows, or "" if nothing is left of the title."""
    words = re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", title).split()
    return " ".join(words)[:_LONGEST_NAME].strip(". ")


def usual_folder(name: str) -> Path:
    """Where the platform keeps a user's data for a program of this name."""
    from platformdirs import user_data_path

    return user_data_path(name, appauthor=False, roaming=True)
