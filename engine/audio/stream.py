"""Decoding a sound as it plays, a short way ahead of the device."""

from ctypes import byref, c_uint

from stepframe.engine.arrays import Floats
from stepframe.engine.assets.sound import Sound
from stepframe.engine.assets.sound_files import Decoder
from stepframe.engine.audio import openal
from stepframe.engine.audio.device import Device
from stepframe.engine.errors import AssetError, warn

# Two seconds are queued, so music plays through a frame that takes nearly so long.
_BUFFERS, _BUFFER_SECONDS = 16, 0.125


class Stream:
    """Feeds one source's queue of buffers."""

    def __init__(
        self, device: Device, source: int, sound: Sound, offset: float, mono: bool
    ) -> None:
        self._device, self._source, self._sound, self._mono = device, source, sound, mono
        self._buffers = [device.new_buffer() for _ in range(_BUFFERS)]
        self._free = list(self._buffers)
        self._decoder: Decoder | None = None
        self._offset, self._damaged = offset, False

    def pump(self, loop: bool) -> None:
        """Refill the buffers that have played, and start the source if it is new or ran dry."""
        device, al, source = self._device, self._device.al, self._source
        # Asked first: a source that stopped after the count would play its old buffers again.
        playing = device.ask(source, openal.SOURCE_STATE) == openal.PLAYING
        for _ in range(device.ask(source, openal.BUFFERS_PROCESSED)):
            buffer = c_uint()
            al.alSourceUnqueueBuffers(source, 1, byref(buffer))
            self._free.append(buffer.value)
        while self._free and (samples := self._decode(loop)) is not None:
            buffer = c_uint(self._free.pop())
            device.fill(buffer.value, samples, self._sound.rate, mono=self._mono)
            al.alSourceQueueBuffers(source, 1, byref(buffer))
        if not playing and len(self._free) < _BUFFERS:
            al.alSourcePlay(source)

    def _decode(self, loop: bool) -> Floats | None:
        if self._damaged:
            return None
        count = round(self._sound.rate * _BUFFER_SECONDS)
        try:
            self._decoder = self._decoder or Decoder(self._sound._encoded, self._offset)
            samples = self._decoder.read(count)
            if loop and not len(samples):
                self._decoder.close()
                self._decoder = Decoder(self._sound._encoded)
                samples = self._decoder.read(count)
        except AssetError as error:
            self._damaged = True
            warn(f"{self._sound.path} stops early: {error}")
            return None
        return samples if len(samples) else None

    def close(self) -> None:
        """Once the source is deleted."""
        for buffer in self._buffers:
            self._device.delete_buffer(buffer)
        if self._decoder is not None:
            self._decoder.close()
