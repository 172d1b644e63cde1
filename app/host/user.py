"""The person at this machine: their folder, their keyboard's layout, and the full screen."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stepframe.engine.arrays import Bytes
from stepframe.engine.gl.context import is_software
from stepframe.engine.profile.profile import FOLDER_VARIABLE, Profile, save_settings, usual_folder
from stepframe.engine.snapshot.archive import as_path
from stepframe.engine.world.world import World
from stepframe.host.desktop import feed_labels
from stepframe.host.playable import Playable

_FRAMES_BETWEEN_LAYOUTS = 120
"""No window says when the player switches to another layout."""


class User:
    """A replay has another user, who is in its recording."""

    def __init__(self, game: Playable, window: Any, flags: Namespace) -> None:
        self._game, self._window, self._flags = game, window, flags
        self._is_present = not (window.headless or flags.recording)
        self._fullscreen = bool(window.fullscreen)
        """On what the window and the setting last agreed."""
        self._fullscreen_key = window.fullscreen_key
        self._f11_is_bound = False
        self._frames = 0

    def start_world(self) -> World:
        flags = self._flags
        with self._game._preparing(flags.recording.prepare if flags.recording else self._prepare):
            return self._game.start(flags.seed or 0, hz=flags.hz)

    @contextmanager
    def attending(self, world: World, take_picture: Callable[[], Bytes | None]) -> Iterator[None]:
        """For the length of the run, however that ends."""
        profile = world.cached(Profile)
        unattended, profile.take_picture = profile.take_picture, take_picture
        self._yield_f11(world)
        try:
            yield
        finally:
            profile.take_picture = unattended
            save_settings(world)

    def poll(self, world: World) -> None:
        """Before each frame."""
        if not self._is_present:
            return
        self._frames += 1
        if self._frames % _FRAMES_BETWEEN_LAYOUTS == 0:
            feed_labels(self._window, world.input)
        self._yield_f11(world)
        if self._window.fullscreen != self._fullscreen:  # By F11.
            world._settings.fullscreen = self._fullscreen = bool(self._window.fullscreen)
        elif world._settings.fullscreen != self._fullscreen:
            self._window.fullscreen = self._fullscreen = world._settings.fullscreen

    def _yield_f11(self, world: World) -> None:
        """It is the game's while an action is bound to it."""
        is_bound = world.input._names["f11"] != ("f11",)
        if is_bound != self._f11_is_bound:
            self._f11_is_bound = is_bound
            self._window.fullscreen_key = None if is_bound else self._fullscreen_key

    def _prepare(self, world: World) -> None:
        fields = world.input._fields.values()
        has_other_defaults = any(each.software_default != each.default for each in fields)
        if has_other_defaults and self._is_present and is_software(self._window.ctx):
            world.input._feed(("software", True))  # First, since the file overrides defaults.
        if (folder := self._folder()) is not None:
            has_settings = self._game._settings is not None
            world.cached(Profile).use_folder(world, folder, has_settings=has_settings)
        if self._is_present:
            feed_labels(self._window, world.input)
            if self._fullscreen:  # By --fullscreen.
                world._settings.fullscreen = True

    def _folder(self) -> Path | None:
        """A headless run is a test or a server, and has none unless it is given one."""
        given = self._flags.sf_user_folder or os.environ.get(FOLDER_VARIABLE)
        if given is None and self._is_present:
            return usual_folder(self._game._name)
        return as_path(given, "a user folder") if given else None
