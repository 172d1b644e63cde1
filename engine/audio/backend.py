"""Executes sound command lists on an OpenAL device. Nothing flows back."""

import weakref
from ctypes import c_float
from dataclasses import dataclass

import numpy as np

from stepframe.engine.arrays import Floats
from stepframe.engine.assets.sound import Sound
from stepframe.engine.audio import openal
from stepframe.engine.audio.commands import MAX_GAIN, MAX_VOICES, SoundFrame, Voice
from stepframe.engine.audio.device import Device
from stepframe.engine.audio.stream import Stream
from stepframe.engine.render.commands import RenderOp

_BLOCK = 1024  # Samples that a loopback renders between two refills of its streams.


@dataclass
class _Playing:
    source: int
    voice: Voice
    """As last sent. It keeps the sound, and so its buffer, alive."""
    stream: Stream | None
    finishing: bool = False


def _buffering(voice: Voice) -> tuple[bool, bool]:
    """What decides the content of its buffers. If that changes, it starts again at its offset."""
    return voice.position is None, voice.sound.streamed and voice.loop


class Backend:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.playing: dict[int, _Playing] = {}
        self.buffers: dict[tuple[weakref.ref[Sound], bool], int] = {}
        """By sound, and by whether it was mixed down to mono."""

    def execute(self, frame: SoundFrame) -> None:
        self.device.use()
        al, ears = self.device.al, frame.listener
        voices = [data for op, data in frame.commands if op is RenderOp.START_RENDER]
        self._retire({voice.id for voice in voices}, frame.ended)
        al.alListener3f(openal.POSITION, *ears.position)
        al.alListenerfv(openal.ORIENTATION, (c_float * 6)(*ears.forward, *ears.up))
        for voice in voices:
            playing = self.playing.get(voice.id)
            if playing and _buffering(playing.voice) != _buffering(voice):
                self._stop(voice.id)
                playing = None
            if playing is None:
                self._start(voice)
            elif voice[3:] != playing.voice[3:]:
                self._update(playing.source, voice)
                playing.voice = voice
        self._pump()
        for key in [key for key in self.buffers if key[0]() is None]:
            self.device.delete_buffer(self.buffers.pop(key))

    def render(self, count: int) -> Floats:
        """The next (count, 2) samples of a loopback device."""
        self.device.use()
        out = np.zeros((count, 2), np.float32)
        for start in range(0, count, _BLOCK):
            self.device.render(out[start : start + _BLOCK])
            self._pump()
        return out

    def release(self) -> None:
        self.device.use()
        for number in list(self.playing):
            self._stop(number)
        while self.buffers:
            self.device.delete_buffer(self.buffers.popitem()[1])
        self.device.close()

    def _retire(self, listed: set[int], ended: set[int]) -> None:
        spare = MAX_VOICES  # For those that are finishing.
        for number in [number for number in self.playing if number not in listed]:
            playing = self.playing[number]
            playing.finishing |= number in ended
            state = self.device.ask(playing.source, openal.SOURCE_STATE)
            if playing.finishing and state == openal.PLAYING and spare:
                spare -= 1
            else:
                self._stop(number)

    def _start(self, voice: Voice) -> None:
        device, al, sound = self.device, self.device.al, voice.sound
        source, placed = device.new_source(), voice.position is not None
        al.alSourcef(source, openal.MAX_GAIN, MAX_GAIN)
        al.alSourcei(source, openal.SOURCE_RELATIVE, not placed)
        al.alSourcei(source, openal.DIRECT_CHANNELS, not placed)  # Left goes left, untouched.
        self._update(source, voice)
        if sound.samples is None:
            stream = Stream(device, source, sound, voice.offset, placed)
            self.playing[voice.id] = _Playing(source, voice, stream)
            return
        key = weakref.ref(sound), placed and sound.channels > 1
        if key not in self.buffers:
            self.buffers[key] = device.new_buffer()
            device.fill(self.buffers[key], sound.samples, sound.rate, mono=key[1])
        al.alSourcei(source, openal.BUFFER, self.buffers[key])
        if first := min(round(voice.offset * sound.rate), len(sound.samples) - 1):
            al.alSourcei(source, openal.SAMPLE_OFFSET, first)
        al.alSourcePlay(source)
        self.playing[voice.id] = _Playing(source, voice, None)

    def _update(self, source: int, voice: Voice) -> None:
        al = self.device.al
        al.alSourcef(source, openal.GAIN, voice.gain)
        al.alSourcef(source, openal.PITCH, voice.pitch)
        al.alSourcei(source, openal.LOOPING, voice.loop and not voice.sound.streamed)
        if voice.position is not None:
            al.alSource3f(source, openal.POSITION, *voice.position)

    def _pump(self) -> None:
        for playing in self.playing.values():
            if playing.stream is not None:
                playing.stream.pump(playing.voice.loop)

    def _stop(self, number: int) -> None:
        playing = self.playing.pop(number)
        self.device.al.alSourceStop(playing.source)
        self.device.delete_source(playing.source)
        if playing.stream is not None:
            playing.stream.close()
