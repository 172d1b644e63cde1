"""Save slots: saves that have a name, a label, a time and a picture."""

import io
import json
import unicodedata
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Bytes
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.errors import AssetError, BadValueError, describe, warn
from stepframe.engine.profile.profile import Profile
from stepframe.engine.snapshot import archive
from stepframe.engine.snapshot.save_files import SaveFile
from stepframe.engine.world.world import World

_LONGEST_NAME = 50
_ABOUT, _PICTURE = "slot.json", "picture.jpg"
_PICTURE_SIDE = 480
"""The longer one, in pixels."""
_LONGEST_LABEL = 10_000


@dataclass(frozen=True)
class SaveSlot:
    """What `list_slots` says of one slot."""

    name: str
    label: str
    time: datetime
    """When it was saved, in the time zone of that moment."""
    elapsed: float
    """The world's `time.elapsed`."""
    picture: Texture | None
    """For a `HudImage`. Its longer side is 480 pixels at most."""


def save_slot(
    world: World, name: str, label: str = "", *, picture: Texture | ArrayLike | None = None
) -> None:
    """As `world.save`, into the player's slot of this name. It replaces what the slot held.

    In a window, the picture is by default the world as it is saved, without its HUD.
    """
    slot = _Slot(world, name)
    if len(checks.instance(label, str, "A slot's label")) > _LONGEST_LABEL:
        raise BadValueError(f"A slot's label has {_LONGEST_LABEL:,} characters at most. Cut it.")
    if picture is not None:
        slot.pixels = (picture.image if isinstance(picture, Texture) else Image(picture)).pixels
    slot.shown_label = label
    world._saving().save(slot)


def load_slot(world: World, name: str) -> None:
    """As `world.load`, from a slot. Settings and keys stay as they are."""
    slot = _Slot(world, name)
    world._saving().load(slot)


def delete_slot(world: World, name: str) -> None:
    """Delete a slot, at once and for good. Harmless if there is none."""
    slot = _Slot(world, name)
    world.input._refuse_in_step("slots")
    slot.act("delete", partial(slot.shelf.delete, name))


def list_slots(world: World) -> list[SaveSlot]:
    """The slots, newest first. None is loaded. A damaged one is left out, with a warning."""
    profile = checks.instance(world, World, "The first argument").cached(Profile)
    world.input._refuse_in_step("slots")
    ask = _asker(world)
    names = ask("names", lambda: "/".join(filter(_is_name, profile.shelf.names())).encode())
    found = []
    for name in filter(_is_name, names.decode(errors="replace").split("/")):
        try:
            found.append(_Slot(world, name).describe())
        except AssetError as error:
            warn(f"The slot {name!r} is not listed: {error} Its file is left as it is.")
    return sorted(found, key=lambda slot: slot.time, reverse=True)


def _is_name(text: str) -> bool:
    """Marks count as letters, since Hindi and Thai write their vowels with them."""
    is_plain = all(each in "_- " or unicodedata.category(each)[0] in "LMN" for each in text)
    return is_plain and bool(text.strip()) and len(text) <= _LONGEST_NAME


def _asker(world: World) -> Callable[[str, Callable[[], bytes]], bytes]:
    """A replay runs only the systems again, so only their questions are recorded."""
    if world._parts.phase.system:
        return world.cached(Profile).answers.ask
    return lambda _, find: find()


class _Slot(SaveFile):
    """It is made for one call."""

    folder = None

    def __init__(self, world: World, name: str) -> None:
        self._elapsed = checks.instance(world, World, "The first argument").time.elapsed
        """Online, the world has gone on by the time that the slot is written."""
        if not _is_name(checks.instance(name, str, "A slot's name")):
            raise BadValueError(
                f"A slot's name is up to 50 letters, digits, '_', '-' and spaces, not "
                f"{describe(name)}. Put any other text in its label."
            )
        self.given, self.label = name, f"The slot {name!r}"
        self.shown_label = ""
        self.pixels: Bytes | None = None
        self._profile, self._ask = world.cached(Profile), _asker(world)
        self.shelf = self._profile.shelf

    def act(self, verb: str, action: Callable[[], None]) -> None:
        """Whether it fails is all that the game learns."""

        def succeed() -> bytes:
            action()
            return b""

        self._ask(f"{verb} {self.given}", succeed)

    def check_writable(self) -> None:
        self.act("check", partial(self.shelf.check_writable, self.given))

    def write(self, members: archive.Members) -> None:
        self.act("write", lambda: self.shelf.write(self.given, self._packed(members)))

    def read(self) -> dict[str, Any]:
        return archive.read(io.BytesIO(self._read(None)))

    def describe(self) -> SaveSlot:
        text = self._read(_ABOUT)
        try:
            about = json.loads(text)
            time = datetime.fromisoformat(about["time"])
            if time.tzinfo is None:
                raise ValueError("its time has no zone")
            label = checks.instance(about["label"], str, "its label")
            elapsed = checks.number(about["elapsed"], "its elapsed", 0)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise AssetError(f"its {_ABOUT} is damaged ({error}).") from None
        return SaveSlot(self.given, label, time, elapsed, self._picture())

    def _read(self, member: str | None) -> bytes:
        question = f"{member or 'read'} {self.given}"
        return self._ask(question, partial(self.shelf.read, self.given, member))

    def _picture(self) -> Texture | None:
        """A slot whose picture is missing or damaged may still load."""
        try:
            content = self._read(_PICTURE)
        except AssetError:
            return None
        known = self._profile.pictures
        if self.given not in known or known[self.given][0] != content:
            known[self.given] = content, _decoded(content)
        return known[self.given][1]

    def _packed(self, members: archive.Members) -> bytes:
        about = {
            "label": self.shown_label,
            "time": datetime.now().astimezone().isoformat(),
            "elapsed": self._elapsed,
        }
        pixels = self._profile.take_picture() if self.pixels is None else self.pixels
        file = io.BytesIO()
        archive.write(file, members)
        with zipfile.ZipFile(file, "a") as packed:
            packed.writestr(_ABOUT, json.dumps(about))
            if pixels is not None:
                packed.writestr(_PICTURE, _encoded(pixels))
        return file.getvalue()


def _encoded(pixels: Bytes) -> bytes:
    import PIL.Image

    picture, file = PIL.Image.fromarray(pixels).convert("RGB"), io.BytesIO()
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    picture.save(file, "JPEG", quality=85)
    return file.getvalue()


def _decoded(content: bytes) -> Texture | None:
    import PIL.JpegImagePlugin

    try:
        picture = PIL.JpegImagePlugin.JpegImageFile(io.BytesIO(content))
        if max(picture.size) > _PICTURE_SIDE:
            return None
        return Texture(np.asarray(picture.convert("RGB")), wrap="clamp")
    except (OSError, SyntaxError, ValueError):  # Pillow raises the second for a bad header.
        return None
