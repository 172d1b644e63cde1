"""The part of a world that keeps state inside libraries, as `sf.Native` describes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.errors import (
    AssetError,
    BadTypeError,
    Error,
    NotFoundError,
    describe,
)
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part


class _Captured(NamedTuple):
    name: str
    native: Any
    state: bytes


def _format_of(name: str, native: Any) -> str:
    found = getattr(native, "format", None)
    if not isinstance(found, str):
        raise BadTypeError(
            f"The native {name} needs a format: a string that names the "
            "layout of what it captures, such as 'mylib 2'."
        )
    return found


class Natives(Part):
    """Each is made with the world, so that merely to ask for one changes no checksum."""

    def __init__(self, declared: Mapping[type, tuple[str, str | None]]) -> None:
        self._declared = declared
        self._made: dict[type, Any] = {kind: kind() for kind in declared}
        for kind, native in self._made.items():
            # A property waits for a save, since to look up a library's version can be slow.
            if not isinstance(getattr(kind, "format", None), property):
                _format_of(declared[kind][0], native)

    def get(self, kind: type) -> Any:
        try:
            return self._made[kind]
        except (KeyError, TypeError):
            name = getattr(kind, "__name__", describe(kind))
            raise NotFoundError(
                f"No feature of this game has the native {name}. List it: "
                f"Feature(natives=[{name}]), and that feature in Game(features=...)."
            ) from None

    def capture(self, capture: Capture) -> list[_Captured]:
        captured = []
        for kind, native in self._made.items():
            take = native.digest if capture.for_checksum else native.capture
            try:
                state = take(capture.world)
            except Exception as error:
                error.add_note(f"Raised in the native {self._declared[kind][0]}.")
                raise
            if not isinstance(state, bytes):
                raise BadTypeError(
                    f"{self._declared[kind][0]}.{take.__name__} gave {describe(state)}. "
                    "It must return bytes."
                )
            captured.append(_Captured(self._declared[kind][0], native, state))
        return captured

    def restore(self, state: list[_Captured]) -> None:
        """They wait for `resume`, since they may read components."""

    def resume(self, state: list[_Captured], world: Any) -> None:
        for each in state:
            try:
                each.native.resume(world, each.state)
            except Exception as error:
                error.add_note(f"Raised in the native {each.name}.")
                raise

    @staticmethod
    def describe(state: list[_Captured], encoder: Encoder) -> Document:
        natives = {}
        for name, native, data in sorted(state, key=lambda each: each.name):
            if data or encoder.is_whole:
                written_as = _format_of(name, native) if encoder.is_whole else ""
                natives[name] = {"format": written_as, "state": np.frombuffer(data, np.uint8)}
        return {"natives": natives}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        """They wait for `resume_saved`."""

    def resume_saved(self, document: Document, decoder: Decoder, world: Any) -> None:
        """One that the document lacks, or has in another format, starts from the components."""
        saved = {decoder.renames.kind(name): each for name, each in document["natives"].items()}
        unknown = saved.keys() - {name for name, _ in self._declared.values()}
        for name in sorted(each for each in unknown if len(saved[each]["state"])):
            decoder.refuse_missing_feature(name)
            raise AssetError(
                f"it holds the native state {name}, which no feature of this game has. Put that "
                "back, or give its new name in the feature's renamed."
            )
        for kind, native in self._made.items():
            name, feature = self._declared[kind]
            if decoder.is_trial and feature is not None:
                continue
            entry = saved.get(name)
            state = entry["state"].tobytes() if entry and entry["format"] == native.format else None
            try:
                native.resume(world, state)
            except Error:
                raise
            except Exception as error:  # Each library has its own kinds.
                given = "None" if state is None else "its saved state"
                raise AssetError(f"{name} failed to resume from {given}: {error!r}.") from error
