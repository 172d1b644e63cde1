"""Decoding sound files, through libsndfile. Errors leave out the file's name."""

import io
from typing import Any, Self

import numpy as np

from stepframe.engine.arrays import Floats
from stepframe.engine.errors import AssetError, PlatformError

RATES = 1_000, 384_000
"""The least and the most samples in a second."""
_FIX = "Export it as WAV, Ogg, MP3 or FLAC."


class Decoder:
    """Reads a file's bytes forwards, from `start` seconds in."""

    def __init__(self, data: bytes, start: float = 0.0) -> None:
        try:
            import soundfile
        except OSError as error:
            raise PlatformError(
                f"Sound files cannot be read ({error}). Install libsndfile."
            ) from None
        self._failure: type[Exception] = soundfile.SoundFileError
        try:
            self._file: Any = soundfile.SoundFile(io.BytesIO(data))
        except self._failure as error:
            raise AssetError(f"it is not a sound file ({_reason(error)}). {_FIX}") from None
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.length: int = self._file.frames
        """In samples, as the header has it."""
        try:
            self._check()
            if start:
                self._file.seek(min(round(start * self.rate), self.length))
        except self._failure as error:
            self.close()
            raise AssetError(f"it is damaged ({_reason(error)}). {_FIX}") from None
        # Or soundfile seeks after each read, which makes the MP3 decoder click and complain.
        self._file.seekable = lambda: False

    def _check(self) -> None:
        if self.channels > 2:
            raise AssetError(f"it has {self.channels} channels. Export it as mono or stereo.")
        if not RATES[0] <= self.rate <= RATES[1]:
            raise AssetError(f"it has {self.rate} samples a second. Export it at 44,100.")

    def read(self, most: int) -> Floats:
        """The next (n, channels) samples. At the end n is 0."""
        try:
            samples: Floats = self._file.read(most, dtype="float32", always_2d=True)
        except self._failure as error:
            raise AssetError(f"it is damaged ({_reason(error)}). {_FIX}") from None
        if not np.isfinite(samples).all():
            raise AssetError(f"it holds NaN or infinity. {_FIX}")
        return samples

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _reason(error: Exception) -> str:
    return str(getattr(error, "error_string", error)).rstrip(". ")
